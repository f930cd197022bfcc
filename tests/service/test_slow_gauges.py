"""A gauge whose file is slow to read, or hangs, holds up no other and misleads no site."""

from contextlib import contextmanager
from threading import Event

import pytest

from tests.support.station import ONE_SITE, at
from warnd.ingest.feeds.gauges import files, turns

OTHER = """
[gauges.{0}]
path = "{0}*.csv"
[sites.{0}]
rain = ["{0}"]
rules = "ft185"
notify = ["duty"]
"""


@pytest.fixture
def hanging(station, monkeypatch):
    """Makes the files whose names begin so hang when they are read, as on a dead share."""
    monkeypatch.setattr(turns, "PATIENCE_S", 0.2)
    read_content, held = files.read_content, []

    @contextmanager
    def hanging(start):
        answers = Event()

        def read(path):
            if path.name.startswith(start):
                held.append(path.name)
                answers.wait(60)
            return read_content(path)

        monkeypatch.setattr(files, "read_content", read)
        try:
            yield held
        finally:
            answers.set()
            assert station.service._running.wait(60)

    return hanging


def step(station, day, hour=8.0):
    """Pull and score as the daemon does, once the pull asks for a cycle."""
    station.now_s, service, asked = at(day, hour), station.service, Event()
    service.request_cycle = asked.set
    service.start_pull(service.files)
    assert asked.wait(30) and service._running.wait(30, only=service.files.name)
    service.score_and_send()
    service.courier.wait(30)
    return station.mail.subjects()


def problems(station):
    return {problem["subject"]: problem["text"] for problem in station.status()["problems"]}


@pytest.mark.parametrize("order", [1, -1])
def test_a_warning_does_not_wait_for_another_gauge_whose_site_does_not_go_blind(
    station, hanging, monkeypatch, order
):
    station.configure("".join([ONE_SITE, OTHER.format("far")][::order]))
    station.rain([0]), station.rain([0], "far.csv")
    station.cycle(1)
    station.rain([0, 0, 0, 70]), station.rain([0, 0, 0, 80], "far.csv")
    with hanging("far") as held:
        assert step(station, 4) == ["Landslide WARNING: The Slope"]
        assert "source far" not in problems(station)
        monkeypatch.setattr(turns, "HUNG_AFTER_S", 0)
        assert "far" in " ".join(step(station, 4, 8.1))
        assert "have not answered for 5 min" in problems(station)["gauge far"]
        assert held == ["far.csv"]  # one thread, however many pulls
    assert "Landslide WARNING: far" in step(station, 4, 8.2)
    assert "gauge far" not in problems(station)


def test_a_site_does_not_fall_on_its_fallback_while_its_own_file_is_being_read(station, hanging):
    spare = '[gauges.spare]\npath = "spare.csv"\n'
    station.configure(spare + ONE_SITE.replace('["main"]', '["main", "spare"]'))
    station.rain([80]), station.rain([5], "spare.csv")
    station.cycle(1)
    station.rain([80, 5, 5, 5, 90]), station.rain([5] * 5, "spare.csv")
    with hanging("main"):
        step(station, 5, 5.5)
        assert station.state()[0] == "warning"


def test_a_dead_share_takes_four_threads_however_many_gauges_it_holds(
    station, hanging, monkeypatch
):
    monkeypatch.setattr(files, "share_of", lambda path: "/nas" * path.name.startswith("far"))
    station.configure("".join(OTHER.format(f"far{n}") for n in range(7)) + ONE_SITE)
    for name in (*(f"far{n}" for n in range(7)), "main"):
        station.rain([70], f"{name}.csv")
    with hanging("far") as held:
        assert step(station, 1) == ["Landslide WARNING: The Slope"]
        assert len(held) == 4
    station.cycle(1, 8.1)
    assert {site["level"] for site in station.status()["sites"]} == {"warning"}


def test_a_first_load_that_is_overtaken_is_still_all_history(station, hanging):
    station.configure(ONE_SITE + OTHER.format("far"))
    station.rain([0] * 20)
    station.rain([0], "far.csv")
    station.rain([0, 90, *[0] * 18], "far2.csv")
    with hanging("far2"):
        assert step(station, 20) == []
    assert station.cycle(20, 8.1) == []
