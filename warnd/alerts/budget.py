"""Fitting a message into 400 words, by leaving out what matters least.

A template gives each optional part a *priority*: 0 is never left out, and 100 hardly matters.
It is rendered at several levels of *detail*, each of which admits the priorities up to it, and the
fullest text that fits is kept. The rendered words are counted, so this holds in any language.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

MOST_WORDS = 400  # of a subject and its body
NAME_WORDS = 12  # a sheet has the rest of a name
_DETAILS = range(201)
_TAG = re.compile(r"<[^>]*>")


class Shown(list):
    """The first items of a list, and how many `more` there are."""

    more = 0


class Room:
    """What a template may show at one level of detail. Templates know it as `room`."""

    def __init__(self, detail: int) -> None:
        self.detail = detail
        self.is_partial = False  # something has been left out
        self.needs_sheet = False
        self.reserved_words = 0

    def has(self, priority: int) -> bool:
        """Say whether there is room for a part."""
        return bool(self.some([True], priority, 1))

    def some(self, items: Sequence[Any], priority: int, step: int, least: int = 0) -> Shown:
        """Take `least` items, the next at `priority`, and another at each `step` after that."""
        count = least + max((self.detail - priority) // step + 1, 0)
        shown = Shown(items[:count])
        shown.more = len(items) - len(shown)
        self.is_partial |= shown.more > 0
        return shown

    def clip(self, text: str, words: int) -> str:
        """Cut a text: to so many words at detail 30, a quarter of that at 0, and twice at 70."""
        clipped = shortened(text, words * (self.detail + 10) // 40)
        self.is_partial |= clipped != text
        return clipped

    def refers_to_sheet(self, always: bool = False) -> bool:
        """Say whether the sheets are attached, as they are if something has been left out."""
        self.needs_sheet = always or self.is_partial
        return self.needs_sheet

    def reserve(self, words: int, caller: Callable[[], str]) -> str:
        """Count a part as so many words at least, so that its length changes no other part.

        A replay's mail has no link, and must otherwise be the same as the service's.
        """
        text = caller()
        self.reserved_words += max(words - count_words(text, hasattr(text, "__html__")), 0)
        return text


def fit(render: Callable[[Room], str], most_words: int, is_html: bool) -> tuple[str, Room]:
    """Render a text in as much detail as fits, and return it with the room that it had."""

    @cache
    def rendered(detail: int) -> tuple[str, Room]:
        room = Room(detail)
        return render(room), room

    def is_too_long(detail: int) -> bool:
        text, room = rendered(detail)
        return count_words(text, is_html) + room.reserved_words > most_words

    if not is_too_long(_DETAILS[-1]):
        return rendered(_DETAILS[-1])
    return rendered(_DETAILS[max(bisect_left(_DETAILS, True, key=is_too_long) - 1, 0)])


def count_words(text: str, is_html: bool = False) -> int:
    """Count whatever stands between spaces, as a word processor does."""
    return len((_TAG.sub(" ", text) if is_html else text).split())


def shortened(text: str, words: int) -> str:
    """Cut a text after so many words, and mark the cut."""
    rest = text.split(maxsplit=words)[words:]
    return text[: -len(rest[0])].rstrip() + "…" if rest else text
