"""Find out whether a file that was dated ahead of this machine's clock had the true date.

The two dates cannot tell which clock is wrong. But if ours is later put forward past the file's,
it was ours. The monotonic clock shows such a step.
"""

import time
from threading import Lock

from warnd.core.units import MINUTE_S
from warnd.store.database import Store
from warnd.store.feeds import save_proven_dates

_AHEAD_S, _SLACK_S = 15 * MINUTE_S, MINUTE_S
_MOST_DOUBTED = 10_000  # as a folder may always be dated ahead


class DoubtedDates:
    """The dates of the newest files that were ahead of the clock. A restart forgets them."""

    def __init__(self) -> None:
        self._read_s: dict[int, float] = {}  # by date, on the monotonic clock
        self._lock = Lock()

    def note(self, written_s: float | None, now_s: int) -> None:
        """Note the date of a file that has just been read, if it is ahead."""
        if written_s and written_s > now_s + _AHEAD_S:
            with self._lock:
                self._read_s.setdefault(int(written_s), time.monotonic())
                if len(self._read_s) > _MOST_DOUBTED:
                    del self._read_s[next(iter(self._read_s))]

    def settle(self, store: Store, now_s: int) -> None:
        """Store each date that, by the clock as it now stands, was not ahead when it was read."""
        offset_s = now_s - time.monotonic() + _SLACK_S
        with self._lock:
            proven = [date for date, read_s in self._read_s.items() if date <= read_s + offset_s]
        if proven:
            with store.transaction():
                save_proven_dates(store, proven)
            with self._lock:
                for date in proven:
                    self._read_s.pop(date, None)
