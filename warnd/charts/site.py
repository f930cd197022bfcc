"""What a site's chart shows: its rain by day or by hour, and its indicators against thresholds."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from warnd.core.languages import N_
from warnd.core.levels import Level
from warnd.core.readings import make_readings
from warnd.core.times import date_of, local
from warnd.core.units import HOUR_S, UM_PER_MM
from warnd.engine.evaluate import SiteLevels
from warnd.engine.revisions import Values
from warnd.engine.series.availability import overlapping
from warnd.engine.series.rain_arrays import FALLBACK, GAP

CHART_DAYS = 21
CHART_HOURS = 72
_MOST_PANELS = 3


class Threshold(NamedTuple):
    """What a rule compares an indicator with, by day."""

    values: Values
    alone: bool = True  # whether passing it is enough for the level


class Panel(NamedTuple):
    """One indicator by day, up to today, with its thresholds. An unknown value is NaN."""

    name: str
    label: str
    unit: str
    values: Values
    thresholds: dict[Level, Threshold]
    forecast: Values = np.empty(0)  # for the end of today, and then for the days after it

    @property
    def all_values(self) -> Values:
        """The values up to today, and the forecast for the days after it."""
        return np.append(self.values, self.forecast[1:])

    def thresholds_on(self, day: int) -> list[float]:
        """List the thresholds of a day. A forecast day has today's."""
        return [float(one.values[: day + 1][-1]) for one in self.thresholds.values()]

    @property
    def newest_day(self) -> int | None:
        """The position of the last day that has a value, forecasts aside."""
        return max(np.flatnonzero(np.isfinite(self.values)).tolist(), default=None)


class Chart(NamedTuple):
    """A site's panels, one above another, over the same days or, if `hourly`, hours."""

    dates: list[date]  # the last is today; or the local time at which each hour starts
    panels: list[Panel]  # the first is the rain
    gaps: np.ndarray  # whether each day lacks some rain
    fallbacks: np.ndarray  # whether some of each day's rain came from a fallback
    hourly: bool = False

    @property
    def all_dates(self) -> list[date]:
        """The dates up to today, and those that the forecast covers."""
        days_ahead = range(1, len(self.panels[0].forecast))
        return self.dates + [self.dates[-1] + timedelta(days) for days in days_ahead]

    @property
    def rain_to_come_mm(self) -> Values:
        """The forecast rain that has yet to fall, from today on."""
        rain = self.panels[0]
        to_come_mm = np.nan_to_num(rain.forecast)
        to_come_mm[:1] -= np.nan_to_num(rain.values[-1])
        return to_come_mm.clip(0)


def chart_of(
    site_levels: SiteLevels, day_count: int = CHART_DAYS, most_panels: int = _MOST_PANELS
) -> Chart:
    """Chart a site's last days: its rain, then each indicator that its rules compare.

    Where the site rolls, an indicator shows its highest value of each day.
    """
    pack, series = site_levels.pack, site_levels.series
    days = series.days[-day_count:]
    values = {name: site_levels.daily(name)[-day_count:] for name in pack.names}
    # A rolling `cr1` is not the day's rain, so its thresholds do not belong over those bars.
    name = "daily_rain" if series.rolls else "cr1"
    rain = Panel(name, N_(N_("daily rain")), "mm", series.rain_mm[-day_count:], {})
    stop_day = series.first_day + len(series.days)
    return Chart(
        [date_of(day) for day in range(stop_day - len(days), stop_day)],
        _panels(site_levels, rain, values)[:most_panels],
        (days["flags"] & GAP) > 0,
        (days["flags"] & FALLBACK) > 0,
    )


def hourly_chart_of(site_levels: SiteLevels, most_panels: int = _MOST_PANELS) -> Chart:
    """Chart the last hours of a site that rolls: the rain of each, and its highest values."""
    pack, series, record = site_levels.pack, site_levels.series, site_levels.record
    now_s, steps_an_hour = int(series.moments["at_s"][-1]), HOUR_S // series.step_s
    # Rain that a fast clock has stamped ahead counts, and so is drawn.
    newest = max(int(series.times.position_at(now_s - 1)), len(series.steps) - 1)
    hours = np.arange(newest // steps_an_hour + 1)[-CHART_HOURS:]
    positions = hours[:, None] * steps_an_hour + np.arange(steps_an_hour)  # a row for each hour
    is_ahead, held = positions >= len(series.steps), np.minimum(positions, len(series.steps) - 1)
    covered = series.has_data[held] & ~is_ahead

    def highest(name: str) -> Values:
        return np.fmax.reduce(np.where(covered, site_levels.by_step(name)[held], np.nan), axis=1)

    rain_mm = np.sum(series.steps["rain_um"][held] * covered, axis=1) / UM_PER_MM
    rain_mm[~covered.any(axis=1)] = np.nan
    rain = Panel("hourly_rain", N_(N_("hourly rain")), "mm", rain_mm, {})
    starts_s, first = series.times.start_s(positions[:, 0]), record.sources[0]
    flags = series.days["flags"][series.times.day_of(positions[:, 0])]
    from_first = overlapping(
        make_readings(starts_s, HOUR_S, 0), first.readings[first.known_s <= now_s]
    )
    is_due = ~is_ahead | bool(series.moments["overdue"][-1])
    return Chart(
        [local(start_s, record.calendar.timezone) for start_s in starts_s.tolist()],
        _panels(site_levels, rain, {name: highest(name) for name in pack.names})[:most_panels],
        (is_due & ~covered).any(axis=1),
        ((flags & FALLBACK) > 0) & ~from_first & covered.any(axis=1),
        hourly=True,
    )


def _panels(site_levels: SiteLevels, rain: Panel, values: Mapping[str, Values]) -> list[Panel]:
    """Follow the panel of rain with one for each indicator that the rules compare."""
    pack, rolls, panels = site_levels.pack, site_levels.series.rolls, {rain.name: rain}
    for level, condition in pack.levels.items():
        for comparison in condition.comparisons():
            name = comparison.left.text
            left, right = (
                np.broadcast_to(side.value(values), len(rain.values))
                for side in (comparison.left, comparison.right)
            )
            panel = panels.setdefault(
                name, Panel(name, pack.label(name, rolls), pack.unit(name), left, {})
            )
            if not any(np.array_equal(right, line.values) for line in panel.thresholds.values()):
                panel.thresholds.setdefault(level, Threshold(right, condition.rests_on(comparison)))
    return list(panels.values())


def only_measured(chart: Chart) -> Chart:
    """Blank the days before the first reading and after the last, which must not look dry."""
    read = np.isfinite(chart.panels[0].values)
    within = np.logical_or.accumulate(read) & np.logical_or.accumulate(read[::-1])[::-1]
    panels = [p._replace(values=np.where(within, p.values, np.nan)) for p in chart.panels]
    return chart._replace(panels=panels)


def with_forecast(chart: Chart, ahead: Chart) -> Chart:
    """Continue a chart with one that begins today, for as long as that has rain."""
    stop = np.flatnonzero(np.isfinite(ahead.panels[0].values)).max(initial=0) + 1
    futures = {panel.name: panel for panel in ahead.panels}

    def continued(panel: Panel, future: Panel) -> Panel:
        thresholds = dict(panel.thresholds)
        for level in thresholds.keys() & future.thresholds.keys():
            values = np.append(thresholds[level].values, future.thresholds[level].values[1:stop])
            thresholds[level] = thresholds[level]._replace(values=values)
        return panel._replace(thresholds=thresholds, forecast=future.values[:stop])

    panels = [continued(p, futures[p.name]) if p.name in futures else p for p in chart.panels]
    return chart._replace(panels=panels)
