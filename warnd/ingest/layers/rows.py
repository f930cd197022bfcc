"""A layer's rows as the keys of a site or a zone, with the other columns as attributes."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from warnd.core.errors import InputError
from warnd.ingest.layers.reader import Layer
from warnd.ingest.layers.shapes import Shape
from warnd.ingest.tables.coordinates import Coordinates
from warnd.ingest.tables.numbers import has_thousands_points, parse_numbers
from warnd.ingest.tables.table import Table

_LISTS = ("rain", "notify", "zone")
_NUMBERS = ("start_km", "min_sites")


class Row(NamedTuple):
    """A site or a zone as its file gives it: where it stands there, its keys, and its shape."""

    where: str
    keys: dict[str, Any]
    shape: Shape | None


def read_rows(
    layer: Layer, columns: Mapping[str, str | None], setting: str, points: Coordinates | None = None
) -> Iterator[Row]:
    """Yield each row's filled cells.

    `columns` is the table of the settings named `setting`: the column of each key, None for the
    one of its own name, or "" for none. `points` gives each row its lat and lon.
    """
    table = layer.table
    if not len(table):
        return
    names = {key: name for key in columns if (name := _column(table, key, columns[key], setting))}
    if "id" not in names:
        if "name" not in names:
            cure = f'Name one under [{setting}], as in id = "CODE". {table.list_columns()}'
            raise InputError(table.name, "no column gives the ids", cure)
        names["id"] = names["name"]
    cells = {key: _cells(table, key, name) for key, name in names.items()}
    cells |= {"lat": points.y.tolist(), "lon": points.x.tolist()} if points else {}
    used = {*names.values(), *(points.columns if points else ())}
    others = {
        name: _attribute(table, name)
        for name in table.header
        if name not in used and table.header.count(name) == 1
    }
    for row, shape in enumerate(layer.shapes):
        keys, attributes = _filled(cells, row), _filled(others, row)
        if "id" in keys:
            yield Row(
                table.where(row), keys | ({"attributes": attributes} if attributes else {}), shape
            )
        elif keys or attributes or shape:
            raise InputError(table.where(row), f"{names['id']} is blank", "Give it an id.")


def _attribute(table: Table, name: str) -> list[Any]:
    """Read a column as numbers if it holds nothing else, and otherwise as text."""
    column = table.column(name)
    cells, others = column.distinct, (cell for other in table.columns for cell in other.distinct)
    if grouped := has_thousands_points(cells, others, table.comma_is_usual):
        cells = [cell.replace(".", "") for cell in cells]
    values, unreadable = parse_numbers(cells, grouped or table.comma_is_usual)
    return (column.texts() if unreadable.any() else values[column.codes]).tolist()


def _column(table: Table, key: str, named: str | None, setting: str) -> str | None:
    if named is None:
        return table.find(key)
    if named and named not in table:
        cure = f"Mend {key} under [{setting}]. {table.list_columns()}"
        raise InputError(table.name, f'there is no column "{named}"', cure)
    return table.find(named)


def _cells(table: Table, key: str, name: str) -> list[Any]:
    if key in _NUMBERS:
        return table.numbers(name).tolist()
    texts = table.texts(name).tolist()
    if key == "id":
        return list(map(as_id, texts))
    return [_items(text) or "" for text in texts] if key in _LISTS else texts


def as_id(text: str) -> str:
    """Make an id of a road's or a district's own name, which may hold a slash."""
    return re.sub(r"[/\\]", "-", text)


def _items(cell: str) -> list[str]:
    items = re.split("[|;,]" if "@" in cell else "[|]", cell)
    return [item.strip() for item in items if item.strip()]


def _filled(columns: Mapping[str, list[Any]], row: int) -> dict[str, Any]:
    cells = ((name, column[row]) for name, column in columns.items())
    return {name: cell for name, cell in cells if cell == cell != ""}  # NaN is not itself
