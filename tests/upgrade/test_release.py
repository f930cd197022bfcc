"""A state folder, packs and a model made by release 0.1.0 (commit a52b0c4) still open whole.

make_fixture.py tells their story. It ends at 07:36 on day 1, in a storm.
"""

import csv
import re

import pytest

from tests.support.commands import warnd
from tests.support.console import Visitor, give_login
from tests.support.damage import database_of, query
from tests.support.station import at, hourly_csv, read_rows
from tests.upgrade.release import unpack_release

MADE_IN = "/srv/warnd"
LEVELS = dict.fromkeys(["road", "slope", "works", "cut", "local", "trees"], "warning")
LEVELS["bank"] = "watch"


@pytest.fixture(params=["in place", "moved"])
def upgraded(station, request):
    unpack_release(station.folder)
    settings = station.config.read_text()
    station.config.write_text(re.sub(r"port = \d+", f"port = {station.mail.port}", settings))
    if request.param == "in place":
        for table, column in ("receipts", "key"), ("arrivals", "origin"):
            sql = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
            query(database_of(station), sql, MADE_IN, str(station.folder))
    station.now_s = at(1, 7.6)
    return station


def places(station):
    status = station.status()
    return {place["id"]: place for place in status["sites"] + status["zones"]}


def exported(station, table, columns):
    rows = csv.DictReader(station.command("export", table).out.splitlines())
    return [{column: row[column] for column in columns} for row in rows]


def test_everything_stored_can_be_read_before_the_service_has_run(upgraded):
    assert {key: place["level"] for key, place in places(upgraded).items()} == LEVELS
    for table in ("readings", "decisions", "messages"):
        before = read_rows(upgraded.folder / f"{table}.export")
        columns = before[0].keys() - {"origin"}
        assert exported(upgraded, table, columns) == [{c: r[c] for c in columns} for r in before]
    assert "no damage" in upgraded.command("check").out
    assert "typed as 62" in upgraded.command("explain", "bank", "--at", "2024-03-02 07:40").out
    assert "WARNING" in upgraded.command("explain", "local", "--at", "2024-03-02 07:40").out.upper()
    upgraded.write("days.csv", "cr1\n54\n56\n")
    scores = warnd("score", upgraded.folder / "forest.h5", upgraded.folder / "days.csv").out
    assert [float(line) for line in scores.splitlines()[1:]] == [0, 1]


def test_the_service_carries_on_and_sends_only_what_was_owed(upgraded):
    upgraded.mail.answers["gone@example.org"] = "550 5.1.1 No such user"
    readings = upgraded.command("export", "readings").out
    for hour in (7.7, 7.8):
        upgraded.run_at(at(1, hour))
    sent = [(message["To"], message["Subject"]) for message in upgraded.mail.take(digests=True)]
    # That a standing warning is refused is news, which 0.1.0 kept for the digest.
    refusal = "Not delivered: a warning has not reached gone@example.org"
    assert [pair for pair in sent if pair[1] != refusal] == [
        ("late@example.org", "Landslide WARNING: cut")
    ]
    assert upgraded.command("export", "readings").out == readings

    now = places(upgraded)
    assert {key: (p["level"], p["data"]) for key, p in now.items()} == {
        key: (level, "ok") for key, level in LEVELS.items()
    }
    assert now["slope"]["acknowledged"]["who"] == "Aini" and not now["cut"]["acknowledged"]
    assert now["works"]["silence"]["why"] == "gauge serviced"
    assert now["bank"]["override"]["why"] == "new cracks"
    assert [now[key]["indicators"]["cr1"] for key in ("bank", "cut", "slope")] == [6.2, 70, 150]
    assert now["trees"]["indicators"]["forest"] == 1

    give_login(upgraded)
    visitor = Visitor(upgraded)
    visitor.log_in()
    for path in ("/", "/sites/slope", "/sites/road", "/health", "/log"):
        visitor.read(path)
    visitor.submit(f"/ack/{(upgraded.folder / 'token.txt').read_text()}")
    upgraded.run_at(at(1, 7.9))
    assert places(upgraded)["cut"]["acknowledged"]


@pytest.mark.parametrize(("later_mm", "told"), [(0, 0), (45, 1)])
def test_a_warning_shown_by_calendar_days_is_worse_only_for_more_rain(station, later_mm, told):
    """0.1.0 kept no baseline, and showed 20 mm of a storm of 80 that crossed midnight."""
    rain_mm = [0] * 47 + [60, 20]
    station.write("main.csv", hourly_csv(rain_mm))
    assert station.cycle(2, 1.5) == ["Landslide WARNING: The Slope"]
    database = database_of(station)
    query(database, "DELETE FROM receipts WHERE feed = 'told of places'")
    query(database, "UPDATE decisions SET report = replace(report, ':80.0', ':20.0')")
    station.restart()
    station.write("main.csv", hourly_csv([*rain_mm, later_mm]))
    assert station.cycle(2, 2.5) == ["Landslide WARNING: The Slope (worse)"] * told
