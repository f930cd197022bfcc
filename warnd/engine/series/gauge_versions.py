"""What one gauge had measured over any period, as it was known at any instant.

Readings can overlap, as when an officer types a day's total over some hours. So they are first cut
at each other's edges. Each part is a *version* of its period, and the last one known counts.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.core.compiled import borrowed, compiled, inner_loop
from warnd.core.readings import CLEARING_RANK, Quality, Readings, ends_s
from warnd.core.times import NEVER_S
from warnd.core.units import SHORTEST_DAY_S
from warnd.engine.series.placing import EARLY_S
from warnd.engine.series.rain_arrays import NONE, OBSERVED_SHARE, StructuredArray
from warnd.engine.series.record import SourceRecord

Instants = NDArray[np.int64]

VERSION = np.dtype(
    [
        ("start_s", "i8"),
        ("end_s", "i8"),
        ("known_s", "i8"),
        ("rain_um", "i4"),  # NONE for a blank
        ("arrival", "i4"),  # 0 for imported history
        ("reading", "i4"),  # its place among the gauge's readings
        ("so_far", "?"),  # a daily value that was written before its day was over
        ("doubtful", "?"),
        ("too_dry", "?"),  # the gauge seems to be stuck or blocked
    ],
    align=True,
)


class Measured(NamedTuple):
    """What a gauge's versions say of one period at one instant."""

    rain_um: float
    covered_s: int
    longer: int  # a version far longer than the period, whose rain is not counted; or NONE
    reading: int  # the reading that gives all of the period, or NONE
    so_far: bool
    doubtful: bool
    too_dry: bool
    changes_s: int  # when the next version of it becomes known, or NEVER_S
    changed_by: int  # that version's arrival


def versions_of(gauge: SourceRecord) -> StructuredArray:
    """Cut a gauge's readings into versions, in order of period and then of becoming known."""
    rows = np.flatnonzero(gauge.readings["quality"] != Quality.IMPOSSIBLE)
    readings = gauge.readings.take(rows)
    versions = np.zeros(len(rows), VERSION)
    versions["start_s"], versions["end_s"] = readings["start_s"], ends_s(readings)
    versions["known_s"], versions["reading"] = gauge.known_s[rows], rows
    versions["rain_um"] = np.where(readings["quality"] == Quality.MISSING, NONE, readings["value"])
    versions["arrival"] = np.where(readings["imported"], 0, readings["arrival"])
    versions["doubtful"] = readings["quality"] == Quality.DOUBTFUL
    versions = _with_totals_so_far(versions, readings)
    if (versions["start_s"][1:] >= versions["end_s"][:-1]).all():
        return versions

    parts = _cut(versions)
    parts = parts.take(np.lexsort((parts["known_s"], parts["start_s"])))
    # A reading cannot replace one that outranks it, until an undoing has wiped that.
    rank = gauge.readings["rank"][parts["reading"]]
    afresh = np.append(True, (np.diff(parts["start_s"]) > 0) | (rank[:-1] == CLEARING_RANK))
    standing = afresh.cumsum() * (CLEARING_RANK + 1) + rank
    return parts.compress(standing == np.maximum.accumulate(standing))


def _with_totals_so_far(versions: StructuredArray, readings: Readings) -> StructuredArray:
    """Mark each total so far, and enter it again as final if it stood when the next day came."""
    early = readings["arrived_s"] + EARLY_S < versions["end_s"]
    early &= (readings["length_s"] >= SHORTEST_DAY_S) & (versions["rain_um"] != NONE)
    if not early.any():
        return versions
    rows, never = np.arange(len(versions)), len(versions)
    order = np.argsort(versions["start_s"], kind="stable")
    starts_s, order = np.append(versions["start_s"][order], NEVER_S), np.append(order, never)
    found = np.searchsorted(starts_s, versions["end_s"])
    next_day = np.where(starts_s[found] == versions["end_s"], order[found], never)
    replaced = np.empty_like(rows)
    replaced[order[:-1]] = np.where(np.diff(starts_s) == 0, order[1:], never)

    so_far = early & (rows < next_day)
    stood = so_far & (next_day < replaced)
    final, by = versions[stood], versions[next_day[stood]]
    final["known_s"], final["arrival"] = np.maximum(by["known_s"], final["known_s"]), by["arrival"]
    versions["so_far"] = so_far
    return np.concatenate([versions, final], dtype=VERSION)


def _cut(whole: StructuredArray) -> StructuredArray:
    """Cut versions at each other's edges, and share out their rain evenly."""
    edges_s = np.unique(np.concatenate([whole["start_s"], whole["end_s"]]))
    firsts = np.searchsorted(edges_s, whole["start_s"])
    counts = np.searchsorted(edges_s, whole["end_s"]) - firsts
    parts = whole.repeat(counts)
    edge = np.arange(len(parts)) + (firsts - counts.cumsum() + counts).repeat(counts)
    share = np.diff(edges_s)[edge] / (parts["end_s"] - parts["start_s"])
    parts["rain_um"] = np.where(parts["rain_um"] == NONE, NONE, np.rint(parts["rain_um"] * share))
    parts["start_s"], parts["end_s"] = edges_s[edge], edges_s[edge + 1]
    return parts


@inner_loop
def first_ending_after(versions: StructuredArray, instant_s: int, guess: int) -> int:
    """Find the first version that ends after an instant. It is quick if that follows `guess`."""
    low, high = 0, len(versions)
    if 0 < guess <= high and versions[guess - 1]["end_s"] <= instant_s:
        low = guess
        if guess + 1 < high and versions[guess + 1]["end_s"] > instant_s:
            high = guess + 1
    while low < high:
        middle = (low + high) // 2
        if versions[middle]["end_s"] > instant_s:
            high = middle
        else:
            low = middle + 1
    return low


@inner_loop
def measure(versions: StructuredArray, first: int, start_s: int, end_s: int, at_s: int) -> Measured:
    """Add up a period as it was known at an instant, from the `first` version that reaches into it.

    A daily value counts whole in the period that it overlaps most, as it does in a site's days.
    """
    rain_um, covered_s, longer, reading, changes_s, changed_by = 0.0, 0, NONE, NONE, NEVER_S, 0
    so_far = doubtful = too_dry = False
    for index in range(first, len(versions)):
        version = versions[index]
        if version["start_s"] >= end_s:
            break
        if version["known_s"] > at_s:
            if version["known_s"] < changes_s:
                changes_s, changed_by = version["known_s"], version["arrival"]
            continue
        if version["rain_um"] == NONE or _is_replaced(versions, index, at_s):
            continue
        length_s = version["end_s"] - version["start_s"]
        shared_s = min(end_s, version["end_s"]) - max(start_s, version["start_s"])
        if 2 * length_s > 3 * (end_s - start_s):
            longer = index if 2 * shared_s >= end_s - start_s and not version["so_far"] else longer
            continue
        if length_s >= SHORTEST_DAY_S:
            if not start_s <= version["start_s"] + length_s // 2 < end_s:
                continue
            shared_s = length_s
        reading = version["reading"] if covered_s == 0 or version["reading"] == reading else NONE
        if version["rain_um"] > 0:
            rain_um += version["rain_um"] * shared_s / length_s
        covered_s, so_far = covered_s + shared_s, so_far or version["so_far"]
        doubtful, too_dry = doubtful or version["doubtful"], too_dry or version["too_dry"]
    return Measured(
        rain_um, covered_s, longer, reading, so_far, doubtful, too_dry, changes_s, changed_by
    )


@inner_loop
def _is_replaced(versions: StructuredArray, index: int, at_s: int) -> bool:
    later = index + 1
    return (
        later < len(versions)
        and versions[later]["start_s"] == versions[index]["start_s"]
        and versions[later]["known_s"] <= at_s
    )


@compiled()
def totals_um(
    versions: StructuredArray, start_s: Instants, end_s: Instants, at_s: Instants
) -> NDArray[np.float64]:
    """Give each period's rain as known at its `at_s`, or NaN where the gauge did not observe it."""
    versions, totals, first = borrowed(versions), np.full(len(start_s), np.nan), 0
    for n in range(len(start_s)):
        first = first_ending_after(versions, start_s[n], first)
        found = measure(versions, first, start_s[n], end_s[n], at_s[n])
        if found.covered_s >= OBSERVED_SHARE * (end_s[n] - start_s[n]) and not found.so_far:
            totals[n] = found.rain_um
    return totals


@compiled()
def always_covers(
    versions: StructuredArray, readings: Readings, from_s: Instants
) -> NDArray[np.bool_]:
    """Mark the readings whose periods another gauge has as finely, from their `from_s` for good."""
    versions, covered, first = borrowed(versions), np.zeros(len(readings), np.bool_), 0
    for n in range(len(readings)):
        reached_s, length_s = readings[n]["start_s"], readings[n]["length_s"]
        end_s, first = reached_s + length_s, first_ending_after(versions, reached_s, first)
        for index in range(first, len(versions)):
            version = versions[index]
            if version["start_s"] >= end_s:
                break
            if version["rain_um"] == NONE or version["end_s"] - version["start_s"] > length_s:
                reached_s = version["start_s"]
                break
            in_time = version["known_s"] <= from_s[n] and not version["so_far"]
            if in_time and version["start_s"] <= reached_s:
                reached_s = version["end_s"]
        covered[n] = reached_s >= end_s
    return covered
