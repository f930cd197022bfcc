"""Keep within Open-Meteo's limits for a minute, an hour and a day, with live pulls first.

The service counts calls by address. So they are noted in a file, which outlasts a restart and which
`warnd ingest` shares with the running service.
"""

import fcntl
import json
import math
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from warnd.config.feeds import OpenMeteo
from warnd.core.errors import InputError
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S

DAYS_A_CALL, _MEMBERS_A_CALL = 140, 10
_NAMES = {MINUTE_S: "minute", HOUR_S: "hour", DAY_S: "day"}


def calls_a_place(days: int, members: int = 1) -> float:
    """Give the calls that the service counts for one place's rain.

    Source: `calculateQueryWeight`, in the service's own code.
    """
    return max(1, members / _MEMBERS_A_CALL, members * days / DAYS_A_CALL)


class Quota:
    """The calls made in the last day, and whether more may be made.

    History may use only what the live pulls will not need.
    """

    def __init__(self, settings: OpenMeteo, path: Path | None) -> None:
        self.limits = {
            MINUTE_S: settings.calls_per_minute,
            HOUR_S: settings.calls_per_hour or math.inf,
            DAY_S: settings.calls_per_day or math.inf,
        }
        self._path, self._reserves = path, dict.fromkeys(self.limits, 0.0)
        self._made: list[tuple[float, float, bool]] = []  # when, how many, and whether for history
        self._clock_offset_s = 0.0

    def begin(self, now_s: int, live_calls: Mapping[str, tuple[int, float]]) -> None:
        """Start a pull. `live_calls` has the interval and the calls of each kind of live pull."""
        self._clock_offset_s = now_s - time.monotonic()
        for window_s in HOUR_S, DAY_S:
            # One pull more than the timetable's, as a restart makes one.
            pulls = ((window_s // every_s + 1, calls) for every_s, calls in live_calls.values())
            self._reserves[window_s] = sum(count * calls for count, calls in pulls)
        self._reserves[MINUTE_S] = min(self._reserves[HOUR_S], self.limits[MINUTE_S] / 2)

    @property
    def largest_request(self) -> float:
        """The most calls that one request should count as."""
        return min(self.limits.values()) / 2

    def spend(self, calls: float, history: bool) -> None:
        """Note some calls, after waiting for the minute's limit. At the others, it raises."""
        while True:
            with self._shared():
                self._require(calls, history)
                now_s = self._now_s()
                if self._fits(MINUTE_S, calls, history):
                    self._made.append((now_s, calls, history))
                    return
                oldest_s = min(at_s for at_s, *_ in self._made if at_s > now_s - MINUTE_S)
            time.sleep(oldest_s + MINUTE_S - now_s)

    def require(self, calls: float) -> None:
        """Raise InputError unless so many calls for history can be made, without a long wait."""
        with self._shared():
            self._require(calls, history=True)

    def _require(self, calls: float, history: bool) -> None:
        for window_s in DAY_S, HOUR_S:
            if not self._fits(window_s, calls, history):
                name = _NAMES[window_s]
                cause = f"the {name}'s {self.limits[window_s]:,} calls are used"
                cause += ", but for those kept for live pulls" if history else ""
                cure = f"It can go on within {'an hour' if window_s == HOUR_S else 'a day'}: the "
                cure += 'service does so by itself, and "warnd ingest" resumes when run again.'
                raise InputError(f"feeds.open_meteo.calls_per_{name}", cause, cure)

    def _fits(self, window_s: int, calls: float, history: bool) -> bool:
        now_s, limit = self._now_s(), self.limits[window_s]
        # The service starts afresh with each UTC hour and day. Only live pulls rely on that.
        since_s = now_s - (window_s if history or window_s == MINUTE_S else now_s % window_s)
        made = [(count, old) for at_s, count, old in self._made if at_s > since_s]
        if window_s == MINUTE_S and not made:
            return True
        for_history = calls + sum(count for count, old in made if old)
        if history and for_history > limit - self._reserves[window_s]:
            return False
        return calls + sum(count for count, _ in made) <= limit

    def _now_s(self) -> float:
        return self._clock_offset_s + time.monotonic()

    @contextmanager
    def _shared(self) -> Iterator[None]:
        """Lock the file, load the calls, and save them afterwards.

        If the file is damaged or the disk is full, this process goes by its own count.
        """
        with ExitStack() as stack:
            file = None
            with suppress(OSError, ValueError, TypeError):
                if self._path:
                    self._path.parent.mkdir(parents=True, exist_ok=True)
                    file = stack.enter_context(self._path.open("a+b", buffering=0))
                    fcntl.flock(file, fcntl.LOCK_EX)
                    rows = json.loads(self._path.read_bytes())
                    self._made = [(float(at_s), float(n), bool(old)) for at_s, n, old in rows]
            now_s = self._now_s()
            self._made = [(min(s, now_s), n, old) for s, n, old in self._made if s > now_s - DAY_S]
            yield
            with suppress(OSError):
                if file:
                    file.truncate(0)
                    file.write(json.dumps(self._made).encode())
