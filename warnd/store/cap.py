"""Public alerts: those published, kept for good, and those that wait for approval."""

import json
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from warnd.store.database import Store

ProposalState = Literal["pending", "approved", "rejected", "withdrawn"]


class PublishedAlert(NamedTuple):
    """One CAP message that has been published: an Alert, an Update or a Cancel."""

    identifier: str
    thread: str  # the identifier of the Alert that it follows, or its own
    place: str  # "" for a drill
    area: str  # JSON, so that a place can be cancelled after it has left the settings
    level: int
    sender: str
    status: str
    msg_type: str
    sent_s: int
    expires_s: int
    headline: str
    description: str


class CapProposal(NamedTuple):
    """A public alert that waits for approval. It holds for one spell of one level at a place."""

    number: int
    place: str
    level: int
    since_s: int
    status: str
    proposed_s: int
    asked_s: int
    state: ProposalState
    lapsed_s: int | None


_PUBLISHED = f"SELECT {', '.join(PublishedAlert._fields)} FROM cap_alerts"


def add_alert(store: Store, alert: PublishedAlert, xml: bytes) -> None:
    """Store a published alert with its XML document."""
    marks = ", ".join("?" * len(alert))
    store.execute(f"INSERT INTO cap_alerts VALUES (NULL, {marks}, ?)", *alert, xml)


def thread_of(store: Store, identifier: str) -> list[PublishedAlert]:
    """List every message of the thread that holds a published alert, oldest first."""
    thread = "SELECT thread FROM cap_alerts WHERE identifier = ?"
    return store.all(
        PublishedAlert, f"{_PUBLISHED} WHERE thread = ({thread}) ORDER BY id", identifier
    )


def alert_xml(store: Store, identifier: str) -> bytes | None:
    """Return a published alert's XML document, or None if there is no such alert."""
    return store.value("SELECT xml FROM cap_alerts WHERE identifier = ?", identifier)


def unexpired(store: Store, now_s: int) -> list[PublishedAlert]:
    """List the published alerts that have not expired, oldest first."""
    return store.all(PublishedAlert, f"{_PUBLISHED} WHERE expires_s > ? ORDER BY sent_s, id", now_s)


def published_on(
    store: Store, places: Collection[str], first_s: int, last_s: int
) -> list[PublishedAlert]:
    """List the alerts, updates and cancellations of some places in a period, oldest first."""
    sql = (
        f"{_PUBLISHED} WHERE expires_s >= ?1 AND sent_s BETWEEN ?1 AND ?2 "
        "AND place IN (SELECT value FROM json_each(?3)) ORDER BY id"
    )
    return store.all(PublishedAlert, sql, first_s, last_s, json.dumps(list(places)))


def in_feed(store: Store, now_s: int) -> list[PublishedAlert]:
    """List the last unexpired message of each thread, newest first."""
    last_words = {alert.thread: alert for alert in unexpired(store, now_s)}
    return sorted(last_words.values(), key=lambda alert: alert.sent_s, reverse=True)


def last_change_s(store: Store, now_s: int) -> int:
    """Return when an alert last entered or left the feed; before any, when warnd first ran."""
    return store.value(
        "SELECT max(coalesce((SELECT sent_s FROM cap_alerts ORDER BY id DESC LIMIT 1), 0), "
        "coalesce((SELECT max(expires_s) FROM cap_alerts WHERE expires_s <= ?), 0), "
        "coalesce((SELECT first_s FROM uptime ORDER BY id LIMIT 1), 0))",
        now_s,
    )


def propose(
    store: Store,
    place: str,
    level: int,
    since_s: int,
    status: str,
    now_s: int,
    state: ProposalState = "pending",
) -> None:
    """Store a new proposal, of which no officer has yet been asked."""
    row = {"place": place, "level": level, "since_s": since_s, "status": status}
    row |= {"proposed_s": now_s, "asked_s": 0, "state": state}
    store.tables.table("cap_proposals").insert(row)


def lower(store: Store, number: int, level: int, since_s: int | None) -> None:
    """Make a proposal hold for the lower level to which its place has fallen."""
    sql = "UPDATE cap_proposals SET level = ?, since_s = ? WHERE number = ?"
    store.execute(sql, level, since_s or 0, number)


def note_asked(store: Store, now_s: int) -> None:
    """Note that the officers have just been asked about every pending proposal."""
    sql = "UPDATE cap_proposals SET asked_s = ? WHERE lapsed_s IS NULL AND state = 'pending'"
    store.execute(sql, now_s)


def proposal(store: Store, number: int) -> CapProposal | None:
    """Look up a proposal by its number."""
    return store.one(CapProposal, "SELECT * FROM cap_proposals WHERE number = ?", str(number))


def current_proposals(store: Store) -> list[CapProposal]:
    """List the proposals whose level has not ended, decided or not."""
    return store.all(CapProposal, "SELECT * FROM cap_proposals WHERE lapsed_s IS NULL")


def settle(store: Store, number: int, state: ProposalState) -> None:
    """Mark a proposal as approved, rejected or withdrawn."""
    store.execute("UPDATE cap_proposals SET state = ? WHERE number = ?", state, number)


def lapse(store: Store, numbers: Iterable[int], now_s: int) -> None:
    """Mark proposals as stale, because their level has ended."""
    sql = "UPDATE cap_proposals SET lapsed_s = ? WHERE number = ?"
    store.execute_many(sql, [(now_s, number) for number in numbers])
