"""The general score, local scores and the choice between them, on synthetic records."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tests.support.climates import history_of, landslides_after, synthetic_rain_mm
from warnd.analysis.calibration.hazard_scores import fit_weights, general_score
from warnd.analysis.calibration.selection import choose
from warnd.analysis.scores import pr_auc

RAIN_MM = synthetic_rain_mm(20)
HISTORY = history_of(RAIN_MM)
ALWAYS = np.ones(len(RAIN_MM), bool)
GENERAL = HISTORY.score(general_score(HISTORY))


def is_local(choice):
    return any(trial.taken for trial in choice.trials)


def hazard(choice, history=HISTORY):
    return history.score(choice.formulas)


def test_the_season_is_a_wave_that_starts_with_the_year():
    january, april, july = 0, 91, 182
    assert HISTORY.indicator("season_cos")[[january, april, july]] == pytest.approx(
        [1, 0, -1], abs=0.02
    )
    assert HISTORY.indicator("season_sin")[april] == pytest.approx(1, abs=0.001)


@pytest.mark.parametrize("mean_mm", [3, 12, 40])
def test_the_general_score_reaches_100_on_one_day_in_a_hundred_in_any_climate(mean_mm):
    history = history_of(synthetic_rain_mm(10, mean_mm=mean_mm))
    score = history.score(general_score(history))
    assert np.mean(score[history.usable] >= 100) == pytest.approx(0.01, abs=0.001)


def test_a_storm_in_a_rainless_season_still_counts():
    monsoon = history_of(np.where(HISTORY.month == 6, 3 * RAIN_MM + 10, 0))
    formulas = general_score(monsoon)
    usual = monsoon.score(formulas | {"usual": "usual_wetness_mm"})
    assert usual.min() / usual.max() == pytest.approx(0.2 / 1.8, abs=0.002)


def test_within_one_year_the_regression_is_ridge_logistic_regression():
    random = np.random.default_rng(0)
    columns = random.normal(size=(2, 3000))
    happened = random.logistic(size=3000) < columns[0] - 0.5 * columns[1] - 3
    year, penalties = np.zeros(3000, int), np.full(2, 10.0)
    expected = LogisticRegression(C=0.1, tol=1e-8).fit(columns.T, happened).coef_[0]
    free = fit_weights(columns, happened, year, penalties, np.full(2, -np.inf))
    assert free == pytest.approx(expected, abs=0.005)
    assert fit_weights(columns, happened, year, penalties, np.zeros(2))[1] == 0


def test_years_of_keen_reporting_teach_the_regression_nothing():
    random = np.random.default_rng(1)
    year = np.arange(10).repeat(365)
    keen = year % 2
    columns = (2 * keen - 1 + 0.5 * random.normal(size=len(year)))[None]
    happened = random.random(len(year)) < 0.02 + 0.2 * keen
    options = np.ones(1), np.zeros(1)
    blind = fit_weights(columns, happened, 0 * year, *options)
    assert fit_weights(columns, happened, year, *options) < blind / 2


def test_five_landslides_leave_the_general_score_alone():
    choice = choose(HISTORY, landslides_after(HISTORY.indicator("cr30"), 5), ALWAYS)
    assert not choice.trials
    assert np.array_equal(hazard(choice), GENERAL)


def test_a_local_score_is_taken_where_slopes_answer_to_long_rain_and_wins_on_new_years():
    choice = choose(HISTORY, landslides_after(HISTORY.indicator("cr30"), 80), ALWAYS)
    assert is_local(choice)
    later = history_of(synthetic_rain_mm(20, seed=1))
    happened = landslides_after(later.indicator("cr30"), 200, seed=1)
    general = later.score(general_score(HISTORY))
    assert pr_auc(happened, hazard(choice, later)) > 1.3 * pr_auc(happened, general)


def test_a_local_score_is_seldom_taken_where_the_general_one_is_the_truth():
    choices = [choose(HISTORY, landslides_after(GENERAL, 40, seed), ALWAYS) for seed in range(8)]
    assert sum(map(is_local, choices)) <= 1


def test_no_local_score_is_taken_from_landslides_on_days_drawn_at_random():
    short, always = history_of(RAIN_MM[:2_500]), ALWAYS[:2_500]
    inventories = (landslides_after(1.0 * always, 12, seed) for seed in range(12))
    assert not any(is_local(choose(short, days, always)) for days in inventories)


def test_a_years_own_landslides_have_no_part_in_its_held_out_hazard():
    happened = landslides_after(HISTORY.indicator("cr30"), 80)
    year = HISTORY.water_year[happened][40] == HISTORY.water_year
    moved = np.where(year, np.isin(np.arange(len(year)), np.flatnonzero(year)[100:103]), happened)
    before, after = (choose(HISTORY, days, ALWAYS).held_out for days in (happened, moved))
    assert np.array_equal(before[year], after[year])
    assert not np.array_equal(before[~year], after[~year])


@pytest.mark.parametrize("cause", ["cr30", "cr1", "dryness"])
def test_more_rain_never_lowers_the_hazard(cause):
    values = 200 / (50 + HISTORY.indicator("cr14")) if cause == "dryness" else None
    happened = landslides_after(HISTORY.indicator(cause) if values is None else values, 100)
    choice = choose(HISTORY, happened, ALWAYS)
    wetter = history_of(RAIN_MM + synthetic_rain_mm(20, seed=2, wet_share=0.02, mean_mm=30))
    assert (hazard(choice, wetter) >= hazard(choice)).all()


@pytest.mark.parametrize("names", [("decay1h", "decay3h"), ("soil_surface", "soil_root")])
def test_richer_data_are_used_where_they_help_with_a_companion_for_when_they_fail(names):
    telling = np.random.default_rng(3).random(len(RAIN_MM))
    telling[: 5 * 365] = np.nan
    history = history_of(RAIN_MM, **dict.fromkeys(names, telling))
    choice = choose(history, landslides_after(np.sqrt(GENERAL) * telling, 120), ALWAYS)
    assert choice.trials[-1].taken
    assert choice.formulas["hazard"].startswith("first(local_with_")
    without = hazard(choice, HISTORY)
    assert np.array_equal(hazard(choice, history)[: 5 * 365], without[: 5 * 365])
    assert np.mean(without >= 100) == pytest.approx(0.01, abs=0.003)
