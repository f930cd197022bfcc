"""The disk's free space, and how long it will last."""

import shutil
from types import SimpleNamespace

import pytest

from tests.support.mailserver import text_of
from tests.support.station import at
from warnd.core.languages import in_language, translated
from warnd.core.units import DAY_S
from warnd.service.health.disk import DiskSpace, disk_space, note_free_space
from warnd.store.database import Store

MB = 10**6


@pytest.fixture
def disk(monkeypatch):
    usage = SimpleNamespace(free=50_000 * MB)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    return usage


def after(folder, disk, losses_mb, days_apart=1):
    with Store(folder, durable=False) as store:
        for number, loss_mb in enumerate([0, *losses_mb]):
            disk.free -= loss_mb * MB
            for hour in 0, 1:
                note_free_space(store, number * days_apart * DAY_S + hour * 3_600)
        return disk_space(folder, store)


@pytest.mark.parametrize(
    ("losses_mb", "text"),
    [
        ([100, 100], "49.8 GB. How long it lasts is known after 3 days of running."),
        ([100, 9_800, 100], "40.0 GB. At the present rate it lasts about 400 days."),
        (
            [10] * 20 + [5_000, 4_800, -10_000],
            "50.0 GB. At the present rate it lasts about 13 years.",
        ),
        ([0] * 40 + [1_000] * 30, "20.0 GB. At the present rate it lasts about 20 days."),
        ([16_500] * 3, "0.500 GB. At the present rate it lasts under two days."),
        ([1] * 5, "50.0 GB. At the present rate it lasts over 20 years."),
        ([0, 5_000, 0, -5], "45.0 GB. It is not shrinking."),
    ],
)
def test_the_rate_is_that_of_the_usual_day(tmp_path, disk, losses_mb, text):
    assert after(tmp_path, disk, losses_mb).text == f"Free disk space: {text}"


def test_it_is_translated():
    with in_language("pt"):
        assert translated(DiskSpace(1_234_500 * MB, 2_000 * MB, 9).text) == (
            "Espaço livre em disco: 1.234,5 GB. No ritmo atual, vai durar cerca de 617 dias."
        )


def test_time_while_the_service_was_stopped_is_no_measurement(tmp_path, disk):
    assert after(tmp_path, disk, [1] * 5, days_apart=30).growth_bytes_per_day is None


def test_status_and_the_digest_give_it(station, disk):
    station.rain([0] * 5)
    assert station.status()["disk"]["days_left"] is None
    for day in range(1, 6):
        station.mail.take(digests=True)
        disk.free -= 1_000 * MB
        station.run_at(at(day))
    text = "Free disk space: 45.0 GB. At the present rate it lasts about 45 days."
    assert text in station.command("status").out
    assert station.status()["disk"] == {
        "free_bytes": 45_000 * MB,
        "growth_bytes_per_day": 1_000 * MB,
        "days_measured": 4,
        "days_left": 45,
    }
    [digest] = station.mail.take(digests=True)
    assert text in " ".join(text_of(digest).split())
