"""`warnd research susceptibility`: the options of `study_susceptibility`."""

from pathlib import Path
from typing import Any

import click

from warnd.cli import map_options
from warnd.cli.options import (
    EXISTING_FILE,
    inventory_settings,
    listed,
    out_option_or,
    scheduler_option,
)
from warnd.cli.output import warn
from warnd.cli.study_options import as_published_option, seed_option, synthetic_option

_OF_A_TABLE = ("label", "features", "xy")
_OF_A_DEM = (
    *("dem", "landslides", "mask", "factors", "categories"),
    *("elevation_unit", "cell_size_m", "without", "low_pass"),
)


@click.command("susceptibility")
@map_options.dem_option
@click.option(
    "--landslides",
    type=EXISTING_FILE,
    help="Points or polygons: GeoJSON, GeoPackage, shapefile or CSV.",
)
@inventory_settings("--set")
@map_options.mask_option
@map_options.factor_option
@map_options.category_option
@map_options.elevation_unit_option
@click.option(
    "--cell-size",
    "cell_size_m",
    type=click.FloatRange(0.1, 10_000),
    metavar="METRES",
    help="Resample the DEM to this.",
)
@click.option(
    "--without",
    metavar="A,B",
    callback=listed,
    help='Attributes to leave out. "flow" is all that need the whole DEM at once.',
)
@click.option(
    "--filter",
    "low_pass",
    type=click.Choice(["mean", "recursive"]),
    default="mean",
    help="The low-pass filter: a 3 x 3 mean (the default), or the paper's formula along rows.",
)
@click.option("--table", type=EXISTING_FILE, help="Instead of a DEM: a row for each cell.")
@click.option("--label", metavar="COLUMN", help="The table's column of 1 (landslide) and 0.")
@click.option("--features", metavar="A,B", callback=listed, help="The table's factors.")
@click.option("--xy", metavar="X,Y", callback=listed, help="The table's coordinates.")
@click.option("--methods", metavar="A,B", callback=listed, help="Compare only these methods.")
@click.option(
    "--repeats",
    type=click.IntRange(1, 100),
    help="How often the blocks are dealt to folds, and errors drawn. Default: 5, but one dealing "
    "from 1,000 landslide cells up.",
)
@click.option("--robustness", is_flag=True, help="Add the experiment with 5-20% errors.")
@as_published_option
@synthetic_option
@seed_option
@scheduler_option
@out_option_or("susceptibility-study")
def command(out: Path, **options: Any) -> None:
    """Map landslide susceptibility from a DEM and an inventory.

    Compares methods on spatial blocks, and writes the best as model.h5, with susceptibility.tif,
    classes.tif and report.html. --mask is the area that was searched for landslides.
    """
    _check_usage(options)
    from warnd.research.susceptibility.run import study_susceptibility

    out.mkdir(parents=True, exist_ok=True)  # so that a bad folder fails before the long training
    result = study_susceptibility(**options, work_folder=out)
    click.echo("\n".join([*result.summary, f"Report: {result.write(out)}"]))
    warn(result.cautions)


def _check_usage(options: dict[str, Any]) -> None:
    if options["table"]:
        map_options.refuse_given(_OF_A_DEM, "does not go with --table")
        if not (options["label"] and options["features"] and len(options["xy"]) == 2):
            raise click.UsageError("--table needs --label COLUMN, --features A,B and --xy X,Y.")
    elif options["dem"] and options["landslides"]:
        map_options.refuse_given(_OF_A_TABLE, "goes with --table")
    else:
        raise click.UsageError("Give --dem and --landslides, or --table.")
