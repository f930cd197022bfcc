"""A synthetic north-east monsoon on the FT185 road: showers, one great storm, and a dry spell."""

from datetime import UTC, datetime

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warnd.core.units import DAY_S, HOUR_S

START_S = int(datetime(2025, 11, 1, tzinfo=UTC).timestamp())  # when the service is switched on
HISTORY_DAYS, LIVE_DAYS = 45, 30
_STORM_DAY, _MIDNIGHT_HOUR = 9, 16  # midnight in Malaysia is 16:00 in UTC
STORM_PEAK_S = START_S + _STORM_DAY * DAY_S + (_MIDNIGHT_HOUR + 2) * HOUR_S
OUTAGE_S = (STORM_PEAK_S + 2 * HOUR_S, STORM_PEAK_S + 2 * DAY_S)
SATELLITE_BIAS = 0.8

_FIRST_S = START_S - HISTORY_DAYS * DAY_S
_STORM_MM = {4: 16, 5: 24, 6: 31, 7: 35, 8: 38, 9: 84, 10: 41, 11: 12}  # by day since the start


def _hourly_mm() -> NDArray[np.float64]:
    random, days = np.random.default_rng(185), HISTORY_DAYS + LIVE_DAYS + 20
    daily_mm = random.gamma(1.2, 8, days) * (random.random(days) < 0.5)
    daily_mm[HISTORY_DAYS - 8 :] *= 0.4
    for day, mm in _STORM_MM.items():
        daily_mm[HISTORY_DAYS + day] = mm
    # Showers build in the local afternoon, which is the morning in UTC. The great storm is cut in
    # two by midnight, so that calendar days would hide it.
    peak_hours = np.where(np.arange(days) == HISTORY_DAYS + _STORM_DAY, _MIDNIGHT_HOUR - 0.5, 9)
    shares = np.exp(-(((np.arange(24) - peak_hours[:, None]) / 3) ** 2))
    shares *= random.gamma(2, 1, (days, 24))
    return (daily_mm[:, None] * shares / shares.sum(axis=1, keepdims=True)).ravel()


_RUNNING_MM = np.concatenate([[0], np.cumsum(_hourly_mm())])


def rain_mm(lon: ArrayLike, start_s: ArrayLike, end_s: ArrayLike) -> NDArray[np.float64]:
    """Return the rain of a period. It is heavier to the east, where the road climbs."""
    edges_s = _FIRST_S + np.arange(len(_RUNNING_MM)) * HOUR_S
    before, after = (np.interp(np.asarray(at), edges_s, _RUNNING_MM) for at in (start_s, end_s))
    return (after - before) * np.clip(1 + 2.5 * (np.asarray(lon) - 101.35), 0.6, 1.1)


def satellite_mm_h(
    lat: ArrayLike, lon: ArrayLike, start_s: ArrayLike, end_s: ArrayLike
) -> ArrayLike:
    """Return a period's mean rain rate as the satellite sees it, a fifth too low."""
    hours = np.subtract(end_s, start_s) / HOUR_S
    return SATELLITE_BIAS * rain_mm(lon, start_s, end_s) / hours + 0 * np.asarray(lat)


def soil_m3_m3(layer: str, lat: ArrayLike, lon: ArrayLike, at_s: int) -> ArrayLike:
    """Return a soil moisture that rises with the rain of 5 days, or 20 for the root zone."""
    memory_s = (20 if layer == "root" else 5) * DAY_S
    wetness = rain_mm(lon, at_s - memory_s, at_s) * DAY_S / memory_s
    return 0.25 + 0.2 * wetness / (wetness + 12) + 0 * np.asarray(lat)
