"""How a place is presented at one instant, and the parts of that.

Stored rows, `status --json`, webhooks, the console and operators' templates all use these names,
so none may change. `presentation` builds the reports.
"""

import datetime
import re
from dataclasses import dataclass

from pydantic import BaseModel

from warnd.core.levels import DataState, Level
from warnd.core.neighbours import MAIN_SHARE

Dates = tuple[datetime.date, datetime.date]  # the first and last of a run of days
_RAIN_TOTAL = re.compile(r"cr\d+")


# A cycle holds several of each for every site, and a model takes ten times the memory.
@dataclass(frozen=True, slots=True)
class Readout:
    """The value of one indicator, with its label and unit."""

    name: str
    label: str
    unit: str
    value: float | None  # None is unavailable


@dataclass(frozen=True, slots=True)
class Reason(Readout):
    """A comparison in the level's condition that holds."""

    sign: str
    threshold: float | None


@dataclass(frozen=True, slots=True)
class SourceReport:
    """How recent one of a site's sources is, and whether it was used."""

    name: str
    newest_s: int | None  # the end of its newest reading, if it has one that is recent
    used: bool = True
    overdue: bool = False
    scale: float = 1.0
    km: float | None = None  # from the site, for a gauge that is interpolated
    share: float | None = None  # its part in the site's rain; if overdue, the part it would have


@dataclass(frozen=True, slots=True)
class Mark:
    """Who gave an acknowledgement, a silence or an override, and when and why."""

    who: str
    why: str
    at_s: int
    until_s: int | None = None
    level: str | None = None  # that an override sets


@dataclass(frozen=True, slots=True)
class Worsening:
    """A value that has grown by half or, with none, a site that has joined its zone's warning."""

    site: str
    site_name: str
    value: Readout | None = None
    was: float | None = None  # when it was last told; None is unavailable
    date: datetime.date | None = None
    until_s: int | None = None  # when it had that value, if the site rolls


@dataclass(frozen=True, slots=True)
class Takeover:
    """A source that has taken over from a silent first one, at some sites of a zone."""

    silent: str
    by: str
    sites: list[str]  # their names


@dataclass(frozen=True, slots=True)
class RainTotal:
    """The rain of some hours."""

    hours: int
    mm: float


@dataclass(frozen=True, slots=True)
class Wetness:
    """The rain of the days before a storm's last 24 hours."""

    days: int
    mm: float
    usual_mm: float | None  # the site's average for as many days, if its record is long enough


@dataclass(frozen=True, slots=True)
class Rarity:
    """How many earlier storms of a site's record brought as much rain in as many hours."""

    total: RainTotal
    storms: int
    years: int
    last_on: datetime.date | None


@dataclass(frozen=True, slots=True)
class PastLandslides:
    """How many of the past storms that were at least this strong brought landslides."""

    storms: int
    with_landslides: int
    first_year: int
    last_year: int
    strongest: bool  # too few were as strong, so these are the strongest that there were


@dataclass(frozen=True, slots=True)
class Storm:
    """The rain that met a level's condition."""

    totals: tuple[RainTotal, ...]  # shortest first
    landslides: PastLandslides | None = None
    # Only for a place that is told in full, as they take the site's whole record.
    wetness: Wetness | None = None
    rarity: Rarity | None = None


class OutlookReport(BaseModel, frozen=True):
    """A higher level that forecast rain would reach."""

    level: str
    date: datetime.date
    forecast_mm: float
    mm_to_reach: float | None
    issued_s: int
    source: str
    at_s: int | None = None  # the end of the hour in which it is reached, if that is known
    members: int = 1  # of an ensemble
    members_reaching: int = 1

    @property
    def is_likely(self) -> bool:
        """Whether half of the members or more reach the level."""
        return 2 * self.members_reaching >= self.members


class PlaceReport(BaseModel, frozen=True):
    """All that is shown of a site or a zone at one instant."""

    id: str
    name: str
    level: str
    data: str
    at_s: int
    since_s: int | None = None  # when the level began
    alert_s: int | None = None  # when its alert did, which is later if a warning has got worse
    timezone: str
    lat: float | None = None
    lon: float | None = None

    rules: str = ""
    rules_digest: str = ""
    new_rules: bool = False  # they changed as the level did
    date: datetime.date | None = None  # the newest day with data, which the indicators describe
    until_s: int | None = None  # the end of that day or, if the site rolls, of its newest reading
    rolls: bool = False  # it has sub-daily rain, so its values are of an instant, not of a day
    gauge_day: bool = False  # its days do not end at midnight
    indicators: dict[str, float | None] = {}
    readouts: list[Readout] = []
    rain_24h_mm: float | None = None  # in the 24 hours up to `until_s`, or so far in that day
    sources: list[SourceReport] = []
    awaiting: str | None = None  # the silent source without whose readings the level cannot fall
    unscored: bool = False  # it is blind because its scoring failed, whatever its sources give
    taken_over_by: str | None = None  # the source by which it falls, if that is not the first

    condition: str = ""
    met_on: datetime.date | None = None  # None under an alert that missing data are holding
    met_until_s: int | None = None  # as `until_s`, for when the condition was last met
    reasons: list[Reason] = []
    storm: Storm | None = None
    threshold_ratio: float = 0.0  # how far past its thresholds, or how near them
    severity: float = 0.0  # that, weighted by susceptibility and, under alert, by consequence
    next_level: str | None = None
    mm_to_next: float | None = None
    outlook: OutlookReport | None = None
    crossing: Dates | None = None  # in the record of one that was seen late
    crossing_s: tuple[int, int] | None = None  # its first and last instants, if the site rolls
    worse: list[Worsening] = []  # in the cycle that first tells of it
    advice: str = ""
    remarks: list[str] = []

    acknowledged: Mark | None = None
    silence: Mark | None = None
    override: Mark | None = None
    rule_level: str | None = None  # the rules' own, under an override
    ended: str | None = None  # "silence" or "override", in the cycle that ends one
    escalated_to: tuple[str, ...] = ()

    gaps: list[Dates] = []
    fallbacks: list[Dates] = []
    doubtful: list[Dates] = []
    multi_day: list[Dates] = []
    passed_over: list[Dates] = []

    susceptibility: str | None = None  # a site's class, in words
    rank: int | None = None  # among all the sites under alert, from 1
    consequence: dict[str, float | None] = {}  # by which it was ranked; None is not known
    exposed: dict[str, float] = {}  # the road_km, buildings and people under alert
    exposed_in_all: dict[str, float] = {}  # at all of a zone's sites

    # Of a zone: its sites, and those at its level or above, worst first.
    sites: list[str] = []
    behind: list[str] = []
    overridden: tuple[str, ...] = ()  # the names of its sites whose level an officer has set
    blind_sites: tuple[str, ...] = ()  # their names
    takeovers: tuple[Takeover, ...] = ()

    @property
    def is_unseen(self) -> bool:
        """Whether a storm there, or in some of a zone, would go unseen."""
        return self.data == str(DataState.BLIND) or bool(self.blind_sites)

    @property
    def reasons_tell_rain(self) -> bool:
        """Whether its reasons already say what fell, as a score does not."""
        return not self.rolls and any(_RAIN_TOTAL.fullmatch(one.name) for one in self.reasons)

    @property
    def rain_readouts(self) -> tuple[Readout, ...]:
        """Its values that are amounts of rain, and are known."""
        return tuple(one for one in self.readouts if one.unit == "mm" and one.value is not None)

    @property
    def main_sources(self) -> list[SourceReport]:
        """Its sources, without the interpolated gauges that have only a small part in its rain."""
        return [s for s in self.sources if s.share is None or s.share >= MAIN_SHARE]

    @property
    def shown_level(self) -> str:
        """The level, but never "normal" for a place that is blind."""
        calm_and_blind = (self.level, self.data) == (str(Level.NORMAL), str(DataState.BLIND))
        return str(Level.UNKNOWN) if calm_and_blind else self.level

    @property
    def badness(self) -> tuple[int, float, int]:
        """A key that sorts the worst last."""
        return Level.named(self.level), self.severity, DataState.named(self.data)
