"""Earthquakes: what each revision said of each site, and what each recipient has been told."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import NamedTuple

from warnd.core.earthquakes import Quake, Shock, ToldBands
from warnd.store.database import Store


class StoredQuake(NamedTuple):
    """An earthquake as it is stored: a row of `earthquakes`."""

    id: int  # 0 until it is saved
    quake: Quake
    scored: str
    is_valid: bool  # neither withdrawn nor merged: the column `standing`


def with_any_alias(store: Store, aliases: Collection[str]) -> list[StoredQuake]:
    """List the stored earthquakes that have any of these USGS ids, oldest first.

    There are several if the USGS has found them to be one.
    """
    return _select(
        store,
        "id IN (SELECT earthquake FROM earthquake_aliases "
        "WHERE alias IN (SELECT value FROM json_each(?)))",
        json.dumps(list(aliases)),
    )


def valid_since(store: Store, since_s: int) -> list[StoredQuake]:
    """List the earthquakes since an instant that have not been withdrawn or merged."""
    return _select(store, "standing AND time_s >= ?", since_s)


def save_quake(store: Store, entry: StoredQuake, aliases: Collection[str]) -> int:
    """Add or change an earthquake, and return its id."""
    number = store.insert(
        "INSERT OR REPLACE INTO earthquakes VALUES (?, ?, ?, ?, ?)",
        *(entry.id or None, entry.quake.time_s, json.dumps(asdict(entry.quake))),
        *(entry.scored, entry.is_valid),
    )
    store.execute("DELETE FROM earthquake_aliases WHERE earthquake = ?", number)
    rows = [(alias, number) for alias in aliases]
    store.execute_many("INSERT OR REPLACE INTO earthquake_aliases VALUES (?, ?)", rows)
    return number


def add_revision(
    store: Store,
    number: int,
    quake: Quake,
    origin: str,
    known_s: int,
    pgv_cm_s: Mapping[str, float],
) -> None:
    """Store one version of an earthquake's ShakeMap, with the PGV in cm/s at each site shaken."""
    row = {"earthquake": number, "known_s": known_s, "origin": origin}
    row |= {"time_s": quake.time_s, "title": quake.title}
    revision = store.tables.table("earthquake_revisions").insert(row).last_rowid
    store.tables.table("shocks").insert_all(
        {"site": site, "revision": revision, "pgv_cm_s": cm_s} for site, cm_s in pgv_cm_s.items()
    )


def withdraw(store: Store, gone: StoredQuake, why: str, known_s: int) -> None:
    """Mark an earthquake as withdrawn, with a last revision in which no site is shaken."""
    add_revision(store, gone.id, gone.quake, why, known_s, {})
    store.tables.table("earthquakes").update(gone.id, {"standing": False, "scored": ""})
    store.execute("DELETE FROM earthquake_notices WHERE earthquake = ?", gone.id)


def last_revision(store: Store) -> int:
    """Return the number of the newest revision of any earthquake, or 0."""
    return store.value("SELECT max(id) FROM earthquake_revisions") or 0


def shocks_at(store: Store, site: str) -> list[Shock]:
    """List every revision of each earthquake that any revision has said shook the site."""
    return store.all(
        Shock,
        """SELECT earthquake, known_s, time_s, coalesce(pgv_cm_s, 0), title
        FROM earthquake_revisions LEFT JOIN shocks ON revision = id AND site = ?1
        WHERE earthquake IN (
            SELECT earthquake FROM shocks JOIN earthquake_revisions ON id = revision WHERE site = ?1
        ) ORDER BY id""",
        site,
    )


def bands_told(store: Store, number: int) -> dict[str, ToldBands]:
    """Return what each recipient was last told of an earthquake's shaking, by name."""
    sql = "SELECT recipient, picture FROM earthquake_notices WHERE earthquake = ?"
    return {recipient: json.loads(bands) for recipient, bands in store.execute(sql, number)}


def save_bands_told(store: Store, number: int, told: Mapping[str, ToldBands]) -> None:
    """Store what some recipients have now been told of an earthquake's shaking."""
    rows = (
        {"earthquake": number, "recipient": recipient, "picture": json.dumps(bands)}
        for recipient, bands in told.items()
    )
    store.tables.table("earthquake_notices").insert_all(rows, replace=True)


def _select(store: Store, condition: str, parameter: object) -> list[StoredQuake]:
    sql = f"SELECT id, facts, scored, standing FROM earthquakes WHERE {condition} ORDER BY id"
    return [
        StoredQuake(number, Quake(**json.loads(facts)), scored, bool(is_valid))
        for number, facts, scored, is_valid in store.execute(sql, parameter)
    ]
