"""From readings to levels. The service, replay, scenarios and outlooks all call `evaluate`.

The rules are applied twice: to `raising`, in which gaps count as dry, and to `lowering`, in which
they count as wet. A level rises by the first, and falls only by the second.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.core.levels import DataState, Level
from warnd.core.units import DAY_S, HOUR_S
from warnd.engine.levels import highest_by_day, hold
from warnd.engine.revisions import Revisions, Values
from warnd.engine.rules.pack import Pack
from warnd.engine.rules.scoring import IndicatorValues, Levels
from warnd.engine.rules.site_table import SiteValues
from warnd.engine.series.rain_arrays import StructuredArray
from warnd.engine.series.record import Series, SeriesNeeds, SiteRecord, TimeSpan, build_series


class EvaluationInput(NamedTuple):
    """One site to evaluate: its record, the span of time, and the level that it starts at."""

    record: SiteRecord
    span: TimeSpan
    level: Level | None = None  # in force after the span's first moment; None to decide it there


@dataclass(frozen=True)
class SiteLevels:
    """One site's levels over a span."""

    pack: Pack
    record: SiteRecord
    series: Series
    levels: Levels  # in force at each moment
    rule_levels: Levels  # of each step, as last known; normal within a reading
    crossings: StructuredArray  # levels that were reached and left before their readings arrived
    _indicators: IndicatorValues
    _wettest: IndicatorValues  # the same, for lowering
    _first_revision: int

    @property
    def level(self) -> Level:
        """The level in force at the last moment."""
        return Level(self.levels[-1])

    @property
    def data(self) -> DataState:
        """The state of the data at the last moment."""
        return DataState(self.series.moments["data"][-1])

    @cached_property
    def last_revisions(self) -> NDArray[np.int64]:
        """For each step, the index of its last revision."""
        last = np.empty(len(self.rule_levels), np.int64)
        last[self.series.raising.position] = np.arange(len(self.series.raising))
        return last

    def by_revision(self, name: str) -> Values:
        """Give an indicator's value for each of the site's revisions."""
        return self._indicators[name][self._first_revision :][: len(self.series.raising)]

    @property
    def daily_rule_levels(self) -> Levels:
        """The highest level that the rules give each day, as last known."""
        return self.series.highest_by_day(self.rule_levels, Level.NORMAL)

    @property
    def last_rise(self) -> int | None:
        """The last step at which the rules rose to warning afresh, if any did."""
        # The first days of the series have windows that are cut short.
        first = self.pack.lookback_days * self.series.raising.steps_a_day
        warned = first + np.flatnonzero(self.rule_levels[first:] == Level.WARNING)
        steps_between = np.diff(warned, prepend=first - 1) - 1
        rises = warned[steps_between > _lull(self.pack, self.record, self.series)]
        return int(rises[-1]) if len(rises) else None

    def by_step(self, name: str) -> Values:
        """Give an indicator's value at each step, as last known."""
        return self.by_revision(name)[self.last_revisions]

    def daily(self, name: str) -> Values:
        """Give an indicator's highest value on each day, as last known."""
        return self.series.highest_by_day(self.by_step(name))

    def highest_by_day(self, by_moment: NDArray[np.int8]) -> NDArray[np.int8]:
        """Give each day's highest of a value by moment. The span must be continuous."""
        return highest_by_day(self.series.moments, np.ascontiguousarray(by_moment))

    def at_step(self, position: int) -> dict[str, float]:
        """Give every indicator that the pack shows, at one step, as last known."""
        revision = self._first_revision + self.last_revisions[position]
        return {name: float(self._indicators[name][revision]) for name in self.pack.names}


def evaluate(pack: Pack, inputs: Sequence[EvaluationInput]) -> list[SiteLevels]:
    """Follow each site through its span under one pack. Sites with one step are scored together."""
    needs = series_needs(pack)
    all_series = [build_series(site.record, site.span, needs) for site in inputs]
    found: dict[int, SiteLevels] = {}
    for step_s in {series.step_s for series in all_series}:
        alike = {n: series for n, series in enumerate(all_series) if series.step_s == step_s}
        sites, together = [inputs[n] for n in alike], list(alike.values())
        levels = _follow(pack, sites, together, *_indicators(pack, together))
        found.update(zip(alike, levels, strict=True))
    return [found[n] for n in range(len(inputs))]


def with_site_values(found: SiteLevels, site: EvaluationInput, values: SiteValues) -> SiteLevels:
    """Evaluate a site again with another's numbers from the pack's table, for their levels.

    What was `found` of its rain, and every indicator of the catalogue, is not worked out again.
    """
    pack, series = found.pack, found.series
    count = len(series.raising)

    def revalued(before: IndicatorValues, revisions: Revisions) -> IndicatorValues:
        after = IndicatorValues(pack, revisions)
        after.update({name: before[name][found._first_revision :][:count] for name in pack.inputs})
        after.update({name: np.full(count, value, float) for name, value in values.numbers.items()})
        return after

    driest = wettest = revalued(found._indicators, series.raising)
    if found._wettest is not found._indicators:
        wettest = revalued(found._wettest, series.lowering)
    return next(_follow(pack, [site], [series], driest, wettest))


def _indicators(pack: Pack, all_series: list[Series]) -> tuple[IndicatorValues, IndicatorValues]:
    """Give the indicators of some sites' revisions, for raising and for lowering."""
    driest = Revisions.joined([series.raising for series in all_series])
    wettest_um = np.concatenate([series.lowering.rain_um for series in all_series])
    indicators = IndicatorValues(pack, driest)
    if np.array_equal(wettest_um, driest.rain_um):
        return indicators, indicators
    return indicators, IndicatorValues(pack, replace(driest, rain_um=wettest_um))


def _follow(
    pack: Pack,
    sites: list[EvaluationInput],
    all_series: list[Series],
    indicators: IndicatorValues,
    wettest: IndicatorValues,
) -> Iterator[SiteLevels]:
    """Apply the rules to some sites' indicators, and follow each site's level through its span."""
    judged = np.concatenate([series.judged for series in all_series])
    raising = lowering = indicators.levels() * judged
    if wettest is not indicators or pack.needs != {"daily rain"}:
        lowering = wettest.levels(lowering=True) * judged
    first = 0
    for (record, _, level), series in zip(sites, all_series, strict=True):
        own = slice(first, first + len(series.raising))
        start = (int(Level.UNKNOWN), 0) if level is None else (int(level), 1)
        by_revision = series.raising.position, raising[own], lowering[own]
        held = hold(series.moments, *by_revision, *start, _lull(pack, record, series))
        yield SiteLevels(pack, record, series, *held, indicators, wettest, first)
        first = own.stop


def _lull(pack: Pack, record: SiteRecord, series: Series) -> int:
    """Say how many steps below a level can lie within one spell at it."""
    if not series.rolls:
        return 0
    readings_s = [source.step_s for source in record.sources if source.step_s < DAY_S]
    return max(HOUR_S * max(pack.hold_hours, 1), *readings_s) // series.step_s - 1


@lru_cache(maxsize=64)
def series_needs(pack: Pack) -> SeriesNeeds:
    """Say what a pack needs of a series: how far back, how long a hold and which ground."""
    return SeriesNeeds(
        pack.file.hold_days,
        pack.hold_hours,
        pack.lookback_days,
        [name for name, indicator in pack.inputs.items() if indicator.needs != "daily rain"],
        not all(any(available) for available in _terms_without_hours(pack)),
    )


@lru_cache(maxsize=64)
def needs_hours(pack: Pack) -> bool:
    """Whether any term of a pack is unavailable without sub-daily rain."""
    return not all(all(available) for available in _terms_without_hours(pack))


def _terms_without_hours(pack: Pack) -> list[list[bool]]:
    """For each level, whether each of its terms can be worked out from daily rain."""
    if "sub-daily rain" not in pack.needs:
        return []
    given = {name: 1.0 for name, one in pack.inputs.items() if one.needs != "sub-daily rain"}
    indicators = IndicatorValues(pack, Revisions.of([10_000] * 3, given=given))
    return [
        [
            not np.isnan(term.left.value(indicators) - term.right.value(indicators)).any()
            for term in condition.comparisons()
        ]
        for condition in pack.levels.values()
    ]
