"""The primary's job: telling the recipients when its standby is lost, and when it is back."""

from collections.abc import Iterator

from warnd.config.loading import LoadedSettings
from warnd.config.standby import TAKE_OVER_AFTER_S
from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.ingest.feeds.contract import Problem
from warnd.service.actions.officer import Officer
from warnd.service.jobs.job import Job, JobContext
from warnd.service.standby.notices import Notices
from warnd.service.standby.state import (
    JOB_NAME,
    KnownStandby,
    StandbyTrouble,
    forget,
    read_pair,
    recall,
    remember,
)
from warnd.service.standby.timing import call_every_s
from warnd.store import feeds
from warnd.store.database import Store


class WatchOnStandby(Job):
    """Looks at what the console has noted of the standby's calls. It is idle until one has come."""

    name = JOB_NAME

    def __init__(self, settings: LoadedSettings) -> None:
        self.settings = settings
        self._changed_s: int | None = None  # since when what was last told has been untrue
        limit_s = settings.standby.take_over_after if settings.standby else TAKE_OVER_AFTER_S
        self.every_s = call_every_s(limit_s)

    def run(self, store: Store, context: JobContext) -> Iterator[Problem]:
        """Tell of a change that has lasted, and yield what is wrong."""
        if recall(store, KnownStandby).heard_s is None:
            return
        with store.transaction():
            now_s, known = context.clock(), recall(store, KnownStandby)
            pair = read_pair(store, self.settings, now_s)
            cause = pair.sentence if pair and pair.state in ("missing", "failing") else ""
            if bool(cause) == recall(store, StandbyTrouble).is_told:
                self._changed_s = None
            elif self._changed_s is None:
                self._changed_s = now_s
            elif abs(now_s - self._changed_s) >= known.grace_s:
                Notices(store, self.settings, now_s).of_standby(cause)
                remember(store, StandbyTrouble(is_told=bool(cause)))
                self._changed_s = None
        if cause:
            cure = N_('Mend it, or retire it with "warnd standby --retire".')
            yield Problem(N_("the standby"), f"{cause} {cure}")
        if known.differences:
            yield Problem(N_("the standby's settings"), " ".join(known.differences))


def retire_standby(officer: Officer, why: str) -> str:
    """Have a primary forget its standby, and so cease to miss it."""
    store, sentence = officer.store, N_("The standby is retired.")
    with store.transaction():
        if recall(store, KnownStandby).heard_s is None:
            cure = "Run this on the primary, once the standby has been stopped."
            raise InputError("standby", "this machine knows of none", cure)
        forget(store, KnownStandby, StandbyTrouble)
        feeds.replace_problems(store, JOB_NAME, {}, officer.now_s)
        officer.record("retire standby", "", why, sentence)
    return sentence
