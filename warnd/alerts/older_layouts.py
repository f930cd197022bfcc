"""Saying that a warning has got worse, where an operator's own layout has no place for that.

Without it, the message would pass for a repeat of one that has been dealt with.
"""

import re
from collections.abc import Sequence
from html import escape, unescape
from typing import Any

from warnd.alerts.notices import Notice


def with_worse_in_subject(subject: str, notices: Sequence[Notice], words: Any) -> str:
    """Add "(worse)" to a subject that lacks it. `words` are the recipient's phrases."""
    if not (notices and notices[0].is_repeat):
        return subject
    ending = " ".join(words.worse_at(notices[0]).split())
    return subject if ending in subject else f"{subject} ({ending})"


def with_worse_in_body(body: str, is_html: bool, notices: Sequence[Notice], words: Any) -> str:
    """Add what has got worse at the top of a body, unless it already says so."""
    said = unescape(body) if is_html else body
    lacking = [
        f"{words.headings['worse']}, {n.place.name}: {words.worse(n.worse, n.place.sites)}"
        for n in notices
        if n.worse and words.worsening(n.worse[0], n.place.sites).strip() not in said
    ]
    if not is_html:
        return "\n\n".join([*lacking, body])
    opening = re.search(r"<body[^>]*>", body, re.IGNORECASE)
    top = opening.end() if opening else 0
    return body[:top] + "".join(f"<p><b>{escape(line)}</b></p>" for line in lacking) + body[top:]
