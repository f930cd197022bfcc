"""What an alert says of its storm. The rain is synthetic, and the figures are worked by hand."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np

from tests.support.console import Visitor
from tests.support.mailserver import text_of
from tests.support.station import DAY_0, ONE_SITE, at, daily_csv, hourly_csv
from warnd.analysis.calibration.past_storms import ScoredDays, count_past_storms
from warnd.engine.rules.writing import compose_pack

OWN_RULES = ONE_SITE.replace("ft185", "own.toml")
PACK = """
[indicators]
hazard = "2 * cr1 + 0 * cr14"
[levels]
watch = "hazard >= 100"
warning = "hazard >= 300"
[past_storms]
score = "hazard"
since = 2001-01-01
until = 2020-12-31
counts = [[400, 5, 5], [230, 14, 9], [150, 30, 11]]
"""
DAYS = 740


def test_a_storm_across_midnight_is_told_in_millimetres_and_hours(station):
    station.write("own.toml", PACK)
    station.configure(OWN_RULES)
    rain_mm = np.zeros((DAYS + 1, 24))
    rain_mm[100:102, 12:14] = 60  # on 31 May and 1 June 2022, which is one storm
    rain_mm[DAYS - 10, 0] = 40
    rain_mm[DAYS - 1, 21:], rain_mm[DAYS, :3] = [20, 15, 20], [15, 20, 20]
    station.write("main.csv", hourly_csv(rain_mm.ravel()[: DAYS * 24 + 3], -DAYS))
    station.run_at(at(0, 3.25))
    [alert] = station.mail.take()
    sentences = [
        "At 03:00 on 1 Mar, rain had reached 110 mm in 6 hours.",
        "The ground was wetter than usual: the 30 days up to the day before had brought "
        "40 mm, against an average of 11 mm.",  # 280 mm in 739 days
        "110 mm in 6 hours has fallen here only once before in 2 years, on 1 Jun 2022.",
        "From 2001 to 2020, 9 of the 14 storms this strong brought landslides.",
        "40 mm more in the next hour would reach warning.",
    ]
    page = Visitor(station).read("/sites/slope")
    for sentence in sentences:
        assert sentence in text_of(alert) and sentence in page
    assert "Hourly rain, mm" in page and "29 Feb, 22:00 15 " in page
    assert sentences[2] in station.command("explain", "slope", "--at", "2024-03-01 03:20").out
    assert "110 mm in 6 h" in station.command("status").out


def test_a_crossing_seen_late_is_told_by_the_clock_and_a_rolling_day_is_24_hours(station):
    station.write("own.toml", 'hold_hours = 2\n[levels]\nwarning = "cr1 >= 99 or rain2h >= 30"')
    station.configure(OWN_RULES, top='timezone = "Europe/Rome"')
    rain_mm = [0] * 46 + [30, 10, 20] + [0] * 5  # it holds with the hours to 23:00, 00:00 and 01:00
    rain_mm += [30] + [0] * 5
    station.write("main.csv", hourly_csv(rain_mm[:40], -2))
    station.run_at(at(-1, 16))
    station.write("main.csv", hourly_csv(rain_mm, -2))
    station.run_at(at(0, 11.5))
    [late] = station.mail.take()
    assert late["Subject"] == "Seen late, warning level on 29 Feb 2024 at 23:00: The Slope"
    assert "24-hour rain (cr1): 90 mm" in text_of(late)
    page = Visitor(station).read("/sites/slope")
    record = station.command("explain", "slope", "--at", "2024-03-01 12:30").out
    assert "1-day" not in page
    for text in (text_of(late), page, record):
        assert "from 23:00 on 29 Feb to 01:00 on 1 Mar 2024." in text


def test_a_daily_total_behind_a_dead_logger_is_told_whole_at_its_own_hour(station):
    spare = '[gauges.spare]\npath = "spare.csv"\nread_at = "09:00"\n'
    station.configure(spare + ONE_SITE.replace('["main"]', '["main", "spare"]'))
    station.write("main.csv", hourly_csv([0] * 48, -3))
    station.write("spare.csv", daily_csv([0, 0, 120], -2))
    station.run_at(at(0, 9.5))
    [alert] = [m for m in station.mail.take() if "WARNING" in m["Subject"]]
    assert "At 09:00 on 1 Mar, rain had reached 120 mm in 24 hours." in text_of(alert)


def test_a_daily_gauge_names_its_own_day_and_a_short_record_claims_no_rarity(station):
    station.configure(ONE_SITE.replace('.csv"', '.csv"\nread_at = "08:00"'))
    station.write("main.csv", daily_csv([2] * 40 + [50, 59], -41))
    station.run_at(at(0, 9))
    text = text_of(station.mail.take()[0])
    assert "In the gauge's day to 08:00 on 1 Mar, 14-day rain was 133 mm" in text
    assert "The 30 days up to the day before had brought 108 mm.\n" in text
    assert "60 mm more by 08:00, when the gauge's day ends, would reach warning." in text


def test_an_alert_quotes_the_past_storms_that_calibrate_counted(station):
    rain_mm = np.tile([3.0, 0, 0], 365)  # three years up to day 0
    storms = np.arange(50, 1050, 100)
    rain_mm[storms] = 100
    station.write("main.csv", daily_csv(rain_mm, -len(rain_mm)))
    slid = [DAY_0 + timedelta(int(day) - len(rain_mm)) for day in storms[[0, 4, 9]]]
    station.write("slides.csv", "date\n" + "".join(f"{day}\n" for day in slid))
    station.command("ingest")
    options = "--landslides", station.folder / "slides.csv", "--out", station.folder / "fit"
    station.command("calibrate", *options)
    station.configure(ONE_SITE.replace("ft185", "fit/rules"))
    station.write("main2.csv", daily_csv([80]))
    station.run_at(at(1))
    assert "3 of the 10 storms this strong brought landslides" in text_of(station.mail.take()[0])


def test_past_storms_are_counted_with_the_landslides_of_their_next_day():
    highest = np.array(
        [0, 12, 0, 20, 0, 0, 30, 0, 0, 40, 0, 0, 9, 0, 50, 0, 0, 60, 0, 0, 15, 0, 99]
    )
    dates = np.datetime64("2020-01-01") + np.arange(len(highest))
    landslide = np.isin(np.arange(len(highest)), [1, 10, 12, 16, 17, 18, 20])
    days = ScoredDays(dates, highest, landslide, reported=highest != 99)
    # The storms are 20 (with the 12), 30, 40, 50, 60 and 15. All but 30 and 50 brought a landslide.
    counted = count_past_storms("cr1", [days], cutoff=10)
    assert counted["counts"] == [[20, 5, 3], [15, 6, 4]]
    pack = compose_pack(Path("own"), {"levels": {"watch": "cr1 > 9"}, "past_storms": counted})
    assert pack.file.past_storms.until == date(2020, 1, 22)
    assert count_past_storms("cr1", [days], cutoff=25) is None
