"""The arrays on which one site's readings are laid out, and how to find an instant in them.

Daily values are kept by day. Sub-daily ones are spread over *slots*, equal lengths of time short
enough for every reading and day to start on one.

Where there are no sub-daily readings, `gaps` takes each day as one slot. Days and slots are
numbered from 0, at the start of the first day, and so are the `steps` that are made from them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.core.compiled import inner_loop
from warnd.core.readings import INHERITED_RANK
from warnd.core.times import LONG_AGO_S
from warnd.core.units import DAY_S

StructuredArray = NDArray[np.void]

OBSERVED_SHARE = 0.9
SHORT_GAP_S = round((1 - OBSERVED_SHARE) * DAY_S)
HALF_DAY_S = DAY_S // 2
NONE = -1  # in place of a day, a source, an arrival or an amount

# The flags of a day, and of the readings that it is made from.
OBSERVED = 1  # it has ended, and the sources cover OBSERVED_SHARE of it
GAP = 2  # rain that is due is missing from every source, or a gap may hold more than is known
FALLBACK = 4  # rain that is due is missing from the first source
DOUBTFUL = 8
MULTI_DAY = 16  # its rain is part of a total for several days
PASSED_OVER = 32  # a gauge read nothing while the others were wet

# What is known of one source.
SOURCE_STATE = np.dtype(
    [
        ("delay_s", "i8"),
        ("stale_after_s", "i8"),
        ("step_s", "i8"),
        ("weight", "f8"),  # in the site's rain, if that is interpolated; else 0
        ("is_gauge", "?"),
        ("is_first", "?"),  # of those that are not absent
        ("is_absent", "?"),
        ("suffices", "?"),  # the rules can be judged on it alone
        ("keeps_fallback", "?"),  # some of its rain is kept from a former fallback
        ("newest_end_s", "i8"),  # of its readings, as they are stamped
        ("reported_s", "i8"),  # the same, without those kept from former sources
        ("measured_s", "i8"),  # up to when they tell what fell, which a total so far cuts short
        ("overdue_s", "i8"),  # when it is overdue, if it gives no more
    ],
    align=True,
)
# One source's daily value.
DAILY_VALUE = np.dtype(
    [
        ("start_s", "i8"),  # of its period; LONG_AGO_S until a value has been placed
        ("rain_um", "i4"),
        ("second_um", "i4"),  # a clock change can bring two periods to one day
        ("running_s", "i4"),  # if a total so far, how much of the period it covers; else 0
        ("own_um", "i4"),  # the source's total for the day from any readings, or NONE
        ("unseen_um", "i4"),  # the most of its value that the better sources can have missed
        ("arrival", "i4"),  # of its reading; NONE if that was stamped ahead of the clock
        ("rank", "i1"),
        ("flags", "i1"),
        ("present", "?"),
        ("passed_over", "?"),
    ],
    align=True,
)
# One source's slot.
SLOT = np.dtype(
    [
        ("rain_um", "i4"),
        ("total_on", "i4"),  # 1 + the day whose daily value spans this slot; 0 for none
        ("arrival", "i4"),  # as for a daily value
        ("rank", "i1"),
        ("flags", "i1"),
        ("present", "?"),
        ("ends_reading", "?"),
    ],
    align=True,
)
# The site's day, from all its sources.
DAY = np.dtype(
    [
        ("rain_um", "i4"),  # missing counts as dry
        ("bridged_um", "i4"),  # with each gap as wet as the wetter reading beside it; 0 if none
        ("lowering_um", "i4"),  # that or, if more, with what is missing as the wetter day beside it
        ("covered_s", "i4"),  # by any source
        ("first_covered_s", "i4"),  # by the first source
        ("slots_covered_s", "i4"),  # by sub-daily readings
        ("due_s", "i4"),  # how much of it the first source owes by now
        ("last_flawed", "i4"),  # the latest day up to this with a gap or a fallback
        ("sources", "i2"),  # a bit for each that has a part in it
        ("daily_source", "i1"),  # whose daily value counts, or NONE
        ("total_source", "i1"),  # whose daily value adds to its slots, or NONE
        ("flags", "i1"),
    ],
    align=True,
)
# The site's step, on which its rules are scored.
STEP = np.dtype(
    [
        ("rain_um", "i4"),  # missing counts as dry
        ("lowering_um", "i4"),  # missing counts as wet
        ("shared_um", "i4"),  # the part of its rain that is its share of a daily value
        ("covered_count", "i4"),  # how many steps up to this one are covered
        ("covered", "?"),  # by any source
        ("timed", "?"),  # by a sub-daily reading; in a gap, as the step before
        ("judged", "?"),  # a reading ends with it or, where there is none, an hour or a day
    ],
    align=True,
)
# How far the slots have been filled and worked on, so that a moment costs only what it changes.
FRONTIER = np.dtype(
    [
        ("placed", "i8"),  # no sub-daily reading has touched this slot, or any later one
        ("summed", "i8"),  # the days' totals hold the slots before this one, as they still stand
        ("stale", "i8"),  # the first slot whose step may be out of date
        ("has_daily", "?"),  # a daily value has been placed, which ties a day's slots together
    ],
    align=True,
)


class RainArrays(NamedTuple):
    """The working state of the walk: each source's readings, and the days made from them."""

    day_starts_s: NDArray[np.int64]
    sources: StructuredArray
    daily_values: StructuredArray  # sources x days
    days: StructuredArray
    slot_s: int  # 0 where there are no sub-daily readings
    slots: StructuredArray  # sources x slots
    slot_source: NDArray[np.int8]  # for each slot, the first source that has it, or NONE
    counted_um: NDArray[np.int32]  # for each slot, its rain; NONE if its day's total omits it
    bridged_um: NDArray[np.int32]  # for each slot in a gap, the wetter side's rain; else 0
    rolls: bool  # a step is a slot, not a day
    steps: StructuredArray
    first_slots: NDArray[np.int64]  # of each day, and then the slot after the last
    frontier: StructuredArray  # of one row


def blank_arrays(
    day_starts_s: NDArray[np.int64], sources: StructuredArray, slot_s: int, rolls: bool
) -> RainArrays:
    """Make the arrays for some days and sources, with no readings in them."""
    days = np.zeros(len(day_starts_s) - 1, DAY)
    days["daily_source"] = days["total_source"] = NONE
    daily_values = np.zeros((len(sources), len(days)), DAILY_VALUE)
    daily_values["start_s"] = LONG_AGO_S
    first_slots = (day_starts_s - day_starts_s[0]) // slot_s if slot_s else np.arange(len(days) + 1)
    slot_count = int(first_slots[-1]) if slot_s else 0
    return RainArrays(
        day_starts_s,
        sources,
        daily_values,
        days,
        slot_s,
        np.zeros((len(sources), slot_count), SLOT),
        np.full(slot_count, NONE, np.int8),
        np.full(slot_count, NONE, np.int32),
        np.zeros(slot_count, np.int32),
        rolls,
        np.zeros(slot_count if rolls else len(days), STEP),
        first_slots,
        np.zeros(1, FRONTIER),
    )


@inner_loop
def day_at(arrays: RainArrays, instant_s: int) -> int:
    """Find the day that holds an instant. It may lie off either end of the arrays."""
    starts_s = arrays.day_starts_s
    day = (instant_s - starts_s[0]) // DAY_S
    if 0 <= day < len(starts_s):
        while day > 0 and instant_s < starts_s[day]:
            day -= 1
        while day + 1 < len(starts_s) and instant_s >= starts_s[day + 1]:
            day += 1
    return day


@inner_loop
def slots_between(arrays: RainArrays, start_s: int, end_s: int) -> tuple[int, int]:
    """Find a period's first slot and the one after its last, as far as the arrays go."""
    if arrays.slot_s == 0:
        return 0, 0
    first = (start_s - arrays.day_starts_s[0]) // arrays.slot_s
    stop = (end_s - arrays.day_starts_s[0]) // arrays.slot_s
    return max(first, 0), min(stop, len(arrays.slot_source))


@inner_loop
def slot_length_s(arrays: RainArrays) -> int:
    """Give the length of a slot, which is a day where there are no sub-daily readings."""
    return arrays.slot_s if arrays.slot_s > 0 else DAY_S


@inner_loop
def first_slot(arrays: RainArrays, day: int) -> int:
    """Find the slot with which a day begins."""
    return arrays.first_slots[day]


@inner_loop
def placed_slots(arrays: RainArrays, day: int) -> tuple[int, int]:
    """Find a day's first slot, and the one after the last of its slots that may hold a reading."""
    return first_slot(arrays, day), min(first_slot(arrays, day + 1), arrays.frontier[0]["placed"])


@inner_loop
def unsummed_slots(arrays: RainArrays, day: int) -> tuple[int, int]:
    """As `placed_slots`, without those that the day's total already holds."""
    first, stop = placed_slots(arrays, day)
    return max(first, arrays.frontier[0]["summed"]), stop


@inner_loop
def is_unsummed(arrays: RainArrays, day: int) -> bool:
    """Whether a day must be totalled from its start, rather than added to."""
    return first_slot(arrays, day) >= arrays.frontier[0]["summed"]


@inner_loop
def mark_stale(arrays: RainArrays, slot: int) -> None:
    """Have all that rests on a slot worked out again. Whoever changes a slot must call this."""
    frontier = arrays.frontier[0]
    frontier["stale"] = min(frontier["stale"], slot)
    if slot < frontier["summed"]:
        frontier["summed"] = 0


@inner_loop
def day_of(arrays: RainArrays, slot: int) -> int:
    """Find the day that holds a slot."""
    if arrays.slot_s == 0:
        return slot
    return day_at(arrays, arrays.day_starts_s[0] + slot * arrays.slot_s)


@inner_loop
def outranks_total(arrays: RainArrays, source: int, day: int, slot: int) -> bool:
    """Whether a slot is kept from a former best source, and its day's total from a fallback."""
    if arrays.slot_s == 0 or not arrays.daily_values[source, day]["flags"] & FALLBACK:
        return False
    own = arrays.slots[source, slot]
    return own["present"] and own["rank"] == INHERITED_RANK and not own["flags"] & FALLBACK
