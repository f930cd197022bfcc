"""How each machine reports the other, and who may call the primary."""

import ssl

import pytest
import trustme

from tests.support.console import Visitor
from tests.support.duty import act
from tests.support.mailserver import text_of
from tests.support.pair import SECRET, SHARED
from tests.support.receiver import Receiver
from tests.support.station import ONE_SITE
from warnd.core.errors import InputError
from warnd.service.health.alarm import Alarm
from warnd.service.health.startup import remember_contacts, remembered_contacts
from warnd.service.standby.calling import ask_primary
from warnd.service.standby.protocol import PATH, Call
from warnd.service.standby.state import shares_monitor

LOST, BACK = "warnd's standby is missing or not working", "warnd's standby is back"


def test_the_primary_tells_once_of_a_missing_standby_and_of_its_return(pair):
    assert pair.heard(9, standby=False) == []
    assert pair.heard(2, standby=False) == [LOST]
    pair.primary.restart()
    assert pair.heard(60, standby=False) == []
    visitor = Visitor(pair.primary)
    assert "has not been heard from" in visitor.read("/")
    assert visitor.get("/healthz").json["standby"] == {"role": "primary", "state": "missing"}
    assert 'warnd_standby{state="missing"} 1.0' in visitor.get("/metrics").text
    assert pair.heard(1, 1, 1, 2) == [BACK]


def test_a_retired_standby_is_not_missed(pair):
    act(pair.primary, "standby", "--retire")
    assert pair.heard(20, 20, standby=False) == []
    assert "knows of none" in act(pair.primary, "standby", "--retire", expect=2).err


def test_a_passive_standby_is_healthy_and_its_log_claims_nothing(pair):
    pair.rain([70])
    pair.cut()
    pair.run(1, 5)
    visitor = Visitor(pair.standby)
    assert visitor.get("/healthz").status_code == 200
    assert "held back, as this is the standby" in visitor.read("/log")
    assert "It doubts the primary" in visitor.read("/health")
    assert pair.standby.status()["standby"]["state"] == "in doubt"


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_standby_that_cannot_score_leaves_that_to_a_working_primary(pair, is_cut):
    standby = pair.standby
    standby.write("warnd.toml", standby.config.read_text() + 'take_over_after = "10m"\n')
    standby.restart()
    remember_contacts(standby.service.watchlist.settings, standby.now_s)
    alarm = Alarm(remembered_contacts(standby.config), lambda: standby.now_s)
    alarm.note_success()
    alarm.note_failure(InputError("warnd.db", "it is damaged"))
    pair.run(6, standby=False)
    if is_cut:
        pair.cut()
    alarm.finish_telling()
    pair.run(1, 2, standby=False)
    notice, *_ = pair.mail.take()
    if is_cut:
        assert "cannot tell that the primary is working" in text_of(notice)
    else:
        assert (notice["Subject"], _) == (LOST, []) and "cannot score" in text_of(notice)


def test_the_standby_calls_only_a_monitor_of_its_own(pair):
    def shares():
        pair.run(1)
        with pair.standby.service.store() as store:
            return shares_monitor(store, pair.standby.service.watchlist.settings)

    pair.configure(top=f'heartbeat_url = "{pair.line.url}/one"')
    assert shares()
    pair.standby.write("warnd.toml", pair.standby.config.read_text().replace("/one", "/two"))
    pair.standby.restart()
    assert not shares()


def test_both_machines_report_rules_that_differ(pair):
    pair.standby.write("own.toml", '[levels]\nwarning = "cr1 > 99"\n')
    pair.configure(on_standby=ONE_SITE.replace("ft185", "own.toml"))
    pair.run(1, 1, 1)
    for station in pair.primary, pair.standby:
        assert "The rules of these sites differ" in station.status()["problems"][0]["text"]
        assert "between the two machines: slope" in station.command("check").out


def test_notices_are_in_the_readers_language(pair):
    pair.configure('language = "pt"\n' + ONE_SITE)
    pair.primary.rain([70])
    pair.heard(1)
    pair.kill()
    pair.run(1, 10, 1)
    notice, warning = pair.mail.take()
    assert notice["Subject"].startswith("[Reserva]")
    assert not {"standby", "primary", "the"} & set(text_of(notice).split())
    assert "O principal tem este nível." in text_of(warning)


@pytest.mark.parametrize(
    ("tables", "address", "status"),
    [
        ("[web]\n", "127.0.0.1", 200),
        ("[web]\n", "192.0.2.7", 403),
        ('[web]\npublic_url = "https://warnd.example.org"\npublish = true\n', "127.0.0.1", 403),
        (f"[web]\n{SHARED}", "127.0.0.1", 403),
    ],
)
def test_an_unsigned_call_is_answered_only_on_a_private_console(station, tables, address, status):
    station.write("secret", SECRET)
    station.configure(ONE_SITE + tables)
    assert Visitor(station, address).post(PATH, data="{}").status_code == status


def test_the_primarys_certificate_is_verified_and_the_secret_never_travels(pair):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(pair.standby.folder / "ca.pem")
    with Receiver(context) as pair.line:
        pair.mend()
        pair.configure()
        with pytest.raises(InputError, match="Check its certificate"):
            ask_primary(pair.standby.service.watchlist.settings, Call())
        pair.configure(ONE_SITE + '[network]\nca_file = "ca.pem"\n')
        assert ask_primary(pair.standby.service.watchlist.settings, Call()).scored_s
        assert SECRET not in repr(pair.line.posts)


@pytest.mark.parametrize(
    ("table", "cure"),
    [
        ('primary_url = "http://warnd.example.org"', "https://"),
        ('primary_url = "https://warnd.example.org"\ntake_over_after = "10m"', "on both machines"),
        ('take_over_after = "5m"', "give primary_url"),
        ('secret = { file = "short" }\n[web]', "openssl rand"),
    ],
)
def test_unsafe_settings_are_refused(station, table, cure):
    station.rain([0])
    station.write("short", "1234")
    station.configure(f"{ONE_SITE}[standby]\n{table}\n")
    assert cure in station.command("check", expect=2).err


def test_check_fails_on_a_wrong_secret_but_not_on_a_primary_that_is_down(pair):
    pair.standby.write("secret", "some other long secret")
    assert "the same secret" in pair.standby.command("check", expect=2).err
    pair.cut()
    assert "Until it answers" in pair.standby.command("check").out
