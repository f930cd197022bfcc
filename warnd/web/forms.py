"""The actions on a place. Each shows a form, and hands what was typed to `service.actions`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from flask import Blueprint, abort, render_template, url_for
from flask.typing import ResponseReturnValue

from warnd.core.errors import InputError
from warnd.core.languages import _
from warnd.core.levels import Level
from warnd.service.actions import orders
from warnd.service.actions.acknowledging import (
    acknowledge,
    acknowledge_link,
    acknowledge_shown,
    open_alerts,
    read_link,
)
from warnd.service.actions.officer import Officer
from warnd.service.actions.shown import Fact, level_fact, order_fact, rules_fact
from warnd.service.actions.undoing import undo
from warnd.store.actions import find_action
from warnd.store.orders import Alert, order_in_force
from warnd.web import landslide_form
from warnd.web.access import Visitors, open_to
from warnd.web.context import console, report_on, request_store, viewing_officer
from warnd.web.form_handling import form_page, typed
from warnd.web.publishing import public_thread

routes = Blueprint("forms", __name__)


class PlaceForm(NamedTuple):
    """An action on a place, and the facts that must not change while its form is open."""

    act: Callable[[Officer, str, str], str]  # given the place and the reason
    rests_on: Sequence[Callable[[Officer, str], Fact]] = ()


def _acknowledge(officer: Officer, place: str, why: str) -> str:
    sites_seen_s = int(typed("sites")[:12]) if typed("sites").isdecimal() else None
    return acknowledge(officer, [place], why, sites_seen_s)


def _silence(officer: Officer, place: str, why: str) -> str:
    return orders.silence(officer, place, typed("length"), why)


def _override(officer: Officer, site: str, why: str) -> str:
    return orders.override(officer, site, typed("level"), typed("length"), why)


_silence_fact = partial(order_fact, kind="silence")
_override_fact = partial(order_fact, kind="override")

FORMS = {
    "acknowledge": PlaceForm(_acknowledge, [level_fact]),
    "silence": PlaceForm(_silence, [level_fact, _silence_fact]),
    "end-silence": PlaceForm(orders.end_silence, [_silence_fact]),
    "override": PlaceForm(_override, [level_fact, rules_fact, _override_fact]),
    "end-override": PlaceForm(orders.end_override, [rules_fact, _override_fact]),
    "landslide": PlaceForm(landslide_form.record),
}


@routes.route("/sites/<place_id>/<action>", methods=["GET", "POST"])
def act(place_id: str, action: str) -> ResponseReturnValue:
    """Show or carry out one of `FORMS` for a site or zone."""
    form = FORMS.get(action) or abort(404)
    return form_page(
        f"forms/{action}.html",
        lambda officer: form.act(officer, place_id, typed("why")),
        url_for("pages.place", place_id=place_id),
        lambda officer: [fact(officer, place_id) for fact in form.rests_on],
        place=report_on(place_id),
        silence=order_in_force(request_store(), place_id, "silence", console.clock()),
        override=order_in_force(request_store(), place_id, "override", console.clock()),
        public=public_thread(place_id),
    )


@routes.route("/acknowledge", methods=["GET", "POST"])
def acknowledge_warnings() -> ResponseReturnValue:
    """Acknowledge the warnings that the form listed, and none that began or got worse since."""
    return form_page(
        "forms/acknowledge-warnings.html",
        lambda officer: (
            acknowledge_shown(officer, _warnings_shown(), typed("why"))
            or _("No warning was listed.")
        ),
        url_for("pages.overview"),
        warnings=open_alerts(viewing_officer(), Level.WARNING),
    )


def _warnings_shown() -> list[Alert]:
    words = typed("warnings").split("/")[:-1]  # no id holds a slash
    try:
        pairs = zip(words[1::2], map(int, words[::2]), strict=True)
        return [Alert(place, int(Level.WARNING), since_s) for place, since_s in pairs]
    except ValueError:
        raise InputError(
            _("this form"), _("it did not come back whole"), _("Send it again.")
        ) from None


@routes.route("/actions/<int(max=1000000000000):number>/undo", methods=["GET", "POST"])
def undo_action(number: int) -> ResponseReturnValue:
    """Show or carry out the undoing of an action in the log."""
    action = find_action(request_store(), number) or abort(404, _("There is no such action."))
    return form_page(
        "forms/undo.html",
        lambda officer: undo(officer, number, typed("why")),
        url_for("pages.log"),
        sentence=action.detail["sentence"],
    )


@routes.route("/ack/<token>", methods=["GET", "POST"])
@open_to(Visitors.LINK_HOLDERS)
def acknowledge_by_link(token: str) -> ResponseReturnValue:
    """Acknowledge through the link in a message. Only the button acts, as scanners open links."""
    try:
        link = read_link(request_store(), console.settings, token, console.clock())
    except InputError as fault:
        return render_template("dead_link.html", cause=fault.cause), 404
    return form_page(
        "link.html",
        lambda officer: acknowledge_link(officer, token, typed("why"), bool(typed("sites"))),
        url_for("forms.acknowledge_by_link", token=token),
        link=link,
    )
