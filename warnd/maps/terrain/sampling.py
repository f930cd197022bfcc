"""Rate places on a susceptibility map: around a point, along a line or within a polygon."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import rasterio
import shapely
from numpy.typing import NDArray
from rasterio import features
from rasterio.windows import Window
from scipy.ndimage import distance_transform_edt

from warnd.config.maps import SusceptibilitySettings
from warnd.core.errors import InputError
from warnd.engine.indicators.susceptibility import (
    HIGH,
    SPOTS,
    WORST_SHARE,
    Susceptibility,
    SusceptibilityPeak,
)
from warnd.maps.terrain.classes import classify
from warnd.maps.terrain.dem import Dem
from warnd.maps.terrain.grid import RasterGrid
from warnd.maps.terrain.raster import TILE_CELLS, Layer, require_overlap
from warnd.maps.terrain.susceptibility_map import SusceptibilityMap
from warnd.maps.terrain.vectors import read_outlines

SPOTS_APART_M = 200
# Ground is above a place if it is this near, and looks down on it this steeply.
ABOVE_M, ABOVE_DEGREES = 150, 20
_MOST_CELLS = 1_000_000  # kept for a place's index; of more, an even sample is kept
_CELL = np.dtype([("index", "f4"), ("row", int), ("column", int)])


def sample_map(
    settings: SusceptibilitySettings, outlines: Sequence[Path | str]
) -> list[Susceptibility | str]:
    """Rate each outline on the settings' map, or say why it cannot be rated."""
    sampler = _Sampler(settings)
    shapes = read_outlines(outlines, sampler.grid.crs)
    west, _, _, north = np.nan_to_num(shapely.bounds(shapes)).T
    rows, columns, _ = sampler.grid.cells(west, north + sampler.reach_m / sampler.unit_m[1])
    found: list[Susceptibility | str] = [""] * len(shapes)
    # Neighbours share one reading of the map, and all share one start of GDAL.
    with rasterio.Env():
        for number in np.lexsort((columns, rows // TILE_CELLS)):
            try:
                found[number] = sampler.rate(shapes[number])
            except InputError as error:
                found[number] = str(error)
    return found


class _Sampler:
    """Rates one shape after another, and keeps the part of the map that it read last."""

    def __init__(self, settings: SusceptibilitySettings) -> None:
        assert settings.map
        self.map, self.buffer_m = SusceptibilityMap.open(settings.map), settings.buffer_m
        self.grid = self.map.grid
        self.dem = settings.dem and Dem.open(settings.dem, settings.elevation_unit)
        if settings.dem:
            require_overlap(settings.dem, self.grid)
        east_m, north_m = self.grid.middle_spacing_m
        self.cell_m = north_m, east_m
        self.unit_m = np.array([east_m / self.grid.transform.a, north_m / -self.grid.transform.e])
        self.margin = max(self.grid.radius_cells(ABOVE_M)) + 1 if self.dem else 0
        self.reach_m = self.buffer_m + self.margin * 2 * north_m  # of what is read, beyond a shape
        self.edge = shapely.box(*self.grid.bounds)
        self._kept_window, self._kept = Window(0, 0, 0, 0), np.empty((2, 0, 0), np.float32)

    def rate(self, shape: shapely.Geometry) -> Susceptibility:
        """Rate a shape that is in the map's coordinates."""
        footprint = self._widened(shape)
        windows = self._windows_under(footprint)
        stride = 1 + sum(w.height * w.width for w in windows) // _MOST_CELLS
        kept, worst, cells, mapped, high = [], [], 0, 0, 0
        for window in windows:
            index, inside = self._ground(shape, footprint, window)
            rows, columns = np.nonzero(inside & ~np.isnan(index))
            found = np.empty(len(rows), _CELL)
            found["index"] = index[rows, columns]
            found["row"], found["column"] = rows + window.row_off, columns + window.col_off
            kept.append(found["index"][::stride].copy())
            worst.append(self._worst_apart(found))
            cells, mapped = cells + int(inside.sum()), mapped + len(found)
            high += int(np.sum(classify(found["index"], self.map.breaks) >= HIGH))
        if not mapped:
            cure = "Check its coordinates, or give it a map that covers it."
            raise InputError(self.map.path, "it has no value at this place", cure)
        ordered = np.sort(np.concatenate(kept))
        own = ordered[int(len(ordered) * (1 - WORST_SHARE))]
        spots = self._worst_apart(np.concatenate(worst))
        lons, lats = np.round(self.grid.lonlat(spots["row"], spots["column"]), 6).tolist()
        indices = np.append(own, spots["index"])
        classes = classify(indices, self.map.breaks).astype(int).tolist()
        rounded = indices.astype(float).round(6).tolist()
        on_grid = shapely.clip_by_rect(footprint, *self.grid.bounds)
        return Susceptibility(
            rounded[0],
            classes[0],
            tuple(map(SusceptibilityPeak, rounded[1:], classes[1:], lats, lons)),
            high / mapped,
            mapped / cells * (on_grid.area / footprint.area if footprint.area else 1),
            verdict=self.map.verdict,
        )

    def _widened(self, shape: shapely.Geometry) -> shapely.Geometry:
        """The shape with its points and lines widened by the buffer."""
        if not self.buffer_m:
            return shape
        parts = shapely.get_parts(shape)
        wide = shapely.buffer(shapely.transform(parts, lambda xy: xy * self.unit_m), self.buffer_m)
        wide = shapely.transform(wide, lambda metres: metres / self.unit_m)
        parts = np.where(shapely.area(parts) > 0, parts, wide)
        return parts[0] if len(parts) == 1 else shapely.union_all(parts)

    def _windows_under(self, footprint: shapely.Geometry) -> list[Window]:
        """Cut the cells that a place may count into windows, leaving out those far from it."""
        if not footprint.intersects(self.edge):
            return []
        box = _padded(self.grid.window_over(*footprint.bounds), self.margin)
        box = box.crop(self.grid.height, self.grid.width)
        windows = [
            Window(box.col_off + w.col_off, box.row_off + w.row_off, w.width, w.height)
            for w in self.grid.window(box).tiles(TILE_CELLS)
        ]
        if len(windows) == 1:
            return windows
        boxes = [shapely.box(*self.grid.window(window, self.margin).bounds) for window in windows]
        return [w for w, box in zip(windows, boxes, strict=True) if footprint.intersects(box)]

    def _ground(
        self, shape: shapely.Geometry, footprint: shapely.Geometry, window: Window
    ) -> tuple[Layer, NDArray[np.bool_]]:
        """The index in a window, and which of its cells are on, around or above a place."""
        padded = _padded(window, self.margin)
        tile, (index, height_m) = self.grid.window(padded), self._read(padded)
        inside = _touched(footprint, tile)
        if self.dem and (own := _touched(shape, tile)).any():
            away_m, nearest = distance_transform_edt(~own, self.cell_m, return_indices=True)
            rise_m = height_m - height_m[tuple(nearest)]
            inside |= (away_m <= ABOVE_M) & (rise_m >= away_m * np.tan(np.radians(ABOVE_DEGREES)))
        core = Window(self.margin, self.margin, window.width, window.height).toslices()
        return index[core], inside[core]

    def _read(self, window: Window) -> NDArray[np.float32]:
        """The index and the height in a window, from the part last read if that holds it."""
        kept = self._kept_window
        top, left = window.row_off - kept.row_off, window.col_off - kept.col_off
        found = self._kept[:, top : top + window.height, left : left + window.width]
        if min(top, left) >= 0 and found.shape[1:] == (window.height, window.width):
            return found
        # Places come from west to east, in bands of a tile's height.
        above, slack = window.row_off % TILE_CELLS, TILE_CELLS // 8
        size = window.width + TILE_CELLS, window.height + TILE_CELLS
        wider = _padded(Window(window.col_off, window.row_off - above, *size), slack)
        try:
            self._kept_window, self._kept = wider, self._layers(wider)
        except InputError:  # a bad cell spoils only the places that lie by it
            return self._layers(window)
        return self._read(window)

    def _layers(self, window: Window) -> NDArray[np.float32]:
        tile = self.grid.window(window)
        index = self.map.read(tile)[0]
        return np.stack([index, self.dem.surface(tile).elevation_m if self.dem else index])

    def _worst_apart(self, cells: NDArray) -> NDArray:
        """The worst cell, then the worst that is well away from it, and so on."""
        chosen: list[np.void] = []
        while len(cells) and len(chosen) < SPOTS:
            chosen.append(worst := cells[cells["index"].argmax()])
            down, across = cells["row"] - worst["row"], cells["column"] - worst["column"]
            cells = cells[np.hypot(down * self.cell_m[0], across * self.cell_m[1]) >= SPOTS_APART_M]
        return np.array(chosen, _CELL)


def _padded(window: Window, cells: int) -> Window:
    left, top, width, height = window.flatten()
    return Window(left - cells, top - cells, width + 2 * cells, height + 2 * cells)


def _touched(shape: shapely.Geometry, tile: RasterGrid) -> NDArray[np.bool_]:
    burnt = features.rasterize(
        [shape], tile.shape, transform=tile.transform, all_touched=True, dtype="uint8"
    )
    return burnt > 0
