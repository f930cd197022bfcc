"""Cut-offs that spend an alert budget, counting days as the service holds them.

With sub-daily rain, a day counts if any part of it is under alert.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from warnd.analysis.calibration.alert_days import RankedDays
from warnd.analysis.calibration.formulas import Formulas, score_storms, written
from warnd.core.errors import InputError
from warnd.core.levels import Level
from warnd.engine.revisions import Values

# In a desert the budget alone would be spent on drizzle. This much rain on dry ground stays under
# the level, though it fall in one day or, where hours are known, in one hour.
HARMLESS_MM = {Level.WATCH: 5, Level.WARNING: 10}
FEWEST_DAYS, MOST_DAYS = 0.5, 120
_ROUNDS = 4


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


def cutoffs_for(
    days_a_year: Sequence[float], gauges: Sequence[RankedDays], factors: Sequence[Values]
) -> list[float]:
    """Find the cut-off that keeps the average site under alert for each of these days a year.

    `factors` has those of each gauge's sites.
    """
    alike = [np.unique(own, return_counts=True) for own in factors]
    wanted = np.multiply(days_a_year, sum(map(len, factors)))
    low, high = np.full((2, len(wanted)), [[1e-3], [1e6]])
    for _ in range(24):  # bisection, to about one part in a million
        middle = np.sqrt(low * high)
        spent = sum(
            gauge.days_a_year(middle[:, None] / factor) @ sites
            for gauge, (factor, sites) in zip(gauges, alike, strict=True)
        )
        low, high = np.where(spent > wanted, [middle, high], [low, middle])
    return [float(written(cutoff)) for cutoff in high]


def lowest_cutoffs(formulas: Formulas, rolls: bool) -> Values:
    """Find each level's lowest cut-off: just over what harmless rain scores in the worst season."""
    rain_mm = np.outer(np.repeat(list(HARMLESS_MM.values()), 365), [1, 0, 0])
    scores = score_storms(formulas, rain_mm, np.arange(len(rain_mm)) % 365, rolls)
    return 1.01 * scores.reshape(len(HARMLESS_MM), -1).max(axis=1)


class SetLevels(NamedTuple):
    """A region's cut-offs, and the least and most that a factor may be at each gauge."""

    cutoffs: dict[Level, float]
    bounds: list[tuple[float, float]]

    def bounded(self, factors: Sequence[Values]) -> list[Values]:
        """Bring the factors of each gauge's sites within its bounds, and round them."""
        return [own.round(2).clip(*two) for own, two in zip(factors, self.bounds, strict=True)]


def set_levels(
    budget: Budget,
    gauges: Sequence[RankedDays],
    factors: Sequence[Values],
    lowest: Sequence[Values],
) -> SetLevels:
    """Choose the cut-offs that spend the budget, and bound the factors by them.

    No factor may be so low that its gauge's extreme storm gives no warning, or so high that
    harmless rain gives an alert. `lowest` has each gauge's `lowest_cutoffs`. The bounds and the
    cut-offs depend on each other, and settle within a few rounds.
    """
    days = [budget.days(level) for level in HARMLESS_MM]
    floor = [float(written(cutoff)) for cutoff in np.min(lowest, axis=0)]
    found = SetLevels({}, [(0, np.inf)] * len(gauges))
    for _ in range(_ROUNDS):
        cutoffs = np.maximum(cutoffs_for(days, gauges, found.bounded(factors)), floor)
        least = np.minimum([cutoffs[-1] / gauge.extreme for gauge in gauges], 1)
        most = np.min(cutoffs / np.array(lowest), axis=1)
        bounds = zip(
            np.ceil(100 * least) / 100, np.floor(100 * most + 0.1).clip(1) / 100, strict=True
        )
        found = SetLevels(dict(zip(HARMLESS_MM, cutoffs.tolist(), strict=True)), list(bounds))
    return found
