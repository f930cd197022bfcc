"""Making room for a gauge's tables when its settings have changed and they are read again.

Each table has been read both ways, which shows exactly which stored readings it still holds. Only
those are withdrawn. If the gauge's clock has been shifted, the rain next to them moves too.
"""

from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from warnd.core.readings import (
    CLEARING_RANK,
    OPERATOR_RANK,
    READING,
    Quality,
    Readings,
    ends_s,
    usable,
    usual_length_s,
)
from warnd.core.units import DAY_S, HOUR_S, SHORTEST_DAY_S
from warnd.engine.series.availability import uncleared
from warnd.store import packed
from warnd.store.database import Store
from warnd.store.novelty import among, newest_versions, period_keys
from warnd.store.readings import (
    Arrival,
    StoredSource,
    append,
    find_source,
    is_history,
    note_arrival,
    sources_of_gauge,
    typed_arrivals,
)

EDIT_ORIGIN = "an edit of the settings"
_LONGEST_SHIFT_S = 3 * DAY_S  # more than timezone, read_at and stamp can make together

ReadBothWays = Sequence[tuple[Readings, Readings]]  # each table, before and after the edit
Shift = Callable[[NDArray[np.int64]], NDArray[np.int64]]


def make_room(
    store: Store, feed: str, now_s: int, name: str, tables: ReadBothWays, may_shift: bool
) -> int:
    """Move and withdraw a source's readings, so that its tables can be entered as they now read.

    Returns how many readings that took.
    """
    if (source := find_source(store, name)) is None:
        return 0
    edit = Arrival(feed, EDIT_ORIGIN, now_s, history=True, copied=True)
    before, after = (np.concatenate(part, dtype=READING) for part in zip(*tables, strict=True))
    if np.array_equal(before, after):
        return 0
    stored = packed.load(store, source.id)
    count = len(stored)
    counting = stored.compress(uncleared(stored))
    if may_shift and (shift := _shift(tables)) and _is_same_clock(before, counting):
        old, moving = _to_move(counting, before, shift, typed_arrivals(store))
        cleared = _blanks(old, CLEARING_RANK)
        cleared["imported"] = is_history(cleared, source, edit, stored)
        _add(store, name, edit, cleared)
        moving = _shifted(moving, shift)
        moving["imported"] &= is_history(moving, source, edit, stored)
        _add_under_own_origins(store, source, edit, moving)
        before = _shifted(before, shift)
        stored = packed.load(store, source.id)
        counting = stored.compress(uncleared(stored))
    origins = packed.unpack(store, source.id).origins
    edits = origins.arrival[origins.name == EDIT_ORIGIN].tolist()
    withdrawn = _withdrawn(counting, before, after, edits)
    withdrawn["imported"] = is_history(withdrawn, source, edit, stored)
    _add(store, name, edit, withdrawn)
    store.execute("UPDATE sources SET step_s = ? WHERE id = ?", usual_length_s(after), source.id)
    return len(stored) + len(withdrawn) - count


def measured_totals_um(store: Store, gauge_id: str) -> dict[str, int]:
    """Sum all the rain that each of a gauge's sources has reported, without officers' entries."""
    totals_um, typed = {}, typed_arrivals(store)
    for name in sources_of_gauge(store, gauge_id):
        source = find_source(store, name)
        assert source
        stored = packed.load(store, source.id)
        kept = uncleared(stored) & ~np.isin(stored["arrival"], typed)
        totals_um[name] = int(_current(stored.compress(kept))["value"].sum(dtype=np.int64))
    return totals_um


def _current(readings: Readings) -> Readings:
    """The values that count of a gauge's own. An impossible one displaces nothing."""
    possible = (readings["rank"] < OPERATOR_RANK) & (readings["quality"] != Quality.IMPOSSIBLE)
    newest = newest_versions(readings.compress(possible))
    return newest.compress(usable(newest))


def _shift(tables: ReadBothWays) -> Shift | None:
    """How far the edit moves a reading: as far as the nearest row, since summer time may differ."""
    pairs = [
        np.column_stack([before["start_s"][rows], after["start_s"][rows] - before["start_s"][rows]])
        for before, after in tables
        for rows in [slice(None) if len(before) == len(after) else [0]]
    ]
    starts_s, shifts_s = np.unique(np.concatenate(pairs), axis=0).T
    # Swapping day and month moves rows by very different amounts, and mostly by far more.
    if not 0 < np.abs(shifts_s).max() <= _LONGEST_SHIFT_S:
        return None
    return lambda at_s: shifts_s[np.maximum(np.searchsorted(starts_s, at_s, "right") - 1, 0)]


def _shifted(readings: Readings, shift: Shift) -> Readings:
    moved, shifts_s = readings.copy(), shift(readings["start_s"])
    moved["start_s"] += shifts_s
    # A day on which only one of the two clocks changes gains or loses an hour.
    daily = readings["length_s"] >= SHORTEST_DAY_S
    moved["length_s"] += daily * (shift(ends_s(readings)) - shifts_s).clip(-HOUR_S, HOUR_S)
    return moved


def _is_same_clock(before: Readings, counting: Readings) -> bool:
    """Say whether the old settings make the tables agree with the stored rain.

    If not, it is the logger that has changed, and what it wrote earlier was read rightly.
    """
    current = _current(counting)
    finished = current[current["start_s"] < current["start_s"].max(initial=0)]
    shared = before[usable(before) & np.isin(period_keys(before), period_keys(finished))]
    agrees, wet = among(shared, finished), shared["value"] > 0
    wet |= np.isin(period_keys(shared), period_keys(finished[finished["value"] > 0]))
    return bool((agrees & wet).sum() >= (~agrees).sum())


def _to_move(
    counting: Readings, before: Readings, shift: Shift, typed: list[int]
) -> tuple[Readings, Readings]:
    """The readings to clear, and those to enter again at their new time.

    They reach back from the tables to the nearest dry spell as long as the shift. There, moved
    readings overwrite no rain, and leave a hole only where zeros can be repeated to fill it.
    """
    seam_s = before["start_s"].min()
    shift_s = int(shift(seam_s))
    wet = (usable(counting) & (counting["value"] > 0)) | np.isin(counting["arrival"], typed)
    for reading in np.sort(counting[wet & (counting["start_s"] < seam_s)], order="start_s")[::-1]:
        if reading["start_s"] + reading["length_s"] > seam_s - abs(shift_s):
            seam_s = int(reading["start_s"])
    reaches_s = ends_s(counting)
    return counting[reaches_s > seam_s], counting[reaches_s > seam_s - max(shift_s, 0)]


def _withdrawn(counting: Readings, before: Readings, after: Readings, edits: list[int]) -> Readings:
    """A blank for each reading that the tables held and now give differently. Where the last edit
    had put it over older history, that history follows."""
    current = _current(counting)
    held = current[(among(current, before) | _has_grown(current, before)) & ~among(current, after)]
    held = held[~np.isin(period_keys(held), period_keys(after[~usable(after)]))]
    vacated = held[~np.isin(period_keys(held), period_keys(after))]
    last_edit = counting["arrival"].max(initial=0, where=np.isin(counting["arrival"], edits))
    older = _current(counting[counting["arrival"] <= last_edit])
    hidden = older[np.isin(period_keys(older), period_keys(vacated)) & ~among(older, held)]
    return np.concatenate([_blanks(held, 0), hidden], dtype=READING)


def _has_grown(current: Readings, tables: Readings) -> NDArray[np.bool_]:
    """Marks the newest reading if it was a total so far, to which the tables have since added."""
    grown = current["start_s"] == current["start_s"].max(initial=0)
    for index in np.flatnonzero(grown):
        again = tables[usable(tables) & (period_keys(tables) == period_keys(current)[index])]
        grown[index] = (again["value"] > current["value"][index]).any()
    return grown


def _blanks(readings: Readings, rank: int) -> Readings:
    blanks = readings.copy()
    blanks["value"], blanks["rank"], blanks["quality"] = 0, rank, Quality.MISSING
    return newest_versions(blanks)


def _add(store: Store, name: str, arrival: Arrival, readings: Readings) -> None:
    if len(readings):
        append(store, name, arrival, readings, note_arrival(store, arrival))


def _add_under_own_origins(
    store: Store, source: StoredSource, edit: Arrival, readings: Readings
) -> None:
    """Store moved readings again, each under the origin that it had.

    A file can then still change its readings, and an officer can still undo an entry.
    """
    origins = packed.unpack(store, source.id).origins.of_arrivals(readings["arrival"])
    for name, run in groupby(range(len(readings)), origins.name.__getitem__):
        places = list(run)
        written_s = float(origins.written_s[places[-1]])
        again = edit._replace(origin=name, written_s=None if np.isnan(written_s) else written_s)
        _add(store, source.name, again, readings[places])
