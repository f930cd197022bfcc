"""Sums and maxima over the periods that lead up to each revision.

Each loop keeps the totals as last revised in an array by `position`, so that a window sees what
was known when its revision was written. The period before is `stride` positions back.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.core.compiled import compiled

Whole = NDArray[np.int32]
Values = NDArray[np.float64]

WEIGHT_SCALE = 2**30
EVENT_GAP_DAYS = 4  # CTRL-T's cold-season dry spell, the longer of its two
EVENT_DRY_UM = 1_000


class Totals(NamedTuple):
    """For each revision, the total of a period that ends with its step."""

    position: Whole
    amount: Whole
    stride: int  # how many steps make the period


@compiled(error_model="numpy")
def window_total(
    position: Whole, amount: Whole, stride: int, count: int, skip: int, unit: int
) -> Values:
    """Sum `amount` exactly over `count` periods that end `skip` ago, and divide by `unit`."""
    reach = (count + skip) * stride
    running = np.zeros(position.max() + reach + 1, np.int64)
    totals = np.empty(len(position))
    for revision in range(len(position)):
        end = position[revision] + reach
        running[end] = running[end - stride] + amount[revision]
        totals[revision] = (running[end - skip * stride] - running[end - reach]) / unit
    return totals


@compiled()
def window_maximum(position: Whole, amount: Whole, stride: int, count: int) -> Values:
    """Find the greatest `amount` of the last `count` periods."""
    reach = (count - 1) * stride
    record = np.zeros(position.max() + reach + 1, np.int32)
    maxima = np.empty(len(position))
    for revision in range(len(position)):
        first, greatest = position[revision], amount[revision]
        record[first + reach] = greatest
        for earlier in range(first, first + reach, stride):
            greatest = max(greatest, record[earlier])
        maxima[revision] = greatest
    return maxima


@compiled()
def decayed_total(position: Whole, amount: Whole, stride: int, count: int, keep: float) -> Values:
    """Sum `count` periods, each weighing `keep` times the next, to the nearest whole unit."""
    reach, last_weight = count * stride, keep**count
    record = np.zeros(position.max() + reach + 1, np.int32)
    running, totals = np.zeros(len(record)), np.empty(len(position))
    for revision in range(len(position)):
        end = position[revision] + reach
        record[end] = amount[revision]
        total = record[end] + keep * running[end - stride] - last_weight * record[end - reach]
        running[end] = total if total > 1e-10 else 0.0  # as subnormal numbers are slow
        totals[revision] = np.rint(running[end])
    return totals


def weighted_total(position: Whole, amount: Whole, stride: int, weights: Values) -> Values:
    """Sum each period's amount times its weight, the newest first, to the nearest whole unit."""
    whole_weights = np.rint(weights[::-1] * WEIGHT_SCALE).astype(np.int64)
    return np.rint(_dot(position, amount, stride, whole_weights) / WEIGHT_SCALE)


@compiled()
def _dot(
    position: Whole, amount: Whole, stride: int, oldest_first: NDArray[np.int64]
) -> NDArray[np.int64]:
    reach = (len(oldest_first) - 1) * stride
    record = np.zeros(position.max() + reach + 1, np.int32)
    totals = np.zeros(len(position), np.int64)
    for revision in range(len(position)):
        first = position[revision]
        record[first + reach] = amount[revision]
        for period in range(len(oldest_first)):
            totals[revision] += record[first + period * stride] * oldest_first[period]
    return totals


@compiled()
def worst_event(position: Whole, rain_um: Whole, stride: int, weights: Values) -> Values:
    """Find the largest total of the last N days times `weights[N - 1]`, within the event."""
    record = np.zeros(position.max() + 1, np.int32)
    worst = np.zeros(len(position))
    for revision in range(len(position)):
        newest = position[revision]
        record[newest] = rain_um[revision]
        total_um = dry_days = 0
        for back in range(min(len(weights), newest // stride + 1)):
            day_um = record[newest - back * stride]
            dry_days = dry_days + 1 if day_um < EVENT_DRY_UM else 0
            if dry_days == EVENT_GAP_DAYS:
                break
            total_um += day_um
            worst[revision] = max(worst[revision], total_um * weights[back])
    return worst


@compiled()
def steps_unavailable(position: Whole, unavailable: NDArray[np.bool_], never: int) -> Whole:
    """Count the steps in a row, up to each revision's, at which something was unavailable.

    The time before the record begins counts as `never` such steps.
    """
    run = np.full(position.max() + 2, never, np.int32)
    steps = np.empty(len(position), np.int32)
    for revision in range(len(position)):
        steps[revision] = run[position[revision]] + 1 if unavailable[revision] else 0
        run[position[revision] + 1] = steps[revision]
    return steps
