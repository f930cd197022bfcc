import json
import math
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support import faults
from warnd.cli.demo.standins.server import HttpResponse, as_json
from warnd.core.readings import ends_s
from warnd.core.times import utc_seconds
from warnd.core.units import DAY_S, HOUR_S
from warnd.ingest.feeds.open_meteo import quota

FORECAST, PAST = "forecast/2813,945", "open_meteo/2813,945"
MONTH = "2025-03-01", "2025-04-01"


def test_the_forecast_and_the_past_meet_at_the_present_and_stay_apart(bench):
    bench.world.forecast_mm_h = lambda *_: 2.5
    kept = bench.pull(bench.weather(first_pull="30d"))
    assert kept.problems == []
    assert (set(kept[PAST]["value"]), set(kept[FORECAST]["value"])) == ({1000}, {2500})
    assert ends_s(kept[PAST])[-1] == kept[FORECAST]["start_s"][0] == bench.now_s
    assert kept[PAST]["start_s"][0] == utc_seconds("2026-10-16")
    assert set(np.diff(kept[PAST]["start_s"])) == {HOUR_S}
    assert {(FORECAST in one.readings, one.history) for one in kept.batches} == {
        (True, False),
        (False, True),
    }


def test_an_hour_belongs_to_the_time_before_its_stamp(bench):
    last_hour_s = utc_seconds("2025-03-31T23:00")
    bench.world.rain_mm_h = lambda lat, lon, start_s, end_s: 7.0 * (start_s == last_hour_s)
    readings = bench.pull(bench.weather(), *MONTH)[PAST]
    assert len(readings) == 31 * 24
    assert readings[readings["value"] > 0][["start_s", "value"]].tolist() == [(last_hour_s, 7000)]
    assert bench.pull(bench.weather(), *MONTH).batches == []


def test_the_archive_replaces_the_model_as_news(bench):
    feed = bench.weather(forecast=False, first_pull="7d")
    bench.pull(feed)
    bench.now_s += DAY_S
    kept = bench.pull(feed)
    assert not any(batch.history for batch in kept.batches)
    assert kept[PAST][kept[PAST]["start_s"] == utc_seconds("2026-11-09")]["rank"].tolist() == [1, 2]
    assert len(kept[FORECAST]) == 0


def test_nulls_are_a_problem_and_never_zeros(bench):
    bench.world.forecast_mm_h = bench.world.rain_mm_h = lambda *_: np.nan
    feed = bench.weather(first_pull="9d")
    kept = bench.pull(feed)
    assert kept.batches == []
    assert [text.split(":")[0] for text in kept.problems] == [
        "Open-Meteo forecast",
        "Open-Meteo archive",
    ]
    assert all("null" in finding.text for finding in feed.probe(bench.now_s))
    bench.world.rain_mm_h = lambda *_: 1.0
    assert bench.pull(feed)[PAST]["start_s"][0] == utc_seconds("2026-11-06")


def test_sites_share_cells_and_cells_share_requests(bench):
    bench.world.forecast_mm_h = lambda lat, *_: np.floor(lat * 10) / 10
    places = {n: (4.001 + n / 100, 101.35) for n in range(300)}
    kept = bench.pull(bench.weather(places, {}))
    assert len(bench.open_meteo.requests) == 1
    assert [kept[f"forecast/2813,{j}"]["value"][0] for j in (940, 969)] == [4000, 6900]


@pytest.fixture
def passing_time(bench, monkeypatch):
    """Let a pause move the stand-ins' clock, and take no time."""

    def sleep(pause_s):
        bench.now_s += math.ceil(pause_s)

    monkeypatch.setattr(quota, "time", SimpleNamespace(monotonic=lambda: bench.now_s, sleep=sleep))


def calls_today(bench):
    return bench.weather_service.calls[DAY_S, bench.now_s // DAY_S]


def row_of_places(count, lat=4.05, lon=101.35):
    return {n: (lat + n / 10, lon) for n in range(count)}


def test_a_backfill_costs_a_call_for_139_days_and_waits_for_the_minute(bench, passing_time):
    began_s, places = bench.now_s, row_of_places(2)
    kept = bench.pull(bench.weather({}, places, calls_per_minute=2), "2025-01-01", "2025-10-06")
    assert (kept.problems, calls_today(bench)) == ([], 2 * 2)  # 278 days
    assert bench.now_s - began_s == 3 * 60  # a call a minute, as the other is kept for live pulls


def test_a_backfill_leaves_the_live_pulls_their_calls_whoever_made_them(bench, passing_time):
    def started_anew():
        return bench.weather(first_pull="1d", calls_per_hour=5, calls_per_day=32)

    for limit, calls in ("hour", 3), ("hour", 6), ("day", 7), ("day", 7):  # 32, less 25 kept
        (text,) = bench.pull(started_anew(), "2000-01-01", "2020-01-01").problems
        assert (f"calls_per_{limit}" in text, calls_today(bench)) == (True, calls)
        bench.now_s += HOUR_S + 1
    for _ in range(20):
        assert FORECAST in bench.pull(started_anew()).batches[0].readings
        bench.now_s += HOUR_S


def test_too_many_cells_are_pulled_less_often_and_not_until_the_quota_ends(bench):
    feed = bench.weather(row_of_places(700), {})
    assert feed.every_s == 111 * 60  # 9,800 calls make 14 pulls, of which one is kept spare
    assert "every 111 min" in feed.probe(bench.now_s)[-1].text
    assert bench.weather(row_of_places(700), {}, api_key={"env": "KEY"}).every_s == HOUR_S


def test_the_reason_for_a_refusal_is_passed_on_at_once_without_the_key(bench, monkeypatch):
    bench.weather_service.calls[DAY_S, bench.now_s // DAY_S] = 10_000
    (text,) = bench.pull(bench.weather(rain_places={})).problems
    assert "Daily API request limit exceeded" in text
    monkeypatch.setenv("KEY", "SECRET")
    refusal = faults.answer(as_json({"error": True, "reason": "Key SECRET is invalid"}, 400))
    feed = bench.weather(rain_places={}, api_key={"env": "KEY"})
    assert "Key … is invalid" in bench.pull_with(bench.open_meteo, refusal, feed).problems[0]


def test_one_site_outside_a_regional_model_fails_no_other(bench):
    places = row_of_places(5, 47.05, 11.05) | {"outside": (60.05, 11.05)}
    feed = bench.weather(places, places, first_pull="9d", model="icon_d2", archive_model="icon_d2")
    kept = bench.pull(feed)
    assert ["60.05, 11.05" in text for text in kept.problems] == [True, True]
    assert len(kept["open_meteo/1910,1374"]) == 9 * 24 + 6
    assert len(bench.pull(feed).batches[0].readings) == 5
    assert len(bench.open_meteo.requests) == 2  # the five, and the one


def test_a_place_given_as_nan_fails_no_other(bench):
    inside = bench.weather_service.answer

    def with_nan(request):
        first = json.dumps(json.loads(inside(request).body)[0])
        return HttpResponse(f'[{first},{{"latitude":nan,"longitude":nan}}]'.encode())

    bench.open_meteo.handle = with_nan
    kept = bench.pull(bench.weather(row_of_places(2), {}))
    assert (len(kept.batches[0].readings), len(kept.problems)) == (1, 1)


def test_one_model_gives_the_past_and_recent_rain_is_scaled_to_it(bench):
    bench.world.era5_factor = 1.5
    bench.pull(bench.weather(), "2016-12-30", "2017-01-03")
    kept = bench.pull(bench.weather(first_pull="9d"))
    assert (set(kept[PAST]["value"]), set(kept[PAST]["rank"])) == ({1500}, {1, 2})


def test_a_lower_scale_takes_back_no_rain(bench):
    feed = bench.weather(first_pull="1d")
    bench.pull(feed)
    bench.world.era5_factor, bench.now_s = 0.3, bench.now_s + 14 * DAY_S
    bench.pull(feed)
    refitted_s, bench.now_s = bench.now_s, bench.now_s + 2 * HOUR_S
    recent = bench.pull(feed).batches[-1].readings[PAST]
    assert set(recent["value"][recent["start_s"] < refitted_s]) == {1000}
    # 86 days at a ratio of 1, faded to 82.8, and 14 at 0.3: 87.0 / 96.8.
    assert recent["value"][recent["start_s"] >= refitted_s].tolist() == [900, 900]


def test_the_first_release_s_record_carries_on_until_it_is_loaded_again(bench):
    bench.world.era5_factor = 0.5
    loaded = [utc_seconds("2016-12-01"), utc_seconds("2017-02-01")]
    bench.kept.receipts = {
        "cells/0": json.dumps([bench.now_s - DAY_S, [[2813, 945]]]),
        "fetched/0": json.dumps({"archive": {"": [loaded]}}),
    }
    kept = bench.pull(bench.weather(first_pull="9d"))
    assert set(kept[PAST]["value"]) == {1000}
    assert "warnd ingest --from 2016-12-01" in kept.problems[0]
    kept = bench.pull(bench.weather(), "2016-12-01", "2016-12-02")
    assert sum((kept[PAST]["value"] == 500) & (kept[PAST]["start_s"] < loaded[1])) == 62 * 24
    assert bench.pull(bench.weather(first_pull="9d")).problems == []


def test_a_failing_archive_neither_stops_the_forecast_nor_shows_the_key(bench, monkeypatch):
    monkeypatch.setenv("KEY", "SECRET")
    faults.inject(bench.open_meteo, faults.outage, lambda request: "archive" in request.path)
    kept = bench.pull(bench.weather(first_pull="9d", api_key={"env": "KEY"}))
    assert bench.open_meteo.requests[0].query["apikey"] == "SECRET"
    assert ["SECRET" in text for text in kept.problems] == [False, False]  # scaling, and archive
    assert len(kept[FORECAST]) > 6 * 24


def test_an_ensemble_is_fetched_when_due_and_a_null_is_not_dry(bench):
    bench.world.forecast_mm_h, bench.world.member_factors = lambda *_: 2.0, (1, 3, 0.5, np.nan)
    feed = bench.weather(rain_places={}, ensemble="ncep_gefs025")
    [issue] = bench.pull(feed).batches[-1].forecasts["ensemble/2813,945"]
    assert bench.open_meteo.requests[-1].query["models"] == "ncep_gefs025"
    assert (issue.start_s[0], issue.rain_um[:, 0].tolist()) == (bench.now_s, [2000, 6000, 1000])
    for hours, requests in ((1, 1), (5, 2)):
        bench.now_s += hours * HOUR_S
        bench.pull(feed)
        assert len(bench.open_meteo.requests) == requests
    assert feed.probe(bench.now_s)[1] == "the ensemble gave 155 hours of rain"  # to 23:00 on day 7


def test_calls_are_counted_as_the_service_counts_them():
    cases = (7, 1), (140, 1), (280, 1), (7, 51), (28, 31)
    assert [quota.calls_a_place(*case) for case in cases] == [1, 1, 2, 5.1, 6.2]
