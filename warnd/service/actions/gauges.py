"""A gauge as an officer meets it: its name, its days, and the readings that now count."""

from typing import NamedTuple

import numpy as np

from warnd.config.fields import suggest
from warnd.config.places import GaugeSettings
from warnd.core.calendar import Calendar
from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.readings import READING, Readings
from warnd.core.text import folded
from warnd.core.units import DAY_S, SHORTEST_DAY_S
from warnd.engine.series import rain_arrays
from warnd.engine.series.availability import uncleared
from warnd.engine.series.provisional import revise_entries
from warnd.engine.series.record import SeriesNeeds, SiteRecord, SourceRecord, TimeSpan, build_series
from warnd.service.sites.watchlist import Watchlist, gauge_feed_name
from warnd.store import packed
from warnd.store.database import Store
from warnd.store.readings import find_source


class StoredGauge(NamedTuple):
    """A gauge of the settings, with its stored readings."""

    name: str
    settings: GaugeSettings
    feed: str
    calendar: Calendar
    step_s: int
    readings: Readings  # in order of arrival, without those that an undoing has cleared

    @property
    def is_daily(self) -> bool:
        """Whether it is read no more than once a day."""
        return self.step_s >= SHORTEST_DAY_S

    def days(self, readings: Readings, first_day: int, until_s: int) -> rain_arrays.StructuredArray:
        """Add up some readings by day, as for a site with no other source."""
        readings = revise_entries(readings)
        source = SourceRecord(
            self.name, readings, np.full(len(readings), until_s), self.step_s, 0, 0
        )
        span = TimeSpan(first_day, until_s, until_s)
        return build_series(SiteRecord(self.calendar, [source]), span, SeriesNeeds()).days


def correctable_gauges(watchlist: Watchlist) -> list[str]:
    """List the names of the gauges from which any site takes rain."""
    sources = (source for site in watchlist.sites.values() for source in site.sources)
    return sorted({source.label for source in sources if source.is_gauge})


def find_gauge(store: Store, watchlist: Watchlist, name: str) -> StoredGauge:
    """Load the gauge that an officer names, or raise InputError with a suggestion."""
    settings, known = watchlist.settings, correctable_gauges(watchlist)
    if name not in known:
        name = next((gauge for gauge in known if folded(gauge) == folded(name)), name)
    if name not in known:
        own = settings.sites[name].rain if name in settings.sites else ()
        hint = suggest(next((gauge for gauge in own if gauge in known), name), known).strip()
        cure = hint or "Give a name from a site's rain."
        raise InputError(
            settings.path, N_('no site takes rain from a gauge "%(name)s"', name=name), cure
        )
    gauge_id = name.partition("/")[0]
    gauge, stored = settings.gauges[gauge_id], find_source(store, name)
    readings = packed.load(store, stored.id) if stored else np.empty(0, READING)
    return StoredGauge(
        name,
        gauge,
        gauge_feed_name(gauge_id, settings),
        Calendar(gauge.timezone or settings.timezone, gauge.day_offset_s),
        stored.step_s if stored else gauge.step or DAY_S,
        readings[uncleared(readings)],
    )
