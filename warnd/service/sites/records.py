"""Each site's record, drawn from the store."""

from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from warnd.core.readings import READING, Readings, ends_s, usable
from warnd.core.times import LONG_AGO_S
from warnd.core.units import DAY_S
from warnd.engine.ground import GroundConditions
from warnd.engine.indicators.shaking import Shaking
from warnd.engine.indicators.susceptibility import Susceptibility
from warnd.engine.series import scaling
from warnd.engine.series.availability import as_arrived, as_written, without_misread_history
from warnd.engine.series.former_sources import inherit
from warnd.engine.series.provisional import revise_entries
from warnd.engine.series.record import SiteRecord, SourceRecord
from warnd.ingest.feeds import cells
from warnd.service.sites.network import GaugeNetwork, LoadedGauges
from warnd.service.sites.source_changes import SourceChange, SourceChanges
from warnd.service.sites.watchlist import RainSource, WatchedSite, Watchlist
from warnd.store import packed
from warnd.store.database import Store
from warnd.store.earthquakes import last_revision, shocks_at
from warnd.store.feeds import proven_dates_s, receipts_of
from warnd.store.forecasts import StoredIssue, last_forecast
from warnd.store.readings import StoredSource, all_sources

Kept = TypeVar("Kept")

REACH = "reach"  # the background job whose receipts are a sentence for each site
_REACH_NOT_YET = "How far debris could travel has not been worked out yet."


class CycleCache:
    """Results that are slow to work out, each kept until what it was made from changes."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[Hashable, Any]] = {}

    def get(self, key: Hashable, version: Hashable, make: Callable[[], Kept]) -> Kept:
        """Return what is kept under a key, making it anew if its version has changed."""
        if key not in self._kept or self._kept[key][0] != version:
            self._kept[key] = version, make()
        return self._kept[key][1]


class SiteRecords:
    """Builds each site's record and ground conditions from the stored readings.

    Reads one view of the store, so make it inside a transaction if others are writing.
    """

    def __init__(self, store: Store, watchlist: Watchlist, memo: CycleCache | None = None) -> None:
        self.store, self.watchlist, self.memo = store, watchlist, memo
        self.stored = all_sources(store)
        self.survey = watchlist.survey  # a cycle puts here only what is ready
        self.faults: dict[str, str] = {}  # why a site could not be scored
        self._wet_until_s: dict[int, int] = {}  # by source, in the readings last loaded
        self._last_loaded = packed.Unpacked([])
        self._loaded_gauges: LoadedGauges = {}
        self._last_arrival: int | None = None
        self._changes = self.remembered("changes", None, lambda: SourceChanges(watchlist))
        self._changes.refresh(store)

    def up_to(self, arrival: int) -> Self:
        """Give the same records, without the readings that were stored after an arrival."""
        earlier = copy(self)
        earlier._last_arrival = arrival
        earlier.memo, earlier._loaded_gauges, earlier._wet_until_s = None, {}, {}
        return earlier

    @property
    def network(self) -> GaugeNetwork:
        """The gauges that have a position. Keeping it would keep them in memory after a cycle."""
        return GaugeNetwork(self.watchlist, self.stored, self._gauge, self._loaded_gauges)

    def changes(self, site: WatchedSite, first_day: int) -> list[SourceChange]:
        """List the changes of a site's sources from a day on, oldest first."""
        return self._changes.since(self.store, site.id, first_day * DAY_S - DAY_S)

    def former_sources(self, site: WatchedSite) -> list[RainSource]:
        """List the sources that a site had under earlier settings."""
        return [source for change in self.changes(site, 0) for source in change.former.sources]

    def shared_inputs(self) -> object:
        """Give a value that changes with anything that is read here, other than stored sources."""
        surveyed = self.survey.susceptibility, self.survey.consequence
        newest = self.last_forecast.id, last_revision(self.store)
        return self._changes.replaced_s, surveyed, newest, self._reaches, self._proven_dates_s

    def stored_for(self, site: WatchedSite) -> list[StoredSource]:
        """List those of a site's sources that have stored readings."""
        return [self.stored[s.stored_as] for s in site.sources if s.stored_as in self.stored]

    def extent_s(self, site: WatchedSite) -> tuple[int, int] | None:
        """Return when a site's readings begin and end, counting those of its former sources."""
        extents = [(s.first_start_s, s.reached_s) for s in self.stored_for(site)]
        for former, at_s in self.changes(site, 0):
            for s in self.stored_for(replace(site, sources=former.sources)):
                extents.append((s.first_start_s, min(s.reached_s, at_s or s.reached_s)))
        if not extents:
            return None
        return min(start_s for start_s, _ in extents), max(end_s for _, end_s in extents)

    def first_starts_s(self) -> dict[str, int]:
        """Return when the readings of each site that has any begin, by its id."""
        sites = self.watchlist.sites.values()
        return {site.id: extent[0] for site in sites if (extent := self.extent_s(site))}

    def record(
        self, site: WatchedSite, first_day: int, last_day: int, followed_from_s: int = LONG_AGO_S
    ) -> SiteRecord:
        """Build a site's record over some days, each reading known as it really arrived.

        It need not tell what was known before `followed_from_s`, which spares much interpolation.
        """
        record = self._own_record(site, first_day, last_day, followed_from_s)
        for former, at_s in self.changes(site, first_day):
            earlier = replace(site, sources=former.sources)
            if reached_s := [stored.reached_s for stored in self.stored_for(earlier)]:
                # A change that no cycle has yet seen dates from today, as it will at the next.
                changed_s = at_s or max(*reached_s, site.calendar.start_s(last_day))
                until_s = min(changed_s, site.calendar.start_s(last_day + 2))
                if until_s >= site.calendar.start_s(first_day):
                    past = self._own_record(earlier, first_day, last_day, followed_from_s)
                    days_felt = site.pack.rain_lookback_days + record.rolls
                    record = inherit(record, past, first_day, until_s, days_felt)
        return record._replace(grounds=self.grounds(site))

    def _own_record(
        self, site: WatchedSite, first_day: int, last_day: int, followed_from_s: int
    ) -> SiteRecord:
        nearby, sources = self.network.sources(site, first_day, last_day, followed_from_s), []
        for index, spec in enumerate(site.sources):
            if spec.is_gauge:
                source = nearby[spec] if spec.weight else self._gauge(spec, site, first_day)
            else:
                source = self.source(spec, site, first_day)
                if index > 0:
                    source = self.fit(site, spec, first_day, last_day).applied(
                        source, site.calendar
                    )
            sources.append(source)
        return SiteRecord(site.calendar, sources)

    def _gauge(self, spec: RainSource, site: WatchedSite, first_day: int) -> SourceRecord:
        source = self.source(spec, site, first_day)
        dated = as_written(source.readings, self._written_s, self._proven_dates_s)
        return source._replace(readings=dated)

    def _written_s(self, arrivals: NDArray[np.int32]) -> NDArray[np.float64]:
        """When the files of the readings last loaded were written. A preview's entry has none."""
        origins = self._last_loaded.origins
        dates_s = dict(zip(origins.arrival.tolist(), origins.written_s.tolist(), strict=True))
        return np.array([dates_s.get(arrival, np.nan) for arrival in arrivals.tolist()])

    @cached_property
    def _proven_dates_s(self) -> list[int]:
        return proven_dates_s(self.store)

    def source(self, spec: RainSource, site: WatchedSite, first_day: int) -> SourceRecord:
        """Load one source's readings from a day on, with when each was known."""
        stored = self.stored.get(spec.stored_as)
        # A daily value may end up to a day before the site day that it counts on does.
        since_s = int(site.calendar.starts_s(first_day, first_day)[0]) - DAY_S
        readings = self.readings(stored, since_s) if stored else np.empty(0, READING)
        readings = revise_entries(without_misread_history(readings))
        step_s = stored.step_s if stored else DAY_S
        delay_s, stale_after_s = spec.patience_s(step_s)
        known_s = as_arrived(readings, delay_s)
        return SourceRecord(
            spec.label, readings, known_s, step_s, delay_s, stale_after_s, spec.is_gauge
        )

    def readings(self, stored: StoredSource, since_s: int = LONG_AGO_S) -> Readings:
        """Load a source's stored readings from an instant on, in order of arrival."""
        self._last_loaded = packed.unpack(self.store, stored.id, since_s)
        readings = self._last_loaded.readings
        if self._last_arrival is not None:
            readings = readings[readings["arrival"] <= self._last_arrival]
        wet = usable(readings) & (readings["value"] != 0)
        self._wet_until_s[stored.id] = int(ends_s(readings).compress(wet).max(initial=LONG_AGO_S))
        return readings

    def rained_since(self, stored: StoredSource, since_s: int) -> bool:
        """Whether a source has had rain since an instant. What is already loaded often tells."""
        if self._wet_until_s.get(stored.id, LONG_AGO_S) <= since_s:
            self.readings(stored, since_s)
        return self._wet_until_s[stored.id] > since_s

    def fit(
        self, site: WatchedSite, spec: RainSource, first_day: int, today: int
    ) -> scaling.ScaleFit:
        """Fit the factors that scale a fallback's rain to that of the site's best source."""
        pair = (site.sources[0], spec)

        def make() -> scaling.ScaleFit:
            first, other = (self.source(s, site, first_day - scaling.MEMORY_DAYS) for s in pair)
            return scaling.fit_scale(first, other, site.calendar, first_day, today)

        imports = tuple(stored.last_import for stored in self.stored_for(site))
        return self.remembered((site.id, pair), (first_day, today, imports), make)

    @cached_property
    def last_forecast(self) -> StoredIssue:
        """The ensemble, or the dated forecast, that was stored last."""
        return last_forecast(self.store)

    def grounds(self, site: WatchedSite) -> list[GroundConditions]:
        """Load the ground conditions that a site's pack uses."""
        wants_soil = "soil moisture" in site.pack.needs
        grounds = [soil] if wants_soil and (soil := self.soil(site)) else []
        if "earthquakes" in site.pack.needs:
            grounds.append(Shaking(shocks_at(self.store, site.id)))
        # A level, unlike a remark, must wait for the whole survey.
        wants_map, survey = "susceptibility" in site.pack.needs, self.watchlist.survey
        if wants_map and (mapped := survey.susceptibility.get(site.id)):
            grounds.append(mapped)
        if site.pack.site_table:
            grounds.append(site.pack.values_at(site.id))
        return grounds

    def record_key(self, site: WatchedSite) -> Hashable:
        """Give a key that sites share only if their pack and record do, its site values aside."""
        needs = site.pack.needs
        return (
            (site.pack, site.calendar, site.sources, *self.changes(site, 0)),
            "soil moisture" in needs and tuple(self.soil_sources(site).values()),
            bool(needs & {"earthquakes", "susceptibility"}) and site.id,
        )

    def susceptibility(self, site: WatchedSite) -> Susceptibility | None:
        """Look up a site on the susceptibility map, if there is one that covers it."""
        return self.survey.susceptibility.get(site.id)

    def soil_sources(self, site: WatchedSite) -> dict[str, str]:
        """Name the stored source of each layer of a site's soil moisture."""
        smap = self.watchlist.settings.feeds.smap
        return cells.soil_sources(smap, *site.point) if smap and site.point else {}

    def soil(self, site: WatchedSite) -> GroundConditions | None:
        """Load the soil moisture of a site's cell, if SMAP is on and the site has a position."""
        smap, sources = self.watchlist.settings.feeds.smap, self.soil_sources(site)
        if not (smap and sources):
            return None
        layers = {layer: self.stored[n] for layer, n in sources.items() if n in self.stored}

        def make() -> GroundConditions:
            from warnd.engine.indicators.soil import SoilConditions

            readings = {layer: self.readings(s) for layer, s in layers.items()}
            known = {layer: (r, as_arrived(r, smap.delay)) for layer, r in readings.items()}
            return SoilConditions(known, smap.stale_after)

        version = tuple(stored.last_arrival for stored in layers.values())
        return self.remembered(tuple(sources.values()), version, make)

    def reach_remarks(self, site: WatchedSite) -> list[str]:
        """Return the stored sentence on how far a site's debris could travel, if it has a reach."""
        return [self._reaches.get(site.id, _REACH_NOT_YET)] if site.settings.reach else []

    @cached_property
    def _reaches(self) -> dict[str, str]:
        """The stored sentence on each site's reach, by its id."""
        return receipts_of(self.store, REACH)

    def remembered(self, key: Hashable, version: Hashable, make: Callable[[], Kept]) -> Kept:
        """Return what `make` gives, kept from cycle to cycle for as long as `version` stays."""
        return self.memo.get(key, version, make) if self.memo else make()
