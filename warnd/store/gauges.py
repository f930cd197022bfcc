"""Each gauge's state at the last cycle."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from warnd.store import feeds
from warnd.store.database import Store

_KEPT_AS = "states of the gauges", "last cycle"  # the feed and key of a receipt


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
    """Return the states that the last cycle found."""
    return [GaugeState(*row) for row in json.loads(feeds.receipt(store, *_KEPT_AS) or "[]")]


def save_gauge_states(store: Store, states: Sequence[GaugeState]) -> None:
    """Replace the stored states, if they have changed."""
    if (text := json.dumps(states)) != feeds.receipt(store, *_KEPT_AS):
        feeds.save_receipts(store, _KEPT_AS[0], {_KEPT_AS[1]: text})
