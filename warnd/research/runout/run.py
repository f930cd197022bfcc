"""The run-out study's entry point."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from warnd.config.inventory import InventorySource
from warnd.core.errors import InputError, require_extra
from warnd.research.result import StudyResult


def study_runout(
    inventories: Mapping[str, InventorySource],
    *,
    splits: int = 50,
    recalibrate: str | Path | None = None,
    as_published: bool = False,
    synthetic: bool = False,
    seed: int = 0,
) -> StudyResult:
    """Train a model of how far landslides run, and test it across triggers or inventories.

    Parameters
    ----------
    inventories
        Past slides by name, each a DataFrame or a file with the columns `L_m`, `H_m`, `A_m2`,
        `slope_deg` and, optionally, `V_m3` and `trigger`. Slides are grouped by trigger, or else
        by inventory, and a group needs 30.
    splits
        How many random 80:20 splits the scores are averaged over.
    recalibrate
        A run-out model file. Instead of the study, teach it these triggers, from 19 slides each.
    as_published
        Follow the paper to the letter.
    synthetic
        Mark the data, and so the model, as generated.
    seed
        For all random draws.

    Returns
    -------
    StudyResult
        Its tables are `cleaning` (the rows dropped), `group_laws`, `predictions` (each learner's
        scores) and `intervals`; or, with `recalibrate`, `cleaning` and `recalibrated`.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> random = np.random.default_rng(0)
    >>> sizes = random.uniform([10, 100, 100, 20], [200, 900, 900, 45], (100, 4))
    >>> slides = pd.DataFrame(sizes, columns=["H_m", "A_m2", "V_m3", "slope_deg"])
    >>> slides["L_m"] = 2 * slides.H_m * random.lognormal(0, 0.1, 100)
    >>> result = study_runout({"valley": slides}, splits=1, synthetic=True)
    >>> result.tables["group_laws"].ln_H.round(1).item()  # L grows in proportion to H
    1.0
    """
    if not inventories or splits < 1:
        raise InputError("study_runout", "it has nothing to do", "Give an inventory and a split.")
    require_extra("research", "lightgbm")
    from warnd.research.runout.recalibration import run_recalibration
    from warnd.research.runout.report import build_report, summary
    from warnd.research.runout.study import run_study

    if recalibrate:
        return run_recalibration(Path(recalibrate), inventories, synthetic)
    study = run_study(inventories, splits, seed, as_published, synthetic)
    names = "cleaning", "group_laws", "predictions", "intervals"
    tables = {name: pd.DataFrame(study.results[name]) for name in names}
    report = partial(build_report, study)
    return StudyResult(study.model, study.results, tables, summary(study), report)
