"""Background work that may hang: it holds up neither other work nor the end of the process."""

import ctypes
import platform
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from threading import Event, Lock, Thread

import structlog

log = structlog.get_logger()

_SAME_FAILURE_EVERY_S = 300
_M_ARENA_MAX = -8  # from glibc's malloc.h


def share_one_heap() -> None:
    """Let each thread reuse the memory that others have freed.

    glibc would give threads heaps of their own, each as large as the largest job that it has seen.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


class BackgroundTasks:
    """Runs work on threads of its own, at most one for each key, and logs any failure."""

    def __init__(self) -> None:
        self._threads: dict[Hashable, Thread] = {}
        self._lock = Lock()
        self._logged: dict[Hashable, tuple[str, float]] = {}  # each key's last failure, and when

    def start(self, key: Hashable, work: Callable[[], object], kind: Hashable = None) -> bool:
        """Start the work, unless the last with this key is still going.

        Its failure is logged under its `kind`, if its key is never used again.
        """

        def run() -> None:
            try:
                work()
            except Exception as error:
                self._log_failure(kind or key, error)
            finally:
                with self._lock:
                    del self._threads[key]

        with self._lock:
            if key in self._threads:
                return False
            self._threads[key] = Thread(target=run, name=str(key), daemon=True)
            self._threads[key].start()
        return True

    def _log_failure(self, key: Hashable, error: Exception) -> None:
        """Log a failure. One that repeats, as on a full disk, is logged only now and then."""
        text, logged_at = self._logged.get(key, ("", 0.0))
        if repr(error) != text or time.monotonic() - logged_at >= _SAME_FAILURE_EVERY_S:
            self._logged[key] = repr(error), time.monotonic()
            log.exception("background work failed", work=str(key))

    def running(self) -> set[Hashable]:
        """Give the keys of the work that is still going."""
        with self._lock:
            return set(self._threads)

    def wait(self, timeout_s: float, only: Hashable = None) -> bool:
        """Wait for all the work, or `only` that with one key. Returns whether it finished."""
        deadline = time.monotonic() + timeout_s
        with self._lock:
            threads = [thread for key, thread in self._threads.items() if only in (None, key)]
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))
        return not any(thread.is_alive() for thread in threads)


@contextmanager
def repeating(work: Callable[[], object], every_s: float) -> Iterator[None]:
    """Do some quick work again and again in the background, for as long as the block lasts."""
    over = Event()

    def repeat() -> None:
        while not over.wait(every_s):
            try:
                work()
            except Exception:
                log.exception("background work failed")

    thread = Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
