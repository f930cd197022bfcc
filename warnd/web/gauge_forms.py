"""The forms for typing a reading and uploading a sheet. Each shows a preview before it acts."""

from base64 import b64decode, b64encode
from collections.abc import Callable

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from warnd.core.errors import InputError
from warnd.core.languages import _
from warnd.service.actions.corrections import ProposedEntry, enter, propose_reading, propose_sheet
from warnd.service.actions.gauges import correctable_gauges
from warnd.service.actions.officer import Officer
from warnd.web.context import acting_officer, console
from warnd.web.form_handling import answer_repeat, form_page, typed, typed_time

routes = Blueprint("gauge_forms", __name__)

MAX_SHEET_BYTES = 4 * 2**20
_READING_FIELDS = ("gauge", "date", "time", "length", "rain_mm", "strike", "clock")


@routes.route("/readings/type", methods=["GET", "POST"])
def reading() -> ResponseReturnValue:
    """Take a typed reading, or strike one out."""

    def propose(officer: Officer) -> ProposedEntry:
        rain_mm = None if typed("strike") else typed("rain_mm")
        gauge = officer.settings.gauges.get(typed("gauge").partition("/")[0])
        when = typed_time((gauge and gauge.timezone) or officer.settings.timezone)
        return propose_reading(officer, typed("gauge"), when, rain_mm, typed("length"))

    return _two_steps("forms/reading.html", propose, {key: typed(key) for key in _READING_FIELDS})


@routes.route("/readings/upload", methods=["GET", "POST"])
def sheet() -> ResponseReturnValue:
    """Take an uploaded sheet of readings."""
    if upload := request.files.get("sheet"):
        name, content = upload.filename or "", upload.read()
    else:
        name, content = typed("file_name"), _decoded(typed("content"))
    if len(content) > MAX_SHEET_BYTES:
        abort(413)

    def propose(officer: Officer) -> ProposedEntry:
        if not name:
            raise InputError(_("Sheet"), _("no file was chosen"), _("Choose one."))
        return propose_sheet(officer, typed("gauge"), content, name)

    kept = {"gauge": typed("gauge"), "file_name": name, "content": b64encode(content).decode()}
    return _two_steps("forms/sheet.html", propose, kept)


def _decoded(text: str) -> bytes:
    try:
        return b64decode(text)
    except ValueError:
        abort(400, _("The sheet did not come back whole. Upload it again."))


def _two_steps(
    template: str, propose: Callable[[Officer], ProposedEntry], kept: dict[str, str]
) -> ResponseReturnValue:
    """Show the form, then its preview, and then enter it.

    The preview carries the `kept` fields back, so nothing is held here between the steps.
    """
    site_id = request.args.get("site", "")
    site, gauges = console.settings.sites.get(site_id), correctable_gauges(console.watchlist)
    back = url_for("pages.place", place_id=site_id) if site else url_for("pages.log")
    own = [gauge for gauge in site.rain if gauge in gauges] if site else []
    facts = {"gauges": own or gauges, "back": back}
    if request.method != "POST" or typed("step") == "change":
        return render_template(template, **facts)
    try:
        with acting_officer() as officer:
            proposal = propose(officer)
    except InputError as fault:
        return answer_repeat(back) or (render_template(template, fault=fault, **facts), 400)
    return form_page(
        "forms/preview.html",
        lambda officer: enter(officer, proposal, typed("why")),
        back,
        lambda officer: proposal.facts,
        only_show=typed("step") != "enter",
        proposal=proposal,
        kept=kept,
    )
