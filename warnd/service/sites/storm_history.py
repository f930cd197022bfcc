"""Comparing the storm behind an alert with all that its site has on record.

It reads years of rain, so it is done only for the places that a message or a page tells in full.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import structlog

from warnd.alerts.report import PlaceReport, Storm
from warnd.alerts.storms import compared_with_record
from warnd.core.units import YEAR_DAYS
from warnd.engine.series.record import Series, SeriesNeeds, TimeSpan, build_series
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.watchlist import WatchedSite

MOST_YEARS = 50

log = structlog.get_logger()


def comparer_at(records: SiteRecords, now_s: int) -> Callable[[PlaceReport], PlaceReport]:
    """Return a function that adds wetness and rarity to a report, as they were known at `now_s`."""

    @lru_cache(maxsize=1_024)
    def compared(site_id: str, storm: Storm, until_s: int) -> Storm:
        record = _whole_record(records, records.watchlist.sites[site_id], now_s)
        return compared_with_record(storm, until_s, record) if record else storm

    def compare(place: PlaceReport) -> PlaceReport:
        if not (place.storm and place.met_until_s):
            return place
        try:
            storm = compared(place.id, place.storm, place.met_until_s)
        except Exception:  # the alert must go out all the same
            log.exception("a storm could not be compared with the record", site=place.id)
            return place
        return place.model_copy(update={"storm": storm})

    return compare


def _whole_record(records: SiteRecords, site: WatchedSite, now_s: int) -> Series | None:
    """Lay out the rain of a site's first source and its gauges.

    Other fallbacks are left out: their smoother rain would make every storm look rare.
    """
    site = replace(site, sources=(site.sources[0], *(s for s in site.sources[1:] if s.is_gauge)))
    if (extent_s := records.extent_s(site)) is None:
        return None
    today = site.calendar.day_at(now_s)
    earliest_day = today - round(MOST_YEARS * YEAR_DAYS)
    first_day = min(max(site.calendar.day_at(extent_s[0]), earliest_day), today)
    span = TimeSpan(first_day, now_s, now_s)
    return build_series(records.record(site, first_day, today), span, SeriesNeeds(hold_hours=1))
