"""The threads that send: a few for each channel, however many addresses wait."""

import time
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from threading import Condition, Thread

import structlog

from warnd.notify.channels.contract import Channel, ChannelSession
from warnd.store.outbox import Route

log = structlog.get_logger()

MOST_THREADS = 32  # for each channel; retries may take only half, lest hung ones take all
# Each of these addresses may be a server of its own, so many can hang while the others answer.
# Such a channel gains two threads for each that hangs.
MOST_THREADS_OF = {"webhook": 128}
USUAL_THREADS = 3  # as servers limit connections
PATIENCE_S = 3.0  # after which a thread counts as hung, and another takes its place
_WIDEN_EVERY_S = 3  # while addresses queue up, a channel gains a thread, up to its widest
_REST_S = 5  # after a connection has failed, before more are opened
_TICK_S = 0.1


@dataclass(eq=False)
class _Turn:
    route: Route
    is_retry: bool
    started_at: float = field(default_factory=time.monotonic)

    @property
    def is_hung(self) -> bool:
        return time.monotonic() - self.started_at > PATIENCE_S


@dataclass
class _Queue:
    """One channel's addresses. Each is with at most one thread at a time."""

    channel: str
    waiting: dict[Route, bool] = field(default_factory=dict)  # whether each is a retry
    in_hand: dict[Route, _Turn] = field(default_factory=dict)
    added_at: float = 0.0
    backlog_since: float | None = None
    rest_until: float = 0.0

    @property
    def most(self) -> int:
        return MOST_THREADS_OF.get(self.channel, MOST_THREADS)

    def take(self, have_hung: Container[Route]) -> _Turn | None:
        retries_full = sum(turn.is_retry for turn in self.in_hand.values()) >= self.most // 2
        for route, was_tried in self.waiting.items():
            is_retry = was_tried or route in have_hung
            if route not in self.in_hand and not (is_retry and retries_full):
                del self.waiting[route]
                self.in_hand[route] = _Turn(route, is_retry)
                return self.in_hand[route]
        return None

    def has_room(self, widest: int) -> bool:
        now = time.monotonic()
        self.backlog_since = (self.backlog_since or now) if self.waiting else None
        # Retries start on one connection, so that dead addresses leave the rest to new messages.
        wanted = 1 if all(self.waiting.values()) else USUAL_THREADS
        wanted += int((now - (self.backlog_since or now)) // _WIDEN_EVERY_S)
        working = sum(not turn.is_hung for turn in self.in_hand.values())
        spare = len(self.in_hand) - working if self.channel in MOST_THREADS_OF else 0
        room = working < min(wanted, widest) + spare and len(self.in_hand) < self.most
        return room and now >= self.rest_until


class Senders:
    """Gives each address in turn to `serve`, with a session that its thread keeps open.

    `serve` returns False if it has handed the address back. `when_done` runs once nothing is
    left, and may add more.
    """

    def __init__(
        self, serve: Callable[[Route, ChannelSession], bool], when_done: Callable[[], None]
    ) -> None:
        self.channels: dict[str, Channel] = {}
        self.widest: dict[str, int] = {}  # for a channel that may go beyond USUAL_THREADS
        self.stopping = False
        self._serve, self._when_done = serve, when_done
        self._queues: dict[str, _Queue] = {}
        self._have_hung: set[Route] = set()  # in their last turn, and so go last
        self._changed, self._threads, self._supervised = Condition(), 0, False

    def add(self, routes: Iterable[tuple[Route, bool]]) -> None:
        """Put addresses, each with whether it is a retry, ahead of those that already wait."""
        by_channel: dict[str, dict[Route, bool]] = {}
        for route, is_retry in routes:
            by_channel.setdefault(route.channel, {})[route] = is_retry
        with self._changed:
            for channel, added in by_channel.items():
                queue = self._queues.setdefault(channel, _Queue(channel))
                waiting = added | queue.waiting | added
                last = sorted((r for r in waiting if r in self._have_hung), key=waiting.__getitem__)
                for route in last:
                    waiting[route] = waiting.pop(route)
                queue.waiting = waiting
                queue.added_at = time.monotonic()
            if by_channel and not self._supervised:
                Thread(target=self._supervise, name="senders", daemon=True).start()
                self._supervised = True
            self._changed.notify_all()

    def wait(self, timeout_s: float) -> bool:
        """Wait until no address is left, and say whether that came in time."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._supervised, timeout_s)

    def hand_back(self, route: Route) -> bool:
        """Leave an address to another working thread, if there is one, and say whether there is.

        It is for a thread that cannot connect.
        """
        with self._changed:
            queue = self._queues[route.channel]
            queue.rest_until = time.monotonic() + _REST_S
            if all(turn.is_hung or turn.route == route for turn in queue.in_hand.values()):
                return False
            queue.waiting = {route: queue.in_hand.pop(route).is_retry} | queue.waiting
            return True

    def _supervise(self) -> None:
        while True:
            with self._changed:
                while self._start_threads():
                    self._changed.wait(_TICK_S)
            try:
                self._when_done()
            except Exception:
                log.exception("background work failed", work="senders")
            with self._changed:
                if not self._start_threads():
                    self._queues.clear()
                    self._supervised = False
                    self._changed.notify_all()
                    return

    def _start_threads(self) -> bool:
        """Start a thread wherever there is room for one, and return whether any work is left."""
        for channel, queue in self._queues.items():
            if self.stopping:
                queue.waiting.clear()
            if not queue.in_hand:
                queue.rest_until = 0.0
            while queue.has_room(self.widest.get(channel, USUAL_THREADS)) and (
                turn := queue.take(self._have_hung)
            ):
                try:
                    Thread(target=self._work, args=[queue, turn], name=channel, daemon=True).start()
                    self._threads += 1
                except RuntimeError as error:  # the address still waits in the outbox
                    log.error("no thread could be started", problem=str(error))
                    del queue.in_hand[turn.route]
        return self._threads > 0

    def _work(self, queue: _Queue, turn: _Turn | None) -> None:
        assert turn
        name = turn.route.channel
        session, opened_at = ChannelSession(self.channels[name]), time.monotonic()
        try:
            while turn:
                # New settings may have mended the fault, and a new message deserves a new try.
                outdated = session.fault is not None and queue.added_at > opened_at
                if outdated or session.channel is not self.channels[name]:
                    session.close()
                    session, opened_at = ChannelSession(self.channels[name]), time.monotonic()
                try:
                    if not self._serve(turn.route, session):
                        break
                except Exception:
                    log.exception("background work failed", work=turn.route.address)
                with self._changed:
                    del queue.in_hand[turn.route]
                    (self._have_hung.add if turn.is_hung else self._have_hung.discard)(turn.route)
                    turn = None if self.stopping else queue.take(self._have_hung)
            session.close()
        finally:
            with self._changed:
                self._threads -= 1
                self._changed.notify_all()
