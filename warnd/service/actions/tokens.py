"""The signed, expiring links by which a message is acknowledged."""

import os
import secrets
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile

from itsdangerous import BadSignature, Signer

from warnd.config.settings import Settings
from warnd.core import times
from warnd.core.errors import InputError
from warnd.core.languages import N_

KEY_FILE = "links.key"
OTHER_WAYS = N_('Use the link in a newer message, the console, or "warnd ack".')
_KEY_BYTES = 32


class LinkMaker:
    """Signs links with the state folder's key, which it makes if there is none."""

    def __init__(self, settings: Settings) -> None:
        self._signer = _signer(settings.state_dir / KEY_FILE, create=True)
        self._public_url, self._lasts_s = settings.public_url, settings.messages.link_lasts

    def address(self, link_id: str, now_s: int) -> str:
        """Return the signed, expiring address of a link."""
        token = self._signer.sign(f"{link_id}.{now_s + self._lasts_s}").decode()
        return f"{self._public_url}/ack/{token}"


def new_link_id() -> str:
    """Make the random id of a new link.

    It is no secret, as a link is signed, and is short enough to type after "ack --message".
    """
    return secrets.token_hex(6)


def open_token(settings: Settings, token: str, now_s: int) -> tuple[str, int]:
    """Return a link's id and expiry, or raise InputError if it is forged or has expired."""
    try:
        signer = _signer(settings.state_dir / KEY_FILE, create=False)
        link_id, expiry = signer.unsign(token.encode(errors="replace")).decode().split(".")
    except (BadSignature, InputError):
        raise InputError("this link", N_("it is not valid, or was cut short"), OTHER_WAYS) from None
    if now_s >= int(expiry):
        when = times.stamp(int(expiry), settings.timezone)
        raise InputError("this link", N_("it expired on %(when)s", when=when), OTHER_WAYS)
    return link_id, int(expiry)


def _signer(path: Path, create: bool) -> Signer:
    cure = "Let the service's user read it, or remove it and a new one is made."
    try:
        if create and not path.exists():
            _make_key(path)
        key = path.read_bytes()
    except OSError as error:
        raise InputError(path, str(error.strerror), cure) from None
    if len(key) < _KEY_BYTES:
        raise InputError(path, "the key that signs links is damaged", cure)
    return Signer(key, salt="acknowledge", digest_method=sha256)


def _make_key(path: Path) -> None:
    """Write a new key whole, for its owner alone. Of two processes that try at once, one wins."""
    with NamedTemporaryFile(dir=path.parent) as draft, suppress(FileExistsError):
        draft.write(secrets.token_bytes(_KEY_BYTES))
        draft.flush()
        os.fsync(draft.fileno())
        path.hardlink_to(draft.name)
