"""Officers' actions on the primary, as the standby follows them."""

from tests.support.duty import CHAIN, WARNING, act
from tests.support.mailserver import text_of
from tests.support.pair import HANDED_BACK, TAKEN_OVER
from tests.support.station import ONE_SITE
from warnd.store.actions import newest_actions


def log_of(station):
    with station.service.store() as store:
        return [(action.kind, action.who) for action in newest_actions(store)[::-1]]


def test_an_acknowledgement_waits_for_the_same_alert_and_stops_the_escalation(pair):
    pair.configure(CHAIN + ONE_SITE)
    pair.primary.rain([70])
    pair.run(1)
    act(pair.primary, "ack", "slope")
    pair.run(1)
    pair.standby.rain([70])
    pair.run(1, 1)
    pair.standby.restart()
    pair.run(1)
    assert pair.standby.site()["acknowledged"]["who"] == "Aini"
    assert log_of(pair.standby) == [("ack", "Aini")]
    pair.kill()
    assert not [subject for subject in pair.heard(1, 10, 30) if "Unacknowledged" in subject]


def test_an_acknowledgement_does_not_cover_a_worse_alert_on_the_standby(pair):
    pair.rain([70])
    pair.run(1)
    pair.standby.rain([140])
    pair.run(1)
    act(pair.primary, "ack", "slope")
    pair.run(1, 1)
    assert log_of(pair.standby) == [("ack", "Aini")]
    assert pair.standby.site()["acknowledged"] is None


def test_a_zones_acknowledgement_is_followed_and_shown_at_the_takeover(pair):
    zone = '[zones.road]\nname = "The Road"\nsites = ["slope"]\nnotify = ["duty"]\n'
    pair.configure(ONE_SITE.replace('notify = ["duty"]', "") + zone)
    pair.rain([70])
    pair.run(1)
    act(pair.primary, "ack", "road")
    pair.run(1)
    assert pair.standby.status()["zones"][0]["acknowledged"]["who"] == "Aini"
    pair.kill()
    pair.mail.take()
    assert pair.heard(1, 10) == [TAKEN_OVER, "[Standby] Reminder, WARNING stands: The Road"]


def test_a_lower_override_does_not_hide_a_warning_that_the_officer_never_saw(pair):
    pair.standby.rain([70])
    pair.run(1)
    act(pair.primary, "override", "slope", "normal", "--for", "6h")
    assert f"[Standby] {WARNING}" in pair.heard(1, 10)
    assert pair.standby.site()["level"] == "warning"


def test_overrides_and_silences_are_followed_to_their_end_on_a_wrong_clock(pair):
    pair.primary.now_s += 7_200
    pair.rain([70])
    pair.run(1)
    act(pair.primary, "override", "slope", "watch", "--for", "1h")
    act(pair.primary, "silence", "slope", "--for", "1h")
    asked_s = pair.standby.now_s
    pair.run(1)
    site = pair.standby.site()
    assert (site["level"], site["silence"]["until_s"]) == ("watch", asked_s + 3_600)
    act(pair.primary, "override", "slope", "--end")
    act(pair.primary, "silence", "slope", "--end")
    pair.run(1)
    site = pair.standby.site()
    assert (site["level"], site["silence"]) == ("warning", None)
    assert not [subject for subject in pair.heard(1, 11) if "[Standby]" in subject]


def test_a_strike_and_its_undoing_are_each_followed_once(pair):
    pair.rain([70])
    pair.run(1)
    act(pair.primary, "correct", "main", "2024-03-01", "--strike", "--yes")
    pair.run(1, 1)
    assert pair.standby.site()["indicators"] == pair.primary.site()["indicators"]
    assert pair.standby.site()["indicators"]["cr1"] != 70
    act(pair.primary, "correct", "--undo", "1")
    pair.run(1, 1)
    assert pair.standby.site()["indicators"]["cr1"] == 70
    assert log_of(pair.standby) == [("correction", "Aini"), ("undo", "Aini")]


def test_a_new_standby_raises_no_alarm_for_rain_that_was_corrected_long_ago(pair):
    pair.primary.rain([70])
    pair.run(1, standby=False)
    act(pair.primary, "correct", "main", "2024-03-01", "7", "--yes")
    pair.run(1, 120, standby=False)
    pair.standby.configure(
        pair.standby.config.read_text().split('.org"]\n')[1], 'state_dir = "new"'
    )
    pair.standby.rain([70])
    assert not [subject for subject in pair.heard(1, 1, 1, 11) if "[Standby]" in subject]
    assert pair.standby.site()["level"] == "normal"


def test_a_primary_restored_from_a_backup_is_followed_again_without_repeats(pair):
    act(pair.primary, "silence", "slope", "--for", "1h")
    pair.run(1)
    with pair.primary.service.store() as store:
        store.execute("DELETE FROM orders")
        store.execute("DELETE FROM actions")
    act(pair.primary, "override", "slope", "watch", "--for", "1h")
    pair.run(1, 1)
    assert log_of(pair.standby) == [("silence", "Aini"), ("override", "Aini")]


def test_a_level_set_on_the_standby_outlasts_the_primarys_return_and_its_lower_override(pair):
    pair.kill()
    assert pair.heard(1, 10) == [TAKEN_OVER]
    done = act(pair.standby, "override", "slope", "warning", "--for", "1h")
    assert "does not reach the primary" in done.err
    pair.run(1)
    pair.mend()
    pair.run(1)
    act(pair.primary, "override", "slope", "normal", "--for", "1h")
    assert HANDED_BACK not in pair.heard(1, 1, 1)
    assert pair.standby.site()["level"] == "warning"
    pair.run(60, 1, 1, 1)
    [notice] = [message for message in pair.mail.take() if message["Subject"] == HANDED_BACK]
    assert "Officers have acted on the standby" in text_of(notice)
