"""What a study returns, and the folder that it is written to."""

import atexit
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from warnd.analysis.reports import Report
from warnd.core.csv_output import write_csv
from warnd.core.verdicts import StudyVerdict
from warnd.models import Model, save_model
from warnd.research.provenance import current_command, write_report


@dataclass(frozen=True, repr=False)
class StudyResult:
    """A study's model, with its verdict and the findings behind it.

    Attributes
    ----------
    model
        The trained model, as `warnd.load_model` would read it from model.h5.
    results
        Every finding, as in results.json.
    tables
        The main findings as DataFrames. Each study lists its own.
    summary, cautions
        The lines that the command prints, and those that it adds as warnings.
    build_report
        Draws the report. That takes some seconds, so it waits for `write`.
    csv_tables, files
        What else `write` saves: these `tables` as CSV, and copies of these files.
    command
        The command or the Python call that ran the study.
    """

    model: Model
    results: dict[str, Any]
    tables: Mapping[str, pd.DataFrame]
    summary: Sequence[str]
    build_report: Callable[[], Report]
    cautions: Sequence[str] = ()
    csv_tables: Sequence[str] = ()
    files: Sequence[Path] = ()
    command: str = field(default_factory=current_command.get)

    def __repr__(self) -> str:
        return "\n".join([*self.summary, *self.cautions, f"Tables: {', '.join(self.tables)}."])

    @property
    def verdict(self) -> StudyVerdict:
        """Whether the study found its model fit for use, and why."""
        return self.model.verdict

    def write(self, folder: str | Path) -> Path:
        """Write the folder that the study's command writes, and return the report's path."""
        folder = make_folder(folder)
        for name in self.csv_tables:
            table = self.tables[name]
            write_csv(folder / f"{name}.csv", table.columns, table.itertuples(index=False))
        for file in self.files:
            if not file.parent.samefile(folder):
                shutil.copy(file, folder)
        save_model(self.model, folder / "model.h5")
        return write_report(self.build_report(), self.results, self.command, folder)


def make_folder(folder: str | Path | None) -> Path:
    """Make the folder or, for None, a temporary one that is removed when Python exits."""
    if folder is None:
        folder = tempfile.mkdtemp(prefix="warnd-study-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    Path(folder).mkdir(parents=True, exist_ok=True)
    return Path(folder)
