"""Indicators that do not come from rain: soil moisture, shaking and susceptibility."""

from collections.abc import Collection
from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class GroundConditions(Protocol):
    """What was known of one site's ground, at any time."""

    @property
    def names(self) -> Collection[str]:
        """The indicators that it supplies."""

    @property
    def changes_s(self) -> NDArray[np.int64]:
        """The instants at which something new became known."""

    def values(
        self, name: str, step_end_s: NDArray[np.int64], known_s: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        """Give an indicator for the steps ending at `step_end_s`, as known at `known_s`.

        NaN is unavailable. A value may depend on `known_s` only through `changes_s`; its age is
        measured from the step's end.
        """

    def describe(self, name: str, known_s: int) -> tuple[str, int] | None:
        """Name an indicator's source and the instant that it describes, for alerts."""
