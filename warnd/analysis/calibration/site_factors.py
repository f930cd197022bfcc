"""The factors of a region's sites, fitted on all of its years or with one left out."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from warnd.analysis.calibration.budget import SetLevels
from warnd.analysis.calibration.factors import FittedFactors, fit_factors
from warnd.analysis.calibration.scored_gauge import LandslideDay, ScoredGauge
from warnd.engine.revisions import Values


class RegionSites:
    """The sites of some gauges, in that order, with what bears on their factors."""

    def __init__(self, gauges: Sequence[ScoredGauge], susceptibility: Mapping[str, float]) -> None:
        self.ids = [site for one in gauges for site in one.gauge.sites]
        self._gauges, self._number = gauges, {site: n for n, site in enumerate(self.ids)}
        self._counts = [len(one.gauge.sites) for one in gauges]
        self._exposures = np.repeat([one.exposure for one in gauges], self._counts)
        self._susceptibility = np.array([susceptibility.get(site, np.nan) for site in self.ids])

    def landslide_days(self, without_year: int | None = None) -> Values:
        """Count each site's landslide days. One with no place counts for none."""
        days = (day for one in self._gauges for day in one.landslides)
        sites = [self._number[d.site] for d in days if d.site and d.water_year != without_year]
        return np.bincount(np.array(sites, int), minlength=len(self.ids)).astype(float)

    def fit(self, without_year: int | None = None) -> FittedFactors:
        """Fit every site's factor."""
        return fit_factors(self.landslide_days(without_year), self._exposures, self._susceptibility)

    def by_gauge(self, values: Values) -> list[Values]:
        """Split a value for each site into those of each gauge."""
        return np.split(values, np.cumsum(self._counts)[:-1])

    def unseen_hazards(self, levels: SetLevels, gauges: Sequence[ScoredGauge]) -> list[Values]:
        """Give each gauge's landslide days their hazard, by fits that had not seen their year."""

        @cache
        def factors_without(year: int) -> list[Values]:
            return levels.bounded(self.by_gauge(self.fit(year).factor))

        def hazard(number: int, day: LandslideDay) -> float:
            factors, sites = (
                factors_without(day.water_year)[number],
                self._gauges[number].gauge.sites,
            )
            return day.score * (factors[sites.index(day.site)] if day.site else factors.max())

        return [
            np.array([hazard(number, day) for day in one.landslides])
            for number, one in enumerate(gauges)
        ]
