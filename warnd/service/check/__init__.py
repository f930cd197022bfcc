"""`warnd check`: everything that the service would meet, tried without storing or sending.

`review` runs the checks of `settings`, `gauges` and `sources` in turn. The command runs
those of `database` first, as the rest cannot be made on a damaged one.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from warnd.alerts.samples import check_templates
from warnd.core.text import counted, first_few
from warnd.core.times import wall_clock
from warnd.ingest.feeds.contract import ProbedFeed
from warnd.ingest.feeds.gauges.feed import GaugeUrl
from warnd.service.check.finding import CheckFinding, finding_of
from warnd.service.check.gauges import review_gauges, review_tables
from warnd.service.check.reach import review_reaches
from warnd.service.check.settings import review_mail, review_pack
from warnd.service.check.sources import review_record_lengths, review_scaling
from warnd.service.check.standby import review_standby
from warnd.service.feeds.registry import gauge_files, grid_feeds, other_feeds
from warnd.service.jobs.job import Job
from warnd.service.jobs.registry import background_jobs
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.validation import cautions, check_steps, check_watchlist
from warnd.service.sites.watchlist import Watchlist
from warnd.store.database import FILE_NAME, Store

_GRID_FILES_TRIED = 24  # the newest of a folder; --feeds tries them all


def review(watchlist: Watchlist, try_feeds: bool) -> Iterator[CheckFinding]:
    """Check the settings, packs, channels, gauges and jobs, and yield a finding for each line.

    A fault in the settings or the rules is raised; one in a file or a feed is yielded.
    """
    settings, steps_s = watchlist.settings, {}
    first_starts_s: dict[str, int] = {}
    check_watchlist(watchlist)
    check_templates(settings)
    counts = {"site": len(settings.sites), "zone": len(settings.zones)}
    counts["recipient"] = len(settings.recipients)
    listed = ", ".join(counted(number, thing) for thing, number in counts.items())
    yield CheckFinding("ok", f"{settings.path}: {listed}")
    for pack in watchlist.packs:
        yield from review_pack(pack)
    yield from review_mail(watchlist)
    yield from review_standby(watchlist, try_feeds)

    if (settings.state_dir / FILE_NAME).exists():
        with Store(settings.state_dir, read_only=True) as store:
            records = SiteRecords(store, watchlist)
            steps_s = {name: source.step_s for name, source in records.stored.items()}
            yield from review_scaling(records)
    yield from review_gauges(gauge_files(watchlist), steps_s, first_starts_s)
    yield from review_tables(watchlist, try_feeds)
    for grid in () if try_feeds else grid_feeds(watchlist):
        tried = grid.probe(wall_clock(), _GRID_FILES_TRIED)
        yield from (finding_of(found, f"{grid.name}: ") for found in tried)
    jobs = list(background_jobs(watchlist))
    tasks: list[ProbedFeed | GaugeUrl | Job] = [*other_feeds(watchlist), *jobs] if try_feeds else []
    for task in tasks:
        if isinstance(task, GaugeUrl):
            yield from review_gauges(task, steps_s, first_starts_s)
        else:
            yield from (finding_of(found, f"{task.name}: ") for found in task.probe(wall_clock()))

    check_steps(watchlist, steps_s)
    yield from review_record_lengths(watchlist, first_starts_s)
    sites_by_caution = defaultdict(list)
    for site_id, caution in chain(cautions(watchlist, steps_s), *(j.cautions() for j in jobs)):
        sites_by_caution[caution].append(site_id)
    for caution, sites in sites_by_caution.items():
        yield CheckFinding("note", f"{first_few(sites)}: {caution}")
    yield from review_reaches(settings)
