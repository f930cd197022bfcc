"""Teach a run-out model a new trigger from a few slides."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from warnd.analysis.reports import Report
from warnd.config.inventory import InventorySource
from warnd.core.languages import N_
from warnd.core.verdicts import StudyVerdict
from warnd.maps.runout.estimates import load_laws
from warnd.research.provenance import origin_of
from warnd.research.result import StudyResult
from warnd.research.runout.laws import FEWEST_TO_CALIBRATE, as_model, recalibrated
from warnd.research.runout.metrics import interval_scores
from warnd.research.runout.report import cleaning_table
from warnd.research.runout.slides import read_slides

_NONE_HELD_OUT = StudyVerdict("untested", N_("it was recalibrated, with no slide held out"))


def run_recalibration(
    path: Path, inventories: Mapping[str, InventorySource], synthetic: bool
) -> StudyResult:
    """Add or replace a law in the model at `path` for each trigger of the inventories."""
    old, laws = load_laws(path)
    slides, cleaning = read_slides(inventories, FEWEST_TO_CALIBRATE)
    triggers = tuple(dict.fromkeys([*old.categories["trigger"], *slides.names]))
    records, lines = [], []
    for name, group in slides.groups():
        _, *ends = old.predict(group.model_rows(np.nan)).T
        before = interval_scores(group.length_m, *ends)["picp"]
        laws = recalibrated(laws, group, triggers.index(name))
        records.append({"group": name, "slides": len(group), "coverage_before": before})
        lines.append(
            f"{name}: recalibrated on {len(group)} slides; the old interval held {before:.0%}."
        )
    model = as_model(
        laws,
        triggers,
        held_out={name: found for name, found in old.held_out.items() if name not in slides.names},
        synthetic=synthetic or old.synthetic,
    ).with_verdict(old.verdict if old.verdict.rejected else _NONE_HELD_OUT)
    lines.append(model.verdict.sentence())
    report = Report("A recalibrated run-out model", f"From {path.name}")
    report.bullets(lines)
    report.text(
        "Each of these triggers now has the model's pooled law, shifted and bounded by its own "
        "slides. None was held out, so the new coverage is a promise of the method and not a "
        "measurement. It holds only if these slides were not among those the model was fitted on."
    )
    cleaning_table(report, cleaning)
    found = {"cleaning": cleaning, "recalibrated": records}
    tables = {name: pd.DataFrame(rows) for name, rows in found.items()}
    return StudyResult(model, {**origin_of("runout"), **found}, tables, lines, lambda: report)
