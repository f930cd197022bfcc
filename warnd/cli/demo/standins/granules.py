"""Synthetic granules in the layouts of the real ones, whole or as OPeNDAP cuts them."""

import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache

import h5py
import numpy as np
from numpy.typing import ArrayLike

from warnd.cli.demo.standins.world import SyntheticProduct, World
from warnd.core.units import DAY_S, HOUR_S
from warnd.ingest.feeds.cells import EASE_9KM, EASE_CELL_M, EASE_NORTH_M, EASE_WEST_M

_GPS_EPOCH_S = 315_964_800  # 1980-01-06
_IMERG_FILL, _SMAP_FILL, _FLAG_FILL = -9999.9, -9999.0, 65534
_LONS, _LATS = np.arange(3600) / 10 - 179.95, np.arange(1800) / 10 - 89.95


@dataclass(frozen=True)
class Variable:
    """One dataset of a granule, whose values are worked out only for the part asked for."""

    shape: tuple[int, ...]
    dtype: str
    units: str
    values: Callable[..., ArrayLike]  # given a slice of each axis
    fill: float | None = None
    chunks: tuple[int, ...] | None = None


def layout(
    world: World, short_name: str, product: SyntheticProduct, start_s: int
) -> dict[str, Variable]:
    """Describe the datasets of a product's granule, by their paths within the file."""
    if short_name.startswith("GPM"):
        return _imerg(world, product, start_s)
    return _l4(world, start_s) if short_name == "SPL4SMGP" else _l3(world, start_s)


def whole_file(variables: Mapping[str, Variable]) -> bytes:
    """Write a whole granule as an HDF5 file."""
    return _write(variables, dict.fromkeys(variables, ""), subset=False)


def subset_file(variables: Mapping[str, Variable], constraint: str) -> bytes:
    """Write the part of a granule that an OPeNDAP constraint asks for.

    Raises LookupError for a variable or a range that the granule does not have.
    """
    parts = [part.partition("[") for part in constraint.split(";")]
    return _write(variables, {path: "".join(ranges) for path, *ranges in parts}, subset=True)


def _write(variables: Mapping[str, Variable], wanted: Mapping[str, str], subset: bool) -> bytes:
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        file.attrs["title"] = np.bytes_("Synthetic: made by a warnd stand-in")
        for path, ranges in wanted.items():
            variable = variables[path]
            slices = _slices(ranges, variable.shape)
            values = np.asarray(variable.values(*slices), float)
            values = np.nan_to_num(values, nan=variable.fill or 0).astype(variable.dtype)
            chunks = None if subset else variable.chunks
            dataset = file.create_dataset(
                path,
                data=np.broadcast_to(values, [axis.stop - axis.start for axis in slices]),
                chunks=chunks,
                compression=1 if chunks else None,
            )
            dataset.attrs["units"] = np.bytes_(variable.units)
            if variable.fill is not None:
                fill = [variable.fill] if subset else variable.fill
                dataset.attrs["_FillValue"] = np.array(fill, variable.dtype)
    return content.getvalue()


def _slices(ranges: str, shape: tuple[int, ...]) -> list[slice]:
    """Turn OPeNDAP's ranges into slices. Its ranges include their ends."""
    bounds = re.findall(r"\[(\d+)(?::(\d+))?\]", ranges) or [(0, size - 1) for size in shape]
    slices = [slice(int(first), int(last or first) + 1) for first, last in bounds]
    if len(slices) != len(shape) or any(
        one.stop > size for one, size in zip(slices, shape, strict=True)
    ):
        raise IndexError(ranges)
    return slices


def _imerg(world: World, product: SyntheticProduct, start_s: int) -> dict[str, Variable]:
    daily = product.length_s == DAY_S
    shape, chunks = (1, len(_LONS), len(_LATS)), (1, 145, len(_LATS))

    def rate(_: slice, i: slice, j: slice) -> np.ndarray:
        mm_h = world.rain_mm_h(_LATS[None, j], _LONS[i, None], start_s, start_s + product.length_s)
        return np.asarray(mm_h) * product.rain_factor * (24 if daily else 1)

    def count(*slices: slice) -> np.ndarray:
        return np.where(np.isnan(rate(*slices)), 0, 48)

    elapsed_s = start_s - _GPS_EPOCH_S
    variables = {
        "precipitation": Variable(
            shape, "f4", "mm/day" if daily else "mm/hr", rate, _IMERG_FILL, chunks
        ),
        "lon": Variable(_LONS.shape, "f4", "degrees_east", lambda i: _LONS[i]),
        "lat": Variable(_LATS.shape, "f8" if daily else "f4", "degrees_north", lambda j: _LATS[j]),
    }
    if product.latitude_first:
        variables["precipitation"] = replace(
            variables["precipitation"],
            shape=(1, len(_LATS), len(_LONS)),
            values=lambda time, j, i: rate(time, i, j).T,
            chunks=(1, 145, len(_LONS)),
        )
    if daily:
        since = "days since 1980-01-06 00:00:00Z"
        variables["time"] = Variable((1,), "f8", since, lambda _: elapsed_s / DAY_S)
        variables["precipitation_cnt"] = Variable(shape, "i2", "count", count, chunks=chunks)
    else:
        since = "seconds since 1980-01-06 00:00:00 UTC"
        variables["time"] = Variable((1,), "i4", since, lambda _: elapsed_s)
    return {
        ("/" if daily else product.group) + name: variable for name, variable in variables.items()
    }


@cache
def _ease_centres() -> tuple[np.ndarray, np.ndarray]:
    rows, columns = EASE_9KM.shape
    lats = np.array([EASE_9KM.centre(row, 0)[0] for row in range(rows)])
    return lats[:, None], np.array([EASE_9KM.centre(0, column)[1] for column in range(columns)])


def _on_ease(
    values: Callable[[np.ndarray, np.ndarray], ArrayLike],
    units: str,
    dtype: str = "f4",
    fill: float = _SMAP_FILL,
) -> Variable:
    lats, lons = _ease_centres()
    chunks = 1, EASE_9KM.shape[1]
    return Variable(
        EASE_9KM.shape, dtype, units, lambda i, j: values(lats[i], lons[j]), fill, chunks
    )


def _l4(world: World, start_s: int) -> dict[str, Variable]:
    middle_s = start_s + 3 * HOUR_S // 2
    y, x = ((np.arange(size) + 0.5) * EASE_CELL_M for size in EASE_9KM.shape)

    def layer(name: str) -> Variable:
        return _on_ease(lambda lat, lon: world.soil(name, lat, lon, middle_s), "m3 m-3")

    return {
        "/Geophysical_Data/sm_surface": layer("surface"),
        "/Geophysical_Data/sm_rootzone": layer("root"),
        "/x": Variable(x.shape, "f8", "m", lambda j: EASE_WEST_M + x[j]),
        "/y": Variable(y.shape, "f8", "m", lambda i: EASE_NORTH_M - y[i]),
    }


def _l3(world: World, start_s: int) -> dict[str, Variable]:
    """Make the variables of an L3 granule.

    Swaths pass every other day; between them all is fill, the coordinates too.
    """
    seen = np.nan if start_s // DAY_S % 2 else 1.0

    def moisture(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        return seen * np.asarray(world.soil("l3", lat, lon, start_s + DAY_S // 2))

    variables = {
        "soil_moisture": _on_ease(moisture, "cm**3/cm**3"),
        "retrieval_qual_flag": _on_ease(
            lambda *at: 0 * moisture(*at) + world.l3_flag, "1", "u2", _FLAG_FILL
        ),
        "latitude": _on_ease(lambda lat, _: seen * lat, "degrees_north"),
        "longitude": _on_ease(lambda _, lon: seen * lon, "degrees_east"),
    }
    return {f"/Soil_Moisture_Retrieval_Data_AM/{name}": one for name, one in variables.items()}
