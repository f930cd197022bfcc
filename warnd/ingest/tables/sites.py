"""The table of sites that `sites_file` names."""

import math
from pathlib import Path
from typing import Any

from warnd.core.errors import InputError
from warnd.ingest.tables.cells import key
from warnd.ingest.tables.table import NAMES, degrees, find_axis, read_table

_COLUMNS = ("id", "name", "lat", "lon", "rain", "rules", "notify", "geometry")
_LISTS = ("rain", "notify")


def read_sites(path: str | Path) -> list[tuple[int, dict[str, Any]]]:
    """Read each site's line number and filled cells, for the settings to validate."""
    table = read_table(path, expect=_COLUMNS)
    if not table.header:
        return []
    ids = table.column("id")
    table.refuse("id", ids.where("".__eq__), "an id", "Give every site an id of its own.")
    places = {axis: degrees(table, axis).tolist() for axis in NAMES}
    place_names = [find_axis(table, axis) for axis in NAMES]
    names = [n for n in table.header if n and n not in place_names and table.find(key(n))]
    texts = {key(name): table.texts(name) for name in names if key(name) in _COLUMNS}
    others = {
        name: (table.numbers(name) if table.is_numeric(name) else table.texts(name)).tolist()
        for name in names
        if key(name) not in _COLUMNS
    }
    sites = []
    first_lines: dict[str, int] = {}
    for row, line in enumerate(table.lines.tolist()):
        site = {name: _value(name, cells[row]) for name, cells in texts.items() if cells[row]}
        site |= {axis: at[row] for axis, at in places.items() if not math.isnan(at[row])}
        if kept := {n: at[row] for n, at in others.items() if at[row] == at[row] != ""}:
            site["attributes"] = kept
        if (first := first_lines.setdefault(site["id"], line)) != line:
            cause = f'the id "{site["id"]}" is already on line {first}'
            raise InputError(table.where(row), cause, "Give every site an id of its own.")
        sites.append((line, site))
    return sites


def _value(name: str, cell: str) -> Any:
    return [item.strip() for item in cell.split("|") if item.strip()] if name in _LISTS else cell
