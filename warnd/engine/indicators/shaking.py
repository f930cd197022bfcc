"""Shaking as rules see it, as known at any time.

`pgv` is the peak ground velocity at the site in cm/s, from the USGS's ShakeMap; 0 with no
earthquake. `days_since_shaking` is the whole days from the earthquake to the step's end; infinite
with none.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from warnd.core.earthquakes import Shock
from warnd.core.units import DAY_S

FELT_CM_S = 2.0  # weaker shaking is not recorded for the rules
DAMAGING_CM_S = 10.0  # about intensity VI
HALF_LIFE_DAYS = 180.0
FADED_CM_S = 5.0


class Shaking:
    """A site's earthquakes. Both indicators describe the one that matters most that day.

    That is the one with the highest PGV once each is halved for every `HALF_LIFE_DAYS` of its age,
    so that a small aftershock never hides the main shock, nor an old earthquake a new one.
    A later, lesser shock that is damaging in itself restarts the count of days. And `pgv` stays
    that of a stronger shock until it has faded, or a second earthquake could undo the first.
    """

    names = ("pgv", "days_since_shaking")

    def __init__(self, shocks: Iterable[Shock] = ()) -> None:
        self._shocks = sorted(shocks, key=lambda shock: shock.known_s)
        self.changes_s = np.unique(np.array([s.known_s for s in self._shocks], np.int64))
        self._in_force = self._spans()

    def values(
        self, name: str, step_end_s: NDArray[np.int64], known_s: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        """Give an indicator for the steps ending at `step_end_s`, as known at `known_s`."""
        step_end_s, known_s = np.broadcast_arrays(step_end_s, known_s)
        values = np.full(step_end_s.shape, 0.0 if name == "pgv" else np.inf)
        floor, ceiling = np.zeros(step_end_s.shape), np.full(step_end_s.shape, np.inf)
        for shock, until_s in self._in_force:
            counts = (shock.known_s <= known_s) & (known_s < until_s) & (shock.time_s < step_end_s)
            whole_days = (step_end_s[counts] - 1 - shock.time_s) // DAY_S
            values[counts] = shock.pgv_cm_s if name == "pgv" else whole_days
            if name == "pgv":
                unfaded = counts & (step_end_s <= _fades_s(shock))
                floor[unfaded] = np.maximum(floor[unfaded], shock.pgv_cm_s)
            elif shock.pgv_cm_s >= DAMAGING_CM_S:
                ceiling[counts] = np.minimum(ceiling[counts], whole_days)
        return np.clip(values, floor, ceiling)

    def describe(self, name: str, known_s: int) -> tuple[str, int] | None:
        """Name the earthquake behind an indicator, and its time."""
        known = [shock for shock, until_s in self._in_force if shock.known_s <= known_s < until_s]
        unfaded = [shock for shock in known if name == "pgv" and known_s <= _fades_s(shock)]
        shock = max(known[-1:] + unfaded, key=lambda each: each.pgv_cm_s, default=None)
        return (shock.source, shock.time_s) if shock else None

    def _spans(self) -> list[tuple[Shock, float]]:
        """Each felt shock and when it was revised, the one that matters most last."""
        revised_s: dict[int, float] = {}
        spans = []
        for shock in reversed(self._shocks):
            if shock.pgv_cm_s >= FELT_CM_S:
                spans.append((shock, revised_s.get(shock.event, np.inf)))
            revised_s[shock.event] = shock.known_s
        return sorted(spans, key=lambda span: _weight(span[0]))


def _fades_s(shock: Shock) -> float:
    """Say when a shock's PGV, halved every `HALF_LIFE_DAYS`, falls to `FADED_CM_S`."""
    return shock.time_s + np.log2(shock.pgv_cm_s / FADED_CM_S) * HALF_LIFE_DAYS * DAY_S


def _weight(shock: Shock) -> float:
    """Rank a shock by its faded PGV. All fade at one rate, so the order never changes."""
    return np.log2(shock.pgv_cm_s) + shock.time_s / (HALF_LIFE_DAYS * DAY_S)
