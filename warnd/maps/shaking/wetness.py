"""The rain and soil moisture before an earthquake, alike in training and live."""

from collections.abc import Collection

import numpy as np

from warnd.core.units import DAY_S
from warnd.engine.indicators import catalogue
from warnd.engine.indicators.soil_names import SOIL_INDICATORS, TABLE_2
from warnd.engine.revisions import Revisions
from warnd.engine.series.rain_arrays import OBSERVED
from warnd.engine.series.record import SeriesNeeds, SiteRecord, TimeSpan, build_series

RAIN_DAYS = {f"ar{days}": days for days in (7, 14, 30, 90, 365)}
SOIL = tuple(TABLE_2.values())
LOOK_BACK_DAYS = max(RAIN_DAYS.values())
LEAST_OBSERVED = 0.85  # lets a week lack the day that satellites have yet to deliver


def is_wetness(name: str) -> bool:
    """Whether a model's feature is of antecedent rain or of soil moisture."""
    return name in RAIN_DAYS or name in SOIL_INDICATORS


def wetness_before(
    record: SiteRecord, names: Collection[str], time_s: int, known_s: int, soil_lag_days: int
) -> dict[str, float]:
    """Give each variable from what had arrived by `known_s`; NaN if too much is missing."""
    values = dict.fromkeys(names, np.nan)
    if record.sources and (rain := RAIN_DAYS.keys() & set(names)):
        rain_um = _year_of_rain_um(record, time_s, known_s)
        values |= {name: _rain_mm(name, rain_um) for name in rain}
    soil_at_s, soil_known_s = np.array([[time_s - soil_lag_days * DAY_S], [known_s]])
    for ground in record.grounds:
        for name in values.keys() & set(ground.names):
            values[name] = float(ground.values(name, soil_at_s, soil_known_s)[0])
    return values


def _year_of_rain_um(record: SiteRecord, time_s: int, known_s: int) -> np.ndarray:
    """The days before the earthquake's own; NaN for any that was not observed."""
    at_s = max(known_s, time_s)
    span = TimeSpan(record.calendar.day_at(time_s) - LOOK_BACK_DAYS, at_s, at_s)
    series = build_series(record, span, SeriesNeeds(lookback_days=LOOK_BACK_DAYS))
    days = series.days[:LOOK_BACK_DAYS]
    return np.where(days["flags"] & OBSERVED, days["rain_um"], np.nan)


def _rain_mm(name: str, rain_um: np.ndarray) -> float:
    """Compute antecedent rain, counting a missing day as the mean of the others, not as dry."""
    window = rain_um[-RAIN_DAYS[name] :]
    if np.isfinite(window).mean() < LEAST_OBSERVED:
        return np.nan
    filled = np.nan_to_num(window, nan=np.nanmean(window))
    return float(catalogue.compute(name, Revisions.of([*filled, 0]))[-1])
