"""What one place went through in a replay."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.alerts import events
from warnd.alerts.events import Events
from warnd.alerts.policy.timelines import Instants, outage_events
from warnd.analysis.replay.period import Period
from warnd.core.calendar import Calendar
from warnd.core.compiled import compiled
from warnd.core.levels import Level
from warnd.engine.evaluate import SiteLevels
from warnd.engine.growth import GROWTH, growth_over_time
from warnd.engine.levels import zone_levels
from warnd.engine.rules.scoring import Levels
from warnd.engine.series.rain_arrays import NONE, StructuredArray
from warnd.engine.series.record import FLAW_MEMORY_DAYS

_UNKNOWN = int(Level.UNKNOWN)


class Episodes(NamedTuple):
    """Unbroken stretches at a level or above."""

    start_s: Instants
    end_s: Instants
    highest: Levels


class LevelSteps(NamedTuple):
    """The instants at which a level changed; it was unknown before the first."""

    at_s: Instants
    level: Levels

    @classmethod
    def of(cls, at_s: Instants, levels: Levels) -> "LevelSteps":
        """Keep the moments at which a level changed."""
        where = _changes(levels, _UNKNOWN)
        return cls(at_s[where], levels[where])

    @property
    def previous(self) -> Levels:
        """The level before each change."""
        return np.append(np.int8(_UNKNOWN), self.level)[:-1]

    def at(self, instant_s: Instants | int) -> Levels:
        """Return the level in force at each instant."""
        return np.append(self.level, np.int8(Level.UNKNOWN))[self._step(instant_s)]

    def highest(self, first_s: Instants, last_s: Instants) -> Levels:
        """Return the highest level in force between each pair of instants."""
        return highest_between(self.at_s, self.level, first_s, last_s, _UNKNOWN)

    def seconds_until(self, level: Level, instants_s: Instants) -> Instants:
        """Return the time spent at a level or above before each instant."""
        if not len(self.at_s):
            return np.zeros_like(instants_s)
        reached, step = self.level >= level, self._step(instants_s)
        spent_s = np.append(0, np.cumsum(np.diff(self.at_s) * reached[:-1]))
        return (spent_s[step] + reached[step] * (instants_s - self.at_s[step])) * (step >= 0)

    def reached_s(self, level: Level, first_s: int, last_s: int) -> int:
        """Return when the first stretch at a level or above between two instants began."""
        first, last = max(int(self._step(first_s)), 0), int(self._step(last_s))
        step = first + int(np.argmax(self.level[first : last + 1] >= level))
        while step and self.level[step - 1] >= level:
            step -= 1
        return int(self.at_s[step])

    def since_s(self, instant_s: int) -> int:
        """Return when the level in force at an instant began."""
        return int(np.append(self.at_s, instant_s)[self._step(instant_s)])

    def _step(self, instant_s: Instants | int) -> NDArray[np.int64]:
        return np.searchsorted(self.at_s, instant_s, "right") - 1


@dataclass
class PlaceHistory:
    """One place's levels and events over the period of a replay."""

    id: str
    name: str
    start_s: int
    stop_s: int
    steps: LevelSteps
    events: Events
    calendar: Calendar | None = None
    # By day of the period: "level_issued" and "data" and, with hindsight, "level" and "rule_level".
    daily: dict[str, Levels] = field(default_factory=dict)
    # Each time that a value grew by half within one of a site's warnings.
    growth: StructuredArray = field(default_factory=lambda: np.empty(0, GROWTH))
    never_known: list[str] = field(default_factory=list)  # indicators that its rules use
    decided: LevelSteps | None = None  # in the record: `steps`, but not unknown in downtime
    _episodes: dict[Level, Episodes] = field(default_factory=dict)

    def named(self, place_id: str, name: str, number: int) -> "PlaceHistory":
        """Give a place the same history. `number` is its own in the audience."""
        own = events.joined([self.events])
        own["place"] = number
        return replace(self, id=place_id, name=name, events=own)

    def episodes(self, level: Level) -> Episodes:
        """Find the stretches at a level or above that reach into the period, with true starts."""
        if level not in self._episodes:
            found = _episodes(*self.steps, int(level), self.start_s, self.stop_s + 1)
            self._episodes[level] = Episodes(*found)
        return self._episodes[level]

    def episode_count(self, level: Level) -> int:
        """Count the stretches at watch or above that reached a level."""
        return int((self.episodes(Level.WATCH).highest >= level).sum())

    def seconds_at(self, level: Level) -> int:
        """Return how long the place spent at a level or above, within the period."""
        start_s, end_s, _ = self.episodes(level)
        return int((end_s - np.maximum(start_s, self.start_s)).sum())

    @property
    def seconds_known(self) -> int:
        """For how much of the period the place had a level."""
        return self.seconds_at(Level.NORMAL)


def highest_between(
    at_s: Instants, values: NDArray, first_s: Instants, last_s: Instants, before: float
) -> NDArray:
    """Give the highest value in force between each pair of instants. Each holds from its `at_s`."""
    padded = np.pad(values, 1, constant_values=before)
    bounds = np.searchsorted(at_s, np.column_stack([first_s, last_s]), "right") + np.array([0, 1])
    return np.maximum.reduceat(padded, bounds.ravel())[::2]


def site_history(issued: SiteLevels, source_count: int, period: Period) -> PlaceHistory:
    """Draw a site's history from its levels as issued. It has no name until it is `named`."""
    moments, calendar = issued.series.moments, issued.record.calendar
    at_s, data = moments["at_s"], moments["data"]
    steps = LevelSteps.of(at_s, issued.levels)
    found = events.joined(
        [
            events.level_events(0, *steps, _UNKNOWN),
            events.crossing_events(0, issued),
            outage_events(0, issued, source_count),
        ]
    )
    start_s, first_day = calendar.start_s(period.first_day), issued.series.first_day
    by_day = {"level_issued": issued.levels, "data": data}
    daily = {
        key: in_period(issued.highest_by_day(values), first_day + moments["today"][0], period)
        for key, values in by_day.items()
    }
    found = found.compress(found["at_s"] >= start_s)
    stop_s, growth = int(at_s[-1]), growth_over_time(issued)
    return PlaceHistory("", "", start_s, stop_s, steps, found, calendar, daily, growth)


def add_hindsight(history: PlaceHistory, final: SiteLevels, period: Period) -> None:
    """Add to a site's days the levels that each day's final rain gives."""
    series = final.series
    start_day = series.first_day + series.moments["today"][0]
    level = in_period(final.highest_by_day(final.levels), start_day, period)
    rule_level = in_period(final.daily_rule_levels, series.first_day, period)
    history.daily["level"] = level
    history.daily["rule_level"] = np.where(level == Level.UNKNOWN, level, rule_level)

    # A day's own gap is not yet due as the day passes, but belongs in its row.
    last_flawed = series.days["last_flawed"]
    memory_days = min(final.pack.lookback_days, FLAW_MEMORY_DAYS)
    flawed = (last_flawed != NONE) & (last_flawed >= np.arange(len(last_flawed)) - memory_days)
    final_data = in_period(flawed.astype(np.int8), series.first_day, period)
    before_any = (history.daily["level_issued"] == Level.UNKNOWN) & (level != Level.UNKNOWN)
    history.daily["data"] = np.maximum(np.where(before_any, 0, history.daily["data"]), final_data)


def zone_history(
    zone_id: str, name: str, number: int, sites: list[PlaceHistory], min_sites: int
) -> PlaceHistory:
    """Draw a zone's history from those of its sites."""
    columns = zip(*((s.steps.at_s, s.steps.level, s.steps.previous) for s in sites), strict=True)
    at_s, level, previous = (np.concatenate(column) for column in columns)
    steps = LevelSteps.of(*zone_levels(at_s, level, previous, min_sites))
    start_s, stop_s = min(s.start_s for s in sites), max(s.stop_s for s in sites)
    found = events.level_events(number, *steps, _UNKNOWN)
    return PlaceHistory(
        zone_id, name, start_s, stop_s, steps, found.compress(found["at_s"] >= start_s)
    )


def in_period(by_day: NDArray, first_day: int, period: Period) -> NDArray:
    """Cut a daily array, which starts on `first_day`, down to the period.

    Where sites' days differ, the last may not have begun at each. It then repeats the one before.
    """
    return by_day.take(np.arange(period.day_count) + (period.first_day - first_day), mode="clip")


@compiled()
def _changes(levels: Levels, before: int) -> NDArray[np.int64]:
    """Return the positions at which the level differs from the one before."""
    where, count = np.empty(len(levels), np.int64), 0
    for index, level in enumerate(levels):
        where[count] = index
        count, before = count + (level != before), level
    return where[:count]


@compiled()
def _episodes(
    at_s: Instants, levels: Levels, lowest: int, first_s: int, stop_s: int
) -> tuple[Instants, Instants, Levels]:
    """Find the stretches at `lowest` or above that end after `first_s`."""
    start_s, end_s, highest = np.empty_like(at_s), np.empty_like(at_s), np.empty_like(levels)
    count, index = 0, 0
    while index < len(levels):
        first = index
        while index < len(levels) and levels[index] >= lowest:
            index += 1
        if index > first:
            start_s[count], highest[count] = at_s[first], levels[first:index].max()
            end_s[count] = at_s[index] if index < len(levels) else stop_s
            count += end_s[count] > first_s
        index += 1
    return start_s[:count].copy(), end_s[:count].copy(), highest[:count].copy()
