"""The sites' levels at one instant, from no more of their records than that takes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from warnd.alerts.report import Dates
from warnd.core.levels import DataState, Level
from warnd.core.readings import READING, ends_s
from warnd.core.times import NEVER_S, date_of
from warnd.core.units import DAY_S
from warnd.engine.evaluate import EvaluationInput, SiteLevels, evaluate
from warnd.engine.rules.pack import parse_pack
from warnd.engine.series.failed_sources import STUCK_SPAN_DAYS, TAKEOVER_S
from warnd.engine.series.gaps import MAX_AGE_DAYS, PATCHY_DAYS
from warnd.engine.series.rain_arrays import NONE, OBSERVED
from warnd.engine.series.record import SiteRecord, SourceRecord, TimeSpan
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.watchlist import WatchedSite, by_pack
from warnd.store.decisions import Decision
from warnd.store.inquiry import decision_at, decisions_on

SITES_AT_ONCE = 250
_STEPS_AT_ONCE = 60_000
_SPARE_DAYS = 4
_PLAINEST_RULES = '[levels]\nwatch = "cr1 > 0"'


class PreviousCycle(NamedTuple):
    """What the last cycle knew: its time, its last arrival, and the rules' level at each site."""

    at_s: int
    last_arrival: int
    levels: Mapping[str, Level]
    catching_up: Collection[object] = ()  # the feeds that have not been pulled since


def in_batches(records: SiteRecords, sites: Iterable[WatchedSite]) -> Iterator[list[WatchedSite]]:
    """Yield groups of sites that share a pack, each with few enough steps to hold in memory."""
    for group in by_pack(sites, SITES_AT_ONCE):
        periods_s = (source.step_s for site in group for source in records.stored_for(site))
        steps = steps_a_day(periods_s) * (context_days(group[0]) + _SPARE_DAYS)
        yield from by_pack(group, max(_STEPS_AT_ONCE // steps, 1))


def steps_a_day(periods_s: Iterable[int]) -> int:
    """Estimate how many steps a day has at a site, from its sources' usual periods."""
    return DAY_S // min(periods_s, default=DAY_S)


def evaluate_sites(
    records: SiteRecords,
    sites: Sequence[WatchedSite],
    now_s: int,
    before: PreviousCycle | None = None,
    spare_days: int = _SPARE_DAYS,
) -> list[SiteLevels]:
    """Evaluate sites that share a pack, looking further back for those with long gaps.

    Without `before`, it goes by what had arrived by `now_s`, which may lie in the past.
    """
    inputs = [_engine_input(records, site, now_s, before, spare_days) for site in sites]
    all_levels = evaluate(sites[0].pack, inputs)
    short = [
        n for n, site in enumerate(sites) if not _went_far_enough(records, site, all_levels[n])
    ]
    if short:
        again = evaluate_sites(records, [sites[n] for n in short], now_s, before, spare_days * 5)
        for n, site_levels in zip(short, again, strict=True):
            all_levels[n] = site_levels
    return all_levels


def evaluate_since(
    records: SiteRecords, sites: Sequence[WatchedSite], now_s: int, before: PreviousCycle
) -> list[SiteLevels]:
    """Evaluate sites for a cycle, and hold any level whose fall would not be on evidence."""
    all_levels = evaluate_sites(records, sites, now_s, before)
    for site, site_levels in zip(sites, all_levels, strict=True):
        earlier = before.levels.get(site.id, Level.UNKNOWN)
        if site_levels.level < earlier and (
            _awaits_feed(site, site_levels, before.catching_up)
            or _just_changed(records, site, site_levels, now_s)
        ):
            site_levels.levels[-1] = earlier
    return [
        _without_told_crossings(records, site, site_levels, before)
        for site, site_levels in zip(sites, all_levels, strict=True)
    ]


def without_readings(site: WatchedSite, now_s: int, before: PreviousCycle) -> list[SiteLevels]:
    """Evaluate a site that cannot be scored as if it were blind, so that it keeps its level."""
    nothing = np.empty(0, READING), np.empty(0, np.int64)
    record = SiteRecord(
        site.calendar, [SourceRecord(s.label, *nothing, DAY_S, 0, 0) for s in site.sources]
    )
    span = TimeSpan(site.calendar.day_at(now_s), now_s, now_s)
    level = before.levels.get(site.id, Level.UNKNOWN)
    return evaluate(
        parse_pack(_PLAINEST_RULES, site.pack.path), [EvaluationInput(record, span, level)]
    )


def _without_told_crossings(
    records: SiteRecords, site: WatchedSite, site_levels: SiteLevels, before: PreviousCycle
) -> SiteLevels:
    """Drop each crossing that the last cycle knew of, if that storm has been announced.

    Rain kept from former sources leaves the record once the present ones are wetter, and their
    storm then looks new.
    """
    series, crossings = site_levels.series, site_levels.crossings
    if not (len(crossings) and records.changes(site, series.first_day)):
        return site_levels
    [then] = evaluate_sites(records.up_to(before.last_arrival), [site], before.at_s, before)
    steps_s = then.series.times.start_s(np.arange(len(then.rule_levels)))

    def was_told(first: int, last: int, level: int) -> bool:
        first_s, stop_s = series.times.start_s([first, last + 1]).tolist()
        known = then.rule_levels[(first_s <= steps_s) & (steps_s < min(stop_s, before.at_s))]
        standing = decision_at(records.store, site.id, first_s)
        since = [standing, *decisions_on(records.store, site.id, first_s, NEVER_S)]
        dates = date_of(int(series.day_of(first))), date_of(int(series.day_of(last)))
        told = (one and _tells_of(one, level, dates, stop_s) for one in since)
        return known.max(initial=0) >= level and any(told)

    is_news = [not was_told(*one) for one in crossings[["first", "last", "level"]].tolist()]
    return replace(site_levels, crossings=crossings[is_news])


def _tells_of(decision: Decision, level: int, dates: Dates, end_s: int) -> bool:
    """Whether a decision had a level in force before a storm's end, or later named its dates."""
    report, (first, last) = decision.parsed().report, dates
    if report.crossing and report.crossing[0] <= last and first <= report.crossing[1]:
        return decision.level >= level
    is_named = report.met_on is not None and first <= report.met_on <= last
    return Level.named(report.level) >= level and (decision.at_s <= end_s or is_named)


def _awaits_feed(
    site: WatchedSite, site_levels: SiteLevels, catching_up: Collection[object]
) -> bool:
    """Whether a source that matters may yet show more rain, so that no level should fall."""
    first_is_enough = site_levels.data == DataState.OK and not site.sources[0].weight
    sources = site.sources[:1] if first_is_enough else site.sources
    return any(source.feed in catching_up for source in sources)


def _just_changed(
    records: SiteRecords, site: WatchedSite, site_levels: SiteLevels, now_s: int
) -> bool:
    """Whether a level is still judged from before the site's sources were last edited.

    Moving midnight can cut a storm in two, and a slip in a unit can shrink it. Neither is evidence.
    """
    series, clock_s = site_levels.series, int(site_levels.series.moments["clock_s"][-1])
    first_judged = max(int(series.moments["first_judged"][-1]), 0)
    judged_from_s = int(series.times.start_s(first_judged))
    if series.rolls:  # however short the hold is
        ended = max(site.calendar.day_at(max(clock_s, 0)) - series.first_day, 0)
        observed = np.flatnonzero(series.days["flags"][:ended] & OBSERVED)
        newest = int(observed.max(initial=ended - PATCHY_DAYS))
        judged_from_s = min(judged_from_s, site.calendar.start_s(series.first_day + newest))
    changes = records.changes(site, site.calendar.day_at(judged_from_s))
    # The clock may since have been set back, or have been far ahead at the edit.
    latest_s = max(now_s, clock_s + TAKEOVER_S)
    return any(judged_from_s < (change.at_s or now_s) <= latest_s for change in changes)


def context_days(site: WatchedSite) -> int:
    """Return how many days before a day bear on its level."""
    return site.pack.lookback_days + (STUCK_SPAN_DAYS if len(site.sources) > 1 else 0)


def _engine_input(
    records: SiteRecords,
    site: WatchedSite,
    now_s: int,
    before: PreviousCycle | None,
    spare_days: int,
) -> EvaluationInput:
    """Load a site's record, and choose the span over which to evaluate it.

    In a cycle, each reading counts as known either at the last cycle or now.
    """
    stored, calendar = records.stored_for(site), site.calendar
    level = before.levels.get(site.id) if before else None
    start_s = oldest_s = now_s
    if before:
        # If the clock has been set back, the readings still show how late it is.
        start_s = now_s = max([now_s, *(source.reached_s for source in stored)])
    if before and level is not None:
        start_s = min(before.at_s, now_s - 1)
        former = (records.stored.get(source.stored_as) for source in records.former_sources(site))
        either = (*stored, *filter(None, former))  # late rain of either may reveal a crossing
        oldest_s = min([start_s, *(s.unscored_from_s or start_s for s in either)])
    stale_days = max(source.patience_s(DAY_S)[1] for source in site.sources) // DAY_S
    days_back = context_days(site) + max(site.pack.longest_hold_days, stale_days) + spare_days
    first_day = calendar.day_at(oldest_s) - days_back
    record = records.record(site, first_day, calendar.day_at(now_s), start_s - DAY_S)

    if before and level is not None:
        # The last cycle, too, went by the readings if its clock was behind them.
        shown_s = [_shown_s(source, before.last_arrival) for source in record.sources]
        start_s = min(max(start_s, *shown_s), now_s - 1)

    def by_cycle(source: SourceRecord, last_arrival: int) -> SourceRecord:
        old = source.readings["imported"] | (source.readings["arrival"] <= last_arrival)
        return source._replace(known_s=np.where(old, start_s, now_s))

    if before:
        record = record._replace(sources=[by_cycle(s, before.last_arrival) for s in record.sources])
    return EvaluationInput(record, TimeSpan(first_day, start_s, now_s), level)


def _shown_s(source: SourceRecord, last_arrival: int) -> int:
    """Return the latest instant that a source's readings, up to an arrival, show to be past."""
    passed_s = np.minimum(ends_s(source.readings), source.readings["arrived_s"])
    return int(passed_s.max(initial=0, where=source.readings["arrival"] <= last_arrival))


def _went_far_enough(records: SiteRecords, site: WatchedSite, site_levels: SiteLevels) -> bool:
    """Whether the days before the series could change nothing."""
    series = site_levels.series
    first_judged = int(series.moments["first_judged"][-1])
    if first_judged == NONE:
        enough = len(series.days) > MAX_AGE_DAYS + 1
    else:
        # A gap at the edge of a window is filled from the observed day before it. A window that
        # rolls reaches into one more day.
        edge = int(series.times.day_of(first_judged)) - context_days(site) - 2 * series.rolls
        earlier = series.days["flags"][: max(edge + 1, 0)]
        enough = bool((earlier & OBSERVED).any())
    if enough or (extent := records.extent_s(site)) is None:
        return True
    return series.first_day + site.pack.lookback_days < site.calendar.day_at(extent[0])
