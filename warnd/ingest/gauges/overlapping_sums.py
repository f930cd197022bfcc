"""The rain of each row, where a row's value includes rain that earlier rows have told of."""

import numpy as np
from numpy.typing import NDArray

from warnd.core.units import HOUR_S, MINUTE_S
from warnd.ingest.gauges.intervals import RainIntervals
from warnd.ingest.gauges.steps import commonest
from warnd.ingest.tables.clocks import Seconds
from warnd.ingest.tables.notes import Notes

LATEST_ROUTINE_S = 10 * MINUTE_S
_ROUNDING_SHARE = 0.02
_BEGINS_WET = (
    "up to here, more rain may have fallen than the sums show, as older rain was leaving them. "
    "Have the file reach back to a sum of zero, or use a column of amounts."
)


def routine_minute_s(at_s: Seconds, total_um: NDArray[np.float64]) -> int:
    """Find how long after the hour the routine rows come, after which a total starts afresh."""
    before_drops_s = at_s[:-1][np.diff(total_um) < 0]
    # The minute 0 wins a tie, as it must while a file of every minute is still dry.
    return commonest(np.concatenate((at_s, before_drops_s)) % HOUR_S)


def rain_from_hourly_totals(totals: RainIntervals) -> RainIntervals:
    """Turn totals since the last routine hourly row, as airports report, into the rain between."""
    totals = totals.take(totals.rain_um >= 0)
    at_s, total_um = totals.end_s, totals.rain_um
    if not at_s.size:
        return totals
    late_s = (at_s - routine_minute_s(at_s, total_um)) % HOUR_S
    before_s = np.concatenate(([at_s[0] - HOUR_S], at_s[:-1]))
    # A row just after a routine time that has no row of its own is that row, come late.
    closes = (late_s == 0) | ((late_s <= LATEST_ROUTINE_S) & (before_s < at_s - late_s))
    opened_s = at_s - late_s - closes * HOUR_S
    same_hour = np.concatenate(([False], np.diff(opened_s) == 0))
    # Within an hour, only what passes the highest total so far is new.
    lift_um = np.cumsum(~same_hour) * (np.minimum(total_um, 2**31).max() + 1)
    highest_um = np.maximum.accumulate(np.minimum(total_um, 2**31) + lift_um) - lift_um
    rain_um = highest_um - np.where(same_hour, np.roll(highest_um, 1), 0)
    return totals._replace(start_s=np.maximum(opened_s, before_s), rain_um=rain_um)


def rain_from_rolling_sums(sums: RainIntervals, window_s: int, notes: Notes) -> RainIntervals:
    """Turn sums over the last `window_s` into the rain between them.

    That is the change in the sum, plus the rain that has just left the window. Rain from before the
    first row leaves unseen, so until the rain found explains a whole sum, each amount is only the
    least that can have fallen. Those are doubtful or, if zero, unknown.
    """
    sums = sums.take(sums.rain_um >= 0)
    rain_um, unexplained_um = unroll(sums.end_s, sums.rain_um, window_s)
    explained_s = sums.end_s[unexplained_um <= _ROUNDING_SHARE * sums.rain_um]
    next_s = np.append(explained_s, np.inf)[np.searchsorted(explained_s, sums.end_s)]
    unsure = next_s - sums.end_s >= window_s
    if unsure[1:].any():
        notes.add("rolling sums that begin wet", sums.lines[unsure][-1], _BEGINS_WET)
    start_s = np.maximum(np.roll(sums.end_s, 1), sums.end_s - window_s)
    rain_um[unsure & (rain_um == 0)] = np.nan
    found = RainIntervals(start_s, sums.end_s, rain_um, sums.lines, sums.doubtful | unsure)
    return found.take(slice(1, None))


def unroll(
    at_s: Seconds, sum_um: NDArray[np.float64], window_s: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give the least rain before each row, and how much of its rolling sum that leaves over."""
    # The place of each window's start among the rows, as in 7.5 for midway from row 7 to row 8.
    opens = np.interp(at_s - window_s, at_s, np.arange(at_s.size)).tolist() if at_s.size else []
    sums, so_far, left_over = sum_um.tolist(), [0.0] * at_s.size, sum_um.copy()
    afresh = (np.diff(at_s) >= window_s).tolist()  # the whole window lies since the last row
    for row in range(1, at_s.size):
        if afresh[row - 1]:
            so_far[row], left_over[row] = so_far[row - 1] + sums[row], 0
            continue
        before, share = int(opens[row]), opens[row] % 1
        gone = so_far[before] + share * (so_far[before + 1] - so_far[before])
        unexplained = sums[row] - (so_far[row - 1] - gone)
        rain = max(round(unexplained - max(left_over[row - 1], 0)), 0)
        so_far[row], left_over[row] = so_far[row - 1] + rain, unexplained - rain
    return np.diff(so_far, prepend=0), left_over
