"""Old copies, repeated values, wrong clocks, wrong names and files that cannot be read."""

import os
import time

import pytest

from tests.support.duty import act
from tests.support.station import ONE_SITE, at, daily_csv, hourly_csv
from tests.support.stored import problems, served, set_gauge, stored_mm, wet_mm, write_at
from warnd.core.readings import make_readings
from warnd.ingest.feeds import forecast_table
from warnd.ingest.feeds.gauges import batches
from warnd.service.feeds.pulling import pull
from warnd.store.readings import Arrival, add_readings

WARNING = ["Landslide WARNING: The Slope"]
DRY = [0] * 48


@pytest.mark.parametrize(
    ("name", "written_h"), [("main.csv", 0.5), ("main.csv", 4), ("main_copy.csv", 4)]
)
def test_an_older_copy_takes_no_rain_back(station, name, written_h):
    write_at(station, hourly_csv([*DRY, 70, 5, 0]), 2, 3)
    assert station.cycle(2, 3.5) == WARNING
    write_at(station, hourly_csv([*DRY, 4]), 2, written_h, name)
    assert station.cycle(2, 4) == []
    assert wet_mm(station) == {48: 70, 49: 5}
    assert ("stops short" in problems(station)) == (name == "main.csv")


def without_hours(text, *hours):
    """The header is line 0, so hour 0 is line 1."""
    return "".join(row for n, row in enumerate(text.splitlines(True)) if n - 1 not in hours)


@pytest.mark.parametrize(
    ("later_mm", "wet"),
    [
        ([0, 0, 30], {48: 75, 50: 30}),  # an old copy, from before a correction
        ([75, 0, 3], {48: 75, 50: 30}),  # cut in the middle of "30"
        ([7.5, 0, 30], {48: 7.5, 50: 30}),  # a true correction, to a value not seen before
    ],
)
def test_an_older_copy_takes_no_rain_back_when_its_logger_adds_to_it(station, later_mm, wet):
    for written_h, rain_mm in (3, [0, 0, 30]), (5, [75, 0, 30, 0, 0]):
        write_at(station, hourly_csv([*DRY, *rain_mm]), 2, written_h)
        station.cycle(2, written_h)
    write_at(station, without_hours(hourly_csv([*DRY, *later_mm, 0, 0, 0]), 51, 52), 2, 6)
    station.cycle(2, 6)
    assert wet_mm(station) == wet


def test_an_older_copy_of_a_log_of_tips_takes_no_rain_back_when_a_tip_is_added(station):
    set_gauge(station, 'kind = "events"')
    tips = [f"2024-03-01 {hour:02}:02:10,1\n" for hour in range(10)]
    for rows in tips[:9], [*tips[:4], tips[9]]:
        station.write("main.csv", "time,rain_mm\n" + "".join(rows))
        station.cycle(0, 11)
    assert sum(stored_mm(station).values()) == 10


def test_a_stale_url_does_not_bring_back_a_total_so_far(station):
    with served(station) as url:
        set_gauge(station, place=url)
        for hour, so_far_mm in ((9, 20), (15, 70), (16, 20)):
            station.rain([so_far_mm])
            station.cycle(0, hour)
    assert (wet_mm(station), station.site()["level"]) == ({0: 70}, "warning")


def test_an_older_copy_does_not_bring_back_a_mistake(station):
    for written_h, rain_mm in ((1, [62, 0]), (2, [6.2, 0]), (1, [62, 0])):
        write_at(station, daily_csv(rain_mm), 2, written_h)
        station.cycle(2)
    assert wet_mm(station) == {0: 6.2}


def test_an_older_copy_of_a_counter_does_not_dry_out_a_gap(station):
    set_gauge(station, 'kind = "counter"')
    totals = [100] * 48 + [0]  # its newest row is a glitch, which later rows show
    for written_h, rows in ((3, [*totals, 170, 170]), (4, totals)):
        write_at(station, hourly_csv(rows), 2, written_h)
        station.cycle(2, written_h)
    assert stored_mm(station)[47] == 70


def test_a_log_of_tips_loses_none_as_its_first_and_last_rows_go(station):
    set_gauge(station, 'kind = "events"')
    tips = [f"2024-03-01 10:{minute:02}:10,1\n" for minute in range(15)]
    for rows in (tips, tips[3:], tips[:12]):
        station.write("main.csv", "time,rain_mm\n" + "".join(rows))
        station.cycle(0, 11)
        assert sum(stored_mm(station).values()) == 15


def test_a_corrected_value_comes_back_only_as_a_new_one(station):
    def export(name, rain_mm):
        station.rain([rain_mm], name)
        station.cycle(0, 15)
        return station.site()["indicators"]["cr1"]

    assert export("main_1.csv", 62) == 62
    act(station, "correct", "main", "2024-03-01", "6.2", "--yes")
    assert export("main_2.csv", 62) == 6.2
    assert export("main_3.csv", 71) == 71


def test_rain_stamped_ahead_is_stored_at_once_and_moves_when_the_zone_is_mended(station):
    write_at(station, hourly_csv([0] * 56 + [45, 45, 0]), 2, 3)
    assert station.cycle(2, 3) == WARNING
    assert wet_mm(station) == {56: 45, 57: 45}
    assert max(stored_mm(station)) == 57
    assert "up to 7 h in the future" in problems(station) and "timezone" in problems(station)
    set_gauge(station, 'timezone = "Etc/GMT-8"')
    station.cycle(2, 3.1)
    assert (wet_mm(station), station.site()["level"]) == ({48: 45, 49: 45}, "warning")
    assert "future" not in problems(station)
    write_at(station, hourly_csv([0] * 56 + [45, 45] + [0] * 9), 2, 11)
    station.cycle(2, 11)
    assert list(stored_mm(station)) == list(range(-8, 59))


def test_check_reports_a_clock_that_runs_ahead(station):
    hours = (int(time.time()) - at(0, 0)) // 3_600
    station.write("main.csv", hourly_csv([None] * (hours + 5) + [0, 0, 9]))
    assert "timezone" in station.command("check").out


def test_zeros_filled_in_for_the_rest_of_the_day_are_never_stored(station):
    write_at(station, hourly_csv([0] * 13 + [70] + [0] * 10), 0, 14)
    station.cycle(0, 14.5)
    set_gauge(station, 'date_order = "ymd"')
    station.cycle(1, 9)
    assert max(stored_mm(station)) == 13


def test_zeros_filled_in_ahead_in_an_older_copy_are_never_stored(station):
    write_at(station, daily_csv([0, 70]), 2)
    station.cycle(2)
    write_at(station, daily_csv([0] * 9), 1)
    station.cycle(9)
    assert stored_mm(station) == {0: 0, 24: 70}


TWO_GAUGES = '[gauges.first]\npath = "in/**/*.csv"\n' + ONE_SITE


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.symlink_to(path),
        lambda path: path.symlink_to(path.parent / "gone"),
        lambda path: path.symlink_to(path.parent / ("x" * 300)),
        os.mkfifo,
    ],
)
def test_a_bad_name_is_reported_and_harms_no_other_file(station, spoil):
    station.configure(TWO_GAUGES)
    station.write("in/good.csv", daily_csv([3]))
    spoil(station.folder / "in" / "bad.csv")
    for name in ("up", "up again"):
        (station.folder / "in" / name).symlink_to(".")
    station.rain([70])
    assert station.cycle(1) == WARNING
    assert wet_mm(station, "first") == {0: 3}
    assert "bad.csv" in problems(station) and "bad.csv" in station.command("check", expect=2).err


def test_files_with_latin_1_names_are_read(station):
    station.configure(TWO_GAUGES + '[feeds.forecast]\npath = "forecast/*"')
    name = os.fsdecode("città.csv".encode("latin-1"))
    station.write(f"in/{name}", daily_csv([3]))
    station.write(f"in/bad {name}", "what,is\nthis,file\n")
    station.write(f"forecast/{name}", daily_csv([9], 2))
    station.rain([70])
    assert station.cycle(1) == WARNING
    assert (wet_mm(station, "first"), wet_mm(station, "forecast/site/slope")) == ({0: 3}, {48: 9})
    assert r"bad citt\xe0.csv" in problems(station)
    assert r"bad citt\xe0.csv" in station.command("check", expect=2).err


def test_a_fault_of_our_own_over_one_file_harms_no_other(station, monkeypatch):
    def crashing(function):
        def read(self, *arguments):
            names = [getattr(argument, "origin", argument) for argument in arguments]
            if any(str(name).endswith("odd.csv") for name in names):
                raise ZeroDivisionError
            return function(self, *arguments)

        return read

    reader, feed = batches.GaugeReader, forecast_table.ForecastTableFeed
    monkeypatch.setattr(reader, "read", crashing(reader.read))
    monkeypatch.setattr(feed, "_read", crashing(feed._read))
    station.configure(TWO_GAUGES + '[feeds.forecast]\npath = "forecast/*"')
    for name in ("in/odd.csv", "forecast/odd.csv", "forecast/sound.csv"):
        station.write(name, daily_csv([9], 2))
    station.rain([70])
    assert station.cycle(1) == WARNING
    assert problems(station).count("odd.csv: it could not be read") == 2
    assert wet_mm(station, "forecast/site/slope") == {48: 9}


def test_a_feed_that_crashes_stands_as_a_problem_without_its_secret(station):
    class Crashing:
        name = "radar"

        def pull(self, ask):
            raise KeyError("hush")

    station.cycle(1)
    with station.service.store() as store:
        pull(store, Crashing(), lambda: at(1))
    assert "radar: it could not be read (KeyError)" in problems(station)
    assert "hush" not in problems(station)


NETWORK = "id,date,rain_mm\nBOLZANETO,2024-03-01,120\nMONTE PENNELLO,2024-03-01,3\n"


def test_a_gauges_name_may_differ_in_case_and_spacing(station):
    set_gauge(station, 'gauge_column = "id"', rain="main/MONTE PENNELLO")
    station.write("main.csv", NETWORK)
    station.cycle(1)
    station.write(
        "main.csv", "id,date,rain_mm\nbolzaneto,2024-03-02,50\nBolza neto,2024-03-03,40\n"
    )
    station.cycle(3)
    set_gauge(station, 'gauge_column = "id"', rain="main/Bolzaneto")
    station.command("check")
    assert WARNING[0] in station.cycle(3, 9)
    assert wet_mm(station, "main/Bolzaneto") == {0: 120, 24: 50, 48: 40}


def test_spellings_that_were_stored_apart_become_one_source(station):
    station.write("main.csv", NETWORK)
    set_gauge(station, 'gauge_column = "id"', rain="main/BOLZANETO")
    station.cycle(1)
    with station.service.store() as store:
        apart = {"main/Bolzaneto": make_readings(at(1, 0), 86_400, 15_000)}
        add_readings(store, Arrival("gauge files", "an older file", at(2)), apart)
    station.restart()
    station.cycle(2)
    assert (station.site()["indicators"]["cr14"], stored_mm(station, "main/Bolzaneto")) == (135, {})


def test_two_sites_may_spell_one_gauge_differently(station):
    other = '[sites.other]\nrain = ["main/bolzaneto"]\nrules = "ft185"\nnotify = ["duty"]\n'
    set_gauge(station, f'gauge_column = "id"\n{other}', rain="main/Bolzaneto")
    station.write("main.csv", NETWORK)
    station.cycle(1)
    assert [site["level"] for site in station.status()["sites"]] == ["warning"] * 2


def test_a_name_that_the_file_does_not_hold_fails_check_and_stands_as_a_problem(station):
    set_gauge(station, 'gauge_column = "id"', rain="main/Bolzanetto")
    station.write("main.csv", NETWORK)
    assert "holds BOLZANETO, MONTE PENNELLO" in station.command("check", expect=2).err
    for _ in range(2):
        station.restart()
        station.cycle(1)
        assert 'no readings of "Bolzanetto"' in problems(station)


def test_forecast_rows_for_an_unknown_site_are_reported(station):
    other = '[sites.other]\nrain = ["main"]\nrules = "ft185"\nnotify = ["duty"]\n'
    station.configure(f'{ONE_SITE}{other}[feeds.forecast]\npath = "forecast/*"')
    station.write("forecast/a.csv", "site,date,rain_mm\nSLOPE,2024-03-03,9\nohter,2024-03-03,90\n")
    assert "rows for ohter" in station.command("check", expect=2).err
    for _ in range(2):
        station.restart()
        station.cycle(1)
        assert "and none for other" in problems(station)
    assert wet_mm(station, "forecast/site/slope") == {48: 9}
