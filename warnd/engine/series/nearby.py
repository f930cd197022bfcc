"""Interpolate a site's rain from the gauges near it.

Each of those gauges is a source of the site, nearest first. It keeps its own periods, blanks and
clock, but each of its values becomes the weighted mean of all the gauges that have that period. So
the walk needs no rules for interpolated rain. When the nearest gauge dies, the clock stands at its
last reading, and the next one's readings are a fallback, which takes over after 72 hours.

A value is written again whenever another gauge reports, corrects or strikes out its period. With
weights of 0.75 and 0.25::

    09:05  A reports 40 mm       source A: 40
    09:20  B reports 20 mm       source A: 35
    11:00  A's is struck out     source A: blank, and so source B counts: 20
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warnd.core.compiled import borrowed, compiled, inner_loop
from warnd.core.neighbours import MAIN_SHARE, MOST_GAUGES, closeness
from warnd.core.readings import READING, Quality, Readings, ends_s, usable
from warnd.core.times import LONG_AGO_S, NEVER_S
from warnd.core.units import DAY_S, UM_PER_MM
from warnd.engine.series.gauge_versions import (
    VERSION,
    Instants,
    Measured,
    always_covers,
    first_ending_after,
    measure,
)
from warnd.engine.series.rain_arrays import NONE, OBSERVED_SHARE, StructuredArray
from warnd.engine.series.record import SourceRecord

_EVEN_UM_A_DAY = 5 * UM_PER_MM  # so that a drizzle does not give its shape to a neighbour's storm
_CLOCK_DAYS = 2  # of a fallback's newest readings, which tell whether it is reporting
_GOOD, _DOUBTFUL, _PASSED_OVER = map(int, (Quality.GOOD, Quality.DOUBTFUL, Quality.PASSED_OVER))

Bits = NDArray[np.uint8]
Test = Callable[[SourceRecord, StructuredArray, int], NDArray[np.bool_]]


@dataclass
class Gauge:
    """One gauge's readings and their versions, which all the sites near it share."""

    record: SourceRecord
    versions: StructuredArray
    _masks: dict[tuple[object, ...], Bits] = field(default_factory=dict)

    def mask(self, test: Test, other: "Gauge", from_s: int) -> Bits:
        """Give a bit for each reading that passes a test against another gauge."""
        key = test, other.record.name, from_s
        if key not in self._masks:
            self._masks[key] = np.packbits(test(self.record, other.versions, from_s))
        return self._masks[key]


class _Sums(NamedTuple):
    """Sums over some gauges, and of their rain multiplied by each."""

    weight: float
    closeness: float
    by_weight_um: float
    by_closeness_um: float


def interpolate(
    gauges: Sequence[Gauge], weights: ArrayLike, km: ArrayLike, from_s: int = LONG_AGO_S
) -> list[SourceRecord]:
    """Make a site's sources from its gauges, nearest first.

    They are right at every instant from `from_s` on. The later that is, the less work they take.
    """
    from_s = min(from_s, NEVER_S - 1)
    # One length of tuple, or the loop is compiled once for each.
    versions = (*(gauge.versions for gauge in gauges), *[np.empty(0, VERSION)] * MOST_GAUGES)
    weights = np.divide(weights, np.sum(weights))  # they have been rounded
    neighbours, sources = (versions[:MOST_GAUGES], np.column_stack([weights, closeness(km)])), []
    for own, gauge in enumerate(gauges):
        rows, counts = _rows_that_matter(gauges, own, from_s)
        room, count = len(rows) + len(rows) // 4 + 16, NONE
        while count == NONE:
            readings, known_s = np.empty(room, READING), np.empty(room, np.int64)
            given = gauge.record.readings, gauge.record.known_s, rows, counts
            count, room = _write(*given, own, *neighbours, from_s, readings, known_s), 3 * room
        source = gauge.record._replace(readings=readings[:count], known_s=known_s[:count])
        # Gauges that check each other need not be checked again by the walk.
        sources.append(source._replace(is_gauge=len(gauges) == 1))
    return sources


def _rows_that_matter(
    gauges: Sequence[Gauge], own: int, from_s: int
) -> tuple[Instants, NDArray[np.bool_]]:
    """Choose the readings of one gauge that a site needs, and say which must be interpolated.

    The others are written as dry: no gauge had rain then, or a nearer one always counts instead.
    """
    gauge, count = gauges[own], len(gauges[own].record.readings)
    hidden, wet = np.zeros((2, -(-count // 8)), np.uint8)
    for other in gauges[:own]:
        hidden |= gauge.mask(_is_covered, other, from_s)
    needed = ~hidden | gauge.mask(_tells_the_time, gauge, from_s)
    rows = np.flatnonzero(np.unpackbits(needed, count=count).view(np.bool_))
    if len(rows) < count // 10:  # too few for it to pay to leave out the dry ones
        wet = ~wet
    else:
        for other in gauges:
            wet |= gauge.mask(_was_wet, other, 0)
    return rows, np.unpackbits(wet & ~hidden, count=count).view(np.bool_)[rows]


def _is_covered(own: SourceRecord, other: StructuredArray, from_s: int) -> NDArray[np.bool_]:
    return always_covers(other, own.readings, np.maximum(own.known_s, from_s))


def _tells_the_time(own: SourceRecord, _: StructuredArray, from_s: int) -> NDArray[np.bool_]:
    """Mark the readings that show, from an instant on, whether a gauge is reporting."""
    end_s, earlier = ends_s(own.readings), usable(own.readings) & (own.known_s < from_s)
    newest_s = np.minimum(end_s, own.known_s).max(initial=LONG_AGO_S, where=earlier)
    return end_s > newest_s - _CLOCK_DAYS * DAY_S


def _was_wet(own: SourceRecord, other: StructuredArray, _: int) -> NDArray[np.bool_]:
    """Mark the readings that have rain, or in whose period another gauge ever had any."""
    wet, readings = other[other["rain_um"] > 0], own.readings
    first = np.searchsorted(wet["end_s"], readings["start_s"], "right")
    return (np.append(wet["start_s"], NEVER_S)[first] < ends_s(readings)) | (readings["value"] > 0)


@compiled(error_model="numpy")
def _write(
    readings: Readings,
    known_s: Instants,
    rows: Instants,
    counts: NDArray[np.bool_],
    own: int,
    gauges: tuple[StructuredArray, ...],
    weights: NDArray[np.float64],
    from_s: int,
    written: Readings,
    written_s: Instants,
) -> int:
    """Write each value that a gauge's readings take. Returns how many, or NONE for lack of room.

    `weights` has a row for each gauge: its weight, and its closeness.
    """
    firsts, count = np.zeros(len(weights), np.int64), 0
    for n in range(len(rows)):
        reading, when_s = readings[rows[n]], known_s[rows[n]]
        at_s, arrival, first_written = max(when_s, from_s), 0, count
        while at_s < NEVER_S:
            rain_um, quality, changes_s, changed_by = 0, int(reading["quality"]), NEVER_S, 0
            if counts[n] and quality <= _DOUBTFUL:
                estimate = _estimate(reading, own, gauges, weights, firsts, at_s)
                rain_um, quality, standing, changes_s, changed_by = estimate
                if count > first_written and standing != rows[n]:
                    break  # the gauge itself has replaced it
            last = written[max(count - 1, 0)]
            if count == first_written or rain_um != last["value"] or quality != last["quality"]:
                if count == len(written):
                    return NONE
                written[count], written_s[count] = reading, when_s
                new = written[count]
                new["value"], new["quality"] = rain_um, quality
                if arrival > 0:  # by which a cycle tells what is new
                    new["arrival"], new["imported"] = max(arrival, reading["arrival"]), False
                count += 1
            at_s, when_s, arrival = changes_s, changes_s, max(arrival, changed_by)
    return count


@inner_loop
def _estimate(
    reading: np.void,
    own: int,
    gauges: tuple[StructuredArray, ...],
    weights: NDArray[np.float64],
    firsts: NDArray[np.int64],
    at_s: int,
) -> tuple[int, int, int, int, int]:
    """Interpolate the period of one reading, from what was known at an instant.

    Returns the rain, its quality, the reading that then stood for the period at its own gauge, and
    when and by which arrival any of that changes. A gauge that is too dry can only add to the rain.
    """
    start_s, end_s = reading["start_s"], reading["start_s"] + reading["length_s"]
    every = sound = doubtful = _Sums(0.0, 0.0, 0.0, 0.0)
    firsts[own] = first_ending_after(borrowed(gauges[own]), start_s, firsts[own])
    its = measure(borrowed(gauges[own]), firsts[own], start_s, end_s, at_s)
    changes_s, changed_by = NEVER_S, 0
    for gauge in range(len(weights)):
        found, versions = its, borrowed(gauges[gauge])
        if gauge != own:
            firsts[gauge] = first_ending_after(versions, start_s, firsts[gauge])
            found = measure(versions, firsts[gauge], start_s, end_s, at_s)
            if found.longer != NONE:
                found = _part_of(
                    versions[found.longer], reading, borrowed(gauges[own]), at_s, found
                )
        if found.changes_s < changes_s:
            changes_s, changed_by = found.changes_s, found.changed_by
        lacking = found.covered_s < OBSERVED_SHARE * reading["length_s"]
        if gauge != own and (lacking or found.so_far > its.so_far):
            continue
        rain_um = reading["value"] if gauge == own else found.rain_um
        part = rain_um, weights[gauge, 0], weights[gauge, 1]
        every = _added(every, *part)
        if not found.too_dry:
            sound = _added(sound, *part)
        if found.doubtful or (gauge == own and reading["quality"] == _DOUBTFUL):
            doubtful = _added(doubtful, *part)

    mean_um, quality = _part_um(every, every), _GOOD
    if 0 < sound.weight < every.weight and _part_um(sound, sound) > mean_um:
        mean_um = _part_um(sound, sound)
        quality = (
            _PASSED_OVER if every.weight - sound.weight >= MAIN_SHARE * every.weight else _GOOD
        )
    if _part_um(doubtful, every) > max(MAIN_SHARE * mean_um, UM_PER_MM):
        quality = _DOUBTFUL
    return round(mean_um), quality, its.reading, changes_s, changed_by


@inner_loop
def _added(sums: _Sums, rain_um: float, weight: float, close: float) -> _Sums:
    by_weight_um = sums.by_weight_um + weight * rain_um
    by_closeness_um = sums.by_closeness_um + close * rain_um
    return _Sums(sums.weight + weight, sums.closeness + close, by_weight_um, by_closeness_um)


@inner_loop
def _part_um(some: _Sums, reporting: _Sums) -> float:
    """Give the rain that some of the reporting gauges bring, with the shares of `shares_of`."""
    return some.by_weight_um + (1 - reporting.weight) * some.by_closeness_um / reporting.closeness


@inner_loop
def _part_of(
    longer: np.void, reading: np.void, own: StructuredArray, at_s: int, found: Measured
) -> Measured:
    """Give a reading its part of a neighbour's longer total, as the rain fell at its own gauge.

    If that gauge missed some of the time, the total is left out, and so cannot dilute what it saw.
    """
    start_s, end_s = longer["start_s"], longer["end_s"]
    whole = measure(own, first_ending_after(own, start_s, 0), start_s, end_s, at_s)
    even_um_s = _EVEN_UM_A_DAY / DAY_S
    part_um = reading["value"] + even_um_s * reading["length_s"]
    share = min(part_um / (whole.rain_um + even_um_s * (end_s - start_s)), 1.0)
    covered_s = reading["length_s"] if whole.covered_s >= OBSERVED_SHARE * (end_s - start_s) else 0
    following = whole if whole.changes_s < found.changes_s else found
    return Measured(
        longer["rain_um"] * share,
        covered_s,
        NONE,
        NONE,
        False,
        longer["doubtful"],
        longer["too_dry"],
        following.changes_s,
        following.changed_by,
    )
