"""The log of officers' actions, as sentences."""

from collections.abc import Collection
from typing import NamedTuple

from warnd.core import times
from warnd.core.languages import N_
from warnd.service.actions.undoing import UNDOABLE
from warnd.store.actions import Action, newest_actions
from warnd.store.database import Store


class LogEntry(NamedTuple):
    """An action, ready to be shown."""

    id: int
    at_s: int
    kind: str
    subject: str
    who: str
    why: str
    sentence: str
    can_undo: bool

    def as_line(self, timezone: str) -> str:
        """Word it as one line for the terminal."""
        why = f' "{self.why}"' if self.why else ""
        when = times.stamp(self.at_s, timezone)
        return f"{when}, entry {self.id} by {self.who}: {self.sentence}{why}"


def entries(store: Store, subjects: Collection[str] | None, limit: int) -> list[LogEntry]:
    """List the newest actions on some subjects, which are ids of places and names of gauges."""
    return [entry_of(action) for action in newest_actions(store, subjects, limit=limit)]


def entry_of(action: Action) -> LogEntry:
    """Make a stored action ready to be shown."""
    sentence = action.detail["sentence"] + (" " + N_("(Since undone.)")) * action.undone
    can_undo = action.kind in UNDOABLE and not action.undone
    return LogEntry._make([*action[:6], sentence, can_undo])
