"""The three tanks of the soil water index, with the outlets of Okada and others (2001)."""

import numpy as np

from warnd.core.compiled import compiled
from warnd.core.units import HOUR_S, MINUTE_S, UM_PER_MM
from warnd.engine.windows import Values, Whole

TANK_STEP_S = 10 * MINUTE_S
# The slowest tank loses 21% a day, so by now under a nanometre of any storm is left.
MEMORY_DAYS = 120

Tanks = tuple[float, float, float]


@compiled(forceinline=True)
def rain_on_tanks(tanks_mm: Tanks, rain_mm: float, duration_s: int) -> Tanks:
    """Add the rain of up to ten minutes, and let each tank drain for that long."""
    top, middle, bottom = tanks_mm
    duration_h = duration_s / HOUR_S
    top_out = 0.12 * top + 0.10 * max(top - 15, 0.0) + 0.15 * max(top - 60, 0.0)
    middle_out = 0.05 * middle + 0.05 * max(middle - 15, 0.0)
    bottom_out = 0.01 * bottom + 0.01 * max(bottom - 15, 0.0)
    return (
        top + rain_mm - duration_h * top_out,
        middle + duration_h * (0.12 * top - middle_out),
        bottom + duration_h * (0.05 * middle - bottom_out),
    )


@compiled(error_model="numpy")
def water_in_tanks_um(position: Whole, rain_um: Whole, step_s: int) -> Values:
    """Give the water at the end of each step, whose rain falls evenly.

    The tanks move on every ten minutes whatever the step, so a shorter one changes no value.
    """
    # Before each step: the tanks as they last moved on, and the rain that has fallen since.
    before_mm = np.zeros((position.max() + 2, 4))
    water_um = np.empty(len(position))
    for revision in range(len(position)):
        step, rate_mm_s = position[revision], rain_um[revision] / UM_PER_MM / step_s
        tanks_mm = before_mm[step, 0], before_mm[step, 1], before_mm[step, 2]
        since_s, since_mm = step * step_s % TANK_STEP_S, before_mm[step, 3]
        moves, left_s = divmod(since_s + step_s, TANK_STEP_S)
        for _ in range(moves):
            since_mm += rate_mm_s * (TANK_STEP_S - since_s)
            tanks_mm, since_s, since_mm = rain_on_tanks(tanks_mm, since_mm, TANK_STEP_S), 0, 0.0
        before_mm[step + 1, 3] = since_mm = since_mm + rate_mm_s * (left_s - since_s)
        for tank in range(3):  # water too little to matter is dropped, as subnormals are slow
            before_mm[step + 1, tank] = tanks_mm[tank] if tanks_mm[tank] > 1e-30 else 0.0
        top, middle, bottom = rain_on_tanks(tanks_mm, since_mm, left_s)
        water_um[revision] = np.rint((top + middle + bottom) * UM_PER_MM)
    return water_um
