"""A site's readings as they were known at some time, beside what is known of those days now."""

from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np

from warnd.alerts.presentation import site_report
from warnd.alerts.report import PlaceReport
from warnd.core.languages import N_
from warnd.core.levels import Level
from warnd.core.readings import CLEARING_RANK, OPERATOR_RANK, Quality, Readings, ends_s
from warnd.core.times import LONG_AGO_S, date_of
from warnd.core.units import UM_PER_MM
from warnd.engine.evaluate import SiteLevels
from warnd.engine.series.record import SiteRecord, SourceRecord
from warnd.service.actions.inquiry.in_force import InForce
from warnd.service.actions.preview import day_rain
from warnd.service.sites.assessment import evaluate_sites
from warnd.service.sites.evaluations import describe_sites
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.storm_history import comparer_at
from warnd.service.sites.watchlist import WatchedSite, Watchlist
from warnd.store.database import Store
from warnd.store.readings import StoredSource, origins

FEWEST_DAYS, MOST_DAYS = 7, 60
_NO_MODEL = N_("A model of that pack has changed or gone, so its rules are not run again.")
_OTHER_SOURCES = N_("The site had other sources then. These readings are of today's sources.")


class EvidenceDay(NamedTuple):
    """One day's rain and level, as known then and as known now."""

    date: date
    rain_then: str
    rain_now: str  # of the whole day
    sources_then: list[str]
    rule_level_then: str | None  # None if the pack of the time cannot be run again
    rule_level_now: str | None


class EvidenceReading(NamedTuple):
    """One stored reading, with when it arrived and where from."""

    source: str
    start_s: int
    end_s: int
    rain_mm: float | None
    quality: str  # also "struck out" by an operator, or "cleared" by an undoing
    arrived_s: int
    origin: str


class Evidence(NamedTuple):
    """The rain behind a site's level at some time, and what has arrived since."""

    values_then: PlaceReport | None  # worked out again, from what had arrived
    days: list[EvidenceDay]
    readings_then: list[EvidenceReading]
    readings_since: list[EvidenceReading]  # of periods that had begun: late ones, and corrections
    cautions: list[str]


def gather_evidence(
    store: Store,
    watchlist: Watchlist,
    site_id: str,
    in_force: InForce | None,
    rule_level: str | None,
    at_s: int,
    now_s: int,
) -> Evidence:
    """Evaluate a site twice: on what had arrived by `at_s`, and on all that is known now.

    `rule_level` is the one on record for that time, which the days before may have been holding.
    """
    site, cautions = watchlist.sites[site_id], []
    pack = in_force.pack.load() if in_force and in_force.pack else None
    if in_force and in_force.pack and pack is None:
        cautions.append(_NO_MODEL)
    own = in_force.settings.get(f"sites.{site_id}") if in_force else None
    if own and tuple(own["rain"]) != site.settings.rain:
        cautions.append(_OTHER_SOURCES)
    site = replace(site, pack=pack or site.pack)

    calendar, today = site.calendar, site.calendar.day_at(at_s)
    bearing_days = site.pack.lookback_days + site.pack.longest_hold_days + 1
    day_count = min(max(bearing_days, FEWEST_DAYS), MOST_DAYS)
    as_stored, all_known = _AsStored(store, watchlist, at_s), _AllKnown(store, watchlist)
    [then] = evaluate_sites(as_stored, [site], at_s, spare_days=day_count)
    if rule_level:
        then.levels[-1] = Level.named(rule_level)
    day_end_s = min(calendar.start_s(today + 1), now_s)
    [now] = evaluate_sites(all_known, [site], day_end_s, spare_days=day_count)

    first_day = today - day_count + 1
    days = [_day(day, then, now, pack is not None) for day in range(first_day, today + 1)]
    readings = []
    for spec in site.sources:
        source = all_known.source(spec, site, first_day)
        readings += _readings(store, source, calendar.start_s(first_day), at_s)
    readings.sort(key=lambda reading: reading.arrived_s)
    [values] = map(site_report, describe_sites(as_stored, [site], [then]))
    return Evidence(
        comparer_at(as_stored, at_s)(values) if pack else None,
        days,
        [reading for reading in readings if reading.arrived_s <= at_s],
        [reading for reading in readings if reading.arrived_s > at_s],
        cautions,
    )


class _AsStored(SiteRecords):
    """The records as the store held them at an instant, which is what a cycle then saw.

    Unlike replay, it takes imported history to be known only once it was really loaded.
    """

    def __init__(self, store: Store, watchlist: Watchlist, at_s: int) -> None:
        super().__init__(store, watchlist)
        self._at_s = at_s

    def readings(self, stored: StoredSource, since_s: int = LONG_AGO_S) -> Readings:
        readings = super().readings(stored, since_s)
        return readings[readings["arrived_s"] <= self._at_s]

    def susceptibility(self, site: WatchedSite) -> None:
        """Do without the map's remark, for which every site would have to be surveyed."""


class _AllKnown(SiteRecords):
    """The records as if nothing had come late, but scaled and interpolated as they really were."""

    def record(
        self, site: WatchedSite, first_day: int, last_day: int, followed_from_s: int = LONG_AGO_S
    ) -> SiteRecord:
        record = super().record(site, first_day, last_day, followed_from_s)
        sources = [s._replace(known_s=np.full_like(s.known_s, LONG_AGO_S)) for s in record.sources]
        return record._replace(sources=sources)


def _day(day: int, then: SiteLevels, now: SiteLevels, with_levels: bool) -> EvidenceDay:
    def of(site_levels: SiteLevels) -> tuple[np.void, str | None]:
        position = day - site_levels.series.first_day
        level = str(Level(site_levels.daily_rule_levels[position])) if with_levels else None
        return site_levels.series.days[position], level

    (known, level_then), (final, level_now) = of(then), of(now)
    sources = [s.name for n, s in enumerate(then.record.sources) if known["sources"] >> n & 1]
    return EvidenceDay(
        date_of(day), day_rain(known), day_rain(final), sources, level_then, level_now
    )


def _readings(store: Store, source: SourceRecord, first_s: int, at_s: int) -> list[EvidenceReading]:
    rows = source.readings
    rows = rows[(ends_s(rows) > first_s) & (rows["start_s"] <= at_s)]
    came_from = origins(store, rows["arrival"].tolist())
    blank = rows["quality"] == Quality.MISSING
    return [
        EvidenceReading(
            source.name,
            int(row["start_s"]),
            int(end_s),
            None if is_blank else int(row["value"]) / UM_PER_MM,
            _quality(row),
            int(row["arrived_s"]),
            came_from[row["arrival"]],
        )
        for row, end_s, is_blank in zip(rows, ends_s(rows), blank, strict=True)
    ]


def _quality(row: np.void) -> str:
    if row["rank"] == CLEARING_RANK:
        return "cleared"
    if row["rank"] == OPERATOR_RANK and row["quality"] == Quality.MISSING:
        return "struck out"
    return Quality(row["quality"]).name.lower()
