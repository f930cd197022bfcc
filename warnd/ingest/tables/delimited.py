"""Split delimited text into cells, a block at a time, keeping each row's line number.

The `csv` module does the splitting, except that pandas takes large blocks of regular rows.
"""

import csv
import io
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import compress, groupby
from typing import NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from warnd.ingest.tables.cells import Column

HEAD_CHARS = 2**17
BLOCK_CHARS = 2**23
_WORTH_PANDAS_CHARS = 2**21
_MAX_CELLS_IN_BLOCK = 8 * BLOCK_CHARS
MAX_LINE_CHARS = 2**20
MAX_LINES_IN_CELL = 50
_SEPARATORS = {
    "\t": re.compile(r"\S\t"),
    ";": re.compile(";"),
    ",": re.compile(r",(?! [^\W\d])"),  # not the commas of prose
    "|": re.compile(r"\|"),
}
_WIDE_GAP = "  "  # two spaces or more, where a name or a time may hold one
_CELL = {" ": re.compile(r"\S+"), _WIDE_GAP: re.compile(r"\S+(?: \S+)*")}

# The module's own limit is shorter than a line may be, and a cell may hold a long outline.
csv.field_size_limit(max(csv.field_size_limit(), 2 * BLOCK_CHARS))

NumberedRow = tuple[int, list[str]]  # a line number and its cells


class Block(NamedTuple):
    """Some consecutive rows of a table, by column, with the line number of each row."""

    columns: list[Column]
    lines: NDArray[np.int32]
    overfull: list[int]  # lines with a number beyond the last column


def read_block(stream: TextIO, size: int = BLOCK_CHARS) -> str:
    """Read about `size` characters in whole lines, ending if possible outside quotes."""
    text = stream.read(size)
    for _ in range(MAX_LINES_IN_CELL):
        line = stream.readline(MAX_LINE_CHARS)
        if len(line) == MAX_LINE_CHARS:
            raise csv.Error(f"a line is longer than the limit of {MAX_LINE_CHARS:,} characters")
        text += line
        if not line or '"' not in text or text.count('"') % 2 == 0:
            break
    return text + "\n" if text and not text.endswith("\n") else text


def find_separator(text: str) -> str:
    """Work out from the start of a file which character separates its cells."""
    if declared := re.match(r'"?sep=(.)"?\n', text):
        return declared[1]
    present = [separator for separator in _SEPARATORS if separator in text]
    if len(present) == 1 and text.count(present[0]) >= text.count("\n"):
        return present[0]
    bare = re.sub(r'"[^"\n]*"', "q", text).split("\n", 200)[:200]
    lines = [line for line in bare if line.strip() and not line.startswith("#")]
    uses = {s: _longest_run(_SEPARATORS[s], lines) for s in present}
    best = max(uses, key=uses.__getitem__, default=",")
    return (2 * uses.get(best, 0) < len(lines) and _spaces_between_columns(lines)) or best


def _longest_run(separator: re.Pattern[str], lines: list[str]) -> int:
    """Count the most lines in a row that hold a separator.

    The true separator runs unbroken through the header too; a decimal comma does not.
    """
    runs = groupby(bool(separator.search(line)) for line in lines)
    return max((len(list(run)) for found, run in runs if found), default=0)


def _spaces_between_columns(lines: list[str]) -> str:
    """Give the spaces that split the first lines of numbers as they do the header, if any do."""
    lines = [line for line in lines if line.strip("-=_ ")]
    first = next((i for i, line in enumerate(lines) if re.search(r"(^| )\d\S* +[-\d]", line)), 0)
    if not first:
        return ""
    # In "Rain (mm)", one space does not part two names.
    for spaces in (
        (_WIDE_GAP, " ") if re.search(r"\w [(\[]", lines[first - 1]) else (" ", _WIDE_GAP)
    ):
        names, *rows = (_CELL[spaces].findall(line) for line in lines[first - 1 : first + 20])
        if 1 < len(names) == _usual_width(rows):
            return spaces
    return ""


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if row)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _split_at_spaces(lines: list[str], spaces: str, width: int | None) -> Iterator[list[str]]:
    """Split lined-up text. The cells of a short row keep their places, so a blank shifts none."""
    cell = _CELL[spaces]
    rows = list(map(str.split if spaces == " " else cell.findall, lines))
    width = width or _usual_width(rows)
    full = next((line for line, row in zip(lines, rows, strict=True) if len(row) == width), "")
    for line, row in zip(lines, rows, strict=True):
        if len(row) == width:
            full = line
        elif len(row) < width:
            ends = [above.end() for above in cell.finditer(full)]
            places = [bisect_right(ends, own.start()) for own in cell.finditer(line)]
            if len(set(places) - {len(ends)}) == len(row):
                placed = dict(zip(places, row, strict=True))
                row = [placed.get(place, "") for place in range(width)]
        yield row


def split_rows(
    text: str, separator: str, first_line: int = 1, width: int | None = None
) -> Iterator[NumberedRow]:
    """Split text into its rows that are not blank. A stray quote spoils only its own line."""
    reader = partial(csv.reader, delimiter=separator[0], skipinitialspace=True)
    lines = text.split("\n")
    if '"' not in text or separator == _WIDE_GAP:
        rows = _split_at_spaces(lines, separator, width) if separator in _CELL else reader(lines)
        yield from compress(enumerate(rows, first_line), map(str.strip, lines))
        return
    at = 0
    while at < len(lines):
        span = _span(lines, at, separator) if lines[at].count('"') % 2 else 1
        if lines[at].strip():
            yield first_line + at, next(reader(["\n".join(lines[at : at + span])]))
        at += span


def _span(lines: list[str], at: int, separator: str) -> int:
    """How many lines a row takes, given that its first leaves a quote open."""
    if not re.search(rf'(^|{re.escape(separator)}) *"([^"]|"")*$', lines[at]):
        return 1
    quotes = 1
    for span, line in enumerate(lines[at + 1 : at + MAX_LINES_IN_CELL], 2):
        quotes += line.count('"')
        if quotes % 2 == 0:
            closes = re.search(rf'[^{re.escape(separator)}]" *({re.escape(separator)}|$)|^"', line)
            return span if closes else 1
    return 1


def split_block(text: str, separator: str, width: int, first_line: int) -> Block:
    """Split whole lines of text into `width` columns."""
    count = text.count("\n")
    if count * width > _MAX_CELLS_IN_BLOCK:
        raise csv.Error(f"its rows are far shorter than its header of {width:,} names")
    if len(text) > _WORTH_PANDAS_CHARS and (columns := _by_pandas(text, separator, width, count)):
        return Block(columns, np.arange(first_line, first_line + count, dtype=np.int32), [])
    return block_of(split_rows(text, separator, first_line, width), width)


def _by_pandas(text: str, separator: str, width: int, count: int) -> list[Column]:
    """Split the text into columns with pandas, or return none.

    Every line must be one whole row, as only then are the line numbers known.
    """
    import pandas as pd

    if "\0" in text or separator in _CELL or not separator.isascii():
        return []
    try:
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            header=None,
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
        )
    except ValueError:
        return []
    if frame.shape != (count, width):
        return []
    parts = (pd.factorize(frame[index].to_numpy()) for index in frame)
    return [Column(codes.astype(np.int32), distinct.tolist()) for codes, distinct in parts]


def block_of(rows: Iterable[NumberedRow], width: int) -> Block:
    """Turn rows into `width` columns, padding short rows with blanks and cutting long ones."""
    lines, overfull, cells = [], [], []
    for line, row in rows:
        if len(row) != width:
            if len(row) > width and _is_fragment(row[width]):
                overfull.append(line)
            row = row[:width] + [""] * (width - len(row))
        lines.append(line)
        cells += row
    columns = [Column.of(cells[index::width]) for index in range(width)]
    return Block(columns, np.array(lines, np.int32), overfull)


def _is_fragment(cell: str) -> bool:
    """Say whether a spare cell looks like part of a number.

    Remarks beside a table do no harm; digits there betray a split cell, such as 12,5.
    """
    return re.fullmatch(r" *-?\d[\d.]* *", cell) is not None
