"""Read the rain of a GeoTIFF or a GRIB file, through GDAL."""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
from rasterio.io import DatasetReader
from rasterio.windows import Window

from warnd.config.grids import GridFormat
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S
from warnd.ingest.grids.contents import (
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
    unpack,
)

# From the WMO's Manual on Codes: where the end of the period is in templates 4.8, 4.11 and 4.12,
# and code tables 4.4 and 4.10.
_END_IN_TEMPLATE = {"8": 15, "11": 18, "12": 17}
_TIME_UNITS_S = {0: MINUTE_S, 1: HOUR_S, 2: DAY_S, 10: 3 * HOUR_S, 11: 6 * HOUR_S, 12: 12 * HOUR_S}
_TIME_UNITS_S[13] = 1
_AVERAGE, _ACCUMULATION = 0, 1


def geotiff_contents(file: DatasetReader, form: GridFormat, places: Places) -> Contents:
    """Take each band of a GeoTIFF as a frame."""
    blocks = (f"BLOCK_OFFSET_{column}_{row}" for (row, column), _ in file.block_windows(1))
    # GDAL reads what has not been written yet as zeros, which would be dry.
    if not any(file.get_tag_item(block, "TIFF", file.count) for block in blocks):
        raise EOFError
    tags = {key.lower(): text for key, text in (file.tags() | file.tags(1)).items()}
    unit = file.units[0] or tags.get("units") or tags.get("unit") or ""
    labels = tuple(label or "" for label in file.descriptions)
    return _contents(file, file.indexes, unit, form, places)._replace(labels=labels)


def grib_contents(file: DatasetReader, form: GridFormat, places: Places) -> Contents:
    """Take each of a GRIB file's messages of rain as a frame."""
    tags = {band: file.tags(band) for band in file.indexes}
    # GDAL puts the length of the period after the name, as in APCP06.
    names = {band: t["GRIB_ELEMENT"].rstrip("0123456789") for band, t in tags.items()}
    comments = {names[band]: t["GRIB_COMMENT"].lower() for band, t in tags.items()}
    likely = [name for name, text in comments.items() if "total precipitation" in text] or [
        name for name, text in comments.items() if RAIN_WORDS.search(f"{name} {text}")
    ]
    name = chosen(names.values(), likely, form.variable and form.variable.rstrip("0123456789"))
    bands = [band for band in tags if names[band] == name]
    contents = _contents(file, bands, tags[bands[0]]["GRIB_UNIT"].strip("[]"), form, places)
    starts_s, ends_s, statistics = np.array([_grib_period(tags[band]) for band in bands]).T
    if len(set(statistics)) > 1 or statistics[0] not in (_AVERAGE, _ACCUMULATION):
        cause = f"its {name} is not all amounts or all rates"
        raise Doubt(cause, "Set variable to another, or ask its maker for the amounts alone.")
    return contents._replace(
        times_s=ends_s, starts_s=starts_s, stamp="end", accumulated=statistics[0] == _ACCUMULATION
    )


def _grib_period(tags: dict[str, str]) -> tuple[int, int, int]:
    """A message's start and end, which are the same for an instant, and what was done between."""
    if (at := _END_IN_TEMPLATE.get(tags.get("GRIB_PDS_PDTN", ""))) is None:
        instant_s = int(tags["GRIB_VALID_TIME"].split()[0])
        return instant_s, instant_s, _AVERAGE
    numbers = [int(word) for word in tags["GRIB_PDS_TEMPLATE_ASSEMBLED_VALUES"].split()[at:]]
    year, month, day, hour, minute, second, _, _, statistic, _, unit, length = numbers[:12]
    end_s = int(datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp())
    return end_s - length * _TIME_UNITS_S[unit], end_s, statistic


def _contents(
    file: DatasetReader, bands: Sequence[int], unit: str, form: GridFormat, places: Places
) -> Contents:
    if file.transform.is_identity:
        raise Doubt("it does not say where its cells are", "Georeference it in a GIS, and save.")

    def read(wanted: Integers, rows: slice, columns: slice) -> Floats:
        window = Window.from_slices(rows, columns)
        return file.read(wanted.tolist(), window=window, masked=True, out_dtype=float).filled(
            np.nan
        )

    def values(frames: Integers) -> Floats:
        layout = (form.crs or (file.crs and file.crs.wkt), file.transform, file.shape)
        cells = places.cells(layout, lambda: _cells(file, layout[0], places))
        wanted = np.take(bands, frames)
        scale, offset = (np.take(each, wanted - 1)[:, None] for each in (file.scales, file.offsets))
        return unpack(read_cells(read, wanted, cells), scale, offset, form.missing)

    return Contents(len(bands), unit, values)


def _cells(file: DatasetReader, projection: str | None, places: Places) -> Cells:
    crs = coordinate_system(projection)
    x, y = places.projected(crs)
    if crs.is_geographic:  # its longitudes may run from 0 to 360
        x = (x - file.bounds.left) % 360 + file.bounds.left
    step = ~file.transform
    rows, columns = step.d * x + step.e * y + step.f, step.a * x + step.b * y + step.c
    return Cells(indices(rows, file.height), indices(columns, file.width))
