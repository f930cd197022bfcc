"""Warnings that have got worse: what has grown since it was told, and who is due to hear of it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from math import isnan

from warnd.alerts.evaluation import Evaluation, Growth
from warnd.alerts.policy.state import Change, PlaceStatus, WaitingChanges
from warnd.alerts.policy.timetable import worse_due_s
from warnd.alerts.report import Readout, Worsening
from warnd.core.levels import Level
from warnd.core.times import date_of
from warnd.engine.evaluate import SiteLevels
from warnd.engine.growth import Baseline, followed_values, growth_now
from warnd.engine.rules.pack import Pack
from warnd.engine.series.rain_arrays import NONE, StructuredArray


def measure_growth(
    site_levels: SiteLevels, evaluation: Evaluation, earlier: PlaceStatus, forced_to_warn: bool
) -> Growth:
    """Find what has grown by half under a warning that stood, in force or under an override.

    `forced_to_warn` says that an officer has ordered a warning, whatever the rules give.
    """
    changes, baseline, fresh_baseline = [], earlier.baseline, None
    if Level.WARNING in (earlier.level, earlier.rule_level) and not evaluation.unscored:
        grown, baseline = growth_now(site_levels, baseline)
        changes = describe_growth(site_levels.pack, evaluation.id, evaluation.name, grown)
    if earlier.level < Level.WARNING and (evaluation.level == Level.WARNING or forced_to_warn):
        # Under a clock that is far ahead no step is judged, and what was told before still holds.
        is_judged = site_levels.series.moments["first_judged"][-1] != NONE
        fresh_baseline = growth_now(site_levels, None if is_judged else baseline)[1]
    return Growth(tuple(changes), baseline, fresh_baseline)


def next_baseline(evaluation: Evaluation, earlier: PlaceStatus, level: Level) -> Baseline | None:
    """Choose the values from which growth is measured next, given the `level` now in force."""
    growth = evaluation.growth
    if level == Level.WARNING > earlier.level and not growth.changes:
        return growth.fresh_baseline
    return growth.baseline if Level.WARNING in (level, evaluation.level) else None


def take_due(
    waiting: Sequence[WaitingChanges[Change]],
    changes: Sequence[Change],
    listeners: Collection[str],
    told_worse_s: Mapping[str, int],
    now_s: int,
    ended: bool,
) -> tuple[dict[str, list[Change]], list[Change], tuple[WaitingChanges[Change], ...]]:
    """Add a place's new changes to those that wait, and take out what is due to its `listeners`.

    Returns what is due to each, what nobody has heard before (which makes a new alert), and what
    still waits. If the warning has `ended`, all that waits goes with its stand-down.
    """
    batches: list[WaitingChanges[Change]] = list(waiting)
    if changes:
        batches.append(WaitingChanges(tuple(changes), tuple(sorted(listeners))))
    ready = {n for n in listeners if ended or worse_due_s(told_worse_s.get(n, 0), now_s) == now_s}
    due: dict[str, list[Change]] = defaultdict(list)
    first_told: list[Change] = []
    still_waiting = []
    for batch in batches:
        told_now = ready.intersection(batch.owed_to)
        owed = tuple(name for name in batch.owed_to if name in listeners and name not in ready)
        for name in told_now:
            due[name] += batch.changes
        if batch.is_new and (told_now or not owed) and not ended:
            first_told += batch.changes
        if owed:
            still_waiting.append(WaitingChanges(batch.changes, owed, batch.is_new and not told_now))
    return due, first_told, tuple(still_waiting)


def describe_growth(
    pack: Pack, site_id: str, site_name: str, growth: StructuredArray
) -> list[Worsening]:
    """Turn the engine's rows of growth into changes that a message can tell."""
    names, described = list(followed_values(pack)), []
    for _, until_s, was, now, _, day, number in growth.tolist():
        name = names[number]
        value = Readout(name, pack.label(name, rolls=bool(until_s)), pack.unit(name), now)
        told = None if isnan(was) else was
        described.append(Worsening(site_id, site_name, value, told, date_of(day), until_s or None))
    return described


def merged(changes: Iterable[Worsening]) -> list[Worsening]:
    """Reduce changes, in order of time, to one for each site and value: from first to highest."""
    found: dict[tuple[str, str | None], Worsening] = {}
    for change in changes:
        key = change.site, change.value.name if change.value else None
        first = found.setdefault(key, change)
        if first.value and change.value and (change.value.value or 0) > (first.value.value or 0):
            found[key] = replace(change, was=first.was)
    return sorted(found.values(), key=lambda change: (change.value is not None, change.site))
