"""What a grid file holds, whatever its format, and how its cells are found and read."""

import re
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warnd.core.text import first_few

Floats = NDArray[np.floating]
Integers = NDArray[np.int64]

RAIN_WORDS = re.compile(r"precip|rain|qpe|prcp|^(?:tp|pr|rr|pcp|ppt|apcp)$", re.IGNORECASE)
LARGEST_NUMBER = 1e20  # anything above is a fill value
_VALUES_AT_ONCE = 8_000_000
_MOST_NAMED = 12


class Doubt(Exception):
    """A cause and a cure, for the reader to raise under the file's name."""


class Cells(NamedTuple):
    """The row and column that hold each place. Either is negative for a place off the grid."""

    rows: Integers
    columns: Integers


class Contents(NamedTuple):
    """The rain of an open file, as a stack of *frames*, each of one time."""

    frame_count: int
    unit: str  # blank if the file does not say
    values: Callable[[Integers], Floats]  # of these frames, by place; NaN where there is no cover
    times_s: Floats | None = None  # None if only the file's name or the settings can tell
    starts_s: Floats | None = None  # where periods are stated; `times_s` are then their ends
    stamp: str | None = None  # which end of a period the format's times mark, if it has a rule
    labels: tuple[str, ...] = ()  # of the frames, which may hold their dates
    accumulated: bool = False  # amounts, even if their unit is that of a rate
    may_be_running: Callable[[], bool] = lambda: False  # totals, though no period is stated


class Places:
    """The places at which grids are read. Their cells are kept, as a folder's files are alike."""

    def __init__(self, lat: ArrayLike, lon: ArrayLike) -> None:
        self.lat, self.lon = np.asarray(lat, float), np.asarray(lon, float)
        self._last: tuple[Hashable, Cells] | None = None

    def cells(self, layout: Hashable, find: Callable[[], Cells]) -> Cells:
        """Give the cells on the grid that `layout` stands for, finding them only if it is new."""
        if self._last is None or self._last[0] != layout:
            self._last = layout, find()
        return self._last[1]

    def projected(self, crs: Any) -> tuple[Floats, Floats]:
        """Give x and y in a coordinate system; NaN where it has no room for a place."""
        from rasterio import warp

        def project(lon: Floats, lat: Floats) -> Floats:
            try:
                return np.array(warp.transform("EPSG:4326", crs, lon, lat))
            except Exception:  # of no public class. GDAL fails them all for one, so look for that
                if len(lon) == 1:
                    return np.full((2, 1), np.nan)
                halves = zip(np.array_split(lon, 2), np.array_split(lat, 2), strict=True)
                return np.hstack([project(*half) for half in halves])

        x, y = project(self.lon, self.lat)
        return x, y


def coordinate_system(text: Any) -> Any:
    """Parse the coordinate system that the settings or a file give."""
    from rasterio.crs import CRS

    cure = 'Set crs to the one that its maker names, as in crs = "EPSG:32632".'
    if not text:
        raise Doubt("it does not say which coordinate system it is in", cure)
    try:
        return CRS.from_user_input(text)
    except ValueError:
        raise Doubt(f'"{text}" is not a coordinate system', cure) from None


def indices(position: Floats, count: int) -> Integers:
    """Turn positions along an axis of `count` cells into their indices, or -1 beyond its ends."""
    return np.where((position >= 0) & (position < count), position, -1).astype(np.int64)


def read_cells(
    read: Callable[[Integers, slice, slice], NDArray[Any]], frames: Integers, cells: Cells
) -> Floats:
    """Give frames x places, by having `read` fetch boxes around the cells that fit in memory."""
    values = np.full((len(frames), len(cells.rows)), np.nan)
    groups = [np.flatnonzero((cells.rows >= 0) & (cells.columns >= 0))]
    while groups and len(group := groups.pop()):
        rows, columns = cells.rows[group], cells.columns[group]
        height, width = int(np.ptp(rows)) + 1, int(np.ptp(columns)) + 1
        if not (step := _VALUES_AT_ONCE // (height * width)):
            along = rows if height > width else columns
            groups += [group[along <= along.mean()], group[along > along.mean()]]
            continue
        top, left = rows.min(), columns.min()
        for first in range(0, len(frames), step):
            box = read(
                frames[first : first + step], slice(top, top + height), slice(left, left + width)
            )
            values[first : first + step, group] = box[:, rows - top, columns - left]
    return values


def unpack(stored: Floats, scale: Any, offset: Any, missing: Iterable[float]) -> Floats:
    """Turn stored numbers into values, and those that stand for no cover into NaN."""
    with np.errstate(over="ignore"):  # a file of single precision may name its code in double
        absent = np.isin(stored.astype(np.float32), np.array(list(missing), np.float32))
    return np.where(absent, np.nan, stored * scale + offset)


def chosen(names: Iterable[str], likely: Iterable[str], variable: str | None) -> str:
    """Pick a file's rain from its variables: the one that is set, or the only likely one."""
    names = list(dict.fromkeys(names))
    fitting = [n for n in names if n.lower() == variable.lower()] if variable else set(likely)
    if len(fitting) == 1:
        return next(iter(fitting))
    if not names:
        raise Doubt("it holds no grid of values", "Move it away, or narrow the path.")
    cause = f'it has no variable "{variable}"' if variable else "it is unclear which is its rain"
    raise Doubt(cause, f"Set variable to one of {first_few(names, _MOST_NAMED)}.")


def text_of(value: Any) -> str:
    """Give an attribute of an HDF5 or NetCDF file as text."""
    value = np.ravel(value)[0] if np.size(value) and np.ravel(value).dtype.kind != "V" else ""
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()
