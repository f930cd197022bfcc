"""Each site's factor: how much sooner or later than the region as a whole it should warn.

A site's landslide days are taken as a Poisson count. Its mean is what the site's rain would bring
at an average site, times a relative rate. That rate follows susceptibility, and varies about that
trend as a gamma distribution does. This is the empirical Bayes model of Clayton and Kaldor (1987).
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import gammaln
from scipy.stats import rankdata

from warnd.engine.revisions import Values

# Landslides grow about as this power of the score, so 5.7 times as many make a factor of 2.
POWER = 2.5
DRY_SCORE = 15  # added to the score, as some landslides come with no rain
LEAST_FACTOR, MOST_FACTOR = 2 / 3, 2.0

# What is assumed until the region's landslides say otherwise, each give or take 1.
# The region's rate weighs as much as 2 landslide days at the site itself.
_LOG_SHRINKAGE = np.log(2)
# The most susceptible site has e ** 2, about 7, times the landslides of the least.
_SUSCEPTIBILITY_SLOPE = 2.0


class FittedFactors(NamedTuple):
    """The sites' factors, and what they rest on. Each array has one value a site."""

    factor: Values
    expected: Values  # the landslide days that its rain would bring at an average site
    susceptibility_ratio: float  # of the landslide rates at the most and least susceptible sites


def exposure(score: Values) -> float:
    """Add up some days' scores into a number in proportion to the landslides to be expected."""
    return float(np.sum((score + DRY_SCORE) ** POWER))


def fit_factors(landslide_days: Values, exposures: Values, susceptibility: Values) -> FittedFactors:
    """Fit the factors to each site's landslide days, `exposure` and susceptibility.

    Susceptibility may be on any scale, as only its rank counts. NaN is taken as middling.

        rate = trend * (landslide days + k) / (trend * expected + k)
        factor = rate ** (1 / POWER), within its bounds

    The shrinkage k and the slope of the trend are those that best explain the whole region.
    """
    expected = exposures * landslide_days.sum() / (exposures.sum() or 1)
    rank = _centred_ranks(susceptibility)

    def trend(slope: float) -> Values:
        rate = np.exp(slope * rank)
        return rate / np.average(rate, weights=expected if expected.any() else None)

    def loss(unknowns: Values) -> float:
        """The negative log of the posterior, with the counts negative binomial."""
        k, mean = np.exp(unknowns[0]), expected * trend(unknowns[1]) + 1e-9
        likelihood = gammaln(landslide_days + k) - gammaln(k) + k * np.log(k / (mean + k))
        likelihood += landslide_days * np.log(mean / (mean + k))
        return np.sum((unknowns - assumed) ** 2) / 2 - likelihood.sum()

    assumed = np.array([_LOG_SHRINKAGE, _SUSCEPTIBILITY_SLOPE])
    # More susceptible ground never warns later for being so.
    log_k, slope = minimize(loss, assumed, bounds=[(-5, 8), (0, 10)]).x
    k, usual = np.exp(log_k), trend(slope)
    rate = usual * (landslide_days + k) / (usual * expected + k)
    factor = np.clip(rate ** (1 / POWER), LEAST_FACTOR, MOST_FACTOR)
    return FittedFactors(factor, expected, float(usual.max() / usual.min()))


def _centred_ranks(values: Values) -> Values:
    """Rank values from about -0.5 to 0.5, with 0 for NaN."""
    known = ~np.isnan(values)
    ranks = np.zeros(len(values))
    ranks[known] = (rankdata(values[known]) - 0.5) / max(known.sum(), 1) - 0.5
    return ranks
