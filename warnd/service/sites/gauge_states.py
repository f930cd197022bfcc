"""The state of every gauge, as `status` and the console's Health list it."""

from collections import defaultdict
from collections.abc import Mapping
from sqlite3 import Error as DatabaseError

import structlog

from warnd.alerts.report import PlaceReport
from warnd.core import times
from warnd.core.units import UM_PER_MM
from warnd.engine.series.gauge_checks import Finding
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.schedule import BACKSTOP_S, Due
from warnd.service.sites.source_problems import BLOCKED_CURE
from warnd.service.sites.watchlist import Watchlist, gauge_source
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


class GaugeStates:
    """The state of each gauge that has readings, a position or a site, kept between cycles."""

    def __init__(self, watchlist: Watchlist) -> None:
        self.watchlist = watchlist
        self.causes: dict[str, str] = {}  # what shows a gauge to be at fault, by its name
        self._served: dict[str, list[str]] = defaultdict(list)  # each gauge's sites
        for site in watchlist.sites.values():
            for name in {source.label for source in site.sources if source.is_gauge}:
                self._served[name].append(site.id)
        single = (name for name, g in watchlist.settings.gauges.items() if not g.gauge_column)
        self._due_s = dict.fromkeys([*self._served, *watchlist.gauges, *single], 0)

    def update(
        self,
        records: SiteRecords,
        due: Due,
        reports: Mapping[str, PlaceReport],
        problems: Mapping[str, str],
        now_s: int,
    ) -> list[GaugeState]:
        """Give the states that may have changed. `problems` are those of the sites' sources."""
        tables, placed = self.watchlist.settings.gauges, self.watchlist.gauges
        names = {name for name, due_s in self._due_s.items() if due_s <= now_s}
        names.update(s.label for site in due.sites for s in site.sources if s.is_gauge)
        if due.sources:
            names.update(name for name in due.sources if name.partition("/")[0] in tables)
            names.update(n for n, g in placed.items() if not due.sources.isdisjoint(g.neighbours))
        states = [self._state(records, name, reports, problems, now_s) for name in sorted(names)]
        causes = self.causes | {gauge.name: gauge.cause for gauge in states}
        self.causes = {name: cause for name, cause in sorted(causes.items()) if cause}
        return states

    def _state(
        self,
        records: SiteRecords,
        name: str,
        reports: Mapping[str, PlaceReport],
        problems: Mapping[str, str],
        now_s: int,
    ) -> GaugeState:
        """Work out one gauge's state, and note when time alone may next change it."""
        settings, sites = self.watchlist.settings, self._served.get(name, [])
        stored, overdue_s, cause = records.stored.get(name), _overdue_s(records, name), ""
        newest_s, is_overdue = stored.reached_s if stored else None, now_s >= overdue_s
        of_sites = (source for site in reversed(sites) for source in reports[site].sources)
        if seen := next((source for source in of_sites if source.name == name), None):
            newest_s, is_overdue = seen.newest_s or newest_s, seen.overdue
        state = "no readings" if stored is None else "silent" if is_overdue else "ok"
        if state == "ok" and (finding := _finding(records, name, now_s)):
            state, cause = _STATES_AND_CAUSES[finding.fault]
            cause = cause.format(
                own=finding.own_um / UM_PER_MM,
                near=finding.neighbours_um / UM_PER_MM,
                since=times.stamp(int(finding.since_s), settings.timezone),
            )
        elif state == "ok" and f"gauge {name}" in problems:
            state, cause = "stuck", problems[f"gauge {name}"]

        deadlines_s = [overdue_s, times.NEVER_S if sites else now_s + BACKSTOP_S]
        if placed := self.watchlist.gauges.get(name):
            deadlines_s.append(placed.calendar.start_s(placed.calendar.day_at(now_s) + 1))
        self._due_s[name] = min(at_s for at_s in deadlines_s if at_s > now_s)
        lat, lon = settings.positions.get(name, (None, None))
        return GaugeState(name, state, cause, newest_s, len(sites), lat, lon)


def _overdue_s(records: SiteRecords, name: str) -> int:
    """Say when a gauge is overdue, without evaluating any site."""
    if (stored := records.stored.get(name)) is None:
        return 0
    _, stale_after_s = gauge_source(name, records.watchlist.settings).patience_s(stored.step_s)
    return stored.reached_s + stored.step_s + stale_after_s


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
