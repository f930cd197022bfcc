"""The work of `warnd init`: from the first settings, through past rain, to calibrated levels."""

import shutil
from pathlib import Path

import click

from warnd.analysis.calibration.formulas import pack_asking_for
from warnd.analysis.calibration.run import CalibrationRequest, calibrate
from warnd.cli.output import warn
from warnd.config.fields import validate
from warnd.config.gauge_format import GaugeFormat
from warnd.config.inventory import InventoryFile
from warnd.config.layers import LayerFormat
from warnd.config.loading import LoadedSettings
from warnd.config.starter import SITE_ID, Region, Starter
from warnd.core.errors import InputError
from warnd.core.text import counted, first_sentences, folded
from warnd.core.times import wall_clock
from warnd.core.units import DAY_S, YEAR_DAYS
from warnd.ingest.feeds.folders import matching_files
from warnd.ingest.gauges.columns import expected_names
from warnd.ingest.positions import read_positions
from warnd.ingest.settings import load_settings
from warnd.ingest.tables.contents import read_content, unpacked
from warnd.ingest.tables.table import parse_table
from warnd.service.backfill import load_history
from warnd.service.sites.validation import check_watchlist, unzoned
from warnd.service.sites.watchlist import GAUGE_FILES, Watchlist, build_watchlist

_MOST_WARNINGS = 8  # `warnd check` and the report list them all
# The option that stands for each setting which a cure may name.
_OPTIONS = {
    "[site_columns]": "--site-column KEY=COLUMN",
    "[zone_columns]": "--zone-column KEY=COLUMN",
    "[recipients.": "--recipient NAME=ADDRESS",
    "layer_crs": "--crs",
    "layer_encoding": "--encoding",
    "section_length_m": "--section-length",
}


def set_up_place(
    starter: Starter,
    path: Path,
    feed_keys: dict[str, str],
    years: int,
    landslides: InventoryFile | None,
) -> None:
    """Write the settings of one place, fetch its rain from Open-Meteo, and calibrate."""
    # Until calibration has written this pack, the service refuses to start.
    starter.name_rules(f"calibration/rules/{SITE_ID}.toml")
    starter.use_open_meteo(feed_keys)
    starter.write(path)
    watchlist = _uncalibrated(path)
    click.echo(f"Fetching {years} years of rain, by Open-Meteo.com (CC BY 4.0).", err=True)
    for _, pulled in load_history(watchlist, wall_clock() // DAY_S - round(years * YEAR_DAYS)):
        for problem in pulled.problems:
            if problem.serious:
                raise InputError(problem.subject, problem.text, "Run this again to resume.")
    _calibrate(watchlist.settings, landslides)


def set_up_region(
    starter: Starter,
    path: Path,
    region: Region,
    gauge_keys: dict[str, str],
    landslides: InventoryFile | None,
) -> None:
    """Write the settings of a region, store its gauges' rain, and calibrate.

    If its files are refused, what was made is taken back, so that other options can be tried.
    """
    if not (files := matching_files(region.gauges.absolute())):
        raise InputError(region.gauges, "no gauge file is there", "Check --gauges.")
    if region.positions and "gauge_column" not in gauge_keys:
        largest = max(files, key=lambda name: files[name].st_size)
        gauge_keys["gauge_column"] = _gauge_column(largest, region.positions, region, gauge_keys)
    starter.use_region(region, gauge_keys, path.parent)
    is_new = not (path.exists() or (path.parent / "state").exists())
    starter.write(path)
    try:
        settings = _store_region(path)
    except InputError as error:
        if is_new:
            path.unlink()
            shutil.rmtree(path.parent / "state", ignore_errors=True)
        hints = [f"Here that is {option}." for key, option in _OPTIONS.items() if key in error.cure]
        raise InputError(error.where, error.cause, " ".join([error.cure, *hints])) from None
    _calibrate(settings, landslides)


def _store_region(path: Path) -> LoadedSettings:
    check_watchlist(watchlist := _uncalibrated(path))
    settings = watchlist.settings
    click.echo(f"{counted(len(settings.sites), 'site')}, {counted(len(settings.zones), 'zone')}.")
    warn(f"{subject}: {text}" for subject, text in unzoned(settings))
    for feed, pulled in load_history(watchlist):
        faults = [problem for problem in pulled.problems if problem.serious]
        if faults and feed == GAUGE_FILES and not pulled.readings:
            cure = "Give a gauge's setting as --set KEY=VALUE."
            raise InputError(faults[0].subject, faults[0].text, cure)
        if pulled.readings:
            click.echo(f"{feed}: {pulled.summary}")
        warn(first_sentences(list(map(str, pulled.problems)), _MOST_WARNINGS))
    return settings


def _uncalibrated(path: Path) -> Watchlist:
    settings = load_settings(path)
    return build_watchlist(settings, dict.fromkeys(settings.sites, pack_asking_for()))


def _calibrate(settings: LoadedSettings, landslides: InventoryFile | None) -> None:
    out = settings.path.parent / "calibration"
    found = calibrate(settings, CalibrationRequest(out, landslides))
    warn(first_sentences(found.warnings, _MOST_WARNINGS))
    click.echo(f"{found.summary}\nRead what the levels would have done: {out}/report.html")


def _gauge_column(file: str, positions: Path, region: Region, gauge_keys: dict[str, str]) -> str:
    """Find the column of a gauge file that holds the ids of the positions."""
    own_keys = {key: text for key, text in gauge_keys.items() if key in GaugeFormat.model_fields}
    form = validate(GaugeFormat, own_keys, "--set")
    content = unpacked(read_content(Path(file)), file)
    table = parse_table(
        content, file, form.encoding, form.sheet, expected_names(form), form.rows_at
    )
    layers = validate(
        LayerFormat, {"crs": region.crs, "encoding": region.encoding or "utf-8-sig"}, "--encoding"
    )
    ids = set(map(folded, read_positions(positions, form=layers)))
    shares = [column.where(lambda cell: folded(cell) in ids).mean() for column in table.columns]
    if max(shares, default=0) < 0.5:
        cure = f"Name the column with --set gauge_column=NAME. {table.list_columns()}"
        raise InputError(file, f"no column holds the gauges of {positions}", cure)
    return table.header[shares.index(max(shares))]
