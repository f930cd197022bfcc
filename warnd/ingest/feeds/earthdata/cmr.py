"""Search NASA's catalogue, the Common Metadata Repository. It needs no login."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from warnd.config.feeds import EarthdataSettings
from warnd.core.errors import InputError
from warnd.core.times import iso, utc_seconds
from warnd.ingest.feeds.earthdata.products import Collection
from warnd.ingest.feeds.http import Client, Reply, origin_of
from warnd.ingest.feeds.spans import Span

MAX_PAGES = 1000
_REVISION = re.compile(r"V\d\d[A-Z]|(?:Vv|R)\d+_\d+")


@dataclass(frozen=True)
class Granule:
    """One file of a product, as the catalogue lists it."""

    name: str
    span: Span
    published_s: int
    size_mb: float
    file_url: str | None = field(repr=False)
    opendap_url: str | None = field(repr=False)

    @property
    def revision(self) -> str:
        """The revision in its name, such as V07C. A reprocessed granule has a higher one."""
        label = _REVISION.search(self.name)
        return label[0] if label else ""


class GranuleCatalogue:
    """Lists the granules and versions of NASA's collections."""

    def __init__(self, settings: EarthdataSettings, client: Client) -> None:
        self._settings, self._client = settings, client

    def granules(self, collection: Collection, span: Span) -> list[Granule]:
        """List the highest revision of each period that begins in `span`, newest first."""
        found: dict[Span, Granule] = {}
        after = ""
        for _ in range(MAX_PAGES):
            page, after = self._page(collection, span, self._settings.page_size, after)
            known = set(found.values())
            for granule in page:
                rival = found.get(granule.span, granule)
                found[granule.span] = max(rival, granule, key=lambda each: each.revision)
            if len(page) < self._settings.page_size or not after or known.issuperset(page):
                break
        # The catalogue's bounds are inclusive, so it also lists the period before.
        return [found[key] for key in sorted(found, reverse=True) if span[0] <= key[0] < span[1]]

    def newest(self, collection: Collection, now_s: int) -> Granule | None:
        """Find a collection's newest granule, if it has any."""
        page, _ = self._page(collection, (0, now_s), 1)
        return page[0] if page else None

    def versions(self, collection: Collection) -> list[str]:
        """List the versions on offer, or none if the catalogue will not say."""
        with suppress(InputError, LookupError, TypeError):
            reply = self._search("collections", {"short_name": collection.short_name})
            return sorted({str(entry["version_id"]) for entry in reply.json()["feed"]["entry"]})
        return []

    def with_successors(self, collection: Collection) -> list[Collection]:
        """List a collection, and then any newer versions that it is to follow.

        Only the last can be overdue, as the others are expected to end.
        """
        listed = self.versions(collection) if collection.newer_versions else []
        newer = [
            replace(collection, version=version, known_layout=False)
            for version in filter(str.isdecimal, listed)
            if int(version) > int(collection.version)
        ]
        *ending, last = collection, *newer
        return [*(replace(each, overdue_s=None) for each in ending), last]

    def _page(
        self, collection: Collection, span: Span, size: int, after: str = ""
    ) -> tuple[list[Granule], str]:
        query = {
            "short_name": collection.short_name,
            "version": collection.version,
            "temporal": f"{iso(span[0])},{iso(span[1] - 1)}",
            "sort_key": "-start_date",
            "page_size": size,
        }
        reply = self._search("granules", query, after)
        try:
            page = [_granule(entry, collection.length_s) for entry in reply.json()["feed"]["entry"]]
        except (LookupError, TypeError, ValueError, AttributeError):
            where = origin_of(self._settings.cmr_url)
            raise InputError(where, "its reply is no list of granules", "Check cmr_url.") from None
        return page, reply.headers.get("CMR-Search-After", "")

    def _search(self, kind: str, query: dict[str, Any], after: str = "") -> Reply:
        headers = {"Client-Id": "warnd"} | ({"CMR-Search-After": after} if after else {})
        url = f"{self._settings.cmr_url.rstrip('/')}/search/{kind}.json"
        return self._client.get(url, params=query, headers=headers)


def _granule(entry: dict[str, Any], length_s: int) -> Granule:
    middle_s = (utc_seconds(entry["time_start"]) + utc_seconds(entry["time_end"])) // 2
    start_s = middle_s - middle_s % length_s
    return Granule(
        name=str(entry.get("producer_granule_id") or entry["title"].rpartition(":")[2]),
        span=(start_s, start_s + length_s),
        published_s=utc_seconds(entry.get("updated") or entry["time_end"]),
        size_mb=float(entry.get("granule_size") or math.inf),
        file_url=_link(entry, "/data#"),
        opendap_url=_link(entry, "/service#"),
    )


def _link(entry: dict[str, Any], kind: str) -> str | None:
    own = [link for link in entry.get("links", []) if not link.get("inherited")]
    urls = [link["href"] for link in own if link.get("rel", "").endswith(kind)]
    return next((url for url in urls if url.startswith(("https://", "http://"))), None)
