"""Choosing the language of each page: the visitor's choice, the settings', or the browser's."""

from contextlib import ExitStack
from datetime import timedelta

from flask import Flask, Response, g, request

from warnd.core.languages import LANGUAGES, in_language, shipped_language

_COOKIE = "warnd-language"


def translate_pages(app: Flask, default: str | None) -> None:
    """Answer each request in its language. `?language=pt` on any page chooses, for a year."""

    def choose() -> None:
        browser = [tag for tag, quality in request.accept_languages if quality]
        wishes = [request.args.get("language"), request.cookies.get(_COOKIE), default, *browser]
        g.translating = ExitStack()
        g.translating.enter_context(in_language(next(filter(shipped_language, wishes), None)))

    def remember(response: Response) -> Response:
        if chosen := shipped_language(request.args.get("language")):
            response.set_cookie(_COOKIE, chosen, timedelta(days=365), httponly=True, samesite="Lax")
        return response

    app.before_request(choose)
    app.after_request(remember)
    app.teardown_request(lambda error: g.pop("translating", ExitStack()).close())
    app.jinja_env.globals["languages"] = LANGUAGES
