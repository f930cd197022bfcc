"""One site's sources, and the series that they make over a stretch of time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warnd.core.calendar import Calendar
from warnd.core.compiled import compiled, inner_loop
from warnd.core.readings import Readings
from warnd.core.times import LONG_AGO_S
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S, SHORTEST_DAY_S, UM_PER_MM
from warnd.engine.ground import GroundConditions
from warnd.engine.revisions import Revisions, Values
from warnd.engine.series.rain_arrays import (
    NONE,
    SOURCE_STATE,
    RainArrays,
    StructuredArray,
    blank_arrays,
)
from warnd.engine.series.walk import MOMENT, KnownReadings, WalkOptions, WalkOutput, walk

FLAW_MEMORY_DAYS = 30
_NO_INSTANTS = np.empty(0, np.int64)


class SourceRecord(NamedTuple):
    """One source's readings, with when each became known and how often they are due."""

    name: str
    readings: Readings  # in order of arrival
    known_s: NDArray[np.int64]  # when each counts as known
    step_s: int
    delay_s: int
    stale_after_s: int
    is_gauge: bool = True
    scale: float = 1.0  # by which its newest readings have been multiplied
    is_forecast: bool = False
    km: float | None = None  # from the site, if it is one of the gauges that are interpolated
    weight: float = 0.0  # among those

    @property
    def is_absent(self) -> bool:
        """Whether it is a nearby gauge that has never reported, and so is not missed."""
        return self.km is not None and not self.weight

    def only(self, kept: NDArray[np.bool_]) -> "SourceRecord":
        """Keep some of the readings."""
        return self._replace(readings=self.readings.compress(kept), known_s=self.known_s[kept])


class SiteRecord(NamedTuple):
    """All that bears on one site: its days, its sources of rain and its ground conditions."""

    calendar: Calendar
    sources: Sequence[SourceRecord]  # best first
    grounds: Sequence[GroundConditions] = ()

    @property
    def rolls(self) -> bool:
        """Whether it has a source of sub-daily rain, so that its windows roll."""
        return any(s.step_s < SHORTEST_DAY_S and not s.is_forecast for s in self.sources)


class TimeSpan(NamedTuple):
    """The stretch of time over which to follow a record."""

    first_day: int  # earlier readings are left out
    start_s: int
    stop_s: int
    continuous: bool = False  # a moment wherever something changes, not only at the two ends
    hindsight: bool = False


class SeriesNeeds(NamedTuple):
    """What a set of rules asks of a series."""

    hold_days: int = 1
    hold_hours: int | None = None  # at a site that rolls; None to have whole days even there
    lookback_days: int = 0
    ground_names: Sequence[str] = ()  # to take from any ground that has them
    blind_without_hours: bool = False


class StepTimes(NamedTuple):
    """When the steps of a series begin. A step's *position* is its number, from 0."""

    day_starts_s: NDArray[np.int64]
    step_s: int  # a day, if the steps are the site's days

    def start_s(self, position: ArrayLike) -> NDArray[np.int64]:
        """Give the start of each of some steps, which is also the end of the one before."""
        if self.step_s == DAY_S:
            return self.day_starts_s[np.asarray(position)]
        return self.day_starts_s[0] + np.asarray(position, np.int64) * self.step_s

    def position_at(self, instant_s: ArrayLike) -> NDArray[np.int64]:
        """Find the step that holds each of some instants; it is negative before the first."""
        if self.step_s == DAY_S:
            return np.searchsorted(self.day_starts_s, np.asarray(instant_s), "right") - 1
        return (np.asarray(instant_s) - self.day_starts_s[0]) // self.step_s

    def day_of(self, position: ArrayLike) -> NDArray[np.int64]:
        """Find the day that holds each of some steps, counting from that of the first step."""
        if self.step_s == DAY_S:
            return np.asarray(position)
        return np.searchsorted(self.day_starts_s, self.start_s(position), "right") - 1

    def days_of_all(self) -> NDArray[np.int32]:
        """As `day_of`, for every step in order, which needs no search."""
        firsts = self.position_at(self.day_starts_s - 1) + 1
        return np.arange(len(firsts) - 1, dtype=np.int32).repeat(np.diff(firsts))


@dataclass(frozen=True)
class Series:
    """A site's rain at each moment of a span, for raising a level and for lowering it."""

    first_day: int  # the day at position 0
    times: StepTimes
    moments: StructuredArray
    raising: Revisions  # what is missing counts as dry
    lowering: Revisions  # what is missing counts as the wetter side
    judged: NDArray[np.bool_]  # the revisions that give a level: no reading runs on past them
    days: StructuredArray  # as they stood at the last moment
    steps: StructuredArray  # likewise, up to the newest of which anything is known
    newest_end_s: list[int | None]  # of each source's readings

    @property
    def step_s(self) -> int:
        """The length of a step."""
        return self.times.step_s

    @property
    def rolls(self) -> bool:
        """Whether a step is shorter than a day."""
        return self.step_s < DAY_S

    @property
    def rain_mm(self) -> Values:
        """Each day's rain, and NaN where no source covers any of it."""
        return np.where(self.days["covered_s"] > 0, self.days["rain_um"] / UM_PER_MM, np.nan)

    @property
    def has_data(self) -> NDArray[np.bool_]:
        """Whether each step is covered, or has rain from a daily total that runs past midnight."""
        return self.steps["covered"] | (self.steps["shared_um"] > 0)

    def day_of(self, position: ArrayLike) -> NDArray[np.int64]:
        """Find the day, since 1970, that holds each of some steps."""
        return self.first_day + self.times.day_of(position)

    def highest_by_day(self, by_step: NDArray, unknown: float = np.nan) -> NDArray:
        """Give each day's highest of a value by step. A day after the last step is `unknown`."""
        if not self.rolls:
            return by_step
        firsts = self.times.position_at(self.times.day_starts_s[: len(self.days)])
        firsts = firsts[firsts < len(by_step)]
        highest = np.full(len(self.days), unknown, by_step.dtype)
        judged = np.where(self.steps["judged"], by_step, highest[0])
        highest[: len(firsts)] = np.fmax.reduceat(judged, firsts)
        return highest


def build_series(record: SiteRecord, span: TimeSpan, needs: SeriesNeeds) -> Series:
    """Work out a site's rain as it was known at each moment of a span."""
    arrays, output = _walk(record, span, needs)
    moments, count = output.moments, output.moments["revision_count"][-1]
    times = StepTimes(arrays.day_starts_s, arrays.slot_s if arrays.rolls else DAY_S)
    position, timed = output.position[:count], output.timed[:count]
    day = np.int32(span.first_day) + (times.days_of_all()[position] if arrays.rolls else position)
    ground = _ground_values(record.grounds, needs, moments, times, position)
    return Series(
        span.first_day,
        times,
        moments,
        Revisions(times.step_s, position, day, output.rain_um[:count], timed, ground),
        Revisions(times.step_s, position, day, output.lowering_um[:count], timed, ground),
        output.judged[:count],
        arrays.days[: moments["last_day"][-1] + 1],
        arrays.steps[: moments["last_step"][-1] + 1],
        [None if end == LONG_AGO_S else end for end in arrays.sources["reported_s"].tolist()],
    )


def lay_out(record: SiteRecord, span: TimeSpan) -> RainArrays:
    """Give a site's days and slots as they stood at the end of a span."""
    return _walk(record, span, SeriesNeeds())[0]


def _walk(record: SiteRecord, span: TimeSpan, needs: SeriesNeeds) -> tuple[RainArrays, WalkOutput]:
    calendar = record.calendar
    known = _known_readings(record, needs)
    # Tomorrow is laid out too, for rain that a wrong clock has stamped ahead.
    day_starts_s = calendar.starts_s(span.first_day, calendar.day_at(span.stop_s) + 1)
    rolls, hold_s = False, needs.hold_days * DAY_S
    if record.rolls and needs.hold_hours is not None:
        rolls, hold_s = True, needs.hold_hours * HOUR_S
    options = WalkOptions(
        int(span.start_s),
        int(span.stop_s),
        span.continuous,
        span.hindsight,
        hold_s,
        min(needs.lookback_days, FLAW_MEMORY_DAYS),
    )
    slot_s = _slot_s(known.readings, day_starts_s, rolls)
    # A source may become overdue after any reading, and then be taken over from.
    events = min(1 + len(record.sources), 3) * len(known.known_s)
    events += len(known.ground_changes_s) + len(day_starts_s)
    most_moments = 2 + events * span.continuous
    most_revisions, count = NONE, NONE
    while count == NONE:  # late readings can need more revisions than there is room for
        arrays = blank_arrays(day_starts_s, _source_states(record.sources, needs), slot_s, rolls)
        most_revisions = max(4 * most_revisions, 2 * len(arrays.steps) + most_moments)
        position, rain_um, lowering_um = np.empty((3, most_revisions), np.int32)
        timed, judged = np.empty((2, most_revisions), np.bool_)
        moments = np.empty(most_moments, MOMENT)
        output = WalkOutput(moments, position, rain_um, lowering_um, timed, judged)
        count = walk(arrays, known, options, output)
    return arrays, output._replace(moments=moments[:count])


def _known_readings(record: SiteRecord, needs: SeriesNeeds) -> KnownReadings:
    """Merge the readings of all the sources in the order in which they became known."""
    sources = record.sources
    readings, known_s = sources[0].readings, sources[0].known_s
    which = np.zeros(len(readings), np.int8)
    if len(sources) > 1:
        readings = np.concatenate([source.readings for source in sources])
        known_s = np.concatenate([source.known_s for source in sources])
        which = np.arange(len(sources), dtype=np.int8).repeat([len(s.readings) for s in sources])
    if (known_s[1:] < known_s[:-1]).any():
        order = np.argsort(known_s, kind="stable")
        readings, which, known_s = readings.take(order), which[order], known_s[order]
    changes = [g.changes_s for g in record.grounds if set(g.names) & set(needs.ground_names)]
    changes_s = np.unique(np.concatenate(changes)) if changes else _NO_INSTANTS
    # One layout and mutability for every caller, or the walk is compiled once for each.
    readings = np.require(readings, requirements=["C", "W"])
    known_s = np.require(known_s, requirements=["C", "W"])
    return KnownReadings(readings, which, known_s, changes_s)


def _source_states(sources: Sequence[SourceRecord], needs: SeriesNeeds) -> StructuredArray:
    def suffices(source: SourceRecord) -> bool:
        is_fine = source.step_s < SHORTEST_DAY_S or not needs.blind_without_hours
        return is_fine and not source.is_absent

    never, first = (LONG_AGO_S,) * 4, next(s for s in sources if not s.is_absent)
    rows = [
        (
            s.delay_s,
            s.stale_after_s,
            min(s.step_s, DAY_S),
            s.weight,
            s.is_gauge,
            s is first,
            s.is_absent,
            suffices(s),
            False,
            *never,
        )
        for s in sources
    ]
    return np.array(rows, SOURCE_STATE)


@compiled()
def _slot_s(readings: Readings, day_starts_s: NDArray[np.int64], needed: bool) -> int:
    """The longest slot on which every hour, day and sub-daily reading starts; 0 if none is."""
    step_s = HOUR_S
    for reading in readings:
        if reading["length_s"] < SHORTEST_DAY_S:
            step_s = _dividing(step_s, reading["start_s"] - day_starts_s[0])
            step_s, needed = _dividing(step_s, reading["length_s"]), True
    if not needed:
        return 0
    for start_s in day_starts_s:
        step_s = _dividing(step_s, start_s - day_starts_s[0])
    return step_s if step_s % MINUTE_S == 0 else MINUTE_S


@inner_loop
def _dividing(step_s: int, length_s: int) -> int:
    """Shorten a step, which is a part of an hour, until it divides a length of time."""
    rest_s = length_s % HOUR_S
    return math.gcd(step_s, rest_s) if rest_s else step_s


def _ground_values(
    grounds: Sequence[GroundConditions],
    needs: SeriesNeeds,
    moments: StructuredArray,
    times: StepTimes,
    position: NDArray[np.int32],
) -> dict[str, Values]:
    """Give the ground conditions of each revision. A past step keeps those known at its end."""
    if not (grounds and needs.ground_names):
        return {}
    end_s = times.start_s(position + 1)
    revised_s = moments["at_s"].repeat(np.diff(moments["revision_count"], prepend=0))
    known_s = np.minimum(revised_s, end_s - 1)
    return {
        name: ground.values(name, end_s, known_s)
        for ground in grounds
        for name in needs.ground_names
        if name in ground.names
    }
