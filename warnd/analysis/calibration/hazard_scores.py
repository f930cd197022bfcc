"""The scores that calibration fits: one general score, and local ones.

The general score needs rain history and no landslides. Its trigger is the soil water index, which
answers to the last few days. That is scaled by the ground's deeper wetness, as the same storm does
more harm on wet ground. With sub-daily rain, the last few hours are added, and count in full on dry
ground too. No score then has a term for the season, so that a storm scores the same at any hour.

A local score is the general score, adjusted as far as the landslides give reason to. It is a
product of powers, fitted by logistic regression. No power is negative, so more rain never lowers
it.
"""

from collections.abc import Set
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize
from scipy.special import expit, logit

from warnd.analysis.calibration.formulas import Formulas, as_formulas, weighted_sum, written
from warnd.analysis.calibration.history import GaugeHistory
from warnd.core.units import HOUR_S
from warnd.engine.revisions import Values
from warnd.engine.rules.expressions import Truth

SEASON = ("season_cos", "season_sin")
WETNESS = "decay60"
# The rest is the wetness usual for the date. On this year's rain alone, a run of wet years
# overspends the alert budget by much more.
THIS_YEARS_SHARE = 0.25
# Even where half the year is rainless, a storm out of season must count.
LARGEST_SWING = 0.8
# A score with no term for the season needs more of this year's rain, to follow the season by it.
ROLLING_SHARE = 0.5
# Where only a daily total is known, this share of it gives about as many alert days.
BURST, BURST_WEIGHT = "first(decay4h, 0.4 * cr1)", 2
# Every score is scaled to reach 100 for a hundredth of the time.
SCALE, SCALE_QUANTILE = 100, 0.99
# Where daily and sub-daily sites share a cut-off, both are scaled by their days under alert.
MIXED_QUANTILE = 0.98

# The numbers that fit the general score to one gauge, by the names that its formulas give them.
Climate = dict[str, float]

_WAVE = "1 + wetness_cos * season_cos + wetness_sin * season_sin"
_DAILY = {
    "usual_wetness_mm": f"mean_wetness_mm * ({_WAVE})",
    "wetness_mm": f"{THIS_YEARS_SHARE} * {WETNESS} + {1 - THIS_YEARS_SHARE} * usual_wetness_mm",
    "general": "swi * sqrt(wetness_mm) / scale",
}
_ROLLING = {
    "burst_mm": BURST,
    "wetness_mm": f"{ROLLING_SHARE} * {WETNESS} + {1 - ROLLING_SHARE} * mean_wetness_mm",
    "general": f"(swi * wetness_mm / mean_wetness_mm + {BURST_WEIGHT} * burst_mm) / scale",
}


def general_formulas(kinds: Set[bool]) -> Formulas:
    """Give the general score, which a gauge's `Climate` completes. It has no unit.

    `kinds` has True if any site has sub-daily rain, and False if any lacks it.

    With daily rain it is swi * sqrt(wetness), where the wetness is a quarter of `decay60` and three
    quarters of what is usual for the date. With sub-daily rain it is
    swi * wetness / mean + 2 * decay4h, where the wetness is halfway from `decay60` to its mean.
    """
    if len(kinds) == 1:
        return _ROLLING if True in kinds else _DAILY
    either = {
        name: f"sub_daily * ({_ROLLING[name]}) + (1 - sub_daily) * ({_DAILY[name]})"
        for name in _DAILY
        if name in _ROLLING
    }
    return {name: text for name, text in (_DAILY | _ROLLING).items() if name not in either} | either


def fit_climate(history: GaugeHistory, kinds: Set[bool]) -> Climate:
    """Fit a gauge's usual wetness, as a yearly wave, and the scale of its general score."""
    wetness_mm = history.indicator(WETNESS)[history.usable]
    mean_mm, shares = wetness_mm.mean(), np.zeros(len(SEASON))
    if not history.rolls:
        columns = [np.ones(len(history.revisions)), *(history.indicator(name) for name in SEASON)]
        mean_mm, *swings_mm = np.linalg.lstsq(np.column_stack(columns)[history.usable], wetness_mm)[
            0
        ]
        shares = np.array(swings_mm) / mean_mm
        shares /= max(np.hypot(*shares) / LARGEST_SWING, 1)
    climate = {"scale": 1.0, "mean_wetness_mm": float(written(mean_mm))}
    if False in kinds:
        climate["wetness_cos"], climate["wetness_sin"] = shares.round(3).tolist()
    if is_mixed := len(kinds) > 1:
        climate["sub_daily"] = int(history.rolls)
    values = history.score(as_formulas(climate) | general_formulas(kinds))
    quantile = SCALE_QUANTILE
    if is_mixed:
        values, quantile = history.whole_days(history.held(values)), MIXED_QUANTILE
    high = max(float(np.quantile(values[history.usable], quantile)), 1.0)
    return climate | {"scale": float(written(high / SCALE))}


def general_score(history: GaugeHistory) -> Formulas:
    """Give the general score of one gauge, with its climate written in."""
    return as_formulas(fit_climate(history, {history.rolls})) | general_formulas({history.rolls})


# A prior under which reporting effort commonly varies twofold from year to year.
YEAR_PENALTY = 2.0

RAIN = ("cr1", "ar1", "cr3", "decay1", "decay3", "decay10", "decay30", "decay60")
BURSTS = ("decay1h", "decay3h")
SOIL = ("soil_surface", "soil_root")
INPUTS = (*RAIN, *BURSTS, *SOIL, *SEASON)  # of any local score

# Every weight but the general score's is pulled to zero, hard enough that it takes dozens of
# landslides to move it far. The general score always keeps a part.
PENALTY, GENERAL_PENALTY, LEAST_GENERAL_WEIGHT = 30.0, 0.01, 0.2
# An input counts in proportion up to this many times its mean, and with lessening returns beyond.
KNEE = 3
# An inventory says little of storms unlike any in it, so a local score may discount the general
# one only this far.
BACKSTOP = 0.5
LEAST_POWER = 0.005
MATCHED_QUANTILES = (0.9, SCALE_QUANTILE)
# Neighbouring hours are alike, so a fit samples those with no landslide. Five does not divide a
# day, so every hour of the day has its turn.
SAMPLE_EVERY_S = 5 * HOUR_S


class ScoreRecipe(NamedTuple):
    """The indicators from which one local score is made."""

    name: str  # of its indicator in the pack
    title: str
    inputs: tuple[str, ...]
    seasonal: bool = False  # it has a term for the season


def fit_local(
    recipe: ScoreRecipe, history: GaugeHistory, general: Values, landslide: Truth
) -> Formulas:
    """Fit a local score on the usable steps, and put it on the scale of the general score.

    The score is a * product((1 + input / knee) ** power) * exp(season), and never less than half of
    the general score. It has no unit.

    `landslide` marks the steps whose score was in force when one came. The score is fitted to those
    and to the steps that follow them, whose rain had begun to fall but was not yet reported.
    """
    happened = landslide | np.append(False, landslide[:-1])
    stride = max(SAMPLE_EVERY_S // history.revisions.step_s, 1)
    steps = history.usable & (happened | (history.revisions.position % stride == 0))
    waves = SEASON if recipe.seasonal else ()
    inputs = {"general": general[steps]} | {n: history.indicator(n)[steps] for n in recipe.inputs}
    knees = {name: KNEE * max(values.mean(), 1e-3) for name, values in inputs.items()}
    columns = np.array(
        [np.log1p(values / knees[name]) for name, values in inputs.items()]
        + [history.indicator(name)[steps] for name in waves]
    )
    spread = np.maximum(columns.std(axis=1), 1e-6)
    standard = (columns - columns.mean(axis=1, keepdims=True)) / spread[:, None]
    penalties = np.array([GENERAL_PENALTY] + [PENALTY] * (len(columns) - 1))
    lowest = np.array([LEAST_GENERAL_WEIGHT] + [0] * len(recipe.inputs) + [-np.inf] * len(waves))
    weights = fit_weights(standard, happened[steps], history.water_year[steps], penalties, lowest)
    weights /= spread

    factor, stretch = _matching(weights @ columns, inputs["general"])
    powers = dict(zip([*inputs, *waves], weights * stretch, strict=True))
    factors = [
        f"(1 + {name} / {written(knee, 3)}) ** {written(powers[name], 3)}"
        for name, knee in knees.items()
        if powers[name] >= LEAST_POWER
    ]
    if waves:
        factors.append(f"exp({weighted_sum({name: powers[name] for name in waves})})")
    product = " * ".join([written(factor), *factors])
    return {recipe.name: f"max({BACKSTOP} * general, {product})"}


def _matching(log_odds: Values, general: Values) -> tuple[float, float]:
    """The a and b for which a * exp(b * log_odds) is as often high as the general score is."""
    low, high = np.quantile(log_odds, MATCHED_QUANTILES)
    wanted_low, wanted_high = np.log(np.maximum(np.quantile(general, MATCHED_QUANTILES), [1, 2]))
    stretch = (wanted_high - wanted_low) / max(high - low, 0.1)
    return float(np.exp(wanted_high - stretch * high)), float(stretch)


def fit_weights(
    columns: Values, happened: Truth, year: NDArray[np.int64], penalties: Values, lowest: Values
) -> Values:
    """Fit a logistic regression with shrunken, bounded weights, and return one for each input.

    `columns` has a standardised row for each input, with a value a step. Each year has an intercept
    of its own, so a year of keen reporting does not teach the model that its weather was dangerous.
    scikit-learn has neither that nor bounded weights.
    """
    _, year = np.unique(year, return_inverse=True)
    count, years = len(columns), year.max() + 1
    penalty = np.concatenate([penalties, np.full(years, YEAR_PENALTY), [0]])
    lower = np.concatenate([lowest, np.full(years + 1, -np.inf)])

    def loss_and_gradient(unknowns: Values) -> tuple[float, Values]:
        weights, by_year, intercept = unknowns[:count], unknowns[count:-1], unknowns[-1]
        log_odds = weights @ columns + by_year[year] + intercept
        chance = expit(log_odds)
        error = chance - happened
        loss = -np.log1p(-np.minimum(chance, 1 - 1e-15)).sum() - log_odds[happened].sum()
        gradient = np.concatenate([columns @ error, np.bincount(year, error), [error.sum()]])
        return loss + penalty @ unknowns**2 / 2, gradient + penalty * unknowns

    start = np.maximum(lower, 0)
    start[-1] = logit(happened.mean())
    best = minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=Bounds(lower), tol=1e-7
    )
    return best.x[:count]
