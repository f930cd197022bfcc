"""Spare a cycle the calm sites with interpolated rain for which nothing has arrived or fallen due.

No two such sites share a record, so there can be thousands to work out, and most cycles of an hour
bring them no reading.
"""

from collections.abc import Collection, Hashable
from typing import NamedTuple

from warnd.alerts.evaluation import Evaluation
from warnd.alerts.policy.state import PolicyState
from warnd.core.levels import Level
from warnd.core.units import MINUTE_S
from warnd.engine.evaluate import SiteLevels
from warnd.service.sites.assessment import PreviousCycle
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.watchlist import WatchedSite

_LONGEST_KEPT_S = 15 * MINUTE_S  # as forecasts and soil moisture grow old


class _Kept(NamedTuple):
    evaluation: Evaluation
    arrivals: Hashable
    until_s: int


class CalmSites:
    """One cycle's view of the evaluations that earlier cycles have kept."""

    def __init__(
        self,
        records: SiteRecords,
        now_s: int,
        before: PreviousCycle,
        previous: PolicyState,
        forced_to_warn: Collection[str],
    ) -> None:
        self._records, self._now_s, self._before = records, now_s, before
        self._previous, self._forced = previous, forced_to_warn
        gauges = records.watchlist.settings.gauges
        feeds = (s for name, s in records.stored.items() if name.partition("/")[0] not in gauges)
        last_arrival = max((source.last_arrival for source in feeds), default=0)
        self._last_of_feeds = last_arrival, records.last_forecast.id
        self._kept: dict[str, _Kept] = records.remembered("calm sites", None, dict)

    def unchanged(self, site: WatchedSite) -> Evaluation | None:
        """Give a site's last evaluation, if working it out again would find the same."""
        kept = self._kept.get(site.id)
        if (
            kept
            and kept.evaluation.at_s <= self._now_s < kept.until_s
            and kept.arrivals == self._arrivals(site)
            and self._was_calm(site)
        ):
            return kept.evaluation._replace(at_s=self._now_s)
        self._kept.pop(site.id, None)
        return None

    def keep(self, site: WatchedSite, site_levels: SiteLevels, evaluation: Evaluation) -> None:
        """Keep a new evaluation, if it is calm and reveals nothing."""
        if (
            site.is_interpolated
            and evaluation.level == Level.NORMAL
            and not (len(evaluation.crossings) or site.id in self._records.faults)
            and "earthquakes" not in site.pack.needs
            and self._was_calm(site)
        ):
            steady_s = int(site_levels.series.moments["steady_s"][-1])
            until_s = min(steady_s, self._now_s + _LONGEST_KEPT_S)
            self._kept[site.id] = _Kept(evaluation, self._arrivals(site), until_s)

    def _was_calm(self, site: WatchedSite) -> bool:
        """Whether no alert, order or unfetched feed bears on a site's evaluation."""
        earlier = self._previous.of(site.id)
        fetching = any(source.feed in self._before.catching_up for source in site.sources)
        calm = earlier.level == earlier.rule_level == Level.NORMAL
        return calm and not fetching and site.id not in self._forced

    def _arrivals(self, site: WatchedSite) -> Hashable:
        stored = self._records.stored_for(site)
        return self._last_of_feeds, max((source.last_arrival for source in stored), default=0)
