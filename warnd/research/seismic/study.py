"""The whole study, from a table of samples to its findings and its model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from warnd.core.languages import N_
from warnd.core.verdicts import StudyVerdict
from warnd.models import Model
from warnd.research.effects import partial_dependence, permutation_importance
from warnd.research.provenance import origin_of
from warnd.research.seismic.evaluation import (
    FOREST,
    PUBLISHED,
    WITHOUT_SOIL,
    SeismicDesign,
    SeismicTrial,
    SoilEffect,
    mean_scores,
)
from warnd.research.seismic.samples import SeismicSamples
from warnd.research.seismic.selection import VariableSelection, associations
from warnd.research.single_variable import Baseline

DEPENDENCE_ROWS = 2000


@dataclass(frozen=True)
class SeismicStudy:
    """A finished study: its tests, its model, and what the forest makes of each variable."""

    design: SeismicDesign
    offered: pd.DataFrame  # the counts before down-sampling
    associations: pd.DataFrame
    selection: VariableSelection
    split: SeismicTrial
    left_out: list[SeismicTrial]
    baseline: Baseline
    soil_effect: SoilEffect | None
    importance: dict[str, np.ndarray]  # the fall in AUC at each shuffle
    dependence: dict[str, tuple[np.ndarray, np.ndarray]]
    model: Model

    def tables(self) -> dict[str, pd.DataFrame]:
        """Give the main findings as DataFrames, by name."""
        scores = pd.DataFrame(
            {"event": trial.name, "model": name, **scores}
            for trial in self.left_out
            for name, scores in trial.scores().items()
        )
        samples = self.design.samples.frame
        return {"scores": scores, "associations": self.associations, "samples": samples}

    def results(self) -> dict[str, Any]:
        """Give every finding, for results.json."""
        samples = self.design.samples
        events = {
            trial.name: {"variables": trial.models[FOREST].features, **trial.scores()}
            for trial in self.left_out
        }
        return {
            **origin_of("seismic"),
            "as_published": self.design.as_published,
            "synthetic": self.model.synthetic,
            "seed": self.design.seed,
            "points": self.offered.set_axis(["stable", "landslides"], axis=1).to_dict("index"),
            "points_used": len(samples.frame),
            "notes": samples.notes,
            "associations": self.associations.to_dict("index"),
            "selection": self.selection,
            "random_split": self.split.scores(),
            "leave_one_event_out": {"mean": mean_scores(self.left_out), "events": events},
            "best_single_variable": [self.baseline],
            "soil_effect": self.soil_effect,
            "permutation_importance": {
                k: auc_drops.mean() for k, auc_drops in self.importance.items()
            },
            "partial_dependence": {
                name: {"values": values, "scores": scores}
                for name, (values, scores) in self.dependence.items()
            },
            "model": {
                "features": self.model.features,
                "held_out": self.model.held_out,
                **self.model.notes,
            },
        }


def run_study(
    offered: SeismicSamples, *, as_published: bool, seed: int, synthetic: bool
) -> SeismicStudy:
    """Test the forest on unseen points and earthquakes, then train and judge the model."""
    samples = offered.balanced(seed)
    design = SeismicDesign(samples, as_published, seed)
    split, left_out = design.random_split(), design.leave_one_event_out()
    soil_effect = design.soil_effect(left_out)

    chosen = design.choose(samples)
    model_name = (
        WITHOUT_SOIL if soil_effect and not soil_effect.found and not as_published else FOREST
    )
    held_out = design.monotone_scores(left_out, model_name)
    model = replace(
        design.fit(samples, chosen[model_name].kept, monotone=True),
        title="Landslides after an earthquake",
        held_out={"method": "leave one earthquake out", **held_out},
        notes={"study": "seismic", "events": [t.name for t in left_out], **samples.facts},
        period=samples.facts.get("period"),
        synthetic=synthetic,
    ).with_verdict(_verdict(held_out["auc"], left_out, as_published))
    return SeismicStudy(
        design,
        offered.counts(),
        associations(samples),
        chosen[FOREST],
        split,
        left_out,
        design.baseline(left_out, held_out["auc"]),
        soil_effect,
        _importance(split, seed),
        _dependence(split),
        model,
    )


def _verdict(auc: float, left_out: list[SeismicTrial], as_published: bool) -> StudyVerdict:
    """Accept a forest only if it matches the published model on unseen earthquakes."""
    published_auc = mean_scores(left_out).get(PUBLISHED, {}).get("auc", np.nan)
    rival = N_("the published model"), published_auc
    verdict = StudyVerdict.by_auc(auc, N_("unseen earthquakes"), rival)
    if verdict.accepted and np.isnan(published_auc):
        return StudyVerdict("untested", N_("it was not compared with the published model"))
    if verdict.accepted and as_published:
        return StudyVerdict("untested", N_("its test earthquakes helped to choose its variables"))
    return verdict


def _importance(split: SeismicTrial, seed: int) -> dict[str, np.ndarray]:
    model = split.models[FOREST]
    rows = split.test.rows(model.features)
    auc_drops = permutation_importance(model.score, rows, split.test.labels, seed=seed)
    return {
        model.features[column]: auc_drops[:, column]
        for column in np.argsort(-auc_drops.mean(axis=0))
    }


def _dependence(split: SeismicTrial) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    model = split.models[FOREST]
    rows = split.test.rows(model.features)[:DEPENDENCE_ROWS]  # the split has shuffled them
    curves = {}
    for column, name in enumerate(model.features):
        codes = np.unique(split.test.frame[name].dropna()) if name in split.test.classes else None
        curves[name] = partial_dependence(model.score, rows, column, codes)
    return curves
