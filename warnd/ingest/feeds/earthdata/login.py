"""Earthdata Login, by token or .netrc: who is shown what, and why a login failed."""

import base64
import json
import netrc
import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from warnd.config.feeds import EarthdataSettings
from warnd.config.fields import SYSTEM_CREDENTIALS
from warnd.core.errors import InputError
from warnd.core.times import utc_text
from warnd.core.units import DAY_S
from warnd.ingest.feeds.contract import Problem
from warnd.ingest.feeds.http import TransferError, origin_of

TOKEN_NOTICE_S = 14 * DAY_S
SUBJECT = "Earthdata Login"


class LoginError(InputError):
    """No granule can be fetched until the operator acts, so a pull stops at once."""


class Login:
    """The token or password for NASA's archives, and the hosts that may be shown it.

    It is made anew for each pull, so that a renewed token needs no restart.
    """

    def __init__(self, settings: EarthdataSettings) -> None:
        self._settings = settings
        self.origin = origin_of(settings.login_url)
        self._token = settings.token.reveal().strip() if settings.token else ""
        if settings.token and not re.fullmatch(r"[!-~]+", self._token):
            raise LoginError(SUBJECT, "the token is empty or is not one word", self._renew)
        self.passwords = {} if self._token else {self.origin: self._netrc_entry()}

    @property
    def _renew(self) -> str:
        cure = f"Generate a token at {self.origin}/profile and put it where `token` points."
        if self._settings.token and self._settings.token.credential:
            cure += " If you have, the service cannot read that file: restart the service."
        return cure

    def headers(self, url: str) -> dict[str, str]:
        """Give the headers that carry any token to `url`, which must be a trusted host's."""
        if not self._token:
            return {}
        if not self._trusts(url):
            cause = "the catalogue points to this host, which may not be shown the token"
            raise InputError(origin_of(url), cause, "If it is NASA's, add it to token_domains.")
        return {"Authorization": f"Bearer {self._token}"}

    def expires_s(self) -> float | None:
        """Give the instant at which the token expires, if it is a JSON web token that says."""
        with suppress(LookupError, ValueError, TypeError, OverflowError, OSError):
            claims = json.loads(base64.urlsafe_b64decode(self._token.split(".")[1] + "=="))
            utc_text(claims["exp"])  # raises unless it is a date
            return float(claims["exp"])
        return None

    def warnings(self, now_s: int) -> list[Problem]:
        """Report a token that has expired, or soon will."""
        expires_s = self.expires_s()
        if expires_s is None or expires_s - now_s > TOKEN_NOTICE_S:
            return []
        expired = expires_s <= now_s
        cause = f"it {'expired' if expired else 'expires'} on {utc_text(expires_s)}"
        return [Problem("Earthdata token", f"{cause}. {self._renew}", serious=expired)]

    def restart_needed(self) -> list[Problem]:
        """Report a token that root may read now, but the service only when systemd starts it."""
        if self._settings.token and (name := self._settings.token.credential):
            with suppress(OSError):
                status = (SYSTEM_CREDENTIALS / name).stat()
                group_may = status.st_gid and status.st_mode & stat.S_IRGRP
                if not (status.st_uid or group_may or status.st_mode & stat.S_IROTH):
                    text = "only root may read it, so restart the service after each renewal."
                    return [Problem(str(SYSTEM_CREDENTIALS / name), text, serious=False)]
        return []

    def rejected(self) -> LoginError:
        """Make the error for a token or password that was not accepted."""
        if self._token:
            return LoginError(
                SUBJECT, "the token was not accepted; it may have expired", self._renew
            )
        cure = f"Check them in .netrc, and try them at {self.origin}."
        return LoginError(SUBJECT, "the user name and password were not accepted", cure)

    def explain(self, error: TransferError) -> InputError:
        """Restate an archive's refusal as a fault of the login, if that is what it is."""
        if error.status == 403 and b"EULA" in error.body:
            page = re.search(
                rb'"resolution_url"\s*:\s*"(https?://[\w.:/-]+\?client_id=[\w-]+)', error.body
            )
            address = page[1].decode() if page else f"{self.origin}/profile"
            cause = "the account has not approved this archive's application"
            return LoginError(SUBJECT, cause, f"Log in and approve it once, at {address}")
        return self.rejected() if error.status in (401, 403) else error

    def _trusts(self, url: str) -> bool:
        target, catalogue = urlsplit(url), urlsplit(self._settings.cmr_url)
        if (target.scheme, target.hostname) == (catalogue.scheme, catalogue.hostname):
            return True
        domains = tuple(f".{domain}" for domain in self._settings.token_domains)
        plain = re.fullmatch(r"[\w.:-]+", target.netloc)
        return target.scheme == "https" and bool(plain) and f".{target.hostname}".endswith(domains)

    def _netrc_entry(self) -> tuple[str, str]:
        host = urlsplit(self.origin).hostname or ""
        path = self._settings.netrc or Path(os.environ.get("NETRC", "~/.netrc")).expanduser()
        try:
            entry = netrc.netrc(path).hosts.get(host) if path.exists() else None
        except (OSError, ValueError, netrc.NetrcParseError):
            # The parser's own message may quote a password.
            cure = f'Check its permissions, and write "machine {host} login NAME password WORD".'
            raise LoginError(path, "cannot be read as a .netrc file", cure) from None
        if entry is None:
            cause = f"there is no token, and {path} has no entry for {host}"
            cure = f'Get a free account at {self.origin}, then set token = {{ file = "PATH" }}.'
            raise LoginError(SUBJECT, cause, cure)
        return entry[0], entry[2] or ""
