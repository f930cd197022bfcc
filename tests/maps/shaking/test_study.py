import json

import numpy as np
import pandas as pd
import pytest

from tests.support.commands import warnd
from tests.support.data import reference
from tests.support.earthquakes import planted_table
from tests.support.studies import check_report
from warnd.models import load_model
from warnd.research.seismic.evaluation import FOREST, SeismicDesign
from warnd.research.seismic.samples import SeismicSamples, read_samples
from warnd.research.seismic.selection import associations, inflation, select
from warnd.research.seismic.study import run_study
from warnd.training.splits import leave_one_group_out


def study(table):
    return run_study(read_samples(table), as_published=False, seed=0, synthetic=True)


def samples_of(**columns):
    frame = pd.DataFrame(columns)
    return SeismicSamples.of(frame, [name for name in frame if name not in ("event", "landslide")])


def test_a_planted_soil_effect_is_found_and_used(planted_study):
    results = json.loads((planted_study / "results.json").read_text())
    assert results["soil_effect"]["found"]
    assert set(results["leave_one_event_out"]["mean"]) == {"forest", "without_soil", "usgs"}
    assert results["permutation_importance"]["soil_root_lag14"] > 0.02
    curve = results["partial_dependence"]["soil_root_lag14"]["scores"]
    assert curve[-1] > curve[0] + 0.2
    model = load_model(planted_study / "model.h5")
    assert set(model.features) == {"pgv", "slope", "soil_root_lag14"}
    assert (model.synthetic, model.notes["soil_lag_days"]) == (True, 5)


def test_the_report_can_be_checked_and_the_forest_beats_any_one_variable(planted_study):
    [best] = check_report(planted_study, "warnd research seismic --table ")
    assert {*best["variables"]} <= {"pgv", "slope", "soil_root_lag14"}
    assert 0.5 < best["score"] < best["model_score"]


def test_no_soil_effect_is_found_where_none_is_planted(tmp_path):
    findings = study(planted_table(tmp_path / "table.csv", soil_effect=0))
    assert not findings.soil_effect.found
    assert set(findings.model.features) == {"pgv", "slope"}


def test_the_six_real_events_show_the_optimism_of_a_random_split():
    findings = study(reference("spatial/seismic_points_6events/points.csv"))
    assert (findings.design.samples.counts() == 237).all(axis=None)  # Kumamoto's landslides
    results = findings.results()
    left_out = results["leave_one_event_out"]
    assert len(left_out["events"]) == 6
    assert results["random_split"]["forest"]["auc"] > left_out["mean"]["forest"]["auc"] + 0.15
    assert "usgs" not in left_out["mean"]  # slope_coarse is not a hillslope's angle


def test_the_left_out_event_has_no_say_in_the_variables():
    random = np.random.default_rng(0)
    event, slid = np.repeat(list("abc"), 200), np.tile([0, 1], 300)
    pgv, tri = random.normal(size=(2, 600)) + np.array([slid, slid * (event != "a")])
    samples = samples_of(event=event, landslide=slid, pgv=pgv, tri=tri)
    fold = leave_one_group_out(event)[2]
    assert SeismicDesign(samples, False, 0).trial(fold).models[FOREST].features == ("pgv",)
    assert SeismicDesign(samples, True, 0).trial(fold).models[FOREST].features == ("pgv", "tri")


def test_each_filter_drops_its_own_kind():
    random = np.random.default_rng(1)
    slid = np.tile([0, 1], 1000)
    pgv, a, b, c, noise = random.normal(size=(5, 2000)) + np.outer([1, 1, 1, 1, 0], slid)
    columns = {"pga": pgv * 2 + noise / 9, "pgv": pgv, "noise": noise, "a": a, "b": b, "c": c}
    samples = samples_of(
        event=np.repeat(["x", "y"], 1000), landslide=slid, sum=a + b + c, **columns
    )
    chosen = select(samples, associations(samples))
    assert (chosen.dropped["noise"], chosen.dropped["pga"]) == ("weak", "collinear with pgv")
    assert list(chosen.dropped.values()).count("VIF above 10") == 1
    assert len(chosen.kept) == 4


def test_cramers_v_and_vif_match_hand_calculation():
    samples = samples_of(
        event=["e"] * 8,
        landslide=[1, 1, 1, 0, 1, 0, 0, 0],
        land_cover=[7, 7, 7, 7, 2, 2, 2, 2],
    )
    assert associations(samples).at["land_cover", "e"] == pytest.approx(0.5)  # (9 - 1) / 16
    assert inflation(samples, ["landslide", "land_cover"])["landslide"] == pytest.approx(4 / 3)


def test_columns_are_known_by_their_names(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(
        "FID,Event,Land Cover,SSM L4 1w,Town,landslide\n1,a,trees,0.2,X,1\n2,b,bare,0.3,Y,0\n"
    )
    samples = read_samples(path)
    assert samples.variables == ("land_cover", "SSM L4 1w")
    assert (samples.words, samples.soil) == ({"land_cover": ("bare", "trees")}, {"SSM L4 1w"})


def test_headers_as_people_write_them_get_the_daemons_names(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("event,PGV,AR7,Soil Root Lag14,Stream Power,landslide\na,1,2,3,4,1\n")
    samples = read_samples(path, soil=["STREAM POWER"])
    assert samples.variables == ("pgv", "ar7", "soil_root_lag14", "stream_power")
    assert samples.soil == {"soil_root_lag14", "stream_power"}


def test_an_earthquake_spelt_two_ways_cannot_be_tested_on_itself(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("event,pgv,landslide\nKobe,1,1\nKOBE.,2,0\nM7.1,3,1\nM71,4,0\n")
    assert list(read_samples(path).frame.event) == ["Kobe", "Kobe", "M7.1", "M71"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,30,1\na,20,0\n" * 20, "from 2 to 100 earthquakes"),
        ("a,30,1\na,20,0\n" * 20 + "b,30,1\n", "b has 1 landslides and 0 other points"),
        ("a,30,1\na,20,2\n", "line 3"),
        ("a,30,1\na,-9999,0\n", "code for no data"),
        ("a,30,1\na,strong,0\n", "line 3"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, rows, cause):
    (tmp_path / "table.csv").write_text("event,pgv,landslide\n" + rows)
    words = "research", "seismic", "--table", tmp_path / "table.csv", "--out", tmp_path
    assert cause in warnd(*words, expect=2).err
