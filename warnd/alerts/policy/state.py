"""What the alert policy remembers from one cycle to the next."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from warnd.alerts.policy.escalation import Escalation
from warnd.alerts.policy.orders import PlaceOrders
from warnd.alerts.policy.outages import SiteOutages
from warnd.alerts.report import Worsening
from warnd.core.levels import DataState, Level
from warnd.engine.growth import Baseline

# A `Worsening` or, in a replay, just the instant at which one was found.
Change = TypeVar("Change", Worsening, int)


@dataclass(frozen=True)
class WaitingChanges(Generic[Change]):
    """Changes for the worse that wait for some recipients' hour to be up."""

    changes: tuple[Change, ...]
    owed_to: tuple[str, ...]
    is_new: bool = True  # nobody has been told yet


class PlaceStatus(NamedTuple):
    """Where the policy left one place. The defaults are those of a place that it has not seen."""

    level: Level = Level.UNKNOWN  # in force: the rules' own, or an override's
    data: DataState = DataState.OK
    since_s: int | None = None  # when the level began
    alert_s: int = 0  # when its alert did, which is later if a warning has got worse
    addresses_told: Mapping[str, int] = {}  # by recipient, a checksum of their addresses
    waiting: tuple[WaitingChanges[Worsening], ...] = ()
    escalation: Escalation | None = None

    # Of a site.
    rule_level: Level = Level.UNKNOWN  # the rules' own, whatever an override says
    rule_since_s: int = 0  # when that began, or its warning last got worse
    rules_digest: str = ""
    baseline: Baseline | None = None  # the values with which its warning was last told
    outages: SiteOutages = SiteOutages()
    outlook_level: Level = Level.NORMAL  # that was last told
    outlook_likely: bool = True  # as against only possible
    outlook_until_s: int = 0  # the end of that outlook's day

    # Of a zone: its sites that are at its level or above, and at least at watch.
    behind: frozenset[str] = frozenset()

    # For this cycle's report. The next cycle works them out anew, so they are not stored.
    orders: PlaceOrders = PlaceOrders()  # those in force
    ended: str | None = None  # "silence" or "override", if one has just ended
    worse: tuple[Worsening, ...] = ()  # changes that are told for the first time
    new_rules: bool = False  # the rules changed as the level did

    @property
    def escalated_to(self) -> tuple[str, ...]:
        """The recipients to whom its warning has been passed on."""
        return self.escalation.informed if self.escalation else ()

    @property
    def is_silenced(self) -> bool:
        """Whether a silence holds. It gives way to a warning that began or got worse after it."""
        silence = self.orders.silence
        if silence is None:
            return False
        return self.level != Level.WARNING or self.alert_s == silence.alert_s

    @property
    def is_answered(self) -> bool:
        """Whether an officer has acknowledged or silenced the present alert."""
        return self.orders.ack is not None or self.is_silenced


class PolicyState(NamedTuple):
    """All that the policy remembers. The defaults are those before the first cycle."""

    at_s: int | None = None  # of the cycle that left it
    places: Mapping[str, PlaceStatus] = {}
    told_worse_s: Mapping[str, int] = {}  # when each recipient last heard that a warning was worse

    def of(self, place: str) -> PlaceStatus:
        """Return a place's status, which is blank if the place is new."""
        return self.places.get(place, NEW_PLACE)


NEW_PLACE = PlaceStatus()
