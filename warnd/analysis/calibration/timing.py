"""Which step of a gauge's history had set the level when each of its landslides came."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.landslides import Landslide
from warnd.analysis.replay.history import highest_between
from warnd.engine.revisions import Values
from warnd.engine.rules.expressions import Truth


class LandslideSteps(NamedTuple):
    """A gauge's landslide days, each marked at one step of its history."""

    issued: Truth  # the step whose score was in force
    timed: Truth  # those of them that a landslide's own time chose
    scored: Truth  # where catches are counted: the same or, with daily rain, the day itself

    @classmethod
    def of(cls, landslides: Iterable[Landslide], history: GaugeHistory, hazard: Values) -> Self:
        """Find the newest step that had been reported at each day's first timed landslide.

        For a day with no times, it is the one with the highest `hazard` of those reported that day.
        """
        times_s: dict[int, list[int]] = {}
        for slide in landslides:
            times_s.setdefault(slide.day, []).extend([] if slide.at_s is None else [slide.at_s])
        issued, timed = np.zeros((2, len(hazard)), bool)
        for day, own_s in times_s.items():
            if own_s:
                stop = int(np.searchsorted(history.known_s, min(own_s), "right"))
                first = max(stop - 1, 0)
            else:
                first, stop = np.searchsorted(history.known_s, history.calendar.starts_s(day, day))
            if first < stop:
                step = first + hazard[first:stop].argmax()
                issued[step], timed[step] = True, bool(own_s)
        own_days = np.isin(history.revisions.day, list(times_s))
        return cls(issued, timed, issued if history.rolls else own_days)


def highest_issued(history: GaugeHistory, values: NDArray, spans_s: ArrayLike) -> NDArray:
    """Give the highest of some values by step that had been reported, in each span of time.

    A daily gauge's total sets the level from its arrival until that of the next.
    """
    first_s, last_s = np.reshape(spans_s, (-1, 2)).T
    return highest_between(history.known_s, values, first_s, last_s, 0)


def issued_by_day(history: GaugeHistory, values: NDArray) -> NDArray:
    """Give the highest value that was in force on each day of a daily history."""
    days_s = history.calendar.starts_s(*history.revisions.day[[0, -1]].tolist())
    return highest_issued(history, values, np.column_stack([days_s[:-1], days_s[1:] - 1]))
