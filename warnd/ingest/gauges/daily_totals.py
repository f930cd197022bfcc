"""A gauge's readings, added up by day."""

from collections.abc import Iterator
from math import isnan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.config.gauge_format import GaugeFormat
from warnd.core.readings import Readings, ends_s, usable
from warnd.core.units import DAY_S, UM_PER_MM
from warnd.ingest.gauges.reader import GaugeTable
from warnd.ingest.tables.clocks import to_local


class DailyTotals(NamedTuple):
    """Every date of a gauge, from its first to its last."""

    dates: NDArray[np.datetime64]
    rain_mm: NDArray[np.float64]  # NaN if unknown


def daily_rows(table: GaugeTable, settings: GaugeFormat) -> Iterator[tuple[str, str, float | None]]:
    """Give the gauge, date and millimetres of each day of a file."""
    for gauge, (dates, rain_mm) in days_by_gauge(table, settings):
        for day, mm in zip(dates.astype(str).tolist(), rain_mm.tolist(), strict=True):
            yield gauge, day, None if isnan(mm) else mm


def days_by_gauge(table: GaugeTable, settings: GaugeFormat) -> Iterator[tuple[str, DailyTotals]]:
    """Add up each gauge of a file by day. Without a `timezone`, days follow the file's clock."""
    offset_s = settings.day_offset_s - (0 if settings.timezone else table.stated_offset_s or 0)
    for gauge, readings in table.readings.items():
        yield gauge, daily_totals(readings, settings.timezone or "UTC", offset_s)


def daily_totals(readings: Readings, timezone: str, day_offset_s: int) -> DailyTotals:
    """Add up one gauge's readings by day.

    Days start `day_offset_s` after local midnight. A total of several days goes on its last.
    """
    within_s = ends_s(readings) - np.minimum(readings["length_s"], DAY_S) // 2
    days = (to_local(within_s, timezone) - day_offset_s) // DAY_S
    first, counted = int(days.min()), usable(readings)
    known = np.bincount(days - first, counted) > 0
    totals_um = np.bincount(days - first, readings["value"] * counted)
    dates = (first + np.arange(known.size)).astype("datetime64[D]")
    return DailyTotals(dates, np.where(known, totals_um / UM_PER_MM, np.nan))
