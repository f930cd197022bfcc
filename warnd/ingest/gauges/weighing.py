"""Tell rain from the noise, daily swing and evaporation in a weighing gauge's total."""

import numpy as np
from numpy.typing import NDArray

from warnd.core.units import DAY_S, MINUTE_S
from warnd.ingest.tables.clocks import Seconds

_LONGEST_LULL_S = 30 * MINUTE_S


def rain_above_noise(
    at_s: Seconds, level_um: NDArray[np.float64], noise_um: float
) -> NDArray[np.float64]:
    """Give the rain that each row adds to a level that wanders by up to `noise_um`.

    Rain begins when the level stands more than that above what has been counted. The whole rise
    then counts, and so does each further one until a lull. After a dry day, counting starts from
    that day's mean level if it is lower, as water has evaporated.
    """
    rain_um, times_s = np.zeros(at_s.size), at_s.tolist()
    rows, day_starts = np.arange(at_s.size), np.searchsorted(at_s, at_s - DAY_S, "right")
    summed_um = np.concatenate(([0], np.cumsum(level_um)))
    means_um = np.rint((summed_um[1:] - summed_um[day_starts]) / (rows + 1 - day_starts)).tolist()
    counted_um, rained_s = level_um[0], times_s[0] - _LONGEST_LULL_S - 1
    for row, now_um in enumerate(level_um.tolist()):
        dry_s = times_s[row] - rained_s
        if now_um - counted_um > (noise_um if dry_s > _LONGEST_LULL_S else 0):
            rain_um[row], counted_um, rained_s = now_um - counted_um, now_um, times_s[row]
        elif dry_s > DAY_S + _LONGEST_LULL_S:
            counted_um = min(counted_um, means_um[row])
    return rain_um
