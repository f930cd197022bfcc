"""Public alerts in CAP: their feed and pages, and the officer's approval or withdrawal."""

from xml.etree.ElementTree import fromstring

from flask import Blueprint, Response, abort, render_template, url_for
from flask.typing import ResponseReturnValue

from warnd.core.errors import InputError
from warnd.core.languages import N_, _
from warnd.notify.cap.feed import ALERT_TYPE, FEED_TYPE, feed_xml
from warnd.notify.cap.proposals import awaiting
from warnd.notify.cap.publisher import Thread, open_threads
from warnd.service.actions.approving import approve, reject, withdraw
from warnd.service.actions.officer import Officer
from warnd.service.actions.shown import Fact
from warnd.store import cap
from warnd.web.access import Visitors, open_to
from warnd.web.context import console, request_store
from warnd.web.form_handling import answer_repeat, form_page, typed

routes = Blueprint("publishing", __name__)

_MOST_SHOWN = 50


@routes.before_request
def _only_if_turned_on() -> None:
    if console.settings.cap is None:
        abort(404, _("Public alerts are off. A [cap] table in the settings turns them on."))


def public_thread(place_id: str) -> Thread:
    """Give the messages of a place's public alert, if one is in force."""
    threads = open_threads(request_store(), console.clock()) if console.settings.cap else {}
    return threads.get(place_id, ())


# Turning CAP on is the choice to publish, and those who relay alerts have no login.
@routes.get("/cap/feed.atom")
@open_to(Visitors.EVERYONE)
def feed() -> Response:
    """Give the Atom feed of public alerts."""
    return Response(
        feed_xml(request_store(), console.settings, console.clock()), mimetype=FEED_TYPE
    )


@routes.get("/cap/<identifier>.xml")
@open_to(Visitors.EVERYONE)
def alert(identifier: str) -> Response:
    """Give one public alert in CAP."""
    return Response(_xml_of(identifier), mimetype=ALERT_TYPE)


@routes.get("/cap/<identifier>.html")
@open_to(Visitors.EVERYONE)
def alert_page(identifier: str) -> str:
    """Show one public alert as its readers get it, with the other messages of its thread."""
    info = fromstring(_xml_of(identifier)).iterfind("{*}info//*")
    texts = {element.tag.rpartition("}")[2]: element.text for element in reversed(list(info))}
    thread = cap.thread_of(request_store(), identifier)
    [shown] = [one for one in thread if one.identifier == identifier]
    return render_template("public_alert.html", alert=shown, info=texts, thread=thread)


def _xml_of(identifier: str) -> bytes:
    return cap.alert_xml(request_store(), identifier) or abort(404, _("There is no such alert."))


@routes.route("/approvals/withdraw/<place_id>", methods=["GET", "POST"])
def withdraw_alert(place_id: str) -> ResponseReturnValue:
    """Show or carry out the withdrawal of a place's public alert."""
    back = url_for("publishing.approvals")
    if not (thread := public_thread(place_id)):
        return answer_repeat(back) or abort(404, _("No public alert is in force there."))
    return form_page(
        "forms/withdraw.html",
        lambda officer: withdraw(officer, place_id, typed("why")),
        back,
        lambda officer: [_told_so_far(officer, place_id)],
        alert=thread[-1],
    )


def _told_so_far(officer: Officer, place_id: str) -> Fact:
    thread = open_threads(officer.store, officer.now_s).get(place_id)
    told = thread and (thread[-1].thread, thread[-1].level)  # which a mere renewal leaves alone
    return Fact(officer.name_of(place_id), told, N_("its public alert has changed"))


@routes.get("/approvals")
@open_to(Visitors.INSIDERS)
def approvals() -> str:
    """List the public alerts that wait for approval, and those that are published."""
    return render_template(
        "approvals.html",
        awaiting=awaiting(request_store(), console.settings),
        published=cap.in_feed(request_store(), console.clock()),
        most=_MOST_SHOWN,
    )


@routes.route("/approvals/<int:number>", methods=["GET", "POST"])
def decide(number: int) -> ResponseReturnValue:
    """Show a public alert that waits, or publish it, or turn it down."""
    proposed = [one for one in awaiting(request_store(), console.settings) if one.number == number]
    back = url_for("publishing.approvals")
    if not proposed:
        cause = _("This alert no longer waits: it was published, or the level has changed.")
        return answer_repeat(back) or abort(404, cause)
    return form_page(
        "forms/approve.html",
        lambda officer: _decide(officer, number),
        back,
        lambda officer: [_decision_so_far(officer, number)],
        proposed=proposed[0],
    )


def _decision_so_far(officer: Officer, number: int) -> Fact:
    proposal = cap.proposal(officer.store, number)
    state = proposal and proposal.state
    change = (
        _("another officer has rejected it")
        if state == "rejected"
        else _("another officer has decided on it")
    )
    return Fact(_("This alert"), state, change)


def _decide(officer: Officer, number: int) -> str:
    if not (action := {"approve": approve, "reject": reject}.get(typed("verdict"))):
        raise InputError(
            _("This alert"), _("no decision was given"), _("Press one of the buttons.")
        )
    return action(officer, number, typed("why"))
