"""How readings of different kinds make up a site's days."""

import gc
import weakref
from datetime import UTC, date, datetime

import numpy as np
import pytest

from warnd.core.calendar import Calendar
from warnd.core.readings import OPERATOR_RANK, Quality, ends_s, make_readings
from warnd.core.times import day_number
from warnd.engine.indicators.catalogue import compute
from warnd.engine.series import rain_arrays
from warnd.engine.series.record import SeriesNeeds, SiteRecord, SourceRecord, TimeSpan, build_series
from warnd.engine.series.scaling import fit_scale

HOUR, DAY = 3_600, 86_400


def source(*parts, is_gauge=True):
    """Each part is (start, length, a list of mm with None for no reading[, rank])."""
    chunks = []
    for start_s, length_s, rain_mm, *rank in parts:
        there = [n for n, mm in enumerate(rain_mm) if mm is not None]
        rain_um = [round(rain_mm[n] * 1000) for n in there]
        chunks.append(make_readings(start_s + np.array(there) * length_s, length_s, rain_um, *rank))
    readings = np.concatenate(chunks)
    readings["arrived_s"] = ends_s(readings)
    step_s = int(readings["length_s"].min())
    return SourceRecord("", readings, np.zeros(len(readings), np.int64), step_s, 0, DAY, is_gauge)


def series_of(*sources, now_s, calendar=None, first_day=0, **wants):
    record = SiteRecord(calendar or Calendar("UTC"), sources)
    return build_series(record, TimeSpan(first_day, now_s, now_s), SeriesNeeds(**wants))


def rain_of(series):
    return (series.days["rain_um"] / 1000).tolist()


def flagged(series, flag):
    return np.flatnonzero(series.days["flags"] & flag).tolist()


@pytest.mark.parametrize(("hours", "observed"), [(22, [0]), (21, [])])
def test_a_day_is_observed_once_nine_tenths_of_it_are_covered(hours, observed):
    assert (
        flagged(series_of(source((0, HOUR, [1] * hours)), now_s=DAY), rain_arrays.OBSERVED)
        == observed
    )


def test_missing_hours_come_from_the_next_source_and_no_others_do():
    gauge = source((0, HOUR, [1] * 10 + [None] * 4 + [1] * 10))
    series = series_of(gauge, source((0, HOUR // 2, [5] * 48)), now_s=DAY)
    assert (rain_of(series)[0], flagged(series, rain_arrays.FALLBACK)) == (20 + 40, [0])


def test_the_night_since_a_daily_reading_comes_from_the_next_source():
    series = series_of(source((0, DAY, [7])), source((0, HOUR, [2] * 30)), now_s=30 * HOUR)
    assert rain_of(series) == [7, 12]
    assert flagged(series, rain_arrays.FALLBACK | rain_arrays.GAP) == []


def test_a_daily_fallback_gives_what_a_dead_hourly_gauge_missed():
    assert (
        rain_of(series_of(source((0, HOUR, [1] * 6)), source((0, DAY, [80])), now_s=DAY))[0] == 80
    )


def test_missing_hours_count_as_their_share_of_the_wetter_neighbour_when_lowering():
    gauge = source((0, HOUR, [1] * 24 + [0] * 12 + [None] * 12 + [2] * 24))
    days = series_of(gauge, now_s=3 * DAY).days
    assert (days["rain_um"][1], days["lowering_um"][1]) == (0, 24_000)


def test_a_multi_day_total_counts_on_its_last_day_and_its_days_are_observed():
    gauge = source((0, DAY, [1]), (DAY, 3 * DAY, [90]))
    series = series_of(gauge, source((0, DAY, [5] * 4)), now_s=4 * DAY)
    assert rain_of(series) == [1, 0, 0, 90, 0]
    assert flagged(series, rain_arrays.OBSERVED) == [0, 1, 2, 3]
    assert flagged(series, rain_arrays.MULTI_DAY) == [1, 2, 3]


@pytest.mark.parametrize(
    ("zone", "day"), [("Asia/Tokyo", 1), ("Pacific/Kiritimati", 2), ("America/Lima", 1)]
)
def test_a_utc_day_goes_to_the_site_day_that_it_overlaps_most(zone, day):
    first_day = 20_000
    utc_day = source(((first_day + 1) * DAY, DAY, [9]))
    series = series_of(
        utc_day, now_s=(first_day + 4) * DAY, calendar=Calendar(zone), first_day=first_day
    )
    assert np.flatnonzero(series.days["rain_um"]).tolist() == [day]


def test_no_daily_value_is_lost_when_a_clock_change_shifts_the_overlap():
    first_day, calendar = day_number(date(2023, 1, 1)), Calendar("America/Chicago", 7 * HOUR)
    year = source(((first_day + 2) * DAY, DAY, [1] * 365))
    series = series_of(year, now_s=(first_day + 370) * DAY, calendar=calendar, first_day=first_day)
    assert sum(rain_of(series)) == 365


def test_days_are_23_and_25_hours_long_at_clock_changes():
    first_day = day_number(date(2024, 1, 1))
    year = source((int(datetime(2023, 12, 31, 23, tzinfo=UTC).timestamp()), HOUR, [1] * 24 * 366))
    series = series_of(
        year, now_s=(first_day + 366) * DAY, calendar=Calendar("Europe/Rome"), first_day=first_day
    )
    assert {day: mm for day, mm in enumerate(rain_of(series)[:366]) if mm != 24} == {
        90: 23,
        300: 25,
    }


@pytest.mark.parametrize("offset_h", [-8, 0, 8])
def test_a_daily_run_replaces_its_half_hours_without_losing_or_doubling_rain(offset_h):
    satellite = source((DAY, HOUR // 2, [1] * 60), (DAY, DAY, [100], 1), is_gauge=False)
    series = series_of(satellite, now_s=3 * DAY, calendar=Calendar("UTC", offset_h * HOUR))
    assert sum(rain_of(series)) == 100 + 12


def test_a_higher_rank_outlasts_later_readings():
    gauge = source((0, DAY, [5, 5], OPERATOR_RANK), (0, DAY, [70, 70]))
    gauge.readings["quality"][1] = Quality.MISSING
    series = series_of(gauge, now_s=2 * DAY)
    assert (rain_of(series)[:2], flagged(series, rain_arrays.GAP)) == ([5, 0], [1])


def test_a_total_so_far_counts_but_is_no_evidence_until_the_gauge_moves_on():
    gauge = source((0, DAY, [4, 30, 0]))
    gauge.readings["arrived_s"][1] = DAY + 10 * HOUR
    gauge.known_s[:] = gauge.readings["arrived_s"]
    silent = series_of(gauge, now_s=2 * DAY + HOUR)
    assert (rain_of(silent)[1], flagged(silent, rain_arrays.OBSERVED)) == (30, [0])
    assert flagged(series_of(gauge, now_s=3 * DAY), rain_arrays.OBSERVED) == [0, 1, 2]


def test_a_total_so_far_is_final_once_the_next_day_comes_even_out_of_order():
    satellite = source((0, DAY, [4, 30, 0, 0]))
    satellite.readings["arrived_s"][1:] = DAY + 10 * HOUR, 4 * DAY + 2 * HOUR, 4 * DAY + HOUR
    satellite.known_s[:] = satellite.readings["arrived_s"]
    for hours, observed in (1, [0, 3]), (2, [0, 1, 2, 3]):
        series = series_of(satellite, now_s=4 * DAY + hours * HOUR)
        assert flagged(series, rain_arrays.OBSERVED) == observed


def test_a_missing_day_is_as_wet_as_its_side_to_the_micrometre_where_windows_roll():
    gauge = source((0, DAY, [1.4]), (2 * DAY, DAY, [0]))
    series = series_of(gauge, source((0, HOUR, [0] * 24)), now_s=3 * DAY, hold_hours=24)
    assert series.steps["lowering_um"][24:48].sum() == 1_400


def test_a_peak_may_begin_the_day_before_and_is_unavailable_from_daily_data():
    gauge = source((0, HOUR, [0] * 22 + [10, 20] + [5] + [0] * 23))
    series = series_of(gauge, source((0, DAY, [1] * 3)), now_s=3 * DAY, hold_hours=24)
    peaks_mm = series.highest_by_day(compute("peak3h", series.raising))
    np.testing.assert_equal(peaks_mm[:3], [30, 35, np.nan])


def test_a_gauge_stuck_at_zero_is_passed_over_but_one_missed_shower_is_believed():
    other = source((0, DAY, [9, 50, 0, 8, 20, 0, 30, 20, 4]))
    series = series_of(source((0, DAY, [8, 0, 0, 6, 0, 0, 0, 0, 3])), other, now_s=9 * DAY)
    assert rain_of(series)[:9] == [8, 0, 0, 6, 20, 0, 30, 20, 3]
    assert flagged(series, rain_arrays.PASSED_OVER) == [4, 6, 7]


def test_satellite_rain_is_scaled_by_the_past_overlap_alone():
    rain_mm = np.random.default_rng(0).integers(0, 20, 200).tolist()
    gauge, satellite = source((0, DAY, rain_mm)), source((0, DAY, [mm / 2 for mm in rain_mm]))
    fit = fit_scale(gauge, satellite, Calendar("UTC"), 0, 199)
    scaled_mm = fit.applied(satellite, Calendar("UTC")).readings["value"] / 1000
    assert scaled_mm[:25].tolist() == [mm / 2 for mm in rain_mm[:25]]
    assert scaled_mm[25:].tolist() == rain_mm[25:]
    assert (fit.common_days, fit.correlation) == (194, pytest.approx(1))


def test_building_a_series_keeps_no_hold_on_its_arrays():
    gauge = source((0, HOUR, [1] * 48))
    readings = weakref.ref(gauge.readings)
    series_of(gauge, now_s=2 * DAY)
    del gauge
    gc.collect()
    assert readings() is None
