"""The pages that only read."""

import re
from functools import partial
from itertools import islice
from threading import Lock
from typing import Any

import structlog
from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from warnd.alerts.report import PlaceReport
from warnd.core.errors import InputError
from warnd.core.languages import _
from warnd.core.units import DAY_S, HOUR_S
from warnd.service.actions.inquiry import inquire
from warnd.service.actions.officer import zones_of
from warnd.service.actions.parsing import parse_instant
from warnd.service.health.disk import disk_space
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.storm_history import comparer_at
from warnd.service.sites.watchlist import WatchedSite, gauge_feed_name
from warnd.store import feeds, journal, ranking
from warnd.store.gauges import load_gauge_states
from warnd.store.inquiry import deliveries_of
from warnd.store.outbox import load_message
from warnd.web.access import Visitors, open_to
from warnd.web.context import console, is_insider, report_on, request_store
from warnd.web.history import KINDS, history
from warnd.web.listing import list_sites, page_number, requested_area, sites_in
from warnd.web.map_frame import MapFrame
from warnd.web.publishing import public_thread
from warnd.web.signs import is_stalled, site_states
from warnd.web.site_chart import SiteCharts, chart_site
from warnd.web.site_index import search_words
from warnd.web.site_map import draw_surroundings

routes = Blueprint("pages", __name__)

RECENT_DAYS = 7
_ZONES_SHOWN = 8
_LINK = re.compile(r"/ack/\S+")
_LOG_ROWS, _HISTORY_ROWS, _HEALTH_ROWS, _LACKING_ROWS = 40, 10, 100, 10
_GAUGE_ROWS = 1_000
_DRAWING_WAIT_S = 2
_drawing = {"relief.jpg": Lock(), "roads.svg": Lock()}


@routes.get("/")
@open_to(Visitors.READERS)
def overview() -> str:
    """Show the first page: every site and zone, the worst first."""
    zones = ranking.worst_first(request_store(), zones=True)
    known = (zone for zone in zones if zone[0] in console.settings.zones)
    shown = list(islice(known, None if request.args.get("zones") else _ZONES_SHOWN))
    waiting = is_insider() and next(ranking.unacknowledged_warnings(request_store()), None)
    problems = feeds.open_problems(request_store()) if is_insider() else []
    return render_template(
        "overview.html", listing=list_sites(), zones=shown, waiting=waiting, problems=problems
    )


@routes.get("/sites/<place_id>")
@open_to(Visitors.READERS)
def place(place_id: str) -> str:
    """Show a site with its chart, or a zone with its sites."""
    facts: dict[str, Any] = {"place": report_on(place_id), "public": public_thread(place_id)}
    facts["history"] = history(KINDS if is_insider() else ["levels"], place_id, _HISTORY_ROWS)
    if site := console.watchlist.sites.get(place_id):
        return render_template("site.html", **facts | _site_facts(site, facts["place"]))
    return render_template("zone.html", listing=list_sites(place_id), **facts)


def _site_facts(site: WatchedSite, place: PlaceReport) -> dict[str, Any]:
    records = SiteRecords(request_store(), console.watchlist, console.cache)
    try:
        charts = chart_site(records, site, console.clock())
    except Exception:
        # A site that cannot be scored still needs its page, where an officer sets its level.
        structlog.get_logger().exception("a chart could not be worked out", site=site.id)
        charts = SiteCharts()
    return {
        "site": site,
        "place": comparer_at(records, place.at_s)(place),
        **charts._asdict(),
        "susceptibility": records.susceptibility(site),
        "reach": records.reach_remarks(site),
        "map": draw_surroundings(site.id),
        "zone_ids": zones_of(console.settings, site.id),
    }


@routes.get("/map/<any('relief.jpg', 'roads.svg'):name>")
@open_to(Visitors.READERS)
def backdrop(name: str) -> Response:
    """Draw what lies under the map of an area."""
    frame = MapFrame(area := requested_area())
    if not (-720 < area.west < area.east < 720 and -360 < area.south < area.north < 360):
        abort(400, _("An area is four numbers: west, south, east and north."))
    # A large DEM is slow to read, and must not keep every thread from serving pages.
    if not _drawing[name].acquire(timeout=_DRAWING_WAIT_S):
        abort(503)
    try:
        if name == "relief.jpg":
            response = Response(console.backdrop.relief(frame), mimetype="image/jpeg")
        else:
            response = Response(console.backdrop.roads(frame), mimetype="image/svg+xml")
    finally:
        _drawing[name].release()
    response.cache_control.private, response.cache_control.max_age = True, HOUR_S
    return response


@routes.get("/sites/<place_id>/explain")
@open_to(Visitors.INSIDERS)
def explain(place_id: str) -> ResponseReturnValue:
    """Show what `warnd explain` says of a place at a moment."""
    facts: dict[str, Any] = {"place": report_on(place_id)}
    if typed := request.args.get("at"):
        try:
            at_s = parse_instant(typed, console.settings.timezone)
            inquiry = inquire(request_store(), console.watchlist, place_id, at_s, console.clock())
            facts["answer"] = inquiry.as_html()
        except InputError as error:
            facts["fault"] = error
    return render_template("explain.html", **facts), 400 if "fault" in facts else 200


@routes.get("/health")
@open_to(Visitors.INSIDERS)
def health() -> str:
    """Show the state of the feeds, the data and the deliveries."""
    store, since_s = request_store(), console.clock() - RECENT_DAYS * DAY_S
    groups = site_states().groups_shown()
    lacking = [
        *sites_in(groups["blind"], _LACKING_ROWS),
        *sites_in(groups["degraded"], _LACKING_ROWS),
    ]
    return render_template(
        "health.html",
        recent_days=RECENT_DAYS,
        most=_HEALTH_ROWS,
        most_gauges=_GAUGE_ROWS,
        counts={name: int(group.sum()) for name, group in groups.items()},
        lacking=[] if is_stalled() else lacking,
        feeds=dict.fromkeys(_rain_feeds()) | journal.feed_activity(store),
        gauges=load_gauge_states(store),
        problems=feeds.open_problems(store),
        routes=journal.route_activity(store, since_s),
        undelivered=journal.held_up(store, since_s),
        disk=disk_space(console.settings.state_dir, store).text,
        downtimes=journal.downtimes(store, since_s),
    )


def _rain_feeds() -> list[str]:
    """Name the feeds that the sites use, so that one that has never delivered is listed too."""
    sites = console.watchlist.sites.values()
    sources = {source.feed: source for site in sites for source in site.sources}.values()
    name_feed = partial(gauge_feed_name, settings=console.settings)
    return sorted({name_feed(s.label.partition("/")[0]) if s.is_gauge else s.feed for s in sources})


@routes.get("/log")
@open_to(Visitors.INSIDERS)
def log() -> str:
    """Show one page of the history, of all places or of one, or what a search finds in it."""
    typed, only, page = request.args.get("q", ""), request.args.get("only"), page_number()
    place_id = request.args.get("place") or None
    if not place_id and console.settings.place(typed):
        place_id, typed = typed, ""
    kinds, first = [only] if only in KINDS else KINDS, (page - 1) * _LOG_ROWS
    events = history(kinds, place_id, _LOG_ROWS + 1, first, search_words(typed))
    more = len(events) > _LOG_ROWS
    return render_template(
        "log.html", history=events[:_LOG_ROWS], page=page, more=more, place_id=place_id, typed=typed
    )


@routes.get("/messages/<int(max=1000000000000):number>")
@open_to(Visitors.INSIDERS)
def message(number: int) -> str:
    """Show a message that was sent, and what became of its deliveries."""
    if not (found := load_message(request_store(), number)):
        abort(404, _("There is no such message."))
    deliveries = deliveries_of(request_store(), number)
    text = _LINK.sub("/ack/…", found.text)  # whoever holds it can act without a login
    return render_template("message.html", message=found, text=text, deliveries=deliveries)
