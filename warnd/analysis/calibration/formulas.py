"""Formulas and numbers as a pack writes them, and their scoring by the engine."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from warnd.core.levels import Level
from warnd.core.units import DAY_S, HOUR_S, UM_PER_MM
from warnd.engine.revisions import Revisions, Values
from warnd.engine.rules.pack import Pack
from warnd.engine.rules.scoring import IndicatorValues
from warnd.engine.rules.writing import compose_pack

# A pack's [indicators]: each formula may use those before it, and the last is the score.
Formulas = dict[str, str]

HOLD_DAYS = 1
# Short, yet under one stand-down in ten is undone within six hours by the next shower.
HOLD_HOURS = 4


def pack_keys(
    formulas: Formulas, cutoffs: Mapping[Level, float], rolls: bool = False
) -> dict[str, object]:
    """Give the keys of a pack whose levels are cut-offs of the last of the formulas.

    `rolls` says that it is for a site with sub-daily rain.
    """
    score = list(formulas)[-1]
    levels = {str(level): f"{score} >= {cutoff:g}" for level, cutoff in cutoffs.items()}
    hold = {"hold_days": HOLD_DAYS, "hold_hours": HOLD_HOURS if rolls else None}
    return hold | {"levels": levels, "indicators": formulas}


def scoring_pack(
    formulas: Formulas, cutoffs: Mapping[Level, float] | None = None, rolls: bool = False
) -> Pack:
    """Make a pack of some formulas, in memory, so that the engine can score them."""
    keys = pack_keys(formulas, cutoffs or {Level.WATCH: 0}, rolls)
    return compose_pack(Path("calibration"), keys)


@cache
def pack_asking_for(*extras: str) -> Pack:
    """Make a stand-in pack that uses daily rain and `extras`, so that those are loaded."""
    return scoring_pack({"inputs": " + ".join(["cr1", *extras])})


def score_storms(formulas: Formulas, rain_mm: Values, first_day: ArrayLike, rolls: bool) -> Values:
    """Score each row of rain, by day or if it `rolls` by hour, as a storm after a dry year."""
    step_s = HOUR_S if rolls else DAY_S
    revisions = Revisions.of(np.rint(rain_mm * UM_PER_MM), first_day, step_s=step_s)
    values = IndicatorValues(scoring_pack(formulas), revisions)
    return values[list(formulas)[-1]].reshape(rain_mm.shape)


def written(number: float, figures: int = 4) -> str:
    """Write a number to so many significant figures, with no exponent."""
    return np.format_float_positional(number, figures, fractional=False, trim="-")


def as_formulas(numbers: Mapping[str, float]) -> Formulas:
    """Write a site's numbers as formulas, for other formulas to use."""
    return {name: written(number) for name, number in numbers.items()}


def weighted_sum(weights: Mapping[str, float], start: str = "") -> str:
    """Write a weighted sum of indicators, as in "0.3 * season_cos - 0.1 * season_sin"."""
    rounded = {name: round(weight, 3) for name, weight in weights.items()}
    terms = (f"{written(weight, 3)} * {name}" for name, weight in rounded.items() if weight)
    return " + ".join(filter(None, [start, *terms])).replace("+ -", "- ") or "0"


def days_a_year(days: float) -> str:
    """Write a rate in words, as in "18 days a year"."""
    figure = f"{days:.0f}" if days >= 1 else written(round(days, 1))
    return f"{figure} day{'s' * (figure != '1')} a year"
