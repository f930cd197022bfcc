"""What recipients hear from the real service, through a real mail server."""

import pytest

from tests.support.mailserver import html_of, sheet_of, text_of
from tests.support.station import DRY_MONTH, ONE_SITE, at, daily_csv, hourly_csv

WARNING, WATCH = "Landslide WARNING: The Slope", "Landslide WATCH: The Slope"
NORMAL = "Stand-down to normal: The Slope"
REMINDER = "Reminder, WARNING stands: The Slope"
BLIND, RECOVERED = "Blind, no rain data: The Slope", "Recovered, rain data are back: The Slope"
BACKUP = ONE_SITE.replace('["main"]', '["main", "spare"]') + '[gauges.spare]\npath = "spare.csv"\n'


def step_through(station, rain_mm):
    heard = []
    for day in range(len(rain_mm)):
        station.rain(rain_mm[: day + 1])
        heard.append(station.cycle(day + 1))
    return heard


def test_a_storm_rises_through_watch_to_warning_and_stands_down(station):
    heard = step_through(station, [50, 50, 30, 59, 14] + [0] * 11)
    assert heard[:6] == [[], [], [WATCH], [], [WARNING], [REMINDER]]
    assert heard[13:] == [[REMINDER], ["Stand-down to WATCH: The Slope"], [NORMAL]]


def test_an_alert_explains_itself(station):
    station.rain([50, 50, 35.5])
    station.run_at(at(3))
    [message] = station.mail.take()
    for body in (text_of(message), html_of(message)):
        assert "On 3 Mar, 14-day rain was 135.5 mm, at or above 130 mm." in body
        assert "60 mm more today would reach warning." in body
        assert "main: to 4 Mar 2024, 00:00 UTC, 8 h ago" in body
        assert "inspect the cut slopes" in body
        assert "logistic score" in body
    [chart] = [part for part in message.walk() if part.get_content_type() == "image/png"]
    assert f'src="cid:{chart["Content-ID"].strip("<>")}"' in html_of(message)


def test_status_shows_the_level_and_the_newest_values(station):
    assert station.state() == ("unknown", "blind")
    station.rain([55, 55, 50])
    station.cycle(3)
    site = station.site()
    assert (site["id"], site["level"], site["data"]) == ("slope", "watch", "ok")
    assert (site["indicators"]["cr14"], site["indicators"]["cr1"], site["mm_to_next"]) == (
        160,
        50,
        43,
    )
    assert "THE SERVICE IS NOT RUNNING" in station.command("status").out


def test_a_warning_survives_a_restart_and_is_not_sent_again(station):
    station.rain([70])
    assert station.cycle(1) == [WARNING]
    station.restart()
    assert station.cycle(1, 9) == []
    assert station.state() == ("warning", "ok")


def test_todays_unfinished_rain_raises_at_once(station):
    station.write("main.csv", hourly_csv([0] * 24 * 20 + [20, 20, 20], first_day=-20))
    assert station.cycle(0, 3.1) == [WARNING]


def test_a_gauge_that_dies_in_a_storm_keeps_its_warning_and_is_reported(station):
    station.rain([70])
    assert station.cycle(1) == [WARNING]
    assert (station.cycle(2), station.state()) == ([REMINDER], ("warning", "degraded"))
    assert (station.cycle(3), station.state()) == ([BLIND, REMINDER], ("warning", "blind"))
    assert (station.cycle(500), station.state()) == ([REMINDER], ("warning", "blind"))
    station.write("main2.csv", daily_csv([0] * 20, 481))
    assert station.cycle(501) == [NORMAL, RECOVERED]


def test_a_short_day_at_a_clock_change_brings_blindness_no_sooner(station):
    station.configure(top='timezone = "Europe/London"')
    station.rain([0] * 30)
    station.cycle(30, 1)
    station.rain([0] * 31)  # 31 March has 23 hours, and ends at 23:00 UTC
    assert [station.cycle(*when) for when in [(31, 1), (32, 22.5), (32, 23)]] == [[], [], [BLIND]]


def test_a_reminder_names_the_gap_that_holds_the_level(station):
    assert step_through(station, [70, None, None, 0])[3] == [RECOVERED, REMINDER]
    station.run_at(at(4, 12))
    assert "held by the gap of 2 Mar to 3 Mar" in text_of(station.mail.take()[0])


def test_the_next_gauge_stands_in_and_is_named(station):
    station.configure(BACKUP)
    station.rain([1])
    station.rain([2, 3, 65], "spare.csv")
    station.run_at(at(3))
    text = text_of(station.mail.take()[0])
    assert "A fallback source stood in on 2 Mar to 3 Mar." in text
    assert "spare: to 4 Mar 2024" in text and "ago, overdue" in text
    assert (station.state(), station.site()["indicators"]["cr14"]) == (("warning", "degraded"), 69)


def test_a_doubtful_downpour_still_warns_and_an_impossible_one_does_not(station):
    station.rain([5000])
    assert (station.cycle(1), station.state()) == ([], ("normal", "degraded"))
    station.rain([5000, 700])
    station.run_at(at(2))
    assert "The reading of 2 Mar is doubtful" in text_of(station.mail.take()[0])


def test_a_site_whose_rules_need_hourly_rain_is_blind_on_daily_rain_alone(station):
    station.configure(BACKUP.replace("ft185", "sitka"))
    station.write("main.csv", hourly_csv([0] * 46 + [35, 0]))
    assert station.cycle(2, 1) == [WARNING, "Source silent: spare"]
    station.rain([0, 35, 0, 0], "spare.csv")
    assert station.cycle(4) == [BLIND, "Source back: spare", REMINDER]


def test_a_corrected_value_is_rescored(station):
    station.rain([7])
    assert station.cycle(1) == []
    station.rain([70])
    assert station.cycle(1, 9) == [WARNING]
    station.rain([7])
    assert station.cycle(1, 10) == [NORMAL]


def test_loading_history_says_nothing_of_the_past_but_announces_the_present(station):
    station.rain([90, 0, 0, 45])
    station.command("ingest")
    assert station.mail.take() == []
    assert station.cycle(4) == [WATCH]
    station.write("main_old.csv", daily_csv([200, 0, 0], first_day=-400))
    assert station.cycle(4, 9) == []
    station.run_at(at(5))
    assert "seen late" not in text_of(station.mail.take(digests=True)[0])


def test_a_record_that_ended_years_ago_raises_no_alarm(station):
    station.rain([90])
    assert (station.cycle(900), station.state()) == ([BLIND], ("unknown", "blind"))


def test_a_crossing_missed_in_downtime_gets_one_notice_with_its_date(station):
    station.rain([0])
    station.cycle(1)
    station.rain([0, 0, 61, 62, 0, 0])
    assert station.cycle(6) == ["Seen late, warning level on 3 Mar 2024: The Slope"]
    station.restart()
    assert station.cycle(6, 9) == []


def test_an_older_crossing_is_a_line_in_the_digest(station):
    station.rain([0] * 12)
    station.cycle(12)
    station.rain([0, 61] + [0] * 10)
    assert station.cycle(12, 9) == []
    station.run_at(at(13))
    [digest] = station.mail.take(digests=True)
    assert "The Slope reached warning level on 2 Mar 2024" in text_of(digest)


def test_the_digest_comes_once_a_day_and_lists_problems(station):
    station.configure(top='timezone = "Asia/Kuala_Lumpur"')
    station.rain([0])
    station.write("main_bad.csv", "what,is\nthis,file\n")
    for hour in (20, 22.9, 23, 23.5):
        station.run_at(at(0, hour))
    [digest] = station.mail.take(digests=True)
    assert digest["Subject"] == "Daily digest: the site is normal"
    assert "2 Mar 2024, 07:00" in text_of(digest) and "main_bad.csv" in text_of(digest)


def test_a_clock_set_back_ends_no_warning(station):
    station.rain([0, 0, 0, 70])
    assert station.cycle(4) == [WARNING]
    assert (station.cycle(1), station.state()) == ([], ("warning", "ok"))


def test_recipients_hear_only_from_their_lowest_level_up(station):
    chief = '[recipients.chief]\nemail = "chief@example.org"\nmin_level = "warning"\n'
    station.configure(ONE_SITE.replace('["duty"]', '["chief"]') + chief)
    heard = step_through(station, [50, 50, 30, 60, 0] + [0] * 12)
    assert [s for day in heard for s in day] == [WARNING, "Stand-down to WATCH: The Slope"]


def test_a_recipient_added_in_a_storm_is_told_of_it(station):
    station.rain([50, 50, 50])
    station.cycle(3)
    relief = '[recipients.relief]\nemail = "relief@example.org"\n'
    station.configure(ONE_SITE.replace('["duty"]', '["duty", "relief"]') + relief)
    station.run_at(at(3, 9))
    assert [(m["To"], m["Subject"]) for m in station.mail.take()] == [("relief@example.org", WATCH)]


def many_sites(station, last_day_mm, extra="", notify="duty"):
    rows = [
        f"g{n},{line}\n"
        for n, mm in enumerate(last_day_mm)
        for line in daily_csv([*DRY_MONTH, 40, 40, mm], -30).splitlines()[1:]
    ]
    station.write("all.csv", "gauge,date,rain_mm\n" + "".join(rows))
    sites = [f"s{n},Site {n},all/g{n},ft185,{notify}\n" for n in range(len(last_day_mm))]
    station.write("sites.csv", "id,name,rain,rules,notify\n" + "".join(sites))
    gauges = '[gauges.all]\npath = "all.csv"\ngauge_column = "gauge"\n'
    station.configure(gauges + extra, top='sites_file = "sites.csv"')


def test_one_storm_over_500_sites_is_one_message_worst_first(station):
    many_sites(station, [50 + n / 10 for n in range(500)])
    station.run_at(at(3))
    [message] = station.mail.take()
    assert message["Subject"] == "Landslide WARNING: Site 499 and 399 more; 100 at watch"
    assert "1. Site 499, WARNING" in text_of(message) and len(text_of(message).split()) <= 400
    assert [row["id"] for row in sheet_of(message)] == [f"s{n}" for n in reversed(range(500))]


def test_a_zone_takes_the_level_that_enough_sites_reach_and_names_them(station):
    zone = (
        '[zones.north]\nname = "North"\nsites = ["s0", "s1", "s2"]\nmin_sites = 2\nnotify = "duty"'
    )
    many_sites(station, [0, 55, 90], zone, notify="")
    station.run_at(at(3))
    [message] = station.mail.take()
    assert message["Subject"] == "Landslide WATCH: North"
    assert "- Site 2, WARNING. On 3 Mar, 1-day rain was 90 mm" in text_of(message)
    assert "- Site 1, WATCH" in text_of(message) and "Site 0" not in text_of(message)
    assert station.cycle(6) == ["Blind, no rain data: Site 2 and 2 more"]


def test_a_hostile_name_stays_text(station):
    name = "<script>x</script>\\r\\nBcc: a@example.org =?utf-8?q?=0Ab?= {{ 7*7 }}"
    station.configure(ONE_SITE.replace("The Slope", name))
    station.rain([70])
    station.run_at(at(1))
    [message] = station.mail.take()
    assert message["Bcc"] is None and "=?utf-8?q?=0Ab?=" in message["Subject"]
    assert "<script>" not in html_of(message) and "{{ 7*7 }}" in html_of(message)


def test_no_level_falls_while_its_best_source_is_catching_up(station):
    station.configure(BACKUP)
    station.rain([80])
    station.rain([5], "spare.csv")
    station.cycle(1)
    station.rain([5] * 5, "spare.csv")
    station.now_s = at(5, 5)
    station.service.pull(station.service.files)
    station.service.catching_up.add(station.service.files.name)
    station.service.score_and_send()
    station.service.courier.wait(30)
    assert station.state() == ("warning", "degraded")
    assert station.mail.subjects() == [REMINDER]
    assert station.cycle(5, 5.5) == [NORMAL, "Source silent: main"]


def test_a_mended_address_is_told_of_the_alert_in_force(station):
    station.mail.answers["duty@example.org"] = "451 Try again later"
    station.rain([80])
    station.cycle(1)
    station.config.write_text(station.config.read_text().replace("duty@", "right@"))
    station.restart()
    assert station.cycle(1, 9) == [WARNING]
    assert {item["state"] for item in station.status()["undelivered"]} <= {"refused"}


def test_a_change_of_rules_or_the_removal_of_a_site_is_told_as_such(station):
    station.rain([80])
    station.cycle(1)
    station.write("high.toml", '[levels]\nwatch = "cr1 >= 70"\nwarning = "cr1 >= 90"')
    station.configure(ONE_SITE.replace("ft185", "high.toml"))
    station.run_at(at(1, 9))
    assert "The rules have just been changed" in text_of(station.mail.take()[0])
    station.configure(ONE_SITE.replace("slope]", "other]").replace("The Slope", "Other"))
    assert station.cycle(1, 10) == ["Landslide WARNING: Other", "No longer watched: The Slope"]


def test_a_gauge_that_never_covers_a_whole_day_keeps_no_old_storm_in_force(station):
    day = [0, None, None, None] + [0] * 20
    station.write("main.csv", hourly_csv([80, *day[1:]] + day * 40))
    assert "cover under 90% of the time" in station.command("check").out
    assert (station.cycle(41, 0.5), station.state()) == ([], ("normal", "degraded"))


@pytest.mark.parametrize("step", ["service.sites.reports.chart_of", "alerts.wording.draw_chart"])
def test_an_alert_goes_out_without_a_chart_that_fails(station, monkeypatch, step):
    monkeypatch.setattr(f"warnd.{step}", lambda *_: 1 / 0)
    station.rain([70])
    station.run_at(at(1))
    [alert] = station.mail.take()
    assert "1-day rain was 70 mm" in text_of(alert) and "cid:" not in html_of(alert)
