"""What each machine remembers of the other, and how that is shown."""

from contextlib import suppress
from typing import Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from warnd.config.settings import Settings
from warnd.core import times
from warnd.core.languages import N_
from warnd.core.text import first_few, one_line
from warnd.core.units import MINUTE_S
from warnd.service.standby.protocol import Call
from warnd.service.standby.setups import checksum
from warnd.service.standby.timing import DoubtTimer
from warnd.store import standby
from warnd.store.database import Store

JOB_NAME = "standby"  # under which its problems are stored
_LONGEST_GRACE_S = 2 * MINUTE_S


class KnownPrimary(BaseModel):
    """What a standby remembers between calls."""

    called_s: int | None = None
    cause: str = ""  # of the last doubt
    timer: DoubtTimer = DoubtTimer()
    unsent: list[tuple[tuple[str, str], DoubtTimer]] = []  # addresses that it has not been reaching
    differences: list[str] = []
    heartbeat: str | None = None
    last_action: tuple[int, str] | None = None


class PrimaryAlerts(BaseModel):
    """The rest of that, which may be large and seldom changes."""

    levels: dict[str, int] = {}  # of its places under alert, when it last answered
    until_s: dict[str, int] = {}  # how far the rain of those sites then reached
    higher_since_s: dict[str, int] = {}  # the sites at which the standby's level is lower
    kept: dict[str, int] = {}  # the level to which the standby has overridden some of those
    pending: list[int] = []


class KnownStandby(BaseModel):
    """What a primary remembers of the standby's last call."""

    heard_s: int | None = None
    take_over_after_s: int = 0
    can_score: bool = True
    can_send: bool = True
    is_sending: bool = False
    differences: list[str] = []

    @property
    def grace_s(self) -> int:
        """How long a trouble must be seen to last, as a restart of either machine is none."""
        return min(self.take_over_after_s // 2, _LONGEST_GRACE_S)

    def is_missing(self, now_s: int) -> bool:
        """Say whether its calls have stopped."""
        patience_s = max(self.take_over_after_s - self.grace_s, 2)
        return abs(now_s - (self.heard_s or 0)) > patience_s


class StandbyTrouble(BaseModel):
    """Whether a primary's recipients have been told that its standby is not working."""

    is_told: bool = False


Note = TypeVar("Note", bound=BaseModel)


def recall(store: Store, kind: type[Note]) -> Note:
    """Read a note. One that is absent or unreadable begins afresh."""
    with suppress(ValidationError):
        return kind.model_validate_json(standby.note(store, kind.__name__) or "{}")
    return kind()


def remember(store: Store, note: BaseModel) -> None:
    """Keep a note, in place of the last of its kind."""
    standby.save_note(store, type(note).__name__, note.model_dump_json())


def forget(store: Store, *kinds: type[BaseModel]) -> None:
    """Remove some notes."""
    for kind in kinds:
        standby.save_note(store, kind.__name__, None)


def shares_monitor(store: Store, settings: Settings) -> bool:
    """Say whether this is a standby whose heartbeat might hide the death of its primary."""
    maybe_same = None, checksum(settings.heartbeat_url)
    return settings.is_standby and recall(store, KnownPrimary).heartbeat in maybe_same


def note_call(store: Store, call: Call, now_s: int) -> None:
    """Note, on the primary, that its standby is alive."""
    said = call.model_dump(include=set(KnownStandby.model_fields))
    said["differences"] = [one_line(text)[:1_000] for text in call.differences]
    remember(store, KnownStandby(heard_s=now_s, **said))


PairState = Literal["ready", "in doubt", "sending", "missing", "failing"]


class Pair(NamedTuple):
    """How the standby stands, as one machine of the pair sees it."""

    role: Literal["primary", "standby"]  # of this machine
    state: PairState
    sentence: str


def read_pair(store: Store, settings: Settings, now_s: int) -> Pair | None:
    """Say how the standby stands. It is None on a machine that is not one of a pair."""
    if settings.is_standby or standby.is_standby(store):  # `warnd status` reads no tables
        return Pair("standby", *_on_standby(store))
    known = recall(store, KnownStandby)
    if known.heard_s is None:
        never = Pair("primary", "missing", N_("No standby has called this machine yet."))
        return never if settings.standby else None
    return Pair(
        "primary", *_on_primary(known, times.stamp(known.heard_s, settings.timezone), now_s)
    )


def _on_standby(store: Store) -> tuple[PairState, str]:
    known, routes = recall(store, KnownPrimary), standby.standing_in_for(store)
    if known.called_s is None:
        return "in doubt", N_("This is the standby. It has yet to call the primary.")
    if not standby.is_passive(store):
        return "sending", N_("This is the standby. It has taken over, and is sending.")
    if routes:
        sentence = N_("This is the standby. It is sending to some addresses: %(names)s.")
        return "sending", sentence % {"names": first_few(sorted(address for _, address in routes))}
    if known.timer.in_doubt:
        return "in doubt", N_("This is the standby. It doubts the primary, and may soon take over.")
    return "ready", N_("This is the standby. It sends nothing while the primary is working.")


def _on_primary(known: KnownStandby, heard: str, now_s: int) -> tuple[PairState, str]:
    if known.is_missing(now_s):
        return "missing", N_("The standby has not been heard from since %(time)s.", time=heard)
    if not known.can_score:
        return "failing", N_("The standby cannot score, or has no rain data for most sites.")
    if not known.can_send:
        return "failing", N_("The standby cannot get its messages out.")
    if known.is_sending:
        return "sending", N_("The standby is sending too.")
    return "ready", N_("The standby is ready.")
