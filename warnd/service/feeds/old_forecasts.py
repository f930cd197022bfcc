"""Thinning out forecasts once they are a week old, to what replay and `explain` need.

What is kept is how each forecast stood at the end of each of its sites' days, and whenever a
decision told of an outlook.
"""

import time
from collections import defaultdict

import structlog

from warnd.core.units import DAY_S
from warnd.service.sites.outlooks import forecast_sources
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.watchlist import WatchedSite, Watchlist
from warnd.store import feeds, thinning
from warnd.store.database import Store
from warnd.store.forecasts import last_forecast
from warnd.store.packed import LostReadings

log = structlog.get_logger()

KEPT_WHOLE_DAYS = 7
_THINNING = "thinning"  # the feed name of the receipts that say how far it has got
_EVERY_SOURCE = ""
_PAUSE_S = 0.02  # between sources, in which a cycle can have the database


def thin_forecasts_if_due(watchlist: Watchlist, now_s: int) -> None:
    """Thin out the forecasts that have become old, once a day."""
    feeds_on, until_s = watchlist.settings.feeds, (now_s // DAY_S - KEPT_WHOLE_DAYS) * DAY_S
    if feeds_on.forecast or feeds_on.open_meteo:
        with Store(watchlist.settings.state_dir, durable=False) as store:
            if feeds.receipt(store, _THINNING, _EVERY_SOURCE) != str(until_s):
                _thin_all(store, watchlist, until_s)


def _thin_all(store: Store, watchlist: Watchlist, until_s: int) -> None:
    records, users = SiteRecords(store, watchlist), defaultdict(list)
    for site in watchlist.sites.values():
        for source in forecast_sources(records, site):
            users[source].append(site)
    for source, sites in users.items():
        try:
            _thin(store, source, sites, until_s)
        except LostReadings as error:  # the inspection reports it
            log.warning("a forecast could not be thinned out", problem=str(error))
        time.sleep(_PAUSE_S)
    feeds.save_receipts(store, _THINNING, {_EVERY_SOURCE: str(until_s)})


def _thin(store: Store, source: str, sites: list[WatchedSite], until_s: int) -> None:
    last_issue = last_forecast(store).id
    if receipt := feeds.receipt(store, _THINNING, source):
        since_s, seen_issue = map(int, receipt.split())
    else:
        since_s, seen_issue = thinning.first_arrived_s(store, source) or until_s, 0
    # An archive that was loaded since the last time may reach far back.
    since_s = min(since_s, until_s, thinning.first_known_s(store, source, seen_issue) or since_s)
    since_s -= 2 * DAY_S  # to the start of a day that was not yet over, the last time
    cuts_s = {
        int(start_s)
        for calendar in {site.calendar for site in sites}
        for start_s in calendar.starts_s(calendar.day_at(since_s) + 1, calendar.day_at(until_s))
    }
    places = [site.id for site in sites]
    cuts_s.update(at_s + 1 for at_s in thinning.outlook_times_s(store, places, since_s))
    if len(in_order := sorted(cut_s for cut_s in cuts_s if cut_s <= until_s)) > 1:
        thinning.thin_issues(store, source, in_order)
        thinning.thin_readings(store, source, in_order)
    feeds.save_receipts(store, _THINNING, {source: f"{until_s} {last_issue}"})
