"""How every form is shown, checked and acted on.

A form that is sent twice, by a double tap or a reload, acts once. Each carries a random `form_id`,
and the transaction that acts keeps its answer under a digest of all the form's fields. One that is
changed and sent again is therefore a new action.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from hashlib import sha256
from typing import Any
from zoneinfo import ZoneInfo

from flask import flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from warnd.core.errors import InputError
from warnd.core.languages import _, translated
from warnd.core.text import first_sentences
from warnd.service.actions.officer import Officer
from warnd.service.actions.shown import Fact, require_unchanged, stamp_of
from warnd.store.actions import find_form_answer, save_form_answer
from warnd.store.database import Store
from warnd.web.context import acting_officer, request_store, viewing_officer
from warnd.web.faults import Question, require_answer

_LONGEST_NOTICE, _MOST_NOTICE_LINES = 600, 4  # it travels in a cookie


def typed(field: str) -> str:
    """Give what was typed in a field of the form, or a blank."""
    return request.form.get(field, "").strip()


def typed_time(timezone: str) -> str:
    """Join the form's fields for a date and a time of day, and ask if the clocks changed then."""
    text = f"{typed('date')} {typed('time')}".strip()
    try:
        first = datetime.strptime(text, "%Y-%m-%d %H:%M").replace(tzinfo=ZoneInfo(timezone))
    except ValueError:
        return text  # a date alone, or a fault that the action will name
    if first.utcoffset() == (second := first.replace(fold=1)).utcoffset():
        return text
    answers = {
        first.isoformat(" "): _("By the clock before the change"),
        second.isoformat(" "): _("By the clock after the change"),
    }
    cause, cure = _("the clocks changed at that time"), _("Choose below which clock you mean.")
    return require_answer(Question(text, cause, cure, "clock", answers))


def form_page(
    template: str,
    action: Callable[[Officer], str],
    back: str,
    rests_on: Callable[[Officer], Sequence[Fact]] = lambda officer: (),
    only_show: bool = False,
    **values: Any,
) -> ResponseReturnValue:
    """Show a form. When it is posted, act and go back, or show it again with what is wrong.

    It acts once however often it is sent, and only if the facts that it `rests_on` are as it
    showed them.
    """
    fault = None
    if request.method == "POST" and not only_show:
        try:
            with acting_officer() as officer, officer.store.transaction():
                if (answer := _earlier_answer(officer.store)) is None:
                    require_unchanged(rests_on(officer), typed("seen"))
                    answer = _as_notice(action(officer))
                    if key := _form_digest():
                        save_form_answer(officer.store, key, answer)
            flash(answer)
            return redirect(back, 303)
        except InputError as error:
            fault = error
    seen = stamp_of(rests_on(viewing_officer()))
    page = render_template(template, back=back, fault=fault, seen=seen, **values)
    return page, 400 if fault else 200


def answer_repeat(back: str) -> ResponseReturnValue | None:
    """Go back with the earlier answer, if this form has already acted.

    This is for a page that cannot be shown again once it has.
    """
    if (answer := _earlier_answer(request_store())) is None:
        return None
    flash(answer)
    return redirect(back, 303)


def _as_notice(text: str) -> str:
    """Shorten an answer to its first few lines and its last, which may say what still waits."""
    *lines, last = map(translated, text.splitlines() or [""])
    last, first = last[:_LONGEST_NOTICE], " ".join(first_sentences(lines, _MOST_NOTICE_LINES))
    return f"{first[: _LONGEST_NOTICE - len(last)]} {last}".strip()


def _earlier_answer(store: Store) -> str | None:
    """Give what to say, if this very form has already acted."""
    answer = find_form_answer(store, key) if (key := _form_digest()) else None
    return None if answer is None else f"{answer} " + _("(The form came twice, and counted once.)")


def _form_digest() -> str | None:
    if not request.form.get("form_id"):
        return None
    return sha256(repr((request.path, sorted(request.form.items()))).encode()).hexdigest()
