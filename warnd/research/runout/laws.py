"""The model that the study writes: a log-linear law a group, with conformal margins.

The margins are order statistics of leave-one-out errors, so every slide both fits and calibrates.
"""

import math
from typing import Any

import numpy as np

from warnd.models import Model, ranges_of
from warnd.models.kinds.runout import (
    FEATURES,
    GEOMETRY,
    OPTIONAL,
    VARIANTS,
    WITHOUT_VOLUME,
    RunoutLaws,
    terms_of_variant,
)
from warnd.research.runout.slides import Slides

MISS_RATE = 0.1
# With fewer, even the largest error is exceeded by more than one new slide in twenty.
FEWEST_TO_CALIBRATE = 19
_ANY_VOLUME_M3 = [[0.0], [1e12]]  # the range of a law that ignores the volume
# Too small to move a sound fit. It tames one whose volumes were computed from its areas.
_RIDGE = np.diag([0, 0.01, 0.01, 0.01, 0.01])


def conformal_quantile(scores: np.ndarray, level: float) -> float:
    """Find the score that a new one stays at or under with a chance of at least `level`.

    Of n scores, it is the one of rank ceil((n + 1) * level), or the largest if there are too few.
    """
    rank = math.ceil(round((len(scores) + 1) * level, 9))
    return float(np.sort(scores)[min(rank, len(scores)) - 1])


def fit_laws(slides: Slides) -> RunoutLaws:
    """Fit a law for each group and a last one for all the slides, each with its margins."""
    groups = [group for _, group in slides.groups()]
    coefficients, errors = zip(*map(_fit, [*groups, slides]), strict=True)
    margins = np.array([_margins(each) for each in errors])
    # A slide of no stated trigger gets the pooled law, with margins that hold for every group.
    for group in range(len(groups)):
        margins[-1] = _widened(margins[-1], _margins(errors[-1][:, slides.group == group]))
    extent = np.array([_extent(each) for each in [*groups, slides]])
    return RunoutLaws(np.array(coefficients), margins, extent)


def recalibrated(laws: RunoutLaws, slides: Slides, trigger: int) -> RunoutLaws:
    """Give `trigger` the pooled law, shifted and bounded by slides that the law never saw.

    A trigger just past the known ones is added; any other is replaced.
    """
    variants = _variants(slides)
    pooled = laws.coefficients[-1]
    fitted = [terms_of_variant(slides.geometry, variant) @ pooled[variant] for variant in variants]
    margins = _margins(np.log(slides.length_m) - np.array(fitted))

    def placed(rows: np.ndarray, row: np.ndarray, last: np.ndarray) -> np.ndarray:
        return np.array([*rows[:trigger], row, *rows[trigger + 1 : -1], last])

    return RunoutLaws(
        placed(laws.coefficients, pooled[variants], pooled[variants]),
        placed(laws.margins, margins, _widened(laws.margins[-1][variants], margins)),
        placed(laws.extent, _extent(slides), laws.extent[-1]),
    )


def as_model(laws: RunoutLaws, triggers: tuple[str, ...], **facts: Any) -> Model:
    """Wrap the laws as a model that can be saved. `facts` are its other fields."""
    return Model(
        FEATURES,
        laws,
        title="Run-out distance in metres, with its 90% interval",
        categories={"trigger": triggers},
        optional=OPTIONAL,
        ranges=ranges_of(GEOMETRY, laws.extent.reshape(-1, len(GEOMETRY))),
        **facts,
    )


def _variants(slides: Slides) -> list[int]:
    """The law that serves for each variant. Slides with no volumes give laws that ignore one."""
    return [variant if slides.has_volumes else variant | WITHOUT_VOLUME for variant in VARIANTS]


def _fit(slides: Slides) -> tuple[np.ndarray, np.ndarray]:
    """Each variant's coefficients, and its error in ln L on each slide left out in turn."""
    log_length = np.log(slides.length_m)
    coefficients, errors = [], []
    for variant in _variants(slides):
        terms = terms_of_variant(slides.geometry, variant)
        solver = np.linalg.solve(terms.T @ terms + _RIDGE, terms.T)
        leverage = np.einsum("ij,ji->i", terms, solver)
        coefficients.append(solver @ log_length)
        errors.append((log_length - terms @ coefficients[-1]) / (1 - leverage))
    return np.array(coefficients), np.array(errors)


def _margins(errors: np.ndarray) -> np.ndarray:
    """Give each variant's median error, and the bounds of each tail, which may be unequal."""
    level = 1 - MISS_RATE / 2
    return np.array(
        [
            [np.median(each), -conformal_quantile(-each, level), conformal_quantile(each, level)]
            for each in errors
        ]
    )


def _widened(margins: np.ndarray, other: np.ndarray) -> np.ndarray:
    lower, upper = np.minimum(margins, other)[:, 1], np.maximum(margins, other)[:, 2]
    return np.column_stack([margins[:, 0], lower, upper])


def _extent(slides: Slides) -> np.ndarray:
    extent = np.array([slides.geometry.min(axis=0), slides.geometry.max(axis=0)])
    return np.where(np.isnan(extent), _ANY_VOLUME_M3, extent)
