import json

import pytest

from tests.support.duty import CHAIN, act
from tests.support.public import every_alert, go_public
from tests.support.station import ONE_SITE, at

PACK = '[levels]\nwatch = "cr3 >= 50"\nwarning = "cr1 >= {}"\n'
ZONE = '[zones.north]\nsites = "slope"\n'


@pytest.fixture
def event(station):
    """A warning that escalates, and whose reading and pack are later changed."""
    station.write("own.toml", PACK.format(60))
    station.configure(CHAIN + ONE_SITE.replace('"ft185"', '"own.toml"') + ZONE)
    station.rain([5])
    station.cycle(1)
    station.rain([5, 70])
    station.mail.answers["chief@example.org"] = "550 No such user"
    station.cycle(2)
    station.cycle(2, 8.5)
    act(station, "ack", "slope", why="on my way")
    act(station, "silence", "slope", "--for", "1h")
    station.cycle(2, 8.55)
    station.now_s = at(20)
    act(station, "correct", "main", "2024-03-02", "7", "--yes", why="decimal point")
    station.write("own.toml", PACK.format(90))
    station.restart()
    station.cycle(20)
    return station


def explained(station, when, place="slope"):
    return json.loads(station.command("explain", place, "--at", when, "--json").out)


def test_it_gives_what_was_known_in_force_decided_and_sent(event):
    found = explained(event, "2024-03-03 08:31")
    assert (found["level"], found["service_running"]) == ("warning", True)
    assert found["decision"]["since"] == "2024-03-03T08:00:00Z"
    assert [order["kind"] for order in found["orders"]] == ["silence"]
    assert "cr1 >= 60" in found["in_force"]["pack"]["text"]
    assert found["in_force"]["settings"]["recipients.chief"]["escalate_to"] == ["director"]

    evidence = found["evidence"]
    assert evidence["days"][-2] == {
        "date": "2024-03-02",
        "rain_then": "70 mm",
        "rain_now": "7 mm",
        "sources_then": ["main"],
        "rule_level_then": "warning",
        "rule_level_now": "normal",
    }
    [correction] = evidence["readings_since"]
    assert (correction["rain_mm"], correction["origin"]) == (7, "operator's entry 3")

    alert, escalation = found["timeline"]["messages"]
    assert alert["deliveries"][0]["state"] == "sent"
    assert escalation["deliveries"][0]["state"] == "refused"
    assert alert["acknowledgement"]["why"] == "on my way"
    assert found["timeline"]["actions"][-1]["why"] == "decimal point"


def test_it_says_when_the_service_was_down_and_a_reading_had_not_come(event):
    text = event.command("explain", "slope", "--at", "2024-03-03 03:00").out
    assert "The Slope (slope) at 2024-03-03 03:00 UTC: normal" in text
    assert "THE SERVICE WAS NOT RUNNING" in text
    assert "No cycle from 2024-03-02 08:00 to 2024-03-03 08:00 UTC (24 h)" in text
    assert "70 mm; arrived 2024-03-03 08:00 UTC" in text.partition("Late readings")[2]
    assert "acknowledged by Aini, 2024-03-03 08:30 UTC" in text


def test_history_loaded_afterwards_was_not_known_then(event):
    found = explained(event, "2024-02-20")
    assert (found["level"], found["in_force"]) == ("unknown", None)
    assert found["evidence"]["readings_then"] == []
    assert "had not yet run" in event.command("explain", "slope", "--at", "2024-02-20").out


def test_a_zone_and_bad_questions(event):
    assert "1 of its 1 sites" in event.command("explain", "north", "--at", "2024-03-03").out
    assert "future" in event.command("explain", "slope", "--at", "2199-01-01", expect=2).err
    assert "not a date" in event.command("explain", "slope", "--at", "noon", expect=2).err


def test_the_minute_on_a_mail_gives_that_alert_and_its_rain(station):
    station.configure(ONE_SITE)
    station.rain([5])
    station.cycle(1)
    for second, rain_mm in (20, 70), (40, 75):
        station.rain([5, rain_mm])
        station.cycle(2, 8 + second / 3600)
    found = explained(station, "2024-03-03 08:00")
    assert (found["level"], found["service_running"]) == ("warning", True)
    assert found["evidence"]["values_then"]["indicators"]["cr1"] == 70
    assert [late["rain_mm"] for late in found["evidence"]["readings_since"]] == [75]
    assert explained(station, "2024-03-03 08:00:00")["level"] == "normal"


def test_it_lists_a_public_alert_with_its_update_and_cancellation(station):
    go_public(station, 'valid_for = "7d"')
    for day in range(1, 5):
        station.rain([125, 70, 0, 0][:day])
        station.cycle(day)
    act(station, "override", "slope", "normal", "--for", "1d")
    station.cycle(4, 9)
    listed = explained(station, "2024-03-04")["timeline"]["public_alerts"]
    assert [(alert["msg_type"], alert["level"]) for alert in listed] == [
        ("Alert", "warning"),
        ("Update", "watch"),
        ("Cancel", "normal"),
    ]
    assert {one["identifier"] for one in listed} == {one.identifier for one in every_alert(station)}
    assert "Public alert cancelled" in station.command("explain", "slope", "--at", "2024-03-04").out
