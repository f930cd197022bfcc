"""Opening the database, and its transactions."""

import fcntl
import os
import shutil
import sqlite3
import stat
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from warnd.core.errors import InputError
from warnd.store.connection import Connection
from warnd.store.schema import MIGRATIONS

if TYPE_CHECKING:
    from sqlite_utils import Database


FILE_NAME = "warnd.db"
LOCK_FILE_NAME = "warnd.lock"
LOCK_WAIT_S = 60
# A commit writes each page that it touches whole, and one new reading touches about ten.
PAGE_BYTES = 1024
_LOG_BYTES = 8 * 2**20  # how far SQLite's log grows before it is copied into the database
_LARGEST_READ_AS_COPY_BYTES = 512 * 2**20
OLDEST_SQLITE = (3, 34)
_UPGRADE_BYTES_PER_READING = 24  # in SQLite's log
_UPGRADE_SPARE_BYTES = 8 * 2**20
_NO_ROOM_BYTES = 2**20
_LITTLE_ROOM_BYTES = 100 * 2**20


class StoreError(InputError):
    """The database cannot be used, whatever the settings say."""


class DiskFull(StoreError):
    """The disk that holds the state folder has no room left."""


class NotUpgraded(InputError):
    """The database cannot be read until the service has upgraded it."""


class Store(Connection):
    """One thread's connection to the database in a state folder."""

    def __init__(
        self,
        state_dir: Path,
        *,
        read_only: bool = False,
        durable: bool = True,
        name: str = FILE_NAME,
        any_format: bool = False,
    ) -> None:
        """Open the database, making or upgrading it unless it is `read_only`.

        An older format is then read through an upgraded private copy or, with `any_format`, as it
        is. Without `durable`, a power cut may undo the last commits, which suits what can be read
        again.
        """
        require_recent_sqlite()
        self.path = state_dir / name
        if not read_only:
            state_dir.mkdir(0o750, parents=True, exist_ok=True)
        elif not self.path.exists():
            raise InputError(state_dir, "nothing has been stored yet", 'Run "warnd ingest" first.')
        try:
            address = f"{self.path.absolute().as_uri()}?mode={'ro' if read_only else 'rwc'}"
            self._connection = sqlite3.connect(
                address, timeout=LOCK_WAIT_S, isolation_level=None, uri=True
            )
            with ExitStack() as on_failure:
                on_failure.push(self)
                self._connection.row_factory = sqlite3.Row
                self.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                self.execute(f"PRAGMA wal_autocheckpoint = {_LOG_BYTES // PAGE_BYTES}")
                self.execute(
                    "PRAGMA journal_size_limit = 0"
                )  # a log that is reused would hide a full disk
                if self.version() < len(MIGRATIONS) and not any_format:
                    self._turn_to_upgraded_copy() if read_only else self._upgrade()
                on_failure.pop_all()
        except sqlite3.DatabaseError as error:
            raise explained(error, self.path) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    @cached_property
    def tables(self) -> "Database":
        """The sqlite-utils view of this connection. Commands that only read must not use it."""
        # sqlite-utils imports pandas, which commands that only read should not wait for.
        from sqlite_utils import Database

        return Database(self._connection, execute_plugins=False, recursive_triggers=False)

    def copy_to(self, target: Path) -> None:
        """Copy the database as it stands at one instant, while others go on using it."""
        with closing(sqlite3.connect(target)) as copy:
            self._connection.backup(copy)

    def compact(self) -> None:
        """Give back the room that an upgrade freed, and take the present size of page.

        Each step is all or nothing. One that lacks room, or meets damage or another process, is
        left for the next start.
        """
        with suppress(sqlite3.DatabaseError):
            if self.value("PRAGMA page_size") != PAGE_BYTES:
                if self.value("PRAGMA freelist_count"):
                    self.execute("VACUUM")  # or the next would journal every page that it frees
                self.execute("PRAGMA journal_mode = DELETE")
                self.execute(f"PRAGMA page_size = {PAGE_BYTES}")
                self.execute("VACUUM")
        self.execute("PRAGMA journal_mode = WAL")

    def version(self) -> int:
        """Return the database's format, or raise StoreError if it is too new."""
        version = self.value("PRAGMA user_version")
        if version > len(MIGRATIONS):
            cause = f"it has format {version}, and this warnd reads up to {len(MIGRATIONS)}"
            raise StoreError(self.path, cause, "Upgrade warnd.")
        return version

    def _upgrade(self) -> None:
        if self.version():
            _require_no_service(self.path)
            _require_room(self)
        elif self.path.stat().st_size == 0:
            # Messages hold links that act without a login. SQLite gives its log the same mode.
            self.path.chmod(0o600)
            self.execute(f"PRAGMA page_size = {PAGE_BYTES}")
        self.execute("PRAGMA journal_mode = WAL")
        self._migrate()
        self.compact()

    def _turn_to_upgraded_copy(self) -> None:
        """Leave the file as an older warnd needs it, which may still be running."""
        if self.path.stat().st_size > _LARGEST_READ_AS_COPY_BYTES:
            cause = "it has an older format, and is too large to read before it is upgraded"
            raise NotUpgraded(self.path, cause, 'Restart the service, or run "warnd ingest".')
        with closing(self._connection) as original:
            self._connection = sqlite3.connect("", isolation_level=None)  # SQLite deletes its file
            self._connection.row_factory = sqlite3.Row
            original.backup(self._connection)
        self._migrate()

    def _migrate(self) -> None:
        from warnd.store.upgrade import migrate  # it imports numpy, which few commands wait for

        try:
            migrate(self)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            migrate(self, mending=True)


def _require_no_service(database: Path) -> None:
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


def _require_room(store: Store) -> None:
    """Raise DiskFull if the disk may not hold what the migration of format 1 writes."""
    with store.transaction(writing=False):
        if store.version() != 1:  # another process has just upgraded it
            return
        readings = store.value("SELECT max(rowid) FROM readings") or 0
        bulk = store.value("SELECT total(length(image)) + 4000 * count(*) FROM messages")
        if store.value("SELECT 1 FROM sqlite_master WHERE name = 'forecasts'"):
            bulk += store.value("SELECT total(length(amounts)) FROM forecasts")
    needed = _UPGRADE_SPARE_BYTES + _UPGRADE_BYTES_PER_READING * readings + 2 * int(bulk)
    if (free := shutil.disk_usage(store.path.parent).free) < needed:
        cause = f"its upgrade needs {needed >> 20} MiB, and the disk has {free >> 20} MiB free"
        cure = "Free some space. Nothing was changed, so the older warnd can still use it."
        raise DiskFull(store.path, cause, cure)


def require_recent_sqlite() -> None:
    """Raise StoreError if the system's SQLite library is too old."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        oldest = ".".join(map(str, OLDEST_SQLITE))
        raise StoreError(
            f"SQLite {sqlite3.sqlite_version}",
            f"it is too old, as warnd needs {oldest} or later",
            "Upgrade the system's SQLite library, or install warnd with a Python that has its own.",
        )


def hide_from_others(state_dir: Path) -> None:
    """Close to other users a database that was made or restored with a looser mode."""
    for path in state_dir.glob(f"{FILE_NAME}*"):
        with suppress(OSError):
            if (mode := path.stat().st_mode) & stat.S_IRWXO:
                path.chmod(mode & ~stat.S_IRWXO)


def lack_of_space(state_dir: Path) -> StoreError | None:
    """Return the error to report if the state's disk is full or nearly so, or else None."""
    folder = next(path for path in (state_dir, *state_dir.parents) if os.path.isdir(path))  # noqa: PTH112
    disk = os.statvfs(folder)
    free_bytes = disk.f_bavail * disk.f_frsize
    if free_bytes < _NO_ROOM_BYTES or (disk.f_files and not disk.f_favail):
        return DiskFull(state_dir, "its disk is full", "Free some space.")
    if free_bytes < _LITTLE_ROOM_BYTES:
        cause = f"its disk has less than {_LITTLE_ROOM_BYTES >> 20} MiB free"
        return StoreError(state_dir, cause, "Free some space, as a full disk stops all alerts.")
    return None


def explained(error: sqlite3.Error, path: Path) -> StoreError:
    """Turn one of SQLite's errors into one with a cure. It has several names for a full disk."""
    if not is_damage(error) and isinstance(full := lack_of_space(path.parent), DiskFull):
        return full
    cure = "Check its permissions and the disk. If it is damaged, restore a backup."
    if "locked" in str(error):
        cure = "Close whatever other program has it open."
    return StoreError(path, str(error), cure)


def is_damage(error: BaseException) -> bool:
    """Whether an error shows that the file's content is wrong, and not that it is out of reach."""
    # Python gives SQLite's "malformed" and "not a database" no narrower class.
    if type(error) in (sqlite3.DatabaseError, sqlite3.DataError):
        return True
    garbled = ("malformed JSON", "Could not decode")
    return isinstance(error, sqlite3.OperationalError) and str(error).startswith(garbled)
