"""Fit the paper's forest, and score it on points and on earthquakes that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline, make_pipeline

from warnd.analysis.intervals import Interval, student
from warnd.analysis.scores import Counts, brier, ece, roc_auc
from warnd.core.progress import tracked
from warnd.core.training_threads import steady_warnings
from warnd.models import Model
from warnd.models.shaking import SHAKING_RANGES
from warnd.research.seismic.samples import EVENT, LABEL, USGS, SeismicSamples
from warnd.research.seismic.selection import PHYSICAL, VariableSelection, associations, select
from warnd.research.single_variable import Baseline, best_variable
from warnd.training.export import to_model
from warnd.training.splits import Fold, leave_one_group_out

FOREST, WITHOUT_SOIL, PUBLISHED = "forest", "without_soil", "usgs"
TEST_SHARE, CUTOFF, SHUFFLES = 0.3, 0.5, 3


def paper_forest(seed: int) -> RandomForestClassifier:
    """Make the paper's random forest: 50 trees, at most 16 deep."""
    return RandomForestClassifier(
        50, max_depth=16, min_samples_split=4, random_state=seed, n_jobs=-1
    )


def monotone_forest(seed: int, names: Sequence[str]) -> Pipeline:
    """Make the paper's forest, bound never to fall as shaking grows.

    Such a forest takes no missing values, so they are filled with the median.
    """
    rising = [int(name in SHAKING_RANGES) for name in names]
    forest = paper_forest(seed).set_params(monotonic_cst=rising)
    return make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), forest)


@dataclass(frozen=True)
class SeismicTrial:
    """One test: the points held out, the forests fitted without them, and their predictions."""

    name: str
    test: SeismicSamples
    models: dict[str, Model]
    chances: dict[str, np.ndarray]  # by model: FOREST, WITHOUT_SOIL and PUBLISHED

    def scores(self) -> dict[str, dict[str, float]]:
        """Score each model on the points held out."""
        return {name: _scores(self.test.labels, chances) for name, chances in self.chances.items()}


@dataclass(frozen=True)
class SoilEffect:
    """What soil moisture adds to the AUC on unseen earthquakes, with 90% intervals over them."""

    gain: Interval  # over the forest without soil moisture
    loss_when_shuffled: Interval
    found: bool


@dataclass(frozen=True)
class SeismicDesign:
    """The samples and settings under which every forest of a study is fitted and tested."""

    samples: SeismicSamples
    as_published: bool
    seed: int

    def choose(self, seen: SeismicSamples) -> dict[str, VariableSelection]:
        """Choose variables on the points `seen`, for a forest with and without soil moisture."""
        measured = associations(seen)
        soil = [name for name in measured.index if name in seen.soil]
        wanted = [] if self.as_published else [n for n in measured.index if n.lower() in PHYSICAL]
        full = select(seen, measured, wanted)
        if not soil:
            return {FOREST: full}
        if not self.as_published and not seen.soil.intersection(full.kept):
            full = select(seen, measured, [*wanted, measured.loc[soil].mean(axis=1).abs().idxmax()])
        return {FOREST: full, WITHOUT_SOIL: select(seen, measured.drop(soil), wanted)}

    def fit(self, train: SeismicSamples, names: Sequence[str], monotone: bool = False) -> Model:
        """Fit a forest to the variables in `names`, and export it as a model."""
        rows = train.rows(names)
        words = {name: train.words[name] for name in names if name in train.words}
        forest = monotone_forest(self.seed, names) if monotone else paper_forest(self.seed)
        with steady_warnings():
            forest.fit(rows, train.labels)
        return to_model(forest, names, rows, categories=words)

    def trial(self, fold: Fold) -> SeismicTrial:
        """Choose variables and fit the forests for one fold, and predict its test points."""
        train, test = self.samples.take(fold.train), self.samples.take(fold.test)
        chosen = self.choose(self.samples if self.as_published else train)
        models = {
            model_name: self.fit(train, selection.kept) for model_name, selection in chosen.items()
        }
        chances = {
            model_name: model.score(test.rows(model.features))
            for model_name, model in models.items()
        }
        if USGS in test.frame:
            chances[PUBLISHED] = test.frame[USGS].to_numpy()
        return SeismicTrial(fold.name, test, models, chances)

    def random_split(self) -> SeismicTrial:
        """Test on a random 30% of each earthquake's landslides and stable points."""
        frame = self.samples.frame
        train, test = train_test_split(
            np.arange(len(frame)),
            test_size=TEST_SHARE,
            stratify=frame.groupby([EVENT, LABEL]).ngroup(),
            random_state=self.seed,
        )
        return self.trial(Fold("70/30 split", train, test))

    def leave_one_event_out(self) -> list[SeismicTrial]:
        """Test on each earthquake in turn, with forests fitted to the others."""
        folds = leave_one_group_out(self.samples.frame[EVENT].to_numpy(str))
        return [self.trial(fold) for fold in tracked(folds, "Leaving out each event", len(folds))]

    def monotone_scores(self, left_out: list[SeismicTrial], model_name: str) -> dict[str, float]:
        """Repeat the tests with the monotone forest, on one model's variables, and average them."""
        scores = []
        for trial in left_out:
            model = self.fit(self._all_but(trial), trial.models[model_name].features, monotone=True)
            chances = model.score(trial.test.rows(model.features))
            scores.append(_scores(trial.test.labels, chances))
        return _mean(scores)

    def baseline(self, left_out: list[SeismicTrial], model_auc: float) -> Baseline:
        """Score on each earthquake the variable that did best on the others."""
        names, chosen, aucs = self.samples.variables, [], []
        for trial in left_out:
            train = self._all_but(trial)
            variable = best_variable(train.rows(names), train.labels, names, train.classes)
            chosen.append(variable.name)
            aucs.append(roc_auc(trial.test.labels, variable.score(trial.test.rows(names))))
        return Baseline.of("unseen earthquakes", chosen, "AUC", float(np.mean(aucs)), model_auc)

    def _all_but(self, trial: SeismicTrial) -> SeismicSamples:
        return self.samples.take(np.flatnonzero(self.samples.frame[EVENT] != trial.name))

    def soil_effect(self, trials: list[SeismicTrial]) -> SoilEffect | None:
        """Judge whether soil moisture helps; None if there is no such variable.

        A further variable can help a forest by chance, so shuffling it must also do harm.
        """
        if not self.samples.soil:
            return None
        aucs = [
            {model_name: scores["auc"] for model_name, scores in trial.scores().items()}
            for trial in trials
        ]
        gain = student([auc[FOREST] - auc[WITHOUT_SOIL] for auc in aucs], level=0.9)
        loss = student([self._loss_when_shuffled(trial) for trial in trials], level=0.9)
        return SoilEffect(gain, loss, found=gain.low > 0 and loss.low > 0)

    def _loss_when_shuffled(self, trial: SeismicTrial) -> float:
        model, labels = trial.models[FOREST], trial.test.labels
        rows = trial.test.rows(model.features).copy()
        soil = np.isin(model.features, [*trial.test.soil])
        random, aucs = np.random.default_rng(self.seed), []
        for _ in range(SHUFFLES):
            rows[:, soil] = random.permutation(rows[:, soil])
            aucs.append(roc_auc(labels, model.score(rows)))
        return roc_auc(labels, trial.chances[FOREST]) - float(np.mean(aucs))


def mean_scores(trials: list[SeismicTrial]) -> dict[str, dict[str, float]]:
    """Average each model's scores over the trials, leaving out the counts."""
    scores = [trial.scores() for trial in trials]
    return {model_name: _mean([each[model_name] for each in scores]) for model_name in scores[0]}


def _mean(scores: list[dict[str, float]]) -> dict[str, float]:
    return pd.DataFrame(scores).drop(columns=list(Counts._fields)).mean().to_dict()


def _scores(labels: np.ndarray, chances: np.ndarray) -> dict[str, float]:
    known = ~np.isnan(chances)  # a USGS map may not cover every point
    labels, chances = labels[known], chances[known]
    counts = Counts.of(labels, chances >= CUTOFF)
    return {
        "auc": roc_auc(labels, chances),
        "accuracy": counts.accuracy,
        "precision": counts.precision,
        "recall": counts.recall,
        "f1": counts.f_beta(1),
        "brier": brier(labels, chances) if known.any() else np.nan,
        "ece": ece(labels, chances) if known.any() else np.nan,
        **counts._asdict(),
    }
