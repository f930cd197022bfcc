import subprocess
import sys

import numpy as np
import pytest
from shapely import LineString, Point, box

from tests.support.terrain import in_degrees, write_geojson, write_tif
from warnd.config.fields import validate
from warnd.config.maps import SusceptibilitySettings
from warnd.config.settings import Settings
from warnd.core.errors import InputError
from warnd.engine.indicators.susceptibility import worst_spots
from warnd.maps.survey import Survey

NOW = np.array([0, 86_400])


@pytest.fixture
def index():
    """Very low ground, with two peaks side by side and two far from them."""
    index = np.full((100, 600), 0.1)
    index[20, 20], index[20, 22], index[20, 550], index[80, 300] = 0.9, 0.85, 0.7, 0.5
    return index


@pytest.fixture
def assess(tmp_path, index):
    write_tif(tmp_path / "map.tif", index)

    def assess(shape, **keys):
        if shape.geom_type == "Point":
            [point] = in_degrees(shape)
            survey = survey_of(tmp_path, keys, a={"lat": point.y, "lon": point.x})
        else:
            write_geojson(tmp_path / "outline.geojson", [shape])
            survey = survey_of(tmp_path, keys, a={"geometry": "outline.geojson"})
        if "a" not in survey.susceptibility:
            raise InputError("site a", survey.map_faults["a"])
        return survey.susceptibility["a"]

    return assess


def survey_of(folder, keys, **sites):
    sites = {name: site | {"rain": "main", "rules": "ft185"} for name, site in sites.items()}
    table = {"susceptibility": {"map": "map.tif", **keys}, "sites": sites}
    return Survey(validate(Settings, table, folder / "warnd.toml", folder))


@pytest.mark.parametrize(("columns", "line"), [(2, "very low; 20%"), (3, "very high; 30%")])
def test_a_place_has_the_class_that_a_quarter_of_its_ground_reaches(
    assess, tmp_path, columns, line
):
    index = np.full((10, 10), 0.1)
    index[:, :columns] = 0.9
    write_tif(tmp_path / "map.tif", index)
    found = assess(box(1, 1, 99, 99))
    assert found.line == f"{line} of its ground is high or very high"
    assert found.values("susceptibility_class", NOW, NOW).tolist() == [5, 5]


def test_with_a_dem_the_steep_ground_above_counts_and_that_below_does_not(assess, tmp_path):
    index = np.full((60, 60), 0.1)
    index[:22], index[38:] = 0.7, 0.9
    write_tif(tmp_path / "map.tif", index)
    write_tif(tmp_path / "dem.tif", np.linspace(1_000, 600, 60)[:, None].repeat(60, axis=1))
    road = LineString([(205, 305), (395, 305)])
    assert assess(road).line == "very low"
    found = assess(road, dem="dem.tif")
    assert (found.class_number, found.spots[0].index) == (4, 0.7)


def test_a_misplaced_site_or_a_bad_cell_spoils_no_other_site(tmp_path, index):
    index[50, 300] = 73
    write_tif(tmp_path / "map.tif", index)
    good, bad = in_degrees([Point(205, 205), Point(3_005, 505)])
    places = {"good": (good.y, good.x), "bad": (bad.y, bad.x), "far": (0, 105)}
    survey = survey_of(tmp_path, {}, **{k: {"lat": y, "lon": x} for k, (y, x) in places.items()})
    assert list(survey.susceptibility) == ["good"]
    assert "it holds 73" in survey.map_faults["bad"] and "no value" in survey.map_faults["far"]


def test_a_zone_names_its_worst_spots_well_apart(assess):
    zone = assess(box(1, 1, 5_999, 999))
    assert [(spot.index, spot.class_number) for spot in zone.spots] == [
        (0.9, 5),
        (0.7, 4),
        (0.5, 3),
    ]
    [peak] = in_degrees(Point(205, 205))
    assert str(zone.spots[0]) == f"{peak.y:.5f}, {peak.x:.5f} (very high, 0.90)"
    assert zone.high_share == pytest.approx(3 / 60_000)


def test_a_road_takes_the_slope_beside_it(assess):
    road = LineString([(5_000, 245), (5_900, 245)])
    found = assess(road, ari95_mm=20)
    assert [found.values(name, NOW, NOW).tolist() for name in found.names] == [
        [0.1, 0.1],
        [1, 1],
        [0.7, 0.7],
        [4, 4],
        [20, 20],
    ]
    assert assess(road, buffer_m=0).line == "very low"


def test_sites_are_ranked(assess):
    sites = [assess(Point(x, y)) for x, y in [(3_005, 805), (900, 900), (205, 215), (5_505, 205)]]
    assert [spot.index for spot in worst_spots(sites)] == [0.9, 0.7, 0.5]


def test_a_place_partly_off_the_map_says_so_and_one_wholly_off_is_refused(assess):
    assert assess(box(-400, 500, 400, 600)).line.endswith("only 50% of it is on the map")
    for far in (Point(-500, 0), box(9_000, 0, 9_100, 100)):
        with pytest.raises(InputError, match=r"site a: .*map\.tif: it has no value"):
            assess(far)


def test_a_map_of_classes_serves_too(assess, tmp_path):
    write_tif(tmp_path / "map.tif", np.full((50, 50), 4, "uint8"))
    assert assess(Point(200, 200)).line == "high"
    write_tif(tmp_path / "map.tif", np.full((50, 50), 73.0))
    with pytest.raises(InputError, match="it holds 73"):
        assess(Point(200, 200))


def test_a_map_of_yes_and_no_is_not_read_as_very_low(assess, tmp_path):
    write_tif(tmp_path / "map.tif", np.tri(50, dtype="uint8"))
    with pytest.raises(InputError, match="no integer above 1"):
        assess(Point(200, 200))


def test_a_new_map_or_outline_is_sampled_afresh(assess, tmp_path, index):
    assert assess(box(100, 100, 300, 300)).spots[0].index == 0.9
    assert assess(box(100, 400, 300, 600)).spots[0].index == 0.1
    write_tif(tmp_path / "map.tif", index[:90] / 2)
    assert assess(box(100, 100, 300, 300)).spots[0].index == 0.45


def test_the_daemon_reads_what_was_kept_without_any_gis_library(assess, tmp_path):
    assess(box(100, 100, 300, 300))
    script = """
import sys
sys.modules["rasterio"] = sys.modules["shapely"] = None
from warnd.maps.survey import Settings, Survey
site = {"geometry": "outline.geojson", "rain": "main", "rules": "ft185"}
settings = Settings(susceptibility={"map": "map.tif"}, sites={"a": site})
print(Survey(settings).susceptibility["a"].spots[0].index)
"""
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert said.startswith("0.9")


def test_a_site_overrides_only_the_keys_that_it_sets():
    shared = SusceptibilitySettings(map="all.tif", buffer_m=10)
    merged = shared.overridden_by(SusceptibilitySettings(map="own.tif"))
    assert (merged.map.name, merged.buffer_m) == ("own.tif", 10)
