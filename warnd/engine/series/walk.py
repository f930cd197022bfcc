"""Walk through time over one site's readings, and write down its rain as it becomes known.

The walk stops at *moments*: the two ends of a span and, for a replay, every arrival, midnight and
deadline between. At each it does five things, on the arrays of `rain_arrays`:

1. Place the readings that have arrived, over whatever they replace (`placing`).
2. See which sources are overdue, or stuck at zero (`failed_sources`).
3. Total the days that this touches (`daily_rain`), and allow for their gaps (`gaps`).
4. Write a *revision* of the first step that has changed (`steps`), and of each step after it.
5. Write the moment: which steps decide the level, and the state of the data.

Take a daily gauge, whose step is a day. Monday's 10 mm comes on time, Tuesday's 40 mm is late, and
Wednesday has 5 mm. Leaving out the day that has just begun, which has no rain yet, the walk
writes::

    moment                         revisions written (day: for raising, for lowering)
    Monday's reading arrives       Mon: 10, 10
    Tuesday's is overdue           Tue: 0, 10    a gap is dry, or as wet as the day beside it
    Wednesday's arrives            Wed: 5, 5
    Tuesday's arrives              Tue: 40, 40   Wed: 5, 5

Nothing is overwritten. Wednesday is written again because its past has changed: its 3-day rain
was 15 mm, and is now 55. So the indicators can be computed once for all the revisions (see
`Revisions`), and `engine.levels.hold` can then read off the level at every moment.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.core.compiled import borrowed, compiled, inner_loop
from warnd.core.levels import DataState
from warnd.core.readings import Quality, Readings
from warnd.core.times import LONG_AGO_S
from warnd.core.units import DAY_S
from warnd.engine.series.daily_rain import add_up, choose_sources
from warnd.engine.series.deadlines import next_silence_s, steady_until_s
from warnd.engine.series.failed_sources import (
    awaited_source,
    leading_source,
    next_due_s,
    overdue_sources,
    pass_over_stuck_gauges,
)
from warnd.engine.series.gaps import bridge_gaps, fill_gaps, first_judged_day, flag_day
from warnd.engine.series.placing import day_counted, place_reading
from warnd.engine.series.rain_arrays import (
    NONE,
    RainArrays,
    StructuredArray,
    day_at,
    day_of,
    placed_slots,
)
from warnd.engine.series.steps import (
    days_as_steps,
    first_judged_step,
    newest_told_s,
    slots_as_steps,
    step_at,
    told_until_s,
)

MOMENT = np.dtype(
    [
        ("at_s", "i8"),
        ("clock_s", "i8"),  # up to when the readings of `lead` tell what fell
        ("steady_s", "i8"),  # of the last moment: until when only a reading can change it
        ("revision_count", "i4"),  # how many revisions had been written by now
        ("today", "i4"),
        ("last_day", "i4"),  # tomorrow, if rain is stamped that far ahead; else today
        ("last_step", "i4"),  # that has a revision
        ("first_judged", "i4"),  # the level is no higher than the steps from this one allow
        ("first_recent", "i4"),  # and no lower than those from this one give
        ("overdue", "i2"),  # a bit for each source
        ("lead", "i1"),  # the source whose readings lower the level
        ("awaited", "i1"),  # that source, or a neighbouring gauge for which it must wait
        ("data", "i1"),
    ],
    align=True,
)
_OK, _DEGRADED, _BLIND = map(int, DataState)
_IMPOSSIBLE = int(Quality.IMPOSSIBLE)


class KnownReadings(NamedTuple):
    """All that a site learns, in the order in which it learns it."""

    readings: Readings
    source: NDArray[np.int8]
    known_s: NDArray[np.int64]
    ground_changes_s: NDArray[np.int64]


class WalkOptions(NamedTuple):
    """When the walk starts and stops, and what the rules need of it."""

    start_s: int
    stop_s: int
    continuous: bool  # stop wherever something changes, not only at the two ends
    hindsight: bool  # every daily value is final
    hold_s: int  # whole days, unless the site rolls
    flaw_days: int  # how far back a gap or fallback makes the data degraded


class WalkOutput(NamedTuple):
    """What the walk writes: its moments, and the columns of its revisions."""

    moments: StructuredArray
    position: NDArray[np.int32]
    rain_um: NDArray[np.int32]
    lowering_um: NDArray[np.int32]
    timed: NDArray[np.bool_]
    judged: NDArray[np.bool_]


@compiled(error_model="numpy")
def walk(arrays: RainArrays, known: KnownReadings, options: WalkOptions, output: WalkOutput) -> int:
    """Fill `output`, and return the number of moments; or NONE if it has no room for a revision."""
    arrays, known, output = _borrow(arrays, known, output)
    now_s, overdue, last_step = options.start_s, 0, NONE
    readings_seen = ground_seen = moments = revisions = unsettled = last_day = 0
    while True:
        today = day_at(arrays, now_s)
        # Only the days from `first_day` to `last_day` can have changed since the last moment.
        first_day, last_day = min(unsettled, today + 1), max(last_day, today)

        # 1. Place the readings that have arrived.
        while readings_seen < len(known.known_s) and known.known_s[readings_seen] <= now_s:
            source, reading = known.source[readings_seen], known.readings[readings_seen]
            if reading["quality"] != _IMPOSSIBLE:  # which must not displace a sound value
                day = place_reading(arrays, source, reading, options.hindsight)
                first_day = min(first_day, day)
                if reading["value"] > 0 and reading["start_s"] > reading["arrived_s"]:
                    last_day = max(last_day, min(day_counted(arrays, reading), today + 1))
            readings_seen += 1
        last_day = min(last_day, len(arrays.days) - 1)

        # 2. See which sources are overdue.
        was_overdue, overdue = overdue, overdue_sources(arrays, now_s)
        for source in range(len(arrays.sources) - 1):
            if (overdue ^ was_overdue) >> source & 1:  # a fallback may now fill its last hours
                first_day = min(first_day, day_at(arrays, arrays.sources[source]["newest_end_s"]))

        # 3. Total those days again, and allow for their gaps.
        first_day, unsettled = _update_days(arrays, first_day, last_day, now_s, overdue)

        # 4. Write a revision of the first step that has changed, and of each step after it.
        ground_first = ground_seen
        while ground_seen < len(known.ground_changes_s):
            if known.ground_changes_s[ground_seen] > now_s:
                break
            ground_seen += 1
        changes_s = known.ground_changes_s[ground_first:ground_seen]
        first_step, last_step = _update_steps(arrays, first_day, last_day, last_step, changes_s)
        if revisions + last_step + 1 - first_step > len(output.position):
            return NONE
        for position in range(first_step, last_step + 1):
            step, output.position[revisions] = arrays.steps[position], position
            output.rain_um[revisions], output.timed[revisions] = step["rain_um"], step["timed"]
            output.lowering_um[revisions] = step["lowering_um"]
            output.judged[revisions] = step["judged"]
            revisions += 1

        # 5. Write the moment itself.
        moment = output.moments[moments]
        moment["at_s"], moment["revision_count"], moment["overdue"] = now_s, revisions, overdue
        for source in range(len(arrays.sources)):
            moment["overdue"] &= ~(int(arrays.sources[source]["is_absent"]) << source)
        moment["today"], moment["last_day"], moment["last_step"] = today, last_day, last_step
        _judge_data(arrays, options, moment)
        moment["steady_s"] = now_s
        moments += 1
        if now_s >= options.stop_s:
            moment["steady_s"] = steady_until_s(arrays, moment, unsettled)
            return moments

        next_s = options.stop_s
        if options.continuous:
            next_s = min(next_s, arrays.day_starts_s[today + 1], next_silence_s(arrays, now_s))
            if readings_seen < len(known.known_s):
                next_s = min(next_s, known.known_s[readings_seen])
            if ground_seen < len(known.ground_changes_s):
                next_s = min(next_s, known.ground_changes_s[ground_seen])
        now_s = next_s


@inner_loop
def _judge_data(arrays: RainArrays, options: WalkOptions, moment: np.void) -> None:
    """Say from which step a moment's level is judged, by which source, and on what data."""
    now_s, last_day = moment["at_s"], moment["last_day"]
    lead = moment["lead"] = leading_source(arrays, now_s)
    moment["clock_s"] = arrays.sources[lead]["measured_s"]
    awaited = moment["awaited"] = awaited_source(arrays, lead, now_s)
    clock_s = arrays.sources[awaited]["measured_s"]
    if arrays.rolls:
        held = arrays, moment["last_step"], options.hold_s
        told_s = min(told_until_s(arrays, lead), told_until_s(arrays, awaited))
        first_judged = first_recent = first_judged_step(*held, told_s, now_s)
        if newest_told_s(arrays) > told_s:
            first_recent = first_judged_step(*held, newest_told_s(arrays), now_s)
        first_day = day_of(arrays, first_judged)
        waiting = clock_s < arrays.day_starts_s[moment["today"]]
    else:
        hold_days = options.hold_s // DAY_S
        first_day = first_judged_day(arrays, last_day, hold_days, clock_s)
        first_judged = first_recent = first_day
        if clock_s < arrays.day_starts_s[moment["today"]]:
            first_recent = max(first_judged, first_judged_day(arrays, last_day, hold_days, now_s))
        waiting = first_judged < first_recent
    moment["first_judged"], moment["first_recent"] = first_judged, first_recent

    can_judge = False
    for source in range(len(arrays.sources)):
        can_judge |= arrays.sources[source]["suffices"] and not moment["overdue"] >> source & 1
    flawed = arrays.days[last_day]["last_flawed"] >= first_day - options.flaw_days
    waiting &= next_due_s(arrays, awaited) <= now_s
    moment["data"] = _BLIND if not can_judge else _DEGRADED if flawed or waiting else _OK


@inner_loop
def _update_days(
    arrays: RainArrays, first_day: int, last_day: int, now_s: int, overdue: int
) -> tuple[int, int]:
    """Work out the days afresh. Returns the first of them, and the first still unsettled."""
    first_day = max(first_day, 0)
    if len(arrays.sources) > 1:
        first_day = pass_over_stuck_gauges(arrays, first_day, last_day)
    if arrays.slot_s > 0 and first_day > 0 and _has_daily_value(arrays, first_day - 1):
        first_day -= 1
    for day in range(first_day, last_day + 1):
        choose_sources(arrays, day, overdue)
    for day in range(first_day, last_day + 1):
        add_up(arrays, day)
    first_day, unsettled = bridge_gaps(arrays, first_day, last_day), last_day
    for day in range(first_day, last_day + 1):
        if not flag_day(arrays, day, now_s):
            unsettled = min(unsettled, day)
    if not arrays.frontier[0]["has_daily"]:
        arrays.frontier[0]["summed"] = placed_slots(arrays, last_day)[1]
    return first_day, unsettled


@inner_loop
def _has_daily_value(arrays: RainArrays, day: int) -> bool:
    """Whether a day or the next has a daily value, whose period may straddle their midnight."""
    found = False
    for source in range(len(arrays.sources)):
        for either in range(day, min(day + 2, len(arrays.days))):
            found |= arrays.daily_values[source, either]["start_s"] != LONG_AGO_S
    return found


@inner_loop
def _update_steps(
    arrays: RainArrays,
    first_day: int,
    last_day: int,
    last_written: int,
    ground_changes_s: NDArray[np.int64],
) -> tuple[int, int]:
    """Bring the steps up to date. Returns the first and the last of those that need a revision."""
    if arrays.rolls:
        at_least = max(last_written, 0)
        if len(ground_changes_s):
            at_least = max(at_least, step_at(arrays, ground_changes_s[-1]))
        first_step, last_step = slots_as_steps(arrays, first_day, last_day, at_least)
        if len(ground_changes_s):
            first_step = min(first_step, step_at(arrays, ground_changes_s[0]))
    else:
        first_day = fill_gaps(arrays, first_day, last_day)
        first_step, last_step = days_as_steps(arrays, first_day, last_day), last_day
        if len(ground_changes_s):
            first_step = min(first_step, day_at(arrays, ground_changes_s[0]))
    return max(min(first_step, last_written + 1), 0), last_step


@inner_loop
def _borrow(
    arrays: RainArrays, known: KnownReadings, output: WalkOutput
) -> tuple[RainArrays, KnownReadings, WalkOutput]:
    """Give the walk's arguments back with each array `borrowed`, which makes it much faster."""
    arrays = RainArrays(
        borrowed(arrays.day_starts_s),
        borrowed(arrays.sources),
        borrowed(arrays.daily_values),
        borrowed(arrays.days),
        arrays.slot_s,
        borrowed(arrays.slots),
        borrowed(arrays.slot_source),
        borrowed(arrays.counted_um),
        borrowed(arrays.bridged_um),
        arrays.rolls,
        borrowed(arrays.steps),
        borrowed(arrays.first_slots),
        borrowed(arrays.frontier),
    )
    known = KnownReadings(
        borrowed(known.readings),
        borrowed(known.source),
        borrowed(known.known_s),
        borrowed(known.ground_changes_s),
    )
    output = WalkOutput(
        borrowed(output.moments),
        borrowed(output.position),
        borrowed(output.rain_um),
        borrowed(output.lowering_um),
        borrowed(output.timed),
        borrowed(output.judged),
    )
    return arrays, known, output
