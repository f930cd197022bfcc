"""When the standby sends, and what. Under ft185, 70 mm in a day is a warning."""

import pytest

from tests.support.duty import CHAIN, REMINDER, WARNING, act, desk_at
from tests.support.earthquakes import write_hillside
from tests.support.mailserver import MailServer, text_of
from tests.support.pair import HANDED_BACK, SHARED, STOOD_DOWN, TAKEN_OVER, marked
from tests.support.public import CAP, read_feed
from tests.support.receiver import Receiver
from tests.support.station import ONE_SITE
from tests.support.usgs import Usgs
from warnd.service.actions.approving import approve
from warnd.store.marks import Marks

DAY_MIN = 24 * 60


def states(station):
    with station.service.store() as store:
        return set(store.column("SELECT state FROM deliveries"))


def test_it_is_silent_beside_a_working_primary_and_then_sends_what_is_in_force(pair):
    pair.rain([70])
    assert pair.heard(1, 1, 20) == [WARNING]
    assert states(pair.standby) == {"left"}
    assert not pair.standby.status()["undelivered"]

    pair.kill()
    assert pair.heard(1, 9) == []
    pair.standby.restart()
    pair.run(1)
    notice, reminder = pair.mail.take()
    assert [notice["Subject"], reminder["Subject"]] == [TAKEN_OVER, *marked(REMINDER)]
    assert "502 Bad Gateway" in text_of(notice) and "- WARNING: The Slope" in text_of(notice)
    assert "Sent by the standby." in text_of(reminder)

    pair.standby.restart()
    pair.mend()
    assert pair.heard(1, 1) == []
    assert pair.heard(1) == [HANDED_BACK]
    assert pair.standby.status()["standby"]["state"] == "ready"


def test_a_warning_that_came_and_went_before_the_takeover_is_told_in_order(pair):
    pair.kill()
    pair.rain([70])
    pair.run(1)
    pair.rain([7])
    assert pair.heard(1, 9) == [*marked(WARNING, STOOD_DOWN), TAKEN_OVER]


def test_a_stand_down_after_the_primarys_death_is_told(pair):
    pair.rain([70])
    assert pair.heard(1, 1) == [WARNING]
    pair.kill()
    pair.rain([7])
    pair.run(1, 10)
    stand_down, notice = pair.mail.take()
    assert [stand_down["Subject"], notice["Subject"]] == [*marked(STOOD_DOWN), TAKEN_OVER]
    assert "WARNING" not in text_of(notice)


def test_a_warning_that_the_primary_cannot_send_is_sent(pair):
    with MailServer() as broken:
        broken.answers["duty@example.org"] = "451 Not now"
        pair.primary.mail = broken
        pair.configure()
        pair.rain([70])
        assert pair.heard(1, 9) == []
        assert pair.heard(1) == [*marked(WARNING), TAKEN_OVER]


def test_a_dead_mailbox_brings_no_duplicates_to_the_others(pair):
    places = ONE_SITE.replace('["duty"]', '["duty", "gone"]')
    pair.configure(f'{places}[recipients.gone]\nemail = "gone@example.org"\n')
    pair.mail.answers["gone@example.org"] = "550 No such user"
    pair.rain([70])
    assert not [subject for subject in pair.heard(1, 10, 10) if "[Standby]" in subject]
    assert "some addresses: gone@example.org." in pair.standby.status()["standby"]["sentence"]


def test_a_primary_whose_rain_has_stopped_is_not_handed_a_warning_that_it_lacks(pair):
    pair.standby.rain([70])
    assert pair.heard(1, 1, 10) == [*marked(WARNING), TAKEN_OVER]
    assert pair.heard(1, 1, 1, 1) == []
    pair.standby.rain([7])
    assert pair.heard(1, 1, 1, 1) == [*marked(STOOD_DOWN), HANDED_BACK]


def test_a_crossing_that_only_the_standby_has_seen_is_told(pair):
    pair.primary.rain([0] * 6)
    pair.standby.rain([0, 70, 0, 0, 0, 0])
    [crossing, notice] = [one for one in pair.heard(5 * DAY_MIN, 1, 10) if "[Standby]" in one]
    assert "warning" in crossing.lower()
    assert notice == TAKEN_OVER


def test_a_standby_that_slept_through_a_storm_does_not_tell_it_again(pair):
    pair.primary.rain([0, 70])
    pair.run(DAY_MIN, standby=False)
    pair.rain([0, 70, 0, 0, 0, 0])
    pair.run(4 * DAY_MIN, standby=False)
    pair.run(1, 1)
    pair.kill()
    pair.mail.take()
    assert pair.heard(1, 10) == [TAKEN_OVER]


def test_a_reminder_that_only_the_standby_wrote_is_not_sent_without_its_stand_down(pair):
    pair.configure(on_standby=ONE_SITE + '[messages]\nremind_every = "10m"\n')
    pair.rain([70])
    pair.run(1, 5, 5)
    pair.rain([7])
    pair.run(1, 1)
    pair.kill()
    pair.mail.take()
    assert pair.heard(1, 10) == [*marked(REMINDER, STOOD_DOWN), TAKEN_OVER]


def test_whoever_only_the_standby_escalated_to_hears_the_stand_down(pair):
    pair.configure(CHAIN + ONE_SITE)
    pair.rain([70])
    pair.run(1, 1)
    act(pair.primary, "ack", "slope")
    pair.cut()
    pair.run(1, 10, 10)
    pair.mend()
    pair.run(1, 1, 1)
    pair.mail.take()
    pair.rain([7])
    pair.run(1)
    told = [m["Subject"] for m in pair.mail.take() if m["To"] == "chief@example.org"]
    assert marked(STOOD_DOWN)[0] in told


def replay_one_answer(pair):
    kept = pair.forward(pair.line.posts[-1])
    pair.line.answer = lambda post: kept


def point_at_other_sites(pair):
    pair.configure(ONE_SITE.replace("sites.slope", "sites.other"), on_standby=ONE_SITE)


def point_at_a_standby(pair):
    pair.configure()
    pair.primary.configure(f'{ONE_SITE}{SHARED}primary_url = "{pair.line.url}"\n')


def lose_the_gauges(pair):
    Marks(pair.primary.folder / "state").note_fault("The disk is full.", pair.primary.now_s)


DEAFNESS = {
    "is not warnd": lambda pair: pair.line.answers(200, b"<form>Log in</form>"),
    "302 Found": lambda pair: pair.line.answers(302, Location="/login"),
    "larger than the limit": lambda pair: pair.line.answers(200, Content_Length=2**30),
    "from a cache": replay_one_answer,
    "the same secret": lambda pair: pair.primary.write("secret", "some other long secret"),
    "other sites": point_at_other_sites,
    "That is a standby": point_at_a_standby,
    "cannot score or store": lose_the_gauges,
}


@pytest.mark.parametrize("cause", DEAFNESS)
def test_whatever_answers_in_place_of_a_working_primary_brings_a_takeover(pair, cause):
    DEAFNESS[cause](pair)
    pair.is_dead = True
    pair.run(1, 10)
    [notice] = pair.mail.take()
    assert notice["Subject"] == TAKEN_OVER and cause in text_of(notice)


def test_a_primary_that_cannot_read_its_gauges_is_relieved_even_in_dry_weather(pair):
    pair.primary.write("main.csv", "<html>\n<p>Service unavailable</p>\n</html>\n")
    pair.standby.rain([0, 0])
    pair.run(DAY_MIN, 1, 5, 5)
    [notice] = [message for message in pair.mail.take() if message["Subject"] == TAKEN_OVER]
    assert "cannot read its gauges" in text_of(notice)


def test_a_blind_standby_does_not_say_that_all_is_calm(pair):
    pair.kill()
    pair.run(3 * DAY_MIN, 5, 5)
    [notice] = [text_of(one) for one in pair.mail.take() if one["Subject"] == TAKEN_OVER]
    assert "Do not take silence for safety" in notice and "None of your" not in notice


def test_a_primary_that_hangs_behind_a_live_console_is_timed_from_its_last_cycle(pair):
    pair.is_dead = True
    assert pair.heard(10) == []
    assert pair.heard(1) == [TAKEN_OVER]


@pytest.mark.parametrize("ahead_s", [-7_200, 7_200])
def test_a_wrong_clock_is_reported_and_changes_nothing(pair, ahead_s):
    pair.primary.now_s += ahead_s
    pair.rain([70])
    assert pair.heard(1, 5, 5, 5) == [WARNING]
    assert "clocks" in pair.primary.status()["problems"][0]["text"]
    pair.kill()
    assert pair.heard(1, 10) == [TAKEN_OVER, *marked(REMINDER)]


def test_a_standby_made_primary_sends_what_it_held(pair):
    pair.kill()
    pair.rain([70])
    pair.run(1)
    pair.standby.configure()
    assert pair.heard(1) == marked(WARNING)


def test_the_digest_is_held_back_and_names_the_standby(pair):
    pair.rain([0, 0])
    pair.run(DAY_MIN, 1, 1)
    [digest] = pair.mail.take(digests=True)
    assert "standby" in text_of(digest) and states(pair.standby) == {"left"}


def test_public_alerts_wait_for_a_takeover_and_are_seen_to_their_end(pair):
    pair.configure(ONE_SITE + CAP + "approval = true\nnotify = 'duty'\n")
    pair.rain([70])
    pair.run(1)
    with desk_at(pair.primary) as officer:
        approve(officer, 1, "seen on the ground")
    pair.run(1, 1)
    assert not (pair.standby.folder / "public").exists()
    pair.kill()
    pair.run(1, 10)
    assert [alert.msgType for alert in read_feed(pair.standby)] == ["Alert"]
    pair.mend()
    assert HANDED_BACK in pair.heard(1, 1, 1)
    assert [alert.msgType for alert in read_feed(pair.standby)] == ["Alert"]
    pair.rain([7])
    pair.run(1)
    assert [alert.msgType for alert in read_feed(pair.standby)] == ["Cancel"]


def test_an_outlook_is_posted_once_and_by_the_standby_only_after_a_takeover(pair):
    def forecast(date):
        for station in pair.primary, pair.standby:
            station.write("forecast.csv", f"date,rain_mm\n{date},70\n")

    with Receiver() as room:
        for station in pair.primary, pair.standby:
            station.write("room", f"{room.url}/{station.folder.name}")
        hook = 'webhook = "room"\n[webhooks.room]\nurl = { file = "room" }\n'
        pair.configure(f'{hook}{ONE_SITE}[feeds.forecast]\npath = "forecast.csv"\n')
        forecast("2024-03-04")
        assert pair.heard(1, 1) == ["Outlook, warning likely on Monday: The Slope"]
        pair.kill()
        pair.rain([70])
        pair.run(1, 10)
        posted = [(post.path, post.json()["type"]) for post in room.take()]
    assert posted == [("/one", "outlook"), ("/two", "alert"), ("/two", "takeover")]


def test_an_earthquake_is_told_once_and_by_the_standby_if_the_primary_misses_it(pair, tmp_path):
    with Usgs() as first, Usgs() as second:
        dem = write_hillside(tmp_path / "dem.tif")
        on_primary, on_standby = (
            ONE_SITE.replace("101.35", "101.48")
            + f'[feeds.earthquakes]\nbase_url = "{usgs.url}"\ndem = "{dem}"\n'
            for usgs in (first, second)
        )
        pair.configure(on_primary, on_standby=on_standby)
        for usgs in first, second:
            usgs.publish("one", pair.primary.now_s)
        [told] = pair.heard(1, 1, 10)
        assert told == "M6.8 earthquake, high landslide hazard at The Slope"

        first.status = 404
        second.publish("two", pair.primary.now_s, mag=7.2)
        assert pair.heard(1, 1) == []
        [told] = pair.heard(11)
        assert told.startswith("[Standby] M7.2 earthquake")
