"""`Revisions`: the rain of one site or many, step by step, in the order in which it became known.

A *step* is a day or, at a site with sub-daily rain, an hour or a part of one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warnd.core.units import DAY_S, HOUR_S
from warnd.engine.windows import Totals, Values, Whole, window_total

__all__ = ["Revisions", "Values", "Whole"]


@dataclass(frozen=True)
class Revisions:
    """A flat list of revisions, each of which gives the rain of one step at one site.

    The past of a revision is the latest earlier revision of each step before it. Here day 1 is
    first taken as dry, and then its 40 mm arrive late::

        position     0    1    2    1    2
        rain, mm    10    0    5   40    5
        3-day rain  10   10   15   50   55

    A plain record runs 0, 1, 2, 3, and the next site starts again from 0. One pass over the list
    thus scores every site as it stood at every moment.
    """

    step_s: int
    position: Whole  # steps since the site's record began; those before it are dry
    day: Whole  # days since 1970
    rain_um: Whole
    timed: NDArray[np.bool_]  # sub-daily readings show when the rain fell
    given: Mapping[str, Values] = field(default_factory=dict)  # what rain cannot tell

    def __len__(self) -> int:
        return len(self.position)

    @property
    def steps_a_day(self) -> int:
        """How many steps make 24 hours."""
        return DAY_S // self.step_s

    @cached_property
    def days(self) -> Totals:
        """The rain of the 24 hours that end with each revision's step, in micrometres."""
        return self.totals(DAY_S)

    @cached_property
    def hours(self) -> Totals:
        """The rain of the hour that ends with each revision's sub-daily step, in micrometres."""
        return self.totals(HOUR_S)

    def totals(self, length_s: int) -> Totals:
        """Total the rain of a period that ends with each revision's step, in micrometres."""
        steps, count = Totals(self.position, self.rain_um, 1), length_s // self.step_s
        if count == 1:
            return steps
        return Totals(self.position, window_total(*steps, count, 0, 1).astype(np.int32), count)

    def taken(self, index: NDArray | slice) -> Self:
        """Pick some of the revisions."""
        columns = self.position[index], self.day[index], self.rain_um[index], self.timed[index]
        given = {name: values[index] for name, values in self.given.items()}
        return type(self)(self.step_s, *columns, given)

    @classmethod
    def of(
        cls,
        rain_um: ArrayLike,
        first_day: ArrayLike = 0,
        given: Mapping[str, ArrayLike] | None = None,
        step_s: int = DAY_S,
    ) -> Self:
        """Make revisions from a sites x steps array; reshape any result to get that layout.

        `first_day` is one day or one for each site, and each of `given` is broadcast to the array.
        """
        rain = np.atleast_2d(np.asarray(rain_um, np.int32))
        position = np.arange(rain.shape[1])

        def flat(values: ArrayLike, kind: type) -> NDArray:
            return np.broadcast_to(np.asarray(values, kind), rain.shape).flatten()

        return cls(
            step_s,
            flat(position, np.int32),
            flat(np.reshape(first_day, (-1, 1)) + position * step_s // DAY_S, np.int32),
            flat(rain, np.int32),
            flat(step_s < DAY_S, np.bool_),
            {name: flat(values, np.float64) for name, values in (given or {}).items()},
        )

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """Put the revisions of sites with one step after one another, to be scored in one pass."""
        if len(parts) == 1:
            return parts[0]

        def given(part: Self, name: str) -> Values:
            return part.given[name] if name in part.given else np.full(len(part), np.nan)

        names = {name for part in parts for name in part.given}
        return cls(
            parts[0].step_s,
            np.concatenate([part.position for part in parts]),
            np.concatenate([part.day for part in parts]),
            np.concatenate([part.rain_um for part in parts]),
            np.concatenate([part.timed for part in parts]),
            {name: np.concatenate([given(part, name) for part in parts]) for name in names},
        )
