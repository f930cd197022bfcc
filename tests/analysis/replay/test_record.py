"""What was issued against what would have been, and whether the figures add up."""

from unittest.mock import patch

import pandas as pd
import pytest

import warnd
from tests.support.climates import synthetic_rain_mm
from tests.support.duty import act
from tests.support.station import ONE_SITE, at, hourly_csv, read_rows

READ_AT_EIGHT = ONE_SITE.replace("[sites", 'read_at = "08:00"\n[sites')
ZONED = ONE_SITE + (
    '[sites.other]\nrain = "main"\nrules = "ft185"\n'
    '[zones.both]\nsites = ["slope", "other"]\nnotify = "duty"\n'
)


def replay(station, inventory, *words):
    """Give what the command said, and each landslide's level, lead and `left_out`."""
    station.write("slides.csv", inventory)
    words = "--landslides", station.folder / "slides.csv", "--days", *words
    said = station.command("replay", "--out", station.folder / "replay", *words)
    rows = read_rows(station.folder / "replay" / "landslides.csv")
    return said, [(row["level"], row["lead_hours"], row["left_out"]) for row in rows]


def table(station, name):
    return pd.read_csv(station.folder / "replay" / f"{name}.csv")


def test_lowering_the_threshold_afterwards_does_not_turn_a_miss_into_a_hit(station):
    station.rain([0, 50])
    station.cycle(2)
    station.write("lower.toml", '[levels]\nwarning = "cr1 >= 40"\n')
    station.configure(ONE_SITE.replace("ft185", "lower.toml"))

    said, met = replay(station, "date,time\n2024-03-03,11:00\n")
    assert met == [("warning", "11", "")]
    assert "1 of 1 landslides would have been under warning" in said.out
    assert "really issued" not in (station.folder / "replay" / "report.html").read_text()

    said, met = replay(station, "date,time\n2024-03-03,11:00\n", "--rules", "issued")
    assert met == [("normal", "", "")]
    assert "0 of 1 landslides were under warning" in said.out
    assert table(station, "messages").empty


def test_the_record_has_overrides_and_neither_hit_nor_calm_while_warnd_was_stopped(station):
    station.rain([0])
    station.cycle(1, 8)
    act(station, "override", "slope", "warning", "--for", "7d")
    for minute in (0, 4, 8):  # a service, which then stops
        station.run_at(at(1, 9) + 60 * minute)
    station.cycle(5, 0)
    times = ["01,12:00", "02,07:00", "02,08:30", "02,09:06", "02,10:00", "04,", "06,01:00"]
    inventory = "date,time\n" + "".join(f"2024-03-{time}\n" for time in times)
    said, met = replay(station, inventory, "--rules", "issued", "--rules", "current")

    unwatched = ("", "", "while warnd was not watching")
    assert met[:3] == [("", "", "outside the period"), unwatched, ("normal", "", "")]
    assert met[3:] == [("warning", "0.1", ""), unwatched, unwatched, ("warning", "88", "")]
    assert table(station, "days")["level"].tolist() == ["warning", *["unknown"] * 3, "warning"]
    # 08:00 to 09:13 on the first day, and all of the last.
    warning = table(station, "totals").iloc[1]
    assert warning[["hours_scored", "hours"]].tolist() == pytest.approx(
        [25 + 13 / 60, 24 + 13 / 60]
    )
    assert warning[["hit_days", "missed_days", "false_alarm_days", "calm_days"]].sum() == 2
    assert table(station, "messages")["time"][0] == "2024-03-02T09:00:00Z"
    assert "warnd was not watching: 3" in said.err


def test_runs_from_cron_leave_no_gap_until_one_is_missed(station):
    for hour in (2, 8, 14, 20, 44):
        station.write("main.csv", hourly_csv([70] + [0] * (hour - 1)))
        station.cycle(0, hour)
    replay(station, "date\n", "--rules", "issued")
    assert table(station, "episodes")["hours"].tolist() == [25, 4]  # to 03:00; and from 20:00


def test_there_is_no_record_before_the_service_has_run(station):
    station.rain([0])
    station.command("ingest")
    said = station.command("replay", "--rules", "issued", "--out", station.folder / "r", expect=2)
    assert "has not run" in said.err


def test_a_landslide_after_the_last_reading_meets_the_standing_warning(station):
    station.write("main.csv", hourly_csv([0] * 32 + [70, 0]))  # known at 09:15 on 2 March
    station.command("ingest")
    _, met = replay(station, "date,time\n2024-03-02,14:15\n2024-03-03,09:15\n")
    assert met == [("warning", "5", ""), ("warning", "24", "")]


@pytest.mark.parametrize("words", [[], ["--to", "2024-03-03"]])
def test_with_a_gauge_read_at_eight_a_date_is_still_midnight_to_midnight(station, words):
    station.configure(READ_AT_EIGHT)
    station.rain([0, 0, 70])  # read at 08:00 on 3 March
    station.command("ingest")
    with patch("warnd.analysis.replay.run.wall_clock", lambda: at(2, 15)):
        _, met = replay(station, "date,time\n2024-03-02,\n2024-03-03,\n2024-03-03,14:00\n", *words)
    assert met == [("normal", "", ""), ("warning", "0", ""), ("warning", "6", "")]
    assert table(station, "landslides")["date"].tolist()[1:] == ["2024-03-03"] * 2


def test_every_headline_adds_up_from_the_files(station):
    station.configure(ZONED)
    station.rain([0, 70, 0, 0, 0, 55, 55, 0, 0])  # a warning; and a watch, from 180 mm in 14 days
    station.command("ingest")
    slides = ["03-03,slope", "03-03,slope", "03-03,other", "02-20,slope"]
    said, _ = replay(station, "date,site\n" + "".join(f"2024-{row}\n" for row in slides))
    # Of 38 days with a level, each site was under alert on the 3rd, the 8th and the 9th.
    assert said.out.splitlines()[:2] == [
        "ft185: 7.9% of the time would have been at watch or above, "
        "in 6 episodes: 4 at sites and 2 in zones",
        "ft185: 3 of 4 landslides would have been under watch or above, "
        "with 4 false-alarm site-days",
    ]
    assert table(station, "episodes")["kind"].value_counts().to_dict() == {"site": 4, "zone": 2}
    assert table(station, "landslides")["level"].tolist() == ["warning"] * 3 + ["normal"]
    watch = table(station, "totals").query("level == 'watch'").sum(numeric_only=True)
    assert watch["hours"] / watch["hours_scored"] == pytest.approx(3 / 38, rel=1e-4)
    assert watch[["episodes", "hit_days", "missed_days", "false_alarm_days"]].tolist() == [
        4,
        2,
        1,
        4,
    ]
    by_episode = station.results()["rules"][0]["scores"][0]["by_episode"]
    assert not by_episode.keys() & {"false_alarm_rate", "tss"}


def test_replay_does_not_overwrite_an_inventory(station):
    station.rain([0])
    station.command("ingest")
    station.write("landslides.csv", "date\n2024-03-01\n")
    assert "not a replay's" in station.command("replay", "--out", station.folder, expect=2).err
    assert (station.folder / "landslides.csv").read_text() == "date\n2024-03-01\n"


def test_calibration_counts_landslides_as_replay_does(tmp_path):
    """Synthetic rain, with a landslide on each of the wettest days and on the day after some."""
    dates = pd.date_range("2010-01-01", periods=4 * 365)
    rain = pd.DataFrame({"date": dates, "rain_mm": synthetic_rain_mm(4)[: len(dates)]})
    wettest = rain[60:1000].nlargest(6, "rain_mm")["date"]
    listed = [*wettest, *wettest[:3] + pd.Timedelta(days=1), *[pd.Timestamp("2011-01-01")] * 5]
    slides = pd.DataFrame({"date": listed})
    fitted = warnd.calibrate(rain, landslides=slides, timezone="UTC")
    tried = warnd.backtest(rain, rules=fitted, landslides=slides, timezone="UTC")

    assert tried.landslides["left_out"].str.contains("1 January").sum() == 5
    caught = tried.landslides["level"].isin(["watch", "warning"]).sum()
    headline = f"{caught} of 9 landslides would have been under watch or above"
    assert headline in fitted.write(tmp_path).read_text()
    watch = fitted.levels.set_index("level").loc["watch"]
    hits = tried.scores.query("level == 'watch'").set_index("timing")["hits"]
    assert (watch["caught_as_issued"], watch["caught"]) == (hits["issued"], hits["hindsight"])
    assert watch["caught_as_issued"] < watch["caught"]

    tried.write(tmp_path / "replay")
    written = pd.read_csv(tmp_path / "replay" / "landslides.csv", parse_dates=["date"])
    columns = ["date", "level", "lead_hours", "left_out"]
    pd.testing.assert_frame_equal(written[columns], tried.landslides[columns], check_dtype=False)
