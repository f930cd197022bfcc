import json

import numpy as np
import pytest
from shapely import LineString, Point

from tests.support.mailserver import text_of
from tests.support.station import at
from tests.support.terrain import write_geojson, write_tif
from warnd.ingest.settings import load_settings
from warnd.maps import survey

PLACES = """
[gauges.main]
path = "main.csv"
[site_defaults]
rain = "main"
rules = "ft185"
[zones.valley]
sites = ["lane", "highway", "shared"]
notify = "duty"
"""


@pytest.fixture
def valley(station):
    """One straight road of 1.5 km. The last 200 m of "highway" are also the first of "shared"."""
    ends = [(200, 700), (700, 1_200), (1_000, 1_700)]
    roads = [LineString([(west, 500), (east, 500)]) for west, east in ends]
    names, traffic = ["lane", "highway", "shared"], [100, 12_000, None]
    write_geojson(station.folder / "roads.geojson", roads, id=names, Traffic=traffic)
    houses = [Point(300, 550), Point(700, 450), Point(1_100, 580), Point(1_100, 700)]
    write_geojson(station.folder / "houses.geojson", houses, residents=[1, 2, 4, 8])
    write_tif(station.folder / "people.tif", np.full((4, 8), 625.0), cell=250)  # 100 a hectare
    return station


def configure(station, keys):
    station.configure(PLACES, top=f'sites_file = "roads.geojson"\n[consequence]\n{keys}\n')
    return survey.Survey(load_settings(station.folder / "warnd.toml"))


def storm(station):
    station.rain([70])
    station.run_at(at(1))
    [message] = station.mail.take()
    return text_of(message)


def test_a_zone_counts_nothing_twice(valley):
    keys = 'buildings = "houses.geojson"\npeople = "houses.geojson"\npeople_column = "residents"'
    found = configure(valley, keys).consequence
    assert found.exposed(["highway"]) == {"road_km": 0.5, "buildings": 2, "people": 6}
    assert found.exposed(["shared"]) == {"road_km": 0.7, "buildings": 1, "people": 4}
    expected = {"road_km": 1.5, "buildings": 3, "people": 7}
    assert found.exposed(["lane", "highway", "shared"]) == expected


def test_a_raster_gives_the_people_on_the_ground_near_the_sites(valley):
    found = configure(valley, 'people = "people.tif"').consequence
    for sites, length_m in (["lane"], 500), (["lane", "highway", "shared"], 1_500):
        area_m2 = length_m * 200 + np.pi * 100**2
        assert found.exposed(sites)["people"] == pytest.approx(area_m2 / 100, rel=0.05)


def test_the_mail_and_status_give_one_order_and_its_reasons(valley):
    configure(valley, 'column = "traffic"')
    text = storm(valley)
    assert "Under alert: 1.5 of 1.5 km of road." in text
    for rank, name, traffic in (1, "highway", "12,000"), (2, "shared", "not known"):
        [line] = [line for line in text.splitlines() if line.startswith(f"{rank}. {name}")]
        assert f"traffic {traffic}" in line
    ranks = [(site["id"], site["rank"]) for site in valley.status()["sites"]]
    assert ranks == [("highway", 1), ("shared", 2), ("lane", 3)]
    assert "traffic 12,000" in valley.command("status").out


def test_a_bad_layer_or_column_is_named_and_spoils_nothing_else(valley):
    (valley.folder / "people.tif").write_text("not a raster")
    configure(valley, 'column = "trafic"\npeople = "people.tif"\nbuildings = "houses.geojson"')
    assert "3 of 3 buildings" in storm(valley)
    problems = json.dumps(valley.status()["problems"])
    assert "Traffic" in problems and "not a readable raster" in problems


def test_a_cycle_does_not_wait_for_a_slow_survey(valley, monkeypatch):
    found = configure(valley, 'buildings = "houses.geojson"')
    monkeypatch.setattr(survey, "_PATIENCE_S", 0)
    assert found.so_far().consequence.exposed(["lane"]) == {}
    found.finish()
    assert found.so_far().consequence.exposed(["lane"])["buildings"] == 2
