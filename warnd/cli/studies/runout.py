"""`warnd research runout`: the options of `study_runout`."""

from pathlib import Path
from typing import Any

import click

from warnd.cli import study_options
from warnd.cli.options import EXISTING_FILE, inventory_settings, out_option, pairs


@click.command("runout")
@click.option(
    "--inventory",
    "inventories",
    multiple=True,
    required=True,
    metavar="NAME=FILE",
    callback=pairs,
    help="Past slides: L_m, H_m, A_m2, slope_deg; optionally V_m3, trigger. Repeat for more.",
)
@inventory_settings("--set", of="inventories")
@click.option("--splits", type=click.IntRange(1, 1000), default=50, show_default=True)
@click.option(
    "--recalibrate",
    type=EXISTING_FILE,
    metavar="MODEL",
    help="Instead of the study, teach this model new triggers, from 19 or more slides each.",
)
@study_options.as_published_option
@study_options.synthetic_option
@study_options.seed_option
@out_option
def command(out: Path, **options: Any) -> None:
    """Train a model of how far landslides run, and test it across triggers or inventories."""
    from warnd.research.runout.run import study_runout

    study_options.run_study(study_runout, out, **options)
