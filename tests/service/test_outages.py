"""When warnd cannot score for five minutes, people hear of it: once, hourly, and when it ends."""

import os
import shutil
import sqlite3
from contextlib import closing, contextmanager, suppress

import pytest

from tests.support.damage import database_of, no_file_can_grow, zero_root_page
from tests.support.mailserver import text_of
from tests.support.receiver import Receiver
from tests.support.station import ONE_SITE, at
from warnd.core import times
from warnd.ingest.settings import load_settings
from warnd.service.health.alarm import Alarm
from warnd.service.health.lock import sole_instance
from warnd.service.runner import Service, load_checked
from warnd.store import database, marks

DOWN = "warnd is NOT WORKING: no landslide alerts can be issued"
UP, WARNING = "warnd is working again", "Landslide WARNING: The Slope"
START_S = at(2)


@pytest.fixture(autouse=True)
def scored_once(station, monkeypatch, tmp_path_factory):
    monkeypatch.setattr(times, "wall_clock", lambda: station.now_s)
    monkeypatch.setattr(marks, "_SHARED_MEMORY", tmp_path_factory.mktemp("memory"))
    monkeypatch.delenv("NOTIFY_SOCKET", raising=False)
    station.rain([0])
    assert run(station, 0, expect=0) == []
    station.rain([0, 70])


def run(station, minute, words="run --once", expect=2):
    """A new start, as from cron or systemd. Gives the subjects that arrived."""
    station.now_s = START_S + int(minute * 60)
    station.command(*words.split(), expect=expect)
    return station.mail.subjects()


@contextmanager
def restored_afterwards(path):
    sound = path.read_bytes()
    yield path
    path.write_bytes(sound)


@contextmanager
def not_a_database(station):
    with restored_afterwards(database_of(station)) as path:
        path.write_bytes(b"garbage " * 1000)
        yield "file is not a database"


@contextmanager
def damaged_places(station):
    with restored_afterwards(database_of(station)) as path:
        zero_root_page(path, "places")
        yield "restore a backup"


@contextmanager
def readings_cannot_be_stored(station):
    """Cycles still commit."""
    with restored_afterwards(database_of(station)) as path:
        zero_root_page(path, "last_arrival")
        yield "restore a backup"


@contextmanager
def locked(station):
    other = sqlite3.connect(database_of(station), isolation_level=None)
    with closing(other), pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "LOCK_WAIT_S", 0.01)
        other.execute("BEGIN IMMEDIATE")
        yield "database is locked"


@contextmanager
def full_disk(station):
    with no_file_can_grow():
        yield "the disk"


@contextmanager
def broken_settings(station):
    with restored_afterwards(station.config) as path:
        path.write_text("nonsense [")
        yield "not valid TOML"


@contextmanager
def missing_pack(station):
    with restored_afterwards(station.config) as path:
        path.write_text(path.read_text().replace("ft185", "gone.toml"))
        yield "gone.toml"


@contextmanager
def crashing_cycle(station):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnd.service.cycle.Scorer.score", lambda *_: 1 / 0)
        patch.setattr(station, "command", _ignoring(ZeroDivisionError, station.command))
        yield "unexpected ZeroDivisionError"


def _ignoring(error, command):
    def call(*words, **options):
        with suppress(error):
            command(*words, **options)

    return call


FAULTS = [not_a_database, damaged_places, readings_cannot_be_stored, locked, full_disk]


@pytest.mark.parametrize("fault", [*FAULTS, broken_settings, missing_pack, crashing_cycle])
def test_a_failure_is_told_after_five_minutes_and_so_is_its_end(station, fault):
    with fault(station) as cause:
        assert run(station, 4.9) == []
        station.now_s = START_S + 300
        station.command("run", "--once", expect=2)
        [notice] = station.mail.take()
        assert notice["Subject"] == DOWN and notice["X-Warnd-Level"] == "unknown"
        assert cause in text_of(notice) and "08:00 UTC, 5 min ago" in text_of(notice)
        assert run(station, 6) == []
    assert sorted(run(station, 7, expect=0)) == [WARNING, UP]
    assert run(station, 8, expect=0) == []


def test_a_full_disk_is_told_though_cycles_still_commit(station, monkeypatch):
    no_room = os.statvfs_result((4096, 4096, 1000, 0, 0, 9, 9, 9, 0, 255))
    monkeypatch.setattr(os, "statvfs", lambda folder: no_room)
    assert run(station, 4, expect=0) == [WARNING]
    assert run(station, 5, expect=0) == [DOWN]


def test_every_channel_is_told_though_no_file_can_be_written(station):
    with Receiver() as receiver:
        station.write("hook", f"{receiver.url}/hook")
        station.write("sms", f"json://{receiver.host}/sms")
        station.configure(
            f'{ONE_SITE}[recipients.phone]\nwebhook = "hook"\napprise = "sms"\n'
            'min_level = "warning"\n[webhooks.hook]\nurl = { file = "hook" }\n'
            '[apprise.sms]\nurl = { file = "sms" }\n',
            top="network.no_proxy = ['127.0.0.1']",
        )
        with full_disk(station):
            assert run(station, 5) == [DOWN]
        posts = {post.path: post.json() for post in receiver.take()}
    assert (posts["/hook"]["type"], posts["/hook"]["level"]) == ("outage", "unknown")
    assert posts["/sms"]["message"].startswith(DOWN)


def test_a_loop_of_restarts_is_no_flood(station, monkeypatch):
    monkeypatch.setenv("NOTIFY_SOCKET", str(station.folder / "systemd"))
    with not_a_database(station):
        minutes = [1, 2, 5, 5.2, 6, 64, 65, 66, 129, 130, 259, 260, 520, 879, 880]
        assert [m for m in minutes if run(station, m, "run")] == [5, 65, 130, 260, 520, 880]


def test_a_service_that_nothing_will_restart_tells_as_it_ends(station):
    with not_a_database(station):
        assert run(station, 1, "run") == [DOWN]


def test_a_start_that_fails_at_a_terminal_alarms_nobody(station, monkeypatch):
    monkeypatch.setattr("warnd.service.health.startup.sys", type("sys", (), {"stderr": Terminal}))
    with missing_pack(station):
        assert run(station, 60) == []


class Terminal:
    isatty = staticmethod(lambda: True)


def test_downtime_and_a_short_failure_are_not_told(station):
    assert run(station, 60, expect=0) == [WARNING]
    with locked(station):
        assert run(station, 61) == []
    assert run(station, 62, expect=0) == []


def test_a_state_folder_that_cannot_be_written_still_remembers_who_was_told(station):
    shutil.rmtree(station.folder / "state")
    station.write("state", "a file in its place")
    assert [run(station, minute) for minute in (1, 5, 6, 7)] == [[], [], [DOWN], []]


def test_an_address_that_refuses_is_tried_again_and_holds_up_no_other(station):
    station.configure(ONE_SITE + '[recipients.chief]\nemail = "chief@example.org"\n')
    station.mail.answers["duty@example.org"] = "550 5.4.5 Over quota"
    with not_a_database(station):
        assert run(station, 5) == [DOWN]
        station.mail.answers.clear()
        station.now_s += 60
        station.command("run", "--once", expect=2)
        assert [message["To"] for message in station.mail.take()] == ["duty@example.org"]


def test_status_does_not_pass_old_levels_for_present_ones(station):
    with locked(station):
        run(station, 1)
    text = station.command("status").out
    assert "THE SERVICE IS NOT WORKING" in text and "database is locked" in text
    assert "The Slope  was normal   stale" in text
    assert station.status()["stalled"] and "locked" in station.status()["fault"]
    run(station, 2, expect=0)
    assert station.status()["fault"] is None


def started(station, minute):
    """The alarm of a process that will never end properly."""
    station.now_s = START_S + minute * 60
    alarm = Alarm(load_settings(station.config), lambda: station.now_s)
    alarm.note_start()
    return alarm


def wait(station, alarm, seconds, each_step=lambda: None):
    for _ in range(seconds // 10):
        station.now_s += 10
        each_step()
        alarm.finish_telling()
    return station.mail.subjects()


def test_a_cycle_that_hangs_is_told(station):
    alarm = started(station, 0)
    assert wait(station, alarm, 290) == []
    assert wait(station, alarm, 10) == [DOWN]
    assert "has hung" in station.command("status").out
    alarm.note_success()
    assert wait(station, alarm, 10) == [UP]


def test_cycles_that_go_on_while_the_gauge_files_hang_are_no_sign_of_health(station):
    alarm = started(station, 0)
    service = Service(load_checked(station.config), lambda: station.now_s, alarm)
    assert wait(station, alarm, 300, service.score_and_send) == [DOWN]


def test_a_freeze_or_a_clock_step_is_no_outage_if_the_service_then_scores(station):
    alarm = started(station, 0)
    for step_s in (360, -86_400, 86_400):
        station.now_s += step_s
        assert wait(station, alarm, 60) == []
        alarm.note_success()
    station.now_s -= 86_400
    assert wait(station, alarm, 320) == [DOWN]


def test_a_process_that_is_killed_at_every_start_is_told_of_by_the_next(station):
    for minute in (1, 2, 3, 4):
        started(station, minute)
    assert station.mail.subjects() == []
    started(station, 5)
    started(station, 6)
    assert station.mail.subjects() == [DOWN]


def test_a_restart_by_the_watchdog_does_not_begin_the_five_minutes_again(station):
    started(station, 0)
    assert wait(station, started(station, 5), 90) == [DOWN]


def test_one_power_cut_is_only_downtime(station):
    started(station, 0)
    assert run(station, 60, expect=0) == [WARNING]


def test_cron_tells_of_a_frozen_run_that_keeps_the_lock(station):
    with sole_instance(station.folder / "state"):
        started(station, 1)
        assert [run(station, minute) for minute in (5, 10, 15)] == [[], [DOWN], []]
