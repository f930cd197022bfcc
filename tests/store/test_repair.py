"""Damage to a cache in the database stops nothing, and damage to a record is reported."""

import os

import pytest

from tests.support.damage import database_of, query, zero_root_page
from tests.support.station import ONE_SITE, hourly_csv

WARNING = "Landslide WARNING: The Slope"
CACHES = ["packs", "spare_packs", "packs_by_time", "problems"]
INDEXES = ["sqlite_autoindex_sources_1", "sqlite_autoindex_documents_1", "deliveries_waiting"]


@pytest.mark.parametrize("restarting", [False, True])
@pytest.mark.parametrize("name", [*CACHES, *INDEXES, "places_worst_first", "places_by_message"])
def test_a_zeroed_page_of_a_cache_or_an_index_is_found_and_rebuilt(station, name, restarting):
    station.rain([0])
    station.cycle(1)
    zero_root_page(database_of(station), name)
    assert "a cache or an index is damaged" in station.command("check", expect=2).err
    if restarting:
        station.restart()
    station.rain([0, 70])
    assert station.cycle(2) == [WARNING]
    station.service.upkeep.inspect_if_due()
    assert query(database_of(station), "PRAGMA integrity_check") == [("ok",)]
    assert "no damage" in station.command("check").out


def stormy_pack(station):
    """Under a warning, damage a copy of the newest pack by calling the result with its table."""
    station.write("main.csv", hourly_csv([0] * 720 + [10] * 20, -30))
    assert station.cycle(0, 20.5) == [WARNING]

    def damage(table, change="readings = zeroblob(length(readings))"):
        query(database_of(station), f"UPDATE {table} SET {change} WHERE id < 0")

    return damage


@pytest.mark.parametrize("table", ["packs", "spare_packs"])
@pytest.mark.parametrize(
    "change", ["readings = zeroblob(length(readings))", "origins = 7", "last_end_s = 0"]
)
def test_damage_that_sqlite_cannot_see_loses_nothing_and_is_mended(station, table, change):
    damage = stormy_pack(station)
    exported = station.command("export", "readings").out
    damage(table, change)
    assert query(database_of(station), "PRAGMA integrity_check") == [("ok",)]
    assert f"damaged, in {table}" in station.command("check", expect=2).err
    assert station.command("export", "readings").out == exported
    assert station.cycle(0, 20.6) == []
    assert station.state() == ("warning", "ok")
    assert station.site()["indicators"]["cr1"] == 200
    station.now_s += 300
    station.service.upkeep.inspect_if_due()
    assert "no damage" in station.command("check").out


def test_packs_emptied_under_the_running_service_are_filled_again(station):
    stormy_pack(station)
    query(database_of(station), "DELETE FROM packs")
    station.restart()
    assert station.cycle(0, 20.6) == []
    assert station.state() == ("warning", "ok")


def test_readings_lost_in_both_copies_are_never_taken_for_dry_weather(station):
    damage = stormy_pack(station)
    damage("packs")
    damage("spare_packs")
    lost = "in the readings of main, and cannot be rebuilt"
    assert lost in station.command("check", expect=2).err
    assert "Keep your last backup" in station.command("backup", station.folder, expect=2).err
    assert "in both copies" in station.command("export", "readings", expect=2).err
    station.write("main2.csv", hourly_csv([0] * 100, 1))
    station.restart()
    assert not any("Stand" in subject for subject in station.cycle(5, 5))
    assert station.state() == ("warning", "blind")
    assert lost in station.command("status").out
    assert query(database_of(station), "SELECT count(*) FROM packs") == [(2,)]  # new rain is kept


def test_the_loss_of_one_gauges_readings_is_told_and_harms_no_other_site(station):
    other = ONE_SITE.replace("main", "hill").replace("slope", "cut").replace("Slope", "Cut")
    station.configure(ONE_SITE + other)
    station.rain([0])
    station.rain([0], "hill.csv")
    station.cycle(1)
    for table in ("packs", "spare_packs"):
        main = "(SELECT id FROM sources WHERE name = 'main')"
        query(database_of(station), f"UPDATE {table} SET checksum = 0 WHERE source = {main}")
    station.rain([0, 0])
    station.rain([0, 70], "hill.csv")
    told = station.cycle(2)
    assert "Landslide WARNING: The Cut" in told
    assert any("The Slope" in subject for subject in told)
    assert {site["id"]: site["data"] for site in station.status()["sites"]} == {
        "slope": "blind",
        "cut": "ok",
    }


def test_the_loss_of_both_tables_of_packs_is_reported(station):
    stormy_pack(station)
    zero_root_page(database_of(station), "packs")
    zero_root_page(database_of(station), "spare_packs")
    assert "both copies of the readings" in station.command("check", expect=2).err


@pytest.mark.parametrize(
    ("free_mib", "code", "words"), [(0, 2, "its disk is full"), (50, 0, "less than 100 MiB free")]
)
def test_check_and_status_say_when_the_disk_is_filling(station, monkeypatch, free_mib, code, words):
    disk = os.statvfs_result((2**20, 2**20, 1000, free_mib, free_mib, 9, 9, 9, 0, 255))
    monkeypatch.setattr(os, "statvfs", lambda folder: disk)
    station.rain([0])
    station.cycle(1)
    outcome = station.command("check", expect=code)
    assert words in outcome.out + outcome.err
    assert words in station.command("status").out
