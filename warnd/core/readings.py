"""A reading: one value of one source, over one period."""

from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warnd.core.units import DAY_S, SHORTEST_DAY_S


class Quality(IntEnum):
    """How far a reading's value can be trusted."""

    PASSED_OVER = -1  # counts: it is interpolated, without a gauge that seems blocked. Never stored
    GOOD = 0
    DOUBTFUL = 1  # counts, and the alert says that it is doubtful
    IMPOSSIBLE = 2  # kept for the record, and counts as missing
    MISSING = 3  # the source says that it has no value here


READING = np.dtype(
    [
        ("start_s", "<i8"),
        ("arrived_s", "<i8"),
        ("length_s", "<i4"),
        ("value", "<i4"),  # rain in micrometres; other quantities in millionths of their unit
        ("arrival", "<i4"),  # the id of the file or granule's arrival, in order of storing
        ("rank", "i1"),  # a reading replaces an earlier one of its period, unless that outranks it
        ("quality", "i1"),
        ("imported", "?"),  # loaded as history, not seen as it came
    ],
    align=True,
)
Readings = NDArray[np.void]

INHERITED_RANK = 50  # of rain that a site keeps from a former source; never stored
INHERITED_FALLBACK_RANK = 51  # the same, if it stood in for the best of those sources
OPERATOR_RANK = 100
CLEARING_RANK = 127  # of a blank that wipes its period, ranks and all, to undo a correction


def make_readings(
    start_s: ArrayLike,
    length_s: ArrayLike,
    value: ArrayLike,
    rank: ArrayLike = 0,
    quality: ArrayLike = Quality.GOOD,
) -> Readings:
    """Make readings as a feed gives them; the store adds the fields of their arrival."""
    readings = np.zeros(np.size(start_s), READING)
    readings["start_s"], readings["length_s"], readings["value"] = start_s, length_s, value
    readings["rank"], readings["quality"] = rank, quality
    return readings


def ends_s(readings: Readings) -> NDArray[np.int64]:
    """Give the instant at which each reading's period ends."""
    return readings["start_s"] + readings["length_s"]


def usual_length_s(readings: Readings) -> int:
    """Give the median period of the newest readings, up to a day."""
    lengths_s = np.sort(readings["length_s"][-25:])
    usual_s = int(lengths_s[(len(lengths_s) - 1) // 2]) if len(readings) else DAY_S
    return usual_s if usual_s < SHORTEST_DAY_S else DAY_S


def usable(readings: Readings) -> NDArray[np.bool_]:
    """Mark the readings that have a value that counts: the good and the doubtful."""
    return readings["quality"] <= Quality.DOUBTFUL
