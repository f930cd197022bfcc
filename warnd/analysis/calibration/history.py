"""A gauge's daily rain history, and which of its days calibration may learn from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from warnd.analysis.calibration.formulas import Formulas, scoring_pack
from warnd.core.units import YEAR_DAYS
from warnd.engine.indicators import catalogue
from warnd.engine.revisions import Revisions, Values
from warnd.engine.rules.expressions import Truth
from warnd.engine.rules.scoring import IndicatorValues
from warnd.training.splits import first_month_of_water_year, water_years

# A day's wetness is known well enough if this many of the 30 days up to it were observed.
RECENT_DAYS, RECENT_OBSERVED = 30, 18


@dataclass(frozen=True, eq=False)
class GaugeHistory:
    """A gauge's rain over an unbroken run of days. Every array has one value a day."""

    revisions: Revisions
    usable: Truth
    water_year: NDArray[np.int64]
    from_fallback: Truth  # the first source had no rain for that day
    _indicators: dict[str, Values] = field(default_factory=dict)

    @classmethod
    def of(cls, revisions: Revisions, observed: Truth, from_fallback: Truth | bool = False) -> Self:
        """Make a history whose usable days are observed, as were enough of those just before."""
        recent = np.convolve(observed, np.ones(RECENT_DAYS, int))[: len(observed)]
        dates = revisions.day.astype("datetime64[D]")
        first_month = first_month_of_water_year(
            dates, np.where(observed, revisions.rain_um, np.nan)
        )
        usable = observed & (recent >= RECENT_OBSERVED)
        return cls(revisions, usable, water_years(dates, first_month), observed & from_fallback)

    def only(self, days: Truth) -> Self:
        """Give the same history, with nothing to be learned from any other day."""
        return replace(self, usable=self.usable & days)

    def indicator(self, name: str) -> Values:
        """Give an indicator of the catalogue on each day. It is computed only once."""
        if name not in self._indicators:
            self._indicators[name] = catalogue.compute(name, self.revisions)
        return self._indicators[name]

    def score(self, formulas: Formulas) -> Values:
        """Give the last of some formulas on each day, just as a pack that held them would."""
        pack = scoring_pack(formulas)
        values = IndicatorValues(pack, self.revisions)
        values.update({name: self.indicator(name) for name in pack.inputs})
        return values[list(formulas)[-1]]

    @property
    def dates(self) -> NDArray[np.datetime64]:
        """Each day's date."""
        return self.revisions.day.astype("datetime64[D]")

    @property
    def years(self) -> float:
        """How many years the usable days add up to."""
        return float(self.usable.sum() / YEAR_DAYS)

    @property
    def fallback_share(self) -> float:
        """The share of the usable days whose rain came from a fallback."""
        return float(self.from_fallback[self.usable].mean())

    @cached_property
    def month(self) -> NDArray[np.int64]:
        """Each day's month, with 0 for January."""
        return self.dates.astype("datetime64[M]").astype(np.int64) % 12

    @cached_property
    def days_by_month(self) -> NDArray[np.int64]:
        """How many usable days fall in each month of the year."""
        return np.bincount(self.month[self.usable], minlength=12)

    @cached_property
    def weight(self) -> Values:
        """What each day adds to a count of days a year.

        Every month weighs the same, so an extra wet season, or gaps in the dry one, bias nothing.
        """
        return self.usable * (YEAR_DAYS / 12 / np.maximum(self.days_by_month, 1))[self.month]
