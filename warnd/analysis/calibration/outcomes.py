"""What a set of alert days would have caught and cost, and how sure that is."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from warnd.analysis.intervals import Interval, wilson
from warnd.core.levels import Level
from warnd.core.units import YEAR_DAYS
from warnd.engine.revisions import Values
from warnd.engine.rules.expressions import Truth


class YearlyMean(NamedTuple):
    """A mean whose uncertainty comes from whole water years, as the days of a year are alike."""

    value: float
    error: float  # its standard error; NaN with a single year
    years: int

    def margin(self, confidence: float) -> float:
        """Give the distance from the value to a one-sided bound, by Student's t."""
        return float(stdtrit(self.years - 1, confidence) * self.error)


def mean_over_years(values: NDArray, weights: Values, water_year: NDArray[np.int64]) -> YearlyMean:
    """Take a weighted mean, with its standard error over water years."""
    year = water_year - water_year.min()
    years = int(np.count_nonzero(np.bincount(year)))
    mean = float(np.average(values, weights=weights))
    if years < 2:
        return YearlyMean(mean, np.nan, years)
    residuals = np.bincount(year, weights * (values - mean))
    error = np.sqrt(residuals @ residuals * years / (years - 1)) / weights.sum()
    return YearlyMean(mean, float(error), years)


CONFIDENCE = 0.9


class AlertOutcome(NamedTuple):
    """The cost and the catch of some alert days, with 90% intervals."""

    days_a_year: Interval  # the interval is for the mean of as many years again
    caught: int  # landslide days
    share_caught: Interval
    false_alarm_days_a_year: float  # in the years that the inventory spans
    alert_days_a_year: float  # in those same years: the false alarms and the days caught


class Tally(NamedTuple):
    """The alerts of one gauge's sites, in a form that adds up over gauges."""

    water_year: NDArray[np.int64]
    share_alerted: Values  # of each water year's days
    weight: Values  # of each water year
    caught: Truth  # for each landslide day
    reported_days: int  # over all of its sites, in the years that the inventory spans
    reported_alert_days: int


class CutoffOption(NamedTuple):
    """One choice of cut-off, with what it would have caught and cost."""

    cutoff: float
    outcome: AlertOutcome


class Evidence(NamedTuple):
    """What the levels, and other cut-offs, would have done at some sites. Days are of one site."""

    years: float
    period: tuple[date, date]
    landslide_days: int
    landslide_period: tuple[date, date] | None  # the whole water years that the inventory spans
    levels: dict[Level, CutoffOption]
    options: list[CutoffOption]  # highest first, the levels among them
    current: dict[Level, AlertOutcome]  # of the rules now in use


def outcome_of(tallies: Sequence[Tally]) -> AlertOutcome:
    """Add up some gauges' tallies."""
    year, share, weight, caught, days, alerted = map(np.hstack, zip(*tallies, strict=True))
    hits, per_year = int(caught.sum()), YEAR_DAYS / days.sum() if days.any() else np.nan
    return AlertOutcome(
        _days_a_year(mean_over_years(share, weight, year)),
        hits,
        wilson(hits, len(caught), CONFIDENCE),
        per_year * max(alerted.sum() - hits, 0),
        per_year * alerted.sum(),
    )


def _days_a_year(share: YearlyMean) -> Interval:
    if not share.value:
        return Interval(0, np.nan, np.nan)
    # Later years have their own luck, as these had theirs; and a count errs by a factor.
    factor = np.exp(np.sqrt(2) * share.margin((1 + CONFIDENCE) / 2) / share.value)
    rate = share.value * YEAR_DAYS
    return Interval(rate, rate / factor, min(rate * factor, YEAR_DAYS))
