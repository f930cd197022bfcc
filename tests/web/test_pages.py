import html
import json
import random
import re
from urllib.parse import quote

import numpy as np
import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families
from shapely import Point, box, from_wkb

from tests.support.commands import warnd
from tests.support.console import Visitor, words_of
from tests.support.duty import token_in
from tests.support.mailserver import free_port
from tests.support.station import ONE_SITE, at
from tests.support.terrain import in_degrees, write_geojson, write_tif
from warnd.cli.demo.season import Season
from warnd.store.decisions import close_pauses

HOSTILE = """<script>alert(1)</script>"'><img src=x>{{7*7}}"""
RAIN_MM = {"dry": [1, 1, 1], "damp": [40, 40, 40], "wet": [45, 45, 45], "soaked": [0, 0, 70]}


def network(station, sites):
    """Each site is an id, a gauge, a latitude and a longitude. The gauge "dead" has no file."""
    for gauge, rain_mm in RAIN_MM.items():
        station.rain(rain_mm, f"{gauge}.csv")
    rows = [f"{site},{gauge},{lat},{lon},ft185,duty\n" for site, gauge, lat, lon in sites]
    station.write("sites.csv", "id,rain,lat,lon,rules,notify\n" + "".join(rows))
    gauges = "".join(f'[gauges.{name}]\npath = "{name}.csv"\n' for name in [*RAIN_MM, "dead"])
    station.configure(gauges, top='sites_file = "sites.csv"')
    station.cycle(3)
    return Visitor(station)


def rows_of(response):
    return re.findall(r'<th scope="row"><a href="/sites/(\w+)"', response.text)


def test_the_worst_come_first_with_what_they_lack_to_the_next_level(station):
    visitor = network(station, [(name, name, "", "") for name in [*RAIN_MM, "dead"]])
    assert rows_of(visitor.get("/")) == ["soaked", "wet", "dead", "damp", "dry"]
    page = visitor.read("/")
    assert "1 Warning 1 Watch 2 Normal 1 Blind" in page
    assert "damp Normal 10 mm to watch 8 h" in page and "Warning 10 mm over in 1-day rain" in page
    assert rows_of(visitor.get("/?only=normal&q=DR")) == ["dry"]
    station.rain([1, 1, 1, 61], "dry.csv")
    station.cycle(4)
    assert "dry" in rows_of(visitor.get("/?only=warning"))
    assert "0 today" not in visitor.read("/sites/dead")  # missing is never zero


@pytest.mark.parametrize("west", [101.0, 179.5])
def test_every_site_is_reached_by_the_table_and_by_the_map(station, west):
    draw = random.Random(1)
    sites = [
        (
            f"s{n}",
            draw.choice(list(RAIN_MM)),
            draw.random(),
            (west + draw.random() + 180) % 360 - 180,
        )
        for n in range(60)
    ]
    visitor, ids = network(station, sites), sorted(site[0] for site in sites)
    assert (
        sorted(row for page in (1, 2, 3) for row in rows_of(visitor.get(f"/?page={page}"))) == ids
    )

    found, to_open = set(), ["/"]
    for path in to_open:
        for link in re.findall(r'<a href="([^"]+)"><svg class="marker', visitor.get(path).text):
            if link.startswith("/sites/"):
                found.add(link.removeprefix("/sites/"))
            elif html.unescape(link) not in to_open:
                to_open.append(html.unescape(link))
    assert sorted(found) == ids and len(to_open) > 1
    assert "20 km" in visitor.read("/") or "50 km" in visitor.read("/")


def test_a_sites_own_shape_is_drawn(warned, station):
    line = {"type": "LineString", "coordinates": [[101.35, 4.59], [101.35, 4.591]]}
    station.write("road.geojson", json.dumps({"type": "Feature", "geometry": line}))
    visitor = warned(places=ONE_SITE + 'geometry = "road.geojson"\n')
    assert 'class="road warning" d="M50,60 50,40"' in visitor.get("/").text  # a fifth of 0.005°


def test_a_site_with_only_an_outline_is_mapped_with_its_susceptibility_and_reach(warned, station):
    write_tif(station.folder / "map.tif", np.full((20, 20), 0.9))
    write_geojson(station.folder / "slope.geojson", [box(0, 0, 100, 100)])
    places = re.sub("lat = .*\nlon = .*", 'geometry = "slope.geojson"', ONE_SITE)
    places += 'reach = { model = "gone.h5", dem = "map.tif", source = "slope.geojson" }\n'
    visitor = warned(places=places + '[susceptibility]\nmap = "map.tif"\n')
    page, [middle] = visitor.read("/sites/slope"), in_degrees(Point(50, 50))
    assert "Susceptibility Very high. The worst" in page and "Reach How far debris" in page
    assert f"The ringed site is at {round(middle.y, 5)}, {round(middle.x, 5)}" in page


def test_hostile_names_stay_text(warned, station):
    site = 'a?b#c%20<i>"'
    places = ONE_SITE.replace('"The Slope"', json.dumps(HOSTILE))
    places = places.replace("sites.slope", f"sites.'{site}'")
    places += f"[zones.z]\nname = {json.dumps(HOSTILE)}\nsites = '{site}'\nnotify = 'duty'\n"
    officer, own = warned('public_url = "http://localhost"', places), f"/sites/{quote(site)}"
    officer.log_in()
    assert HOSTILE in words_of(officer.submit(f"{own}/silence", length="2h", why=HOSTILE))
    paths = ["/", own, "/sites/z", "/log", "/messages/1", "/acknowledge", f"{own}/override"]
    paths += [f"{own}/explain?at=2024-03-02T08:00", f"/ack/{token_in(station.mail.take()[0])}"]
    station.cycle(1, 9)
    for path in [*paths, f"/?q={quote(HOSTILE)}"]:
        page = officer.get(path)
        assert HOSTILE in html.unescape(page.text), path
        assert not re.search("<script>|<img src=x|<i>", page.text), path
        assert not re.search(r'(src|href|action)="(\w+:)?//', page.text)
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert officer.get("/api/sites.geojson").json["features"][0]["properties"]["name"] == HOSTILE


def test_odd_addresses_are_refused_plainly(officer):
    odd = ["/?page=-1", "/?page=x", "/?area=1", "/?area=nan,0,0,0", "/?area=9,9,0,0", "/?only=x"]
    odd += [
        f"/log?page={10**30}",
        f"/messages/{10**30}",
        "/sites/x",
        "/sites/slope/x",
        "/approvals",
    ]
    odd += ["/sites/slope/explain?at=soon", "/actions/9/undo", "/log?q=%00", "/ack/%ff"]
    assert {officer.get(path).status_code for path in odd} == {200, 400, 404}


def test_the_demo_shows_a_storm_with_soil_and_a_forecast(tmp_path, monkeypatch):
    port, pages = free_port(), {}

    def look(*_):
        for path in ("/", "/sites/ft185-km42", "/approvals/9"):
            pages[path] = words_of(requests.get(f"http://127.0.0.1:{port}{path}", timeout=60))
        raise KeyboardInterrupt

    monkeypatch.setattr(Season, "live", look)
    assert "log in as demo" in warnd("demo", "--serve", "--port", port, "--out", tmp_path).out
    assert "6 Warning 3 Watch 0 Normal" in pages["/"] and "Password" in pages["/approvals/9"]
    for words in ("warning 203", "watch 130", "Root-zone soil moisture", "Open-Meteo.com"):
        assert words in pages["/sites/ft185-km42"]
    assert re.search(r"17 Nov [\d.]+ [\d.]+ [\d.]+ . forecast", pages["/sites/ft185-km42"])


def test_before_any_cycle_it_says_so(station):
    visitor = Visitor(station)
    for path in ("/", "/sites/slope", "/health", "/log"):
        assert "The service is starting." in visitor.read(path)
    assert visitor.get("/healthz").status_code == 503
    assert "1 site cannot be judged" in visitor.read("/")


def test_health_fails_when_cycles_stall(officer, station):
    assert officer.get("/healthz").json == {"ok": True, "faults": []}
    station.now_s += 600
    assert officer.get("/healthz").status_code == 503
    assert "The service has stalled. No site has been scored for 10 min." in officer.read("/")


def test_health_fails_when_deliveries_stall(warned, station):
    station.mail.answers["duty@example.org"] = "451 Try later"
    visitor = warned()
    assert visitor.get("/healthz").status_code == 503
    page = visitor.read("/health")
    assert "Messages are not going out." in page and "Try later" in page


def test_programs_read_the_same_levels(officer, station):
    assert officer.get("/api/status.json").json["sites"] == station.status()["sites"]
    families = text_string_to_metric_families(officer.get("/metrics").text)
    values = {(s.name, *s.labels.values()): s.value for one in families for s in one.samples}
    assert values["warnd_sites", "warning"] == values["warnd_healthy",] == 1
    assert values["warnd_last_cycle_timestamp_seconds",] == at(1)
    assert values["warnd_deliveries_total", "email", "sent"] >= 1


def test_gdal_which_qgis_reads_with_opens_the_geojson(officer):
    import pyogrio.raw

    layer, _, [point], columns = pyogrio.raw.read(officer.get("/api/sites.geojson").data)
    fields = {name: column[0] for name, column in zip(layer["fields"], columns, strict=True)}
    assert from_wkb(point).coords[0] == (101.35, 4.59) and layer["crs"] == "EPSG:4326"
    assert (fields["name"], fields["level"], fields["cr1"]) == ("The Slope", "warning", 70)


def test_the_steps_of_the_demo_are_not_downtime(officer, station):
    station.cycle(1, 14)
    assert "2 Mar, 08:00 to 2 Mar, 14:00" in officer.read("/health")
    with station.service.store() as store:
        close_pauses(store)
    assert "Downtime in 7 days None." in officer.read("/health")


def test_the_margin_is_that_of_the_threshold_most_exceeded(warned):
    assert "60 mm over in 1-day rain" in warned(rain_mm=[45, 45, 120]).read("/")
