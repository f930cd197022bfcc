"""Gauge records as pandas DataFrames, for the Python interface.

A frame has the columns of a clean gauge file: `date` or `time`, `rain_mm` and, if it holds several
gauges, `gauge`. Both directions go through the reader that the service and `warnd read` use.
"""

import inspect
import warnings
from collections.abc import Iterable, Mapping
from datetime import timedelta, timezone
from os import PathLike
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from warnd.config.fields import validate
from warnd.config.gauge_format import GaugeFormat
from warnd.core.errors import InputError
from warnd.core.readings import Readings, usable, usual_length_s
from warnd.core.units import DAY_S, UM_PER_MM
from warnd.ingest.gauges.daily_totals import days_by_gauge
from warnd.ingest.gauges.reader import read_gauge_file, read_gauge_table
from warnd.ingest.tables.table import read_table

_StampedRain = tuple[NDArray[np.datetime64], NDArray[np.float64]]


def read_gauge(path: str | Path, **settings: Any) -> pd.DataFrame:
    """Read a gauge file, in any form that warnd accepts, into a clean table of rain.

    Parameters
    ----------
    path
        A CSV file, gzipped or not, a workbook, or a GHCN-Daily file.
    **settings
        The keys of a gauge that describe its file, such as ``unit="in"``, ``date_order="dmy"``
        or ``timezone="Asia/Kuala_Lumpur"``.

    Returns
    -------
    pandas.DataFrame
        A daily gauge gives `date` and `rain_mm`, as ``warnd read`` prints them. Any other gives
        `time`, the start of each period, in place of `date`. Times have a zone if `timezone` or
        the file gives one. `rain_mm` is NaN where a value is missing or impossible. With
        `gauge_column`, a first column `gauge` names each row's gauge.

    Raises
    ------
    InputError
        If the file cannot be read without a guess. Rows that are only doubted, or set aside,
        give a `UserWarning` each.
    """
    if not isinstance(path, str | PathLike):
        cure = "Give a file's path. The other functions take a DataFrame as it is."
        raise InputError("read_gauge", f"a {type(path).__name__} is not a path", cure)
    gauge_format = validate(GaugeFormat, settings, "read_gauge")
    table = read_gauge_file(Path(path), gauge_format)
    warn_of(table.notes)
    if all(usual_length_s(readings) == DAY_S for readings in table.readings.values()):
        frame = _frame("date", dict(days_by_gauge(table, gauge_format)))
    else:
        frame = _frame("time", {gauge: _periods(own) for gauge, own in table.readings.items()})
        if gauge_format.timezone or table.stated_offset_s is not None:
            written = timezone(timedelta(seconds=table.stated_offset_s or 0))
            zone = ZoneInfo(gauge_format.timezone) if gauge_format.timezone else written
            frame["time"] = frame["time"].dt.tz_localize("UTC").dt.tz_convert(zone)
    return frame if gauge_format.gauge_column else frame.drop(columns="gauge")


def _frame(stamp_name: str, by_gauge: Mapping[str, _StampedRain]) -> pd.DataFrame:
    stamps = [np.empty(0, "datetime64[s]"), *(stamps for stamps, _ in by_gauge.values())]
    rain_mm = [np.empty(0), *(rain_mm for _, rain_mm in by_gauge.values())]
    gauges = pd.Index(list(by_gauge), dtype=str).repeat([own.size for own in stamps[1:]])
    columns = {stamp_name: np.concatenate(stamps), "rain_mm": np.concatenate(rain_mm)}
    return pd.DataFrame({"gauge": gauges, **columns}, copy=False)


def _periods(readings: Readings) -> _StampedRain:
    """A row for each step. A longer reading is shared evenly, or it would pass for a peak."""
    step_s = usual_length_s(readings)
    counts = np.maximum(readings["length_s"] // step_s, 1)
    steps, count = readings.take(np.arange(counts.size).repeat(counts)), counts.repeat(counts)
    nth = np.arange(steps.size) - np.repeat(np.cumsum(counts) - counts, counts)
    rain_um = (steps["value"] + nth) // count  # whole micrometres, which add up to the reading
    times = (steps["start_s"] + nth * step_s).astype("datetime64[s]")
    return times, np.where(usable(steps), rain_um / UM_PER_MM, np.nan)


def readings_from_frame(rain: pd.DataFrame | pd.Series, **settings: Any) -> dict[str, Readings]:
    """Turn a table of rain into readings by gauge, with the same checks as for a file.

    The stamps are in a `date` or `time` column, or in the index, as text or as datetimes. The key
    is "" if there is no `gauge` column. `settings` are a gauge's keys; `timezone` defaults to
    `timezone_of(rain)`. In messages, the first row is line 2, as it would be in a file.
    """
    frame = _with_stamps_in_a_column(rain)
    defaults = {"gauge_column": "gauge"} if "gauge" in frame else {}
    gauge_format = validate(GaugeFormat, defaults | settings, "rain")
    table = read_gauge_table(read_table(frame, name="rain"), gauge_format, timezone_of(frame))
    if not table.readings:
        raise InputError("rain", "there are no readings", "Give rows of date or time, and rain_mm.")
    warn_of(table.notes)
    if not gauge_format.timezone:
        warn_of(_notes_on_zone(frame))
    return table.readings


def timezone_of(rain: pd.DataFrame | pd.Series) -> str:
    """Name the time zone that a table's stamps carry, or "UTC" if they carry none with a name."""
    for dtype in _with_stamps_in_a_column(rain).dtypes:
        if isinstance(dtype, pd.DatetimeTZDtype):
            offset = dtype.tz.utcoffset(None)
            if offset and not offset % timedelta(hours=1):
                return f"Etc/GMT{-offset // timedelta(hours=1):+}"  # such names invert the sign
            return getattr(dtype.tz, "key", None) or getattr(dtype.tz, "zone", None) or "UTC"
    return "UTC"


def _notes_on_zone(frame: pd.DataFrame) -> Iterable[str]:
    """Say so if the stamps are in a zone that `timezone_of` cannot name, such as +05:30."""
    if timezone_of(frame) != "UTC":
        return
    for _, stamps in frame.select_dtypes("datetimetz").items():
        if not stamps.dt.tz_localize(None).equals(stamps.dt.tz_convert(None)):
            yield (
                f"rain: its time zone, {stamps.dt.tz}, has no name that warnd knows, so days are "
                'counted in UTC. Give timezone, such as timezone="Asia/Kolkata".'
            )


def _with_stamps_in_a_column(rain: pd.DataFrame | pd.Series) -> pd.DataFrame:
    if isinstance(rain, pd.Series):
        rain = rain.to_frame(rain.name or "rain_mm")
    if not isinstance(rain, pd.DataFrame):
        cure = "Give a DataFrame, such as warnd.read_gauge returns."
        raise InputError("rain", f"a {type(rain).__name__} is not a table", cure)
    if "date" in rain or "time" in rain:
        return rain
    if isinstance(rain.index, pd.DatetimeIndex | pd.PeriodIndex) or _holds_dates(rain.index):
        return rain.reset_index(names="time")
    return rain.reset_index(drop=not any(rain.index.names))


def _holds_dates(index: pd.Index) -> bool:
    return index.inferred_type in ("date", "datetime")


def warn_of(notes: Iterable[str]) -> None:
    """Give each note as a `UserWarning`, from the line that called warnd."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "warnd":
        level, frame = level + 1, frame.f_back
    for note in notes:
        warnings.warn(note, stacklevel=level)
