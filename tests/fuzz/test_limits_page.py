"""The manual's page of limits states the figures that the code enforces."""

import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UNITS = {"": 1, " KiB": 2**10, " MiB": 2**20, " GiB": 2**30}

# Each row of the page, with the package and the names of the constants behind it.
CONSTANTS = {
    "Size of a table": "ingest.tables MAX_BYTES",
    "Columns in a table": "ingest.tables MAX_COLUMNS",
    "Cells in a table": "ingest.tables MAX_CELLS",
    "Characters in a line": "ingest.tables MAX_LINE_CHARS",
    "Lines in a quoted cell": "ingest.tables MAX_LINES_IN_CELL",
    "Where the header may be": "ingest.tables MAX_HEAD_ROWS",
    "Dates": "ingest.tables FIRST_YEAR LAST_YEAR",
    "A gzip file, unpacked": "ingest.tables MAX_SWELLING _SMALL_BYTES",
    "Memory to unpack a workbook": "ingest.tables MEMORY_MIB MEMORY_MIB_A_MIB",
    "Processor time to unpack a workbook": "ingest.tables CPU_S CPU_S_A_MIB",
    "Gauges in one file": "ingest.gauges MAX_GAUGES",
    "Dry periods between one gauge's tips": "ingest.gauges MAX_PERIODS",
    "Dry periods between tips, over all of a file's gauges": "ingest.gauges MAX_ADDED_PERIODS",
    "Members in a forecast table": "ingest.feeds MAX_MEMBERS",
    "A grid file": "ingest.grids MAX_VALUES",
    "A gauge file from a `url`": "ingest.feeds.gauges MAX_DOWNLOAD_BYTES MAX_PAGES",
    "Rain fetched from a `url` after an outage": "ingest MAX_CATCH_UP_DAYS",
    "A table in JSON": "ingest.tables MAX_JSON_BYTES MAX_JSON_CELLS",
    "A sheet sent through the console": "web MAX_SHEET_BYTES",
    "A GeoJSON layer of sites or zones": "ingest.layers MAX_GEOJSON_BYTES",
    "Sections cut from roads": "ingest.layers MAX_SECTIONS",
    "Size of the settings, or of a pack": "config MAX_TOML_BYTES",
    "Dotted parts in a key": "config MAX_KEY_PARTS",
    "A length of time": "config _LONGEST_DAYS",
    "Sources of rain for a site": "config MAX_SOURCES",
    "A condition or formula": "engine MAX_CHARACTERS MAX_DEPTH",
    "Nesting, counting the indicators that a formula names": "engine MAX_INDICATOR_DEPTH",
    "Days in an indicator's window": "engine MAX_LOOKBACK_DAYS",
    "Characters in an officer's name and reason": "service.actions LONGEST_NAME LONGEST_REASON",
    "A silence or an override": "service.actions LONGEST_DAYS",
    "A typed total": "service.actions LONGEST_TOTAL_DAYS",
    "A ShakeMap grid": "ingest.feeds MAX_GRID_BYTES MAX_HEADER_BYTES MAX_ROW_BYTES",
    "A satellite granule": "ingest.feeds MAX_CHUNK_BYTES MAX_AXIS_CELLS",
    "A primary's answer to its standby": "service.standby MOST_ANSWER_BYTES",
    "Redirects of a web request": "ingest.feeds MAX_REDIRECTS",
    "A model file": "models MAX_BYTES MAX_ARRAYS MAX_DESCRIPTION_BYTES",
    "Nesting of a model's steps": "models MAX_DEPTH",
    "Columns between a model's steps": "models MAX_COLUMNS",
    "The window of a terrain attribute": "maps.terrain MAX_MARGIN_CELLS",
    "Values of gridded rain in a map": "maps.terrain MAX_CELL_DAYS",
    "Sources in `warnd reach`": "maps.runout MOST_SOURCES",
    "Susceptibility study": "research.susceptibility MOST_CATEGORIES",
    "Transfer study": "research.transfer MOST_SOURCES",
    "Seismic study": "research.seismic MAX_EVENTS MAX_VARIABLES MAX_CLASSES",
    "Run-out study": "research.runout MOST_GROUPS MOST_SLIDES",
}
# These limits are not constants of their own.
UNNAMED = {
    "Characters in a site's id and name",
    "Contents of a pack",
    "`hold_days`",
    "A DEM that is read whole",
}


def rows():
    page = (ROOT / "docs/reference/limits.md").read_text()
    return dict(re.findall(r"^\| (?!What \|)(.+) \| (.+) \|$", page, re.MULTILINE))


def constant(package, name):
    """Its value, from the one module of the package that sets it."""
    sets_it = re.compile(rf"^(\w+, )*{name}(, \w+)* =", re.MULTILINE)
    files = ROOT.joinpath("warnd", *package.split(".")).rglob("*.py")
    [file] = [file for file in files if sets_it.search(file.read_text())]
    return getattr(import_module(".".join(file.relative_to(ROOT).with_suffix("").parts)), name)


def test_every_row_is_accounted_for():
    assert rows().keys() == CONSTANTS.keys() | UNNAMED


@pytest.mark.parametrize("row", CONSTANTS)
def test_each_figure_is_that_of_its_constant(row):
    stated = set()
    for digits, unit in re.findall(r"(\d[\d,]*)( [KMG]iB)?", rows()[row]):
        figure = int(digits.replace(",", ""))
        stated |= {figure, figure * UNITS[unit]}
    package, *names = CONSTANTS[row].split()
    for name in names:
        assert constant(package, name) in stated, name
