"""Numbers as people write them: decimal commas, grouped thousands, words for no value."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.ingest.tables.cells import NO_VALUE, plain

_SIMPLE = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '\u2019])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")
_ONLY_POINTS = re.compile(r"[-+.\deE\n]*", re.ASCII)
_OTHER_MARK = {".": ",", ",": "."}
_LONGEST = 64


class Numbers(NamedTuple):
    """The numbers that were read from some cells, one for each cell."""

    values: NDArray[np.float64]  # NaN where there is none
    unreadable: NDArray[np.bool_]


def parse_numbers(cells: list[str], comma_is_usual: bool = False) -> Numbers:
    """Read a column of numbers. Its other cells decide whether "1,234" is 1.234 or 1234."""
    if _ONLY_POINTS.fullmatch("\n".join(cells)):
        with suppress(ValueError):
            values = np.array([float(cell or "nan") for cell in cells])
            if not np.isinf(values).any():
                return Numbers(values, np.zeros(len(cells), bool))
    texts = [plain(cell).removesuffix("°") if len(cell) < _LONGEST else "long" for cell in cells]
    marks = {_decimal_mark(text) for text in texts} - {""}
    if not marks:
        marks = {"," if comma_is_usual and any("," in text for text in texts) else ""}
    mark = marks.pop() if len(marks) == 1 else ""
    grouping = any(_GROUPED.fullmatch(text) and _decimal_mark(text) for text in texts)
    values = np.array([_number(text, mark, grouping) for text in texts], float)
    values[np.isinf(values)] = np.nan
    filled = np.array([not NO_VALUE.fullmatch(text) for text in texts], bool)
    return Numbers(values, np.isnan(values) & filled)


def has_thousands_points(cells: list[str], others: Iterable[str], comma_is_usual: bool) -> bool:
    """Tell whether "12.000" among some cells is 12000, by how the rest of their table is written.

    It is not for rain, where a wrong guess would be a thousandfold flood.
    """
    pointed = [plain(cell) for cell in cells if "." in cell]
    if not pointed or not all((g := _GROUPED.fullmatch(text)) and g[1] == "." for text in pointed):
        return False
    marks = {_decimal_mark(plain(cell)) for cell in others if len(cell) < _LONGEST} - {""}
    return marks == {","} if marks else comma_is_usual


def _decimal_mark(text: str) -> str:
    """The decimal mark that this cell proves, if any."""
    if grouped := _GROUPED.fullmatch(text):
        repeated = text.count(grouped[1]) > 1
        return grouped[2] or (_OTHER_MARK.get(grouped[1], "") if repeated else "")
    return next((m for m in ".," if m in text), "") if _SIMPLE.fullmatch(text) else ""


def _number(text: str, column_mark: str, column_groups: bool) -> float:
    grouped = _GROUPED.fullmatch(text)
    if grouped and _SIMPLE.fullmatch(text):
        # A lone mark before three digits. Against the column's usage it may group thousands or
        # be a slip, and the two differ a thousandfold.
        if grouped[1] != (column_mark or "."):
            return (
                float(text.replace(grouped[1], "")) if column_mark and column_groups else math.nan
            )
    elif grouped:
        text = text.replace(grouped[1], "")
    return float(text.replace(",", ".")) if _SIMPLE.fullmatch(text) else math.nan
