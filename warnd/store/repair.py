"""Finding damage in the database, and rebuilding the parts that can be worked out again."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from warnd.store.database import Store, StoreError, is_damage
from warnd.store.packed import COPIES, Pack, sound_copy, write
from warnd.store.trees import replace_trees, tree_names

# Besides every index. The next pull of each feed lists its problems again.
_CACHES = ("problems",)
_FREE_PAGES = "its list of free pages"
# The pages of a replaced tree, until there is room for a VACUUM. They harm nothing.
_UNUSED_PAGE = re.compile(r"Page \d+:? (is )?never used|\*\*\* in database .*|ok")
_QUICK_BYTES = 32 * 2**20
_ALL_FAULTS = 2**31 - 1


class Damage(NamedTuple):
    """The parts of the database that were found damaged."""

    caches: list[str]  # what can be rebuilt
    records: list[str]  # tables that cannot

    def error(self, path: Path) -> StoreError:
        """Make the error that reports the damaged records."""
        cause = f"it is damaged, in {', '.join(self.records)}, and cannot be rebuilt"
        return StoreError(path, cause, "Check the disk, and restore a backup.")


def find_damage(store: Store) -> Damage:
    """Read the whole database in search of damage, and change nothing."""
    damage, unreadable = Damage([], []), set()
    if not _is_sound(store):
        for table in tree_names(store, "table"):
            if not _is_sound(store, table):
                if table in COPIES and not _rows_are_readable(store, table):
                    unreadable.add(table)
                rebuildable = table in (*_CACHES, *COPIES) or _rows_are_readable(store, table)
                (damage.caches if rebuildable else damage.records).append(table)
        if not any(damage):
            damage.caches.append(_FREE_PAGES)
    if len(unreadable) == len(COPIES):
        damage.records.append("both copies of the readings")
        damage.caches[:] = [table for table in damage.caches if table not in COPIES]
    elif not unreadable:
        _compare_copies(store, damage)
    return damage


def _compare_copies(store: Store, damage: Damage) -> None:
    """Add to `damage` each table with a bad or missing pack, and each source that has lost one."""
    with store.transaction(writing=False):
        bad = {table: set(_bad_packs(store, table)) for table in COPIES}
        lost = set.intersection(*bad.values())
        damage.caches.extend(t for t in COPIES if bad[t] - lost and t not in damage.caches)
        sql = "SELECT name FROM packs JOIN sources ON sources.id = source WHERE packs.id = ?"
        names = {store.value(sql, pack_id) or "some source" for pack_id in lost}
    damage.records.extend(f"the readings of {name}" for name in sorted(names))


def _bad_packs(store: Store, table: str) -> Iterator[int]:
    """Yield the id of each pack that is damaged in one table, or is only in the other."""
    packs = (Pack(*row) for row in store.execute(f"SELECT * FROM {table}"))
    yield from (pack.id for pack in packs if not pack.is_sound)
    lacking = f"NOT EXISTS (SELECT 1 FROM {table} WHERE id = other.id)"
    yield from store.column(f"SELECT id FROM {_other_copy(table)} other WHERE {lacking}")


def _other_copy(table: str) -> str:
    return COPIES[1 - COPIES.index(table)]


def repair(store: Store) -> Damage:
    """Rebuild whatever is damaged and can be rebuilt. Returns what was found."""
    damage = find_damage(store)
    for table in list(damage.caches):
        if table != _FREE_PAGES and not _rebuild(store, table):
            damage.caches.remove(table)
            damage.records.append(table)
    if damage.caches and not damage.records:
        with suppress(sqlite3.OperationalError):  # it needs room for a second copy
            store.execute("VACUUM")
    return damage


def is_quick_to_inspect(database: Path) -> bool:
    """Whether it is small enough to read through without delaying a start."""
    return not database.exists() or database.stat().st_size <= _QUICK_BYTES


def _rebuild(store: Store, table: str) -> bool:
    """Mend a table by the mildest means that will do. False if there is none."""
    has_source = table in _CACHES or (table in COPIES and _is_sound(store, _other_copy(table)))
    return (table not in _CACHES and _made_sound(store, table, afresh=False)) or (
        has_source and _made_sound(store, table, afresh=True)
    )


def _made_sound(store: Store, table: str, afresh: bool) -> bool:
    """Make a table's indexes again and, `afresh`, its rows. False if that is no cure."""
    try:
        with store.transaction():
            replace_trees(store, [table] if afresh else [], tree_names(store, "index", table))
            store.execute(f'REINDEX "{table}"')
            for pack_id in list(_bad_packs(store, table)) if table in COPIES else ():
                if pack := sound_copy(store, pack_id):
                    write(store, pack, [table])
            if not _is_sound(store, table):
                raise sqlite3.DatabaseError
    except sqlite3.DatabaseError as error:
        if is_damage(error) or isinstance(error, sqlite3.IntegrityError):
            return False
        raise
    return True


def _is_sound(store: Store, table: str | None = None) -> bool:
    """Whether SQLite finds no fault in a table and its indexes, or in the whole database."""
    scope = f'"{table}"' if table else _ALL_FAULTS
    with _unless_damaged():
        faults = store.execute(f"PRAGMA integrity_check({scope})").fetchall()
        return all(_UNUSED_PAGE.fullmatch(line) for (text,) in faults for line in text.splitlines())
    return False


def _rows_are_readable(store: Store, table: str) -> bool:
    """Whether the damage seems to lie only in a table's indexes."""
    columns = store.execute(f'PRAGMA table_info("{table}")').fetchall()
    blank = " OR ".join(f"typeof(\"{c['name']}\") = 'null'" for c in columns if c["notnull"])
    # A table without row ids is itself an index, which the schema does not list.
    keys = {index["name"] for index in store.execute(f'PRAGMA index_list("{table}")')}
    own = keys.difference(tree_names(store, "index", table))
    path = f'INDEXED BY "{own.pop()}"' if own else "NOT INDEXED"
    with _unless_damaged():
        return not store.value(f'SELECT 1 FROM "{table}" {path} WHERE {blank or 0}')
    return False


@contextmanager
def _unless_damaged() -> Iterator[None]:
    """Suppress only the errors that damage causes, and not those of a lock or a full disk."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
