"""Outlooks from a forecast table, under `ft185`: 60 mm in a day is a warning, 130 in 14 a watch."""

import numpy as np
import pandas as pd
import pytest

from tests.support.console import Visitor
from tests.support.mailserver import text_of
from tests.support.station import DAY_0, ONE_SITE, at, hourly_csv
from warnd.service.sites import outlooks

TABLE = '[feeds.forecast]\npath = "forecast.csv"\n'


def forecast(station, **columns):
    station.write("forecast.csv", pd.DataFrame(columns).to_csv(index=False))


def hours(day, first, count):
    return pd.date_range(pd.Timestamp(at(day, first), unit="s"), periods=count, freq="h")


@pytest.mark.parametrize(("chance", "told"), [("", True), ("outlook_chance = 0.31", False)])
def test_an_ensemble_is_told_at_the_chosen_chance(station, chance, told):
    station.configure(f"{ONE_SITE}{TABLE}[messages]\n{chance}")
    station.rain([])
    forecast(station, member=range(10), date="2024-03-03", rain_mm=[5] * 7 + [60, 70, 90])
    station.run_at(at(0, 6))
    mail = station.mail.take()
    assert [m["Subject"] for m in mail] == ["Outlook, warning possible on Sunday: The Slope"] * told
    assert all("70 mm from today" in text_of(m) and "3 of 10 members" in text_of(m) for m in mail)
    assert station.state() == ("normal", "ok")


def test_an_outlook_is_told_again_once_when_possible_becomes_likely(station):
    station.configure(ONE_SITE + TABLE)
    station.rain([])
    told = []
    for hour, wet in enumerate([3, 4, 8, 4, 9], 6):
        forecast(station, member=range(10), date="2024-03-03", rain_mm=70 * (np.arange(10) < wet))
        told.append([subject.split()[2] for subject in station.cycle(0, hour)])
        station.restart()
    assert told == [["possible"], [], ["likely"], [], []]


def test_rain_that_has_fallen_and_rain_to_come_give_the_hour(station, monkeypatch):
    station.configure(ONE_SITE + TABLE)
    station.write("main.csv", hourly_csv([0] * (30 * 24 + 20) + [15, 15], -30))
    forecast(station, time=hours(0, 22, 8), rain_mm=8)  # 30 + 4 x 8 mm by 02:00
    assert station.cycle(0, 22.3) == [
        "Outlook, warning likely on Saturday at about 02:00: The Slope"
    ]
    assert station.site()["outlook"]["forecast_mm"] == 62

    monkeypatch.setattr(outlooks, "futures_of", None)  # nothing is new, so it is not called
    station.cycle(0, 22.5)
    assert station.site()["outlook"]["at_s"] == at(1, 2)


def test_an_hourly_forecast_does_not_make_a_daily_site_roll(station):
    station.configure(ONE_SITE + TABLE)
    station.rain([])
    forecast(station, time=hours(0, 20, 8), rain_mm=10)  # 40 mm on either side of midnight
    assert station.cycle(0) == []
    forecast(station, time=hours(1, 4, 2), rain_mm=10.5)  # the earlier hours stand
    assert station.cycle(0, 9) == ["Outlook, warning likely on Saturday: The Slope"]


def test_an_outlook_for_a_week_today_is_not_taken_for_today(station):
    station.configure(ONE_SITE + TABLE)
    station.rain([])
    forecast(station, date=pd.date_range(DAY_0, periods=8), rain_mm=[0] * 7 + [70])
    assert station.cycle(0, 6) == ["Outlook, warning likely on Friday 8 Mar: The Slope"]
    assert "warning likely Friday 8 Mar" in Visitor(station).read("/")


def test_a_forecast_level_never_labels_a_site(station):
    sites = [f"km{n}" for n in range(8)]
    site = '[sites.{}]\nrain = ["main"]\nrules = "ft185"\nnotify = ["duty"]\n'
    station.configure(
        '[gauges.main]\npath = "main.csv"\n' + TABLE + "".join(map(site.format, sites))
    )
    station.rain([50, 50])
    forecast(station, site=sites, date="2024-03-04", rain_mm=[70] + [40] * 7)
    station.run_at(at(2, 6))
    [mail] = station.mail.take()
    assert mail["Subject"] == "Outlook, warning likely on Monday: km0; watch forecast for 7 more"
    assert "km7, normal. Outlook: watch" in text_of(mail) and "WATCH" not in mail.as_string()


def test_replay_gives_the_brier_score_of_an_archive(station):
    station.configure(ONE_SITE + TABLE)
    station.rain([70, 0, 0, None, 0])
    dates = pd.date_range(DAY_0, periods=4).repeat(4)
    wet = np.ravel(np.arange(4) < np.c_[[3, 2, 0, 4]])  # members; the last day was not observed
    issued = dates - pd.Timedelta(hours=12)
    forecast(station, issued=issued, member=[*"abcd"] * 4, date=dates, rain_mm=61 * wet)
    station.command("ingest")
    station.cycle(5)
    station.replay("--from", "2024-02-01", "--rules", "current", "--rules", "issued")
    rows = station.results()["rules"][0]["outlooks"]
    [row] = [row for row in rows if (row["level"], row["days_ahead"]) == ("warning", 1)]
    assert (row["days"], row["hits"], row["misses"], row["false_alarms"]) == (3, 1, 0, 1)
    assert row["brier"] == pytest.approx((0.25**2 + 0.5**2) / 3)
    assert row["brier_without_forecast"] == pytest.approx(2 / 9)
