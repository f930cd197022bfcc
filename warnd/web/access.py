"""Who may see and do what, and the guards that every request passes first."""

import hmac
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from ipaddress import ip_address
from typing import TypeVar
from urllib.parse import urlsplit

import structlog
from flask import (
    Blueprint,
    abort,
    current_app,
    g,
    redirect,
    render_template,
    request,
    session,
    url_for,
)
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import TooManyRequests, Unauthorized

from warnd.core.languages import _
from warnd.web.context import console, is_insider
from warnd.web.logins import THROTTLE_S
from warnd.web.unsent import keep_unsent, restore_unsent

log = structlog.get_logger()
routes = Blueprint("access", __name__)

View = TypeVar("View", bound=Callable[..., object])
_LOCAL_PATH = re.compile(r"/(?!/)[!-\[\]-~]*")  # a browser reads "//" and "/\" as another host


class Visitors(Enum):
    """Who may open a page without logging in. A page that names none needs a login."""

    EVERYONE = auto()
    LINK_HOLDERS = auto()  # the view checks the link, which no forger has
    READERS = auto()  # insiders, or everyone if the settings have `publish`
    INSIDERS = auto()  # those on this machine, if the console is only for it


def open_to(visitors: Visitors) -> Callable[[View], View]:
    """Mark a view as open to some visitors without a login."""

    def mark(view: View) -> View:
        view.visitors = visitors  # type: ignore[attr-defined]
        return view

    return mark


def may_read() -> bool:
    """Say whether this visitor may see the levels."""
    return is_insider() or console.web.publish


def form_token() -> str:
    """Give the session's secret, which each form sends back to show that it is not forged."""
    return session.setdefault("form_token", secrets.token_urlsafe())


def guard() -> ResponseReturnValue | None:
    """Refuse a request, or ask for a login, unless it may go on to its view."""
    _refuse_other_hosts()
    if request.endpoint in (None, "static", "colours"):
        return None
    visitors = getattr(current_app.view_functions[request.endpoint], "visitors", None)
    g.user = _user()
    if not (
        g.user
        or visitors in (Visitors.EVERYONE, Visitors.LINK_HOLDERS)
        or (visitors == Visitors.READERS and may_read())
        or (visitors == Visitors.INSIDERS and is_insider())
    ):
        return _ask_for_login()
    if request.method == "POST":
        _refuse_forgery(needs_token=visitors != Visitors.LINK_HOLDERS)
    restore_unsent()
    return None


def _refuse_other_hosts() -> None:
    """Refuse an unknown host name: another site can point its own here to read these pages."""
    with suppress(ValueError):
        host, web = urlsplit(f"//{request.host}").hostname, console.web
        names = {"localhost", web.host.lower(), urlsplit(console.settings.public_url).hostname}
        if host and (host in names or ip_address(host)):
            return
    abort(421, _("The console does not answer to this name. Set it as public_url under [web]."))


def _is_from_elsewhere() -> bool:
    origin = request.headers.get("Origin")
    own = {request.host, urlsplit(console.settings.public_url).netloc.lower() or request.host}
    site = request.headers.get("Sec-Fetch-Site")
    return site != "same-origin" and bool(
        site or (origin and origin.partition("://")[2] not in own)
    )


def _refuse_forgery(needs_token: bool) -> None:
    if _is_from_elsewhere():
        abort(403, _("This request came from another site, so nothing was done."))
    if needs_token and not hmac.compare_digest(
        request.form.get("form_token", "").encode(), form_token().encode()
    ):
        if request.blueprint != "access":  # as after logging in again in another tab
            keep_unsent()
        abort(403, _("This form is out of date, so nothing was done. Open it again."))


def _user() -> str | None:
    is_open = "key" in session and console.sessions.keep_open(session["key"])
    if is_open and session["stamp"] == console.logins.stamp(session["user"]):
        return session["user"]
    # A browser repeats these credentials unasked, so they serve only programs, which only read.
    given = request.authorization
    if request.blueprint == "api" and given and given.type == "basic":
        name = given.username or ""
        return name if _check_password(name, given.password or "") else None
    return None


def _check_password(name: str, password: str) -> bool:
    address = request.remote_addr or ""
    if not console.throttle.allows(address, name):
        cause = _("Too many wrong passwords. Try again in %(minutes)s minutes.")
        raise TooManyRequests(cause % {"minutes": THROTTLE_S // 60}, retry_after=THROTTLE_S)
    if console.logins.verify(name, password):
        return True
    console.throttle.note_failure(address, name)
    log.warning("login refused", address=address)
    return False


def _ask_for_login() -> ResponseReturnValue:
    if request.blueprint == "api":
        challenge = WWWAuthenticate("basic", {"realm": "warnd"})
        raise Unauthorized("This needs a login.", www_authenticate=challenge)
    if request.method == "POST" and not _is_from_elsewhere():
        keep_unsent()
    query = urlsplit(request.url).query
    back = url_for(str(request.endpoint), **(request.view_args or {}))
    return redirect(url_for("access.login", next=f"{back}?{query}".rstrip("?")), 303)


@routes.route("/login", methods=["GET", "POST"])
@open_to(Visitors.EVERYONE)
def login() -> ResponseReturnValue:
    """Show the login form, or start a session and go back to the page that was asked for."""
    name, posted = request.form.get("name", "").strip(), request.method == "POST"
    if posted and _check_password(name, request.form.get("password", "")):
        unsent = {key: kept for key, kept in session.items() if key == "unsent"}
        _end_session()
        session.update(
            unsent, user=name, stamp=console.logins.stamp(name), key=console.sessions.begin()
        )
        session.permanent = True
        back = request.args.get("next", "")
        return redirect(back if _LOCAL_PATH.fullmatch(back) else url_for("pages.overview"), 303)
    page = render_template("login.html", refused=posted, has_logins=bool(console.logins.hashes()))
    return page, 403 if posted else 200


@routes.post("/logout")
@open_to(Visitors.EVERYONE)
def logout() -> ResponseReturnValue:
    """End the session, and go to the first page."""
    _end_session()
    return redirect(url_for("pages.overview"), 303)


def _end_session() -> None:
    """End the session on the server as well as in the browser, as a cookie can be copied."""
    if "key" in session:
        console.sessions.end(session["key"])
    session.clear()
