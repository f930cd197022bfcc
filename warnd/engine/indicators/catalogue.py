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

from warnd.core.languages import N_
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
    "crN": Family(N_("%(n)s-day rain"), "mm", rain.cumulative_mm, lambda n: n - 1),
    "arN": Family(N_("rain of the %(n)s days before"), "mm", rain.antecedent_mm, lambda n: n),
    "imaxN": Family(N_("wettest of %(n)s days"), "mm", rain.wettest_day_mm, lambda n: n - 1),
    "wet_daysN": Family(N_("wet days in %(n)s"), N_("days"), rain.wet_days, lambda n: n - 1),
    "decayN": Family(
        N_("rain with a %(n)s-day half-life"),
        "mm",
        rain.decayed_mm,
        lambda n: rain.decay_span_days(n) - 1,
    ),
    "ari": Family(
        N_("antecedent rain index"),
        "mm",
        rain.antecedent_rain_index_mm,
        lambda n: rain.ARI_DAYS - 1,
    ),
    "swi": Family(
        N_("soil water index"), "mm", rain.soil_water_index_mm, lambda n: tanks.MEMORY_DAYS
    ),
    "edN": Family(
        N_("event rain for its duration"),
        "",
        rain.event_rain,
        lambda n: rain.LONGEST_EVENT_DAYS - 1,
        largest_n=999,
    ),
    "season_cos": Family(N_("season (1 in January, -1 in July)"), "", rain.season_cos),
    "season_sin": Family(N_("season (1 in April, -1 in October)"), "", rain.season_sin),
    "rainNh": _by_hour(N_("%(n)s-hour rain"), rain.recent_mm, lambda n: (n - 1) // 24),
    "decayNh": _by_hour(
        N_("rain with a %(n)s-hour half-life"),
        rain.decayed_by_hour_mm,
        lambda n: rain.HALF_LIVES * n // 24,
    ),
    "peakNh": _by_hour(N_("wettest %(n)s h"), rain.peak_mm, lambda n: ceil(n / 24)),
    "site_index": Family(N_("susceptibility index"), "", needs="susceptibility"),
    "site_class": Family(N_("susceptibility class"), "", needs="susceptibility"),
    "susceptibility": Family(N_("index of the worst spot"), "", needs="susceptibility"),
    "susceptibility_class": Family(N_("class of the worst spot"), "", needs="susceptibility"),
    "ari95": Family(N_("95th percentile of the rain index"), "mm", needs="susceptibility"),
    "pgv": Family(N_("peak ground velocity"), "cm/s", needs="earthquakes"),
    "days_since_shaking": Family(N_("days since shaking"), N_("days"), needs="earthquakes"),
    **{
        name: Family(one.label, one.unit, needs="soil moisture")
        for name, one in SOIL_INDICATORS.items()
    },
}
_SINGULAR = {"cr1": N_("1-day rain"), "ar1": N_("rain of the day before")}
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
            return family.compute(revisions, n) if n else family.compute(revisions)
        if family.compute and revisions.timed.any():
            return np.where(revisions.timed, family.compute(revisions, n), np.nan)
        return np.full(len(revisions), _UNLESS_GIVEN.get(name, np.nan))

    label = _SINGULAR.get(name) or family.label % {"n": n}
    return Indicator(name, label, family.unit, family.lookback_days(n), needs, n, values)


def compute(name: str, revisions: Revisions) -> Values:
    """Compute an indicator for each revision; NaN where it is unavailable."""
    indicator = find(name)
    if indicator is None:
        raise KeyError(name)
    return indicator.compute(revisions)
