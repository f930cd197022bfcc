"""Write CSV that a spreadsheet opens safely."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    import pandas as pd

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


def write_frame(stream: TextIO, frame: "pd.DataFrame", header: bool = True) -> None:
    """Write a DataFrame as `write_csv` would, with numbers to ten significant figures.

    Times that carry a zone are written in UTC, as in 2024-01-31T14:30:00Z.
    """
    if header:
        write_csv(stream, frame.columns, [])
    columns = [_cells(column) for _, column in frame.items()]
    csv.writer(stream, lineterminator="\n").writerows(zip(*columns, strict=True))


def unescaped(cell: str) -> str:
    """Give back the text that `write_csv` kept from becoming a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def _cells(column: "pd.Series") -> list[str]:
    """Format a column, each different value only once, as most of them repeat."""
    import numpy as np  # `warnd export` needs only `write_csv`, and should start quickly

    codes, values = column.factorize()
    if getattr(values, "tz", None):
        texts = np.datetime_as_string(values.tz_convert(None).to_numpy(), "s", "UTC").tolist()
    elif values.dtype.kind == "f":
        texts = [f"{value:.10g}" for value in values.tolist()]
    else:
        texts = [_cell(text) for text in values.astype(str).tolist()]
    return np.array([*texts, ""], object)[codes].tolist()  # a missing value has the code -1


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return None if value != value else value
    if _FORMULA.match(value) and not _SIGNED_NUMBER.fullmatch(value):
        value = "'" + value
    # The csv module would leave a bare carriage return unquoted, and so start a new row.
    return value.replace("\r", "\n")
