"""Cut-offs that spend an alert budget, counting days as the service holds them.

With sub-daily rain, a day counts if any part of it is under alert.
"""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from warnd.analysis.calibration.formulas import Formulas, score_storms, written
from warnd.analysis.calibration.history import GaugeHistory
from warnd.core.errors import InputError
from warnd.core.levels import Level
from warnd.engine.revisions import Values

# In a desert the budget alone would be spent on drizzle. This much rain on dry ground stays under
# the level, though it fall in one day or, where hours are known, in one hour.
HARMLESS_MM = {Level.WATCH: 5, Level.WARNING: 10}
FEWEST_DAYS, MOST_DAYS = 0.5, 120


@dataclass(frozen=True)
class Budget:
    """How many days a year may be spent at each level."""

    watch: float = 18  # at watch or above
    warning: float = 4

    def __post_init__(self) -> None:
        for option, days in (("--watch-days", self.watch), ("--warning-days", self.warning)):
            if isinstance(days, bool) or not isinstance(days, Real):
                cure = "Give a number of days a year, without quotes."
                raise InputError(option, f"{days!r} is not a number", cure)
        if not FEWEST_DAYS <= self.warning < self.watch <= MOST_DAYS:
            raise InputError(
                "the alert budget",
                f"{self.watch:g} days a year at watch or above, {self.warning:g} of them at "
                "warning, cannot be met",
                f"Give --watch-days more than --warning-days, both from {FEWEST_DAYS} to "
                f"{MOST_DAYS}.",
            )

    def days(self, level: Level) -> float:
        """Give the days a year for this level or above."""
        return self.warning if level == Level.WARNING else self.watch


def cutoffs_for(days_a_year: list[float], hazard: Values, history: GaugeHistory) -> list[float]:
    """Find the cut-off that is in force on each of these numbers of days a year."""
    in_force = history.whole_days(history.held(hazard))[history.usable]
    order = np.argsort(-in_force)
    spent = np.cumsum(history.weight[history.usable][order])
    return [float(written(cut)) for cut in np.interp(days_a_year, spent, in_force[order])]


def lowest_cutoffs(formulas: Formulas, rolls: bool) -> dict[Level, float]:
    """Find the lowest cut-offs allowed: just over what harmless rain scores in the worst season."""
    days = np.arange(365)
    lowest = {}
    for level, rain_mm in HARMLESS_MM.items():
        scores = score_storms(formulas, np.tile([rain_mm, 0, 0], (len(days), 1)), days, rolls)
        lowest[level] = float(written(1.01 * scores.max()))
    return lowest


def set_levels(budget: Budget, formulas: Formulas, history: GaugeHistory) -> dict[Level, float]:
    """Choose the cut-off of each level that spends the budget, but not on harmless rain."""
    lowest = lowest_cutoffs(formulas, history.rolls)
    hazard = history.score(formulas)
    cutoffs = cutoffs_for([budget.days(level) for level in lowest], hazard, history)
    return {level: max(cut, lowest[level]) for level, cut in zip(lowest, cutoffs, strict=True)}
