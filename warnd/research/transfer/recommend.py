"""The model to use in the target, chosen on the sources alone."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from warnd.core.languages import N_
from warnd.core.workers import Workers
from warnd.models.part import Part
from warnd.research.transfer.strategies import (
    SourceCase,
    Strategy,
    TransferDesign,
    auc_on,
    fit_gam,
    related_cases,
    weighted,
)
from warnd.training.export import export
from warnd.training.splits import Fold, group_k_fold, spatial_blocks

RECOMMENDED = "Recommended"
GAM, BLEND = "GAM", "a blend of trees and a neural network"
CLEAR_GAIN_AUC = 0.01


class Recommendation(NamedTuple):
    """The model to use, with the learner behind it and the trials that chose that learner."""

    strategy: Strategy
    learner: str
    judged_on: str
    trial_auc: dict[str, float]


def trusted_cases(cases: Sequence[SourceCase]) -> list[SourceCase]:
    """List the related sources or, with none, the nearest to being so."""
    return related_cases(cases) or [max(cases, key=lambda case: case.overall)]


def recommend(
    cases: Sequence[SourceCase], design: TransferDesign, workers: Workers
) -> Recommendation:
    """Weigh the related sources' models by similarity, from the learner that transfers best."""
    trusted = trusted_cases(cases)
    if design.as_published:
        strategy = Strategy(RECOMMENDED, (trusted[0].name,), trusted[0].plain)
        return Recommendation(strategy, GAM, "the paper's findings", {})

    def fit(case: SourceCase) -> dict[str, Part]:
        return _fit_learners(case.points.matrix(design.features), case.slid, design.seed)

    fitted = list(workers.map(fit, trusted, "Training learners"))
    if len(trusted) > 1:
        judged_on = N_("transfers between the related sources")
        trials = [
            {name: auc_on(part, other.points, other.slid, design) for name, part in parts.items()}
            for (parts, _), (_, other) in permutations(zip(fitted, trusted, strict=True), 2)
        ]
    else:
        judged_on, trials = _trials_within(trusted[0], design, workers)
    best = choose(trials)
    scorer = weighted([parts[best] for parts in fitted], [case.overall for case in trusted])
    strategy = Strategy(RECOMMENDED, tuple(case.name for case in trusted), scorer)
    return Recommendation(strategy, best, judged_on, pd.DataFrame(trials).mean().to_dict())


def choose(trials: Sequence[dict[str, float]]) -> str:
    """Choose the blend, unless one learner beats it in every trial, and clearly on average.

    A few trials rank close learners by luck, and the blend is the safer guess for new ground.
    """
    gains = pd.DataFrame([{name: auc - t[BLEND] for name, auc in t.items()} for t in trials])
    clear = gains.mean()[(gains > 0).all() & (gains.mean() > CLEAR_GAIN_AUC)]
    return str(clear.idxmax()) if len(clear) else BLEND


def _fit_learners(rows: np.ndarray, slid: np.ndarray, seed: int) -> dict[str, Part]:
    """Fit every learner, each kept smooth: one area's fine detail does not carry to another."""
    leaf = int(np.clip(len(rows) // 500, 3, 40))
    epochs = min(600_000 // len(rows), 300)
    network = MLPClassifier(
        (32,), alpha=100 / len(rows), learning_rate_init=0.01, max_iter=epochs, random_state=seed
    )
    learners = {
        "random forest": RandomForestClassifier(
            min_samples_leaf=leaf, max_samples=0.5, random_state=seed
        ),
        "extra trees": ExtraTreesClassifier(
            min_samples_leaf=max(2, leaf // 4), max_features=0.6, random_state=seed
        ),
        "boosted trees": HistGradientBoostingClassifier(
            max_iter=150,
            learning_rate=0.05,
            max_depth=4,
            min_samples_leaf=2 * leaf + 10,
            early_stopping=False,
        ),
        "neural network": make_pipeline(StandardScaler(), network),
    }
    parts = {name: export(learner.fit(rows, slid)) for name, learner in learners.items()}
    blend = weighted(list(parts.values()), [1] * len(parts))
    return {GAM: fit_gam(rows, slid), **parts, BLEND: blend}


def _trials_within(
    case: SourceCase, design: TransferDesign, workers: Workers
) -> tuple[str, list[dict[str, float]]]:
    coordinates, rows = case.points.coordinates, case.points.matrix(design.features)
    groups = np.arange(len(rows)) if coordinates is None else spatial_blocks(*coordinates.T)
    folds = [
        fold
        for fold in group_k_fold(groups, seed=design.seed)
        if len(set(case.slid[fold.train])) == len(set(case.slid[fold.test])) == 2
    ]

    def trial(fold: Fold) -> dict[str, float]:
        parts = _fit_learners(rows[fold.train], case.slid[fold.train], design.seed)
        held_out = case.points.take(fold.test), case.slid[fold.test]
        return {name: auc_on(part, *held_out, design) for name, part in parts.items()}

    kind = (
        N_("random folds of %(area)s") if coordinates is None else N_("spatial blocks of %(area)s")
    )
    return kind % {"area": case.name}, list(workers.map(trial, folds, "Comparing learners"))
