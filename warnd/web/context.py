"""What every page works from: the settings in force, the clock and the store."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import cast

from flask import abort, g, request
from werkzeug.local import LocalProxy

from warnd.alerts.report import PlaceReport
from warnd.config.web import Web, is_loopback
from warnd.core.languages import _
from warnd.core.levels import DataState, Level
from warnd.core.times import Clock
from warnd.service.actions.officer import Officer
from warnd.service.sites.records import CycleCache
from warnd.service.sites.watchlist import Watchlist
from warnd.store import decisions
from warnd.store.database import Store
from warnd.web.backdrop import Backdrop
from warnd.web.logins import Logins, LoginThrottle, Sessions
from warnd.web.site_index import SiteIndex


class Console:
    """What lasts from one request to the next. A view reaches it as `console`."""

    def __init__(self, watchlist: Watchlist, clock: Clock) -> None:
        self.watchlist, self.settings, self.clock = watchlist, watchlist.settings, clock
        self.web = self.settings.web or Web()
        self.index = SiteIndex(self.settings)
        self.backdrop = Backdrop(self.settings)
        self.cache = CycleCache()
        self.logins, self.throttle = Logins(self.settings), LoginThrottle(clock)
        self.sessions = Sessions(self.settings.state_dir)


console = cast(Console, LocalProxy(lambda: g.console))


def is_insider() -> bool:
    """Say whether the visitor may see addresses, names and faults.

    An insider is logged in, or is on this machine while the console is only for this machine.
    """
    return bool(g.get("user")) or (console.web.is_local and is_loopback(request.remote_addr))


def request_store() -> Store:
    """Give this request's one read-only view of the store, which cannot hold up a cycle."""
    if "store" not in g:
        g.opened = ExitStack()
        g.store = g.opened.enter_context(Store(console.settings.state_dir, read_only=True))
        g.opened.enter_context(g.store.transaction(writing=False))
    return g.store


def viewing_officer() -> Officer:
    """Give the visitor as an officer who only looks, through `request_store`."""
    return Officer(request_store(), console.watchlist, g.user or "", console.clock())


@contextmanager
def acting_officer() -> Iterator[Officer]:
    """Give whoever is logged in as an officer, with a store that can be written."""
    with Store(console.settings.state_dir) as store:
        yield Officer(store, console.watchlist, g.user or "", console.clock())


def close_store(error: BaseException | None) -> None:
    """Close the request's view of the store, if it opened one."""
    if "opened" in g:
        g.opened.close()


def anonymous(stored: str) -> str:
    """Take out of a report in JSON who acted on it, their reasons, and who was called."""
    report = json.loads(stored)
    for key in ("acknowledged", "silence", "override"):
        if report.get(key):
            report[key] |= {"who": "", "why": ""}
    return json.dumps(report | {"escalated_to": []})


def report_on(place_id: str) -> PlaceReport:
    """Give a place's report from the last cycle, as this visitor may see it."""
    if not console.settings.place(place_id):
        abort(404, _("There is no such site or zone in the settings."))
    if stored := decisions.report_json(request_store(), place_id):
        return PlaceReport.model_validate_json(stored if is_insider() else anonymous(stored))
    return PlaceReport(
        id=place_id,
        name=console.settings.name_of(place_id),
        level=str(Level.UNKNOWN),
        data=str(DataState.BLIND),
        at_s=console.clock(),
        timezone=console.settings.timezone,
    )
