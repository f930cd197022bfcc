"""The one HTTP client: bounded in time and size, and discreet about secrets.

Start with `Client`. Every fault becomes a `TransferError` in an operator's words. It names the host
alone, because a path or a query may hold a key. A library's own message is never repeated, because
it quotes addresses and headers.
"""

import io
import json
import logging
import math
import re
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from http.client import responses
from pathlib import Path
from threading import Thread
from typing import IO, Any
from urllib.parse import quote, urlencode, urljoin, urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.auth import HTTPBasicAuth
from requests.utils import should_bypass_proxies

from warnd.config.feeds import Network
from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.tls import verifying_context
from warnd.core.units import DAY_S, MINUTE_S

MAX_REDIRECTS = 10
MAX_ATTEMPTS = 3
_BLOCK_BYTES = 2**18
_ERROR_BODY_BYTES = 2**14

# urllib3 logs whole addresses, signed ones included.
logging.getLogger("urllib3").setLevel(logging.CRITICAL)

_LATER = "It is tried again on the next pull."
_REFUSAL_CURES = {
    401: "Check the login or token.",
    403: "Check that the account may read this.",
    404: "Check the address.",
    407: "Set network.proxy_user and network.proxy_password.",
}
_BREAKS = (
    (
        requests.exceptions.ProxyError,
        "could not be reached through the proxy",
        "Check network.proxy, and its user and password.",
    ),
    (
        requests.exceptions.SSLError,
        N_("no trusted, encrypted connection could be made"),
        "If a company proxy inspects traffic, set network.ca_file to its certificate.",
    ),
    (
        requests.exceptions.ConnectionError,
        N_("could not be reached"),
        "Check the address and the network, and whether network.proxy is needed.",
    ),
    (urllib3.exceptions.HTTPError, "the reply was cut off or garbled", _LATER),
    (ValueError, "the address, a header or the reply is malformed", "Check the address and key."),
)


class TransferError(InputError):
    """A request that failed.

    `where` is the origin at fault. `status` is 0 unless the server refused the request.
    """

    status = 0
    body = b""  # the start of a refusal; it may quote a secret, so never show it whole
    retry_after_s: float | None = None


def status_text(status: int) -> str:
    """Word an HTTP status, as in "202 Accepted"."""
    return f"{status} {responses.get(status, '')}".rstrip()


def refused(
    origin: str, status: int, body: bytes = b"", retry_after_s: float | None = None
) -> TransferError:
    """Make the error for a reply whose status refuses the request."""
    cause = f"answered {status_text(status)}"
    if retry_after_s:
        cause += f" and asks for a pause of {math.ceil(retry_after_s / 60)} min"
    error = TransferError(origin, cause, _REFUSAL_CURES.get(status, _LATER))
    error.status, error.body, error.retry_after_s = status, body, retry_after_s
    return error


def broken(origin: str, error: Exception) -> TransferError:
    """Make the error for an exception that a library raised during a transfer."""
    for kind, cause, cure in _BREAKS:
        if isinstance(error, kind):
            return TransferError(origin, cause, cure)
    reason = getattr(error, "strerror", None) or type(error).__name__
    return TransferError(origin, f"the transfer failed ({reason})", _LATER)


def too_slow(origin: str, deadline_s: float) -> TransferError:
    """Make the error for a transfer that passed its deadline."""
    return TransferError(origin, f"the transfer did not finish within {deadline_s:g} s", _LATER)


def too_large(origin: str, max_bytes: int) -> TransferError:
    """Make the error for a reply that passed its limit of size."""
    cause = f"the reply is larger than the limit of {max_bytes / 2**20:.3g} MiB"
    return TransferError(origin, cause, "Check that the address is the right one.")


def open_session(network: Network) -> requests.Session:
    """Open a session that trusts `network.ca_file`, and follows no redirect by itself."""
    session = _NoRedirectSession()
    session.headers["User-Agent"] = "warnd"
    if network.ca_file:
        session.mount("https://", TrustingAdapter(network.ca_file))
    return session


def proxies_for(url: str, network: Network) -> dict[str, str]:
    """Give the `proxies` argument with which requests should fetch `url`."""
    exempt = ",".join(network.no_proxy)
    direct = exempt and should_bypass_proxies(url, exempt)
    proxy = None if direct else proxy_with_login(network)
    if proxy is None:
        return {"no_proxy": exempt} if exempt else {}
    return {"http": proxy, "https": proxy}


def proxy_with_login(network: Network) -> str | None:
    """Give the proxy's address, if there is one, with any user and password in it."""
    if not (network.proxy and network.proxy_user and network.proxy_password):
        return network.proxy
    login = network.proxy_user, network.proxy_password.reveal()
    return network.proxy.replace("://", f"://{':'.join(quote(p, safe='') for p in login)}@", 1)


class _NoRedirectSession(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Keep requests from reading a redirect's body, which it does without limit."""


class TrustingAdapter(HTTPAdapter):
    """Trusts a company's authority as well as the public ones."""

    def __init__(self, ca_file: Path) -> None:
        super().__init__()
        try:
            self._context = verifying_context(ca_file)
        except OSError:
            cure = "Set network.ca_file to a readable file of PEM certificates."
            raise InputError(ca_file, "no certificate could be read from it", cure) from None

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        """Have each verified connection use this adapter's authorities."""
        host, pool = super().build_connection_pool_key_attributes(*args, **kwargs)
        verified = pool["cert_reqs"] != "CERT_NONE"
        return host, ({**pool, "ssl_context": self._context} if verified else pool)


@dataclass(frozen=True)
class Reply:
    """A server's answer to a request that succeeded."""

    status: int  # 2xx, or 304 after a conditional request
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)  # empty if it went to a file
    origin: str  # who answered, after any redirects

    @property
    def unchanged(self) -> bool:
        """Whether the server says that our copy is still current."""
        return self.status == 304

    @property
    def validator(self) -> str:
        """The text that identifies this version, to pass as `unless` next time."""
        tag, modified = self.headers.get("ETag", ""), self.headers.get("Last-Modified", "")
        return f"{tag}\n{modified}" if tag or modified else ""

    def json(self) -> Any:
        """Parse the body as JSON, or raise a TransferError."""
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            raise TransferError(
                self.origin,
                "answered with a web page or other text where data was expected",
                "Check the address, and whether a proxy or a login page is in the way.",
            ) from None


def origin_of(url: str) -> str:
    """Give the scheme, host and port of an address, which hold no secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".lower()


class Client:
    """Makes requests, keeping connections, cookies and the pauses that servers ask for."""

    def __init__(
        self, network: Network, *, patience_s: float = 30, final: re.Pattern[bytes] | None = None
    ) -> None:
        """A pause of up to `patience_s` is waited out; a longer one fails until it is over.

        A refusal whose body matches `final` is not worth waiting for.
        """
        self.network, self.patience_s, self._final = network, patience_s, final
        self._resume_at: dict[str, float] = {}
        self._session = open_session(network)

    def get(
        self,
        url: str,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        logins: Mapping[str, tuple[str, str]] | None = None,
        unless: str = "",
        deadline_s: float = MINUTE_S,
        max_bytes: int = 64 * 2**20,
        into: IO[bytes] | None = None,
    ) -> Reply:
        """Fetch `url` whole within the deadline, redirects included.

        `headers` go to the origin of `url` alone, and each of `logins` to the origin that is its
        key. `unless` is an earlier reply's validator. With `into`, the body goes to that file.
        """
        if params:
            url += ("&" if "?" in url else "?") + urlencode(params, quote_via=quote)
        conditions = zip(("If-None-Match", "If-Modified-Since"), unless.split("\n"), strict=False)
        public = {name: value for name, value in conditions if value}
        transfer = _Transfer(url, headers or {}, public, logins or {}, deadline_s, max_bytes, into)
        for _ in range(MAX_ATTEMPTS):
            self._wait_turn(origin_of(url))
            try:
                return _within_deadline(transfer, self._follow)
            except TransferError as error:
                if error.retry_after_s is None or (self._final and self._final.search(error.body)):
                    raise
                body = error.body
                self._resume_at[origin_of(url)] = time.monotonic() + error.retry_after_s
        raise refused(origin_of(url), 429, body)

    def post(
        self,
        url: str,
        body: bytes,
        headers: Mapping[str, str],
        *,
        deadline_s: float = MINUTE_S,
        max_bytes: int = 0,
    ) -> Reply:
        """Send `body` once: a redirect is a refusal. Without `max_bytes`, no answer is read."""
        transfer = _Transfer(url, headers, {}, {}, deadline_s, max_bytes, None, body)
        return _within_deadline(transfer, self._follow)

    def _wait_turn(self, origin: str) -> None:
        pause_s = self._resume_at.get(origin, 0) - time.monotonic()
        if pause_s > self.patience_s:
            raise refused(origin, 429, retry_after_s=pause_s)
        time.sleep(max(pause_s, 0))

    def _follow(self, transfer: "_Transfer", until: float) -> Reply:
        url = transfer.url
        origin = origin_of(url)
        try:
            for _ in range(MAX_REDIRECTS):
                with self._open(url, transfer, until) as response:
                    if not response.is_redirect or transfer.body is not None:
                        return _receive(response, origin, transfer, until)
                    url = urljoin(url, response.headers["Location"])
                if origin.startswith("https:") and not url.startswith("https:"):
                    raise TransferError(origin, "redirected to an address without encryption")
                origin = origin_of(url)
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            if time.monotonic() >= until:
                raise too_slow(origin, transfer.deadline_s) from None
            raise broken(origin, error) from None
        raise TransferError(origin, "redirects in a circle", "Check the address and the login.")

    def _open(self, url: str, transfer: "_Transfer", until: float) -> requests.Response:
        private = transfer.private if origin_of(url) == origin_of(transfer.url) else {}
        login = transfer.logins.get(origin_of(url))
        return self._session.request(
            "GET" if transfer.body is None else "POST",
            url,
            data=transfer.body,
            headers={**transfer.public, **private},
            # With no `auth` at all, requests would put a .netrc entry in place of a token.
            auth=HTTPBasicAuth(*(part.encode() for part in login)) if login else lambda sent: sent,
            proxies=proxies_for(url, self.network),
            timeout=max(until - time.monotonic(), 0.001),
            allow_redirects=False,
            stream=True,
        )


@dataclass(frozen=True, repr=False)
class _Transfer:
    url: str
    private: Mapping[str, str]
    public: Mapping[str, str]
    logins: Mapping[str, tuple[str, str]]
    deadline_s: float
    max_bytes: int
    into: IO[bytes] | None
    body: bytes | None = None


def _within_deadline(transfer: _Transfer, follow: Callable[[_Transfer, float], Reply]) -> Reply:
    """Carry out a transfer, or raise at its deadline.

    Socket timeouts bound neither a name lookup nor a trickle, so a thread does the waiting.
    """
    outcome: Future[Reply] = Future()

    def work() -> None:
        try:
            outcome.set_result(follow(transfer, time.monotonic() + transfer.deadline_s))
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=work, name="transfer", daemon=True).start()
    if not wait([outcome], transfer.deadline_s).done:
        raise too_slow(origin_of(transfer.url), transfer.deadline_s)
    return outcome.result()


def _receive(response: requests.Response, origin: str, transfer: _Transfer, until: float) -> Reply:
    status = response.status_code
    if status >= 300 and (status != 304 or transfer.body is not None):
        body = response.raw.read(_ERROR_BODY_BYTES, decode_content=True)
        raise refused(origin, status, body, retry_after_s(response))
    if not transfer.max_bytes:
        return Reply(status, response.headers, b"", origin)
    if int(response.headers.get("Content-Length", 0)) > transfer.max_bytes:
        raise too_large(origin, transfer.max_bytes)
    memory, size = io.BytesIO(), 0
    while block := response.raw.read1(_BLOCK_BYTES, decode_content=True):
        size += len(block)
        if size > transfer.max_bytes:
            raise too_large(origin, transfer.max_bytes)
        if time.monotonic() > until:
            raise too_slow(origin, transfer.deadline_s)
        (transfer.into or memory).write(block)
    return Reply(status, response.headers, memory.getvalue(), origin)


def retry_after_s(response: requests.Response) -> float | None:
    """Give the pause that a busy server asks for, up to a day, or None if it asks for none."""
    asked = response.headers.get("Retry-After", "").strip()
    if response.status_code not in (429, 503):
        return None
    with suppress(ValueError):
        pause_s = int(asked) if asked.isdigit() else _seconds_until(asked)
        return min(max(pause_s, 0), DAY_S)
    return MINUTE_S if response.status_code == 429 else None


def _seconds_until(http_date: str) -> float:
    return parsedate_to_datetime(http_date).timestamp() - time.time()
