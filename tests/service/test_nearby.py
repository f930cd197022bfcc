"""Sites whose rain is interpolated, through the real service."""

from datetime import timedelta

import numpy as np
import pytest

from tests.support.duty import act
from tests.support.mailserver import text_of
from tests.support.station import DAY_0, at, hourly_csv
from warnd.core.levels import Level
from warnd.engine.evaluate import EvaluationInput, evaluate
from warnd.engine.series.record import TimeSpan
from warnd.service.sites.records import SiteRecords
from warnd.store.database import Store

# West and east are 5 km either side of the slope. The third is too far off to matter much.
GAUGES = {"west": (0, -0.0449), "east": (0, 0.045), "far": (0.4, 0)}
PLACES = GAUGES | {"north": (0.1, 0)}
RULES = """
hold_hours = 3
[levels]
watch = "cr1 >= 30"
warning = "cr1 >= 60 or cr3 >= 300"
"""


def set_up(station, gauges=("west", "east"), lon=0.0, keys=None):
    station.write("pack.toml", RULES)
    tables = [
        f'[gauges.{name}]\npath = "{name}.csv"\nlat = {PLACES[name][0]}\nlon = {PLACES[name][1]}\n'
        + (keys or {}).get(name, "")
        for name in gauges
    ]
    site = f'[sites.slope]\nlat = 0\nlon = {lon}\nrain = ["nearby"]\nrules = "pack.toml"\n'
    station.configure("\n".join([*tables, site, 'notify = ["duty"]']))


def days(station, **rain_mm):
    for name, own in rain_mm.items():
        station.rain(own, f"{name}.csv")


def hours(station, **rain_mm):
    for name, own in rain_mm.items():
        station.write(f"{name}.csv", hourly_csv([0] * 72 + own, -3))


def cr1(station):
    return station.site()["indicators"]["cr1"]


def test_a_site_midway_takes_the_mean_and_follows_late_corrected_and_struck_readings(station):
    set_up(station)
    days(station, west=[100], east=[])
    station.cycle(1)
    assert (cr1(station), station.site()["level"]) == (100, "warning")
    days(station, east=[40])
    station.cycle(1, 9)
    assert cr1(station) == pytest.approx(70, abs=0.1)
    days(station, east=[0])
    station.cycle(1, 10)
    assert cr1(station) == pytest.approx(50, abs=0.1)
    act(station, "correct", "west", "2024-03-01", "--strike", "--yes")
    station.cycle(1, 11)
    assert cr1(station) == 0


@pytest.mark.parametrize(("dies", "lives"), [("west", "east"), ("east", "west")])
def test_a_main_gauge_that_dies_in_a_storm_holds_the_level_for_72_hours(station, dies, lives):
    set_up(station, GAUGES)
    levels, subjects = {}, []
    for hour in (4, 9, 40, 75, 77):
        hours(station, **{dies: [40] * 4, lives: [0] * hour, "far": [0] * hour})
        subjects += station.cycle(0, hour + 0.25)
        levels[hour] = station.site()["level"]
        if hour == 9:
            assert cr1(station) > 75
        if hour == 40:
            assert station.site()["awaiting"] == dies
    assert list(levels.values()) == ["warning"] * 4 + ["normal"]
    assert [s for s in subjects if "silent" in s.lower()] == [f"Source silent: {dies}"]


def test_dry_daily_neighbours_do_not_dilute_the_last_hours_of_a_dead_gauge(station):
    set_up(station)
    hours(station, west=[20] * 4)
    days(station, east=[])
    station.cycle(0, 4.25)
    days(station, east=[0])
    station.cycle(1, 1)
    assert station.site()["level"] == "warning"


def test_a_daily_neighbour_counts_in_the_hours_of_the_nearest_gauge(station):
    set_up(station)
    hours(station, west=[0] * 10 + [10, 10] + [0] * 12)
    days(station, east=[60])
    station.cycle(1, 0.25)
    assert cr1(station) == pytest.approx(40, abs=0.1)


def test_a_daily_value_counts_on_the_day_that_it_overlaps_most(station):
    set_up(station, keys={"east": 'read_at = "09:00"\nstamp = "start"\n'})
    days(station, west=[20], east=[60])
    station.cycle(1, 10)
    assert cr1(station) == pytest.approx(40, abs=0.1)


def test_totals_so_far_are_interpolated_with_each_other_but_dilute_no_whole_day(station):
    set_up(station)
    days(station, west=[10], east=[50])
    station.cycle(0, 15)
    assert cr1(station) == pytest.approx(30, abs=0.1)
    days(station, west=[90])
    station.cycle(1)
    assert cr1(station) == 90


@pytest.mark.parametrize(("dribble_mm", "state"), [(0, "stuck"), (1, "blocked")])
def test_a_blocked_gauge_is_passed_over_on_the_third_wet_day(station, dribble_mm, state):
    set_up(station, GAUGES, lon=-0.04)
    for day in (1, 2, 3):
        days(station, west=[dribble_mm] * day, east=[70] * day, far=[70] * day)
        station.cycle(day)
        assert station.site()["level"] == ("warning" if day == 3 else "normal")
    assert station.site()["indicators"]["cr3"] == 210
    states = {gauge["name"]: gauge["state"] for gauge in station.status()["gauges"]}
    assert states == {"west": state, "east": "ok", "far": "ok"}
    assert "Problem: gauge west: it has caught" in station.command("status").out
    assert station.site()["passed_over"] == [["2024-03-01", "2024-03-03"]]


@pytest.mark.parametrize(("north_mm", "level"), [(3, "warning"), (1, "normal")])
def test_a_gauge_that_misses_a_storm_which_soaks_all_its_neighbours_does_not_hide_it(
    station, north_mm, level
):
    set_up(station, [*GAUGES, "north"], lon=-0.04)
    hours(station, west=[0] * 20, east=[4] * 20, far=[4] * 20, north=[north_mm] * 20)
    station.cycle(0, 20.5)
    assert station.site()["level"] == level
    assert station.status()["gauges"][0]["state"] == ("stuck" if level == "warning" else "ok")


def test_such_a_gauge_does_not_cut_short_the_tail_of_the_storm(station):
    set_up(station, [*GAUGES, "north"], lon=-0.04)
    days(station, west=[0, 0, 5], **dict.fromkeys(["east", "far", "north"], (70, 20, 20)))
    station.cycle(3)
    assert station.site()["indicators"]["cr3"] == pytest.approx(70 + 20 + 5, abs=2)


def test_a_lone_downpour_warns_as_doubtful(station):
    set_up(station, GAUGES, lon=-0.04)
    days(station, west=[90], east=[0], far=[1])
    station.run_at(at(1))
    [message] = station.mail.take()
    assert "WARNING" in message["Subject"]
    assert "doubtful" in text_of(message)


def test_a_network_names_its_main_gauges_and_does_not_miss_one_that_never_reported(station):
    station.write("pack.toml", RULES)
    station.write(
        "places.csv", "Station;Latitude;Longitude\nshut;0;0\nA;0;0,009\nB;0;-0,018\nC;0,4;0"
    )
    rows = [f"{name},2024-03-01,{mm}\n" for name, mm in {"a": 90, "b": 60, "c": 0}.items()]
    station.write("net.csv", "station,date,rain_mm\n" + "".join(rows))
    station.configure(
        '[gauges.net]\npath = "net.csv"\ngauge_column = "station"\npositions = "places.csv"\n'
        '[sites.slope]\nlat = 0\nlon = 0\nrain = ["nearby"]\nrules = "pack.toml"\nnotify = ["duty"]'
    )
    station.run_at(at(1))
    [text] = map(text_of, station.mail.take())
    assert "net/A (1.0 km away, weight" in text
    assert "net/B (2.0 km away, weight" in text
    assert "net/C" not in text
    assert "shut" not in text
    assert 60 < cr1(station) < 90
    assert station.status()["gauges"][0]["state"] == "no readings"
    assert "no readings of 1 gauge" in station.command("check").out


def test_a_calm_site_is_worked_out_again_only_when_something_has_happened(station, monkeypatch):
    set_up(station)
    hours(station, west=[0], east=[0])
    for minute in (15, 16):
        station.cycle(0, 1 + minute / 60)
    with monkeypatch.context() as patch:
        patch.delattr("warnd.service.sites.evaluations.evaluate_since")
        station.cycle(0, 1.3)
        assert (station.state(), station.site()["at_s"]) == (("normal", "ok"), at(0, 1.3))
    hours(station, east=[70])
    assert station.cycle(0, 1.35) == ["Landslide WATCH: slope"]


@pytest.mark.parametrize("seed", [0])
def test_replay_matches_the_stepped_service(station, seed):
    """Synthetic storms at hourly and daily gauges, which are late, corrected, blocked and dead."""
    rng = np.random.default_rng(seed)
    set_up(station, GAUGES)
    storm = rng.gamma(0.6, 9, 192) * np.repeat(rng.random(32) < 0.35, 6)
    rain = {name: (storm * rng.gamma(3, 1 / 3, 192)).round(1) for name in GAUGES}
    rain["west"][24:] *= seed % 2
    daily = {name for name in GAUGES if rng.random() < 0.4}
    dies = {name: rng.integers(48, 400) for name in GAUGES}
    stepped, reached = {}, dict.fromkeys(GAUGES, 0)
    for hour in range(0, 192, 16):
        for name, own in rain.items():
            reached[name] = hour if rng.random() < 0.7 and hour < dies[name] else reached[name]
            own[rng.integers(192)] += 10
            if name in daily:  # with a total so far
                so_far = np.where(np.arange(192) < reached[name], own, 0).reshape(-1, 24).sum(1)
                days(station, **{name: so_far[: -(-reached[name] // 24)].round(1)})
            else:
                hours(station, **{name: own[: reached[name]].tolist()})
        station.now_s = at(0, hour + 0.5)
        if hour in (64, 128):
            date = DAY_0 + timedelta(hour // 24 - 1)
            act(station, "correct", str(rng.choice(list(GAUGES))), str(date), "--strike", "--yes")
        station.run_at(station.now_s)
        stepped[station.now_s] = station.site()["level"]
    assert replayed(station, list(stepped)) == list(stepped.values())


def replayed(station, instants_s):
    watchlist = station.service.watchlist
    site = watchlist.sites["slope"]
    first_day = site.calendar.day_at(at(-40))
    with Store(watchlist.settings.state_dir, read_only=True) as store:
        record = SiteRecords(store, watchlist).record(site, first_day, first_day + 55)
    span = TimeSpan(first_day, instants_s[0], instants_s[-1], continuous=True)
    [found] = evaluate(site.pack, [EvaluationInput(record, span)])
    moments = np.searchsorted(found.series.moments["at_s"], instants_s, "right") - 1
    return [str(Level(level)) for level in found.levels[moments]]
