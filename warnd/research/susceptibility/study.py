"""Compare the methods, train the one that wins, and explain it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from warnd.analysis.scores import roc_auc
from warnd.config.fields import suggest
from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.verdicts import StudyVerdict
from warnd.core.workers import Workers
from warnd.maps.terrain.classes import BREAKS_KEY, class_breaks
from warnd.maps.terrain.factors import CELL_SIZE_NOTE, CODES_NOTE, FACTORS_NOTE
from warnd.models import Model
from warnd.research.effects import Shapley, shapley_values
from warnd.research.single_variable import Baseline
from warnd.research.susceptibility.factor_sets import columns_for, family
from warnd.research.susceptibility.methods import METHODS, FitSettings, FittedMethods
from warnd.research.susceptibility.ratios import FrequencyRatios
from warnd.research.susceptibility.robustness import Robustness, run_robustness
from warnd.research.susceptibility.samples import SusceptibilitySamples
from warnd.research.susceptibility.validation import (
    MethodScores,
    baseline,
    random_split,
    region_auc,
    validate,
)
from warnd.training.export import to_model

# With fewer landslide cells than this, one repeat of the blocks is too noisy to choose by.
_FEW_CELLS, _REPEATS_FOR_FEW = 1_000, 5
_EXPLAINED_OF_A_KIND, _BACKGROUND_OF_A_KIND = 50, 10


class SusceptibilityOptions(NamedTuple):
    """What to compare, and how thoroughly. `study_susceptibility` describes each choice."""

    settings: FitSettings = FitSettings()
    methods: Sequence[str] = ()
    repeats: int | None = None
    robustness: bool = False
    synthetic: bool = False


class Explanation(NamedTuple):
    """The chosen model's Shapley values on a few cells, by family of factors."""

    shapley: Shapley
    names: list[str]
    values: np.ndarray  # of each factor in each explained row; NaN for a category


@dataclass(frozen=True)
class SusceptibilityStudy:
    """A finished study: every method's scores, and the chosen one's model and explanation."""

    samples: SusceptibilitySamples
    settings: FitSettings
    validation: MethodScores
    chosen: str
    fold_aucs: list[np.ndarray]  # of the headline figure, for each repeat of the blocks
    baseline: Baseline
    in_sample_auc: dict[str, float]
    region_auc: dict[str, float]
    model: Model
    ratios: dict[str, FrequencyRatios]
    explanation: Explanation
    robustness: Robustness | None

    @property
    def block_auc(self) -> float:
        """The headline: the AUC to expect on unseen slopes of this area."""
        return _mean_of_repeats(self.fold_aucs)

    @property
    def paper_method(self) -> str | None:
        """The paper's method that does best on blocks."""
        tried = [name for name in self.validation.methods if METHODS[name].in_paper]
        return self.validation.best(tried, self.validation.mean_block_auc) if tried else None


def run_study(
    samples: SusceptibilitySamples,
    options: SusceptibilityOptions,
    cell_m: float | None,
    workers: Workers,
) -> SusceptibilityStudy:
    """Compare the methods, then train, judge and explain the best. `cell_m` is None for a table."""
    settings, methods = options.settings, _methods(samples, options)
    repeats = options.repeats or (_REPEATS_FOR_FEW if samples.labels.sum() < _FEW_CELLS else 1)
    validation = validate(samples, methods, settings, repeats, workers)
    if settings.as_published:
        chosen = validation.best(methods, validation.random_auc)
        fits, contenders = random_split(samples, settings.seed).fits(samples, settings), [chosen]
    else:
        chosen = validation.best(methods, validation.mean_block_auc)
        fits, contenders = FittedMethods(samples, settings), methods
    aucs = validation.auc_of_choosing(contenders)
    held_out = {
        "block_auc": _mean_of_repeats(aucs),
        "random_auc": validation.random_auc[methods.index(chosen)],
    }
    model = replace(
        _model(fits, chosen, samples, cell_m), held_out=held_out, synthetic=options.synthetic
    ).with_verdict(StudyVerdict.by_auc(held_out["block_auc"], N_("unseen slopes")))
    # Logistic regression is what textbooks give figures for.
    examined = sorted({chosen, "logistic"} & set(methods))
    in_sample = {
        name: roc_auc(fits.samples.labels, fits.score(name, fits.samples.rows)) for name in examined
    }
    paper_columns = columns_for("paper", samples.factors)
    return SusceptibilityStudy(
        samples,
        settings,
        validation,
        chosen,
        aucs,
        baseline(samples, settings.seed, repeats, held_out["block_auc"]),
        in_sample,
        region_auc(samples, examined, settings, repeats, workers),
        model,
        {
            samples.factors[column].name: FrequencyRatios.of(samples, column)
            for column in paper_columns
        },
        _explain(model, fits, chosen),
        run_robustness(samples, settings, workers, options.repeats) if options.robustness else None,
    )


def _mean_of_repeats(fold_aucs: Sequence[np.ndarray]) -> float:
    return float(np.mean([folds.mean() for folds in fold_aucs]))


def _methods(samples: SusceptibilitySamples, options: SusceptibilityOptions) -> list[str]:
    can_filter = any(factor.low_pass for factor in samples.factors)
    possible = [
        name
        for name, method in METHODS.items()
        if (can_filter or method.factor_set != "filtered")
        and (method.in_paper or not options.settings.as_published)
    ]
    for name in set(options.methods) - set(possible):
        cure = f"Choose from {', '.join(possible)}.{suggest(name, possible)}"
        raise InputError("--methods", f'this run has no method "{name}"', cure)
    return [name for name in possible if name in (options.methods or possible)]


def _model(
    fits: FittedMethods, name: str, samples: SusceptibilitySamples, cell_m: float | None
) -> Model:
    columns = fits.columns(name)
    factors = [samples.factors[column] for column in columns]
    seen = np.concatenate([samples.rows, samples.area])[:, columns]
    notes: dict[str, Any] = {
        "method": name,
        BREAKS_KEY: class_breaks(fits.score(name, samples.area)),
        CODES_NOTE: {
            factor.name: np.unique(codes).tolist()
            for factor, codes in zip(factors, seen.T, strict=True)
            if factor.measure == "category"
        },
    }
    if cell_m:
        notes[CELL_SIZE_NOTE] = cell_m
        notes[FACTORS_NOTE] = [factor.model_dump(exclude_defaults=True) for factor in factors]
    return to_model(
        fits[name],
        [factor.name for factor in factors],
        seen,
        title=f"Susceptibility: {METHODS[name].label}",
        categories=samples.words,
        notes=notes,
    )


def _explain(model: Model, fits: FittedMethods, name: str) -> Explanation:
    samples, seed, columns = fits.samples, fits.settings.seed, fits.columns(name)
    factors = [samples.factors[column] for column in columns]
    rows = samples.balanced(seed, _EXPLAINED_OF_A_KIND).rows[:, columns].astype(float)
    background = samples.balanced(seed + 1, _BACKGROUND_OF_A_KIND).rows[:, columns]
    names, firsts, groups = np.unique(list(map(family, factors)), True, True)
    shapley = shapley_values(model.score, rows, background, groups.tolist(), seed)
    if METHODS[name].in_paper:
        values = fits.encoder(name).apply(rows)
    else:
        unordered = [f.measure == "category" or family(f) == "aspect" for f in factors]
        values = np.where(unordered, np.nan, rows)
    return Explanation(shapley, names.tolist(), values[:, firsts])
