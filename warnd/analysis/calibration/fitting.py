"""A region's calibration: one score and one pair of levels, and a factor for each site.

Each gauge's history is loaded twice, to choose the score and then to apply it, so that only a few
are in memory at a time.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from warnd.analysis.calibration import cautions
from warnd.analysis.calibration.audit import beats_chance, reported_days, uneven_reporting
from warnd.analysis.calibration.budget import Budget, cutoffs_for, set_levels
from warnd.analysis.calibration.formulas import Formulas, as_formulas
from warnd.analysis.calibration.hazard_scores import Climate, fit_climate, general_formulas
from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.calibration.outcomes import CutoffOption, Evidence, Tally, outcome_of
from warnd.analysis.calibration.past_storms import ScoredDays, count_past_storms
from warnd.analysis.calibration.pooling import Sample
from warnd.analysis.calibration.scored_gauge import Gauge, ScoredGauge, score_gauge
from warnd.analysis.calibration.selection import ChosenScore, ScoreTrial, choose, general_choice
from warnd.analysis.calibration.site_factors import RegionSites
from warnd.analysis.calibration.timing import LandslideSteps
from warnd.analysis.landslides import Landslide
from warnd.analysis.placeholders import Dates
from warnd.core.errors import InputError
from warnd.core.levels import Level
from warnd.core.progress import tracked
from warnd.core.workers import THIS_MACHINE, Workers
from warnd.engine.revisions import Values

CHOICES_DAYS_A_YEAR = [1.0, 2, 4, 7, 12, 18, 27, 40, 60, 90]


class SiteFit(NamedTuple):
    """A site's factor, and what it rests on."""

    factor: float
    landslide_days: int
    expected_landslide_days: float  # at an average site with the same rain


class GaugeResult(NamedTuple):
    """A gauge's climate, and what the levels would have done at its sites."""

    name: str
    sites: list[str]
    climate: Climate
    fit: Evidence
    as_issued: Evidence


@dataclass(frozen=True)
class RegionFit:
    """The score, the levels and the factors that were fitted, and the evidence for them."""

    score: str
    formulas: Formulas  # of the rain's score. A gauge's climate completes them
    rolls: bool  # some site has sub-daily rain
    trials: list[ScoreTrial]
    evidence: Evidence  # of all the sites together; with hindsight, where rain is daily
    as_issued: Evidence
    gauges: list[GaugeResult]
    sites: dict[str, SiteFit]
    susceptibility_ratio: float  # of the landslide rates at the most and least susceptible sites
    safest_climate: Climate  # that in which a given rain scores most
    safest_factor: float  # 1, unless drizzle would then raise an alert in that climate
    past_storms: dict[str, Any] | None
    landslide_period: tuple[date, date] | None  # of those that had a part in the fit
    refusals: dict[str, InputError]  # by each site that has too little history
    warnings: list[str]


def fit_region(
    gauges: Sequence[Gauge],
    inventory: Dates,
    budget: Budget,
    susceptibility: Mapping[str, float],
    workers: Workers = THIS_MACHINE,
) -> RegionFit:
    """Choose a score, fit each site's factor, and set one pair of levels to the budget.

    `inventory` has the dates of the whole list of landslides. Raises InputError if no gauge has
    enough history.
    """
    climates, samples, refusals = _first_look(gauges, inventory, workers)
    _, any_climate = climates[0]
    general = as_formulas(any_climate) | general_formulas({gauge.rolls for gauge in gauges})
    choice, doubts = _choose_score(samples, general, seasonal=len(gauges) == 1)
    loaded = ((gauge.loaded(), climate) for gauge, climate in climates)
    scoring = workers.results(partial(score_gauge, general, choice, inventory), loaded)
    scored = list(tracked(scoring, "Scoring", len(climates)))

    sites = RegionSites(scored, susceptibility)
    fitted = sites.fit()
    ranked, lowest = [one.ranked for one in scored], [one.lowest_cutoffs for one in scored]
    levels = set_levels(budget, ranked, sites.by_gauge(fitted.factor), lowest)
    factors = levels.bounded(sites.by_gauge(fitted.factor))

    unseen = sites.unseen_hazards(levels, scored)
    equals = _cutoffs_to_match(scored, np.concatenate(unseen))
    others = [days for days in CHOICES_DAYS_A_YEAR if days not in (budget.watch, budget.warning)]
    choices = {*cutoffs_for(others, ranked, factors), *levels.cutoffs.values(), *equals.values()}

    def weigh(gauges: list[ScoredGauge], hazards: list[Values]) -> list[Evidence]:
        """Give the evidence of the whole region, and then that of each gauge."""
        tallies = [
            {c: days.tally(days.sites_alerted(c, own), len(own), met >= c) for c in choices}
            for days, own, met in zip((one.ranked for one in gauges), factors, hazards, strict=True)
        ]
        parts = [slice(None), *(slice(n, n + 1) for n in range(len(gauges)))]
        return [_evidence(gauges[part], tallies[part], levels.cutoffs) for part in parts]

    evidence, *by_gauge = weigh(scored, unseen)
    as_issued, issued_by_gauge = evidence, by_gauge
    if any(one.issued for one in scored):
        issued = [one.issued or one for one in scored]
        as_issued, *issued_by_gauge = weigh(issued, sites.unseen_hazards(levels, issued))
    equal = dict(evidence.options).get(equals.get(Level.WATCH, np.nan))

    factor, safest = np.concatenate(factors), int(np.argmax(lowest, axis=0)[0])
    columns = factor, sites.landslide_days().astype(int), fitted.expected.round(2)
    days = _whole_region(scored, factors)
    reported = days.dates[days.reported]
    has_learned = choice.trials or (len(factor) > 1 and fitted.expected.any())
    return RegionFit(
        score=choice.title,
        formulas={name: text for name, text in choice.formulas.items() if name not in any_climate},
        rolls=any(gauge.rolls for gauge in gauges),
        trials=choice.trials,
        evidence=evidence,
        as_issued=as_issued,
        gauges=[
            GaugeResult(*one.gauge[:2], one.climate, own, as_sent)
            for one, own, as_sent in zip(scored, by_gauge, issued_by_gauge, strict=True)
        ],
        sites=dict(zip(sites.ids, map(SiteFit, *(c.tolist() for c in columns)), strict=True)),
        susceptibility_ratio=fitted.susceptibility_ratio,
        safest_climate=scored[safest].climate,
        safest_factor=min(float(levels.bounds[safest][1]), 1),
        past_storms=count_past_storms("hazard", [days], levels.cutoffs[Level.WATCH]),
        landslide_period=(reported[0].item(), reported[-1].item()) if has_learned else None,
        refusals=refusals,
        warnings=[
            *cautions.of_levels(evidence, budget, equal),
            *doubts,
            *cautions.of_gauges(scored),
        ],
    )


def _first_look(
    gauges: Sequence[Gauge], inventory: Dates, workers: Workers
) -> tuple[list[tuple[Gauge, Climate]], list[Sample], dict[str, InputError]]:
    """Fit each gauge's climate, and sample its history if there are landslides to learn from."""
    accepted, refusals = [], dict[str, InputError]()

    def histories() -> Iterator[tuple[int, GaugeHistory, Sequence[Landslide]]]:
        for turn, gauge in enumerate(tracked(gauges, "Calibrating", len(gauges))):
            try:
                history = gauge.load()
            except InputError as refusal:
                refusals.update(dict.fromkeys(gauge.sites, refusal.with_traceback(None)))
                continue
            accepted.append(gauge)
            yield turn, history, gauge.landslides

    look = partial(_look_at, inventory, {gauge.rolls for gauge in gauges}, len(gauges))
    seen = list(workers.results(look, histories()))
    if not seen:
        raise next(iter(refusals.values()))
    climates, samples = zip(*seen, strict=True)
    return list(zip(accepted, climates, strict=True)), list(filter(None, samples)), refusals


def _look_at(
    inventory: Dates,
    kinds: set[bool],
    turns: int,
    task: tuple[int, GaugeHistory, Sequence[Landslide]],
) -> tuple[Climate, Sample | None]:
    turn, history, landslides = task
    climate = fit_climate(history, kinds)
    if not (reported := history.only(reported_days(history, inventory))).usable.any():
        return climate, None
    general = history.score(as_formulas(climate) | general_formulas(kinds))
    steps = LandslideSteps.of(landslides, history, general)
    return climate, Sample.of(reported, general, steps, turn, turns)


def _choose_score(
    samples: Sequence[Sample], general: Formulas, seasonal: bool
) -> tuple[ChosenScore, list[str]]:
    """Choose the score on all of the samples together, and say what is doubtful about them."""
    if not samples:
        return general_choice(general), []
    history, steps = Sample.pooled(samples)
    choice = choose(history, steps.issued, history.usable, steps.timed, general, seasonal)
    unrelated = choice.trials and not beats_chance(history, choice.held_out, steps.scored)
    uneven = uneven_reporting(history, choice.held_out, steps.scored)
    return choice, [text for text in (cautions.UNRELATED if unrelated else None, uneven) if text]


def _whole_region(gauges: Sequence[ScoredGauge], factors: Sequence[Values]) -> ScoredDays:
    """Give each day's highest hazard at any site, so that one storm counts once."""
    first = min(one.days.dates[0] for one in gauges)
    dates = np.arange(first, max(one.days.dates[-1] for one in gauges) + np.timedelta64(1, "D"))
    highest, (landslide, reported) = np.zeros(len(dates)), np.zeros((2, len(dates)), bool)
    for one, own in zip(gauges, factors, strict=True):
        day = np.searchsorted(dates, one.days.dates)
        highest[day] = np.maximum(highest[day], one.days.highest * one.days.reported * own.max())
        landslide[day] |= one.days.landslide
        reported[day] |= one.days.reported
    return ScoredDays(dates, highest, landslide, reported)


def _cutoffs_to_match(gauges: Sequence[ScoredGauge], hazards: Values) -> dict[Level, float]:
    """The cut-offs that would catch as many landslide days as each level of the current rules."""
    ranked = np.sort(hazards)[::-1]
    counts = {up: sum(one.current[up].caught.sum() for one in gauges) for up in gauges[0].current}
    return {level: np.floor(10 * ranked[n - 1]) / 10 for level, n in counts.items() if n}


def _evidence(
    gauges: Sequence[ScoredGauge],
    tallies: Sequence[Mapping[float, Tally]],
    cutoffs: Mapping[Level, float],
) -> Evidence:
    """Put together what some gauges' tallies say of each cut-off, and of the current rules."""
    options = {
        cutoff: CutoffOption(cutoff, outcome_of([own[cutoff] for own in tallies]))
        for cutoff in sorted(tallies[0], reverse=True)
    }
    listed = [one.days.dates[one.days.reported] for one in gauges]
    ends = [day for dates in listed if len(dates) for day in dates[[0, -1]].tolist()]
    return Evidence(
        years=float(np.median([one.years for one in gauges])),
        period=(min(one.period[0] for one in gauges), max(one.period[1] for one in gauges)),
        landslide_days=sum(len(one.landslides) for one in gauges),
        landslide_period=(min(ends), max(ends)) if ends else None,
        levels={level: options[cutoff] for level, cutoff in cutoffs.items()},
        options=list(options.values()),
        current={up: outcome_of([one.current[up] for one in gauges]) for up in gauges[0].current},
    )
