"""A column of text, held so that each different cell is parsed only once."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, count, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.core.text import searchable

NO_VALUE = re.compile(
    r"|n[./]?[ad]\.?|#n/a|<na>|na[nt]|null|none|missing|no data|m|[-\u2013\u2014/*?.]+", re.I
)
_UNSEEN = str.maketrans("\xa0\u202f\u3000", "   ", "\0\u200b\ufeff")


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """Reduce a name to its letters and digits, so that "Rain (mm)" matches "rain_mm"."""
    return searchable(name)


def words(name: str) -> list[str]:
    """Split a name into plain words, so that "coordX_UTM" gives coord, x and utm."""
    return [key(word) for word in re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name) if word]


def plain(text: str) -> str:
    """Replace full-width digits, fixed spaces and typographic minus signs with ASCII."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("\u2212", "-")


def trimmed(text: str) -> str:
    """Remove what nobody can see: outer spaces, and characters of no width."""
    return unicodedata.normalize("NFC", text.translate(_UNSEEN).strip())


def quoted(text: str) -> str:
    """Quote a cell for a message: on one line, and not too long."""
    shown = "".join(c if c.isprintable() else " " for c in text[:60])
    return f'"{shown}..."' if len(text) > 60 else f'"{shown}"'


class Column(NamedTuple):
    """A column of text, in which row `i` holds `distinct[codes[i]]`."""

    codes: NDArray[np.int32]
    distinct: list[str]

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Column":
        """Make a column from the text of each row."""
        code_of: dict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(code_of.__getitem__, cells), np.int32, len(cells))
        return cls(codes, list(code_of))

    @classmethod
    def concatenate(cls, parts: Sequence["Column"]) -> "Column":
        """Join columns end to end."""
        merged = cls.of([cell for part in parts for cell in part.distinct])
        starts = accumulate((len(part.distinct) for part in parts), initial=0)
        codes = [merged.codes[at:][part.codes] for part, at in zip(parts, starts, strict=False)]
        return cls(np.concatenate(codes), merged.distinct)

    def cell(self, row: int) -> str:
        """Give the text of one row."""
        return self.distinct[self.codes[row]]

    def texts(self) -> NDArray[np.object_]:
        """Give the text of every row."""
        return np.array(self.distinct, object)[self.codes]

    def where(self, test: Callable[[str], Any]) -> NDArray[np.bool_]:
        """Mark the rows whose text passes `test`."""
        return np.array([bool(test(cell)) for cell in self.distinct], bool)[self.codes]

    def groups(self) -> Iterator[NDArray[np.intp]]:
        """Yield the rows that hold each distinct text, in turn."""
        codes, size = self.codes, len(self.distinct)
        in_order = (codes[1:] >= codes[:-1]).all()
        order = None if in_order else codes.astype(np.min_scalar_type(size)).argsort(kind="stable")
        bounds = codes.searchsorted(np.arange(size + 1, dtype=np.int32), sorter=order)
        for first, end in pairwise(bounds.tolist()):
            yield np.arange(first, end) if order is None else order[first:end]

    def take(self, rows: NDArray[Any]) -> "Column":
        """Keep only these rows. Texts that are no longer present then sway no parsing."""
        codes = self.codes[rows]
        present = np.zeros(len(self.distinct), bool)
        present[codes] = True
        renumbered = np.cumsum(present, dtype=np.int32) - 1
        return Column(renumbered[codes], [self.distinct[i] for i in np.flatnonzero(present)])

    def rewritten(self, rewrite: Callable[[str], str]) -> "Column":
        """Apply `rewrite` to the text of every row."""
        cells = list(map(rewrite, self.distinct))
        if cells == self.distinct:
            return self
        merged = Column.of(cells)
        return Column(merged.codes[self.codes], merged.distinct)

    def trimmed(self) -> "Column":
        """Remove from every row what nobody can see."""
        text = "".join(self.distinct)
        if text.isascii() and text.isprintable():
            return self.rewritten(str.strip) if " " in text else self
        return self.rewritten(trimmed)

    def joined(self, glue: str, other: "Column") -> "Column":
        """Join each row's text to that of `other`, with `glue` between them."""
        size = len(other.distinct)
        pairs, codes = np.unique(self.codes * np.int64(size) + other.codes, return_inverse=True)
        cells = [self.distinct[p // size] + glue + other.distinct[p % size] for p in pairs.tolist()]
        return Column(codes.astype(np.int32), cells)
