"""Each site's evaluation, with its margin, outlook and remarks: for a cycle, or for a past time."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from sqlite3 import Error as DatabaseError

import structlog

from warnd.alerts.evaluation import Evaluation, evaluation_of
from warnd.alerts.events import crossing_events
from warnd.alerts.policy.state import PolicyState
from warnd.alerts.policy.worsening import measure_growth
from warnd.alerts.report import OutlookReport
from warnd.core.errors import InputError
from warnd.core.levels import Level
from warnd.core.orders import Order
from warnd.core.times import LONG_AGO_S, date_of, local
from warnd.engine.evaluate import SiteLevels
from warnd.engine.margin import margins
from warnd.service.sites.assessment import (
    PreviousCycle,
    evaluate_since,
    evaluate_sites,
    in_batches,
    without_readings,
)
from warnd.service.sites.outlooks import forecast_sources, outlook_deadlines_s, outlook_of
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.watchlist import WatchedSite

log = structlog.get_logger()


def evaluate_for_cycle(
    records: SiteRecords,
    sites: Iterable[WatchedSite],
    now_s: int,
    before: PreviousCycle,
    previous: PolicyState,
    orders: Iterable[Order],
) -> Iterator[Evaluation]:
    """Evaluate some sites, with all that the alert policy needs to know since the last cycle.

    Sites with the same rain, rules and level are worked out once.
    """
    forced = {o.place for o in orders if (o.kind, o.level) == ("override", Level.WARNING)}
    for alike, site_levels, found in _evaluate_alike(records, sites, now_s, before):
        first, crossings = alike[0], crossing_events(0, site_levels)  # the policy numbers them
        is_passing = len(crossings) or first.id in records.faults or found.at_s != now_s
        shared = found._replace(
            overdue=_overdue(first, found, before.catching_up),
            unfetched=any(source.feed in before.catching_up for source in first.sources),
            crossings=crossings,
            warning_rose_s=_warning_rose_s(site_levels),
        )
        steady_s = 0 if is_passing else _steady_s(records, first, site_levels, found)
        for site in alike:
            own = _at_site(records, site, shared)
            growth = measure_growth(site_levels, own, previous.of(site.id), site.id in forced)
            yield own._replace(
                growth=growth,
                remarks_if_raised=records.reach_remarks(site),
                steady_until_s=0 if growth.changes else steady_s,
            )
    records.network.forget()  # to make room for the reports


def _evaluate_alike(
    records: SiteRecords, sites: Iterable[WatchedSite], now_s: int, before: PreviousCycle
) -> Iterator[tuple[list[WatchedSite], SiteLevels, Evaluation]]:
    """Evaluate the first of each set of sites with the same inputs; if it fails, each of them."""
    by_inputs, left_over = defaultdict(list), []
    for site in sites:
        by_inputs[_inputs_of(records, site, before)].append(site)
    others = {first.id: rest for first, *rest in by_inputs.values()}
    for group in in_batches(records, [alike[0] for alike in by_inputs.values()]):
        for first, site_levels, found in _evaluate_apart(records, group, now_s, before):
            if first.id in records.faults:
                left_over += others.pop(first.id)
            yield [first, *others.get(first.id, ())], site_levels, found
    for group in in_batches(records, left_over):
        for site, site_levels, found in _evaluate_apart(records, group, now_s, before):
            yield [site], site_levels, found


def _inputs_of(records: SiteRecords, site: WatchedSite, before: PreviousCycle) -> Hashable:
    """Give a key that sites share only if their evaluations can differ in no more than words."""
    values, forecasts = site.pack.values_at(site.id), forecast_sources(records, site)
    return records.record_key(site), values, *forecasts, before.levels.get(site.id)


def _steady_s(
    records: SiteRecords, site: WatchedSite, site_levels: SiteLevels, found: Evaluation
) -> int:
    """Say until when time alone cannot change what was found at a site."""
    if found.at_s in (found.until_s, found.met_until_s, *(s.newest_s for s in found.sources)):
        return 0  # a time that lies ahead is shown as now, and so moves with the clock
    deadlines_s = list(outlook_deadlines_s(records, site, site_levels))
    for ground in site_levels.record.grounds:
        deadlines_s += ground.changes_s[ground.changes_s > found.at_s].tolist()
    of_rain_s = int(site_levels.series.moments["steady_s"][-1])
    return min([of_rain_s, *(at_s for at_s in deadlines_s if at_s > found.at_s)])


def evaluate_as_known(
    records: SiteRecords, in_force: Mapping[str, Level], at_s: int
) -> Iterator[Evaluation]:
    """Evaluate some sites by what had arrived at a past instant.

    `in_force` gives each one's level at that time, which the days before it may have been holding.
    """
    for group in in_batches(records, [records.watchlist.sites[site] for site in in_force]):
        all_levels = evaluate_sites(records, group, at_s)
        for site, site_levels in zip(group, all_levels, strict=True):
            site_levels.levels[-1] = in_force[site.id]
        for site, found in zip(group, describe_sites(records, group, all_levels), strict=True):
            yield _at_site(records, site, found)


def describe_sites(
    records: SiteRecords, sites: Sequence[WatchedSite], all_levels: Sequence[SiteLevels]
) -> list[Evaluation]:
    """Describe the levels of sites that share a pack, and add their margins and outlooks."""
    found = [_plain_evaluation(records, *pair) for pair in zip(sites, all_levels, strict=True)]
    targets = {n: Level.named(one.next_level) for n, one in enumerate(found) if one.next_level}
    needed = margins([all_levels[n] for n in targets], list(targets.values()))
    for n, margin in zip(targets, needed, strict=True):
        if margin:
            found[n] = found[n]._replace(mm_to_next=margin.mm, next_level=str(margin.level))

    pairs = enumerate(zip(sites, all_levels, strict=True))
    outlooks = {n: ahead for n, pair in pairs if (ahead := outlook_of(records, *pair))}
    needed = margins([all_levels[n] for n in outlooks], [one.level for one, _ in outlooks.values()])
    timezone = records.watchlist.settings.timezone
    for (n, (outlook, forecast)), margin in zip(outlooks.items(), needed, strict=True):
        report = OutlookReport(
            level=str(outlook.level),
            date=local(outlook.at_s, timezone).date() if outlook.at_s else date_of(outlook.day),
            forecast_mm=outlook.forecast_mm,
            mm_to_reach=margin.mm if margin else None,
            issued_s=forecast.issued_s,
            source=forecast.feed,
            at_s=outlook.at_s,
            members=outlook.members,
            members_reaching=outlook.members_reaching,
        )
        until_s = sites[n].calendar.start_s(outlook.day + 1)
        found[n] = found[n]._replace(outlook=report, outlook_until_s=until_s)
    return found


def _evaluate_apart(
    records: SiteRecords, sites: Sequence[WatchedSite], now_s: int, before: PreviousCycle
) -> list[tuple[WatchedSite, SiteLevels, Evaluation]]:
    """Evaluate sites together, and halve the group at a fault, so that it harms no other site."""
    all_levels = None
    try:
        all_levels = evaluate_since(records, sites, now_s, before)
        found = describe_sites(records, sites, all_levels)
        return list(zip(sites, all_levels, found, strict=True))
    except DatabaseError:
        raise  # it is no site's own, and the service may be able to mend it
    except Exception as error:
        if len(sites) > 1:
            halves = sites[: len(sites) // 2], sites[len(sites) // 2 :]
            return [one for half in halves for one in _evaluate_apart(records, half, now_s, before)]
        [site], cause = sites, str(error) if isinstance(error, InputError) else repr(error)
        log.exception("a site could not be assessed in full", site=site.id)

    [site_levels] = all_levels or without_readings(site, now_s, before)
    failed = "describe this site in full" if all_levels else "score this site"
    records.faults[site.id] = f"warnd cannot {failed}: {cause}"
    evaluation = _plain_evaluation(records, site, site_levels)._replace(
        rules=site.pack.name, rules_digest=site.pack.digest
    )
    if not all_levels:
        evaluation = evaluation._replace(unscored=True, sources=(), awaiting=None)
    return [(site, site_levels, evaluation)]


def _plain_evaluation(
    records: SiteRecords, site: WatchedSite, site_levels: SiteLevels
) -> Evaluation:
    timezone = records.watchlist.settings.timezone
    return evaluation_of(site_levels, site.id, site.name, site.point, timezone)


def _at_site(records: SiteRecords, site: WatchedSite, found: Evaluation) -> Evaluation:
    """Give an evaluation a site's name, and what its maps and its pack add to an alert."""
    remarks = []
    if site.id in records.faults:
        remarks = [records.faults[site.id]]
    elif found.level >= Level.WATCH:
        remarks = [mapped.remark] if (mapped := records.susceptibility(site)) else []
        remarks += site.pack.values_at(site.id).remarks + site.pack.remarks
        remarks += records.reach_remarks(site)
    (lat, lon), advice = site.point or (None, None), site.pack.advice_at(site.id)
    return found._replace(
        id=site.id, name=site.name, lat=lat, lon=lon, advice=advice, remarks=remarks
    )


def _overdue(
    site: WatchedSite, evaluation: Evaluation, catching_up: Collection[object]
) -> dict[str, bool | None]:
    """Say of each source whether it is overdue, or None if that cannot be known yet."""
    overdue: dict[str, bool | None] = dict.fromkeys(source.label for source in site.sources)
    for source, report in zip(site.sources, evaluation.sources, strict=False):
        if source.feed not in catching_up:
            overdue[source.label] = report.overdue
    return overdue


def _warning_rose_s(site_levels: SiteLevels) -> int:
    """Return the start of the last step that reached warning after a spell that did not.

    When the readings of both arrive together, no cycle sees the level fall in between.
    """
    rise = site_levels.last_rise if site_levels.level == Level.WARNING else None
    return LONG_AGO_S if rise is None else int(site_levels.series.times.start_s(rise))
