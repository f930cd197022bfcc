"""What a reader needs to check or repeat a study: its paper, command, version and seed."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from warnd.analysis.reports import Report

# As docs/bibliography.md gives them: with only the details that could be checked.
PAPERS = {
    "thresholds": '"A Pilot Machine-Learning Framework for Cumulative Antecedent Rainfall '
    "Threshold in Landslide Assessment Along Jalan Simpang Pulai\N{EN DASH}Blue Valley, "
    'Malaysia"',
    "susceptibility": 'Huang and others. "Uncertainties of landslide susceptibility prediction: '
    "Influences of random errors in landslide conditioning factors and errors reduction by low "
    'pass filter method"',
    "transfer": 'Wang, Goetz and Brenning (2022). "Transfer learning for landslide susceptibility '
    'modeling using domain adaptation and case-based reasoning"',
    "seismic": '"A Soil Moisture-Informed Seismic Landslide Model Using SMAP Satellite Data"',
    "runout": '"Cross-Trigger Transferability of Run-out-Prediction Models for Rainfall- and '
    'Earthquake-Induced Landslides"',
}

current_command = ContextVar("command", default="")


@contextmanager
def invoked_as(command: str) -> Iterator[None]:
    """Have the studies that are run within a block report this command."""
    token = current_command.set(command)
    try:
        yield
    finally:
        current_command.reset(token)


def reporting_its_call(study: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a study's Python function, so that the call stands as its command."""

    @wraps(study)
    def wrapped(*values: Any, **keywords: Any) -> Any:
        given = [*map(_shown, values), *(f"{k}={_shown(value)}" for k, value in keywords.items())]
        with invoked_as(f"warnd.research.{study.__name__}({', '.join(given)})"):
            return study(*values, **keywords)

    return wrapped


def _shown(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {_shown(item)}" for key, item in value.items()) + "}"
    return f"<DataFrame of {len(value):,} rows>" if hasattr(value, "columns") else repr(value)


def origin_of(study: str) -> dict[str, str]:
    """Give the first entries of a study's results: its name, its paper and warnd's version."""
    return {"study": study, "paper": PAPERS[study], "version": version("warnd")}


def write_report(report: "Report", results: dict[str, Any], command: str, folder: Path) -> Path:
    """Write a study's report with its provenance, its figures and `results.json`.

    The results hold `origin_of` the study and, if anything was drawn at random, its "seed".
    """
    seed = f"The seed was {results['seed']}." if "seed" in results else "It needs no seed."
    report.heading("Source, and how to repeat it")
    report.text(f"This study follows the method of: {results['paper']}.")
    report.text(f"It was run with warnd {results['version']}. {seed}")
    report.code(command)
    if rows := _write_figures(report, folder / "figures"):
        with report.details(f"The {len(rows)} figures are also files, in figures/"):
            report.table(["File", "Shows"], rows)
    return report.write(folder, results)


def _write_figures(report: "Report", folder: Path) -> list[tuple[str, str]]:
    """Write each figure as a file, and list the files' names with their captions."""
    for stale in folder.glob("figure-[0-9][0-9].*"):  # an earlier run's would mislead
        stale.unlink()
    rows = []
    for number, (content, media_type, caption) in enumerate(report.images, 1):
        suffix = media_type.removeprefix("image/").removesuffix("+xml")
        name = f"figure-{number:02}.{suffix}"
        folder.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
        rows.append((name, caption))
    return rows
