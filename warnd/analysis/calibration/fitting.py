"""One gauge's calibration: its score and levels, other choices, warnings and test scenarios."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from warnd.analysis.calibration.audit import Dates, beats_chance, reported_days, uneven_reporting
from warnd.analysis.calibration.budget import Budget, cutoffs_for, set_levels
from warnd.analysis.calibration.formulas import Formulas, days_a_year
from warnd.analysis.calibration.hazard_scores import general_score
from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.calibration.outcomes import AlertOutcome, outcome_of
from warnd.analysis.calibration.past_storms import ScoredDays, count_past_storms
from warnd.analysis.calibration.scenarios import make_scenarios
from warnd.analysis.calibration.selection import ScoreTrial, choose
from warnd.analysis.calibration.timing import LandslideSteps
from warnd.analysis.landslides import Landslide
from warnd.core.levels import ALERT_LEVELS, Level
from warnd.engine.rules.scoring import Levels

SHORT_YEARS = 15
MOST_FROM_FALLBACK = 0.25

UNRELATED = (
    "Its landslide days are not clearly wetter than chance would make them, so its rain may be no "
    "guide to them. Check their dates, and that the gauge is near them."
)

CHOICES_DAYS_A_YEAR = [1.0, 2, 4, 7, 12, 18, 27, 40, 60, 90]


class CutoffOption(NamedTuple):
    """One choice of cut-off, with what it would have caught and cost."""

    cutoff: float
    outcome: AlertOutcome


@dataclass(frozen=True)
class GaugeFit:
    """The score and the levels that were fitted to one gauge, and the evidence for them."""

    score: str
    formulas: Formulas
    rolls: bool  # it has sub-daily rain, so its catches are as issued
    levels: dict[Level, CutoffOption]
    options: list[CutoffOption]  # highest first, the levels among them
    current: dict[Level, AlertOutcome]  # of the rules now in use
    trials: list[ScoreTrial]
    scenarios: list[dict[str, Any]]
    past_storms: dict[str, Any] | None  # as the pack holds them
    years: float
    period: tuple[date, date]
    landslide_days: int
    landslide_period: tuple[date, date] | None  # of those that had a part in choosing the score
    warnings: list[str]


def fit_gauge(
    history: GaugeHistory,
    own: Sequence[Landslide],
    inventory: Dates,
    budget: Budget,
    current: Levels | None = None,
) -> GaugeFit:
    """Choose a gauge's score, set its levels to the budget, and score those and other cut-offs.

    `own` are the gauge's landslides, and `inventory` the dates of the whole list.
    `current` holds the level at each step under the rules now in use.
    """
    reported = history.only(reported_days(history, inventory))
    steps = LandslideSteps.of(own, history, history.score(general_score(history)))
    landslide = steps.scored & reported.usable
    choice = choose(history, steps.issued, reported.usable, steps.timed)
    cutoffs = set_levels(budget, choice.formulas, history)
    hazard = history.score(choice.formulas)
    fitted = history.held(hazard)
    unseen = history.held(np.where(reported.usable, choice.held_out, hazard))

    def option(cutoff: float) -> CutoffOption:
        """Landslides are scored by fits that had not seen them, and days by the pack itself."""
        scored = outcome_of(unseen >= cutoff, history, reported, landslide)
        spent = outcome_of(fitted >= cutoff, history, reported, landslide).days_a_year
        return CutoffOption(cutoff, scored._replace(days_a_year=spent))

    now = {
        level: outcome_of(current >= level, history, reported, landslide)
        for level in ALERT_LEVELS
        if current is not None
    }
    # The cut-offs that would catch as many landslide days as the current rules do.
    ranked = np.sort(unseen[landslide])[::-1]
    equals = {
        level: np.floor(10 * ranked[outcome.caught - 1]) / 10
        for level, outcome in now.items()
        if outcome.caught
    }
    others = [days for days in CHOICES_DAYS_A_YEAR if days not in (budget.watch, budget.warning)]
    every_cutoff = {*cutoffs_for(others, hazard, history), *cutoffs.values(), *equals.values()}
    options = {cutoff: option(cutoff) for cutoff in sorted(every_cutoff, reverse=True)}
    levels = {level: options[cutoff] for level, cutoff in cutoffs.items()}
    watch = levels[Level.WATCH].outcome
    unrelated = choice.trials and not beats_chance(reported, choice.held_out, landslide)
    warnings = [
        UNRELATED if unrelated else None,
        _warn_of_fallback(history.fallback_share),
        _warn_of_drizzle(watch, budget),
        _warn_of_short_record(watch, history.years),
        uneven_reporting(reported, hazard, landslide),
        _warn_of_missing_rain(len({slide.day for slide in own}) - int(landslide.sum())),
    ]
    if Level.WATCH in equals:
        equal = options[equals[Level.WATCH]].outcome
        warnings.insert(0, _warn_of_fewer_caught(watch, now[Level.WATCH], equal))
    days = ScoredDays(
        *map(history.highest_by_day, (history.dates, hazard, landslide, reported.usable))
    )
    return GaugeFit(
        score=choice.title,
        formulas=choice.formulas,
        rolls=history.rolls,
        levels=levels,
        options=list(options.values()),
        current=now,
        trials=choice.trials,
        scenarios=make_scenarios(choice.formulas, cutoffs, history),
        past_storms=count_past_storms(list(choice.formulas)[-1], [days], cutoffs[Level.WATCH]),
        years=history.years,
        period=_period(history),
        landslide_days=int(landslide.sum()),
        landslide_period=_period(reported) if choice.trials else None,
        warnings=[warning for warning in warnings if warning],
    )


def _period(history: GaugeHistory) -> tuple[date, date]:
    first, last = history.dates[history.usable][[0, -1]].tolist()
    return first, last


def _warn_of_fallback(share: float) -> str | None:
    if share <= MOST_FROM_FALLBACK:
        return None
    return (
        f"On {share:.0%} of the days, the rain came from a fallback. If that reads lower or "
        "smoother, as satellites and models do, the levels will be reached more often than the "
        "budget allows, and otherwise less. Calibrate again as its own record grows."
    )


def _warn_of_drizzle(watch: AlertOutcome, budget: Budget) -> str | None:
    days = watch.days_a_year.estimate
    if days >= 0.9 * budget.watch - 1:
        return None
    return (
        "It is so dry here that the budget would be spent on drizzle. The levels are set higher, "
        f"and give {days_a_year(days)} at watch or above."
    )


def _warn_of_short_record(watch: AlertOutcome, years: float) -> str | None:
    if years >= SHORT_YEARS:
        return None
    days, low, high = watch.days_a_year
    likely = f" may average {low:.0f} to {high:.0f} days at watch or above, and" if days else ""
    return (
        f"The record is short: {years:.1f} years. Later years{likely} can bring several times the "
        "budget if these were dry ones. Add older rain, or calibrate again each year."
    )


def _warn_of_fewer_caught(
    watch: AlertOutcome, current: AlertOutcome, equal: AlertOutcome
) -> str | None:
    """`equal` is the outcome of the cut-off that catches as many as the current rules."""
    if watch.caught >= current.caught:
        return None
    return (
        f"This budget catches {watch.caught} landslide days, where the current rules catch "
        f"{current.caught} at a cost of {days_a_year(current.days_a_year.estimate)}. To catch as "
        f"many, the new score needs {days_a_year(equal.days_a_year.estimate)}; see --watch-days."
    )


def _warn_of_missing_rain(landslide_days: int) -> str | None:
    if not landslide_days:
        return None
    return f"Landslide days left out, as too little of their rain is known: {landslide_days:,}."
