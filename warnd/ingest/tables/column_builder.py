"""Build a column of text a block at a time, without making a string for a cell seen before."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import count

import numpy as np
from numpy.typing import NDArray

from warnd.ingest.tables.cells import Column

Places = NDArray[np.intp]
Keys = NDArray[np.uint64]  # a row of words for each cell: its bytes, and then padding

LONGEST_KEY_BYTES = 64
_WORD_BYTES = 8
_FEWEST_KEYS = 500  # fewer cells are looked up sooner one by one
_SLOTS_PER_KEY = 8
# For each length of cell. No byte of UTF-8 is 255, so no two cells have one key.
_PADDING = (255 * ~np.tri(LONGEST_KEY_BYTES + 1, LONGEST_KEY_BYTES, -1, bool)).astype(np.uint8)
_MULTIPLIERS = np.cumprod(np.full(LONGEST_KEY_BYTES // _WORD_BYTES, 0x9E3779B97F4A7C15, np.uint64))


class ColumnBuilder:
    """Numbers each different cell in the order in which it first comes.

    A dictionary holds the numbers. In front of it is a cache that numpy can search by the cells'
    bytes, since a long table repeats a few gauges, times and amounts millions of times.
    """

    def __init__(self) -> None:
        self._code_of: dict[str, int] = defaultdict(count().__next__)
        self._codes = bytearray()
        self._cache: _Cache | None = None

    def column(self) -> Column:
        """Give the finished column."""
        return Column(np.frombuffer(self._codes, np.int32), list(self._code_of))

    def add(self, cells: Sequence[str]) -> None:
        """Add the next rows' cells."""
        self._codes += self._look_up(cells).data

    def add_spans(
        self, content: bytes, starts: Places, ends: Places, cells_at: Callable[..., list[str]]
    ) -> None:
        """Add the cells that lie between `starts` and `ends`, which `cells_at` turns into text.

        `content` is UTF-8, and goes on for `LONGEST_KEY_BYTES` after the last of them.
        """
        if starts.size < _FEWEST_KEYS or (lengths := ends - starts).max() > LONGEST_KEY_BYTES:
            self.add(cells_at(starts, ends))
            return
        cache = self._cache_for(int(lengths.max()))
        keys = _keys(content, starts, lengths, cache.keys.shape[1])
        hashes = reduce(np.add, map(np.multiply, keys.T, _MULTIPLIERS))
        codes, missed = cache.find(keys, hashes)
        if missed.size:
            twins = missed[_first_alike(keys.take(missed, axis=0), hashes[missed])]
            new = missed[twins == missed]
            codes[new] = self._look_up(cells_at(starts[new], ends[new]))
            codes[missed] = codes[twins]
            new = new[codes[new] < len(cache.keys)]
            cache.keep(keys.take(new, axis=0), hashes[new], codes[new])
        self._codes += codes.data

    def _look_up(self, cells: Sequence[str]) -> NDArray[np.int32]:
        return np.fromiter(map(self._code_of.__getitem__, cells), np.int32, len(cells))

    def _cache_for(self, longest_bytes: int) -> "_Cache":
        """The cache, which starts afresh whenever the cells outgrow it in number or in length."""
        room, words = self._cache.keys.shape if self._cache else (0, 1)
        words_needed = max(words, -(-longest_bytes // _WORD_BYTES))
        if not self._cache or len(self._code_of) > room or words_needed > words:
            self._cache = _Cache(4 * max(len(self._code_of), _FEWEST_KEYS), words_needed)
        return self._cache


class _Cache:
    """A hash table with two places for each key. A key that has lost both is simply missed."""

    def __init__(self, room: int, words: int) -> None:
        self.keys: Keys = np.zeros((room, words), np.uint64)  # by code
        self.keys[0] = 0xFE  # empty slots point here, and this is no byte of UTF-8 either
        slot_bits = (room * _SLOTS_PER_KEY).bit_length() - 1
        self._shift = np.uint64(64 - slot_bits)
        self._slots, self._spare_slots = np.zeros((2, 2**slot_bits), np.int32)

    def find(self, keys: Keys, hashes: Keys) -> tuple[NDArray[np.int32], Places]:
        """Give a code for each key, and the rows for which that is not the true one."""
        slots = (hashes >> self._shift).view(np.int64)
        codes = self._slots.take(slots)
        missed = _differing(keys, self.keys.take(codes, axis=0))
        codes[missed] = spares = self._spare_slots.take(slots[missed])
        return codes, missed[_differing(keys.take(missed, axis=0), self.keys.take(spares, axis=0))]

    def keep(self, keys: Keys, hashes: Keys, codes: NDArray[np.int32]) -> None:
        """Remember the codes of some keys."""
        slots = hashes >> self._shift
        self._spare_slots[slots] = self._slots[slots]
        self._slots[slots] = codes
        _whole(self.keys)[codes] = _whole(keys)


def _keys(content: bytes, starts: Places, lengths: Places, words: int) -> Keys:
    size = words * _WORD_BYTES
    windows: NDArray[np.void] = np.ndarray(len(content) - size, f"V{size}", content, strides=(1,))
    keys = windows[starts].view(np.uint64).reshape(-1, words)
    keys |= _PADDING.view(np.uint64)[:, :words].take(lengths, axis=0)
    return keys


def _whole(keys: Keys) -> NDArray[np.void]:
    """Each key as one item, which numpy copies far faster than a row."""
    return keys.view(f"V{keys.shape[1] * _WORD_BYTES}").ravel()


def _differing(keys: Keys, others: Keys) -> Places:
    rows = np.flatnonzero(keys != others) // keys.shape[1]
    return rows[np.diff(rows, prepend=-1) > 0]


def _first_alike(keys: Keys, hashes: Keys) -> Places:
    """For each key, the first row that has it, or else its own row."""
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    twins = firsts[groups]
    strangers = _differing(keys, keys.take(twins, axis=0))
    twins[strangers] = strangers
    return twins
