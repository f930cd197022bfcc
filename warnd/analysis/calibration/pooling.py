"""A sample of every gauge's history, small enough to fit one score to all of it."""

from collections import Counter
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple, Self

import numpy as np

from warnd.analysis.calibration.hazard_scores import INPUTS
from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.calibration.timing import LandslideSteps
from warnd.engine.revisions import Values

MOST_STEPS = 300_000  # with no landslide, over all of the gauges


class Sample(NamedTuple):
    """Some days of one gauge or many, and the landslides among them."""

    history: GaugeHistory
    landslides: LandslideSteps

    @classmethod
    def of(
        cls,
        reported: GaugeHistory,
        general: Values,
        landslides: LandslideSteps,
        turn: int,
        turns: int,
    ) -> Self:
        """Take every landslide, and evenly spaced days: one gauge's share, if there are `turns`.

        The days around a landslide come too, as its alert may have begun in them. They are not
        usable, or storms would seem more common than they are.
        """
        every = max(ceil(reported.usable.sum() * turns / MOST_STEPS), 1)
        day = reported.revisions.day
        spaced = reported.usable & ((day + turn) % every == 0)
        marked = landslides.issued | landslides.scored | np.append(False, landslides.issued[:-1])
        kept = spaced | np.isin(day, day[marked] + np.c_[[-1, 0]])
        indicators = {name: reported.indicator(name) for name in INPUTS} | {"general": general}
        history = reported.only(spaced | marked).sample(kept, indicators)
        return cls(history, LandslideSteps(*(marks[kept] for marks in landslides)))

    @classmethod
    def pooled(cls, samples: Sequence[Self]) -> Self:
        """Join the samples that share a step: whichever step has the most landslides."""
        counts = Counter[int]()
        for history, landslides in samples:
            counts[history.revisions.step_s] += landslides.issued.sum()
        [(step_s, _)] = counts.most_common(1)
        alike = [sample for sample in samples if sample.history.revisions.step_s == step_s]
        histories, steps = zip(*alike, strict=True)
        marks = map(np.concatenate, zip(*steps, strict=True))
        return cls(GaugeHistory.joined(histories), LandslideSteps(*marks))
