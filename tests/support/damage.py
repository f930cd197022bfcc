"""What a failing disk does to the database."""

import resource
import sqlite3
from contextlib import closing, contextmanager

from warnd.store.database import PAGE_BYTES


def database_of(station):
    return station.folder / "state" / "warnd.db"


def query(path, sql, *parameters):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(sql, parameters).fetchall()


def overwrite(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


def zero_root_page(path, name):
    """Of a table or an index."""
    [(page,)] = query(path, "SELECT rootpage FROM sqlite_master WHERE name = ?", name)
    overwrite(path, (page - 1) * PAGE_BYTES, bytes(PAGE_BYTES))


@contextmanager
def no_file_can_grow():
    """Stricter than a full disk, on which a file can still be rewritten in place."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
