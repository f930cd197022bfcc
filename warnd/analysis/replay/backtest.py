"""Evaluate every site through a past period, under one choice of rules."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import groupby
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
from warnd.analysis.replay.period import Period, hindsight_input, issued_input, record_for
from warnd.core.levels import Level
from warnd.core.progress import tracked
from warnd.engine.evaluate import EvaluationInput, SiteLevels, evaluate, series_needs
from warnd.engine.revisions import Values
from warnd.engine.series.record import SiteRecord
from warnd.service.sites.assessment import steps_a_day
from warnd.service.sites.watchlist import WatchedSite

_STEPS_AT_ONCE = 20_000
_STEPS_WORTH_THREADS = 1_500  # with fewer, they spend longer waiting for each other than they save

Records = TypeVar("Records", bound=PastRecords)


class _LoadedSite(NamedTuple):
    number: int
    site: WatchedSite
    record: SiteRecord
    day: int  # from which it is followed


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
) -> Backtest[Records]:
    """Follow every site and zone through a period, as issued and, if asked, with hindsight too.

    `on_site` is handed each site's run in turn, as only its history is kept.
    """
    settings = records.watchlist.settings
    backtest = Backtest(name, records, period, Audience(settings))
    backtest.add_sites(_site_runs(records, period, hindsight), on_site)
    for zone_id, zone in settings.zones.items():
        numbers = backtest.audience.numbers
        sites = [backtest.sites[numbers[site]] for site in zone.sites]
        history = zone_history(
            zone_id, zone.name or zone_id, numbers[zone_id], sites, zone.min_sites
        )
        backtest.zones.append(history)
    return backtest


def _site_runs(records: PastRecords, period: Period, hindsight: bool) -> Iterator[SiteRun]:
    """Run the sites in order. This thread loads a few groups ahead, while others evaluate."""
    all_sites = records.watchlist.sites.values()
    steps = steps_a_day(s.step_s for site in all_sites for s in records.stored_for(site))
    steps *= period.day_count
    threads, most = os.cpu_count() or 1, max(_STEPS_AT_ONCE // steps, 1)
    numbered = enumerate(records.watchlist.sites.values())
    ahead: deque[Future[list[SiteRun]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for _, sites in groupby(numbered, key=lambda pair: (pair[1].pack, pair[0] // most)):
            group = [_LoadedSite(n, site, *record_for(records, site, period)) for n, site in sites]
            if steps < _STEPS_WORTH_THREADS:
                yield from _run_sites(group, period, hindsight)
                continue
            ahead.append(pool.submit(_run_sites, group, period, hindsight))
            if len(ahead) > 2 * threads:
                yield from ahead.popleft().result()
        while ahead:
            yield from ahead.popleft().result()


def _run_sites(group: list[_LoadedSite], period: Period, hindsight: bool) -> list[SiteRun]:
    def levels_by(make_input: Callable[..., EvaluationInput]) -> list[SiteLevels]:
        return evaluate(pack, [make_input(s.site, s.record, s.day, period) for s in group])

    pack, runs = group[0].site.pack, []
    ground_names = series_needs(pack).ground_names
    issued = levels_by(issued_input)
    finals = levels_by(hindsight_input) if hindsight else issued
    for (number, site, _, _), as_issued, final in zip(group, issued, finals, strict=True):
        history, indicators = site_history(site, number, as_issued, period), {}
        first_day = final.series.first_day
        history.never_known = [n for n in ground_names if np.isnan(final.daily(n)[:-1]).all()]
        if hindsight:
            add_hindsight(history, final, period)
            indicators = {n: in_period(final.daily(n), first_day, period) for n in pack.names}
        runs.append(
            SiteRun(history, in_period(final.series.rain_mm, first_day, period), indicators)
        )
    return runs
