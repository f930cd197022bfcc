"""What is wrong with the sites' sources: silence, a record too short, a gauge that reads zero.

These stand in `status`, the digest and the console's Health until they are mended.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from warnd.alerts.report import PlaceReport
from warnd.core import times
from warnd.core.languages import N_
from warnd.core.levels import DataState
from warnd.core.text import first_few
from warnd.core.units import UM_PER_MM, YEAR_DAYS
from warnd.engine.series.rain_arrays import OBSERVED
from warnd.engine.series.record import SeriesNeeds, SiteRecord, TimeSpan, build_series
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.validation import uncalibrated, unzoned
from warnd.service.sites.watchlist import RainSource, WatchedSite, Watchlist
from warnd.store.feeds import open_problems

SOURCES = "sources"  # the feed name under which these are listed

DRY_SPELL_DAYS = 30  # of nothing but zeros, where the same dates were wet in earlier years
LONG_DRY_SPELL_DAYS = 60  # where there are no earlier years to go by
WET_SEASON_MM = 50
BLOCKED_CURE = N_("It may be blocked, and would then hide a storm. Inspect it.")
_YEARS_COMPARED = 2


class _Flaws(NamedTuple):
    """What is wrong with one site's sources."""

    silent: tuple[tuple[RainSource, int | None], ...] = ()  # each, and when it last reported
    is_blind: bool = False
    short_from_s: int | None = None  # when its readings begin, if its rules look further back
    others: tuple[tuple[str, str], ...] = ()  # subjects and texts


class SourceProblems:
    """The problems of one watchlist's sources, kept from cycle to cycle."""

    def __init__(self, watchlist: Watchlist) -> None:
        self.watchlist = watchlist
        self._of_settings = {**dict(uncalibrated(watchlist)), **dict(unzoned(watchlist.settings))}
        self._flaws: dict[str, _Flaws | None] = dict.fromkeys(watchlist.sites)
        self._texts: dict[str, str] = {}

    def update(
        self,
        records: SiteRecords,
        reports: Iterable[PlaceReport],
        now_s: int,
        catching_up: Collection[object],
    ) -> dict[str, str]:
        """Take some sites' new reports, and return the text of every problem, by its subject.

        `catching_up` are feeds yet to be pulled.
        """
        listed = {p.subject for p in open_problems(records.store)} if catching_up else set()
        changed = False
        for report in reports:
            site = self.watchlist.sites[report.id]
            unknown = {
                source
                for source in site.sources
                if source.feed in catching_up and f"source {source.label}" not in listed
            }
            flaws = _flaws_of(records, site, report, unknown, now_s)
            changed |= flaws != self._flaws[site.id]
            self._flaws[site.id] = flaws
        if changed:
            flawed = {site: flaws for site, flaws in self._flaws.items() if flaws}
            starts_s = {s: f.short_from_s for s, f in flawed.items() if f.short_from_s is not None}
            self._texts = {
                **dict(_silent_sources(self.watchlist, flawed)),
                **dict(short_records(self.watchlist, starts_s, now_s)),
                **dict(problem for flaws in flawed.values() for problem in flaws.others),
            }
        return self._texts | self._of_settings


def _flaws_of(
    records: SiteRecords,
    site: WatchedSite,
    report: PlaceReport,
    unknown: Collection[RainSource],
    now_s: int,
) -> _Flaws | None:
    """Find a site's flaws, if it has any. Sources that are `unknown` do not count as silent."""
    silent, others = [], list(_gauges_at_zero(records, site, report, now_s))
    for source, its_report in zip(site.sources, report.sources, strict=False):
        if its_report.overdue and source not in unknown and site.id not in records.faults:
            stored = records.stored.get(source.stored_as)
            silent.append((source, stored.reached_s if stored else None))
    if site.id in records.faults:
        others.append((f"site {site.id}", records.faults[site.id]))
    extent_s = records.extent_s(site)
    short_from_s = extent_s[0] if extent_s and _is_short(site, extent_s[0], now_s) else None
    is_blind = bool(silent) and report.data == str(DataState.BLIND)
    flaws = _Flaws(tuple(silent), is_blind, short_from_s, tuple(others))
    return flaws if flaws != _Flaws() else None


def _is_short(site: WatchedSite, start_s: int, now_s: int) -> bool:
    first_needed = site.calendar.day_at(now_s) - site.pack.rain_lookback_days
    return site.calendar.day_at(start_s) > first_needed


def short_records(
    watchlist: Watchlist, first_starts_s: Mapping[str, int], now_s: int
) -> Iterator[tuple[str, str]]:
    """Yield a problem for the sites whose rules look back to days that no source has.

    `first_starts_s` says when each site's readings begin.
    """
    by_first_source: dict[str, list[tuple[WatchedSite, int]]] = defaultdict(list)
    for site_id, start_s in first_starts_s.items():
        site = watchlist.sites[site_id]
        if _is_short(site, start_s, now_s):
            by_first_source[site.sources[0].label].append((site, start_s))
    for label, short in by_first_source.items():
        site, start_s = max(short, key=lambda pair: pair[1])
        days, begins = site.pack.rain_lookback_days + 1, site.calendar.day_at(start_s)
        problem = N_(
            "it begins on %(date)s, but the rules of %(sites)s use %(count)s days of rain. "
            "The days before it are missing and count as dry, so a warning may come late. Add "
            'older files; or add "imerg" or "open_meteo" to the site\'s rain, and run '
            '"%(command)s".',
            date=times.date_of(begins),
            sites=_named([site for site, _ in short]),
            count=days,
            command=f"warnd ingest --from {times.date_of(begins - days)}",
        )
        yield N_("the record of %(source)s", source=label), problem


def _silent_sources(
    watchlist: Watchlist, flawed: Mapping[str, _Flaws]
) -> Iterator[tuple[str, str]]:
    silent: dict[str, list[tuple[WatchedSite, RainSource, int | None]]] = defaultdict(list)
    for site_id, flaws in flawed.items():
        for source, reached_s in flaws.silent:
            silent[source.label].append((watchlist.sites[site_id], source, reached_s))
    for label, users in silent.items():
        cause = N_("it has given no reading yet")
        if all_reached_s := [reached_s for *_, reached_s in users if reached_s is not None]:
            since = times.stamp(min(all_reached_s), watchlist.settings.timezone)
            cause = N_("it has been silent since %(time)s", time=since)
        blind = [site for site, *_ in users if flawed[site.id].is_blind]
        covered = [site for site, *_ in users if not flawed[site.id].is_blind]
        effects = {N_("Blind: %(sites)s."): blind, N_("On other sources: %(sites)s."): covered}
        listed = "".join(
            f" {how}" % {"sites": _named(some)} for how, some in effects.items() if some
        )
        cure = (
            N_("Check the gauge and its link.") if users[0][1].is_gauge else N_("Check its feed.")
        )
        yield f"source {label}", f"{cause}.{listed} {cure}"


def _gauges_at_zero(
    records: SiteRecords, site: WatchedSite, report: PlaceReport, now_s: int
) -> Iterator[tuple[str, str]]:
    """Yield a problem if the zeros of a site's gauge are hard to believe.

    A gauge is checked against the site's other sources, or else against its own past.
    """
    live = [s for s, r in zip(site.sources, report.sources, strict=False) if not r.overdue]
    if len(live) == 1:
        if doubt := doubtful_dry_spell(records, site, live[0], now_s):
            yield f"gauge {live[0].label}", f"{doubt}. {BLOCKED_CURE}"
    elif report.passed_over and not site.sources[0].weight:  # see `gauge_states` for those
        first, last = report.passed_over[0][0], report.passed_over[-1][1]
        cause = N_("one read nothing from %(first)s to %(last)s, while other sources were wet")
        cause %= {"first": first, "last": last}
        yield N_("the gauges of %(site)s", site=site.name), f"{cause}. {BLOCKED_CURE}"


def doubtful_dry_spell(
    records: SiteRecords, site: WatchedSite, gauge: RainSource, now_s: int
) -> str:
    """Say why a gauge's latest run of zeros is hard to believe; blank if it is not."""
    stored, today = records.stored.get(gauge.stored_as), site.calendar.day_at(now_s)
    if stored is None or not gauge.is_gauge:
        return ""

    def rained_lately(days: int) -> bool:
        return records.rained_since(stored, site.calendar.start_s(today - days))

    def judge() -> str:
        return "" if rained_lately(DRY_SPELL_DAYS) else _doubt(records, site, gauge, today)

    # Years of readings are read at most once a day, but rain ends the doubt at once.
    doubt = records.remembered((gauge.stored_as, "dry spell"), (today, stored.last_import), judge)
    return doubt if doubt and not rained_lately(1) else ""


def _doubt(records: SiteRecords, site: WatchedSite, gauge: RainSource, today: int) -> str:
    first_day = today - round((_YEARS_COMPARED + 1) * YEAR_DAYS)
    source = records.source(gauge, site, first_day)
    end_s = site.calendar.start_s(today + 1) - 1
    days = build_series(
        SiteRecord(site.calendar, [source]), TimeSpan(first_day, end_s, end_s), SeriesNeeds()
    ).days
    rain_mm, observed = days["rain_um"] / UM_PER_MM, days["flags"] & OBSERVED > 0
    after_rain = int(np.flatnonzero(rain_mm).max(initial=-1)) + 1
    spell = after_rain + np.flatnonzero(observed[after_rain:])
    if len(spell) < DRY_SPELL_DAYS:
        return ""

    earlier_mm = []
    for years in range(1, _YEARS_COMPARED + 1):
        dates = spell - round(years * YEAR_DAYS)
        dates = dates[(dates >= 0) & (dates < after_rain)]
        if observed[dates].sum() >= min(len(spell), YEAR_DAYS) / 2:
            earlier_mm.append(rain_mm[dates].sum())
    doubt = N_("it has read exactly zero on %(count)s days since %(date)s")
    doubt %= {"count": f"{len(spell):,}", "date": times.date_of(first_day + spell[0])}
    if not earlier_mm:
        return doubt if len(spell) >= LONG_DRY_SPELL_DAYS else ""
    if min(earlier_mm) < WET_SEASON_MM:
        return ""
    wetter = N_("%(doubt)s, though those dates had %(n)s mm or more in earlier years")
    return wetter % {"doubt": doubt, "n": f"{min(earlier_mm):,.0f}"}


def _named(sites: list[WatchedSite]) -> str:
    return first_few([site.name for site in sites])
