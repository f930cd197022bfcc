"""Replacing the b-tree of a table or an index, when it is too damaged to be dropped."""

from collections.abc import Collection

from warnd.store.connection import Connection


def replace_trees(store: Connection, tables: Collection[str], indexes: Collection[str]) -> None:
    """Point each at a new, empty b-tree. DELETE, DROP and REINDEX walk the old one, and fail."""
    for name in [*tables, *indexes]:
        # A table without row ids is kept in the same kind of tree as an index.
        shape = "(x PRIMARY KEY) WITHOUT ROWID" if name in indexes else "(x)"
        store.execute(f'CREATE TABLE "new {name}" {shape}')
    store.execute("PRAGMA writable_schema = ON")
    try:
        for name in [*tables, *indexes]:
            root = store.value("SELECT rootpage FROM sqlite_master WHERE name = ?", f"new {name}")
            store.execute("DELETE FROM sqlite_master WHERE name = ?", f"new {name}")
            store.execute("UPDATE sqlite_master SET rootpage = ? WHERE name = ?", root, name)
        # This makes every connection read the schema again.
        store.execute(f"PRAGMA schema_version = {store.value('PRAGMA schema_version') + 1}")
    finally:
        store.execute("PRAGMA writable_schema = OFF")


def tree_names(store: Connection, kind: str, table: str | None = None) -> list[str]:
    """List the tables or the indexes: all, or those of one table."""
    sql = "SELECT name FROM sqlite_master WHERE type = ? AND tbl_name = coalesce(?, tbl_name)"
    return store.column(sql, kind, table)
