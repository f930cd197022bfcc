"""Each gauge's state at the last cycle."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from warnd.store import feeds
from warnd.store.database import Store

# The feed name of the receipts. Each is a list of states: one gauge's or, from format 1, all.
_KEPT_AS = "states of the gauges"


class GaugeState(NamedTuple):
    """How one gauge is doing."""

    name: str
    state: str  # ok, no readings, silent, stuck, blocked, out of step or doubtful
    cause: str  # what shows it to be at fault, unless that is plain from the state
    newest_s: int | None  # the end of its newest reading
    sites: int  # how many take rain from it
    lat: float | None
    lon: float | None


def load_gauge_states(store: Store) -> list[GaugeState]:
    """Return the states that the last cycle found, faulty ones first."""
    lists = json.loads(f"[{','.join(feeds.receipts_of(store, _KEPT_AS).values())}]")
    states = (GaugeState(*row) for rows in lists for row in rows)
    return sorted(states, key=lambda gauge: (gauge.state == "ok", gauge.name))


def save_gauge_states(store: Store, states: Iterable[GaugeState], are_all: bool) -> None:
    """Store those of some states that have changed. If they `are_all`, delete any others."""
    texts: dict[str, str | None] = {}
    if are_all:
        texts = dict.fromkeys(feeds.receipts_of(store, _KEPT_AS))
    texts |= {state.name: json.dumps([state]) for state in states}
    feeds.save_changed_receipts(store, _KEPT_AS, texts)
