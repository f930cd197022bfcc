"""Options of the commands that read or make maps."""

import click

from warnd.cli.options import EXISTING_FILE, pairs

elevation_unit_option = click.option(
    "--elevation-unit",
    type=click.Choice(["m", "ft"]),
    help="The unit of the DEM's elevations. Default: what the file says, or metres.",
)
dem_option = click.option("--dem", type=EXISTING_FILE, help="A raster of elevations.")
mask_option = click.option(
    "--mask", type=EXISTING_FILE, help="The area to use: polygons, or a raster that is 0 outside."
)
factor_option = click.option(
    "--factor",
    "factors",
    metavar="NAME=FILE",
    multiple=True,
    callback=pairs,
    help="A raster of measurements, or a vector layer to measure distance and density from.",
)
category_option = click.option(
    "--category",
    "categories",
    metavar="NAME=FILE",
    multiple=True,
    callback=pairs,
    help="A raster of class codes, or polygons as NAME=FILE:COLUMN.",
)


def refuse_given(names: tuple[str, ...], reason: str) -> None:
    """Stop if the user gave any of these parameters of the current command."""
    context = click.get_current_context()
    for parameter in context.command.params:
        source = context.get_parameter_source(parameter.name or "")
        if parameter.name in names and source is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{parameter.get_error_hint(context)} {reason}.")
