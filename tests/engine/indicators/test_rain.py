from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from warnd.engine.indicators.catalogue import compute, find
from warnd.engine.indicators.tanks import rain_on_tanks
from warnd.engine.revisions import Revisions

NAMES = ["cr1", "cr14", "ar3", "imax3", "wet_days7", "decay2", "decay30", "ari", "swi", "ed486"]


def storm(rain_mm):
    return Revisions.of(np.rint(np.multiply(rain_mm, 1000)))


def weather(days, seed=0):
    random = np.random.default_rng(seed)
    return np.round(random.exponential(15, days) * (random.random(days) < 0.5), 1)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cr2", [10, 10.9, 30.9, 30, 1]),
        ("ar2", [0, 10, 10.9, 30.9, 30]),
        ("imax3", [10, 10, 30, 30, 30]),
        ("wet_days7", [1, 1, 2, 2, 3]),
        ("decay1", [10, 5.9, 32.95, 16.475, 9.238]),
    ],
)
def test_indicators_match_hand_calculation(name, expected):
    assert compute(name, storm([10, 0.9, 30, 0, 1])).tolist() == pytest.approx(expected, abs=1e-3)


def test_ari_has_the_weights_of_lhasa():
    weights = compute("ari", storm([1000, 0, 0, 0, 0, 0, 0, 0])) / 1000
    assert weights.round(4).tolist() == [0.6615, 0.1654, 0.0735, 0.0413, 0.0265, 0.0184, 0.0135, 0]


def test_the_tanks_give_the_check_value():
    tanks_mm = (0.0, 0.0, 0.0)
    for _ in range(18):  # three hours of 30 mm
        tanks_mm = rain_on_tanks(tanks_mm, 5.0, 600)
    assert tanks_mm == pytest.approx((69.518, 12.588, 0.593), abs=1e-3)
    hours = Revisions.of([30_000] * 3, step_s=3_600)
    assert compute("swi", hours)[-1] == pytest.approx(69.518 + 12.588 + 0.593, abs=2e-3)


def test_the_soil_water_index_settles_where_the_outflows_balance_the_rain():
    # At 1 mm/h: 0.12 S1 = 1; 0.05 S2 + 0.05 (S2 - 15) = 1; 0.01 S3 + 0.01 (S3 - 15) = 0.05 S2.
    assert compute("swi", storm([24] * 100))[-1] == pytest.approx(25 / 3 + 17.5 + 51.25, abs=1e-3)


def test_event_rain_takes_the_worst_start_and_forgets_past_events():
    values = compute("ed500", storm([100, 0, 0, 0, 0, 24, 24, 1]))
    assert values[-1] == pytest.approx(49 / 72**0.5)


def test_a_tie_is_exact_after_any_history():
    rain_mm = [*weather(3000), *[0] * 14, 43.3, 43.3, 43.3, 0.1]
    assert compute("cr14", storm(rain_mm))[-1] == 130.0
    assert compute("cr30", storm([0.254] * 30))[-1] == 7.62


def test_windows_match_pandas():
    rain = pd.Series(weather(500))
    assert compute("cr21", storm(rain)) == pytest.approx(rain.rolling(21, 1).sum().values)
    assert compute("imax5", storm(rain)) == pytest.approx(rain.rolling(5, 1).max().values)


@pytest.mark.parametrize("name", [*NAMES, "cr365", "decay200"])
def test_nothing_older_than_the_lookback_matters(name):
    rain_mm, lookback = weather(1200), find(name).lookback_days
    assert lookback <= 365
    assert compute(name, storm(rain_mm[-lookback - 1 :]))[-1] == compute(name, storm(rain_mm))[-1]


@pytest.mark.parametrize("name", NAMES)
def test_more_rain_never_lowers_an_indicator(name):
    rain_mm, more_mm = weather(2000), weather(2000, seed=1) * (np.arange(2000) % 9 == 0)
    assert (compute(name, storm(rain_mm + more_mm)) >= compute(name, storm(rain_mm))).all()


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 90_000)), min_size=1, max_size=30))
def test_each_revision_is_scored_on_the_days_as_they_then_stood(steps):
    days, positions, amounts, views = [], [], [], []
    for back, rain_um in steps:
        days = [*days[: max(len(days) - back, 0)], rain_um]
        positions.append(len(days) - 1)
        amounts.append(rain_um)
        views.append(days)
    for name in NAMES:
        expected = [compute(name, Revisions.of(view))[-1] for view in views]
        revisions = replace(Revisions.of(amounts), position=np.array(positions, np.int32))
        assert compute(name, revisions).tolist() == expected
