import numpy as np

from tests.support import faults
from warnd.core.readings import ends_s
from warnd.core.times import utc_seconds
from warnd.core.units import DAY_S, HOUR_S
from warnd.ingest.feeds import open_meteo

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


def test_a_backfill_keeps_to_the_rate_limit(bench, monkeypatch):
    pauses_s = []
    monkeypatch.setattr(open_meteo.time, "sleep", pauses_s.append)
    bench.pull(bench.weather(calls_per_minute=1), "2025-01-01", "2025-01-27")
    assert len(bench.open_meteo.requests) == 2
    assert 50 < max(pauses_s) <= 60


def test_a_failing_archive_neither_stops_the_forecast_nor_shows_the_key(bench, monkeypatch):
    monkeypatch.setenv("KEY", "SECRET")
    faults.inject(bench.open_meteo, faults.outage, lambda request: "archive" in request.path)
    kept = bench.pull(bench.weather(first_pull="9d", api_key={"env": "KEY"}))
    (text,) = kept.problems
    assert bench.open_meteo.requests[0].query["apikey"] == "SECRET"
    assert "SECRET" not in text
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
    assert [open_meteo.calls_a_place(*case) for case in cases] == [1, 1, 2, 5.1, 6.2]
