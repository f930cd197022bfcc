"""`warnd reach`: map how far debris could travel."""

from pathlib import Path
from typing import Any

import click

from warnd.cli.map_options import elevation_unit_option
from warnd.cli.options import EXISTING_FILE, out_option
from warnd.cli.output import warn
from warnd.core.errors import InputError, require_extra
from warnd.maps.terrain import GIS_PACKAGES


def _place(_: click.Context, __: click.Parameter, text: str | None) -> tuple[float, ...]:
    if text is None:
        return ()
    try:
        lat, lon = map(float, text.split(","))
    except ValueError:
        raise click.BadParameter(f'"{text}" is not LAT,LON, as in 4.59,101.35') from None
    return lat, lon


@click.command("reach")
@click.argument("model", type=EXISTING_FILE, required=False)
@click.option("--dem", type=EXISTING_FILE, required=True, help="Elevations, as a GeoTIFF.")
@click.option("--source", type=EXISTING_FILE, help="Outlines of the ground that may fail.")
@click.option("--susceptibility", type=EXISTING_FILE, help="Or a map to take the sources from.")
@click.option("--sites", type=EXISTING_FILE, help="Take only the map's sources above these.")
@click.option(
    "--at",
    metavar="LAT,LON",
    callback=_place,
    help="One such site or, with no map, a round source.",
)
@click.option("--area", "area_m2", type=float, metavar="M2", help="Of a source with no outline.")
@click.option("--volume", "volume_m3", type=float, metavar="M3", help="Its volume, if known.")
@click.option("--trigger", default="", help="One of the model's groups. Default: any of them.")
@click.option("--roads", type=EXISTING_FILE, help="Lines, named by a column `name` or `ref`.")
@click.option("--buildings", type=EXISTING_FILE, help="Points or outlines, named likewise.")
@elevation_unit_option
@out_option
def command(at: tuple[float, ...], sites: Path | None, out: Path, **options: Any) -> None:
    """Map how far debris could travel.

    MODEL is from `warnd research runout`. The default is a law for small, shallow Swiss slides.
    """
    drawn, mapped = options["source"], options["susceptibility"]
    round_one = at and not mapped
    if sum(map(bool, [drawn, mapped, round_one])) != 1 or (
        round_one and options["area_m2"] is None
    ):
        raise click.UsageError("Give one of --susceptibility, --source, or --at with --area.")
    if sites and (at or not mapped):
        raise click.UsageError("--sites goes with --susceptibility, and not with --at.")
    from warnd.config.fields import validate
    from warnd.config.maps import ReachSettings

    require_extra("research", *GIS_PACKAGES)
    from warnd.analysis.reports.runout import MOST_DRAWN, build_report, overview, results
    from warnd.maps.runout.geojson import write_geojson
    from warnd.maps.runout.result import CAVEAT, NO_SOURCE
    from warnd.maps.runout.survey import ReachEstimator

    survey = ReachEstimator(validate(ReachSettings, options, "the command line"))
    sources = survey.sources_above(sites) if sites else survey.sources(*at)
    if not sources:
        raise InputError(sites or "--at", NO_SOURCE, "Outline a source, and give it as --source.")
    findings, faults = survey.follow_each(sources)
    if not findings:
        warn(map(str, faults[1:]))
        raise faults[0]
    page = build_report(findings, faults).write(out, results(findings, faults))
    write_geojson(out / "reach.geojson", findings)
    for finding in findings[: MOST_DRAWN if mapped else None]:
        click.echo(f"{finding.source.name}: {finding.reach.line}.")
        for caution in finding.reach.cautions:
            click.echo(f"  {caution}")
    if mapped:
        click.echo("\n".join(overview(findings)))
    click.echo(f"{CAVEAT}\nWrote {out / 'reach.geojson'} and {page}")
    warn(map(str, faults))
    if faults and drawn:
        cause = f"{len(faults):,} of its {len(sources):,} sources could not be worked out"
        raise InputError(drawn, cause, "Mend those named above, and run it again.")
