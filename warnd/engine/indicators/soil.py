"""The soil moisture indicators, from SMAP's readings in m3/m3.

With M(n) the mean of the last n days' moisture, and the *season* the 31 days around this date in
each of the last ten years, the measures are as follows.

- latest: the newest reading, in m3/m3.
- anomaly: M(1) less the season's mean, in m3/m3.
- percentile: the share of the season's days that were drier than M(1), from 0 to 100.
- normalised: (M(n) - driest) / (wettest - driest) of the last 365 days, from 0 to 1.
- change: 100 * (M(n) - M(m)) / M(m), in per cent.
- lag: the change from the day m days before to M(1), in per cent.

Days are spans of 24 hours counted back from the end of the newest reading, so none is partial. The
source of the last three is Table 2 of the paper that the seismic study follows. That paper
normalises by the calendar year, future and all; this uses the year before.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.core.compiled import compiled
from warnd.core.readings import Readings, ends_s, usable
from warnd.core.times import LONG_AGO_S, NEVER_S
from warnd.core.units import DAY_S, YEAR_DAYS
from warnd.engine.indicators.soil_names import LAYER_SOURCES, SOIL_INDICATORS, Measure
from warnd.engine.revisions import Values

Instants = NDArray[np.int64]

SEASON_YEARS = 10
SEASON_HALF_DAYS = 15
MIN_SEASONS = 2
RANGE_DAYS = 365
MIN_RANGE_DAYS = 330  # how far back the record must reach to have seen a year's extremes
_MILLIONTHS = 1e6


class SoilRecord(NamedTuple):
    """Every version of a layer's readings, by the end of their periods."""

    end_s: Instants
    value: Instants  # millionths of m3/m3
    known_s: Instants
    replaced_s: Instants


@compiled()
def newest(record: SoilRecord, at_s: int, known_s: int, oldest_s: int) -> int:
    """Find the last reading known that ended from `oldest_s` to `at_s`, or -1."""
    index = int(np.searchsorted(record.end_s, at_s, side="right")) - 1
    while index >= 0 and record.end_s[index] >= oldest_s:
        if record.known_s[index] <= known_s < record.replaced_s[index]:
            return index
        index -= 1
    return -1


@compiled()
def _day_means(record: SoilRecord, known_s: int, end_s: int, count: int) -> Values:
    """The means of `count` days, newest first, the newest ending at `end_s`."""
    means = np.full(count, np.nan)
    index = int(np.searchsorted(record.end_s, end_s, side="right")) - 1
    for day in range(count):
        total = readings = 0
        while index >= 0 and record.end_s[index] > end_s - (day + 1) * DAY_S:
            if record.known_s[index] <= known_s < record.replaced_s[index]:
                total += record.value[index]
                readings += 1
            index -= 1
        if readings:
            means[day] = total / readings
    return means


@compiled()
def _mean(days: Values, min_share: float) -> float:
    total, count = 0.0, 0
    for value in days:
        if not np.isnan(value):
            total, count = total + value, count + 1
    return total / count if count >= min_share * len(days) else np.nan


@compiled()
def _against_season(
    record: SoilRecord, known_s: int, end_s: int, min_share: float
) -> tuple[float, float]:
    """The latest day's anomaly and percentile, among the same weeks of earlier years."""
    latest = _day_means(record, known_s, end_s, 1)[0]
    seasons, count, total, below = 0, 0, 0.0, 0.0
    for year in range(1, SEASON_YEARS + 1):
        back_s = (round(year * YEAR_DAYS) - SEASON_HALF_DAYS) * DAY_S
        days = _day_means(record, known_s, end_s - back_s, 2 * SEASON_HALF_DAYS + 1)
        seasons += not np.isnan(_mean(days, min_share))
        for value in days:
            if not np.isnan(value):
                count, total = count + 1, total + value
                below += (value < latest) + 0.5 * (value == latest)
    if seasons < MIN_SEASONS:
        return np.nan, np.nan
    return (latest - total / count) / _MILLIONTHS, 100 * below / count


@compiled()
def _normalised(year: Values, days: int, min_share: float) -> float:
    if np.isnan(_mean(year, min_share)) or np.isnan(_mean(year[MIN_RANGE_DAYS:], 1e-9)):
        return np.nan
    driest, wettest = np.nanmin(year), np.nanmax(year)
    if wettest == driest:
        return np.nan
    return (_mean(year[:days], min_share) - driest) / (wettest - driest)


@compiled()
def _change_percent(value: float, base: float) -> float:
    return 100 * (value - base) / base if base > 0 else np.nan


@compiled()
def measure_each(
    record: SoilRecord,
    measure: int,
    days: int,
    against_days: int,
    min_share: float,
    stale_after_s: int,
    at_s: Instants,
    known_s: Instants,
) -> Values:
    """Compute one `Measure` at each instant. A mean needs values on `min_share` of its days."""
    results, last_index = np.full(len(at_s), np.nan), -1
    for n, known in enumerate(known_s):
        index = newest(record, at_s[n], known, at_s[n] - stale_after_s)
        is_repeat, last_index = index == last_index and known == known_s[n - 1], index
        if index < 0:
            continue
        end_s = record.end_s[index]
        if is_repeat:
            results[n] = results[n - 1]
        elif measure == Measure.LATEST:
            results[n] = record.value[index] / _MILLIONTHS
        elif measure == Measure.ANOMALY:
            results[n] = _against_season(record, known, end_s, min_share)[0]
        elif measure == Measure.PERCENTILE:
            results[n] = _against_season(record, known, end_s, min_share)[1]
        elif measure == Measure.NORMALISED:
            results[n] = _normalised(_day_means(record, known, end_s, RANGE_DAYS), days, min_share)
        else:
            means = _day_means(record, known, end_s, against_days + 1)
            base = means[-1] if measure == Measure.LAG else _mean(means[:-1], min_share)
            results[n] = _change_percent(_mean(means[:days], min_share), base)
    return results


STALE_AFTER_S = 7 * DAY_S
# The share of its days that a mean needs. L3 sees a place only every two or three days.
_MIN_SHARE = {"surface": 0.6, "root": 0.6, "l3": 0.2}


class SoilConditions:
    """One site's soil: for each layer, its readings as stored and when each became known."""

    def __init__(
        self, layers: Mapping[str, tuple[Readings, Instants]], stale_after_s: int = STALE_AFTER_S
    ) -> None:
        self._layers, self._stale_after_s = layers, stale_after_s
        self._records: dict[str, SoilRecord] = {}

    @cached_property
    def names(self) -> frozenset[str]:
        """The indicators of the layers that it has."""
        return frozenset(name for name, one in SOIL_INDICATORS.items() if one.layer in self._layers)

    @cached_property
    def changes_s(self) -> Instants:
        """The instants at which readings became known."""
        known_s = [known_s for _, known_s in self._layers.values()]
        return np.unique(np.concatenate([np.empty(0, np.int64), *known_s]))

    def values(self, name: str, step_end_s: Instants, known_s: Instants) -> Values:
        """Give an indicator for the steps ending at `step_end_s`, as known at `known_s`."""
        _, _, layer, measure, days, against_days = SOIL_INDICATORS[name]
        # Steps between two changes then have the same `known_s`, and are worked out once.
        known_s = np.append(LONG_AGO_S, self.changes_s)[
            np.searchsorted(self.changes_s, known_s, "right")
        ]
        at_s, known_s = np.broadcast_arrays(step_end_s, known_s)
        instants = at_s.astype(np.int64).ravel(), known_s.astype(np.int64).ravel()
        terms = int(measure), days, against_days, _MIN_SHARE[layer], self._stale_after_s
        return measure_each(self._record(layer), *terms, *instants).reshape(at_s.shape)

    def describe(self, name: str, known_s: int) -> tuple[str, int] | None:
        """Name the product behind an indicator, and the end of its newest reading."""
        layer = SOIL_INDICATORS[name].layer
        record = self._record(layer)
        index = newest(record, known_s, known_s, 0)
        return (LAYER_SOURCES[layer], int(record.end_s[index])) if index >= 0 else None

    def _record(self, layer: str) -> SoilRecord:
        if layer not in self._records:
            self._records[layer] = _versions(*self._layers[layer])
        return self._records[layer]


def _versions(readings: Readings, known_s: Instants) -> SoilRecord:
    """Order a layer's readings. Each stands from its arrival until one that it does not outrank."""
    end_s = ends_s(readings)
    order = np.lexsort((known_s, end_s))
    precedence = end_s[order] * 256 + readings["rank"][order]
    order = order[precedence == np.maximum.accumulate(precedence)]
    end_s, known_s = end_s[order], known_s[order].astype(np.int64)
    replaced_s = np.full(len(order), NEVER_S)
    replaced_s[:-1] = np.where(end_s[1:] == end_s[:-1], known_s[1:], NEVER_S)
    values, good = readings["value"][order].astype(np.int64), usable(readings)[order]
    return SoilRecord(end_s[good], values[good], known_s[good], replaced_s[good])
