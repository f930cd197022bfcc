"""Total each day's rain from the best source that has each part.

A slot takes the first source that has it. A daily value counts whole, unless better sources have
slots for nearly all of its period; it then adds no more than they can have missed.
"""

from warnd.core.compiled import inner_loop
from warnd.core.units import DAY_S
from warnd.engine.series.gaps import gap_start, gap_stop, rate_at, slots_reported
from warnd.engine.series.rain_arrays import (
    NONE,
    PASSED_OVER,
    SHORT_GAP_S,
    RainArrays,
    day_of,
    is_unsummed,
    outranks_total,
    slots_between,
    unsummed_slots,
)

_ANY_UM = 2**31 - 1


@inner_loop
def choose_sources(arrays: RainArrays, day: int, overdue: int) -> None:
    """Find each slot's best source, and whose daily value, if any, the day needs.

    `overdue` has a bit for each source that is overdue.
    """
    first, stop = unsummed_slots(arrays, day)
    for index in range(first, stop):
        arrays.slot_source[index] = NONE
    daily_source = NONE
    covered_s = 0 if is_unsummed(arrays, day) else arrays.days[day]["slots_covered_s"]
    for source in range(len(arrays.sources)):
        daily = arrays.daily_values[source, day]
        if daily["passed_over"]:
            continue
        if daily_source == NONE and daily["present"]:
            daily["unseen_um"] = _unseen_um(arrays, source, day, overdue)
            if daily["unseen_um"] == _ANY_UM and daily["running_s"] == 0:
                daily_source = source
        for index in range(first, stop):
            if arrays.slot_source[index] == NONE and arrays.slots[source, index]["present"]:
                arrays.slot_source[index] = source
                covered_s += arrays.slot_s
    arrays.days[day]["daily_source"] = daily_source
    arrays.days[day]["slots_covered_s"] = covered_s


@inner_loop
def _unseen_um(arrays: RainArrays, source: int, day: int, overdue: int) -> int:
    """The most rain that better sources can have missed in the period of a daily value.

    A short gap can have been as wet as its wetter side. In a longer one, anything can have fallen.
    """
    if source == 0 or arrays.slot_s == 0:
        return _ANY_UM
    daily, better = arrays.daily_values[source, day], (1 << source) - 1
    length_s = daily["running_s"] if daily["running_s"] > 0 else DAY_S
    first, stop = slots_between(arrays, daily["start_s"], daily["start_s"] + length_s)
    short = SHORT_GAP_S // arrays.slot_s
    # A gap may run on past the period, but not into readings that are only on their way.
    limit = stop + short
    if overdue & better != better:
        limit = max(min(limit, slots_reported(arrays, source)), stop)
    index, lacking, lacking_within, unseen_um = first, 0, 0, 0
    while index < stop:
        if rate_at(arrays, source, index) != NONE:
            index += 1
            continue
        begins, ends = (
            gap_start(arrays, source, index, short),
            gap_stop(arrays, source, index, limit),
        )
        rate = max(rate_at(arrays, source, begins - 1), rate_at(arrays, source, ends), 0)
        within = min(ends, stop) - index
        unseen_um += rate * within * arrays.slot_s // DAY_S
        index, lacking, lacking_within = ends, lacking + ends - begins, lacking_within + within
    return _ANY_UM if lacking > short or lacking_within == stop - first else unseen_um


@inner_loop
def add_up(arrays: RainArrays, day: int) -> None:
    """Total a day, once the sources of it and its neighbours have been chosen."""
    site_day = arrays.days[day]
    if is_unsummed(arrays, day):
        site_day["rain_um"] = site_day["covered_s"] = site_day["first_covered_s"] = 0
        site_day["sources"] = site_day["flags"] = 0
    site_day["total_source"], daily_source = NONE, site_day["daily_source"]
    beyond_um = _add_slots(arrays, day)
    if daily_source != NONE:
        length_s = arrays.day_starts_s[day + 1] - arrays.day_starts_s[day]
        _count_daily_value(arrays, day, daily_source, length_s, beyond_um)
    for source in range(len(arrays.sources) if daily_source == NONE else daily_source):
        daily = arrays.daily_values[source, day]
        if daily["passed_over"]:
            site_day["flags"] |= PASSED_OVER
        elif daily["present"] and daily["unseen_um"] == _ANY_UM:  # a total so far
            later_um, later_s = _slots_after(arrays, source, day)
            _count_daily_value(arrays, day, source, daily["running_s"] + later_s, later_um)
        elif daily["present"]:
            missed_um = min(daily["rain_um"] - _seen_um(arrays, day, source), daily["unseen_um"])
            if missed_um > 0:
                site_day["rain_um"] += missed_um
                site_day["total_source"] = source
                site_day["sources"] |= 1 << source


@inner_loop
def _add_slots(arrays: RainArrays, day: int) -> int:
    """Count the slots that outrank any daily value; return its source's rain outside it."""
    site_day = arrays.days[day]
    daily_source, beyond_um = site_day["daily_source"], 0
    first, stop = unsummed_slots(arrays, day)
    for index in range(first, stop):
        source, arrays.counted_um[index] = arrays.slot_source[index], NONE
        if source == NONE or (daily_source != NONE and source > daily_source):
            continue
        slot = arrays.slots[source, index]
        total_on, outranks = slot["total_on"] - 1, outranks_total(arrays, source, day, index)
        has_total = 0 <= total_on < len(arrays.days) and not outranks
        replaced = has_total and arrays.days[total_on]["daily_source"] == source
        rain_um = 0 if replaced else slot["rain_um"]
        arrays.counted_um[index] = NONE if replaced else rain_um
        if source == daily_source and not outranks:
            beyond_um += rain_um
        else:
            site_day["rain_um"] += rain_um
        site_day["covered_s"] += arrays.slot_s
        site_day["first_covered_s"] += arrays.slot_s if arrays.sources[source]["is_first"] else 0
        site_day["sources"] |= 1 << source
        site_day["flags"] |= 0 if replaced else slot["flags"]
    return beyond_um


@inner_loop
def _count_daily_value(
    arrays: RainArrays, day: int, source: int, covered_s: int, more_um: int
) -> None:
    """The rain that better sources did not see is whatever the daily value has over theirs."""
    site_day, daily = arrays.days[day], arrays.daily_values[source, day]
    missed_um = daily["rain_um"] + daily["second_um"] + more_um - _seen_um(arrays, day, source)
    if missed_um > 0:
        site_day["rain_um"] += missed_um
        site_day["total_source"] = source
    site_day["covered_s"] = max(site_day["covered_s"], covered_s)
    if arrays.sources[source]["is_first"]:
        site_day["first_covered_s"] = daily["running_s"] if daily["running_s"] > 0 else covered_s
    site_day["sources"] |= 1 << source
    site_day["flags"] |= daily["flags"]


@inner_loop
def _seen_um(arrays: RainArrays, day: int, source: int) -> int:
    """How much of a daily value's rain has been counted already, from other sources.

    A site that rolls goes by the value's own hours, such as 09:00 to 09:00. By the site's day, the
    rain before 09:00 would be taken for part of it, and that after midnight would count twice.
    """
    daily, seen_um = arrays.daily_values[source, day], 0
    is_one_whole_day = daily["running_s"] == 0 and daily["second_um"] == 0
    if not (arrays.rolls and is_one_whole_day) or daily["start_s"] == arrays.day_starts_s[day]:
        return arrays.days[day]["rain_um"]
    first, stop = slots_between(arrays, daily["start_s"], daily["start_s"] + DAY_S)
    for index in range(first, stop):
        best = arrays.slot_source[index]
        if best != NONE and best != source:
            daily_source = arrays.days[day_of(arrays, index)]["daily_source"]
            if daily_source == NONE or best < daily_source:
                seen_um += arrays.slots[best, index]["rain_um"]
    return seen_um


@inner_loop
def _slots_after(arrays: RainArrays, source: int, day: int) -> tuple[int, int]:
    """The sub-daily rain and coverage of the rest of a day, after a source's total so far.

    Under a slow clock a whole day's total looks like a total so far. The later hours then came
    before it, or ahead of the clock, and their rain is in it already.
    """
    daily = arrays.daily_values[source, day]
    written_s = arrays.day_starts_s[day] + daily["running_s"]
    first, stop = slots_between(arrays, written_s, arrays.day_starts_s[day + 1])
    rain_um = covered_s = 0
    for index in range(first, stop):
        if arrays.slot_source[index] != NONE:
            slot = arrays.slots[arrays.slot_source[index], index]
            rain_um += slot["rain_um"] if slot["arrival"] >= daily["arrival"] != NONE else 0
            covered_s += arrays.slot_s
    return rain_um, covered_s
