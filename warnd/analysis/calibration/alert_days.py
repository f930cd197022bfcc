"""A gauge's days ranked by their score, from which the cost of any cut-off can be read."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.calibration.outcomes import Tally
from warnd.engine.revisions import Values
from warnd.engine.rules.expressions import Truth

EXTREME_YEARS = 10  # a storm as rare as this warns, whatever a site's factor


@dataclass(frozen=True, eq=False)
class RankedDays:
    """A gauge's usable days, lowest score first. Each array has one value a day."""

    index: NDArray[np.int32]  # among the days of its history
    score: Values  # the highest that was held at any hour
    weight: NDArray[np.float32]  # what it adds to a count of days a year
    water_year: NDArray[np.int16]
    reported: Truth  # a landslide would have been listed

    @classmethod
    def of(cls, history: GaugeHistory, score: Values, reported: Truth) -> Self:
        """Rank the days of a history. `score` and `reported` have one value a step."""
        weight = np.bincount(history.day_index, history.weight)
        highest = history.highest_by_day(history.held(score))
        index = np.flatnonzero(weight)
        index = index[np.argsort(highest[index])]
        return cls(
            index.astype(np.int32),
            highest[index],
            weight[index].astype(np.float32),
            history.highest_by_day(history.water_year)[index].astype(np.int16),
            history.highest_by_day(reported)[index],
        )

    def reranked(self, highest: Values) -> Self:
        """Rank the same days by another score, which has a value for each day of the history."""
        order = np.argsort(highest[self.index])
        index, weight = self.index[order], self.weight[order]
        return type(self)(
            index, highest[index], weight, self.water_year[order], self.reported[order]
        )

    @property
    def extreme(self) -> float:
        """The score that is reached in one water year of `EXTREME_YEARS`."""
        _, first_of_year = np.unique(self.water_year[::-1], return_index=True)
        return float(np.quantile(self.score[::-1][first_of_year], 1 - 1 / EXTREME_YEARS))

    def days_a_year(self, cutoffs: Values) -> Values:
        """Give the days a year on which the score reaches each of some cut-offs."""
        spent = np.append(np.cumsum(self.weight[::-1], dtype=float)[::-1], 0)
        return spent[np.searchsorted(self.score, cutoffs)]

    def sites_alerted(self, cutoff: float, factors: Values) -> NDArray[np.int64]:
        """Count, for each day, the sites with these factors whose hazard reaches a cut-off."""
        return np.searchsorted(np.sort(cutoff / factors), self.score, "right")

    def tally(self, sites_alerted: NDArray[np.int64], site_count: int, caught: Truth) -> Tally:
        """Add up the alerts of some sites. `caught` has a value for each landslide day."""
        year = self.water_year - (first := self.water_year.min())
        weight = np.bincount(year, self.weight).astype(float) * site_count
        known = np.flatnonzero(weight)
        return Tally(
            water_year=first + known,
            share_alerted=np.bincount(year, self.weight * sites_alerted)[known] / weight[known],
            weight=weight[known],
            caught=caught,
            reported_days=int(self.reported.sum()) * site_count,
            reported_alert_days=int(sites_alerted[self.reported].sum()),
        )
