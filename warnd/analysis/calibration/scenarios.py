"""The scenarios of a calibrated pack, which catch a later slip in editing it."""

from typing import Any

import numpy as np

from warnd.analysis.calibration.formulas import HOLD_HOURS, Formulas, score_storms, scoring_pack
from warnd.analysis.calibration.history import GaugeHistory
from warnd.core.levels import Level
from warnd.core.times import date_of
from warnd.core.units import HOUR_S, UM_PER_MM
from warnd.engine.pack_checks import scenario_levels
from warnd.engine.rules.pack_file import Scenario

BURSTS_MM = np.unique(np.geomspace(1, 1_500, 250).round())
DAYS_AROUND_WORST, HOURS_AROUND_WORST = (10, 4), (36, 12)  # before it, and from it on


def make_scenarios(
    formulas: Formulas, cutoffs: dict[Level, float], history: GaugeHistory
) -> list[dict[str, Any]]:
    """Make a pack's scenarios: drizzle, a burst that just reaches each level, the worst storm.

    They go by the hour if the history rolls, and else by the day.
    """
    rolls, revisions = history.rolls, history.revisions
    hazard = np.where(history.usable, history.score(formulas), 0)
    worst, pack = int(hazard.argmax()), scoring_pack(formulas, cutoffs, rolls)
    worst_day = int(revisions.day[worst])

    def scenario(name: str, rain_mm: list[float], first_day: int) -> dict[str, Any]:
        keys: dict[str, Any] = {"name": name, "start": date_of(first_day), "rain_mm": rain_mm}
        keys |= {"step": "1h"} if rolls else {}
        unchecked = Scenario.model_validate(keys | {"levels": ["normal"] * len(rain_mm)})
        return keys | {"levels": list(map(str, scenario_levels(pack, unchecked)))}

    scenarios = [scenario("drizzle on dry ground", [0, 1, 2, 0], worst_day - 1)]
    bursts = score_storms(formulas, BURSTS_MM[:, None], worst_day, rolls)[:, 0]
    dry_after = [0] * (HOLD_HOURS + 1 if rolls else 2)
    for level, cutoff in cutoffs.items():
        for rain_mm in BURSTS_MM[bursts >= cutoff][:1]:
            name = f"a burst on dry ground that just reaches {level}"
            scenarios.append(scenario(name, [0, int(rain_mm), *dry_after], worst_day - 1))

    steps_in_one = max(HOUR_S // revisions.step_s, 1)
    before, after = steps_in_one * np.array(HOURS_AROUND_WORST if rolls else DAYS_AROUND_WORST)
    first = max(worst - before, 0)
    spell_um = revisions.rain_um[first : worst + after]
    spell_mm = np.bincount(np.arange(len(spell_um)) // steps_in_one, spell_um) / UM_PER_MM
    name = f"the worst storm on record, {date_of(worst_day)}, had it come after a drought"
    return [*scenarios, scenario(name, spell_mm.round(1).tolist(), int(revisions.day[first]))]
