"""Sources and their readings, which are only ever added to."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.core.readings import OPERATOR_RANK, Readings, ends_s, usual_length_s
from warnd.engine.series.availability import overlapping, uncleared
from warnd.store import packed
from warnd.store.database import Store
from warnd.store.novelty import RelatedArrivals, new_readings_among
from warnd.store.pack_format import Origin, Origins

ENTRY_ORIGIN = "operator's entry "  # followed by its number


class StoredSource(NamedTuple):
    """What is known of a source without loading its readings: a row of `sources`."""

    id: int
    name: str
    feed: str
    step_s: int
    first_start_s: int
    reached_s: int
    last_arrival: int
    last_import: int
    unscored_from_s: int | None
    watched_since_s: int | None
    last_arrived_s: int


class Arrival(NamedTuple):
    """Where some readings came from, and when they were stored."""

    feed: str
    origin: str
    at_s: int
    history: bool = False  # fetched on purpose for the past
    written_s: float | None = None
    copied: bool = False  # a gauge's table, which may be an old copy
    summed: bool = False  # its periods add up tips
    only_tips: bool = False  # its dry periods are those that have no row


def all_sources(store: Store) -> dict[str, StoredSource]:
    """Return every stored source, by name."""
    return {row["name"]: StoredSource(*row) for row in store.execute("SELECT * FROM sources")}


def find_source(store: Store, name: str) -> StoredSource | None:
    """Look up a stored source by its name."""
    return store.one(StoredSource, "SELECT * FROM sources WHERE name = ?", name)


def sources_of_gauge(store: Store, gauge_id: str) -> list[str]:
    """List a gauge's stored sources: its own name, or those in its `gauge_column`."""
    sql = "SELECT name FROM sources WHERE name = ?1 OR (name > ?1 || '/' AND name < ?1 || '0')"
    return store.column(sql, gauge_id)


def last_arrival(store: Store) -> int:
    """Return the number of the newest arrival, or 0."""
    return store.value("SELECT number FROM last_arrival")


def origins(store: Store, arrivals: Collection[int]) -> dict[int, str]:
    """Return the file, granule or entry that each of some arrivals came from, by number."""
    found = dict.fromkeys(arrivals, "")
    found |= {n: name for n, name in store.execute("SELECT * FROM entries") if n in found}
    wanted = np.array([n for n, name in found.items() if not name])
    if not len(wanted):
        return found
    for near in packed.origins_near(store, int(wanted.min()), int(wanted.max())):
        among = np.isin(near.arrival, wanted)
        found.update(zip(near.arrival[among].tolist(), near.name[among], strict=True))
        if all(found.values()):
            break
    return found


def arrivals_from(store: Store, entry_origin: str) -> list[int]:
    """List the numbers of the arrivals of one officer's entry."""
    return store.column("SELECT arrival FROM entries WHERE origin = ?", entry_origin)


def typed_arrivals(store: Store) -> list[int]:
    """List the numbers of the arrivals that are officers' entries."""
    return store.column("SELECT arrival FROM entries")


def add_by_hand(store: Store, arrival: Arrival, name: str, readings: Readings) -> None:
    """Store all of an officer's readings, as known from now on and no sooner."""
    with store.transaction():
        new = readings.copy()
        new["imported"] = False
        append(store, name, arrival, new, note_arrival(store, arrival))


def add_readings(store: Store, arrival: Arrival, by_source: Mapping[str, Readings]) -> int:
    """Store whichever readings are new or changed, and return how many that was."""
    added, number, position = 0, 0, 0
    with store.transaction():
        typed = typed_arrivals(store) if arrival.copied else []
        for name, offered in by_source.items():
            if not len(offered):
                continue
            source, since_s = find_source(store, name), int(offered["start_s"].min())
            source_id = source.id if source else 0
            # The loss of old readings must not keep new rain out.
            earlier = packed.unpack(store, source_id, since_s, despite_loss=True)
            stored = earlier.readings
            counting = stored.compress(uncleared(stored))
            by_hand = np.isin(counting["arrival"], typed)
            related = partial(_related, arrival, earlier)
            form = arrival.copied, arrival.summed, arrival.only_tips
            new = new_readings_among(offered, counting, related, by_hand, *form)
            if len(new):
                number = number or note_arrival(store, arrival)
                new["imported"] = is_history(new, source, arrival, stored)
                append(store, name, arrival, new, number, position)
                added, position = added + len(new), position + 1
    return added


def _related(arrival: Arrival, stored: packed.Unpacked) -> RelatedArrivals:
    earlier = stored.origins
    is_newer = earlier.written_s > (np.inf if arrival.written_s is None else arrival.written_s)
    own = earlier.arrival[earlier.name == arrival.origin]
    return RelatedArrivals(own.tolist(), earlier.arrival[is_newer].tolist())


def append(
    store: Store, name: str, arrival: Arrival, new: Readings, number: int, position: int = 0
) -> None:
    """Store readings that already say whether they are history, under their arrival's number.

    `position` is that of the source among those of the arrival.
    """
    new["arrival"], new["arrived_s"] = number, arrival.at_s
    origin = Origins.of({number: Origin(arrival.origin, arrival.written_s, position)})
    packed.append(store, _note_source(store, name, arrival, new), new, origin)


def mark_scored(store: Store, arrival_id: int) -> None:
    """Note that a cycle has seen all the readings up to an arrival."""
    store.execute(
        "UPDATE sources SET unscored_from_s = NULL "
        "WHERE unscored_from_s IS NOT NULL AND last_arrival <= ?",
        arrival_id,
    )


def is_history(
    new: Readings, source: StoredSource | None, arrival: Arrival, stored: Readings
) -> NDArray[np.bool_]:
    """Mark the readings that count as known when they fell due, rather than from now on."""
    history = np.ones(len(new), bool)
    if source and source.watched_since_s is not None:
        history = ends_s(new) <= (
            source.watched_since_s if arrival.history else source.first_start_s
        )
    if arrival.copied and history.any() and len(stored):
        # Or replay would learn of a reading before the one that it replaces.
        history &= ~overlapping(new, stored.compress(~stored["imported"]))
    return history


def note_arrival(store: Store, arrival: Arrival) -> int:
    """Give an arrival its number. Its time and origin are stored with its readings."""
    store.execute("UPDATE last_arrival SET number = number + 1")
    number = last_arrival(store)
    if arrival.origin.startswith(ENTRY_ORIGIN) and arrival.origin[len(ENTRY_ORIGIN) :].isdigit():
        store.execute("INSERT INTO entries VALUES (?, ?)", number, arrival.origin)
    return number


def _note_source(store: Store, name: str, arrival: Arrival, new: Readings) -> int:
    measured, late = new["rank"] < OPERATOR_RANK, ~new["imported"]
    arrival_id = int(new["arrival"][-1])
    store.execute(
        """INSERT INTO sources VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?)
        ON CONFLICT (name) DO UPDATE SET
            feed = iif(?, excluded.feed, feed),
            step_s = min(step_s, excluded.step_s),
            first_start_s = min(first_start_s, excluded.first_start_s),
            reached_s = max(reached_s, excluded.reached_s),
            last_arrival = excluded.last_arrival,
            last_arrived_s = excluded.last_arrived_s,
            last_import = max(last_import, excluded.last_import),
            unscored_from_s = coalesce(
                min(unscored_from_s, excluded.unscored_from_s),
                unscored_from_s,
                excluded.unscored_from_s
            )""",
        name,
        arrival.feed,
        usual_length_s(new.compress(measured)),
        int(new["start_s"].min()),
        min(int(ends_s(new).max()), arrival.at_s),
        arrival_id,
        0 if late.all() else arrival_id,
        int(new["start_s"][late].min()) if late.any() else None,
        arrival.at_s,
        bool(measured.any()),
    )
    return store.value("SELECT id FROM sources WHERE name = ?", name)
