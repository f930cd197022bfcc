"""The DEM around one source, in metres east and north of it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import shapely
from rasterio.windows import Window
from scipy.ndimage import map_coordinates

from warnd.maps.terrain.dem import Dem
from warnd.maps.terrain.flow import OUTLET
from warnd.maps.terrain.grid import WGS84, RasterGrid, reproject_points
from warnd.maps.terrain.surface import Surface

MOST_CELLS_ACROSS = 2_000
_TILE_CELLS, _MARGIN_STEP, _PARTS_KEPT = 64, 16, 3


@dataclass(frozen=True)
class LocalFrame:
    """Converts between a grid's coordinates and metres from a point on it."""

    grid: RasterGrid
    origin: np.ndarray
    metres_a_unit: np.ndarray

    @classmethod
    def at(cls, grid: RasterGrid, point: shapely.Point) -> Self:
        """Make the frame whose origin is this point, given in the grid's coordinates."""
        row, _, _ = grid.cells(point.x, point.y)
        east_m, north_m = (spacing[row] for spacing in grid.spacing_m)
        scale = np.array([east_m / grid.transform.a, north_m / -grid.transform.e])
        return cls(grid, np.array([point.x, point.y]), scale)

    def from_grid(self, points: np.ndarray) -> np.ndarray:
        """Convert points, a row each, from the grid's coordinates to metres."""
        return (points - self.origin) * self.metres_a_unit

    def to_grid(self, points_m: np.ndarray) -> np.ndarray:
        """Convert points, a row each, from metres to the grid's coordinates."""
        return points_m / self.metres_a_unit + self.origin

    def to_degrees(self, shapes: Any) -> Any:
        """Convert shapes from metres to longitude and latitude."""

        def move(points_m: np.ndarray) -> np.ndarray:
            x, y = self.to_grid(points_m).T
            return np.column_stack(reproject_points(self.grid.crs, WGS84, x, y))

        return shapely.transform(shapes, move)


class DemParts:
    """Reads the ground around sources. Those in one tile share it, and so its drainage."""

    def __init__(self, dem: Dem) -> None:
        self._dem, self._surface = dem, lru_cache(_PARTS_KEPT)(self._read)

    def tile_of(self, frame: LocalFrame) -> tuple[int, int]:
        """Give the first row and column of the tile that holds a frame's origin."""
        row, column, _ = self._dem.grid.cells(*frame.origin)
        return int(row - row % _TILE_CELLS), int(column - column % _TILE_CELLS)

    def around(self, frame: LocalFrame, radius_m: float) -> "LocalDem":
        """Give at least the part within `radius_m` of a frame's origin."""
        margins = (n + 4 + -(n + 4) % _MARGIN_STEP for n in self._dem.grid.radius_cells(radius_m))
        return LocalDem(self._surface(*self.tile_of(frame), *margins), frame)

    def _read(self, row: int, column: int, rows: int, columns: int) -> Surface:
        """A tile and its margins, averaged into larger cells if they are very many."""
        whole, size = self._dem.grid, (_TILE_CELLS + 2 * columns, _TILE_CELLS + 2 * rows)
        window = Window(column - columns, row - rows, *size)
        grid = whole.window(window.intersection(Window(0, 0, whole.width, whole.height)))
        if max(grid.shape) > MOST_CELLS_ACROSS:
            grid = grid.scaled(max(grid.shape) / MOST_CELLS_ACROSS)
        return self._dem.surface(grid)


class LocalDem:
    """A part of a DEM, in a frame's metres."""

    def __init__(self, surface: Surface, frame: LocalFrame) -> None:
        self.surface, self.frame, self.cell_m = surface, frame, surface.grid.cell_m

    def elevation_m(self, points_m: np.ndarray) -> np.ndarray:
        """Interpolate the height at each point. NaN off the DEM and beside its gaps."""
        x, y = self.frame.to_grid(np.atleast_2d(points_m)).T
        step = self.surface.grid.transform
        cells = [(y - step.f) / step.e - 0.5, (x - step.c) / step.a - 0.5]
        return map_coordinates(self.surface.elevation_m, cells, float, order=1, cval=np.nan)

    def gradient(self, points_m: np.ndarray) -> np.ndarray:
        """Give the rise over run to the east and to the north, a row for each point."""
        steps = np.eye(2) * self.cell_m / 2
        rises = [self.elevation_m(points_m + to) - self.elevation_m(points_m - to) for to in steps]
        return np.column_stack(rises) / self.cell_m

    def way_out(self, point_m: np.ndarray) -> tuple[np.ndarray, bool]:
        """Give water's route from a hollow to lower ground, and whether the DEM ends first."""
        grid, heights_m = self.surface.grid, self.surface.elevation_m.ravel()
        downstream = self.surface.drainage.downstream.ravel()
        row, column, _ = grid.cells(*self.frame.to_grid(point_m))
        route = [int(row * grid.width + column)]
        floor_m = min(self.elevation_m(point_m)[0], heights_m[route[0]])
        while heights_m[route[-1]] >= floor_m and downstream[route[-1]] != OUTLET:
            route.append(downstream[route[-1]])
        points = self.frame.from_grid(np.column_stack(grid.xy(*np.divmod(route, grid.width))))
        beside_a_gap = np.isnan(self.elevation_m(points)).any()
        return points, bool(downstream[route[-1]] == OUTLET or beside_a_gap)
