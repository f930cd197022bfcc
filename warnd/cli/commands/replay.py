"""`warnd replay`: backtest the stored readings."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from warnd.cli.options import (
    EXISTING_FILE,
    config_option,
    day_range,
    inventory_settings,
    out_option,
    period_options,
    scheduler_option,
)

if TYPE_CHECKING:
    from warnd.config.inventory import InventoryFile


@click.command("replay")
@config_option
@period_options
@click.option(
    "--rules",
    multiple=True,
    help='A pack, a folder of rules, "current", or "issued" for what was really issued. '
    "Repeat it to compare.",
)
@click.option("--landslides", type=EXISTING_FILE, help="An inventory to score against.")
@inventory_settings("--set")
@click.option("--days", is_flag=True, help="Also write days.csv, a row for each site and day.")
@click.option("--emails", is_flag=True, help="Also write every email in full, as emails/*.eml.")
@scheduler_option
@out_option
def command(
    config: Path | None,
    since: datetime | None,
    until: datetime | None,
    rules: tuple[str, ...],
    landslides: "InventoryFile | None",
    days: bool,
    emails: bool,
    scheduler: str | None,
    out: Path,
) -> None:
    """Show what rules would have done, or score what was issued. It sends and changes nothing."""
    from warnd.analysis.replay.headlines import LEVEL_WORDS, cautions, headlines
    from warnd.analysis.replay.run import ReplayRequest, replay
    from warnd.core.compiled import load_numba_without_blas
    from warnd.ingest.settings import load_settings

    load_numba_without_blas()
    period = day_range(since, until)
    request = ReplayRequest(out, *period, rules, landslides, days, emails, scheduler=scheduler)
    for summary in replay(load_settings(config), request)["rules"]:
        for caution in cautions(summary):
            click.echo(f"Warning: {caution}", err=True)
        for level in LEVEL_WORDS:
            for figure, label, note in headlines(summary, level):
                click.echo(f"{summary['name']}: {figure} {label}, {note}")
    click.echo(out / "report.html")
