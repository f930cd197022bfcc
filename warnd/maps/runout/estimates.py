"""Two estimates of reach that need no hindsight, and the choice between them."""

import json
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.verdicts import StudyVerdict
from warnd.maps.runout.result import DistanceRange
from warnd.models import Model, load_model
from warnd.models.kinds.runout import FEATURES, OPTIONAL, RunoutLaws

# The profile's range is set aside if its upper over its lower is this many times the other's.
VERY_WIDE = 2.0
# The plain rule that stands behind a model that was not accepted: a travel angle of 11 degrees.
PLAIN_LENGTH_PER_DROP = 5.0
_LEAST_DROP_M = 0.1
_MEASURES = ("drop", "area", "volume", "slope")
SWISS_LAW = Path(__file__).with_name("swiss_law.json")
_NOT_TESTED_HERE = StudyVerdict("untested", N_("it has not been tested on this region's slides"))


def swiss_laws() -> tuple[Model, RunoutLaws]:
    """Give the shipped law as a model. It has no verdict, so the plain rule stands behind it."""
    law = json.loads(SWISS_LAW.read_bytes())["law"]
    # The same law serves for rainfall and for no stated trigger.
    laws = RunoutLaws(**{part: np.array([numbers] * 2) for part, numbers in law.items()})
    model = Model(
        FEATURES,
        laws,
        categories={"trigger": ("rainfall",)},
        optional=OPTIONAL,
        origin="the shipped Swiss law",
    )
    return model.with_verdict(_NOT_TESTED_HERE), laws


def load_laws(path: Path) -> tuple[Model, RunoutLaws]:
    """Load a run-out model, and give it with its laws. Any other kind of model is refused."""
    model = load_model(path)
    if not isinstance(model.scorer, RunoutLaws) or model.features != FEATURES:
        cure = "Name the model.h5 that `warnd research runout` wrote."
        raise InputError(path, "not a run-out model", cure)
    return model, model.scorer


class Slide(NamedTuple):
    """What is known before the slope fails, as a row for the laws, whose drop is NaN."""

    laws: RunoutLaws
    row: np.ndarray

    @classmethod
    def of(
        cls,
        model: Model,
        laws: RunoutLaws,
        area_m2: float,
        volume_m3: float,
        slope_deg: float,
        trigger: str,
    ) -> Self:
        """Describe a slide to a model. `volume_m3` may be NaN, and `trigger` blank."""
        known = {"A_m2": area_m2, "V_m3": volume_m3, "slope_deg": slope_deg, "trigger": trigger}
        return cls(laws, model.matrix(known))

    def by_size(self, source_length_m: float) -> DistanceRange:
        """Estimate the reach by the law without H. Debris gets at least to its source's foot."""
        return DistanceRange(*np.maximum(self.laws.apply(self.row)[0], source_length_m).tolist())

    def by_profile(self, distances_m: np.ndarray, drops_m: np.ndarray) -> DistanceRange:
        """Estimate the reach as where the path has first gone as far as its drop allows.

        A distance is infinite if the path never has.
        """
        stopped = distances_m[:, None] >= self.laws.apply(self._with_drops(drops_m))
        firsts = [distances_m[column].min(initial=np.inf) for column in stopped.T]
        return DistanceRange(*map(float, firsts))

    def unfamiliar(self, drop_m: float) -> list[str]:
        """Name the measures that lie beyond those of the slides behind the law."""
        beyond = self.laws.beyond(self._with_drops(np.array([drop_m])))[0]
        return [name for name, outside in zip(_MEASURES, beyond, strict=True) if outside]

    def _with_drops(self, drops_m: np.ndarray) -> np.ndarray:
        rows = np.repeat(self.row, len(drops_m), axis=0)
        rows[:, 0] = np.maximum(drops_m, _LEAST_DROP_M)
        return rows


def by_plain_rule_m(distances_m: np.ndarray, drops_m: np.ndarray) -> float:
    """Find where the path has first gone five times its drop; infinite if it never has."""
    return float(distances_m[distances_m >= PLAIN_LENGTH_PER_DROP * drops_m].min(initial=np.inf))


def why_not_the_profile(by_profile: DistanceRange, by_size: DistanceRange) -> str:
    """Give the reason to take the estimate by size, or a blank if there is none."""
    if np.isinf(by_profile.upper_m):
        return "the ground never eases enough to be sure of stopping it"
    if by_profile.upper_m == by_profile.lower_m:
        return "the ground below is too gentle to judge by"
    if by_profile.upper_m / by_profile.lower_m > VERY_WIDE * by_size.upper_m / by_size.lower_m:
        return f"the ground's profile gives a very wide range, {by_profile}"
    return ""
