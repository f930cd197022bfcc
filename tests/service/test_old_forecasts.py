"""Old forecasts are thinned out, and replay and `explain` say what they said before."""

import numpy as np
import pandas as pd
import pytest

from tests.support.damage import database_of, query
from tests.support.station import ONE_SITE, at
from warnd.service.feeds.old_forecasts import thin_forecasts_if_due
from warnd.service.sites.outlooks import forecasts_over_time
from warnd.service.sites.records import SiteRecords

TABLE = '[feeds.forecast]\npath = "forecast.csv"\n'


def issue(station, day, hour, members, rain_mm):
    """A forecast of three days, from day 2 or later, with the same synthetic rain on each."""
    dates = pd.date_range(pd.Timestamp(at(max(day + 1, 2), 0), unit="s"), periods=3)
    table = pd.DataFrame({"date": dates.repeat(members), "rain_mm": rain_mm})
    if members > 1:
        table["member"] = np.arange(len(table)) % members
    station.write("forecast.csv", table.to_csv(index=False))
    return station.cycle(day, hour)


def thin(station):
    thin_forecasts_if_due(station.service.watchlist, station.now_s)


def kept(station):
    """The day and hour of each forecast that is stored, with its amount for the last day."""
    with station.service.store() as store:
        records = SiteRecords(store, station.service.watchlist)
        return [
            (*divmod((one.known_s - at(0, 0)) // 3600, 24), one.rain_um[0, -1] // 1000)
            for one in forecasts_over_time(records, "forecast/site/slope", 0)
        ]


@pytest.mark.parametrize("members", [1, 3])
def test_the_last_of_each_local_day_is_kept_and_the_one_that_was_told(station, members):
    station.configure(ONE_SITE + TABLE, top='timezone = "Asia/Tokyo"')  # days end at 15:00 UTC
    station.rain([])
    issues = [(0, 2, 1), (0, 5, 70), (0, 8, 2), (0, 14, 3), (0, 16, 4), (0, 20, 5), (1, 3, 6)]
    issues += [(8, 1, 7), (8, 2, 8)]
    told = [issue(station, day, hour, members, mm) for day, hour, mm in issues]
    assert told[1][0].startswith("Outlook, warning")
    station.rain([0] * 9)
    station.cycle(9, 1)

    def said():
        station.replay()
        explained = station.command("explain", "slope", "--at", "2024-03-01 14:00").out
        return station.results()["rules"][0]["outlooks"], explained

    before = said()
    assert before[0] and kept(station) == issues
    thin(station)
    assert kept(station) == [(0, 5, 70), (0, 14, 3), (1, 3, 6), (8, 1, 7), (8, 2, 8)]
    assert said() == before
    station.now_s = at(16)
    thin(station)
    assert kept(station) == [(0, 5, 70), (0, 14, 3), (1, 3, 6), (8, 2, 8)]


def test_an_archive_that_is_loaded_later_is_thinned_too(station):
    station.configure(ONE_SITE + TABLE)
    station.rain([])
    thin(station)
    issued = [f"2023-05-01 {hour:02}:00" for hour in (0, 6, 12)]
    table = pd.DataFrame({"issued": issued, "date": "2023-05-03", "rain_mm": [1, 2, 3]})
    station.write("forecast.csv", table.to_csv(index=False))
    station.cycle(1)
    assert [mm for *_, mm in kept(station)] == [1, 2, 3]
    thin(station)
    assert [mm for *_, mm in kept(station)] == [3]
    assert query(database_of(station), "SELECT count(*) FROM forecasts") == [(1,)]
