"""How the groups differ before any model is trained: scale, mobility and scaling laws."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from warnd.models.kinds.runout import log_terms
from warnd.research.runout.laws import MISS_RATE
from warnd.research.runout.learners import AWARE, BASE, INTERACTION, features, with_group_terms
from warnd.research.runout.metrics import LONG_RUNOUTS_M
from warnd.research.runout.slides import MEASURES, Slides
from warnd.research.runout.trials import ResultRow

TERMS = ("intercept", "ln_H", "ln_A", "ln_V", "slope_deg")
LAW_NAMES = {BASE: "common", AWARE: "trigger-aware", INTERACTION: "trigger-interaction"}
# In natural logarithms. Both come from one fit, whose RMSE this is.
PUBLISHED_LAWS = {
    "equation 28 (rainfall)": (0.093, 1.022, 0.510, -0.341, -0.012),
    "equation 29 (earthquake)": (-0.965, 0.799, 0.116, 0.034, 0.022),
}
PUBLISHED_RMSE = 0.169


class Components(NamedTuple):
    """The first two principal components, with the function that projects slides on them."""

    explained: np.ndarray
    loadings: np.ndarray  # component x feature
    project: Callable[[Slides], np.ndarray]  # slide x component


def measures(slides: Slides) -> dict[str, np.ndarray]:
    """Give the five measured columns by name. The volumes may all be NaN."""
    return dict(zip(MEASURES, [slides.length_m, *slides.geometry.T], strict=True))


def mobility(slides: Slides) -> dict[str, np.ndarray]:
    """Compute the paper's four indicators of how mobile each slide was, by their formulas."""
    length_m, drop_m, area_m2, volume_m3, _ = measures(slides).values()
    indicators = {
        "L/H": length_m / drop_m,
        "travel angle (deg)": np.degrees(np.arctan(drop_m / length_m)),
        "L/V^(1/3)": length_m / np.cbrt(volume_m3),
        "V/A (m)": volume_m3 / area_m2,
    }
    return known(indicators)


def known(quantities: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Leave out the quantities that need volumes, if there are none."""
    return {name: values for name, values in quantities.items() if not np.isnan(values).any()}


def summaries(slides: Slides) -> list[ResultRow]:
    """Give each quantity's median and 95th percentile by group, and their ratios to the first's."""
    values = known(measures(slides)) | mobility(slides)
    records = []
    for quantity, column in values.items():
        first = np.percentile(column[slides.group == 0], [50, 95])
        for group, name in enumerate(slides.names):
            median, q95 = np.percentile(column[slides.group == group], [50, 95])
            records.append(
                {"quantity": quantity, "group": name, "median": median, "q95": q95}
                | {"median_ratio": median / first[0], "q95_ratio": q95 / first[1]}
            )
    return records


def exceedances(slides: Slides) -> list[ResultRow]:
    """Give each group's count, and its share of slides beyond each of `LONG_RUNOUTS_M`."""
    return [
        {"group": name, "slides": len(group)}
        | {f"over_{limit}_m": np.mean(group.length_m > limit) for limit in LONG_RUNOUTS_M}
        for name, group in slides.groups()
    ]


def mobility_tests(slides: Slides) -> list[ResultRow]:
    """Compare the mobility of each pair of groups by the Mann-Whitney test.

    Cliff's delta is 2 U / (n1 n2) - 1, from -1 to 1, and positive if the second runs larger.
    """
    records = []
    for (first, these), (second, those) in combinations(slides.groups(), 2):
        for (indicator, a), b in zip(
            mobility(these).items(), mobility(those).values(), strict=True
        ):
            test = stats.mannwhitneyu(b, a)
            records.append(
                {"indicator": indicator, "first": first, "second": second, "u": test.statistic}
                | {"p": test.pvalue, "cliffs_delta": 2 * test.statistic / (len(a) * len(b)) - 1}
            )
    return records


def principal_components(slides: Slides) -> Components:
    """Find the first two principal components of the four standardised predictors."""
    fitted = make_pipeline(StandardScaler(), PCA(2)).fit(features(slides))
    return Components(
        fitted[-1].explained_variance_ratio_,
        fitted[-1].components_,
        lambda some: fitted.transform(features(some)),
    )


def aic(rmse: float, count: int, coefficients: int) -> float:
    """Give Akaike's criterion for least squares: n (ln(2 pi RMSE²) + 1) + 2 k. Less is better."""
    return count * (np.log(2 * np.pi * rmse**2) + 1) + 2 * coefficients


def scaling_laws(slides: Slides) -> list[ResultRow]:
    """Fit the paper's three laws to all the slides, and score them in sample."""
    terms = log_terms(slides.geometry)
    records = []
    for feature_set in LAW_NAMES if len(slides.names) > 1 else [BASE]:
        design = np.hstack([terms[:, :1], with_group_terms(terms[:, 1:], slides, feature_set)])
        _, fit = _least_squares(design, slides)
        records.append({"law": LAW_NAMES[feature_set], **fit})
    return records


def group_laws(slides: Slides) -> list[ResultRow]:
    """Fit a law to each group alone, which is what the trigger-interaction law amounts to."""
    records = []
    for name, group in slides.groups():
        coefficients, fit = _least_squares(log_terms(group.geometry), group)
        records.append({"group": name, **dict(zip(TERMS, coefficients, strict=True)), **fit})
    return records


def published_laws(slides: Slides) -> list[ResultRow]:
    """Score the paper's own two laws, and their normal 90% bands, on these slides."""
    half_band = stats.norm.ppf(1 - MISS_RATE / 2) * PUBLISHED_RMSE
    records = []
    for law, coefficients in PUBLISHED_LAWS.items() if slides.has_volumes else ():
        for name, group in slides.groups():
            errors = log_terms(group.geometry) @ coefficients - np.log(group.length_m)
            records.append(
                {"law": law, "group": name, "bias_log": errors.mean()}
                | {"rmse_log": np.sqrt(np.mean(errors**2))}
                | {"picp": np.mean(np.abs(errors) <= half_band)}
            )
    return records


def _least_squares(design: np.ndarray, slides: Slides) -> tuple[np.ndarray, ResultRow]:
    log_length, design = np.log(slides.length_m), np.nan_to_num(design)  # no volumes, no term
    coefficients, _, rank, _ = np.linalg.lstsq(design, log_length)
    rmse = np.sqrt(np.mean((design @ coefficients - log_length) ** 2))
    r2 = 1 - rmse**2 / log_length.var()
    coefficients[~design.any(axis=0)] = np.nan
    return coefficients, {"r2": r2, "rmse_log": rmse, "aic": aic(rmse, len(slides), int(rank))}
