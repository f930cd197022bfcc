"""`warnd read`: print a gauge file or a grid as it is understood."""

import math
import os
import sys
from pathlib import Path

import click

from warnd.cli.options import EXISTING_FILE, pairs
from warnd.core.errors import InputError


@click.command("read")
@click.argument("file", type=EXISTING_FILE)
@click.option(
    "--set",
    "keys",
    multiple=True,
    metavar="KEY=VALUE",
    callback=pairs,
    help="A setting of the gauge or grid, such as unit=in or time_columns=Year,Month,Day.",
)
@click.option("--at", metavar="LAT,LON", help="For a grid: the place at which to read it.")
def command(file: Path, keys: dict[str, str], at: str | None) -> None:
    """Print a gauge file or a grid as warnd understands it, in millimetres.

    A gauge's rain is added up by day. Without a timezone, days follow the file's own clock. A
    grid's rain is given for each period, in UTC. A day or period with no value is blank.
    """
    from warnd.ingest.grids.reader import format_of

    for unrelated in ("path", "url", "every", "delay", "stale_after"):
        keys.pop(unrelated, None)
    if at is not None or (os.access(file, os.R_OK) and format_of(file) not in (None, "gzip")):
        _print_grid(file, keys, at or "")
    else:
        _print_gauge(file, keys)


def _print_grid(file: Path, keys: dict[str, str], at: str) -> None:
    from warnd.config.fields import validate
    from warnd.config.grids import GridFormat
    from warnd.core.csv_output import write_csv
    from warnd.core.times import iso
    from warnd.ingest.grids.contents import Places
    from warnd.ingest.grids.reader import read_grid_file

    try:
        lat, lon = map(float, at.split(","))
    except ValueError:
        lat = lon = math.nan
    if not (abs(lat) <= 90 and abs(lon) <= 180):
        cure = "Give its latitude and longitude, as in --at -28.38,153.19."
        raise InputError("--at", "a grid is read at one place", cure)
    rain = read_grid_file(file, validate(GridFormat, keys, "--set"), Places([lat], [lon]))
    depths_mm = [None if math.isnan(mm) else round(mm, 3) for mm in rain.depth_mm[:, 0].tolist()]
    if not any(mm is not None for mm in depths_mm):
        click.echo(f"{file}: it has no cover at {lat}, {lon}. That is not dry weather.", err=True)
    rows = zip(map(iso, rain.starts_s), map(iso, rain.ends_s), depths_mm, strict=True)
    write_csv(sys.stdout, ("start", "end", "rain_mm"), rows)


def _print_gauge(file: Path, keys: dict[str, str]) -> None:
    from warnd.config.fields import validate
    from warnd.config.gauge_format import GaugeFormat
    from warnd.core.csv_output import write_csv
    from warnd.ingest.gauges.daily_totals import daily_rows
    from warnd.ingest.gauges.reader import read_gauge_file

    form = validate(GaugeFormat, keys, "--set")
    table = read_gauge_file(file, form)
    for note in table.notes:
        click.echo(note, err=True)
    first = 0 if len(table.readings) > 1 else 1
    rows = (row[first:] for row in daily_rows(table, form))
    write_csv(sys.stdout, ("gauge", "date", "rain_mm")[first:], rows)
