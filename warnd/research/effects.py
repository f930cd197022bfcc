"""What a model makes of each feature: partial dependence, permutation importance and SHAP.

`score` is any function of a matrix, as `Model.score` is.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from warnd.analysis.reports import figures
from warnd.analysis.scores import roc_auc
from warnd.charts.colours import MUTED, SERIES

Score = Callable[[np.ndarray], np.ndarray]


def partial_dependence(
    score: Score, rows: np.ndarray, column: int, grid: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Give a grid, and the mean score with `column` set to each of its values in every row.

    The default grid has 50 even steps from the column's 5th to its 95th percentile.
    """
    if grid is None:
        low, high = np.nanpercentile(rows[:, column], [5, 95])
        grid = np.unique(np.linspace(low, high, 50))
    changed = np.array(rows, float)
    means = np.empty(len(grid))
    for position, value in enumerate(grid):
        changed[:, column] = value
        means[position] = score(changed).mean()
    return grid, means


def permutation_importance(
    score: Score, rows: np.ndarray, labels: np.ndarray, repeats: int = 5, seed: int = 0
) -> np.ndarray:
    """Measure how far the ROC-AUC drops when each column is shuffled, as repeats x columns."""
    random = np.random.default_rng(seed)
    intact, changed = roc_auc(labels, score(rows)), np.array(rows)
    drops = np.empty((repeats, rows.shape[1]))
    for repeat, column in np.ndindex(drops.shape):
        changed[:, column] = random.permutation(rows[:, column])
        drops[repeat, column] = intact - roc_auc(labels, score(changed))
        changed[:, column] = rows[:, column]
    return drops


_COALITIONS = 300  # all of them for up to eight features, and a sample beyond
_MOST_SHOWN = 16


class Shapley(NamedTuple):
    """Each feature's contribution to the score of each row.

    `base` plus the sum of a row of `values` is that row's score.
    """

    base: float
    values: np.ndarray

    @property
    def importance(self) -> np.ndarray:
        """The mean absolute value of each feature."""
        return np.abs(self.values).mean(axis=0)

    @property
    def shown(self) -> np.ndarray:
        """The features that a chart has room for, the most important last."""
        return np.argsort(self.importance)[-_MOST_SHOWN:]


def shapley_values(
    score: Score,
    rows: np.ndarray,
    background: np.ndarray,
    groups: Sequence[int] | None = None,
    seed: int = 0,
) -> Shapley:
    """Explain `rows` against a few dozen `background` rows.

    Columns with one number in `groups` (0, 1, ...) count as one feature.
    """
    import shap

    table = np.concatenate([background, rows])
    columns = np.arange(table.shape[1])
    group = columns if groups is None else np.asarray(groups)
    # SHAP mixes row numbers, one for each group, so that a group's columns travel together.
    numbers = np.repeat(np.arange(len(table), dtype=float)[:, None], group.max() + 1, axis=1)
    explainer = shap.KernelExplainer(
        lambda mixed: score(table[mixed.astype(int)[:, group], columns]), numbers[: len(background)]
    )
    np.random.seed(seed)  # the library draws from the global generator
    values = explainer.shap_values(
        numbers[len(background) :], nsamples=_COALITIONS, l1_reg=False, silent=True
    )
    return Shapley(float(explainer.expected_value), values)


def draw_swarm(axes: Any, shapley: Shapley, names: Sequence[str], rows: np.ndarray) -> None:
    """Draw a dot for each row and feature, coloured by its rank in `rows`; grey for NaN."""
    from scipy.stats import rankdata

    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(rows))
    for position, column in enumerate(shapley.shown):
        values = shapley.values[:, column]
        ranks = rankdata(rows[:, column], nan_policy="omit") / len(rows)
        axes.scatter(values, position + jitter, 9, MUTED, linewidths=0)
        dots = axes.scatter(
            values, position + jitter, 9, ranks, cmap="coolwarm", vmin=0, vmax=1, lw=0
        )
    axes.set_yticks(range(len(shapley.shown)), [figures.literal(names[i]) for i in shapley.shown])
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.set(xlabel="Shapley value", ylabel="Factor")
    bar = axes.figure.colorbar(dots, ax=axes, label="Value of the factor", shrink=0.5)
    bar.set_ticks([0, 1], labels=["low", "high"])


def draw_waterfall(axes: Any, shapley: Shapley, names: Sequence[str], row: int) -> None:
    """Draw how one row's features carry its score from the base value."""
    values = shapley.values[row]
    order = np.argsort(np.abs(values))
    rest, shown = order[:-_MOST_SHOWN], order[-_MOST_SHOWN:]
    labels = [f"{len(rest)} others"] * bool(len(rest)) + [figures.literal(names[i]) for i in shown]
    steps = np.array([values[rest].sum()] * bool(len(rest)) + values[shown].tolist())
    colours = np.where(steps > 0, SERIES[1], SERIES[0])
    starts = shapley.base + np.cumsum(steps) - steps
    axes.use_sticky_edges = False
    axes.barh(range(len(steps)), steps, left=starts, color=colours, tick_label=labels)
    axes.axvline(shapley.base, color=MUTED, linewidth=0.8)
    axes.set_ylabel("Factor")
    axes.set_xlabel(f"Score, from the base of {shapley.base:.2f} to {starts[-1] + steps[-1]:.2f}")
