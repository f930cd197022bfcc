"""The sites of `sites_file`, which is a table or a layer of points, roads and polygons."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from warnd.config.settings import Settings
from warnd.core.errors import InputError
from warnd.ingest.layers.reader import read_layer
from warnd.ingest.layers.rows import Row, read_rows
from warnd.ingest.layers.sections import cut_road
from warnd.ingest.layers.shapes import Kind
from warnd.ingest.tables import coordinates

MAX_SECTIONS = 100_000
_SETTINGS = coordinates.SettingNames("lat", "lon", "point", "layer_crs", " under [site_columns]")


def read_sites(path: Path, settings: Settings | None = None) -> list[Row]:
    """Read each site's keys, for the settings to validate, and its shape."""
    settings = settings or Settings.model_validate({})
    columns = dict(settings.site_columns)
    places = {f"{key}_column": columns.pop(key) for key in ("lat", "lon", "point")}
    form = settings.layer_format.model_copy(update=places)
    expected = [*coordinates.EXPECTED, *(name or key for key, name in columns.items())]
    layer = read_layer(path, form, expected)
    points = coordinates.read_degrees(layer.table, form, _SETTINGS)
    unusable = points.unusable & np.array([not shape for shape in layer.shapes], bool)
    coordinates.refuse_unusable(layer.table, points._replace(unusable=unusable), _SETTINGS)
    if not (points.columns or any(layer.shapes)):
        coordinates.refuse_unread_places(layer.table, form, _SETTINGS)
    rows = list(read_rows(layer, columns, "site_columns", points))
    if settings.section_length_m:
        rows = list(_in_sections(rows, settings.section_length_m, path))
    firsts: dict[str, Row] = {}
    for row in rows:
        if (first := firsts.setdefault(row.keys["id"], row)) is not row:
            cause = f'the id "{row.keys["id"]}" is already on {first.where.rpartition(", ")[2]}'
            cure = "Give every site an id of its own, or name a column of ids in [site_columns]."
            if _is_road(row) and not settings.section_length_m:
                cure += " Lines may share an id once section_length_m is set."
            raise InputError(row.where, cause, cure)
    return list(map(_placed, rows))


def _is_road(row: Row) -> bool:
    return row.shape is not None and row.shape.kind == Kind.LineString


def _in_sections(rows: list[Row], length_m: int, path: Path) -> Iterator[Row]:
    roads, total_m = defaultdict(list), 0.0
    for row in rows:
        if row.shape and _is_road(row):
            roads[row.keys["id"]].append(row)
            total_m += row.shape.length_m
        else:
            yield row
    if total_m / length_m > MAX_SECTIONS:
        cause = f"{total_m / 1000:,.0f} km make more than the limit of {MAX_SECTIONS:,} sections"
        raise InputError(path, cause, "Raise section_length_m, or keep only the roads at risk.")
    for features in roads.values():
        yield from cut_road(features, length_m)


def _placed(row: Row) -> Row:
    """Add what a row's shape says. It outranks lat and lon, which a GIS does not keep up."""
    keys, shape = {key: value for key, value in row.keys.items() if key != "start_km"}, row.shape
    if shape:
        keys["lon"], keys["lat"] = shape.middle()
        if shape.kind != Kind.Point or len(shape.parts) > 1:
            keys["shape"] = shape.as_geojson()
        if shape.kind == Kind.LineString:
            keys["length_m"] = round(shape.length_m, 1)
    return row._replace(keys=keys)
