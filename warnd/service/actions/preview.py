"""What readings would do if they were entered, worked out by the code that the service uses."""

from typing import NamedTuple

import numpy as np

from warnd.core.languages import N_
from warnd.core.levels import Level
from warnd.core.readings import Readings, ends_s
from warnd.core.times import date_of
from warnd.core.units import UM_PER_MM
from warnd.engine.series import rain_arrays
from warnd.engine.series.provisional import revise_entries
from warnd.engine.series.record import SourceRecord
from warnd.service.actions.gauges import StoredGauge
from warnd.service.actions.officer import Officer
from warnd.service.sites.assessment import PreviousCycle, evaluate_sites
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.watchlist import RainSource, WatchedSite
from warnd.store.decisions import find_state
from warnd.store.readings import last_arrival

MOST_SITES_SHOWN = 20


class DayChange(NamedTuple):
    """A day's rain in words, before and after an entry."""

    period: str
    before: str
    after: str


def day_rows(gauge: StoredGauge, new: Readings, now_s: int) -> list[DayChange]:
    """Compare the gauge's total of each day that new readings touch, without and with them."""
    calendar = gauge.calendar
    first_day = calendar.day_at(new["start_s"].min())
    stored = gauge.readings[ends_s(gauge.readings) > calendar.start_s(first_day - 1)]
    before = gauge.days(stored, first_day, now_s)
    after = gauge.days(np.concatenate([stored, new], dtype=new.dtype), first_day, now_s)
    starts_s = calendar.starts_s(first_day, first_day + len(after) - 1)
    touched = np.zeros(len(after), bool)
    firsts = np.searchsorted(starts_s, new["start_s"], "right") - 1
    for first, stop in set(zip(firsts, np.searchsorted(starts_s, ends_s(new)), strict=True)):
        touched[first:stop] = True
    return [
        DayChange(str(date_of(first_day + day)), day_rain(before[day]), day_rain(after[day]))
        for day in np.flatnonzero(touched).tolist()
    ]


def day_rain(day: np.void) -> str:
    """Word one day's rain, as in "12.5 mm, part of the day"."""
    if day["covered_s"] == 0:
        return N_("missing") if day["due_s"] else N_("none yet")
    flags = day["flags"]
    remarks = {
        N_("part of the day"): not flags & rain_arrays.OBSERVED,
        N_("in a multi-day total"): flags & rain_arrays.MULTI_DAY,
        N_("doubtful"): flags & rain_arrays.DOUBTFUL,
    }
    amount = N_("%(n)s mm", n=f"{day['rain_um'] / UM_PER_MM:g}")
    return ", ".join([amount, *filter(remarks.get, remarks)])


def level_effects(officer: Officer, gauge_name: str, new: Readings) -> list[str]:
    """Say, for each site that uses a gauge, what new readings would do to its level."""
    sites = [site for site in officer.watchlist.sites.values() if gauge_name in site.settings.rain]
    as_it_is = SiteRecords(officer.store, officer.watchlist)
    as_proposed = _RecordsWithEntry(officer, gauge_name, new)
    effects = []
    for site in sites[:MOST_SITES_SHOWN]:
        state = find_state(officer.store, site.id)
        levels = {site.id: Level(state.rule_level)} if state else {}
        known = PreviousCycle(officer.now_s, last_arrival(officer.store), levels)
        before, after = (
            evaluate_sites(records, [site], officer.now_s, known)[0].level
            for records in (as_it_is, as_proposed)
        )
        if before == after:
            effect = N_(
                "%(site)s: the rules would still give %(level)s.", site=site.name, level=after
            )
        else:
            effect = N_(
                "%(site)s: the rules would go from %(previous)s to %(level)s.",
                site=site.name,
                previous=before,
                level=after,
            )
        effects.append(effect)
    if len(sites) > MOST_SITES_SHOWN:
        more = len(sites) - MOST_SITES_SHOWN
        effects.append(N_("%(count)s more sites use this gauge.", count=f"{more:,}"))
    return effects


class _RecordsWithEntry(SiteRecords):
    """The records, had some readings of a gauge just arrived."""

    def __init__(self, officer: Officer, gauge_name: str, new: Readings) -> None:
        super().__init__(officer.store, officer.watchlist)
        self.gauge_name, self.new = gauge_name, revise_entries(new)

    def source(self, spec: RainSource, site: WatchedSite, first_day: int) -> SourceRecord:
        source = super().source(spec, site, first_day)
        if spec.stored_as != self.gauge_name:
            return source
        return source._replace(
            readings=np.concatenate([source.readings, self.new], dtype=self.new.dtype),
            known_s=np.concatenate([source.known_s, self.new["arrived_s"]]),
        )
