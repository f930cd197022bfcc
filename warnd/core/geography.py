"""Distances over the Earth."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

EARTH_RADIUS_KM = 6371.0088
KM_PER_DEGREE = 111.2  # along a meridian


def distance_km(
    lon: ArrayLike, lat: ArrayLike, lons: ArrayLike, lats: ArrayLike
) -> NDArray[np.float64]:
    """Measure the great circle from one point to each of several, by the haversine formula."""
    north, east = np.radians(np.subtract(lats, lat)), np.radians(np.subtract(lons, lon))
    across = np.cos(np.radians(lat)) * np.cos(np.radians(lats)) * np.sin(east / 2) ** 2
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(np.sin(north / 2) ** 2 + across, 1)))
