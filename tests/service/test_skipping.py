"""A service that skips sites agrees, at every cycle, with one that works out each of them afresh.

For many more synthetic histories: `python -m tests.service.test_skipping FIRST_SEED LAST_SEED`.
"""

import json
import os
import random
import sys
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pytest
import structlog

from tests.support.station import ONE_SITE, at
from warnd.alerts.wording import Writer
from warnd.core.earthquakes import Quake
from warnd.core.errors import InputError
from warnd.core.messages import Kind
from warnd.core.readings import make_readings
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S
from warnd.ingest.feeds import cells
from warnd.ingest.settings import load_settings
from warnd.service import cycle, situation
from warnd.service.actions import orders
from warnd.service.actions.acknowledging import acknowledge
from warnd.service.actions.officer import Officer
from warnd.service.sites import evaluations, schedule
from warnd.service.sites.watchlist import build_watchlist, feed_of_gauge, stored_name
from warnd.store import decisions, earthquakes, feeds
from warnd.store.database import Store
from warnd.store.feeds import mark_watched
from warnd.store.gauges import load_gauge_states
from warnd.store.readings import Arrival, add_readings

SETTINGS = """timezone = "Asia/Kolkata"
[maildir]
path = "mail"
[recipients.duty]
email = "duty@example.org"
escalate_to = "chief"
escalate_after = "20m"
[recipients.chief]
email = "chief@example.org"
[cap]
sender = "cap@example.org"
sender_name = "The Roads"
[feeds.imerg]
[feeds.smap]
[feeds.forecast]
path = "forecast.csv"
[gauges]
daily = {path = "a.csv", delay = "3h", timezone = "UTC"}
hourly = {path = "b.csv", timezone = "UTC"}
quick = {path = "c.csv", timezone = "UTC", delay = "5m", stale_after = "7h"}
spare = {path = "d.csv", timezone = "UTC"}
west = {path = "e.csv", timezone = "UTC", lat = 0, lon = -0.04}
east = {path = "f.csv", timezone = "UTC", lat = 0, lon = 0.05}
north = {path = "g.csv", timezone = "UTC", lat = 0.1, lon = 0}
[site_defaults]
rules = "rain.toml"
notify = "duty"
[sites]
plain = {rain = "daily"}
twin = {rain = "daily"}
rolling = {rain = "hourly"}
covered = {rain = ["quick", "EDITED", "imerg"], lat = 1, lon = 1}
mixed = {rain = ["daily", "hourly"]}
between = {rain = "nearby", lat = 0, lon = 0}
shaken = {rain = "daily", rules = "ground.toml", lat = 2, lon = 2}
[zones.valley]
sites = ["plain", "rolling", "between"]
notify = "chief"
"""
RAIN_RULES = 'hold_hours = 3\n[levels]\nwatch = "cr1 >= 30"\nwarning = "cr1 >= 60 or cr3 >= 150"\n'
GROUND_RULES = '[levels]\nwatch = "cr1 >= 30 or soil_root > 0.4"\nwarning = "cr1 + pgv >= 60"\n'
SATELLITE = stored_name("imerg", 1, 1)
PERIODS_S = {
    **dict.fromkeys(["daily", "spare"], DAY_S),
    **dict.fromkeys(["hourly", "west", "east", "north"], HOUR_S),
    **dict.fromkeys(["quick", SATELLITE], 30 * MINUTE_S),
}
FEEDS = ["imerg", *map(feed_of_gauge, ["daily", "hourly", "west"])]
ZONES = ["America/New_York", "UTC", "UTC", "Asia/Kathmandu"]  # of the gauges, by seed
CYCLES = 70
TWO_GAUGES = ONE_SITE + ONE_SITE.replace("main", "other").replace("slope", "other")


class Installation:
    """One database, and its service. One that is `afresh` remembers and shares nothing."""

    def __init__(self, folder, zone, afresh):
        self.folder, self.afresh, self.settings = folder, afresh, SETTINGS.replace("UTC", zone)
        folder.mkdir()
        (folder / "rain.toml").write_text(RAIN_RULES)
        (folder / "ground.toml").write_text(GROUND_RULES)
        self.configure("daily")

    def configure(self, fallback):
        (self.folder / "warnd.toml").write_text(self.settings.replace("EDITED", fallback))
        self.watchlist = build_watchlist(load_settings(self.folder / "warnd.toml"))
        self.scorer = cycle.Scorer(self.watchlist)
        with self.store() as store:
            self.scorer.keep_documents(store)

    def store(self):
        return Store(self.watchlist.settings.state_dir, durable=False)

    def run_cycle(self, store, now_s, catching_up):
        """Give all that a cycle sends, and all that anyone can then read."""
        sent, write = [], Writer.write

        def noting(writer, draft):
            message = write(writer, draft)
            sent.append((message.recipient, message.kind, message.subject, message.text))
            return message

        ids = (f"{now_s}-{len(store.column('SELECT id FROM links'))}-{n}" for n in range(99))
        with ExitStack() as patches:
            patches.enter_context(patch.object(Writer, "write", noting))
            patches.enter_context(patch("warnd.service.links.new_link_id", ids.__next__))
            if self.afresh:
                self.scorer = cycle.Scorer(self.watchlist)
                patches.enter_context(patch.object(evaluations, "_inputs_of", lambda _, s, b: s.id))
            self.scorer.score(store, now_s, catching_up)
        return {
            "messages": sent,
            "decisions": [
                d._replace(settings="") for d in decisions.decisions_after(store, 0, now_s)
            ],
            **decisions.place_states(store),
            "problems": feeds.open_problems(store),
            "gauges": load_gauge_states(store),
        }


class History:
    """Random rain, outages, corrections, forecasts, earthquakes and orders."""

    def __init__(self, seed):
        self.dice, self.now_s, self.catching_up = random.Random(seed), at(0, seed % 24), set()
        self.sent_to_s = dict.fromkeys(PERIODS_S, at(-12, 0))
        self.out_until_s = dict.fromkeys(PERIODS_S, 0)
        self.longest_step_s = self.dice.choice([HOUR_S // 2, 2 * HOUR_S, 9 * HOUR_S])
        self.mm_a_day = 5

    def move_on(self):
        dice, step_s = self.dice, self.dice.randint(1, self.longest_step_s)
        self.now_s += dice.choices([MINUTE_S, step_s, -step_s, DAY_S], [25, 72, 1, 2])[0]
        if dice.random() < 0.3:  # where most deadlines fall
            self.now_s += -self.now_s % (15 * MINUTE_S)
        if dice.random() < 0.15:
            self.mm_a_day = dice.choice([0, 0, 20, 60, 150, 400])
        if dice.random() < (0.4 if self.catching_up else 0.03):
            self.catching_up ^= {dice.choice([*self.catching_up] or FEEDS)}

    def readings(self, soil):
        dice, arriving = self.dice, {}
        for name, period_s in PERIODS_S.items():
            if dice.random() < 0.04:
                self.out_until_s[name] = self.now_s + dice.randint(0, 20 * self.longest_step_s)
            if self.now_s < self.out_until_s[name] or dice.random() < 0.5:
                continue
            ahead_s = dice.choices([0, 600, period_s, 3 * HOUR_S], [90, 3, 5, 2])[0]
            first_s = self.sent_to_s[name] - period_s * dice.choice([0] * 20 + [1, 3])
            starts_s = np.arange(first_s, self.now_s + ahead_s - period_s + 1, period_s)
            if len(starts_s):
                self.sent_to_s[name] = int(starts_s[-1]) + period_s
                starts_s = starts_s[dice.choice([0] * 8 + [len(starts_s) // 2]) :]  # a gap
                mean_um = 1_000 * self.mm_a_day * period_s / DAY_S
                rain_um = [dice.uniform(0, 2 * mean_um) for _ in starts_s]
                arriving[name] = make_readings(starts_s, period_s, rain_um)
        if dice.random() < 0.05:
            ahead_s = self.now_s // HOUR_S * HOUR_S + HOUR_S * np.arange(30)
            name = cells.table_forecast_source(dice.choice(["plain", "rolling"]))
            arriving[name] = make_readings(ahead_s, HOUR_S, dice.choice([0, 2_000, 5_000]))
        if dice.random() < 0.1:
            start_s, value = (self.now_s // HOUR_S - 4) * HOUR_S, dice.randint(200_000, 500_000)
            arriving |= dict.fromkeys(soil, make_readings([start_s], 3 * HOUR_S, value))
        return arriving

    def action(self):
        dice = self.dice
        site, length = dice.choice(["plain", "rolling", "between"]), f"{dice.randint(5, 300)}m"
        level, pgv_cm_s = dice.choice(["normal", "watch", "warning"]), dice.uniform(3, 70)
        actions = [
            lambda officer: orders.silence(officer, site, length, "works"),
            lambda officer: orders.silence(officer, "valley", length, "works"),
            lambda officer: orders.override(officer, site, level, length, "a patrol"),
            lambda officer: orders.end_override(officer, site, "a patrol"),
            lambda officer: acknowledge(officer, [site]),
            lambda officer: shake(officer.store, officer.now_s, pgv_cm_s),
        ]
        return dice.choice(actions) if dice.random() < 0.15 else lambda officer: None


def shake(store, now_s, pgv_cm_s):
    quake = Quake("synthetic", now_s, 6.5, 2, 2, 10, "")
    number = earthquakes.save_quake(store, earthquakes.StoredQuake(0, quake, "", True), [])
    earthquakes.add_revision(store, number, quake, "synthetic", now_s + 1, {"shaken": pgv_cm_s})


def compare_services(folder, seed, cycles=CYCLES):
    """Take both through one history, and count the sites scored and the kinds of message."""
    history, counts, evaluate = History(seed), Counter(), situation.evaluate_for_cycle
    zone = ZONES[seed % len(ZONES)]
    both = [Installation(folder / name, zone, name == "afresh") for name in ("skipping", "afresh")]
    soil = cells.soil_sources(both[0].watchlist.settings.feeds.smap, 2, 2).values()

    def counting(records, sites, *rest):
        counts["afresh" if one.afresh else "skipping"] += len(sites)
        return evaluate(records, sites, *rest)

    with (
        both[0].store() as first,
        both[1].store() as second,
        patch.object(schedule, "BACKSTOP_S", 10_000 * DAY_S),  # it would hide a mistake
        patch("os.statvfs", return_value=os.statvfs(folder)),  # digests give its space
        patch.object(situation, "evaluate_for_cycle", counting),
        patch.object(cycle, "charts_at", lambda *_: lambda site: None),  # they are slow to draw
    ):
        for number in range(cycles):
            history.move_on()
            now_s, arriving, action = history.now_s, history.readings(soil), history.action()
            arrived_s, seen = now_s + history.dice.choice([0] * 9 + [1]), []
            for one, store in zip(both, (first, second), strict=True):
                if number == cycles * 2 // 3 and seed % 2:
                    one.configure("spare")
                add_readings(store, Arrival("feed", f"pull {number}", arrived_s), arriving)
                mark_watched(store, "feed", now_s)
                with suppress(InputError):
                    action(Officer(store, one.watchlist, "Aini", now_s))
                seen.append(one.run_cycle(store, now_s, history.catching_up))
            for key, expected in seen[1].items():
                assert seen[0][key] == expected, f"{key}, at cycle {number} of seed {seed}"
            counts.update(kind for _, kind, *_ in seen[0]["messages"])
    return counts


@pytest.mark.parametrize("seed", [1, 2])
def test_skipping_changes_no_decision_message_or_report(tmp_path, seed):
    counts = compare_services(tmp_path, seed)
    assert counts["skipping"] < 0.9 * counts["afresh"]
    assert counts[str(Kind.ALERT)] and counts[str(Kind.STAND_DOWN)]


def written_s(station):
    """When each site's row was last written."""
    with station.service.store() as store:
        return {row.id: json.loads(row.report)["at_s"] for row in decisions.stored_states(store)}


def test_a_new_row_rewrites_only_its_own_site_and_the_others_still_look_current(station):
    station.configure(TWO_GAUGES)
    station.rain([70])
    station.rain([80], "other.csv")
    station.cycle(1, 8)
    station.cycle(1, 8.1)
    assert [(s["id"], s["rank"]) for s in station.status()["sites"]] == [("other", 1), ("slope", 2)]

    station.rain([90])
    station.cycle(1, 8.2)
    station.cycle(1, 10)  # by when the backstop has scored both
    assert written_s(station) == {"slope": at(1, 8.2), "other": at(1, 8)}
    shown = [(s["id"], s["rank"], s["at_s"]) for s in station.status()["sites"]]
    assert shown == [("slope", 1, at(1, 10)), ("other", 2, at(1, 10))]


def test_a_site_that_is_skipped_by_mistake_is_scored_within_the_hour(station, monkeypatch):
    monkeypatch.setattr(schedule, "_dependents", lambda records: {})
    monkeypatch.setattr("warnd.service.runner.LONGEST_STEP_S", DAY_S)  # no step is a freeze
    station.rain([0])
    station.cycle(1, 8.1)
    station.cycle(1, 8.2)
    station.rain([70])
    assert station.cycle(1, 8.3) == []
    assert station.cycle(1, 9.2) == ["Landslide WARNING: The Slope"]


def test_a_total_so_far_is_as_old_as_its_arrival(station):
    station.rain([4])
    station.cycle(0, 15)
    station.cycle(0, 18)
    assert station.site()["sources"][0]["newest_s"] == at(0, 15)


def test_a_cycle_that_fails_to_commit_is_made_again(station):
    station.rain([0])
    station.cycle(1, 8)
    station.rain([70])
    with patch.object(decisions, "note_cycle", side_effect=OSError), pytest.raises(OSError):
        station.cycle(1, 8.001)
    assert station.cycle(1, 8.002) == ["Landslide WARNING: The Slope"]


if __name__ == "__main__":
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    total = Counter()
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        with TemporaryDirectory() as name:
            total += compare_services(Path(name), seed, 200)
    print(dict(total))
