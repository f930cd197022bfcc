"""Cut-offs that spend an alert budget."""

import numpy as np
import pytest

from tests.support.climates import cutoffs_at, fit_one, history_of, synthetic_rain_mm
from warnd.analysis.calibration.budget import Budget
from warnd.analysis.calibration.formulas import days_a_year, scoring_pack, weighted_sum
from warnd.analysis.calibration.outcomes import mean_over_years
from warnd.core.errors import InputError
from warnd.core.levels import Level
from warnd.engine.pack_checks import scenario_levels
from warnd.engine.rules.pack_file import Scenario


def spent(rain_mm, later_mm):
    fit, formulas = fit_one(history := history_of(rain_mm))
    in_force = history.held(history_of(later_mm).score(formulas))
    return [365.25 * np.mean(in_force >= cutoff) for cutoff, _ in fit.evidence.levels.values()]


def test_a_days_level_is_held_through_the_next():
    assert history_of(np.zeros(5)).held(np.array([0, 5, 1, 0, 0])).tolist() == [0, 5, 5, 1, 0]


def test_holding_the_score_gives_the_levels_that_the_engine_holds():
    rain_mm = synthetic_rain_mm(1)
    pack = scoring_pack({"hazard": "cr1"}, {Level.WATCH: 20})
    levels = scenario_levels(pack, Scenario.model_construct(rain_mm=rain_mm))
    assert (history_of(rain_mm).held(rain_mm) >= 20).tolist() == [
        level == Level.WATCH for level in levels
    ]


def test_two_storms_a_year_spend_four_days():
    hazard = np.zeros(1461)
    hazard[100::365], hazard[200::365], hazard[300::365] = 9, 7, 5
    [cutoff] = cutoffs_at([3.9], hazard, history_of(np.zeros(1461)))
    assert cutoff == 7


@pytest.mark.parametrize(("wet_share", "mean_mm"), [(0.1, 8), (0.4, 6), (0.6, 25)])
def test_the_budget_holds_on_later_years_of_the_same_climate(wet_share, mean_mm):
    first, later = (synthetic_rain_mm(40, seed, wet_share, mean_mm) for seed in (0, 1))
    assert spent(first, later) == pytest.approx([18, 4], rel=0.25)


def test_a_gauge_that_is_seldom_read_in_the_dry_season_keeps_to_the_budget():
    rain_mm = synthetic_rain_mm(30, swing=1)
    whole = history_of(rain_mm)
    unread = np.isin(whole.month, range(3, 9)) & (np.arange(len(rain_mm)) > 5 * 365)
    assert spent(np.where(unread, np.nan, rain_mm), rain_mm)[0] == pytest.approx(18, rel=0.1)


def test_drizzle_in_a_desert_raises_no_alert():
    rain_mm = synthetic_rain_mm(20, wet_share=0.02, mean_mm=1)
    drizzle_mm = np.zeros(len(rain_mm))
    drizzle_mm[::400] = 3
    assert spent(rain_mm, drizzle_mm) == [0, 0]


@pytest.mark.parametrize("days", [(4, 18), (18, 0), (400, 4), (float("nan"), 4), ("18", 4)])
def test_an_impossible_budget_is_refused(days):
    with pytest.raises(InputError, match="--watch-days"):
        Budget(*days)


def test_the_error_of_a_mean_is_that_of_its_yearly_means():
    # Yearly means of 1, 2 and 6 have a standard deviation of the root of 7; t(2, 0.95) is 2.920.
    mean = mean_over_years(np.array([0, 2, 2, 2, 5, 7]), np.ones(6), np.arange(3).repeat(2))
    assert (mean.value, mean.error) == pytest.approx((3, (7 / 3) ** 0.5))
    assert mean.margin(0.95) == pytest.approx(2.920 * (7 / 3) ** 0.5, abs=0.001)


def test_a_pack_reads_as_a_person_would_write_it():
    assert weighted_sum({"a": -0.0001, "b": -0.25}, start="1") == "1 - 0.25 * b"
    assert weighted_sum({"a": 0.0001}) == "0"
    assert [days_a_year(days) for days in (0.26, 1.2, 17.6)] == [
        "0.3 days a year",
        "1 day a year",
        "18 days a year",
    ]
