"""Write CSV that a spreadsheet opens safely."""

import csv
import re
from collections.abc import Iterable, Mapping
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from numpy.typing import NDArray

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_csv(
    target: str | Path | TextIO, header: Iterable[str], rows: Iterable[Iterable[Any]]
) -> None:
    """Write a header and rows to a path or an open stream.

    None and NaN are left blank, and no text can become a formula.
    """
    if isinstance(target, str | Path):
        with Path(target).open("w", encoding="utf-8", newline="") as stream:
            write_csv(stream, header, rows)
        return
    writer = csv.writer(target, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)


def write_columns(stream: TextIO, columns: Mapping[str, "NDArray"], header: bool = True) -> None:
    """Write columns as `write_csv` would their rows, with numbers to ten significant figures.

    Times in seconds are taken for UTC, and written as in 2024-01-31T14:30:00Z.
    """
    if header:
        write_csv(stream, columns, [])
    *others, last = columns.values()
    cells = [*(_cells(column, "") for column in others), _cells(last, "\n")]
    stream.writelines(map(",".join, zip(*cells, strict=True)))


def unescaped(cell: str) -> str:
    """Give back the text that `write_csv` kept from becoming a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def _cells(column: "NDArray", end: str) -> Iterable[str]:
    """Format a column, each different value only once, as most of them repeat."""
    import numpy as np  # `warnd export` needs only `write_csv`, and should start quickly

    if column.dtype.kind == "O":
        items = column.tolist()
        return map({item: _quoted(item) + end for item in set(items)}.__getitem__, items)
    values, codes = np.unique(column, return_inverse=True)
    if column.dtype.kind == "M":
        texts = np.datetime_as_string(values, timezone="UTC").tolist()
    else:
        texts = [f"{value + 0:.10g}" for value in values.tolist()]  # the sum has no minus zero
    cells = np.array([text + end for text in texts], object)
    cells[np.isnan(values)] = end
    return cells[codes].tolist()


def _quoted(value: Any) -> str:
    csv.writer(line := StringIO(), lineterminator="\n").writerow([_cell(value), ""])
    return line.getvalue().removesuffix(",\n")


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return None if value != value else value
    if _FORMULA.match(value) and not _SIGNED_NUMBER.fullmatch(value):
        value = "'" + value
    # The csv module would leave a bare carriage return unquoted, and so start a new row.
    return value.replace("\r", "\n")
