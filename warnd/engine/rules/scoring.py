"""A pack's indicators and conditions, worked out for every revision of every step."""

import numpy as np
from numpy.typing import NDArray

from warnd.engine.revisions import Revisions, Values
from warnd.engine.rules.expressions import Truth
from warnd.engine.rules.pack import DOUBT_DAYS, Pack
from warnd.engine.windows import steps_unavailable

Levels = NDArray[np.int8]


class IndicatorValues(dict[str, Values]):
    """Indicators by name, each computed when first asked for."""

    def __init__(self, pack: Pack, revisions: Revisions) -> None:
        self.pack, self.revisions = pack, revisions

    @classmethod
    def at(cls, pack: Pack, revisions: Revisions, wanted: NDArray[np.int64]) -> "IndicatorValues":
        """Give the values at some of the revisions, so that no formula or model scores the rest."""
        values = cls(pack, revisions.taken(wanted))
        values.update({name: one.compute(revisions)[wanted] for name, one in pack.inputs.items()})
        return values

    def __missing__(self, name: str) -> Values:
        if name in self.pack.inputs:
            values = self.pack.inputs[name].compute(self.revisions)
        elif name in self.pack.formulas:
            values = np.broadcast_to(self.pack.formulas[name].value(self), len(self.revisions))
        else:
            model = self.pack.models[name]
            features = np.column_stack([self[feature] for feature in model.features])
            available = ~np.isnan(features).any(axis=1)
            values = np.full(len(self.revisions), np.nan)
            values[available] = model.score(features[available])
        self[name] = values
        return values

    def levels(self, lowering: bool = False) -> Levels:
        """Give each revision the highest level whose condition holds.

        A comparison with an unavailable indicator is false, but when `lowering` it is true for
        the first `DOUBT_DAYS` days.
        """
        doubt = self._recently_lost if lowering else None
        levels = np.zeros(len(self.revisions), np.int8)
        for level, condition in self.pack.levels.items():
            np.maximum(levels, condition.holds(self, doubt) * np.int8(level), out=levels)
        return levels

    def _recently_lost(self, unavailable: Truth) -> Truth:
        if not unavailable.any():
            return unavailable
        in_doubt = DOUBT_DAYS * self.revisions.steps_a_day
        steps = steps_unavailable(self.revisions.position, unavailable, in_doubt)
        return unavailable & (steps <= in_doubt)
