import io
import re
import shutil

import pytest

from tests.support.console import PASSWORD, Visitor, give_login, words_of
from tests.support.station import ONE_SITE, at, daily_csv

CAP = '[cap]\nsender = "a@example.org"\nsender_name = "A"\napproval = true\nnotify = "duty"\n'
SECOND_SITE = (
    '[gauges.b]\npath = "b.csv"\n[sites.cut]\nrain = "b"\nrules = "ft185"\nnotify = "duty"\n'
)


def test_a_silence_and_an_override_are_set_and_ended(officer, station):
    officer.submit("/sites/slope/silence", length="6h", why="On site")
    officer.submit("/sites/slope/override", level="watch", length="2h", why="No cracks")
    station.cycle(1, 9)
    page = officer.read("/sites/slope")
    assert "Silenced until 2 Mar, 14:00 by Aini: “On site”" in page
    assert "Overridden until 2 Mar, 10:00 by Aini: “No cracks”. The rules give warning." in page
    assert "Watch at 1 site" in officer.read("/")
    for action in ("end-silence", "end-override"):
        officer.submit(f"/sites/slope/{action}", why="Done")
    station.cycle(1, 9.1)
    assert (station.site()["level"], station.site()["silence"]) == ("warning", None)


def test_a_fault_is_explained_and_what_was_typed_is_kept(officer):
    response = officer.submit("/sites/slope/landslide", date="2031-01-01", why="A long story")
    assert response.status_code == 400 and "lies in the future" in response.text
    assert "A long story</textarea>" in response.text and 'value="2031-01-01"' in response.text
    assert "not a number" in officer.submit("/sites/slope/landslide", lat="north").text


def test_a_landslide_is_recorded_and_undone(officer, station):
    officer.submit("/sites/slope/landslide", date="2024-03-01", time="14:30", why="Rockfall")
    assert "Rockfall" in station.command("landslide", "--list").out
    [undo] = re.findall(r"/actions/\d+/undo", officer.get("/log").text)
    assert "(Since undone.)" in words_of(officer.submit(undo, why="Wrong road"))


@pytest.mark.parametrize(
    ("action", "done"),
    [("acknowledge", "is acknowledged"), ("silence", "escalation stop"), ("override", "set aside")],
)
def test_a_form_opened_at_watch_does_not_act_on_a_warning(warned, station, action, done):
    officer = warned(rain_mm=[45, 45, 45])
    officer.log_in()
    path, fields = f"/sites/slope/{action}", {"level": "normal", "length": "6h", "why": "Dry"}
    page = officer.get(path)
    station.rain([45, 45, 45, 70])
    station.cycle(4)
    refusal = officer.submit(path, page, **fields)
    assert refusal.status_code == 400 and "changed to warning" in refusal.text
    assert done in officer.submit(path, refusal, **fields).text


def test_the_override_form_says_when_it_would_stand_a_warning_down(officer):
    assert "A lower level stands it down" in officer.read("/sites/slope/override")


def test_acknowledging_all_leaves_a_warning_that_was_not_shown(warned, station):
    officer = warned(places=ONE_SITE + SECOND_SITE)
    officer.log_in()
    page = officer.get("/acknowledge")
    station.rain([70], "b.csv")
    station.cycle(1, 9)
    officer.submit("/acknowledge", page)
    station.cycle(1, 9.1)
    assert [site["id"] for site in station.status()["sites"] if site["acknowledged"]] == ["slope"]


def test_a_typed_reading_counts_only_once_it_has_been_seen(officer, station):
    preview = officer.submit("/readings/type", gauge="main", date="2024-03-01", rain_mm="7")
    assert "70 mm 7 mm" in words_of(preview) and "from warning to normal" in preview.text
    assert 'value="7"' in officer.submit("/readings/type", preview, step="change").text
    station.cycle(1, 9)
    assert station.site()["level"] == "warning"
    officer.submit("/readings/type", preview, step="enter", why="A slip of the pen")
    station.cycle(1, 10)
    assert station.site()["level"] == "normal"


def upload(officer, content):
    return officer.submit("/readings/upload", gauge="main", sheet=(io.BytesIO(content), "a.csv"))


def test_a_sheet_counts_only_once_it_has_been_seen(officer, station):
    station.now_s = at(3)
    preview = upload(officer, daily_csv([12.5, 30], 1).encode())
    assert "12.5 mm" in preview.text
    station.cycle(3)
    assert station.site()["indicators"]["cr14"] == 70
    officer.submit("/readings/upload", preview, step="enter", why="By post")
    station.cycle(3, 9)
    assert station.site()["indicators"]["cr14"] == 112.5


def test_a_sheet_that_is_nonsense_or_too_large_is_refused(officer):
    for content in (b"\x00\x01 not a table", b"", b"date,rain_mm\n"):
        assert upload(officer, content).status_code == 400
    for mib in (5, 7):
        assert "The limit is 4 MiB" in upload(officer, b"1" * mib * 2**20).text


def test_a_public_alert_waits_for_the_officer(warned):
    officer = warned('public_url = "http://localhost"', ONE_SITE + CAP)
    assert "<entry" not in officer.get("/cap/feed.atom").text
    [review] = re.findall(r"/approvals/\d+", officer.get("/approvals").text)
    officer.log_in()
    assert officer.submit(review, why="No button").status_code == 400
    assert "turned down" in officer.submit(review, verdict="reject", why="Wait").text
    officer.submit(review, verdict="approve", why="Confirmed")
    officer.submit("/logout", officer.get("/"))
    alert = re.search(r"/cap/[\w-]+\.xml", officer.get("/cap/feed.atom").text)[0]
    assert "<msgType>Alert</msgType>" in officer.get(alert).text
    assert officer.get("/cap/unknown.xml").status_code == 404


def test_a_public_alert_is_shown_and_withdrawn_and_says_who_kept_it_back(warned):
    officer = warned('public_url = "http://localhost"', ONE_SITE + CAP)
    officer.log_in()
    listed = officer.submit("/approvals/1", verdict="reject", why="Gauge test")
    assert "turned down by Aini on 2 Mar, 08:00: “Gauge test”" in words_of(listed)
    listed = officer.submit("/approvals/1", verdict="approve", why="Confirmed")
    [alert] = re.findall(r"/cap/[\w-]+\.\w*ml", listed.text)
    assert "What to do. Keep away from steep slopes" in officer.read(alert)
    assert "announces an all-clear" in officer.read("/sites/slope/override")
    listed = words_of(officer.submit("/approvals/withdraw/slope", why="Wrong road"))
    assert "withdrawn by Aini on 2 Mar, 08:00: “Wrong road”" in listed
    assert "replaced this one: Landslide warning withdrawn: The Slope" in officer.read(alert)


def test_a_form_survives_an_expired_login(officer, station):
    path, typed = "/sites/slope/override", {"level": "watch", "length": "3d", "why": "No cracks"}
    page = officer.get(path)
    shutil.rmtree(station.folder / "state" / "sessions")
    login = officer.submit(path, page, **typed)
    again = officer.submit(f"/login?next={path}", login, name="Aini", password=PASSWORD)
    # The first page is now out of date, as if the login had been in another tab.
    assert "Open it again, with what you typed" in officer.submit(path, page, **typed).text
    for form in (again, officer.get(path)):
        assert "No cracks</textarea>" in form.text and "Nothing has been done yet" in form.text
        assert re.findall(r'value="(\w+)" required checked', form.text) == ["watch", "3d"]
    assert "is set to" not in officer.read("/log")
    assert "is set to watch" in officer.submit(path, again, **typed).text


def test_a_form_gives_cures_and_asks_questions_that_work_on_its_page(station):
    station.configure(top='timezone = "Europe/Rome"\n[web]')
    station.rain([0])
    give_login(station)
    station.run_at(at(1))
    officer, path = Visitor(station), "/sites/slope/landslide"
    officer.log_in()
    for refusal, cure in [
        (officer.submit("/sites/slope/acknowledge"), "Press Cancel to see how it stands now."),
        (officer.submit("/readings/type", gauge="xyz"), "Open the site's page"),
        (upload(officer, b"date,rain_mm\n01/02/2024,1\n"), "Save the sheet with the same"),
    ]:
        assert cure in words_of(refusal) and not re.search(
            r'warnd\.toml|"warnd ', words_of(refusal)
        )

    # One degree to the north, in the hour that came twice.
    typed = {"date": "2023-10-29", "time": "02:30", "lat": "5.59", "lon": "101.35", "why": "Mud"}
    page = officer.submit(path, **typed)
    assert "this is 111.2 km from The Slope" in page.text
    assert "km from" in officer.submit(path, page, **typed | {"lat": "6"}, far="5.59,101.35").text
    page = officer.submit(path, page, **typed, far="5.59,101.35")
    _, after = re.findall(r'name="clock" value="([^"]+)"', page.text)
    assert (
        "on 2023-10-29 02:30 CET. Recorded" in officer.submit(path, page, **typed, clock=after).text
    )


def test_rain_just_under_a_threshold_is_not_shown_as_the_threshold(warned):
    page = warned(rain_mm=[59.96]).read("/sites/slope")
    assert "warning 60" in page and "59.96 on 1 Mar" in page and "cr1 59.96 mm" in page
