"""The paper's four learners, with default settings, and its three sets of features."""

from collections.abc import Callable
from typing import Any

import numpy as np
from lightgbm import LGBMRegressor
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression

from warnd.research.runout.slides import Slides

REPRESENTATIVE = "LightGBM"  # the learner that the report follows in detail
BASE, AWARE, INTERACTION = "base", "trigger-aware", "trigger-interaction"


def lightgbm(seed: int, **settings: Any) -> Any:
    """Make a quiet LightGBM regressor that uses one thread."""
    return LGBMRegressor(random_state=seed, n_jobs=1, verbose=-1, force_col_wise=True, **settings)


LEARNERS: dict[str, Callable[[int], Any]] = {  # each is made from a seed
    "log-linear": lambda _: LinearRegression(),
    "random forest": lambda seed: RandomForestRegressor(random_state=seed),
    "HistGBR": lambda seed: HistGradientBoostingRegressor(random_state=seed),
    REPRESENTATIVE: lightgbm,
}


def features(slides: Slides, feature_set: str = BASE) -> np.ndarray:
    """Build the columns ln(1 + H), ln(1 + A), ln(1 + V), slope, and what the set adds.

    Without volumes their column is zero, from which nothing is learned.
    """
    base = np.column_stack([np.log1p(slides.geometry[:, :-1]), slides.geometry[:, -1]])
    return with_group_terms(np.nan_to_num(base), slides, feature_set)


def with_group_terms(base: np.ndarray, slides: Slides, feature_set: str) -> np.ndarray:
    """Add to `base` an indicator T for each group but the first, and each T times `base`.

    The base set adds neither, and the trigger-aware set only the indicators.
    """
    indicators = [(slides.group == group)[:, None] for group in range(1, len(slides.names))]
    added = {
        BASE: [],
        AWARE: indicators,
        INTERACTION: [*indicators, *(base * indicator for indicator in indicators)],
    }
    return np.hstack([base, *added[feature_set]])
