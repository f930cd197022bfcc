"""Sources taken from a susceptibility map: over a whole area, or on and above a site."""

import math
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy import ndimage

from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.engine.indicators.susceptibility import CLASS_NAMES, HIGH, verdict_on_map
from warnd.maps.runout.result import ABOVE_SITE_M, GENTLEST_SOURCE_DEG
from warnd.maps.runout.source import MOST_SOURCES, DebrisSource, MapCell, source_on_map
from warnd.maps.terrain.dem import Dem
from warnd.maps.terrain.flow import OUTLET
from warnd.maps.terrain.grid import RasterGrid
from warnd.maps.terrain.raster import require_overlap
from warnd.maps.terrain.surface import Surface
from warnd.maps.terrain.susceptibility_map import SusceptibilityMap
from warnd.maps.terrain.vectors import burn

# A map says where, and not how large. Nine in ten of the Swiss sources are smaller than this.
USUAL_AREA_M2 = 600.0
# Each square of this side gives one source. A large area takes the first that gives few enough.
SQUARES_M = (50, 100, 200)
_FINEST_CELL_M = 10
_BESIDE_SITE_M = 25  # what drains this near to a site drains to it
_TILE_SQUARES = 32
_CELL = np.dtype(
    [("row", int), ("column", int), ("index", "f4"), ("class", int), ("gradient", "f4")]
)


class ProneGround:
    """Picks sources of one size from the cells of a map that are prone to slide."""

    def __init__(self, path: Path, dem: Dem, area_m2: float | None, volume_m3: float | None):
        require_overlap(path, dem.grid)
        self.map, self.dem = SusceptibilityMap.open(path), dem
        self.grid = dem.grid.scaled(math.ceil(0.99 * _FINEST_CELL_M / dem.grid.cell_m))
        self.area_m2, self.volume_m3 = area_m2 or USUAL_AREA_M2, volume_m3 or math.nan
        # A source needs this many cells of the DEM around its centre.
        self.margin = max(self.grid.radius_cells(math.sqrt(self.area_m2 / math.pi))) + 2

    def everywhere(self) -> list[DebrisSource]:
        """Give a source for each square with high or very high ground, the most prone first."""
        cells = np.empty(0, _CELL)
        for window in self.grid.tiles(_TILE_SQUARES * self._side(SQUARES_M[-1])):
            found = self._sloping(self.dem.surface(self.grid.window(window, self.margin)))
            cells = self._one_a_square(np.append(cells, found[found["class"] >= HIGH]))
            if len(self._one_a_square(cells, SQUARES_M[-1])) > MOST_SOURCES:
                cause = f"it gives more than the limit of {MOST_SOURCES:,} sources"
                raise InputError(self.map.path, cause, "Give --sites, or clip the map in a GIS.")
        if not len(cells):
            cause = f"none of its high or very high ground slopes by {GENTLEST_SOURCE_DEG}° or more"
            raise InputError(self.map.path, cause, "Check it against the DEM, or give --sites.")
        fits = (m for m in SQUARES_M if len(self._one_a_square(cells, m)) <= MOST_SOURCES)
        square_m = next(fits)
        return [self._source(cell, square_m) for cell in self._one_a_square(cells, square_m)]

    def above(self, site: shapely.Geometry) -> list[DebrisSource]:
        """Give the sources on a site or draining to it, those that overlook it most steeply first.

        Where there is no high ground, the highest class that there is will do.
        """
        if not site.intersects(shapely.box(*self.grid.bounds)):
            cure = "Check its coordinates, or use a DEM that covers it."
            raise InputError(self.dem.path, "it does not cover the site", cure)
        window = self.grid.window_over(*shapely.clip_by_rect(site, *self.grid.bounds).bounds)
        tile = self.grid.window(window, max(self.grid.radius_cells(ABOVE_SITE_M)) + self.margin)
        surface, own = self.dem.surface(tile), burn(np.array([site]), tile, all_touched=True) >= 0
        away_m, nearest = ndimage.distance_transform_edt(
            ~own, tile.middle_spacing_m[::-1], return_indices=True
        )
        beside = away_m <= _BESIDE_SITE_M
        if np.isnan((self.map.read(tile)[0] + surface.elevation_m)[beside]).all():
            cure = "Check its coordinates, or use files that cover it."
            raise InputError(self.map.path, "it or the DEM has no value at the site", cure)
        cells = self._sloping(surface, _draining_to(beside, surface) & (away_m <= ABOVE_SITE_M))
        cells = self._one_a_square(
            cells[cells["class"] >= min(HIGH, cells["class"].max(initial=0))]
        )
        rise_m = surface.elevation_m - surface.elevation_m[tuple(nearest)]
        steepness = np.where(own, surface.gradient, rise_m / np.maximum(away_m, 1))
        top, left = self._corner(tile)
        order = np.argsort(-steepness[cells["row"] - top, cells["column"] - left], kind="stable")
        return [self._source(cell, SQUARES_M[0]) for cell in cells[order]]

    def _sloping(self, surface: Surface, wanted: NDArray[np.bool_] | bool = True) -> NDArray:
        """List the mapped cells that are steep enough to fail, and have DEM all round them."""
        index, classes = self.map.read(surface.grid)
        known = np.isfinite(surface.elevation_m)
        whole = ndimage.minimum_filter(known, 2 * self.margin + 1, mode="constant")
        steep = surface.slope_deg >= GENTLEST_SOURCE_DEG
        at = np.nonzero(wanted & whole & steep & np.isfinite(index))
        top, left = self._corner(surface.grid)
        columns = at[0] + top, at[1] + left, index[at], classes[at], surface.gradient[at]
        return np.rec.fromarrays(columns, dtype=_CELL).view(np.ndarray)

    def _one_a_square(self, cells: NDArray, square_m: int = SQUARES_M[0]) -> NDArray:
        """Keep each square's most prone cell, or the steepest of equals; the most prone first."""
        cells, side = cells[np.lexsort((-cells["gradient"], -cells["index"]))], self._side(square_m)
        squares = cells["row"] // side * self.grid.width + cells["column"] // side
        return cells[np.sort(np.unique(squares, return_index=True)[1])]

    def _side(self, square_m: int) -> int:
        return max(1, round(SQUARES_M[0] / self.grid.cell_m)) * square_m // SQUARES_M[0]

    def _corner(self, tile: RasterGrid) -> tuple[int, int]:
        ours, its = self.grid.transform, tile.transform
        return round((its.f - ours.f) / ours.e), round((its.c - ours.c) / ours.a)

    def _source(self, cell: np.void, square_m: int) -> DebrisSource:
        grade = CLASS_NAMES[cell["class"] - 1]
        ground = N_("where the map gives %(grade)s susceptibility", grade=grade)
        if self.map.verdict.rejected:
            ground = N_("on steep ground") + f". {verdict_on_map(self.map.verdict)}".removesuffix(
                "."
            )
        point = shapely.Point(*self.grid.xy(cell["row"], cell["column"]))
        mapped = MapCell(ground, self._side(square_m) * self.grid.cell_m)
        return source_on_map(self.dem, point, self.area_m2, self.volume_m3, mapped)


def _draining_to(target: NDArray[np.bool_], surface: Surface) -> NDArray[np.bool_]:
    """Mark the cells whose water passes through the target, its own included."""
    ahead, drains = surface.drainage.downstream.ravel(), target.ravel()
    ahead = np.where(ahead == OUTLET, np.arange(ahead.size), ahead)
    for _ in range(max(target.shape).bit_length() + 1):  # each round looks twice as far ahead
        drains, ahead = drains | drains[ahead], ahead[ahead]
    return drains.reshape(target.shape)
