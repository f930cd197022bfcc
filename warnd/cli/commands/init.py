"""`warnd init`: write the first settings."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from warnd.cli.options import EXISTING_FILE, FOLDER, inventory_settings, pairs
from warnd.config.starter import Region, Starter

if TYPE_CHECKING:
    from warnd.config.inventory import InventoryFile

_PATH = click.Path(path_type=Path)  # which may be a glob, or name one layer of a file


def _pairs_option(flag: str, name: str, metavar: str, text: str) -> Callable:
    return click.option(flag, name, multiple=True, metavar=metavar, callback=pairs, help=text)


@click.command("init")
@click.argument("folder", type=FOLDER)
@click.option("--timezone", help='Such as "Asia/Kuala_Lumpur".')
@click.option("--email", multiple=True, help="Who is told of everything. May be repeated.")
@click.option("--landslides", type=EXISTING_FILE, help="Past landslides, to fit the levels to.")
@inventory_settings()
@_pairs_option(
    "--set",
    "keys",
    "KEY=VALUE",
    "A setting of the gauges, such as unit=in; or with --lat, of [feeds.open_meteo].",
)
@click.option("--lat", type=click.FloatRange(-90, 90), help="With --lon, watch this place.")
@click.option("--lon", type=click.FloatRange(-180, 180))
@click.option("--name", help="That place's name in alerts.")
@click.option(
    "--years", type=click.IntRange(3, 80), default=25, show_default=True, help="Of its history."
)
@click.option("--sites", type=_PATH, help="Watch a region: its layer or table of slopes or roads.")
@click.option("--gauges", type=_PATH, help="The region's gauge file, or a folder or glob of them.")
@click.option("--positions", type=EXISTING_FILE, help="A table of the gauges' id, lat and lon.")
@click.option("--zones", type=_PATH, help="A layer of polygons, such as districts.")
@click.option("--section-length", type=int, metavar="METRES", help="Cut roads into sections.")
@click.option("--susceptibility", type=EXISTING_FILE, help="A susceptibility map.")
@click.option("--crs", help='Of a layer that states none, such as "EPSG:32632".')
@click.option("--encoding", help='Of tables of sites, zones or positions, such as "cp1252".')
@_pairs_option("--site-column", "site_columns", "KEY=COLUMN", "Such as id=CODE or zone=DISTRICT.")
@_pairs_option("--zone-column", "zone_columns", "KEY=COLUMN", "Such as name=NOME or notify=EMAIL.")
@_pairs_option("--zone-email", "zone_emails", "ZONE=ADDRESS", "Who is told of one zone.")
@_pairs_option("--recipient", "recipients", "NAME=ADDRESS", "Someone whom a notify column names.")
def command(
    folder: Path,
    timezone: str | None,
    email: tuple[str, ...],
    landslides: "InventoryFile | None",
    keys: dict[str, str],
    lat: float | None,
    lon: float | None,
    name: str | None,
    years: int,
    **region: Any,
) -> None:
    """Write commented settings in a folder.

    With --sites and --gauges, also store the gauges' past rain, and set the region's levels
    from it.

    With --lat and --lon, do the same for one place with rain from Open-Meteo, whose free service
    is for non-commercial use.
    """
    is_region = any(region.values())
    if is_region and not (region["sites"] and region["gauges"] and lat is None and lon is None):
        raise click.UsageError("for a region, give --sites and --gauges, and no --lat or --lon.")
    if not is_region and ((lat is None) != (lon is None) or (lat is None and (landslides or keys))):
        raise click.UsageError("give both --lat and --lon, or else --sites and --gauges.")
    path, starter = folder / "warnd.toml", Starter()
    name = name or (None if lat is None else f"Slope at {lat:g}, {lon:g}")
    given = {"lat": lat, "lon": lon, "name": name, "timezone": timezone, "email": email or None}
    for key, value in given.items():
        if value is not None:
            starter.set(key, value)
    if is_region:
        from warnd.cli.setting_up import set_up_region

        set_up_region(starter, path, Region(**region), keys, landslides)
    elif lat is not None:
        from warnd.cli.setting_up import set_up_place

        set_up_place(starter, path, keys, years, landslides)
    else:
        starter.write(path)
        (folder / "incoming").mkdir(exist_ok=True)
        click.echo(f"Wrote {path}. Its site and rules are examples: describe your own.")
        click.echo(f"Put gauge files in {folder / 'incoming'}.")
    config = f"--config {shlex.quote(str(path))}"
    click.echo(f"Set [smtp] and the recipients in {path}, and then run:")
    click.echo(f"  warnd check {config}\n  warnd drill {config}\n  warnd run {config}")
