"""The briefing: what a message about several places says of them all together."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from operator import attrgetter
from typing import Any, NamedTuple, Self, TypeVar

from warnd.alerts.budget import NAME_WORDS, shortened
from warnd.alerts.notices import Notice
from warnd.alerts.report import PlaceReport, Worsening
from warnd.charts.mail_map import MailMap, MapSite
from warnd.config.delivery import Recipient
from warnd.config.places import Site, Zone
from warnd.config.settings import Settings
from warnd.core.levels import DataState, Level

NUMBERED = 5  # places to go first, in the text and on the map

Item = TypeVar("Item")
Exposed = Callable[[Collection[str]], dict[str, float]]


@dataclass(frozen=True)
class Region:
    """What a briefing needs besides the reports of its places."""

    sites: Mapping[str, Site] = field(default_factory=dict)
    zones: Mapping[str, Zone] = field(default_factory=dict)
    recipients: Mapping[str, Recipient] = field(default_factory=dict)
    exposed: Exposed | None = None  # adds up what lies near some sites, counting nothing twice

    @classmethod
    def of(cls, settings: Settings, exposed: Exposed | None = None) -> Self:
        """Describe the region of some settings."""
        return cls(settings.sites, settings.zones, settings.recipients, exposed)

    @cached_property
    def zones_of(self) -> dict[str, list[str]]:
        """The ids of each site's zones."""
        found = defaultdict(list)
        for zone_id, zone in self.zones.items():
            for site in zone.sites:
                found[site].append(zone_id)
        return found

    def zone_name(self, zone_id: str) -> str:
        """Give a zone's name, or else its id."""
        return self.zones[zone_id].name or zone_id


class ZoneRain(NamedTuple):
    """How the sites of one zone stand."""

    name: str
    report: PlaceReport | None  # if the message is about the zone itself
    counts: Counter[str]  # of its sites in the message, by level
    blind: int
    wettest: PlaceReport


class Briefing:
    """Sorts and groups some notices, which come worst first. Templates know it as `briefing`."""

    def __init__(
        self,
        notices: Sequence[Notice],
        region: Region,
        compare: Callable[[PlaceReport], PlaceReport] = lambda place: place,
    ) -> None:
        self.notices, self.region, self._compare = notices, region, compare
        self.zones = {n.place.id: n.place for n in notices if n.place.sites}
        # A site is told by its own notice, or else as one of those behind a zone.
        self.told = [notice for notice in notices if not notice.place.sites]
        own = {notice.place.id for notice in self.told}
        behind = {s.id: s for notice in notices for s in notice.sites if s.id not in own}
        self.told += [Notice(site, site.level, site.level, []) for site in behind.values()]
        self.told.sort(key=lambda one: (-Level.named(one.level), _rank(one.place)))
        members = (site for notice in notices for site in notice.members)
        sites = {site.id: site for site in [*(one.place for one in self.told), *members]}
        self.sites = sorted(sites.values(), key=_rank)

    @property
    def is_of_one_site(self) -> bool:
        """Whether there is only one site to tell of, and no zone."""
        return len(self.sites) == 1 and not self.zones

    @property
    def only_zone(self) -> PlaceReport | None:
        """The zone that it is about, if it is about nothing else."""
        zones = list(self.zones.values())
        return zones[0] if [len(zone.sites) for zone in zones] == [len(self.sites)] else None

    @cached_property
    def counts(self) -> Counter[str]:
        """How many sites are at each level. One that is blind does not count as normal."""
        return Counter(site.shown_level for site in self.sites)

    @cached_property
    def latest(self) -> list[PlaceReport]:
        """The three sites whose alerts began or got worse last."""
        return sorted(self.under_alert, key=lambda site: -(site.alert_s or 0))[:3]

    @cached_property
    def changes(self) -> list[list[Notice]]:
        """The places that have the same news, as lists of zones or of sites."""
        groups = _grouped(self.notices, lambda n: (n.level, n.is_repeat, bool(n.place.sites)))
        return [list({notice.place.id: notice for notice in group}.values()) for group in groups]

    @cached_property
    def worse(self) -> list[Worsening]:
        """What has got worse, once each: sites that have risen, and then values that have grown."""
        changes = dict.fromkeys(change for notice in self.notices for change in notice.worse)
        ranks = {site.id: _rank(site) for site in self.sites}
        return sorted(changes, key=lambda one: (one.value is not None, ranks.get(one.site, inf)))

    @cached_property
    def advice(self) -> list[list[PlaceReport]]:
        """The places that have the same advice, those at the highest level first."""
        places = [notice.place for notice in [*self.notices, *self.told]]
        places.sort(key=lambda place: Level.named(place.level), reverse=True)
        return _grouped({place.id: place for place in places}.values(), lambda one: one.advice)

    @cached_property
    def rain_by_zone(self) -> list[ZoneRain]:
        """The zones that the message is about, and then the others that its sites lie in."""
        by_zone: dict[str, list[PlaceReport]] = {zone_id: [] for zone_id in self.zones}
        for site in self.sites:
            for zone_id in self.region.zones_of.get(site.id, ()):
                by_zone.setdefault(zone_id, []).append(site)
        return [
            ZoneRain(
                shortened(self.region.zone_name(zone_id), NAME_WORDS),
                self.zones.get(zone_id),
                Counter(site.shown_level for site in sites),
                sum(site.is_unseen for site in sites),
                max(sites, key=_wetness),
            )
            for zone_id, sites in by_zone.items()
            if sites
        ]

    @cached_property
    def under_alert(self) -> list[PlaceReport]:
        """The sites at watch or warning, in the order in which to visit them."""
        return [site for site in self.sites if site.rank]

    @cached_property
    def first(self) -> list[tuple[PlaceReport, list[str]]]:
        """The sites to visit first, each with those of its remarks that no earlier one has."""
        said: set[str] = set()
        first = []
        for site in self.under_alert[:NUMBERED]:
            first.append((site, [remark for remark in site.remarks if remark not in said]))
            said.update(site.remarks)
        return first

    @cached_property
    def shared_rain(self) -> list[list[Notice]]:
        """The sites that share their rain and their news, and so a paragraph."""
        groups = _grouped(self.told, _rain_and_news)
        for group in groups[:1]:
            group[0] = group[0]._replace(place=self._compare(group[0].place))
        return groups

    @staticmethod
    def have_same_figures(group: Sequence[Notice]) -> bool:
        """Whether sites that share their rain also share their thresholds and their forecast."""
        figures = attrgetter("place.reasons", "place.mm_to_next", "place.outlook")
        return all(figures(notice) == figures(group[0]) for notice in group)

    @cached_property
    def exposed(self) -> dict[str, float]:
        """The `road_km`, `buildings` and `people` near the sites under alert."""
        add_up, sites = self.region.exposed, [site.id for site in self.under_alert]
        return add_up(sites) if add_up and sites else {}

    @cached_property
    def outlooks(self) -> list[list[PlaceReport]]:
        """The sites that are forecast to rise, by the level forecast, the highest first."""
        rising = [(site.outlook.level, site) for site in self.sites if site.outlook]
        levels = (str(Level.WARNING), str(Level.WATCH))
        return list(filter(None, ([s for to, s in rising if to == level] for level in levels)))

    @cached_property
    def unseen(self) -> dict[str, list[str]]:
        """By reason, the names of sites that warnd cannot fully see, and of `silent` sources."""
        sites = self.sites
        silent = (source.name for site in sites for source in site.main_sources if source.overdue)
        return {
            "blind": [site.name for site in sites if site.is_unseen],
            "silent": list(dict.fromkeys(silent)),
            "awaiting": [site.name for site in self.under_alert if site.awaiting],
            "taken_over": [site.name for site in sites if site.taken_over_by],
            "degraded": [site.name for site in sites if site.data == str(DataState.DEGRADED)],
        }

    @cached_property
    def sole_cause(self) -> dict[str, tuple[str, ...]]:
        """For a reason in `unseen`, the sources behind it, if they are the same at every site."""
        taken_over = (site for site in self.sites if site.taken_over_by)
        causes: dict[str, set[Any]] = {
            "awaiting": {(site.awaiting,) for site in self.under_alert if site.awaiting},
            "taken_over": {(site.main_sources[0].name, site.taken_over_by) for site in taken_over},
        }
        return {reason: found.pop() for reason, found in causes.items() if len(found) == 1}

    @cached_property
    def map(self) -> MailMap | None:
        """A map of the sites, if two or more have a position."""
        numbers = {site.id: n for n, site in enumerate(self.under_alert[:NUMBERED], 1)}
        sites = [
            MapSite(
                s.lon, s.lat, s.name, s.shown_level, s.is_unseen, bool(s.outlook), numbers.get(s.id)
            )
            for s in self.sites
            if s.lon is not None and s.lat is not None
        ]
        if len(sites) < 2:
            return None
        zone_ids = (z for site in self.sites for z in self.region.zones_of.get(site.id, ()))
        shapes = [self.region.zones[zone_id].shape for zone_id in dict.fromkeys(zone_ids)]
        shapes += [site.shape for site in self.region.sites.values()]
        others = [(one.lon, one.lat) for one in self.region.sites.values() if one.lat is not None]
        return MailMap(sites, others, list(filter(None, shapes)))


def _grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _rank(site: PlaceReport) -> float:
    return site.rank or inf


def _rain_and_news(notice: Notice) -> Hashable:
    site, outlook = notice.place, notice.place.outlook
    sources = tuple(source.name for source in site.main_sources)
    rain = site.storm.totals if site.storm else site.rain_readouts
    news = notice.level, notice.dates, notice.times_s, outlook and (outlook.level, outlook.date)
    state = site.level, site.data, site.unscored, site.new_rules
    return sources, rain, news, state, site.override, site.silence, site.acknowledged, site.ended


def _wetness(site: PlaceReport) -> tuple[bool, float]:
    """Rank a site by the rain of its storm's last day or, with no storm, by its largest total."""
    if not site.storm:
        return False, max((readout.value or 0 for readout in site.rain_readouts), default=0)
    return True, max((total.mm for total in site.storm.totals if total.hours <= 24), default=0)
