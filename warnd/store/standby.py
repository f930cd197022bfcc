"""What a standby holds back, and what it and its primary compare.

On a standby a new delivery is `held`, unless the standby is standing in for its address. A held
delivery ends as `left`, to the primary, or becomes `waiting` and is sent like any other.
"""

import json
from collections.abc import Collection, Iterable
from typing import NamedTuple

from warnd.core.levels import DataState, Level
from warnd.store import feeds
from warnd.store.database import Store

# The feed names under which receipts are kept.
_NOTES, _STANDING_IN, _FOLLOWED = "(standby)", "(standing in)", "(followed actions)"
_MODE = "mode"
_PASSIVE, _ACTIVE = "passive", "active"


class PlaceView(NamedTuple):
    """How a place stands on one machine. The defaults are those of one that it does not watch."""

    level: int = Level.UNKNOWN
    rule_level: int = Level.UNKNOWN
    is_zone: bool = False
    is_blind: bool = False
    until_s: int = 0  # how far its rain reaches
    escalated_to: tuple[str, ...] = ()


class GaugeFeeds(NamedTuple):
    """How a machine's reading of the gauges is going."""

    has_problem: bool = False
    reached_s: int = 0  # of the newest reading


class Change(NamedTuple):
    """A decision, without its report."""

    place: str
    kind: str
    level: int
    previous: int
    at_s: int


class Told(NamedTuple):
    """A message, without its text."""

    recipient: str
    kind: str
    subject: str
    at_s: int


class HeldMessage(NamedTuple):
    """A message that is held back from some addresses."""

    id: int
    told: Told
    places: frozenset[str]
    changes: list[Change]  # the decisions that it tells of
    deliveries: dict[tuple[str, str], int]  # their ids, by channel and address


def note(store: Store, topic: str) -> str | None:
    """Return what has been noted of the other machine under a topic."""
    return feeds.receipt(store, _NOTES, topic)


def save_note(store: Store, topic: str, text: str | None) -> None:
    """Keep a note on the other machine. None removes it."""
    if note(store, topic) != text:
        feeds.save_receipts(store, _NOTES, {topic: text})


def holds_back(store: Store, route: tuple[str, str]) -> bool:
    """Say whether this is a standby that leaves an address to its primary."""
    return is_passive(store) and not feeds.receipt(store, _STANDING_IN, json.dumps(route))


def is_standby(store: Store) -> bool:
    """Say whether the service last ran as a standby."""
    return note(store, _MODE) is not None


def is_passive(store: Store) -> bool:
    """Say whether this is a standby that has not taken over."""
    return note(store, _MODE) == _PASSIVE


def standing_in_for(store: Store) -> dict[tuple[str, str], int]:
    """Return the addresses to which the standby sends, each with when that began."""
    kept = feeds.receipts_of(store, _STANDING_IN)
    return {tuple(json.loads(route)): int(since_s) for route, since_s in kept.items()}


def stand_in_for(
    store: Store, routes: Collection[tuple[str, str]], has_taken_over: bool, now_s: int
) -> None:
    """Send to these addresses what is held for them, and what follows. Hold back from the rest."""
    before = standing_in_for(store).keys()
    changes: dict[str, str | None] = {json.dumps(one): None for one in before - set(routes)}
    changes |= {json.dumps(one): str(now_s) for one in set(routes) - before}
    feeds.save_receipts(store, _STANDING_IN, changes)
    save_note(store, _MODE, _ACTIVE if has_taken_over else _PASSIVE)
    _release(store, routes)


def stop_holding(store: Store, routes: Collection[tuple[str, str]]) -> None:
    """Cease to be a standby, and send to these addresses what the primary may not have."""
    save_note(store, _MODE, None)
    store.execute("DELETE FROM receipts WHERE feed = ?", _STANDING_IN)
    _release(store, routes)


def _release(store: Store, routes: Collection[tuple[str, str]]) -> None:
    rows = store.execute("SELECT id, channel, address FROM deliveries WHERE state = 'held'")
    due = [(number,) for number, *route in rows if tuple(route) in routes]
    store.execute_many("UPDATE deliveries SET state = 'waiting' WHERE id = ?", due)


def release_message(store: Store, message: int) -> None:
    """Send one message, whatever else is held back."""
    sql = "UPDATE deliveries SET state = 'waiting' WHERE message = ? AND state = 'held'"
    store.execute(sql, message)


def leave_to_primary(store: Store, deliveries: Iterable[int], now_s: int) -> None:
    """Settle held deliveries, so that no takeover sends them."""
    sql = "UPDATE deliveries SET state = 'left', settled_s = ? WHERE id = ? AND state = 'held'"
    store.execute_many(sql, [(now_s, number) for number in deliveries])


def held_messages(store: Store) -> list[HeldMessage]:
    """List the messages that are held back, oldest first."""
    held: dict[int, HeldMessage] = {}
    rows = store.execute(
        "SELECT d.id, channel, address, message, recipient, kind, subject, at_s "
        "FROM deliveries d JOIN messages m ON m.id = message WHERE state = 'held' ORDER BY d.id"
    )
    for delivery, channel, address, message, *columns in rows.fetchall():
        if message not in held:
            told = Told(*columns)
            named = "SELECT place FROM message_places WHERE message = ?"
            changes = store.all(
                Change,
                f"SELECT {', '.join(Change._fields)} FROM decisions "
                f"WHERE at_s = ? AND kind = ? AND place IN ({named})",
                told.at_s,
                told.kind,
                message,
            )
            places = frozenset(store.column(named, message))
            held[message] = HeldMessage(message, told, places, changes, {})
        held[message].deliveries[channel, address] = delivery
    return list(held.values())


def place_views(store: Store, also: Collection[str] = ()) -> dict[str, PlaceView]:
    """Return how the places stand that are under alert or blind, and some others."""
    rows = store.execute(
        "SELECT id, level, rule_level, is_zone, data = ?1, json_extract(report, '$.until_s'), "
        "json_extract(report, '$.escalated_to') FROM places "
        "WHERE max(level, rule_level) >= ?2 OR data = ?1 "
        "OR id IN (SELECT value FROM json_each(?3))",
        DataState.BLIND,
        Level.WATCH,
        json.dumps(list(also)),
    )
    return {
        place: PlaceView(
            level, ruled, bool(zone), bool(blind), until_s or 0, tuple(json.loads(names or "[]"))
        )
        for place, level, ruled, zone, blind, until_s, names in rows
    }


def gauge_feeds(store: Store) -> GaugeFeeds:
    """Say whether any gauge's file or address has a problem, and how far the gauges reach."""
    return GaugeFeeds(
        bool(store.value("SELECT 1 FROM problems WHERE feed GLOB 'gauge *'")),
        store.value("SELECT max(reached_s) FROM sources WHERE feed GLOB 'gauge *'") or 0,
    )


def changes_since(store: Store, since_s: int) -> list[Change]:
    """List the latest decision of each sort at each place, since an instant."""
    return store.all(
        Change,
        "SELECT place, kind, level, previous, max(at_s) FROM decisions "
        "WHERE at_s >= ? AND max(level, previous) >= ? GROUP BY 1, 2, 3, 4",
        since_s,
        Level.WATCH,
    )


def told_since(store: Store, recipients: Collection[str], since_s: int) -> list[Told]:
    """List the latest message with each subject to some recipients, since an instant."""
    return store.all(
        Told,
        "SELECT recipient, kind, subject, max(at_s) FROM messages "
        "WHERE recipient IN (SELECT value FROM json_each(?)) AND at_s >= ? GROUP BY 1, 2, 3",
        json.dumps(list(recipients)),
        since_s,
    )


def action_numbers_after(store: Store, number: int, limit: int) -> list[int]:
    """List the numbers of the next actions in the log."""
    return store.column("SELECT id FROM actions WHERE id > ? ORDER BY id LIMIT ?", number, limit)


def count_own_actions(store: Store, since_s: int) -> int:
    """Count what officers have done on this machine itself since an instant."""
    return store.value(
        "SELECT count(*) FROM actions WHERE at_s >= ? AND who != 'warnd' "
        "AND json_extract(detail, '$.followed') IS NULL",
        since_s,
    )


def followed_as(store: Store, key: str) -> int | None:
    """Return the number under which one of the primary's actions is logged here, if it is."""
    number = feeds.receipt(store, _FOLLOWED, key)
    return None if number is None else int(number)


def note_followed(store: Store, key: str, number: int) -> None:
    """Record the number under which one of the primary's actions is logged here."""
    feeds.save_receipts(store, _FOLLOWED, {key: str(number)})
