"""Reach with no model and no drawing: the shipped law, and sources from a susceptibility map.

A ridge runs north and south, 200 m east of the corner, and falls at 31 degrees to plains 120 m
below. Coordinates are metres east and south. The map has one prone patch on each flank.
"""

import json

import numpy as np
import pytest
from shapely import LineString, Point

from tests.benchmarks.swiss_law import fitted
from tests.support.commands import warnd
from tests.support.mailserver import text_of
from tests.support.station import at
from tests.support.terrain import in_degrees, write_geojson, write_tif
from warnd.maps.runout.estimates import SWISS_LAW

SOUTH, EAST = np.mgrid[5:600:10, 5:700:10].astype(float)
EAST_PATCH, WEST_PATCH, ON_THE_PLAIN = Point(325, 325), Point(125, 325), Point(555, 125)
ROAD = LineString([(410, 250), (410, 400)])
SETTINGS = """
[gauges.main]
path = "main*.csv"
[susceptibility]
map = "{0}/map.tif"
[site_defaults]
rain = ["main"]
rules = "ft185"
notify = ["duty"]
reach = {{ dem = "{0}/dem.tif", roads = "{0}/roads.geojson" }}
"""


def named(point):
    lon, lat = in_degrees(point)[0].coords[0]
    return f"{lat:.5f}, {lon:.5f}"


@pytest.fixture
def folder(tmp_path):
    write_tif(tmp_path / "dem.tif", np.maximum(120 - 0.6 * np.abs(EAST - 200), 0), cell=10)
    index = np.full(EAST.shape, 0.1)
    for patch, peak in (EAST_PATCH, 0.9), (WEST_PATCH, 0.95), (ON_THE_PLAIN, 0.99):
        away_m = np.hypot(EAST - patch.x, SOUTH - patch.y)
        index[away_m < 20] = peak - away_m[away_m < 20] / 1000
    write_tif(tmp_path / "map.tif", index, cell=10)
    write_geojson(tmp_path / "roads.geojson", ROAD, ref=["FT185"])
    return tmp_path


def reach(folder, *more):
    files = {"dem": "dem.tif", "susceptibility": "map.tif", "roads": "roads.geojson", "out": "out"}
    said = warnd("reach", *(f"--{key}={folder / name}" for key, name in files.items()), *more)
    results = json.loads((folder / "out/results.json").read_text())
    return said, [each["source"] for each in results["sources"]]


def test_the_shipped_law_is_the_one_that_the_swiss_inventories_give():
    shipped = json.loads(SWISS_LAW.read_bytes())["law"]
    for part, numbers in fitted()["law"].items():
        np.testing.assert_allclose(shipped[part], numbers, atol=2e-6)


def test_a_whole_map_gives_its_prone_slopes_and_every_output_says_where_the_law_holds(folder):
    said, sources = reach(folder)
    assert sources == [named(WEST_PATCH), named(EAST_PATCH)]
    assert "FT185 could be reached from 1 of them." in said.out
    features = json.loads((folder / "out/reach.geojson").read_text())["features"]
    files = [(folder / "out" / name).read_text() for name in ("report.html", "results.json")]
    for text in said.out, *files, *map(json.dumps, features):
        assert "small, shallow slides in Swiss rain" in text


def test_a_site_takes_only_the_sources_that_drain_to_it_and_a_stray_site_spoils_nothing(folder):
    sites = write_geojson(folder / "sites.geojson", [Point(9000, 0), ROAD], name=["stray", "road"])
    said, sources = reach(folder, "--sites", sites)
    assert sources == [named(EAST_PATCH)]
    assert "stray" in said.err and "does not cover the site" in said.err


def test_sites_from_a_layer_get_a_reach_from_one_line_of_settings(folder, station):
    shapes = {"stray": Point(9000, 0), "road": ROAD, "plain": Point(650, 20)}
    write_geojson(folder / "sites.geojson", list(shapes.values()), id=list(shapes))
    station.configure(SETTINGS.format(folder), top=f'sites_file = "{folder}/sites.geojson"')
    station.rain([70])
    checked = station.command("check", expect=2)
    assert "road: Alerts will say that debris" in checked.out and "stray: " in checked.err
    station.run_at(at(1))
    said = " ".join(" ".join(map(text_of, station.mail.take())).split())
    assert "FT185" in said and "small, shallow slides in Swiss rain" in said
    assert "No reach is given: no mapped slope" in said
    assert f"600 m² at {named(EAST_PATCH)}, where the map gives very high susceptibility" in said
