"""What has happened, newest first, and how the feeds and deliveries are faring."""

import json
from collections.abc import Collection, Iterator
from typing import NamedTuple

from warnd.core.levels import Level
from warnd.store.database import Store
from warnd.store.decisions import LONGEST_PAUSE_S, SELECT_DECISIONS, Decision
from warnd.store.outbox import WARNING_KINDS


class Sending(NamedTuple):
    """A message, with the number of its deliveries in each state."""

    at_s: int
    id: int
    recipient: str
    subject: str
    waiting: int
    sent: int
    refused: int
    superseded: int
    held_back: int  # by a standby
    first_sent_s: int | None
    last_sent_s: int | None
    addresses: str | None  # with spaces between


class HeldUp(NamedTuple):
    """A delivery that still waits, or has been given up."""

    message: int
    address: str
    subject: str
    at_s: int
    state: str
    answer: str


class FeedActivity(NamedTuple):
    """How many sources a feed has, and how recent their readings are."""

    sources: int
    newest_s: int  # the end of its newest reading
    arrived_s: int


class RouteActivity(NamedTuple):
    """How many deliveries to one address were sent, wait or were refused."""

    channel: str
    address: str
    sent: int
    waiting: int
    refused: int
    last_sent_s: int | None


def changes(store: Store, place: str | None) -> Iterator[Decision]:
    """Yield the decisions on one place or all, newest first.

    A new place's first finding that all is well is left out.
    """
    which = "place = ?" if place else "? IS NULL"
    rows = store.execute(
        f"{SELECT_DECISIONS} WHERE {which} "
        "AND NOT (kind = 'change' AND previous < 0) ORDER BY at_s DESC, id DESC",
        place,
    )
    return (Decision(*row) for row in rows)


def sendings(store: Store, place: str | None) -> Iterator[Sending]:
    """Yield the messages about one place or all, newest first."""
    told = "messages.id IN (SELECT message FROM message_places WHERE place = ?)"
    which = told if place else "? IS NULL"
    states = ("waiting", "sent", "refused", "superseded")
    counts = ", ".join(f"count(nullif(state = '{state}', 0))" for state in states)
    counts += ", count(nullif(state IN ('held', 'left'), 0))"
    sent_s = "iif(state = 'sent', settled_s, NULL)"
    rows = store.execute(
        f"SELECT at_s, messages.id, recipient, subject, {counts}, min({sent_s}), max({sent_s}), "
        "group_concat(address, ' ') FROM messages LEFT JOIN deliveries ON message = messages.id "
        f"WHERE {which} GROUP BY messages.id ORDER BY messages.id DESC",
        place,
    )
    return (Sending(*row) for row in rows)


def messages_about(store: Store, places: Collection[str]) -> set[int]:
    """Give the numbers of the messages that told of any of some places."""
    sql = "SELECT message FROM message_places WHERE place IN (SELECT value FROM json_each(?))"
    return set(store.column(sql, json.dumps(list(places))))


def held_up(store: Store, refused_since_s: int) -> list[HeldUp]:
    """List what still waits or has lately been given up: warnings first, and the newest first."""
    return store.all(
        HeldUp,
        "SELECT message, address, subject, at_s, state, answer "
        "FROM deliveries JOIN messages ON messages.id = message "
        "WHERE state = 'waiting' OR (state = 'refused' AND settled_s >= ?) "
        f"ORDER BY level = {Level.WARNING.value} AND kind IN {WARNING_KINDS} DESC, message DESC",
        refused_since_s,
    )


def feed_activity(store: Store) -> dict[str, FeedActivity]:
    """Return the activity of each feed that has stored readings, by its name."""
    rows = store.execute(
        "SELECT feed, count(*), max(reached_s), max(last_arrived_s) FROM sources GROUP BY feed"
    )
    return {feed: FeedActivity(*rest) for feed, *rest in rows}


def route_activity(store: Store, since_s: int) -> list[RouteActivity]:
    """Count each address's deliveries that wait or were lately settled, troubled ones first."""
    return store.all(
        RouteActivity,
        "SELECT channel, address, sum(state = 'sent'), sum(state = 'waiting') AS waiting, "
        "sum(state = 'refused') AS refused, max(iif(state = 'sent', settled_s, NULL)) "
        "FROM deliveries WHERE state = 'waiting' OR settled_s >= ? "
        "GROUP BY channel, address ORDER BY waiting DESC, refused DESC, address",
        since_s,
    )


def delivery_counts(store: Store) -> list[tuple[str, str, int]]:
    """Count all deliveries, by channel and state."""
    return store.execute("SELECT channel, state, count(*) FROM deliveries GROUP BY 1, 2").fetchall()


def downtimes(store: Store, since_s: int) -> list[tuple[int, int]]:
    """List the start and end of each stretch with no cycle, newest first."""
    return store.execute(
        "SELECT * FROM (SELECT lag(last_s) OVER (ORDER BY id) AS from_s, first_s FROM uptime) "
        "WHERE first_s - from_s > ? AND first_s >= ? ORDER BY first_s DESC",
        LONGEST_PAUSE_S,
        since_s,
    ).fetchall()
