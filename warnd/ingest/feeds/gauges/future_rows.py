"""Rows that are stamped ahead of the clock: a wrong time zone, a slip, or a sheet filled in."""

import numpy as np
from numpy.typing import NDArray

from warnd.core.readings import Readings, ends_s, usable
from warnd.core.times import LONG_AGO_S, span
from warnd.core.units import HOUR_S, MOST_AHEAD_S

_CLOCK_SLACK_S = HOUR_S


def rained(readings: Readings) -> NDArray[np.bool_]:
    """Mark the usable readings that are above zero."""
    return usable(readings) & (readings["value"] > 0)


def too_far_ahead(readings: Readings, now_s: int) -> NDArray[np.bool_]:
    """Mark the readings that lie further ahead than a wrong time zone can explain."""
    return readings["start_s"] > now_s + MOST_AHEAD_S


def unmeasured(readings: Readings, now_s: int, written_s: float) -> NDArray[np.bool_]:
    """Mark the readings too far ahead, and zeros that may have been filled in before their time.

    Rain ahead of the clock has been measured, and so has all that comes before it. The zeros after
    the last rain show nothing if they were ahead at `written_s`.
    """
    if readings["start_s"].max(initial=LONG_AGO_S) <= min(now_s, written_s):
        return np.zeros(len(readings), bool)
    left_out, wet = too_far_ahead(readings, now_s), rained(readings)
    last_wet_s = readings["start_s"][wet & ~left_out].max(initial=LONG_AGO_S)
    zeros = usable(readings) & ~wet & (readings["start_s"] > last_wet_s)
    far = too_far_ahead(readings, int(written_s))
    if (zeros & far).sum() >= 2 and not (wet & far).any():
        return left_out | zeros  # a sheet filled in ahead, in which no zero need be a measurement
    if (zeros & (readings["start_s"] > written_s + _CLOCK_SLACK_S)).any():
        return left_out | (zeros & (ends_s(readings) > written_s))
    return left_out


def note_on_future_rows(readings: Readings, now_s: int) -> str:
    """Say what to do about rows that lie ahead of the clock, or return "" if none do."""
    ahead_s = readings["start_s"][usable(readings)].max(initial=now_s) - now_s
    if ahead_s <= _CLOCK_SLACK_S:
        return ""
    if ahead_s > MOST_AHEAD_S:
        return (
            "rows dated far in the future, and zeros that lead up to them, were left out. "
            "Check their dates and this machine's clock, and leave rows blank until they are read."
        )
    return (
        f"its rows are stamped up to {span(ahead_s)} in the future. Their rain counts now, and "
        "their zeros do not. Set the gauge's timezone to that of the logger's clock, as in "
        'timezone = "Etc/GMT-8" for UTC+8. If that is right, check both clocks, and fill in no '
        "rows ahead."
    )
