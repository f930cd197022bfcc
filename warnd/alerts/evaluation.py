"""What the engine found at one site at one moment: its level, the values, and their sources."""

import datetime
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from warnd.alerts.events import Events, joined
from warnd.alerts.report import (
    Dates,
    OutlookReport,
    Readout,
    Reason,
    SourceReport,
    Storm,
    Worsening,
)
from warnd.alerts.storms import rain_24h_mm, storm_at
from warnd.core.levels import DataState, Level
from warnd.core.neighbours import shares_of
from warnd.core.orders import Order
from warnd.core.times import LONG_AGO_S, date_of
from warnd.engine.evaluate import SiteLevels
from warnd.engine.growth import Baseline
from warnd.engine.rules.expressions import Comparison
from warnd.engine.rules.pack import Pack
from warnd.engine.rules.pack_file import Advice
from warnd.engine.series import rain_arrays
from warnd.engine.series.record import FLAW_MEMORY_DAYS, Series, SourceRecord

_FLAGS = {
    "gaps": rain_arrays.GAP,
    "fallbacks": rain_arrays.FALLBACK,
    "doubtful": rain_arrays.DOUBTFUL,
    "multi_day": rain_arrays.MULTI_DAY,
    "passed_over": rain_arrays.PASSED_OVER,
}


class Growth(NamedTuple):
    """What has grown by half under a site's warning, and the values to measure from next."""

    changes: tuple[Worsening, ...] = ()
    baseline: Baseline | None = None  # if the warning goes on
    fresh_baseline: Baseline | None = None  # if a warning comes into force now


class Evaluation(NamedTuple):
    """What the engine found at one site, before any officer's order is applied.

    A field that shares its name with one of `PlaceReport` is explained there.
    """

    id: str
    name: str
    level: Level  # the rules' own
    data: DataState
    at_s: int
    timezone: str
    lat: float | None = None
    lon: float | None = None
    rules: str = ""
    rules_digest: str = ""
    advice: Advice = Advice()  # for each level

    date: datetime.date | None = None
    until_s: int | None = None
    rolls: bool = False
    gauge_day: bool = False
    rain_24h_mm: float | None = None
    indicators: Mapping[str, float | None] = {}
    readouts: Sequence[Readout] = ()
    condition: str = ""
    met_on: datetime.date | None = None
    met_until_s: int | None = None
    reasons: Sequence[Reason] = ()
    storm: Storm | None = None
    severity: float = 0.0
    next_level: str | None = None
    mm_to_next: float | None = None
    outlook: OutlookReport | None = None
    remarks: Sequence[str] = ()

    sources: Sequence[SourceReport] = ()
    awaiting: str | None = None
    unscored: bool = False
    taken_over_by: str | None = None
    gaps: Sequence[Dates] = ()
    fallbacks: Sequence[Dates] = ()
    doubtful: Sequence[Dates] = ()
    multi_day: Sequence[Dates] = ()
    passed_over: Sequence[Dates] = ()

    # Only a cycle has these, for the alert policy.
    overdue: Mapping[str, bool | None] = {}  # of each source of rain; None if that is not known
    unfetched: bool = False  # the feed of one of those has yet to be fetched
    crossings: Events = joined([])  # that the readings since the last cycle have revealed
    growth: Growth = Growth()
    warning_rose_s: int = LONG_AGO_S  # the start of the last day on which the rules rose to warning
    outlook_until_s: int = 0  # the end of the outlook's day
    remarks_if_raised: Sequence[str] = ()  # to add if an override puts a calm site under alert
    steady_until_s: int = 0  # until when it would be found again, if its inputs stay the same

    def outlook_under(self, override: Order | None) -> OutlookReport | None:
        """Return the outlook, unless an override has already put its level in force."""
        if override and self.outlook and Level.named(self.outlook.level) <= override.level:
            return None
        return self.outlook


def evaluation_of(
    site_levels: SiteLevels,
    site_id: str,
    name: str,
    point: tuple[float, float] | None,
    timezone: str,
) -> Evaluation:
    """Describe the last moment of a site's levels: the condition met, the values and sources."""
    pack, series, level = site_levels.pack, site_levels.series, site_levels.level
    moment = series.moments[-1]
    has_data = moment["first_judged"] != rain_arrays.NONE
    first_judged = int(moment["first_judged"] if has_data else moment["last_step"])
    judged_day = int(series.times.day_of(first_judged) if has_data else moment["today"])
    first_shown = max(judged_day - min(pack.lookback_days, FLAW_MEMORY_DAYS), 0)
    facts: dict[str, Any] = {}

    if has_data:
        newest = int(np.flatnonzero(series.has_data)[-1])
        values = site_levels.at_step(newest)
        facts |= _step_described(site_levels, newest, values)
        facts["severity"] = _severity(pack, level, values)
        facts["rain_24h_mm"] = rain_24h_mm(series)
        if site_levels.data != DataState.BLIND:
            facts["next_level"] = next((str(up) for up in pack.levels if up > level), None)
        facts |= _flagged_days(series.days["flags"][first_shown:], series.first_day + first_shown)
        facts |= _leading_source(site_levels)
    if level in pack.levels:
        facts["condition"] = " ".join(getattr(pack.file.levels, str(level)).split())
        met = first_judged + np.flatnonzero(site_levels.rule_levels[first_judged:] == level)
        if len(met):
            covered = met[series.has_data[met]]
            step = int(covered[-1] if len(covered) else met[-1])
            values = site_levels.at_step(step)
            reasons = pack.levels[level].reasons(values)
            facts["met_on"] = date_of(int(series.day_of(step)))
            facts["met_until_s"] = _until_s(series, step)
            facts["storm"] = storm_at(site_levels, step)
            if has_data and step > newest:  # an earthquake did it, since the last reading
                facts |= _step_described(site_levels, step, values)
            facts["reasons"] = [_reason(site_levels, reason, values) for reason in reasons]
            facts["severity"] = _severity(pack, level, values)

    lat, lon = point or (None, None)
    return Evaluation(
        id=site_id,
        name=name,
        level=level,
        data=site_levels.data,
        at_s=int(moment["at_s"]),
        timezone=timezone,
        lat=lat,
        lon=lon,
        rules=pack.name,
        rules_digest=pack.digest,
        advice=pack.advice_at(site_id),
        sources=_sources(site_levels, first_shown),
        **facts,
    )


def _leading_source(site_levels: SiteLevels) -> dict[str, object]:
    """Name the source by which the level falls, if it is silent or is not the first."""
    moment = site_levels.series.moments[-1]
    lead, awaited = int(moment["lead"]), int(moment["awaited"])
    sources, series = site_levels.record.sources, site_levels.series
    source, is_late = sources[awaited], moment["first_judged"] < moment["first_recent"]
    if series.rolls:
        clock_s = moment["clock_s"] if awaited == lead else series.newest_end_s[awaited] or 0
        is_late = clock_s + source.step_s + source.delay_s <= moment["at_s"]
    silent = (is_late and site_levels.data != DataState.OK) or moment["overdue"] >> awaited & 1
    taken_over = not all(better.is_absent for better in sources[:lead])
    return {
        "awaiting": source.name if silent and site_levels.level >= Level.WATCH else None,
        "taken_over_by": sources[lead].name if taken_over else None,
    }


def _step_described(
    site_levels: SiteLevels, step: int, values: Mapping[str, float]
) -> dict[str, object]:
    return {
        "date": date_of(int(site_levels.series.day_of(step))),
        "until_s": _until_s(site_levels.series, step),
        "rolls": site_levels.series.rolls,
        "gauge_day": site_levels.record.calendar.offset_s != 0,
        "indicators": {key: _finite(value) for key, value in values.items()},
        "readouts": [
            _readout(site_levels, key, value)
            for key, value in values.items()
            if not key.startswith("season_") and value != np.inf  # as with no earthquake yet
        ],
    }


def _until_s(series: Series, step: int) -> int:
    """Return the end of a step. A rolling site's values are never of a time that is yet to come."""
    end_s = int(series.times.start_s(step + 1))
    return min(end_s, int(series.moments["at_s"][-1])) if series.rolls else end_s


def _finite(value: float) -> float | None:
    return float(value) if isfinite(value) else None


def _readout(site_levels: SiteLevels, name: str, value: float) -> Readout:
    pack, rolls = site_levels.pack, site_levels.series.rolls
    return Readout(name, pack.label(name, rolls), pack.unit(name), _finite(value))


def _reason(site_levels: SiteLevels, comparison: Comparison, values: Mapping[str, float]) -> Reason:
    left = _readout(site_levels, comparison.left.text, comparison.left.value(values))
    threshold = _finite(comparison.right.value(values))
    return Reason(left.name, left.label, left.unit, left.value, comparison.sign, threshold)


def _severity(pack: Pack, level: Level, values: Mapping[str, float]) -> float:
    """The largest ratio of a value to its threshold, at this level or the first above it."""
    condition = next((c for at, c in pack.levels.items() if at >= level), None)
    ratios = [0.0]
    for comparison in condition.comparisons() if condition else ():
        value, threshold = comparison.left.value(values), comparison.right.value(values)
        if comparison.sign.startswith(">") and threshold > 0 and isfinite(value):
            ratios.append(value / threshold)
    return float(max(ratios))


def _flagged_days(flags: np.ndarray, first_day: int) -> dict[str, list[Dates]]:
    found: dict[str, list[Dates]] = {}
    present = int(np.bitwise_or.reduce(flags))
    for key, flag in _FLAGS.items():
        if present & flag:
            edges = first_day + np.flatnonzero(np.diff((flags & flag) > 0, prepend=0, append=0))
            found[key] = [(date_of(a), date_of(b - 1)) for a, b in edges.reshape(-1, 2)]
    return found


def _shares(sources: Sequence[SourceRecord], overdue: int) -> dict[int, float]:
    """Give each interpolated gauge's part in the rain, among itself and those that report."""
    nearby = {n: source for n, source in enumerate(sources) if source.km is not None}
    if not nearby:
        return {}
    weights, km = np.transpose([(source.weight, source.km) for source in nearby.values()])
    reporting = np.array([not overdue >> n & 1 for n in nearby]) | np.eye(len(nearby), dtype=bool)
    shares = shares_of(weights, km, reporting).diagonal().round(3)
    return dict(zip(nearby, shares.tolist(), strict=True))


def _last_heard_s(source: SourceRecord, now_s: int) -> int:
    """Say when a source last reported. A total so far, or rain stamped ahead, is no newer."""
    arrived_s = source.readings["arrived_s"][source.known_s <= now_s]
    return min(int(arrived_s.max()), now_s) if len(arrived_s) else now_s


def _sources(site_levels: SiteLevels, first_shown: int) -> list[SourceReport]:
    series, now_s = site_levels.series, int(site_levels.series.moments["at_s"][-1])
    used = int(np.bitwise_or.reduce(series.days["sources"][first_shown:]))
    overdue = int(series.moments["overdue"][-1])
    shares = _shares(site_levels.record.sources, overdue)
    reports = [
        SourceReport(
            name=source.name,
            newest_s=end_s and (end_s if end_s <= now_s else _last_heard_s(source, now_s)),
            used=bool(used >> n & 1 or source.weight),
            overdue=bool(overdue >> n & 1),
            scale=source.scale,
            km=source.km,
            share=shares.get(n),
        )
        for n, (source, end_s) in enumerate(
            zip(site_levels.record.sources, series.newest_end_s, strict=True)
        )
    ]
    described = (
        ground.describe(name, now_s)
        for ground in site_levels.record.grounds
        for name in site_levels.pack.inputs
        if name in ground.names
    )
    grounds = dict(description for description in described if description)
    return reports + [SourceReport(name=name, newest_s=at_s) for name, at_s in grounds.items()]
