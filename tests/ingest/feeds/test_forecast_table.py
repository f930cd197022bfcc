import pytest

from warnd.config.feeds import Forecast
from warnd.core.times import utc_seconds
from warnd.ingest.feeds.forecast_table import ForecastTableFeed

ZONES = {"km43": "Asia/Kuala_Lumpur", "sitka": "America/Sitka"}


def drop(bench, text, **settings):
    (bench.folder / "issue.csv").write_text(text)
    return bench.pull(ForecastTableFeed(Forecast(path=bench.folder / "*.csv", **settings), ZONES))


def test_each_site_gets_its_own_days_to_come(bench):
    rows = "km43,2026-11-14,9\nkm43,2026-11-15,45\nsitka,2026-11-15,3\nother,2026-11-15,1\n"
    (batch,) = drop(bench, "site,date,rain_mm\n" + rows).batches
    assert not batch.history
    assert {
        source: one[["start_s", "value"]].tolist() for source, one in batch.readings.items()
    } == {
        "forecast/site/km43": [(utc_seconds("2026-11-15T00:00+08:00"), 45_000)],
        "forecast/site/sitka": [(utc_seconds("2026-11-15T00:00-09:00"), 3_000)],
    }


def test_a_table_without_sites_is_for_all_and_takes_a_gauges_settings(bench):
    kept = drop(bench, "date;rain\n16/11/2026;1,5\n17/11/2026;\n", unit="in")
    assert [kept[f"forecast/site/{site}"]["value"].tolist() for site in ZONES] == [[38_100]] * 2


def test_a_row_that_cannot_be_read_is_reported(bench):
    kept = drop(bench, "date,rain_mm\n2026-11-16,about 90\n2026-11-17,4\n2026-11-18,2\n")
    assert len(kept.batches) == 1
    assert 'line 2: "about 90" is not an amount of rain' in kept.problems[0]


@pytest.mark.parametrize(
    "text",
    [
        "site,date,rain_mm\nother,2026-11-16,4\n",
        "date,rain_mm\n2026-11-16,\n2026-11-17,\n",
        "<html>",
    ],
)
def test_a_table_that_says_nothing_of_the_sites_is_a_problem(bench, text):
    kept = drop(bench, text)
    assert kept.batches == []
    assert "issue.csv" in kept.problems[0]


def test_members_are_kept_apart_and_a_blank_takes_the_mean_of_the_others(bench):
    rows = "a;16/11/2026;1,5\nb;16/11/2026;4,5\nc;16/11/2026;\nA;17/11/2026;7\nb;13/11/2026;9\n"
    (batch,) = drop(bench, "Member;date;rain_mm\n" + rows).batches
    [issue] = batch.forecasts["forecast/site/km43"]
    assert issue.start_s.tolist() == [utc_seconds(f"2026-11-{day}T00:00+08:00") for day in (16, 17)]
    assert issue.rain_um.tolist() == [[1500, 7000], [4500, 7000]]


def test_a_forecast_too_old_for_an_outlook_is_known_from_its_issue(bench):
    rows = "km43,2020-01-01 09:00,2020-01-02,5\nkm43,2026-11-15T01:00Z,2026-11-16,6\n"
    (batch,) = drop(bench, "site,issued,date,rain_mm\n" + rows).batches
    old_s, new_s = utc_seconds("2020-01-01T01:00"), utc_seconds("2026-11-15T01:00")
    times_s = [issue[:2] for issue in batch.forecasts["forecast/site/km43"]]
    assert times_s == [(old_s, old_s), (new_s, bench.now_s)]
