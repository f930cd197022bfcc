"""Only one instance may decide and send from a state folder."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from warnd.core.errors import InputError
from warnd.store.database import LOCK_FILE_NAME


class AlreadyRunning(InputError):
    """Another process holds the lock of the state folder."""


@contextmanager
def sole_instance(state_dir: Path) -> Iterator[None]:
    """Hold the state folder's lock while a block lasts, or raise AlreadyRunning.

    The kernel lets go of the lock however the process ends. It needs no disk space.
    """
    state_dir.mkdir(0o750, parents=True, exist_ok=True)
    with _opened(state_dir / LOCK_FILE_NAME) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            process = lock.read().decode(errors="replace") or "unknown"
            cause = f"another warnd is already running on this state (process {process})"
            cure = "Stop it first, or use another state_dir."
            raise AlreadyRunning(state_dir, cause, cure) from None
        with suppress(OSError):
            lock.truncate(0)
            lock.write(str(os.getpid()).encode())
        yield


def _opened(path: Path) -> FileIO:
    try:
        return FileIO(path, "a+")
    except OSError:
        if not path.exists():
            raise
        return FileIO(path)
