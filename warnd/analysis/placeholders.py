"""Dates that stand for "some time that year" or "that month" in a list of landslides."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.engine.rules.expressions import Truth

Dates = NDArray[np.datetime64]

UNLIKELY = 0.01  # the chance below which a pattern is not put down to luck


class Placeholder(NamedTuple):
    """A date that people write when they know only the year, or only the month."""

    label: str
    day: int
    only_january: bool
    chance: float  # that a true date is this one

    def matches(self, dates: Dates) -> Truth:
        """Tell which of the dates are of this kind."""
        start = dates.astype("datetime64[Y]" if self.only_january else "datetime64[M]")
        return (dates - start).astype(np.int64) == self.day - 1


NEW_YEAR = Placeholder("1 January", 1, True, 3 / 365)  # January may be the wet season
PLACEHOLDERS = (
    NEW_YEAR,
    Placeholder("the 1st of a month", 1, False, 12 / 365),
    Placeholder("the 15th of a month", 15, False, 12 / 365),
)


def find_placeholders(dates: Dates) -> list[Placeholder]:
    """Find the kinds of date that are too common to be true."""
    found = []
    for kind in PLACEHOLDERS:
        # One storm brings many landslides, so an ordinary date counts once however often listed.
        trials = dates if kind.only_january else np.unique(dates)
        if (count := int(kind.matches(trials).sum())) < 2:
            continue
        from scipy.special import bdtrc  # slow to import, and most replays never need it

        if bdtrc(count - 1, len(trials), kind.chance) < UNLIKELY:
            found.append(kind)
            dates = dates[~kind.matches(dates)]
    return found
