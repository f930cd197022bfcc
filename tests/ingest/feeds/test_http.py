import base64
import gzip
import ssl

import pytest

from tests.support import faults
from tests.support.certificates import company_authority
from tests.support.proxy import tunnelling_proxy
from warnd.cli.demo.standins.server import HttpResponse, Server, redirect
from warnd.config.feeds import Network
from warnd.config.fields import validate
from warnd.core.errors import InputError
from warnd.ingest.feeds.http import Client, TransferError


@pytest.fixture
def server():
    with Server(lambda request: HttpResponse(b"date,rain_mm\n")) as running:
        yield running


def get(url, **options):
    return Client(Network()).get(url, **options)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (faults.stalled, "did not finish within 0.3 s"),
        (faults.trickling, "did not finish within 0.3 s"),
        (faults.cut_off, "cut off"),
        (faults.outage, "502 Bad Gateway"),
        (faults.answer(HttpResponse(b"x" * 1001)), "larger than the limit"),
        (faults.answer(HttpResponse([b"x" * 600] * 2)), "larger than the limit"),
        (
            faults.answer(
                HttpResponse(gzip.compress(bytes(10**5)), 200, {"Content-Encoding": "gzip"})
            ),
            "larger than the limit",
        ),
        (faults.answer(redirect("/again?key=SECRET")), "in a circle"),
    ],
)
def test_a_fault_is_named_and_the_address_is_not(server, fault, words):
    faults.inject(server, fault)
    deadline_s = 0.3 if "finish" in words else 30
    with pytest.raises(TransferError, match=words) as caught:
        get(f"{server.url}/SECRET?key=SECRET", deadline_s=deadline_s, max_bytes=1000)
    assert "SECRET" not in str(caught.value)


def test_a_key_that_cannot_be_sent_is_not_quoted(server):
    with pytest.raises(TransferError) as caught:
        get(server.url, headers={"X-Api-Key": "SECRET\nSECRET"})
    assert "SECRET" not in str(caught.value)


def test_credentials_stay_with_their_own_port(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login someone password else")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with Server(lambda request: redirect(server.url, 303)) as first:
        get(first.url, headers={"Authorization": "Bearer SECRET", "X-Api-Key": "SECRET"})
    assert first.requests[0].headers["Authorization"] == "Bearer SECRET"
    assert not {"Authorization", "X-Api-Key"} & set(server.requests[0].headers)


def test_a_short_pause_is_waited_out(server):
    faults.inject(server, faults.throttled(0), times=2)
    assert get(server.url).body == b"date,rain_mm\n"


@pytest.mark.parametrize("pause", [3600, "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_nothing_is_asked_during_a_long_pause(server, pause):
    faults.inject(server, faults.throttled(pause), times=1)
    client = Client(Network())
    for _ in range(2):
        with pytest.raises(TransferError, match=r"429 .* pause of \d+ min"):
            client.get(server.url)
    assert len(server.requests) == 1


def test_an_unchanged_file_is_not_sent_again(server):
    server.handle = lambda request: (
        HttpResponse(status=304)
        if request.headers["If-None-Match"] == '"1"'
        else HttpResponse(b"rain", 200, {"ETag": '"1"'})
    )
    first = get(server.url)
    assert not first.unchanged
    assert get(server.url, unless=first.validator).unchanged


@pytest.fixture
def company(tmp_path):
    """A server whose certificate comes from a private authority."""
    authority, context = company_authority(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Server(lambda request: HttpResponse(b"private"), context) as running:
        yield running


def test_a_private_authority_is_trusted_only_when_named(company, server, tmp_path):
    with pytest.raises(TransferError, match="ca_file"):
        get(company.url)
    client = Client(Network(ca_file=tmp_path / "ca.pem"))
    assert client.get(company.url).body == b"private"
    company.handle = lambda request: redirect(server.url)
    with pytest.raises(TransferError, match="without encryption"):
        client.get(company.url)


def test_a_proxy_with_a_password_carries_the_request(company, tmp_path, monkeypatch):
    basic = "Basic " + base64.b64encode(b"duty:p@ss/word").decode()
    with tunnelling_proxy(company.url, basic) as (url, asked):
        table = {
            "proxy": url,
            "proxy_user": "duty",
            "proxy_password": {"env": "PASSWORD"},
            "ca_file": "ca.pem",
        }

        def fetch(**more):
            return Client(validate(Network, table | more, "test", tmp_path)).get(company.url).body

        monkeypatch.setenv("PASSWORD", "p@ss/word")
        assert fetch() == fetch(no_proxy="127.0.0.1") == b"private"
        assert asked == [company.url.removeprefix("https://")]
        monkeypatch.setenv("PASSWORD", "mistaken")
        with pytest.raises(TransferError, match="through the proxy") as caught:
            fetch()
    assert "mistaken" not in str(caught.value)


def test_bad_network_settings_are_refused(tmp_path):
    with pytest.raises(InputError, match="does not belong"):
        validate(Network, {"proxy": "http://duty:secret@127.0.0.1:3128"}, "test")
    with pytest.raises(InputError, match="PEM"):
        Client(Network(ca_file=tmp_path / "absent.pem"))
