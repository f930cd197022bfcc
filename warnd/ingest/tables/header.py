"""Tell a table's header and data from the titles, units, totals and footers around them."""

import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.ingest.tables.cells import NO_VALUE, Column, key, plain, trimmed
from warnd.ingest.tables.dates import looks_like_date
from warnd.ingest.tables.delimited import NumberedRow

MAX_HEAD_ROWS = 200
MAX_FOOT_ROWS = 50
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,:eE+\- ]*")
_UNIT = re.compile(
    r"[(\[](?![-\d.,; ]+[)\]]).*[)\]]"
    r"|[mck]?m[23]?(/\w+)?|in(ch(es)?)?|°\w?|deg(rees?)?( ?\w)?|%|units?|ts|rn|utc"
    r"|[ymdhs]{2,4}([-/.: ][ymdhs]{2,4})+|text|days?|-",
    re.I,
)
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|totale|sum|summe|soma|jumlah|mean|average):?", re.I)
_RULE = re.compile(r"[-=_*+: ]*|```\w*")
_REMARK = re.compile(r"(source|notes?|generated|exported|end of|total)\b|.*: |[*©(]", re.I)


Expected = Callable[[str], object]  # whether a column of this `key` is looked for


class Header(NamedTuple):
    """The row that names a table's columns."""

    line: int
    names: list[str]
    titles: list[str]  # the lines above it
    expected: int  # how many of its names were expected


def is_value(cell: str) -> bool:
    """Tell whether a cell looks like a number or a date, rather than a name."""
    return bool(_NUMBER.fullmatch(plain(cell))) or looks_like_date(cell)


def find_header(rows: Iterable[NumberedRow], expected: Expected) -> Header | None:
    """Find the header among a table's first rows, or return None if they are all blank.

    It is the row with most expected names, then with most words, then the one just above values.
    """
    head: list[tuple[int, list[str], int]] = []
    for line, raw in islice(rows, MAX_HEAD_ROWS):
        cells = list(map(trimmed, raw))
        known = len({name for name in map(key, cells) if name and expected(name)})
        if not all(map(_RULE.fullmatch, cells)):
            head.append((line, cells, known))
        if known >= 2 and not any(map(is_value, cells)):
            return _header(head, len(head) - 1)
    if not head:
        return None
    head = [
        (n, cells, 0 if _is_data(head, at) else known) for at, (n, cells, known) in enumerate(head)
    ]
    values = [sum(map(is_value, cells)) for _, cells, _ in head] + [0]
    widths = [len(cells) for (_, cells, _), count in zip(head, values, strict=False) if count]
    width = max(set(widths), key=widths.count, default=len(head[0][1]))

    def header_score(at: int) -> tuple[bool, int, int, bool]:
        _, cells, known = head[at]
        words = sum(not NO_VALUE.fullmatch(cell) for cell in cells) - values[at]
        if _is_units(cells) and not known:
            words = 0
        fits = len(cells) >= width - 1 and (width == 1 or sum(map(bool, cells)) > 1)
        labelled_value = values[at] == 1 and words == 1
        above_data = values[at + 1] > values[at] or (
            at + 1 < len(head) and _is_units(head[at + 1][1])
        )
        return fits and not labelled_value, known, min(words, width), above_data

    return _header(head, max(range(len(head)), key=header_score))


def _is_data(head: list[tuple[int, list[str], int]], at: int) -> bool:
    """Tell whether a row with expected words is data all the same, as in "RAIN,mm,2024-05-14,3".

    It has values, and a word that the next or last row repeats; or it ends the file with a date.
    """
    _, cells, known = head[at]
    if not (at and known and any(map(is_value, cells))):
        return False
    if at + 1 == len(head) and any(map(looks_like_date, cells)):
        return True
    pairs = (zip(cells, other, strict=False) for _, other, _ in head[at - 1 : at + 2 : 2])
    return any(a == b and key(a) and not is_value(a) for row in pairs for a, b in row)


def is_really_data(header: Header) -> bool:
    """Tell whether the supposed header is the first row of a table that has none.

    Such a row has a date or two of its own, where a header of a month's days would have many.
    """
    return not header.expected and 1 <= sum(map(looks_like_date, header.names)) <= 2


def _header(head: list[tuple[int, list[str], int]], at: int) -> Header:
    line, names, known = head[at]
    return Header(line, names, [" ".join(cells).strip() for _, cells, _ in head[:at]], known)


def _is_units(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in filled)
    return units > 0 and 3 * units >= len(filled) and not any(map(is_value, filled))


def units_row(columns: list[Column]) -> list[str] | None:
    """Return the first row if it gives the columns' units, and otherwise None."""
    cells = [column.cell(0) for column in columns] if columns[0].codes.size else []
    return cells if _is_units(cells) else None


def not_data(
    names: list[str], columns: list[Column], lines: NDArray[np.int32]
) -> NDArray[np.bool_]:
    """Mark empty rows, ruled lines, comments, totals, repeated headers and the footer."""
    first, *others = columns
    skipped = np.zeros(lines.size, bool)
    words = [cell for cell in first.distinct if not cell[:1].isdigit()]
    if any(
        _RULE.fullmatch(w) or _TOTAL.fullmatch(w) or w[0] == "#" or w == names[0] for w in words
    ):
        ruled, repeated = first.where(_RULE.fullmatch), first.where(names[0].__eq__)
        alone = np.ones(lines.size, bool)
        for name, column in zip(names[1:], others, strict=True):
            ruled &= column.where(_RULE.fullmatch)
            repeated &= column.where(name.__eq__)
            alone &= column.where("".__eq__)
        comment = first.where(re.compile(r"#+( |$)").match)
        comment |= alone & first.where(re.compile("#[^!?/]*$").match)
        skipped = ruled | repeated | comment | first.where(_TOTAL.fullmatch)
    for row in range(lines.size - 1, max(lines.size - MAX_FOOT_ROWS, 0), -1) if words else ():
        if not (skipped[row] or _is_footer([column.cell(row) for column in columns])):
            break
        skipped[row] = True
    return skipped


def _is_footer(cells: list[str]) -> bool:
    first, *others = cells
    if first[:1].isdigit() or looks_like_date(first):
        return False
    if first.endswith(":") or (_REMARK.match(first) and not any(map(is_value, others))):
        return True
    return " " in first and bool(others) and not any(others)
