"""The background jobs that the settings turn on. A new job is registered here."""

from collections.abc import Iterator

from warnd.service.jobs.job import Job
from warnd.service.jobs.reach import ReachJob
from warnd.service.jobs.survey import SurveyJob
from warnd.service.sites.watchlist import Watchlist


def background_jobs(watchlist: Watchlist) -> Iterator[Job]:
    """Make each job that is turned on. Those that are slow to import are imported only then."""
    if earthquakes := watchlist.settings.feeds.earthquakes:
        from warnd.service.jobs.earthquakes import EarthquakeJob

        yield EarthquakeJob(watchlist, earthquakes)
    if (reach := ReachJob(watchlist)).sites:
        yield reach
    if watchlist.survey.is_slow:
        yield SurveyJob(watchlist.survey)
