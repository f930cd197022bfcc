"""A trained model, with what its user needs to know about it."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.verdicts import NO_VERDICT, UNRELATED_SOURCE, StudyVerdict
from warnd.models.part import Flags, Floats, Part, checked_width, require

ROWS_AT_ONCE = 8192
_AUC_TESTS = {"auc": "unseen earthquakes", "block_auc": "unseen slopes", "roc_auc": "unseen days"}

# A matrix with the features in order, or anything that gives a column by name.
Inputs = Any


@dataclass(frozen=True, eq=False)
class Model:
    """A trained model: its features, its scorer, and the record of its training."""

    features: tuple[str, ...]
    scorer: Part
    title: str = ""
    # The words that a feature may hold. In a matrix, each is coded by its position here.
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    optional: tuple[str, ...] = ()  # features that an input may lack; the scorer then sees NaN
    period: tuple[str, str] | None = None  # the first and last day of the training data
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    held_out: Mapping[str, Any] = field(default_factory=dict)
    notes: Mapping[str, Any] = field(default_factory=dict)
    synthetic: bool = False  # trained on generated data, so not for real use
    origin: str = "the model"  # its name in messages: the file, if it came from one
    has_interval: bool = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", tuple(self.features))
        names = set(self.features)
        require(len(names) == len(self.features) > 0, "its features are absent or repeated")
        described = {*self.categories, *self.ranges, *self.optional}
        require(described <= names, "it describes a feature that it lacks")
        outputs = checked_width(self.scorer, len(self.features))
        require(outputs in (1, 3), "it gives neither a score nor a score with two bounds")
        object.__setattr__(self, "has_interval", outputs == 3)

    @property
    def verdict(self) -> StudyVerdict:
        """What its study concluded. Skill on generated data is no reason to accept it."""
        verdict = StudyVerdict.read(self.notes)
        if verdict == NO_VERDICT:
            return self._evident_rejection() or verdict
        if verdict.accepted and self.synthetic:
            return StudyVerdict("untested", N_("it was trained on generated data"))
        return verdict

    def with_verdict(self, verdict: StudyVerdict) -> Self:
        """Give a copy that records its study's verdict."""
        return replace(self, notes={**self.notes, **verdict.entries})

    def score(self, inputs: Inputs, threads: int | None = 1) -> Floats:
        """Give the score of each row, without any interval. The arguments are as for `predict`."""
        return self.predict(inputs, threads)[:, 0]

    def predict(self, inputs: Inputs, threads: int | None = 1) -> Floats:
        """Give each row's score and, for a model with an interval, its lower and upper bound.

        Trees route a missing value as they were trained to; other models give NaN for its row.
        With `threads` of None, every core is used.
        """
        rows = self.matrix(inputs)
        results = np.empty((len(rows), 3 if self.has_interval else 1))

        def fill(start: int) -> None:
            block = slice(start, start + ROWS_AT_ONCE)
            with np.errstate(all="ignore"):
                results[block] = self.scorer.apply(rows[block].astype(np.float64, copy=False))

        starts = range(0, len(rows), ROWS_AT_ONCE)
        if threads == 1 or len(starts) < 2:
            for start in starts:
                fill(start)
        else:
            with ThreadPoolExecutor(threads or os.cpu_count()) as pool:
                list(pool.map(fill, starts))
        return results

    def outside(self, inputs: Inputs) -> Flags:
        """Mark the rows that hold a value beyond those that the model was trained on."""
        rows = self.matrix(inputs)
        return reduce(np.logical_or, self.beyond_ranges(rows).values(), self.scorer.outside(rows))

    def beyond_ranges(self, rows: np.ndarray) -> dict[str, Flags]:
        """For each feature with a range, mark the rows of a matrix that lie beyond it."""
        column = dict(zip(self.features, rows.T, strict=True))
        ranges = self.ranges.items()
        return {name: (column[name] < low) | (column[name] > high) for name, (low, high) in ranges}

    def matrix(self, inputs: Inputs) -> np.ndarray:
        """Arrange the inputs as rows x features, with each category's word as its code."""
        if hasattr(inputs, "keys"):
            given = {n: self._column(n, inputs[n]) for n in self.features if n in inputs}
            absent = [name for name in self.features if name not in (*given, *self.optional)]
            if absent:
                raise self._mismatch(f"it needs {', '.join(absent)}, which the input lacks")
            columns = (given.get(name, np.nan) for name in self.features)
            return np.column_stack(np.broadcast_arrays(*columns))
        rows = np.asarray(inputs)
        if rows.ndim != 2 or rows.shape[1] != len(self.features):
            raise self._mismatch(f"it cannot score a matrix of shape {rows.shape}")
        return rows if rows.dtype.kind == "f" else rows.astype(np.float64)

    def _evident_rejection(self) -> StudyVerdict | None:
        """Infer a rejection from the scores of a warnd 0.1.0 model, which has no verdict."""
        if self.title.endswith("(not related)"):
            return UNRELATED_SOURCE
        for key, tested_on in _AUC_TESTS.items():
            auc = self.held_out.get(key)
            if isinstance(auc, float) and (found := StudyVerdict.by_auc(auc, tested_on)).rejected:
                return found
        return None

    def _column(self, name: str, values: ArrayLike) -> Floats:
        column = np.atleast_1d(values)
        if name not in self.categories or column.dtype.kind not in "OUT":
            return column.astype(np.float64, copy=False)
        known = self.categories[name]
        codes = {"": np.nan} | {word: float(code) for code, word in enumerate(known)}
        words, places = np.unique(column.astype(str), return_inverse=True)
        if unseen := [word for word in words if word not in codes]:
            raise InputError(
                self.origin,
                f'it was never trained on the {name} "{unseen[0]}", only on {", ".join(known)}',
                "Use one of those, or train it again with examples of the new one.",
            )
        return np.array([codes[word] for word in words], np.float64)[places]

    def _mismatch(self, cause: str) -> InputError:
        return InputError(self.origin, cause, f"Its features are {', '.join(self.features)}.")


def ranges_of(features: Sequence[str], rows: ArrayLike) -> dict[str, tuple[float, float]]:
    """Give the least and greatest finite value of each column that has any."""
    columns = (column[np.isfinite(column)] for column in np.asarray(rows, np.float64).T)
    return {
        name: (float(column.min()), float(column.max()))
        for name, column in zip(features, columns, strict=True)
        if len(column)
    }
