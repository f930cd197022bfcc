"""The acknowledgements, silences and overrides that stand, and the links sent in alerts."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from warnd.core.orders import Order, OrderKind
from warnd.store.database import Store


class Alert(NamedTuple):
    """One unbroken stretch of a place at a level, or of a warning since it last got worse."""

    place: str
    level: int
    since_s: int


class SentLink(NamedTuple):
    """The link in a message, and the alerts that following it acknowledges."""

    id: str
    recipient: str
    subject: str
    sent_s: int
    alerts: list[Alert]  # none, in a drill


_SELECT = "SELECT orders.*, who, why, at_s FROM orders JOIN actions ON actions.id = action"


def all_orders(store: Store) -> list[Order]:
    """List every stored order, including any that has run out since the last cycle."""
    return store.all(Order, _SELECT)


def find_order(store: Store, place: str, kind: OrderKind) -> Order | None:
    """Look up a place's order of one kind, even if it has run out."""
    return store.one(Order, f"{_SELECT} WHERE place = ? AND orders.kind = ?", place, kind)


def order_in_force(store: Store, place: str, kind: OrderKind, now_s: int) -> Order | None:
    """Look up a place's silence or override, if it has one that has not run out."""
    order = find_order(store, place, kind)
    return order if order and (order.until_s or 0) > now_s else None


def save_order(store: Store, order: Order) -> None:
    """Store an order, in place of any of its kind at its place."""
    store.execute("INSERT OR REPLACE INTO orders VALUES (?, ?, ?, ?, ?, ?)", *order[:6])


def remove_orders(store: Store, orders: Iterable[Order]) -> None:
    """Delete orders. One that has been replaced since it was read stays."""
    sql = "DELETE FROM orders WHERE place = ? AND kind = ? AND action = ?"
    store.execute_many(sql, (order[:3] for order in orders))


def has_reached_nobody(store: Store, alert: Alert) -> bool:
    """Whether there are messages on a place since an alert began, and none has been delivered."""
    sql = """SELECT max(state IN ('sent', 'left')) FROM message_places
        JOIN messages ON messages.id = message_places.message
        JOIN deliveries ON deliveries.message = messages.id
        WHERE place = ? AND at_s >= ?"""
    return store.value(sql, alert.place, alert.since_s) == 0


def add_link(store: Store, link: SentLink) -> None:
    """Store what the link in a message acknowledges."""
    store.execute("INSERT INTO links VALUES (?, ?, ?, ?, ?)", *link[:4], json.dumps(link.alerts))


def find_link(store: Store, link_id: str) -> SentLink | None:
    """Look up a message's link by its id."""
    row = store.execute("SELECT * FROM links WHERE id = ?", link_id).fetchone()
    return row and SentLink._make([*row[:4], [Alert(*alert) for alert in json.loads(row[4])]])
