"""What is doubtful about a list of landslides: placeholders, uneven reporting, pure chance."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc, chdtrc, ndtr, xlogy

from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.scores import roc_auc
from warnd.engine.revisions import Values
from warnd.engine.rules.expressions import Truth

Dates = NDArray[np.datetime64]

UNLIKELY = 0.01  # the chance below which a pattern is not put down to luck


class Placeholder(NamedTuple):
    """A date that people write when they know only the year, or only the month."""

    label: str
    stands_for: str
    day: int
    only_january: bool
    chance: float  # that a true date is this one

    def matches(self, dates: Dates) -> Truth:
        """Tell which of the dates are of this kind."""
        start = dates.astype("datetime64[Y]" if self.only_january else "datetime64[M]")
        return (dates - start).astype(np.int64) == self.day - 1


NEW_YEAR = Placeholder("1 January", "year", 1, True, 3 / 365)  # January may be the wet season
PLACEHOLDERS = (
    NEW_YEAR,
    Placeholder("the 1st of a month", "month", 1, False, 12 / 365),
    Placeholder("the 15th of a month", "month", 15, False, 12 / 365),
)


def find_placeholders(dates: Dates) -> dict[Placeholder, str]:
    """Find the kinds of date that are too common to be true, each with a warning."""
    found = {}
    for kind in PLACEHOLDERS:
        # One storm brings many landslides, so an ordinary date counts once however often listed.
        trials = dates if kind.only_january else np.unique(dates)
        count = int(kind.matches(trials).sum())
        if count > 1 and bdtrc(count - 1, len(trials), kind.chance) < UNLIKELY:
            found[kind] = (
                f"{kind.matches(dates).sum()} landslides are dated {kind.label}, which is often a "
                f"placeholder for an unknown day of the {kind.stands_for}. Those dates are left "
                "out. Correct them where you can."
            )
            dates = dates[~kind.matches(dates)]
    return found


def reported_days(history: GaugeHistory, dates: Dates) -> Truth:
    """Tell at which steps a landslide would have been listed, had there been one.

    They are the water years that the list spans, less its placeholder dates. At any other time, the
    lack of a landslide tells nothing.
    """
    if not len(dates):
        return np.zeros(len(history.revisions), bool)
    ends = np.searchsorted(history.dates, [dates.min(), dates.max()]).clip(
        0, len(history.revisions) - 1
    )
    first, last = history.water_year[ends]
    reported = (first <= history.water_year) & (history.water_year <= last)
    for kind in find_placeholders(dates):
        reported &= ~kind.matches(history.dates)
    return reported


def beats_chance(history: GaugeHistory, hazard: Values, landslide: Truth) -> bool:
    """Test whether landslide days score higher than random days would (Mann-Whitney)."""
    days = history.highest_by_day(history.usable)
    happened = history.highest_by_day(landslide & history.usable)[days]
    highest = history.highest_by_day(np.where(history.usable, hazard, 0))[days]
    error = np.sqrt((1 / happened.sum() + 1 / max((~happened).sum(), 1)) / 12)
    return bool(ndtr((0.5 - roc_auc(happened, highest)) / error) < UNLIKELY)


def uneven_reporting(history: GaugeHistory, hazard: Values, landslide: Truth) -> str | None:
    """Give a warning if the years differ in landslide days by more than their rain explains."""
    years, year = np.unique(history.water_year[history.usable], return_inverse=True)
    seen = np.bincount(year, landslide[history.usable])
    if len(years) < 2 or not seen.any():
        return None
    exposure = np.bincount(year, 1 + hazard[history.usable] ** 2)
    expected = exposure * seen.sum() / exposure.sum()
    deviance = 2 * (xlogy(seen, seen / expected) - (seen - expected))
    if chdtrc(len(years) - 1, deviance.sum()) >= UNLIKELY:
        return None
    surprise = np.sign(seen - expected) * deviance
    most, fewest = surprise.argmax(), surprise.argmin()
    return (
        f"Reporting looks uneven: the water year from {years[most]} has {seen[most]:.0f} landslide "
        f"days where its rain suggests {expected[most]:.0f}, and that from {years[fewest]} has "
        f"{seen[fewest]:.0f} against {expected[fewest]:.0f}. The fit allows for this, but some "
        "false alarms will be landslides that nobody recorded."
    )
