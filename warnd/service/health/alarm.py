"""Telling the recipients that warnd cannot score, and when it can again, without the database."""

import sqlite3
import uuid
from collections.abc import Callable
from functools import cache, partial
from hashlib import sha256

import structlog

from warnd.alerts.wording import Draft, Writer
from warnd.config.settings import Settings
from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.levels import Level
from warnd.core.times import Clock
from warnd.core.units import HOUR_S, MINUTE_S
from warnd.notify.channels.contract import ChannelSession
from warnd.notify.channels.registry import channels_of
from warnd.notify.senders import Senders
from warnd.service.standby.failing import leaves_to_primary
from warnd.store.database import FILE_NAME, explained
from warnd.store.decisions import LONGEST_PAUSE_S
from warnd.store.marks import Marks
from warnd.store.outbox import Delivery, Route

log = structlog.get_logger()

LONGEST_STEP_S = 30  # between looks at the clock; a longer one is a freeze, or the clock being set
_CHANCE_S = 90  # to score, after a freeze or a single crash, before that counts as a failure
_REPEAT_AFTER_S = (HOUR_S, 6 * HOUR_S)  # at least and at most; between, the outage's own age
_RETRY_AFTER_S = MINUTE_S
_SEND_WAIT_S = MINUTE_S
_HUNG = N_(
    "Scoring, or reading the gauge files, has hung. Check their disks, and restart the service."
)
_CRASHED = N_("The service was killed or crashed. See its log, and the machine's free memory.")
_ON_STANDBY = N_("This is the standby, and it cannot tell that the primary is working.")

# Marks: the last good cycle; a start that has not ended properly; a start after such a one; and
# the beginning of the outage that has been told.
_SCORED, _RUNNING, _CRASHING, _OUTAGE = "scored", "running", "crashing", "outage"


class Alarm:
    """Tells the recipients when no cycle has succeeded for five minutes, and when one does.

    Call `tick` every second or so. All that it must remember across restarts is kept in marks.
    """

    def __init__(self, settings: Settings, clock: Clock) -> None:
        self.clock, self.marks = clock, Marks(settings.state_dir)
        self._sending = Senders(self._send, when_done=lambda: None)
        self._unsent: dict[Route, Callable[[ChannelSession], None]] = {}
        self._cause, self._working = "", False
        self._ticked_s, self._patience_s = clock(), LONGEST_PAUSE_S
        self._tried_s: dict[Route, int] = {}
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        """Take the recipients and channels of new settings."""
        self.settings, self._sending.channels = settings, channels_of(settings)

    def note_start(self) -> None:
        """Note that the service is starting.

        If earlier starts died without a word, this one tells of it before it too can die.
        """
        now_s = self.clock()
        if self.marks.get(_SCORED) is None:
            self.marks.set(_SCORED, now_s)
        if self.marks.get(_RUNNING) is not None:
            self._patience_s = _CHANCE_S
            if self.marks.get(_CRASHING) is not None:
                self._fail(_CRASHED)
            self.marks.set(_CRASHING, now_s)
        self.marks.set(_RUNNING, now_s)
        self.finish_telling()

    def note_end(self) -> None:
        """Note that the service has ended properly, so that the next start suspects no crash."""
        self.marks.clear(_RUNNING)

    def note_success(self) -> None:
        """Note that a cycle has been committed on fresh gauge files."""
        now_s = self.clock()
        self.marks.set(_SCORED, now_s)
        self.marks.clear(_CRASHING)
        self.marks.note_fault("", now_s)
        if not self._working:
            self._tried_s.clear()
        self._cause, self._working, self._patience_s = "", True, LONGEST_PAUSE_S

    def note_failure(self, error: BaseException) -> None:
        """Note why the service cannot score, in words that are safe to send."""
        if isinstance(error, sqlite3.Error):
            error = explained(error, self.settings.state_dir / FILE_NAME)
        elif isinstance(error, OSError) and error.filename:
            error = InputError(error.filename, str(error.strerror), N_("Check it and its disk."))
        # The text of an error that nobody foresaw might hold a secret.
        unforeseen = N_(
            "It meets an unexpected %(fault)s. See the service's log.", fault=type(error).__name__
        )
        self._fail(str(error) if isinstance(error, InputError) else unforeseen)

    def note_other_instance(self) -> None:
        """Tell of an outage if the process that holds the lock has stopped scoring.

        A process that is frozen keeps the lock, and cannot tell anyone itself.
        """
        started_s = self.marks.get(_RUNNING)
        last_s = max(started_s or self.clock(), self.marks.get(_SCORED) or 0)
        if self.clock() - last_s >= LONGEST_PAUSE_S + _CHANCE_S:
            self._fail(self.marks.fault() or _HUNG)
            self.finish_telling()

    def tick(self, at_once: bool = False) -> None:
        """Start to send whatever is due. `at_once` tells of a failure that is still young."""
        now_s = self.clock()
        step_s, self._ticked_s = now_s - self._ticked_s, now_s
        self._patience_s = self._patience_s - step_s if abs(step_s) <= LONGEST_STEP_S else _CHANCE_S
        scored_s = self.marks.get(_SCORED) or now_s
        if scored_s > now_s + LONGEST_STEP_S:  # the clock has been set back
            self.marks.set(_SCORED, now_s)
        overdue = now_s - scored_s >= LONGEST_PAUSE_S
        if overdue and self._patience_s <= 0 and not self._cause:
            self._fail(_HUNG)
        if self._cause and (overdue or at_once):
            self._tell_outage(scored_s, now_s)
        elif self._working and (since_s := self.marks.get(_OUTAGE)) is not None:
            self._tell_recovery(since_s, now_s)

    def finish_telling(self, at_once: bool = False) -> None:
        """Send whatever is due, and wait until it has gone."""
        self._sending.wait(_SEND_WAIT_S)
        self.tick(at_once)
        self._sending.wait(_SEND_WAIT_S)

    def _fail(self, cause: str) -> None:
        self._cause, self._working = cause, False
        self.marks.note_fault(cause, self.clock())

    def _tell_outage(self, since_s: int, now_s: int) -> None:
        def is_due(told_s: int | None) -> bool:
            if told_s is None or told_s < since_s:
                return True
            least_s, most_s = _REPEAT_AFTER_S
            return abs(now_s - told_s) >= min(max(told_s - since_s, least_s), most_s)

        if self.marks.get(_OUTAGE) != since_s:
            telling = "" if self.settings.is_standby else ", and is telling the recipients"
            log.error(f"warnd cannot score{telling}", problem=self._cause)
            self.marks.set(_OUTAGE, since_s)
        cause = f"{_ON_STANDBY} {self._cause}" if self.settings.is_standby else self._cause
        facts = {"since_s": since_s, "cause": cause}
        draft = Draft(now_s, "", "outage", Level.UNKNOWN, facts)
        self._tell(draft, is_due, lambda mark: self.marks.set(mark, now_s))

    def _tell_recovery(self, since_s: int, now_s: int) -> None:
        draft = Draft(now_s, "", "outage_over", Level.UNKNOWN, {"since_s": since_s})
        if not self._tell(draft, lambda told_s: told_s is not None, self.marks.clear):
            self.marks.clear(_OUTAGE)

    def _tell(
        self, draft: Draft, is_due: Callable[[int | None], bool], note: Callable[[str], None]
    ) -> bool:
        """Send to each address that is due, by when it was told of an outage. False if none is."""
        if self._sending.wait(0):  # any that is left had no thread to send it
            self._unsent.clear()
        busy, due = set(self._unsent), dict[Route, str]()
        for name, recipient in self.settings.recipients.items():
            for route in map(Route._make, recipient.addresses):
                if route not in busy and is_due(self.marks.get(_told_mark(route))):
                    due.setdefault(route, name)
        ready = [r for r in due if abs(draft.at_s - self._tried_s.get(r, 0)) >= _RETRY_AFTER_S]

        @cache
        def writer() -> Writer | None:
            """Make the writer of this round, or none if the primary is left to speak."""
            settings = self.settings
            if draft.kind == "outage" and settings.is_standby and leaves_to_primary(settings):
                return None
            return Writer(settings, lambda fault: log.error("bad template", problem=str(fault)))

        def send(route: Route, session: ChannelSession) -> None:
            if words := writer():
                message = words.write(draft._replace(recipient=due[route]))
                session.send(route.address, Delivery(0, uuid.uuid4().hex, message))
                note(_told_mark(route))
                log.info("notice sent", to=route.address, subject=message.subject)

        for route in ready:
            self._tried_s[route], self._unsent[route] = draft.at_s, partial(send, route)
        # As retries, mail starts on one connection, since servers limit them.
        self._sending.add((route, route.channel == "email") for route in ready)
        return bool(due or busy)

    def _send(self, route: Route, session: ChannelSession) -> bool:
        """Send its notice to one address. If that fails, it is passed over until the next try."""
        try:
            self._unsent[route](session)
        except Exception as error:  # whatever went wrong, the others must hear
            log.error("notice not sent yet", to=route.address, answer=str(error))
        finally:
            del self._unsent[route]
        return True


def _told_mark(route: Route) -> str:
    return f"told-{sha256(' '.join(route).encode()).hexdigest()[:16]}"
