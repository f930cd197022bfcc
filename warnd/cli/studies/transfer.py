"""`warnd research transfer`: the options of `study_transfer`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from warnd.cli import study_options
from warnd.cli.options import (
    EXISTING_FILE,
    inventory_settings,
    listed,
    out_option_or,
    pairs,
    scheduler_option,
)


def _files(context: click.Context, option: click.Parameter, texts: Any) -> dict[str, Path]:
    found = pairs(context, option, texts)
    return {name: EXISTING_FILE.convert(path, option, context) for name, path in found.items()}


def _units(context: click.Context, option: click.Parameter, texts: Any) -> dict[str, str]:
    found, units = pairs(context, option, texts), click.Choice(["m", "ft"])
    return {name: units.convert(unit, option, context) for name, unit in found.items()}


def _files_option(*names: str, **options: Any) -> Callable:
    return click.option(*names, multiple=True, metavar="NAME=FILE", callback=_files, **options)


def _columns_option(name: str, metavar: str, text: str) -> Callable:
    return click.option(name, metavar=metavar, callback=listed, help=text)


@click.command("transfer")
@_files_option("--source", "sources", required=True, help="A table of points, or a DEM. Repeat it.")
@_files_option("--target", required=True, help="Likewise. Any landslides in it only score.")
@click.option("--attributes", type=EXISTING_FILE, help="A row for each NAME. DEMs need only rocks.")
@click.option("--label", metavar="COL", help="The tables' column that is 1 for a landslide.")
@_columns_option("--features", "A,B", "Columns, or attributes of a DEM. Default: the paper's five.")
@_columns_option("--kernel-features", "A,B", "What landmarks are matched on, if not the features.")
@click.option("--scaled-kernel", is_flag=True, help="Match landmarks on standardised features.")
@_columns_option("--xy", "X,Y", "The tables' coordinates, if not x,y or lon,lat.")
@_files_option("--landslides", help="The inventory of the DEM of that NAME.")
@inventory_settings("--set")
@_files_option("--mask", "masks", help="The part of that DEM that was searched, or is wanted.")
@click.option(
    "--cell-size",
    "cell_sizes_m",
    type=click.FloatRange(0.1, 1000),
    multiple=True,
    metavar="METRES",
    help="Also try the DEMs resampled to this size. Repeat it.",
)
@click.option("--in-turn", is_flag=True, help="Also take each source as the others' target.")
@click.option(
    "--elevation-unit",
    "elevation_units",
    multiple=True,
    metavar="NAME=m|ft",
    callback=_units,
    help="The unit of that DEM's elevations. Default: what its file says, or metres.",
)
@study_options.as_published_option
@study_options.synthetic_option
@study_options.seed_option
@scheduler_option
@out_option_or("transfer-study")
def command(out: Path, **options: Any) -> None:
    """Borrow a susceptibility model from similar areas, for one with no inventory."""
    if len(options["target"]) > 1:
        raise click.UsageError("Give one --target.")
    from warnd.research.transfer.run import study_transfer

    study_options.run_study(study_transfer, out, **options)
