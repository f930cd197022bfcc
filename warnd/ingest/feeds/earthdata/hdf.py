"""Read scattered cells from a granule, touching only the chunks that hold them."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import h5py
import numpy as np
from numpy.typing import NDArray

from warnd.core.errors import InputError
from warnd.ingest.feeds.cells import Cell
from warnd.ingest.feeds.earthdata.products import Extract, Reader

SIGNATURE = b"\x89HDF\r\n\x1a\n"  # of netCDF-4 too
OLD_NETCDF_SIGNATURE = b"CDF"
MAX_CHUNK_BYTES = 128 * 2**20
MAX_AXIS_CELLS = 10_000
_UNCHUNKED_BLOCK = (64, 512)
_MALFORMED = (
    OSError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    RuntimeError,
    OverflowError,
)


def read_granule(file: Path | IO[bytes], name: str, cells: Sequence[Cell], read: Reader) -> Extract:
    """Open a granule and `read` its cells. A malformed one raises an InputError."""
    try:
        with h5py.File(file, "r", locking=False, rdcc_nbytes=0) as granule:
            return read(granule, name, cells)
    except _MALFORMED:
        cure = "It may be cut off, or of another product or version. "
        cure += "Fetch it again, as HDF5 or netCDF-4, or upgrade warnd."
        raise InputError(name, "not a whole granule of a layout that warnd knows", cure) from None


def variable(granule: h5py.File, *paths: str) -> h5py.Dataset | None:
    """Find the first of `paths` that the granule has."""
    for path in paths:
        found = granule.get(path)
        if isinstance(found, h5py.Dataset):
            if max(found.shape, default=0) > MAX_AXIS_CELLS:
                raise ValueError("larger than any grid in use")
            return found
    return None


def attribute(node: h5py.HLObject, name: str) -> str:
    """Read an attribute as text, or give "" if it is absent."""
    value = np.ravel(node.attrs.get(name, ""))[0]
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def locate(
    cells: Sequence[Cell], corner: Cell, shape: tuple[int, ...]
) -> tuple[list[Cell], NDArray[np.int64]]:
    """Find the cells within an array whose first element is `corner`, and their indices in it."""
    indices = np.array(cells, np.int64).reshape(-1, 2) - corner
    inside = ((indices >= 0) & (indices < shape[-2:])).all(axis=1)
    return [cells[n] for n in np.flatnonzero(inside).tolist()], indices[inside]


def values_at(dataset: h5py.Dataset, indices: NDArray[np.int64]) -> NDArray[np.float64]:
    """Read the values at `indices` of the last two axes, a chunk at a time.

    Any axis before those is time, of length 1.
    """
    if any(length != 1 for length in dataset.shape[:-2]):
        raise ValueError("more than one period")
    if np.prod(dataset.chunks or 1) * dataset.dtype.itemsize > MAX_CHUNK_BYTES:
        raise ValueError("chunks larger than any in use")
    block = (dataset.chunks or _UNCHUNKED_BLOCK)[-2:]
    blocks = indices // block @ (MAX_AXIS_CELLS, 1)
    values = np.empty(len(indices))
    for number in np.unique(blocks):
        here = blocks == number
        values[here] = _from_box(dataset, indices[here])
    return values


def _from_box(dataset: h5py.Dataset, indices: NDArray[np.int64]) -> NDArray[np.generic]:
    first, last = indices.min(axis=0), indices.max(axis=0) + 1
    box = dataset[..., first[0] : last[0], first[1] : last[1]].reshape(last - first)
    return box[tuple((indices - first).T)]
