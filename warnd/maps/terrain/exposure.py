"""Count the road, buildings and people near each site, from layers or a population raster."""

import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio.crs import CRS

from warnd.config.fields import suggest
from warnd.config.maps import ConsequenceSettings
from warnd.core.errors import InputError
from warnd.core.text import folded
from warnd.maps.consequence import Tally, parse_counts
from warnd.maps.terrain.grid import WGS84
from warnd.maps.terrain.raster import read_grid, sample_layer
from warnd.maps.terrain.vectors import Vectors, is_vector, read_outlines, read_vectors, reprojected

_PIECE_M = 20  # roads are counted in pieces no longer than this
_SAME_ROAD_M = 0.5  # lines this close are one road, drawn twice
_MOST_SAMPLES, _SAMPLES_AT_ONCE = 1_000_000, 100_000  # of a population raster
_NOT_NEAR = "it does not cover any of the sites", "Check its coordinate system."


class _Found(NamedTuple):
    """Things with an amount each, and each pair of a site and a thing that is near it."""

    amounts: NDArray[np.floating]
    sites: NDArray[np.int64]
    things: NDArray[np.int64]
    covered: NDArray[np.bool_]  # of each site: whether finding nothing means that nothing is there


def count_exposed(
    key: str, settings: ConsequenceSettings, outlines: Mapping[str, Path | str]
) -> Tally:
    """Tally "roads" in km, "buildings" or "people", for the sites with these outlines."""
    path, within_m = getattr(settings, key), settings.within_m
    shapes = _shapes(outlines, WGS84)
    lon_lat = shapely.get_coordinates(shapes)
    if not len(lon_lat):
        if path is None:
            return Tally([], {})
        raise InputError(path, "no site has a position", "Give them lat and lon.")
    lon, lat = np.quantile(lon_lat, 0.5, axis=0, method="lower")
    crs = CRS.from_dict(proj="aeqd", lon_0=lon, lat_0=lat, datum="WGS84", units="m")
    shapes = _shapes(outlines, crs)
    if path is None:
        found = _roads(shapes)[1]
    elif key == "people" and not is_vector(path):
        found = _people_on_raster(path, shapes, crs, within_m)
    else:
        found = _in_layer(key, read_vectors(path, crs), shapes, settings)
    return _tally(found, list(outlines))


def _shapes(outlines: Mapping[str, Path | str], crs: CRS) -> NDArray[np.object_]:
    """Each site's shape, which is empty if its own file cannot be read."""
    listed = np.array(list(outlines.values()), object)
    is_file = np.array([isinstance(outline, Path) for outline in listed], bool)
    shapes = np.full(len(listed), shapely.Point())
    shapes[~is_file] = read_outlines(listed[~is_file].tolist(), crs)
    for number in np.flatnonzero(is_file):
        with suppress(InputError):
            [shapes[number]] = read_outlines([listed[number]], crs)
    return shapes


def _roads(shapes: NDArray[np.object_]) -> tuple[NDArray[np.object_], _Found]:
    """Cut the shapes' lines into pieces, keeping one of any that coincide, and pair the two."""
    lines, owners = shapely.get_parts(shapes, return_index=True)
    lines, outer = shapely.get_parts(lines, return_index=True)  # a file's features have parts too
    is_line = shapely.get_dimensions(lines) == 1
    lines, owners = lines[is_line], owners[outer][is_line]
    points, line = shapely.get_coordinates(shapely.segmentize(lines, _PIECE_M), return_index=True)
    starts = np.flatnonzero(line[1:] == line[:-1])
    pieces = shapely.linestrings(np.stack([points[starts], points[starts + 1]], axis=1))
    strips = shapely.buffer(lines, _SAME_ROAD_M, quad_segs=2)
    on_line, piece = shapely.STRtree(pieces).query(strips, "covers")
    first_line = line[starts]
    np.minimum.at(first_line, piece, on_line)
    length_km = shapely.length(pieces) / 1_000 * (first_line == line[starts])
    has_line = np.isin(np.arange(len(shapes)), owners)
    return pieces, _Found(length_km, owners[on_line], piece, has_line)


def _in_layer(
    key: str, layer: Vectors, shapes: NDArray[np.object_], settings: ConsequenceSettings
) -> _Found:
    covered = ~shapely.is_empty(shapes)
    extent = shapely.box(*shapely.total_bounds(layer.shapes))
    if not shapely.dwithin(shapes, extent, settings.within_m + 10_000).any():
        raise InputError(layer.path, *_NOT_NEAR)
    things = layer.shapes
    amounts: NDArray[np.floating] = np.ones(len(things))
    if key == "people":
        amounts = _people_in_column(layer, settings.people_column)
    elif key == "roads":
        if not (shapely.get_dimensions(things) == 1).any():
            raise InputError(layer.path, "it has no lines", "Give the roads' centre lines.")
        near = shapely.STRtree(things).query(shapes, "dwithin", settings.within_m)[1]
        pieces, roads = _roads(things[np.unique(near)])
        things, amounts = shapely.centroid(pieces), roads.amounts
    sites, near = shapely.STRtree(things).query(shapes, "dwithin", settings.within_m)
    return _Found(amounts, sites, near, covered)


def _people_in_column(layer: Vectors, column: str) -> NDArray[np.floating]:
    for name, cells in layer.fields.items():
        if folded(name) == folded(column):
            if cells.dtype.kind not in "iuf":
                cells = np.array(parse_counts([str(cell) for cell in cells]))
            if np.isfinite(cells).any():
                return _counts(cells)
            raise InputError(layer.path, f'its column "{name}" has no numbers', "Fill it in.")
    cure = f"Name one as people_column.{suggest(column, layer.fields)}"
    raise InputError(layer.path, f'it has no column "{column}"', cure)


def _people_on_raster(path: Path, shapes: NDArray[np.object_], crs: CRS, within_m: float) -> _Found:
    """Cut the raster's cells small enough to follow the ground near each site, and pair the two."""
    grid, near = read_grid(path), shapely.buffer(shapes, within_m)
    areas = reprojected(near, crs, grid.crs, path)
    covered = shapely.intersects(areas, shapely.box(*grid.bounds))
    if not covered.any():
        raise InputError(path, *_NOT_NEAR)
    area_m2 = shapely.area(near[covered]).sum()
    cell_m2 = area_m2 / shapely.area(areas[covered]).sum() * abs(grid.transform.determinant)
    cuts = math.ceil(math.sqrt(cell_m2 / max((within_m / 5) ** 2, area_m2 / _MOST_SAMPLES)))
    fine, cells = grid.scaled(1 / cuts), []
    for area in areas[covered]:
        window = fine.window_over(*area.bounds).crop(fine.height, fine.width)
        rows, columns = np.mgrid[window.toslices()]
        inside = shapely.intersects_xy(area, *fine.xy(rows, columns))
        cells.append(rows[inside] * fine.width + columns[inside])
    sites = np.repeat(np.flatnonzero(covered), list(map(len, cells)))
    distinct, things = np.unique(np.concatenate(cells), return_inverse=True)
    chunks = np.array_split(distinct, 1 + len(distinct) // _SAMPLES_AT_ONCE)
    points = (fine.xy(*np.divmod(chunk, fine.width)) for chunk in chunks)
    people = np.concatenate([sample_layer(path, x, y, grid.crs) for x, y in points])
    return _Found(_counts(people) / cuts**2, sites, things, covered)


def _counts(values: NDArray) -> NDArray[np.floating]:
    """Take a blank, or a negative code for one, as nobody."""
    return np.where(np.isfinite(values) & (values > 0), values, 0.0)


def _tally(found: _Found, site_ids: list[str]) -> Tally:
    """Merge the things that are near the same sites into one part, as there may be millions."""
    # Two things have the same sum of their sites' random keys only if they have the same sites.
    keys = np.random.default_rng(0).integers(2**64, size=len(site_ids), dtype=np.uint64)
    sums = np.zeros(len(found.amounts), np.uint64)
    np.add.at(sums, found.things, keys[found.sites])
    distinct, part = np.unique(sums, return_inverse=True)
    parts_of: dict[str, list[int]] = {site_ids[n]: [] for n in np.flatnonzero(found.covered)}
    for pair in np.unique(found.sites * len(distinct) + part[found.things]).tolist():
        parts_of[site_ids[pair // len(distinct)]].append(pair % len(distinct))
    return Tally(np.bincount(part, found.amounts).tolist(), parts_of)
