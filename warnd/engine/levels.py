"""From the levels that the rules give each step to the level in force at each moment."""

import numpy as np
from numpy.typing import NDArray

from warnd.core.compiled import compiled, inner_loop
from warnd.core.levels import Level
from warnd.core.times import NEVER_S
from warnd.engine.revisions import Whole
from warnd.engine.rules.scoring import Levels
from warnd.engine.series.rain_arrays import NONE, StructuredArray

# Steps in a row at a level that came to light only after they had ended.
CROSSING = np.dtype(
    [("moment", "i4"), ("first", "i4"), ("last", "i4"), ("level", "i1")], align=True
)


_HIGHEST = int(Level.WARNING)


@compiled()
def hold(
    moments: StructuredArray,
    position: Whole,
    raising: Levels,
    lowering: Levels,
    level: int,
    first: int,
    lull: int,
) -> tuple[Levels, Levels, StructuredArray]:
    """Give the level at each moment: rise at once, and fall only as far as the gaps allow.

    `level` is in force until the moment `first`; earlier ones only show what was known before.
    Returns each moment's level, each step's last rule level, and the crossings seen too late.
    A crossing goes on through as many as `lull` steps below its level.
    """
    step_count = moments[-1]["last_step"] + 1
    by_rule, earlier = np.zeros(step_count, np.int8), np.zeros(step_count, np.int8)
    # After each step, the newest so far that reaches each level: by the rules, and at most.
    reached = np.full((step_count + 1, _HIGHEST), NONE, np.int32)
    may_have_reached = np.full((step_count + 1, _HIGHEST), NONE, np.int32)
    in_force = np.empty(len(moments), np.int8)
    crossings, found = np.empty(len(position), CROSSING), 0
    first_revision = 0
    for index in range(len(moments)):
        moment, risen = moments[index], 0
        first_judged, stop = moment["first_judged"], moment["last_step"] + 1
        for revision in range(first_revision, moment["revision_count"]):
            step = position[revision]
            by_rule[step] = raising[revision]
            _note_level(reached, step, raising[revision])
            _note_level(may_have_reached, step, lowering[revision])
            if step >= first_judged and by_rule[step] > earlier[step]:
                risen = max(risen, by_rule[step])

        if first_judged != NONE and index >= first:
            afresh = level < 0 or (index > 0 and _evidence_withdrawn(moments[index - 1], moment))
            # A source that returns with a few old hours must not bring back an ended alert.
            floor = _highest(reached, first_judged if afresh else moment["first_recent"], stop)
            level = max(floor, risen, min(level, _highest(may_have_reached, first_judged, stop)))
        in_force[index] = level

        revised = position[first_revision] if moment["revision_count"] > first_revision else stop
        if index > 0 and revised < first_judged:
            found = _find_crossings(
                by_rule, earlier, revised, lull, moments, index, crossings, found
            )
        for step in range(revised, stop):
            earlier[step] = by_rule[step]
        first_revision = moment["revision_count"]
    return in_force, by_rule, crossings[:found].copy()


@inner_loop
def _note_level(reached: Whole, step: int, level: int) -> None:
    for below in range(_HIGHEST):
        reached[step + 1, below] = step if level > below else reached[step, below]


@inner_loop
def _highest(reached: Whole, first_step: int, stop: int) -> int:
    """Give the highest level of some steps, at a cost that does not grow with their number."""
    highest = 0
    for below in range(_HIGHEST):
        highest += reached[stop, below] >= first_step
    return highest


@compiled()
def highest_by_day(moments: StructuredArray, by_moment: Levels) -> Levels:
    """Give the highest value of each day's moments, from the first moment's day on."""
    first_day = moments[0]["today"]
    highest = np.full(moments[-1]["today"] + 1 - first_day, -128, np.int8)
    for index in range(len(moments)):
        day = moments[index]["today"] - first_day
        highest[day] = max(highest[day], by_moment[index])
    return highest


@inner_loop
def _evidence_withdrawn(before: np.void, now: np.void) -> bool:
    """Whether the newest readings were undone or struck out, and with them any fall they gave."""
    return now["clock_s"] < before["clock_s"] and now["lead"] >= before["lead"]


@inner_loop
def _find_crossings(
    now: Levels,
    earlier: Levels,
    revised: int,
    lull: int,
    moments: StructuredArray,
    index: int,
    crossings: StructuredArray,
    found: int,
) -> int:
    """Note each run at a level that is over, and of which no step was known to reach it."""
    first_judged, stop = moments[index]["first_judged"], moments[index]["last_step"] + 1
    seen_to = np.full(_HIGHEST + 1, NONE)
    for step in range(revised, first_judged):
        level = now[step]
        if level <= earlier[step] or step <= seen_to[level]:
            continue
        first = _end_of_run(now, step, -1, -1, lull)
        last = seen_to[level] = _end_of_run(now, step, stop, 1, lull)
        is_crossing = last < first_judged
        for other in range(first, last + 1):
            # A run that rises higher is told at that level instead.
            is_crossing = is_crossing and earlier[other] < level and now[other] <= level
        if is_crossing:
            crossing = crossings[found]
            crossing["moment"], crossing["level"] = index, level
            crossing["first"], crossing["last"] = first, last
            found += 1
    return found


@inner_loop
def _end_of_run(levels: Levels, step: int, limit: int, direction: int, lull: int) -> int:
    """Follow the steps that reach a step's level, one way, until a longer lull than `lull`."""
    end = step
    for other in range(step + direction, limit, direction):
        if abs(other - end) > lull + 1:
            break
        if levels[other] >= levels[step]:
            end = other
    return end


def zone_levels(
    at_s: NDArray[np.int64], level: Levels, previous: Levels, min_sites: int
) -> tuple[NDArray[np.int64], Levels]:
    """Give a zone's level whenever its sites, all unknown at first, change theirs.

    It is the highest level that `min_sites` of them reach.
    """
    order = np.argsort(at_s, kind="stable")
    at_s, level, previous = at_s[order], level[order], previous[order]
    levels = np.full(len(at_s), Level.UNKNOWN, np.int8)
    for step in (Level.NORMAL, Level.WATCH, Level.WARNING):
        reaching = np.cumsum((level >= step).astype(np.int64) - (previous >= step))
        levels[reaching >= (1 if step == Level.NORMAL else min_sites)] = step
    last_of_instant = np.diff(at_s, append=NEVER_S) > 0
    return at_s[last_of_instant], levels[last_of_instant]
