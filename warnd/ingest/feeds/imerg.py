"""The feed of IMERG rain: from granules, or from a series saved from Giovanni."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from warnd.config.feeds import Imerg
from warnd.config.fields import read_text
from warnd.core.errors import InputError
from warnd.core.readings import Quality
from warnd.core.times import utc_seconds
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S
from warnd.ingest.feeds.cells import TENTH_DEGREE, Cell
from warnd.ingest.feeds.earthdata.feed import GranuleFeed
from warnd.ingest.feeds.earthdata.hdf import attribute, locate, values_at, variable
from warnd.ingest.feeds.earthdata.products import Collection, Extract, Window, by_cell
from warnd.ingest.feeds.rain import rain_readings

HALF_HOUR_S = HOUR_S // 2
HALF_HOURS_A_DAY = 48
KNOWN_VERSIONS = ("06", "07")
_HOURLY_UNITS = dict.fromkeys(("mm/hr", "mm/h", "mm hr-1", "mm h-1"), HOUR_S)
_DAILY_UNITS = dict.fromkeys(("mm/day", "mm/d", "mm day-1", "mm d-1"), DAY_S)
# By the product's period: the units that it comes in, and the time over which each is a depth.
_UNITS_S = {HALF_HOUR_S: _HOURLY_UNITS, DAY_S: _DAILY_UNITS | {"mm": DAY_S}}
_NAMED_PERIODS_S = {"HHR": HALF_HOUR_S, "DAY": DAY_S, "MO": 30 * DAY_S}
_TIME_UNITS_S = {"seconds": 1, "minutes": MINUTE_S, "hours": HOUR_S, "days": DAY_S}
_USE_RAIN = "Use IMERG's half-hourly or daily product, as NASA names and gives it."


def rank_of(run: str, length_s: int) -> int:
    """Rank a run, "E", "L" or "F", so that a better reading replaces a worse.

    Half-hourly runs rank 1 to 3 and daily ones 4 to 6: Early, Late, Final.
    """
    return "ELF".index(run) + (4 if length_s == DAY_S else 1)


def read_imerg(granule: h5py.File, name: str, cells: Sequence[Cell]) -> Extract:
    """Read the rain at `cells` from a granule, whole or cut to a window."""
    header = _header(granule)
    name = header.get("FileName", name)
    group = granule.get("Grid", granule)
    rain = variable(group, "precipitation", "precipitationCal")
    if rain is None:
        raise InputError(name, "it holds no half-hourly or daily IMERG rain", _USE_RAIN)
    unit = attribute(rain, "units")
    start_s, length_s = _period(group, header, name, unit)
    if unit not in _UNITS_S[length_s]:
        product = "daily" if length_s == DAY_S else "half-hourly"
        cause = f'its unit, "{unit}", is not that of {product} IMERG'
        raise InputError(name, cause, _USE_RAIN)
    transposed = _latitude_first(group, rain)
    shape = len(group["lon"]), len(group["lat"])
    inside, indices = locate(cells, _corner(group), shape)
    indices = indices[:, ::-1] if transposed else indices
    depth_mm = _unpacked(rain, values_at(rain, indices)) * length_s / _UNITS_S[length_s][unit]
    readings, valid = rain_readings(start_s, length_s, depth_mm, rank_of(_run(name), length_s))
    if length_s == DAY_S and (counts := variable(group, "precipitation_cnt")) is not None:
        # A daily value is the mean of the half-hours that had one, and so a guess at the rest.
        half_hours = values_at(counts, indices)
        readings["quality"] = np.maximum(
            readings["quality"], np.where(half_hours < HALF_HOURS_A_DAY, Quality.DOUBTFUL, 0)
        )
        valid &= half_hours >= HALF_HOURS_A_DAY / 2
    return Extract(name, start_s, inside, by_cell("imerg", inside, readings, valid), transposed)


def _header(granule: h5py.File) -> dict[str, str]:
    """Read NASA's header, whose name older OPeNDAP servers give a prefix."""
    texts = [attribute(granule, key) for key in granule.attrs if key.endswith("FileHeader")]
    return dict(re.findall(r"\b(\w+)=([\w.:-]+)", ";".join(texts)))


def _period(group: h5py.Group, header: dict[str, str], name: str, unit: str) -> tuple[int, int]:
    """Give the start and length of a granule's period. All that states its length must agree."""
    time, lengths_s = group["time"], []
    start_s = _instants_s(time, time)[0]
    if (bounds := variable(group, attribute(time, "bounds") or "time_bnds")) is not None:
        start_s, end_s = _instants_s(bounds, time)[:2]
        lengths_s.append(end_s - start_s)
    edges = header.get("StartGranuleDateTime"), header.get("StopGranuleDateTime")
    if edges[0] and edges[1]:
        lengths_s.append(utc_seconds(edges[1]) - utc_seconds(edges[0]))
    if tag := re.search(r"3B-(HHR|DAY|MO)\b", name):
        lengths_s.append(_NAMED_PERIODS_S[tag[1]])
    # A rate in mm/hr that starts at midnight could be a half-hour's, a day's or a month's.
    if not lengths_s and start_s % DAY_S == 0 and unit not in _UNITS_S[DAY_S]:
        raise InputError(name, "nothing in it says how long its period is", "Restore NASA's name.")
    lengths_s = lengths_s or [HALF_HOUR_S if start_s % DAY_S else DAY_S]
    for length_s in _UNITS_S:
        # A period may be said to end with its last second, or its last half-hour.
        if start_s % length_s == 0 and np.allclose(lengths_s, length_s, rtol=0.03):
            return start_s, length_s
    cause = "its name and its times do not agree on one half-hour or one day of IMERG rain"
    raise InputError(name, cause, _USE_RAIN)


def _instants_s(values: h5py.Dataset, time: h5py.Dataset) -> list[int]:
    unit, _, epoch = attribute(time, "units").removesuffix("UTC").strip().split(maxsplit=2)
    if values.size > 2:
        raise ValueError("more than one period")
    return [utc_seconds(epoch) + round(float(n) * _TIME_UNITS_S[unit]) for n in np.ravel(values)]


def _latitude_first(group: h5py.Group, rain: h5py.Dataset) -> bool:
    """Tell whether the axes are in netCDF's usual order, and not in that of versions 6 and 7."""
    usual = group["lon"].shape + group["lat"].shape
    if rain.shape[-2:] not in (usual, usual[::-1]):
        raise ValueError("the axes are not longitude and latitude")
    if usual[0] != usual[1]:
        return rain.shape[-2:] != usual
    last_axis = [scale.name for scale in rain.dims[rain.ndim - 1].values()]
    return (last_axis or [attribute(rain, "DimensionNames")])[0].endswith("lon")


def _unpacked(rain: h5py.Dataset, stored: np.ndarray) -> np.ndarray:
    """Undo netCDF's packing, if there is any. A fill value becomes NaN."""
    fills = [np.ravel(rain.attrs.get(key, np.nan))[0] for key in ("_FillValue", "missing_value")]
    scale, offset = attribute(rain, "scale_factor") or 1, attribute(rain, "add_offset") or 0
    return np.where(np.isin(stored, fills), np.nan, stored * float(scale) + float(offset))


def _run(name: str) -> str:
    """Read the run, "E", "L" or "F", from a granule's name.

    A file that has lost its name counts as Early, so that it replaces nothing better.
    """
    tag = re.search(r"3B-(?:HHR|DAY)(?:-([EL]))?\.", name)
    return (tag[1] or "F") if tag else "E"


def _corner(group: h5py.Group) -> Cell:
    lons, lats = group["lon"][:], group["lat"][:]
    first, last = (TENTH_DEGREE.cell(float(lats[end]), float(lons[end])) for end in (0, -1))
    if (last[0] - first[0] + 1, last[1] - first[1] + 1) != (len(lons), len(lats)):
        raise ValueError("not on the grid of tenths of a degree")
    return first


_HEADER = re.compile(r'^"?(?:time|Timestamp \(UTC\))"?\s*,.*$', re.MULTILINE)
_PRODUCT = re.compile(r"GPM_3IMERG(HH|D)([ELF]?)[._]\d+")
_AS_SAVED = "Save a time series of IMERG precipitation from Giovanni, and leave it unedited."


def read_giovanni(path: Path, cells: Sequence[Cell]) -> Extract:
    """Read a series saved from NASA's Giovanni, for each of `cells` that its box touches."""
    text = read_text(path)
    header = _HEADER.search(text)
    head = text[: header.end()] if header else ""
    product = _PRODUCT.search(head)
    if not header or not product or not re.search(r"[_,]precipitation(Cal)?\b", head):
        raise InputError(path, "not a Giovanni series of half-hourly or daily rain", _AS_SAVED)
    length_s, unit_s = (DAY_S, DAY_S) if product[1] == "D" else (HALF_HOUR_S, HOUR_S)
    try:
        notes = {
            row[0].strip(": ").lower(): row[1] for row in csv.reader(head.splitlines()) if row[1:]
        }
        inside = _covered(notes, cells)
        units_s = _HOURLY_UNITS | _DAILY_UNITS | {"mm": length_s}
        unit_s = units_s[notes["unit"].strip()] if "unit" in notes else unit_s
    except (KeyError, ValueError, OverflowError, csv.Error):
        raise InputError(path, "its place or its unit cannot be read", _AS_SAVED) from None
    starts_s, rates = _rows(path, text[header.end() :], head.count("\n") + 1)
    rank = rank_of(product[2] or "F", length_s)
    starts_s -= starts_s % length_s
    readings, valid = rain_readings(starts_s, length_s, rates * length_s / unit_s, rank)
    series = {("imerg", cell): readings[valid] for cell in inside if valid.any()}
    return Extract(f"{path.name} ({product[0]})", int(starts_s[0]), inside, series)


def _covered(notes: dict[str, str], cells: Sequence[Cell]) -> list[Cell]:
    box = notes.get("data bounding box") or notes.get("user bounding box")
    edges = box.split(",") if box else [notes["lon"], notes["lat"]] * 2
    west, south, east, north = map(float, edges)
    first, last = TENTH_DEGREE.cell(south, west), TENTH_DEGREE.cell(north, min(east, 179.99))
    # Longitudes count eastward from the box's edge, as it may cross the antimeridian.
    around = TENTH_DEGREE.shape[0]
    width = (last[0] - first[0]) % around
    return [
        (i, j) for i, j in cells if (i - first[0]) % around <= width and first[1] <= j <= last[1]
    ]


def _rows(path: Path, text: str, first_line: int) -> tuple[np.ndarray, np.ndarray]:
    starts_s, rates = [], []
    for number, line in enumerate(text.splitlines(), first_line):
        try:
            if line.strip():
                time, rate = line.split(",")
                starts_s.append(utc_seconds(time))
                rates.append(float(rate))
        except ValueError:
            raise InputError(f"{path}, line {number}", "not a time and a rate", _AS_SAVED) from None
    if not rates:
        raise InputError(path, "it has no rows", _AS_SAVED)
    return np.array(starts_s), np.array(rates)


def _constraint(window: Window, group: str, *variables: str) -> str:
    lons, lats = window.range(0), window.range(1)
    parts = [f"{name}[0]{lons}{lats}" for name in variables] + [f"lon{lons}", f"lat{lats}", "time"]
    return ";".join(f"{group}/{part}" for part in parts)


def _daily(window: Window) -> str:
    return _constraint(window, "", "precipitation", "precipitation_cnt")


def _half_hourly(window: Window) -> str:
    return _constraint(window, "/Grid", "precipitation")


# Best first: the length of a period, the age at which the run is overdue, and its variables.
_RUNS = {
    "final": (DAY_S, None, _daily),
    "late": (DAY_S, 4 * DAY_S, _daily),
    "early": (DAY_S, 3 * DAY_S, _daily),
    "half_hourly": (HALF_HOUR_S, DAY_S, _half_hourly),
}


class ImergFeed(GranuleFeed[Imerg]):
    """The feed of rain from NASA's IMERG satellite product."""

    name = "imerg"
    grid = TENTH_DEGREE
    read = staticmethod(read_imerg)

    @property
    def chains(self) -> list[list[Collection]]:
        """One chain of the runs that the settings ask for, best first."""
        return [[_collection(self.settings, run) for run in _RUNS if run in self.settings.runs]]

    def read_file(self, path: Path) -> Extract:
        """Read a local granule, or a CSV series from Giovanni."""
        if path.suffix.lower() == ".csv":
            return read_giovanni(path, self.cells)
        return super().read_file(path)


def _collection(settings: Imerg, run: str) -> Collection:
    product = getattr(settings, run)
    setting = f"feeds.imerg.{run}" if product.version else "feeds.imerg.version"
    version = product.version or settings.version
    return Collection(
        setting,
        product.short_name,
        version,
        *_RUNS[run],
        known_layout=version in KNOWN_VERSIONS,
        newer_versions=not (product.version or "version" in settings.model_fields_set),
    )
