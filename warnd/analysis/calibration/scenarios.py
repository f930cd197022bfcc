"""The scenarios of a calibrated pack: far from its cut-offs, so that only a slip breaks them."""

from datetime import date
from typing import Any

import numpy as np

from warnd.analysis.calibration.formulas import Formulas, score_storms
from warnd.core.times import day_number

BURSTS_MM = np.unique(np.geomspace(1, 5_000, 100).round())
EXTREME = 4  # times the warning's cut-off
_START = date(2001, 1, 1)


def make_scenarios(formulas: Formulas, warning: float, rolls: bool) -> list[dict[str, Any]]:
    """Make a scenario of drizzle, and one of an extreme storm, by the hour if the sites roll."""
    scores = score_storms(formulas, BURSTS_MM[:, None], day_number(_START) + 1, rolls)[:, 0]
    keys: dict[str, Any] = {"start": _START} | ({"step": "1h"} if rolls else {})

    def scenario(name: str, rain_mm: float, level: str) -> dict[str, Any]:
        return {"name": name, **keys, "rain_mm": [0, int(rain_mm)], "levels": ["normal", level]}

    extreme_mm = BURSTS_MM[scores >= min(EXTREME * warning, scores[-1])][0]
    return [
        scenario("drizzle on dry ground", 1, "normal"),
        scenario("an extreme storm on dry ground", extreme_mm, "warning"),
    ]
