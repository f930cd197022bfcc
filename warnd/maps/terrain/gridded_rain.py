"""Daily rain over an area, in millimetres, as days x rows x columns. NaN is missing."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from affine import Affine
from numpy.typing import ArrayLike, NDArray
from rasterio import warp

from warnd.config.feeds import Imerg, Network
from warnd.config.grids import GridSettings
from warnd.core.calendar import Calendar
from warnd.core.errors import InputError
from warnd.core.neighbours import find_neighbours, shares_of
from warnd.core.progress import progress_bar, tracked
from warnd.core.rain_limits import judge_rain
from warnd.core.readings import Quality, Readings, usable
from warnd.core.text import first_sentences
from warnd.core.times import day_number
from warnd.core.units import DAY_S, MINUTE_S, UM_PER_MM
from warnd.engine.series.rain_arrays import OBSERVED_SHARE
from warnd.ingest.feeds.cells import imerg_source
from warnd.ingest.feeds.contract import Problem, PullContext
from warnd.ingest.feeds.folders import matching_files
from warnd.ingest.feeds.new_files import FeedFolder
from warnd.ingest.grids.contents import Places
from warnd.ingest.grids.periods import DATE_IN_NAME
from warnd.ingest.grids.reader import SIDECAR_SUFFIXES, read_grid_file
from warnd.maps.terrain.grid import WGS84, RasterGrid
from warnd.maps.terrain.raster import Layer, read_grid, read_layer, require_overlap

RASTER_SUFFIXES = (".tif", ".tiff", ".asc", ".bil", ".img")
MAX_CELL_DAYS = 200_000_000
MOST_IN_A_DAY_MM = 2_000  # above the world record
_IMERG_GRID = RasterGrid(WGS84, Affine(0.1, 0, -180, 0, -0.1, 90), 1_800, 3_600)
_MOST_SAMPLED_CELLS = 90_000
_MOST_PROBLEMS = 5


@dataclass(frozen=True)
class GriddedRain:
    """The rain of some days in each cell of a grid, and what went wrong in reading it."""

    grid: RasterGrid
    days: Sequence[date]
    depth_mm: Layer
    partial: NDArray[np.bool_]  # where a depth is of only some of its day's hours
    problems: Sequence[str] = ()

    @property
    def unfinished(self) -> list[date]:
        """The days that are partial in some cell."""
        return [day for day, cells in zip(self.days, self.partial, strict=True) if cells.any()]


def read_rain_files(pattern: Path, area: RasterGrid, days: Sequence[date]) -> GriddedRain:
    """Read a raster for each day, with the date in its name; or IMERG's granules; or grids."""
    names = matching_files(pattern)
    rasters = [Path(name) for name in sorted(names) if name.lower().endswith(RASTER_SUFFIXES)]
    if not rasters:
        rain = read_imerg_rain(Imerg.model_validate({"path": pattern}), Network(), area, days)
        if rain.problems and np.isnan(rain.depth_mm).all():
            return read_grid_rain(GridSettings.model_validate({"path": pattern}), area, days)
        return rain
    files = _by_date(rasters)
    found = [day for day in days if day in files]
    if not found:
        cause = f"no file has a date from {days[0]} to {days[-1]} in its name"
        raise InputError(pattern, cause, "Name each day's raster as in rain_2024-01-31.tif.")
    require_overlap(files[found[-1]], area)
    grid = _part_over(read_grid(files[found[-1]]), area, len(days))
    depth_mm = np.full((len(days), *grid.shape), np.nan, np.float32)
    for day in tracked(found, "Reading rain", len(found)):
        depth_mm[days.index(day)] = _read_day(files[day], grid)
    return GriddedRain(grid, days, depth_mm, np.zeros(depth_mm.shape, bool))


def _by_date(paths: Sequence[Path]) -> dict[date, Path]:
    files: dict[date, Path] = {}
    for path in paths:
        if not (written := re.search(DATE_IN_NAME, path.name)):
            continue
        try:
            day = date(*map(int, written.groups()))
        except ValueError:
            raise InputError(path, f"{written[0]} is not a date", "Rename it.") from None
        if files.setdefault(day, path) != path:
            cure = "Give one raster a day. Or make them a [grids.NAME], and give --rain NAME."
            raise InputError(path, f"{files[day].name} is of {day} too", cure)
    return files


def _read_day(path: Path, grid: RasterGrid) -> Layer:
    depth_mm = read_layer(path, grid, "nearest")
    for value in depth_mm[(depth_mm < 0) | (depth_mm > MOST_IN_A_DAY_MM)][:1]:
        cause = f"it holds {value:g}, which is not a day's rain in millimetres"
        raise InputError(path, cause, "Rescale it, or declare that value as no-data.")
    return depth_mm


def _part_over(grid: RasterGrid, area: RasterGrid, days: int) -> RasterGrid:
    part = grid.window(grid.window_over(*warp.transform_bounds(area.crs, grid.crs, *area.bounds)))
    if not 0 < part.height * part.width * days <= MAX_CELL_DAYS:
        raise InputError(
            area.name,
            f"{days} days of rain over it pass the limit of {MAX_CELL_DAYS:,} values, "
            "or it crosses the 180th meridian",
            "Map it in parts.",
        )
    return part


def read_imerg_rain(
    settings: Imerg, network: Network, area: RasterGrid, days: Sequence[date]
) -> GriddedRain:
    """Read IMERG through the daemon's own feed, from the service or from files. Days are UTC."""
    from warnd.ingest.feeds.imerg import ImergFeed

    grid = _part_over(_IMERG_GRID, area, len(days))
    lons, lats = (axis.ravel().tolist() for axis in grid.xy(*np.indices(grid.shape)))
    places = {imerg_source(*place): place for place in zip(lats, lons, strict=True)}
    start_s = day_number(days[0]) * DAY_S
    found, problems = defaultdict(list), []
    with TemporaryDirectory() as cache, progress_bar("Reading IMERG") as show:
        context = PullContext(int(time.time()), {}, (start_s, start_s + len(days) * DAY_S), show)
        for batch in ImergFeed(settings, network, places, Path(cache)).pull(context):
            if isinstance(batch, Problem):
                problems.append(f"{batch.subject}: {batch.text}")
                continue
            for source, readings in batch.readings.items():
                found[source].append(readings[usable(readings)])
    depth_mm, covered = np.zeros((2, len(days), len(places)), np.float32)
    for cell, source in enumerate(places):
        if found[source]:
            depth_mm[:, cell], covered[:, cell] = _daily(found[source], start_s, len(days))
    return _gridded(grid, days, depth_mm, covered, problems)


def _gridded(
    grid: RasterGrid,
    days: Sequence[date],
    depth_mm: NDArray[np.floating],
    covered: NDArray[np.floating],
    problems: Sequence[str] = (),
) -> GriddedRain:
    """Lay days x cells out on their grid. `covered` is the share of each day that is known."""
    depth_mm = np.where(covered > 0, depth_mm, np.nan).astype(np.float32).reshape(-1, *grid.shape)
    partial = ((covered > 0) & (covered < 1)).reshape(depth_mm.shape)
    return GriddedRain(grid, days, depth_mm, partial, first_sentences(problems, _MOST_PROBLEMS))


def _daily(batches: Sequence[Readings], start_s: int, days: int) -> tuple[np.ndarray, np.ndarray]:
    """Each day's depth, from the best run of each half hour, and the share that is covered."""
    slots_a_day = 48
    slot_s = DAY_S // slots_a_day
    readings = np.concatenate(batches)
    slots_mm = np.full(days * slots_a_day, np.nan)
    for reading in readings[np.argsort(readings["rank"], kind="stable")]:
        first, count = (reading["start_s"] - start_s) // slot_s, reading["length_s"] // slot_s
        if first >= 0:
            slots_mm[first : first + count] = reading["value"] / UM_PER_MM / count
    by_day = slots_mm.reshape(days, slots_a_day)
    return np.nansum(by_day, axis=1), (~np.isnan(by_day)).mean(axis=1)


def read_grid_rain(settings: GridSettings, area: RasterGrid, days: Sequence[date]) -> GriddedRain:
    """Add up a folder of grids by the days of its time zone. The newest file has the last word."""
    grid, places = _sampled(area)
    edges_s = Calendar(settings.timezone).starts_s(day_number(days[0]), day_number(days[-1]))
    folder = FeedFolder(settings.path, SIDECAR_SUFFIXES)
    folder.look()
    files, problems = folder.files, list(map(str, folder.problems()))
    depth_mm, covered_s = np.zeros((2, len(days), len(places.lat)), np.float32)
    counted = np.zeros((edges_s[-1] - edges_s[0]) // MINUTE_S, bool)
    for name in tracked(reversed(files), "Reading rain", len(files)):
        try:
            rain = read_grid_file(Path(name), settings, places, (edges_s[0], edges_s[-1]))
        except InputError as error:
            problems.append(str(error))
            continue
        for start_s, end_s, mm in zip(*rain, strict=True):
            minutes = slice(*(np.array([start_s, end_s]) - edges_s[0]).clip(0) // MINUTE_S)
            day = np.searchsorted(edges_s, (start_s + end_s) // 2, "right") - 1
            known = (mm >= 0) & (judge_rain(end_s - start_s, mm * UM_PER_MM) < Quality.IMPOSSIBLE)
            if 0 <= day < len(days) and known.any() and not counted[minutes].any():
                counted[minutes] = True
                depth_mm[day] += np.where(known, mm, 0)
                covered_s[day] += known * (end_s - start_s)
    covered = covered_s / (OBSERVED_SHARE * np.diff(edges_s)[:, None])
    return _gridded(grid, days, depth_mm, covered, problems)


def interpolate_gauges(
    positions: ArrayLike,
    depth_mm: NDArray[np.floating],
    observed: NDArray[np.floating],
    area: RasterGrid,
    days: Sequence[date],
) -> GriddedRain:
    """Spread days x gauges over an area, with the weights of a site whose rain is "nearby".

    Gauges that saw only part of a day count only if they are wet, and where they add to the rain.
    """
    grid, places = _sampled(area)
    near = find_neighbours(np.column_stack([places.lat, places.lon]), positions)
    found_mm, covered = np.zeros((2, len(days), len(places.lat)), np.float32)
    for day, (mm, whole) in enumerate(zip(depth_mm, observed, strict=True)):
        for share, counts in (0.5, np.maximum(whole, mm > 0)), (1, whole):
            weights = shares_of(near.weight, near.km, counts[near.gauge] > 0)
            mean_mm, reached = (weights * mm[near.gauge]).sum(axis=1), weights.any(axis=1)
            found_mm[day], covered[day, reached] = np.maximum(found_mm[day], mean_mm), share
    return _gridded(grid, days, found_mm, covered)


def _sampled(area: RasterGrid) -> tuple[RasterGrid, Places]:
    """The area's own cells, or larger ones if it has too many, and their centres."""
    grid = area.scaled(math.ceil(math.sqrt(area.height * area.width / _MOST_SAMPLED_CELLS)))
    lon, lat = grid.lonlat(*np.indices(grid.shape))
    return grid, Places(lat.ravel(), lon.ravel())
