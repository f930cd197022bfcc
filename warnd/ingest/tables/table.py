"""The one reader of users' tables: delimited text or JSON, gzipped or not, and spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np
from numpy.typing import NDArray

from warnd.config.fields import suggest
from warnd.core.errors import InputError
from warnd.ingest.tables import delimited
from warnd.ingest.tables.cells import NO_VALUE, Column, key, quoted
from warnd.ingest.tables.contents import is_json, read_content, unpacked
from warnd.ingest.tables.dates import AmbiguousOrder, Stamps, parse_stamps
from warnd.ingest.tables.frame_cells import column_of
from warnd.ingest.tables.header import (
    Expected,
    Header,
    find_header,
    is_really_data,
    is_value,
    not_data,
    units_row,
)
from warnd.ingest.tables.json_rows import read_json
from warnd.ingest.tables.numbers import Numbers, parse_numbers
from warnd.ingest.tables.workbook import is_workbook, read_sheets

if TYPE_CHECKING:
    import pandas as pd

MAX_COLUMNS = 20_000
MAX_CELLS = 300_000_000
NUMBER_CURE = "Write a plain number, such as 1234.5, or leave the cell blank."
DATE_CURE = "Write it as 2024-01-31, or 2024-01-31 14:30."
OVERFULL = "this row has more cells than the header"
OVERFULL_CURE = 'Write decimals with a point, and put "quotes" around text that holds a comma.'


@dataclass
class Table:
    """Rows of text under a header. Columns are named without regard to case or punctuation."""

    name: str  # the file, for messages
    header: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    lines: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))  # of each row
    titles: list[str] = field(default_factory=list)  # the lines above the header
    units: dict[str, str] = field(default_factory=dict)  # from a row of units under the header
    overfull: list[int] = field(default_factory=list)  # lines whose cells may have shifted
    comma_is_usual: bool = False  # as the decimal mark
    separator: str = ""  # between the cells, if each row stands as it does in a text file
    date_order: str | None = None
    paths: dict[str, str] = field(default_factory=dict)  # in JSON, of each column

    def __len__(self) -> int:
        return self.lines.size

    def __contains__(self, name: str) -> bool:
        return self.find(name) is not None

    def where(self, row: int) -> str:
        """Name a row's file and line, for a message."""
        return f"{self.name}, {'row' if self.paths else 'line'} {self.lines[row]}"

    def find(self, *names: str) -> str | None:
        """Give the header's own spelling of the first of `names` that it has, or None."""
        for name in names:
            alike = [own for own in self.header if name and own.casefold() == name.casefold()]
            alike = alike or [own for own in self.header if key(own) == key(name) != ""]
            alike = alike or [
                own
                for own, at in self.paths.items()
                if "." in name and f".{at}".endswith(f".{name}")
            ]
            if len(alike) > 1:
                cause = f"{len(alike)} columns are named {quoted(name)}"
                raise InputError(self.name, cause, "Rename all but one.")
            if alike:
                return alike[0]
        return None

    def require(self, *names: str) -> str:
        """Find a column as `find` does, and raise an InputError if there is none."""
        if (found := self.find(*names)) is None:
            cure = f"{self.list_columns()}{suggest(names[0], self.header)}"
            raise InputError(self.name, f'there is no column "{names[0]}"', cure)
        return found

    def list_columns(self) -> str:
        """List the columns in a sentence, for a message."""
        shown = ", ".join(map(quoted, self.header[:12])) + ", ..." * (len(self.header) > 12)
        if self.paths:
            return f"Its fields are {shown}. To read another of its lists, set rows_at."
        return f"Its columns are {shown}." if shown else "The file is empty."

    def column(self, name: str) -> Column:
        """Give the named column, which must exist."""
        spelled_once = self.header.count(name) == 1
        return self.columns[self.header.index(name if spelled_once else self.require(name))]

    def take(self, rows: NDArray[Any]) -> "Table":
        """Keep only these rows."""
        return replace(self, columns=[c.take(rows) for c in self.columns], lines=self.lines[rows])

    def texts(self, name: str) -> NDArray[np.object_]:
        """Give a column as text."""
        return self.column(name).texts()

    def is_numeric(self, name: str) -> bool:
        """Tell whether every cell of a column is a number or a blank."""
        return not self._numbers(self.column(name)).unreadable.any()

    def numbers(self, name: str, blanks: bool = True) -> NDArray[np.float64]:
        """Read a column as numbers. A blank or "NA" is NaN, or is refused without `blanks`."""
        column = self.column(name)
        values, unreadable = self._numbers(column)
        faulty = unreadable if blanks else np.isnan(values)
        cure = NUMBER_CURE if blanks else "Write one, as in 1234.5."
        self.refuse(name, faulty[column.codes], "a number", cure)
        return values[column.codes]

    def dates(self, name: str, blanks: bool = True) -> NDArray[np.datetime64]:
        """Read a column as dates and times, as written, ignoring any offset from UTC."""
        column = self.column(name)
        stamps = self.stamps(column)
        known = stamps.readable[column.codes]
        allowed = column.where(NO_VALUE.fullmatch) & blanks
        self.refuse(name, ~(known | allowed), "a date", DATE_CURE)
        written = stamps.written_s[column.codes].astype("datetime64[s]")
        return np.where(known, written, np.datetime64("NaT", "s"))

    def stamps(self, column: Column, cure: str = DATE_CURE) -> Stamps:
        """Read a stamp from each distinct cell. `cure` says how to settle the order of a date."""
        try:
            return parse_stamps(column.distinct, self.date_order)
        except AmbiguousOrder as doubt:
            row = int(np.argmax(column.codes == doubt.args[0]))
            cause = (
                f"nothing shows whether the day or the month is first in {quoted(column.cell(row))}"
            )
            raise InputError(self.where(row), cause, cure) from None

    def frame(self, names: Iterable[str] | None = None) -> "pd.DataFrame":
        """Make a DataFrame, with columns of numbers as floats and the others as text."""
        import pandas as pd

        names = filter(None, self.header if names is None else names)
        cells = {n: self.numbers(n) if self.is_numeric(n) else self.texts(n) for n in names}
        return pd.DataFrame(cells)

    def refuse(self, name: str, faulty: NDArray[np.bool_], wanted: str, cure: str) -> None:
        """Raise an InputError at the first `faulty` row, saying that it is not `wanted`."""
        if faulty.any():
            row = int(faulty.argmax())
            cell = self.column(name).cell(row)
            fault = f"is {quoted(cell)}, which is not {wanted}" if cell else "is blank"
            raise InputError(self.where(row), f"{name} {fault}", cure)

    def _numbers(self, column: Column) -> Numbers:
        return parse_numbers(column.distinct, self.comma_is_usual)


def read_table(
    source: "str | Path | pd.DataFrame",
    *,
    name: str = "the table",
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
    rows_at: str | None = None,
    date_order: str | None = None,
    expect: Iterable[str] = (),
    content: bytes | None = None,
) -> Table:
    """Read a table from a file, or from a DataFrame, which messages then call `name`.

    The column names in `expect` help to find a file's header, and its sheet. `content` is the
    file's bytes, if they have been read already.
    """
    if not isinstance(source, str | PathLike):
        return replace(_from_frame(source, name), date_order=date_order)
    expected = set(map(key, expect)).__contains__
    content = read_content(Path(source)) if content is None else content
    table = parse_table(content, str(source), encoding, sheet, expected, rows_at)
    if table.overfull:
        raise InputError(f"{source}, line {table.overfull[0]}", OVERFULL, OVERFULL_CURE)
    return replace(table, date_order=date_order)


def _from_frame(frame: "pd.DataFrame", name: str) -> Table:
    """Turn a DataFrame into text, as if its first row were line 2 of a file.

    A named index becomes a column, and empty rows are dropped.
    """
    if not hasattr(frame, "columns"):
        raise InputError(name, f"a {type(frame).__name__} is not a table", "Give a DataFrame.")
    frame = frame.reset_index([n for n in frame.index.names if n and n not in frame])
    columns = [column_of(cells).trimmed() for _, cells in frame.items()]
    table = Table(name, list(map(str, frame)), columns, np.arange(len(frame), dtype=np.int32) + 2)
    filled = frame.notna().to_numpy().any(axis=1)
    return table if filled.all() else table.take(filled)


def parse_table(
    content: bytes,
    name: str,
    encoding: str,
    sheet: str | None,
    expected: Expected,
    rows_at: str | None = None,
) -> Table:
    """Find the table in a file's bytes. It has no header if the file is empty."""
    content = unpacked(content, name)
    if is_workbook(content):
        return _from_workbook(read_sheets(content, name, sheet), name, expected)
    try:
        if is_json(content):
            paths, columns = read_json(content.decode(encoding), name, expected, rows_at)
            rows = np.arange(columns[0].codes.size if columns else 0, dtype=np.int32)
            return Table(name, list(paths), columns, rows + 1, paths=paths)
        return _from_text(io.TextIOWrapper(io.BytesIO(content), encoding), name, expected)
    except (UnicodeError, LookupError):
        raise InputError(
            name,
            f"this is not {encoding.removesuffix('-sig')} text",
            'Save it as "CSV UTF-8", or give its encoding setting, such as "cp1252" or "utf-16".',
        ) from None
    except csv.Error as error:
        raise InputError(name, f"not a table: {error}", "Save it as CSV or xlsx.") from None


def _from_text(stream: TextIO, name: str, expected: Expected) -> Table:
    text = delimited.read_block(stream, delimited.HEAD_CHARS)
    separator = delimited.find_separator(text)
    header = find_header(delimited.split_rows(text, separator), expected)
    if header is None:
        return Table(name)
    line = header.line + sum(cell.count("\n") for cell in header.names)
    body, size = _body_under(name, header), delimited.block_chars(len(header.names))
    text = text.split("\n", line)[-1] or delimited.read_block(stream, size)
    while text:
        line += body.add_text(text, separator, line + 1)
        _refuse_size(name, body)
        text = delimited.read_block(stream, size)
    table = _assemble(name, header, body)
    table.separator, table.comma_is_usual = separator, separator == ";"
    return table


def _from_workbook(
    sheets: dict[str, list[delimited.NumberedRow]], name: str, expected: Expected
) -> Table:
    """Read the one sheet that holds a table with the expected names."""
    found = {}
    for title, rows in sheets.items():
        if header := find_header(rows, expected):
            below = [row for row in rows if row[0] > header.line]
            has_values = any(is_value(cell) for _, cells in below[:20] for cell in cells)
            found[title] = (min(header.expected, 2), has_values), header, below
    if not found:
        return Table(name)
    best = max(score for score, _, _ in found.values())
    titles = [title for title in found if found[title][0] == best]
    if len(titles) > 1:
        cure = "Name one with the sheet setting, or save it as a file of its own."
        raise InputError(name, f"several sheets hold tables: {', '.join(titles)}", cure)
    _, header, rows = found[titles[0]]
    body = _body_under(name, header)
    body.add_rows(rows)
    _refuse_size(name, body)
    return _assemble(name, header, body)


def _body_under(name: str, header: Header) -> delimited.Body:
    """Make an empty body for a header, or refuse the header."""
    if is_really_data(header):
        cure = 'Add a first line that names them, such as "date,rain_mm".'
        raise InputError(f"{name}, line {header.line}", "the columns have no names", cure)
    if len(header.names) > MAX_COLUMNS:
        raise InputError(name, f"has more than the limit of {MAX_COLUMNS:,} columns")
    return delimited.Body(len(header.names))


def _refuse_size(name: str, body: delimited.Body) -> None:
    if body.lines.size * len(body.columns) > MAX_CELLS:
        cause = f"has more than the limit of {MAX_CELLS:,} cells"
        raise InputError(name, cause, "Split it into several files.")


def _assemble(name: str, header: Header, body: delimited.Body) -> Table:
    """Make a table of a header and its body, less the rows and columns that hold no data."""
    names, lines, overfull = header.names, body.lines, body.overfull
    columns = [builder.column().trimmed() for builder in body.columns]
    skipped = not_data(names, columns, lines)
    if units := units_row(columns):
        skipped[0] = True
    if skipped.any():
        overfull = sorted(set(overfull) - set(lines[skipped].tolist()))
        columns, lines = [column.take(~skipped) for column in columns], lines[~skipped]
    used = [i for i, column in enumerate(columns) if names[i] or any(column.distinct)]
    return Table(
        name,
        [names[i] for i in used],
        [columns[i] for i in used],
        lines,
        header.titles,
        dict(zip(names, units or (), strict=False)),
        overfull,
    )


_YES = re.compile(r"1([.,]0+)?|t(rue)?|y(es)?", re.IGNORECASE)
_NO = re.compile(r"0([.,]0+)?|f(alse)?|no?", re.IGNORECASE)


def read_labels(table: Table, name: str, meaning: str = "a landslide") -> np.ndarray:
    """Read a column of yes and no, as 1 and 0. `meaning` says what a 1 stands for."""
    yes, no = (table.column(name).where(words.fullmatch) for words in (_YES, _NO))
    table.refuse(name, ~(yes | no), "1 or 0", f"Write 1 for {meaning} and 0 for none.")
    return yes.astype(int)


NAMES = {
    "lat": ("lat", "latitude", "latitud", "latitudine"),
    "lon": ("lon", "longitude", "long", "lng", "longitud", "longitudine"),
}
_LIMITS = {"lat": 90, "lon": 180}


def find_axis(table: Table, axis: str) -> str | None:
    """Find the column of "lat" or "lon", under any of its usual names."""
    names = NAMES[axis]
    return table.find(*(name + unit for unit in ("", "deg", "degrees", "dd") for name in names))


def degrees(table: Table, axis: str, name: str | None = None) -> NDArray[np.float64]:
    """Read the "lat" or "lon" of each row, from column `name` if given. NaN is none."""
    name = name or find_axis(table, axis)
    if name is None:
        return np.full(len(table), np.nan)
    values, limit = table.numbers(name), _LIMITS[axis]
    cure = "Give decimal degrees (WGS 84), and check that lat and lon are not swapped."
    table.refuse(name, np.abs(values) > limit, f"between -{limit} and {limit}", cure)
    return values
