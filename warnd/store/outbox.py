"""Messages, and the delivery of each to each address."""

import uuid
from collections.abc import Collection
from typing import NamedTuple

from warnd.core.levels import Level
from warnd.core.messages import PASSING_KINDS, UNREACHED, Kind, Message
from warnd.core.units import MINUTE_S
from warnd.store.contents import add_contents, with_contents
from warnd.store.database import Store
from warnd.store.decisions import Decision
from warnd.store.standby import holds_back

APPROVAL = "approval"
# Each of these says all that there is to say, so it replaces an unsent one of its own kind.
SELF_REPLACING_KINDS = (*PASSING_KINDS, APPROVAL, UNREACHED)
WARNING_KINDS = (str(Kind.ALERT), str(Kind.ESCALATION), str(Kind.RESUMED))
REFUSED = "Refused: "  # begins the answer, if the far end turned the message down
ADDRESS_REMOVED = "The address is no longer in the settings."
# With no answer either way, a message is in trouble after this long.
WARNING_PATIENCE_S, PATIENCE_S = MINUTE_S, 15 * MINUTE_S
_MESSAGE_COLUMNS = "at_s, recipient, kind, level, subject, link"
_JOINED = "deliveries JOIN messages ON messages.id = message"
_IS_WARNING = f"(level = {Level.WARNING.value} AND kind IN {WARNING_KINDS})"


class Route(NamedTuple):
    """An address, and the channel by which it is reached."""

    channel: str
    address: str


class Delivery(NamedTuple):
    """One message to one address, as it is handed to a channel."""

    id: int
    token: str
    message: Message
    decisions: tuple[Decision, ...] = ()  # behind its places; an email has them in its words
    attempts: int = 0  # so far


class Waiting(NamedTuple):
    """A delivery that is still to be made, without the bulk of its message."""

    id: int
    attempts: int
    answer: str
    message: int
    last_decision: int | None
    at_s: int
    recipient: str
    kind: str
    level: int
    subject: str

    @property
    def was_refused(self) -> bool:
        """Whether the far end turned the last attempt down."""
        return self.answer.startswith(REFUSED)

    @property
    def is_warning(self) -> bool:
        """Whether the message announces a warning."""
        return self.level == Level.WARNING and self.kind in WARNING_KINDS


SELECT_WAITING = f"SELECT deliveries.{', '.join(Waiting._fields)} FROM {_JOINED}"


class Trouble(NamedTuple):
    """How many addresses messages are not reaching, and how many of those lack a warning."""

    addresses: int
    unwarned: int


class Undelivered(NamedTuple):
    """A delivery that still waits, or has been given up, as `status` lists it."""

    address: str
    subject: str
    at_s: int
    state: str
    answer: str


def enqueue(
    store: Store, message: Message, routes: Collection[tuple[str, str]], *, is_news: bool = True
) -> int:
    """Queue a message for each route. Call it in the transaction that stores its cause.

    Unless it `is_news`, it takes the place of no other.
    """
    with store.transaction():
        message_id = store.insert(
            f"INSERT INTO messages ({_MESSAGE_COLUMNS}, last_decision) "
            "VALUES (?, ?, ?, ?, ?, ?, (SELECT max(id) FROM decisions))",
            *(getattr(message, column) for column in _MESSAGE_COLUMNS.split(", ")),
        )
        add_contents(store, message_id, message)
        places = [(place, message_id) for place in set(message.places)]
        store.execute_many("INSERT INTO message_places VALUES (?, ?)", places)
        for route in routes:
            if is_news:
                _supersede(store, Route(*route), message)
            sql = "INSERT INTO deliveries (message, channel, address, token, state) VALUES "
            state = "held" if holds_back(store, route) else "waiting"
            store.execute(f"{sql}(?, ?, ?, ?, ?)", message_id, *route, uuid.uuid4().hex, state)
    return message_id


def _supersede(store: Store, route: Route, by: Message) -> None:
    """Withdraw what a new message makes needless at an address.

    An event replaces unsent reminders and digests; each of those replaces only its own kind.
    """
    passing = by.kind in SELF_REPLACING_KINDS
    for kind in [by.kind] if passing else PASSING_KINDS:
        store.execute(
            "UPDATE deliveries SET state = 'superseded', settled_s = ? "
            "WHERE state = 'waiting' AND channel = ? AND address = ? AND EXISTS ("
            "SELECT 1 FROM messages WHERE messages.id = message AND kind = ? "
            "AND (recipient = ? OR NOT ?))",
            by.at_s,
            *route,
            kind,
            by.recipient,
            passing,
        )


def waiting_routes(store: Store) -> dict[Route, bool]:
    """Return the addresses for which messages wait, each with whether one is still untried.

    Those go first: addresses that work before those that fail, and warnings before the rest.
    """
    rows = store.execute(
        f"SELECT channel, address, min(attempts) = 0 AS untried FROM {_JOINED} "
        "WHERE state = 'waiting' GROUP BY channel, address "
        f"ORDER BY untried DESC, max(attempts) > 0, max({_IS_WARNING}) DESC, min(deliveries.id)"
    )
    return {Route(channel, address): bool(untried) for channel, address, untried in rows}


def failing_routes(store: Store) -> list[Route]:
    """List the addresses at which a waiting message has failed at least once."""
    return store.all(
        Route,
        "SELECT DISTINCT channel, address FROM deliveries WHERE state = 'waiting' AND attempts > 0",
    )


def is_a_warning_held_up(store: Store) -> bool:
    """Say whether any warning still waits after a failed attempt."""
    sql = f"SELECT 1 FROM {_JOINED} WHERE state = 'waiting' AND attempts > 0 AND {_IS_WARNING}"
    return bool(store.value(f"{sql} LIMIT 1"))


def waiting_for(store: Store, route: Route) -> list[Waiting]:
    """List the deliveries that wait for an address, oldest first."""
    return store.all(
        Waiting,
        f"{SELECT_WAITING} WHERE state = 'waiting' AND channel = ? AND address = ? "
        "ORDER BY deliveries.id",
        *route,
    )


def oldest_waiting_s(store: Store) -> int | None:
    """Return when the oldest message that still waits was written, or None."""
    return store.value(f"SELECT min(at_s) FROM {_JOINED} WHERE state = 'waiting'")


def trouble(store: Store, now_s: int) -> Trouble:
    """Count the addresses with a message in trouble, and those of them that lack a warning.

    A message is in trouble from its first failed attempt, or once it has waited too long.
    """
    row = store.execute(
        f"SELECT count(*), total(unwarned) FROM (SELECT max({_IS_WARNING}) AS unwarned "
        f"FROM {_JOINED} WHERE state = 'waiting' "
        f"AND (attempts > 0 OR ? - at_s > iif({_IS_WARNING}, ?, ?)) GROUP BY channel, address)",
        now_s,
        WARNING_PATIENCE_S,
        PATIENCE_S,
    ).fetchone()
    return Trouble(row[0], int(row[1]))


def give_up_on_others(store: Store, routes: Collection[tuple[str, str]], now_s: int) -> None:
    """Set aside what waits for any address but these."""
    store.execute_many(
        "UPDATE deliveries SET state = 'refused', settled_s = ?, answer = ? "
        "WHERE state = 'waiting' AND channel = ? AND address = ?",
        [(now_s, ADDRESS_REMOVED, *one) for one in waiting_routes(store) if one not in routes],
    )


def load_delivery(store: Store, route: Route, delivery_id: int) -> Delivery:
    """Load a delivery in full, ready for its channel."""
    sql = "SELECT token, attempts, message FROM deliveries WHERE id = ?"
    token, attempts, message_id = store.execute(sql, delivery_id).fetchone()
    decisions = () if route.channel == "email" else _decisions_behind(store, delivery_id)
    message = load_message(store, message_id)
    assert message
    return Delivery(delivery_id, token, message, decisions, attempts)


def load_message(store: Store, message_id: int) -> Message | None:
    """Load a message as it was queued, but for its places."""
    sql = f"SELECT {_MESSAGE_COLUMNS} FROM messages WHERE id = ?"
    if (row := store.execute(sql, message_id).fetchone()) is None:
        return None
    return with_contents(store, message_id, Message(**dict(row), text="", html=""))


def _decisions_behind(store: Store, delivery_id: int) -> tuple[Decision, ...]:
    """For each place, worst first: the decision that is told, or else the last before it."""
    latest = (
        "SELECT max(id) FROM decisions WHERE place = told.place AND id <= m.last_decision AND at_s"
    )
    rows = store.execute(
        f"SELECT {', '.join(f'd.{column}' for column in Decision._fields)} "
        "FROM deliveries JOIN messages m ON m.id = deliveries.message "
        "JOIN message_places told ON told.message = m.id JOIN decisions d ON d.id = "
        f"coalesce(({latest} = m.at_s AND kind = m.kind), ({latest} <= m.at_s)) "
        "WHERE deliveries.id = ? ORDER BY d.level DESC, d.place",
        delivery_id,
    )
    return tuple(Decision(*row) for row in rows)


def note_failure(store: Store, delivery_id: int, answer: str) -> None:
    """Record a failed attempt. A delivery that was superseded meanwhile stays so."""
    sql = "UPDATE deliveries SET attempts = attempts + 1, answer = ? WHERE id = ?"
    store.execute(sql, answer, delivery_id)


def note_sent(store: Store, delivery_id: int, answer: str, now_s: int) -> None:
    """Record that the far end accepted a delivery."""
    sql = "UPDATE deliveries SET attempts = attempts + 1, answer = ?, state = 'sent', settled_s = ?"
    store.execute(f"{sql} WHERE id = ?", answer, now_s, delivery_id)


def withdraw(store: Store, delivery_id: int, now_s: int, *, as_refused: bool) -> None:
    """Stop trying a delivery. One withdrawn `as_refused` is still listed as undelivered."""
    sql = "UPDATE deliveries SET state = ?, settled_s = ? WHERE id = ? AND state = 'waiting'"
    store.execute(sql, "refused" if as_refused else "superseded", now_s, delivery_id)


def undelivered(store: Store, refused_since_s: int) -> list[Undelivered]:
    """List what still waits, and what has lately been given up, oldest first."""
    select = f"SELECT address, subject, at_s, state, answer FROM {_JOINED}"
    return store.all(
        Undelivered,
        f"{select} WHERE state = 'waiting' UNION ALL "
        f"{select} WHERE state = 'refused' AND settled_s >= ? ORDER BY at_s",
        refused_since_s,
    )


def last_digest(store: Store, recipient: str) -> tuple[int, int]:
    """Return when a recipient last had a digest at every address, and the last decision then."""
    row = store.execute(
        "SELECT at_s, coalesce(last_decision, 0) FROM messages "
        "WHERE recipient = ? AND kind = 'digest' AND ("
        "SELECT min(state IN ('sent', 'left')) FROM deliveries WHERE message = messages.id) "
        "ORDER BY id DESC LIMIT 1",
        recipient,
    ).fetchone()
    return (row[0], row[1]) if row else (0, 0)
