"""The grids of the satellite products and the forecast: which cell holds a place."""

import math
import zlib
from collections.abc import Callable, Mapping
from typing import NamedTuple

from warnd.config.feeds import Smap
from warnd.config.grids import CLOCK_KEYS

Place = tuple[float, float]  # latitude, longitude
Cell = tuple[int, int]  # indices in the order of the product's own axes

_EASE_RADIUS_M = 6378137.0
_EASE_ECCENTRICITY = 0.0818191908426
_EASE_SCALE = 0.8667510025722
EASE_CELL_M = 9008.055210146
EASE_WEST_M = -17367530.4451615
EASE_NORTH_M = 7314540.8306386


class ProductGrid(NamedTuple):
    """A product's grid: its shape, the cell that holds a place, and the centre of a cell."""

    shape: tuple[int, int]
    cell: Callable[[float, float], Cell]
    centre: Callable[[int, int], Place]


def _tenths(degrees: float) -> int:
    # Rounding first keeps a place on a cell's edge from slipping into the cell before.
    return math.floor(round(degrees * 10, 9))


def _tenth_degree_cell(lat: float, lon: float) -> Cell:
    return _tenths(lon + 180) % 3600, min(_tenths(lat + 90), 1799)


def _tenth_degree_centre(i: int, j: int) -> Place:
    return round(j / 10 - 89.95, 2), round(i / 10 - 179.95, 2)


def _ease_northing_m(lat: float) -> float:
    e, sine = _EASE_ECCENTRICITY, math.sin(math.radians(lat))
    q = (1 - e**2) * (sine / (1 - (e * sine) ** 2) + math.atanh(e * sine) / e)
    return _EASE_RADIUS_M * q / (2 * _EASE_SCALE)


def _ease_cell(lat: float, lon: float) -> Cell:
    """Find the EASE cell of a place. Beyond 85 degrees of latitude the row lies off the grid."""
    row = math.floor((EASE_NORTH_M - _ease_northing_m(lat)) / EASE_CELL_M)
    return row, math.floor((lon + 180) / 360 * 3856) % 3856


def _ease_centre(row: int, column: int) -> Place:
    """Find the centre of an EASE cell.

    The latitude comes from Snyder's series for the inverse of the authalic latitude.
    """
    e2 = _EASE_ECCENTRICITY**2
    beta = math.asin((EASE_NORTH_M - (row + 0.5) * EASE_CELL_M) / _ease_northing_m(90))
    lat = beta + (e2 / 3 + 31 * e2**2 / 180) * math.sin(2 * beta)
    lat += 23 * e2**2 / 360 * math.sin(4 * beta)
    return math.degrees(lat), (column + 0.5) * 360 / 3856 - 180


TENTH_DEGREE = ProductGrid((3600, 1800), _tenth_degree_cell, _tenth_degree_centre)  # (lon, lat)
EASE_9KM = ProductGrid((1624, 3856), _ease_cell, _ease_centre)  # (row from the north, column)


SOIL_LAYERS = {"l4": ("surface", "root"), "l3": ("l3",)}


def cell_source(prefix: str, cell: Cell) -> str:
    """Name the source of one cell's readings, as in "imerg/2813,945"."""
    return f"{prefix}/{cell[0]},{cell[1]}"


def imerg_source(lat: float, lon: float) -> str:
    """Name the source of IMERG's rain at a place."""
    return cell_source("imerg", TENTH_DEGREE.cell(lat, lon))


def grid_source(name: str, keys: Mapping[str, object], lat: float, lon: float) -> str:
    """Name the source of a grid's rain at a place. `keys` are its settings, as they are stored.

    Other settings of time make another source, or the same rain would count at both times.
    """
    clock = [(key, keys[key]) for key in CLOCK_KEYS if key in keys]
    return f"{name}/{lat:.6f},{lon:.6f}" + (f"/{zlib.crc32(repr(clock).encode()):x}" * bool(clock))


def table_forecast_source(site_id: str) -> str:
    """Name the source of a site's forecast from a table."""
    return f"forecast/site/{site_id}"


def soil_sources(settings: Smap, lat: float, lon: float) -> dict[str, str]:
    """Name the source of each layer of soil moisture that the settings ask for, at a place."""
    cell = EASE_9KM.cell(lat, lon)
    layers = [layer for level in settings.levels for layer in SOIL_LAYERS[level]]
    return {layer: cell_source(f"smap/{layer}", cell) for layer in layers}
