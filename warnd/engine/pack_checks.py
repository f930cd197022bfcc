"""What a pack must pass before it is trusted: its scenarios, and probes with random storms."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from warnd.core.calendar import Calendar
from warnd.core.errors import InputError
from warnd.core.levels import Level
from warnd.core.readings import make_readings
from warnd.core.text import first_few
from warnd.core.times import day_number
from warnd.core.units import DAY_S, HOUR_S, UM_PER_MM
from warnd.engine.evaluate import EvaluationInput, evaluate
from warnd.engine.revisions import Revisions, Values
from warnd.engine.rules.pack import Pack
from warnd.engine.rules.pack_file import Scenario
from warnd.engine.rules.scoring import IndicatorValues, Levels
from warnd.engine.series.availability import hindsight_span
from warnd.engine.series.record import SiteRecord, SourceRecord

_STORMS = 240
_STORM_DAYS = 40
_DELUGE_MM = 1_500
_CHECK_ROWS = "Check the numbers in each of those rows."
_SHAKINGS = 12
_FAINT_CM_S, _VIOLENT_CM_S = 1, 400


def check_pack(pack: Pack) -> None:
    """Check a pack's scenarios, and that its levels are reachable and never fall with rain.

    Raises InputError at the first fault.
    """
    _check_reachable(pack)
    _check_rows(pack)
    _check_monotone(pack)
    for scenario in pack.file.scenarios:
        found = [str(level) for level in scenario_levels(pack.as_written or pack, scenario)]
        for step, (wanted, level) in enumerate(zip(scenario.levels, found, strict=True), 1):
            if level != wanted:
                raise InputError(
                    f'{pack.path}, scenario "{scenario.name}"',
                    f"{scenario.step_name} {step} is at {level}, not {wanted}; "
                    f"the rules give {', '.join(found)}",
                    "Mend the rules, or the scenario if they are right.",
                )


def scenario_levels(pack: Pack, scenario: Scenario) -> list[Level]:
    """Give the level after each hour of a scenario, or the highest of each day.

    The rain is known as it falls, and follows a dry year.
    """
    first_day, calendar, step_s = day_number(scenario.start), Calendar("UTC"), _step_s(scenario)
    dry_days = pack.lookback_days + pack.longest_hold_days + 1
    rain_mm = np.concatenate([np.zeros(dry_days * DAY_S // step_s), scenario.rain_mm])
    starts_s = (first_day - dry_days) * DAY_S + np.arange(len(rain_mm)) * step_s
    readings = make_readings(starts_s, step_s, np.rint(rain_mm * UM_PER_MM))
    span = hindsight_span(calendar, first_day, calendar.day_at(starts_s[-1]), dry_days)
    # A day is known from its start, so that its level is that of its own rain and the hold.
    known_s = starts_s if step_s == DAY_S else starts_s + step_s
    gauge = SourceRecord("scenario", readings, known_s, step_s, 0, DAY_S)
    record = SiteRecord(calendar, [gauge], [_ScenarioIndicators(scenario)])
    span = span._replace(stop_s=span.stop_s + 1)
    [site_levels] = evaluate(pack, [EvaluationInput(record, span)])
    at_s = site_levels.series.moments["at_s"]
    found = site_levels.levels[np.searchsorted(at_s, known_s[-len(scenario.rain_mm) :])]
    return [Level(level) for level in found]


def _step_s(scenario: Scenario) -> int:
    return DAY_S if scenario.step == "1d" else HOUR_S


@dataclass(frozen=True)
class _ScenarioIndicators:
    """A scenario's other indicators, as a ground."""

    scenario: Scenario
    changes_s = np.empty(0, np.int64)

    @property
    def names(self) -> list[str]:
        return list(self.scenario.given)

    def values(self, name: str, end_s: NDArray[np.int64], known_s: NDArray[np.int64]) -> Values:
        step = (end_s - day_number(self.scenario.start) * DAY_S) // _step_s(self.scenario) - 1
        return np.array(self.scenario.given[name], float, ndmin=1).take(step, mode="clip")

    def describe(self, name: str, known_s: int) -> None:
        return None


def _random_ground(pack: Pack, random: np.random.Generator) -> dict[str, Values]:
    """A value for each storm, on any of the scales that such indicators have."""
    ground = {}
    for indicator in pack.inputs_needing("soil moisture", "susceptibility", "earthquakes"):
        values = random.random((_STORMS, 1)) * random.choice([1, 6, 100], (_STORMS, 1))
        ground[indicator.name] = np.where(random.random((_STORMS, 1)) < 0.3, values.round(), values)
    if rows := list(pack.site_table.numbers.values() if pack.site_table else ()):
        chosen = random.integers(len(rows), size=_STORMS)
        ground |= {name: np.c_[[rows[n][name] for n in chosen]] for name in rows[0]}
    return ground


def _score(
    pack: Pack, rain_mm: Values, ground: dict[str, Values], burstiness: Values
) -> IndicatorValues:
    bursts = {
        burst.name: rain_mm * burstiness ** (1 / burst.n)
        for burst in pack.inputs_needing("sub-daily rain")
    }
    first_days = np.arange(_STORMS) * 37 % 365
    return IndicatorValues(
        pack, Revisions.of(np.rint(rain_mm * UM_PER_MM), first_days, ground | bursts)
    )


def _check_reachable(pack: Pack) -> None:
    ground = _random_ground(pack, np.random.default_rng(0))
    days = min(pack.lookback_days, _STORM_DAYS) + 1
    rain_mm = np.geomspace(0.1, _DELUGE_MM, _STORMS)[:, None].repeat(days, axis=1)
    soil = {indicator.name for indicator in pack.inputs_needing("soil moisture")}
    without_soil = {name: values for name, values in ground.items() if name not in soil}
    indicators = _score(pack, rain_mm, without_soil, np.ones(1))
    for level, condition in pack.levels.items():
        if condition.holds(indicators).any():
            continue
        where = f"{pack.path}, levels.{level}"
        if soil:
            cure = 'Add a term for rain alone with "or", so that a dead feed cannot silence it.'
            raise InputError(where, f"{level} cannot be reached without soil moisture", cure)
        raise InputError(where, f"no rain reaches {level}", "Check its numbers, which are in mm.")


def _check_rows(pack: Pack) -> None:
    """Each site of the table must be scored, and warned in a deluge, as one with no row is."""
    if not pack.site_table:
        return
    sites = list(pack.site_table.numbers)
    rows = [pack.file.site_values, *pack.site_table.numbers.values()]
    given = {name: np.c_[[row[name] for row in rows]] for name in pack.file.site_values}
    given |= {burst.name: np.array(_DELUGE_MM) for burst in pack.inputs_needing("sub-daily rain")}
    shape = len(rows), min(pack.lookback_days, _STORM_DAYS) + 1
    deluge = Revisions.of(np.full(shape, _DELUGE_MM * UM_PER_MM), 0, given)
    usual, *highest = IndicatorValues(pack, deluge).levels().reshape(shape).max(axis=1)
    if unwarned := [site for site, level in zip(sites, highest, strict=True) if level < usual]:
        cause = f"no rain reaches {Level(usual)} at {first_few(unwarned)}"
        raise InputError(pack.site_table.path, cause, _CHECK_ROWS)
    for first_day in range(0, 365, 91):
        drizzle = Revisions.of(np.full((len(rows), 1), UM_PER_MM), first_day, given)
        indicators = IndicatorValues(pack, drizzle)
        for name in pack.formulas:
            lost = ~np.isfinite(indicators[name])
            if lost.any() and not lost[0]:
                named = first_few([sites[row - 1] for row in np.flatnonzero(lost)])
                cause = f"{name} cannot be worked out at {named}"
                raise InputError(pack.site_table.path, cause, _CHECK_ROWS)


def _check_monotone(pack: Pack) -> None:
    """Neither more rain nor more shaking may lower the level of a trial storm."""
    random = np.random.default_rng(0)
    shape = (_STORMS, min(pack.lookback_days + 8, _STORM_DAYS))
    scale_mm = np.geomspace(0.3, 300, _STORMS)[:, None]
    wet = random.random(shape) < random.uniform(0.1, 1, (_STORMS, 1))
    rain_mm = random.exponential(scale_mm, shape) * wet
    ground, burstiness = _random_ground(pack, random), random.random((_STORMS, 1))

    def levels(rain_mm: Values, **shaking: Values) -> Levels:
        return _score(pack, rain_mm, ground | shaking, burstiness).levels()

    storms = [rain_mm]
    for share in (0.1, 0.1, 0.3, 0.3):
        added_mm = random.exponential(scale_mm, shape) * (random.random(shape) < share)
        storms.append(storms[-1] + added_mm)
    _require_rising(pack, "rain", map(levels, storms))
    if "earthquakes" not in pack.needs:
        return
    shares = np.sort(random.random((_SHAKINGS, _STORMS, 1)), axis=0)
    pgvs = _FAINT_CM_S * (_VIOLENT_CM_S / _FAINT_CM_S) ** shares
    days = np.floor(1_000 ** random.random((_STORMS, 1)))
    # No earthquake; then one that grows ever stronger.
    trials = [(0 * days, np.inf * days), *((pgv, days) for pgv in pgvs)]
    shaken = (levels(rain_mm, pgv=pgv, days_since_shaking=since) for pgv, since in trials)
    _require_rising(pack, "shaking", shaken)
    aftershock = (levels(rain_mm, days_since_shaking=since) for since in (days, 0 * days))
    _require_rising(pack, "shaking", aftershock)


def _require_rising(pack: Pack, cause: str, trials: Iterable[Levels]) -> None:
    for levels, with_more in pairwise(trials):
        for revision in np.flatnonzero(with_more < levels)[:1]:
            before, after = Level(levels[revision]), Level(with_more[revision])
            raise InputError(
                f"{pack.path}, levels.{before}",
                f"more {cause} lowered a trial storm from {before} to {after}",
                f"Remove the term that grows less likely with {cause}: levels must be monotone.",
            )
