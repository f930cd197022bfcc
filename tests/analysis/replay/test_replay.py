import pytest

from tests.support.station import ONE_SITE, hourly_csv, read_rows

BURSTS = [0, 70, 0, 0, 0, 0, 61, 0, 0, 0, 0, 0]
ONE_DAY_RULES = '[fitted]\nuntil = 2024-03-03\n[levels]\nwarning = "cr1 >= 60"\n'
TWO_SITES = ONE_SITE + (
    '[gauges.dry]\npath = "dry.csv"\n'
    '[sites.far]\nlat = 5.59\nlon = 101.35\nrain = "dry"\nrules = "ft185"\n'
)


@pytest.fixture
def bursts(station):
    station.rain(BURSTS)
    station.rain([0] * len(BURSTS), "dry.csv")
    station.write("daily.toml", ONE_DAY_RULES)
    station.configure(ONE_SITE.replace("[sites", 'delay = "6h"\n[sites'))
    station.command("ingest")
    return station


def scores(station, inventory):
    station.write("slides.csv", inventory)
    words = ["--landslides", station.folder / "slides.csv", "--from", "2024-03-01"]
    station.replay("--rules", "daily.toml", *words)
    [summary] = station.results()["rules"]
    return {s["timing"]: s for s in summary["scores"] if s["level"] == "warning"}


def counts(score):
    return [score[key] for key in ("hits", "misses", "false_alarms", "correct_negatives")]


def test_each_day_has_its_rule_level_its_held_level_and_its_level_as_issued(bursts):
    days = bursts.replay("--from", "2024-03-01", "--to", "2024-03-05")
    initials = {key: "".join(day[key][0] for day in days) for key in ("rule_level", "level")}
    assert initials == {"rule_level": "nwnnn", "level": "nwwnn"}
    assert [day["level_issued"] for day in days] == ["normal"] * 2 + ["warning"] * 2 + ["normal"]
    assert (days[1]["site"], days[1]["date"], days[1]["data"]) == ("slope", "2024-03-02", "ok")
    assert (days[1]["cr1"], days[2]["cr14"]) == ("70", "70")
    assert read_rows(bursts.folder / "replay" / "episodes.csv") == [
        {
            "place": "slope",
            "start": "2024-03-03T06:00:00Z",
            "end": "2024-03-04T06:00:00Z",
            "hours": "24",
            "highest": "warning",
            "kind": "site",
        }
    ]


def test_scores_match_hand_counts(bursts):
    found = scores(bursts, "date\n2024-03-02\n2024-03-02\n2024-03-03\n2024-03-12\n2030-01-01\n")
    assert counts(found["rule"]["by_day"]) == [1, 2, 1, 8]
    assert counts(found["hindsight"]["by_day"]) == [2, 1, 2, 7]
    assert counts(found["issued"]["by_day"]) == [1, 2, 3, 6]
    assert counts(found["issued"]["by_episode"]) == [1, 1, 1, 1]
    issued = found["issued"]["by_day"]
    assert [issued[key] for key in ("pod", "false_alarm_ratio", "false_alarm_rate", "tss")] == (
        pytest.approx([1 / 3, 3 / 4, 3 / 9, 0])
    )
    lead_h = found["issued"]["lead_time_h"]
    assert (lead_h["median_at_least"], lead_h["median_at_most"]) == (0, 18)
    results = bursts.results()
    assert results["landslides"] == {"scored": 4, "left_out": {"outside the period": 1}}
    assert results["rules"][0]["landslides_seen_by_rules"] == 3
    assert results["rules"][0]["levels"]["warning"]["episodes"] == 2


def test_a_landslide_before_the_alert_of_its_day_is_a_miss(bursts):
    found = scores(bursts, "date,time\n2024-03-03,05:00\n2024-03-08,09:30\n")
    assert counts(found["issued"]["by_day"])[:2] == [1, 1]
    assert found["issued"]["lead_time_h"]["longest"] == 3.5


def test_landslides_go_to_their_site_the_nearest_or_the_highest(bursts):
    bursts.configure(TWO_SITES)
    bursts.command("ingest")
    inventory = "date,site,lat,lon\n2024-03-02,far,,\n2024-03-02,,4.6,101.3\n2024-03-02,,40,9\n"
    assert counts(scores(bursts, inventory)["rule"]["by_day"]) == [1, 1, 1, 21]
    assert counts(scores(bursts, "date\n2024-03-02\n")["rule"]["by_day"]) == [1, 0, 1, 10]


def test_days_before_a_sites_record_are_unknown_and_not_dry(bursts):
    bursts.configure(TWO_SITES)
    bursts.write("dry.csv", "date,rain_mm\n2024-03-10,4\n")
    bursts.command("ingest")
    far = [day for day in bursts.replay("--from", "2024-03-09") if day["site"] == "far"]
    assert [(day["rule_level"], day["cr14"]) for day in far[:2]] == [
        ("unknown", ""),
        ("normal", "4"),
    ]


def test_the_report_warns_of_a_long_outage(station):
    station.rain([0] + [None] * 40 + [0])
    station.command("ingest")
    station.replay()
    assert "blind on 5" in (station.folder / "replay" / "report.html").read_text()


@pytest.mark.parametrize(
    ("rules", "name"), [("sitka", "peak3h"), ("lhasa", "susceptibility_class")]
)
def test_replay_says_when_the_rules_never_had_an_indicator(bursts, rules, name):
    warning = bursts.command("replay", "--rules", rules, "--out", bursts.folder / "out").err
    assert "never had" in warning and name in warning


def test_several_rules_stand_side_by_side(bursts):
    bursts.replay("--rules", "current", "--rules", "daily.toml")
    summaries = bursts.results()["rules"]
    assert [(s["name"], s["messages"]["duty"]["stand_down"]) for s in summaries] == [
        ("ft185", 2),
        ("daily", 2),
    ]
    report = (bursts.folder / "replay" / "report.html").read_text()
    assert "ft185 beside daily" in report and "Landslide WARNING: The Slope" in report
    assert (bursts.folder / "replay" / "daily" / "days.csv").exists()


def test_replay_sends_nothing_and_leaves_the_state_as_it_was(bursts):
    database = bursts.folder / "state" / "warnd.db"
    before = database.read_bytes()
    bursts.replay()
    assert (database.read_bytes(), bursts.mail.take()) == (before, [])


def test_hourly_history_arrives_an_hour_at_a_time(station):
    station.write("main.csv", hourly_csv([0] * 30 + [15] * 3 + [0] * 63))
    station.command("ingest")
    station.replay("--rules", "sitka")
    messages = read_rows(station.folder / "replay" / "messages.csv")
    assert [(row["time"], row["level"]) for row in messages if row["kind"] != "reminder"] == [
        ("2024-03-02T08:15:00Z", "watch"),
        ("2024-03-02T09:15:00Z", "warning"),
        # The 45 mm count until 08:00 next day, and the last 30 until 09:00. The hold is a day.
        ("2024-03-04T08:15:00Z", "watch"),
        ("2024-03-04T09:15:00Z", "normal"),
    ]


def test_a_period_with_no_readings_is_refused(bursts):
    error = bursts.command("replay", "--from", "2025-01-01", "--out", bursts.folder, expect=2).err
    assert "the readings run from 2024-01-31 to 2024-03-12" in error
