import pytest

from tests.support.layers import box, line, point, write_layer
from tests.support.station import at
from warnd.core.errors import InputError
from warnd.ingest.settings import load_settings

REGION = """
[gauges.main]
path = "main*.csv"
[site_defaults]
rain = "main"
rules = "ft185"
"""
LAYERS = 'sites_file = "sites.geojson"\nzones_file = "zones.geojson"\n'
WEST, EAST = box(0, 0, 1, 1, name="West", notify="w@example.org"), box(1, 0, 2, 1, name="East")


def lay_out(station, sites, zones=(WEST, EAST), tables='[zones.East]\nnotify = "duty"'):
    write_layer(station.folder / "sites.geojson", *sites)
    write_layer(station.folder / "zones.geojson", *zones)
    station.configure(REGION + tables, LAYERS)


def members(station):
    return {key: zone.sites for key, zone in load_settings(station.config).zones.items()}


def test_polygons_select_their_sites_and_a_road_on_the_border_is_in_both(station):
    sites = [
        point(0.5, 0.5, id="a"),
        line([0.9, 0.5], [1.01, 0.5], id="across"),
        line([0.9, 0.5], [1, 0.5], id="up-to"),
        point(5.5, 0.5, id="island"),
        point(9, 9, id="named", zone="east"),
    ]
    zones = [WEST, EAST, box(5, 0, 6, 1, name="West"), box(3, 0, 4, 1, name="Plain")]
    lay_out(station, sites, zones)
    assert members(station) == {
        "West": ("a", "across", "up-to", "island"),
        "East": ("across", "named"),
    }
    assert "Plain: No site lies in this zone" in station.command("check").out


def test_a_column_makes_zones_however_it_is_spelt(station):
    station.write("sites.csv", "id,District\na,North\nb, NORTH\nc,South|north\n")
    tables = '[site_columns]\nzone = "district"\n[zone_defaults]\nnotify = "duty"\nmin_sites = 2\n'
    station.configure(
        REGION + tables + '[zones.north]\nnotify = "n@example.org"', 'sites_file = "sites.csv"'
    )
    zones = load_settings(station.config).zones
    assert {key: (z.sites, z.notify, z.min_sites) for key, z in zones.items()} == {
        "north": (("a", "b", "c"), ("n@example.org",), 2),
        "South": (("c",), ("duty",), 1),
    }


def test_each_zone_tells_its_own_people_and_follows_an_edit_of_the_layer(station):
    lay_out(station, [point(0.5, 0.5, id="a")])
    station.rain([70])
    station.run_at(at(1))
    assert {mail["To"] for mail in station.mail.take()} == {"w@example.org"}
    lay_out(station, [point(0.5, 0.5, id="a"), point(1.5, 0.5, id="b")])
    assert any("East" in subject for subject in station.cycle(1, 9))


def test_a_site_in_no_zone_is_refused_or_else_listed(station):
    lay_out(station, [point(0.5, 0.5, id="a"), point(7, 7, id="lost"), point(8, 8, id="too")])
    with pytest.raises(InputError, match=r"site lost: .* nobody, as it is in no zone.* too"):
        station.cycle(1)
    lay_out(station, [point(0.5, 0.5, id="a"), point(7, 7, id="lost", notify="duty")])
    station.rain([70])
    assert any("lost" in subject for subject in station.cycle(1))
    for command in "check", "status":
        assert "no zone's recipients hear of lost" in station.command(command).out


def test_a_slip_in_a_name_is_pointed_out(station):
    lay_out(station, [point(0.5, 0.5, id="a", notfy="duty")])
    assert 'If it is "notify"' in station.command("check").out
    lay_out(station, [point(0.5, 0.5, id="a")], tables='[zones.Eats]\nnotify = "duty"')
    assert 'Did you mean "East"' in station.command("check", expect=2).err
