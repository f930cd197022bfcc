"""Keeping the rain that a site had from its former sources."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from warnd.core.readings import (
    CLEARING_RANK,
    INHERITED_FALLBACK_RANK,
    INHERITED_RANK,
    READING,
    Quality,
    Readings,
    ends_s,
    make_readings,
)
from warnd.core.units import SHORTEST_DAY_S
from warnd.engine.series.availability import as_arrived, overlapping
from warnd.engine.series.rain_arrays import DOUBTFUL, NONE, OBSERVED, RainArrays
from warnd.engine.series.record import SiteRecord, SourceRecord, TimeSpan, lay_out


def inherit(
    record: SiteRecord, former: SiteRecord, first_day: int, until_s: int, days_felt: int
) -> SiteRecord:
    """Give a record's first source the days on which the former sources knew more.

    Those are the days before `until_s` that the present sources lack and, among the last
    `days_felt`, those that were wetter. So the change of sources lowers no total that matters.
    Hours are compared with the same hours, or rain in the others would count against them.
    """

    def kept_by(arrival: float) -> Readings:
        known = [
            source.only(~_is_late(source, until_s) | (source.readings["arrival"] <= arrival))
            for source in former.sources
        ]
        return _kept(record, former._replace(sources=known), first_day, until_s, days_felt)

    if not len(final := kept_by(np.inf)):
        return record
    # What they tell after the change is news only then, so that a crossing is still revealed.
    late_s = {0: until_s}  # when each arrival came, by its number
    for source in former.sources:
        late = source.only(_is_late(source, until_s))
        late_s |= dict(zip(late.readings["arrival"].tolist(), late.known_s.tolist(), strict=True))
    arrivals = sorted(late_s)
    versions = [rows[_is_replaced(rows, final)] for rows in map(kept_by, arrivals[:-1])] + [final]
    changes = [versions[0], *(new[~np.isin(new, old)] for old, new in pairwise(versions))]
    inherited, counts = np.concatenate(changes, dtype=READING), list(map(len, changes))
    inherited["arrival"] = np.repeat(arrivals, counts)
    inherited["imported"] = inherited["arrival"] == 0
    first, *fallbacks = record.sources
    known_s = np.repeat([late_s[arrival] for arrival in arrivals], counts)
    known_s[: counts[0]] = np.minimum(as_arrived(inherited[: counts[0]], first.delay_s), until_s)
    return record._replace(sources=[_with_inherited(first, inherited, known_s), *fallbacks])


def _is_late(source: SourceRecord, until_s: int) -> NDArray[np.bool_]:
    """Mark the readings from before a change that arrived after it."""
    readings = source.readings
    return (readings["start_s"] < until_s) & (source.known_s > until_s) & ~readings["imported"]


def _kept(
    record: SiteRecord, former: SiteRecord, first_day: int, until_s: int, days_felt: int
) -> Readings:
    """The hours and totals of the former sources that are to be kept, as readings."""
    old = _days_before(former, first_day, until_s)
    new = _days_before(_without_totals_across(record, until_s), first_day, until_s)
    felt = np.arange(len(old.days)) >= len(old.days) - 2 - days_felt  # they end with tomorrow
    # The day of the change is compared again, with what fell after the change too.
    uncut = _days_before(record, first_day, int(old.day_starts_s[-2]))
    lacks_hours = uncut.days["covered_s"][: len(old.days)] < np.diff(old.day_starts_s)
    # A fallback's total leaves a short gap uncovered, though it tells as much of the day.
    daily = new.daily_values
    has_total = (daily["present"] & ~daily["passed_over"] & (daily["running_s"] == 0)).any(axis=0)
    fuller = (old.days["covered_s"] > new.days["covered_s"]) & lacks_hours & ~has_total

    def tells_more(more_um: NDArray[np.integer]) -> NDArray[np.bool_]:
        return (felt & (more_um > 0)) | (fuller & (more_um >= 0))

    wetter = tells_more(old.days["rain_um"] - new.days["rain_um"])
    wetter |= felt & (old.days["rain_um"] > uncut.days["rain_um"][: len(old.days)])
    wetter_hours = tells_more(_more_in_measured_slots_um(old, new))
    if not (wetter | wetter_hours).any():
        return np.empty(0, READING)

    by_total = wetter & _total_may_stand(old, uncut)
    day = _days_of_slots(old)
    shapes = by_total[day] & (old.slot_source != NONE)
    measured = wetter_hours[day] & (old.counted_um != NONE)
    parts = [_slots_of(old, shapes | measured), _totals_of(old, by_total)]
    return np.concatenate(parts, dtype=READING)


def _with_inherited(
    source: SourceRecord, inherited: Readings, inherited_s: NDArray[np.int64]
) -> SourceRecord:
    """Add inherited readings to a source, and again after each undoing that wipes them.

    They take the place of any that were kept at an earlier change.
    """
    was_kept = np.isin(source.readings["rank"], (INHERITED_RANK, INHERITED_FALLBACK_RANK))
    source = source.only(~(was_kept & _is_replaced(source.readings, inherited)))
    own = source.readings
    parts, known_s = [inherited, own], [inherited_s, source.known_s]
    clearing = own["rank"] == CLEARING_RANK
    for arrival in np.unique(own["arrival"][clearing]):
        wiping = clearing & (own["arrival"] == arrival)
        wiped = overlapping(inherited, own[wiping])
        again = inherited[wiped]
        again["arrival"] = np.maximum(again["arrival"], arrival)
        again["imported"] &= own["imported"][wiping].all()
        parts.append(again)
        known_s.append(np.maximum(inherited_s[wiped], source.known_s[wiping].max()))
    return source._replace(
        readings=np.concatenate(parts, dtype=READING), known_s=np.concatenate(known_s)
    )


def _is_replaced(readings: Readings, newer: Readings) -> NDArray[np.bool_]:
    """Mark the hours that share some time with newer hours, and the totals with newer totals."""
    is_daily, newer_is_daily = (rows["length_s"] >= SHORTEST_DAY_S for rows in (readings, newer))
    by_totals, by_hours = (overlapping(readings, newer[newer_is_daily == d]) for d in (True, False))
    return np.where(is_daily, by_totals, by_hours)


def _without_totals_across(record: SiteRecord, instant_s: int) -> SiteRecord:
    """Leave out the daily values that end after an instant, as their rain may have come later."""
    sources = [
        source.only(
            (source.readings["length_s"] < SHORTEST_DAY_S) | (ends_s(source.readings) <= instant_s)
        )
        for source in record.sources
    ]
    return record._replace(sources=sources)


def _days_before(record: SiteRecord, first_day: int, until_s: int) -> RainArrays:
    """The final rain of the periods that began before an instant, however late it came."""
    sources = [source.only(source.readings["start_s"] < until_s) for source in record.sources]
    known = [source._replace(known_s=np.minimum(source.known_s, until_s)) for source in sources]
    return lay_out(SiteRecord(record.calendar, known), TimeSpan(first_day, until_s, until_s))


def _slot_edges_s(arrays: RainArrays) -> NDArray[np.int64]:
    return arrays.day_starts_s[0] + np.arange(len(arrays.slot_source) + 1) * arrays.slot_s


def _days_of_slots(arrays: RainArrays) -> NDArray[np.intp]:
    return np.searchsorted(arrays.day_starts_s, _slot_edges_s(arrays)[:-1], "right") - 1


def _more_in_measured_slots_um(old: RainArrays, new: RainArrays) -> NDArray[np.int64]:
    """By day, how much wetter the old sub-daily readings are than the new rain can be in them."""
    running_um = np.cumsum(np.append(0, np.maximum(new.counted_um, 0)))
    new_um = np.diff(np.interp(_slot_edges_s(old), _slot_edges_s(new), running_um))
    # All the new rain of the day counts, but for what is known to have fallen in other slots.
    by_slot_um = np.where(old.counted_um == NONE, new_um, old.counted_um)
    by_day_um = np.bincount(_days_of_slots(old), by_slot_um, len(old.days))
    return by_day_um.round().astype(np.int64) - new.days["rain_um"]


def _slots_of(arrays: RainArrays, wanted: NDArray[np.bool_]) -> Readings:
    """Some of the sub-daily rain, as readings."""
    index = np.flatnonzero(wanted)
    source, starts_s = arrays.slot_source[index], _slot_edges_s(arrays)[index]
    slots, rank = arrays.slots[source, index], _rank(arrays.sources["is_first"][source])
    readings = make_readings(starts_s, arrays.slot_s, slots["rain_um"], rank, _quality(slots))
    readings["arrived_s"] = ends_s(readings)
    return readings


def _is_whole(arrays: RainArrays) -> NDArray[np.bool_]:
    observed = arrays.days["flags"] & OBSERVED > 0
    return observed | (arrays.days["covered_s"] >= np.diff(arrays.day_starts_s))


def _total_may_stand(old: RainArrays, new: RainArrays) -> NDArray[np.bool_]:
    """Mark the days whose old total hides no rain, and is needed as they have a daily value."""
    count = len(old.days)
    old_is_daily, new_is_daily = (s.daily_values["present"].max(axis=0)[:count] for s in (old, new))
    more_um, more_s = (old.days[of] - new.days[of][:count] for of in ("rain_um", "covered_s"))
    adds = (more_um > 0) | ((more_um == 0) & (more_s > 0))
    return (old_is_daily | new_is_daily) & (adds | ~(_is_whole(old) | new_is_daily))


def _totals_of(old: RainArrays, days: NDArray[np.bool_]) -> Readings:
    """The totals of some days, as readings. Later hours are added to a total so far."""
    index, lengths_s, whole = np.flatnonzero(days), np.diff(old.day_starts_s), _is_whole(old)
    found, starts_s = old.days[index], old.day_starts_s[index]
    rank = _rank(found["first_covered_s"] >= found["covered_s"])
    readings = make_readings(starts_s, lengths_s[index], found["rain_um"], rank, _quality(found))
    readings["arrived_s"] = starts_s + np.where(whole[index], lengths_s[index], found["covered_s"])
    return readings


def _rank(is_of_best_source: NDArray[np.bool_]) -> NDArray[np.int64]:
    return np.where(is_of_best_source, INHERITED_RANK, INHERITED_FALLBACK_RANK)


def _quality(flagged: NDArray[np.void]) -> NDArray[np.int64]:
    return np.where(flagged["flags"] & DOUBTFUL, Quality.DOUBTFUL, Quality.GOOD)
