"""Find out whether a file that was dated ahead of this machine's clock had the true date.

The two dates cannot tell which clock is wrong. But if ours is later put forward by as much as the
file was ahead, it was ours. The machine's uptime shows such a step.
"""

import time
from threading import Lock

from warnd.core.units import MINUTE_S
from warnd.store.database import Store
from warnd.store.feeds import change_proven_dates

_UPTIME = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)  # runs on through a suspend
_AHEAD_S, _SLACK_S = 15 * MINUTE_S, MINUTE_S
_MOST_KEPT = 10_000  # as a folder may always be dated ahead


def uptime_s() -> float:
    """Give a time that no setting of the clock moves."""
    return time.clock_gettime(_UPTIME)


class DatesAhead:
    """The dates of the newest files that were ahead of the clock. A restart forgets them."""

    def __init__(self) -> None:
        self._read_s: dict[int, float] = {}  # for each date, the uptime at which it was read
        self._proven: set[int] = set()  # as stored
        self._lock = Lock()

    def note(self, written_s: float | None, now_s: int) -> None:
        """Note the date of a file that has just been read, if it is ahead."""
        if written_s and written_s > now_s + _AHEAD_S:
            with self._lock:
                self._read_s.setdefault(int(written_s), uptime_s())
                if len(self._read_s) > _MOST_KEPT:
                    del self._read_s[next(iter(self._read_s))]

    def settle(self, store: Store, now_s: int) -> None:
        """Store which dates, by the clock as it now stands, were not ahead when they were read.

        The step may itself have been the slip. If it is undone, so is what it proved.
        """
        offset_s = now_s - uptime_s() + _SLACK_S
        with self._lock:
            proven = {date for date, read_s in self._read_s.items() if date <= read_s + offset_s}
        if proven != self._proven:
            with store.transaction():
                change_proven_dates(store, proven - self._proven, self._proven - proven)
            self._proven = proven
