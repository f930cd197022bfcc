import json

import numpy as np
import pandas as pd
import pytest
import shapely
from sklearn.metrics import roc_auc_score

from tests.support.commands import warnd
from tests.support.data import reference
from tests.support.studies import check_report
from tests.support.terrain import hills, write_geojson, write_tif
from warnd.models import load_model
from warnd.research.transfer import landmarks
from warnd.research.transfer.area import similarities
from warnd.research.transfer.from_table import attributes_of, attributes_row, rocks_of
from warnd.research.transfer.recommend import BLEND, choose

ATTRIBUTES = """\
area,mean_slope,std_slope,igneous,sedimentary,metamorphic,total_relief,spatial_resolution
town,10,5,1,1,0,500,10
near,13,5,1,1,0,500,10
nearer,11.5,5,1,1,0,500,10
alps,34,5,1,1,0,500,10
"""


def synthetic_points(seed, sign=1, count=240):
    """Landslides favour steep ground, or with `sign` of -1 gentle ground."""
    random = np.random.default_rng(seed)
    points = pd.DataFrame(random.normal(size=(count, 2)), columns=["slope", "curve"])
    slid = sign * 3 * points.slope + random.logistic(size=count) > 0
    return points.assign(slid=slid.astype(int))


@pytest.fixture
def transfer(tmp_path):
    (tmp_path / "areas.csv").write_text(ATTRIBUTES)
    for seed, name in enumerate(["town", "near", "nearer", "alps"]):
        points = synthetic_points(seed, -1 if name == "alps" else 1)
        points.to_csv(tmp_path / f"{name}.csv", index=False)

    def run(sources, *more, expect=0):
        named = [f"--source={name}={tmp_path / name}.csv" for name in sources]
        return warnd(
            *("research", "transfer", *named, f"--target=town={tmp_path / 'town.csv'}"),
            *("--attributes", tmp_path / "areas.csv", "--label", "slid", "--out", tmp_path / "out"),
            *("--features", "slope,curve", *more),
            expect=expect,
        )

    return run


def results(folder):
    return json.loads((folder / "results.json").read_text())


def test_reasoning_by_case_leaves_out_the_source_that_would_mislead(transfer, tmp_path):
    transfer(["near", "nearer", "alps"], "--as-published", "--in-turn")
    similarity = pd.read_csv(tmp_path / "out/similarity.csv", index_col="source").overall
    assert similarity.to_dict() == pytest.approx({"near": 0.9, "nearer": 0.95, "alps": 0.2})
    scores = pd.read_csv(tmp_path / "out/predictions.csv")
    near, nearer, alps = (scores[f"Single-source benchmark: {name}"] for name in similarity.index)
    blend = (0.9 * near + 0.95 * nearer) / 1.85
    assert np.allclose(scores["Multi-source CBR"], blend, atol=1e-5)
    assert np.allclose(scores["Multi-source benchmark"], (near + nearer + alps) / 3, atol=1e-5)
    assert (scores["Single-source CBR"] == nearer).all()
    other_targets = {
        turn["target"]: turn["sources"] for turn in results(tmp_path / "out")["in_turn"]
    }
    assert [each["auc"] > 0.8 for each in other_targets["near"]] == [True, False]


def test_the_single_variable_is_chosen_in_the_source_and_scored_on_the_target(transfer, tmp_path):
    transfer(["alps"], "--as-published", "--seed", 7)  # where it is gentle ground that slides
    [best] = check_report(tmp_path / "out", "--as-published --seed 7")
    town = synthetic_points(0)
    assert best["variables"] == ["slope"]
    assert best["score"] == pytest.approx(roc_auc_score(town.slid, -town.slope))


def test_the_targets_labels_change_nothing_but_the_scores(transfer, tmp_path):
    transfer(["near", "nearer"])
    with_labels = (tmp_path / "out/model.h5").read_bytes()
    assert results(tmp_path / "out")["recommended"]["auc"] > 0.85
    synthetic_points(0).drop(columns="slid").to_csv(tmp_path / "town.csv", index=False)
    transfer(["near", "nearer"])
    assert (tmp_path / "out/model.h5").read_bytes() == with_labels
    assert results(tmp_path / "out")["recommended"]["auc"] is None
    assert load_model(tmp_path / "out/model.h5").notes["cell_m"] == 10


def test_it_says_so_when_no_source_is_related(transfer, tmp_path):
    assert "No source is related to town" in transfer(["alps"]).out
    assert "No source is related to town" in (tmp_path / "out/report.html").read_text()
    assert "not related" in load_model(tmp_path / "out/model.h5").title


def test_a_kernel_too_dense_to_hold_gives_way_to_the_scaled_one(transfer, tmp_path, monkeypatch):
    monkeypatch.setattr(landmarks, "MAX_NEAR_PAIRS", 1000)
    transfer(["near"], "--as-published")
    assert results(tmp_path / "out")["sources"][0]["kernel"] == "scaled"


@pytest.mark.parametrize(
    ("sources", "more", "complaint"),
    [
        (["town"], [], "also a source"),
        (["near"], ["--features", "slope,slid"], "holds the label"),
        (["near"], ["--features", "slop"], 'Did you mean "slope"'),
        (["near"], ["--label", "slides"], "a source needs its landslides"),
        (["near"], ["--cell-size", "25"], "only a DEM can be resampled"),
        (["near"], ["--in-turn"], "needs two sources"),
        (["near"], ["--elevation-unit", "ft"], "is not NAME=m|ft"),
        (["areas"], [], 'no rows are for "areas"'),
    ],
)
def test_mistakes_are_named(transfer, sources, more, complaint):
    assert complaint in transfer(sources, *more, expect=2).err


def test_rock_types_may_be_written_with_a_decimal_comma(tmp_path):
    (tmp_path / "areas.csv").write_text("area;igneous;sedimentary;metamorphic\na;1,0;0,00;Yes\n")
    assert rocks_of(attributes_row(tmp_path / "areas.csv", "a")) == {"igneous", "metamorphic"}


@pytest.fixture
def twins(tmp_path):
    """The same synthetic hills twice: the source's heights in metres, the target's in feet."""
    heights = hills((30, 30))
    slides = shapely.points(np.random.default_rng(0).random((40, 2)) * 300)
    return [
        *("research", "transfer", "--as-published", "--features", "slope", "--out", tmp_path),
        f"--source=a={write_tif(tmp_path / 'a.tif', heights)}",
        f"--landslides=a={write_geojson(tmp_path / 'a.geojson', slides)}",
        f"--target=b={write_tif(tmp_path / 'b.tif', heights / 0.3048)}",
    ]


def test_each_dem_has_its_own_unit_and_a_mask_may_be_a_raster(twins, tmp_path):
    everywhere = write_tif(tmp_path / "mask.tif", np.ones((30, 30), "uint8"))
    warnd(*twins, "--elevation-unit=b=ft", f"--mask=a={everywhere}")
    assert results(tmp_path)["sources"][0]["similarity"]["overall"] == pytest.approx(1, abs=0.002)


def test_a_cell_size_that_would_resample_nothing_is_refused(twins):
    assert "no DEM has cells smaller" in warnd(*twins, "--cell-size", 5, expect=2).err


def test_one_learner_replaces_the_blend_only_by_winning_clearly_and_always():
    def trials(*gains):
        return [{"forest": 0.7 + gain, BLEND: 0.7} for gain in gains]

    assert choose(trials(0.03, 0.02)) == "forest"
    assert choose(trials(0.09, -0.01)) == choose(trials(0.005, 0.005)) == choose([]) == BLEND


def test_the_papers_three_targets_have_no_related_source():
    path = reference("spatial/austria_wang2022/area_attributes.csv")
    areas = {name: attributes_of(attributes_row(path, name)) for name in pd.read_csv(path).area}
    alone = {
        target
        for target in areas
        if all(
            similarities(areas[source], areas[target])["overall"] < 0.65
            for source in areas
            if source.split("_")[0] != target.split("_")[0]
        )
    }
    assert alone == {"RBSF_10m", "RBSF_25m", "Waidhofen_1m"}


def test_austria(tmp_path):
    folder = reference("spatial/austria_wang2022")
    warnd(
        *("research", "transfer", "--attributes", folder / "area_attributes.csv"),
        *(f"--source={name}_10m={folder / name.lower()}.csv" for name in ("Paldau", "Waidhofen")),
        f"--target=Burgenland_10m={folder / 'burgenland.csv'}",
        *("--label", "slides", "--features", "slope,plancurv,profcurv,cslope,log_carea"),
        *("--out", tmp_path),
    )
    assert pd.read_csv(tmp_path / "similarity.csv").overall.round(3).tolist() == [0.924, 0.662]
    paldau = results(tmp_path)["sources"][0]
    assert paldau["auc"] >= 0.84
    assert paldau["landmarks"] == pytest.approx(7131, abs=5)
    target = pd.read_csv(folder / "burgenland.csv")
    assert roc_auc_score(target.slides, load_model(tmp_path / "model.h5").score(target)) >= 0.86


def test_attributes_measured_from_a_dem_agree_with_the_papers_at_both_cell_sizes(tmp_path):
    folder = reference("spatial/ecuador_rbsf")
    (tmp_path / "copy.tif").write_bytes((folder / "dem.tif").read_bytes())
    warnd(
        *("research", "transfer", f"--source=rbsf={folder / 'dem.tif'}"),
        f"--landslides=rbsf={folder / 'landslides.geojson'}",
        f"--mask=rbsf={folder / 'study_mask.geojson'}",
        *(f"--target=all={tmp_path / 'copy.tif'}", "--cell-size", 25, "--as-published"),
        *("--features", "slope,plan_curvature", "--out", tmp_path),
    )
    found = results(tmp_path)
    measures = ("mean_slope_deg", "slope_sd_deg", "relief_m")
    fine, coarse = ([area[key] for key in measures] for area in found["areas"][:2])
    assert fine == pytest.approx([35.7, 10.7, 1449.7], rel=0.015)
    assert coarse == pytest.approx([33.1, 9.7, 1446.6], rel=0.015)
    assert [each["target"] for each in found["cell_sizes"]] == ["all", "all at 25 m"]
    assert found["cell_sizes"][0]["sources"][1]["similarity"]["resolution"] == pytest.approx(
        0.539, abs=0.001
    )
    assert load_model(tmp_path / "model.h5").notes["cell_m"] == 10
