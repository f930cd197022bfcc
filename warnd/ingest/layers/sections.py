"""Cutting roads into sections, each named by its road and the kilometre at which it starts.

So an id depends on no other road, nor on the order of the file, nor on what lies further on.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from warnd.ingest.layers.rows import Row
from warnd.ingest.layers.shapes import Kind, Points, Shape, distances_m, points_at

_SHORTEST_SHARE = 0.1  # of a section's length: a shorter end joins its neighbour
_MEETING_DECIMALS = 5  # of a degree: ends within about a metre meet


def cut_road(features: list[Row], length_m: int) -> Iterator[Row]:
    """Cut the lines that share an id at each multiple of `length_m` along them."""
    stretches, end_m = list(_stretches(features)), 0.0
    # A stretch of under a metre is a slip in drawing, and would take the next section's id.
    for row, line in [s for s in stretches if distances_m(s[1])[-1] >= 1] or stretches[:1]:
        along_m = distances_m(line) + row.keys.get("start_km", end_m / 1000) * 1000
        start_m, end_m, margin_m = along_m[0], along_m[-1], _SHORTEST_SHARE * length_m
        first_m = np.ceil((start_m + margin_m) / length_m) * length_m
        for from_m, to_m in pairwise(
            [start_m, *np.arange(first_m, end_m - margin_m, length_m), end_m]
        ):
            ends = points_at(line, along_m, [from_m, to_m])
            inner = line[np.searchsorted(along_m, from_m, "right") : np.searchsorted(along_m, to_m)]
            road, name = row.keys["id"], row.keys.get("name", row.keys["id"])
            own = {
                "id": f"{road}-km{_km(from_m)}",
                "name": f"{name} km {_km(from_m)} to {_km(round(to_m, -1))}",
            }
            shape = Shape(Kind.LineString, [[np.vstack([ends[0], inner, ends[1]])]])
            yield Row(row.where, row.keys | own, shape)


def _km(distance_m: float) -> str:
    return f"{round(distance_m) / 1000:.10g}"


def _stretches(features: list[Row]) -> Iterator[tuple[Row, Points]]:
    """Yield a road's lines in order, joining those that meet and have the same attributes."""
    # Sorted, so that the order of the file does not matter.
    features = sorted(features, key=lambda row: (row.keys.get("start_km", 0), *_runs(row)[0][0]))
    pieces = [(row, line) for row in features for line in _runs(row)]
    if not any("start_km" in row.keys for row in features):
        pieces = list(_end_to_end(pieces))
    row, lines = pieces[0][0], [pieces[0][1]]
    for (last, last_line), (following, line) in pairwise(pieces):
        if following.keys == last.keys and _spot(last_line[-1]) == _spot(line[0]):
            lines.append(line)
            continue
        yield row, np.vstack(lines)
        row, lines = following, [line]
        if following is last:  # its kilometres carry on beyond the gap
            row = row._replace(keys={k: v for k, v in row.keys.items() if k != "start_km"})
    yield row, np.vstack(lines)


def _end_to_end(pieces: list[tuple[Row, Points]]) -> Iterator[tuple[Row, Points]]:
    """Follow the pieces from each loose start, turning round any that was drawn backwards."""
    meeting = defaultdict(list)
    for end, direction in (0, 1), (-1, -1):
        for number, (_, line) in enumerate(pieces):
            meeting[_spot(line[end])].append((number, direction))
    left = set(range(len(pieces)))
    for first in sorted(left, key=lambda n: (len(meeting[_spot(pieces[n][1][0])]) > 1, n)):
        ways = [(first, 1)]
        while way := next((way for way in ways if way[0] in left), None):
            left.remove(way[0])
            row, line = pieces[way[0]]
            yield row, (line := line[:: way[1]])
            ways = meeting[_spot(line[-1])]


def _runs(row: Row) -> list[Points]:
    return row.shape.runs if row.shape else []


def _spot(point: Points) -> tuple[float, ...]:
    return tuple(point.round(_MEETING_DECIMALS))
