"""Recipients hear of each source that falls silent, and nothing looks calm where it is unseen."""

import pytest

from tests.support.duty import REMINDER, act
from tests.support.mailserver import html_of, text_of
from tests.support.station import ONE_SITE, at, hourly_csv

SPARE = '[gauges.spare]\npath = "spare.csv"\n'
BACKUP = ONE_SITE.replace('["main"]', '["main", "spare"]') + SPARE
OTHER = '[sites.other]\nrain = ["main", "spare"]\nrules = "ft185"\nnotify = "duty"\n'
ZONE = '[zones.north]\nname = "North"\nsites = ["slope", "other"]\nnotify = "duty"\n'
ZONE_ONLY = (ONE_SITE + SPARE + OTHER.replace('"main", ', "")).replace("notify", "#") + ZONE
SILENT, BACK = "Source silent: main", "Source back: main"
BLIND, RECOVERED = "Blind, no rain data: The Slope", "Recovered, rain data are back: The Slope"
GREEN = "#2b6e46"


def days(station, main, spare):
    station.rain([0] * main)
    station.rain([0] * spare, "spare.csv")


def start(station, places=BACKUP):
    station.configure(places)
    days(station, 1, 1)
    assert station.cycle(1) == []


def last_mail(station, day, hour=8.0, digests=False):
    station.run_at(at(day, hour))
    return station.mail.take(digests)[-1]


@pytest.mark.parametrize(("dead", "lengths"), [("main", (1, 4)), ("spare", (4, 1))])
def test_a_shared_source_is_named_once_and_so_is_its_return(station, dead, lengths):
    start(station, BACKUP + OTHER + ZONE)
    days(station, *(min(length, 3) for length in lengths))
    station.run_at(at(3))
    [notice] = station.mail.take()
    assert notice["Subject"] == f"Source silent: {dead}"
    for body in (text_of(notice), html_of(notice)):
        assert f"{dead} has sent nothing since 2 Mar 2024, 00:00 UTC" in body
        assert "The Slope" in body and "other" in body
    days(station, *lengths)
    station.restart()
    assert station.cycle(4) == []
    days(station, 4, 4)
    assert (station.cycle(4, 9), station.cycle(4, 10)) == ([f"Source back: {dead}"], [])


def test_what_the_blind_notice_names_is_not_told_twice(station):
    start(station, ONE_SITE + SPARE + OTHER)
    days(station, 1, 3)
    assert station.cycle(3) == ["Blind, no rain data: The Slope"]
    assert station.cycle(5) == ["Blind, no rain data: other"]
    days(station, 1, 5)
    assert station.cycle(5, 9) == ["Recovered, rain data are back: other"]
    days(station, 5, 5)
    assert station.cycle(5, 10) == ["Recovered, rain data are back: The Slope"]


@pytest.mark.parametrize(
    ("places", "out", "back"),
    [(BACKUP, SILENT, BACK), (ONE_SITE, BLIND, RECOVERED)],
    ids=["first", "only"],
)
def test_a_source_that_flaps_is_told_twice_and_then_only_when_steady(station, places, out, back):
    station.configure(places)
    told = []
    for hour in range(0, 63, 3):
        reported = hour if hour >= 36 else hour - hour % 9  # at first, only every ninth hour
        station.write("main.csv", hourly_csv([0] * (48 + reported), -2))
        station.write("spare.csv", hourly_csv([0] * (48 + hour), -2))
        told += [(hour, subject) for subject in station.cycle(0, hour + 0.3)]
    assert told == [(6, out), (9, back), (15, out), (60, back)]


def test_a_silence_holds_the_notice_back_until_it_ends(station):
    start(station)
    act(station, "silence", "slope", "--for", "49h")
    days(station, 1, 3)
    assert station.cycle(3) == []
    assert SILENT in station.cycle(3, 9)


def test_a_held_warning_says_what_it_awaits_and_its_end_what_took_over(station):
    station.configure(BACKUP + ZONE.replace(', "other"', ""))
    station.rain([70])
    station.rain([5], "spare.csv")
    station.cycle(1)
    station.rain([5] * 3, "spare.csv")
    reminder = last_mail(station, 3)
    assert reminder["Subject"] == REMINDER.replace("The Slope", "North and The Slope")
    for body in (text_of(reminder), html_of(reminder)):
        assert body.count("main is silent, and the level cannot fall without its readings") == 1
    station.rain([5] * 5, "spare.csv")
    stand_down = last_mail(station, 5)
    assert stand_down["Subject"] == "Stand-down to normal: North and The Slope"
    for body in (text_of(stand_down), html_of(stand_down)):
        assert body.count("main has been silent for 72 hours or more, so spare has taken over") == 1


def test_the_digest_calls_no_blind_site_normal(station):
    start(station, ZONE_ONLY)
    days(station, 1, 4)
    digest = last_mail(station, 4, digests=True)
    assert digest["Subject"] == "Daily digest: 1 unknown, 1 normal; 1 blind"
    assert "- The Slope, unknown." in text_of(digest)
    assert "1 site is blind, and a storm there would go unseen" in text_of(digest)


def test_a_zones_stand_down_owns_up_to_its_blind_sites(station):
    start(station, ZONE_ONLY)
    station.rain([0, 0, 0, 70], "spare.csv")
    station.cycle(4)
    station.rain([0, 0, 0, 70, 0], "spare.csv")
    stand_down = last_mail(station, 5)
    assert stand_down["Subject"] == "Stand-down to normal: North (1 site blind)"
    assert "would go unseen: The Slope." in text_of(stand_down)
    assert GREEN not in html_of(stand_down)
