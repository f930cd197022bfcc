"""The packs in which readings are kept: compressed, checksummed, and each in two copies.

A source's newest pack is *open*: it is written again with each new reading, until it is large
enough to be sealed. A sealed pack never changes. `pack_format` says what is in one.
"""

import sqlite3
import zlib
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from warnd.core.errors import InputError
from warnd.core.readings import READING, Readings, ends_s
from warnd.core.times import LONG_AGO_S, NEVER_S
from warnd.store.connection import Connection
from warnd.store.pack_format import (
    Origins,
    decode_origins,
    decode_readings,
    encode_origins,
    encode_readings,
    reading_count,
)

COPIES = PACKS, SPARE_PACKS = "packs", "spare_packs"
# Small enough that a cycle reads little more than its window, whatever the history behind it.
READINGS_PER_PACK = 4096
# Larger packs take less room for each reading, but an open one costs more to write again.
# SQLite fits a row of just over this size into two pages, and a corner of a third.
SEALED_FROM_BYTES = 2120
# An open pack's id is minus its source's, so that it stays in its place and needs no index.
_OF_SOURCE = """SELECT * FROM packs WHERE id > 0 AND source = ?1 AND last_end_s > ?2
    UNION ALL SELECT * FROM packs WHERE id = -?1"""


class LostReadings(InputError):
    """Both copies of a pack are damaged."""


class Pack(NamedTuple):
    """A row of `packs`, or of `spare_packs`."""

    id: int
    source: int
    first_start_s: int
    last_end_s: int
    first_arrival: int
    last_arrival: int
    checksum: int
    readings: bytes
    origins: bytes

    @property
    def is_sound(self) -> bool:
        """Whether it is as it was written. SQLite does not notice zeros or garbage in a blob."""
        is_whole = isinstance(self.readings, bytes) and isinstance(self.origins, bytes)
        return is_whole and self.checksum == self.checksummed().checksum

    def checksummed(self) -> "Pack":
        """Give it the checksum of its content."""
        checksum = zlib.crc32(self.readings, zlib.crc32(b"%r" % (self[1:6],)))
        return Pack(*self[:6], zlib.crc32(self.origins, checksum), *self[7:])


class Unpacked:
    """The content of some packs of one source. Origins are decoded only if they are wanted."""

    def __init__(self, packs: Sequence[Pack], since_s: int = LONG_AGO_S) -> None:
        self._packs, self._all = packs, decode_readings([pack.readings for pack in packs])
        wanted = ends_s(self._all) > since_s
        self.readings = self._all if wanted.all() else self._all.compress(wanted)

    @cached_property
    def origins(self) -> Origins:
        """The origins of the readings, and of a few before them."""
        edges = accumulate((reading_count(pack.readings) for pack in self._packs), initial=0)
        parts = [
            decode_origins(self._all[first:stop], pack.origins)
            for pack, (first, stop) in zip(self._packs, pairwise(edges), strict=True)
        ]
        return parts[0] if len(parts) == 1 else Origins.joined(parts)


def unpack(
    store: Connection, source_id: int, since_s: int = LONG_AGO_S, *, despite_loss: bool = False
) -> Unpacked:
    """Load every version of a source's readings that end after `since_s`, in order of arrival.

    Raises LostReadings if some cannot be read, unless `despite_loss` leaves those out; and
    sqlite3.DatabaseError if the newest pack is missing, which a repair may cure.
    """
    return Unpacked(_sound_packs(store, source_id, since_s, despite_loss), since_s)


def load(
    store: Connection, source_id: int, since_s: int = LONG_AGO_S, *, despite_loss: bool = False
) -> Readings:
    """As `unpack`, where only the readings are wanted."""
    return unpack(store, source_id, since_s, despite_loss=despite_loss).readings


def origins_near(store: Connection, first_arrival: int, last_arrival: int) -> Iterator[Origins]:
    """Yield the origins in each pack, of any source, that may hold one of a range of arrivals."""
    sql = "SELECT id FROM packs {} WHERE id {} 0 AND first_arrival <= ?2 AND last_arrival >= ?1"
    sql = f"{sql.format('', '<')} UNION ALL {sql.format('INDEXED BY packs_by_time', '>')}"
    for pack_id in store.column(sql, first_arrival, last_arrival):
        if pack := sound_copy(store, pack_id):
            yield Unpacked([pack]).origins


def pack_ids(store: Connection, source_id: int, since_s: int = LONG_AGO_S) -> list[int]:
    """List a source's packs that may end after `since_s`, in order of arrival."""
    sql = f"SELECT id FROM ({_OF_SOURCE}) ORDER BY id < 0, id"
    return store.column(sql, source_id, since_s)


def sound_copy(store: Connection, pack_id: int) -> Pack | None:
    """Return a copy of a pack that is not damaged, if there is one."""
    copies = (store.one(Pack, f"SELECT * FROM {table} WHERE id = ?", pack_id) for table in COPIES)
    return next((pack for pack in copies if pack and pack.is_sound), None)


def loss(store: Connection, source_id: int) -> LostReadings:
    """Make the error that reports a source's lost readings."""
    name = store.value("SELECT name FROM sources WHERE id = ?", source_id)
    cause = f"some of the readings of {name} are damaged, in both copies"
    return LostReadings(store.path, cause, "Check the disk, and restore a backup.")


def append(store: Connection, source_id: int, readings: Readings, origins: Origins) -> None:
    """Add readings to a source's packs, filling its open pack first."""
    if last := sound_copy(store, -source_id):
        earlier = Unpacked([last])
        readings = np.concatenate([earlier.readings, readings], dtype=READING)
        origins = Origins.joined([earlier.origins, origins])
    elif store.value("SELECT 1 FROM packs WHERE id = ?", -source_id):
        # It is sealed as it is, so that its loss is not taken for a gap in the record.
        sql = "UPDATE packs SET id = ?, source = ?2, last_end_s = coalesce(last_end_s, ?) "
        store.execute(f"{sql} WHERE id = -?2", _next_id(store), source_id, NEVER_S)
    is_open = False
    for first in range(0, len(readings), READINGS_PER_PACK):
        pack = _packed(source_id, readings[first : first + READINGS_PER_PACK], origins)
        is_last = first + READINGS_PER_PACK >= len(readings)
        is_open = is_last and len(pack.readings) + len(pack.origins) < SEALED_FROM_BYTES
        write(store, pack if is_open else pack._replace(id=_next_id(store)))
    if len(readings) and not is_open:
        _delete(store, [-source_id])


def take_out(
    store: Connection, source_id: int, since_s: int = LONG_AGO_S
) -> tuple[Readings, Origins]:
    """Remove a source's packs, from the first that ends after `since_s`, and give their content."""
    every, first = pack_ids(store, source_id), _sound_packs(store, source_id, since_s)[:1]
    ids = every[every.index(first[0].id) :] if first else []
    packs = [pack for pack_id in ids if (pack := sound_copy(store, pack_id))]
    if len(packs) < len(ids):
        raise loss(store, source_id)
    _delete(store, ids)
    content = Unpacked(packs)
    return content.readings, content.origins


def write(store: Connection, pack: Pack, tables: Collection[str] = COPIES) -> None:
    """Store a pack, in place of any with its id."""
    for table in tables:
        store.execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *pack)


def _sound_packs(
    store: Connection, source_id: int, since_s: int, despite_loss: bool = False
) -> list[Pack]:
    """A source's packs that end after `since_s`, in order of arrival, from whichever copy."""
    with store.transaction(writing=False):
        rows = store.all(Pack, _OF_SOURCE, source_id, since_s)
        rows.sort(key=lambda pack: (pack.id < 0, pack.id))
        found = [pack if pack.is_sound else sound_copy(store, pack.id) for pack in rows]
        reached_s = store.value("SELECT reached_s FROM sources WHERE id = ?", source_id)
    packs = [pack for pack in found if pack and pack.last_end_s > since_s]
    if None in found:
        if not despite_loss:
            raise loss(store, source_id)
    elif max([since_s, *(pack.last_end_s for pack in packs)]) < (reached_s or since_s):
        raise sqlite3.DatabaseError("a pack of readings is missing")
    return packs


def _packed(source_id: int, readings: Readings, origins: Origins) -> Pack:
    """Make an open pack."""
    arrivals = readings["arrival"]
    extent = readings["start_s"].min(), ends_s(readings).max(), arrivals.min(), arrivals.max()
    content = encode_readings(readings), encode_origins(readings, origins)
    first_start_s, last_end_s, first_arrival, last_arrival = map(int, extent)
    return Pack(
        -source_id, source_id, first_start_s, last_end_s, first_arrival, last_arrival, 0, *content
    ).checksummed()


def _next_id(store: Connection) -> int:
    return 1 + max(0, *(store.value(f"SELECT max(id) FROM {table}") or 0 for table in COPIES))


def _delete(store: Connection, ids: Collection[int]) -> None:
    for table in COPIES:
        store.execute_many(f"DELETE FROM {table} WHERE id = ?", ([pack_id] for pack_id in ids))
