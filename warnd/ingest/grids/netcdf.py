"""Read the rain of a NetCDF file that follows the CF conventions.

GDAL gives its projection. The rest is read directly, as GDAL shows neither the bounds of its times
nor axes that are uneven or swapped.
"""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from warnd.config.grids import TIME_UNITS_S, GridFormat
from warnd.core.units import HOUR_S, MINUTE_S, SHORTEST_DAY_S
from warnd.ingest.grids.contents import (
    LARGEST_NUMBER,
    RAIN_WORDS,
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

_SINCE = re.compile(
    r"(?P<unit>[a-z]+?)s? +since +(?P<date>\d+-\d+-\d+)(?:[ t]+(?P<clock>\d+(?::\d+){0,2})[.\d]*)?"
    r" *(?:z|utc|gmt)? *(?:(?P<sign>[+-]?)(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
)
_TIME_UNITS_S = TIME_UNITS_S | {"millisecond": 1e-3, "microsecond": 1e-6, "nanosecond": 1e-9}
_REAL_CALENDARS = ("", "standard", "gregorian", "proleptic_gregorian", "julian")
_FIRST_GREGORIAN_YEAR = 1583
_AXES = {  # by standard name: the other names and units by which each is known
    "latitude": ("lat", "latitude", "degrees_north"),
    "longitude": ("lon", "longitude", "degrees_east"),
    "projection_y_coordinate": ("y", "northing"),
    "projection_x_coordinate": ("x", "easting"),
}
_ACCUMULATED = re.compile("accum|cumul|running", re.IGNORECASE)
_SAMPLE_CELLS, _SAMPLE_FRAMES = 16, 2_000  # each way from a site; and from the file's start
_FEWEST_SIGNS = 7
_UNWRITTEN = {"i2": -32_767, "u2": 65_535, "i4": -2_147_483_647}  # NetCDF's default fill values


class Variable:
    """A variable of a NetCDF file, whether that is classic or built on HDF5."""

    def __init__(self, name: str, data: Any) -> None:
        self.name, self.data, self.shape = name, data, data.shape
        self._is_hdf5 = isinstance(data, h5py.Dataset)

    def get(self, key: str, default: Any = "") -> Any:
        """Give an attribute."""
        return (
            self.data.attrs.get(key, default) if self._is_hdf5 else getattr(self.data, key, default)
        )

    def text(self, key: str) -> str:
        """Give an attribute as text, which is blank if there is none."""
        return text_of(self.get(key))

    @cached_property
    def dimensions(self) -> Sequence[str]:
        """The name of each of its axes."""
        if not self._is_hdf5:
            return self.data.dimensions
        return [Path(axis[0].name).name if len(axis) else "" for axis in self.data.dims]

    @cached_property
    def axis(self) -> str | None:
        """Which of the four axes of a map it is, if any."""
        known_by = self.text("standard_name"), self.text("units"), self.name.lower()
        return next((a for word in known_by for a, ws in _AXES.items() if word in (a, *ws)), None)

    def unpack(self, stored: Any, missing: Sequence[float] = ()) -> Floats:
        """Turn numbers as they are stored into values, with NaN for those that are missing."""
        kind = (self.data.dtype if self._is_hdf5 else self.data.data.dtype).str[1:]
        fill = self.get("_FillValue", _UNWRITTEN.get(kind, ()))
        codes = [*np.ravel(fill), *np.ravel(self.get("missing_value", ())), *missing]
        if self.text("_Unsigned") == "true":
            stored, codes = (np.array(n, float) % 256 ** int(kind[1]) for n in (stored, codes))
        scale, offset = self.get("scale_factor", 1), self.get("add_offset", 0)
        return unpack(np.array(stored, float), np.ravel(scale)[0], np.ravel(offset)[0], codes)

    def whole(self) -> Floats:
        """Give all its values."""
        return self.unpack(self.data[...])


Variables = Mapping[str, Variable]


def hdf5_variables(group: h5py.Group) -> Variables:
    """List the variables of a NetCDF-4 file, or of its first group if it has none of its own."""
    members = dict(group.items())
    found = {name: Variable(name, m) for name, m in members.items() if isinstance(m, h5py.Dataset)}
    return found if found or not members else hdf5_variables(next(iter(members.values())))


def netcdf_contents(path: Path, variables: Variables, form: GridFormat, places: Places) -> Contents:
    """Find the rain among a file's variables, with its times and its axes."""
    rain = _rain(variables, form.variable)
    (down, across), find_cells, layout = _map_axes(path, rain, variables, form, places)
    others = [axis for axis in range(len(rain.shape)) if axis not in (down, across)]
    count = int(np.prod([rain.shape[axis] for axis in others]))
    long = [axis for axis in others if rain.shape[axis] != 1]
    times_s, starts_s = (None, None) if form.start else _times(variables, count)
    if len(long) > 1 or (long and times_s is None and not form.start):
        names = " and ".join(rain.dimensions[axis] for axis in long)
        cause = f"its {rain.name} varies by {names}, where only a time is expected"
        raise Doubt(cause, "Save one member or level. If that axis is time, set start and step.")

    def read(frames: Integers, rows: slice, columns: slice) -> Floats:
        spans = {
            down: rows,
            across: columns,
            **dict.fromkeys(long, slice(frames[0], frames[-1] + 1)),
        }
        box = rain.data[tuple(spans.get(axis, slice(None)) for axis in range(len(rain.shape)))]
        box = box.transpose(*others, down, across)
        return box.reshape(-1, *box.shape[-2:])[frames - frames[0]]

    def values(frames: Integers) -> Floats:
        return rain.unpack(read_cells(read, frames, places.cells(layout, find_cells)), form.missing)

    def may_be_running() -> bool:
        if times_s is not None and np.ptp(times_s) < (count - 1) * SHORTEST_DAY_S:
            described = (rain.text(key) for key in ("long_name", "description", "GRIB_stepType"))
            if _ACCUMULATED.search(" ".join([rain.name, *described])):
                return True
        cells = np.transpose(places.cells(layout, find_cells))
        for cell in cells[(cells >= 0).all(axis=1)][:1]:
            box = (slice(max(n - _SAMPLE_CELLS, 0), n + _SAMPLE_CELLS) for n in cell)
            sample = rain.unpack(read(np.arange(min(count, _SAMPLE_FRAMES)), *box), form.missing)
            return _seldom_falls(sample.reshape(len(sample), -1))
        return False

    unit = rain.text("units")
    return Contents(count, unit, values, times_s, starts_s, may_be_running=may_be_running)


def _seldom_falls(values: Floats) -> bool:
    """Whether frames x cells behave as running totals, which only rise or stand until a restart.

    Real rain eases somewhere in about every other frame. Standing is the stronger sign.
    """
    values = np.where(values < LARGEST_NUMBER, values, np.nan)
    slack = np.nan_to_num(values).max() / 1_000  # for packing
    change = np.where(values[:-1] > 10 * slack, np.diff(values, axis=0), np.nan)
    falls = (change < -slack).any(axis=1)
    rises = (change > slack).any(axis=1) & ~falls
    stands = (np.abs(change) <= slack).any(axis=1) & ~falls
    signs = rises.sum() + 2 * stands.sum()
    return bool(rises.sum() > 2 * falls.sum() and signs >= max(_FEWEST_SIGNS, 5 * falls.sum()))


def _rain(variables: Variables, wanted: str | None) -> Variable:
    grids = [v for v in variables.values() if len(v.shape) >= 2]
    grids = [v for v in grids if not (re.search("bnds|bounds", v.name) or v.axis)]
    likely = (
        [v for v in grids if re.fullmatch("precip(itation)?|rain(fall)?|tp|pr", v.name.lower())]
        or [v for v in grids if RAIN_WORDS.search(v.text("standard_name"))]
        or [v for v in grids if RAIN_WORDS.search(v.name) or RAIN_WORDS.search(v.text("long_name"))]
        or [v for v in grids if not v.text("standard_name")]
    )
    return variables[chosen((v.name for v in grids), (v.name for v in likely), wanted)]


def _map_axes(
    path: Path, rain: Variable, variables: Variables, form: GridFormat, places: Places
) -> tuple[tuple[int, int], Any, tuple[object, ...]]:
    """Which of the rain's axes are rows and columns, how to find cells, and what that rests on."""
    axes = {variables[d].axis: n for n, d in enumerate(rain.dimensions) if d in variables}
    mapping = variables.get(rain.text("grid_mapping"))
    for pair in ("latitude", "longitude"), ("projection_y_coordinate", "projection_x_coordinate"):
        in_degrees = pair[0] == "latitude"
        if axes.keys() >= set(pair) and (in_degrees or mapping or form.crs):
            break
    else:
        return _curved_axes(rain, variables, places)
    down, across = (variables[rain.dimensions[axes[name]]] for name in pair)
    centres_y, centres_x = down.whole(), across.whole()

    def find() -> Cells:
        x, y, in_lon = places.lon, places.lat, True
        if not in_degrees:
            crs = coordinate_system(form.crs or _projection(path, rain))
            (x, y), in_lon = places.projected(crs), crs.is_geographic
            if unit_m := {"k": 1_000, "m": 1}.get(across.text("units")[:1].lower()):
                x, y = np.multiply([x, y], crs.linear_units_factor[1] / unit_m)
        return Cells(_along(centres_y, y), _along(centres_x, x, in_lon))

    projection = mapping and repr(dict(getattr(mapping.data, "attrs", None) or {path: None}))
    layout = centres_y.tobytes(), centres_x.tobytes(), projection
    return (axes[pair[0]], axes[pair[1]]), find, layout


def _projection(path: Path, rain: Variable) -> Any:
    import rasterio

    with rasterio.open(f'netcdf:"{path}":{rain.name}') as file:
        return file.crs


def _along(centres: Floats, wanted: Floats, wraps: bool = False) -> Integers:
    """The cells that hold some positions on an axis, which may be uneven or run backwards."""
    if len(centres) < 2:
        raise Doubt("it is one cell wide, so their size is unknown", "Save a larger area.")
    centres = np.unwrap(centres, period=360) if wraps else centres
    order = np.argsort(centres)
    rising = np.pad(centres[order], 1, "reflect", reflect_type="odd")
    edges = (rising[1:] + rising[:-1]) / 2
    wanted = (wanted - edges[0]) % 360 + edges[0] if wraps else wanted
    found = indices(np.searchsorted(edges, wanted, "right") - 1.0, len(centres))
    return np.where(found < 0, -1, order[found])


def _curved_axes(
    rain: Variable, variables: Variables, places: Places
) -> tuple[tuple[int, int], Any, tuple[object, ...]]:
    """`_map_axes` for a grid that lists the position of every cell, as a rotated one does."""
    listed = {v.axis: v for v in variables.values() if v.shape[-2:] == rain.shape[-2:] and v.axis}
    if not listed.keys() >= {"latitude", "longitude"}:
        cause = "it has neither latitudes and longitudes, nor x and y in a known coordinate system"
        raise Doubt(cause, 'If it has x and y, set crs, as in crs = "EPSG:32632".')
    lat, lon = (
        listed[a].whole().reshape(-1, *rain.shape[-2:])[0] for a in ("latitude", "longitude")
    )

    def on_sphere(lat: Floats, lon: Floats) -> Floats:
        lat, lon = np.radians([lat, lon])
        return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1)

    def find() -> Cells:
        from scipy.spatial import KDTree

        centres = on_sphere(lat, lon)
        tree = KDTree(np.nan_to_num(centres).reshape(-1, 3))
        distance, nearest = tree.query(on_sphere(places.lat, places.lon))
        rows, columns = np.unravel_index(nearest, lat.shape)
        sides = np.linalg.norm(
            np.array(np.gradient(centres, axis=(0, 1)))[:, rows, columns], axis=-1
        )
        return Cells(np.where(distance <= np.hypot(*sides) / 2, rows, -1), columns)

    return (len(rain.shape) - 2, len(rain.shape) - 1), find, (lat.tobytes(), lon.tobytes())


def _times(variables: Variables, count: int) -> tuple[Floats | None, Floats | None]:
    """The time of each frame and, if the file states its periods, their starts."""
    clocks = [
        v
        for v in variables.values()
        if v.shape == (count,) or (not v.shape and count == 1)
        if "since" in v.text("units") and "reference" not in v.name + v.text("standard_name")
    ]
    start = next((v for v in clocks if re.search("start|begin", v.name)), None)
    clocks.sort(key=lambda v: (v is start, not re.search("valid|end", v.name), v.name != "time"))
    if not clocks:
        return None, None
    time = clocks[0]
    if bounds := variables.get(time.text("bounds")):
        edges_s = _instants_s(bounds, bounds if bounds.text("units") else time).reshape(count, 2)
        return edges_s.max(axis=1), edges_s.min(axis=1)
    return _instants_s(time, time), _instants_s(start, start) if start else None


def _instants_s(variable: Variable, described_by: Variable) -> Floats:
    units, calendar = (described_by.text(key).lower() for key in ("units", "calendar"))
    cure = "Save it with a standard calendar, or set start and step."
    found = _SINCE.fullmatch(units)
    if not found or found["unit"] not in _TIME_UNITS_S or calendar not in _REAL_CALENDARS:
        raise Doubt(f'its times, in "{units}", are not dates of a real calendar', cure)
    year, month, day = map(int, found["date"].split("-"))
    if year < _FIRST_GREGORIAN_YEAR and calendar != "proleptic_gregorian":
        raise Doubt(
            f"its times count from the year {year}, which leaves their dates in doubt", cure
        )
    clock = map(int, (found["clock"] or "0").split(":"))
    origin_s = datetime(year, month, day, tzinfo=UTC).timestamp()
    origin_s += sum(n * unit_s for n, unit_s in zip(clock, (HOUR_S, MINUTE_S, 1), strict=False))
    ahead_s = int(found["hours"] or 0) * HOUR_S + int(found["minutes"] or 0) * MINUTE_S
    origin_s -= -ahead_s if found["sign"] == "-" else ahead_s
    return origin_s + np.ravel(variable.whole()) * _TIME_UNITS_S[found["unit"]]
