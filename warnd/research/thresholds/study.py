"""The whole study, from gauges and landslides to findings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from warnd.analysis.intervals import Interval
from warnd.analysis.scores import Counts, roc_auc
from warnd.core.languages import N_
from warnd.core.verdicts import StudyVerdict
from warnd.models import Model
from warnd.research.single_variable import Baseline
from warnd.research.thresholds import duration, tiers
from warnd.research.thresholds.boundary import INPUTS, Boundary, boundary_intervals
from warnd.research.thresholds.classifiers import (
    CLASSIFIERS,
    LIVE_FOREST,
    PAPER_FOREST,
    Skill,
    baselines,
    cross_validate,
    skill,
    uncertainty,
)
from warnd.research.thresholds.days import FEATURES, WINDOWS, Days, tabulate
from warnd.research.thresholds.gauges import StudyGauge
from warnd.research.thresholds.landslides import StudyLandslide
from warnd.research.thresholds.options import ThresholdOptions
from warnd.training.export import to_model

FORESTS = (LIVE_FOREST, PAPER_FOREST)


@dataclass(frozen=True)
class ThresholdStudy:
    """Everything that the thresholds study found."""

    options: ThresholdOptions
    days: Days
    scores: dict[str, np.ndarray]  # out of fold, by classifier
    skills: dict[str, Skill]
    baselines: list[Baseline]
    uncertainty: dict[str, dict[str, dict[str, Interval]]]  # by forest, method and score
    forests: dict[str, Model]  # fitted on every day
    importances: dict[str, dict[str, float]]  # by forest and feature
    floors: dict[str, tiers.Floor]
    window_skills: dict[str, float]  # PR-AUC
    boundary: Boundary
    boundary_intervals: dict[str, Interval]
    responses: dict[str, tiers.PartialDependence]
    tiers: tiers.Tiers
    duration: duration.DurationThreshold
    rules: dict[str, dict[str, Counts]]  # held out, by rule and level


def lead_forest(options: ThresholdOptions) -> str:
    """Name the forest that the headline, the saturation points and model.h5 come from."""
    return PAPER_FOREST if options.as_published else LIVE_FOREST


def run_study(
    gauges: Sequence[StudyGauge], landslides: Sequence[StudyLandslide], options: ThresholdOptions
) -> ThresholdStudy:
    """Compare the classifiers, derive each kind of threshold, and test those on held-out days."""
    days = tabulate(gauges, landslides, options)
    rows, landslide = days.matrix(), days.landslide
    scores, fold_forests = cross_validate(days, options)
    skills = {name: skill(landslide, held_out) for name, held_out in scores.items()}

    fitted = {name: CLASSIFIERS[name](rows, landslide, options) for name in FORESTS}
    published = tiers.FT185.levels(rows, scores[LIVE_FOREST])
    rival = N_("the published FT185 thresholds"), roc_auc(landslide, published)
    spreads = {name: uncertainty(days, scores[name], options) for name in FORESTS}
    forests = {
        name: _model(name, fitted[name], days, skills[name]).with_verdict(
            _verdict(spreads[name]["bootstrap"]["roc_auc"], rival)
        )
        for name in FORESTS
    }
    importances = {
        name: dict(zip(FEATURES, forest.feature_importances_.tolist(), strict=True))
        for name, forest in fitted.items()
    }
    lead, window = lead_forest(options), tiers.choose_window(rows, landslide, options)
    ranked = sorted(WINDOWS, key=importances[lead].__getitem__, reverse=True)
    shown = [name for name in WINDOWS if name in (*ranked[:3], window)]
    responses = {name: tiers.response(forests[lead], rows, name, options) for name in shown}

    live = forests[LIVE_FOREST], scores[LIVE_FOREST]
    threshold = duration.fit_threshold(gauges, landslides, options)
    levels = {
        "two_tier": tiers.held_out_levels(days, fold_forests, scores[LIVE_FOREST], options),
        "event_duration": duration.held_out_levels(days, threshold),
        "ft185": published,
    }
    return ThresholdStudy(
        options,
        days,
        scores,
        skills,
        baselines(days, skills[lead]),
        spreads,
        forests,
        importances,
        tiers.minimum_observed(rows, landslide),
        tiers.window_skills(rows, landslide),
        Boundary.fit(days.matrix(INPUTS), landslide),
        boundary_intervals(days, options),
        responses,
        tiers.derive(rows, landslide, *live, window, responses[window].saturation_mm, options),
        threshold,
        {
            rule: tiers.counts_by_level(landslide, daily)
            for rule, daily in levels.items()
            if daily is not None
        },
    )


def _verdict(auc: Interval, rival: tuple[str, float]) -> StudyVerdict:
    verdict = StudyVerdict.by_auc(auc.estimate, N_("unseen days"), rival)
    if verdict.accepted and not auc.low > 0.5:
        reason = N_("%(found)s, but not clearly better than chance", found=verdict.reason)
        return StudyVerdict("rejected", reason)
    return verdict


def _model(name: str, fitted: Any, days: Days, held_out: Skill) -> Model:
    return to_model(
        fitted,
        FEATURES,
        days.matrix(),
        title=f"{name} of rain before landslides; a relative score, not a probability",
        period=days.period,
        held_out={key: getattr(held_out, key) for key in ("roc_auc", "pr_auc", "youden_cutoff")},
        notes={
            "validation": days.validation,
            "days": len(days.scored),
            "landslide_days": days.landslide.sum(),
            "monotone": name == LIVE_FOREST,
        },
    )
