"""Which gauges lie near a point, and how much each says about the rain there."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warnd.core.geography import distance_km

MOST_GAUGES = 8
FARTHEST_KM = 50
MAIN_SHARE = 0.1  # of a site's rain: alerts name a gauge that has this much, and tell of its faults

# Chosen on five daily networks: see docs/validation/nearby.md.
_VARIOGRAM_POWER = 0.8
_INVERSE_DISTANCE_SHARE = 0.2
_SAME_PLACE_KM = 0.05
_POINTS_AT_ONCE = 1_000


class Neighbours(NamedTuple):
    """The gauges near some points. Each array has a row for each point, nearest gauge first."""

    gauge: NDArray[np.int64]  # its place in the list of gauges
    km: NDArray[np.float64]
    weight: NDArray[np.float64]  # 0 beyond FARTHEST_KM; the rest of a row adds up to 1


def find_neighbours(points: ArrayLike, gauges: ArrayLike, most: int = MOST_GAUGES) -> Neighbours:
    """Find and weigh the gauges nearest to each point. Both are rows of latitude and longitude.

    These are the weights when all have reported. For any other time, see `shares_of`.
    """
    points, (lats, lons) = np.reshape(points, (-1, 2)), np.reshape(gauges, (-1, 2)).T
    parts = []
    for some in np.split(points, range(_POINTS_AT_ONCE, len(points), _POINTS_AT_ONCE)):
        km = distance_km(some[:, 1:], some[:, :1], lons, lats)
        near = np.argsort(km, axis=1, kind="stable")[:, :most]
        km = np.take_along_axis(km, near, axis=1)
        rows, columns = near[:, :, None], near[:, None, :]
        apart_km = distance_km(lons[rows], lats[rows], lons[columns], lats[columns])
        parts.append((near, km, _weights(km, apart_km)))
    return Neighbours(*map(np.concatenate, zip(*parts, strict=True)))


def shares_of(weight: ArrayLike, km: ArrayLike, reporting: ArrayLike) -> NDArray[np.float64]:
    """Give each gauge's part in a point's rain, when only some have reported.

    The weight of the rest goes to those by closeness. The last axis runs over the gauges.
    """
    kept = np.multiply(weight, reporting)
    spare = 1 - kept.sum(axis=-1, keepdims=True)
    return kept + spare * _to_one(closeness(km) * (kept > 0))


def closeness(km: ArrayLike) -> NDArray[np.float64]:
    """Give the inverse of each distance squared."""
    return np.maximum(km, _SAME_PLACE_KM) ** -2.0


def _weights(km: NDArray[np.float64], apart_km: NDArray[np.float64]) -> NDArray[np.float64]:
    """Weigh by ordinary kriging, under which gauges that stand together share one voice.

    Negative weights are dropped, so that more rain at a gauge never means less at the point. A
    share goes by closeness alone, so that a gauge behind another still counts.
    """
    in_reach, itself = km <= FARTHEST_KM, np.eye(km.shape[1])
    variogram = np.maximum(apart_km, _SAME_PLACE_KM) ** _VARIOGRAM_POWER * (1 - itself)
    system = np.where(in_reach[:, :, None] & in_reach[:, None, :], variogram, itself)
    system = np.pad(system, ((0, 0), (0, 1), (0, 1)))
    system[:, -1, :-1] = system[:, :-1, -1] = in_reach  # the weights add up to 1
    system[:, -1, -1] = ~in_reach.any(axis=1)
    wanted = np.column_stack([km**_VARIOGRAM_POWER * in_reach, np.ones(len(km))])
    kriged = np.linalg.solve(system, wanted[:, :, None])[:, :-1, 0].clip(0)
    share = _INVERSE_DISTANCE_SHARE
    return (1 - share) * _to_one(kriged) + share * _to_one(in_reach * closeness(km))


def _to_one(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    totals = weights.sum(axis=-1, keepdims=True)
    return weights / np.where(totals > 0, totals, 1)
