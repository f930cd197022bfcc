"""The address at which a primary answers its standby."""

from flask import Blueprint, Response, abort, current_app, request
from pydantic import ValidationError

from warnd.service.standby.answering import answer_call
from warnd.service.standby.protocol import PATH, SIGNATURE_HEADER, Call, is_signed, signature
from warnd.service.standby.setups import Setup, setup_of
from warnd.store.database import Store
from warnd.web.access import Visitors, open_to
from warnd.web.context import console, is_insider

routes = Blueprint("standby", __name__)


@routes.post(PATH)
@open_to(Visitors.LINK_HOLDERS)
def answer() -> Response:
    """Answer a call that is signed with the shared secret. With none, only an insider may call."""
    settings, body = console.settings, request.get_data()
    has_secret = bool(settings.standby and settings.standby.secret)
    given = request.headers.get(SIGNATURE_HEADER, "")
    if not ((has_secret or is_insider()) and is_signed(settings, body, "call", given)):
        abort(403)
    if settings.is_standby:
        abort(409)
    try:
        call = Call.model_validate_json(body)
    except ValidationError:
        abort(400)
    with Store(settings.state_dir, durable=False) as store:
        found = answer_call(store, console.watchlist, _setup(), call, console.clock())
    reply = found.model_dump_json().encode()
    headers = {SIGNATURE_HEADER: signature(settings, reply, "answer")}
    return Response(reply, mimetype="application/json", headers=headers)


def _setup() -> Setup:
    """Sum up the settings once, as a console's never change."""
    kept = current_app.extensions
    if "standby" not in kept:
        kept["standby"] = setup_of(console.watchlist)
    return kept["standby"]
