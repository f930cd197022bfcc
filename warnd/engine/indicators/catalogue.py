"""Every indicator that a rule may name.

To add an indicator of rain, write one function in `rain` and one entry in `FAMILIES`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import ceil
from typing import Literal, NamedTuple

import numpy as np

from warnd.engine.indicators import rain, tanks
from warnd.engine.indicators.soil_names import SOIL_INDICATORS
from warnd.engine.revisions import Revisions, Values

Needs = Literal[
    "daily rain", "sub-daily rain", "soil moisture", "susceptibility", "earthquakes", "site values"
]


class Family(NamedTuple):
    """Indicators that differ only in the number N in their name."""

    label: str  # as alerts show it
    unit: str
    compute: Callable[..., Values] | None = None  # None for values in `Revisions.given`
    lookback_days: Callable[[int], int] = lambda n: 0  # how many earlier days it needs
    needs: Needs = "daily rain"
    largest_n: int = rain.MAX_LOOKBACK_DAYS


def _by_hour(label: str, compute: Callable[..., Values], days: Callable[[int], int]) -> Family:
    return Family(label, "mm", compute, days, "sub-daily rain", rain.MAX_HOURS)


FAMILIES = {
    "crN": Family("{n}-day rain", "mm", rain.cumulative_mm, lambda n: n - 1),
    "arN": Family("rain of the {n} days before", "mm", rain.antecedent_mm, lambda n: n),
    "imaxN": Family("wettest of {n} days", "mm", rain.wettest_day_mm, lambda n: n - 1),
    "wet_daysN": Family("wet days in {n}", "days", rain.wet_days, lambda n: n - 1),
    "decayN": Family(
        "rain with a {n}-day half-life",
        "mm",
        rain.decayed_mm,
        lambda n: rain.decay_span_days(n) - 1,
    ),
    "ari": Family(
        "antecedent rain index", "mm", rain.antecedent_rain_index_mm, lambda n: rain.ARI_DAYS - 1
    ),
    "swi": Family("soil water index", "mm", rain.soil_water_index_mm, lambda n: tanks.MEMORY_DAYS),
    "edN": Family(
        "event rain for its duration",
        "",
        rain.event_rain,
        lambda n: rain.LONGEST_EVENT_DAYS - 1,
        largest_n=999,
    ),
    "season_cos": Family("season (1 in January, -1 in July)", "", rain.season_cos),
    "season_sin": Family("season (1 in April, -1 in October)", "", rain.season_sin),
    "rainNh": _by_hour("{n}-hour rain", rain.recent_mm, lambda n: (n - 1) // 24),
    "decayNh": _by_hour(
        "rain with a {n}-hour half-life",
        rain.decayed_by_hour_mm,
        lambda n: rain.HALF_LIVES * n // 24,
    ),
    "peakNh": _by_hour("wettest {n} h", rain.peak_mm, lambda n: ceil(n / 24)),
    "site_index": Family("susceptibility index", "", needs="susceptibility"),
    "site_class": Family("susceptibility class", "", needs="susceptibility"),
    "susceptibility": Family("index of the worst spot", "", needs="susceptibility"),
    "susceptibility_class": Family("class of the worst spot", "", needs="susceptibility"),
    "ari95": Family("95th percentile of the rain index", "mm", needs="susceptibility"),
    "pgv": Family("peak ground velocity", "cm/s", needs="earthquakes"),
    "days_since_shaking": Family("days since shaking", "days", needs="earthquakes"),
    **{
        name: Family(one.label, one.unit, needs="soil moisture")
        for name, one in SOIL_INDICATORS.items()
    },
}
# With no earthquake these hold; anything else that is not given is unavailable.
_UNLESS_GIVEN = {"pgv": 0.0, "days_since_shaking": np.inf}


@dataclass(frozen=True)
class Indicator:
    """One indicator, such as `cr14`: how it is shown, what it needs and how to compute it."""

    name: str
    label: str
    unit: str
    lookback_days: int  # how many days before its own it depends on
    needs: Needs
    n: int
    compute: Callable[[Revisions], Values]


@cache
def find(name: str) -> Indicator | None:
    """Look an indicator up by name; None if there is none. Raises ValueError for a bad N."""
    number = None if name in FAMILIES else re.search(r"[0-9]+", name)
    family = FAMILIES.get(name.replace(number[0], "N", 1) if number else name)
    if family is None or "N" in name:
        return None
    n = int(number[0]) if number else 0
    if number and not 1 <= n <= family.largest_n:
        raise ValueError(f"the number in {name} must be from 1 to {family.largest_n}")

    needs = "daily rain" if family.compute is rain.recent_mm and n >= 24 else family.needs

    def values(revisions: Revisions) -> Values:
        if name in revisions.given:
            return revisions.given[name]
        if family.compute and needs == "daily rain":
            return family.compute(revisions, n) if number else family.compute(revisions)
        if family.compute and revisions.timed.any():
            return np.where(revisions.timed, family.compute(revisions, n), np.nan)
        return np.full(len(revisions), _UNLESS_GIVEN.get(name, np.nan))

    label = family.label.format(n=n).replace("the 1 days", "the day")
    return Indicator(name, label, family.unit, family.lookback_days(n), needs, n, values)


def compute(name: str, revisions: Revisions) -> Values:
    """Compute an indicator for each revision; NaN where it is unavailable."""
    indicator = find(name)
    if indicator is None:
        raise KeyError(name)
    return indicator.compute(revisions)
