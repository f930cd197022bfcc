import json

import numpy as np
import pytest
import shapely

from tests.support.commands import warnd
from tests.support.data import reference
from tests.support.studies import check_report
from tests.support.terrain import hills, read_tif, write_geojson, write_tif
from warnd.analysis.scores import roc_auc
from warnd.core.workers import Workers
from warnd.maps.terrain.dem import Dem
from warnd.maps.terrain.layers import open_mask
from warnd.maps.terrain.stack import FactorStack
from warnd.research import study_susceptibility
from warnd.research.susceptibility import methods
from warnd.research.susceptibility.from_dem import SampledCells

STUDY = ("research", "susceptibility")


def results_in(folder):
    return json.loads((folder / "results.json").read_text())


@pytest.fixture(scope="module")
def area(tmp_path_factory):
    """Synthetic: landslides on the steepest ground, and only on the western rock."""
    folder, heights = tmp_path_factory.mktemp("area"), hills((60, 60))
    steep = np.hypot(*np.gradient(heights, 10)) > 0.7
    steep[:, 40:] = False
    rows, columns = np.random.default_rng(0).permutation(np.argwhere(steep))[:120].T
    slides = shapely.points([*(columns * 10 + 5), 9_000], [*(rows * 10 + 5), 0])
    rocks = [shapely.box(0, 0, 400, 600), shapely.box(400, 0, 600, 600)]
    write_geojson(folder / "rock.geojson", rocks, unit=["<b>shale</b>", "granite"])
    write_geojson(folder / "road.geojson", [shapely.LineString([(0, 300), (600, 310)])])
    layers = [
        *("--dem", write_tif(folder / "dem.tif", heights)),
        *("--category", f"rock={folder}/rock.geojson", "--factor", f"road={folder}/road.geojson"),
    ]
    inventory = ("--landslides", write_geojson(folder / "slides.geojson", slides))
    choices = ("--methods", "svm_filtered,logistic", "--repeats", 1, "--without", "elevation")
    said = warnd(*STUDY, *layers, *inventory, *choices, "--out", folder / "out")
    return folder, layers, steep, said


def test_the_map_finds_the_planted_ground(area):
    folder, _, steep, said = area
    results = results_in(folder / "out")
    assert roc_auc(steep.ravel(), read_tif(folder / "out/susceptibility.tif").ravel()) > 0.97
    assert results["block_auc"] > 0.9
    assert results["landslide_cells"] == 120
    assert "1 of the landslides lie outside" in said.err
    assert not any(name.startswith("elevation") for name in results["features"])
    assert set(np.unique(read_tif(folder / "out/classes.tif"))) == {1, 2, 3, 4, 5}


def test_the_report_can_be_checked_and_slope_does_best_alone(area):
    [best] = check_report(area[0] / "out", "warnd research susceptibility --dem ")
    assert best["variables"][0].startswith(("slope", "tri")) and best["score"] > 0.8


def test_the_ratios_are_those_of_the_whole_area(area):
    ratios = results_in(area[0] / "out")["frequency_ratios"]
    assert {row["class"]: row["ratio"] for row in ratios["rock"]} == pytest.approx(
        {"<b>shale</b>": 1.5, "granite": 0}
    )
    assert len(ratios["slope"]) == 8
    assert {"road", "road_density"} <= ratios.keys()


def test_the_report_names_its_filter_and_keeps_text_as_text(area):
    page = (area[0] / "out/report.html").read_text()
    assert "3 x 3 mean" in page
    assert "&lt;b&gt;shale" in page
    assert "<b>shale" not in page


def test_the_model_file_makes_the_same_map_again(area, tmp_path):
    folder, layers, _, _ = area
    warnd("map", folder / "out/model.h5", *layers, "--out", tmp_path)
    for name in ("susceptibility.tif", "classes.tif"):
        assert (tmp_path / name).read_bytes() == (folder / "out" / name).read_bytes()
    assert not read_tif(tmp_path / "outside.tif").any()


def test_ecuador_gives_the_published_figures_for_logistic_regression(tmp_path):
    table = reference("spatial/ecuador_rbsf/lsl_350.csv")
    columns = (
        "--label",
        "lslpts",
        "--features",
        "slope,cplan,cprof,elev,log10_carea",
        "--xy",
        "x,y",
    )
    warnd(*STUDY, "--table", table, *columns, "--methods", "logistic", "--out", tmp_path)
    found = results_in(tmp_path)["methods"]["logistic"]
    assert found["in_sample_auc"] == pytest.approx(0.8216, abs=0.0005)
    assert found["region_auc"] == pytest.approx(0.773, abs=0.01)


@pytest.fixture
def table(tmp_path):
    """Synthetic: `steep` decides, and `noise` and `soil` do not."""
    random = np.random.default_rng(0)
    lines = [
        f"{x},{y},{steep},{noise},{random.choice(['clay', 'sand'])},{steep > 0.5},"
        for x, y, steep, noise in random.random((150, 4))
    ]
    (tmp_path / "cells.csv").write_text("\n".join(["x,y,steep,noise,soil,slid,empty", *lines]))
    return ("--table", tmp_path / "cells.csv", "--xy", "x,y", "--out", tmp_path)


def test_the_error_experiment_on_a_table(table, tmp_path, monkeypatch):
    monkeypatch.setattr(methods, "QUICK_TREES", 10)
    words = ("--label", "slid", "--features", "steep,noise,soil", "--methods", "forest")
    warnd(*STUDY, *table, *words, "--robustness", "--repeats", 1)
    results = results_in(tmp_path)
    found = results["robustness"]
    assert len(found["scores"]) == 3 * 5
    assert all(shares["steep"] > 0.7 for shares in found["weighted_contributions"].values())
    agreement = {(row["model"], row["condition"]): row["kendall_tau"] for row in found["scores"]}
    assert agreement["SVM", "20% errors"] < agreement["SVM", "5% errors"]
    assert max(results["shap"], key=results["shap"].get) == "steep"
    scores = warnd("score", tmp_path / "model.h5", tmp_path / "cells.csv").out.split()[1:]
    assert len(scores) == 150


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--label slid --features steep,slid", "holds the label"),
        ("--label noise --features steep", "line 2: noise is"),
        ("--label slid --features step", 'Did you mean "steep"'),
        ("--label slid --features steep --methods boosting --as-published", 'no method "boosting"'),
        ("--label slid --features steep --filter mean", "does not go with --table"),
        ("--label slid --features steep,empty", '"empty" is blank in every row'),
        ("--features steep", "--table needs --label"),
    ],
)
def test_a_faulty_request_is_refused(table, words, cause):
    assert cause in warnd(*STUDY, *table, *words.split(), expect=2).err


def test_too_few_landslides_are_refused(area, tmp_path):
    few = write_geojson(tmp_path / "few.geojson", [shapely.box(0, 0, 200, 200)])
    refusal = warnd(*STUDY, *area[1], "--landslides", few, "--out", tmp_path, expect=2).err
    assert "few.geojson: only 1 landslides" in refusal


def survey(folder, heights, shapes, mask=None):
    dem = Dem.open(write_tif(folder / "dem.tif", heights, nodata=np.nan))
    stack = FactorStack(dem.grid, (), dem, {}, open_mask(mask, dem.grid))
    return SampledCells.of(stack, write_geojson(folder / "slides.geojson", shapes), 0, Workers())


def test_each_part_of_a_dissolved_inventory_is_a_landslide(tmp_path):
    scars = shapely.MultiPolygon([shapely.box(x, 0, x + 20, 20) for x in (0, 100, 180)])
    found = survey(tmp_path, hills((20, 20)), [scars])
    assert np.bincount(found.slides["landslide"]).tolist() == [4, 4, 4]


def test_landslides_on_no_data_or_beyond_a_raster_mask_are_counted_as_left_out(tmp_path):
    heights, searched = hills((20, 20)), np.ones((20, 20), "uint8")
    heights[:, 0], searched[:, 1] = np.nan, 0
    slides = [*shapely.points([5, 15, 25, 900], 5), shapely.box(0, 100, 30, 110)]
    assert survey(tmp_path, heights, slides, write_tif(tmp_path / "m.tif", searched)).left_out == 3


def test_python_makes_the_commands_maps_with_no_folder_until_it_writes(area, tmp_path):
    folder = area[0]
    result = study_susceptibility(
        dem=str(folder / "dem.tif"),
        landslides=str(folder / "slides.geojson"),
        categories={"rock": folder / "rock.geojson"},
        factors={"road": folder / "road.geojson"},
        methods=["svm_filtered", "logistic"],
        repeats=1,
        without=["elevation"],
    )
    result.write(tmp_path)
    ours, commands = (
        {file.name: file.read_bytes() for file in out.rglob("*.*") if file.name != "report.html"}
        for out in (tmp_path, folder / "out")
    )
    assert ours == commands  # the reports differ in the command that they give
