"""The sites under watch: the settings, with each site's sources and rule pack looked up."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from warnd.config.loading import LoadedSettings
from warnd.config.places import Site
from warnd.config.settings import RAIN_FEEDS
from warnd.core.calendar import Calendar
from warnd.core.errors import InputError
from warnd.core.neighbours import FARTHEST_KM, find_neighbours
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S, SHORTEST_DAY_S
from warnd.engine.rules.lookup import PackFinder
from warnd.engine.rules.pack import Pack
from warnd.engine.series.gauge_checks import CHECKING_GAUGES
from warnd.ingest.feeds import cells
from warnd.maps.survey import Survey

GAUGE_FILES = "gauge files"
_STRIP_DEGREES = 0.2  # of latitude: a few gauges wide


class RainSource(NamedTuple):
    """One entry of a site's `rain`: a gauge, or one cell of a feed or a grid."""

    label: str  # as the settings name it
    stored_as: str
    feed: str
    is_gauge: bool
    delay_s: int | None
    stale_after_s: int | None
    km: float | None = None  # from the site, if it is one of the gauges that stand for "nearby"
    weight: float = 0.0  # among those

    def patience_s(self, step_s: int) -> tuple[int, int]:
        """Return how long after the end of its period a reading is due, and then overdue."""
        daily = step_s >= SHORTEST_DAY_S
        usual_delay_s = 0 if daily else 15 * MINUTE_S
        delay_s = usual_delay_s if self.delay_s is None else self.delay_s
        usual_stale_s = delay_s + (DAY_S if daily else 3 * HOUR_S)
        return delay_s, usual_stale_s if self.stale_after_s is None else self.stale_after_s


class PlacedGauge(NamedTuple):
    """A gauge that has a position."""

    source: RainSource
    calendar: Calendar
    neighbours: tuple[str, ...]  # the gauges that check it


@dataclass(frozen=True)
class WatchedSite:
    """A site of the settings, with its calendar, sources and rule pack."""

    id: str
    settings: Site
    calendar: Calendar
    sources: tuple[RainSource, ...]
    pack: Pack

    @property
    def name(self) -> str:
        """Its name in messages, which is its id if it has no other."""
        return self.settings.name or self.id

    @property
    def point(self) -> tuple[float, float] | None:
        """Its latitude and longitude, if it has both."""
        lat, lon = self.settings.lat, self.settings.lon
        return None if lat is None or lon is None else (lat, lon)

    @property
    def is_interpolated(self) -> bool:
        """Whether any of its rain comes from "nearby"."""
        return any(source.weight for source in self.sources)


@dataclass(frozen=True)
class Watchlist:
    """The settings, and every site under watch, by id."""

    settings: LoadedSettings
    sites: dict[str, WatchedSite]

    @cached_property
    def packs(self) -> list[Pack]:
        """Each rule pack in use, once."""
        return list(dict.fromkeys(site.pack for site in self.sites.values()))

    @cached_property
    def survey(self) -> Survey:
        """What the maps and layers say of each place."""
        return Survey(self.settings)

    @cached_property
    def gauges(self) -> dict[str, PlacedGauge]:
        """The gauges that have a position, by name."""
        names, points = list(self.settings.positions), list(self.settings.positions.values())
        found, gauges = find_neighbours(points, points, CHECKING_GAUGES + 1), {}
        for name, near, km in zip(names, found.gauge, found.km, strict=True):
            source = gauge_source(name, self.settings)
            others = tuple(names[n] for n in near[km <= FARTHEST_KM] if names[n] != name)
            gauges[name] = PlacedGauge(source, _calendar(source, self.settings), others)
        return gauges

    @cached_property
    def snapshot(self) -> bytes:
        """The settings in force as JSON, which names where secrets are but holds none."""
        return self.settings.model_dump_json(exclude_defaults=True).encode()

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the settings and packs, by which each decision names what made it."""
        packs = "".join(pack.digest for pack in self.packs)
        return sha256(self.snapshot + packs.encode()).hexdigest()

    def points(self, source: str | None = None) -> dict[str, tuple[float, float]]:
        """Return where the sites are; with `source`, only those that take rain from it."""
        return {
            site.id: site.point
            for site in self.sites.values()
            if site.point and (source is None or source in site.settings.rain)
        }


def build_watchlist(settings: LoadedSettings, packs: Mapping[str, Pack] | None = None) -> Watchlist:
    """Look up each site's sources, calendar and rule pack.

    `packs`, by site, take the place of those that the settings name.
    """
    finder, sites = PackFinder(settings.path.parent), {}
    for site_id, site in settings.sites.items():
        nearby = settings.nearby.get(site_id, {})
        sources = tuple(
            gauge_source(label, settings, *nearby[label])
            if label in nearby
            else _rain_source(label, site, settings)
            for label in site.rain
        )
        try:
            own_pack = packs[site_id] if packs else finder.find(site.rules, site_id)
        except InputError as error:
            raise InputError(f"{error.where} (site {site_id})", error.cause, error.cure) from None
        calendar = _calendar(sources[0], settings)
        sites[site_id] = WatchedSite(site_id, site, calendar, sources, own_pack)
    return Watchlist(settings, sites)


def by_pack(sites: Iterable[WatchedSite], most: int) -> Iterator[list[WatchedSite]]:
    """Yield groups of at most `most` sites that share a pack, and so can be scored together.

    Sites with interpolated rain come beside their neighbours, with whom they share gauges.
    """
    groups: dict[Pack, list[WatchedSite]] = {}
    for site in sorted(sites, key=in_strips):
        groups.setdefault(site.pack, []).append(site)
    for group in groups.values():
        for first in range(0, len(group), most):
            yield group[first : first + most]


def in_strips(site: WatchedSite) -> tuple[float, ...]:
    """Give a key by which sites with interpolated rain sort beside their neighbours."""
    return (
        (site.point[0] // _STRIP_DEGREES, site.point[1])
        if site.is_interpolated and site.point
        else ()
    )


def packs_key(digest: str) -> str:
    """Return the key of the stored document that says which pack each site had."""
    return f"{digest}/packs"


def gauge_feed_name(gauge_id: str, settings: LoadedSettings) -> str:
    """Return the name of the feed that reads a gauge."""
    return GAUGE_FILES if settings.gauges[gauge_id].url is None else feed_of_gauge(gauge_id)


def feed_of_gauge(gauge_id: str) -> str:
    """Return the name by which one gauge is awaited, even if it is one of the gauge files."""
    return f"gauge {gauge_id}"


def stored_name(
    label: str, lat: float | None, lon: float | None, grid: Mapping[str, object] | None = None
) -> str:
    """Return the name under which a source in a site's `rain` is stored.

    A gauge keeps its own. A feed's rain is stored by cell of a tenth of a degree, and that of a
    `grid`, which is its table of the settings, by place.
    """
    if label not in RAIN_FEEDS and not grid:
        return label
    assert lat is not None and lon is not None
    if grid:
        return cells.grid_source(label, grid, lat, lon)
    return cells.cell_source(label, cells.TENTH_DEGREE.cell(lat, lon))


def _rain_source(label: str, site: Site, settings: LoadedSettings) -> RainSource:
    if label in RAIN_FEEDS:
        feed, stored_as = getattr(settings.feeds, label), stored_name(label, site.lat, site.lon)
        return RainSource(label, stored_as, label, False, feed.delay, feed.stale_after)
    if grid := settings.grids.get(label):
        keys = grid.model_dump(mode="json", exclude_defaults=True)
        stored_as = stored_name(label, site.lat, site.lon, keys)
        return RainSource(label, stored_as, f"grid {label}", False, grid.delay, grid.stale_after)
    return gauge_source(label, settings)


def gauge_source(
    label: str, settings: LoadedSettings, km: float | None = None, weight: float = 0.0
) -> RainSource:
    """Look up a gauge by the name that it has in a site's `rain`."""
    gauge_id = label.partition("/")[0]
    gauge, feed_name = settings.gauges[gauge_id], feed_of_gauge(gauge_id)
    return RainSource(label, label, feed_name, True, gauge.delay, gauge.stale_after, km, weight)


def _calendar(first: RainSource, settings: LoadedSettings) -> Calendar:
    if grid := settings.grids.get(first.label):
        return Calendar(grid.timezone)
    if not first.is_gauge:
        return Calendar("UTC")
    gauge = settings.gauges[first.label.partition("/")[0]]
    return Calendar(gauge.timezone or settings.timezone, gauge.day_offset_s)
