"""Logs of a tipping bucket, and counters, laid on regular periods with the dry ones filled in."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warnd.core.errors import InputError
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S
from warnd.ingest.gauges.intervals import RainIntervals, summed_by_end
from warnd.ingest.tables.clocks import Seconds

EVENT_STEP_S = 5 * MINUTE_S
LONGEST_SILENCE_S = 366 * DAY_S
MAX_PERIODS = 6_000_000
_ROWS_THAT_SHOW_A_SCHEDULE = 3
_LONGEST_DRY_STEP_S = 6 * HOUR_S
_OUTAGE_STEPS = 1.5  # a longer silence has missed a row


def dry_step_s(at_s: Seconds, rain_um: NDArray[np.float64]) -> float:
    """Find how often a logger writes in dry weather, or give 0 if it keeps no such schedule."""
    silence_s, dry = np.diff(at_s), rain_um == 0
    between_dry_s = silence_s[dry[:-1] & dry[1:] & (silence_s > 0)]
    usual_s = float(np.median(between_dry_s)) if between_dry_s.size else 0
    regular = (np.abs(between_dry_s - usual_s) <= usual_s / 10).sum()
    return usual_s if regular >= max(_ROWS_THAT_SHOW_A_SCHEDULE, between_dry_s.size / 2) else 0


def with_dry_silences(intervals: RainIntervals, step_s: int, stamps_end: bool) -> RainIntervals:
    """Fill the silences of a logger that writes every `step_s` in rain, and less often when dry.

    A silence that misses a dry row is an outage, and stays a gap.
    """
    start_s, end_s, rain_um = intervals.start_s, intervals.end_s, intervals.rain_um
    at_s = end_s if stamps_end else start_s
    if (start_s[1:] == end_s[:-1]).all():
        return intervals
    usual_s = dry_step_s(at_s, rain_um)
    if not 1.5 * step_s < usual_s <= _LONGEST_DRY_STEP_S:
        return intervals
    dry = (start_s[1:] > end_s[:-1]) & (np.diff(at_s) <= _OUTAGE_STEPS * usual_s)
    dry &= (rain_um[:-1] >= 0) & (rain_um[1:] >= 0)
    # A dry row takes in the silence on its own side, as it does in a file with no rain yet.
    before = np.flatnonzero(dry)
    owners = before + stamps_end
    grows = rain_um[owners] == 0
    silences = intervals.take(owners)._replace(start_s=end_s[before], end_s=start_s[before + 1])
    if stamps_end:
        start_s[owners[grows]] = silences.start_s[grows]
    else:
        end_s[owners[grows]] = silences.end_s[grows]
    silences.rain_um[:], silences.doubtful[:] = 0, False
    added: Iterable[tuple[Any, Any]] = zip(intervals, silences.take(~grows), strict=True)
    return RainIntervals(*(np.insert(own, before[~grows] + 1, new) for own, new in added))


def outages(tips: RainIntervals) -> NDArray[np.bool_]:
    """Mark each row but the last after which the logger was out of order until the next.

    Only a logger that writes regular rows in dry weather can show this, by missing one.
    """
    silence_s, dry = np.diff(tips.end_s), tips.rain_um == 0
    if not (usual_s := dry_step_s(tips.end_s, tips.rain_um)):
        return np.zeros(silence_s.size, bool)
    last_dry_s = np.maximum.accumulate(np.where(dry, tips.end_s, -np.inf))
    on_schedule = (tips.end_s - last_dry_s)[:-1] <= usual_s + DAY_S
    return on_schedule & (silence_s > _OUTAGE_STEPS * usual_s)


def on_periods(
    intervals: RainIntervals, sudden: NDArray[np.bool_], step_s: int, name: str, phase_s: int = 0
) -> RainIntervals:
    """Lay intervals on periods of `step_s`, adding a dry period for each that had no tip.

    The rain of a `sudden` interval came at its end, after a dry spell; that of the others, at any
    time within them. Periods are counted from 1970, so that they stay the same as the file grows.
    """
    start_s, end_s = (
        at_s + (phase_s - at_s) % step_s for at_s in (intervals.start_s, intervals.end_s)
    )
    wet_from_s = np.where(sudden | (start_s == end_s), end_s - step_s, start_s)
    dry_counts = np.maximum(wet_from_s - start_s, 0) // step_s
    dry_counts[dry_counts * step_s > LONGEST_SILENCE_S] = 0
    if dry_counts.sum() > MAX_PERIODS:
        cause = f"its log spans more than the limit of {MAX_PERIODS:,} periods"
        raise InputError(name, cause, "Check its dates, or set a longer step.")
    row = np.repeat(np.arange(start_s.size), dry_counts + 1)
    is_own = np.diff(row, append=start_s.size) > 0
    steps_back = np.flatnonzero(is_own)[row] - np.arange(row.size)
    period_start_s = wet_from_s[row] - steps_back * step_s
    laid = RainIntervals(
        period_start_s,
        np.where(is_own, end_s[row], period_start_s + step_s),
        np.where(is_own, intervals.rain_um[row], 0),
        intervals.lines[row],
        intervals.doubtful[row] & is_own,
    )
    return summed_by_end(laid)
