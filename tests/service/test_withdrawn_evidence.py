"""Dry weather that nobody measured ends no warning: an undone entry, a wiped count, a dead log."""

import os
from datetime import UTC, datetime

import pytest

from tests.engine.test_evidence import STORM, WARNING, level_at, log, with_spare
from tests.support.gauges import periods
from tests.support.station import ONE_SITE, at


def correct(station, monkeypatch, *words):
    monkeypatch.setattr("time.time", lambda: station.now_s)
    station.command("correct", *words, "--why", "a slip", "--yes")
    monkeypatch.undo()


def rows(values):
    """A table from pairs of an hour, counted from day 0, and a value."""
    lines = (f"{datetime.fromtimestamp(at(0, h), UTC):%F %T},{v}\n" for h, v in sorted(values))
    return "time,rain_mm\n" + "".join(lines)


def of_kind(kind):
    return ONE_SITE.replace('"main*.csv"', f'"main*.csv"\nkind = "{kind}"')


@pytest.mark.parametrize("gauge", ["alone", "with a fallback", "a total so far"])
def test_undoing_a_dry_entry_brings_back_the_warning_that_it_ended(station, monkeypatch, gauge):
    if gauge == "with a fallback":
        station.configure(with_spare())
        log(station, [0] * 48, "spare.csv")
    if gauge == "a total so far":
        station.rain([70, 35])
    else:
        log(station, STORM + [0] * 22)
    assert level_at(station, 1, 22.3) == "warning"
    assert level_at(station, 2, 1) == "warning"
    correct(station, monkeypatch, "main", "2024-03-02", "0")
    assert level_at(station, 2, 1.1) == "normal"
    station.mail.take()
    station.now_s += 60
    correct(station, monkeypatch, "--undo", "1")
    assert WARNING in station.cycle(2, 1.2)
    assert level_at(station, 2, 20) == "warning"


def test_striking_out_the_dry_day_brings_back_the_warning(station, monkeypatch):
    station.configure(with_spare())
    log(station, [0] * 24, "spare.csv")
    log(station, STORM)
    assert level_at(station, 1, 0.3) == "warning"
    log(station, [0] * 48, "spare.csv")
    log(station, STORM + [0] * 24)
    assert level_at(station, 2, 0.3) == "normal"
    correct(station, monkeypatch, "main", "2024-03-02", "--strike")
    assert level_at(station, 2, 0.4) == "warning"


@pytest.mark.parametrize("step", ["day", "hour"])
def test_a_new_value_for_a_period_that_is_struck_out_is_no_evidence(station, monkeypatch, step):
    """The strike outranks it, so the gauge has still told of nothing since the period before."""

    def report(last_mm):
        if step == "day":
            station.rain([70, last_mm])
        else:
            log(station, STORM + [0] * 23 + [last_mm])

    report(1)
    station.cycle(2, 0.3)
    period = "2024-03-02" if step == "day" else "2024-03-02 23:00"
    correct(station, monkeypatch, "main", period, "--strike")
    report(2)
    # The next period would have ended with day 1, and is overdue a day, or 3.25 hours, later.
    station.cycle(*(3, 0.1) if step == "day" else (2, 3.3))
    assert station.state() == ("warning", "blind")


@pytest.mark.parametrize("back_mm", [0, 0.4])
def test_a_counter_that_dies_in_a_storm_and_returns_reset_has_not_shown_dry_days(station, back_mm):
    station.configure(of_kind("counter"))
    before = [(hour, 100) for hour in range(-480, 21)] + [(21, 135), (22, 170)]
    station.write("main.csv", rows(before))
    assert level_at(station, 0, 22.3) == "warning"
    station.write("main.csv", rows(before + [(hour, back_mm) for hour in range(60, 64)]))
    station.cycle(2, 15.3)
    assert station.state() == ("warning", "degraded")


def test_after_a_daily_reset_in_a_gap_the_count_is_the_rain_since_that_reset():
    text = rows([(19, 5), (20, 9), (21, 30), (30, 12), (31, 12)])
    found = periods(text, kind="counter", resets_at="00:00")
    assert found[1:3] == [("03-01 20:00", 1, 21), ("03-02 00:00", 6, 12)]


def test_a_log_of_tips_that_misses_its_hourly_rows_has_a_gap(station):
    station.configure(of_kind("events"))
    storm = [(20 + tip / 70, 0.5) for tip in range(1, 141)]
    before = [(hour, 0) for hour in range(-480, 21)] + storm
    station.write("main.csv", rows(before))
    assert level_at(station, 0, 22.1) == "warning"
    station.write("main.csv", rows([*before, (60, 0), (61, 0)]))
    station.cycle(2, 13.1)
    assert station.state() == ("warning", "degraded")


def test_a_total_written_at_ten_at_night_is_unfinished_though_it_is_read_next_morning(station):
    station.rain([70])
    assert level_at(station, 1, 7) == "warning"
    station.rain([70, 35])
    os.utime(station.folder / "main.csv", (at(1, 22), at(1, 22)))
    assert level_at(station, 2, 7) == "warning"
    station.rain([70, 36])
    os.utime(station.folder / "main.csv", (at(2, 8), at(2, 8)))
    assert level_at(station, 2, 8) == "normal"


def test_a_total_so_far_stays_unfinished_if_the_gauge_then_skips_a_day(station):
    """The rest of day 1 is 14/24 of 70 mm, and day 2 is 70: 236 mm in all, and not 180."""
    station.rain([70])
    station.cycle(1, 0.5)
    station.rain([70, 55])
    station.cycle(1, 10)
    station.rain([70, 55, None, 0])
    assert level_at(station, 4, 1) == "warning"


@pytest.mark.parametrize(
    ("forward_h", "back_h", "level"),
    [(8, 0, "watch"), (1, 0, "warning"), (0, 0, "warning"), (8, 8, "warning")],
)
def test_a_file_dated_ahead_is_believed_only_if_our_clock_proves_slow(
    station, monkeypatch, forward_h, back_h, level
):
    """The same rain, but the file of 55 mm is dated 8 hours ahead, when day 1 is over.

    If that date is true, the rain is 70 + 55 + 55 = 180 mm. If not, it is 70 + 75 + 70 = 215 mm.
    """
    uptime_h = 0
    monkeypatch.setattr("warnd.service.feeds.file_dates.uptime_s", lambda: uptime_h * 3600)
    station.rain([70])
    station.cycle(1, 0.5)
    station.rain([70, 55])
    os.utime(station.folder / "main.csv", (at(2, 1), at(2, 1)))
    assert level_at(station, 1, 17) == "warning"
    uptime_h = 14 - forward_h
    assert level_at(station, 2, 7) == "warning"
    station.rain([70, 55, None, 0])
    os.utime(station.folder / "main.csv", (at(4, 1), at(4, 1)))
    uptime_h += 42 + back_h
    assert level_at(station, 4, 1) == level
    station.restart()
    assert level_at(station, 4, 2) == level


def test_a_total_so_far_stays_one_though_our_clock_proves_slow(station, monkeypatch):
    """It was saved at 18:00 by the true time, so a quarter of day 1 is a gap: 212.5 mm in all."""
    uptime_h = 0
    monkeypatch.setattr("warnd.service.feeds.file_dates.uptime_s", lambda: uptime_h * 3600)
    station.rain([70])
    station.cycle(1, 0.5)
    station.rain([70, 55])
    os.utime(station.folder / "main.csv", (at(1, 18), at(1, 18)))
    station.cycle(1, 10)
    station.rain([70, 55, None, 0])
    os.utime(station.folder / "main.csv", (at(4, 1), at(4, 1)))
    uptime_h = 63 - 8
    assert level_at(station, 4, 1) == "warning"


def test_a_skipped_day_is_as_wet_as_the_total_so_far_before_it(station):
    """Day 1 had 110 mm when the gauge failed. With as much on day 2, that is 220 mm."""
    station.rain([0])
    station.cycle(1, 0.5)
    station.rain([0, 110])
    assert level_at(station, 1, 10) == "warning"
    station.rain([0, 110, None, 0])
    assert level_at(station, 4, 1) == "warning"


def test_an_edit_that_moves_the_rows_back_an_hour_revives_no_warning(station):
    log(station, STORM)
    station.cycle(1, 0.3)
    log(station, STORM + [0] * 24)
    assert level_at(station, 2, 0.3) == "normal"
    station.configure(ONE_SITE.replace('"main*.csv"', '"main*.csv"\nstamp = "end"'))
    assert level_at(station, 2, 0.6) == "normal"


def test_an_edit_of_step_moves_no_rain_to_another_day(station):
    def tips_until(hour):
        tips = [(10.01 + tip / 20, 0.5) for tip in range(80)]
        return rows(row for row in [(h, 0) for h in range(-480, 27)] + tips if row[0] <= hour)

    station.configure(of_kind("events").replace("kind =", 'step = "1d"\nkind ='))
    station.write("main.csv", tips_until(11))
    station.cycle(0, 11.3)
    station.configure(of_kind("events"))
    for hour in (12, 26):
        station.write("main.csv", tips_until(hour))
        station.cycle(0, hour + 0.3)
    assert station.site()["indicators"]["cr14"] == 40
