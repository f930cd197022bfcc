"""Changes of level, officers' actions and messages, as one list with the newest first."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from heapq import merge
from itertools import islice
from typing import Any, NamedTuple

from warnd.core.languages import translated
from warnd.core.levels import Level
from warnd.core.text import searchable
from warnd.service.actions import log
from warnd.store import journal
from warnd.web.context import console, request_store

KINDS = ("messages", "levels", "actions")  # within one second, an effect is listed above its cause


class HistoryEvent(NamedTuple):
    """One line of a history. The type of `facts` depends on which of `KINDS` it is."""

    at_s: int
    kind: str
    facts: Any


def history(
    kinds: Collection[str],
    place_id: str | None,
    count: int,
    skip: int = 0,
    words: Sequence[str] = (),
) -> list[HistoryEvent]:
    """List `count` events of one place, or of all, after skipping the newest `skip`.

    With `words` of a search, only those that have them all in their text or their places' names.
    """
    most = -1 if words else skip + count
    streams = [_events(kind, place_id, most) for kind in KINDS if kind in kinds]
    events: Iterable[HistoryEvent] = merge(*streams, key=lambda event: -event.at_s)
    for word in words:
        events = filter(_Mentions(word), events)
    # Reports are slow to parse, so only those on this page are.
    page = islice(events, skip, skip + count)
    return [e._replace(facts=e.facts.parsed()) if e.kind == "levels" else e for e in page]


def _events(kind: str, place_id: str | None, most: int) -> Iterable[HistoryEvent]:
    found: Iterable[Any]
    if kind == "levels":
        found = journal.changes(request_store(), place_id)
    elif kind == "messages":
        found = journal.sendings(request_store(), place_id)
    else:
        site = console.settings.sites.get(place_id or "")
        subjects = [place_id, *(site.rain if site else ())] if place_id else None
        found = log.entries(request_store(), subjects, most)
    return (HistoryEvent(facts.at_s, kind, facts) for facts in found)


class _Mentions:
    """Tells whether an event mentions one word."""

    def __init__(self, word: str) -> None:
        self._is_in = cache(lambda text: word in searchable(f"{text} {translated(text)}"))
        self._places = set(console.index.places_named([word]))
        self._messages = journal.messages_about(request_store(), self._places)

    def __call__(self, event: HistoryEvent) -> bool:
        facts, texts = event.facts, list[str]()
        if event.kind == "levels":
            is_named = facts.place in self._places
            texts += facts.place, facts.kind, str(Level(facts.level))
        elif event.kind == "messages":
            is_named = facts.id in self._messages
            texts += facts.subject, facts.recipient, facts.addresses or ""
        else:
            is_named = facts.subject in self._places
            texts += facts.subject, facts.sentence, facts.who, facts.why
        return is_named or any(map(self._is_in, texts))
