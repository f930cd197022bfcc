"""Read a grid file of any format, as millimetres over known periods at some places."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.config.grids import GridFormat, parse_rain_unit
from warnd.core.errors import InputError, require_extra
from warnd.core.times import LONG_AGO_S, NEVER_S
from warnd.ingest.grids.contents import LARGEST_NUMBER, Contents, Doubt, Floats, Integers, Places
from warnd.ingest.grids.periods import in_turn, periods_s
from warnd.ingest.tables.contents import MAX_BYTES, read_content, unpacked

MAX_VALUES = 200_000_000  # frames times places, from one file
SIDECAR_SUFFIXES = (
    ".xml",
    ".idx",
    ".md5",
    ".sha256",
    ".ovr",
    ".msk",
    ".prj",
    ".tfw",
    ".txt",
    ".md",
)
_FORMATS = {  # by the bytes that a file starts with
    b"\x89HDF": "HDF5",
    b"CDF": "NetCDF",
    b"II*\0": "GTiff",
    b"MM\0*": "GTiff",
    b"II+\0": "GTiff",
    b"MM\0+": "GTiff",
    b"\x1f\x8b": "gzip",
}
_HEAD_BYTES = 128  # a bulletin's heading may come before a GRIB message
_ROUNDING_MM = 0.001  # packing leaves dry cells a little below zero
_DRIFT_MM = 0.5  # by which packing may make a running total fall
_GDAL_CACHE_BYTES = 32 * 2**20
_CHUNK_VALUES = 4_000_000

# Where that matters, the file is refused by name instead.
warnings.filterwarnings("ignore", "Dataset has no geotransform")


class GridRain(NamedTuple):
    """The rain of a file's periods, oldest first."""

    starts_s: Integers
    ends_s: Integers
    depth_mm: Floats  # periods x places; NaN where there is no cover

    def only(self, periods: NDArray[np.bool_] | slice) -> "GridRain":
        """Keep some of the periods."""
        return GridRain(self.starts_s[periods], self.ends_s[periods], self.depth_mm[periods])


def format_of(path: Path) -> str | None:
    """Tell a grid file's format from its first bytes; None if it is no grid."""
    with path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    known = (name for start, name in _FORMATS.items() if head.startswith(start))
    return next(known, "GRIB" if b"GRIB\0" in head or b"GRIB" in head[:4] else None)


def read_grid_file(
    path: Path, form: GridFormat, places: Places, span_s: tuple[int, int] = (LONG_AGO_S, NEVER_S)
) -> GridRain:
    """Read the periods of a file that touch `span_s`. Any fault is an InputError that names it."""
    require_extra("research", "rasterio")
    try:
        with _opened(path, form, places) as contents:
            return _rain(contents, path.name, form, len(places.lat), span_s)
    except Doubt as doubt:
        raise InputError(path, *doubt.args) from None
    except PermissionError as error:
        raise InputError(path, str(error.strerror), "Check its permissions.") from None
    except InputError:
        raise
    except Exception as error:  # the libraries raise errors of every kind over a broken file
        cause = "it is cut off or damaged, or its layout is not one that warnd knows"
        raise InputError(
            path, cause, "Unless it is still being written, fetch it again."
        ) from error


@contextmanager
def _opened(path: Path, form: GridFormat, places: Places) -> Iterator[Contents]:
    with ExitStack() as stack:
        if (kind := format_of(path)) == "gzip":
            content = unpacked(read_content(path), str(path))
            path = Path(stack.enter_context(TemporaryDirectory()), "grid")
            path.write_bytes(content)
            kind = format_of(path)
        if kind in ("GTiff", "GRIB"):
            import rasterio

            from warnd.ingest.grids.rasters import geotiff_contents, grib_contents

            # GDAL would list the whole folder for each file, to look for its sidecars.
            options = {"GDAL_DISABLE_READDIR_ON_OPEN": "TRUE", "GDAL_CACHEMAX": _GDAL_CACHE_BYTES}
            stack.enter_context(rasterio.Env(**options))
            file = stack.enter_context(rasterio.open(path, driver=kind))
            yield (grib_contents if kind == "GRIB" else geotiff_contents)(file, form, places)
        elif kind in ("HDF5", "NetCDF"):
            import h5py

            from warnd.ingest.grids.netcdf import Variable, hdf5_variables, netcdf_contents
            from warnd.ingest.grids.odim import is_odim, odim_contents

            if kind == "NetCDF":
                from scipy.io import netcdf_file

                if path.stat().st_size > MAX_BYTES:  # it is read whole
                    cause = f"a classic NetCDF file over the limit of {MAX_BYTES >> 20} MiB"
                    raise Doubt(cause, "Split it, or save it as NetCDF-4.")
                # Unlike the NetCDF library, it does not read what has been cut off as zeros.
                found = stack.enter_context(netcdf_file(path, mmap=False)).variables.items()
                yield netcdf_contents(path, {n: Variable(n, v) for n, v in found}, form, places)
            elif is_odim(file := stack.enter_context(h5py.File(path, "r", locking=False))):
                yield odim_contents(file, form, places)
            else:
                yield netcdf_contents(path, hdf5_variables(file), form, places)
        elif path.stat().st_size:
            raise Doubt("not NetCDF, GeoTIFF, GRIB or ODIM", "Move it away, or narrow the path.")
        else:
            raise EOFError


def _rain(
    contents: Contents, name: str, form: GridFormat, place_count: int, span_s: tuple[int, int]
) -> GridRain:
    unit_mm, per_s = _unit(contents, form)
    stated_starts_s, ends_s = periods_s(contents, name, form, per_s is not None)
    starts_s, before = in_turn(stated_starts_s, ends_s)
    wanted = np.flatnonzero((ends_s > np.maximum(starts_s, span_s[0])) & (starts_s < span_s[1]))
    wanted = wanted[np.argsort(ends_s[wanted])]
    if len(wanted) * place_count > MAX_VALUES:
        cause = (
            f"its {len(wanted):,} times at {place_count:,} places pass the limit of {MAX_VALUES:,}"
        )
        raise Doubt(cause, "Split it into shorter files.")
    scale = unit_mm * ((ends_s - stated_starts_s) / per_s if per_s else np.ones(len(ends_s)))
    depth_mm = np.empty((len(wanted), place_count), np.float32)
    step = max(_CHUNK_VALUES // place_count, 1)
    for first in range(0, len(wanted), step):
        part = wanted[first : first + step]
        running = before[part] >= 0
        frames = np.union1d(part, before[part][running])
        values = contents.values(frames)
        values = np.where(values < LARGEST_NUMBER, values, np.nan)
        totals_mm = _not_negative(values * scale[frames, None], _ROUNDING_MM)
        found_mm = totals_mm[np.searchsorted(frames, part)]
        found_mm[running] -= totals_mm[np.searchsorted(frames, before[part][running])]
        depth_mm[first : first + step] = _not_negative(found_mm, _DRIFT_MM)
    return GridRain(starts_s[wanted], ends_s[wanted], depth_mm)


def _not_negative(depth_mm: Floats, slack_mm: float) -> Floats:
    """Take a negative depth as a code for no cover, unless it is within `slack_mm` of dry."""
    return np.where(depth_mm >= -slack_mm, np.maximum(depth_mm, 0), np.nan)


def _unit(contents: Contents, form: GridFormat) -> tuple[float, int | None]:
    if form.unit:
        return parse_rain_unit(form.unit)
    try:
        unit_mm, per_s = parse_rain_unit(contents.unit)
    except ValueError:
        said = f'its unit, "{contents.unit}", is not one of rain'
        cause = said if contents.unit else "it does not say what unit its values are in"
        cure = 'If they are rain, set unit, as in unit = "mm" for amounts or "mm/h" for rates.'
        raise Doubt(cause, cure) from None
    return unit_mm, None if contents.accumulated else per_s
