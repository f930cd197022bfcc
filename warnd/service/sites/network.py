"""The gauges that have a position: each loaded and checked once, for all the sites near it."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace

from warnd.engine.series.failed_sources import STUCK_SPAN_DAYS
from warnd.engine.series.gauge_checks import STEP_DAYS, Finding, checked, latest_finding
from warnd.engine.series.gauge_versions import Instants, versions_of
from warnd.engine.series.nearby import Gauge, interpolate
from warnd.engine.series.rain_arrays import StructuredArray
from warnd.engine.series.record import SourceRecord
from warnd.service.sites.watchlist import RainSource, WatchedSite, Watchlist

_READINGS_KEPT = 350_000  # about 30 MB
_FEWEST_KEPT = 32  # a site's gauges, and those that check them
_DAYS_ALIKE = 16  # sites whose records begin within these share what is loaded

Load = Callable[[RainSource, WatchedSite, int], SourceRecord]
# By name and first day: a gauge as it was loaded (under None), and as checked up to some last day.
LoadedGauges = dict[tuple[str, int], dict[int | None, Gauge]]


class GaugeNetwork:
    """Interpolates sites' rain. It keeps the gauges last used, so take neighbouring sites in turn.

    `stored` names the gauges that have readings, and `load` gives one's readings from a day on.
    """

    def __init__(
        self, watchlist: Watchlist, stored: Container[str], load: Load, kept: LoadedGauges
    ) -> None:
        self._watchlist, self._stored, self._load, self._kept = watchlist, stored, load, kept

    def sources(
        self, site: WatchedSite, first_day: int, last_day: int, followed_from_s: int
    ) -> dict[RainSource, SourceRecord]:
        """Interpolate those of a site's sources that stand for "nearby"."""
        specs = [spec for spec in site.sources if spec.weight]
        if not specs:
            return {}
        first_day -= first_day % _DAYS_ALIKE
        gauges = [self._gauge(spec, first_day, last_day) for spec in specs]
        weights, km = [spec.weight for spec in specs], [spec.km or 0.0 for spec in specs]
        sources = interpolate(gauges, weights, km, followed_from_s)
        found = {
            spec: source._replace(km=spec.km, weight=spec.weight)
            for spec, source in zip(specs, sources, strict=True)
        }
        # Lists of stations hold closed and planned ones. Those take the timing of one that is not.
        if real := next((found[spec] for spec in specs if spec.stored_as in self._stored), None):
            for spec in (spec for spec in specs if spec.stored_as not in self._stored):
                found[spec] = found[spec]._replace(
                    weight=0.0, step_s=real.step_s, delay_s=real.delay_s
                )
        return found

    def finding(self, label: str, today: int) -> Finding | None:
        """Say what its neighbours now show to be wrong with a gauge, if anything."""
        first_day = today - max(STEP_DAYS, STUCK_SPAN_DAYS) - 1
        own = self._gauge(self._watchlist.gauges[label].source, first_day).versions
        finding = latest_finding(own, *self._checked_by(label, first_day, today))
        self.forget()  # so few days are quick to load again
        return finding

    def record(self, label: str, first_day: int) -> SourceRecord:
        """Give a gauge's own readings, from a day on."""
        return self._gauge(self._watchlist.gauges[label].source, first_day).record

    def forget(self) -> None:
        """Free the memory of the gauges that have been loaded."""
        self._kept.clear()

    def _gauge(self, spec: RainSource, first_day: int, last_day: int | None = None) -> Gauge:
        """Load a gauge and, given a `last_day`, check it up to then."""
        key, placed = (spec.stored_as, first_day), self._watchlist.gauges.get(spec.stored_as)
        forms = self._kept.pop(key, None)
        if forms is None:
            site = next(iter(self._watchlist.sites.values()))  # only its calendar is used
            site = replace(site, calendar=placed.calendar) if placed else site
            record = self._load(placed.source if placed else spec, site, first_day)
            forms = {None: Gauge(record, versions_of(record))}
            self._make_room()
        if placed and last_day not in forms:
            assert last_day is not None
            days = self._checked_by(spec.stored_as, first_day, last_day)
            forms[last_day] = Gauge(forms[None].record, checked(forms[None].versions, *days))
        self._kept[key] = forms
        return forms[last_day if placed else None]

    def _checked_by(
        self, label: str, first_day: int, last_day: int
    ) -> tuple[Sequence[StructuredArray], Instants]:
        """Give the versions of the gauges that check one, and the starts of its days."""
        gauges = self._watchlist.gauges
        neighbours = [self._gauge(gauges[n].source, first_day) for n in gauges[label].neighbours]
        return [n.versions for n in neighbours], gauges[label].calendar.starts_s(
            first_day, last_day
        )

    def _make_room(self) -> None:
        count = sum(len(forms[None].versions) for forms in self._kept.values())
        while count > _READINGS_KEPT and len(self._kept) > _FEWEST_KEPT:
            count -= len(self._kept.pop(next(iter(self._kept)))[None].versions)
