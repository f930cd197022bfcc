"""Keeping what was typed in a form that could not be acted on, until the form is opened again.

It travels in the session's cookie, so only what a person types is kept, and not a sheet's content.
"""

from collections.abc import Mapping

from flask import g, request, session

_FIELDS = ("gauge", "date", "time", "length", "rain_mm", "strike", "level", "lat", "lon")
_LONGEST_FIELD, _LONGEST_REASON = 100, 500


def keep_unsent() -> None:
    """Keep the fields of the form that has just been sent."""
    fields = {name: request.form.get(name, "")[:_LONGEST_FIELD] for name in _FIELDS}
    fields["why"] = request.form.get("why", "")[:_LONGEST_REASON]
    session["unsent"] = request.path, {name: text for name, text in fields.items() if text}


def restore_unsent() -> None:
    """Take back the kept fields, if this request opens their form."""
    if request.method == "GET" and session.get("unsent", [None])[0] == request.path:
        g.unsent = session.pop("unsent")[1]


def entered() -> Mapping[str, str]:
    """Give what the fields of this page's form should hold."""
    return g.get("unsent") or request.values
