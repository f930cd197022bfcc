"""The record: each place's history from the stored decisions, with no rule run again.

While warnd was not running a place's level is unknown, so that the time is neither calm nor alert.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

import numpy as np

from warnd.alerts.audience import Audience
from warnd.alerts.events import EVENT
from warnd.analysis.records import PastRecords, final_days
from warnd.analysis.replay.backtest import Backtest, SiteRun
from warnd.analysis.replay.history import LevelSteps, PlaceHistory
from warnd.analysis.replay.mail import Mail
from warnd.analysis.replay.period import Period, record_for
from warnd.core.errors import InputError
from warnd.core.levels import DataState, Level, Named
from warnd.core.messages import Kind
from warnd.core.units import DAY_S, HOUR_S, UM_PER_MM
from warnd.engine.evaluate import series_needs
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.watchlist import WatchedSite
from warnd.store import season
from warnd.store.database import Store
from warnd.store.decisions import LONGEST_PAUSE_S

ISSUED = "issued"  # the choice of --rules, and the name of its results
_MESSAGE = np.dtype([("at_s", "i8"), ("kind", "i1"), ("level", "i1"), ("places", "i8")])
_UNKNOWN = np.int8(Level.UNKNOWN)
_UNLISTED = (Kind.DIGEST, Kind.OUTLOOK)


def running_period(records: PastRecords, period: Period, from_start: bool) -> Period:
    """Move a period's open ends to the service's first and last cycles."""
    spans_s = season.cycle_spans_s(_store_of(records))
    if not spans_s:
        cure = 'Use --rules current to see what would have been, or start it with "warnd run".'
        raise InputError("--rules issued", "the service has not run here yet", cure)
    calendars = {site.calendar for site in records.watchlist.sites.values()}
    if period.open_ended:
        last_s = min(max(last_s for _, last_s in spans_s), period.now_s)
        period = period.through(max(calendar.day_at(last_s) for calendar in calendars), last_s)
    if from_start:
        first_day = min(calendar.day_at(spans_s[0][0]) for calendar in calendars)
        period = period._replace(first_day=min(first_day, period.last_day))
    return period


def read_record(
    records: PastRecords, period: Period, on_site: Callable[[SiteRun], None] | None
) -> Backtest:
    """Follow every site and zone through a period by its decisions, overrides included."""
    store, watchlist = _store_of(records), records.watchlist
    record = Backtest(ISSUED, records, period, Audience(watchlist.settings), is_record=True)
    running, steps_s = cache(partial(_running, season.cycle_spans_s(store))), {}

    def site_runs() -> Iterator[SiteRun]:
        for site in watchlist.sites.values():
            steps_s[site.id] = min((s.step_s for s in records.stored_for(site)), default=DAY_S)
            history = _history(store, site.id, site.name, site, running(steps_s[site.id]), period)
            rain, _ = record_for(records, site, period)
            days = final_days(rain, period.first_day, period.last_day, series_needs(site.pack))
            rain_mm = np.where(days.observed, days.revisions.rain_um / UM_PER_MM, np.nan)
            yield SiteRun(history, rain_mm, {})

    record.add_sites(site_runs(), on_site)
    for zone_id, zone in watchlist.settings.zones.items():
        site = watchlist.sites[min(zone.sites, key=steps_s.__getitem__)]
        name, uptime = zone.name or zone_id, running(steps_s[site.id])
        record.zones.append(_history(store, zone_id, name, site, uptime, period))
    return record


def read_mail(record: Backtest) -> Iterator[Mail]:
    """List the messages that each recipient was sent, of the kinds that a backtest plans."""
    first_s = min(site.start_s for site in record.sites)
    last_s = max(site.stop_s for site in record.sites)
    kinds = [str(kind) for kind in Kind if kind not in _UNLISTED]
    rows, undelivered = defaultdict(list), defaultdict[str, int](int)
    queued = season.messages_queued(_store_of(record.records), kinds, first_s, last_s)
    for recipient, at_s, kind, level, places, sent in queued:
        rows[recipient].append((at_s, Kind.named(kind), level, places))
        undelivered[recipient] += kind == str(Kind.ALERT) and not sent
    for recipient, own in rows.items():
        yield Mail(recipient, np.array(own, _MESSAGE), None, undelivered[recipient])


def _store_of(records: PastRecords) -> Store:
    if not isinstance(records, SiteRecords):
        cure = 'Run "warnd replay --rules issued" where the service runs.'
        raise InputError("rules", "a table of rain holds no decisions", cure)
    return records.store


def _running(spans_s: list[tuple[int, int]], step_s: int) -> LevelSteps:
    """Mark with 1 the times at which warnd was running, for a site with readings `step_s` apart.

    A lone cycle, as from cron, counts until an hour after the next reading or, if that is later,
    after the next such cycle usually comes. Neither is waited for longer than a day.
    """
    joined: list[list[int]] = []
    for first_s, last_s in spans_s:
        if joined and first_s - joined[-1][1] <= LONGEST_PAUSE_S:
            joined[-1][1] = max(joined[-1][1], last_s)
        else:
            joined.append([first_s, last_s])
    starts_s, lasts_s = np.array(joined).T
    is_lone = lasts_s - starts_s < LONGEST_PAUSE_S
    pauses_s = (starts_s[1:] - lasts_s[:-1])[is_lone[:-1]]
    usual_s = min(max(step_s, int(np.median(pauses_s)) if len(pauses_s) else 0), DAY_S)
    ends_s = lasts_s + np.where(is_lone, usual_s + HOUR_S, LONGEST_PAUSE_S)
    stopped = ends_s < np.append(starts_s[1:], np.inf)
    edges_s = np.column_stack([starts_s[np.append(True, stopped[:-1])], ends_s[stopped]]).ravel()
    return LevelSteps(edges_s, np.resize(np.array([1, 0], np.int8), len(edges_s)))


def _history(
    store: Store, place: str, name: str, site: WatchedSite, running: LevelSteps, period: Period
) -> PlaceHistory:
    """Draw a place's history, by the days of `site`."""
    rows = season.states_in_force(store, place)
    decided_s = np.array([row.at_s for row in rows], np.int64)
    at_s = np.union1d(decided_s, running.at_s)

    def as_decided(names: Iterable[str], kind: type[Named]) -> LevelSteps:
        return LevelSteps(decided_s, np.array([kind.named(name) for name in names], np.int8))

    def while_running(steps: LevelSteps) -> LevelSteps:
        return LevelSteps.of(at_s, np.where(running.at(at_s) > 0, steps.at(at_s), _UNKNOWN))

    decided = as_decided((row.level for row in rows), Level)
    levels = while_running(decided)
    by_rules = while_running(as_decided((row.rule_level for row in rows), Level))
    data = while_running(as_decided((row.data for row in rows), DataState))
    days_s = site.calendar.starts_s(period.first_day, period.last_day)
    stop_s = min(max(int(days_s[-1]) - 1, period.until_s), period.now_s)
    whole_days_s = days_s[:-1], days_s[1:] - 1
    level = levels.highest(*whole_days_s)
    # A calm day counts only if it was watched for at least half of its length.
    watched_s = np.diff(levels.seconds_until(Level.NORMAL, days_s.clip(max=stop_s + 1)))
    level[(level == Level.NORMAL) & (watched_s < DAY_S / 2) | (watched_s == 0)] = Level.UNKNOWN
    daily = {
        "level_issued": level,
        "level": level,
        "rule_level": np.where(level == Level.UNKNOWN, level, by_rules.highest(*whole_days_s)),
        "data": np.where(watched_s > 0, data.highest(*whole_days_s), DataState.BLIND),
    }
    kept = levels.at_s <= stop_s
    levels, no_events = LevelSteps(levels.at_s[kept], levels.level[kept]), np.empty(0, EVENT)
    return PlaceHistory(
        place,
        name,
        int(days_s[0]),
        stop_s,
        levels,
        no_events,
        site.calendar,
        daily,
        decided=decided,
    )
