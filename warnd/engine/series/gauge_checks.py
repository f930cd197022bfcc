"""Check a gauge against its neighbours. No check takes rain away.

- A gauge that stays dry while they are wet, for three days or through one storm that soaks them
  all, is *stuck* or *blocked*. Its readings are marked as too dry, and can then only add to a
  site's rain.
- A *lone downpour* counts in full, and is marked as doubtful.
- A gauge that is *a day out of step*, or that repeats one value, is only reported.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.core.times import NEVER_S
from warnd.core.units import DAY_S, UM_PER_MM
from warnd.engine.series.failed_sources import (
    STUCK_SPAN_DAYS,
    STUCK_TOTAL_UM,
    STUCK_WET_DAY_UM,
    STUCK_WET_DAYS,
)
from warnd.engine.series.gauge_versions import Instants, totals_um
from warnd.engine.series.rain_arrays import NONE, StructuredArray

Amounts = NDArray[np.float64]

CHECKING_GAUGES = 5
FAR_LESS = 0.1  # of another gauge's rain
DOWNPOUR_UM = 40 * UM_PER_MM  # in 24 hours
_STORM_UM = 30 * UM_PER_MM  # in 24 hours, at every neighbour that reports
_STORM_GAUGES = 3  # with fewer, the storm may well have missed the gauge
STEP_DAYS = 90  # over which a gauge is seen to be out of step
_STEP_WET_DAYS = 5
_STEP_CORRELATION = 0.7  # at least, once it is moved by a day
_STEP_GAIN = 0.25  # in correlation, by moving it
_REPEATED_DAYS = 3

Fault = Literal["stuck", "blocked", "repeating", "early", "late", "lone"]


class Finding(NamedTuple):
    """What is wrong with a gauge, and the rain since then that shows it."""

    fault: Fault
    since_s: int
    own_um: float
    neighbours_um: float


def checked(
    own: StructuredArray, neighbours: Sequence[StructuredArray], day_starts_s: Instants
) -> StructuredArray:
    """Mark a gauge's lone downpours, and its versions that are too dry from when that was seen."""
    if not (len(own) and neighbours):
        return own
    seen_s = np.full(len(day_starts_s), NEVER_S)
    for day, at_s, run in _dry_runs(own, neighbours, day_starts_s):
        suspect = slice(run[0][0], day + 2)  # the next day too, until that is checked
        seen_s[suspect] = np.minimum(seen_s[suspect], at_s)
    lone = _lone_downpours(own, neighbours)
    if len(lone):
        own = own.copy()
        own["doubtful"][lone] = True
    missed = _missed_storms(own, neighbours)
    if seen_s.min() == NEVER_S and not missed:
        return own
    days = np.searchsorted(day_starts_s, (own["start_s"] + own["end_s"]) // 2, "right") - 1
    seen_s = np.where(days < 0, NEVER_S, seen_s[days])
    for finding, end_s, at_s in missed:
        # It stays suspect until it catches rain, or the check of three days can take over.
        edges_s = finding.since_s, end_s, end_s + STUCK_WET_DAYS * DAY_S
        first, after, stop = np.searchsorted(own["end_s"], edges_s, "right")
        rows, known_s = np.arange(first, stop), own["known_s"][first:stop]
        catches = (rows >= after) & (own["rain_um"][rows] >= UM_PER_MM)
        rows = rows[known_s < np.minimum.accumulate(np.where(catches, known_s, NEVER_S))]
        seen_s[rows] = np.minimum(seen_s[rows], at_s)
    return _marked_too_dry(own, seen_s)


def latest_finding(
    own: StructuredArray, neighbours: Sequence[StructuredArray], day_starts_s: Instants
) -> Finding | None:
    """Say what is wrong with a gauge at the end of some days, if anything."""
    if not (len(own) and neighbours):
        return None
    checks_s = _checks_s(own, day_starts_s)
    day_starts_s = day_starts_s[: np.count_nonzero(checks_s < NEVER_S) + 1]
    for day, _, run in _dry_runs(own, neighbours, day_starts_s):
        if day == len(day_starts_s) - 2:
            _, own_um, near_um = np.sum(run, axis=0)
            return Finding(
                "blocked" if own_um else "stuck", day_starts_s[run[0][0]], own_um, near_um
            )

    day_starts_s = day_starts_s[-STEP_DAYS - 1 :]
    own_um, near_um = _days_um(own, neighbours, day_starts_s, NEVER_S - 1)
    last_s = day_starts_s[-_REPEATED_DAYS - 1 :]
    if _repeats(own, last_s) and not any(_repeats(gauge, last_s) for gauge in neighbours):
        amounts_um = (np.nansum(amounts[-_REPEATED_DAYS:]) for amounts in (own_um, near_um))
        return Finding("repeating", last_s[0], *amounts_um)
    if len(neighbours) > 1 and (fault := out_of_step(own_um, near_um)):
        return Finding(fault, day_starts_s[0], np.nansum(own_um), np.nansum(near_um))

    for finding, end_s, _ in _missed_storms(own, neighbours)[-1:]:
        if not (own["rain_um"][own["start_s"] >= end_s] >= UM_PER_MM).any():
            return finding

    recent = own[own["end_s"] > own["end_s"][-1] - 2 * DAY_S]
    for lone in recent[_lone_downpours(recent, neighbours)][-1:]:
        period = _day_up_to(lone.reshape(1))
        near_um = np.nanmax([totals_um(gauge, *period) for gauge in neighbours])
        return Finding("lone", period[0][0], totals_um(own, *period)[0], near_um)
    return None


def out_of_step(own_um: Amounts, near_um: Amounts) -> Literal["early", "late"] | None:
    """Say whether a gauge's rain is dated a day before or after that of its neighbours."""

    def correlation(days_late: int) -> float:
        pairs = np.sqrt([np.roll(own_um, -days_late)[1:-1], near_um[1:-1]])
        pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
        enough = ((pairs**2 >= STUCK_WET_DAY_UM).sum(axis=1) >= _STEP_WET_DAYS).all()
        return np.corrcoef(pairs)[0, 1] if enough and np.ptp(pairs, axis=1).all() else np.nan

    early, as_dated, late = map(correlation, (-1, 0, 1))
    if max(early, late) >= max(as_dated + _STEP_GAIN, _STEP_CORRELATION):
        return "early" if early > late else "late"
    return None


def _repeats(versions: StructuredArray, day_starts_s: Instants) -> bool:
    """Whether some days all had exactly the same rain, and more than dew."""
    ends_s = day_starts_s[1:]
    days_um = totals_um(versions, day_starts_s[:-1], ends_s, np.full(len(ends_s), NEVER_S - 1))
    return len(days_um) == _REPEATED_DAYS and days_um[0] >= STUCK_WET_DAY_UM and not np.ptp(days_um)


def _checks_s(own: StructuredArray, day_starts_s: Instants) -> Instants:
    """Say when each day is checked: once the gauge has reported up to its end."""
    known_s = np.append(np.where(own["rain_um"] == NONE, NEVER_S, own["known_s"]), NEVER_S)
    first_known_s = np.minimum.accumulate(known_s[::-1])[::-1]
    return first_known_s[np.searchsorted(own["end_s"], day_starts_s[1:])]


def _days_um(
    own: StructuredArray,
    neighbours: Sequence[StructuredArray],
    day_starts_s: Instants,
    at_s: Instants | int,
) -> tuple[Amounts, Amounts]:
    """Give a gauge's rain on each day, and the median of its neighbours' (the drier, of two)."""
    days = day_starts_s[:-1], day_starts_s[1:], np.full(len(day_starts_s) - 1, at_s)
    near_um = np.sort([totals_um(gauge, *days) for gauge in neighbours], axis=0)  # NaN goes last
    middle = np.maximum(np.isfinite(near_um).sum(axis=0) - 1, 0) // 2
    return totals_um(own, *days), near_um[middle, np.arange(len(middle))]


def _dry_runs(
    own: StructuredArray, neighbours: Sequence[StructuredArray], day_starts_s: Instants
) -> Iterator[tuple[int, int, list[tuple[int, float, float]]]]:
    """Yield each day whose check finds the gauge too dry, the check's time, and the days that tell.

    A day is judged by what had arrived at its check, and for good by what had at the next day's.
    So no later arrival changes a past verdict, and replay finds what the service did.
    """
    checks_s = _checks_s(own, day_starts_s)
    at_first, for_good = (
        np.column_stack(_days_um(own, neighbours, day_starts_s, at_s)).tolist()
        for at_s in (checks_s, np.append(checks_s, NEVER_S)[1:])
    )

    def after(run: list, day: int, own_um: float, near_um: float) -> list:
        if near_um >= STUCK_WET_DAY_UM and own_um >= 0:  # neither is NaN
            return [*run, (day, own_um, near_um)] if own_um <= FAR_LESS * near_um else []
        return [] if own_um >= STUCK_WET_DAY_UM else run

    run: list[tuple[int, float, float]] = []
    for day, at_s in enumerate(checks_s[checks_s < NEVER_S].tolist()):
        run = run[1:] if run and run[0][0] <= day - STUCK_SPAN_DAYS else run
        so_far, run = after(run, day, *at_first[day]), after(run, day, *for_good[day])
        if len(so_far) >= STUCK_WET_DAYS and sum(near for *_, near in so_far) >= STUCK_TOTAL_UM:
            yield day, at_s, so_far


def _missed_storms(
    own: StructuredArray, neighbours: Sequence[StructuredArray]
) -> list[tuple[Finding, int, int]]:
    """List the 24 hours in which all the neighbours had a storm, and the gauge far less.

    Each comes with its end and the time of its check, which is when the gauge reported it.
    """
    start_s, end_s, _ = _day_up_to(own)
    at_most_um = [_rain_of_all_versions_um(gauge, start_s, end_s) for gauge in neighbours]
    stormy = (np.array(at_most_um) >= _STORM_UM).sum(axis=0) >= _STORM_GAUGES
    checks = start_s[stormy], end_s[stormy], own["known_s"][stormy]
    near_um = np.array([totals_um(gauge, *checks) for gauge in neighbours])
    own_um, least_um = totals_um(own, *checks), np.fmin.reduce(near_um)
    missed = (least_um >= _STORM_UM) & (own_um <= FAR_LESS * least_um)
    missed &= np.isfinite(near_um).sum(axis=0) >= _STORM_GAUGES
    found = zip(*(column[missed].tolist() for column in (*checks, own_um, least_um)), strict=True)
    return [
        (Finding("blocked" if caught_um else "stuck", since_s, caught_um, storm_um), until_s, at_s)
        for since_s, until_s, at_s, caught_um, storm_um in found
    ]


def _rain_of_all_versions_um(
    versions: StructuredArray, start_s: Instants, end_s: Instants
) -> Instants:
    """Give a quick upper bound of what `totals_um` finds at any instant."""
    wet = versions[versions["rain_um"] > 0]
    sums_um = np.append(0, wet["rain_um"].cumsum(dtype=np.int64))
    first = np.searchsorted(wet["end_s"], start_s, "right")
    return sums_um[np.searchsorted(wet["start_s"], end_s)] - sums_um[first]


def _marked_too_dry(own: StructuredArray, seen_s: Instants) -> StructuredArray:
    """Mark each version from its `seen_s` on. One that stood before then is entered again."""
    is_last = np.append(np.diff(own["start_s"]) > 0, True)
    replaced_s = np.where(is_last, NEVER_S, np.roll(own["known_s"], -1))
    stood = (own["known_s"] < seen_s) & (seen_s < replaced_s)
    again, by_time = own[stood], np.argsort(own["known_s"])
    again["known_s"], again["too_dry"] = seen_s[stood], True
    newest = np.searchsorted(own["known_s"][by_time], again["known_s"], "right") - 1
    again["arrival"] = np.maximum.accumulate(own["arrival"][by_time])[newest]
    marked = own.copy()
    marked["too_dry"] = own["known_s"] >= seen_s
    return np.insert(marked, np.flatnonzero(stood) + 1, again)


def _day_up_to(versions: StructuredArray) -> tuple[Instants, Instants, Instants]:
    """Give the 24 hours or more that end with each version, to be totalled as they now stand."""
    end_s = versions["end_s"].copy()
    return np.minimum(versions["start_s"], end_s - DAY_S), end_s, np.full(len(end_s), NEVER_S - 1)


def _lone_downpours(own: StructuredArray, neighbours: Sequence[StructuredArray]) -> Instants:
    """Find the wet versions that end a downpour of which every neighbour had far less."""
    wet = np.flatnonzero(own["rain_um"] >= UM_PER_MM)
    own_um = totals_um(own, *_day_up_to(own[wet]))
    heavy, own_um = wet[own_um >= DOWNPOUR_UM], own_um[own_um >= DOWNPOUR_UM]
    near_um = np.fmax.reduce([totals_um(gauge, *_day_up_to(own[heavy])) for gauge in neighbours])
    return heavy[near_um <= FAR_LESS * own_um]
