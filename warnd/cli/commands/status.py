"""`warnd status`: show the levels of the last cycle."""

import sys
from pathlib import Path

import click

from warnd.cli.options import config_option
from warnd.core.times import wall_clock


@click.command("status")
@config_option
@click.option("--json", "as_json", is_flag=True, help="For programs.")
@click.option("--check", is_flag=True, help="Exit 1 unless the service is scoring.")
def command(config: Path | None, as_json: bool, check: bool) -> None:
    """Show each site's level and data as of the last cycle, worst first."""
    from warnd.config.loading import load_top_keys
    from warnd.ingest.settings import load_settings
    from warnd.service.status import read_status

    status = read_status(load_top_keys(config), wall_clock())
    if status.scored_s is None:
        status.settings = load_settings(config)
    if as_json:
        click.echo(status.as_json())
    else:
        click.echo(next(status.as_lines()) if check else "\n".join(status.as_lines()))
    if check and status.stalled:
        sys.exit(1)
