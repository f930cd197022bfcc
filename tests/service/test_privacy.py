"""A link acts without a login, so no other user, backup or log may hold one."""

import logging
import os
import stat

import pytest

from tests.support.console import Visitor
from tests.support.damage import database_of, query, zero_root_page
from tests.support.duty import token_in
from tests.support.station import ONE_SITE
from warnd.core.logs import configure_logs
from warnd.store.database import Store

WEB = '[web]\npublic_url = "https://warnd.example.org"\n'


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def token(station):
    """Of a warning that was sent, by a process with the loosest of masks."""
    mask = os.umask(0)
    station.configure(ONE_SITE + WEB)
    station.rain([70])
    station.run_at(station.now_s + 86_400)
    yield token_in(station.mail.take()[0])
    os.umask(mask)


def test_a_backup_is_private_from_its_first_byte_and_holds_no_link(station, token, monkeypatch):
    def copy_to(store, draft, real=Store.copy_to):
        assert (mode_of(draft), draft.stat().st_size) == (0o600, 0)
        real(store, draft)

    monkeypatch.setattr(Store, "copy_to", copy_to)
    copy = station.folder / "copies" / "warnd.db"
    station.command("backup", copy)
    assert list(copy.parent.iterdir()) == [copy] and mode_of(copy) == 0o600
    signature = token.rpartition(".")[2].encode()
    assert signature in database_of(station).read_bytes()
    assert signature not in copy.read_bytes()

    copy.replace(database_of(station))
    assert "The Slope" in Visitor(station).read(f"/ack/{token}")


def test_a_damaged_cache_does_not_prevent_a_sound_backup(station, token):
    zero_root_page(database_of(station), "packs")
    station.command("backup", station.folder / "copy.db")
    assert query(station.folder / "copy.db", "PRAGMA integrity_check") == [("ok",)]


def test_the_database_and_its_log_are_closed_to_other_users(station, token):
    with station.service.store():
        files = list(database_of(station).parent.glob("warnd.db*"))
        assert [mode_of(path) for path in files] == [0o600] * 3
    database_of(station).chmod(0o644)
    station.restart()
    station.run_at(station.now_s)
    assert mode_of(database_of(station)) == 0o640


def test_no_output_or_log_holds_a_link(station, token, capsys):
    outputs = [station.command("export", table).out for table in ("messages", "decisions")]
    outputs += [station.command("status", "--json").out]
    outputs += [station.command("explain", "slope", "--at", "2024-03-02 09:00").out]
    configure_logs()
    logging.getLogger("warnd.web.app").error("Exception on /ack/%s [GET]", token)
    outputs += [log := capsys.readouterr().err]
    assert "Exception on /ack/" in log
    assert not any(token.rpartition(".")[2] in output for output in outputs)
