"""What a set of alert days would have caught and cost, and how sure that is."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.intervals import Interval, wilson
from warnd.analysis.scores import Counts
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
    """Take a weighted mean of values by step, with its standard error over water years."""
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


def outcome_of(
    alerted: Truth, history: GaugeHistory, reported: GaugeHistory, landslide: Truth
) -> AlertOutcome:
    """Count alert days over all of `history`, and catches over the steps of `reported`."""
    counts = Counts.of(landslide[reported.usable], alerted[reported.usable])
    alert_days = history.whole_days(alerted)
    in_vain = history.days_in(np.sum(alert_days & ~history.whole_days(landslide) & reported.usable))
    return AlertOutcome(
        _days_a_year(alert_days, history),
        counts.hits,
        wilson(counts.hits, counts.hits + counts.misses, CONFIDENCE),
        float(in_vain) / reported.years if reported.years else np.nan,
    )


def _days_a_year(alerted: Truth, history: GaugeHistory) -> Interval:
    steps = history.usable
    share = mean_over_years(alerted[steps], history.weight[steps], history.water_year[steps])
    if not share.value:
        return Interval(0, np.nan, np.nan)
    # Later years have their own luck, as these had theirs; and a count errs by a factor.
    factor = np.exp(np.sqrt(2) * share.margin((1 + CONFIDENCE) / 2) / share.value)
    rate = share.value * YEAR_DAYS
    return Interval(rate, rate / factor, min(rate * factor, YEAR_DAYS))
