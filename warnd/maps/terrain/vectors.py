"""Points, lines and polygons from GeoJSON, GeoPackage, shapefile or a table."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio import features
from rasterio.crs import CRS
from rasterio.errors import CRSError

from warnd.config.inventory import InventoryFile
from warnd.config.layers import LayerFormat
from warnd.core.errors import InputError
from warnd.maps.terrain.grid import WGS84, Floats, RasterGrid, reproject_points

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
VECTOR_SUFFIXES = (".geojson", ".json", ".gpkg", ".shp", ".fgb", ".kml", ".zip", *TABLE_SUFFIXES)
_SHAPE_COLUMNS = ("wkt", "geometry")
# Straight lines in one system are curves in another, so long ones are cut up first.
_LONGEST_EDGE_DEG, _LONGEST_EDGE_UNITS = 0.01, 1_000


@dataclass(frozen=True)
class Vectors:
    """The features that have a shape, in the file's order, and their other columns."""

    path: Path
    shapes: NDArray[np.object_]
    fields: dict[str, NDArray]
    unplaced: int = 0  # features that were left out, as they have no shape


def is_vector(path: Path) -> bool:
    """Whether a file's suffix is that of a vector layer or a table, not of a raster."""
    return path.suffix.lower() in VECTOR_SUFFIXES


def read_vectors(source: Path | InventoryFile, crs: CRS) -> Vectors:
    """Read a layer into the coordinates of `crs`. A table's `x` and `y` are taken to be so."""
    path = Path(str(source))
    shapes, fields, stated = read_as_written(source, crs)
    present = ~shapely.is_missing(shapes) & ~shapely.is_empty(shapes)
    shapes = reprojected(shapes[present], stated, crs, path)
    fields = {name: values[present] for name, values in fields.items()}
    return Vectors(path, shapes, fields, int((~present).sum()))


def read_as_written(
    source: Path | InventoryFile, crs: CRS
) -> tuple[NDArray, dict[str, NDArray], CRS]:
    """Read every feature's shape, even a missing one, with the columns and the layer's system."""
    path = Path(str(source))
    form = source.form if isinstance(source, InventoryFile) else None
    with source.explaining() if isinstance(source, InventoryFile) else nullcontext():
        is_table = path.suffix.lower() in TABLE_SUFFIXES
        shapes, fields, stated = (
            _read_rows(path, crs, form) if is_table else _read_features(path, form)
        )
    if (shapely.is_missing(shapes) | shapely.is_empty(shapes)).all():
        raise InputError(path, "it has no points, lines or polygons", "Check the export.")
    return shapes, fields, stated


def _read_features(path: Path, form: LayerFormat | None) -> tuple[NDArray, dict[str, NDArray], CRS]:
    from warnd.ingest.layers.reader import read_with_gdal

    shapes, fields, crs = read_with_gdal(path, form.sheet if form else None)
    if not (crs := crs or (form.crs if form else None)):
        raise InputError(
            path,
            "it has no coordinate system",
            "Assign the right one in a GIS; a shapefile needs its .prj file beside it.",
        )
    return shapes, fields, _crs(crs, path)


def _read_rows(
    path: Path, crs: CRS, inventory: LayerFormat | None
) -> tuple[NDArray, dict[str, NDArray], CRS]:
    """Read a table. An `inventory` has settings, and may have rows with no usable place."""
    from warnd.ingest.tables import coordinates
    from warnd.ingest.tables.table import find_axis, read_table

    form, names = inventory or LayerFormat(), coordinates.SettingNames()
    table = read_table(path, encoding=form.encoding, sheet=form.sheet)
    fields = {str(name): column.to_numpy() for name, column in table.frame().items()}
    if column := table.find(*_SHAPE_COLUMNS):
        texts = table.texts(column)
        shapes = shapely.force_2d(shapely.from_wkt(texts, on_invalid="ignore"))
        for row in np.flatnonzero(shapely.is_missing(shapes) & (texts != "")).tolist():
            raise InputError(table.where(row), f"{column} is not WKT", "Mend or clear that cell.")
        return shapes, fields, _crs(form.crs, path) if form.crs else _degrees_or(crs, shapes)
    x, y, _, columns = found = coordinates.read_coordinates(table, form, names, projected=True)
    if inventory and not columns:
        coordinates.refuse_unread_places(table, form, names)
    if not columns:
        how = "Set lat_column and lon_column" if inventory else "Name them lat and lon, or x and y"
        cure = f"{how}. {table.list_columns()}"
        raise InputError(path, "it has no columns of coordinates", cure)
    if not inventory:
        coordinates.refuse_unusable(table, found, names._replace(crs=""))
    shapes = shapely.points(x, y)
    shapes[np.isnan(x)] = None
    if form.crs and not _could_be_degrees(shapes):
        return shapes, fields, _crs(form.crs, path)
    return shapes, fields, WGS84 if find_axis(table, "lat") in columns else _degrees_or(crs, shapes)


def _crs(name: str, path: Path) -> CRS:
    try:
        return CRS.from_user_input(name)
    except CRSError:
        cause = f'its coordinate system is unknown: "{name}"'
        raise InputError(path, cause, 'Give it one such as "EPSG:32632".') from None


def _could_be_degrees(shapes: NDArray) -> bool:
    return bool((np.abs(shapely.get_coordinates(shapes)) <= (360, 90)).all())


def _degrees_or(crs: CRS, shapes: NDArray) -> CRS:
    return WGS84 if crs.is_projected and _could_be_degrees(shapes) else crs


def reprojected(shapes: NDArray, source: CRS, target: CRS, path: Path | str) -> NDArray:
    """Convert shapes to another coordinate system, and mend any that are not valid."""

    def move(points: Floats) -> Floats:
        moved = np.column_stack(reproject_points(source, target, *points.T))
        if not np.isfinite(moved).all():
            raise InputError(
                path,
                "some of its coordinates cannot be placed on the map",
                "Check its coordinate system, and clip it to the area.",
            )
        return moved

    if source.is_geographic and not _could_be_degrees(shapes):
        raise InputError(
            path,
            "its coordinates should be longitude and latitude in degrees, but are too large",
            "Check that the two are not swapped, or export it again in EPSG:4326.",
        )
    if source != target:
        longest = _LONGEST_EDGE_DEG if source.is_geographic else _LONGEST_EDGE_UNITS
        shapes = shapely.segmentize(shapes, longest)
    return shapely.make_valid(shapely.transform(shapes, move))


def read_outlines(outlines: Sequence[Path | str], crs: CRS) -> NDArray[np.object_]:
    """Give one shape in `crs` for each outline, which is a file or the text of a GeoJSON geometry.

    Text that is too far away to be placed gives an empty shape.
    """
    shapes = shapely.from_geojson([one if isinstance(one, str) else None for one in outlines])
    try:
        shapes = reprojected(shapes, WGS84, crs, "an outline")
    except InputError:
        half = len(outlines) // 2
        if not half:
            return np.array([shapely.Point()])
        return np.append(read_outlines(outlines[:half], crs), read_outlines(outlines[half:], crs))
    for number, outline in enumerate(outlines):
        if isinstance(outline, Path):
            shapes[number] = shapely.geometrycollections(read_vectors(outline, crs).shapes)
    return shapes


def read_vectors_on(source: Path | InventoryFile, grid: RasterGrid) -> Vectors:
    """Read a layer into a grid's coordinates, and refuse it if none of it is on the grid."""
    layer = read_vectors(source, grid.crs)
    if not shapely.intersects(layer.shapes, shapely.box(*grid.bounds)).any():
        raise InputError(
            layer.path,
            f"none of its {len(layer.shapes):,} features is on {grid.name}",
            "Check the coordinate systems of both, and that x and y are not swapped.",
        )
    return layer


def burn(shapes: NDArray, grid: RasterGrid, all_touched: bool = False) -> NDArray[np.int32]:
    """Give the index of the shape over each cell's centre, or -1.

    Lines take the cells that they cross, and a polygon too small to hold a centre takes one cell.
    """
    index = np.full(grid.shape, -1, np.int32)
    near = np.flatnonzero(shapely.intersects(shapely.envelope(shapes), shapely.box(*grid.bounds)))
    if near.size:
        inner = shapely.point_on_surface(shapes[near])
        rows, columns, inside = grid.cells(shapely.get_x(inner), shapely.get_y(inner))
        numbered = zip(shapes[near], near.tolist(), strict=True)
        features.rasterize(numbered, out=index, transform=grid.transform, all_touched=all_touched)
        missed = inside & (index[rows, columns] < 0)
        index[rows[missed], columns[missed]] = near[missed]
    return index
