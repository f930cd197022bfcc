"""Points, lines and polygons, and the little geometry that sites and zones need."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic_core import to_json

Points = NDArray[np.float64]  # a row for each: longitude, latitude

_EQUATOR_RADIUS_M, _ECCENTRICITY_SQUARED = 6_378_137, 0.00669438  # of WGS 84
DECIMALS = 7  # of a degree: about a centimetre


class Kind(IntEnum):
    """A kind of shape, by its name in GeoJSON and its number of dimensions."""

    Point = 0
    LineString = 1
    Polygon = 2


class Shape(NamedTuple):
    """One or more parts of one kind. A part is a polygon's rings, or one line, or one point."""

    kind: Kind
    parts: list[list[Points]]

    @classmethod
    def of(cls, geometry: "dict[str, Any] | Shape | None") -> "Shape | None":
        """Read a GeoJSON geometry; None if it is empty. A collection gives its fullest kind."""
        if not geometry:
            return None
        if isinstance(geometry, Shape):
            return geometry
        if geometry["type"] == "GeometryCollection":
            members = list(filter(None, map(cls.of, geometry["geometries"])))
            kind = max((member.kind for member in members), default=Kind.Point)
            parts = [part for member in members if member.kind == kind for part in member.parts]
        else:
            kind, nested = Kind[geometry["type"].removeprefix("Multi")], geometry["coordinates"]
            parts = [
                [_points(run) for run in ([[part]], [part], part)[kind]]
                for part in (nested if geometry["type"].startswith("Multi") else [nested])
                if part
            ]
        return cls(kind, parts) if parts else None

    @property
    def runs(self) -> list[Points]:
        """Every ring, line or point, whichever part it is of."""
        return [run for part in self.parts for run in part]

    @property
    def length_m(self) -> float:
        """The length of its lines."""
        return sum(float(distances_m(run)[-1]) for run in self.runs)

    def moved(self, move: Callable[[Points], Points]) -> "Shape":
        """Apply `move` to every ring, line or point."""
        return Shape(self.kind, [list(map(move, part)) for part in self.parts])

    def as_geojson(self) -> str:
        """Write it as the text of one GeoJSON geometry."""
        parts = [[run.round(DECIMALS).tolist() for run in part] for part in self.parts]
        nested = [(part[0][0], part[0], part)[self.kind] for part in parts]
        kind, coordinates = ("Multi", nested) if len(nested) > 1 else ("", nested[0])
        geometry = {"type": kind + self.kind.name, "coordinates": coordinates}
        return to_json(geometry).decode()  # five times as fast as the json module

    def middle(self) -> tuple[float, float]:
        """Give a longitude and latitude on its largest part: half-way along, or well inside."""
        part = max(self.parts, key=lambda part: np.ptp(part[0], axis=0).sum())
        if self.kind == Kind.Polygon:
            lat = (part[0][:, 1].min() + part[0][:, 1].max()) / 2
            lons = np.sort(_crossings(part, np.array([lat]))[1]).reshape(-1, 2)
            lon = lons[np.diff(lons).argmax()].mean() if len(lons) else part[0][0, 0]
        else:
            along_m = distances_m(part[0])
            [[lon, lat]] = points_at(part[0], along_m, [along_m[-1] / 2])
        return round(float(lon - 360 * round(lon / 360)), DECIMALS), round(float(lat), DECIMALS)

    def holds(self, points: Points) -> NDArray[np.bool_]:
        """Mark the points, which are sorted by latitude, that lie inside its polygons.

        A point is inside if a ray to the east of it crosses an odd number of edges.
        """
        inside = np.zeros(len(points), bool)
        for rings in self.parts:
            rows, lons = _crossings(rings, points[:, 1])
            west = rings[0][:, 0].min()  # a polygon may run on past 180 degrees
            crossed, counts = np.unique(
                rows[lons - west > (points[rows, 0] - west) % 360], return_counts=True
            )
            inside[crossed[counts % 2 == 1]] = True
        return inside


def _points(positions: list[list[float]]) -> Points:
    points = np.array([(x, y) for x, y, *_ in positions], float)
    if points.ndim != 2 or not np.isfinite(points).all():
        raise ValueError("a position is not two numbers")
    return points


def _crossings(rings: list[Points], lats: NDArray[np.float64]) -> tuple[NDArray, NDArray]:
    """Find where the rings' edges cross each of the sorted `lats`: its index, and the longitude."""
    start, end = np.vstack(rings), np.vstack([np.roll(ring, -1, axis=0) for ring in rings])
    first, stop = np.sort(np.searchsorted(lats, [start[:, 1], end[:, 1]]), axis=0)
    edges = np.repeat(np.arange(len(start)), stop - first)
    rows = first[edges] + np.arange(len(edges)) - np.searchsorted(edges, edges)
    (lon, lat), (east, north) = start[edges].T, (end - start)[edges].T
    return rows, lon + (lats[rows] - lat) / north * east


def distances_m(line: Points) -> NDArray[np.float64]:
    """Measure how far along a line each of its points is, by the ellipsoid's local radii."""
    east, north = np.radians(line[1:] - line[:-1]).T
    lat = np.radians(line[1:, 1]) - north / 2
    squeeze = 1 - _ECCENTRICITY_SQUARED * np.sin(lat) ** 2
    steps = np.hypot(east * np.cos(lat), north * (1 - _ECCENTRICITY_SQUARED) / squeeze)
    return np.append(0, np.cumsum(steps * _EQUATOR_RADIUS_M / np.sqrt(squeeze)))


def points_at(line: Points, along: NDArray[np.float64], wanted: ArrayLike) -> Points:
    """Give the points at some distances along a line, whose own points are at `along`."""
    return np.array([np.interp(np.asarray(wanted), along, axis) for axis in line.T]).T
