"""Turn a site's days and slots into its *steps*, the unit of time on which its rules are scored.

At a daily site a step is a day. At a site that *rolls*, it is a slot. Rain that only a daily value
tells of is then shared among the slots of that value's period, in the shape of the best sub-daily
source: a total of 60 mm, over hours in which a satellite saw 10, 0 and 20, gives 20, 0 and 40.
"""

from warnd.core.compiled import inner_loop
from warnd.core.units import DAY_S, HOUR_S
from warnd.engine.series.gaps import MAX_AGE_DAYS, rate_at
from warnd.engine.series.rain_arrays import (
    NONE,
    RainArrays,
    day_of,
    first_slot,
    mark_stale,
    outranks_total,
    slots_between,
)

# A shape is stretched no further, or a satellite's drizzle would make a cloudburst of a wet day.
LARGEST_STRETCH = 10


@inner_loop
def step_at(arrays: RainArrays, instant_s: int) -> int:
    """Find the step that holds an instant, at a site that rolls."""
    return (instant_s - arrays.day_starts_s[0]) // arrays.slot_s


@inner_loop
def days_as_steps(arrays: RainArrays, first_day: int, last_day: int) -> int:
    """Bring a daily site's steps up to date, and return the first that has changed."""
    first_changed = last_day + 1
    for day in range(last_day, first_day - 1, -1):
        site_day, step = arrays.days[day], arrays.steps[day]
        if (step["rain_um"], step["lowering_um"]) != (site_day["rain_um"], site_day["lowering_um"]):
            first_changed = day
        step["rain_um"], step["lowering_um"] = site_day["rain_um"], site_day["lowering_um"]
        step["covered"], step["judged"] = site_day["covered_s"] > 0, True
    return first_changed


@inner_loop
def slots_as_steps(
    arrays: RainArrays, first_day: int, last_day: int, at_least: int
) -> tuple[int, int]:
    """Bring a rolling site's steps up to date. Returns the first changed, and the last to score.

    The last is the newest of which anything is known, and no earlier than `at_least`.
    """
    frontier, final = arrays.frontier[0], first_slot(arrays, last_day + 1) - 1
    newest = min(max(at_least, step_at(arrays, newest_told_s(arrays) - 1)), final)
    stop = min(max(newest + 1, frontier["placed"]), final + 1)
    if frontier["has_daily"]:
        mark_stale(arrays, _share_out_days(arrays, first_day, last_day))
        stop = final + 1

    first_changed = stop
    for day in range(day_of(arrays, frontier["stale"]), last_day + 1):
        has_total = arrays.days[day]["covered_s"] > arrays.days[day]["slots_covered_s"]
        first = max(first_slot(arrays, day), frontier["stale"])
        for index in range(first, min(first_slot(arrays, day + 1), stop)):
            if _update_step(arrays, index, has_total):
                first_changed = min(first_changed, index)
    frontier["stale"] = stop

    for index in range(newest + 1, stop):
        if arrays.steps[index]["rain_um"] > 0:  # stamped ahead of the clock
            newest = index
    while newest < final and not arrays.steps[newest]["judged"]:
        newest += 1
        if newest >= stop:
            _update_step(arrays, newest, False)
    return first_changed, newest


@inner_loop
def _share_out_days(arrays: RainArrays, first_day: int, last_day: int) -> int:
    """Share out some days' daily values afresh, and return the first slot that was redone."""
    if first_day > 0 and arrays.days[first_day]["total_source"] != NONE:
        first_day -= 1  # its period may begin the day before
    first = first_slot(arrays, first_day)
    for index in range(first, first_slot(arrays, last_day + 1)):
        arrays.steps[index]["shared_um"] = 0
    for day in range(max(first_day - 1, 0), last_day + 1):
        if arrays.days[day]["total_source"] != NONE:
            _share_out(arrays, day, first)
    return first


@inner_loop
def _update_step(arrays: RainArrays, index: int, has_total: bool) -> bool:
    """Work out one step of a rolling site, and say whether its revision is out of date."""
    step, source = arrays.steps[index], arrays.slot_source[index]
    before = step["rain_um"], step["lowering_um"], step["timed"], step["judged"]
    step["rain_um"] = max(arrays.counted_um[index], 0) + step["shared_um"]
    step["lowering_um"] = max(step["rain_um"], arrays.bridged_um[index])
    if source != NONE:
        step["covered"] = step["timed"] = True
        step["judged"] = arrays.slots[source, index]["ends_reading"]
    else:
        step["covered"] = has_total and rate_at(arrays, len(arrays.sources), index) != NONE
        step["timed"] = not step["covered"] and index > 0 and arrays.steps[index - 1]["timed"]
        step["judged"] = (index + 1) * arrays.slot_s % HOUR_S == 0
        hour_before = index - HOUR_S // arrays.slot_s
        if not step["covered"] and hour_before >= 0:  # a gap keeps the time of the readings
            step["judged"] = arrays.steps[hour_before]["judged"]
    step["covered_count"] = _covered_before(arrays, index) + step["covered"]
    return before != (step["rain_um"], step["lowering_um"], step["timed"], step["judged"])


@inner_loop
def _share_out(arrays: RainArrays, day: int, first_redone: int) -> None:
    """Share what a day has over its slots among the slots that its daily value speaks for."""
    rest_um = arrays.days[day]["rain_um"]
    for index in range(first_slot(arrays, day), first_slot(arrays, day + 1)):
        rest_um -= max(arrays.counted_um[index], 0)
    if rest_um <= 0:
        return
    daily = arrays.daily_values[arrays.days[day]["total_source"], day]
    end_s = daily["start_s"] + (daily["running_s"] if daily["running_s"] > 0 else DAY_S)
    first, stop = slots_between(arrays, daily["start_s"], end_s + arrays.slot_s - 1)

    count = seen = seen_um = 0
    for index in range(first, stop):
        if _is_open(arrays, day, index):
            count += 1
            if arrays.slot_source[index] != NONE:
                seen, seen_um = seen + 1, seen_um + _shape_um(arrays, index)
    mean_um = seen_um / max(seen, 1)  # stands in where the shape has a gap
    stretch = min(rest_um / (mean_um * count), LARGEST_STRETCH) if seen_um > 0 else 0.0
    even_um = rest_um / count - stretch * mean_um if count > 0 else rest_um / (stop - first)

    # Differences of the running total share it out without losing a micrometre.
    running_um, given_um = 0.0, 0
    for index in range(first, stop):
        if count == 0 or _is_open(arrays, day, index):
            has_shape = arrays.slot_source[index] != NONE
            running_um += even_um + stretch * (_shape_um(arrays, index) if has_shape else mean_um)
            if index >= first_redone:
                arrays.steps[index]["shared_um"] += round(running_um) - given_um
            given_um = round(running_um)


@inner_loop
def _is_open(arrays: RainArrays, day: int, index: int) -> bool:
    """Whether a day's daily value speaks for a slot: no better source or other day has it."""
    if first_slot(arrays, day) <= index < first_slot(arrays, day + 1):
        source = arrays.days[day]["total_source"]
        is_better = 0 <= arrays.slot_source[index] < source
        return not (is_better or outranks_total(arrays, source, day, index))
    return arrays.counted_um[index] == NONE


@inner_loop
def _shape_um(arrays: RainArrays, index: int) -> int:
    return arrays.slots[arrays.slot_source[index], index]["rain_um"]


@inner_loop
def told_until_s(arrays: RainArrays, source: int) -> int:
    """Say up to when a source's readings tell what fell, hour by hour."""
    return min(arrays.sources[source]["measured_s"], arrays.sources[source]["newest_end_s"])


@inner_loop
def newest_told_s(arrays: RainArrays) -> int:
    """Say up to when the readings of any source tell what fell."""
    newest_s = told_until_s(arrays, 0)
    for source in range(1, len(arrays.sources)):
        newest_s = max(newest_s, told_until_s(arrays, source))
    return newest_s


@inner_loop
def first_judged_step(
    arrays: RainArrays, last_step: int, hold_s: int, ended_by_s: int, now_s: int
) -> int:
    """Find the first step of the newest `hold_s` of covered time that had ended by an instant.

    With no data in the last year, it is NONE.
    """
    too_old = min(step_at(arrays, now_s - MAX_AGE_DAYS * DAY_S), last_step + 1)
    stop = min(step_at(arrays, min(ended_by_s, now_s)), last_step + 1)
    held_steps = max(-(-hold_s // arrays.slot_s), 1)
    passed = max(_covered_before(arrays, stop) - held_steps, _covered_before(arrays, too_old))
    if _covered_before(arrays, last_step + 1) <= passed:
        return NONE
    # Each step adds at most one to the count. Where none of the last is in a gap, it is `high`.
    high = last_step + 1 - (_covered_before(arrays, last_step + 1) - passed)
    low = high if _covered_before(arrays, high) <= passed else 0
    while low < high:
        middle = (low + high) // 2
        if arrays.steps[middle]["covered_count"] > passed:
            high = middle
        else:
            low = middle + 1
    return low


@inner_loop
def _covered_before(arrays: RainArrays, step: int) -> int:
    return arrays.steps[step - 1]["covered_count"] if step > 0 else 0
