"""Taking back a correction, a sheet or a landslide. The record keeps both it and its undoing."""

from itertools import groupby

import numpy as np

from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.readings import CLEARING_RANK, Quality, Readings
from warnd.engine.series.availability import overlapping
from warnd.service.actions.corrections import entries_on, origin_of
from warnd.service.actions.gauges import find_gauge
from warnd.service.actions.officer import Officer
from warnd.store.actions import Action, find_action
from warnd.store.readings import Arrival, add_by_hand, arrivals_from, origins

UNDOABLE = ("correction", "sheet", "landslide")


def undo(officer: Officer, action_id: int, why: str) -> str:
    """Take back an entry, and return a sentence that says so."""
    with officer.store.transaction():
        action = find_action(officer.store, action_id)
        if action is None or action.kind not in UNDOABLE:
            cure = 'Find its number with "warnd correct --list" or "warnd landslide --list".'
            raise InputError(
                f"entry {action_id}", N_("no reading or landslide has this number"), cure
            )
        if action.undone:
            raise InputError(f"entry {action_id}", N_("it has already been undone"))
        sentence = N_(
            "Entry %(n)s is undone. It read: %(entry)s",
            n=action_id,
            entry=action.detail["sentence"],
        )
        detail = {"action": action_id, "about_s": action.detail["about_s"]}
        number = officer.record("undo", action.subject, why, sentence, **detail)
        if action.kind != "landslide":
            periods = restore_readings(officer, action, origin_of(number))
            gauge = find_gauge(officer.store, officer.watchlist, action.subject)
            for other in entries_on(officer, gauge, periods)[:1]:
                sentence += f" Entry {other.id} still counts: {other.detail['sentence']}"
    return sentence


def restore_readings(officer: Officer, action: Action, origin: str) -> Readings:
    """Clear the entry's periods, and enter again whatever else is known of them. Returns them."""
    store, gauge = officer.store, find_gauge(officer.store, officer.watchlist, action.subject)
    own = np.isin(gauge.readings["arrival"], arrivals_from(store, origin_of(action.id)))
    clearing = gauge.readings[own]
    restored = _bearing_on(clearing, gauge.readings[~own])
    clearing["value"], clearing["rank"], clearing["quality"] = 0, CLEARING_RANK, Quality.MISSING
    add_by_hand(store, Arrival(gauge.feed, origin, officer.now_s), gauge.name, clearing)
    # Each keeps its origin, so that its file can still change it.
    came_from = origins(store, restored["arrival"].tolist())
    for first_origin, run in groupby(restored, lambda reading: came_from[reading["arrival"]]):
        arrival = Arrival(gauge.feed, first_origin, officer.now_s)
        add_by_hand(store, arrival, gauge.name, np.array(list(run), restored.dtype))
    return clearing


def _bearing_on(periods: Readings, readings: Readings) -> Readings:
    """Those that overlap the periods, and those that entering them again would overwrite."""
    chosen = overlapping(readings, periods)
    while (wider := overlapping(readings, readings[chosen])).sum() > chosen.sum():
        chosen = wider
    return readings[chosen]
