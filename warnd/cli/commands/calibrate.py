"""`warnd calibrate`: fit local levels to the stored readings."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from warnd.cli.options import (
    DATE,
    EXISTING_FILE,
    config_option,
    day_range,
    inventory_settings,
    out_option,
    scheduler_option,
)
from warnd.cli.output import warn
from warnd.core.text import first_sentences

if TYPE_CHECKING:
    from warnd.config.inventory import InventoryFile

_MOST_LINES = 10


@click.command("calibrate")
@config_option
@click.option("--landslides", type=EXISTING_FILE, help="An inventory to fit and score against.")
@inventory_settings("--set")
@click.option("--until", type=DATE, help="Learn from nothing after this date.")
@click.option("--watch-days", type=float, help="Days a year at watch or above. Default: 18.")
@click.option("--warning-days", type=float, help="Days a year at warning. Default: 4.")
@scheduler_option
@out_option
def command(
    config: Path | None,
    landslides: "InventoryFile | None",
    until: datetime | None,
    watch_days: float | None,
    warning_days: float | None,
    scheduler: str | None,
    out: Path,
) -> None:
    """Fit local levels to what was ingested, and write them as a folder of rules with a report."""
    from warnd.analysis.calibration.budget import Budget
    from warnd.analysis.calibration.run import CalibrationRequest, calibrate
    from warnd.ingest.settings import load_settings

    asked = {"watch": watch_days, "warning": warning_days}
    budget = Budget(**{level: days for level, days in asked.items() if days is not None})
    _, last_day = day_range(None, until)
    request = CalibrationRequest(out, landslides, last_day, budget, scheduler)
    found = calibrate(load_settings(config), request)
    warn(first_sentences(found.warnings, _MOST_LINES))
    click.echo(found.summary)
    click.echo(f"{out / 'rules'}\n{out / 'report.html'}")
