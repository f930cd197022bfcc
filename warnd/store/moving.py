"""Moving whole sources: to another name, or into a scratch copy on which to try an edit."""

from collections.abc import Collection

import numpy as np

from warnd.core.readings import READING
from warnd.store import packed
from warnd.store.database import Store
from warnd.store.pack_format import Origins
from warnd.store.readings import StoredSource, find_source, last_arrival


def rename_source(store: Store, old_name: str, new_name: str) -> None:
    """Give a stored source another name.

    If both names have readings, they become one source. An entry keeps its old wording.
    """
    old, new = find_source(store, old_name), find_source(store, new_name)
    if old and new:
        _merge(store, old, new)
    else:
        store.execute("UPDATE sources SET name = ? WHERE name = ?", new_name, old_name)
    # A site may have a gauge's name, so the undoing of its landslide must stay with it.
    store.execute(
        """WITH entries AS (
            SELECT id FROM actions WHERE subject = ?1 AND kind IN ('correction', 'sheet')
        )
        UPDATE actions SET subject = ?2 WHERE subject = ?1 AND (
            id IN entries OR (kind = 'undo' AND json_extract(detail, '$.action') IN entries)
        )""",
        old_name,
        new_name,
    )


def _merge(store: Store, old: StoredSource, new: StoredSource) -> None:
    readings, origins = zip(*(packed.take_out(store, one.id) for one in (old, new)), strict=True)
    both = np.concatenate(readings, dtype=READING)
    in_order = both[np.argsort(both["arrival"], kind="stable")]
    packed.append(store, new.id, in_order, Origins.joined(origins))
    store.execute(
        """UPDATE sources SET (
            step_s, first_start_s, reached_s, last_arrival, last_import, unscored_from_s,
            watched_since_s, last_arrived_s
        ) = (
            SELECT min(step_s), min(first_start_s), max(reached_s), max(last_arrival),
                max(last_import), min(unscored_from_s), min(watched_since_s),
                max(last_arrived_s)
            FROM sources WHERE id IN (?1, ?2)
        ) WHERE id = ?2""",
        old.id,
        new.id,
    )
    store.execute("DELETE FROM sources WHERE id = ?", old.id)


def copy_sources(store: Store, scratch: Store, names: Collection[str]) -> None:
    """Copy these sources, with their readings, into an empty database."""
    with store.transaction(writing=False), scratch.transaction():
        scratch.execute("UPDATE last_arrival SET number = ?", last_arrival(store))
        entries = map(tuple, store.execute("SELECT * FROM entries"))
        scratch.execute_many("INSERT INTO entries VALUES (?, ?)", entries)
        for name in names:
            source = find_source(store, name)
            assert source
            scratch.execute(f"INSERT INTO sources VALUES ({', '.join('?' * len(source))})", *source)
            content = packed.unpack(store, source.id)
            packed.append(scratch, source.id, content.readings, content.origins)
