"""One 80:20 split: every learner, setting and imbalance treatment, on the same test slides."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_selection import r_regression
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_limits

from warnd.models.kinds.runout import RunoutLaws
from warnd.research.runout.laws import (
    FEWEST_TO_CALIBRATE,
    MISS_RATE,
    conformal_quantile,
    fit_laws,
    recalibrated,
)
from warnd.research.runout.learners import AWARE, BASE, INTERACTION, LEARNERS, features, lightgbm
from warnd.research.runout.metrics import interval_scores, point_scores, tail_scores
from warnd.research.runout.slides import MEASURES, Slides
from warnd.research.single_variable import Baseline
from warnd.training.splits import balanced_sample

POOLED = {BASE: "Pooled", AWARE: "Pooled + T", INTERACTION: "Pooled + T + Int"}
UNTREATED, EVERY_GROUP = "none", "all groups"
CQR, MODEL_FILE = "CQR", "model.h5"
OWN, WITHOUT_H = "its own group's law", "without H"
CALIBRATION_SHARE = 0.25

ResultRow = dict[str, Any]


class TrainingSet(NamedTuple):
    """What one model learns from. `alone` names its group, unless it is pooled."""

    slides: Slides
    alone: str | None = None
    feature_set: str = BASE
    treatment: str = UNTREATED

    @property
    def weights(self) -> np.ndarray | None:
        """The slides' weights, which make each group count alike; None if all are equal."""
        if self.treatment != "weighted":
            return None
        rarity = 1 / np.bincount(self.slides.group)[self.slides.group]
        # scikit-learn's boosting bins its rows far more slowly once it is given weights.
        return rarity / rarity.mean() if np.ptp(rarity) else None

    def tests(self, test: Slides) -> Iterator[tuple[ResultRow, np.ndarray]]:
        """Yield each setting that this model's predictions serve, with its mask of test rows."""
        parts = [(name, test.group == group) for group, name in enumerate(test.names)]
        if self.alone is None:
            parts.insert(0, (EVERY_GROUP, np.ones(len(test), bool)))
        for name, rows in parts:
            setting = POOLED[self.feature_set] if self.alone is None else arrow(self.alone, name)
            yield {"setting": setting, "tested_on": name}, rows


def arrow(trained_on: str, tested_on: str) -> str:
    """Name the setting that trains on one group and tests on another."""
    return f"{trained_on} → {tested_on}"


def trainings(train: Slides) -> list[TrainingSet]:
    """List the training sets: each group alone, then all pooled with each set of features.

    Within one group T never varies, so only pooled models have three sets of features.
    """
    alone = [TrainingSet(slides, name) for name, slides in train.groups()]
    pooled = [TrainingSet(train, feature_set=feature_set) for feature_set in POOLED]
    return alone + pooled if len(alone) > 1 else alone


def treated_trainings(train: Slides, random: np.random.Generator) -> list[TrainingSet]:
    """List the pooled training sets that make up for unequal groups: balanced, and weighted."""
    if len(train.names) == 1:
        return []
    balanced = train.take(balanced_sample(train.group, random))
    return [TrainingSet(balanced, treatment="balanced"), TrainingSet(train, treatment="weighted")]


def run_split(
    slides: Slides, as_published: bool, seed: int
) -> tuple[list[ResultRow], list[ResultRow]]:
    """Split the slides once, and give the scores of point predictions and those of intervals."""
    random = np.random.default_rng(seed)
    train, test = slides.split(random)
    plain = trainings(train)
    with threadpool_limits(1, "openmp"):
        points = [
            record
            for training in plain + treated_trainings(train, random)
            for record in _point_records(training, test, seed)
        ]
    intervals = [
        record for training in plain for record in _cqr(training, test, as_published, random)
    ]
    return points, intervals + list(model_file_records(train, test, random))


def _point_records(training: TrainingSet, test: Slides, seed: int) -> Iterator[ResultRow]:
    rows, queries = (features(each, training.feature_set) for each in (training.slides, test))
    targets = np.log1p(training.slides.length_m)
    for learner, make in LEARNERS.items():
        fitted = make(seed).fit(rows, targets, sample_weight=training.weights)
        predicted_m = np.expm1(fitted.predict(queries))
        names = {"learner": learner, "features": training.feature_set}
        for setting, part in training.tests(test):
            pair = test.length_m[part], predicted_m[part]
            scores = point_scores(*pair) | tail_scores(*pair)
            yield setting | names | {"treatment": training.treatment} | scores


def _cqr(
    training: TrainingSet, test: Slides, as_published: bool, random: np.random.Generator
) -> Iterator[ResultRow]:
    """Conformalised quantile regression (Romano, Patterson and Candès, 2019), with LightGBM."""
    fit, calibration = training.slides.split(random, CALIBRATION_SHARE)
    rows, held, queries = (features(s, training.feature_set) for s in (fit, calibration, test))
    low, high = (
        lightgbm(0, objective="quantile", alpha=level).fit(rows, np.log1p(fit.length_m))
        for level in (MISS_RATE / 2, 1 - MISS_RATE / 2)
    )
    targets = np.log1p(calibration.length_m)
    scores = np.maximum(low.predict(held) - targets, targets - high.predict(held))
    margin = (np.quantile if as_published else conformal_quantile)(scores, 1 - MISS_RATE)
    ends = np.expm1(np.sort([low.predict(queries) - margin, high.predict(queries) + margin], 0))
    for setting, part in training.tests(test):
        yield {"method": CQR} | setting | interval_scores(test.length_m[part], *ends[:, part])


def baseline(slides: Slides, group: int, seeds: range, model_rmsle: float) -> Baseline:
    """Score, on a group's test slides of each split, a line through its best single predictor."""
    chosen, errors = [], []
    for seed in seeds:
        train, test = (part.of(group) for part in slides.split(np.random.default_rng(seed)))
        rows, targets = features(train), np.log1p(train.length_m)
        column = int(np.abs(r_regression(rows, targets)).argmax())
        line = LinearRegression().fit(rows[:, [column]], targets)
        predicted_m = np.expm1(line.predict(features(test)[:, [column]]))
        chosen.append(MEASURES[1 + column])
        errors.append(point_scores(test.length_m, predicted_m)["rmsle"])
    where = f"unseen slides of {slides.names[group]}"
    return Baseline.of(where, chosen, "RMSLE", float(np.mean(errors)), model_rmsle)


def model_file_records(
    train: Slides, test: Slides, random: np.random.Generator
) -> Iterator[ResultRow]:
    """Score the intervals of the model that the study writes, used rightly and wrongly."""
    laws = fit_laws(train)
    for group, (name, slides) in enumerate(test.groups()):
        uses: dict[str, tuple[RunoutLaws, float, list[int]]] = {
            OWN: (laws, group, []),
            WITHOUT_H: (laws, group, [0]),
            "without H or V": (laws, group, [0, 2]),
        }
        if len(train.names) > 1:
            uses["no trigger given"] = (laws, np.nan, [])
        few = train.of(group)
        plain_m = np.median(few.length_m, keepdims=True)
        few = few.take(random.permutation(len(few))[:FEWEST_TO_CALIBRATE])
        for other, (source, its_slides) in enumerate(train.groups()):
            if other != group:
                uses[arrow(source, name)] = (laws, other, [])
                moved = recalibrated(fit_laws(its_slides.as_one_group()), few, 1)
                uses[f"{arrow(source, name)}, recalibrated on {len(few)}"] = (moved, 1, [])
        for setting, (used, trigger, unknown) in uses.items():
            rows = slides.model_rows(trigger)
            rows[:, unknown] = np.nan
            median_m, *ends = used.apply(rows).T
            scores = interval_scores(slides.length_m, *ends)
            scores["rmsle"] = point_scores(slides.length_m, median_m)["rmsle"]
            scores["rmsle_of_one_distance"] = point_scores(slides.length_m, plain_m)["rmsle"]
            yield {"method": MODEL_FILE, "setting": setting, "tested_on": name} | scores
