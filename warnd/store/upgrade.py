"""Bringing a database of an older format up to date.

It is one transaction, so a process that is killed midway leaves the older format as it was.
"""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from warnd.core.messages import Attachment, Message
from warnd.core.readings import READING
from warnd.store import packed
from warnd.store.connection import Connection
from warnd.store.contents import add_contents
from warnd.store.forecasts import encode_amounts
from warnd.store.pack_format import Origins
from warnd.store.schema import FORMAT_1_LEFTOVERS, MIGRATIONS
from warnd.store.trees import replace_trees, tree_names

_ROWS_AT_ONCE = 200_000
_FIELDS = READING.names or ()
_ROW = np.dtype([("source", "<i4"), *((name, READING[name]) for name in _FIELDS)])


def migrate(store: Connection, mending: bool = False) -> None:
    """Apply the migrations that a database lacks; if `mending`, despite damage to its caches."""
    # Some builds of SQLite would write zeros over all that is dropped, and need room for that.
    store.execute("PRAGMA secure_delete = OFF")
    with store.transaction():
        if mending:
            replace_trees(store, ["packed_readings"], tree_names(store, "index"))
            store.execute("REINDEX")
        for version in range(store.value("PRAGMA user_version"), len(MIGRATIONS)):
            store.execute_script(MIGRATIONS[version])
            if version == 1:
                _pack_readings(store)
                _share_contents(store)
                _recode_forecasts(store)
                store.execute_script(FORMAT_1_LEFTOVERS)
        store.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _pack_readings(store: Connection) -> None:
    """Move the rows of `readings` and `arrivals` into packs."""
    store.execute("DROP TABLE packed_readings")  # first, so that the packs take over its pages
    for rows, positions in _plain_rows(store):
        origins, order = _origins(store, rows["arrival"]), rows["source"].argsort(kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(rows["source"][order])) + 1):
            readings = np.zeros(len(own), READING)
            readings[list(_FIELDS)] = rows[own][list(_FIELDS)]
            arrivals, firsts = np.unique(readings["arrival"], return_index=True)
            own_origins = origins.of_arrivals(arrivals)._replace(position=positions[own][firsts])
            packed.append(store, int(rows["source"][own[0]]), readings, own_origins)


def _plain_rows(store: Connection) -> Iterator[tuple[NDArray[np.void], NDArray[np.int32]]]:
    """Yield the readings in batches, with the position of each one's source in its arrival."""
    sql = f"SELECT source, {', '.join(_FIELDS)} FROM readings WHERE rowid > ? AND rowid <= ?"
    before, position = np.zeros(1, _ROW), 0
    for done in range(0, store.value("SELECT max(rowid) FROM readings") or 0, _ROWS_AT_ONCE):
        cursor = store.execute(f"{sql} ORDER BY rowid", done, done + _ROWS_AT_ONCE)
        cursor.row_factory = None
        rows = np.concatenate([before, np.fromiter(cursor, _ROW)])
        changes = position + np.append(0, np.diff(rows["source"]) != 0).cumsum()
        begins = np.append(False, np.diff(rows["arrival"]) != 0)
        positions = (changes - np.maximum.accumulate(changes * begins)).astype(np.int32)
        before, position = rows[-1:], positions[-1]
        if len(rows) > 1:
            yield rows[1:], positions[1:]


def _origins(store: Connection, arrivals: NDArray[np.int32]) -> Origins:
    wanted = np.unique(arrivals)
    sql = "SELECT id, origin, written_s FROM arrivals WHERE id BETWEEN ? AND ? ORDER BY id"
    rows = store.execute(sql, int(wanted[0]), int(wanted[-1])).fetchall()
    ids, names, written_s = (np.array([row[n] for row in rows], object) for n in range(3))
    if not np.isin(wanted, ids.astype(np.int32)).all():
        raise sqlite3.DatabaseError("it is damaged, in arrivals")
    positions = np.zeros(len(rows), np.int32)
    return Origins(ids.astype(np.int32), names, written_s.astype(float), positions)


def _recode_forecasts(store: Connection) -> None:
    """Compress each ensemble as format 2 does. One that is damaged stays so, and is left out."""
    for number in store.column("SELECT id FROM forecasts"):
        sql = "SELECT periods, amounts FROM forecasts WHERE id = ?"
        periods, amounts = store.execute(sql, number).fetchone()
        with suppress(zlib.error, TypeError, ValueError):
            amounts = encode_amounts(
                np.frombuffer(zlib.decompress(amounts), "<i4").reshape(-1, periods)
            )
            store.execute("UPDATE forecasts SET amounts = ? WHERE id = ?", amounts, number)


def _share_contents(store: Connection) -> None:
    """Move the bulk of each message out of its row."""
    columns = "at_s, recipient, kind, level, subject, text, html, image, link"
    for message_id, *row in store.execute(f"SELECT id, {columns} FROM messages"):
        attachments = []
        sql = "SELECT name, content FROM attachments WHERE message = ? ORDER BY rowid"
        for name, compressed in store.execute(sql, message_id).fetchall():
            with suppress(zlib.error, TypeError):  # format 1 left a damaged one out too
                attachments.append(Attachment(name, zlib.decompress(compressed)))
        add_contents(store, message_id, Message(*row)._replace(attachments=tuple(attachments)))
