"""The stand-in follows Microsoft's pages on the client credentials flow and on sendMail."""

import email
import email.policy
import json
from base64 import b64decode
from urllib.parse import parse_qs

import pytest

from tests.support.mailserver import sheet_of, text_of
from tests.support.station import ONE_SITE

WARNING, NORMAL = "Landslide WARNING: The Slope", "Stand-down to normal: The Slope"
SECRET = "T0P+SECRET&=~"


def as_json(status, content):
    return status, json.dumps(content).encode(), {}


class Microsoft:
    def __init__(self, station, receiver, more=""):
        self.url, self.tokens, self.mail = receiver.url, [], []
        self.lifetime_s, self.refusal, receiver.answer = 3599, None, self.answer
        station.write("secret", SECRET)
        station.config.write_text(
            '[microsoft365]\ntenant = "roads.example.org"\nclient_id = "the-app"\n'
            'client_secret = { file = "secret" }\nsender = "Alerts <warnd@example.org>"\n'
            f'login_url = "{self.url}"\ngraph_url = "{self.url}/"\n'
            f'[recipients.duty]\nemail = "duty@example.org"\ndigest = false\n{ONE_SITE}{more}'
        )

    def answer(self, post):
        if post.path == "/roads.example.org/oauth2/v2.0/token":
            return self.log_in(post)
        assert post.path == "/v1.0/users/warnd@example.org/sendMail"
        assert post.headers["Content-Type"] == "text/plain"
        if post.headers["Authorization"] != f"Bearer {self.tokens[-1]}":
            return as_json(401, {"error": {"code": "InvalidAuthenticationToken"}})
        if self.refusal:
            return as_json(self.refusal[0], {"error": {"code": self.refusal[1], "message": "No."}})
        content = b64decode(post.body, validate=True)
        self.mail.append(email.message_from_bytes(content, policy=email.policy.default))
        return 202, b"", {}

    def log_in(self, post):
        assert post.headers["Content-Type"] == "application/x-www-form-urlencoded"
        if parse_qs(post.body.decode()) != {
            "grant_type": ["client_credentials"],
            "client_id": ["the-app"],
            "client_secret": [SECRET],
            "scope": [f"{self.url}/.default"],
        }:
            said = f"AADSTS7000215: Invalid client secret: {post.body.decode()}"
            return as_json(401, {"error": "invalid_client", "error_description": said})
        self.tokens.append(f"T0KEN{len(self.tokens)}")
        grant = {"token_type": "Bearer", "expires_in": self.lifetime_s}
        return as_json(200, grant | {"access_token": self.tokens[-1]})

    def subjects(self):
        return [message["Subject"] for message in self.mail]


@pytest.fixture
def microsoft(station, receiver, monkeypatch):
    monkeypatch.setattr("warnd.notify.courier.RETRY_PAUSES_S", [0])
    return Microsoft(station, receiver)


def storm_and_calm(station):
    for day, rain_mm in (1, [70]), (2, [70, 0]):
        station.rain(rain_mm)
        station.cycle(day)


@pytest.mark.parametrize(("lifetime_s", "logins"), [(3599, 1), (60, 2)])
def test_mail_goes_under_one_token_until_that_nears_its_end(
    station, microsoft, all_that_is_kept, lifetime_s, logins
):
    microsoft.lifetime_s = lifetime_s
    storm_and_calm(station)
    assert microsoft.subjects() == [WARNING, NORMAL] and len(microsoft.tokens) == logins
    assert microsoft.mail[0]["To"] == "duty@example.org" and "70 mm" in text_of(microsoft.mail[0])
    assert "T0KEN" not in all_that_is_kept()


def test_a_briefing_takes_its_sheet_along(station, receiver):
    microsoft = Microsoft(station, receiver, '[zones.north]\nsites = "slope"\nnotify = "duty"')
    station.rain([70])
    station.cycle(1)
    assert [row["id"] for row in sheet_of(microsoft.mail[0])] == ["slope", "north"]


def test_a_revoked_token_is_replaced(station, microsoft):
    station.rain([70])
    station.cycle(1)
    microsoft.tokens.append("another")
    station.rain([70, 0])
    station.cycle(2)
    station.cycle(2, 9)
    assert microsoft.subjects() == [WARNING, NORMAL]


def test_a_wrong_secret_is_told_plainly_and_loses_nothing(station, microsoft, all_that_is_kept):
    station.write("secret", "T0PWRONG")
    said = station.command("drill", expect=1).out
    assert "refused the login (AADSTS7000215). Check client_secret" in said
    storm_and_calm(station)
    assert "T0PWRONG" not in said + all_that_is_kept()
    station.write("secret", SECRET)
    station.cycle(2, 9)
    assert microsoft.subjects() == [WARNING, NORMAL]


@pytest.mark.parametrize(
    ("status", "code", "words"),
    [
        (400, "ErrorInvalidRecipients", "Refused: 400 Bad Request (ErrorInvalidRecipients)"),
        (403, "ErrorAccessDenied", "Grant the application Mail.Send"),
        (429, "ApplicationThrottled", "asks for a pause"),
        (200, "", "not how Graph accepts mail"),
    ],
)
def test_every_refusal_is_reported_and_tried_again(
    station, microsoft, undelivered, status, code, words
):
    microsoft.refusal = status, code
    station.rain([70])
    station.cycle(1)
    [item] = undelivered()
    assert item.state == "waiting" and words in item.answer
    microsoft.refusal = None
    station.cycle(1, 9)
    assert microsoft.subjects() == [WARNING]


def test_the_proxy_and_the_authority_apply(station, behind_proxy):
    Microsoft(station, behind_proxy, behind_proxy.network)
    assert "duty@example.org: accepted: 202" in station.command("drill").out
    assert behind_proxy.tunnels == [behind_proxy.host] * 2


def test_check_wants_the_secret_and_one_way_to_send_mail(station, microsoft):
    station.rain([0])
    station.command("check")
    (station.folder / "secret").unlink()
    assert "secret: No such file" in station.command("check", expect=2).err
    station.config.write_text(station.config.read_text() + '[maildir]\npath = "mail"')
    assert "Keep one" in station.command("check", expect=2).err
