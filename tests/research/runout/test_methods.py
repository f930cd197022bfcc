import numpy as np
import pytest

from tests.support.data import reference
from tests.support.runout import RAINFALL, synthetic_slides
from warnd.core.errors import InputError
from warnd.research.runout import comparison
from warnd.research.runout.diagnosis import fold_interactions
from warnd.research.runout.laws import conformal_quantile, fit_laws
from warnd.research.runout.metrics import interval_scores, point_scores, tail_scores
from warnd.research.runout.slides import Slides, read_slides
from warnd.research.runout.trials import OWN, WITHOUT_H, model_file_records, treated_trainings


def as_slides(frame, group=None, names=("all",)):
    group = np.zeros(len(frame), int) if group is None else np.array(group)
    return Slides(frame.L_m.to_numpy(), frame.iloc[:, 1:5].to_numpy(), group, names)


@pytest.fixture(scope="module")
def swiss():
    folder = reference("spatial/runout_switzerland")
    return read_slides({name: folder / f"{name}.csv" for name in ("bern", "wsl")})[0]


def test_cleaning_counts_each_row_under_its_first_fault(tmp_path):
    rows = ["50,20,100,60,30,"] * 2 + [
        ",-1,100,60,30,",
        "0,20,100,60,95,",
        "50,20,100,60,95,",
        "1,20,100,60,30,",
        "50,20,100,1001,30,",
        "50,20,100,60,30,snow",
    ]
    path = tmp_path / "slides.csv"
    path.write_text("\n".join(["L_m,H_m,A_m2,V_m3,slope_deg,trigger", *rows]))
    slides, [counts] = read_slides({"hills": path}, fewest=2)
    assert slides.names == ("hills",)
    assert list(counts.values()) == ["hills", 8, 1, 1, 3, 1, 2]
    with pytest.raises(InputError, match="3 of 8 rows are usable"):
        read_slides({"hills": path})


def test_a_trigger_is_one_group_however_it_is_spelt(tmp_path):
    rows = [f"50,20,100,60,30,{trigger}" for trigger in ("Rainfall", "rainfall.", "RAINFALL", "")]
    path = tmp_path / "slides.csv"
    path.write_text("\n".join(["L_m,H_m,A_m2,V_m3,slope_deg,trigger", *rows]))
    slides, _ = read_slides({"rainfall": path}, fewest=2)
    assert (slides.names, len(slides)) == (("Rainfall",), 4)


def test_scores_match_hand_calculation():
    observed, predicted = np.array([50.0, 150, 400]), np.array([120.0, 160, 200])
    points = point_scores(observed, predicted)
    assert points["r2"] == pytest.approx(1 - 45_000 / 65_000)
    assert [points["mae_m"], points["bias_m"]] == pytest.approx([280 / 3, -40])
    tails = tail_scores(observed, predicted)
    assert [tails["recall_100"], tails["precision_100"], tails["f1_100"]] == [1, 2 / 3, 0.8]
    assert tails["false_negative_rate_300"] == 1
    assert np.isnan(tails["recall_500"])
    assert interval_scores(observed, predicted - 50, predicted + 50) == pytest.approx(
        {"picp": 1 / 3, "mpiw_m": 100, "interval_score_m": 100 + 20 * (20 + 150) / 3}
    )


def test_the_conformal_rank_allows_for_the_new_slide():
    assert conformal_quantile(np.arange(1, 20), 0.9) == 18
    assert conformal_quantile(np.arange(1, 21), 0.9) == 19


def test_aic_is_the_papers_within_the_rounding_of_its_rmse():
    assert comparison.aic(0.1975, 10_839, 5) < -4341.26 < comparison.aic(0.1985, 10_839, 5)


def test_cliffs_delta_matches_a_count_of_pairs():
    frame = synthetic_slides(5, RAINFALL).assign(L_m=[1.0, 4, 2, 4, 5], H_m=1.0)
    tests = comparison.mobility_tests(as_slides(frame, [0, 0, 1, 1, 1], ("a", "b")))
    assert [test["cliffs_delta"] for test in tests[:2]] == pytest.approx([3 / 6, -3 / 6])


def test_interactions_are_folded_into_their_variables():
    values = np.array([[1, 2, 3, 4, 0.5, 0.25, 10, 20, 30, 40, 100, 200, 300, 400]])
    assert fold_interactions(values, groups=3).tolist() == [[111, 222, 333, 444, 0.75]]


def test_both_treatments_make_the_groups_count_alike():
    slides = as_slides(synthetic_slides(50, RAINFALL), [0] * 40 + [1] * 10, ("many", "few"))
    balanced, weighted = treated_trainings(slides, np.random.default_rng(0))
    assert np.bincount(balanced.slides.group).tolist() == [10, 10]
    assert np.bincount(slides.group, weighted.weights) == pytest.approx([25, 25])


def test_volumes_computed_from_areas_do_not_upset_the_law():
    frame = synthetic_slides(200, (0.5, 1, 0.1, 0, 0))
    laws = fit_laws(as_slides(frame.assign(V_m3=(0.5 * frame.A_m2**1.2).round(2))))
    median_m = laws.apply(np.array([[20, 100, 400, 35, 0.0]]))[0, 0]
    assert median_m == pytest.approx(np.exp(0.5) * 20 * 100**0.1, rel=0.1)


def test_berns_law_and_the_failure_of_the_papers(swiss):
    bern = comparison.group_laws(swiss)[0]
    published = [1.5445, 0.7962, 0.0493, 0.0780, -0.0214]
    assert [bern[term] for term in comparison.TERMS] == pytest.approx(published, abs=1e-4)
    assert round(bern["r2"], 3) == 0.932
    assert all(each["picp"] < 0.6 for each in comparison.published_laws(swiss))


def test_intervals_hold_within_each_swiss_inventory_and_not_across(swiss):
    coverage = {}
    for random in map(np.random.default_rng, range(50)):
        for each in model_file_records(*swiss.split(random), random):
            coverage.setdefault((each["setting"], each["tested_on"]), []).append(each["picp"])
    for name in swiss.names:
        assert 0.87 <= np.mean(coverage[OWN, name]) <= 0.93
        assert 0.87 <= np.mean(coverage[WITHOUT_H, name]) <= 0.93
    assert np.mean(coverage["bern → wsl", "wsl"]) < 0.87
    assert np.mean(coverage["bern → wsl, recalibrated on 19", "wsl"]) >= 0.87


@pytest.mark.parametrize("blank", [slice(None), slice(150)])
def test_a_law_is_fitted_to_slides_that_lack_volumes(blank):
    """The planted law is L = e H, whatever the volume."""
    table = synthetic_slides(200, (1, 1, 0, 0, 0), noise=0.01)
    table.loc[blank, "V_m3"] = np.nan
    slides, _ = read_slides({"valley": table.dropna(axis=1, how="all")})
    assert len(slides) == 200
    rows = np.array([[20, 50, volume_m3, 35, 0] for volume_m3 in (np.nan, 30)])
    laws = fit_laws(slides)
    assert laws.apply(rows)[:, 0] == pytest.approx(20 * np.e, rel=0.01)
    assert not laws.outside(rows).any()
