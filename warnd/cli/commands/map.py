"""`warnd map`: map susceptibility, terrain attributes or a day's hazard."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from warnd.cli import map_options
from warnd.cli.options import (
    DATE,
    EXISTING_FILE,
    config_option,
    listed,
    out_option_or,
    scheduler_option,
)
from warnd.cli.output import warn
from warnd.core.errors import InputError, require_extra
from warnd.maps.terrain import GIS_PACKAGES

if TYPE_CHECKING:
    from warnd.core.workers import Workers

_OF_A_MODEL = ("dem", "mask", "factors", "categories", "elevation_unit")
_OF_A_DAY = ("susceptibility", "rain", "rules", "ari95", "config")


@click.command("map")
@click.argument("model", type=EXISTING_FILE, required=False)
@map_options.dem_option
@map_options.mask_option
@map_options.factor_option
@map_options.category_option
@map_options.elevation_unit_option
@click.option(
    "--attributes",
    metavar="A,B",
    callback=listed,
    help="Instead of a model: write these terrain attributes, and the layers, on the DEM's grid.",
)
@click.option("--date", "day", type=DATE, metavar="YYYY-MM-DD", help="Map this day's hazard.")
@click.option(
    "--susceptibility", type=EXISTING_FILE, help="With --date: the map. Default: the settings'."
)
@click.option(
    "--rain",
    metavar="SOURCE|FILES",
    help="nearby (the gauges), imerg or a grid's name. Or a folder or quoted pattern of grids, "
    "IMERG granules, or daily rasters in mm with dates in their names. Default: the sites' source.",
)
@click.option("--rules", default="lhasa", show_default=True, help="A shipped pack, or a path.")
@click.option(
    "--ari95",
    metavar="MM|FILE",
    help="What the lhasa pack calls wet: the local 95th percentile of ari, or a raster of it.",
)
@config_option
@scheduler_option
@out_option_or("maps")
def command(out: Path, **given: Any) -> None:
    """Apply a susceptibility model to an area or, with --date, map a day's hazard.

    With MODEL, writes susceptibility.tif, classes.tif and outside.tif, which marks ground unlike
    any that the model was trained on. With --date, writes hazard-DATE.tif.
    """
    if given["day"]:
        map_options.refuse_given(("model", "attributes", *_OF_A_MODEL), "does not go with --date")
    elif given["model"]:
        map_options.refuse_given(("attributes", *_OF_A_DAY), "does not go with a MODEL")
    elif given["attributes"] and given["dem"]:
        map_options.refuse_given(_OF_A_DAY, "goes with --date")
    else:
        raise click.UsageError("Give a MODEL, or --date, or --attributes with --dem.")
    require_extra("research", *GIS_PACKAGES)
    from warnd.core.workers import open_workers

    with open_workers(given["scheduler"]) as workers:
        if given["day"]:
            cautions = _map_day(given["day"].date(), given, out, workers)
        elif given["attributes"]:
            cautions = _write_attributes(given, out, workers)
        else:
            cautions = _apply_model(given, out, workers)
    warn(cautions)


def _apply_model(given: dict[str, Any], out: Path, workers: "Workers") -> list[str]:
    from warnd.engine.indicators.susceptibility import CLASS_NAMES
    from warnd.maps.terrain.mapping import INDEX_FILE, make_map, stack_for
    from warnd.models import load_model

    model = load_model(given["model"])
    stack, cautions = stack_for(model, *(given[name] for name in _OF_A_MODEL))
    with stack.routed(out) as routed:
        mapped = make_map(model, routed, out, workers)
    _print_shares(dict(zip(CLASS_NAMES, mapped.class_cells, strict=True)), out / INDEX_FILE)
    if not model.verdict.rejected:  # which is among the cautions
        click.echo(model.verdict.sentence())
    return cautions + mapped.cautions()


def _write_attributes(given: dict[str, Any], out: Path, workers: "Workers") -> list[str]:
    from warnd.maps.terrain.dem import Dem
    from warnd.maps.terrain.exporting import write_attributes
    from warnd.maps.terrain.stack import FactorStack

    dem = Dem.open(given["dem"], given["elevation_unit"])
    stack = FactorStack.on_dem(dem, given["factors"], given["categories"], given["mask"])
    for path in write_attributes(stack, given["attributes"], given["categories"], out, workers):
        click.echo(path)
    return []


def _map_day(day: date, given: dict[str, Any], out: Path, workers: "Workers") -> list[str]:
    from warnd.engine.rules.pack import load_pack, locate_pack
    from warnd.ingest.settings import load_settings
    from warnd.maps.terrain import gridded_rain, hazard
    from warnd.maps.terrain.susceptibility_map import SusceptibilityMap

    path, ari95 = given["susceptibility"], _number_or_file(given["ari95"])
    source = given["rain"]
    is_files = source is not None and (Path(source).exists() or bool({"/", "*", "?"} & set(source)))
    settings = None
    if given["config"] or not (path and is_files):
        settings = load_settings(given["config"])
        path, ari95 = path or settings.susceptibility.map, ari95 or settings.susceptibility.ari95_mm
        if not path:
            raise InputError(settings.path, "it names no map", "Give --susceptibility FILE.")
    pack, ground = load_pack(locate_pack(given["rules"], Path())), SusceptibilityMap.open(path)
    days = hazard.days_needed(pack, day)
    if settings and (not is_files or source in settings.grids):
        from warnd.analysis.map_rain import read_source_rain

        rain = read_source_rain(settings, source, ground.grid, days)
    else:
        rain = gridded_rain.read_rain_files(Path(source), ground.grid, days)
    file = out / f"hazard-{day}.tif"
    counts = hazard.HazardMap.of(pack, ground, rain, ari95).write(file, workers)
    _print_shares({str(level): count for level, count in counts.items()}, file)
    return hazard.cautions(pack, ground, rain, ari95)


def _number_or_file(text: str | None) -> float | Path | None:
    if text is None or Path(text).is_file():
        return Path(text).absolute() if text else None
    if not text.replace(".", "", 1).isdecimal() or not float(text):
        raise InputError("--ari95", f'"{text}" is neither a file nor a depth', "Give millimetres.")
    return float(text)


def _print_shares(cells: dict[str, int], path: Path) -> None:
    for name, count in cells.items():
        click.echo(f"{name:10}{count:14,} cells{count / max(sum(cells.values()), 1):8.1%}")
    click.echo(f"Map: {path}")
