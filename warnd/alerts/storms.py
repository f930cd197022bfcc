"""The storm behind an alert: what fell, on how wet a ground, and how it compares with others."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from warnd.alerts.report import PastLandslides, RainTotal, Rarity, Storm, Wetness
from warnd.core.times import date_of
from warnd.core.units import DAY_S, HOUR_S, UM_PER_MM, YEAR_DAYS
from warnd.engine.evaluate import SiteLevels
from warnd.engine.rules.pack_file import PastStorms
from warnd.engine.series.rain_arrays import OBSERVED_SHARE
from warnd.engine.series.record import Series

# An alert quotes at most one total of each of these groups, which are in hours.
_WINDOWS = ((1, 3, 6, 12), (24,), (3 * 24, 7 * 24, 14 * 24))
# Totals that are equally rare grow with their duration to about this power.
_DURATION_POWER = 0.4
_LEAST_ADDED_MM = 1
_LEAST_ADDED_SHARE = 0.1  # of a total of several days, for it to be worth quoting
_WETNESS_DAYS = (30, 7)  # the first of these that the record covers
_FEWEST_YEARS = 2


def storm_at(site_levels: SiteLevels, position: int) -> Storm | None:
    """Describe the rain up to a step, in the windows that stand out; None if next to none fell.

    No window is longer than the rules look back.
    """
    series, pack = site_levels.series, site_levels.pack
    steps = series.steps[: position + 1]
    totals: list[RainTotal] = []
    for group in _WINDOWS:
        known = [
            RainTotal(hours, int(window["rain_um"].sum()) / UM_PER_MM)
            for hours in group
            if (count := _steps_in(series, hours)) and hours <= 24 * (pack.rain_lookback_days + 1)
            for window in [steps[-count:]]
            if hours >= 24 or window["timed"].all()
        ]
        if total := max(known, key=_strength, default=None):
            added_mm = total.mm - (totals[-1].mm if totals else 0)
            if added_mm >= max(_LEAST_ADDED_MM, _LEAST_ADDED_SHARE * total.mm * (total.hours > 24)):
                totals.append(total)
    if not totals:
        return None
    past = pack.file.past_storms
    return Storm(
        tuple(totals), _past_landslides(past, site_levels.at_step(position)) if past else None
    )


def rain_24h_mm(series: Series) -> float | None:
    """Add up the 24 hours that end with the newest step that has data, if any has."""
    if not len(known := np.flatnonzero(series.has_data)):
        return None
    steps = series.steps[: known[-1] + 1][-_steps_in(series, 24) :]
    return int(steps["rain_um"].sum()) / UM_PER_MM


def compared_with_record(storm: Storm, until_s: int, record: Series) -> Storm:
    """Add how wet the ground was and how rare the rain is, by a site's record up to `until_s`."""
    steps = np.zeros(int(record.times.position_at(until_s - 1)) + 1, record.steps.dtype)
    steps[: len(record.steps)] = record.steps[: len(steps)]  # a silent gauge's may end sooner
    record = replace(record, steps=steps)
    running_um = np.concatenate([[0], np.cumsum(steps["rain_um"], dtype=np.int64)])
    rarities = filter(None, (_rarity(total, record, running_um) for total in storm.totals))
    rarest = min(rarities, key=lambda r: (r.storms / r.years, -_strength(r.total)), default=None)
    return replace(storm, wetness=_wetness(record, running_um), rarity=rarest)


def _steps_in(series: Series, hours: int) -> int:
    return hours * HOUR_S // series.step_s


def _strength(total: RainTotal) -> float:
    return total.mm / total.hours**_DURATION_POWER


def _years(series: Series, counted: NDArray[np.bool_]) -> float:
    return np.count_nonzero(counted) * series.step_s / DAY_S / YEAR_DAYS


def _past_landslides(past: PastStorms, values: Mapping[str, float]) -> PastLandslides | None:
    """Look up the storms that were at least this strong or, if those are few, the strongest."""
    rows, score = sorted(past.counts, reverse=True), values.get(past.score, np.nan)
    if np.isnan(score):
        return None
    as_strong = [row for row in rows if row[0] >= score]
    _, storms, with_landslides = as_strong[-1] if as_strong else rows[0]
    return PastLandslides(storms, with_landslides, past.since.year, past.until.year, not as_strong)


def _wetness(record: Series, running_um: NDArray[np.int64]) -> Wetness | None:
    """Add up the rain before the last 24 hours, and the record's average for as many days."""
    stop = max(len(record.steps) - _steps_in(record, 24), 0)
    covered = record.steps["covered"][:stop]
    for days in _WETNESS_DAYS:
        count = _steps_in(record, 24 * days)
        if stop >= count and covered[-count:].mean() >= OBSERVED_SHARE:
            mm = int(running_um[stop] - running_um[stop - count]) / UM_PER_MM
            usual_mm = round(running_um[stop] / covered.sum() * count / UM_PER_MM)
            return Wetness(days, mm, usual_mm if _years(record, covered) >= _FEWEST_YEARS else None)
    return None


def _rarity(total: RainTotal, record: Series, running_um: NDArray[np.int64]) -> Rarity | None:
    """Count the earlier storms that brought as much rain in as many hours.

    A storm has ended once the total has stayed lower for as many hours, and for at least a day.
    """
    steps, count = record.steps, _steps_in(record, total.hours)
    counted = steps["covered"] & (steps["timed"] | (total.hours >= 24))
    years = _years(record, counted)
    if years < _FEWEST_YEARS or not count:
        return None
    as_much = running_um[count:] - running_um[:-count] >= round(total.mm * UM_PER_MM)
    as_much &= counted[count - 1 :]
    as_much[-1] = True  # this storm, which a fallback may have measured
    reached = count - 1 + np.flatnonzero(as_much)
    ends = np.flatnonzero(np.diff(reached) > max(count, _steps_in(record, 24)))
    last_on = date_of(int(record.day_of(reached[ends[-1]]))) if len(ends) else None
    return Rarity(total, len(ends), round(years), last_on)
