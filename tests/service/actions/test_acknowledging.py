import shlex

import pytest

from tests.support.duty import CHAIN, ESCALATED, REMINDER, WARNING, act, desk_at, heard, token_in
from tests.support.mailserver import html_of, text_of
from tests.support.station import ONE_SITE, at
from warnd.core.errors import InputError
from warnd.service import situation
from warnd.service.actions.acknowledging import acknowledge_link, read_link

WEB = '[web]\npublic_url = "http://127.0.0.1:8470"\n'
TWO_SITES = ONE_SITE + '[sites.cut]\nrain = "main"\nrules = "ft185"\nnotify = "duty"\n'


def warn(station, places=ONE_SITE, rain_mm=(70,)):
    station.configure(places, top=WEB)
    station.rain(rain_mm)
    station.run_at(at(len(rain_mm)))
    [message] = station.mail.take()
    return message


def link(station, token):
    with desk_at(station) as desk:
        return read_link(desk.store, desk.settings, token, station.now_s)


def press(station, token):
    with desk_at(station, who="") as desk:
        return acknowledge_link(desk, token)


def test_it_stops_the_reminders_of_that_alert_only(station):
    warn(station, TWO_SITES)
    assert "The warning at The Slope is acknowledged." in act(station, "ack", "slope").out
    assert station.cycle(1, 12) == ["Reminder, WARNING stands: cut"]
    assert "acknowledged by Aini on 2024-03-02 08:00 UTC" in station.command("status").out
    act(station, "ack", "--all")
    station.restart()
    assert station.cycle(1, 18) == []


def test_it_does_not_carry_over_to_a_later_warning(station):
    warn(station)
    act(station, "ack", "slope")
    station.rain([70, 0])
    assert station.cycle(2) == ["Stand-down to normal: The Slope"]
    assert "no alert is in force" in act(station, "ack", "slope", expect=2).err
    station.rain([70, 0, 61])
    assert station.cycle(3) == [WARNING]
    assert station.cycle(3, 12) == [REMINDER]
    assert station.site()["acknowledged"] is None


def test_the_link_of_a_watch_cannot_acknowledge_the_warning_that_follows(station):
    token = token_in(warn(station, rain_mm=[50, 50, 40]))
    press(station, token)
    station.rain([50, 50, 40, 65])
    assert station.cycle(4) == [WARNING]
    assert [alert.state for alert in link(station, token).alerts] == ["over"]
    assert "A newer warning began at The Slope" in press(station, token)
    assert station.cycle(4, 12) == [REMINDER]


def test_opening_a_link_changes_nothing_and_pressing_it_twice_does_no_harm(station):
    message = warn(station)
    token = token_in(message)
    assert f'href="http://127.0.0.1:8470/ack/{token}"' in html_of(message)
    assert link(station, token).can_acknowledge
    station.run_at(at(1, 12))
    [reminder] = station.mail.take()
    assert "is acknowledged" in press(station, token_in(reminder))
    assert "already acknowledged by duty" in press(station, token)
    assert not link(station, token).can_acknowledge
    assert station.cycle(1, 18) == []


def test_a_link_that_is_altered_or_old_is_refused(station):
    token = token_in(warn(station))
    link_id, expiry, signature = token.split(".")
    for wrong in [f"{link_id}.{int(expiry) + 1}.{signature}", token[:-5], "", "é.\udcff"]:
        with pytest.raises(InputError, match="not valid"):
            press(station, wrong)
    station.now_s = at(4)
    with pytest.raises(InputError, match="expired on 2024-03-05 08:00"):
        press(station, token)


def test_the_key_is_private_and_a_damaged_one_stops_no_alert(station):
    warn(station)
    key = station.folder / "state" / "links.key"
    assert key.stat().st_mode & 0o777 == 0o600
    key.write_bytes(b"")
    station.run_at(at(1, 12))
    [reminder] = station.mail.take()
    assert "use the console, or run this on the server: warnd ack slope" in text_of(reminder)
    assert "alerts have no link" in station.command("status").out
    assert "damaged" in station.command("drill", expect=2).err


def test_with_no_public_address_a_message_says_how_else(station):
    station.rain([70])
    station.run_at(at(1))
    station.command("drill")
    alert, drill = map(text_of, station.mail.take())
    assert "To acknowledge, run this on the server: warnd ack slope" in alert
    assert "public_url is not set" in drill


def test_the_link_in_a_drill_works_and_acknowledges_no_alert(station):
    warn(station)
    station.command("drill")
    [drill] = station.mail.take()
    assert link(station, token_in(drill)).is_drill
    assert "works" in press(station, token_in(drill))
    assert station.cycle(1, 12) == [REMINDER]


def test_an_ignored_warning_goes_down_the_chain_across_restarts(station):
    warn(station, CHAIN + ONE_SITE)
    assert heard(station, 1, 8.3) == []
    station.restart()
    assert heard(station, 1, 8.5) == [("chief", ESCALATED)]
    station.restart()
    assert heard(station, 1, 9.4) == []
    assert heard(station, 1, 9.5) == [("director", ESCALATED)]
    assert station.site()["escalated_to"] == ["chief", "director"]
    everyone = ["chief", "director", "duty"]
    assert heard(station, 1, 12) == [(name, REMINDER) for name in everyone]
    station.rain([70, 0])
    assert heard(station, 2, 8) == [(name, "Stand-down to normal: The Slope") for name in everyone]
    station.rain([70, 0, 61])
    assert heard(station, 3, 8) == [("duty", WARNING)]
    assert heard(station, 3, 8.5) == [("chief", ESCALATED)]


def test_whoever_it_reached_can_stop_it_and_still_hears_the_stand_down(station):
    warn(station, CHAIN + ONE_SITE)
    station.run_at(at(1, 8.5))
    [escalation] = station.mail.take()
    press(station, token_in(escalation))
    assert heard(station, 1, 18) == []
    station.rain([70, 0])
    assert [name for name, _ in heard(station, 2, 8)] == ["chief", "duty"]


def test_a_watch_does_not_escalate(station):
    warn(station, CHAIN + ONE_SITE, [50, 50, 40])
    assert heard(station, 3, 20) == []


@pytest.mark.parametrize(
    ("recipients", "complaint"),
    [
        ('escalate_to = "duty"', "circle: duty to duty"),
        (CHAIN + 'escalate_to = "duty"', "circle: duty to chief to director to duty"),
        (CHAIN.replace('"chief"', '"cheif"'), 'Did you mean "chief"?'),
        ('escalate_to = "ghost"\n[recipients.ghost]', "has no address"),
        ('escalate_after = "1h"', "Add escalate_to"),
    ],
)
def test_a_chain_that_cannot_work_is_refused(station, recipients, complaint):
    station.configure(recipients + ONE_SITE)
    assert complaint in station.command("check", expect=2).err


def test_what_is_done_during_a_cycle_is_not_lost(station, monkeypatch):
    warn(station)
    act(station, "silence", "slope", "--for", "30m")
    apply_policy = situation.apply_policy

    def interrupted(*arguments):
        outcome = apply_policy(*arguments)
        act(station, "ack", "slope")
        act(station, "silence", "slope", "--for", "1h", why="renewed")
        return outcome

    with monkeypatch.context() as patch:
        patch.setattr(situation, "apply_policy", interrupted)
        station.cycle(1, 9)
    station.cycle(1, 9.5)
    assert station.site()["acknowledged"]["who"] == "Aini"
    assert station.site()["silence"]["why"] == "renewed"


def test_acknowledging_a_site_names_the_zone_that_still_waits(station):
    warn(station, ONE_SITE + '[zones.north]\nsites = "slope"\nnotify = "duty"\n')
    assert "Still to be acknowledged: north." in act(station, "ack", "slope").out
    assert station.cycle(1, 12) == ["Reminder, WARNING stands: north"]
    assert "Still" not in act(station, "ack", "north").out


def test_the_command_in_an_alert_works_for_an_awkward_id(station):
    station.configure(ONE_SITE.replace("sites.slope", 'sites."-km 43?"'))
    station.rain([70])
    station.run_at(at(1))
    command = text_of(station.mail.take()[0]).split("on the server: ")[1].splitlines()[0]
    assert "is acknowledged" in station.command(*shlex.split(command)[1:]).out
