"""Which of a file's readings are new, given what is stored."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.core.readings import Quality, Readings, ends_s, usable
from warnd.core.times import LONG_AGO_S
from warnd.engine.series.availability import overlapping

_MINUTES_IN_KEY = 2**21  # four years, longer than any period


class RelatedArrivals(NamedTuple):
    """The stored arrivals that bear on a file's readings."""

    own: list[int]  # earlier versions of the same file
    newer: list[int]  # files, and versions of this one, that were written after it


def new_readings_among(
    offered: Readings,
    stored: Readings,
    related: Callable[[], RelatedArrivals],
    typed: NDArray[np.bool_],
    copied: bool = False,
    summed: bool = False,
    only_tips: bool = False,
) -> Readings:
    """Pick the offered readings that say something new. A blank says nothing.

    `typed` marks the stored readings that officers entered. The offer is weighed against the
    source's own readings only, so a value that an officer has corrected is no news when repeated.
    `copied` says that the offer is a gauge's table, which may be an old copy; `summed`, that its
    periods come from tips or totals, so that the first, the last and the doubtful may lack rain;
    `only_tips`, that its dry periods have no rows, so that a lost row looks like one.
    """
    with_blanks, offered = offered, offered.compress(offered["quality"] != Quality.MISSING)
    measured = stored.compress(~typed) if typed.any() else stored
    if not (len(measured) and len(offered)):
        return offered
    keys, current = current_versions(measured)
    offered_keys = period_keys(offered)
    place = np.minimum(np.searchsorted(keys, offered_keys), len(keys) - 1)
    seen, there = keys[place] == offered_keys, current.take(place)
    same = seen & (there["value"] == offered["value"]) & (there["quality"] == offered["quality"])
    current = current.compress(usable(current))
    disputed = ~same & (overlapping(offered, current) if copied else seen & usable(there))
    if not disputed.any():
        return offered.compress(~same)

    own, newer = related()
    replacing = disputed & seen & usable(there)
    from_own, from_newer = np.isin(there["arrival"], own), np.isin(there["arrival"], newer)
    said = newest_versions(measured.compress(np.isin(measured["arrival"], own)))
    said_before = among(offered, measured)
    # The file written last has the last word, but one that merely grows does not bring back an
    # old value of its own that another has since corrected.
    outdated = replacing & np.where(
        from_own, from_newer & said_before, from_newer | among(offered, said)
    )
    if typed.any():
        outdated |= said_before & overlapping(offered, stored.compress(typed))
    if copied:
        incomplete = _maybe_incomplete(
            offered, same, measured, current, RelatedArrivals(own, newer)
        )
        own_now = current.compress(np.isin(current["arrival"], own))
        lost = own_now.compress(~overlapping(own_now, with_blanks))
        incomplete |= _before_lost_rows(offered, lost, said_before)
        incomplete |= only_tips & (offered["value"] == 0)
        incomplete[[0, -1]] |= summed and len(offered) > 1
        incomplete |= summed & (offered["quality"] == Quality.DOUBTFUL)
        doubted = np.flatnonzero(disputed & incomplete)
        outdated[doubted] |= offered["value"][doubted] < _rain_um(current, offered[doubted])
    return offered.compress(~same & ~outdated)


def _maybe_incomplete(
    offered: Readings,
    same: NDArray[np.bool_],
    measured: Readings,
    current: Readings,
    related: RelatedArrivals,
) -> NDArray[np.bool_]:
    """Which of a table's readings may be older than those stored, and so may take no rain back."""
    later = current["start_s"] >= ends_s(offered).max()
    own = np.isin(current["arrival"], related.own)
    newer = current.compress(np.isin(current["arrival"], related.newer))
    incomplete = overlapping(offered, newer) | (own & later).any()
    # Under any name and date, the last row of a copy may be a total so far.
    unfinished = measured.compress(measured["arrived_s"] < ends_s(measured))
    is_another = not overlapping(offered[-1:], current.compress(own))[0]
    stops_short = is_another and later.any() and len(offered) > 1 and same[:-1].all()
    incomplete[-1] |= stops_short or among(offered[-1:], unfinished)[0]
    return incomplete


def _before_lost_rows(
    offered: Readings, lost: Readings, said_before: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Which readings may be those of an old copy, or a cut one, that its logger has added to.

    They lie before rows that the table has `lost`. An old copy goes back to values that it gave
    before, and a cut may have shortened the last row above it.
    """
    is_earlier = offered["start_s"] < lost["start_s"].max(initial=LONG_AGO_S)
    return is_earlier & (said_before | np.isin(ends_s(offered), lost["start_s"]))


def _rain_um(readings: Readings, periods: Readings) -> NDArray[np.int64]:
    """For each period, the whole rain of those readings, in order of start, that it touches."""
    so_far_um = np.append(0, readings["value"].cumsum(dtype=np.int64))
    first = np.searchsorted(np.maximum.accumulate(ends_s(readings)), periods["start_s"], "right")
    return so_far_um[np.searchsorted(readings["start_s"], ends_s(periods))] - so_far_um[first]


def among(readings: Readings, others: Readings) -> NDArray[np.bool_]:
    """Mark the readings that have the period, rank and value of one of the others."""
    keys, other_keys = period_keys(readings), period_keys(others)
    place = np.unique(np.concatenate([keys, other_keys]), return_inverse=True)[1]
    marks = place * 2**32 + np.concatenate([readings["value"], others["value"]])
    return np.isin(marks[: len(keys)], marks[len(keys) :])


def newest_versions(stored: Readings) -> Readings:
    """Pick the newest reading of each period and rank, still in order of arrival."""
    _, from_end = np.unique(period_keys(stored)[::-1], return_index=True)
    return stored.take(np.sort(len(stored) - 1 - from_end))


def current_versions(stored: Readings) -> tuple[NDArray[np.int64], Readings]:
    """Return the sorted keys of the stored periods, and the newest reading of each."""
    keys, from_end = np.unique(period_keys(stored)[::-1], return_index=True)
    return keys, stored.take(len(stored) - 1 - from_end)


def period_keys(readings: Readings) -> NDArray[np.int64]:
    """Give each reading a number that stands for its period and rank."""
    period = readings["start_s"] // 60 * _MINUTES_IN_KEY + readings["length_s"] // 60
    return period * 128 + readings["rank"]
