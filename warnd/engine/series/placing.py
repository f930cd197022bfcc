"""Place a reading in a site's arrays, over whatever it replaces.

A reading replaces an earlier one of the same source and period, unless that outranks it. A *blank*
is a reading with no value, which empties its period.
"""

import numpy as np

from warnd.core.compiled import inner_loop
from warnd.core.readings import (
    CLEARING_RANK,
    INHERITED_FALLBACK_RANK,
    INHERITED_RANK,
    OPERATOR_RANK,
    Quality,
)
from warnd.core.times import LONG_AGO_S
from warnd.core.units import DAY_S, MINUTE_S, SHORTEST_DAY_S
from warnd.engine.series.rain_arrays import (
    DOUBTFUL,
    FALLBACK,
    HALF_DAY_S,
    MULTI_DAY,
    NONE,
    PASSED_OVER,
    RainArrays,
    day_at,
    mark_stale,
    slots_between,
)

EARLY_S = 15 * MINUTE_S  # clocks differ, and an observer may come a little before the hour
_DOUBTFUL, _PASSED_OVER = int(Quality.DOUBTFUL), int(Quality.PASSED_OVER)


@inner_loop
def day_counted(arrays: RainArrays, reading: np.void) -> int:
    """Find the day on which a reading ends or, for a daily value, that it overlaps most."""
    end_s = reading["start_s"] + reading["length_s"]
    return day_at(arrays, end_s - (1 if reading["length_s"] < SHORTEST_DAY_S else HALF_DAY_S))


@inner_loop
def place_reading(arrays: RainArrays, source: int, reading: np.void, hindsight: bool) -> int:
    """Place one reading, move its source's clock on, and return the first day that may change.

    With `hindsight` every daily value is final, and none is a total so far.
    """
    withdraws = reading["quality"] > _DOUBTFUL and _is_officers_blank(arrays, source, reading)
    if reading["length_s"] < SHORTEST_DAY_S:
        _place_sub_daily(arrays, source, reading)
        first_day = day_at(arrays, reading["start_s"])
    else:
        first_day = _place_daily(arrays, source, reading, hindsight)
    state = arrays.sources[source]
    end_s = reading["start_s"] + reading["length_s"]
    if reading["quality"] > _DOUBTFUL:
        if withdraws and reading["start_s"] < state["measured_s"] < end_s + HALF_DAY_S:
            return min(first_day, _set_clock_back(arrays, source))
        return first_day
    if _is_struck_out(arrays, source, reading):
        return first_day
    state["measured_s"] = max(state["measured_s"], _measured_s(arrays, reading, hindsight))
    state["keeps_fallback"] |= reading["rank"] == INHERITED_FALLBACK_RANK
    if _lasting_rank(reading) != INHERITED_RANK:  # which is no sign of life
        next_period_s = reading["length_s"] if reading["length_s"] < SHORTEST_DAY_S else DAY_S
        patience_s = max(next_period_s, state["step_s"]) + state["stale_after_s"]
        state["overdue_s"] = max(state["overdue_s"], min(end_s, reading["arrived_s"]) + patience_s)
        state["reported_s"] = max(state["reported_s"], end_s)
    is_own_day = reading["length_s"] >= SHORTEST_DAY_S and reading["rank"] < INHERITED_RANK
    if end_s > state["newest_end_s"] or is_own_day:
        # A total so far is final once the gauge has moved on to the next day. If it skips a day,
        # it was out of order, and may have been so since that total, unless that day comes late.
        follows = reading["start_s"] < state["newest_end_s"] + HALF_DAY_S
        earlier = day_at(arrays, min(reading["start_s"], state["newest_end_s"]) - HALF_DAY_S)
        if follows and 0 <= earlier < first_day and earlier < len(arrays.days):
            daily = arrays.daily_values[source, earlier]
            if daily["running_s"] > 0:
                daily["running_s"], first_day = 0, earlier
        state["newest_end_s"] = max(state["newest_end_s"], end_s)
    return first_day


@inner_loop
def _is_officers_blank(arrays: RainArrays, source: int, blank: np.void) -> bool:
    """Whether it strikes a period out or undoes an entry. An edit's blanks only move readings."""
    if blank["rank"] != CLEARING_RANK:
        return blank["rank"] >= OPERATOR_RANK
    if blank["length_s"] >= SHORTEST_DAY_S:
        day = day_counted(arrays, blank)
        is_laid_out = 0 <= day < len(arrays.days)
        return is_laid_out and arrays.daily_values[source, day]["rank"] >= OPERATOR_RANK
    first, stop = slots_between(arrays, blank["start_s"], blank["start_s"] + blank["length_s"])
    return first < stop and arrays.slots[source, first]["rank"] >= OPERATOR_RANK


@inner_loop
def _is_struck_out(arrays: RainArrays, source: int, placed: np.void) -> bool:
    """Whether an officer's blank outranks a reading to its end, so that it tells of nothing."""
    if placed["length_s"] >= SHORTEST_DAY_S:
        day = day_counted(arrays, placed)
        return 0 <= day < len(arrays.days) and not arrays.daily_values[source, day]["present"]
    first, stop = slots_between(arrays, placed["start_s"], placed["start_s"] + placed["length_s"])
    return first < stop and not arrays.slots[source, stop - 1]["present"]


@inner_loop
def _set_clock_back(arrays: RainArrays, source: int) -> int:
    """After a blank, go by the newest reading that a source has left. Returns that one's day."""
    state = arrays.sources[source]
    day = max(min(day_at(arrays, state["newest_end_s"]), len(arrays.days) - 1), 0)
    while day > 0 and _last_end_s(arrays, source, day) == LONG_AGO_S:
        day -= 1
    end_s = max(_last_end_s(arrays, source, day), arrays.day_starts_s[0])
    if end_s < state["measured_s"]:
        state["overdue_s"] -= state["measured_s"] - end_s
        state["measured_s"] = end_s
        state["newest_end_s"] = min(state["newest_end_s"], end_s)
        state["reported_s"] = min(state["reported_s"], end_s)
    return day


@inner_loop
def _last_end_s(arrays: RainArrays, source: int, day: int) -> int:
    """Up to when a source has readings of a day; LONG_AGO_S if it has none."""
    if arrays.daily_values[source, day]["present"]:
        return arrays.day_starts_s[day + 1]
    first, stop = slots_between(arrays, arrays.day_starts_s[day], arrays.day_starts_s[day + 1])
    for index in range(stop - 1, first - 1, -1):
        if arrays.slots[source, index]["present"]:
            return arrays.day_starts_s[0] + (index + 1) * arrays.slot_s
    return LONG_AGO_S


@inner_loop
def _came_after(reading: np.void, instant_s: int) -> bool:
    """Whether a reading arrived after an instant, allowing for clocks that differ."""
    return reading["arrived_s"] + EARLY_S >= instant_s


@inner_loop
def _measured_s(arrays: RainArrays, reading: np.void, hindsight: bool) -> int:
    """Up to when a reading tells what fell. A daily value speaks for the day that it counts on."""
    end_s = reading["start_s"] + reading["length_s"]
    daily = reading["length_s"] >= SHORTEST_DAY_S
    typed_early = not daily and reading["rank"] >= OPERATOR_RANK and reading["arrived_s"] < end_s
    if not hindsight and (typed_early or not _came_after(reading, end_s)):
        return reading["arrived_s"]
    if daily:
        day = day_counted(arrays, reading)
        if 0 <= day < len(arrays.days):
            return arrays.day_starts_s[day + 1]
    return end_s


@inner_loop
def _arrival(reading: np.void) -> int:
    """A reading's place in the order of arrival, unless it shows that some clock is wrong."""
    if _lasting_rank(reading) == INHERITED_RANK:
        return 0  # a former source's total holds none of the present sources' hours
    return reading["arrival"] if _came_after(reading, reading["start_s"]) else NONE


@inner_loop
def _flags(reading: np.void) -> int:
    quality = reading["quality"]
    flags = DOUBTFUL if quality == _DOUBTFUL else PASSED_OVER if quality == _PASSED_OVER else 0
    return flags | (FALLBACK if reading["rank"] == INHERITED_FALLBACK_RANK else 0)


@inner_loop
def _lasting_rank(reading: np.void) -> int:
    rank = reading["rank"]
    if rank == INHERITED_FALLBACK_RANK:
        return INHERITED_RANK
    return 0 if rank == CLEARING_RANK else rank


@inner_loop
def _place_sub_daily(arrays: RainArrays, source: int, reading: np.void) -> None:
    """Spread a reading evenly over its slots."""
    start_s, length_s, total_um = reading["start_s"], reading["length_s"], reading["value"]
    first, stop = slots_between(arrays, start_s, start_s + length_s)
    if first < stop:
        mark_stale(arrays, first)
        arrays.frontier[0]["placed"] = max(arrays.frontier[0]["placed"], stop)
    for index in range(first, stop):
        slot = arrays.slots[source, index]
        if reading["rank"] >= slot["rank"]:
            # Differences of the running total share it out without losing a micrometre.
            before_s = arrays.day_starts_s[0] + index * arrays.slot_s - start_s
            after_s = before_s + arrays.slot_s
            slot["rain_um"] = total_um * after_s // length_s - total_um * before_s // length_s
            slot["rank"], slot["arrival"] = _lasting_rank(reading), _arrival(reading)
            slot["present"] = reading["quality"] <= _DOUBTFUL
            slot["ends_reading"] = index == stop - 1
            slot["flags"] = _flags(reading)


@inner_loop
def _place_daily(arrays: RainArrays, source: int, reading: np.void, hindsight: bool) -> int:
    """A daily value goes to the day that it overlaps most; a longer total, to its last day."""
    end_s = reading["start_s"] + reading["length_s"]
    day_count = (reading["length_s"] + HALF_DAY_S) // DAY_S
    last_day = day_counted(arrays, reading)
    first_day = last_day - day_count + 1
    arrays.frontier[0]["has_daily"], arrays.frontier[0]["summed"] = True, 0
    for day in range(max(first_day, 0), min(last_day + 1, len(arrays.days))):
        daily = arrays.daily_values[source, day]
        start_s = end_s - (last_day - day + 1) * DAY_S
        rain_um = reading["value"] if day == last_day else 0
        present = reading["quality"] <= _DOUBTFUL
        if daily["present"] and abs(start_s - daily["start_s"]) > SHORTEST_DAY_S - 1:
            daily["second_um"] = rain_um if present else 0
        elif reading["rank"] >= daily["rank"]:
            daily["start_s"], daily["rain_um"] = start_s, rain_um
            daily["rank"], daily["present"] = _lasting_rank(reading), present
            daily["flags"] = MULTI_DAY if day_count > 1 else 0
            daily["flags"] |= _flags(reading)
            daily["arrival"] = _arrival(reading)
            superseded = end_s < arrays.sources[source]["newest_end_s"]
            whole = hindsight or superseded or _came_after(reading, start_s + DAY_S)
            daily["running_s"] = 0 if whole else max(reading["arrived_s"] - start_s, 1)
    first, stop = slots_between(arrays, reading["start_s"], end_s)
    for index in range(first, stop):
        arrays.slots[source, index]["total_on"] = last_day + 1
    return first_day
