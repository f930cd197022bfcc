"""The place of each row of a table, from its columns of coordinates."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.config.layers import LayerFormat
from warnd.core.errors import InputError
from warnd.ingest.tables.cells import NO_VALUE, Column, plain, quoted, words
from warnd.ingest.tables.numbers import parse_numbers
from warnd.ingest.tables.table import NAMES, Table, find_axis

Floats = NDArray[np.float64]

EXPECTED = (*NAMES["lat"], *NAMES["lon"])
_PLACE_WORD = re.compile(
    r"lat\d*|lon\d*|lng|latit\w+|coord\w*|koord\w*|[xy]coord\w*|utm\w*|[xy]|easting|northing"
    r"|geoloc\w*|geom|latlong?|lonlat|lintang|bujur|緯度|経度|纬度|经度"
)
_PAIR = re.compile(r"(point z? ?)?[(\[]? *(-?\d+\.\d+)°? *[,; ] *(-?\d+\.\d+)°? *[)\]]?", re.I)
_SEXAGESIMAL = re.compile(
    r"(-?)(\d+(?:[.,]\d+)?) ?[°o]? ?(?:(\d+(?:[.,]\d+)?) ?['\u2032\u2019] ?)?"
    r"(?:(\d+(?:[.,]\d+)?) ?[\"'\u2032\u2019\u201d]+ ?)?([NSEW]?)"
)
_FINE_DEGREES = re.compile(r"-?1?\d?\d[.,]\d{4,}")
_CURE = "Give both lat and lon in decimal degrees (WGS 84), and check that they are not swapped."


class SettingNames(NamedTuple):
    """What the settings of a table's coordinates are called, for a message."""

    lat: str = "lat_column"
    lon: str = "lon_column"
    point: str = "point_column"
    crs: str = "crs"
    table: str = ""  # of the settings, such as " under [site_columns]"


class Coordinates(NamedTuple):
    """Each row's longitude and latitude, or else its x and y. Both are NaN if it has none."""

    x: Floats
    y: Floats
    unusable: NDArray[np.bool_]  # something is written, but it is not a place
    columns: list[str]  # from which they were read


def read_coordinates(
    table: Table, form: LayerFormat, names: SettingNames, projected: bool = False
) -> Coordinates:
    """Read the coordinates as they are written. With `projected`, x and y are looked for too."""
    columns = _columns(table, form, names, projected)
    if not columns:
        nothing = np.full(len(table), np.nan)
        return Coordinates(nothing, nothing.copy(), np.zeros(len(table), bool), [])
    cells = [table.column(name) for name in columns]
    y, x = _pairs(cells[0]) if len(cells) == 1 else (_axis(table, column) for column in cells)
    blank = np.all([column.where(NO_VALUE.fullmatch) for column in cells], axis=0)
    lacking = np.isnan(x + y)
    x[lacking] = y[lacking] = np.nan
    return Coordinates(x, y, lacking & ~blank, columns)


def read_degrees(table: Table, form: LayerFormat, names: SettingNames) -> Coordinates:
    """Read each row's longitude and latitude, converted from `form.crs` if they are not so."""
    x, y, unusable, columns = read_coordinates(table, form, names, bool(form.crs))
    given = ~np.isnan(x)
    if form.crs and 2 * (abs(x) > 360).sum() > given.sum():
        x, y = to_degrees(form.crs, table.name, names.crs)(x, y)
    unusable |= given & ~((abs(x) <= 180) & (abs(y) <= 90))
    x[unusable] = y[unusable] = np.nan
    return Coordinates(x, y, unusable, columns)


def to_degrees(crs: str, where: str, setting: str) -> Callable[..., tuple[Floats, Floats]]:
    """Make the function that converts x and y in `crs` to longitude and latitude."""
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        return Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform
    except ProjError:
        cure = f'Give it one such as "EPSG:32632", in a GIS or with {setting}.'
        raise InputError(where, f'its coordinate system is unknown: "{crs}"', cure) from None


def refuse_unusable(table: Table, found: Coordinates, names: SettingNames) -> None:
    """Raise an InputError at the first row whose coordinates are not a place."""
    if found.unusable.any():
        row = int(found.unusable.argmax())
        cells = (f"{name} {quoted(table.column(name).cell(row))}" for name in found.columns)
        cause = f"there is no place at {' and '.join(cells)}"
        other = f' For another coordinate system, set {names.crs}, as in "EPSG:32632".'
        raise InputError(table.where(row), cause, _CURE + other * bool(names.crs))


def refuse_unread_places(table: Table, form: LayerFormat, names: SettingNames) -> None:
    """Refuse a table that gave no place although it seems to hold one, unless that is meant."""
    if "" in (form.lat_column, form.lon_column, form.point_column):
        return
    samples = {
        name: [cell for cell in column.distinct[:50] if re.search(r"\d", cell)]
        for name, column in zip(table.header, table.columns, strict=True)
    }
    likely = [
        n for n, cells in samples.items() if cells and any(map(_PLACE_WORD.fullmatch, words(n)))
    ]
    pairs = [name for name, cells in samples.items() if any(map(_PAIR.fullmatch, cells))]
    fine = [name for name, cells in samples.items() if _mostly_degrees(cells)]
    if found := list(dict.fromkeys(likely + pairs + (fine if len(fine) > 1 else []))):
        how = f"{names.lat} and {names.lon}{names.table}, with {names.crs} if they are not degrees"
        if pairs:
            how = f"{names.point}{names.table} to the column that holds a latitude and a longitude"
        cause = f"no place was read, but {' or '.join(map(quoted, found[:6]))} may hold one"
        raise InputError(table.name, cause, f'Set {how}. To use no place, set {names.lat} to "".')


def _mostly_degrees(cells: list[str]) -> bool:
    like = sum(
        bool(_FINE_DEGREES.fullmatch(cell) or re.match(r"-?\d+° ?\d", cell)) for cell in cells
    )
    return 2 * like > len(cells)


def _columns(table: Table, form: LayerFormat, names: SettingNames, projected: bool) -> list[str]:
    """Find the columns of y and x, or the one of both."""
    named = {names.lat: form.lat_column, names.lon: form.lon_column, names.point: form.point_column}
    for setting, name in named.items():
        if name and name not in table:
            cure = f"Mend {setting}{names.table}. {table.list_columns()}"
            raise InputError(table.name, f"there is no column {quoted(name)}", cure)
    if form.point_column or "" in named.values():
        return [table.require(form.point_column)] if form.point_column else []
    y = table.find(form.lat_column or "") or find_axis(table, "lat")
    x = table.find(form.lon_column or "") or find_axis(table, "lon")
    if projected and not (x and y):
        x, y = table.find("x", "easting"), table.find("y", "northing")
    return [y, x] if x and y else []


def _axis(table: Table, column: Column) -> Floats:
    values, unreadable = parse_numbers(column.distinct, table.comma_is_usual)
    for at in np.flatnonzero(unreadable).tolist():
        if found := _SEXAGESIMAL.fullmatch(plain(column.distinct[at])[:64]):
            sign, *parts, side = found.groups("0")
            size = sum(float(part.replace(",", ".")) / 60**n for n, part in enumerate(parts))
            values[at] = -size if sign or side in ("S", "W") else size
    return values[column.codes]


def _pairs(column: Column) -> tuple[Floats, Floats]:
    """Split cells such as "(6.26, -75.55)" into latitudes and longitudes. WKT has x first."""
    values = np.full((len(column.distinct), 2), np.nan)
    for at, cell in enumerate(column.distinct):
        if found := _PAIR.fullmatch(cell):
            values[at] = found.group(3, 2) if found[1] else found.group(2, 3)
    return values[column.codes, 0], values[column.codes, 1]
