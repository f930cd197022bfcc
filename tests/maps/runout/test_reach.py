"""Slopes whose answers are known by hand.

The law is L = 3 H, from 0.8 to 1.25 times that; without H, L = 6 sqrt(A), from half to double.
Coordinates are metres east and south of the DEM's corner, and the ground falls to the east.
"""

import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from shapely import LineString, Point, box

from tests.support.commands import warnd
from tests.support.mailserver import html_of, text_of
from tests.support.station import ONE_SITE, at
from tests.support.terrain import hills, in_degrees, write_geojson, write_tif
from warnd.config.fields import validate
from warnd.config.maps import ReachSettings
from warnd.config.places import Site
from warnd.core.verdicts import StudyVerdict
from warnd.maps.runout.result import Asset, DistanceRange, Reach
from warnd.maps.runout.site import SiteReaches
from warnd.maps.runout.survey import ReachEstimator
from warnd.maps.terrain.grid import WGS84, geocentric_m
from warnd.models import Model, load_model, save_model
from warnd.models.kinds.compose import Select
from warnd.models.kinds.runout import RunoutLaws
from warnd.research.runout.laws import as_model
from warnd.store.feeds import open_problems

SOUTH, EAST = np.mgrid[1:600:2, 1:600:2].astype(float)
SOURCE = box(100, 290, 120, 310)
# The crown, at 100 m, is 40 m above a plain.
CLIFF = np.maximum(140 - EAST, 0)


@pytest.fixture
def folder(tmp_path):
    with_drop, without = [np.log(3), 1, 0, 0, 0], [np.log(6), 0, 0.5, 0, 0]
    margins = np.log([[1, 0.8, 1.25], [1, 0.5, 2]] * 2)
    extent = [[1, 10, 10, 10], [300, 5000, 5000, 50]]
    laws = RunoutLaws([[with_drop, without] * 2] * 2, [margins] * 2, [extent] * 2)
    save_model(as_model(laws, ("rain",)), tmp_path / "model.h5")
    write_tif(tmp_path / "dem.tif", CLIFF, cell=2)
    write_geojson(tmp_path / "source.geojson", SOURCE)
    roads = [LineString([(x, 0), (x, 600)]) for x in (200, 400, 60)]
    write_geojson(tmp_path / "roads.geojson", roads, ref=["FT185", "Far Road", "High Road"])
    write_geojson(tmp_path / "houses.geojson", [box(240, 295, 248, 303), Point(200, 380)])
    return tmp_path


def settings(folder, **more):
    table = {"model": "model.h5", "dem": "dem.tif", "source": "source.geojson"} | more
    return validate(ReachSettings, table, "warnd.toml", folder)


def follow(folder, elevation_m=CLIFF, source=SOURCE, **more):
    write_tif(folder / "dem.tif", elevation_m, cell=2)
    write_geojson(folder / "source.geojson", source)
    survey = ReachEstimator(settings(folder, **more))
    return survey.follow(survey.sources()[0])


def site_reach(own, state_dir, **place):
    site = Site(rain="gauge", rules="pack", reach=own, **place)
    return SiteReaches(SimpleNamespace(state_dir=state_dir)).of(site)


def reach(folder, *more, expect=0):
    files = (folder / "model.h5", "--dem", folder / "dem.tif", "--out", folder / "out")
    return warnd("reach", *files, *more, expect=expect)


def test_debris_stops_on_the_plain_where_the_law_meets_the_ground(folder):
    layers = ("--roads", folder / "roads.geojson", "--buildings", folder / "houses.geojson")
    said = reach(folder, "--source", folder / "source.geojson", *layers).out
    assert "debris could travel 120 m (96 to 150) and reach FT185 and 1 building." in said
    features = json.loads((folder / "out/reach.geojson").read_text())["features"]
    found = {each["properties"]["kind"]: each for each in features}
    distances = {kind: each["properties"].get("distance_m") for kind, each in found.items()}
    assert distances == pytest.approx(
        {"lower": 96, "median": 120, "upper": 150, "road": 100, "building": 140}
        | {"source": None, "path": None},
        abs=0.3,
    )
    path = shapely.geometry.shape(found["path"]["geometry"])
    assert path.hausdorff_distance(in_degrees(LineString([(100, 300), (250, 300)]))[0]) < 1e-5
    everything = said + (folder / "out/report.html").read_text() + json.dumps(features)
    assert not any(words in everything for words in ("out of reach", " safe", "Far Road"))


@pytest.mark.parametrize("bearing", [22.5, 100, 200, 315])
def test_the_answer_does_not_depend_on_which_way_the_slope_faces(folder, bearing):
    turn = np.radians(bearing)
    along = (EAST - 300) * np.cos(turn) + (SOUTH - 300) * np.sin(turn)
    source = shapely.affinity.rotate(box(290, 290, 310, 310), bearing)
    found = follow(folder, np.maximum(30 - along, 0), source)
    assert found.reach.distances == pytest.approx((120, 96, 150), abs=0.5)
    assert found.scar.slope_deg == pytest.approx(45, abs=0.01)
    assert np.hypot(*found.track.points(np.array([150.0]))[0]) == pytest.approx(140, abs=1)


def test_a_dem_in_degrees_gives_the_same_metres(folder):
    lon, lat = in_degrees(Point(100, 300))[0].coords[0]
    step, cells = 2e-5, np.arange(500) - 99.5
    metres_a_cell = np.linalg.norm(geocentric_m(lon + step, lat) - geocentric_m(lon, lat))
    cliff = np.tile(np.maximum(40 - cells * metres_a_cell, 0), (200, 1))
    write_tif(folder / "degrees.tif", cliff, step, WGS84, (lon - 100 * step, lat + 100 * step))
    found = follow(folder, dem="degrees.tif").reach
    assert found.distances == pytest.approx((120, 96, 150), abs=0.5)


def test_on_an_even_slope_the_law_without_h_is_used(folder):
    found = follow(folder, 1000 - 0.6 * EAST).reach
    assert found.method == "size"
    assert found.distances == pytest.approx((120, 60, 240), abs=0.1)
    assert "could go further" in found.line
    assert any("leaves the DEM" in caution for caution in found.cautions)


def test_a_very_wide_range_gives_way_to_the_law_without_h(folder):
    """At a gradient of 0.3 the lower bound stops at once, and the upper only on the plain."""
    found = follow(folder, 0.3 * np.maximum(400 - EAST, 0))
    assert found.estimates["profile"] == pytest.approx((20, 20, 337.5), abs=0.3)
    assert found.reach.method == "size"


def test_a_range_by_size_says_how_far_steep_ground_could_carry_the_debris(folder):
    """The plain is 150 m down, so the median by profile is 450 m; the upper is off the DEM."""
    found = follow(folder, 0.5 * np.maximum(400 - EAST, 0)).reach
    assert found.line.startswith("debris could travel 120 m (60 to 240); it could go further")
    assert "steep enough to carry it 450 m or more" in found.line
    assert follow(folder).reach.steep_for_m is None


@pytest.mark.parametrize("gap", [False, True])
def test_a_path_that_leaves_the_dem_says_so(folder, gap):
    cut = np.where(EAST < 190, CLIFF, np.nan) if gap else CLIFF[:, :95]
    assert "its path leaves the DEM after 80 m" in follow(folder, cut).reach.line


def test_a_gully_turns_the_path(folder):
    gully = np.abs(EAST - 160) + 0.1 * (600 - SOUTH)
    east_m, north_m = follow(folder, gully).track.points(np.array([200.0]))[0]
    assert east_m == pytest.approx(50, abs=3)
    assert north_m < -130


@pytest.mark.parametrize("seed", range(3))
def test_on_rough_ground_the_path_gets_out_of_hollows(folder, seed):
    found = follow(folder, 0.2 * hills(EAST.shape, seed) - 0.3 * EAST)
    assert found.track.leaves_dem
    assert found.track.line.length < 1500
    median_m, lower_m, upper_m = found.reach.distances
    assert 20 <= lower_m <= median_m <= upper_m


def test_a_source_unlike_the_models_slides_is_flagged(folder):
    assert not follow(folder, volume_m3=300).reach.extrapolated
    assert "extrapolation" in follow(folder, volume_m3=90_000).reach.line


def test_mistakes_are_named(folder):
    lon, lat = in_degrees(Point(110, 300))[0].coords[0]
    flat_lon, _ = in_degrees(Point(400, 300))[0].coords[0]
    for words, complaint in [
        ([f"--at={lat},{lon}"], "--at with --area"),
        ([f"--at={lon},{lat}", "--area=400"], "latitude comes first"),
        ([f"--at={lat},{lon}", "--area=-4"], "greater than 0"),
        ([f"--at={lat},{lon}", "--area=400", "--trigger=quake"], '"quake"'),
        ([f"--at={lat},{flat_lon}", "--area=400"], "slopes in no direction"),
        (["--source", folder / "roads.geojson"], "neither a polygon nor a point"),
        (["--source", folder / "houses.geojson"], "a point with no area"),
    ]:
        assert complaint in reach(folder, *words, expect=2).err
    save_model(Model(("slope",), Select([0])), folder / "model.h5")
    assert (
        "not a run-out model" in reach(folder, "--source", folder / "source.geojson", expect=2).err
    )


def test_the_line_rounds_outward_and_names_roads_first():
    houses = [Asset("building", name, 10) for name in ("School", "", "")]
    assets = (*houses, Asset("road", "FT185", 90), Asset("road", "FT185", 95))
    assert Reach(DistanceRange(123.4, 80.4, 181), "profile", assets, None, False, ()).line == (
        "debris could travel 120 m (80 to 190) and reach FT185, School and 2 other buildings"
    )


def test_a_site_is_surveyed_once_and_then_needs_no_rasterio(folder):
    site = settings(folder, roads="roads.geojson")
    first = site_reach(site, folder / "state")
    script = (
        "import sys, pathlib; sys.modules['rasterio'] = sys.modules['shapely'] = None\n"
        "from types import SimpleNamespace\n"
        "from warnd.maps.runout.site import ReachSettings, Site, SiteReaches\n"
        "own = ReachSettings.model_validate_json(sys.argv[1])\n"
        "reaches = SiteReaches(SimpleNamespace(state_dir=pathlib.Path(sys.argv[2])))\n"
        "print(repr(reaches.of(Site(rain='gauge', rules='pack', reach=own))))"
    )
    words = [sys.executable, "-c", script, site.model_dump_json(), folder / "state"]
    assert subprocess.check_output(words, text=True).strip() == repr(first)
    write_tif(folder / "dem.tif", np.maximum(150 - EAST, 0), cell=2)
    assert site_reach(site, folder / "state").line.startswith("debris could travel 150 m")


def test_a_site_can_be_its_own_round_source(folder):
    lon, lat = in_degrees(Point(110, 300))[0].coords[0]
    site = settings(folder, source=None, area_m2=100 * np.pi)
    found = site_reach(site, folder / "state", lat=lat, lon=lon)
    assert found.distances == pytest.approx((120, 96, 150), abs=0.3)


REACH = """
[sites.slope.reach]
model = "{0}/model.h5"
dem = "{0}/dem.tif"
source = "{0}/source.geojson"
roads = "{0}/roads.geojson"
"""


def test_alerts_say_how_far_debris_could_travel(folder, station):
    station.configure(ONE_SITE + REACH.format(folder))
    station.rain([50, 50, 35.5])
    station.run_at(at(3))
    [message] = station.mail.take()
    for body in (text_of(message), html_of(message)):
        assert "debris could travel 120 m (96 to 150) and reach FT185." in body


def test_a_lost_dem_fails_the_check_but_holds_up_no_alert(folder, station):
    station.configure(ONE_SITE + REACH.format(folder))
    station.rain([50, 50, 35.5])
    (folder / "dem.tif").unlink()
    assert "dem.tif" in station.command("check", expect=2).err
    station.run_at(at(3))
    [message] = station.mail.take()
    assert "How far debris could travel is not known" in text_of(message)
    with station.service.store() as store:
        [problem] = open_problems(store)
    assert problem.subject == "the reach of slope" and "dem.tif" in problem.text


def test_a_zones_alert_gives_the_reach_of_its_sites(folder, station):
    zone = '[zones.north]\nsites = ["slope"]\nnotify = ["duty"]'
    station.configure(ONE_SITE.replace('notify = ["duty"]', "") + REACH.format(folder) + zone)
    station.rain([50, 50, 35.5])
    station.run_at(at(3))
    [message] = station.mail.take()
    for body in (text_of(message), html_of(message)):
        assert "debris could travel 120 m (96 to 150) and reach FT185." in body


def test_scoring_works_out_no_reach_and_reads_none_of_its_files(folder, station):
    def remarks_after_scoring():
        station.restart()
        station.service.pull(station.service.files)
        station.service.score_and_send()
        station.service.courier.wait(10)
        return " ".join(station.site()["remarks"])

    station.configure(ONE_SITE + REACH.format(folder))
    station.rain([50, 50, 35.5])
    station.now_s = at(3)
    assert "has not been worked out yet" in remarks_after_scoring()
    assert "reach: known at 1 of 1 sites" in station.command("ingest").out
    (folder / "dem.tif").unlink()
    assert "debris could travel 120 m" in remarks_after_scoring()


def test_a_survey_that_crashes_holds_up_no_alert(folder, station, monkeypatch):
    monkeypatch.setattr(ReachEstimator, "follow", lambda *_: 1 / 0)
    station.configure(ONE_SITE + REACH.format(folder))
    station.rain([50, 50, 35.5])
    station.run_at(at(3))
    [message] = station.mail.take()
    assert "How far debris could travel is not known" in text_of(message)


def judge_model(folder, outcome):
    model = load_model(folder / "model.h5").with_verdict(StudyVerdict(outcome, "so it went"))
    save_model(model, folder / "model.h5")


def test_a_road_past_the_range_by_size_is_listed_if_the_ground_could_carry_debris_there(folder):
    """Far Road is 300 m from the crown, at the foot of a slope that carries debris 450 m."""
    judge_model(folder, "accepted")
    found = follow(folder, 0.5 * np.maximum(400 - EAST, 0), roads="roads.geojson").reach
    assert found.line.startswith("debris could travel 120 m (60 to 240) and reach FT185;")
    assert "further down, within 300 m, it could reach Far Road" in found.line


@pytest.mark.parametrize("outcome", ["accepted", "rejected", "untested"])
def test_behind_a_model_that_was_not_accepted_stands_five_times_the_drop(folder, station, outcome):
    """The model stops at 150 m, and the plain rule at 200 m."""
    judge_model(folder, outcome)
    roads = [LineString([(x, 0), (x, 600)]) for x in (290, 310)]
    write_geojson(folder / "roads.geojson", roads, ref=["Low Road", "Far Road"])
    station.configure(ONE_SITE + REACH.format(folder))
    station.rain([70])
    station.run_at(at(1))
    [message] = station.mail.take()
    for said in (text_of(message), station.command("check").out):
        assert ("Low Road" in said) == (outcome != "accepted")
        assert "so it went" in said and "Far Road" not in said


def test_a_faulty_source_does_not_stop_the_others(folder):
    shapes = [box(400, 290, 420, 310), Point(110, 300), SOURCE]
    columns = {"name": ["flat", "mistyped", "cut"], "A_m2": ["", "many", ""]}
    sources = write_geojson(folder / "several.geojson", shapes, **columns)
    said = reach(folder, "--source", sources, expect=2)
    assert "cut: debris could travel 120 m (96 to 150)" in said.out
    assert "flat: on the DEM it slopes in no" in said.err and "mistyped: its area" in said.err
    assert len(json.loads((folder / "out/results.json").read_text())["not_worked_out"]) == 2
    assert "mistyped" in (folder / "out/report.html").read_text()


def test_a_source_with_no_place_on_earth_does_not_stop_the_others(folder):
    lon, lat = in_degrees(Point(110, 300))[0].coords[0]
    (folder / "points.csv").write_text(
        f"name,lat,lon\nin metres,9560000,712000\nblank,,\ncut,{lat},{lon}\n"
    )
    said = reach(folder, "--source", folder / "points.csv", "--area=400", expect=2)
    assert "cut: debris could travel" in said.out
    assert "in metres: its coordinates" in said.err and "blank: it has no shape" in said.err


def test_a_road_short_of_the_rounded_upper_figure_is_listed(folder):
    """A drop of 41 m gives an upper bound of 153.75 m, which the text rounds up to 160."""
    judge_model(folder, "accepted")
    write_geojson(folder / "roads.geojson", LineString([(257, 0), (257, 600)]), ref=["Edge Road"])
    line = follow(folder, np.maximum(141 - EAST, 0), roads="roads.geojson").reach.line
    assert line == "debris could travel 120 m (98 to 160) and reach Edge Road"
