"""The best single variable: the yardstick that shows whether a model is worth its trouble.

It is chosen on the training rows of each test, and scored on the rows on which the model is.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from warnd.analysis.reports import Report
from warnd.analysis.scores import roc_auc


class SingleVariable(NamedTuple):
    """One variable, used as a score of landslides."""

    name: str
    column: int
    sign: int  # -1 if less of it goes with landslides
    shares: dict[float, float] | None  # of a category: the share of each class that slid
    if_unknown: float  # the score of a blank, or of a class that was not seen

    def score(self, rows: np.ndarray) -> np.ndarray:
        """Score rows that have the columns from which it was chosen."""
        values = pd.Series(rows[:, self.column], dtype=float)
        scores = self.sign * values if self.shares is None else values.map(self.shares)
        return scores.fillna(self.if_unknown).to_numpy()


def best_variable(
    rows: np.ndarray, labels: np.ndarray, names: Sequence[str], categories: Collection[str] = ()
) -> SingleVariable:
    """Choose the column, and its direction, with the highest AUC on these training rows."""
    candidates = []
    for column, name in enumerate(names):
        values = pd.Series(rows[:, column], dtype=float)
        if name in categories:
            shares = pd.Series(labels, dtype=float).groupby(values).mean().to_dict()
            one = SingleVariable(name, column, 1, shares, float(np.mean(labels)))
        else:
            one = SingleVariable(name, column, 1, None, np.nan_to_num(values.median()))
        if (auc := roc_auc(labels, one.score(rows))) < 0.5 and one.shares is None:
            auc, one = 1 - auc, one._replace(sign=-1, if_unknown=-one.if_unknown)
        candidates.append((auc, one))
    return max(candidates, key=lambda pair: pair[0])[1]


class Baseline(NamedTuple):
    """The held-out score of the best single variable, beside the model's."""

    tested_on: str
    variables: list[str]  # that the tests chose, the commonest first
    measure: str  # "AUC" or "PR-AUC", of which more is better, or "RMSLE"
    score: float
    model_score: float

    @classmethod
    def of(
        cls, tested_on: str, chosen: Iterable[str], measure: str, score: float, model_score: float
    ) -> Self:
        """Make one from the variable that each test chose."""
        variables = [name for name, _ in Counter(chosen).most_common()]
        return cls(tested_on, variables, measure, float(score), float(model_score))

    @property
    def sentence(self) -> str:
        """The comparison, in words."""
        start = f"The best single variable is {' or '.join(self.variables)}"
        if np.isnan(self.score):
            return f"{start}, but {self.tested_on} has no landslides on which to score it."
        return (
            f"{start}. On {self.tested_on} its {self.measure} is {self.score:.3f}, "
            f"and the model's {self.model_score:.3f}."
        )

    @property
    def is_unbeaten(self) -> bool:
        """Whether the model does no better."""
        sign = -1 if self.measure == "RMSLE" else 1
        return sign * self.score >= sign * self.model_score


def add_baselines(report: Report, baselines: Sequence[Baseline]) -> None:
    """Add the table of the best single variable, and a warning where the model is no better."""
    report.table(
        ["Best single variable", "Tested on", "Measure", "The variable alone", "The model"],
        [[" or ".join(b.variables), b.tested_on, *b[2:]] for b in baselines],
        "Each test chooses the variable on its training rows alone, and so tests can differ.",
    )
    for baseline in baselines:
        if baseline.is_unbeaten:
            report.warning(f"The model does no better than one variable. {baseline.sentence}")
