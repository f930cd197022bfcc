"""The study's findings as plain records, for results.json and the report's tables."""

from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from warnd.analysis.reports import number
from warnd.engine.indicators.susceptibility import CLASS_NAMES
from warnd.maps.terrain.classes import BREAKS_KEY, classify
from warnd.maps.terrain.dem import Dem
from warnd.maps.terrain.mapping import MapSummary
from warnd.research.provenance import origin_of
from warnd.research.susceptibility.methods import METHODS
from warnd.research.susceptibility.ratios import FrequencyRatios
from warnd.research.susceptibility.study import SusceptibilityStudy


class StudyMaps(NamedTuple):
    """The maps that a study made of a DEM, and where they are."""

    summary: MapSummary
    folder: Path
    dem: Dem | None


def tables_of(results: dict[str, Any]) -> dict[str, pd.DataFrame]:
    """Give the main findings as DataFrames, by name."""
    methods = pd.DataFrame({"method": name, **row} for name, row in results["methods"].items())
    ratios = results["frequency_ratios"]
    return {
        "methods": methods.drop(columns="block_auc_by_fold"),
        "classes": pd.DataFrame(results["classes"]),
        "frequency_ratios": pd.DataFrame({"factor": f, **row} for f in ratios for row in ratios[f]),
    }


def results_of(study: SusceptibilityStudy, mapped: MapSummary | None) -> dict[str, Any]:
    """Give every finding, for results.json."""
    samples, explanation, methods = study.samples, study.explanation, _methods(study)
    paper = study.paper_method
    return {
        **origin_of("susceptibility"),
        "as_published": study.settings.as_published,
        "seed": study.settings.seed,
        "landslide_cells": samples.labels.sum(),
        "other_cells": np.sum(samples.labels == 0),
        "chosen": study.chosen,
        **study.model.verdict.entries,
        "block_auc": study.block_auc,
        "block_auc_by_repeat": [folds.mean() for folds in study.fold_aucs],
        "random_auc": methods[study.chosen]["random_auc"],
        "paper_method": paper,
        "paper_block_auc": methods[paper]["block_auc"] if paper else None,
        "methods": methods,
        "best_single_variable": [study.baseline],
        "features": study.model.features,
        "classes": _classes(study, mapped),
        "frequency_ratios": {
            name: _ratio_records(ratios, samples.words.get(name, ()))
            for name, ratios in study.ratios.items()
        },
        "shap": dict(zip(explanation.names, explanation.shapley.importance, strict=True)),
        "robustness": study.robustness,
        "map": mapped,
        "cautions": _cautions(study, mapped),
    }


def _cautions(study: SusceptibilityStudy, mapped: MapSummary | None) -> list[str]:
    lines = [*study.samples.cautions, *(mapped.lacking() if mapped else ())]
    if study.model.synthetic:
        lines.append("The data are synthetic. Do not warn by this model.")
    if study.model.verdict.rejected:
        lines.append(f"{study.model.verdict.sentence()} Do not warn by this model.")
    return lines


def _methods(study: SusceptibilityStudy) -> dict[str, dict[str, Any]]:
    validation = study.validation
    folds = np.concatenate(validation.block_auc)
    return {
        name: {
            "label": METHODS[name].label,
            "in_paper": METHODS[name].in_paper,
            "block_auc": validation.mean_block_auc[position],
            "block_auc_sd": folds[:, position].std(ddof=1),
            "block_auc_by_fold": folds[:, position],
            "region_auc": study.region_auc.get(name),
            "random_auc": validation.random_auc[position],
            "in_sample_auc": study.in_sample_auc.get(name),
        }
        for position, name in enumerate(validation.methods)
    }


def _classes(study: SusceptibilityStudy, mapped: MapSummary | None) -> list[dict[str, Any]]:
    """Each class's share of the landslide cells and of the others, as scored while held out."""
    breaks, validation = study.model.notes[BREAKS_KEY], study.validation
    classes = classify(validation.block_scores[:, validation.methods.index(study.chosen)], breaks)
    others, slides = (
        classes[(study.samples.labels == label) & ~np.isnan(classes)] for label in (0, 1)
    )
    return [
        {
            "class": position + 1,
            "name": CLASS_NAMES[position],
            "from": low,
            "to": high,
            "map_share": mapped.class_cells[position] / mapped.cells if mapped else None,
            "held_out_landslide_share": np.mean(slides == position + 1),
            "held_out_other_share": np.mean(others == position + 1),
        }
        for position, (low, high) in enumerate(pairwise([0, *breaks, 1]))
    ]


def _ratio_records(ratios: FrequencyRatios, words: tuple[str, ...]) -> list[dict[str, Any]]:
    if ratios.is_category:
        names = [words[int(code)] if words else f"{code:.10g}" for code in ratios.keys]
    elif edges := [number(float(edge)) for edge in ratios.keys]:
        between = [f"{low} to {high}" for low, high in pairwise(edges)]
        names = [f"≤ {edges[0]}", *between, f"> {edges[-1]}"]
    else:
        names = ["all"]
    columns = zip(names, ratios.landslide_share, ratios.area_share, ratios.ratios, strict=True)
    keys = ("class", "landslide_share", "area_share", "ratio")
    return [dict(zip(keys, values, strict=True)) for values in columns]
