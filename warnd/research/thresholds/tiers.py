"""From landslide days and the forest to the paper's watch and warning."""

import math
from collections.abc import Sequence
from decimal import ROUND_FLOOR, Context
from typing import NamedTuple

import numpy as np

from warnd.analysis.scores import Counts, pr_auc, youden_cutoff
from warnd.core.levels import ALERT_LEVELS, Level
from warnd.models import Model
from warnd.research.effects import partial_dependence
from warnd.research.thresholds.days import FEATURES, WINDOWS, Days
from warnd.research.thresholds.options import ThresholdOptions

PAPER_WINDOW = "cr14"
SATURATION = 0.9
ROWS_FOR_DEPENDENCE = 2_000
NEVER = math.inf


class Floor(NamedTuple):
    """The cost of alerting whenever a window holds as much rain as at the driest landslide."""

    minimum_mm: float
    days_flagged: int
    false_alarms: int
    false_alarm_ratio: float


class PartialDependence(NamedTuple):
    """A forest's partial dependence on one window."""

    rain_mm: np.ndarray
    score: np.ndarray
    saturation_mm: float


class Tiers(NamedTuple):
    """The cut-offs of the paper's watch and warning. One that the data cannot set is `NEVER`."""

    window: str  # the rain total that both tiers use
    watch_mm: float
    watch_forest: float
    warning_mm: float
    burst_mm: float  # the rain of one day that is a warning too

    def terms(self) -> dict[Level, dict[str, float]]:
        """Give each level's cut-offs by indicator. Reaching any of them is enough."""
        watch = {self.window: self.watch_mm, "forest": self.watch_forest}
        warning = {self.window: self.warning_mm}
        warning["cr1"] = min(self.burst_mm, warning.get("cr1", NEVER))
        return {
            level: {name: cutoff for name, cutoff in terms.items() if cutoff < NEVER}
            for level, terms in zip(ALERT_LEVELS, (watch, warning), strict=True)
        }

    def levels(self, rows: np.ndarray, forest: np.ndarray) -> np.ndarray:
        """Give each day's level, from its features and the forest's score."""
        values = dict(zip(FEATURES, rows.T, strict=True), forest=forest)
        levels = np.zeros(len(rows), int)
        for level, terms in self.terms().items():
            for name, cutoff in terms.items():
                levels[values[name] >= cutoff] = level
        return levels


FT185 = Tiers(PAPER_WINDOW, 130, NEVER, 203, 60)


def window_skills(rows: np.ndarray, landslide: np.ndarray) -> dict[str, float]:
    """Give the PR-AUC of each window alone: the share of its alerts that are right."""
    return {name: pr_auc(landslide, column) for name, column in zip(WINDOWS, rows.T, strict=False)}


def choose_window(rows: np.ndarray, landslide: np.ndarray, options: ThresholdOptions) -> str:
    """Name the window that best tells landslide days from others or, as published, the paper's.

    The forest's importances would not do: it shares the credit among windows that overlap.
    """
    skills = window_skills(rows, landslide)
    return PAPER_WINDOW if options.as_published else max(skills, key=skills.__getitem__)


def minimum_observed(rows: np.ndarray, landslide: np.ndarray) -> dict[str, Floor]:
    """Find, for each window, the least rain on a landslide day, and what it would cost."""
    floors = {}
    for name, column in zip(WINDOWS, rows.T, strict=False):
        minimum_mm = float(column[landslide].min())
        counts = Counts.of(landslide, column >= minimum_mm)
        flagged = counts.hits + counts.false_alarms
        floors[name] = Floor(minimum_mm, flagged, counts.false_alarms, counts.false_alarm_ratio)
    return floors


def response(
    forest: Model, rows: np.ndarray, name: str, options: ThresholdOptions
) -> PartialDependence:
    """Trace the forest's partial dependence on a window, and find where it reaches 90%."""
    column = FEATURES.index(name)
    # Every landslide may lie among the wettest hundredth of the days, so the curve goes on.
    driest, wet, wettest = np.percentile(rows[:, column], [0, 99, 100])
    grid = np.union1d(np.linspace(driest, wet, 100), np.linspace(wet, wettest, 50))
    sample = np.random.default_rng(options.seed).permutation(rows)[:ROWS_FOR_DEPENDENCE]
    _, score = partial_dependence(forest.score, sample, column, grid)
    floor = 0 if options.as_published else score.min()
    saturated = score - floor >= SATURATION * (score.max() - floor)
    return PartialDependence(
        grid, score, float(grid[saturated.argmax()]) if np.ptp(score) else NEVER
    )


def derive(
    rows: np.ndarray,
    landslide: np.ndarray,
    forest: Model,
    held_out: np.ndarray,
    window: str,
    saturation_mm: float,
    options: ThresholdOptions,
) -> Tiers:
    """Set the tiers by the paper's section 3.6. `held_out` are the forest's out-of-fold scores."""
    # On average, a sixth of all landslides lie beyond the most extreme of five.
    beyond = 0 if options.as_published else max((int(landslide.sum()) + 1) // 6 - 1, 0)
    ranked = dict(zip(FEATURES, np.sort(rows[landslide], axis=0).T, strict=True))
    watch_mm = _rounded_down(ranked[window][beyond], figures=2)
    burst_mm = _rounded_down(ranked["cr1"][-1 - beyond], figures=2)
    warning_mm = max(float(np.round(saturation_mm)), watch_mm)

    # A term that holds after a dry month would keep a site under alert for good.
    dry_score = forest.score(np.zeros((1, len(FEATURES))))[0]
    cutoff = _rounded_down(youden_cutoff(landslide, held_out), figures=3)
    cutoff = max(cutoff, round(float(dry_score) + 0.001, 3))
    return Tiers(window, watch_mm or NEVER, cutoff, warning_mm or NEVER, burst_mm or NEVER)


def held_out_levels(
    days: Days, forests: Sequence[Model], scores: np.ndarray, options: ThresholdOptions
) -> np.ndarray:
    """Give each day's level under the tiers, and the window, that the other folds give."""
    rows, levels = days.matrix(), np.empty(len(scores), int)
    for (_, train, test), forest in zip(days.folds, forests, strict=True):
        seen = rows[train], days.landslide[train]
        window = choose_window(*seen, options)
        saturation_mm = response(forest, rows[train], window, options).saturation_mm
        tiers = derive(*seen, forest, scores[train], window, saturation_mm, options)
        levels[test] = tiers.levels(rows[test], scores[test])
    return levels


def counts_by_level(landslide: np.ndarray, levels: np.ndarray) -> dict[str, Counts]:
    """Count the hits, misses and false alarms at each level or above."""
    return {str(level): Counts.of(landslide, levels >= level) for level in ALERT_LEVELS}


def _rounded_down(value: float, figures: int) -> float:
    return float(Context(figures, ROUND_FLOOR).create_decimal(str(value)))
