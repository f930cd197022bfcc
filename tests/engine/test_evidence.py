"""A level falls only on evidence, and a fallback fills only what the best source lacks."""

import pytest

from tests.support.station import ONE_SITE, at, daily_csv, hourly_csv

WARNING, NORMAL = "Landslide WARNING: The Slope", "Stand-down to normal: The Slope"
DRY_DAYS = 20
DRY = [0] * 24 * DRY_DAYS
STORM = [35, 35] + [0] * 22  # the last 24 hours have 70 mm until midnight, and no longer


def with_spare(keys="", rain='["main", "spare"]'):
    return ONE_SITE.replace('["main"]', rain) + f'[gauges.spare]\npath = "spare.csv"\n{keys}\n'


def log(station, rain_mm, name="main.csv"):
    """Twenty dry days, and then these hours from the start of day 0."""
    station.write(name, hourly_csv(DRY + rain_mm, -DRY_DAYS))


def level_at(station, day, hour):
    station.run_at(at(day, hour))
    return station.site()["level"]


def test_a_gauge_that_dies_late_in_the_evening_has_not_shown_a_dry_day(station):
    log(station, STORM)
    assert level_at(station, 1, 0.5) == "warning"
    log(station, STORM + [0] * 21 + [35])
    assert level_at(station, 1, 22.3) == "warning"
    station.run_at(at(2, 0.1))
    assert station.state() == ("warning", "degraded")
    assert station.site()["awaiting"] == "main"
    assert [level_at(station, day, 9) for day in (2, 9, 40)] == ["warning"] * 3


def test_a_dry_day_ends_a_warning_once_its_last_hour_is_in(station):
    log(station, STORM)
    station.cycle(1, 0.5)
    log(station, STORM + [0] * 23)
    station.run_at(at(2, 0.1))
    assert station.state() == ("warning", "ok")
    log(station, STORM + [0] * 24)
    assert NORMAL in station.cycle(2, 0.25)


def test_a_daily_total_written_at_ten_at_night_has_not_shown_a_dry_day(station):
    station.rain([70])
    station.cycle(1)
    station.rain([70, 35])
    assert [level_at(station, *when) for when in [(1, 22), (2, 0.1), (9, 9)]] == ["warning"] * 3


@pytest.mark.parametrize(("before", "after", "level"), [(20, 0, 2), (0, 20, 2), (19, 0, 0)])
def test_a_short_gap_is_as_wet_as_the_wetter_reading_beside_it(station, before, after, level):
    """Two missing hours at 20 mm make 60 mm of the day's 20."""
    log(station, STORM)
    station.cycle(1, 0.5)
    log(station, STORM + [0] * 10 + [before, None, None, after] + [0] * 12)
    station.run_at(at(2, 2.5))
    assert station.state() == (["normal", "watch", "warning"][level], "degraded")


def test_a_fallback_that_missed_the_storm_does_not_make_a_gap_dry(station):
    station.configure(with_spare())
    log(station, STORM)
    log(station, [0] * 24, "spare.csv")
    station.cycle(1, 0.5)
    log(station, STORM + [0] * 10 + [10, *[None] * 6, 0] + [0] * 6)
    log(station, [0] * 48, "spare.csv")
    assert level_at(station, 2, 0.5) == "warning"  # 10 mm, and as much in each missing hour


def test_the_next_source_takes_over_after_72_hours_and_not_before(station):
    station.configure(with_spare())
    log(station, STORM[:20])
    levels = {}
    for hours in (20, 48, 72, 91, 92):
        log(station, [0] * hours, "spare.csv")
        levels[hours] = level_at(station, 0, hours + 0.25)
    assert levels == {20: "warning", 48: "warning", 72: "warning", 91: "warning", 92: "normal"}
    assert station.site()["taken_over_by"] == "spare"


def test_a_fallback_that_has_also_died_does_not_take_over(station):
    station.configure(with_spare())
    log(station, STORM[:20])
    log(station, [0] * 60, "spare.csv")
    assert [level_at(station, day, 13) for day in (2, 4, 30)] == ["warning"] * 3


def test_a_fallback_raises_the_level_while_the_best_source_is_silent(station):
    station.configure(with_spare())
    log(station, [0] * 10)
    station.rain([], "spare.csv")
    station.cycle(0, 10.5)
    station.rain([120, 0], "spare.csv")
    assert WARNING in station.cycle(2)


def test_a_few_old_hours_from_a_silent_gauge_do_not_bring_back_an_ended_warning(station):
    station.configure(with_spare())
    log(station, STORM[:20])
    station.cycle(0, 20.5)
    log(station, [0] * 96, "spare.csv")
    assert NORMAL in station.cycle(4, 0.5)
    log(station, STORM + [0] * 6)
    assert level_at(station, 4, 1) == "normal"


@pytest.mark.parametrize("read_at", [9, 18])
def test_a_healthy_dry_gauge_is_not_overruled_by_a_daily_fallback(station, read_at):
    station.configure(with_spare(f'read_at = "{read_at:02}:00"'))
    station.rain([0, 70], "spare.csv")
    for hours in (24 + read_at - 1, 24 + read_at, 48):  # the last hour is first on its way
        log(station, [0] * hours)
        station.run_at(at(0, max(hours, 24 + read_at) + 0.1))
        assert station.state() == ("normal", "ok")


def test_a_healthy_dry_gauge_is_not_overruled_by_a_fallbacks_total_so_far(station):
    station.configure(with_spare())
    log(station, [0] * 10)
    station.rain([70], "spare.csv")
    assert level_at(station, 0, 10.5) == "normal"


@pytest.mark.parametrize(("last_mm", "hour"), [(35, 0.1), (0, 2.5)])
def test_a_daily_fallback_gives_the_last_two_hours_that_a_dead_gauge_missed(station, last_mm, hour):
    """At once if the gauge died in the rain, and otherwise when it is overdue."""
    station.configure(with_spare())
    log(station, [0] * 21 + [last_mm])
    station.cycle(0, 22.5)
    station.rain([105], "spare.csv")
    assert WARNING in station.cycle(1, hour)
    assert station.site()["reasons"][0]["value"] == 105


def test_the_hours_after_a_total_so_far_are_added_to_it(station):
    station.configure(with_spare())
    station.rain([40])
    log(station, [0] * 9 + [10], "spare.csv")
    assert level_at(station, 0, 10) == "normal"
    log(station, [0] * 9 + [10, 0, 30], "spare.csv")
    assert WARNING in station.cycle(0, 12.25)


@pytest.mark.parametrize("rain", ['["main", "spare"]', '["spare", "main"]'])
@pytest.mark.parametrize("hours_before_the_slip", [0, 24])
def test_a_slow_clock_adds_no_hours_to_a_whole_days_total(station, rain, hours_before_the_slip):
    station.configure(with_spare(rain=rain))
    afternoon = [None] * 12 + [0, 0, 40] + [0] * 9
    station.rain([])
    log(station, afternoon[:hours_before_the_slip], "spare.csv")
    station.cycle(0, hours_before_the_slip + 0.5)
    station.rain([40])
    log(station, afternoon + [0] * 9, "spare.csv")
    for hour in (9, 16, 23, 34):  # the clock is a day slow, and at last is put right
        assert level_at(station, 0, hour) == "normal"
    assert station.site()["indicators"]["cr14"] == 40


@pytest.mark.parametrize("hour", [6, 20])
def test_rain_from_a_logger_eight_hours_ahead_raises_at_once(station, hour):
    log(station, [0] * (hour + 7))
    station.cycle(0, hour - 1)
    log(station, [0] * (hour + 7) + [90])
    assert WARNING in station.cycle(0, hour + 0.1)


def test_dry_hours_from_a_logger_eight_hours_ahead_end_no_warning_early(station):
    log(station, STORM)
    station.cycle(0, 16.1)
    log(station, STORM + [0] * 24)
    assert level_at(station, 1, 16.1) == "warning"
    log(station, STORM + [0] * 32)
    assert level_at(station, 2, 0.1) == "normal"


def test_a_fallback_fills_the_days_before_a_gauge_was_installed(station):
    station.configure(with_spare())
    station.write("spare.csv", daily_csv([0] * 20 + [25] * 6, -26))
    station.write("main.csv", hourly_csv([0] * 24 * 6 + [55] + [0] * 23))
    assert WARNING in station.cycle(7, 0.5)
    assert "record of main" not in station.command("status").out
