"""Sources that have failed: fallen silent, or stuck at zero while the others are wet."""

from warnd.core.compiled import inner_loop
from warnd.core.units import HOUR_S, SHORTEST_DAY_S
from warnd.engine.series.rain_arrays import NONE, RainArrays, first_slot, mark_stale, placed_slots

TAKEOVER_S = 72 * HOUR_S
AWAITED_WEIGHT = 0.25  # of the leading gauge's: a level waits for a neighbour that has this much


@inner_loop
def overdue_sources(arrays: RainArrays, now_s: int) -> int:
    """Give a bit for each source that is overdue, or has never reported."""
    bits = 0
    for source in range(len(arrays.sources)):
        if now_s >= arrays.sources[source]["overdue_s"]:
            bits |= 1 << source
    return bits


@inner_loop
def leading_source(arrays: RainArrays, now_s: int) -> int:
    """Find the source whose readings lower the level: the best that is not taken over from."""
    lead = 0
    while now_s >= takeover_s(arrays, lead) and _another_reported(arrays, lead):
        lead += 1
    return lead


@inner_loop
def awaited_source(arrays: RainArrays, lead: int, now_s: int) -> int:
    """Find the source for whose readings a level waits: the lead, or a main gauge that lags.

    Such a gauge is waited for as long as the lead would be. Hours do not wait for a daily gauge.
    """
    awaited, leading = lead, arrays.sources[lead]
    for source in range(lead + 1, len(arrays.sources) if leading["weight"] > 0 else 0):
        state = arrays.sources[source]
        if (
            state["weight"] >= AWAITED_WEIGHT * leading["weight"]
            and (state["step_s"] < SHORTEST_DAY_S or leading["step_s"] >= SHORTEST_DAY_S)
            and state["measured_s"] < arrays.sources[awaited]["measured_s"]
            and now_s < takeover_s(arrays, source)
        ):
            awaited = source
    return awaited


@inner_loop
def takeover_s(arrays: RainArrays, source: int) -> int:
    """Say when a source will be overdue and 72 hours silent, if it gives no more."""
    state = arrays.sources[source]
    return max(state["measured_s"] + state["delay_s"] + TAKEOVER_S, state["overdue_s"])


@inner_loop
def next_due_s(arrays: RainArrays, source: int) -> int:
    """Say when a source owes its next reading."""
    state = arrays.sources[source]
    return state["measured_s"] + state["step_s"] + state["delay_s"]


@inner_loop
def _another_reported(arrays: RainArrays, silent: int) -> bool:
    """Whether a later source was still reporting when the time of a silent one ran out."""
    reported = False
    for source in range(silent + 1, len(arrays.sources)):
        has_readings = arrays.sources[source]["measured_s"] > arrays.day_starts_s[0]
        reported |= has_readings and next_due_s(arrays, source) >= takeover_s(arrays, silent)
    return reported


# One shower can miss a gauge, or fall across a day boundary. Three do not.
STUCK_WET_DAYS = 3
STUCK_WET_DAY_UM = 5_000
STUCK_TOTAL_UM = 40_000
STUCK_SPAN_DAYS = 30


@inner_loop
def pass_over_stuck_gauges(arrays: RainArrays, first_day: int, today: int) -> int:
    """Mark the days on which a gauge is stuck at zero, and return the first that changed.

    Readings from `first_day` on are new, and they bear on the dry run that leads up to them.
    """
    if not arrays.sources["is_gauge"].any():
        return first_day
    for source in range(len(arrays.sources)):
        for day in range(first_day, today + 1):
            arrays.daily_values[source, day]["own_um"] = _own_total_um(arrays, source, day)
    first_changed = first_day
    for source in range(len(arrays.sources)):
        if not arrays.sources[source]["is_gauge"]:
            continue
        for day in range(_start_of_dry_run(arrays, source, first_day), today + 1):
            daily = arrays.daily_values[source, day]
            stuck = (
                daily["own_um"] == 0
                and _wettest_other_um(arrays, source, day) > 0
                and _contradicted(arrays, source, day, today)
            )
            if stuck != daily["passed_over"]:
                daily["passed_over"], first_changed = stuck, min(first_changed, day)
                mark_stale(arrays, first_slot(arrays, day))
    return first_changed


@inner_loop
def _own_total_um(arrays: RainArrays, source: int, day: int) -> int:
    """Give one source's rain on a day, or NONE if it has no reading."""
    daily = arrays.daily_values[source, day]
    if daily["present"]:
        # The zeros before the last day of a multi-day total are not readings of no rain.
        return NONE if daily["flags"] and daily["rain_um"] == 0 else daily["rain_um"]
    total_um = NONE
    first, stop = placed_slots(arrays, day)
    for index in range(first, stop):
        if arrays.slots[source, index]["present"]:
            total_um = max(total_um, 0) + arrays.slots[source, index]["rain_um"]
    return total_um


@inner_loop
def _start_of_dry_run(arrays: RainArrays, source: int, day: int) -> int:
    limit = max(day - STUCK_SPAN_DAYS, 0)
    while day > limit and arrays.daily_values[source, day - 1]["own_um"] <= 0:
        day -= 1
    return day


@inner_loop
def _wettest_other_um(arrays: RainArrays, source: int, day: int) -> int:
    wettest_um = 0
    for other in range(len(arrays.sources)):
        if other != source:
            wettest_um = max(wettest_um, arrays.daily_values[other, day]["own_um"])
    return wettest_um


@inner_loop
def _contradicted(arrays: RainArrays, source: int, around: int, today: int) -> bool:
    """Whether the other sources were wet enough, in a gauge's dry run, to show it stuck."""
    wet_days = total_um = 0
    last_day = min(around + STUCK_SPAN_DAYS, today)
    for day in range(_start_of_dry_run(arrays, source, around), last_day + 1):
        own_um = arrays.daily_values[source, day]["own_um"]
        if own_um > 0:
            break
        other_um = _wettest_other_um(arrays, source, day)
        if own_um == 0 and other_um >= STUCK_WET_DAY_UM:
            wet_days, total_um = wet_days + 1, total_um + other_um
    return wet_days >= STUCK_WET_DAYS and total_um >= STUCK_TOTAL_UM
