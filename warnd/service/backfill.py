"""`warnd ingest`: loading every feed, and running every job, without scoring or sending."""

from collections.abc import Iterator
from contextlib import suppress

from warnd.core.progress import progress_bar
from warnd.core.times import Clock, wall_clock
from warnd.core.units import DAY_S
from warnd.ingest.feeds.contract import Feed
from warnd.ingest.feeds.gauges.feed import GaugeUrl
from warnd.ingest.feeds.gauges.turns import Turns
from warnd.service.feeds.gauge_renames import follow_renames
from warnd.service.feeds.pulling import Outcome, pull
from warnd.service.feeds.registry import gauge_files, other_feeds
from warnd.service.health.database import Upkeep
from warnd.service.health.lock import AlreadyRunning, sole_instance
from warnd.service.jobs.job import JobContext, run_job
from warnd.service.jobs.registry import background_jobs
from warnd.service.sites.watchlist import Watchlist
from warnd.store.database import Store


def load_history(
    watchlist: Watchlist,
    first_day: int | None = None,
    last_day: int | None = None,
    clock: Clock = wall_clock,
) -> Iterator[tuple[str, Outcome]]:
    """Run each feed and job in turn, and yield its name and outcome.

    It fetches these UTC days or, without `first_day`, whatever is new.
    """
    stop_s = clock() if last_day is None else min((last_day + 1) * DAY_S, clock())
    period_s = None if first_day is None else (first_day * DAY_S, stop_s)
    files = gauge_files(watchlist, Turns())
    feeds: list[Feed] = [*([files] if files.gauges else []), *other_feeds(watchlist)]
    state_dir, jobs = watchlist.settings.state_dir, list(background_jobs(watchlist))
    Upkeep(state_dir, clock).start()
    with Store(state_dir, durable=False) as store:
        # A running service still knows the gauges by their old names, until it reloads.
        with suppress(AlreadyRunning), sole_instance(state_dir):
            follow_renames(store, watchlist)
        for feed in feeds:
            # A gauge's table is read whole, and its late rows keep their true arrival.
            is_whole = feed is files or (isinstance(feed, GaugeUrl) and not feed.has_history)
            days_s = None if is_whole else period_s
            with progress_bar(feed.name) as show:
                pulled = pull(store, feed, clock, live=False, period_s=days_s, progress=show)
            yield feed.name, pulled
    for job in jobs:
        with Store(state_dir) as store, progress_bar(job.name) as show:
            outcome = run_job(store, job, JobContext(clock, False, period_s, show))
        yield job.name, outcome
