"""The area that a map shows, and where things fall on it, in per cent of its sides."""

from collections.abc import Sequence
from math import cos, isfinite, radians
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.charts.scales import round_step
from warnd.core.geography import KM_PER_DEGREE

ASPECT = 4 / 3  # as in the style sheet
FRAMES_KEPT = 16  # whose drawings are remembered, as pages refresh often
_MARGIN = 1.25
_SMALLEST_DEG = 0.004
_FINEST_STEP = 0.2  # to which the points of a line are rounded
_MOST_SEGMENTS = 3_000

Numbers = NDArray[np.float64]
Mask = NDArray[np.bool_]


class MapArea(NamedTuple):
    """A rectangle in degrees. As text, it is the `area` in the address of a page."""

    west: float
    south: float
    east: float
    north: float

    def __str__(self) -> str:
        return ",".join(f"{edge:.7f}".rstrip("0").rstrip(".") for edge in self)

    @classmethod
    def parse(cls, text: str) -> "MapArea | None":
        """Read it from the address of a page; None if it is not four numbers."""
        try:
            area = cls(*map(float, text.split(",")))
        except (TypeError, ValueError):
            return None
        return area if all(map(isfinite, area)) else None

    def holds(self, lon: Numbers, lat: Numbers) -> Mask:
        """Say which of these points lie within it."""
        return (lon >= self.west) & (lon <= self.east) & (lat >= self.south) & (lat <= self.north)


class Lines(NamedTuple):
    """The points of many lines, end to end."""

    lon: Numbers
    lat: Numbers
    owner: NDArray[np.int64]  # the number of the place that each belongs to
    is_first: Mask  # of its line

    @classmethod
    def of(cls, by_owner: Sequence[Sequence[Numbers]]) -> "Lines":
        """Join each place's lines, which are rows of longitude and latitude."""
        lines = [line for own in by_owner for line in own]
        owners = np.repeat(np.arange(len(by_owner)), [len(own) for own in by_owner])
        line_of = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
        lon, lat = np.concatenate([np.empty((0, 2)), *lines]).T.copy()
        return cls(lon, lat, owners[line_of], np.diff(line_of, prepend=-1) > 0)

    def of_owners(self, wanted: Mask) -> "Lines":
        """Keep the lines of some places."""
        kept = wanted[self.owner]
        return Lines(self.lon[kept], self.lat[kept], self.owner[kept], self.is_first[kept])


class MapFrame(NamedTuple):
    """The area that a map shows, and where its points fall on the drawing."""

    area: MapArea

    @classmethod
    def around(cls, lon: Numbers, lat: Numbers) -> "MapFrame":
        """Frame some points with a margin, in the map's proportions."""
        middle_lon, middle_lat = (lon.min() + lon.max()) / 2, (lat.min() + lat.max()) / 2
        narrowing = max(cos(radians(middle_lat)), 0.05)
        height = max(np.ptp(lat), np.ptp(lon) * narrowing / ASPECT, _SMALLEST_DEG) * _MARGIN
        half_lon, half_lat = height * ASPECT / narrowing / 2, height / 2
        west, south = middle_lon - half_lon, middle_lat - half_lat
        return cls(MapArea(west, south, middle_lon + half_lon, middle_lat + half_lat))

    @property
    def width_km(self) -> float:
        """The distance across it."""
        return (self.area.north - self.area.south) * ASPECT * KM_PER_DEGREE

    def beside(self, lon: Numbers) -> Numbers:
        """Put longitudes on the frame's side of 180 degrees."""
        middle = (self.area.west + self.area.east) / 2
        return lon - 360 * np.round((lon - middle) / 360)

    def x(self, lon: Numbers) -> Numbers:
        """Place longitudes, in per cent from the left."""
        return (self.beside(lon) - self.area.west) * (100 / (self.area.east - self.area.west))

    def y(self, lat: Numbers) -> Numbers:
        """Place latitudes, in per cent from the top."""
        return (self.area.north - lat) * (100 / (self.area.north - self.area.south))

    def scale(self) -> tuple[float, str]:
        """Give the scale bar's length in per cent, and its label."""
        bar_km = round_step(self.width_km / 8)
        words = f"{bar_km:,g} km" if bar_km >= 1 else f"{bar_km * 1000:g} m"
        return round(100 * bar_km / self.width_km, 1), words

    def path(self, lines: Lines, most_segments: int = _MOST_SEGMENTS) -> str:
        """Write what is in view of some lines as an SVG path.

        Their points are rounded until few segments differ, so a page stays small for any number.
        """
        points = self.x(lines.lon) + 1j * self.y(lines.lat)
        segments = np.column_stack([points[:-1], points[1:]])[~lines.is_first[1:]]
        for axis in (np.real, np.imag):
            one, other = axis(segments).T
            segments = segments[(np.maximum(one, other) > 0) & (np.minimum(one, other) < 100)]
        step = _FINEST_STEP
        while len(drawn := _distinct((segments / step).round() * step)) > most_segments:
            step *= 2
        moves, pen = [], None
        for start, end in drawn.round(1).tolist():
            moves.append("" if start == pen else f"M{start.real:g},{start.imag:g}")
            moves.append(f" {end.real:g},{end.imag:g}")
            pen = end
        return "".join(moves)


def _distinct(segments: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """Keep, in their order, the segments that have a length and repeat no other either way."""
    segments = segments[segments[:, 0] != segments[:, 1]]
    _, firsts = np.unique(np.sort(segments).view(float), axis=0, return_index=True)
    return segments[np.sort(firsts)]
