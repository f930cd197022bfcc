"""The thresholds study as a Python function."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from warnd.analysis.interface import day_range, in_python_words
from warnd.analysis.landslides import inventory_name
from warnd.config.fields import validate
from warnd.config.inventory import InventoryFile
from warnd.core.errors import require_extra
from warnd.research.thresholds import inputs
from warnd.research.thresholds.landslides import RADIUS_KM, read_landslides
from warnd.research.thresholds.options import ThresholdOptions

if TYPE_CHECKING:
    from warnd.research.thresholds.outputs import ThresholdsResult


def study_thresholds(
    rain: pd.DataFrame,
    landslides: pd.DataFrame | str | Path | InventoryFile,
    *,
    positions: pd.DataFrame | str | Path | None = None,
    radius_km: float = RADIUS_KM,
    since: str | date | None = None,
    until: str | date | None = None,
    skip_new_year: bool = False,
    water_year_start: int | None = None,
    warm_months: Sequence[int] | None = None,
    resamples: int | None = None,
    as_published: bool = False,
    seed: int = 0,
    **settings: Any,
) -> "ThresholdsResult":
    """Derive rainfall thresholds from dated landslides, as ``warnd research thresholds`` does.

    Parameters
    ----------
    rain
        The columns of a clean gauge file: `date` or `time`, `rain_mm` and, for several gauges,
        `gauge`.
    landslides
        An inventory: `date` and, optionally, `time`, `site` (a gauge's name), `lat` and `lon`.
    positions, radius_km
        The `gauge`, `lat` and `lon` of each gauge, and how far from one a landslide may lie.
    since, until
        The first and last dates. By default, the water years that the landslides span.
    skip_new_year
        Leave out 1 January, a common placeholder.
    water_year_start
        A month, from 1 to 12. By default, the middle of the dry season.
    warm_months
        The months in which two dry days end a rain event, and not four. By default, summer.
    resamples
        For each bootstrap. By default 1,000, or the paper's 5,000 with `as_published`.
    as_published
        Follow the paper even where we depart from it.
    seed
        For everything that is random.
    **settings
        A gauge's keys, such as `timezone` or `read_at`.

    Returns
    -------
    ThresholdsResult
        Its `tables` are DataFrames, and `write` saves the packs, the model and the report.

    Examples
    --------
    >>> import numpy as np, pandas as pd, warnd.research
    >>> dates = pd.date_range("2020-01-01", "2022-12-31")
    >>> rain_mm = np.random.default_rng(0).gamma(0.3, 20, len(dates)).round(1)
    >>> rain = pd.DataFrame({"date": dates, "rain_mm": rain_mm})
    >>> slides = rain.loc[rain.rain_mm.rolling(14).sum() > 170, ["date"]]
    >>> study = warnd.research.study_thresholds(rain, slides, resamples=20)
    >>> importances = study.results["importances"]["Random forest"]
    >>> max(importances, key=importances.get)
    'cr14'
    """
    require_extra("research", "xgboost")
    from warnd.research.thresholds.outputs import ThresholdsResult
    from warnd.research.thresholds.study import run_study

    with in_python_words():
        first_day, last_day = day_range(since, until)
        chosen = {
            "inventory": inventory_name(landslides),
            "as_published": as_published,
            "first_day": first_day,
            "last_day": last_day,
            "skip_new_year": skip_new_year,
            "water_year_start": water_year_start,
            "warm_months": warm_months,
            "resamples": resamples,
            "seed": seed,
        }
        options = validate(ThresholdOptions, chosen, "study_thresholds")
        gauges = inputs.located(inputs.from_frame(rain, settings), positions)
        placed, remarks = read_landslides(landslides, gauges, radius_km, settings.get("date_order"))
        return ThresholdsResult(run_study(gauges, placed, options), remarks)
