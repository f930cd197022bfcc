import json
import sys

import numpy as np
import pyogrio
import pytest
import shapely

from tests.support.layers import box, feature, line, point, write_layer
from warnd.config.settings import Settings
from warnd.core.errors import InputError
from warnd.ingest.layers.sites import read_sites

KM = 1 / 111.319491  # in degrees along the equator


def sites(path, **settings):
    return {row.keys["id"]: row.keys for row in read_sites(path, Settings(**settings))}


def road(*kms, **properties):
    return line(*([km * KM, 0] for km in kms), **({"id": "A1"} | properties))


def sections(tmp_path, *features):
    found = sites(write_layer(tmp_path / "roads.geojson", *features), section_length_m=500)
    return {key: (round(site["lon"] / KM, 3), site["length_m"]) for key, site in found.items()}


def test_geojson_needs_no_extra_and_keeps_its_other_columns(tmp_path, monkeypatch):
    for module in "shapely", "pyogrio", "rasterio":
        monkeypatch.setitem(sys.modules, module, None)
    path = write_layer(
        tmp_path / "slopes.geojson",
        point(500_000, 0, CODE=7.0, Name="Cut", rain=1900, notify=["a", "b"], AADT=None),
        box(499_000, -500, 501_000, 500, CODE="A7/E25", AADT=1200),
        crs="urn:ogc:def:crs:EPSG::32632",  # whose middle is 9 degrees east, by definition
    )
    found = sites(path, site_columns={"id": "code", "rain": ""})
    place = {"lat": 0, "lon": 9, "attributes": {"rain": 1900}}
    assert found["7"] == {"id": "7", "name": "Cut", "notify": ["a", "b"]} | place
    assert (found["A7-E25"]["lon"], found["A7-E25"]["attributes"]) == (9, {"AADT": 1200})
    assert json.loads(found["A7-E25"]["shape"])["type"] == "Polygon"


@pytest.mark.parametrize(("lat", "traffic"), [("43,5", 12_000), ("43", 12_000), ("43.5", 12)])
def test_a_point_groups_thousands_in_a_table_with_decimal_commas(tmp_path, lat, traffic):
    (tmp_path / "a.csv").write_text(f"id;lat;lon;traffic\na;{lat};13;12.000\nb;{lat};13;800\n")
    found = [site["attributes"]["traffic"] for site in sites(tmp_path / "a.csv").values()]
    assert found == [traffic, 800]


def test_other_formats_give_the_same_site(tmp_path):
    for name in "a.gpkg", "a.shp":
        shapes = shapely.to_wkb([shapely.Point(500_000, 0)])
        columns = [np.array([7]), np.array(["Città"], object)]
        options = {"FID": "id"} if name == "a.gpkg" else {}  # as ogr2ogr makes it
        how = {"crs": "EPSG:32632", "geometry_type": "Point", "layer_options": options}
        pyogrio.raw.write(tmp_path / name, shapes, columns, ["id", "name"], **how)
    (tmp_path / "xy.csv").write_text("id;name;X;Y\n7;Città;500000,0;0\n")
    (tmp_path / "wkt.csv").write_text("WKT,id,name\nPOINT (500000 0),7,Città\n")
    write_layer(tmp_path / "xy.json", point(500_000, 0, id=7, name="Città"))
    write_layer(tmp_path / "a.json", point(9, 0, id=7, name="Città"))
    for name in "a.gpkg", "a.gpkg|layername=a", "a.shp", "xy.csv", "wkt.csv", "xy.json", "a.json":
        site = sites(tmp_path / name, layer_crs="EPSG:32632")["7"]
        assert (site["name"], site["lon"], site["lat"]) == ("Città", 9, 0)
    (tmp_path / "a.prj").unlink()
    with pytest.raises(InputError, match="no coordinate system"):
        sites(tmp_path / "a.shp")


def test_a_road_keeps_its_sections_however_it_is_drawn_or_extended(tmp_path):
    first = {"A1-km0": (0.25, 500), "A1-km0.5": (0.75, 500)}
    assert sections(tmp_path, road(0, 1)) == first
    assert sections(tmp_path, road(0.7, 1), road(0.7, 0.2), road(0, 0.1, 0.2)) == first
    assert sections(tmp_path, road(0, 1), road(-1, -1)) == first
    assert sections(tmp_path, road(0, 1.04))["A1-km0.5"] == (0.77, 540)
    longer = sections(tmp_path, road(5, 5.1, id="B"), road(0, 1.2))
    assert longer == first | {"A1-km1": (1.1, 200), "B-km0": (5.05, 100)}


def test_a_section_ends_at_a_gap_or_where_the_attributes_change(tmp_path):
    parts = [road(0, 0.3)["geometry"]["coordinates"], road(2, 2.2)["geometry"]["coordinates"]]
    gapped = feature("MultiLineString", parts, id="A1", start_km=12)
    assert sections(tmp_path, gapped) == {"A1-km12": (0.15, 300), "A1-km12.3": (2.1, 200)}
    busier = sections(tmp_path, road(0.3, 0.5, traffic=900), road(0, 0.3, traffic=100))
    assert busier == {"A1-km0": (0.15, 300), "A1-km0.3": (0.4, 200)}


def test_a_road_may_cross_the_date_line(tmp_path):
    [site] = sites(
        write_layer(tmp_path / "a.json", line([179.99, 0], [-179.97, 0], id="a"))
    ).values()
    assert (site["lon"], site["length_m"]) == (-179.99, 4452.8)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([point(1, 2, code="a")], 'no column gives the ids.* columns are "code"'),
        ([point(1, 2, id="a"), point(1, 2, id=None)], "feature 2: id is blank"),
        ([road(0, 1), road(1, 2)], "feature 2: .* already on feature 1.* section_length_m"),
        ([point(500_000, 4_900_000, id="a")], "feature 1: .* layer_crs"),
        ([point(None, 2, id="a")], "feature 1: its geometry"),
        ([feature("Polygon", [1, 2], id="a")], "feature 1: its geometry"),
        ([], "no features"),
        (["a"], "not a GeoJSON collection"),
    ],
)
def test_a_bad_layer_is_refused_by_name(tmp_path, features, message):
    with pytest.raises(InputError, match=message):
        sites(write_layer(tmp_path / "a.geojson", *features))
