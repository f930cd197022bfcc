"""An edit of a gauge's settings erases no history, and changes no total in silence."""

import json
import random
import sqlite3
from contextlib import closing

import pytest

from tests.support.duty import act
from tests.support.mailserver import text_of
from tests.support.station import at, daily_csv, hourly_csv
from tests.support.stored import PATH, problems, served, set_gauge, stored_mm, wet_mm, write_at
from warnd.core.levels import Level

STORM = [0] * 24 + [2.5] * 96 + [0] * 48  # 240 mm, and then two dry days
STEADY = [0] * 48 + [2] * 120  # 240 mm, up to the newest row


def roll(station, rain_mm=STORM, **gauge):
    """Store a week of hours, and leave only the last two days in the file."""
    set_gauge(station, **gauge)
    write_at(station, hourly_csv(rain_mm), 7)
    assert station.cycle(7, 0.5) == ["Landslide WARNING: The Slope"]
    write_at(station, hourly_csv(rain_mm[-48:], 5), 7, 0.1)
    station.cycle(7, 0.6)


def edit(station, keys="", **gauge):
    """The mail about levels. A clock that is set back may rightly leave the site blind."""
    set_gauge(station, keys, **gauge)
    return [subject for subject in station.cycle(7, 0.7) if "rain data" not in subject]


def correct(station, *words):
    act(station, "correct", "main", *words, "--yes")


@pytest.mark.parametrize(
    "keys", ['date_order = "ymd"', 'missing = ["88.8"]', 'step = "1h"', 'unit = "mm"']
)
def test_a_harmless_key_changes_nothing(station, keys):
    roll(station)
    before = station.command("export", "readings").out
    assert edit(station, keys) == []
    assert station.command("export", "readings").out == before
    assert "edit of" not in problems(station)


def test_a_new_timezone_at_a_url_leaves_older_rain_where_it_is(station):
    with served(station) as url:
        roll(station, [0] * 12 + [2.5] * 96 + [0] * 60, place=url)
        set_gauge(station, 'timezone = "Etc/GMT-8"', url)
        assert "240.0 mm before and after" in station.command("check").out
        assert edit(station, 'timezone = "Etc/GMT-8"', place=url) == []
    assert wet_mm(station) == dict.fromkeys(range(12, 108), 2.5)
    assert list(stored_mm(station)) == list(range(160))


@pytest.mark.parametrize(
    ("keys", "shift_h"),
    [('timezone = "Etc/GMT-8"', -8), ('timezone = "Etc/GMT+5"', 5), ('stamp = "end"', -1)],
)
def test_a_shift_in_mid_storm_neither_doubles_rain_nor_opens_a_hole(station, keys, shift_h):
    roll(station, STEADY)
    assert edit(station, keys) == []
    assert wet_mm(station) == dict.fromkeys(range(48 + shift_h, 168 + shift_h), 2)
    assert list(stored_mm(station)) == list(range(168 + shift_h))
    assert edit(station) == []
    assert stored_mm(station) == dict(enumerate(STEADY))


def test_an_edit_and_a_new_version_of_the_file_may_come_together(station):
    roll(station, STEADY)
    write_at(station, hourly_csv([2] * 23 + [9, 5], 6), 7, 0.2)
    edit(station, 'timezone = "Etc/GMT-8"')
    assert wet_mm(station) == dict.fromkeys(range(40, 159), 2) | {159: 9, 160: 5}


def test_a_logger_whose_own_clock_was_changed_keeps_its_past(station):
    roll(station, STEADY)
    write_at(station, hourly_csv([None] * 19 + [7] * 3, 6), 7, 3)
    set_gauge(station, 'timezone = "Etc/GMT+5"')
    station.cycle(7, 3.5)
    assert wet_mm(station) == dict.fromkeys(range(48, 168), 2) | {168: 7, 169: 7, 170: 7}


def test_a_correction_moves_with_the_row_that_it_corrects(station):
    roll(station, STEADY)
    correct(station, "2024-03-07 10:00", "0.5")
    edit(station, 'timezone = "Etc/GMT-8"')
    assert [stored_mm(station)[hour] for hour in (146, 154)] == [0.5, 2]
    act(station, "correct", "--undo", "1")
    assert wet_mm(station) == dict.fromkeys(range(40, 160), 2)


def test_a_daily_gauge_that_is_given_its_hour_of_reading_keeps_every_day(station):
    station.rain([50, 40, 50, 40, 30, 30])
    station.cycle(6)
    station.write("main.csv", daily_csv([30, 30], 4))
    set_gauge(station, 'read_at = "09:00"')
    assert station.cycle(6, 8.1) == []
    assert wet_mm(station) == {-15: 50, 9: 40, 33: 50, 57: 40, 81: 30, 105: 30}
    assert station.site()["indicators"]["cr14"] == 240


@pytest.mark.parametrize(
    ("keys", "why"),
    [('rain_column = "chuva"', "chuva"), ('step = "1d"', "not 96.0 mm")],
)
def test_an_edit_that_spoils_the_file_is_not_used(station, keys, why):
    roll(station, STEADY)
    assert edit(station, keys) == []
    assert "the edit of" in problems(station)
    assert "is not in use" in station.command("check", expect=2).err
    write_at(station, hourly_csv([2] * 48 + [30], 5), 7, 1)
    station.cycle(7, 1.5)
    assert sum(stored_mm(station).values()) == 270
    set_gauge(station)
    station.cycle(7, 1.6)
    assert sum(stored_mm(station).values()) == 270 and "edit of" not in problems(station)


def test_undoing_a_wrong_date_order_restores_the_day_that_it_overwrote(station):
    set_gauge(station, 'date_order = "dmy"\nstep = "1d"')
    for row in ("03/02/2024,40", "02/03/2024,70"):
        station.write("main.csv", f"date,rain_mm\n{row}\n")
        station.cycle(2)
    for order in ("mdy", "dmy"):
        set_gauge(station, f'date_order = "{order}"\nstep = "1d"')
        station.cycle(2)
    assert wet_mm(station) == {-27 * 24: 40, 24: 70}


def test_a_gauge_moves_between_a_path_and_a_url_with_its_history(station):
    roll(station, STEADY)
    with served(station) as url:
        assert edit(station, 'stamp = "end"', place=url) == []
    assert wet_mm(station) == dict.fromkeys(range(47, 167), 2)
    assert edit(station, place='path = "nowhere/*.csv"') == []
    assert edit(station) == []
    assert stored_mm(station) == dict(enumerate(STEADY))


def test_a_change_of_unit_is_shown_by_check_and_told_by_the_service(station):
    station.write("main_old.csv", "date,rain\n2024-03-01,1\n2024-03-02,0.5\n")
    station.write("main_new.csv", "date,rain\n2024-03-03,0.5\n")
    set_gauge(station, 'unit = "mm"')
    station.cycle(3, 6)
    set_gauge(station, 'unit = "in"')
    said = station.command("check").out
    assert "would change its stored rain: main from 2.0 mm to 50.8 mm" in said
    assert "If the logger itself has changed" in said
    assert sum(stored_mm(station).values()) == 2
    station.run_at(at(4))
    assert "changed its stored rain: main from 2.0 mm to 50.8 mm" in problems(station)
    assert "50.8 mm" in text_of(station.mail.take(digests=True)[-1])

    # The cure, for a logger that changed its unit on 3 March.
    set_gauge(station, 'unit = "mm"')
    station.cycle(4)
    (station.folder / "main_old.csv").rename(station.folder / "kept.csv")
    set_gauge(station, 'unit = "in"')
    station.cycle(4)
    assert wet_mm(station) == {0: 1, 24: 0.5, 48: 12.7}


def test_undoing_a_change_of_unit_restores_a_total_so_far(station):
    station.write("main.csv", "date,rain\n2024-03-01,1\n2024-03-02,0.5\n")
    for unit in ("mm", "in", "mm"):
        set_gauge(station, f'unit = "{unit}"')
        station.cycle(1, 15)
    assert wet_mm(station) == {0: 1, 24: 0.5}


@pytest.mark.parametrize(
    ("table", "per_day", "keys"),
    [
        (hourly_csv, 24, 'timezone = "Etc/GMT-8"'),
        (daily_csv, 1, 'timezone = "Etc/GMT+5"'),
        (daily_csv, 1, 'timezone = "Etc/GMT-8"'),
        (daily_csv, 1, 'read_at = "09:00"'),
    ],
)
def test_history_that_was_loaded_by_the_wrong_clock_replays_as_mended(
    station, table, per_day, keys
):
    days_mm = [0, 0, 72, 0, 24, 48, 0, 0]
    station.write("main.csv", table([mm / per_day for mm in days_mm for _ in range(per_day)]))
    station.command("ingest")
    set_gauge(station, keys)
    station.command("ingest")
    days = station.replay()
    assert days[-1]["level_issued"] == "watch"  # 144 mm in the fortnight
    wet = {day["date"]: float(day["cr1"]) for day in days if float(day["cr1"] or 0)}
    rolled_on = {"2024-03-04": 69, "2024-03-07": 46} if per_day > 1 else {}  # 23 of 24 hours
    assert wet == {"2024-03-03": 72, "2024-03-05": 24, "2024-03-06": 48} | rolled_on


def forget_setups(station):
    """Leave the receipts as the first release wrote them."""
    with closing(sqlite3.connect(station.folder / "state" / "warnd.db")) as db, db:
        db.execute("DELETE FROM receipts WHERE feed = 'setups of gauges'")
        sql = "SELECT key, value FROM receipts WHERE feed GLOB 'gauge *'"
        for key, value in db.execute(sql).fetchall():
            shorter = json.dumps(json.loads(value)[:10])
            db.execute("UPDATE receipts SET value = ? WHERE key = ?", (shorter, key))


def test_an_upgrade_and_an_edit_may_come_together(station):
    roll(station, STEADY, keys='timezone = "Etc/GMT-1"')
    forget_setups(station)
    edit(station, 'timezone = "Etc/GMT-8"')
    assert wet_mm(station) == dict.fromkeys(range(40, 160), 2)


@pytest.mark.parametrize("upgraded", [False, True])
@pytest.mark.parametrize("by_url", [False, True])
def test_a_renamed_gauge_keeps_its_readings_corrections_and_undo(station, by_url, upgraded):
    with served(station) as url:
        place = url if by_url else PATH
        roll(station, place=place)
        correct(station, "2024-03-02 10:00", "0.5")
        if upgraded:
            forget_setups(station)
        set_gauge(station, place=place, name="ridge")
        assert "ridge: it was called main" in station.command("check").out
        assert station.cycle(7, 0.7) == []
        assert station.site()["indicators"]["cr14"] == 238
        act(station, "correct", "--undo", "1")
        station.cycle(7, 0.8)
    assert (station.site()["indicators"]["cr14"], stored_mm(station)) == (240, {})


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_renamed_network_keeps_what_only_ingest_had_stored(station, upgraded):
    set_gauge(station, 'gauge_column = "id"', rain="main/A")
    station.write("main.csv", "id,date,rain_mm\nA,2024-03-01,50\nB,2024-03-01,7\n")
    station.command("ingest")
    if upgraded:
        forget_setups(station)
    station.write("main.csv", "id,date,rain_mm\nA,2024-03-02,40\n")
    set_gauge(station, 'gauge_column = "id"\nread_at = "09:00"', name="net", rain="net/A")
    station.command("ingest")
    assert wet_mm(station, "net/A") == {-15: 50, 9: 40}
    assert sum(wet_mm(station, "net/B").values()) == 7


def test_another_column_of_the_same_file_is_not_a_renamed_gauge(station):
    station.write("main.csv", "date,east (mm),west (mm)\n2024-03-01,50,1\n")
    set_gauge(station, 'rain_column = "east"')
    station.cycle(1)
    station.write("main.csv", "date,east (mm),west (mm)\n2024-03-02,0,2\n")
    set_gauge(station, 'rain_column = "west"', name="west")
    station.cycle(2)
    assert (wet_mm(station), wet_mm(station, "west")) == ({0: 50}, {24: 2})


EDITS = {
    "timezone": ['"Etc/GMT-8"', '"Etc/GMT+5"', '"Asia/Kathmandu"', '"Pacific/Auckland"'],
    "stamp": ['"start"', '"end"'],
    "read_at": ['"09:00"', '"18:00"'],
    "date_order": ['"ymd"'],
    "step": ['"1h"', '"30m"', '"1m"', '"1d"'],
    "missing": ['["88.8"]'],
    "encoding": ['"cp1252"', '"utf-16"'],
    "rain_column": ['"rain_mm"', '"absent"'],
    "kind": ['"amount"', '"events"'],
    "delay": ['"2h"'],
}


@pytest.mark.parametrize("seed", range(8))
def test_no_edit_that_keeps_the_amounts_lowers_the_stored_total_or_the_level(station, seed):
    draw = random.Random(seed)
    per_day, table = draw.choice([(24, hourly_csv), (1, daily_csv)])
    rain_mm = [draw.choice([0, 30, 45, 58]) for _ in range(8)] + [58] * draw.randint(3, 4)
    rain_mm = [round(mm / per_day, 1) for mm in rain_mm for _ in range(per_day)]
    days, kept_days = len(rain_mm) // per_day, draw.randint(1, 3)
    write_at(station, table(rain_mm), days)
    station.cycle(days, 0.5)
    level, keys, name = Level.named(station.site()["level"]), {}, "main"
    assert level >= Level.WATCH
    write_at(station, table(rain_mm[-kept_days * per_day :], days - kept_days), days, 0.1)
    for step in range(6):
        for key in draw.sample(sorted(EDITS), 2):
            keys[key] = draw.choice([*EDITS[key], None, None])
        name = draw.choice([name, name, f"gauge{step}"])
        text = "\n".join(f"{key} = {value}" for key, value in keys.items() if value)
        set_gauge(station, text, draw.choice([PATH, PATH, 'path = "main.csv"']), name=name)
        heard = station.cycle(days, 0.6 + step / 100)
        assert sum(stored_mm(station, name).values()) == pytest.approx(sum(rain_mm)), text
        assert Level.named(station.site()["level"]) >= level, text
        assert not any("Stand-down" in subject or "late" in subject for subject in heard), text
        level = Level.named(station.site()["level"])
