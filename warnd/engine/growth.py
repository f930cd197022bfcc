"""Finding where a value that meets the warning's condition has grown by half since it was told."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from warnd.core.compiled import compiled, inner_loop
from warnd.core.levels import Level
from warnd.core.times import LONG_AGO_S
from warnd.engine.evaluate import SiteLevels
from warnd.engine.revisions import Values, Whole
from warnd.engine.rules.expressions import TIE, Comparison, Condition, Formula, Lookup, Truth
from warnd.engine.rules.pack import Pack
from warnd.engine.series.rain_arrays import NONE, StructuredArray

_GROWN_BY = 0.5
_NO_STEP = -(2**30)
_UNTOLD = np.inf

GROWTH = np.dtype(
    [
        ("at_s", "i8"),
        ("until_s", "i8"),  # the end of its step, if the site rolls; otherwise 0
        ("was", "f8"),  # NaN if it was unavailable
        ("now", "f8"),
        ("step", "i4"),
        ("day", "i4"),
        ("value", "i4"),  # its number among `followed_values`
    ],
    align=True,
)
# For each followed value: what was last told, of which step, and the step of any late growth.
_VALUE = np.dtype([("told", "f8"), ("told_step", "i8"), ("revised_step", "i8")])


class ToldValue(NamedTuple):
    """A value of the warning's condition, as it was last told."""

    value: float | None  # None is unavailable
    at_s: int = LONG_AGO_S  # within the step at which it had that value


class Baseline(NamedTuple):
    """What was last told of the warning in force at one site."""

    values: dict[str, ToldValue]
    since_s: int  # rain of earlier steps is no part of this warning


@lru_cache(maxsize=64)
def followed_values(pack: Pack) -> dict[str, Formula]:
    """List the values whose growth makes a warning worse, by their text in the pack."""
    condition = pack.levels.get(Level.WARNING)
    comparisons = condition.comparisons() if condition else ()
    return {value.text: value for one in comparisons for value in _values_of(pack, one)}


def growth_over_time(site_levels: SiteLevels) -> StructuredArray:
    """Find each growth by half within each warning of a continuous span."""
    warned = site_levels.levels == Level.WARNING
    if not warned.any():
        return np.empty(0, GROWTH)
    return _follow(site_levels, warned, 0, None)[0]


def growth_now(
    site_levels: SiteLevels, baseline: Baseline | None
) -> tuple[StructuredArray, Baseline]:
    """Find the growth at the last moment, and the new baseline. With none, a warning begins."""
    moment_count = len(site_levels.levels)
    growth, values, warning_step = _follow(
        site_levels, np.ones(moment_count, np.bool_), moment_count - 1, baseline
    )
    times, earlier = site_levels.series.times, baseline or Baseline({}, LONG_AGO_S)
    told = {}
    for name, (value, step, _) in zip(
        followed_values(site_levels.pack), values.tolist(), strict=True
    ):
        # A step before the series began keeps the time that it had.
        at_s = earlier.values.get(name, ToldValue(None)).at_s
        if 0 <= step < len(site_levels.rule_levels):
            at_s = int(times.start_s(step + 1)) - 1
        told[name] = ToldValue(None if np.isnan(value) else value, at_s)
    is_new = baseline is None and warning_step >= 0
    return growth, Baseline(told, int(times.start_s(warning_step)) if is_new else earlier.since_s)


@lru_cache(maxsize=64)
def _numbers(pack: Pack) -> list[list[int]]:
    """For each comparison of the warning's condition, which of the followed values it has."""
    names, comparisons = list(followed_values(pack)), pack.levels[Level.WARNING].comparisons()
    return [[names.index(value.text) for value in _values_of(pack, one)] for one in comparisons]


@lru_cache(maxsize=64)
def _names_used(pack: Pack) -> set[str]:
    parts = pack.levels[Level.WARNING], *followed_values(pack).values()
    return {name for part in parts for name in part.names()}


def _values_of(pack: Pack, comparison: Comparison) -> Iterator[Formula]:
    """Give a comparison's greater side.

    A probability cannot always grow by half, so a score that is worked out from one amount of rain
    is followed by that amount too.
    """
    side = comparison.right if comparison.sign.startswith("<") else comparison.left
    if inputs := _inputs_of(pack, side):
        yield side
    if len(inputs) == 1 and pack.unit(name := inputs.pop()) == "mm" and name not in side.names():
        yield Formula(name, name)


@lru_cache(maxsize=1024)
def _inputs_behind(pack: Pack, name: str) -> frozenset[str]:
    if name in pack.file.site_values:
        return frozenset()  # it cannot grow
    if name in pack.inputs:
        return frozenset([name])
    parts = pack.formulas[name].names() if name in pack.formulas else pack.models[name].features
    return frozenset().union(*(_inputs_behind(pack, part) for part in parts))


def _inputs_of(pack: Pack, formula: Formula) -> set[str]:
    return set().union(*(_inputs_behind(pack, name) for name in formula.names()))


def _reasons(
    condition: Condition, indicators: Lookup, within: Truth | bool = True
) -> Iterator[Truth]:
    """For each comparison, where it is one of those that make the whole condition true."""
    if isinstance(condition, Comparison):
        yield condition.holds(indicators) & within
        return
    if condition.needs_all:
        within = condition.holds(indicators) & within
    for part in condition.parts:
        yield from _reasons(part, indicators, within)


def _follow(
    site_levels: SiteLevels, warned: Truth, first_moment: int, baseline: Baseline | None
) -> tuple[StructuredArray, StructuredArray, int]:
    """Compute the followed values, and find their growth while `warned`, from `first_moment`."""
    pack, series = site_levels.pack, site_levels.series
    followed, position = followed_values(pack), series.raising.position
    values = np.empty((len(followed), len(position)))
    meets = np.zeros(values.shape, np.bool_)
    if condition := pack.levels.get(Level.WARNING):
        indicators = {name: site_levels.by_revision(name) for name in _names_used(pack)}
        for number, formula in enumerate(followed.values()):
            values[number] = formula.value(indicators)
        for numbers, holds in zip(_numbers(pack), _reasons(condition, indicators), strict=True):
            for number in numbers:
                meets[number] |= holds & series.judged
        values[:, ~series.judged] = np.nan

    def step_at(instant_s: int) -> int:
        return max(int(series.times.position_at(instant_s)), -1)

    told = np.zeros(len(followed), _VALUE)
    told["told"] = np.nan  # for as long as no step can be judged
    for number, name in enumerate(followed if baseline else ()):
        # A value that new rules have brought in starts from where it stands.
        value, at_s = (baseline and baseline.values.get(name)) or ToldValue(_UNTOLD)
        told[number] = np.nan if value is None else value, step_at(at_s), _NO_STEP
    revisions = series.moments, position, values, meets
    lookback_steps = (pack.lookback_days + series.rolls) * series.raising.steps_a_day
    steps = lookback_steps, step_at(baseline.since_s) if baseline else _NO_STEP
    growth, warning_step = _find_growth(*revisions, warned, first_moment, *steps, told)
    growth["day"] = series.day_of(growth["step"])
    growth["until_s"] = series.times.start_s(growth["step"] + 1) * series.rolls
    return growth, told, warning_step


@compiled()
def _find_growth(
    moments: StructuredArray,
    position: Whole,
    values: Values,
    meets: Truth,
    warned: Truth,
    first_moment: int,
    lookback_steps: int,
    warning_step: int,
    told: StructuredArray,
) -> tuple[StructuredArray, int]:
    """Find each growth, keeping `told` up to date. Returns it, and the warning's first step.

    `values` and `meets` have a row for each followed value, and a column for each revision.
    Moments before `first_moment` only show what was known before.
    """
    revision_of_step = np.full(moments[-1]["last_step"] + 1, NONE, np.int32)
    growth = np.empty(warned.sum() * len(told), GROWTH)
    found = seen = 0
    for index in range(len(moments)):
        moment, judging = moments[index], index >= first_moment
        if judging and not warned[index]:
            warning_step = _NO_STEP
        ongoing = judging and warning_step != _NO_STEP
        for revision in range(seen, moment["revision_count"]):
            step = position[revision]
            if ongoing and step >= warning_step:
                _note_revision(values, meets, revision, revision_of_step, step, told)
            revision_of_step[step] = revision
        seen = moment["revision_count"]
        if not (judging and warned[index]) or moment["first_judged"] == NONE:
            continue

        known = revision_of_step[: moment["last_step"] + 1]
        shown, before = _first_shown(meets, known, moment), found
        if not ongoing:
            warning_step = moment["first_judged"]
        for n in range(len(told)):
            if not ongoing or told[n]["told"] == _UNTOLD:
                told[n]["told"], told[n]["told_step"] = np.nan, _NO_STEP
                _start_again(values[n], known, shown, told[n])
            first_recent = moment["first_recent"]
            _allow_for_correction(values[n], known, lookback_steps, first_recent, told[n])
            step = _worst_step(values[n], meets[n], known, first_recent, told[n])
            told[n]["revised_step"] = _NO_STEP
            if ongoing and step != NONE:
                grown = growth[found]
                grown["at_s"], grown["value"], grown["step"] = moment["at_s"], n, step
                grown["was"], grown["now"] = told[n]["told"], values[n, known[step]]
                found += 1
        for n in range(len(told) if found > before else 0):
            _start_again(values[n], known, shown, told[n])
        for new in range(before, found):
            value = told[growth[new]["value"]]
            if not value["told"] >= growth[new]["now"]:  # it grew on an earlier step
                value["told"], value["told_step"] = growth[new]["now"], growth[new]["step"]
    return growth[:found].copy(), warning_step


@inner_loop
def _has_grown(was: float, now: float) -> bool:
    return np.isnan(was) or (now > was + TIE and now >= was + _GROWN_BY * abs(was) - TIE)


@inner_loop
def _note_revision(
    values: Values,
    meets: Truth,
    revision: int,
    revision_of_step: Whole,
    step: int,
    told: StructuredArray,
) -> None:
    """Note the step whose revision shows the most growth, as late data may be of any step."""
    earlier = revision_of_step[step]
    for n in range(len(told)):
        now, baseline = values[n, revision], told[n]["told"]
        if not (meets[n, revision] and _has_grown(baseline, now)):
            continue
        if earlier != NONE and meets[n, earlier]:
            was = values[n, earlier]
            if _has_grown(baseline, was) and not _has_grown(was, now):
                continue  # it was told in its time, and the baseline has fallen since
        noted = told[n]["revised_step"]
        if noted < 0 or now > values[n, revision_of_step[noted]]:
            told[n]["revised_step"] = step


@inner_loop
def _allow_for_correction(
    values: Values, revision_of_step: Whole, lookback_steps: int, first_recent: int, told: np.void
) -> None:
    """Lower a told value that was taken back, so that a false spike hides no real rain.

    It goes no lower than the recent steps before it, which would otherwise seem to have grown.
    """
    step = told["told_step"]
    # The first steps of the series have windows that are cut short.
    if lookback_steps <= step < len(revision_of_step):
        corrected = values[revision_of_step[step]]
        for earlier in range(max(first_recent, 0), step):
            if values[revision_of_step[earlier]] > corrected:
                corrected = values[revision_of_step[earlier]]
        if not np.isnan(corrected) and _has_grown(corrected, told["told"]):
            told["told"] = corrected


@inner_loop
def _worst_step(
    values: Values, meets: Truth, revision_of_step: Whole, first_recent: int, told: np.void
) -> int:
    """Of the revised step and the recent ones, find that of the most growth by half; or NONE."""
    worst, highest = NONE, -np.inf
    for recent in range(first_recent - 1, len(revision_of_step)):
        step = recent if recent >= first_recent else told["revised_step"]
        if step < 0 or not meets[revision_of_step[step]]:
            continue
        value = values[revision_of_step[step]]
        if value > highest and np.isfinite(value) and _has_grown(told["told"], value):
            worst, highest = step, value
    return worst


@inner_loop
def _first_shown(meets: Truth, revision_of_step: Whole, moment: np.void) -> int:
    """The first of the steps that explain the level: the recent ones, unless older ones hold it."""
    for step in range(moment["first_recent"], moment["last_step"] + 1):
        for n in range(len(meets)):
            if meets[n, revision_of_step[step]]:
                return moment["first_recent"]
    return moment["first_judged"]


@inner_loop
def _start_again(values: Values, revision_of_step: Whole, first_shown: int, told: np.void) -> None:
    """Take the highest value of the steps shown as told. If it is unavailable, the old stays."""
    highest = -np.inf
    for step in range(first_shown, len(revision_of_step)):
        value = values[revision_of_step[step]]
        if value > highest and np.isfinite(value):
            highest, told["told"], told["told_step"] = value, value, step
