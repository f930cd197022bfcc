"""Storing an edit of a gauge's settings, and saying what it does to the stored rain."""

import json
from collections.abc import Mapping, Sequence

import numpy as np

from warnd.core.text import first_few
from warnd.core.units import UM_PER_MM
from warnd.ingest.feeds.contract import Batch
from warnd.ingest.feeds.gauges.batches import NOTES_STAND_S
from warnd.ingest.feeds.gauges.edits import (
    CLOCK_KEYS,
    PLACE,
    SCALE_KEYS,
    SETUPS,
    GaugeEdit,
    GaugeSetup,
)
from warnd.store import feeds
from warnd.store.database import Store
from warnd.store.readings import Arrival, add_readings
from warnd.store.rereading import make_room, measured_totals_um

_MOST_NAMED = 10
RESCALING_CURE = (
    "Every file at the gauge's path is read the new way; rain from files that have gone stays as "
    "it was. If the logger itself has changed, its older rows must not be: put the old setting "
    "back and reload, move those rows or files out of the path, and then make the edit again."
)


def arrival_of(feed: str, batch: Batch, now_s: int, history: bool) -> Arrival:
    """Describe where a batch came from, as the store wants it."""
    form = batch.copied, batch.summed, batch.only_tips
    return Arrival(feed, batch.origin, now_s, history, batch.written_s, *form)


def store_edit(store: Store, feed: str, edit: GaugeEdit, now_s: int) -> int:
    """Store a gauge's tables as its edited settings read them, and count the readings stored.

    It is one transaction, so that no cycle sees rain withdrawn and not yet entered again.
    """
    with store.transaction():
        earlier = GaugeSetup.from_receipt(feeds.receipt(store, SETUPS, edit.gauge) or "")
        if edit.setup.changes_from(earlier) != edit.changed:
            return 0  # another process has stored it first
        before_um, added = measured_totals_um(store, edit.gauge), 0
        for source, tables in edit.both_ways.items():
            added += make_room(store, feed, now_s, source, tables, edit.may_shift)
        moved = bool(added)
        for batch in edit.batches:
            added += add_readings(store, arrival_of(feed, batch, now_s, True), batch.readings)
            feeds.save_receipts(store, feed, batch.receipts)
        setup = edit.setup._replace(notice=earlier.notice, notice_until_s=earlier.notice_until_s)
        after_um = measured_totals_um(store, edit.gauge)
        if before_um and (moved or (before_um != after_um and _may_replace(edit))):
            notice = describe_edit(edit.changed, before_um, after_um, "changed")
            setup = setup._replace(notice=notice, notice_until_s=now_s + NOTES_STAND_S)
        feeds.save_receipts(store, SETUPS, {edit.gauge: json.dumps(setup)})
    return added


def _may_replace(edit: GaugeEdit) -> bool:
    """Whether a total can have changed for any reason other than new rows."""
    pairs = [pair for tables in edit.both_ways.values() for pair in tables]
    return PLACE in edit.changed or not (pairs and all(np.array_equal(*pair) for pair in pairs))


def describe_edit(
    changed: Sequence[str], before_um: Mapping[str, int], after_um: Mapping[str, int], verb: str
) -> str:
    """Say what an edit does to a gauge's stored rain.

    As in "the edit of unit changed its stored rain: main from 24.0 mm to 609.6 mm".
    """
    edit = f"the edit of {first_few(changed, _MOST_NAMED)}"
    growth_um = {name: abs(after_um[name] - before_um.get(name, 0)) for name in after_um}
    totals = [
        f"{name} from {_mm(before_um.get(name, 0))} to {_mm(after_um[name])}"
        for name in sorted(growth_um, key=lambda name: -growth_um[name])
        if growth_um[name]
    ]
    if not totals:
        total = _mm(sum(after_um.values()))
        moved = ", at other times" if not CLOCK_KEYS.isdisjoint(changed) else ""
        return f"{edit} leaves its stored rain as much as it was{moved}: {total} before and after."
    cure = f" {RESCALING_CURE}" if SCALE_KEYS.intersection(changed) else ""
    return f"{edit} {verb} its stored rain: {first_few(totals, _MOST_NAMED)}.{cure}"


def _mm(rain_um: int) -> str:
    return f"{rain_um / UM_PER_MM:.1f} mm"
