"""A gauge's rain history, and which of its steps calibration may learn from.

A step is a day or, where the history *rolls* as it has sub-daily rain, an hour or a part of one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from warnd.analysis.calibration.formulas import HOLD_DAYS, HOLD_HOURS, Formulas, scoring_pack
from warnd.core.calendar import Calendar
from warnd.core.units import DAY_S, HOUR_S, YEAR_DAYS
from warnd.engine.indicators import catalogue
from warnd.engine.revisions import Revisions, Values
from warnd.engine.rules.expressions import Truth
from warnd.engine.rules.scoring import IndicatorValues
from warnd.training.splits import first_month_of_water_year, water_years

# The wetness is known well enough if this many of the last 30 days were observed.
RECENT_DAYS, RECENT_OBSERVED = 30, 18
_UTC = Calendar("UTC")
_EVERY = slice(None)


@dataclass(frozen=True, eq=False)
class GaugeHistory:
    """A gauge's rain over an unbroken run of steps. Every array has one value a step."""

    revisions: Revisions
    usable: Truth
    water_year: NDArray[np.int64]
    from_fallback: Truth  # the first source had no rain for that step
    calendar: Calendar
    delay_s: int  # from the end of a reading until it arrives
    _indicators: dict[str, Values] = field(default_factory=dict)
    is_sample: bool = False  # its steps are broken, so it can compute no indicator for itself

    @classmethod
    def of(
        cls,
        revisions: Revisions,
        observed: Truth,
        from_fallback: Truth | bool = False,
        calendar: Calendar = _UTC,
        delay_s: int = 0,
    ) -> Self:
        """Make a history whose usable steps are observed, as were enough of those just before."""
        so_far, window = np.cumsum(observed), RECENT_DAYS * revisions.steps_a_day
        recent: NDArray[np.int64] = so_far - np.pad(so_far, (window, 0))[: len(so_far)]
        usable = observed & (recent >= RECENT_OBSERVED * revisions.steps_a_day)
        dates = revisions.day.astype("datetime64[D]")
        first_month = first_month_of_water_year(
            dates, np.where(observed, revisions.rain_um, np.nan)
        )
        water_year = water_years(dates, first_month)
        return cls(revisions, usable, water_year, observed & from_fallback, calendar, delay_s)

    def only(self, steps: Truth) -> Self:
        """Give the same history, with nothing to be learned from any other step."""
        return replace(self, usable=self.usable & steps)

    def sample(self, steps: Truth, indicators: Mapping[str, Values]) -> Self:
        """Keep only some whole days, with these indicators worked out beforehand."""
        columns = self.usable[steps], self.water_year[steps], self.from_fallback[steps]
        kept = {name: values[steps] for name, values in indicators.items()}
        return type(self)(self.revisions.taken(steps), *columns, _UTC, 0, kept, True)

    @classmethod
    def joined(cls, samples: Sequence[Self]) -> Self:
        """Put samples with the same step and indicators one after another."""
        columns = zip(*((s.usable, s.water_year, s.from_fallback) for s in samples), strict=True)
        usable, water_year, from_fallback = map(np.concatenate, columns)
        names = samples[0]._indicators
        indicators = {name: np.concatenate([s.indicator(name) for s in samples]) for name in names}
        revisions = Revisions.joined([sample.revisions for sample in samples])
        return cls(revisions, usable, water_year, from_fallback, _UTC, 0, indicators, True)

    def indicator(self, name: str) -> Values:
        """Give an indicator of the catalogue at each step. It is computed only once."""
        if name not in self._indicators:
            self._indicators[name] = catalogue.compute(name, self.revisions)
        return self._indicators[name]

    def score(self, formulas: Formulas, steps: NDArray | slice = _EVERY) -> Values:
        """Give the last of some formulas at each of `steps`, as a pack that held them would."""
        pack = scoring_pack(formulas)
        values = IndicatorValues(pack, self.revisions.taken(steps))
        names = self._indicators if self.is_sample else pack.inputs
        values.update({name: self.indicator(name)[steps] for name in names})
        return values[list(formulas)[-1]]

    def held(self, hazard: Values) -> Values:
        """Give the hazard that sets the level at each step: the highest that is still held.

        This is the engine's hold, for a record with no gaps, applied to the score and not to a
        level. `held(hazard) >= cutoff` thus gives the steps under alert for every cut-off at once.
        Daily rain counts from the start of its day, and is held through the next.
        """
        steps = HOLD_HOURS * HOUR_S // self.revisions.step_s if self.rolls else HOLD_DAYS + 1
        return maximum_filter1d(hazard, steps, mode="nearest", origin=(steps - 1) // 2)

    def highest_by_day(self, values: NDArray) -> NDArray:
        """Give each day's highest value."""
        return np.maximum.reduceat(values, np.flatnonzero(np.diff(self.day_index, prepend=-1)))

    def whole_days(self, values: NDArray) -> NDArray:
        """Give each step the highest value of its day."""
        return self.highest_by_day(values)[self.day_index] if self.rolls else values

    def days_in(self, steps: NDArray | int) -> Values:
        """Turn a count of steps into days."""
        return np.divide(steps, self.revisions.steps_a_day)

    @property
    def rolls(self) -> bool:
        """Whether its steps are shorter than a day."""
        return self.revisions.step_s < DAY_S

    @cached_property
    def day_index(self) -> NDArray[np.int64]:
        """Each step's day, with 0 for the first."""
        return np.cumsum(np.diff(self.revisions.day, prepend=self.revisions.day[:1]) != 0)

    @property
    def dates(self) -> NDArray[np.datetime64]:
        """Each step's date."""
        return self.revisions.day.astype("datetime64[D]")

    @cached_property
    def known_s(self) -> NDArray[np.int64]:
        """When each step's rain is reported. That of a daily total waits for the day's end."""
        revisions = self.revisions
        days_s = self.calendar.starts_s(int(revisions.day[0]), int(revisions.day[-1]))
        ends_s = days_s[0] + (1 + np.arange(len(revisions))) * revisions.step_s
        ends_s = np.where(revisions.timed, ends_s, days_s[self.day_index + 1])
        return np.minimum.accumulate(ends_s[::-1])[::-1] + self.delay_s

    @property
    def years(self) -> float:
        """How many years the usable steps add up to."""
        return float(self.days_in(self.usable.sum()) / YEAR_DAYS)

    @property
    def fallback_share(self) -> float:
        """The share of the usable steps whose rain came from a fallback."""
        return float(self.from_fallback[self.usable].mean())

    @cached_property
    def month(self) -> NDArray[np.int64]:
        """Each step's month, with 0 for January."""
        days = np.arange(self.revisions.day[0], self.revisions.day[-1] + 1).astype("datetime64[D]")
        return (days.astype("datetime64[M]").astype(np.int64) % 12)[self.day_index]

    @cached_property
    def steps_by_month(self) -> NDArray[np.int64]:
        """How many usable steps fall in each month of the year."""
        return np.bincount(self.month[self.usable], minlength=12)

    @cached_property
    def weight(self) -> Values:
        """What each step adds to a count of days a year.

        Every month weighs the same, so an extra wet season, or gaps in the dry one, bias nothing.
        """
        return self.usable * (YEAR_DAYS / 12 / np.maximum(self.steps_by_month, 1))[self.month]
