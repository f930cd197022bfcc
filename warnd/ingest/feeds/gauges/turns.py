"""Whose files are being read, so that a gauge that is slow, or hangs, holds up no other.

One pull takes the gauges in turn. If it stays too long at one, the service *overtakes* it with
another, which passes that gauge over. The first finishes its gauge, if it ever does, and ends.
"""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from threading import Lock

from warnd.core.units import MINUTE_S

PATIENCE_S = 1.0
HUNG_AFTER_S = 5 * MINUTE_S
MOST_OVERTAKEN = 4  # on each network share, after which its other gauges wait
MOST_OVERTAKEN_LOCAL = 16


@dataclass(eq=False)
class Turn:
    """One pull's place among the gauges."""

    gauge: str = ""  # blank between two
    share: str = ""
    began_at: float = 0.0
    progressed_at: float = 0.0  # when it last finished with a file
    overtaken: bool = False
    read_afresh: bool = True  # False if it began before a freeze
    passes_over: dict[str, "Turn"] = field(default_factory=dict)

    @property
    def is_hung(self) -> bool:
        """Whether it has got no further for so long that its gauge counts as unreachable."""
        return time.monotonic() - max(self.began_at, self.progressed_at) >= HUNG_AFTER_S


class Turns:
    """The pulls that are under way, and the gauges whose files may hold rain that is not stored."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._pulls: list[Turn] = []
        self._unread: dict[str, Turn | None] = {}  # and the turn that each is waiting for

    def start_afresh(self, gauges: Iterable[str]) -> None:
        """Count these gauges as unread, as after a start, a reload or a freeze."""
        with self._lock:
            self._unread = {gauge: self._unread.get(gauge) for gauge in gauges}
            for turn in self._pulls:
                turn.read_afresh = False

    def begin(self) -> Turn:
        """Begin a pull, which must be ended."""
        with self._lock:
            turn = Turn(passes_over={t.gauge: t for t in self._pulls if t.overtaken and t.gauge})
            self._pulls.append(turn)
            return turn

    def end(self, turn: Turn) -> None:
        """End a pull, however it went."""
        with self._lock:
            self._pulls.remove(turn)

    def enter(self, turn: Turn, gauge: str, share: str) -> Turn | None:
        """Move a pull on to a gauge, or else return the turn for which that gauge must wait."""
        ahead = turn.passes_over.get(gauge)
        if turn.passes_over and not ahead:
            alike = [other for other in turn.passes_over.values() if other.share == share]
            if len(alike) >= (MOST_OVERTAKEN if share else MOST_OVERTAKEN_LOCAL):
                ahead = alike[0]
        with self._lock:
            if ahead:
                self._unread[gauge] = ahead
            else:
                turn.gauge, turn.share, turn.began_at = gauge, share, time.monotonic()
        return ahead

    def leave(self, turn: Turn) -> None:
        """Note that a pull has finished with its gauge."""
        with self._lock:
            if turn.read_afresh:
                self._unread.pop(turn.gauge, None)
            elif turn.gauge in self._unread:
                self._unread[turn.gauge] = None
            turn.gauge = ""

    def overtake(self) -> bool:
        """Give up waiting for a pull that is slow at one gauge, and say whether there is one."""
        with self._lock:
            for turn in self._pulls:
                if turn.gauge and not turn.overtaken:
                    turn.overtaken = time.monotonic() - turn.began_at >= PATIENCE_S
                    if turn.overtaken:
                        self._unread[turn.gauge] = turn
                        return True
        return False

    def unread(self) -> Collection[str]:
        """List the gauges whose files have not been read through."""
        with self._lock:
            return list(self._unread)

    def awaited(self) -> Collection[str]:
        """List those of them that have not hung. No site may fall or go blind for want of one."""
        with self._lock:
            return [gauge for gauge, turn in self._unread.items() if not (turn and turn.is_hung)]
