import csv
import io
import os
import sqlite3
import time
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.support.station import ONE_SITE, at, daily_csv
from warnd.ingest.gauges import reader
from warnd.service.backfill import load_history


def stored(station):
    return list(csv.DictReader(io.StringIO(station.command("export", "readings").out)))


def cr1(station):
    return station.site()["indicators"]["cr1"]


def test_readings_keep_their_source_and_arrival_and_corrections_are_added(station):
    station.write("main.csv", daily_csv([0.254]))
    station.cycle(1)
    station.write("main.csv", daily_csv([25.4]))
    station.cycle(1, 9)
    assert [(r["source"], r["start"], r["value"], r["arrived"]) for r in stored(station)] == [
        ("main", "2024-03-01T00:00:00Z", "0.254", "2024-03-02T08:00:00Z"),
        ("main", "2024-03-01T00:00:00Z", "25.4", "2024-03-02T09:00:00Z"),
    ]


def test_reading_the_same_rain_again_changes_nothing(station):
    station.rain([1, 2, 3])
    station.cycle(3)
    before = stored(station)
    station.rain([1, 2, 3])
    station.rain([1, 2, 3], "main_copy.csv")
    station.cycle(3, 9)
    assert stored(station) == before


def test_an_unchanged_file_is_not_parsed_again_even_if_broken(station, monkeypatch):
    station.rain([1])
    station.write("main_bad.csv", "what,is\nthis,file\n")
    station.cycle(1)
    parsed = []
    monkeypatch.setattr(reader, "parse_gauge", lambda *arguments: parsed.append(arguments))
    station.restart()
    station.cycle(1, 9)
    assert parsed == [] and len(station.status()["problems"]) == 1


def test_a_growing_file_does_not_undo_another_files_correction(station):
    station.rain([70])
    station.cycle(1)
    station.write("main_fix.csv", daily_csv([7]))
    station.cycle(1, 9)
    station.rain([70, 1])
    station.cycle(2)
    assert station.site()["indicators"]["cr14"] == 8


def test_a_broken_file_harms_no_other_and_is_read_once_mended(station):
    station.rain([0])
    (station.folder / "main_new.csv").write_bytes(b"\x00\xff\xfe\x89PNG")
    station.cycle(1)
    assert station.state() == ("normal", "ok")
    assert "main_new.csv" in station.command("ingest", expect=2).err
    station.write("main_new.csv", daily_csv([70], 1))
    assert station.cycle(2) == ["Landslide WARNING: The Slope"]
    assert station.status()["problems"] == []


def test_a_half_written_last_line_ends_no_warning(station):
    station.rain([70])
    station.cycle(1)
    half = (station.folder / "main.csv").read_text() + "2024-03-02,6"
    station.write("main.csv", half)
    station.cycle(2)
    assert (station.site()["level"], cr1(station)) == ("warning", 70)
    os.utime(station.folder / "main.csv", (time.time() - 60,) * 2)
    station.cycle(2, 9)
    assert (station.site()["level"], cr1(station)) == ("normal", 6)


def test_a_copy_that_broke_off_for_good_cuts_no_reading_short(station):
    station.rain([120.5])
    station.cycle(1)
    station.write("main.csv", (station.folder / "main.csv").read_text().removesuffix("0.5\n"))
    os.utime(station.folder / "main.csv", (time.time() - 60,) * 2)
    assert (station.cycle(1, 9), station.cycle(1, 10), cr1(station)) == ([], [], 120.5)


def test_rows_filled_in_ahead_of_time_are_no_evidence(station):
    for day in (1, 5):
        station.rain([69 + day] + [0] * 20)
        os.utime(station.folder / "main.csv", (day, day))
        station.cycle(day)
    assert station.state() == ("warning", "blind")
    assert any("future" in problem["text"] for problem in station.status()["problems"])


def test_mending_a_setting_withdraws_what_was_misread(station):
    station.write("main.csv", "date,rain_mm\n02/03/2024,70\n")
    for order in ("mdy", "dmy"):
        station.configure(
            ONE_SITE.replace("[sites", f'date_order = "{order}"\nstep = "1d"\n[sites')
        )
        station.cycle(2)
    assert [(r["start"][:10], r["quality"]) for r in stored(station)] == [
        ("2024-02-03", "good"),
        ("2024-02-03", "missing"),
        ("2024-03-02", "good"),
    ]


def test_a_gauge_at_a_url_is_read_but_not_its_half_written_row_and_its_key_is_not_kept(station):
    station.rain([70], "served.csv")
    handler = partial(SimpleHTTPRequestHandler, directory=station.folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}/served.csv?key=hush"
        station.configure(ONE_SITE.replace('path = "main*.csv"', f'url = "{url}"'))
        heard = station.cycle(1)
        station.write("served.csv", (station.folder / "served.csv").read_text() + "2024-03-02,6")
        os.utime(station.folder / "served.csv", (time.time() + 5,) * 2)
        heard += station.cycle(2, 0)
        server.shutdown()
    assert heard == ["Landslide WARNING: The Slope", "Reminder, WARNING stands: The Slope"]
    assert b"hush" not in (station.folder / "state" / "warnd.db").read_bytes()
    assert "hush" not in station.command("export", "readings").out  # origins are compressed


def test_the_packs_are_rebuilt_from_their_spare_copies(station):
    station.rain([3] * 600 + [70])
    station.cycle(601)
    before = station.replay()
    with closing(sqlite3.connect(station.folder / "state" / "warnd.db")) as db, db:
        db.execute("DELETE FROM packs")
    station.restart()
    assert station.cycle(601, 9) == []
    assert station.replay() == before


def test_a_backup_restores_to_a_service_that_carries_on(station):
    station.rain([70])
    station.cycle(1)
    station.command("backup", station.folder / "restored" / "warnd.db")
    station.configure(top='state_dir = "restored"')
    station.rain([70, 0])
    assert station.cycle(2) == ["Stand-down to normal: The Slope"]
    kinds = [line.split(",")[3] for line in station.command("export", "decisions").out.splitlines()]
    assert kinds == ["kind", "alert", "stand_down"]


def test_a_database_of_a_newer_format_is_refused(station):
    station.cycle(0)
    with closing(sqlite3.connect(station.folder / "state" / "warnd.db")) as db:
        db.execute("PRAGMA user_version = 99")
    assert "Upgrade warnd" in station.command("run", "--once", expect=2).err


@pytest.mark.parametrize("spoiled", ["95*", 9500, ""])
def test_a_spoiled_cell_ends_no_warning(station, spoiled):
    station.rain([95])
    station.cycle(1)
    station.rain([spoiled])
    assert (station.cycle(1, 9), cr1(station)) == ([], 95)


def test_a_file_of_corrections_can_restore_a_value(station):
    station.write("main_fix.csv", daily_csv([1], -5))
    for rain_mm in (70, 7):
        station.rain([rain_mm])
        station.cycle(1)
    station.write("main_fix.csv", daily_csv([1, None, None, None, None, 70], -5))
    assert station.cycle(1, 9) == ["Landslide WARNING: The Slope"]


def test_an_older_copy_does_not_override_a_newer_file(station):
    station.rain([80])
    station.cycle(1)
    station.rain([8], "main_copy.csv")
    os.utime(station.folder / "main_copy.csv", (time.time() - 7_200,) * 2)
    assert (station.cycle(1, 9), cr1(station)) == ([], 80)


def test_late_rows_keep_their_arrival_when_ingest_reads_them(station):
    station.rain([0])
    station.cycle(1)
    station.rain([0, 100, 0, 0])
    list(load_history(station.service.watchlist, 0, clock=lambda: at(4, 7)))
    assert station.cycle(4) == ["Seen late, warning level on 2 Mar 2024: The Slope"]


def test_a_last_row_with_last_years_date_is_pointed_out(station):
    station.write("main.csv", daily_csv([0] * 5) + "2023-03-06,95\n")
    station.cycle(6)
    assert "line 7: this last row is dated long before" in station.status()["problems"][0]["text"]
