"""What the thresholds study returns, and the folder that it writes."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from warnd.core.csv_output import write_csv
from warnd.core.numbers import plain
from warnd.core.verdicts import StudyVerdict
from warnd.engine.pack_checks import check_pack
from warnd.models import Model, save_model
from warnd.research.provenance import current_command, write_report
from warnd.research.thresholds.classifiers import LIVE_FOREST
from warnd.research.thresholds.packs import write_event_duration, write_two_tier
from warnd.research.thresholds.report import build_report
from warnd.research.thresholds.results import caveats, results, tables
from warnd.research.thresholds.study import ThresholdStudy, lead_forest


class ThresholdsResult:
    """The findings of the thresholds study, as `study_thresholds` returns them.

    Attributes
    ----------
    model
        The forest, as `warnd.load_model` would read it from ``model.h5``.
    cautions
        What to know before trusting the findings.
    """

    def __init__(self, study: ThresholdStudy, notes: list[str]) -> None:
        self._study, self.command = study, current_command.get()
        self.model: Model = study.forests[lead_forest(study.options)]
        self.cautions: list[str] = notes + caveats(study)

    @property
    def verdict(self) -> StudyVerdict:
        """Whether the study found its forest fit for use, and why."""
        return self._study.forests[LIVE_FOREST].verdict

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The study's "days", rain "events" and "triggers", as in the CSV files of those names."""
        found = tables(self._study).items()
        return {name: pd.DataFrame(list(rows), columns=header) for name, (header, rows) in found}

    @cached_property
    def results(self) -> dict[str, Any]:
        """Every figure, as in ``results.json``. The thresholds are "tiers" and "event_duration"."""
        return plain(results(self._study, self.cautions))

    def write(self, folder: str | Path) -> Path:
        """Write the folder of ``warnd research thresholds``, and return the path of its report."""
        study, folder = self._study, Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        save_model(self.model, folder / "model.h5")
        # Even as published, a pack may hold only a model that added rain cannot lower.
        live_name = "monotone.h5" if study.options.as_published else "model.h5"
        save_model(study.forests[LIVE_FOREST], folder / live_name)
        packs = {"two_tier": write_two_tier(study, folder / "two_tier.toml", live_name)}
        (folder / "event_duration.toml").unlink(missing_ok=True)  # an earlier run's would mislead
        if study.duration.law.indicator:
            packs["event_duration"] = write_event_duration(study, folder / "event_duration.toml")
        for name, (header, rows) in tables(study).items():
            write_csv(folder / f"{name}.csv", header, rows)
        report = build_report(study, packs, self.cautions)
        page = write_report(report, self.results, self.command, folder)
        for pack in packs.values():
            check_pack(pack)
        return page
