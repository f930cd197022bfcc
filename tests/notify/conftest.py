import ssl
from base64 import b64encode

import pytest

from tests.support.certificates import company_authority
from tests.support.proxy import tunnelling_proxy
from tests.support.receiver import Receiver
from warnd.store import outbox


@pytest.fixture(autouse=True)
def no_proxy_from_outside(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def behind_proxy(tmp_path):
    """A receiver with a company's certificate, and the `network` settings that reach it."""
    authority, context = company_authority(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    (tmp_path / "proxy").write_text("p@ss")
    login = f"Basic {b64encode(b'me:p@ss').decode()}"
    with Receiver(context) as server, tunnelling_proxy(server.url, login) as (proxy, tunnels):
        server.tunnels = tunnels
        server.network = f'[network]\nproxy = "{proxy}"\nproxy_user = "me"\n'
        server.network += 'proxy_password = { file = "proxy" }\nca_file = "ca.pem"\n'
        yield server


@pytest.fixture
def all_that_is_kept(station):
    """The database, the export, the status and the mail, in which no secret may show."""

    def gather():
        texts = [path.read_bytes().decode("latin-1") for path in station.folder.glob("state/*.db*")]
        texts += [station.command("export", "messages").out, station.command("status").out]
        return "".join([*texts, *map(str, station.mail.messages)])

    return gather


@pytest.fixture
def undelivered(station):
    def look():
        with station.service.store() as store:
            return outbox.undelivered(store, 0)

    return look
