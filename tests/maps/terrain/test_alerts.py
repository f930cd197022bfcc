import numpy as np
import pytest
from shapely import Point, box

from tests.support.mailserver import text_of
from tests.support.station import at
from tests.support.terrain import in_degrees, write_geojson, write_tif

MAP = '[susceptibility]\nmap = "map.tif"\n'


def places(rules, zone=""):
    sites = "".join(
        f'[sites.{name}]\ngeometry = "{name}.geojson"\nrain = "main"\nrules = "{rules}"\n'
        for name in ("flat", "cliff", "bank")
    )
    return (
        f'[gauges.main]\npath = "main.csv"\n{sites}'
        f'[zones.north]\nsites = ["flat", "cliff", "bank"]\nnotify = "duty"\n{zone}'
    )


@pytest.fixture
def mapped(station):
    index = np.full((20, 200), 0.1)
    index[:, 52:58], index[:, 102:108] = 0.85, 0.45
    index[10, [55, 105, 195]] = 0.9, 0.5, 0.95
    write_tif(station.folder / "map.tif", index)
    for name, west in (("flat", 0), ("cliff", 500), ("bank", 1_000)):
        write_geojson(station.folder / f"{name}.geojson", [box(west, 0, west + 100, 200)])
    write_geojson(station.folder / "north.geojson", [box(0, 0, 2_000, 200)])
    return station


def alert_after(station, rain_mm):
    station.rain([rain_mm])
    station.run_at(at(1))
    [message] = station.mail.take()
    return text_of(message)


def coordinates(metres_east):
    [spot] = in_degrees(Point(metres_east, 105))
    return f"{spot.y:.5f}, {spot.x:.5f}"


@pytest.mark.parametrize("rules", ["lhasa", "lhasa_by_site"])
def test_one_storm_gives_each_site_the_level_of_its_class(mapped, rules):
    mapped.configure(places(rules), top=MAP)
    alert_after(mapped, 40)
    sites = {site["id"]: site for site in mapped.status()["sites"]}
    assert [sites[name]["level"] for name in ("flat", "bank", "cliff")] == [
        "normal",
        "watch",
        "warning",
    ]
    assert sites["cliff"]["indicators"]["susceptibility_class"] == 5


def test_an_alert_ranks_the_sites_and_names_the_worst_spots(mapped):
    mapped.configure(places("ft185"), top=MAP)
    text = alert_after(mapped, 70)
    assert text.index("1. cliff") < text.index("2. bank") < text.index("3. flat")
    assert f"Most susceptible spots: {coordinates(555)} (very high, 0.90); " in text


def test_a_zone_with_an_outline_names_spots_between_its_sites(mapped):
    mapped.configure(places("ft185", 'geometry = "north.geojson"'), top=MAP)
    assert f"spots: {coordinates(1_955)} (very high, 0.95)" in alert_after(mapped, 70)


def test_a_lost_map_stops_only_the_rules_that_need_it(mapped):
    (mapped.folder / "map.tif").unlink()
    mapped.configure(places("ft185"), top=MAP)
    assert "WARNING" in alert_after(mapped, 70)
    assert "will give no susceptibility" in "".join(mapped.command("check")[1:])
    mapped.configure(places("lhasa"), top=MAP)
    assert "map.tif: No such file" in mapped.command("check", expect=2).err
    mapped.configure(places("lhasa"))
    assert "can never supply" in mapped.command("check", expect=2).err


def test_check_names_a_site_that_is_partly_off_the_map(mapped):
    write_geojson(mapped.folder / "flat.geojson", [box(-300, 0, 100, 200)])
    mapped.configure(places("lhasa"), top=MAP)
    assert "Only 25% of it is on the map" in "".join(mapped.command("check")[1:])
