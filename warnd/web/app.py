"""The Flask application: its routes, headers, sessions and error pages."""

import secrets
import sqlite3
from math import isfinite
from pathlib import Path
from typing import Any

import structlog
from flask import Flask, Response, g, make_response, render_template, request, url_for
from jinja2 import FileSystemLoader
from werkzeug.exceptions import (
    HTTPException,
    InternalServerError,
    NotFound,
    RequestEntityTooLarge,
    ServiceUnavailable,
)

from warnd.alerts.wording import SHIPPED_TEMPLATES, add_filters
from warnd.charts.colours import style_sheet
from warnd.charts.svg import draw_panel
from warnd.core.errors import InputError
from warnd.core.languages import N_, _, decimal
from warnd.core.times import Clock, wall_clock
from warnd.service.sites.watchlist import Watchlist
from warnd.store.database import Store
from warnd.store.outbox import WARNING_PATIENCE_S
from warnd.web import access, api, forms, gauge_forms, pages, publishing, signs, situation, standby
from warnd.web.context import Console, close_store, is_insider
from warnd.web.faults import on_page
from warnd.web.gauge_forms import MAX_SHEET_BYTES
from warnd.web.health import service_health
from warnd.web.language import translate_pages
from warnd.web.listing import furthest_past
from warnd.web.logins import SESSION_IDLE, write_private
from warnd.web.recent_rain import RAIN_STEPS_MM
from warnd.web.unsent import entered

log = structlog.get_logger()

MAX_REQUEST_BYTES = MAX_SHEET_BYTES * 3 // 2  # a sheet comes back in base64 to be confirmed

_TITLES = {
    400: N_("Bad request"),
    403: N_("Forbidden"),
    404: N_("Not found"),
    413: N_("The file is too large"),
    429: N_("Too many requests"),
    500: N_("Internal server error"),
    503: N_("Service unavailable"),
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # an acknowledgement link is a secret
    "X-Content-Type-Options": "nosniff",
}


def create_app(watchlist: Watchlist, clock: Clock = wall_clock) -> Flask:
    """Build the console for the sites of a watchlist."""
    app, console, settings = Flask(__name__), Console(watchlist, clock), watchlist.settings
    with Store(settings.state_dir):
        pass  # makes the database, if the service has yet to
    app.config.update(
        SECRET_KEY=_session_key(settings.state_dir / "console.key"),
        SESSION_COOKIE_NAME=f"warnd-{console.web.port}",  # cookies do not tell ports apart
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=settings.public_url.startswith("https"),
        PERMANENT_SESSION_LIFETIME=SESSION_IDLE,
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_REQUEST_BYTES,
    )
    _set_up_templates(app, console)
    translate_pages(app, console.web.language)
    app.before_request(lambda: setattr(g, "console", console))
    app.before_request(access.guard)
    app.after_request(_add_headers)
    app.teardown_request(close_store)
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(Exception, _failure)
    for fault in (InputError, sqlite3.Error):
        app.register_error_handler(fault, _unavailable)
    app.add_url_rule("/static/colours.css", "colours", _colours)
    for module in (access, pages, situation, forms, gauge_forms, publishing, api, standby):
        app.register_blueprint(module.routes)
    return app


def _session_key(path: Path) -> str:
    """Read or make the key that signs cookies. It is kept, so that a restart logs nobody out."""
    if not (path.exists() and path.stat().st_size):
        write_private(path, secrets.token_hex())
    return path.read_text(encoding="utf-8")


def _set_up_templates(app: Flask, console: Console) -> None:
    app.jinja_options = {"autoescape": True, "trim_blocks": True, "lstrip_blocks": True}
    # Pages explain a level in the very words of the emails.
    app.jinja_loader = FileSystemLoader([Path(__file__).parent / "templates", SHIPPED_TEMPLATES])
    add_filters(app.jinja_env, console.settings.timezone)
    app.jinja_env.filters["thousands"] = lambda number: decimal(f"{number:,}")
    app.jinja_env.tests["finite"] = isfinite
    app.jinja_env.globals.update(
        console=console,
        service_health=service_health,
        is_insider=is_insider,
        may_read=access.may_read,
        form_token=access.form_token,
        new_form_id=lambda: secrets.token_urlsafe(12),
        signs=signs,
        draw_panel=draw_panel,
        this_page=_this_page,
        furthest_past=furthest_past,
        entered=entered,
        on_page=on_page,
        rain_steps_mm=RAIN_STEPS_MM,
        late_after_s=WARNING_PATIENCE_S,
    )


def _this_page(**changes: Any) -> str:
    """Give this page's address with other choices, at its first page unless one is given."""
    kept = {key: request.args.get(key) or None for key in ("q", "only", "area", "zones", "place")}
    values: dict[str, Any] = (request.view_args or {}) | kept | changes
    return url_for(str(request.endpoint), **values)


def _colours() -> Response:
    return Response(style_sheet(follow_dark_mode=True), mimetype="text/css")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _refusal(error: HTTPException) -> Response:
    cause = error.description
    if isinstance(error, RequestEntityTooLarge):
        cause = _("The limit is %(size)s MiB. Split the sheet, and upload each part.")
        cause %= {"size": MAX_SHEET_BYTES >> 20}
    elif cause == NotFound.description:
        cause = _("There is no such page. Check its address.")
    if request.blueprint == "api":
        response = make_response({"ok": False, "faults": [cause]}, error.code)
    else:
        title = _(_TITLES.get(error.code or 0, error.name))
        page = render_template("refusal.html", title=title, cause=cause)
        response = make_response(page, error.code)
    response.headers.update([pair for pair in error.get_headers() if pair[0] != "Content-Type"])
    return response


def _unavailable(error: Exception) -> Response:
    cause = str(error) if is_insider() else _("The console cannot read its files.")
    return _refusal(ServiceUnavailable(cause))


def _failure(error: Exception) -> Response:
    """Log a fault without the page's address, as an acknowledgement link is a secret."""
    log.error("a page failed", page=request.endpoint, exc_info=error)
    return _refusal(InternalServerError(_("This page failed, and the service's log says why.")))
