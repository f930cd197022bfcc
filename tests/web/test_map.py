import html
import re
from io import BytesIO

import numpy as np
from PIL import Image
from shapely import LineString, Point, box

from tests.support.console import Visitor
from tests.support.station import at, hourly_csv
from tests.support.terrain import in_degrees, write_geojson, write_tif
from warnd.web.check import console_notes
from warnd.web.map_frame import Lines, MapArea, MapFrame

LAYERS = 'sites_file = "road.geojson"\nzones_file = "zone.geojson"\n[web]\nroads = "road.geojson"'
TABLES = """
[susceptibility]
dem = "dem.tif"
[site_defaults]
rain = "wet"
rules = "ft185"
notify = "duty"
[zone_defaults]
notify = "duty"
"""


def test_the_map_has_relief_roads_zones_gauges_and_rain_all_from_this_host(station):
    ridge = 500 - 5.0 * abs(np.arange(100) - 50)  # from north to south, in the middle
    write_tif(station.folder / "dem.tif", np.tile(ridge, (100, 1)))
    road = LineString([(100, 500), (900, 500)])
    write_geojson(station.folder / "road.geojson", [road], id=["km43_4"], name=["Serra"])
    write_geojson(
        station.folder / "zone.geojson", [box(50, 300, 950, 700)], id=["z"], name=["São Sebastião"]
    )
    places = in_degrees([Point(200, 400), Point(800, 600)])
    gauges = (
        f'[gauges.{name}]\npath = "{name}.csv"\nlat = {point.y}\nlon = {point.x}\n'
        for name, point in zip(("wet", "dead"), places, strict=True)
    )
    station.configure(TABLES + "".join(gauges), top=LAYERS)
    station.write("wet.csv", hourly_csv([0] * 360 + [9] + [3] * 24, -15))
    station.write("dead.csv", hourly_csv([0] * 48, -15))
    station.run_at(at(1, 1.5))
    visitor = Visitor(station)
    page = visitor.get("/").text

    assert 'class="road warning"' in page and 'class="border" d="M' in page
    assert "wet: 72 mm in the 24 hours to 2 Mar, 01:00" in page and "dead: silent" in page
    assert re.search(r'of-zone"[^>]*>São Sebastião<', page)
    assert 'class="rainfall"' in page and station.site()["rain_24h_mm"] == 72
    assert not re.search(r'(href|src)="(\w+:)?//', page)
    relief, roads = map(html.unescape, re.findall(r'href="(/map/[^"]+)"', page))
    shade = np.array(Image.open(BytesIO(visitor.get(relief).data)))[300]
    assert shade[250] > 180 and shade[550] < 80  # lit from the north-west
    # The frame is 1,000 m by 750 m, and its middle is half-way from the road to its gauge.
    assert re.search(r'd="M10,56.[68] 90,56.[68]"', visitor.get(roads).text)

    for words in ("sao sebastiao", "SÃO-SEBASTIÃO"):
        assert "Zones São Sebastião 1 site Warning 1 of 1 site" in visitor.read(f"/?q={words}")
    assert "1 of 1 site" in visitor.read("/?q=km43.4") and "0 of 1" in visitor.read("/?q=km43.5")
    assert 'In the zone <a href="/sites/z">São Sebastião</a>' in visitor.get("/sites/km43_4").text

    station.write("dem.tif", "damaged")
    assert visitor.get("/map/relief.jpg?area=15,45,15.4,45.3").status_code == 200
    assert "dem.tif" in " ".join(console_notes(station.service.watchlist.settings))
    for area in ("", "1,1,1,1", "nan,0,1,1", "0,0,1e300,1"):
        assert visitor.get(f"/map/relief.jpg?area={area}").status_code == 400
    station.now_s = at(1, 2)
    stalled = visitor.get("/").text
    assert 'class="rainfall"' not in stalled and "72 mm in the 24 hours to" not in stalled


def test_any_number_of_lines_makes_a_small_path():
    steps = np.random.default_rng(1).normal(size=(2_000, 5, 2)) / 100
    lines = Lines.of([[walk.cumsum(axis=0) + n / 2_000] for n, walk in enumerate(steps)])
    assert 10_000 < len(MapFrame(MapArea(0, 0, 1, 1)).path(lines)) < 60_000
    assert MapFrame(MapArea(5, 5, 6, 6)).path(lines) == ""
