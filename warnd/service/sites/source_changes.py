"""When each site's sources, or the way its best gauge is read, last changed.

The service keeps every version of the settings that it has run under, so they are read from those.
"""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

from warnd.core.times import NEVER_S
from warnd.service.sites.watchlist import RainSource, Watchlist, stored_name
from warnd.store import feeds
from warnd.store.database import Store
from warnd.store.inquiry import document, settings_replaced

_KEYS_OF_TOTALS = ("read_at", "stamp", "unit", "mm_per_tip", "rain_column", "kind")
_RENAMED = "renamed sources"  # the feed name under which they are kept as receipts


class SourceSetup(NamedTuple):
    """Where a site's rain comes from, and how its best gauge is read."""

    sources: tuple[RainSource, ...]
    gauge_keys: tuple[object, ...]  # its time zone and `_KEYS_OF_TOTALS`; none for a satellite


class SourceChange(NamedTuple):
    """A setup that a site once had, and when it ended."""

    former: SourceSetup
    at_s: int | None  # None until a cycle has run without it


def note_renames(store: Store, new_names: Mapping[str, str]) -> None:
    """Remember, for each earlier version of the settings, what its sources are now called."""
    if new_names:
        earlier = feeds.receipts_of(store, _RENAMED)
        for digest in settings_replaced(store):
            known = json.loads(earlier.get(digest, "{}"))
            names = {**new_names, **{old: new_names.get(new, new) for old, new in known.items()}}
            feeds.save_receipts(store, _RENAMED, {digest: json.dumps(names)})


class SourceChanges:
    """Finds the sites' former setups in the stored versions of the settings.

    It lasts as long as its watchlist, and reads each version of the settings once.
    """

    def __init__(self, watchlist: Watchlist) -> None:
        self.watchlist = watchlist
        self.replaced_s: dict[str, int | None] = {}
        self._differences: dict[str, dict[str, SourceSetup]] = {}
        self._is_final = False

    def refresh(self, store: Store) -> None:
        """Read when each version was replaced, until a cycle has run under the present one."""
        if not self._is_final:
            self.replaced_s = settings_replaced(store)
            self._is_final = self.replaced_s.pop(self.watchlist.digest, 0) is None

    def since(self, store: Store, site_id: str, since_s: int) -> list[SourceChange]:
        """List the setups that a site has had since an instant, other than its present one.

        A setup ends with the last version that had it, even if a fast clock dated another later.
        """
        ended_s: dict[SourceSetup, int | None] = {}
        for digest, at_s in self.replaced_s.items():
            if digest not in self._differences:
                self._differences[digest] = self._differing(store, digest)
            if former := self._differences[digest].get(site_id):
                ended_s.pop(former, None)  # so that they stay in the order in which they ended
                ended_s[former] = at_s
        return [SourceChange(*one) for one in ended_s.items() if (one[1] or NEVER_S) > since_s]

    @cached_property
    def _present(self) -> dict[str, SourceSetup]:
        return _setups(self.watchlist.snapshot, {})

    def _differing(self, store: Store, digest: str) -> dict[str, SourceSetup]:
        """Find the sites whose setup differed under a version of the settings.

        A further fallback at the end of the list is no change: it takes nothing away.
        """
        kept = document(store, digest)
        new_names = json.loads(feeds.receipt(store, _RENAMED, digest) or "{}")
        return {
            site_id: former
            for site_id, former in (_setups(kept[1], new_names) if kept else {}).items()
            if (now := self._present.get(site_id))
            and former != now._replace(sources=now.sources[: len(former.sources)])
        }


def _setups(snapshot: bytes, new_names: Mapping[str, str]) -> dict[str, SourceSetup]:
    settings = json.loads(snapshot)
    sites, nearby = settings.get("sites", {}), settings.get("nearby", {})
    return {
        site_id: _setup(site, nearby.get(site_id, {}), settings, new_names)
        for site_id, site in sites.items()
    }


def _setup(
    site: Mapping[str, Any],
    nearby: Mapping[str, Any],
    settings: Mapping[str, Any],
    new_names: Mapping[str, str],
) -> SourceSetup:
    gauges, sources = settings.get("gauges", {}), []
    for label in site["rain"]:
        grid = settings.get("grids", {}).get(label)
        name = stored_name(label, site.get("lat"), site.get("lon"), grid)
        name, is_gauge = new_names.get(name, name), label.partition("/")[0] in gauges
        sources.append(RainSource(name, name, "", is_gauge, None, None, *nearby.get(label, ())))
    if (gauge := gauges.get(site["rain"][0].partition("/")[0])) is None:
        return SourceSetup(tuple(sources), ())
    timezone = gauge.get("timezone") or settings.get("timezone", "UTC")
    return SourceSetup(tuple(sources), (timezone, *map(gauge.get, _KEYS_OF_TOTALS)))
