"""Choosing a score: a richer one is taken only if it wins on water years that it has not seen.

Scores are compared by what would have been issued: by the rain that had been reported when each
landslide came. A score that leans on a day's own rain wins nothing by it at a daily gauge.
"""

from typing import NamedTuple

import numpy as np

from warnd.analysis.calibration.audit import beats_chance
from warnd.analysis.calibration.formulas import Formulas
from warnd.analysis.calibration.hazard_scores import (
    BURSTS,
    RAIN,
    SOIL,
    ScoreRecipe,
    fit_local,
    general_score,
)
from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.calibration.outcomes import mean_over_years
from warnd.engine.revisions import Values
from warnd.engine.rules.expressions import Truth
from warnd.training.splits import leave_one_group_out

LEAST_LANDSLIDE_DAYS, LEAST_YEARS = 10, 3
MOST_FOLDS = 10
CONFIDENCE = 0.8

GENERAL_TITLE = "the general score"
# Tried in turn. Each adds its inputs to those of the last that was taken.
STEPS = (
    ScoreRecipe("local", "the local score", ()),
    ScoreRecipe("local_with_bursts", "the local score with short bursts", BURSTS),
    ScoreRecipe("local_with_soil", "the local score with soil moisture", SOIL),
)


class ScoreTrial(NamedTuple):
    """A local score against the best before it, on the days when both are available."""

    title: str
    rival: str
    landslide_days: int
    saving: float  # the share of alert days saved in catching a typical landslide
    least_saving: float  # at the confidence above
    taken: bool


class ChosenScore(NamedTuple):
    """The score that a region gets, and the trials that led to it."""

    title: str
    formulas: Formulas  # the last is `hazard`
    held_out: Values  # each reported step's hazard, from fits that left its water year out
    without_year: dict[int, Formulas]  # those fits, by that water year; none for the general score
    trials: list[ScoreTrial]


def general_choice(general: Formulas) -> ChosenScore:
    """Give the score of a region with no landslides to choose by."""
    return ChosenScore(GENERAL_TITLE, _with_hazard(general, []), np.empty(0), {}, [])


def choose(
    history: GaugeHistory,
    landslide: Truth,
    reported: Truth,
    timed: Truth | bool = False,
    general_formulas: Formulas | None = None,
    seasonal: bool = True,
) -> ChosenScore:
    """Try each local score in turn, and keep those that beat the best so far on unseen years.

    `landslide` marks the steps whose score was in force when one came, and `timed` those of them
    whose time is known. At the `reported` steps, any landslide would be on the list.

    Only one daily gauge's score is `seasonal`. In a region, one storm brings landslides at many
    sites, and its date would be taken for a season.
    """
    formulas = general_formulas = general_formulas or general_score(history)
    held_out = general = history.score(formulas)
    title, trials = GENERAL_TITLE, []
    taken: list[ScoreRecipe] = []
    by_year: dict[int, Formulas] = {}
    for step in STEPS:
        inputs = (taken[-1].inputs if taken else RAIN) + step.inputs
        recipe = step._replace(inputs=inputs, seasonal=seasonal and not history.rolls)
        available = ~np.isnan(sum(history.indicator(name) for name in recipe.inputs))
        known = history.only(reported & available)
        if not enough_to_fit(known, landslide):
            continue
        challenger, fits = _held_out(recipe, known, general_formulas, landslide)
        saving, least = _saving(challenger, held_out, known, landslide, timed)
        count = int(landslide[known.usable].sum())
        # Where neither score has any skill, one of them still comes out ahead.
        wins = least > 0 and beats_chance(known, challenger, landslide)
        trials.append(ScoreTrial(recipe.title, title, count, saving, least, wins))
        if wins:
            formulas = formulas | fit_local(recipe, known, general, landslide)
            held_out = np.where(available, challenger, held_out)
            by_year = {year: by_year.get(year, general_formulas) | fits[year] for year in fits}
            title = recipe.title
            taken.append(recipe)
    by_year = {year: _with_hazard(fitted, taken) for year, fitted in by_year.items()}
    return ChosenScore(title, _with_hazard(formulas, taken), held_out, by_year, trials)


def enough_to_fit(history: GaugeHistory, landslide: Truth) -> bool:
    """Tell whether there are enough landslide days, in enough years, for a local score."""
    years = history.water_year[history.usable & landslide]
    return len(years) >= LEAST_LANDSLIDE_DAYS and len(np.unique(years)) >= LEAST_YEARS


def _held_out(
    recipe: ScoreRecipe, history: GaugeHistory, general_formulas: Formulas, landslide: Truth
) -> tuple[Values, dict[int, Formulas]]:
    """Score each step by a fit that left its water year out, and give each year's fit."""
    general = history.score(general_formulas)
    # The years with landslides are dealt round in turn, so that no fold holds them all.
    years = np.unique(history.water_year[history.usable & landslide])
    fold_of_step = np.searchsorted(years, history.water_year) % min(len(years), MOST_FOLDS)
    scores, fits = np.empty(len(general)), dict[int, Formulas]()
    for fold in leave_one_group_out(fold_of_step):
        fitted = fit_local(recipe, history.only(fold_of_step != fold.name), general, landslide)
        scores[fold.test] = history.score(general_formulas | fitted, fold.test)
        fits |= dict.fromkeys(np.unique(history.water_year[fold.test]).tolist(), fitted)
    return scores, fits


def _saving(
    challenger: Values, rival: Values, history: GaugeHistory, landslide: Truth, timed: Truth | bool
) -> tuple[float, float]:
    """The geometric mean saving over the landslide days, and its lower bound over water years."""
    new, old = (_cost(score, history, landslide, timed) for score in (challenger, rival))
    gains = np.log(old / new)
    years = history.water_year[history.usable & landslide]
    gain = mean_over_years(gains, np.ones(len(gains)), years)
    return float(1 - np.exp(-gain.value)), float(1 - np.exp(gain.margin(CONFIDENCE) - gain.value))


def _cost(score: Values, history: GaugeHistory, landslide: Truth, timed: Truth | bool) -> Values:
    """For each landslide day, the days a year under the alert that just catches it, plus one."""

    def days_as_high(values: Values) -> Values:
        ranked = np.sort(values[history.usable])
        as_high = len(ranked) - np.searchsorted(ranked, values[history.usable & landslide])
        return 1 + history.days_in(as_high) / history.years

    if not history.rolls:
        return days_as_high(score)  # it stands from one reading to the next
    score = np.nan_to_num(score)
    # One with no time costs whole days, or the briefest alerts would always seem the best.
    by_day = days_as_high(history.whole_days(score))
    is_timed = (landslide & timed)[history.usable & landslide]
    return np.where(is_timed, days_as_high(history.held(score)), by_day)


def _with_hazard(formulas: Formulas, taken: list[ScoreRecipe]) -> Formulas:
    """The best score becomes `hazard`; one that needs more than daily rain gets a companion."""
    order = ["general", *(recipe.name for recipe in taken)]
    if "local" in order:
        order.remove("general")
    if len(order) > 1:
        return formulas | {"hazard": f"first({', '.join(reversed(order))})"}
    return {"hazard" if name == order[0] else name: text for name, text in formulas.items()}
