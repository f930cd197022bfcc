"""The run-out study, from cleaned slides to its results and its model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import joblib
import pandas as pd

from warnd.config.inventory import InventorySource
from warnd.core.languages import N_
from warnd.core.progress import tracked
from warnd.core.verdicts import StudyVerdict
from warnd.models import Model
from warnd.research.provenance import origin_of
from warnd.research.runout import comparison
from warnd.research.runout.diagnosis import Diagnosis, diagnose
from warnd.research.runout.laws import as_model, fit_laws
from warnd.research.runout.slides import Slides, read_slides
from warnd.research.runout.trials import MODEL_FILE, OWN, WITHOUT_H, ResultRow, baseline, run_split

# Starting a process costs about as much as a split of a small inventory.
_FEWEST_SPLITS_A_PROCESS = 2
# A law is rejected if its 90% interval holds less than this, or it leaves more of the plain error.
LEAST_COVERAGE, MOST_ERROR_LEFT = 0.75, 0.9


@dataclass(frozen=True)
class RunoutStudy:
    """A finished study: its results and model, and what the report draws from."""

    slides: Slides
    components: comparison.Components
    diagnosis: Diagnosis
    results: dict[str, Any]
    model: Model


def run_study(
    inventories: Mapping[str, InventorySource],
    splits: int,
    seed: int,
    as_published: bool,
    synthetic: bool,
) -> RunoutStudy:
    """Describe the slides, test every learner on them, and fit and judge the model."""
    slides, cleaning = read_slides(inventories)
    seeds = range(seed, seed + splits)
    points, intervals = repeated_splits(slides, seeds, as_published)
    components, diagnosis = comparison.principal_components(slides), diagnose(slides, seed)
    results = {
        **origin_of("runout"),
        "as_published": as_published,
        "splits": splits,
        "seed": seed,
        "uses_volumes": slides.has_volumes,
        "cleaning": cleaning,
        "groups": comparison.exceedances(slides),
        "summaries": comparison.summaries(slides),
        "mobility_tests": comparison.mobility_tests(slides),
        "pca": {"explained": components.explained, "loadings": components.loadings},
        "scaling_laws": comparison.scaling_laws(slides),
        "group_laws": comparison.group_laws(slides),
        "published_laws": comparison.published_laws(slides),
        "predictions": points,
        "intervals": intervals,
        "best_single_variable": [
            baseline(slides, slides.names.index(own["tested_on"]), seeds, own["rmsle"])
            for own in select(intervals, method=MODEL_FILE, setting=OWN)
        ],
        "residuals": diagnosis.residual_summary(),
        "shap": diagnosis.importance(),
    }
    held_out = {name: _held_out(intervals, name) for name in slides.names}
    model = as_model(fit_laws(slides), slides.names, held_out=held_out, synthetic=synthetic)
    model = model.with_verdict(_verdict(slides, intervals))
    results |= model.verdict.entries
    return RunoutStudy(slides, components, diagnosis, results, model)


def repeated_splits(
    slides: Slides, seeds: range, as_published: bool
) -> tuple[list[ResultRow], list[ResultRow]]:
    """Run a split for each seed, and average the scores of points and those of intervals.

    It uses processes, as scikit-learn's boosting holds the interpreter's lock.
    """
    processes = max(1, min(joblib.cpu_count(), len(seeds) // _FEWEST_SPLITS_A_PROCESS))
    task = joblib.delayed(partial(run_split, slides, as_published))
    outcomes = joblib.Parallel(processes, return_as="generator")(map(task, seeds))
    points, intervals = zip(*tracked(outcomes, "Splits", len(seeds)), strict=True)
    return _over_splits(points), _over_splits(intervals)


def select(records: list[ResultRow], **wanted: str) -> list[ResultRow]:
    """Keep the rows that have all the `wanted` values."""
    return [record for record in records if wanted.items() <= record.items()]


def _over_splits(splits: tuple[list[ResultRow], ...]) -> list[ResultRow]:
    """Each score's mean, and as NAME_sd its standard deviation, over the splits that define it."""
    frame = pd.DataFrame([record for split in splits for record in split])
    names = list(frame.select_dtypes(exclude="number"))
    scores = frame.groupby(names, sort=False)
    return scores.mean().join(scores.std().add_suffix("_sd")).reset_index().to_dict("records")


def _verdict(slides: Slides, intervals: list[ResultRow]) -> StudyVerdict:
    """Accept the model if each group's law has its coverage and beats one distance for all."""
    coverages = []
    for name in slides.names:
        [own] = select(intervals, method=MODEL_FILE, tested_on=name, setting=OWN)
        coverages.append(min(_held_out(intervals, name).values()))
        if coverages[-1] < LEAST_COVERAGE:
            reason = N_("its 90%% range held only %(share)s of unseen slides of %(name)s")
            return StudyVerdict(
                "rejected", reason % {"share": f"{coverages[-1]:.0%}", "name": name}
            )
        if not own["rmsle"] < MOST_ERROR_LEFT * own["rmsle_of_one_distance"]:
            reason = N_(
                "on unseen slides of %(name)s it did little better than one distance for all"
            )
            return StudyVerdict("rejected", reason % {"name": name})
    reason = N_("its 90%% range held %(share)s of unseen slides", share=f"{min(coverages):.0%}")
    return StudyVerdict("accepted", reason)


def _held_out(intervals: list[ResultRow], group: str) -> dict[str, float]:
    found = {
        each["setting"]: each for each in select(intervals, method=MODEL_FILE, tested_on=group)
    }
    return {"coverage": found[OWN]["picp"], "coverage_without_H": found[WITHOUT_H]["picp"]}
