"""Any vector layer or table, as a table with a shape in degrees for each row."""

import json
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.config.layers import LayerFormat
from warnd.core.errors import InputError, require_extra
from warnd.ingest.layers.shapes import Kind, Points, Shape, points_at
from warnd.ingest.tables.cells import Column
from warnd.ingest.tables.contents import is_json, read_content, unpacked
from warnd.ingest.tables.coordinates import to_degrees
from warnd.ingest.tables.table import Table, read_table
from warnd.ingest.tables.workbook import is_workbook

MAX_GEOJSON_BYTES = 128 * 2**20
_GEOJSON_SUFFIXES = (".geojson", ".json")
_GDAL_SUFFIXES = (".gpkg", ".shp", ".zip", ".fgb", ".kml", ".kmz", ".gml", ".gdb", ".tab", ".gpx")
_LAYER_NAME = "|layername="  # as QGIS names one layer of a file
_FEATURE = re.compile(rb'"type"\s*:\s*"Feature')
_WGS84 = re.compile(r".*\b(CRS84|4326)")
_LONGEST_EDGE = 1_000  # metres or feet: a longer straight edge would be a curve in degrees
_MISSHAPEN = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)
_EXPORT = "Export it again as GeoJSON or GeoPackage."


class FeatureTable(Table):
    """A layer's attribute table, whose rows are not lines of a file."""

    def where(self, row: int) -> str:
        """Name a row's file and feature, for a message."""
        return f"{self.name}, feature {self.lines[row]}"


class Layer(NamedTuple):
    """A table, and the shape of each of its rows that has one."""

    table: Table
    shapes: list[Shape | None]


def read_layer(
    path: Path,
    form: LayerFormat,
    expect: Iterable[str] = (),
    prefix: str = "layer_",
    lenient: bool = False,
) -> Layer:
    """Read a layer or a table. A table's columns of coordinates are left to the caller.

    `prefix` begins the names of the settings `crs` and `encoding`, for a message. If `lenient`,
    a shape that is broken or off the Earth becomes None, so long as no more are so than are sound.
    """
    crs_setting = f"{prefix}crs"
    file, _, part = str(path).partition(_LAYER_NAME)
    suffix, part, crs = Path(file).suffix.lower(), part or form.sheet or "", form.crs
    if suffix in _GDAL_SUFFIXES:
        shapes, columns, stated = read_with_gdal(path, part)
        if not (stated or crs):
            cure = f"A shapefile needs its .prj file beside it. Or else set {crs_setting}."
            raise InputError(path, "it has no coordinate system", cure)
        table, geometries = _table_of(path, columns, len(shapes)), _as_geojson(shapes)
    elif _is_geojson(content := read_content(Path(file)), suffix):
        encoding = _encoding_of(content, form, path, prefix)
        table, geometries, stated = _read_geojson(path, content, encoding)
    else:
        encoding = _encoding_of(content, form, path, prefix)
        named = (*expect, *filter(None, (form.lat_column, form.lon_column, form.point_column)))
        table = read_table(
            Path(file),
            encoding=encoding,
            sheet=part or None,
            rows_at=form.rows_at,
            expect=named,
            content=content,
        )
        geometries, stated = _geometries_in(table), None
    layer = Layer(table, _shapes(geometries, table, lenient))
    if suffix in _GEOJSON_SUFFIXES and all(map(_is_on_earth, layer.shapes)):
        crs = None  # GeoJSON is in degrees by its standard, whatever the other layer is in
    return _in_degrees(layer, stated or crs, crs_setting, lenient)


def _is_geojson(content: bytes, suffix: str) -> bool:
    return suffix == ".geojson" or (is_json(content) and bool(_FEATURE.search(content)))


def _encoding_of(content: bytes, form: LayerFormat, path: Path, prefix: str) -> str:
    """Choose UTF-8 if the text is that, as one setting may serve several files, or else its own."""
    content = unpacked(content, str(path))
    for encoding in ("utf-8-sig", form.encoding):
        with suppress(UnicodeError):
            if is_workbook(content) or content.decode(encoding).count("\0", 0, 40) < 5:
                return encoding
    cure = f'Save it as UTF-8, or set {prefix}encoding, as in "cp1252" or "utf-16".'
    raise InputError(path, f"this is not {form.encoding.removesuffix('-sig')} text", cure)


def _read_geojson(path: Path, content: bytes, encoding: str) -> tuple[Table, list[Any], str | None]:
    if len(content) > MAX_GEOJSON_BYTES:
        cause = f"larger than the limit of {MAX_GEOJSON_BYTES >> 20} MiB"
        raise InputError(path, cause, "Simplify its shapes, or export it as GeoPackage.")
    try:
        layer = json.loads(content.decode(encoding), object_hook=_compact)
        features = [layer] if layer["type"] == "Feature" else layer["features"]
        rows = [_own_id(feature) | (feature.get("properties") or {}) for feature in features]
        stated = layer.get("crs") and str(layer["crs"]["properties"]["name"])
    except json.JSONDecodeError as error:
        where = f"{path}, line {error.lineno}"
        raise InputError(where, f"not GeoJSON: {error.msg}", _EXPORT) from None
    except _MISSHAPEN:
        raise InputError(path, "not a GeoJSON collection of features", _EXPORT) from None
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: [row.get(name) for row in rows] for name in names}
    return _table_of(path, columns, len(rows)), [one.get("geometry") for one in features], stated


def _compact(member: dict[str, Any]) -> Any:
    """Turn a geometry into arrays as soon as it is parsed, as lists take eight times the memory."""
    if member.keys() == {"type", "coordinates"}:
        with suppress(*_MISSHAPEN):  # it is tried again, when its feature can be named
            return Shape.of(member)
    return member


def _own_id(feature: dict[str, Any]) -> dict[str, Any]:
    """Give a feature's id as a column. A number is often only its place in the file: a `fid`."""
    if (own := feature.get("id")) is None or "id" in map(
        str.lower, feature.get("properties") or ()
    ):
        return {}
    return {"fid" if str(own).isdigit() else "id": own}


def read_with_gdal(
    path: Path, layer: str | None = None
) -> tuple[NDArray, dict[str, NDArray], str | None]:
    """Read a layer's shapely shapes, its columns, and the coordinate system that it states."""
    require_extra("research", "pyogrio", "shapely")
    import pyogrio
    import shapely
    from pyogrio.errors import DataLayerError, DataSourceError

    file, _, wanted = str(path).partition(_LAYER_NAME)
    wanted = wanted or layer or ""
    try:
        names = [name for name, kind in pyogrio.list_layers(file) if kind]
        if wanted not in names and (wanted or len(names) != 1):
            listed = f": {', '.join(names)}" if names else ""
            cure = f'Name one, as in "{Path(file).name}{_LAYER_NAME}{names[0]}".' if names else ""
            raise InputError(path, f"it has {len(names)} layers{listed}", cure or _EXPORT)
        layer = wanted or names[0]
        with warnings.catch_warnings(action="ignore"):
            about, fids, shapes, values = pyogrio.raw.read(
                file, layer=layer, force_2d=True, return_fids=True
            )
            fid_column = pyogrio.read_info(file, layer=layer)["fid_column"]
    except (DataSourceError, DataLayerError) as error:
        cause = f"not a readable vector layer: {str(error).partition(';')[0]}"
        raise InputError(path, cause, _EXPORT) from None
    columns = dict(zip(about["fields"], values, strict=True))
    columns |= {fid_column: fids} if fid_column and fid_column not in columns else {}
    return shapely.from_wkb(shapes, on_invalid="fix"), columns, about["crs"]


def _as_geojson(shapes: NDArray) -> list[Any]:
    import shapely

    return [text and json.loads(text) for text in shapely.to_geojson(shapes)]


def _table_of(path: Path, columns: Mapping[str, Sequence | NDArray], count: int) -> Table:
    if not count:  # as a failed export, or a forgotten filter, leaves it
        raise InputError(path, "it has no features", _EXPORT)
    texts = [Column.of(list(map(_text, cells))).trimmed() for cells in columns.values()]
    return FeatureTable(str(path), list(columns), texts, np.arange(count, dtype=np.int32) + 1)


def _text(value: Any) -> str:
    """Write a value as a table's cell would hold it."""
    if isinstance(value, list | np.ndarray):
        return "|".join(map(_text, value))
    if value is None or value != value:
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def _geometries_in(table: Table) -> list[Any]:
    """Read a table's column of WKT, if it has one."""
    if column := table.find("wkt"):
        require_extra("research", "shapely")
        import shapely

        texts = table.texts(column)
        shapes = shapely.from_wkt(texts, on_invalid="ignore")
        table.refuse(column, shapely.is_missing(shapes) & (texts != ""), "WKT", _EXPORT)
        del table.columns[table.header.index(column)], table.header[table.header.index(column)]
        return _as_geojson(shapes)
    return [None] * len(table)


def _shapes(geometries: list[Any], table: Table, lenient: bool) -> list[Shape | None]:
    shapes: list[Shape | None] = [None] * len(geometries)
    broken = []
    for row, geometry in enumerate(geometries):
        try:
            shapes[row] = Shape.of(geometry)
        except _MISSHAPEN:
            broken.append(row)
    if _too_many(broken, shapes, lenient):
        cause = "its geometry is not a point, a line or a polygon"
        raise InputError(table.where(broken[0]), cause, "Draw it again, or delete it.")
    return shapes


def _too_many(faulty: list[int], sound: list[Shape | None], lenient: bool) -> bool:
    return len(faulty) > (sum(map(bool, sound)) if lenient else 0)


def _in_degrees(layer: Layer, crs: str | None, crs_setting: str, lenient: bool) -> Layer:
    """Move a layer's shapes from `crs` to WGS 84, and refuse any that is then off the Earth."""
    table, shapes = layer
    if crs and any(shapes) and not _WGS84.fullmatch(crs):
        shapes = _reprojected(shapes, crs, table.name, crs_setting)
    off_earth = [row for row, shape in enumerate(shapes) if not _is_on_earth(shape)]
    for row in off_earth:
        shapes[row] = None
    if _too_many(off_earth, shapes, lenient):
        cure = (
            "Check that x and y are not swapped, and export it with its coordinate system. "
            f'If it states none, set {crs_setting}, as in "EPSG:32632".'
        )
        raise InputError(table.where(off_earth[0]), "it is not at a longitude and latitude", cure)
    return Layer(
        table, [s.moved(_unbroken) if s and s.kind == Kind.LineString else s for s in shapes]
    )


def _is_on_earth(shape: Shape | None) -> bool:
    return not shape or all((abs(run) <= (360, 90)).all() for run in shape.runs)


def _reprojected(
    shapes: list[Shape | None], crs: str, name: str, crs_setting: str
) -> list[Shape | None]:
    transform = to_degrees(crs, name, crs_setting)

    def move(run: Points) -> Points:
        return _unbroken(np.column_stack(transform(*_with_short_edges(run).T.tolist())))

    with np.errstate(invalid="ignore", over="ignore"):
        return [shape and shape.moved(move) for shape in shapes]


def _with_short_edges(run: Points) -> Points:
    lengths = np.hypot(*(run[1:] - run[:-1]).T)
    if not (lengths > _LONGEST_EDGE).any():
        return run
    counts = np.clip(np.ceil(lengths / _LONGEST_EDGE), 1, 100).astype(int)
    along = np.append(0, np.cumsum(counts))
    return points_at(run, along, np.arange(along[-1] + 1))


def _unbroken(run: Points) -> Points:
    """Let longitudes run on past 180 degrees, where a line crosses it."""
    if np.ptp(run[:, 0]) < 180:
        return run
    return np.column_stack([np.unwrap(run[:, 0], period=360), run[:, 1]])
