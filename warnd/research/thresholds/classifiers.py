"""The paper's six classifiers and the live forest, and their skill on days they never saw."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight
from xgboost import XGBClassifier

from warnd.analysis import intervals
from warnd.analysis.intervals import Interval
from warnd.analysis.scores import Counts, pr_auc, roc_auc, youden_cutoff
from warnd.core.training_threads import steady_warnings
from warnd.core.workers import Workers
from warnd.models import Model
from warnd.research.single_variable import Baseline, best_variable
from warnd.research.thresholds.days import FEATURES, Days
from warnd.research.thresholds.options import ThresholdOptions
from warnd.training.export import to_model
from warnd.training.splits import Fold, predicted_scores

PAPER_FOREST, LIVE_FOREST = "Random forest", "Monotone forest"
TREES, DEPTH = 300, 5
MOST_QUIET_DAYS_FOR_SVM = 3_000

Fit = Callable[[np.ndarray, np.ndarray, ThresholdOptions], Any]


def forest(
    rows: np.ndarray, landslide: np.ndarray, options: ThresholdOptions, **settings: Any
) -> Any:
    """Fit the paper's random forest."""
    return RandomForestClassifier(
        TREES, max_depth=DEPTH, class_weight="balanced", random_state=options.seed, **settings
    ).fit(rows, landslide)


def monotone_forest(rows: np.ndarray, landslide: np.ndarray, options: ThresholdOptions) -> Any:
    """Fit a forest whose score cannot fall when rain is added, as no feature does."""
    return forest(rows, landslide, options, monotonic_cst=[1] * rows.shape[1])


def logistic(rows: np.ndarray, landslide: np.ndarray, options: ThresholdOptions) -> Any:
    """Fit a logistic regression to standardised features."""
    learner = LogisticRegression(class_weight="balanced", solver="newton-cholesky")
    return make_pipeline(StandardScaler(), learner).fit(rows, landslide)


def support_vectors(rows: np.ndarray, landslide: np.ndarray, options: ThresholdOptions) -> Any:
    """Fit a support vector machine, on a sample of the quiet days unless as published."""
    if not options.as_published:
        quiet = np.random.default_rng(options.seed).permutation(np.flatnonzero(~landslide))
        kept = np.append(np.flatnonzero(landslide), quiet[:MOST_QUIET_DAYS_FOR_SVM])
        rows, landslide = rows[kept], landslide[kept]
    return make_pipeline(StandardScaler(), SVC(class_weight="balanced")).fit(rows, landslide)


def boosting(rows: np.ndarray, landslide: np.ndarray, options: ThresholdOptions) -> Any:
    """Fit scikit-learn's gradient boosting, with both classes weighing the same."""
    weights = compute_sample_weight("balanced", landslide)
    return GradientBoostingClassifier(random_state=options.seed).fit(rows, landslide, weights)


def neighbours(rows: np.ndarray, landslide: np.ndarray, options: ThresholdOptions) -> Any:
    """Fit five nearest neighbours. Class weights would rescale their votes, never reorder them."""
    return make_pipeline(StandardScaler(), KNeighborsClassifier(5)).fit(rows, landslide)


def xgboost(rows: np.ndarray, landslide: np.ndarray, options: ThresholdOptions) -> Any:
    """Fit XGBoost, with both classes weighing the same."""
    weight = np.count_nonzero(~landslide) / np.count_nonzero(landslide)
    learner = XGBClassifier(scale_pos_weight=weight, random_state=options.seed, n_jobs=1)
    return learner.fit(rows, landslide)


CLASSIFIERS: dict[str, Fit] = {
    LIVE_FOREST: monotone_forest,
    PAPER_FOREST: forest,
    "Logistic regression": logistic,
    "Support vector machine": support_vectors,
    "Gradient boosting": boosting,
    "Nearest neighbours": neighbours,
    "XGBoost": xgboost,
}


FEWEST_GROUPS_TO_RESAMPLE = 5


class Skill(NamedTuple):
    """One classifier's scores on held-out days."""

    roc_auc: float
    pr_auc: float
    youden_cutoff: float
    youden_j: float
    counts: Counts  # at that cut-off


def cross_validate(
    days: Days, options: ThresholdOptions
) -> tuple[dict[str, np.ndarray], list[Model]]:
    """Give each classifier's out-of-fold scores, and the live forest of each fold."""
    rows = days.matrix()

    def run(task: tuple[str, Fold]) -> tuple[np.ndarray, Model | None]:
        name, fold = task
        fitted = CLASSIFIERS[name](rows[fold.train], days.landslide[fold.train], options)
        model = to_model(fitted, FEATURES, rows[fold.train]) if name == LIVE_FOREST else None
        return predicted_scores(fitted, rows[fold.test]), model

    scores, models = {name: np.empty(len(rows)) for name in CLASSIFIERS}, []
    tasks = list(product(CLASSIFIERS, days.folds))
    with steady_warnings():
        outcomes = list(Workers().map(run, tasks, "Cross-validating"))
    for (name, fold), (held_out, model) in zip(tasks, outcomes, strict=True):
        scores[name][fold.test] = held_out
        models += [model] if model else []
    return scores, models


def skill(landslide: np.ndarray, scores: np.ndarray) -> Skill:
    """Score held-out days: the areas under both curves, and the counts at Youden's cut-off."""
    cutoff = youden_cutoff(landslide, scores)
    counts = Counts.of(landslide, scores >= cutoff)
    areas = roc_auc(landslide, scores), pr_auc(landslide, scores)
    return Skill(*areas, cutoff, counts.true_skill, counts)


def baselines(days: Days, model: Skill) -> list[Baseline]:
    """Score the best single variable on the classifiers' folds, by both areas."""
    rows, scores, chosen = days.matrix(), np.empty(len(days.landslide)), []
    for fold in days.folds:
        variable = best_variable(rows[fold.train], days.landslide[fold.train], FEATURES)
        # As ranks among the training days, the scores of different variables can be pooled.
        seen = np.sort(variable.score(rows[fold.train]))
        scores[fold.test] = np.searchsorted(seen, variable.score(rows[fold.test])) / len(seen)
        chosen.append(variable.name)
    own = skill(days.landslide, scores)
    return [
        Baseline.of("unseen days", chosen, "AUC", own.roc_auc, model.roc_auc),
        Baseline.of("unseen days", chosen, "PR-AUC", own.pr_auc, model.pr_auc),
    ]


def uncertainty(
    days: Days, scores: np.ndarray, options: ThresholdOptions
) -> dict[str, dict[str, Interval]]:
    """Give the 95% intervals of both areas, by method; the jackknife gives its whole range."""
    landslide = days.landslide

    def areas(rows: np.ndarray) -> tuple[float, float]:
        return roc_auc(landslide[rows], scores[rows]), pr_auc(landslide[rows], scores[rows])

    roc, pr = areas(np.arange(len(scores)))

    def spread(values: np.ndarray, level: float = 0.95) -> dict[str, Interval]:
        return {
            "roc_auc": intervals.percentiles(roc, values[:, 0], level),
            "pr_auc": intervals.percentiles(pr, values[:, 1], level),
        }

    repeats, seed = options.repeats, options.seed
    found = {
        "bootstrap": spread(intervals.stratified_resamples(areas, landslide, repeats, seed)),
        "jackknife": spread(np.array([areas(rows) for rows in less_one(landslide)]), level=1),
        "hanley_mcneil": {
            "roc_auc": intervals.hanley_mcneil(roc, int(landslide.sum()), int((~landslide).sum()))
        },
    }
    if len(np.unique(days.group)) >= FEWEST_GROUPS_TO_RESAMPLE and not options.as_published:
        found["group_bootstrap"] = spread(intervals.resamples(areas, days.group, repeats, seed))
    return found


def less_one(landslide: np.ndarray) -> Iterator[np.ndarray]:
    """Give all the rows but one, for each landslide day in turn."""
    return (np.delete(np.arange(len(landslide)), row) for row in np.flatnonzero(landslide))
