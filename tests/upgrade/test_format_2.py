"""The upgrade of a database of format 1 loses nothing, whatever gets in its way."""

import multiprocessing
import os
import random
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from unittest.mock import patch

import numpy as np
import pytest

from tests.support.damage import database_of, overwrite, query
from tests.upgrade.release import unpack_release
from warnd.core.errors import InputError
from warnd.core.times import wall_clock
from warnd.service.health.startup import guarded
from warnd.store import database, upgrade
from warnd.store.database import PAGE_BYTES, Store
from warnd.store.forecasts import load_forecasts
from warnd.store.outbox import load_message

HOLD_LOCK = """import sys, pathlib
from warnd.service.health.lock import sole_instance
with sole_instance(pathlib.Path(sys.argv[1])):
    print(flush=True)
    sys.stdin.read()"""


@pytest.fixture
def old(station):
    """The database of 0.1.0."""
    unpack_release(station.folder)
    return database_of(station)


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return sorted(connection.iterdump())


def upgrade_until_killed(state_dir, steps_to_live):
    """Dies as SQLite takes its Nth step of ten instructions, even within a statement."""

    def count():
        nonlocal steps_to_live
        if (steps_to_live := steps_to_live - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    def connect(*arguments, connect=sqlite3.connect, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA cache_size = 4")  # so that unfinished work reaches the disk
        connection.set_progress_handler(count, 10)
        return connection

    with patch.object(sqlite3, "connect", connect), Store(state_dir):
        return -steps_to_live


def test_a_kill_at_any_point_leaves_the_old_format_or_the_new_one_whole(old, tmp_path):
    calm = shutil.copytree(old.parent, tmp_path / "calm")
    steps = upgrade_until_killed(calm, 0)
    whole = {1: dump(old), 2: dump(calm / old.name)}
    context, chance, formats = multiprocessing.get_context("forkserver"), random.Random(1), set()
    context.set_forkserver_preload(["tests.support.warm"])
    for part in range(8):
        state = shutil.copytree(old.parent, tmp_path / f"killed {part}")
        step = 1 + int((part + chance.random()) / 8 * steps)
        child = context.Process(target=upgrade_until_killed, args=(state, step))
        child.start()
        child.join()
        assert child.exitcode == -signal.SIGKILL
        [(version,)] = query(state / old.name, "PRAGMA user_version")
        assert dump(state / old.name) == whole[version]
        formats.add(version)
        with Store(state) as store:
            store.compact()
            assert store.value("PRAGMA page_size") == PAGE_BYTES
            assert store.value("PRAGMA journal_mode") == "wal"
        assert dump(state / old.name) == whole[2]
    assert formats == {1, 2}


def test_the_readings_keep_their_order_however_they_are_batched(station, old, monkeypatch):
    whole = station.command("export", "readings").out
    monkeypatch.setattr(upgrade, "_ROWS_AT_ONCE", 7)
    assert station.command("export", "readings").out == whole


def test_messages_attachments_and_ensembles_come_through_byte_for_byte(old):
    amounts = zlib.compress(np.array([[0, 60], [60, 120], [0, 300], [200, 700]], "<i4").tobytes())
    query(old, "CREATE TABLE attachments (message, name, content)")
    query(old, "INSERT INTO attachments VALUES (2, 'a.csv', ?)", zlib.compress(b"site\n"))
    columns = "id INTEGER PRIMARY KEY, source, last_end_s, issued_s, known_s, periods, amounts"
    query(old, f"CREATE TABLE forecasts ({columns})")
    query(old, "INSERT INTO forecasts VALUES (1, 's', 1120, 1000, 1001, 2, ?)", amounts)
    sent = query(old, "SELECT id, subject, text, html, image, link FROM messages")
    with Store(old.parent) as store:
        assert [(n, *load_message(store, n)[4:9]) for n, *_ in sent] == sent
        assert load_message(store, 2).attachments == (("a.csv", b"site\n"),)
        [issue] = load_forecasts(store, "s", 0)
    assert issue.end_s.tolist() == [1060, 1120] and issue.rain_um.tolist() == [[0, 300], [200, 700]]


def test_commands_that_only_read_leave_it_for_the_older_warnd(station, old):
    before = dump(old)
    station.command("status")
    station.command("backup", station.folder / "copy.db")
    assert dump(old) == before
    assert query(station.folder / "copy.db", "PRAGMA user_version") == [(2,)]
    with patch.object(database, "_LARGEST_READ_AS_COPY_BYTES", 0):
        assert "Restart the service" in station.command("status", expect=2).err
        station.command("backup", station.folder / "another.db")


def test_without_room_it_is_refused_and_left_as_it_was(station, old, monkeypatch):
    before, disk = dump(old), os.statvfs_result((2**20, 2**20, 1000, 3, 3, 9, 9, 9, 0, 255))
    monkeypatch.setattr(os, "statvfs", lambda folder: disk)
    assert "the disk has 3 MiB free" in station.command("ingest", expect=2).err
    assert dump(old) == before


def test_it_is_not_upgraded_under_an_older_service(old):
    words, pipe = [sys.executable, "-c", HOLD_LOCK, old.parent], subprocess.PIPE
    with subprocess.Popen(words, stdin=pipe, stdout=pipe) as service:
        service.stdout.readline()
        with pytest.raises(InputError, match=f"process {service.pid}"):
            Store(old.parent)
    assert query(old, "PRAGMA user_version") == [(1,)]


def zero_root(old, name):
    [(page,)] = query(old, "SELECT rootpage FROM sqlite_master WHERE name = ?", name)
    overwrite(old, (page - 1) * 16_384, bytes(16_384))


@pytest.mark.parametrize("name", ["packed_readings", "arrivals_by_origin", "messages_by_recipient"])
def test_damage_to_a_cache_or_an_index_does_not_stop_it(station, old, name):
    exported = station.command("export", "readings").out
    zero_root(old, name)
    with Store(old.parent):
        assert station.command("export", "readings").out == exported
    assert query(old, "PRAGMA integrity_check") == [("ok",)]


def test_damage_to_the_readings_stops_it_and_changes_nothing(old):
    zero_root(old, "readings")
    before = old.read_bytes()
    with pytest.raises(InputError, match="restore a backup"):
        Store(old.parent)
    assert old.read_bytes() == before


def test_systemd_is_asked_to_wait_for_it(station, old, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("")
        systemd.settimeout(30)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{systemd.getsockname()[1:].decode()}")
        heard = []
        monkeypatch.setattr(database, "_require_room", lambda _: heard.append(systemd.recv(999)))
        with guarded(station.config, True, wall_clock):
            assert heard[0].startswith(b"EXTEND_TIMEOUT_USEC=")
    assert query(old, "PRAGMA user_version") == [(2,)]


def test_another_reader_does_not_hold_it_up(old):
    with closing(sqlite3.connect(old)) as other:
        other.execute("SELECT * FROM places").fetchall()
        with Store(old.parent) as store:
            assert store.version() == 2
