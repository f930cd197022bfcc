"""The situation report: the briefing of the mail, on every site as it stands, as one page."""

from base64 import b64encode

from flask import Blueprint, Response, current_app, render_template

from warnd.alerts.briefing import Briefing, Region
from warnd.alerts.budget import MOST_WORDS, Room, fit
from warnd.alerts.drafts import as_they_stand, with_short_names
from warnd.alerts.notices import Notice
from warnd.alerts.sheets import as_csv, place_rows
from warnd.charts.mail_map import draw_map
from warnd.core.levels import DataState
from warnd.core.messages import Kind
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.storm_history import comparer_at
from warnd.web.access import Visitors, open_to
from warnd.web.context import console, report_on, request_store
from warnd.web.signs import is_stalled

routes = Blueprint("situation", __name__)


@routes.get("/situation")
@open_to(Visitors.READERS)
def report() -> str:
    """Show the report, within the budget of a message."""
    notices, records = _notices(), SiteRecords(request_store(), console.watchlist, console.cache)
    region = Region.of(console.settings, console.watchlist.survey.so_far().consequence.exposed)
    compare = comparer_at(records, notices[0].place.at_s)
    briefing = Briefing(with_short_names(notices), region, compare)
    words = current_app.jinja_env.get_template("briefing.words.txt").module
    picture = b64encode(draw_map(briefing.map, words)).decode() if briefing.map else ""
    facts = {"briefing": briefing, "picture": picture, "has_image": bool(picture), "has_map": True}
    facts |= {"kind": str(Kind.DIGEST), "at_s": console.clock()}

    def render(room: Room) -> str:
        return render_template("situation_body.html", room=room, **facts)

    return render_template("situation.html", body=fit(render, MOST_WORDS, is_html=True)[0])


@routes.get("/situation.csv")
@open_to(Visitors.READERS)
def sheet() -> Response:
    """Give the full list, as a message's sheet has it."""
    rows = place_rows(Briefing(_notices(), Region.of(console.settings)), Kind.DIGEST)
    headers = {"Content-Disposition": "attachment; filename=sites.csv"}
    return Response(as_csv(rows, console.settings.timezone), mimetype="text/csv", headers=headers)


def _notices() -> list[Notice]:
    places = list(map(report_on, console.settings.sites | console.settings.zones))
    if is_stalled():  # nothing may look calm while nothing is scored
        places = [place.model_copy(update={"data": str(DataState.BLIND)}) for place in places]
    return as_they_stand(places)
