import io
import json

import numpy as np
import pandas as pd
import pytest

from tests.support.commands import warnd
from tests.support.runout import EARTHQUAKE, RAINFALL, synthetic_slides, two_triggers
from tests.support.studies import check_report
from warnd.research.runout.comparison import TERMS
from warnd.research.runout.study import select


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    out = tmp_path_factory.mktemp("runout")
    two_triggers(500, 200).to_csv(out / "slides.csv", index=False)
    inventory = f"both={out / 'slides.csv'}"
    warnd("research", "runout", "--inventory", inventory, "--splits=2", "--synthetic", "--out", out)
    return out


@pytest.fixture(scope="module")
def results(study):
    return json.loads((study / "results.json").read_text())


def test_the_report_can_be_checked_and_the_law_beats_the_drop_alone(study):
    for best in check_report(study, f"--splits=2 --synthetic --out {study}"):
        assert best["variables"] == ["H_m"] and best["model_score"] < best["score"]


def scored(model, slides, folder, expect=0):
    slides.to_csv(folder / "new.csv", index=False)
    return warnd("score", model, folder / "new.csv", expect=expect)


def coverage(model, slides, folder):
    ends = pd.read_csv(io.StringIO(scored(model, slides, folder).out))
    return slides.L_m.between(ends.lower, ends.upper).mean()


def test_it_recovers_the_planted_laws(results):
    for found, planted in zip(results["group_laws"], (RAINFALL, EARTHQUAKE), strict=True):
        errors = np.subtract([found[term] for term in TERMS[1:]], planted[1:])
        # Three standard errors for 200 slides. Area and volume are nearly collinear.
        assert (np.abs(errors) < [0.052, 0.17, 0.145, 0.0052]).all()
    common, aware, interaction = (law["aic"] for law in results["scaling_laws"])
    assert interaction < aware < common


def test_four_learners_meet_seven_settings_and_three_treatments(results):
    frame = pd.DataFrame(results["predictions"])
    assert frame.groupby("learner").setting.nunique().tolist() == [7] * 4
    assert frame.features.nunique() == frame.treatment.nunique() == 3


def test_crossing_triggers_biases_predictions_and_breaks_intervals(results):
    def one(part, setting, **more):
        return select(results[part], setting=setting, **more)[0]

    assert one("predictions", "rainfall → earthquake", learner="log-linear")["bias_m"] > 0
    assert one("predictions", "earthquake → rainfall", learner="log-linear")["bias_m"] < 0
    assert one("intervals", "rainfall → rainfall", method="CQR")["picp"] > 0.8
    assert one("intervals", "rainfall → earthquake", method="CQR")["picp"] < 0.7
    assert one("residuals", "earthquake → rainfall")["mean"] < 0
    importance = results["shap"][0]
    assert importance["ln(1+H)"] > 2 * importance["slope"]


@pytest.mark.parametrize("unknown", [[], ["H_m"], ["H_m", "V_m3"]])
def test_the_model_holds_nine_new_slides_in_ten(study, tmp_path, unknown):
    slides = synthetic_slides(2000, RAINFALL, seed=7).assign(trigger="rainfall")
    found = coverage(study / "model.h5", slides.drop(columns=unknown), tmp_path)
    assert found == pytest.approx(0.9, abs=0.035)


def test_with_no_trigger_the_interval_holds_for_both(study, tmp_path):
    for _, slides in two_triggers(1500, 1500).groupby("trigger"):
        assert coverage(study / "model.h5", slides.drop(columns="trigger"), tmp_path) > 0.87


def test_extrapolation_is_judged_within_the_trigger(study, tmp_path):
    large = pd.DataFrame([{"H_m": 100, "A_m2": 8000, "V_m3": 12_000, "slope_deg": 35}])
    model = study / "model.h5"
    assert "extrapolat" in scored(model, large.assign(trigger="rainfall"), tmp_path).err
    assert "extrapolat" not in scored(model, large.assign(trigger="earthquake"), tmp_path).err


def test_a_new_trigger_is_refused_until_it_is_recalibrated(study, tmp_path):
    def thaw(count, seed):
        return synthetic_slides(count, np.add(RAINFALL, [1, 0, 0, 0, 0]), seed).assign(
            trigger="thaw"
        )

    assert '"thaw"' in scored(study / "model.h5", thaw(5, 1), tmp_path, expect=2).err
    thaw(200, 2).to_csv(tmp_path / "thaw.csv", index=False)
    warnd(
        *("research", "runout", "--recalibrate", study / "model.h5"),
        *("--inventory", f"new={tmp_path / 'thaw.csv'}", "--out", tmp_path),
    )
    assert coverage(tmp_path / "model.h5", thaw(2000, 3), tmp_path) == pytest.approx(0.9, abs=0.05)
    old = two_triggers(20, 20)
    before, after = (scored(folder / "model.h5", old, tmp_path) for folder in (study, tmp_path))
    assert before.out == after.out


def test_one_small_inventory_is_enough(tmp_path):
    synthetic_slides(30, RAINFALL).to_csv(tmp_path / "few.csv", index=False)
    inventory = f"<b>$few$={tmp_path / 'few.csv'}"
    done = warnd(
        "research",
        "runout",
        "--inventory",
        inventory,
        "--splits=1",
        "--as-published",
        "--out",
        tmp_path,
    )
    assert "kept 30 of 30" in done.out
    assert "<b>$few" not in (tmp_path / "report.html").read_text()
