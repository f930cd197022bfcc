"""Where replay, calibration and the thresholds study get their rain: the store, or a table."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, Protocol

from warnd.config.loading import LoadedSettings
from warnd.core.readings import Quality, Readings, ends_s, usual_length_s
from warnd.core.times import wall_clock
from warnd.core.units import DAY_S
from warnd.engine.revisions import Revisions
from warnd.engine.rules.expressions import Truth
from warnd.engine.series.availability import as_arrived, with_hindsight
from warnd.engine.series.rain_arrays import FALLBACK, OBSERVED, OBSERVED_SHARE
from warnd.engine.series.record import (
    Series,
    SeriesNeeds,
    SiteRecord,
    SourceRecord,
    TimeSpan,
    build_series,
)
from warnd.ingest.feeds.gauges.future_rows import unmeasured
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.watchlist import WatchedSite, Watchlist
from warnd.store.actions import Action, valid_actions
from warnd.store.database import Store
from warnd.store.readings import StoredSource


class PastRecords(Protocol):
    """The past of a watchlist's sites. `SiteRecords` and `TableRecords` both provide it."""

    watchlist: Watchlist

    def stored_for(self, site: WatchedSite) -> Sequence[StoredSource | SourceRecord]:
        """List those of a site's sources that have readings."""

    def extent_s(self, site: WatchedSite) -> tuple[int, int] | None:
        """Give the instants at which a site's readings begin and end; None if it has none."""

    def record(self, site: WatchedSite, first_day: int, last_day: int) -> SiteRecord:
        """Give a site's readings for these days, each with the instant when it became known."""

    def record_key(self, site: WatchedSite) -> Hashable:
        """Give a key that sites share only if their pack and record do, its site values aside."""


class RecordArchive(NamedTuple):
    """All that is known of the past, whichever rules are tried on it."""

    records: Callable[[Watchlist], PastRecords]
    recorded_landslides: Sequence[Action] = ()  # officers' entries
    sites_are_named: bool = True  # if not, there is one, which speaks for every landslide


@contextmanager
def open_archive(settings: LoadedSettings) -> Iterator[RecordArchive]:
    """Open the store for reading only, as it stands at one instant."""
    with Store(settings.state_dir, read_only=True) as store, store.transaction(writing=False):
        yield RecordArchive(partial(SiteRecords, store), valid_actions(store, "landslide"))


class TableRecords:
    """Records from readings in memory, for sites that have one gauge each.

    Each reading is known from when it fell due, as is history that `warnd ingest` has stored.
    """

    def __init__(self, readings_by_site: Mapping[str, Readings], watchlist: Watchlist) -> None:
        self.watchlist, self._now_s = watchlist, wall_clock()
        self._sources = {
            site.id: self._source(site, readings_by_site[site.id])
            for site in watchlist.sites.values()
        }

    def _source(self, site: WatchedSite, readings: Readings) -> SourceRecord:
        blank = readings["quality"] == Quality.MISSING
        readings = readings[~(blank | unmeasured(readings, self._now_s, self._now_s))]
        readings["arrived_s"], readings["imported"] = self._now_s, True
        [gauge], step_s = site.sources, usual_length_s(readings)
        delay_s, stale_after_s = gauge.patience_s(step_s)
        known_s = as_arrived(readings, delay_s)
        return SourceRecord(gauge.label, readings, known_s, step_s, delay_s, stale_after_s)

    def stored_for(self, site: WatchedSite) -> list[SourceRecord]:
        """List the site's gauge, if it has readings."""
        source = self._sources[site.id]
        return [source] if len(source.readings) else []

    def extent_s(self, site: WatchedSite) -> tuple[int, int] | None:
        """Give the instants at which a site's readings begin and end; None if it has none."""
        if not len(readings := self._sources[site.id].readings):
            return None
        return int(readings["start_s"].min()), min(int(ends_s(readings).max()), self._now_s)

    def record(self, site: WatchedSite, first_day: int, last_day: int) -> SiteRecord:
        """Give a site's readings from the day before `first_day` on, as the store does."""
        source, since_s = self._sources[site.id], site.calendar.start_s(first_day) - DAY_S
        recent = source.only(ends_s(source.readings) > since_s)
        return SiteRecord(site.calendar, [recent], [site.pack.values_at(site.id)])

    def record_key(self, site: WatchedSite) -> Hashable:
        """Give the site's id, as no other site has its gauge."""
        return site.id


class FinalDays(NamedTuple):
    """A site's days as they finally stood. Each array has one value a day."""

    revisions: Revisions  # a gap counts as dry
    observed: Truth
    from_fallback: Truth


def final_steps(record: SiteRecord, first_day: int, last_day: int, needs: SeriesNeeds) -> Series:
    """Lay a record out as the service does, with all its corrections: one revision a step."""
    last_s = record.calendar.start_s(last_day + 1) - 1
    span = TimeSpan(first_day, last_s, last_s, hindsight=True)
    return build_series(with_hindsight(record, first_day, last_day), span, needs)


def fallback_days(record: SiteRecord, series: Series) -> Truth:
    """Tell on which days a fallback stood in. The gauges that make up "nearby" are one source."""
    nearby = record.sources[0].km is not None
    fallbacks = sum(1 << n for n, s in enumerate(record.sources) if n and not (nearby and s.weight))
    return (series.days["flags"] & FALLBACK > 0) & (series.days["sources"] & fallbacks > 0)


def final_days(record: SiteRecord, first_day: int, last_day: int, needs: SeriesNeeds) -> FinalDays:
    """Add up a record by day, with all its corrections, even if it has sub-daily rain."""
    series = final_steps(record, first_day, last_day, needs._replace(hold_hours=None))
    observed = series.days["flags"] & OBSERVED > 0
    # The span stops a second short of the last day's end, too soon for that day to be flagged.
    observed[-1] = series.days["covered_s"][-1] >= OBSERVED_SHARE * DAY_S
    return FinalDays(series.raising, observed, fallback_days(record, series))
