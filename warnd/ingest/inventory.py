"""An inventory of past landslides: the date, time and place of each, from a table or a layer."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from warnd.config.inventory import InventoryFile, InventoryFormat, InventorySource
from warnd.core.errors import InputError
from warnd.core.text import first_few
from warnd.core.units import DAY_S
from warnd.ingest.layers.reader import Layer, read_layer
from warnd.ingest.tables import coordinates
from warnd.ingest.tables.cells import NO_VALUE, Column, quoted, words
from warnd.ingest.tables.clocks import to_local, to_utc
from warnd.ingest.tables.date_columns import clock_column, find_part, split_date, stamp_column
from warnd.ingest.tables.dates import (
    NO_OFFSET,
    Stamps,
    looks_like_date,
    offset_in_header,
    parse_stamps,
)
from warnd.ingest.tables.table import DATE_CURE, Table, read_table

UNDATED, UNPLACED = "with no full date", "with no usable position"

_DATES = ("date", "event_date", "landslide_date", "datetime", "timestamp", "data", "fecha")
_CLOCKS = ("local_time", "event_time", "landslide_time")
_SITES = ("site", "site_id")
_EXPECTED = (*_DATES, *_SITES, *coordinates.EXPECTED, "time", "year", "month")
_CLOCK = re.compile(r"\d\d?[:h][0-5]\d(:\d\d)?( ?[ap]\.?m\.?)?", re.I)
_TIME_WORD = re.compile("time|hour|hora|horario|ora|orario|heure|uhrzeit|jam|waktu")
_PLACE_WORD = re.compile(
    r"site|sitio|place|lugar|luogo|lieu|ort|lo[ck]a\w+|ubicacion|muni\w+|comun[ae]|district|road"
    r"|km|station|gauge|address|town|city|village|bairro|barrio"
)
_ORDER_CURE = 'Set date_order to "dmy" or "mdy".'
_UNREAD_TIME = "The landslides' times were not read from {}. If they are there, set time_columns."
_SETTINGS = coordinates.SettingNames()


def read_inventory(
    source: InventorySource,
    *,
    timezone: str | None = None,
    date_order: str | None = None,
) -> pd.DataFrame:
    """Read an inventory, with its times in `timezone`. Its own settings outrank `date_order`.

    Each row gives line, date, time, site, lat and lon, which are NaT, "" or NaN where unknown, and
    left_out, which says why a row is too vague to use. `attrs["notes"]` tells what was not read.
    """
    file, notes = InventoryFile.of(source), list[str]()
    with file.explaining():
        layer = _read_layer(file)
        table = layer.table
        table.date_order = file.form.date_order or date_order
        dates, times = _dates_and_times(table, file.form, timezone, notes)
        sites, lat, lon, unplaced = _places(layer, file.form, notes)
    rows = {
        "line": table.lines,
        "date": dates,
        "time": times,
        "site": sites,
        "lat": lat,
        "lon": lon,
    }
    frame = pd.DataFrame(rows)
    frame["left_out"] = np.select([np.isnat(dates), unplaced], [UNDATED, UNPLACED], "")
    frame.attrs["notes"] = notes
    return frame


def _read_layer(file: InventoryFile) -> Layer:
    if isinstance(file.source, Path):
        expected = (*_EXPECTED, *file.form.time_columns)
        return read_layer(file.source, file.form, expected, prefix="", lenient=True)
    table = read_table(file.source, name=str(file))
    return Layer(table, [None] * len(table))


def _places(layer: Layer, form: InventoryFormat, notes: list[str]) -> tuple[NDArray, ...]:
    """Give each row's site, latitude and longitude, and whether its place is unusable."""
    table, shapes = layer
    site = table.find(*_SITES) if form.site_column is None else form.site_column
    sites = table.texts(site) if site else np.full(len(table), "", object)
    lon, lat, unusable, _ = found = coordinates.read_degrees(table, form, _SETTINGS)
    unusable |= (lat == 0) & (lon == 0)  # as a database writes "unknown"
    for row, shape in enumerate(shapes):
        if shape:
            (lon[row], lat[row]), unusable[row] = shape.middle(), False
    lat[unusable] = lon[unusable] = np.nan
    if unusable.sum() > np.isfinite(lat).sum() + (sites != "").sum():
        coordinates.refuse_unusable(table, found, _SETTINGS)
    unusable |= np.isnan(lat) & any(shapes)  # a feature that has lost its shape
    if not (np.isfinite(lat).any() or (len(table) and (sites != "").all())):
        coordinates.refuse_unread_places(table, form, _SETTINGS)
        if form.site_column is None and not site and (unread := _named_like(table, _PLACE_WORD)):
            notes.append(
                f"The landslides' places were not read from {unread}, so each counts against all "
                "the sites. If it names sites, set site_column."
            )
    return sites, lat, lon, unusable & (sites == "")


def _named_like(table: Table, word: re.Pattern[str], used: Sequence[str] = ()) -> str:
    """List the filled columns whose names hold such a word."""
    names = [
        quoted(name)
        for name, column in zip(table.header, table.columns, strict=True)
        if name not in used and any(map(word.fullmatch, words(name))) and any(column.distinct)
    ]
    return first_few(names) if names else ""


def _time_columns(table: Table, form: InventoryFormat) -> tuple[list[str], list[str]]:
    """Find the columns of the date, and those of the time of day."""
    if form.time_columns:
        names = [table.require(name) for name in form.time_columns]
        is_split = len(names) > 1 and all(
            len(cell.removesuffix(".0")) <= 4 or NO_VALUE.fullmatch(cell)
            for cell in table.column(names[0]).distinct[:5]
        )
        count = (2 if names[1] == find_part(table, "day of year") else 3) if is_split else 1
        return names[:count], names[count:]
    clock = find_part(table, "hour") or table.find(*_CLOCKS)
    dates = [date] if (date := table.find(*_DATES)) else split_date(table)
    if not dates and clock and any(map(looks_like_date, table.column(clock).distinct[:5])):
        return [clock], []
    if not dates:
        cure = f"Set time_columns to the date's column, and any time's. {table.list_columns()}"
        raise InputError(table.name, 'there is no column "date"', cure)
    minute = find_part(table, "minute")
    return dates, [name for name in (clock, clock and minute) if name]


def _dates_and_times(
    table: Table, form: InventoryFormat, timezone: str | None, notes: list[str]
) -> tuple[NDArray[np.datetime64], NDArray[np.timedelta64]]:
    date_names, clock_names = _time_columns(table, form)
    written_s, offset_s, timed, dated, _ = _dates(table, stamp_column(table, date_names))
    # An export of a bare date adds midnight to it: that of its own clock, of UTC, or of the site.
    placeholder = timed & (written_s % DAY_S == 0)
    if timezone:
        local_s = _local_s(written_s, offset_s, None, timezone)
        is_local_midnight = timed & ~placeholder & (local_s % DAY_S == 0)
        written_s[is_local_midnight] = local_s[is_local_midnight]
        placeholder |= is_local_midnight
    timed &= ~placeholder
    if clock_names:
        clock_s, clock_offset_s, has_clock, is_midnight = _clocks(table, clock_names, notes)
        written_s[has_clock] = (written_s // DAY_S * DAY_S + clock_s)[has_clock]
        offset_s[has_clock] = clock_offset_s[has_clock]
        timed, placeholder = timed | has_clock, (placeholder | is_midnight) & ~has_clock
    timed &= dated
    if count := int((placeholder & dated & ~timed).sum()):
        notes.append(f"Landslides at 00:00, which is taken to mean no time: {count:,}.")
    if not (form.time_columns or timed.any()):
        _check_unread_times(table, date_names, clock_names, notes)
    if timezone:
        offset_s[offset_s == NO_OFFSET] = offset_in_header((clock_names or date_names)[0])
        written_s[timed] = _local_s(written_s, offset_s, form.timezone, timezone)[timed]
    dates = (written_s // DAY_S * DAY_S).astype("datetime64[s]")
    times = (written_s % DAY_S).astype("timedelta64[s]")
    dates[~dated], times[~timed] = np.datetime64("NaT", "s"), np.timedelta64("NaT", "s")
    return dates, times


def _dates(table: Table, column: Column) -> Stamps:
    """Read each row's date. A few may be vague, but not so many that the file is misunderstood."""
    stamps = table.stamps(column, _ORDER_CURE).take(column.codes)
    dated = stamps.readable
    reversed_ = np.zeros_like(dated) if dated.all() else ~dated & column.where(looks_like_date)
    if table.date_order and 2 * reversed_.sum() > dated.sum():
        row = int(reversed_.argmax())
        cause = f"{quoted(column.cell(row))} is not a date in the order {table.date_order}"
        raise InputError(table.where(row), cause, _ORDER_CURE)
    if len(table) and not dated.any():
        cause = f"{quoted(column.cell(0))} is not a date" if column.cell(0) else "no date"
        raise InputError(table.where(0), cause, f"{DATE_CURE} Or set time_columns.")
    return stamps


def _clocks(table: Table, names: list[str], notes: list[str]) -> tuple[NDArray, ...]:
    """Give each row's time of day and offset, whether it has one, and whether it is a false 00:00.

    00:00 is taken for a placeholder where it is over twice as common as any other time.
    """
    column = clock_column(list(map(table.column, names)))
    stamps = parse_stamps([f"1970-01-01 {cell}".strip() for cell in column.distinct])
    clock_s, offset_s, timed, readable, _ = stamps.take(column.codes)
    if not readable.all():
        vague = quoted(column.cell(int(readable.argmin())))
        notes.append(
            f"Landslides known only by date, as their time is vague, like {vague}: "
            f"{(~readable).sum():,}."
        )
    is_midnight = timed & (clock_s == 0)
    is_midnight &= is_midnight.sum() > 2 * np.bincount(clock_s[clock_s > 0], minlength=1).max()
    return clock_s, offset_s, timed & ~is_midnight, is_midnight


def _local_s(written_s: NDArray, offset_s: NDArray, own_zone: str | None, timezone: str) -> NDArray:
    """Move to `timezone` the times that state an offset and, with `own_zone`, the others too."""
    stated = offset_s != NO_OFFSET
    unstated_s = to_local(to_utc(written_s, own_zone), timezone) if own_zone else written_s
    return np.where(stated, to_local(written_s - offset_s, timezone), unstated_s)


def _check_unread_times(
    table: Table, date_names: list[str], clock_names: list[str], notes: list[str]
) -> None:
    """Where no time was read, refuse a column of times of day, and note one that is named so."""
    used, dates = [*date_names, *clock_names], ",".join(date_names)
    for name, column in zip(table.header, table.columns, strict=True):
        cells = [cell for cell in column.distinct[:50] if re.search(r"[1-9]", cell)]
        if name not in used and 2 * sum(map(bool, map(_CLOCK.fullmatch, cells))) > len(cells):
            cure = f'Set time_columns to "{dates},{name}" or, to use no time, to "{dates}".'
            raise InputError(table.name, f"no time was read, but {quoted(name)} may hold one", cure)
        if name not in used and any(":" in cell and looks_like_date(cell) for cell in cells):
            used.append(name)
            notes.append(_UNREAD_TIME.format(quoted(name)))
    if unread := _named_like(table, _TIME_WORD, used):
        notes.append(_UNREAD_TIME.format(unread))
