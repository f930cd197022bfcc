"""Evaluate every site through a past period, under one choice of rules."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, groupby, islice
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from warnd.alerts.audience import Audience
from warnd.analysis.records import PastRecords
from warnd.analysis.replay.history import (
    Episodes,
    PlaceHistory,
    add_hindsight,
    in_period,
    site_history,
    zone_history,
)
from warnd.analysis.replay.period import (
    Period,
    hindsight_input,
    issued_input,
    lead_in_days,
    record_for,
)
from warnd.core.levels import Level
from warnd.core.progress import tracked
from warnd.core.workers import THIS_MACHINE, Workers
from warnd.engine.evaluate import (
    EvaluationInput,
    SiteLevels,
    evaluate,
    series_needs,
    with_site_values,
)
from warnd.engine.revisions import Values
from warnd.engine.rules.pack import Pack
from warnd.engine.rules.site_table import SiteValues
from warnd.engine.series.record import SiteRecord
from warnd.service.sites.assessment import steps_a_day
from warnd.service.sites.watchlist import WatchedSite

_STEPS_AT_ONCE = 80_000
_STEPS_WORTH_THREADS = 1_500  # with fewer, they spend longer waiting for each other than they save
# Where each site's days are wanted, no more than these wait in memory for their turn.
_SITES_WITH_DAYS = 500

Records = TypeVar("Records", bound=PastRecords)


class _SharedRecord(NamedTuple):
    """A record, and what differs among the sites that have it."""

    record: SiteRecord  # as the first of them has it
    start_day: int
    lead_in_days: int
    source_count: int
    other_values: list[SiteValues]  # each set that differs from the first site's, once


class SiteRun(NamedTuple):
    """One site's backtest, with its rain and indicators on each day of the period."""

    history: PlaceHistory
    rain_mm: Values
    indicators: dict[str, Values]  # on each day's final data


@dataclass
class Backtest(Generic[Records]):
    """What every site and zone went through under one choice of rules."""

    name: str
    records: Records
    period: Period
    audience: Audience
    sites: list[PlaceHistory] = field(default_factory=list)
    zones: list[PlaceHistory] = field(default_factory=list)
    mean_rain_mm: Values = field(default_factory=lambda: np.empty(0))
    is_record: bool = False  # it is what was issued, from the stored decisions

    def add_sites(self, runs: Iterable[SiteRun], on_site: Callable[[SiteRun], None] | None) -> None:
        """Keep each site's history, and the mean of their rain. `on_site` is handed each run."""
        total_mm, reporting = np.zeros((2, self.period.day_count))
        for run in tracked(runs, self.name, len(self.records.watchlist.sites)):
            self.sites.append(run.history)
            total_mm += np.fmax(run.rain_mm, 0)
            reporting += run.rain_mm >= 0
            if on_site:
                on_site(run)
        self.mean_rain_mm = total_mm / np.where(reporting > 0, reporting, np.nan)

    @property
    def places(self) -> list[PlaceHistory]:
        """The sites and then the zones, in the order in which the audience numbers them."""
        return self.sites + self.zones

    def episodes(self) -> tuple[NDArray[np.int64], Episodes]:
        """Gather every place's episodes at watch or above, with the number of each one's place."""
        by_place = [place.episodes(Level.WATCH) for place in self.places]
        numbers = np.arange(len(by_place)).repeat([len(own.start_s) for own in by_place])
        return numbers, Episodes(*map(np.concatenate, zip(*by_place, strict=True)))


def run_backtest(
    name: str,
    records: Records,
    period: Period,
    hindsight: bool,
    on_site: Callable[[SiteRun], None] | None = None,
    workers: Workers = THIS_MACHINE,
) -> Backtest[Records]:
    """Follow every site and zone through a period, as issued and, if asked, with hindsight too.

    `on_site` is handed each site's run in turn, as only its history is kept.
    """
    settings = records.watchlist.settings
    backtest = Backtest(name, records, period, Audience(settings))
    runs = _site_runs(records, period, hindsight, bool(on_site), workers)
    backtest.add_sites(runs, on_site)
    for zone_id, zone in settings.zones.items():
        numbers = backtest.audience.numbers
        sites = [backtest.sites[numbers[site]] for site in zone.sites]
        history = zone_history(
            zone_id, zone.name or zone_id, numbers[zone_id], sites, zone.min_sites
        )
        backtest.zones.append(history)
    return backtest


def _site_runs(
    records: PastRecords, period: Period, hindsight: bool, with_days: bool, workers: Workers
) -> Iterator[SiteRun]:
    """Give the sites' runs in order. Sites that share a record are worked out together.

    This thread loads every record, so the workers need no database, and all see it at one instant.
    """
    sites, packs = list(records.watchlist.sites.values()), records.watchlist.packs
    most_sharing = _SITES_WITH_DAYS if with_days else len(sites)
    keys = [
        ((records.record_key(site), n // most_sharing), site.pack.values_at(site.id))
        for n, site in enumerate(sites)
    ]
    sharing: dict[Hashable, dict[SiteValues, WatchedSite]] = {}
    for site, (record_key, values) in zip(sites, keys, strict=True):
        sharing.setdefault(record_key, {}).setdefault(values, site)

    steps = steps_a_day(s.step_s for site in sites for s in records.stored_for(site))
    steps *= period.day_count
    workers = replace(workers, tasks_a_thread=int(steps >= _STEPS_WORTH_THREADS))  # each is large
    groups = _load_groups(records, period, sharing.values(), max(_STEPS_AT_ONCE // steps, 1))
    results = workers.results(partial(_run_group, packs, period, hindsight, with_days), groups)
    arriving = zip(
        ((record_key, values) for record_key, own in sharing.items() for values in own),
        chain.from_iterable(results),
        strict=True,
    )
    ready, wanted = dict[Hashable, SiteRun](), Counter(keys)
    for number, (site, key) in enumerate(zip(sites, keys, strict=True)):
        while key not in ready:
            ready.update([next(arriving)])
        wanted[key] -= 1
        run = ready[key] if wanted[key] else ready.pop(key)
        yield run._replace(history=run.history.named(site.id, site.name, number))


def _load_groups(
    records: PastRecords,
    period: Period,
    sharing: Iterable[dict[SiteValues, WatchedSite]],
    most: int,
) -> Iterator[tuple[int, list[_SharedRecord]]]:
    """Load the records in groups of at most `most`, each with the number of its one pack."""
    pack_numbers = {pack: number for number, pack in enumerate(records.watchlist.packs)}
    firsts = ((n // most, next(iter(own.values())), list(own)) for n, own in enumerate(sharing))
    for (_, pack), group in groupby(firsts, key=lambda first: (first[0], first[1].pack)):
        loaded = [
            _SharedRecord(
                *record_for(records, site, period), lead_in_days(site), len(site.sources), others
            )
            for _, site, (_, *others) in group
        ]
        yield pack_numbers[pack], loaded


def _run_group(
    packs: list[Pack],
    period: Period,
    hindsight: bool,
    with_days: bool,
    numbered: tuple[int, list[_SharedRecord]],
) -> list[SiteRun]:
    """Run each record of a group, under each of its sets of site values."""
    pack, group = packs[numbered[0]], numbered[1]

    def levels_by(make_input: Callable[..., EvaluationInput]) -> Iterator[SiteLevels]:
        inputs = [make_input(one.record, one.start_day, one.lead_in_days, period) for one in group]
        for shared, site, found in zip(group, inputs, evaluate(pack, inputs), strict=True):
            yield found
            yield from (with_site_values(found, site, values) for values in shared.other_values)

    runs, issued, finals = [], levels_by(issued_input), levels_by(hindsight_input)
    for shared in group:
        rain_mm = None
        for as_issued in islice(issued, 1 + len(shared.other_values)):
            final = next(finals) if hindsight else as_issued
            history = site_history(as_issued, shared.source_count, period)
            first_day, ground_names = final.series.first_day, series_needs(pack).ground_names
            history.never_known = [n for n in ground_names if np.isnan(final.daily(n)[:-1]).all()]
            if hindsight:
                add_hindsight(history, final, period)
            if rain_mm is None:
                rain_mm = in_period(final.series.rain_mm, first_day, period)
            names = pack.names if hindsight and with_days else ()
            indicators = {name: in_period(final.daily(name), first_day, period) for name in names}
            runs.append(SiteRun(history, rain_mm, indicators))
    return runs
