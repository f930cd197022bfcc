"""An entry for a period that the gauge has yet to report hides none of the rain that it reports."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.duty import WARNING, act
from tests.support.station import ONE_SITE, daily_csv, hourly_csv
from warnd.core.readings import make_readings
from warnd.engine.series.provisional import PROVISIONAL_RANK, rain_between_um, revise_entries

PEAKS = '[levels]\nwatch = "cr1 >= 50"\nwarning = "peak1h >= 90 or cr1 >= 60"\n'
TEN = "2024-03-01 10:00"


def correct(station, *words):
    return act(station, "correct", "main", *words, "--yes").out


def log(station, rain_mm, name="main.csv"):
    """Three dry days, and then these hours from the start of day 0."""
    station.write(name, hourly_csv([0] * 72 + rain_mm, -3))


def rain_at(station, day, hour, *names):
    station.cycle(day, hour)
    return [station.site()["indicators"][name] for name in names or ["cr1"]]


@pytest.fixture
def hourly(station):
    """At 10:18, with ten dry hours reported."""
    station.write("peaks.toml", PEAKS)
    station.configure(ONE_SITE.replace('"ft185"', '"peaks.toml"'))
    log(station, [0] * 10)
    station.cycle(0, 10.3)
    return station


@pytest.mark.parametrize(
    "words",
    [
        [TEN, "2"],
        [TEN, "--strike"],
        [TEN, "2", "--for", "15m"],
        ["2024-03-01 08:00", "2", "--for", "3h"],
        ["2024-03-01 08:00", "--strike", "--for", "3h"],
        ["--sheet"],
    ],
)
@pytest.mark.parametrize("typed_at", [10.3, 11.1])
def test_an_entry_does_not_hide_the_rain_that_the_logger_then_writes(hourly, words, typed_at):
    hourly.cycle(0, typed_at)
    log(hourly, [0] * 10 + [2], "sheet.csv")
    correct(hourly, *words, *[hourly.folder / "sheet.csv"] * (words == ["--sheet"]))
    log(hourly, [0] * 10 + [80])
    assert WARNING in hourly.cycle(0, 11.2)
    assert rain_at(hourly, 0, 11.3, "cr1", "peak1h") == [80, 80]


def test_a_blocked_gauge_does_not_take_back_what_was_typed(hourly):
    correct(hourly, TEN, "70")
    assert hourly.cycle(0, 10.4) == [WARNING]
    log(hourly, [0] * 11)
    assert rain_at(hourly, 0, 11.2) == [70]
    act(hourly, "correct", "--undo", 1)
    assert rain_at(hourly, 0, 11.3) == [0]


def test_once_the_gauge_has_reported_a_correction_outranks_it(hourly):
    correct(hourly, TEN, "2")
    log(hourly, [0] * 10 + [80])
    hourly.cycle(0, 11.2)
    assert "yet to report" not in correct(hourly, TEN, "8")
    log(hourly, [0] * 10 + [81])
    assert rain_at(hourly, 0, 11.3) == [8]
    act(hourly, "correct", "--undo", 2)
    assert rain_at(hourly, 0, 11.4) == [81]


def test_an_entry_for_the_running_hour_does_not_end_a_warning(hourly):
    log(hourly, [70] + [0] * 46)
    assert WARNING in hourly.cycle(1, 23.8)
    correct(hourly, "2024-03-02 23:00", "0")
    assert hourly.cycle(1, 23.9) + hourly.cycle(2, 0.1) == []
    log(hourly, [70] + [0] * 47)
    assert hourly.cycle(2, 0.2) == ["Stand-down to normal: The Slope"]


def test_a_total_so_far_keeps_the_peaks_and_is_not_counted_twice(hourly):
    log(hourly, [0] * 10 + [20])
    hourly.cycle(0, 14.1)
    correct(hourly, "2024-03-01", "50")
    assert rain_at(hourly, 0, 14.2, "cr1", "peak1h") == [50, 20]
    log(hourly, [0] * 10 + [20, 0, 0, 30, 5])
    assert rain_at(hourly, 0, 15.2, "cr1", "peak1h") == [55, 30]


def test_a_whole_day_entered_before_its_last_hour_is_reported(hourly):
    log(hourly, [0] * 10 + [5] + [0] * 12)
    hourly.cycle(1, 0.1)
    correct(hourly, "2024-03-01", "7")
    log(hourly, [0] * 10 + [5] + [0] * 12 + [80])
    assert WARNING in hourly.cycle(1, 0.3)
    assert hourly.site()["reasons"][0]["value"] == 85


def test_todays_correction_survives_the_same_value_but_not_a_new_one(station):
    station.rain([0, 62])
    station.cycle(1, 15)
    correct(station, "2024-03-02", "6.2")
    station.rain([0, 62], "main-again.csv")
    assert rain_at(station, 1, 16) == [6.2]
    station.rain([0, 75], "main-again.csv")
    assert rain_at(station, 1, 17) == [75]


@pytest.mark.parametrize(
    ("words", "cr14"),
    [
        (["2024-03-02", "2"], 80),
        (["2024-03-02", "95"], 95),
        (["2024-03-02", "--strike"], 80),
        (["2024-03-02", "--strike", "--for", "2d"], 80),
        (["2024-03-01", "10", "--for", "3d"], 80),
    ],
)
def test_a_finished_day_that_a_daily_gauge_reports_late(station, words, cr14):
    station.rain([0])
    station.cycle(3)
    correct(station, *words)
    station.write("main-late.csv", daily_csv([80], 1))
    assert rain_at(station, 3, 9, "cr14") == [cr14]
    assert max(float(day["cr1"] or 0) for day in station.replay()) == cr14


@given(
    st.integers(0, 90_000),
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 90_000)), min_size=1, max_size=6),
)
@settings(max_examples=60)
def test_a_period_has_the_larger_of_the_two_amounts_and_every_peak(typed_um, reports):
    hours, values_um = np.array(reports).T
    entry = make_readings(0, 3 * 3_600, typed_um, PROVISIONAL_RANK)
    readings = np.concatenate([entry, make_readings(hours * 3_600, 3_600, values_um)])
    readings["arrival"] = np.arange(len(readings))
    rain_um = rain_between_um(revise_entries(readings), np.arange(4) * 3_600)
    assert rain_um.sum() == max(typed_um, sum(dict(reports).values()))
    assert all(rain_um[hour] >= value_um for hour, value_um in dict(reports).items())
