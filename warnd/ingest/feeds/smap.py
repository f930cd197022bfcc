"""The feed of SMAP soil moisture: L4, or L3 enhanced."""

import re
from collections.abc import Sequence

import h5py
import numpy as np

from warnd.config.feeds import L3_IS_OFTEN_EMPTY, Smap
from warnd.core.errors import InputError
from warnd.core.readings import Readings, make_readings
from warnd.core.times import utc_seconds
from warnd.core.units import DAY_S, HOUR_S
from warnd.ingest.feeds.cells import EASE_9KM, EASE_CELL_M, EASE_NORTH_M, EASE_WEST_M, Cell
from warnd.ingest.feeds.earthdata.feed import GranuleFeed
from warnd.ingest.feeds.earthdata.hdf import attribute, locate, values_at, variable
from warnd.ingest.feeds.earthdata.products import Collection, Extract, Window, by_cell

L4_LENGTH_S = 3 * HOUR_S
L3_GROUP = "Soil_Moisture_Retrieval_Data_AM"  # mornings only, when the soil's temperature is even
RECOMMENDED_FLAGS = (0, 8)  # the flag's fill has the "recommended" bit clear too
MAX_MOISTURE = 0.9  # m³/m³
OVERDUE_S = 10 * DAY_S
_LAYERS = {
    "surface": ("Geophysical_Data/sm_surface", "Analysis_Data/sm_surface_analysis"),
    "root": ("Geophysical_Data/sm_rootzone", "Analysis_Data/sm_rootzone_analysis"),
    "l3": (f"{L3_GROUP}/soil_moisture",),
}
_STAMP = re.compile(r"SMAP_L\d_SM_\w*?_(\d{8}(?:T\d{6})?)_")


def read_smap(granule: h5py.File, name: str, cells: Sequence[Cell]) -> Extract:
    """Read the soil moisture at `cells`, in millionths, from a granule or a window of one."""
    layers = {layer: variable(granule, *paths) for layer, paths in _LAYERS.items()}
    present = {layer: dataset for layer, dataset in layers.items() if dataset is not None}
    if not present:
        raise InputError(name, "it holds no SMAP soil moisture", "Use SPL4SMGP or SPL3SMP_E.")
    name, start_s, length_s = _period(granule, name)
    shape = next(iter(present.values())).shape
    corner = _corner(granule, shape)
    if corner is None:
        return Extract(name, start_s, cells, {})
    inside, indices = locate(cells, corner, shape)
    found: dict[tuple[str, Cell], Readings] = {}
    for layer, dataset in present.items():
        moisture = values_at(dataset, indices)
        valid = (moisture >= 0) & (moisture <= MAX_MOISTURE)
        if layer == "l3":
            flags = values_at(granule[f"{L3_GROUP}/retrieval_qual_flag"], indices)
            valid &= np.isin(flags, RECOMMENDED_FLAGS)
        millionths = np.rint(np.where(valid, moisture, 0) * 1e6)
        readings = make_readings(np.full(len(inside), start_s), length_s, millionths)
        found |= by_cell(f"smap/{layer}", inside, readings, valid)
    return Extract(name, start_s, inside, found)


def _period(granule: h5py.File, name: str) -> tuple[str, int, int]:
    """Return a granule's name, and the start and length of its period.

    The time comes from the name, as the files' own clock runs a minute out. L4 is named for its
    midpoint.
    """
    if not _STAMP.search(name) and "Metadata/DatasetIdentification" in granule:
        name = attribute(granule["Metadata/DatasetIdentification"], "fileName") or name
    stamp = _STAMP.search(name)
    if not stamp:
        raise InputError(name, "its name does not give its date", "Restore NASA's name for it.")
    if "T" in stamp[1]:
        return name, utc_seconds(stamp[1]) - L4_LENGTH_S // 2, L4_LENGTH_S
    return name, utc_seconds(stamp[1]), DAY_S


def _corner(granule: h5py.File, shape: tuple[int, ...]) -> Cell | None:
    """Find where the file lies on the grid; None for a window that no swath crossed."""
    if shape == EASE_9KM.shape:
        return 0, 0
    ties = (
        _projected_tie_points(granule) if "x" in granule else _geographic_tie_points(granule, shape)
    )
    corners = {(int(cell[0] - index[0]), int(cell[1] - index[1])) for index, cell in ties}
    if len(corners) > 1:
        raise ValueError("not on the 9 km grid")
    return corners.pop() if corners else None


def _projected_tie_points(granule: h5py.File) -> list[tuple[Cell, Cell]]:
    """Pair the indices of the file's first and last elements with their cells on the grid."""
    x, y = granule["x"], granule["y"]
    return [
        (
            (row, column),
            ((EASE_NORTH_M - y[row]) // EASE_CELL_M, (x[column] - EASE_WEST_M) // EASE_CELL_M),
        )
        for row, column in ((0, 0), (len(y) - 1, len(x) - 1))
    ]


def _geographic_tie_points(granule: h5py.File, shape: tuple[int, ...]) -> list[tuple[Cell, Cell]]:
    """Pair the indices of the first and last elements that have coordinates with their cells."""
    lats = variable(granule, "cell_lat", f"{L3_GROUP}/latitude")
    lons = variable(granule, "cell_lon", f"{L3_GROUP}/longitude")
    if lats is None or lons is None or not lats.shape == lons.shape == shape:
        raise ValueError("no coordinates")
    located = np.argwhere(np.abs(lats[:]) <= 90)
    ends = map(tuple, [*located[:1], *located[-1:]])
    return [(index, EASE_9KM.cell(float(lats[index]), float(lons[index]))) for index in ends]


def _l4(window: Window) -> str:
    rows, columns = window.range(0), window.range(1)
    layers = [f"/Geophysical_Data/{name}{rows}{columns}" for name in ("sm_surface", "sm_rootzone")]
    return ";".join([*layers, f"/y{rows}", f"/x{columns}"])


def _l3(window: Window) -> str:
    names = "soil_moisture", "retrieval_qual_flag", "latitude", "longitude"
    return ";".join(f"/{L3_GROUP}/{name}{window.range(0)}{window.range(1)}" for name in names)


_LEVELS = {"l4": (L4_LENGTH_S, OVERDUE_S, _l4), "l3": (DAY_S, OVERDUE_S, _l3)}


class SmapFeed(GranuleFeed[Smap]):
    """The feed of soil moisture from NASA's SMAP satellite."""

    name = "smap"
    grid = EASE_9KM
    read = staticmethod(read_smap)

    @property
    def chains(self) -> list[list[Collection]]:
        """A chain for each level that the settings ask for, as neither replaces the other."""
        return [
            [_collection(self.settings, level)] for level in dict.fromkeys(self.settings.levels)
        ]


def _collection(settings: Smap, level: str) -> Collection:
    product = getattr(settings, level)
    why_empty = L3_IS_OFTEN_EMPTY if level == "l3" else ""
    names = f"feeds.smap.{level}", product.short_name, product.version
    return Collection(*names, *_LEVELS[level], why_empty=why_empty)
