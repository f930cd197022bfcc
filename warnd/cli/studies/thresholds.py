"""`warnd research thresholds`."""

import re
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from warnd.cli import study_options
from warnd.cli.options import (
    EXISTING_FILE,
    config_option,
    day_range,
    inventory_settings,
    out_option,
    pairs,
    period_options,
)
from warnd.cli.output import warn
from warnd.core.errors import require_extra

if TYPE_CHECKING:
    from warnd.config.inventory import InventoryFile


def _months(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, ...] | None:
    if text is None:
        return None
    if not re.fullmatch(r"(0?[1-9]|1[0-2])-(0?[1-9]|1[0-2])", text):
        raise click.BadParameter("give the first and last month, as in 5-9 or 11-3")
    first, last = map(int, text.split("-"))
    return tuple((first + later - 1) % 12 + 1 for later in range((last - first) % 12 + 1))


@click.command("thresholds")
@click.option(
    "--rain",
    type=EXISTING_FILE,
    multiple=True,
    help="A gauge file; repeat it for more. Default: what the daemon has ingested.",
)
@click.option(
    "--set",
    "keys",
    metavar="KEY=VALUE",
    multiple=True,
    callback=pairs,
    help="How to read the gauge files, as in `warnd read`.",
)
@click.option("--gauges", "places", type=EXISTING_FILE, help="A table of gauge, lat and lon.")
@config_option
@click.option("--landslides", type=EXISTING_FILE, required=True, help="The inventory.")
@inventory_settings()
@click.option(
    "--radius-km",
    type=click.FloatRange(0, min_open=True),
    default=16,
    show_default=True,
    help="How far from its gauge a landslide may lie.",
)
@period_options
@click.option("--skip-new-year", is_flag=True, help="Leave out 1 January, a common placeholder.")
@click.option(
    "--water-year-start",
    type=click.IntRange(1, 12),
    metavar="MONTH",
    help="Default: the middle of the dry season.",
)
@click.option(
    "--warm-months",
    metavar="FIRST-LAST",
    callback=_months,
    help="When two dry days end a rain event, not four. Default: 5-9, or 11-3 if the gauges are "
    "known to lie south of the equator.",
)
@click.option(
    "--resamples",
    type=click.IntRange(10, 100_000),
    help="For each bootstrap. Default: 1000, or the paper's 5000 with --as-published.",
)
@study_options.as_published_option
@study_options.seed_option
@out_option
def command(
    rain: tuple[Path, ...],
    keys: dict[str, str],
    places: Path | None,
    config: Path | None,
    landslides: "InventoryFile",
    radius_km: float,
    since: datetime | None,
    until: datetime | None,
    out: Path,
    **choices: Any,
) -> None:
    """Derive rainfall thresholds from rain and dated landslides, and write them as rule packs."""
    if rain and config:
        raise click.UsageError("Give either --rain or --config.")
    if (keys or places) and not rain:
        raise click.UsageError("--set and --gauges go with --rain.")
    first_day, last_day = day_range(since, until)
    require_extra("research", "xgboost")
    from warnd.config.fields import validate
    from warnd.config.gauge_format import GaugeFormat
    from warnd.research.thresholds import inputs
    from warnd.research.thresholds.landslides import read_landslides
    from warnd.research.thresholds.options import ThresholdOptions
    from warnd.research.thresholds.outputs import ThresholdsResult
    from warnd.research.thresholds.study import run_study

    if rain:
        form = validate(GaugeFormat, keys, "--set")
        gauges, notes = inputs.from_files(rain, form)
        gauges = inputs.located(gauges, places)
        inventory, remarks = read_landslides(landslides, gauges, radius_km, form.date_order)
        notes += remarks
    else:
        gauges, inventory, notes = inputs.from_store(config, landslides, radius_km)
    options = ThresholdOptions(
        inventory=str(landslides), first_day=first_day, last_day=last_day, **choices
    )
    result = ThresholdsResult(run_study(gauges, inventory, options), notes)
    report = result.write(out)
    warn(result.cautions)
    for path in (report, out / "model.h5", out / "two_tier.toml", out / "event_duration.toml"):
        if path.exists():
            click.echo(f"Wrote {path}")
