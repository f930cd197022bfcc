"""The bytes of a pack: some readings of one source, and where they came from, without loss.

A *run* is consecutive readings that differ only in their value, and follow each other without a
gap. Ten years read from one file are a few runs; at a live gauge, each reading is one. A pack has
a record for each run and a value for each reading. Times and numbers are kept as the step from the
record before, and the records byte by byte, so that zlib finds long stretches of the same.
"""

import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.core.readings import READING, Readings

_STEPPED = ("start_s", "arrived_s", "arrival")
_SHARED = ("arrived_s", "length_s", "arrival", "rank", "quality", "imported")
_RUN = np.dtype(
    {
        "names": ["count", "start_s", *_SHARED],
        "formats": ["<i4", "<i8", "<i8", "<i4", "<i4", "i1", "i1", "?"],
    }
)
_VALUE = np.dtype("<i4")
_STAMP = np.dtype([("written", "<i8"), ("name", "<i4"), ("position", "<i4")])
_NO_FILE = np.iinfo(np.int64).min
_COUNTS = struct.Struct("<II")
_LEVEL = 3  # of zlib; higher levels are slower, and gain little


class Origin(NamedTuple):
    """Where the readings of one arrival came from."""

    name: str  # of a file, a granule or an officer's entry
    written_s: float | None = None  # when a file was last changed
    position: int = 0  # of this source, among those that arrived together


class Origins(NamedTuple):
    """The origins of many arrivals, as columns, in order of arrival."""

    arrival: NDArray[np.int32]
    name: NDArray[np.object_]
    written_s: NDArray[np.float64]  # NaN if it was no file
    position: NDArray[np.int32]

    @classmethod
    def of(cls, by_arrival: dict[int, Origin]) -> "Origins":
        """Make the columns from the origin of each arrival, by its number."""
        arrivals = sorted(by_arrival)
        name, written_s, position = ([by_arrival[n][i] for n in arrivals] for i in range(3))
        return cls(
            np.array(arrivals, np.int32),
            np.array(name, object),
            np.array(written_s, float),
            np.array(position, np.int32),
        )

    @classmethod
    def joined(cls, parts: Sequence["Origins"]) -> "Origins":
        """Put several together. An arrival that is in more than one counts once."""
        whole = cls(*map(np.concatenate, zip(*parts or [cls.of({})], strict=True)))
        return whole.at(np.unique(whole.arrival, return_index=True)[1])

    def at(self, places: NDArray[np.intp]) -> "Origins":
        """Pick some by their places in the columns."""
        return Origins._make(column[places] for column in self)

    def of_arrivals(self, arrivals: NDArray[np.int32]) -> "Origins":
        """Pick some by their numbers, all of which must be here."""
        return self.at(np.searchsorted(self.arrival, arrivals))


def encode_readings(readings: Readings) -> bytes:
    """Compress one or more readings."""
    start_s = readings["start_s"]
    begins = np.ones(len(readings), bool)
    begins[1:] = start_s[1:] != (start_s + readings["length_s"])[:-1]
    for name in _SHARED:
        begins[1:] |= readings[name][1:] != readings[name][:-1]
    firsts = np.flatnonzero(begins)
    runs = np.empty(len(firsts), _RUN)
    runs["count"] = _steps(np.append(firsts[1:], len(readings)))
    for name in ("start_s", *_SHARED):
        column = readings[name][firsts]
        runs[name] = _steps(column) if name in _STEPPED else column
    return _compressed(runs, readings["value"].astype(_VALUE))


def decode_readings(packs: Sequence[bytes]) -> Readings:
    """Join the readings of some packs. All are worked on at once, as a window may hold hundreds."""
    if not packs:
        return np.empty(0, READING)
    run_planes, value_planes = zip(*(_planes(pack, _RUN.itemsize) for pack in packs), strict=True)
    runs, per_pack = _records(run_planes, _RUN), np.array([p.shape[1] for p in run_planes])
    firsts, count = np.zeros(len(runs), READING), runs["count"]
    for name in ("start_s", *_SHARED):
        firsts[name] = _totals(runs[name], per_pack) if name in _STEPPED else runs[name]
    values = _records(value_planes, _VALUE)
    if len(values) == len(runs):
        readings = firsts
    else:
        firsts["start_s"] -= (count.cumsum() - count) * runs["length_s"]
        # As plain bytes, records are copied several times as fast.
        readings = firsts.view(f"V{READING.itemsize}").repeat(count).view(READING)
        readings["start_s"] += np.arange(len(readings)) * readings["length_s"]
    readings["value"] = values
    return readings


def reading_count(pack: bytes) -> int:
    """Tell how many readings a pack has, without decoding them."""
    return _COUNTS.unpack(zlib.decompressobj().decompress(pack, _COUNTS.size))[1]


def encode_origins(readings: Readings, origins: Origins) -> bytes:
    """Compress the origins of one or more readings."""
    arrivals, arrived_bits = _arrivals(readings)
    origins = origins.of_arrivals(arrivals)
    numbers = {name: number for number, name in enumerate(dict.fromkeys(origins.name.tolist()))}
    stamps = np.empty(len(arrivals), _STAMP)
    # A file was written just before it arrived. The bits of the two times differ little, exactly.
    stamps["written"] = np.where(
        np.isnan(origins.written_s), _NO_FILE, arrived_bits - origins.written_s.view(np.int64)
    )
    stamps["name"] = _steps(np.array([numbers[name] for name in origins.name.tolist()]))
    stamps["position"] = origins.position
    # The full stop keeps a name's last bytes from being taken for padding.
    names = np.array([f"{name}.".encode(errors="surrogatepass") for name in numbers])
    return _compressed(stamps, names)


def decode_origins(readings: Readings, pack: bytes) -> Origins:
    """Read the origins of a pack's readings."""
    arrivals, arrived_bits = _arrivals(readings)
    stamp_planes, name_planes = _planes(pack, _STAMP.itemsize)
    stamps = _records([stamp_planes], _STAMP)
    padded = _records([name_planes], np.dtype(f"S{len(name_planes)}")).tolist()
    names = np.array([name[:-1].decode(errors="surrogatepass") for name in padded], object)
    written_s = (arrived_bits - stamps["written"]).view(np.float64)
    written_s[stamps["written"] == _NO_FILE] = np.nan
    return Origins(arrivals, names[stamps["name"].cumsum()], written_s, stamps["position"])


def _arrivals(readings: Readings) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The number of each arrival, and the bits of the end of the second in which it came."""
    arrival = readings["arrival"]
    changes = np.flatnonzero(np.concatenate(([True], arrival[1:] != arrival[:-1])))
    arrivals, firsts = np.unique(arrival[changes], return_index=True)
    return arrivals, (readings["arrived_s"][changes[firsts]] + 1.0).view(np.int64)


def _steps(column: NDArray) -> NDArray:
    """Each number less the one before it. The first stays as it is."""
    steps = column.copy()
    steps[1:] -= column[:-1]
    return steps


def _totals(steps: NDArray, per_pack: NDArray[np.int64]) -> NDArray[np.int64]:
    """Undo `_steps`, for several packs end to end."""
    totals = steps.cumsum(dtype=np.int64)
    if len(per_pack) > 1:
        totals[per_pack[0] :] -= totals[per_pack.cumsum()[:-1] - 1].repeat(per_pack[1:])
    return totals


def _compressed(first: NDArray, second: NDArray) -> bytes:
    """Compress two arrays, each as the first bytes of all its items, then the second, and so on."""
    planes = (array.view(np.uint8).reshape(len(array), -1).T.tobytes() for array in (first, second))
    return zlib.compress(_COUNTS.pack(len(first), len(second)) + b"".join(planes), _LEVEL)


def _planes(pack: bytes, first_itemsize: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Undo the compression of `_compressed`, giving each array as bytes x items."""
    content = zlib.decompress(pack)
    first, second = _COUNTS.unpack_from(content)
    planes, seam = np.frombuffer(content, np.uint8, offset=_COUNTS.size), first * first_itemsize
    return planes[:seam].reshape(-1, first), planes[seam:].reshape(-1, second)


def _records(planes: Sequence[NDArray[np.uint8]], dtype: np.dtype) -> NDArray:
    joined = np.concatenate(planes, axis=1)
    if len(joined) <= _VALUE.itemsize:  # a transposed copy is slow where the items are so short
        return np.stack(list(joined), axis=1).view(dtype).ravel()
    return joined.T.copy().view(dtype).ravel()
