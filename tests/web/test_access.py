import io
import re

import pytest
from structlog.testing import capture_logs

from tests.support.console import PASSWORD, Visitor, hidden_fields, words_of
from tests.support.duty import token_in
from tests.support.station import ONE_SITE

PUBLISHED = ["/", "/sites/slope", "/api/status.json", "/api/sites.geojson", "/metrics"]
INSIDE = ["/log", "/health", "/messages/1", "/sites/slope/explain"]
LINKED = 'public_url = "http://localhost"'


def codes(visitor, paths):
    return {visitor.get(path).status_code for path in paths}


def test_on_this_machine_anyone_reads_but_every_action_needs_a_login(warned):
    visitor = warned()
    assert codes(visitor, PUBLISHED + INSIDE) == {200}
    token = hidden_fields(visitor.get("/login"))
    rules = [rule.rule for rule in visitor.app.url_map.iter_rules() if "POST" in rule.methods]
    actions = [rule for rule in rules if not rule.startswith(("/log", "/ack/", "/api/"))]
    assert len(actions) >= 6
    for rule in actions:
        response = visitor.post(re.sub("<.*?>", "1", rule), data=token)
        assert response.location.startswith("/login"), rule


@pytest.mark.parametrize("web", ['listen = "0.0.0.0:8470"', 'public_url = "https://warnd.test"'])
def test_beyond_this_machine_reading_needs_a_login(warned, web):
    visitor = warned(web)
    assert codes(visitor, PUBLISHED + INSIDE) == {303, 401}
    assert "The Slope" not in visitor.get("/", follow_redirects=True).text
    assert visitor.get("/healthz").status_code == 200
    assert visitor.get("/metrics", auth=("Aini", PASSWORD)).status_code == 200
    assert visitor.get("/metrics", auth=("Aini", "wrong")).status_code == 401
    assert visitor.get("/acknowledge", auth=("Aini", PASSWORD)).status_code == 303
    visitor.log_in()
    assert codes(visitor, PUBLISHED + INSIDE) == {200}


def test_a_visitor_whom_a_proxy_forwards_is_not_on_this_machine(warned, station):
    warned()
    assert codes(Visitor(station, "192.0.2.7"), PUBLISHED + INSIDE) == {303, 401}


def test_published_pages_name_no_person(warned, station):
    officer = warned('listen = "0.0.0.0:8470"\npublish = true\npublic_url = "http://localhost"')
    link = f"/ack/{token_in(station.mail.take()[0])}"
    officer.log_in()
    officer.submit("/sites/slope/silence", length="6h", why="my own reasons")
    station.cycle(1)
    station.now_s += 5
    officer.submit(link)  # and not yet in effect
    public = Visitor(station, "192.0.2.7")
    assert codes(public, PUBLISHED) == {200} and codes(public, INSIDE) == {303}
    everything = "".join(public.get(path).text for path in [*PUBLISHED, "/api/sites/slope.json"])
    assert "Silenced" in everything and not re.search("Aini|my own reasons|duty", everything)
    assert "by Aini: “my own reasons”" in officer.read("/sites/slope")


def test_it_answers_only_to_its_own_names(warned):
    visitor = warned('public_url = "https://warnd.test"\npublish = true')
    for host, code in {"warnd.test": 200, "[::1]:8470": 200, "other.test": 421}.items():
        response = visitor.get("/", headers={"Host": host})
        assert (response.status_code, "The Slope" in response.text) == (code, code == 200)


@pytest.mark.parametrize(
    ("fields", "headers"),
    [
        ({"form_token": ""}, {}),
        ({"form_token": "é"}, {}),
        ({}, {"Origin": "http://localhost:9"}),
        ({}, {"Origin": "null"}),
        ({}, {"Sec-Fetch-Site": "same-site"}),
    ],
)
def test_a_forged_request_does_nothing(officer, fields, headers):
    form = hidden_fields(officer.get("/sites/slope/acknowledge")) | fields
    assert officer.post("/sites/slope/acknowledge", data=form, headers=headers).status_code == 403
    assert "Nothing yet" in officer.read("/log?only=actions")


def test_guessing_is_slowed_without_locking_anyone_else_out(warned, station):
    guesser = warned()
    assert [guesser.log_in("wrong").status_code for _ in range(6)] == [403] * 5 + [429]
    assert guesser.log_in().status_code == 429
    assert "Log out" in Visitor(station, "192.0.2.7", guesser.app).log_in().text
    station.now_s += 300
    assert "Log out" in guesser.log_in().text


@pytest.mark.parametrize("back", ["//other.test", "/\\other.test", "https://other.test", "/\t/x"])
def test_a_login_leads_to_no_other_site(warned, back):
    visitor = warned()
    form = hidden_fields(visitor.get("/login")) | {"name": "Aini", "password": PASSWORD}
    assert visitor.post("/login", query_string={"next": back}, data=form).location == "/"


def test_a_new_password_takes_effect_at_once_and_ends_sessions(officer, station, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("short\nsomething quite new\n"))
    assert "too short" in station.command("login", "Aini", "--stdin", expect=2).err
    station.command("login", "Aini", "--stdin")
    logins = station.folder / "state" / "logins"
    assert "quite new" not in logins.read_text() and logins.stat().st_mode & 0o077 == 0
    assert officer.get("/acknowledge").status_code == 303
    assert "Log out" in officer.log_in("something quite new").text
    assert station.command("login").out == "Aini\n"
    station.command("login", "Aini", "--remove")
    assert officer.get("/acknowledge").status_code == 303


def test_a_link_that_is_altered_or_old_acknowledges_nothing(warned, station):
    visitor = warned(LINKED)
    token = token_in(station.mail.take()[0])
    assert "not valid" in words_of(visitor.post(f"/ack/0{token}"))
    assert token not in visitor.get("/messages/1").text
    station.now_s += 4 * 86_400
    assert "expired" in words_of(visitor.post(f"/ack/{token}"))
    assert "Nothing yet" in visitor.read("/log?only=actions")


def test_a_drill_proves_the_link(warned, station):
    visitor = warned(LINKED)
    station.mail.take()
    station.command("drill")
    assert "drill sent to duty works" in words_of(
        visitor.submit(f"/ack/{token_in(station.mail.take()[0])}")
    )


def test_check_says_what_an_open_console_lacks(station):
    station.configure(top='[web]\nlisten = "0.0.0.0:8470"')
    said = station.command("check").out
    for words in ("Only those who log in", "Nobody can log in", "carry no link", "unencrypted"):
        assert words in said


@pytest.mark.parametrize("web", ['listen = "8470"', 'public_url = "https://a.test/?x"'])
def test_a_bad_address_is_refused_with_an_example(station, web):
    station.configure(ONE_SITE, top=f"[web]\n{web}")
    assert "Write it as in" in station.command("check", expect=2).err


def test_a_page_that_fails_keeps_its_link_out_of_the_log(warned, station, monkeypatch, caplog):
    visitor = warned('public_url = "http://localhost"')
    token = token_in(station.mail.take()[0])
    monkeypatch.setattr("warnd.web.forms.read_link", lambda *_: 1 / 0)
    with capture_logs() as logs:
        assert visitor.get(f"/ack/{token}").status_code == 500
    assert [entry["page"] for entry in logs] == ["forms.acknowledge_by_link"]
    assert token not in f"{logs} {caplog.text}"
