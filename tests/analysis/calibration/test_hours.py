"""Calibration on sub-daily rain, and its choice of score by what would have been issued.

All of the records are synthetic.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import warnd
from tests.engine.test_rolling import assert_shifts_change_nothing_else, changes, follow, source
from tests.support.climates import (
    fit_one,
    history_of,
    in_hours,
    landslides_after,
    synthetic_rain_mm,
)
from warnd.analysis.calibration.formulas import scoring_pack
from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.calibration.timing import LandslideSteps
from warnd.analysis.landslides import Landslide
from warnd.core.levels import Level
from warnd.core.units import DAY_S, HOUR_S
from warnd.engine.pack_checks import check_pack
from warnd.engine.revisions import Revisions
from warnd.engine.rules.pack import parse_pack


def hourly_history(rain_mm, delay_s=0):
    revisions = Revisions.of(np.rint(rain_mm * 1000), step_s=HOUR_S)
    return GaugeHistory.of(revisions, np.ones(len(rain_mm), bool), delay_s=delay_s)


def fit_to(history, landslides):
    return fit_one(history, landslides)[0]


DAILY_MM = synthetic_rain_mm(3)
RAIN_MM = in_hours(DAILY_MM)
RAIN = pd.DataFrame(
    {"time": pd.date_range("2001-01-01", periods=len(RAIN_MM), freq="h"), "rain_mm": RAIN_MM}
)


@pytest.fixture(scope="module")
def calibration():
    return warnd.calibrate(RAIN)


@pytest.fixture(scope="module")
def pack(calibration):
    return parse_pack(calibration.packs["site"], Path("calibrated"))


def test_the_budget_is_spent_in_days_with_any_alert_which_last_far_less_than_a_day(
    calibration, pack
):
    check_pack(pack)
    replayed = calibration.results["calibrated"]["levels"]
    assert [level["days_a_year"] for level in replayed.values()] == pytest.approx([18, 4], abs=0.7)
    assert replayed["watch"]["hours_a_year"] < 18 * 16


@pytest.mark.parametrize("seed", range(3))
def test_shifting_the_record_only_shifts_a_calibrated_packs_alerts(pack, seed):
    assert_shifts_change_nothing_else(pack, seed)


def test_holding_the_score_gives_the_hours_that_the_engine_holds():
    rain_mm = np.append(RAIN_MM[: 24 * 60], np.zeros(24))
    site = follow(scoring_pack({"mm": "rain1h"}, {Level.WATCH: 5}, True), source(rain_mm), days=62)
    flips = np.diff(hourly_history(rain_mm).held(rain_mm) >= 5, prepend=False)
    assert [hour for hour, _ in changes(site)] == (np.flatnonzero(flips) + 1).tolist()


def test_a_burst_on_dry_ground_warns_where_the_same_rain_over_a_day_does_not(pack):
    assert changes(follow(pack, source([0, 70, *[0] * 46])))[0] == (2, Level.WARNING)
    assert follow(pack, source([70 / 24] * 24 + [0] * 24)).levels.max() < Level.WARNING


def test_daily_totals_raise_and_lower_the_level_after_the_hourly_gauge_dies(pack):
    daily = source([0, 0, 0, 0, 0, 200, 0, 0, 0, 0], DAY_S)
    levels = changes(follow(pack, source([0] * 24), daily, days=11))
    assert levels[0] == (6 * 24, Level.WARNING)
    assert levels[-1][1] == Level.NORMAL


def test_a_landslide_meets_the_newest_hour_that_had_been_reported():
    history = hourly_history(np.zeros(72), delay_s=900)
    hazard = np.where(np.arange(72) == 60, 9, 0)
    at_s = 10 * HOUR_S + 600  # the hour from 09:00 is not yet in
    slides = [Landslide(None, 0, at_s + 7_200), Landslide(None, 0, at_s), Landslide(None, 2, None)]
    steps = LandslideSteps.of(slides, history, hazard)
    assert np.flatnonzero(steps.issued).tolist() == [8, 60]
    assert np.flatnonzero(steps.timed).tolist() == [8]


def test_a_score_of_short_bursts_is_taken_where_they_bring_the_landslides():
    hours = np.flatnonzero(landslides_after(np.sqrt(RAIN_MM), 45)) + 1
    fit = fit_to(hourly_history(RAIN_MM), [Landslide(None, h // 24, h * HOUR_S) for h in hours])
    assert "short bursts" in fit.score
    assert not any("season" in formula for formula in fit.formulas.values())


def test_a_daily_gauge_takes_no_score_that_would_win_only_with_hindsight():
    history = history_of(synthetic_rain_mm(12, swing=0))
    days = history.revisions.day[landslides_after(np.sqrt(history.indicator("cr1")), 80)]
    [trial] = fit_to(history, [Landslide(None, day, None) for day in days.tolist()]).trials
    assert not trial.taken
