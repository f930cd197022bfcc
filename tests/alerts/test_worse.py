"""A warning that gets worse is told again, whatever was done about it."""

import re
import shlex

import pytest

from tests.support.duty import CHAIN, ESCALATED, REMINDER, WARNING, act, heard
from tests.support.mailserver import html_of, read_email, text_of
from tests.support.station import ONE_SITE, at, hourly_csv

WORSE = "Landslide WARNING: The Slope (worse)"
GROWN = "1-day rain has grown from 61 mm to 301 mm"
GROWN_BY_HOUR = "24-hour rain has grown from 61 mm to 301 mm"
THREE_SITES = "".join(
    f'[gauges.{name}]\npath = "{name}.csv"\n[sites.{name}]\nrain = "{name}"\nrules = "ft185"\n'
    for name in "abc"
)
ZONE = THREE_SITES + '[zones.north]\nname = "North"\nsites = ["a", "b", "c"]\nnotify = "duty"\n'
OWN_SITES = THREE_SITES.replace('"ft185"', '"ft185"\nnotify = "duty"')


def hours(station, rain_mm):
    station.write("main.csv", hourly_csv([0] * 24 * 15 + rain_mm, first_day=-15))


def warned(station, places=ONE_SITE):
    station.configure(places)
    hours(station, [0] * 6 + [61])
    assert station.cycle(0, 7.3) == [WARNING]


def rain(station, **rain_mm):
    for name, mm in rain_mm.items():
        station.rain([mm], f"{name}.csv")


def only_mail(station, day, hour):
    station.run_at(at(day, hour))
    [message] = station.mail.take()
    return message


def use_rules(station, warning):
    station.write("own.toml", f'[levels]\nwarning = "{warning}"')
    station.configure(ONE_SITE.replace("ft185", "own.toml"))


def test_61_to_301_mm_ends_a_lower_override(station):
    warned(station)
    act(station, "override", "slope", "normal", "--for", "2d")
    assert station.cycle(0, 7.4) == ["Stand-down to normal: The Slope"]
    hours(station, [0] * 6 + [61, 30])
    assert station.cycle(0, 8.3) == []
    hours(station, [0] * 6 + [61, 30, 70, 70, 70])
    alert = only_mail(station, 0, 11.3)
    assert alert["Subject"] == WARNING
    assert GROWN_BY_HOUR in text_of(alert) and "The override has ended." in text_of(alert)
    assert (station.site()["level"], station.site()["override"]) == ("warning", None)
    assert station.cycle(0, 11.4) == []


@pytest.mark.parametrize("answer", [["ack", "slope"], ["silence", "slope", "--for", "2d"]])
def test_growth_passes_an_answer_and_then_escalates_and_reminds(station, answer):
    warned(station, CHAIN + ONE_SITE)
    since_s = station.site()["since_s"]
    act(station, *answer)
    station.restart()
    hours(station, [0] * 6 + [61, 80, 80, 80])
    alert = only_mail(station, 0, 10.3)
    assert (alert["Subject"], alert["X-Warnd-Kind"]) == (WORSE, "alert")
    assert GROWN_BY_HOUR in text_of(alert) and GROWN_BY_HOUR in html_of(alert)
    assert (station.site()["acknowledged"], station.site()["since_s"]) == (None, since_s)
    assert heard(station, 0, 10.6) == []
    assert heard(station, 0, 10.7) == [("chief", ESCALATED)]
    assert ("duty", REMINDER) in heard(station, 0, 18)


def test_growth_is_counted_from_the_last_alert_and_not_from_a_reminder(station):
    station.rain([60])
    station.cycle(1, 1)
    station.rain([89.9])
    assert station.cycle(1, 6) == [REMINDER]
    station.rain([90])
    assert station.cycle(1, 7) == [WORSE]
    station.rain([134.9])
    assert station.cycle(1, 9) == []
    station.rain([135])
    assert "from 90 mm to 135 mm" in text_of(only_mail(station, 1, 10))


def test_those_reached_by_escalation_hear_it_and_are_called_on_again(station):
    warned(station, CHAIN + ONE_SITE)
    assert heard(station, 0, 7.7) == [("chief", ESCALATED)]
    act(station, "ack", "slope")
    hours(station, [0] * 6 + [61, 40])
    assert heard(station, 0, 8.3) == [("chief", WORSE), ("duty", WORSE)]
    assert heard(station, 0, 8.7) == [("chief", ESCALATED)]


def test_getting_worse_does_not_put_off_an_escalation(station):
    warned(station, CHAIN + ONE_SITE)
    hours(station, [0] * 6 + [95])
    assert heard(station, 0, 7.5) == [("duty", WORSE)]
    assert heard(station, 0, 7.7) == [("chief", ESCALATED)]


def test_the_earlier_mail_does_not_acknowledge_the_worse_one(station):
    def acknowledge(message):
        words = shlex.split(re.search(r"warnd (ack .*)", text_of(message))[1])
        act(station, *words)
        station.cycle(1, 9.1)
        return station.site()["acknowledged"] is not None

    station.rain([61])
    first = only_mail(station, 1, 8)
    station.rain([100])
    second = only_mail(station, 1, 9)
    assert (acknowledge(first), acknowledge(second)) == (False, True)


def test_a_value_that_newly_meets_the_condition_counts_from_what_was_shown(station):
    station.rain([50, 50, 50, 50, 10])
    assert station.cycle(5) == [WARNING]
    station.rain([50, 50, 50, 50, 10, 30])
    assert station.cycle(6) == [REMINDER]  # cr1 has trebled, but meets no condition
    station.rain([50, 50, 50, 50, 10, 30, 60])
    text = text_of(only_mail(station, 7, 8))
    assert "1-day rain has grown from 10 mm to 60 mm" in text and "14-day rain has g" not in text


def test_a_value_counts_only_where_the_rest_of_its_condition_holds(station):
    use_rules(station, "60 <= cr1 or (cr3 >= 40 and cr14 >= 900)")
    station.rain([61])
    station.cycle(1)
    station.rain([61, 70])
    assert station.cycle(2) == [REMINDER]
    station.rain([61, 70, 92])
    assert station.cycle(3) == [WORSE]


def test_growth_is_measured_across_midnight(station):
    use_rules(station, "cr1 >= 60")
    hours(station, [0] * 20 + [50, 50])
    assert station.cycle(0, 22.3) == [WARNING]
    told = []
    for count in range(1, 7):
        hours(station, [0] * 20 + [50, 50, 0, 0] + [25] * count)
        told.append(WORSE in station.cycle(1, count + 0.3))
    assert told == [False, True, False, False, True, False]  # 100 mm, then 150, then 225


def test_growth_that_only_late_data_show_is_told_once(station):
    use_rules(station, "cr1 >= 60")
    station.rain([61])
    station.cycle(1)
    station.rain([61, None, 62, 63])
    assert station.cycle(4) == [REMINDER]
    station.rain([61, 301, 62, 63])
    assert f"{GROWN} (2 Mar)" in text_of(only_mail(station, 4, 9))
    station.rain([62, 302, 62, 63])
    assert station.cycle(4, 11) == []


def test_a_false_spike_that_is_corrected_hides_no_later_growth(station):
    for hour, mm, expected in [(7, 400, [WARNING]), (8, 62, []), (9, 93, [WORSE])]:
        station.rain([mm])
        assert station.cycle(1, hour) == expected


def test_striking_out_the_wettest_day_does_not_make_the_day_before_it_worse(station):
    use_rules(station, "cr1 >= 60")
    station.rain([100, 120])
    assert station.cycle(2) == [WARNING]
    act(station, "correct", "main", "2024-03-02", "--strike", "--yes")
    assert station.cycle(2, 9) == []


def test_a_probability_is_followed_by_the_rain_behind_it(station):
    station.configure(ONE_SITE.replace("ft185", "sitka"))
    hours(station, [0] * 6 + [40])
    assert station.cycle(0, 7.3) == [WARNING]
    hours(station, [0] * 6 + [40, 20])
    assert "has grown from 40 mm to 60 mm" in text_of(only_mail(station, 0, 8.3))


def test_a_warning_from_before_baselines_were_kept_counts_from_its_alert(station):
    warned(station)
    hours(station, [0] * 6 + [61, 25])
    station.cycle(0, 8.3)
    with station.service.store() as store:
        store.execute("DELETE FROM receipts WHERE feed LIKE 'told %'")
        store.execute("UPDATE places SET report = json_remove(report, '$.alert_s', '$.worse')")
    hours(station, [0] * 6 + [61, 25, 6])
    assert "from 61 mm to 92 mm" in text_of(only_mail(station, 0, 9.3))


def test_a_zone_tells_of_each_further_site_and_of_growth_once_an_hour(station):
    station.configure(ZONE)
    rain(station, a=61, b=0, c=0)
    assert station.cycle(1, 7) == ["Landslide WARNING: North"]
    rain(station, b=70)
    alert = only_mail(station, 1, 7.1)
    assert alert["Subject"] == "Landslide WARNING: North (worse at b)"
    assert "b has risen to warning." in text_of(alert)
    rain(station, c=80)
    assert station.cycle(1, 7.2) == []
    act(station, "ack", "north")
    rain(station, a=301)
    station.restart()
    assert (station.cycle(1, 7.5), station.cycle(1, 8.09)) == ([], [])
    text = text_of(only_mail(station, 1, 8.1))
    assert "c has risen to warning." in text and f"At a, {GROWN}" in text
    assert "b has risen" not in text and station.status()["zones"][0]["acknowledged"] is None
    assert station.cycle(1, 10) == []


def test_a_first_warning_never_waits_for_the_hour(station):
    station.configure(OWN_SITES)
    rain(station, a=61, b=61, c=0)
    station.cycle(1, 7)
    rain(station, a=100)
    assert station.cycle(1, 7.1) == ["Landslide WARNING: a (worse)"]
    rain(station, b=100, c=61)
    assert station.cycle(1, 7.2) == ["Landslide WARNING: c"]
    assert station.cycle(1, 8.1) == ["Landslide WARNING: b (worse)"]


def test_growth_within_the_hour_is_told_as_one(station):
    for hour, mm in [(7, 40), (7.1, 61), (7.2, 92), (7.3, 140), (7.4, 301)]:
        station.rain([mm])
        station.cycle(1, hour)
    assert "1-day rain has grown from 92 mm to 301 mm" in text_of(only_mail(station, 1, 8.2))
    assert station.cycle(1, 9.5) == []


def test_growth_that_still_waits_when_the_warning_ends_goes_with_the_stand_down(station):
    station.configure(OWN_SITES)
    rain(station, a=61, b=61, c=0)
    station.cycle(1, 7)
    for hour, name in [(7.1, "a"), (7.2, "b")]:
        rain(station, **{name: 301})
        station.cycle(1, hour)
    act(station, "override", "b", "watch", "--for", "1d")
    assert GROWN in text_of(only_mail(station, 1, 7.3))


def test_the_digest_lists_it(station):
    for hour, mm in [(1, 61), (2, 301)]:
        station.rain([mm])
        station.cycle(1, hour)
    station.run_at(at(1, 7))
    digest = station.mail.take(digests=True)[-1]
    assert "02:00 UTC: The Slope, worse. 14-day rain has grown from 61 mm to 301 mm" in text_of(
        digest
    )


def test_replay_batches_as_the_service_does(station):
    """Three gauges report each quarter of an hour; `chief` has one site, and `duty` the zone."""
    chief = '[recipients.chief]\nemail = "chief@example.org"\n'
    places = ZONE.replace('rain = "b"', 'rain = "b"\nnotify = "chief"')
    station.configure(places.replace('.csv"', '.csv"\ndelay = "0m"') + chief)
    quarters = {"a": [0] + [31] * 11, "b": [0] * 3 + [25] * 9, "c": [0] * 8 + [35] * 4}
    sent = []
    for count in range(1, 25):
        for name, mm in quarters.items():
            rows = enumerate((mm + [0] * 12)[:count])
            lines = [f"2024-03-01 {n // 4:02}:{n % 4 * 15:02},{mm}\n" for n, mm in rows]
            station.write(f"{name}.csv", "time,rain_mm\n2024-02-29 23:45,0\n" + "".join(lines))
        station.run_at(at(0, count / 4))
        sent += station.mail.take()
    worse_s = [m["Date"].datetime.timestamp() for m in sent if "North (worse" in m["Subject"]]
    assert worse_s == [at(0, hour) for hour in (1, 2, 3)]

    station.replay("--emails", "--from", "2024-03-01", "--to", "2024-03-01")
    replayed = [read_email(path) for path in (station.folder / "replay" / "emails").iterdir()]
    replayed = [m for m in replayed if m["Date"].datetime.timestamp() <= station.now_s]

    def gist(message):
        return (
            message["Date"].datetime,
            message["Subject"],
            re.findall(".*(?:grown|risen).*", text_of(message)),
        )

    assert sorted(map(gist, replayed)) == sorted(map(gist, sent))


def test_an_override_that_ends_under_a_clock_far_ahead_leaves_what_was_told(station):
    warned(station)
    act(station, "override", "slope", "normal", "--for", "2d")
    station.cycle(0, 7.4)
    assert WARNING in station.cycle(400, 7.5)
    hours(station, [0] * 6 + [61, 0])
    assert WORSE not in station.cycle(0, 8.3)
    hours(station, [0] * 6 + [61, 0, 80, 80, 80])
    assert GROWN_BY_HOUR in text_of(only_mail(station, 0, 11.3))


def test_the_first_rain_under_an_ordered_warning_is_told_with_no_earlier_value(station):
    station.configure(ONE_SITE)
    station.cycle(0, 6)
    act(station, "override", "slope", "warning", "--for", "2d")
    assert WARNING in station.cycle(0, 6.1)
    hours(station, [0] * 6 + [61])
    station.run_at(at(0, 7.3))
    [worse] = [message for message in station.mail.take() if message["Subject"] == WORSE]
    assert "61 mm" in text_of(worse) and "from 0 mm" not in text_of(worse)
