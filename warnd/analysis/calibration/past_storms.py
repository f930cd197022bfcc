"""Counting how many past storms of each strength brought landslides, for alerts to quote."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.engine.revisions import Values
from warnd.engine.rules.expressions import Truth

FEWEST_STORMS = 5  # a count of fewer says little, and "0 of 1" would reassure falsely
_MOST_ROWS = 200


class ScoredDays(NamedTuple):
    """One gauge's unbroken run of days. Each array has one value a day."""

    dates: NDArray[np.datetime64]
    highest: Values  # of the pack's score
    landslide: Truth
    reported: Truth  # its rain is known, and the inventory covers it


def count_past_storms(
    score: str, gauges: Sequence[ScoredDays], cutoff: float
) -> dict[str, Any] | None:
    """Give a pack's `past_storms`, pooled over some gauges; None if there is too little to count.

    A storm is a run of days on which the score reached `cutoff`, with the day after each. Its
    strength is its highest score.
    """
    storms = np.array([storm for days in gauges for storm in _storms(days, cutoff)]).reshape(-1, 2)
    if len(storms) < FEWEST_STORMS or not any(days.landslide.any() for days in gauges):
        return None
    storms = storms[np.argsort(-storms[:, 0])]
    peaks, with_landslides = storms[:, 0], np.cumsum(storms[:, 1])
    ranks = np.geomspace(FEWEST_STORMS, len(storms), _MOST_ROWS).round().astype(int)
    # Storms that tie are counted together.
    ranks = np.unique(np.searchsorted(-peaks, -peaks[ranks - 1], "right"))
    dates = np.concatenate([days.dates[days.reported] for days in gauges])
    return {
        "score": score,
        "since": dates.min().item(),
        "until": dates.max().item(),
        "counts": [[float(peaks[n - 1]), int(n), int(with_landslides[n - 1])] for n in ranks],
    }


def _storms(days: ScoredDays, cutoff: float) -> list[tuple[float, bool]]:
    """List each storm's highest score, and whether it brought a landslide."""
    highest = np.where(days.reported & (days.highest >= cutoff), days.highest, 0)
    stormy = np.convolve(highest > 0, [True, True])[: len(highest)]
    edges = np.flatnonzero(np.diff(stormy, prepend=False, append=False)).reshape(-1, 2)
    return [(round(highest[a:b].max(), 1), any(days.landslide[a:b])) for a, b in edges]
