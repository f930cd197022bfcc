"""The standby's call, the primary's answer, and how each is signed.

Every call has a new random `nonce`, which the answer repeats. So a cached answer, a proxy's page
and a machine that lacks the secret are all no answer. Times are by the clock of the machine that
writes them, and nothing needs the two clocks to agree.
"""

import hmac
import secrets
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from warnd.config.settings import Settings
from warnd.core.errors import InputError
from warnd.core.orders import Order
from warnd.service.standby.setups import Setup
from warnd.store.standby import Change, GaugeFeeds, PlaceView, Told

PATH, SIGNATURE_HEADER = "/api/standby", "Warnd-Signature"
SHORTEST_SECRET = 16


class AlertFacts(NamedTuple):
    """What an alert rested on when it began, by which the other machine knows it for its own."""

    level: int
    is_worse: bool
    sites: dict[str, tuple[int, float]]  # how far each one's rain reached, and its threshold ratio


class PrimaryAction(BaseModel):
    """An entry in the primary's log of actions, with what is needed to repeat it."""

    id: int
    key: str  # the same on every machine that has it
    at_s: int
    kind: str
    subject: str
    who: str
    why: str
    detail: dict[str, Any]
    order: Order | None = None  # that it gave, if that still stands
    decides: Literal["approved", "rejected", "withdrawn"] | None = None  # a public alert, likewise
    alert: AlertFacts | None = None  # that the officer knew of, if it is still in force
    readings: list[tuple[int, int, int, int, int]] = []  # the arguments of `make_readings`
    undoes: str = ""  # a key


class Call(BaseModel):
    """What the standby says of itself, and asks."""

    version: Literal[1] = 1
    nonce: str = Field(default_factory=secrets.token_hex, max_length=100)
    is_trial: bool = False  # which the primary does not take for a sign of life
    take_over_after_s: int = Field(default=0, ge=0)
    can_score: bool = True
    is_blind: bool = False  # at most of its sites
    can_send: bool = True
    is_sending: bool = False
    setup: str = ""  # its checksum
    differences: list[str] = Field(default=[], max_length=10)

    places: list[str] = []  # to be described, even if they are calm
    recipients: list[str] = []  # of held messages
    look_back_s: int = Field(default=0, ge=0, lt=2**40)  # for what the primary has told
    follows_actions: bool = False
    last_action: tuple[int, str] | None = None  # the id and key of the last that was fetched
    pending: list[int] = []  # actions that could not yet be followed in full


class Answer(BaseModel):
    """How the primary stands, read at one instant."""

    version: Literal[1] = 1
    nonce: str
    now_s: int
    scored_s: int | None
    has_fault: bool = False
    gauges: GaugeFeeds = GaugeFeeds()
    unsent: list[tuple[str, str]] = []  # the addresses for which a message waits
    places: dict[str, PlaceView] = {}  # those under alert, blind or asked for
    changes: list[Change] = []
    told: list[Told] = []
    actions: list[PrimaryAction] = []
    setup: Setup | None = None  # if it is not the standby's
    heartbeat: str = ""  # a checksum of the address that it calls

    def view_of(self, place: str) -> PlaceView:
        """Return how a place stands on the primary."""
        return self.places.get(place, PlaceView())


def signature(settings: Settings, body: bytes, of: Literal["call", "answer"]) -> str:
    """Sign a call or an answer with the shared secret. Without a secret, it is blank."""
    if not (settings.standby and settings.standby.secret):
        return ""
    key = settings.standby.secret.reveal().encode(errors="replace")
    if len(key) < SHORTEST_SECRET:
        cause = f"it is shorter than {SHORTEST_SECRET} characters"
        raise InputError("standby.secret", cause, 'Make one with "openssl rand -base64 32".')
    return hmac.new(key, f"{of}.".encode() + body, "sha256").hexdigest()


def is_signed(settings: Settings, body: bytes, of: Literal["call", "answer"], given: str) -> bool:
    """Say whether a signature was made with this machine's secret, or neither has one."""
    expected = signature(settings, body, of)
    return hmac.compare_digest(expected.encode(), given.encode(errors="replace"))
