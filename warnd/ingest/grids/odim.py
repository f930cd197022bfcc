"""Read a radar image or composite in ODIM, the HDF5 layout of Europe's weather services."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

import h5py
import numpy as np

from warnd.config.grids import GridFormat
from warnd.core.times import utc_seconds
from warnd.ingest.grids.contents import (
    Cells,
    Contents,
    Doubt,
    Floats,
    Integers,
    Places,
    chosen,
    coordinate_system,
    indices,
    read_cells,
    text_of,
    unpack,
)

_UNITS = {"RATE": "mm/h", "ACRR": "mm"}
_ASK_FOR_RAIN = "Ask its maker for an image or composite of rain: the quantity RATE or ACRR."


def is_odim(file: h5py.File) -> bool:
    """Tell ODIM from the other layouts of HDF5."""
    return "what" in file and "dataset1" in file


def odim_contents(file: h5py.File, form: GridFormat, places: Places) -> Contents:
    """Find the rain of an ODIM file. `undetect` is dry, and `nodata` is no cover."""
    images: dict[str, tuple[h5py.Group, Mapping[str, Any]]] = {}
    for group in (g for name, g in file.items() if name.startswith("dataset")):
        for image in (g for name, g in group.items() if name.startswith("data")):
            what = _inherited("what", image, group, file)
            images.setdefault(text_of(what["quantity"]), (image, what))
    if not (rain := sorted(images.keys() & _UNITS)):
        raise Doubt(f"it holds {', '.join(images)}, which is not rain", _ASK_FOR_RAIN)
    quantity = chosen(rain, rain[:1], form.variable)
    image, what = images[quantity]
    where, data = _inherited("where", image, image.parent, file), image["data"]
    if "projdef" not in where:
        raise Doubt("it holds a radar's sweeps, and not a map", _ASK_FOR_RAIN)

    def number(key: str, default: float) -> float:
        return float(np.ravel(what.get(key, default))[0])

    def values(frames: Integers) -> Floats:
        layout: tuple[Any, ...] = (form.crs or text_of(where["projdef"]), data.shape)
        layout += tuple(np.ravel(where[key])[0] for key in ("UL_lat", "UL_lon", "xscale", "yscale"))
        cells = places.cells(layout, lambda: _cells(places, *layout))
        stored = read_cells(lambda _, rows, columns: data[rows, columns][None], frames, cells)
        missing = [number("nodata", np.nan), *form.missing]
        found = unpack(stored, number("gain", 1), number("offset", 0), missing)
        return np.where((stored == number("undetect", np.nan)) & ~np.isnan(found), 0, found)

    def instant_s(prefix: str) -> Floats:
        return np.array(
            [utc_seconds("T".join(text_of(what[prefix + k]) for k in ("date", "time")))]
        )

    contents = Contents(1, _UNITS[quantity], values, instant_s(""), stamp="end")
    if quantity == "ACRR" and "starttime" in what:  # those of a rate only say how long a scan took
        return contents._replace(times_s=instant_s("end"), starts_s=instant_s("start"))
    return contents


def _inherited(name: str, *groups: h5py.Group) -> Mapping[str, Any]:
    """The attributes under a name in these groups, of which the first has the last word."""
    return ChainMap(*(group[name].attrs for group in groups if name in group))


def _cells(
    places: Places,
    projection: str,
    shape: tuple[int, int],
    corner_lat: float,
    corner_lon: float,
    width_m: float,
    height_m: float,
) -> Cells:
    """Count cells from the outer corner of the north-western one."""
    crs = coordinate_system(projection)
    (x, y), (west, north) = places.projected(crs), Places([corner_lat], [corner_lon]).projected(crs)
    unit_m = crs.linear_units_factor[1] if crs.is_projected else 1
    return Cells(
        indices((north - y) * unit_m / height_m, shape[0]),
        indices((x - west) * unit_m / width_m, shape[1]),
    )
