"""What the service really decided and sent, in the form in which a season is verified."""

from collections.abc import Collection
from json import dumps
from typing import NamedTuple

from warnd.store.database import Store


class StateInForce(NamedTuple):
    """How a place stood from one decision on."""

    at_s: int
    level: str
    rule_level: str  # it differs from `level` only under an override
    data: str


def cycle_spans_s(store: Store) -> list[tuple[int, int]]:
    """List the first and last cycle of every stretch of uptime, oldest first."""
    return store.execute("SELECT first_s, last_s FROM uptime ORDER BY first_s").fetchall()


def states_in_force(store: Store, place: str) -> list[StateInForce]:
    """List how a place stood after each of its decisions, in order.

    That comes from the report: the `level` of an outlook or of a crossing was never in force.
    """
    level = "json_extract(report, '$.level')"
    return store.all(
        StateInForce,
        f"SELECT at_s, {level}, coalesce(json_extract(report, '$.rule_level'), {level}), "
        "json_extract(report, '$.data') FROM decisions WHERE place = ? ORDER BY at_s, id",
        place,
    )


def messages_queued(
    store: Store, kinds: Collection[str], first_s: int, last_s: int
) -> list[tuple[str, int, str, int, int, bool]]:
    """List each message's recipient, instant, kind, level, count of places, and if it was sent."""
    return store.execute(
        "SELECT recipient, at_s, kind, level, "
        "(SELECT count(*) FROM message_places WHERE message = messages.id), "
        "EXISTS (SELECT 1 FROM deliveries WHERE message = messages.id AND state = 'sent') "
        "FROM messages WHERE kind IN (SELECT value FROM json_each(?)) AND at_s BETWEEN ? AND ? "
        "ORDER BY id",
        *(dumps(list(kinds)), first_s, last_s),
    ).fetchall()
