"""Score the methods on cells held out at random, as the paper does, and on spatial blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.model_selection import train_test_split

from warnd.analysis.scores import roc_auc
from warnd.core.errors import InputError
from warnd.core.workers import Workers
from warnd.research.single_variable import Baseline, best_variable
from warnd.research.susceptibility.factor_sets import columns_for
from warnd.research.susceptibility.methods import FitSettings, FittedMethods
from warnd.research.susceptibility.samples import SusceptibilitySamples
from warnd.training.splits import group_k_fold, spatial_blocks

FOLDS, BLOCKS_A_SIDE, RANDOM_TEST_SHARE = 5, 5, 0.3
_LEAST_TO_LEARN_FROM = 5


class CellSplit(NamedTuple):
    """The positions of the cells to train on, and of those to test on."""

    train: np.ndarray
    test: np.ndarray
    area: np.ndarray | None = None  # of a block fold: the area's cells that it may learn from

    def fits(self, samples: SusceptibilitySamples, settings: FitSettings) -> FittedMethods:
        """Set up the methods to learn from the training cells."""
        if self.area is not None:
            return FittedMethods(samples.part(self.train, self.area), settings)
        # The paper finds its ratios from every landslide, before it splits them.
        ratios_from = samples if settings.as_published else None
        return FittedMethods(samples.part(self.train), settings, ratios_from)


def random_split(samples: SusceptibilitySamples, seed: int) -> CellSplit:
    """Hold out a random 30% of each kind of cell, as the paper does."""
    rows = np.arange(len(samples.labels))
    train, test = train_test_split(
        rows, test_size=RANDOM_TEST_SHARE, stratify=samples.labels, random_state=seed
    )
    return CellSplit(train, test)


def block_splits(samples: SusceptibilitySamples, seed: int) -> list[CellSplit]:
    """Cut the area into blocks, and share them out at random among the folds: one repeat."""
    x, y = np.concatenate([samples.coordinates, samples.area_coordinates]).T
    splits = _spatial_splits(samples, spatial_blocks(x, y, BLOCKS_A_SIDE), seed)
    if len(splits) < 2:
        raise InputError(
            samples.origin,
            "the landslides lie in too small a part of the area to be tested on spatial blocks",
            "Check the coordinates, or give the area that was searched as --mask.",
        )
    return splits


def region_splits(samples: SusceptibilitySamples, seed: int) -> list[CellSplit]:
    """Hold out each of five regions found by k-means (Brenning, 2012): harder than blocks."""
    regions = KMeans(FOLDS, init="random", n_init=1, random_state=seed).fit(samples.coordinates)
    coordinates = np.concatenate([samples.coordinates, samples.area_coordinates])
    return _spatial_splits(samples, regions.predict(coordinates), seed)


def _spatial_splits(
    samples: SusceptibilitySamples, groups: np.ndarray, seed: int
) -> list[CellSplit]:
    """Make the folds that have both kinds of cell. `groups` is of the rows, then of the area."""
    count, labels = len(samples.labels), samples.labels
    splits = []
    for fold in group_k_fold(groups, FOLDS, seed):
        train, test = fold.train[fold.train < count], fold.test[fold.test < count]
        can_learn = np.bincount(labels[train], minlength=2).min() >= _LEAST_TO_LEARN_FROM
        if can_learn and len(np.unique(labels[test])) == 2:
            splits.append(CellSplit(train, test, fold.train[fold.train >= count] - count))
    return splits


@dataclass(frozen=True)
class MethodScores:
    """How each method did on the random split, and on each fold of blocks."""

    methods: Sequence[str]
    random_auc: np.ndarray  # for each method
    block_auc: list[np.ndarray]  # for each repeat of the blocks: folds x methods
    block_scores: np.ndarray  # rows x methods, held out in the first repeat; NaN if never tested

    @property
    def mean_block_auc(self) -> np.ndarray:
        """Each method's AUC, averaged over the folds and then over the repeats."""
        return np.mean([folds.mean(axis=0) for folds in self.block_auc], axis=0)

    def best(self, among: Sequence[str], by: np.ndarray) -> str:
        """Name the best of some methods, `by` a score for each of `methods`."""
        return max(among, key=lambda name: by[self.methods.index(name)])

    def auc_of_choosing(self, among: Sequence[str]) -> list[np.ndarray]:
        """Give each fold's AUC for the method that won on the other folds of its repeat.

        The winner's own mean flatters it, for it won partly by luck.
        """
        chosen = []
        for folds in self.block_auc:
            aucs = folds[:, [self.methods.index(name) for name in among]]
            winners = (aucs.sum(axis=0) - aucs).argmax(axis=1)
            chosen.append(aucs[np.arange(len(aucs)), winners])
        return chosen


def validate(
    samples: SusceptibilitySamples,
    methods: Sequence[str],
    settings: FitSettings,
    repeats: int,
    workers: Workers,
) -> MethodScores:
    """Test each method on one random split, and on the folds of blocks of each repeat."""
    folds_by_repeat = [block_splits(samples, settings.seed + repeat) for repeat in range(repeats)]
    splits = [random_split(samples, settings.seed), *chain(*folds_by_repeat)]
    test = partial(_held_out_scores, samples, methods, settings)
    aucs, block_scores = [], np.full((len(samples.labels), len(methods)), np.nan)
    for number, scores in enumerate(workers.map(test, splits, "Testing methods")):
        rows = splits[number].test
        aucs.append([roc_auc(samples.labels[rows], column) for column in scores.T])
        if 1 <= number <= len(folds_by_repeat[0]):
            block_scores[rows] = scores
    ends = np.cumsum([len(folds) for folds in folds_by_repeat])[:-1]
    return MethodScores(
        methods, np.array(aucs[0]), np.split(np.array(aucs[1:]), ends), block_scores
    )


def region_auc(
    samples: SusceptibilitySamples,
    methods: Sequence[str],
    settings: FitSettings,
    repeats: int,
    workers: Workers,
) -> dict[str, float]:
    """Give each method's mean AUC on whole regions, or nothing if no region can be tested."""
    splits = [split for n in range(repeats) for split in region_splits(samples, settings.seed + n)]
    test = partial(_held_out_scores, samples, methods, settings)
    aucs = [
        [roc_auc(samples.labels[split.test], column) for column in scores.T]
        for scores, split in zip(workers.map(test, splits, "Testing regions"), splits, strict=True)
    ]
    return dict(zip(methods, np.mean(aucs, axis=0).tolist(), strict=True)) if aucs else {}


def baseline(samples: SusceptibilitySamples, seed: int, repeats: int, model_auc: float) -> Baseline:
    """Score the best single factor on the same folds of blocks as the methods."""
    columns = columns_for("all", samples.factors)
    rows, labels = samples.rows[:, columns], samples.labels
    names = [samples.factors[column].name for column in columns]
    categories = [factor.name for factor in samples.factors if factor.measure == "category"]
    chosen, means = [], []
    for repeat in range(repeats):
        aucs = []
        for train, test, _ in block_splits(samples, seed + repeat):
            variable = best_variable(rows[train], labels[train], names, categories)
            chosen.append(variable.name)
            aucs.append(roc_auc(labels[test], variable.score(rows[test])))
        means.append(np.mean(aucs))
    return Baseline.of("spatial blocks", chosen, "AUC", float(np.mean(means)), model_auc)


def _held_out_scores(
    samples: SusceptibilitySamples, methods: Sequence[str], settings: FitSettings, split: CellSplit
) -> np.ndarray:
    fits = split.fits(samples, settings)
    return np.column_stack([fits.score(name, samples.rows[split.test]) for name in methods])
