import json
import re
from functools import cache

import pytest

from tests.support.commands import warnd
from tests.support.mailserver import read_email, text_of
from warnd.cli.demo.season import END_S
from warnd.core import times
from warnd.ingest.settings import load_settings
from warnd.service.actions.inquiry import inquire
from warnd.service.actions.parsing import parse_instant
from warnd.service.sites.watchlist import build_watchlist
from warnd.store.database import Store


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    warnd("demo", "--out", folder)
    return folder


def emails_of(demo):
    return [read_email(path) for path in sorted((demo / "emails").glob("*.eml"))]


def test_the_demo_tells_a_whole_storm_through_every_feed(demo):
    emails = emails_of(demo)
    story = [(m["X-Warnd-Kind"], m["X-Warnd-Level"]) for m in emails if m["To"].startswith("duty")]
    acts = [("outlook", "warning"), ("alert", "watch"), ("alert", "warning"), ("blind", "warning")]
    acts += [("recovered", "warning"), ("stand_down", "normal")]
    assert sorted(acts, key=story.index) == acts
    everything = "".join(map(text_of, emails))
    for words in ("A fallback source stood in", "scaled by", "SMAP L4", "Open-Meteo", "synthetic"):
        assert words in everything
    results = json.loads((demo / "results.json").read_text())
    assert (results["sites"], results["landslides"]["scored"]) == (9, 2)
    assert results["rules"][0]["outlooks"] and (demo / "report.html").exists()


def millimetres_in(text):
    return {float(figure) for figure in re.findall(r"(\d+(?:\.\d+)?)\smm", text)}


def test_at_the_minute_of_every_mail_explain_gives_its_level_and_its_figures(demo):
    settings = load_settings(demo / "warnd.toml")
    watchlist, zone = build_watchlist(settings), settings.timezone
    with Store(settings.state_dir, read_only=True) as store:

        @cache
        def explained(place, minute):
            inquiry = inquire(store, watchlist, place, parse_instant(minute, zone), END_S + 60)
            text = inquiry.as_text()
            # Not the figures of other moments, which could agree by chance.
            told = "".join(re.findall(f"(?m)^{minute}.*", text))
            return inquiry, millimetres_in(text.partition("Day by day")[0] + told)

        for email in emails_of(demo):
            at_s, kind = int(email["Date"].datetime.timestamp()), email["X-Warnd-Kind"]
            minute, subject = f"{times.local(at_s, zone):%Y-%m-%d %H:%M}", email["Subject"]
            text, places = text_of(email), settings.sites | settings.zones
            unexplained = millimetres_in(text)
            if kind != "digest":  # which is of no one place
                unexplained.add(email["X-Warnd-Level"])
            for place in sorted(places, key=lambda place: places[place].name not in text):
                if not unexplained:
                    break
                inquiry, figures = explained(place, minute)
                unexplained -= figures
                assert inquiry.service_running
                if (at_s, subject) in ((m.at_s, m.subject) for m in inquiry.timeline.messages):
                    outlook = kind == "outlook" and inquiry.decision.outlook
                    unexplained.discard((outlook or inquiry).level)
            assert not unexplained, (minute, subject)


def test_the_demo_overwrites_no_one_elses_folder(tmp_path):
    (tmp_path / "warnd.toml").write_text("mine")
    assert "holds other files" in warnd("demo", "--out", tmp_path, expect=2).err
    assert (tmp_path / "warnd.toml").read_text() == "mine"
