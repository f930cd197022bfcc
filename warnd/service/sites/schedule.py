"""Which sites a cycle must score.

A site's evaluation is made of its sources, its orders, its status, the time, and a few inputs that
all sites share. It is scored again as soon as any of those may have changed. In case that is ever
misjudged, it is also scored once an hour whatever happens.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from warnd.alerts.evaluation import Evaluation
from warnd.alerts.policy.state import PlaceStatus
from warnd.core.orders import Order
from warnd.core.units import HOUR_S
from warnd.service.sites.outlooks import forecast_sources
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.watchlist import WatchedSite, Watchlist, in_strips

BACKSTOP_S = HOUR_S


class Due(NamedTuple):
    """What a cycle must look at."""

    sites: list[WatchedSite]
    sources: set[str]  # the stored sources that have changed since the last cycle


class ScoringSchedule:
    """Follows one watchlist from cycle to cycle. A new one has every site due."""

    def __init__(self, watchlist: Watchlist) -> None:
        self._sites = watchlist.sites
        self._due_s = dict.fromkeys(self._sites, 0)
        # The backstop goes round the sites through the hour, taking neighbours together.
        rota = sorted(self._sites.values(), key=in_strips)
        self._turn_s = {site.id: n * BACKSTOP_S // len(rota) for n, site in enumerate(rota)}
        self._shared: object = None
        self._sources: set[tuple[str, int, int, int, int]] = set()
        self._orders: set[Order] = set()
        self._catching_up: set[object] = set()
        self._dependents: dict[str, list[str]] = {}  # the sites, by stored source

    def take_due(
        self,
        records: SiteRecords,
        orders: Iterable[Order],
        catching_up: Collection[object],
        now_s: int,
    ) -> Due:
        """Compare all that bears on the sites with what the last cycle saw."""
        sources = {
            (s.name, s.last_arrival, s.step_s, s.first_start_s, s.reached_s)
            for s in records.stored.values()
        }
        changed = {name for name, *_ in sources ^ self._sources}
        due = {site for site, due_s in self._due_s.items() if due_s <= now_s}
        if (shared := records.shared_inputs()) != self._shared:
            due, self._dependents = set(self._sites), _dependents(records)
        due.update(site for name in changed for site in self._dependents.get(name, ()))
        due.update(order.place for order in self._orders.symmetric_difference(orders))
        if feeds := self._catching_up.symmetric_difference(catching_up):
            due.update(s.id for s in self._sites.values() if feeds & {r.feed for r in s.sources})
        self._shared, self._sources = shared, sources
        self._orders, self._catching_up = set(orders), set(catching_up)
        return Due([site for site in self._sites.values() if site.id in due], changed)

    def note_scored(self, evaluation: Evaluation, now_s: int) -> None:
        """Note when a site that has just been scored is next due, if nothing arrives."""
        turn_s = now_s + 1 + (self._turn_s[evaluation.id] - now_s - 1) % BACKSTOP_S
        self._due_s[evaluation.id] = min(evaluation.steady_until_s, turn_s)

    def note_status(self, site: str, earlier: PlaceStatus, status: PlaceStatus) -> None:
        """Have a site scored at the next cycle if what an evaluation starts from has changed."""
        if _starting_point(earlier) != _starting_point(status):
            self._due_s[site] = 0


def _starting_point(status: PlaceStatus) -> object:
    return status.level, status.rule_level, status.baseline


def _dependents(records: SiteRecords) -> dict[str, list[str]]:
    sites = defaultdict(list)
    for site in records.watchlist.sites.values():
        for name in set(_sources_read(records, site)):
            sites[name].append(site.id)
    return sites


def _sources_read(records: SiteRecords, site: WatchedSite) -> Iterator[str]:
    """Name every stored source that can bear on a site, whether or not it has readings yet."""
    for source in (*site.sources, *records.former_sources(site)):
        yield source.stored_as
        if source.weight and (placed := records.watchlist.gauges.get(source.stored_as)):
            yield from placed.neighbours  # which check it
    yield from records.soil_sources(site).values()
    yield from forecast_sources(records, site)
