"""The instants at which time alone, with no new reading, can change what is found at a site.

The service does not score a site again before `steady_until_s`. So whoever compares the clock with
something new, in the walk or in describing its last moment, must list that instant here.
"""

import numpy as np

from warnd.core.compiled import inner_loop
from warnd.core.times import NEVER_S
from warnd.core.units import DAY_S
from warnd.engine.series.failed_sources import next_due_s, takeover_s
from warnd.engine.series.gaps import MAX_AGE_DAYS, next_flagged_s
from warnd.engine.series.rain_arrays import NONE, RainArrays
from warnd.engine.series.steps import newest_told_s


@inner_loop
def next_silence_s(arrays: RainArrays, now_s: int) -> int:
    """Say when a source will next become overdue or be taken over from, if none reports."""
    next_s = NEVER_S
    for source in range(len(arrays.sources)):
        may_hold = source < len(arrays.sources) - 1 or arrays.sources[source]["weight"] > 0
        if arrays.sources[source]["overdue_s"] > now_s:
            next_s = min(next_s, arrays.sources[source]["overdue_s"])
        elif may_hold and takeover_s(arrays, source) > now_s:
            next_s = min(next_s, takeover_s(arrays, source))
    return next_s


@inner_loop
def steady_until_s(arrays: RainArrays, moment: np.void, first_unsettled: int) -> int:
    """Say until when a moment stays as it is. To be too early costs only work."""
    now_s = moment["at_s"]
    if arrays.rolls and newest_told_s(arrays) > now_s:
        return now_s  # readings run ahead of the clock, so the hold moves with it
    until_s = min(arrays.day_starts_s[moment["today"] + 1], next_silence_s(arrays, now_s))
    for source in range(len(arrays.sources)):
        state, due_s = arrays.sources[source], next_due_s(arrays, source)
        follower_due_s = state["reported_s"] + state["step_s"] + state["delay_s"]
        for instant_s in (due_s, state["reported_s"], follower_due_s):
            if instant_s > now_s:
                until_s = min(until_s, instant_s)
    for day in range(first_unsettled, moment["last_day"] + 1):
        until_s = min(until_s, next_flagged_s(arrays, day))
    if arrays.rolls and moment["first_judged"] != NONE:
        judged_from_s = arrays.day_starts_s[0] + moment["first_judged"] * arrays.slot_s
        until_s = min(until_s, judged_from_s + MAX_AGE_DAYS * DAY_S)
    return until_s
