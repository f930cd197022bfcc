"""Where a raster's cells are, and how large they are on the ground."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from affine import Affine
from numpy.typing import ArrayLike, NDArray
from rasterio import warp
from rasterio.crs import CRS
from rasterio.windows import Window

from warnd.core.errors import InputError

Floats = NDArray[np.floating]
WGS84 = CRS.from_epsg(4326)
_EQUATORIAL_RADIUS_M = 6_378_137.0
_ECCENTRICITY_SQUARED = 0.00669437999014
# A projection that is this near to true scale is taken at its word, as GIS programs take it.
_SCALE_TOLERANCE = 0.02


def reproject_points(source: CRS, target: CRS, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """Convert points to another coordinate system; all are NaN if any cannot be placed."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    if source == target or x.size == 0:
        return x, y
    try:
        new_x, new_y = warp.transform(source, target, x.ravel(), y.ravel())
    except Exception:  # GDAL's errors have no public class
        return np.full(x.shape, np.nan), np.full(x.shape, np.nan)
    return np.reshape(new_x, x.shape), np.reshape(new_y, x.shape)


def geocentric_m(lon: Floats, lat: Floats) -> Floats:
    """Convert degrees to points in space, between which a straight line is the ground distance."""
    lon, lat = np.radians(lon), np.radians(lat)
    radius = _EQUATORIAL_RADIUS_M / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(lat) ** 2)
    across = radius * np.cos(lat)
    up = radius * (1 - _ECCENTRICITY_SQUARED) * np.sin(lat)
    return np.stack([across * np.cos(lon), across * np.sin(lon), up], axis=-1)


@dataclass(frozen=True)
class RasterGrid:
    """The cells of a raster: where they are, and how large they are on the ground.

    Rows run north to south and columns west to east; x and y are in the units of `crs`.
    """

    crs: CRS
    transform: Affine
    height: int
    width: int
    name: str = "the grid"
    # A tile measures its cells as the whole grid does, so that no seam shows.
    whole: "RasterGrid | None" = None

    @property
    def shape(self) -> tuple[int, int]:
        """Its rows and columns."""
        return self.height, self.width

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Its west, south, east and north edges."""
        east, south = self.xy(self.height - 0.5, self.width - 0.5)
        return self.transform.c, float(south), float(east), self.transform.f

    def xy(self, rows: ArrayLike, columns: ArrayLike) -> tuple[Floats, Floats]:
        """Give the centres of cells, in the grid's coordinates."""
        step = self.transform
        return step.c + step.a * np.add(columns, 0.5), step.f + step.e * np.add(rows, 0.5)

    def lonlat(self, rows: ArrayLike, columns: ArrayLike) -> tuple[Floats, Floats]:
        """Give the centres of cells, in degrees."""
        return reproject_points(self.crs, WGS84, *self.xy(*np.broadcast_arrays(rows, columns)))

    def cells(self, x: ArrayLike, y: ArrayLike) -> tuple[NDArray, NDArray, NDArray[np.bool_]]:
        """Find each point's row and column, and whether it is on the grid (if not, both are 0)."""
        rows = np.floor(np.subtract(y, self.transform.f) / self.transform.e)
        columns = np.floor(np.subtract(x, self.transform.c) / self.transform.a)
        inside = (rows >= 0) & (rows < self.height) & (columns >= 0) & (columns < self.width)
        rows, columns = (np.where(inside, index, 0).astype(np.int64) for index in (rows, columns))
        return rows, columns, inside

    def locate(self, crs: CRS, x: ArrayLike, y: ArrayLike) -> tuple[NDArray, NDArray, NDArray]:
        """Find the `cells` of points in another system, however far away some of them are."""
        x, y = np.asarray(x, float), np.asarray(y, float)
        west, south, east, north = warp.transform_bounds(self.crs, crs, *self.padded(1).bounds)
        near = (west <= x) & (x <= east) & (south <= y) & (y <= north)
        if west > east or self.crs.is_geographic:
            near = np.isfinite(x + y)
        own = np.full((2, *x.shape), np.nan)
        own[:, near] = reproject_points(crs, self.crs, x[near], y[near])
        return self.cells(*own)

    def window(self, window: Window, margin: int = 0) -> Self:
        """Give a part of the grid, with a margin of cells that may reach beyond its edge."""
        step = self.transform
        west = step.c + step.a * (window.col_off - margin)
        north = step.f + step.e * (window.row_off - margin)
        return replace(
            self,
            transform=Affine(step.a, 0, west, 0, step.e, north),
            height=window.height + 2 * margin,
            width=window.width + 2 * margin,
            whole=self.whole or self,
        )

    def window_over(self, west: float, south: float, east: float, north: float) -> Window:
        """Find the cells that a box touches, on the grid or beyond it."""
        step = self.transform
        left, right = (math.floor((x - step.c) / step.a) for x in (west, east))
        top, bottom = (math.floor((y - step.f) / step.e) for y in (north, south))
        return Window(left, top, max(right + 1 - left, 0), bottom + 1 - top)

    def padded(self, margin: int) -> Self:
        """Give the grid with so many more cells on every side."""
        return self.window(Window(0, 0, self.width, self.height), margin)

    def tiles(self, side: int) -> list[Window]:
        """Cut the grid into tiles of at most `side` cells a side, row by row."""
        return [
            Window(column, row, min(side, self.width - column), min(side, self.height - row))
            for row in range(0, self.height, side)
            for column in range(0, self.width, side)
        ]

    def scaled(self, factor: float) -> Self:
        """Give the same area in cells `factor` times as wide."""
        step = self.transform
        return replace(
            self,
            transform=Affine(step.a * factor, 0, step.c, 0, step.e * factor, step.f),
            height=max(1, math.ceil(self.height / factor - 1e-6)),
            width=max(1, math.ceil(self.width / factor - 1e-6)),
            whole=None,
        )

    @cached_property
    def spacing_m(self) -> tuple[Floats, Floats]:
        """The ground width and height of the cells of each row."""
        whole = self.whole or self
        first_row = round((self.transform.f - whole.transform.f) / self.transform.e)
        return whole._row_spacing_m(np.arange(first_row, first_row + self.height))

    @cached_property
    def middle_spacing_m(self) -> tuple[float, float]:
        """The width and height of the middle cell of the whole grid."""
        whole = self.whole or self
        east_m, north_m = whole._row_spacing_m(np.array([whole.height // 2]))
        return float(east_m[0]), float(north_m[0])

    @property
    def cell_m(self) -> float:
        """The side of a square as large as the middle cell."""
        return math.sqrt(math.prod(self.middle_spacing_m))

    @property
    def cell_area_m2(self) -> Floats:
        """The area of the cells of each row, as a column that broadcasts against the grid."""
        return np.multiply(*self.spacing_m)[:, None]

    def radius_cells(self, radius_m: float) -> tuple[int, int]:
        """Count the rows and columns, one at least, that a distance spans."""
        east_m, north_m = self.middle_spacing_m
        return max(1, round(radius_m / north_m)), max(1, round(radius_m / east_m))

    def metric(self, x: Floats, y: Floats) -> Floats:
        """Convert points to coordinates, a row each, whose distances are ground metres."""
        if unit_m := (self.whole or self)._true_unit_m:
            return np.stack([x, y], axis=-1) * unit_m
        return geocentric_m(*reproject_points(self.crs, WGS84, x, y))

    def _row_spacing_m(self, rows: NDArray) -> tuple[Floats, Floats]:
        if unit_m := self._true_unit_m:
            ones = np.full(rows.shape, unit_m)
            return ones * self.transform.a, ones * -self.transform.e
        east, north = self._sides_m(rows, self.width / 2)
        return np.linalg.norm(east, axis=-1), np.linalg.norm(north, axis=-1)

    def _sides_m(self, rows: Any, columns: Any) -> tuple[Floats, Floats]:
        def place(down: float, right: float) -> Floats:
            return geocentric_m(*self.lonlat(rows + down, columns + right))

        return place(0, 0.5) - place(0, -0.5), place(-0.5, 0) - place(0.5, 0)

    @cached_property
    def _true_unit_m(self) -> float | None:
        """Metres in a map unit, or None where that changes by row: degrees, Web Mercator."""
        if self.crs.is_geographic:
            return None
        unit_m = self.crs.units_factor[1]
        if not self.crs.is_projected:
            return unit_m
        rows, columns = np.meshgrid(*(np.linspace(0, n - 1, 3) for n in self.shape), indexing="ij")
        east, north = self._sides_m(rows, columns)
        sides_m = np.linalg.norm([east, north], axis=-1)
        scale = sides_m / np.reshape([self.transform.a, -self.transform.e], (2, 1, 1)) / unit_m
        skew = np.abs(np.sum(east * north, axis=-1)) / sides_m.prod(axis=0)
        change_along_row = np.abs(scale / scale[..., 1:2] - 1)
        if not (skew.max() < 4 * _SCALE_TOLERANCE and change_along_row.max() < _SCALE_TOLERANCE):
            raise InputError(
                self.name,
                "its projection distorts this area too much for slopes to be measured",
                "Check its coordinate system, or reproject it to the local UTM zone.",
            )
        return unit_m if np.abs(scale - 1).max() < _SCALE_TOLERANCE else None
