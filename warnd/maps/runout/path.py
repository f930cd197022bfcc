"""The line that debris takes, from the crown of its source downhill.

Water's cell-to-cell routes zigzag, which adds up to 8% to a distance, and turn at will on flat
ground. So the path is traced in any direction, and keeps its heading where nothing turns it.
"""

from typing import NamedTuple

import numpy as np
import shapely

from warnd.maps.runout.ground import LocalDem

# Debris overruns anything narrower than this, such as a ditch.
SHORTEST_STEP_M = 10.0
TURNS = np.radians(np.arange(-60, 61, 2.5))
# The gradient that a turn through a right angle must gain.
INERTIA = 0.05
HIGHEST_CLIMB_M = 2.0
# The width gained on each side for each metre travelled.
SPREAD = 0.1


class Track(NamedTuple):
    """The line that debris follows, and whether the DEM ends before the line should."""

    line: shapely.LineString
    leaves_dem: bool

    def points(self, distances_m: np.ndarray) -> np.ndarray:
        """Give the points at these distances along the line."""
        corners = shapely.get_coordinates(self.line)
        along_m = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
        return np.column_stack([np.interp(distances_m, along_m, axis) for axis in corners.T])

    def corridor(self, length_m: float, width_m: float) -> shapely.Geometry:
        """Give the strip along the first `length_m`, square at both ends and widening."""
        length_m = min(length_m, self.line.length)
        distances_m = np.linspace(0, length_m, int(2 * length_m / SHORTEST_STEP_M) + 2)
        points = self.points(distances_m)
        ahead = np.gradient(points, axis=0)
        sideways = ahead[:, ::-1] * [1, -1] / np.hypot(*ahead.T)[:, None]
        sideways *= (width_m / 2 + SPREAD * distances_m)[:, None]
        sections = np.stack([points - sideways, points + sideways], axis=1)
        corners = np.concatenate([sections[:-1], sections[1:]], axis=1)
        strip = shapely.union_all(shapely.convex_hull(shapely.multipoints(corners)))
        # Tight bends leave slivers of holes.
        outlines = shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(strip)))
        return shapely.union_all(outlines).simplify(0.05)


def trace(ground: LocalDem, crown: np.ndarray, centre: np.ndarray, longest_m: float) -> Track:
    """Trace a path from the crown straight to the source's centre, and on to the lowest ground."""
    step_m = max(ground.cell_m, SHORTEST_STEP_M)
    points, lost = np.array([crown, centre]), False
    while not lost and shapely.LineString(points).length < longest_m:
        ahead = _step(ground, points, step_m)
        if ahead is None:
            break
        points = np.vstack([points, ahead])
        heights_m = ground.elevation_m(points[1:])
        circling = (np.hypot(*(points[:-3] - ahead).T) < 0.7 * step_m).any()
        if circling or heights_m[-1] > heights_m.min() + HIGHEST_CLIMB_M:
            # Caught in a hollow: go back to its lowest point, and leave it as water would.
            lowest = len(heights_m) - int(np.argmin(heights_m[::-1]))
            way_out, lost = ground.way_out(points[lowest])
            route = shapely.LineString([points[lowest], *way_out]).simplify(ground.cell_m)
            points = np.vstack([points[:lowest], route.coords])
    line = shapely.LineString(points)
    return Track(line, leaves_dem=line.length < longest_m)


def _step(ground: LocalDem, points: np.ndarray, step_m: float) -> np.ndarray | None:
    """The next point, or None if the way down lies where the DEM has nothing."""
    headings = np.arctan2(*(points[-1] - points[-2])[::-1]) + TURNS
    ahead = points[-1] + step_m * np.column_stack([np.cos(headings), np.sin(headings)])
    cost = ground.elevation_m(ahead) + INERTIA * step_m * (1 - np.cos(TURNS))
    best = int(np.argmin(np.nan_to_num(cost, nan=np.inf)))
    return None if np.isnan(cost[max(best - 1, 0) : best + 2]).any() else ahead[best]
