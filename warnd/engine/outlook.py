"""The same rules, over observed rain followed by each member of a forecast."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.core.forecasts import ForecastRain
from warnd.core.levels import ALERT_LEVELS, Level
from warnd.core.readings import ends_s, make_readings, usual_length_s
from warnd.core.units import DAY_S, HOUR_S, SHORTEST_DAY_S, UM_PER_MM
from warnd.engine.evaluate import EvaluationInput
from warnd.engine.revisions import Revisions
from warnd.engine.rules.pack import Pack
from warnd.engine.rules.scoring import IndicatorValues, Levels
from warnd.engine.series.record import Series, SiteRecord, SourceRecord, StepTimes, TimeSpan

HORIZON_DAYS = 7


class Outlook(NamedTuple):
    """A level that forecast rain would reach. It is not in force.

    Its time and its rain are those of the middle one among the members that reach it.
    """

    level: Level
    day: int  # the first on which it is reached
    at_s: int | None  # the end of that hour, if both the site and the forecast have hours
    forecast_mm: float  # from the start of today until then
    members_reaching: int
    members: int


class Futures(NamedTuple):
    """What the rules give for each member of a forecast, from the start of today to the horizon.

    A step is a day or, at a site that rolls, an hour.
    """

    day: NDArray[np.int64]
    end_s: NDArray[np.int64]
    timed: NDArray[np.bool_]
    rain_um: NDArray[np.int32]  # members x steps
    levels: Levels  # likewise
    forecast_days: range  # those that the forecast speaks of; later ones are taken as dry

    def daily_levels(self) -> Levels:
        """Give each member's highest level on each day, as members x days."""
        return np.maximum.reduceat(self.levels, np.unique(self.day, return_index=True)[1], axis=1)

    def outlook(self, now_s: int, above: Level, chance: float) -> Outlook | None:
        """Find the highest level over `above` that a share of `chance` or more will reach."""
        for level in reversed(ALERT_LEVELS):
            reached = (self.levels >= level) & (self.end_s > now_s)
            reaching = np.flatnonzero(reached.any(axis=1))
            if level > above and len(reaching) / len(reached) >= chance:
                steps = reached[reaching].argmax(axis=1)
                totals_um = self.rain_um.cumsum(axis=1)[reaching, steps]
                middle = np.lexsort((totals_um, steps))[(len(steps) - 1) // 2]
                step, total_mm = steps[middle], float(totals_um[middle] / UM_PER_MM)
                at_s = int(self.end_s[step]) if self.timed[step] else None
                counts = len(reaching), len(reached)
                return Outlook(level, int(self.day[step]), at_s, total_mm, *counts)
        return None


def futures_of(pack: Pack, record: SiteRecord, series: Series, forecast: ForecastRain) -> Futures:
    """Continue a series from its last moment with each member, and apply the rules.

    The forecast fills whatever no source has covered since yesterday began. The past is scored
    once, and each member is a revision of the steps after it.
    """
    calendar, now_s = record.calendar, int(series.moments["at_s"][-1])
    today = calendar.day_at(now_s)
    day_starts_s = calendar.starts_s(series.first_day, today + HORIZON_DAYS)
    times = StepTimes(day_starts_s, HOUR_S if series.rolls else DAY_S)
    first, stop = times.position_at(day_starts_s[[-HORIZON_DAYS - 3, -1]])
    rain_um, covered_s, timed = _observed(series, stop)
    forecast = _fitted(forecast, times)

    coming = np.arange(first, stop)
    open_s, end_s = times.start_s(coming) + covered_s[first:], times.start_s(coming + 1)
    futures_um = rain_um[first:] + _rain_between(forecast, open_s, end_s)
    period = np.searchsorted(forecast.end_s, end_s).clip(max=len(forecast.end_s) - 1)
    has_hours = series.rolls & (forecast.end_s - forecast.start_s < SHORTEST_DAY_S)[period]
    timed[first:] = np.where(covered_s[first:] > 0, timed[first:], has_hours)

    members, day = len(futures_um), series.first_day + times.day_of(np.arange(stop))
    position = np.append(np.arange(first), np.tile(coming, members)).astype(np.int32)
    all_um = np.append(rain_um[:first], futures_um).astype(np.int32)
    days = day[position].astype(np.int32)
    revisions = Revisions(times.step_s, position, days, all_um, timed[position])
    known_s = np.minimum(end_s - 1, now_s)
    ground = {
        name: np.append(np.full(first, np.nan), np.tile(one.values(name, end_s, known_s), members))
        for one in record.grounds
        for name in pack.inputs.keys() & one.names
    }
    shown = day[first:] >= today
    wanted = first + np.flatnonzero(np.tile(shown, members))
    levels = IndicatorValues.at(pack, replace(revisions, given=ground), wanted).levels()
    first_day, last_day = map(calendar.day_at, (forecast.start_s[0], forecast.end_s[-1] - 1))
    return Futures(
        day[first:][shown],
        end_s[shown],
        timed[first:][shown],
        futures_um[:, shown],
        levels.reshape(members, -1),
        range(first_day, last_day + 1),
    )


def _observed(series: Series, count: int) -> tuple[NDArray, NDArray, NDArray]:
    """Give the rain, the covered seconds and the timing of so many days, or hours if it rolls."""
    steps, in_one = series.steps, HOUR_S // series.step_s if series.rolls else 1
    covered_s = steps["covered"] * series.step_s if series.rolls else series.days["covered_s"]

    def summed(values: NDArray) -> NDArray[np.int64]:
        padded = np.zeros(count * in_one, np.int64)
        padded[: len(values)] = values
        return padded.reshape(count, in_one).sum(axis=1)

    return summed(steps["rain_um"]), summed(covered_s), series.rolls & (summed(steps["timed"]) > 0)


def _fitted(forecast: ForecastRain, times: StepTimes) -> ForecastRain:
    """At a daily site, move a forecast of whole days onto the site's own, so as not to split it."""
    if times.step_s < DAY_S or (forecast.end_s - forecast.start_s < SHORTEST_DAY_S).any():
        return forecast
    day = max(times.position_at(forecast.start_s[0] + DAY_S // 2).item(), 0)
    shift_s = times.day_starts_s[day] - forecast.start_s[0]
    return forecast._replace(start_s=forecast.start_s + shift_s, end_s=forecast.end_s + shift_s)


def _rain_between(forecast: ForecastRain, start_s: NDArray, end_s: NDArray) -> NDArray[np.int64]:
    """Give each member's rain over some spans of time. A period's rain falls evenly within it."""
    edges_s = np.stack([np.minimum(start_s, end_s), end_s])
    period = (np.searchsorted(forecast.start_s, edges_s, "right") - 1).clip(0)
    to_come = (forecast.end_s[period] - edges_s) / (forecast.end_s - forecast.start_s)[period]
    to_come_um = forecast.rain_um[:, period] * to_come.clip(0, 1)
    so_far_um = forecast.rain_um.cumsum(axis=1)[:, period] - to_come_um.round().astype(np.int64)
    return so_far_um[:, 1] - so_far_um[:, 0]


def forecast_to_evaluate(
    record: SiteRecord, forecast: ForecastRain, first_day: int, now_s: int
) -> EvaluationInput:
    """Add the member with the middle total to a record as its last source, for a chart."""
    end_s = record.calendar.start_s(record.calendar.day_at(now_s) + HORIZON_DAYS + 1) - 1
    # Seen from the horizon every gauge is overdue, and the forecast would replace its last hours.
    observed = (
        source.only(source.known_s <= now_s)._replace(
            stale_after_s=source.stale_after_s + end_s - now_s
        )
        for source in record.sources
    )
    middle = forecast.rain_um.sum(axis=1).argsort()[len(forecast.rain_um) // 2]
    lengths_s = forecast.end_s - forecast.start_s
    readings = make_readings(forecast.start_s, lengths_s, forecast.rain_um[middle])
    # Forecast periods have not ended on arrival, yet are whole: they are not totals so far.
    readings["arrived_s"] = ends_s(readings)
    known_s, step_s = np.full(len(readings), now_s), usual_length_s(readings)
    ahead = SourceRecord(forecast.feed, readings, known_s, step_s, 0, 0, False, is_forecast=True)
    sources = [*observed, ahead]
    return EvaluationInput(record._replace(sources=sources), TimeSpan(first_day, end_s, end_s))
