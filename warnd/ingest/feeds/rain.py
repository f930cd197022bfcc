"""Readings from the depths of rain that a service gives."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warnd.core.rain_limits import judge_rain
from warnd.core.readings import Readings, make_readings
from warnd.core.units import UM_PER_MM

_MAX_UM = np.iinfo(np.int32).max


def rain_readings(
    start_s: ArrayLike, length_s: ArrayLike, depth_mm: NDArray[np.float64], rank: int = 0
) -> tuple[Readings, NDArray[np.bool_]]:
    """Turn depths of rain into readings, and mark those that hold a value.

    A depth that is negative, as a fill value is, or NaN holds none.
    """
    valid = depth_mm >= 0
    depth_um = np.rint(np.minimum(np.where(valid, depth_mm, 0) * UM_PER_MM, _MAX_UM))
    starts_s = np.broadcast_to(start_s, depth_mm.shape)
    return make_readings(starts_s, length_s, depth_um, rank, judge_rain(length_s, depth_um)), valid
