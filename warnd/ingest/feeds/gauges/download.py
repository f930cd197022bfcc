"""Fetch a gauge's table from the web: its window of time, its secret headers and its pages."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urljoin

from warnd.config.places import GaugeSettings
from warnd.core.errors import InputError
from warnd.core.units import HOUR_S
from warnd.ingest.feeds.http import Client, Reply, TransferError, origin_of, too_large
from warnd.ingest.tables.contents import is_json

MAX_DOWNLOAD_BYTES = 256 * 2**20
MAX_PAGES = 100
_SHORTEST_HIDDEN = 8  # a shorter secret could also be a part of the data


def windows(first_s: int, last_s: int, length_s: int) -> Iterator[tuple[int, int]]:
    """Cover a period with windows of at most `length_s`, oldest first.

    They overlap by half, as a counter's first row is only a starting point. Each starts on the
    hour, so that none cuts a period of tips in two.
    """
    step_s = max(length_s // 2 // HOUR_S, 1) * HOUR_S
    start_s = first_s // HOUR_S * HOUR_S
    while start_s + length_s < last_s:
        yield start_s, start_s + length_s
        start_s += step_s
    yield start_s, last_s


def download(client: Client, gauge: GaugeSettings, url: str, unless: str) -> Reply:
    """Fetch `url` and any further pages as one reply, with no secret left in it."""
    headers = {name: _header(name, secret.reveal()) for name, secret in gauge.headers.items()}
    reply = client.get(url, headers=headers, unless=unless, max_bytes=MAX_DOWNLOAD_BYTES)
    pages, origin = [reply.body], origin_of(url)
    while link := _next_link(pages[-1]):
        if origin_of(url := urljoin(url, link)) != origin:
            cause = "its next page is on another host, and is not fetched"
            raise TransferError(origin, cause, "Ask in the url for all the rows on one page.")
        if len(pages) == MAX_PAGES:
            cause = f"its reply has more than the limit of {MAX_PAGES} pages"
            raise TransferError(origin, cause, "Ask in the url for longer pages, or fewer rows.")
        pages.append(client.get(url, headers=headers, max_bytes=MAX_DOWNLOAD_BYTES).body)
        if sum(map(len, pages)) > MAX_DOWNLOAD_BYTES:
            raise too_large(origin, MAX_DOWNLOAD_BYTES)
    body = b"\n".join(pages)
    # Some services quote the key in their reply, which messages and receipts quote in turn.
    for value in headers.values():
        if len(secret := value.split()[-1]) >= _SHORTEST_HIDDEN:
            body = body.replace(secret.encode(), b"(secret)")
    # The first page's validator says nothing of the others.
    return replace(reply, body=body, headers=reply.headers if len(pages) == 1 else {})


def _header(name: str, value: str) -> str:
    if not ((value := value.strip()) and value.isascii() and value.isprintable()):
        cause = "its secret is empty, or holds a character that no HTTP header can carry"
        raise InputError(f"headers.{name}", cause, "Use one line of ASCII.")
    return value


def _next_link(page: bytes) -> str | None:
    """Give the address of the next page, as OGC APIs, SensorThings and Django's give it."""
    if is_json(page) and b"next" in page:
        with suppress(AttributeError, RecursionError, TypeError, ValueError):
            reply = json.loads(page)
            links = reply.get("links") or {}
            if isinstance(links, list):
                links = {link.get("rel"): link.get("href") for link in links}
            link = links.get("next") or reply.get("@iot.nextLink") or reply.get("next")
            return link if isinstance(link, str) and ("/" in link or "?" in link) else None
    return None
