"""What the reader tells of the values that it set aside or doubts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import chain

import numpy as np
from numpy.typing import NDArray

MAX_NOTES_OF_A_KIND = 10


class Notes:
    """Collects the notes on the file `name`, listing only a few of each kind."""

    def __init__(
        self,
        name: str,
        listed: Iterable[tuple[int, str]] = (),
        counts: Mapping[str, int] | None = None,
    ) -> None:
        """Begin with no notes, or with the `contents` of others."""
        self.name = name
        self._listed = defaultdict[str | None, list[tuple[int, str]]](list)  # by kind, if known
        self._listed[None] = [(line, text) for line, text in listed]
        self._counts = Counter[str](counts)

    @property
    def count(self) -> int:
        """How many rows have been noted."""
        return self._counts.total()

    def contents(self) -> tuple[list[tuple[int, str]], dict[str, int]]:
        """Give the notes that are listed, each with its line, and the count of each kind."""
        return list(chain(*self._listed.values())), dict(self._counts)

    def add(self, kind: str, line: int, text: str) -> None:
        """Note one line."""
        self.add_each(kind, np.array([line]), np.array([0]), lambda _: text)

    def add_each(
        self, kind: str, lines: NDArray, rows: NDArray, describe: Callable[[int], str]
    ) -> None:
        """Note these rows. `kind` is a plural, for counting those too many to list."""
        newest = rows[::-1][: self._room(kind)]  # which matter most in a file that grows
        self._listed[kind] += [(int(lines[row]), describe(row)) for row in newest.tolist()]
        self._counts[kind] += rows.size

    def extend(self, later: "Notes") -> None:
        """Add the notes that were collected apart on another part of the file."""
        for kind, count in later._counts.items():
            self._listed[kind] += later._listed[kind][: self._room(kind)]
            self._counts[kind] += count

    def _room(self, kind: str) -> int:
        return max(MAX_NOTES_OF_A_KIND - self._counts[kind], 0)

    def texts(self) -> list[str]:
        """Give the notes in order of line, and then the counts of those that are not listed."""
        listed = [f"{self.name}, line {line}: {text}" for line, text in sorted(self.contents()[0])]
        return listed + [
            f"{self.name}: {count - MAX_NOTES_OF_A_KIND:,} more {kind}."
            for kind, count in self._counts.items()
            if count > MAX_NOTES_OF_A_KIND
        ]
