"""The findings as `results.json` and as tables, and what to know before trusting them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from warnd.core.levels import Level
from warnd.research.provenance import origin_of
from warnd.research.thresholds.boundary import CONTOURS
from warnd.research.thresholds.classifiers import LIVE_FOREST, MOST_QUIET_DAYS_FOR_SVM
from warnd.research.thresholds.days import DEALT_FOLDS, FEATURES, MOST_FOLDS, WINDOW_DAYS, WINDOWS
from warnd.research.thresholds.duration import DurationThreshold
from warnd.research.thresholds.study import ThresholdStudy
from warnd.research.thresholds.tiers import NEVER, Tiers

SHARES_BELOW = (0.01, 0.05, 0.1, 0.2, 0.5)


def results(study: ThresholdStudy, warnings: list[str]) -> dict[str, Any]:
    """Gather what `results.json` holds."""
    days, boundary = study.days, study.boundary
    return {
        **origin_of("thresholds"),
        "as_published": study.options.as_published,
        "seed": study.options.seed,
        "warnings": warnings,
        **study.forests[LIVE_FOREST].verdict.entries,
        "data": {
            "sites": [gauge.name for gauge in days.gauges],
            "period": days.period,
            "days": len(days.scored),
            "landslide_days": days.landslide.sum(),
            "held_out_by": days.grouping,
            "folds": len(days.folds),
            "water_year_starts": days.first_month,
        },
        "features": FEATURES,
        "correlations": dict(zip(WINDOWS, correlations(study), strict=True)),
        "classifiers": {
            name: skill._asdict() | {"counts": skill.counts.as_dict()}
            for name, skill in study.skills.items()
        },
        "best_single_variable": study.baselines,
        "intervals": study.uncertainty,
        "importances": study.importances,
        "minimum_observed": study.floors,
        "window_pr_auc": study.window_skills,
        "boundary": {
            **boundary._asdict(),
            "ar14_on_a_dry_day_mm": {p: boundary.ar14_on_a_dry_day_mm(p) for p in CONTOURS},
            "rain_on_dry_ground_mm": {p: boundary.rain_on_dry_ground_mm(p) for p in CONTOURS},
            "intervals": study.boundary_intervals,
        },
        "saturation_mm": {name: curve.saturation_mm for name, curve in study.responses.items()},
        "tiers": _tiers(study.tiers),
        "event_duration": _duration(study.duration),
        "rules": {
            rule: {level: counts.as_dict() for level, counts in levels.items()}
            for rule, levels in study.rules.items()
        },
    }


def correlations(study: ThresholdStudy) -> np.ndarray:
    """Give Pearson's correlation between each pair of rain windows."""
    with np.errstate(invalid="ignore"):
        return np.corrcoef(study.days.matrix(WINDOWS).T)


def _tiers(tiers: Tiers) -> dict[str, Any]:
    return {
        "window": tiers.window,
        f"watch_{tiers.window}_mm": tiers.watch_mm,
        "watch_forest": tiers.watch_forest,
        f"warning_{tiers.window}_mm": tiers.warning_mm,
        "warning_cr1_mm": tiers.terms()[Level.WARNING].get("cr1", NEVER),
    }


def _duration(threshold: DurationThreshold) -> dict[str, Any]:
    return {
        "hourly": threshold.hourly,
        "events": threshold.event_count,
        "triggers": len(threshold.conditions),
        "landslides_without_trigger": threshold.unexplained,
        "alpha": threshold.alpha,
        "gamma": threshold.gamma,
        "alpha_by_share_below": {share: threshold.law.alpha(share) for share in SHARES_BELOW},
    }


def tables(study: ThresholdStudy) -> dict[str, tuple[list[str], Iterable[Iterable[Any]]]]:
    """Give the header and rows of each CSV file: the scored days, the events and the triggers."""
    days, threshold = study.days, study.duration
    columns = {
        "site": [days.gauges[site].name for site in days.site],
        "date": days.dates,
        "landslide": days.landslide.astype(int),
        **dict(zip(FEATURES, days.matrix().T, strict=True)),
        **{name.lower().replace(" ", "_"): scores for name, scores in study.scores.items()},
    }
    events = (
        (name, *row)
        for name, own in threshold.events.items()
        for row in zip(own.starts, own.duration_h, own.rain_mm, strict=True)
    )
    triggers = (
        (np.datetime64(day, "D"), gauge, duration_h, round(rain_mm, 2))
        for day, gauge, duration_h, rain_mm in threshold.conditions
    )
    return {
        "days": (list(columns), zip(*columns.values(), strict=True)),
        "events": (["gauge", "start", "duration_h", "rain_mm"], events),
        "triggers": (["date", "gauge", "duration_h", "rain_mm"], triggers),
    }


FEW_LANDSLIDE_DAYS = 20
TIRING_SHARE = {"watch": 0.2, "warning": 0.05}
RULE_NAMES = {"two_tier": "The two-tier pack", "event_duration": "The rain and duration pack"}

DEPARTURES = (
    "The forest in model.h5 is monotone, so that added rain never lowers its score. The paper's "
    "forest can fall; it is scored beside ours.",
    "Sites are held out only where their records cover different dates. Otherwise one storm would "
    f"be on both sides, so water years are held out; more than {MOST_FOLDS} are dealt to "
    f"{DEALT_FOLDS} folds.",
    f"A record is scored from its {WINDOW_DAYS}th day, when every window is full. We also skip "
    "the water years before the first landslide and after the last, when perhaps nobody reported.",
    "The paper's two tiers use the rain of 14 days, which mattered most on its road. Ours use the "
    "window that best tells landslide days from others here.",
    "The paper sets two tiers by the most extreme of its five landslides. In a long inventory the "
    "extremes are misdated or not caused by rain, so we pass over the most extreme sixth, which "
    "for ten landslide days or fewer is the same thing.",
    "Saturation is at 90% of a curve's rise. At 90% of its maximum, a curve that starts high "
    "saturates with no rain at all.",
    f"The support vector machine learns from at most {MOST_QUIET_DAYS_FOR_SVM:,} days without a "
    "landslide, and bootstraps draw 1,000 resamples by default, not 5,000, to save time.",
    "Whole sites or years are also resampled, since the days of one wet season are alike.",
)


def caveats(study: ThresholdStudy) -> list[str]:
    """List what the reader should know before trusting the findings."""
    warnings = list(study.days.notes)
    if (count := study.days.landslide.sum()) < FEW_LANDSLIDE_DAYS:
        warnings.append(f"With {count} landslide days, every figure here is a rough guide.")
    if (verdict := study.forests[LIVE_FOREST].verdict).rejected:
        warnings.append(
            f"{verdict.sentence('The forest')} Under two_tier.toml the published FT185 thresholds "
            "raise the level too, which the counts for that pack leave out."
        )
    if study.duration.law.indicator and "event_duration" not in study.rules:
        warnings.append("The rain and duration pack has too few triggers for a held-out test.")
    for rule, name in RULE_NAMES.items():
        tiring = [
            f"at {level}{' or above' * (level == 'watch')} on {counts.alert_share:.0%} of days"
            for level, counts in study.rules.get(rule, {}).items()
            if counts.alert_share > TIRING_SHARE[level]
        ]
        if tiring:
            warnings.append(
                f"{name} would be {' and '.join(tiring)}. People stop reading so many alerts; "
                "`warnd calibrate` sets levels to a budget."
            )
    return warnings
