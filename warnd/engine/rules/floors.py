"""What stands behind a weak model in a rule pack, so that it cannot keep a level down."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from warnd.core.hazard_bands import PROBABILITY, SHAKING
from warnd.core.languages import N_
from warnd.core.verdicts import NO_VERDICT
from warnd.engine.rules.pack_file import LevelConditions

if TYPE_CHECKING:
    from warnd.models import Model

# The FT185 paper's, which the thresholds study scores beside its own.
PUBLISHED_LEVELS = {"watch": "cr14 >= 130", "warning": "cr14 >= 203 or cr1 >= 60"}


def with_published_levels(levels: LevelConditions) -> LevelConditions:
    """Make each level hold also when the published FT185 threshold is met."""
    own = levels.model_dump()
    return LevelConditions(
        **{
            level: f"{own[level]} or {published}" if own[level] else published
            for level, published in PUBLISHED_LEVELS.items()
        }
    )


def needs_published_levels(model: "Model") -> bool:
    """Whether a model was rejected, so that the published thresholds must back it up."""
    return model.verdict.rejected and not _needs_shaking_alone(model)


def at_least_shaking_alone(model: "Model") -> "Model":
    """Lift a seismic model that was not accepted to the band that its PGV alone would give."""
    from warnd.models.kinds.compose import Highest, on
    from warnd.models.kinds.lookup import Bins

    if not _needs_shaking_alone(model):
        return model
    edges_cm_s = np.nextafter(SHAKING.starts, 0)  # a bin ends at its edge, and a band starts there
    alone = on([model.features.index("pgv")], Bins(edges_cm_s, np.array([0, *PROBABILITY.starts])))
    return replace(model, scorer=Highest((model.scorer, alone)))


def verdict_on(name: str, model: "Model") -> str:
    """Say what its study found of a pack's model, and what is done about it."""
    sentence = model.verdict.sentence(N_("The model %(name)s", name=name))
    if _needs_shaking_alone(model):
        return f"{sentence} " + N_("Its score is never less than that of the shaking alone.")
    if needs_published_levels(model):
        return f"{sentence} " + N_("So the published FT185 thresholds raise the level too.")
    return sentence


def bears_on_alerts(model: "Model") -> bool:
    """Whether its verdict is worth a line: there is one, or the want of one changes its score."""
    return model.verdict != NO_VERDICT or _needs_shaking_alone(model)


def _needs_shaking_alone(model: "Model") -> bool:
    seismic = model.notes.get("study") == "seismic" and "pgv" in model.features
    return seismic and not model.verdict.accepted
