"""Events: the things to tell of a place, as rows of an array, since a replay has millions."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warnd.core.compiled import compiled, inner_loop
from warnd.core.levels import Level
from warnd.core.messages import Kind
from warnd.core.units import MINUTE_S
from warnd.engine.evaluate import SiteLevels
from warnd.engine.rules.scoring import Levels

EVENT = np.dtype(
    [
        ("at_s", "i8"),
        ("place", "i4"),  # its number in the audience
        ("first_day", "i4"),  # of a crossing
        ("last_day", "i4"),
        ("first_minute", "i4"),  # since 1970, of a crossing at a site that rolls; otherwise 0
        ("last_minute", "i4"),
        ("kind", "i1"),
        ("level", "i1"),
        ("previous", "i1"),
        ("source", "i1"),  # that is silent or back: its number among the site's
    ],
    align=True,
)
Events = NDArray[np.void]
FRESH_CROSSING_DAYS = 7

_WATCH = int(Level.WATCH)
_ALERT, _STAND_DOWN = int(Kind.ALERT), int(Kind.STAND_DOWN)


def make_events(
    place: ArrayLike,
    at_s: ArrayLike,
    kind: ArrayLike,
    level: ArrayLike,
    previous: ArrayLike,
    source: ArrayLike = 0,
) -> Events:
    """Make events from their fields, each of which is one value or an array."""
    events = np.zeros(np.broadcast(place, at_s).size, EVENT)
    events["place"], events["at_s"], events["kind"] = place, at_s, kind
    events["level"], events["previous"], events["source"] = level, previous, source
    return events


def joined(parts: list[Events]) -> Events:
    """Join arrays of events, much faster than `np.concatenate` does many small ones."""
    return np.frombuffer(bytearray().join(part.tobytes() for part in parts), EVENT)


@compiled()
def level_events(place: int, at_s: NDArray[np.int64], levels: Levels, before: int) -> Events:
    """Find the rises and stand-downs in a place's levels, which start from the level `before`."""
    events, count = np.zeros(len(levels), EVENT), 0
    for index, level in enumerate(levels):
        if level != before and max(level, before) >= _WATCH:
            kind = _ALERT if level > before else _STAND_DOWN
            _fill(events[count], place, at_s[index], kind, level, before)
            count += 1
        before = level
    return events[:count]


@inner_loop
def _fill(event: np.void, place: int, at_s: int, kind: int, level: int, previous: int) -> None:
    event["place"], event["at_s"], event["kind"] = place, at_s, kind
    event["level"], event["previous"] = level, previous


def crossing_events(place: int, site_levels: SiteLevels) -> Events:
    """Make an event of each crossing. One that ended a week ago or more is old."""
    crossings, series = site_levels.crossings, site_levels.series
    if not len(crossings):
        return np.empty(0, EVENT)
    moments = series.moments[crossings["moment"]]
    fresh = moments["today"] - series.times.day_of(crossings["last"]) < FRESH_CROSSING_DAYS
    kind = np.where(fresh, Kind.CROSSING, Kind.OLD_CROSSING)
    in_force = site_levels.levels[crossings["moment"]]
    events = make_events(place, moments["at_s"], kind, crossings["level"], in_force)
    for end in ("first", "last"):
        events[f"{end}_day"] = series.day_of(crossings[end])
        if series.rolls:
            events[f"{end}_minute"] = series.times.start_s(crossings[end] + 1) // MINUTE_S
    return events
