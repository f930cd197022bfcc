import ssl

import pytest
from aiosmtpd.smtp import AuthResult

from tests.support.certificates import company_authority
from tests.support.mailserver import MailServer, text_of, wait_until
from tests.support.station import ONE_SITE, Station, at

WARNING, NORMAL = "Landslide WARNING: The Slope", "Stand-down to normal: The Slope"
TWO_PEOPLE = ONE_SITE.replace('["duty"]', '["other", "duty"]')
TWO_PEOPLE += '[recipients.other]\nemail = "a0@example.org"\n'
BUSY = "451 Try again later"


def test_messages_wait_for_the_server_and_arrive_in_order_with_no_stale_reminder(station):
    station.mail.answers["duty@example.org"] = BUSY
    station.rain([70])
    for hour in (8, 13, 19):
        assert station.cycle(1, hour) == []
    station.rain([70, 0])
    station.cycle(2)
    assert [item["subject"] for item in station.status()["undelivered"]][:2] == [WARNING, NORMAL]
    station.mail.answers.clear()
    station.restart()
    assert station.cycle(2, 9) == [WARNING, NORMAL]
    assert station.status()["undelivered"] == []


def test_a_refused_address_is_reported_tried_again_and_delays_no_other(station):
    station.configure(TWO_PEOPLE)
    station.mail.answers["a0@example.org"] = "550 5.1.1 User unknown in relay recipient table"
    station.rain([70])
    assert station.cycle(1) == [WARNING]
    station.mail.answers.clear()
    station.run_at(at(2))
    messages = station.mail.take(digests=True)
    assert [m["To"] for m in messages if m["Subject"] == WARNING] == ["a0@example.org"]
    assert f'To a0@example.org, "{WARNING}"' in text_of(messages[-1])
    assert "a0@example.org,sent,2," in station.command("export", "messages").out


def test_a_denied_relay_is_ours_to_mend_and_loses_nothing(station):
    station.mail.answers["duty@example.org"] = "554 5.7.1 Relay access denied"
    station.rain([70])
    station.cycle(1)
    station.mail.answers.clear()
    station.restart()
    assert station.cycle(1, 9) == [WARNING]


def test_a_hung_address_holds_up_neither_scoring_nor_another_address(station):
    station.configure(TWO_PEOPLE)
    station.mail.hangs.add("a0@example.org")
    service = station.service
    for day, rain_mm in ((1, [70]), (2, [70, 0])):
        station.rain(rain_mm)
        station.now_s = at(day, 6)
        service.pull(service.files)
        service.score_and_send()
        wait_until(lambda: any(m["X-Warnd-Kind"] != "digest" for m in station.mail.messages))
        assert station.mail.subjects() == [WARNING if day == 1 else NORMAL]
    station.mail.hangs.clear()
    assert service.courier.wait(30)
    assert station.mail.subjects() == [WARNING, NORMAL]


@pytest.fixture(scope="module")
def authority():
    return company_authority()


@pytest.fixture(params=["starttls", "tls"])
def secure(request, tmp_path, authority):
    def log_in(server, session, envelope, mechanism, data):
        return AuthResult(success=(data.login, data.password) == (b"me", b"hunter2"), handled=False)

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    (tmp_path / "password").write_text("hunter2\n")
    options = {"ssl_context": context, "auth_require_tls": False}
    if request.param == "starttls":
        options = {"tls_context": context, "require_starttls": True, "auth_required": True}
    with MailServer(authenticator=log_in, **options) as server:
        station = Station(tmp_path, server)
        station.login = f'security = "{request.param}"\nusername = "me"\n'
        station.login += 'password = { file = "password" }\n'
        yield station


def test_mail_goes_over_verified_tls_with_a_login(secure):
    secure.configure(smtp=secure.login)
    assert "certificate is not trusted" in secure.command("drill", expect=1).out
    secure.configure(smtp=secure.login + 'ca_file = "ca.pem"')
    assert "duty@example.org: accepted: 250" in secure.command("drill").out
    assert secure.mail.subjects() == ["Drill: a test of the landslide alerts"]


def test_a_wrong_password_is_told_plainly_loses_nothing_and_is_never_shown(secure):
    secure.configure(smtp=secure.login + 'ca_file = "ca.pem"')
    secure.write("password", "hunter3")
    drill = secure.command("drill", expect=1)
    assert "refused the login" in drill.out and "hunter" not in drill.out + drill.err
    secure.rain([70])
    assert secure.cycle(1) == []
    secure.write("password", "hunter2")
    secure.restart()
    assert secure.cycle(1, 9) == [WARNING]
    assert b"hunter" not in (secure.folder / "state" / "warnd.db").read_bytes()
