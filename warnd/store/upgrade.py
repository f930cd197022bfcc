"""Bringing a database of an older format up to date.

It is one transaction, so a process that is killed midway leaves the older format as it was.
"""

import fcntl
import os
import shutil
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from warnd.core.messages import Attachment, Message
from warnd.core.readings import READING
from warnd.store import packed
from warnd.store.contents import add_contents
from warnd.store.database import FILE_NAME, LOCK_FILE_NAME, DiskFull, Store, StoreError, is_damage
from warnd.store.forecasts import encode_amounts
from warnd.store.pack_format import Origins
from warnd.store.readings import ENTRY_ORIGIN
from warnd.store.repair import renew_caches
from warnd.store.schema import FORMAT_1_LEFTOVERS, MIGRATIONS

_ROWS_AT_ONCE = 200_000
_FIELDS = READING.names or ()
_ROW = np.dtype([("source", "<i4"), *((name, READING[name]) for name in _FIELDS)])
_ROOM_PER_READING = 24  # bytes, in SQLite's log
_SPARE_ROOM_BYTES = 8 * 2**20


def migrate(store: Store) -> None:
    """Apply the migrations that a database lacks."""
    # Some builds of SQLite would write zeros over all that is dropped, and need room for that.
    store.execute("PRAGMA secure_delete = OFF")
    try:
        _migrate(store, mending=False)
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        _migrate(store, mending=True)


def _migrate(store: Store, mending: bool) -> None:
    with store.transaction():
        if mending:
            renew_caches(store, ["packed_readings"])
        for version in range(store.version(), len(MIGRATIONS)):
            store.execute_script(MIGRATIONS[version])
            if version == 1:
                _pack_readings(store)
                _share_contents(store)
                _recode_forecasts(store)
                store.execute_script(FORMAT_1_LEFTOVERS)
        store.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def require_no_service(database: Path) -> None:
    """Raise StoreError if another process runs the service, which must then be an older warnd."""
    lock_file = database.with_name(LOCK_FILE_NAME)
    if database.name != FILE_NAME or not lock_file.exists():
        return
    with lock_file.open(errors="replace") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            if (process := lock.read()) not in (str(os.getpid()), ""):
                cause = f"it has an older format, and the service is using it (process {process})"
                cure = "Restart the service if it is the older warnd. The new one upgrades it."
                raise StoreError(database, cause, cure) from None


def require_room(store: Store) -> None:
    """Raise DiskFull if the disk may not hold what the migration of format 1 writes."""
    with store.transaction(writing=False):
        if store.version() != 1:  # another process has just upgraded it
            return
        readings = store.value("SELECT max(rowid) FROM readings") or 0
        bulk = store.value("SELECT total(length(image)) + 4000 * count(*) FROM messages")
        if store.value("SELECT 1 FROM sqlite_master WHERE name = 'forecasts'"):
            bulk += store.value("SELECT total(length(amounts)) FROM forecasts")
    needed = _SPARE_ROOM_BYTES + _ROOM_PER_READING * readings + 2 * int(bulk)
    if (free := shutil.disk_usage(store.path.parent).free) < needed:
        cause = f"its upgrade needs {needed >> 20} MiB, and the disk has {free >> 20} MiB free"
        cure = "Free some space. Nothing was changed, so the older warnd can still use it."
        raise DiskFull(store.path, cause, cure)


def _pack_readings(store: Store) -> None:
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
    store.execute(
        "INSERT INTO entries SELECT id, origin FROM arrivals "
        "WHERE origin > ?1 AND origin < ?1 || ':'",
        ENTRY_ORIGIN,
    )


def _plain_rows(store: Store) -> Iterator[tuple[NDArray[np.void], NDArray[np.int32]]]:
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


def _origins(store: Store, arrivals: NDArray[np.int32]) -> Origins:
    wanted = np.unique(arrivals)
    sql = "SELECT id, origin, written_s FROM arrivals WHERE id BETWEEN ? AND ? ORDER BY id"
    rows = store.execute(sql, int(wanted[0]), int(wanted[-1])).fetchall()
    ids, names, written_s = (np.array([row[n] for row in rows], object) for n in range(3))
    if not np.isin(wanted, ids.astype(np.int32)).all():
        raise sqlite3.DatabaseError("it is damaged, in arrivals")
    positions = np.zeros(len(rows), np.int32)
    return Origins(ids.astype(np.int32), names, written_s.astype(float), positions)


def _recode_forecasts(store: Store) -> None:
    """Compress each ensemble as format 2 does. One that is damaged stays so, and is left out."""
    for number in store.column("SELECT id FROM forecasts"):
        sql = "SELECT periods, amounts FROM forecasts WHERE id = ?"
        periods, amounts = store.execute(sql, number).fetchone()
        with suppress(zlib.error, TypeError, ValueError):
            amounts = encode_amounts(
                np.frombuffer(zlib.decompress(amounts), "<i4").reshape(-1, periods)
            )
            store.execute("UPDATE forecasts SET amounts = ? WHERE id = ?", amounts, number)


def _share_contents(store: Store) -> None:
    """Move the bulk of each message out of its row."""
    columns = "at_s, recipient, kind, level, subject, text, html, image, link"
    for message_id, *row in store.execute(f"SELECT id, {columns} FROM messages"):
        attachments = []
        sql = "SELECT name, content FROM attachments WHERE message = ? ORDER BY rowid"
        for name, compressed in store.execute(sql, message_id).fetchall():
            with suppress(zlib.error, TypeError):  # format 1 left a damaged one out too
                attachments.append(Attachment(name, zlib.decompress(compressed)))
        add_contents(store, message_id, Message(*row)._replace(attachments=tuple(attachments)))
