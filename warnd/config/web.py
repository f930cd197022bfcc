"""Settings of the console."""

import re
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator

from warnd.config.feeds import WebAddress
from warnd.config.fields import RelativePath, Section

_LISTEN = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\]):(\d{1,5})", re.ASCII)
_PUBLIC_URL = re.compile(r"https?://([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d{1,5})?(/[\w.~-]+)*", re.ASCII)


def _host_and_port(text: str) -> str:
    match = _LISTEN.fullmatch(text)
    if not match or not 0 < int(match[2]) < 2**16:
        raise ValueError('not an address and port. Write it as in "127.0.0.1:8470"')
    return text


def base_address(text: str) -> str:
    """Check the address of a console, and return it without a closing slash."""
    if not _PUBLIC_URL.fullmatch(text.rstrip("/")):
        raise ValueError('not the address of a console. Write it as in "https://warnd.example.org"')
    return text.rstrip("/")


def is_loopback(host: str | None) -> bool:
    """Tell whether a host name or address means this machine itself."""
    with suppress(ValueError):
        return ip_address(host or "").is_loopback
    return host == "localhost"


class Web(Section):
    """The `[web]` table: where the console listens, and who may read it."""

    listen: Annotated[str, AfterValidator(_host_and_port)] = "127.0.0.1:8470"
    public_url: Annotated[WebAddress, AfterValidator(base_address)] | None = None
    publish: bool = False  # let anyone who can reach the console read the sites' pages
    proxy: str = "127.0.0.1"  # the one address whose X-Forwarded-For is believed
    logins_file: RelativePath | None = None  # by default, "logins" in the state folder
    dem: RelativePath | None = None  # for the map's relief; without it, the settings' other DEMs
    roads: RelativePath | None = None  # a layer for the map; without it, likewise
    language: Literal["en", "es", "it", "pt"] | None = None  # without it, the browser's

    @property
    def host(self) -> str:
        """The address on which the console listens."""
        return self.listen.rpartition(":")[0].strip("[]")

    @property
    def port(self) -> int:
        """The port on which the console listens."""
        return int(self.listen.rpartition(":")[2])

    @property
    def is_local(self) -> bool:
        """Whether only this machine can reach it. A public address means a proxy in front."""
        public_host = urlsplit(self.public_url).hostname if self.public_url else self.host
        return is_loopback(self.host) and is_loopback(public_host)
