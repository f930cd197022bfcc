"""Sites that the primary has at a higher level. Under ft185, 70 mm in a day is a warning."""

from tests.support.duty import WARNING, act
from tests.support.mailserver import text_of
from tests.support.pair import HANDED_BACK, STOOD_DOWN, TAKEN_OVER, marked
from tests.support.station import ONE_SITE


def fall_on_the_standby_alone(pair):
    pair.rain([70])
    pair.run(1, 1)
    pair.standby.rain([7])
    pair.run(1, 1)
    pair.mail.take()


def test_a_warning_that_only_the_dead_primary_had_lasts_until_an_officer_ends_it(pair):
    pair.primary.rain([70])
    assert pair.heard(1) == [WARNING]
    pair.kill()
    pair.run(1, 10, 1)
    notice, warning = pair.mail.take()
    assert "when it last answered:\n- WARNING: The Slope" in text_of(notice)
    assert "The primary has this level" in " ".join(text_of(warning).split())
    act(pair.standby, "override", "slope", "--end")
    assert pair.heard(1, 1, 11) == marked(STOOD_DOWN)


def test_a_held_stand_down_waits_for_the_primarys_own(pair):
    fall_on_the_standby_alone(pair)
    pair.kill()
    assert pair.heard(1, 10, 1) == [TAKEN_OVER, *marked(WARNING)]
    pair.standby.restart()
    assert pair.heard(1) == []
    pair.primary.rain([7])
    pair.mend()
    assert sorted(pair.heard(1, 1, 1, 1)) == sorted([STOOD_DOWN, *marked(STOOD_DOWN), HANDED_BACK])


def test_a_standby_made_primary_does_not_send_such_a_stand_down(pair):
    fall_on_the_standby_alone(pair)
    pair.standby.configure()
    assert pair.heard(1) == [WARNING]


def test_a_warning_that_the_standby_has_since_reached_falls_on_its_own_rain(pair):
    pair.primary.rain([70])
    pair.run(1)
    pair.kill()
    pair.run(1, 10)
    pair.standby.rain([70])
    pair.run(1, 1)
    pair.mail.take()
    pair.standby.rain([7])
    assert pair.heard(1) == marked(STOOD_DOWN)


def test_rain_that_the_primary_never_got_may_end_a_warning_that_both_had(pair):
    pair.rain([70])
    pair.run(1, 1)
    pair.standby.rain([70, 0, 0, 0, 0])
    heard = pair.heard(4 * 24 * 60, 1, 10, 1)
    assert marked(STOOD_DOWN)[0] in heard and pair.standby.site()["level"] == "normal"


def test_a_primary_whose_rain_is_late_but_wetter_is_not_overruled(pair):
    pair.rain([70])
    pair.run(1, 1)
    pair.standby.rain([70, 0, 0, 0, 0])
    pair.run(4 * 24 * 60)
    assert pair.standby.site()["level"] == "normal"
    pair.primary.rain([70, 0, 0, 70])
    pair.run(1)
    pair.kill()
    assert marked(STOOD_DOWN)[0] not in pair.heard(1, 10, 1)
    assert pair.standby.site()["level"] == "warning"


def test_a_zone_is_kept_with_its_site_and_another_places_stand_down_is_still_told(pair):
    other = ONE_SITE.replace("main", "other").replace("slope", "cut").replace("Slope", "Cut")
    zone = '[zones.road]\nname = "The Road"\nsites = ["slope"]\nnotify = ["duty"]\n'
    pair.configure(ONE_SITE.replace('notify = ["duty"]', "") + other + zone)
    for station in pair.primary, pair.standby:
        station.rain([70], "other.csv")
    pair.rain([70])
    pair.run(1, 1)
    pair.standby.rain([7])
    pair.standby.rain([7], "other.csv")
    pair.primary.rain([7], "other.csv")
    pair.mail.answers["duty@example.org"] = "451 Not now"
    pair.run(1, 1)
    pair.kill()
    pair.mail.answers.clear()
    pair.mail.take()
    assert pair.heard(1, 10, 1) == [
        "[Standby] Stand-down to normal: The Cut",
        TAKEN_OVER,
        "[Standby] Landslide WARNING: The Road",
    ]
