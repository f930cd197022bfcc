"""Read raster layers, on their own grid or on another. No-data is always NaN."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
from numpy.typing import ArrayLike, NDArray
from rasterio import warp
from rasterio.crs import CRS
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning
from rasterio.io import DatasetReader
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from warnd.core.errors import InputError
from warnd.maps.terrain.grid import WGS84, RasterGrid, reproject_points

Layer = NDArray[np.float32]
_ROUTING_BYTES_A_CELL = 70
_MEMORY_BYTES = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
MAX_CELLS_IN_MEMORY = min(100_000_000, _MEMORY_BYTES // _ROUTING_BYTES_A_CELL)
# GDAL would otherwise keep a twentieth of the machine's memory in blocks.
GDAL_CACHE_BYTES = 32 * 2**20
_USUAL_NO_DATA = (-9999, -32767, -32768, -99999)
TILE_CELLS = 512  # along a side

# Such a file is refused by name instead.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


@contextmanager
def open_raster(path: Path) -> Iterator[DatasetReader]:
    """Open a raster of one band; any fault in reading it is reported by the file's name."""
    try:
        with rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES), rasterio.open(path) as source:
            if source.count != 1:
                raise InputError(
                    path, f"it has {source.count} bands", "Save the one you mean as its own file."
                )
            if not source.crs or source.transform.is_identity:
                raise InputError(
                    path, "it has no coordinate system", "Assign the right one in a GIS, and save."
                )
            yield source
    except Exception as error:
        if not type(error).__module__.startswith("rasterio"):  # GDAL's have no public class
            raise
        cause = f"not a readable raster: {error.__cause__ or error}"
        raise InputError(path, cause, "Export it as a GeoTIFF.") from None


def read_grid(path: Path) -> RasterGrid:
    """Read where a raster's cells are. One that is rotated or misplaced is refused."""
    with open_raster(path) as source:
        step = source.transform
        if step.b or step.d or step.a <= 0 or step.e >= 0:
            raise InputError(
                path, "its grid is rotated or flipped", "Warp it in a GIS so that north is up."
            )
        _, south, _, north = source.bounds
        if source.crs.is_geographic and max(abs(south), abs(north)) > 90 - step.e:
            raise InputError(
                path,
                "its coordinate system is in degrees, but its coordinates are not",
                "Assign the right one in a GIS, and save.",
            )
        return RasterGrid(source.crs, step, source.height, source.width, str(path))


def require_fits_memory(grid: RasterGrid, step: str) -> None:
    """Refuse a grid that is too large for a step that needs all its cells at once."""
    if grid.height * grid.width > MAX_CELLS_IN_MEMORY:
        raise InputError(
            grid.name,
            f"it has {grid.height * grid.width:,} cells, and {step} needs them all at once: "
            f"the limit is {MAX_CELLS_IN_MEMORY:,}",
            "Cut it along watersheds, or use larger cells.",
        )


def read_layer(path: Path, grid: RasterGrid, resampling: str = "bilinear") -> Layer:
    """Read a raster onto `grid`, with NaN where it has nothing. Use "nearest" for class codes.

    By default it is interpolated onto smaller cells, and averaged into larger ones.
    """
    require_fits_memory(grid, "reading it whole")
    with open_raster(path) as source:
        window = _aligned_window(source, grid)
        values = _read_padded(source, window) if window else _warp(source, grid, resampling)
        values[np.isinf(values)] = np.nan
        _refuse_undeclared_no_data(path, values)
        if (source.scales[0], source.offsets[0]) != (1, 0):
            values = values * np.float32(source.scales[0]) + np.float32(source.offsets[0])
        return values


def _aligned_window(source: DatasetReader, grid: RasterGrid) -> Window | None:
    """Where `grid` lies in the source, if their cells coincide."""
    ours, theirs = grid.transform, source.transform
    if theirs.b or theirs.d or source.crs != grid.crs:
        return None
    offsets = np.array([(ours.c - theirs.c) / theirs.a, (ours.f - theirs.f) / theirs.e])
    drift = np.array([ours.a / theirs.a - 1, ours.e / theirs.e - 1]) * max(grid.shape)
    if np.abs([*(offsets - offsets.round()), *drift]).max() > 1e-3:
        return None
    return Window(round(offsets[0]), round(offsets[1]), grid.width, grid.height)


def _read_padded(source: DatasetReader, window: Window) -> Layer:
    values = np.full((window.height, window.width), np.nan, np.float32)
    inner = window.crop(source.height, source.width)
    if inner.height and inner.width:
        top, left = inner.row_off - window.row_off, inner.col_off - window.col_off
        part = values[top : top + inner.height, left : left + inner.width]
        part[:] = source.read(1, window=inner, out_dtype="float32")
        if source.nodata is None or not np.isnan(source.nodata):
            part[source.read_masks(1, window=inner) == 0] = np.nan
    return values


def _warp(source: DatasetReader, grid: RasterGrid, resampling: str) -> Layer:
    if resampling == "bilinear" and _cells_in_a_cell(source, grid.whole or grid) > 1.2:
        resampling = "average"
    with WarpedVRT(
        source,
        crs=grid.crs,
        transform=grid.transform,
        height=grid.height,
        width=grid.width,
        resampling=Resampling[resampling],
        src_nodata=source.nodata,
        nodata=np.nan,
        dtype="float32",
        tolerance=1e-4,
        # Left to itself, GDAL sizes its kernel for each tile afresh, which leaves seams.
        XSCALE=1,
        YSCALE=1,
    ) as warped:
        return warped.read(1)


def _cells_in_a_cell(source: DatasetReader, grid: RasterGrid) -> float:
    corners = grid.xy(grid.height // 2 + np.array([0, 1, 0]), grid.width // 2 + np.array([0, 0, 1]))
    x, y = reproject_points(grid.crs, source.crs, *corners)
    return abs(np.linalg.det([x[1:] - x[0], y[1:] - y[0]]) / source.transform.determinant)


def _refuse_undeclared_no_data(path: Path, values: Layer) -> None:
    lowest, highest = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if lowest in _USUAL_NO_DATA or lowest < -1e30 or highest > 1e30:
        raise InputError(
            path,
            f"it holds {highest if highest > 1e30 else lowest:g}, "
            "which looks like no-data but is not declared so",
            "Set it as the file's no-data value (in QGIS: Raster, Conversion, Translate).",
        )


def require_overlap(path: Path, grid: RasterGrid) -> None:
    """Refuse a layer that lies somewhere else."""
    with open_raster(path) as source:
        west, south, east, north = warp.transform_bounds(grid.crs, source.crs, *grid.bounds)
        left, bottom, right, top = source.bounds
    apart_x = west <= east and (east <= min(left, right) or west >= max(left, right))
    if apart_x or north <= min(bottom, top) or south >= max(bottom, top):
        raise InputError(
            path, f"it does not overlap {grid.name}", "Check the coordinate systems of both."
        )


def sample_layer(path: Path, x: ArrayLike, y: ArrayLike, crs: CRS = WGS84) -> Layer:
    """Read the value of the cell under each point, opening only the tiles that hold one."""
    grid = read_grid(path)
    rows, columns, inside = grid.locate(crs, x, y)
    values = np.full(rows.shape, np.nan, np.float32)
    corners = np.stack([rows, columns], axis=-1) // TILE_CELLS * TILE_CELLS
    for top, left in np.unique(corners[inside], axis=0).tolist():
        here = inside & (corners == (top, left)).all(axis=-1)
        tile = read_layer(path, grid.window(Window(left, top, TILE_CELLS, TILE_CELLS)))
        values[here] = tile[rows[here] - top, columns[here] - left]
    return values
