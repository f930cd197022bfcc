"""Split delimited text into cells, a block at a time, keeping each row's line number.

Where every line of a block is one full row, its cells are found by the places of the separators.
The `csv` module splits the rest: ragged rows, stray quotes, and cells of several lines.
"""

import csv
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import compress, groupby
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from warnd.ingest.tables.column_builder import LONGEST_KEY_BYTES, ColumnBuilder, Places

HEAD_CHARS = 2**17
BLOCK_CHARS = 2**20  # small enough to stay in the processor's cache
_CHARS_PER_COLUMN, _LARGEST_BLOCK_CHARS = 2**14, 2**23  # but a wide table needs enough rows
_MAX_CELLS_IN_BLOCK = 8 * _LARGEST_BLOCK_CHARS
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
_BLANK_LINE = re.compile(r"\n[^\S\n]+\n")

# The module's own limit is shorter than a line may be, and a cell may hold a long outline.
csv.field_size_limit(max(csv.field_size_limit(), 2 * _LARGEST_BLOCK_CHARS))

NumberedRow = tuple[int, list[str]]  # a line number and its cells


def read_block(stream: TextIO, size: int) -> str:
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


def block_chars(width: int) -> int:
    """Give the size of block that suits a table of so many columns."""
    return min(max(BLOCK_CHARS, width * _CHARS_PER_COLUMN), _LARGEST_BLOCK_CHARS)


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


class Body:
    """The rows under a header, gathered by column."""

    def __init__(self, width: int) -> None:
        self.columns = [ColumnBuilder() for _ in range(width)]
        self.overfull: list[int] = []  # lines with a number beyond the last column
        self._lines = bytearray()

    @property
    def lines(self) -> NDArray[np.int32]:
        """The line number of each row."""
        return np.frombuffer(self._lines, np.int32)

    def add_rows(self, rows: Iterable[NumberedRow]) -> None:
        """Add rows, padding short ones with blanks and cutting long ones."""
        width, lines, cells = len(self.columns), [], []
        for line, row in rows:
            if len(row) != width:
                if len(row) > width and _is_fragment(row[width]):
                    self.overfull.append(line)
                row = row[:width] + [""] * (width - len(row))
            lines.append(line)
            cells += row
        for index, column in enumerate(self.columns):
            column.add(cells[index::width])
        self._lines += np.array(lines, np.int32).data

    def add_text(self, text: str, separator: str, first_line: int) -> int:
        """Add whole lines of text, and return how many they were."""
        width = len(self.columns)
        content = text.encode(errors="surrogatepass") + bytes(LONGEST_KEY_BYTES)
        count, ends = _cell_ends(content, separator, width)
        if count * width > _MAX_CELLS_IN_BLOCK:
            raise csv.Error(f"its rows are far shorter than its header of {width:,} names")
        # A line of tabs alone is blank, and no row.
        if ends is None or (separator.isspace() and _BLANK_LINE.search(f"\n{text}")):
            self.add_rows(split_rows(text, separator, first_line, width))
            return count
        starts = np.concatenate(([0], ends[:-1] + 1))
        cells_at = partial(_cells_at, content)
        for index, column in enumerate(self.columns):
            column.add_spans(content, starts[index::width], ends[index::width], cells_at)
        self._lines += np.arange(first_line, first_line + count, dtype=np.int32).data
        return count


def _cell_ends(content: bytes, separator: str, width: int) -> tuple[int, Places | None]:
    """Count the lines and, if each is one row of `width` cells, find where every cell ends."""
    chars = np.frombuffer(content, np.uint8)
    is_end = chars == ord("\n")
    count = int(np.count_nonzero(is_end))
    if width < 2 or separator in _CELL or not separator.isascii():
        return count, None
    is_end |= chars == ord(separator)
    if b'"' in content:
        is_quote = chars == ord('"')
        # A quote must open or close a cell, or be doubled within one.
        quotes, is_edge = np.flatnonzero(is_quote), is_end | is_quote
        opening, closing = quotes[::2], quotes[1::2]
        if not (is_edge[opening[opening > 0] - 1].all() and is_edge[closing + 1].all()):
            return count, None
        is_end &= ~np.logical_xor.accumulate(is_quote)
    ends = np.flatnonzero(is_end)
    is_regular = ends.size == count * width and (chars[ends[width - 1 :: width]] == ord("\n")).all()
    return count, ends if is_regular else None


def _cells_at(content: bytes, starts: Places, ends: Places) -> list[str]:
    spans = map(slice, starts.tolist(), ends.tolist())
    text = b"\n".join(map(content.__getitem__, spans)).decode(errors="surrogatepass")
    cells = text.split("\n")
    if '"' not in text:
        return cells
    return [cell[1:-1].replace('""', '"') if cell[:1] == '"' else cell for cell in cells]


def _is_fragment(cell: str) -> bool:
    """Say whether a spare cell looks like part of a number.

    Remarks beside a table do no harm; digits there betray a split cell, such as 12,5.
    """
    return re.fullmatch(r" *-?\d[\d.]* *", cell) is not None
