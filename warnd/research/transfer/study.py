"""The transfer study: every strategy on the target, then the paper's two wider experiments."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from warnd.analysis.scores import roc_auc
from warnd.core.languages import N_
from warnd.core.verdicts import UNRELATED_SOURCE, StudyVerdict
from warnd.core.workers import Workers
from warnd.maps.terrain.classes import BREAKS_KEY, class_breaks
from warnd.models import Model
from warnd.models.part import Part
from warnd.research.provenance import origin_of
from warnd.research.single_variable import Baseline, best_variable
from warnd.research.transfer.area import StudyArea
from warnd.research.transfer.inputs import AreaInputs
from warnd.research.transfer.landmarks import is_landmark
from warnd.research.transfer.recommend import Recommendation, recommend, trusted_cases
from warnd.research.transfer.strategies import (
    SourceCase,
    Strategy,
    TransferDesign,
    auc_on,
    prepare_case,
    strategies,
    target_benchmark,
)
from warnd.training.export import to_model


@dataclass(frozen=True)
class StrategyComparison:
    """Every strategy that some sources allow, fitted for one target."""

    target: StudyArea
    cases: list[SourceCase]
    strategies: list[Strategy]
    design: TransferDesign

    def auc(self, scorer: Part) -> float:
        """Score a model on the target's landslides; NaN if it has none."""
        if not self.target.has_labels:
            return math.nan
        return auc_on(scorer, self.target.labelled, self.target.slid, self.design)

    def baseline(self, model: Part) -> Baseline:
        """Score on the target the variable that does best in the most similar source."""
        features, nearest, auc = self.design.features, trusted_cases(self.cases)[0], math.nan
        variable = best_variable(nearest.points.matrix(features), nearest.slid, features)
        if self.target.has_labels:
            auc = roc_auc(self.target.slid, variable.score(self.target.labelled.matrix(features)))
        return Baseline(self.target.name, [variable.name], "AUC", auc, self.auc(model))

    def results(self) -> dict[str, Any]:
        """Give each source's and each strategy's findings, for results.json."""
        return {
            "target": self.target.name,
            "sources": [self._source_results(case) for case in self.cases],
            "strategies": [
                {"strategy": each.name, "sources": each.sources, "auc": self.auc(each.scorer)}
                for each in self.strategies
            ],
        }

    def _source_results(self, case: SourceCase) -> dict[str, Any]:
        return {
            "source": case.name,
            "similarity": case.similarity,
            "related": case.related,
            "kernel": case.kernel,
            "points": len(case.slid),
            "landmarks": int(is_landmark(case.weights).sum()),
            "objective": case.objective,
            "objective_unweighted": case.objective_unweighted,
            "auc": self.auc(case.plain),
            "auc_with_landmarks": self.auc(case.adapted),
        }


@dataclass(frozen=True)
class TransferStudy:
    """A finished study: the comparison on the target, the recommended model, and the results."""

    main: StrategyComparison
    model: Model
    results: dict[str, Any]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Give the main findings as DataFrames, by name."""
        cases, ground = self.main.cases, self.main.target.ground
        landmarks = pd.concat(
            pd.DataFrame(
                {"source": case.name, "point": case.points.values.index, "weight": case.weights}
            ).assign(landmark=is_landmark(case.weights).astype(int))
            for case in cases
        )
        rows = ground.matrix(self.main.design.features)
        scores = {s.label: s.scorer.apply(rows)[:, 0].round(6) for s in self.main.strategies}
        coordinates = (
            {} if ground.coordinates is None else dict(zip("xy", ground.coordinates.T, strict=True))
        )
        return {
            "strategies": pd.DataFrame(self.results["strategies"]),
            "similarity": pd.DataFrame({"source": case.name, **case.similarity} for case in cases),
            "landmarks": landmarks.reset_index(drop=True),
            "predictions": pd.DataFrame({"point": ground.values.index, **coordinates, **scores}),
        }


def compare(
    sources: Sequence[StudyArea], target: StudyArea, design: TransferDesign, workers: Workers
) -> StrategyComparison:
    """Prepare each source for the target, and fit every strategy."""
    label = f"Landmarks for {target.name}"
    cases = list(workers.map(lambda source: prepare_case(source, target, design), sources, label))
    found = strategies(cases)
    if target.has_labels:
        found.append(target_benchmark(target, design))
    return StrategyComparison(target, cases, found, design)


def run_study(inputs: AreaInputs, synthetic: bool, workers: Workers) -> TransferStudy:
    """Read the areas, recommend a model for the target, and run the experiments asked for."""
    *source_versions, target_versions = inputs.read_all()
    sources, target = [versions[0] for versions in source_versions], target_versions[0]
    every_source = [area for versions in source_versions for area in versions]
    areas = [*every_source, *target_versions]
    design = inputs.design_for(areas)

    main = compare(sources, target, design, workers)
    # The network is stopped early on purpose.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        recommendation = recommend(main.cases, design, workers)
    main.strategies.insert(0, recommendation.strategy)
    model = _model(main, recommendation, synthetic).with_verdict(_verdict(main, recommendation))

    other_targets = sources if inputs.in_turn else []
    results = main.results() | {
        **origin_of("transfer"),
        "as_published": design.as_published,
        "seed": design.seed,
        **model.verdict.entries,
        "features": design.features,
        "kernel_features": design.kernel_features,
        "areas": [_area_results(area) for area in areas],
        "related": [case.name for case in main.cases if case.related],
        "recommended": {
            "learner": recommendation.learner,
            "sources": recommendation.strategy.sources,
            "judged_on": recommendation.judged_on,
            "trial_auc": recommendation.trial_auc,
            "auc": main.auc(recommendation.strategy.scorer),
            "share_outside": model.outside(target.ground.matrix(design.features)).mean(),
        },
        "best_single_variable": [main.baseline(recommendation.strategy.scorer)],
        "in_turn": [
            compare(
                [other for other in sources if other is not area], area, design, workers
            ).results()
            for area in other_targets
        ],
        "cell_sizes": [
            compare(every_source, version, design, workers).results()
            for version in (target_versions if inputs.cell_sizes_m else [])
        ],
    }
    return TransferStudy(main, model, results)


def _area_results(area: StudyArea) -> dict[str, Any]:
    rocks = area.attributes.rocks
    return (
        {"area": area.name}
        | asdict(area.attributes)
        | {"rocks": None if rocks is None else sorted(rocks)}
        | {"landslide_points": int(area.slid.sum()), "incomplete_rows": area.incomplete_rows}
    )


def _verdict(main: StrategyComparison, chosen: Recommendation) -> StudyVerdict:
    """Judge the model on the sources. The target's landslides can reject it, but not accept it."""
    if not any(case.related for case in main.cases):
        return UNRELATED_SOURCE
    on_target = StudyVerdict.by_auc(main.auc(chosen.strategy.scorer), main.target.name)
    if main.target.has_labels and on_target.rejected:
        return on_target
    if chosen.learner not in chosen.trial_auc:
        return StudyVerdict("untested", N_("it was borrowed from a related area without a trial"))
    return StudyVerdict.by_auc(chosen.trial_auc[chosen.learner], chosen.judged_on)


def _model(main: StrategyComparison, chosen: Recommendation, synthetic: bool) -> Model:
    """Make the model file. Nothing in it depends on the target's labels, not even its notes."""
    target, features, trusted = main.target, main.design.features, trusted_cases(main.cases)
    scorer = chosen.strategy.scorer
    notes: dict[str, Any] = {
        "similarity": {case.name: round(case.overall, 3) for case in trusted},
        BREAKS_KEY: class_breaks(scorer.apply(target.ground.matrix(features))),
        "cell_m": target.attributes.cell_m,
    }
    origin = ", ".join(chosen.strategy.sources) + ("" if trusted[0].related else " (not related)")
    return to_model(
        scorer,
        features,
        np.vstack([case.points.matrix(features) for case in trusted]),
        title=f"Susceptibility for {target.name}: {chosen.learner} from {origin}",
        notes=notes,
        synthetic=synthetic,
    )
