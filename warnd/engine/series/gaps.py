"""Find the gaps in a site's rain, and work out what they count as when lowering a level.

For raising a level a gap is dry. For lowering, `bridge_gaps` makes a gap between two readings as
wet as the wetter of them. Hours of 2 mm, a gap, and 6 mm so make 8 mm for raising, and 14 mm for
lowering. At a daily site, `fill_gaps` makes a missing day as wet as the wetter observed day beside
it. At one that rolls, a long gap is no drier than the 24 hours before it.

`source_count` is how many of the sources, from the best, are looked at. With 0, it is the best one
without the rain that it keeps from a former fallback. A *rate* is in micrometres a day.
"""

from warnd.core.compiled import inner_loop
from warnd.core.times import LONG_AGO_S
from warnd.core.units import DAY_S, SHORTEST_DAY_S, UM_PER_MM
from warnd.engine.series.failed_sources import TAKEOVER_S
from warnd.engine.series.rain_arrays import (
    FALLBACK,
    GAP,
    HALF_DAY_S,
    NONE,
    OBSERVED,
    OBSERVED_SHARE,
    SHORT_GAP_S,
    RainArrays,
    day_at,
    day_of,
    first_slot,
    mark_stale,
    outranks_total,
    slot_length_s,
)

MAX_AGE_DAYS = 365  # older rain decides nothing
PATCHY_DAYS = 7
_WET_GAP_UM = UM_PER_MM  # a gap that may hold this much is named, however short it is


@inner_loop
def slots_reported(arrays: RainArrays, source_count: int) -> int:
    """Find the slot after the newest reading of the sources, as far as the arrays go."""
    end_s = LONG_AGO_S
    for source in range(max(source_count, 1)):
        end_s = max(end_s, arrays.sources[source]["newest_end_s"])
    if arrays.slot_s == 0:
        return min(day_at(arrays, end_s - HALF_DAY_S) + 1, len(arrays.days))
    return min((end_s - arrays.day_starts_s[0]) // arrays.slot_s, len(arrays.slot_source))


@inner_loop
def rate_at(arrays: RainArrays, source_count: int, slot: int) -> int:
    """Give the rate that the best of the sources has for a slot, or NONE in a gap."""
    if not 0 <= slot < first_slot(arrays, len(arrays.days)):
        return NONE
    day = day_of(arrays, slot)
    elapsed_s = (slot - first_slot(arrays, day)) * arrays.slot_s
    left_out = FALLBACK if source_count == 0 else 0
    for source in range(max(source_count, 1)):
        daily = arrays.daily_values[source, day]
        if daily["passed_over"]:
            continue
        has_total = daily["present"] and (daily["running_s"] == 0 or elapsed_s < daily["running_s"])
        if has_total and not outranks_total(arrays, source, day, slot):
            return NONE if daily["flags"] & left_out else daily["rain_um"]
        if arrays.slot_s > 0:
            own = arrays.slots[source, slot]
            if own["present"] and not own["flags"] & left_out:
                return own["rain_um"] * DAY_S // arrays.slot_s
    return NONE


@inner_loop
def gap_start(arrays: RainArrays, source_count: int, slot: int, most_slots: int) -> int:
    """Find the first slot of any gap that leads up to `slot`, at most `most_slots` back."""
    limit = max(slot - most_slots, 0)
    while slot > limit and rate_at(arrays, source_count, slot - 1) == NONE:
        slot -= 1
    return slot


@inner_loop
def gap_stop(arrays: RainArrays, source_count: int, slot: int, limit: int) -> int:
    """Find the slot after the gap that holds `slot`, or `limit` if it lasts until then."""
    slot += 1
    while slot < limit and rate_at(arrays, source_count, slot) == NONE:
        slot += 1
    return slot


@inner_loop
def _falls_short(arrays: RainArrays, day: int, wanted_s: int, covered_s: int) -> bool:
    """Whether more than a tenth of a day is wanted and not covered."""
    length_s = arrays.day_starts_s[day + 1] - arrays.day_starts_s[day]
    return length_s - (wanted_s - covered_s) < OBSERVED_SHARE * length_s


@inner_loop
def flag_day(arrays: RainArrays, day: int, now_s: int) -> bool:
    """Flag a totalled day as observed, gappy or from a fallback.

    Returns whether it is *settled*: time alone can change it no more.
    """
    site_day, first_source = arrays.days[day], arrays.sources[0]
    start_s, end_s = arrays.day_starts_s[day], arrays.day_starts_s[day + 1]
    settled = end_s + first_source["delay_s"] <= now_s
    due_s = end_s - start_s if settled else 0
    if not settled and first_source["step_s"] < SHORTEST_DAY_S:
        elapsed_s = max(now_s - first_source["delay_s"] - start_s, 0)
        due_s = elapsed_s - elapsed_s % first_source["step_s"]
    site_day["due_s"] = due_s

    site_day["flags"] &= ~(OBSERVED | GAP | FALLBACK)
    if end_s <= now_s and not _falls_short(arrays, day, end_s - start_s, site_day["covered_s"]):
        site_day["flags"] |= OBSERVED
    if _falls_short(arrays, day, due_s, site_day["covered_s"]):
        site_day["flags"] |= GAP
    elif _falls_short(arrays, day, due_s, site_day["first_covered_s"]):
        site_day["flags"] |= FALLBACK
    if site_day["bridged_um"] >= site_day["rain_um"] + _WET_GAP_UM:
        site_day["flags"] |= GAP
    earlier = arrays.days[day - 1]["last_flawed"] if day > 0 else NONE
    site_day["last_flawed"] = day if site_day["flags"] & (GAP | FALLBACK) else earlier
    return settled


@inner_loop
def next_flagged_s(arrays: RainArrays, day: int) -> int:
    """Say when more of an unsettled day will be due, so that `flag_day` finds something new."""
    site_day, first_source = arrays.days[day], arrays.sources[0]
    start_s, step_s = arrays.day_starts_s[day], first_source["step_s"]
    next_due_s = arrays.day_starts_s[day + 1] - start_s
    for covered_s in (site_day["covered_s"], site_day["first_covered_s"]):
        # Where the steps are days, all that is lacking counts for lowering.
        is_found = arrays.rolls and _falls_short(arrays, day, site_day["due_s"], covered_s)
        if step_s < SHORTEST_DAY_S and not is_found:
            due_s = site_day["due_s"] + step_s
            while due_s < next_due_s and not _falls_short(arrays, day, due_s, covered_s):
                due_s += step_s
            next_due_s = min(next_due_s, due_s)
    return start_s + first_source["delay_s"] + next_due_s


@inner_loop
def bridge_gaps(arrays: RainArrays, first_day: int, last_day: int) -> int:
    """Count each gap between two readings as the wetter of them; return the first day redone.

    A fallback that saw less changes nothing, unless the gap was long enough for it to take over.
    That still holds once it has left the site's sources.
    """
    keeps_fallback = arrays.sources[0]["keeps_fallback"]
    if arrays.slot_s == 0 and len(arrays.sources) == 1 and not keeps_fallback:
        return first_day  # the readings are days, which `fill_gaps` goes by
    has_gaps = keeps_fallback or _first_source_has_gaps(arrays, max(first_day - 1, 0), last_day)
    fewest, most = 0 if keeps_fallback else 1, len(arrays.sources) if has_gaps else 0
    begins = slot = first_slot(arrays, first_day)
    for source_count in range(fewest, most + 1):
        if slot <= slots_reported(arrays, source_count):
            longest = _longest_bridged(arrays, source_count)
            begins = min(begins, gap_start(arrays, source_count, slot, longest))
    first_day = day_of(arrays, begins)
    for day in range(first_day, last_day + 1):
        if arrays.days[day]["bridged_um"] > 0 and arrays.slot_s > 0:
            mark_stale(arrays, first_slot(arrays, day))
            for index in range(first_slot(arrays, day), first_slot(arrays, day + 1)):
                arrays.bridged_um[index] = 0
        arrays.days[day]["bridged_um"] = 0
    for source_count in range(fewest, most + 1):
        _bridge(arrays, source_count, first_day, last_day)
    return first_day


@inner_loop
def _first_source_has_gaps(arrays: RainArrays, first_day: int, last_day: int) -> bool:
    """Whether it lacks any of these days, up to the newest reading of any source."""
    reported, lacks = slots_reported(arrays, len(arrays.sources)), False
    for day in range(first_day, last_day + 1):
        slots = min(first_slot(arrays, day + 1), reported) - first_slot(arrays, day)
        lacks |= arrays.days[day]["first_covered_s"] < slots * slot_length_s(arrays)
    return lacks


@inner_loop
def _longest_bridged(arrays: RainArrays, source_count: int) -> int:
    """Give the longest gap to bridge, in slots. A gap in all the sources has no limit."""
    if source_count == len(arrays.sources):
        return first_slot(arrays, len(arrays.days))
    return (TAKEOVER_S - 1) // slot_length_s(arrays)


@inner_loop
def _bridge(arrays: RainArrays, source_count: int, first_day: int, last_day: int) -> None:
    """Total each day as the best `source_count` sources saw it, with their gaps bridged."""
    longest, reported = _longest_bridged(arrays, source_count), slots_reported(arrays, source_count)
    begins = ends = gap_rate = 0
    for day in range(first_day, last_day + 1):
        seen = bridged = 0  # sums of rates
        for slot in range(first_slot(arrays, day), min(first_slot(arrays, day + 1), reported)):
            rate = rate_at(arrays, source_count, slot)
            if rate != NONE:
                seen += rate
                continue
            if slot >= ends:
                begins = gap_start(arrays, source_count, slot, longest)
                ends = gap_stop(arrays, source_count, slot, min(reported, slot + longest))
                before = rate_at(arrays, source_count, begins - 1)
                after = rate_at(arrays, source_count, ends)
                between = before != NONE and after != NONE and ends - begins <= longest
                gap_rate = max(before, after) if between else 0
                if between and arrays.rolls and (ends - begins) * arrays.slot_s > SHORT_GAP_S:
                    gap_rate = max(gap_rate, _mean_rate_before(arrays, begins))
            bridged += gap_rate
            if arrays.slot_s > 0:
                # Differences of the running total share it out without losing a micrometre.
                gone_s = (slot - begins) * arrays.slot_s
                slot_um = gap_rate * (gone_s + arrays.slot_s) // DAY_S - gap_rate * gone_s // DAY_S
                arrays.bridged_um[slot] = max(arrays.bridged_um[slot], slot_um)
        if bridged > 0:
            mark_stale(arrays, first_slot(arrays, day))
            site_day, length_s = arrays.days[day], slot_length_s(arrays)
            all_sources = source_count == len(arrays.sources)
            seen_um = site_day["rain_um"] if all_sources else seen * length_s // DAY_S
            total_um = seen_um + bridged * length_s // DAY_S
            site_day["bridged_um"] = max(site_day["bridged_um"], total_um, 1)


@inner_loop
def _mean_rate_before(arrays: RainArrays, slot: int) -> int:
    """Give the mean rate of the 24 hours before a slot, as a gauge may fail in a storm's lull."""
    count, total = DAY_S // arrays.slot_s, 0
    for earlier in range(slot - count, slot):
        total += max(rate_at(arrays, len(arrays.sources), earlier), 0)
    return total // count


@inner_loop
def fill_gaps(arrays: RainArrays, first_day: int, today: int) -> int:
    """Work out each day's rain for lowering a level, and return the first day redone.

    What a day that was not observed lacks is no drier than the wetter observed day either side.
    """
    while first_day > 0 and not arrays.days[first_day - 1]["flags"] & OBSERVED:
        first_day -= 1
    before_um = arrays.days[first_day - 1]["rain_um"] if first_day > 0 else 0
    run_start = first_day
    for day in range(first_day, today + 1):
        site_day = arrays.days[day]
        if site_day["flags"] & OBSERVED:
            _fill(arrays, run_start, day, max(before_um, site_day["rain_um"]))
            site_day["lowering_um"] = max(site_day["rain_um"], site_day["bridged_um"])
            before_um = site_day["rain_um"]
            run_start = day + 1
    _fill(arrays, run_start, today + 1, before_um)
    return first_day


@inner_loop
def _fill(arrays: RainArrays, first_day: int, stop_day: int, daily_um: int) -> None:
    """Add `daily_um` to each of these days, in proportion to the part of it that is missing.

    A day with no reading at all is no drier than a total so far among them, either.
    """
    wettest_um = daily_um
    for day in range(first_day, stop_day):
        wettest_um = max(wettest_um, arrays.days[day]["rain_um"])
    for day in range(first_day, stop_day):
        site_day = arrays.days[day]
        filled_um = site_day["rain_um"]
        if site_day["flags"] & GAP:
            length_s = arrays.day_starts_s[day + 1] - arrays.day_starts_s[day]
            assumed_um = daily_um if site_day["covered_s"] > 0 else wettest_um
            filled_um += assumed_um * max(site_day["due_s"] - site_day["covered_s"], 0) // length_s
        site_day["lowering_um"] = max(filled_um, site_day["bridged_um"])


@inner_loop
def first_judged_day(arrays: RainArrays, today: int, hold_days: int, ended_by_s: int) -> int:
    """Find the oldest of the newest `hold_days` observed days that had ended by an instant.

    If there is no such day, it is a week before the newest data; with no data, NONE.
    """
    oldest = newest_with_data = NONE
    observed = 0
    for day in range(today, max(today - MAX_AGE_DAYS - 1, -1), -1):
        if arrays.days[day]["flags"] & OBSERVED and arrays.day_starts_s[day + 1] <= ended_by_s:
            oldest, observed = day, observed + 1
            if observed == hold_days:
                break
        elif observed == 0 and arrays.days[day]["covered_s"] > 0:
            newest_with_data = max(newest_with_data, day)
            oldest = max(day, newest_with_data - PATCHY_DAYS)
    return oldest
