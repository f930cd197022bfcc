"""The parts of a NASA product: its collections, windows of its grid, and what a granule gives."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import h5py
import numpy as np
from numpy.typing import NDArray

from warnd.core.readings import Readings
from warnd.ingest.feeds.cells import Cell

MAX_WINDOW_CELLS = 200 * 200  # 160 kB a variable
_TILE_CELLS = 100


@dataclass(frozen=True)
class Window:
    """A box of the grid to request, and the wanted cells within it."""

    first: Cell
    last: Cell  # included, as in OPeNDAP
    cells: tuple[Cell, ...]

    def range(self, axis: int) -> str:
        """Write the box's extent along one axis as OPeNDAP does, as in "[10:20]"."""
        return f"[{self.first[axis]}:{self.last[axis]}]"


def cover(cells: Iterable[Cell]) -> list[Window]:
    """Cover cells with a few windows, so that requests follow the area and not the sites."""
    tiles = defaultdict(list)
    for cell in sorted(cells):
        tiles[cell[0] // _TILE_CELLS, cell[1] // _TILE_CELLS].append(cell)
    windows: list[Window] = []
    for tile in tiles.values():
        window = Window(*_corners(tile), tuple(tile))
        for index, other in enumerate(windows):
            first, last = _corners([window.first, window.last, other.first, other.last])
            if (last[0] - first[0] + 1) * (last[1] - first[1] + 1) <= MAX_WINDOW_CELLS:
                windows[index] = Window(first, last, other.cells + window.cells)
                break
        else:
            windows.append(window)
    return windows


def _corners(cells: list[Cell]) -> tuple[Cell, Cell]:
    down, across = zip(*cells, strict=True)
    return (min(down), min(across)), (max(down), max(across))


@dataclass(frozen=True)
class Collection:
    """One version of one product in NASA's catalogue."""

    setting: str  # the key that names it in the settings
    short_name: str
    version: str
    length_s: int
    overdue_s: int | None  # the age at which its newest granule is a worry; None for never
    constraint: Callable[[Window], str]  # asks OPeNDAP for a window, with its coordinates
    known_layout: bool = True  # False for a version that is newer than warnd
    newer_versions: bool = False  # whether to follow them
    why_empty: str = ""  # for a product that never has a value at some places

    def __str__(self) -> str:
        return f"{self.short_name} version {self.version}"


@dataclass(frozen=True)
class Extract:
    """One file's readings, by source prefix and cell. A fill value gives no reading."""

    name: str
    start_s: int
    inside: Sequence[Cell]  # the cells asked for that the file covers
    readings: dict[tuple[str, Cell], Readings]
    transposed: bool = False  # its axes are not in the order in which windows are asked for


Reader = Callable[[h5py.File, str, Sequence[Cell]], Extract]


def by_cell(
    prefix: str, cells: Sequence[Cell], readings: Readings, valid: NDArray[np.bool_]
) -> dict[tuple[str, Cell], Readings]:
    """Key each valid reading by its source's prefix and its cell, as an `Extract` holds them."""
    return {(prefix, cells[n]): readings[n : n + 1] for n in np.flatnonzero(valid).tolist()}
