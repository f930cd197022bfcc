"""The settings and the rule pack that a place was under, from the copies that the service keeps."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from warnd.core.errors import InputError
from warnd.engine.rules.pack import Pack, parse_pack, site_table_key
from warnd.service.sites.watchlist import packs_key
from warnd.store.database import Store
from warnd.store.inquiry import document, uptimes


class KeptPack(NamedTuple):
    """The stored copy of a rule pack."""

    path: str
    digest: str
    text: str
    table: bytes | None  # the content of its table of sites
    site_values: dict[str, float]  # the place's own

    def load(self) -> Pack | None:
        """Parse the pack; None if it uses a model file that has since changed or gone."""
        with suppress(InputError):
            pack = parse_pack(self.text, Path(self.path), self.table)
            return pack if pack.digest == self.digest else None
        return None


class InForce(NamedTuple):
    """The settings and the pack that a place was under."""

    path: str
    digest: str
    settings: dict[str, Any]  # the tables that bear on the place, by name; spans are in seconds
    pack: KeptPack | None


def in_force_at(store: Store, place: str, at_s: int) -> InForce | None:
    """Look up what a place was under at an instant; None before the service first ran."""
    started = [uptime for uptime in uptimes(store, at_s, at_s) if uptime.first_s <= at_s]
    if not (started and (kept := document(store, started[-1].settings))):
        return None
    digest, pack = started[-1].settings, None
    packs = document(store, packs_key(digest))
    pack_digest = json.loads(packs[1]).get(place) if packs else None
    if pack_digest and (kept_pack := document(store, pack_digest)):
        _, table = document(store, site_table_key(pack_digest)) or (None, None)
        pack = KeptPack(kept_pack[0], pack_digest, kept_pack[1].decode("utf-8-sig"), table, {})
        if table and (loaded := pack.load()):
            pack = pack._replace(site_values=dict(loaded.values_at(place).numbers))
    return InForce(kept[0], digest, _bearing_on(place, json.loads(kept[1])), pack)


def _bearing_on(place: str, settings: dict[str, Any]) -> dict[str, Any]:
    tables: dict[str, Any] = {}

    def add(section: str, name: str) -> dict[str, Any]:
        if (table := settings.get(section, {}).get(name)) is not None:
            tables[f"{section}.{name}"] = table
        return table or {}

    site = add("sites", place)
    to_tell = list(site.get("notify", ()))
    for name, zone in settings.get("zones", {}).items():
        if name == place or place in zone["sites"]:
            to_tell += add("zones", name).get("notify", ())
    for source in site.get("rain", ()):
        add("gauges", source.partition("/")[0])
        add("feeds", source)
    while to_tell:
        if f"recipients.{(name := to_tell.pop(0))}" not in tables:
            to_tell += add("recipients", name).get("escalate_to", ())
    for table in tables.values():
        if "url" in table:
            table["url"] = table["url"].partition("?")[0]  # a query may hold a key
    return tables | {key: settings[key] for key in ("timezone", "messages") if key in settings}
