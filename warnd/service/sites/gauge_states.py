"""The state of every gauge, as `status` and the console's Health list it."""

from collections import Counter
from collections.abc import Mapping
from sqlite3 import Error as DatabaseError

import structlog

from warnd.alerts.report import PlaceReport, SourceReport
from warnd.core import times
from warnd.core.units import UM_PER_MM
from warnd.engine.series.gauge_checks import Finding
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.source_problems import BLOCKED_CURE
from warnd.service.sites.watchlist import gauge_source
from warnd.store.gauges import GaugeState

log = structlog.get_logger()

_AMOUNTS = "{own:,.0f} mm since {since}, where its neighbours had {near:,.0f} mm"
_TOO_DRY = f"it has caught {_AMOUNTS}. Nearby sites go by the neighbours. {BLOCKED_CURE}"
_DATES_CURE = "That spreads a storm over two days. Check its dates, and its stamp and read_at."
_STATES_AND_CAUSES = {
    "stuck": ("stuck", _TOO_DRY),
    "blocked": ("blocked", _TOO_DRY),
    "repeating": ("stuck", f"it repeats one value, and has given {_AMOUNTS}. Check its logger."),
    "early": ("out of step", f"its rain is dated a day before its neighbours'. {_DATES_CURE}"),
    "late": ("out of step", f"its rain is dated a day after its neighbours'. {_DATES_CURE}"),
    "lone": (
        "doubtful",
        "it had {own:,.0f} mm in a day from {since}, and no neighbour had more than {near:,.0f} mm."
        ' That counts. If it is wrong, use "warnd correct".',
    ),
}


def gauge_states(
    records: SiteRecords,
    reports: Mapping[str, PlaceReport],
    problems: Mapping[str, str],
    now_s: int,
) -> list[GaugeState]:
    """Give the state of each gauge that has readings, a position or a site, faulty ones first.

    `problems` are those of the sites' sources, by subject.
    """
    watchlist, served, seen = records.watchlist, Counter[str](), {}
    for site in watchlist.sites.values():
        names = {source.label for source in site.sources if source.is_gauge}
        served.update(names)
        seen.update({s.name: s for s in reports[site.id].sources if s.name in names})
    tables = watchlist.settings.gauges
    names = {*served, *watchlist.gauges, *(k for k, g in tables.items() if not g.gauge_column)}
    names.update(name for name in records.stored if name.partition("/")[0] in tables)

    states = []
    for name in sorted(names):
        report, cause = seen.get(name) or _unwatched(records, name, now_s), ""
        state = (
            "no readings" if name not in records.stored else "silent" if report.overdue else "ok"
        )
        if state == "ok" and (finding := _finding(records, name, now_s)):
            state, cause = _STATES_AND_CAUSES[finding.fault]
            cause = cause.format(
                own=finding.own_um / UM_PER_MM,
                near=finding.neighbours_um / UM_PER_MM,
                since=times.stamp(int(finding.since_s), watchlist.settings.timezone),
            )
        elif state == "ok" and f"gauge {name}" in problems:
            state, cause = "stuck", problems[f"gauge {name}"]
        newest_s = report.newest_s or _unwatched(records, name, now_s).newest_s
        lat, lon = watchlist.settings.positions.get(name, (None, None))
        states.append(GaugeState(name, state, cause, newest_s, served[name], lat, lon))
    return sorted(states, key=lambda gauge: gauge.state == "ok")


def _unwatched(records: SiteRecords, name: str, now_s: int) -> SourceReport:
    """Say how recent a gauge is without evaluating any site."""
    if (stored := records.stored.get(name)) is None:
        return SourceReport(name, None, overdue=True)
    _, stale_after_s = gauge_source(name, records.watchlist.settings).patience_s(stored.step_s)
    overdue = now_s >= stored.reached_s + stored.step_s + stale_after_s
    return SourceReport(name, stored.reached_s, overdue=overdue)


def _finding(records: SiteRecords, name: str, now_s: int) -> Finding | None:
    """Check a gauge against its neighbours, if any of them has reported since it last was."""
    if (placed := records.watchlist.gauges.get(name)) is None:
        return None
    today, stored = (
        placed.calendar.day_at(now_s),
        map(records.stored.get, (name, *placed.neighbours)),
    )
    version = today, *(source and source.last_arrival for source in stored)
    try:
        return records.remembered(
            (name, "check"), version, lambda: records.network.finding(name, today)
        )
    except DatabaseError:
        raise  # the service may be able to mend it
    except Exception:
        log.exception("a gauge could not be checked", gauge=name)
        return None
