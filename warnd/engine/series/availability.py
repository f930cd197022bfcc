"""When a reading counts as known: as it really arrived, or with hindsight."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from warnd.core.calendar import Calendar
from warnd.core.readings import CLEARING_RANK, OPERATOR_RANK, Readings, ends_s, usable
from warnd.core.times import LONG_AGO_S
from warnd.core.units import DAY_S, SHORTEST_DAY_S
from warnd.engine.revisions import Values
from warnd.engine.series.record import SiteRecord, SourceRecord, TimeSpan


def as_arrived(readings: Readings, delay_s: int) -> NDArray[np.int64]:
    """Say when each reading became known. Imported history counts as known when it fell due."""
    due_s = ends_s(readings) + delay_s
    arrived_s = readings["arrived_s"]
    return np.where(readings["imported"] & (due_s < arrived_s), due_s, arrived_s)


def uncleared(readings: Readings) -> NDArray[np.bool_]:
    """Mark the readings that are left, once each undoing has wiped those that came before it."""
    clearing = readings["rank"] == CLEARING_RANK
    kept = ~clearing
    for arrival in np.unique(readings["arrival"][clearing]):
        wiped = overlapping(readings, readings[readings["arrival"] == arrival])
        kept &= ~wiped | (readings["arrival"] > arrival)
    return kept


def without_misread_history(readings: Readings) -> Readings:
    """Leave out imported readings that an edit of the settings has since moved or withdrawn.

    History arrives when it fell due, so its withdrawal could come after its replacement.
    """
    imported = readings["imported"]
    if not (imported & (readings["rank"] == CLEARING_RANK)).any():
        return readings
    kept = ~imported
    kept[imported] = uncleared(readings[imported])
    return readings[kept]


def as_written(
    readings: Readings, written_s: Callable[[NDArray[np.int32]], Values], proven_s: Sequence[int]
) -> Readings:
    """Date each daily value by when the gauge wrote it, so that a total so far shows as one.

    It may have been read only after its day had ended, or been entered again by an undoing.
    `written_s` gives the dates of some arrivals' files, and NaN for one that had none. A date that
    was ahead of the clock is believed only if it is among those `proven_s` true.
    """
    is_daily = readings["length_s"] >= SHORTEST_DAY_S
    if not is_daily.any():
        return readings
    firsts = np.flatnonzero(np.diff(readings["arrival"], prepend=-1))  # of each arrival
    dates_s = np.fmax(written_s(readings["arrival"][firsts]), 0).astype(np.int64)
    undone_s = readings["arrived_s"][readings["rank"] == CLEARING_RANK]
    first_written_s = min(dates_s.min(), readings["arrived_s"].min())
    if ends_s(readings).max() <= first_written_s and not len(undone_s):
        return readings  # as in a load of history, every day was over before any was written
    files_s = dates_s.repeat(np.diff(firsts, append=len(readings)))
    early = is_daily & (readings["start_s"] <= files_s)
    early &= files_s < np.minimum(readings["arrived_s"], ends_s(readings))
    whole = is_daily & _whole_before_a_skipped_day(readings, files_s * np.isin(files_s, proven_s))
    if not (early.any() or whole.any() or len(undone_s)):
        return readings

    dated, daily = readings.copy(), np.flatnonzero(is_daily)
    dated["arrived_s"][early] = files_s[early]
    dated["arrived_s"][whole] = ends_s(readings[whole])
    if len(undone_s):
        first_s: dict[tuple[int, ...], int] = {}
        values = readings[daily][["start_s", "length_s", "value", "rank"]].tolist()
        restored = np.isin(readings["arrived_s"][daily], undone_s)
        for index, value, again in zip(daily.tolist(), values, restored.tolist(), strict=True):
            if again and value in first_s:
                dated["arrived_s"][index] = first_s[value]
            first_s[value] = dated["arrived_s"][index]
    return dated


def _whole_before_a_skipped_day(
    readings: Readings, files_s: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Mark the values that only a slow clock took for totals so far, and that no next day settles.

    `files_s` are the true dates of their files, or else 0.
    """
    start_s, end_s = readings["start_s"], ends_s(readings)
    whole = (readings["arrived_s"] < end_s) & (end_s <= files_s)
    if not whole.any():
        return whole
    measured_s = start_s[usable(readings) & (readings["rank"] < OPERATOR_RANK)]
    return whole & (end_s < measured_s.max(initial=LONG_AGO_S)) & ~np.isin(end_s, measured_s)


def overlapping(readings: Readings, periods: Readings) -> NDArray[np.bool_]:
    """Mark the readings that share some time with any of `periods`."""
    periods = periods[np.argsort(periods["start_s"])]
    reach_s = np.concatenate([[LONG_AGO_S], np.maximum.accumulate(ends_s(periods))])
    return reach_s[np.searchsorted(periods["start_s"], ends_s(readings))] > readings["start_s"]


def with_hindsight(record: SiteRecord, first_day: int, last_day: int) -> SiteRecord:
    """Give the record as if each day's final rain had been known from the start of that day."""
    day_starts_s = record.calendar.starts_s(first_day, last_day)

    def punctual(source: SourceRecord) -> SourceRecord:
        if (source.readings["rank"] == CLEARING_RANK).any():
            source = source.only(uncleared(source.readings))
        readings = source.readings
        daily = readings["length_s"] >= SHORTEST_DAY_S
        counts_at_s = np.where(daily, ends_s(readings) - DAY_S // 2, readings["start_s"])
        day = np.maximum(np.searchsorted(day_starts_s, counts_at_s, "right") - 1, 0)
        return source._replace(known_s=day_starts_s[day], delay_s=0)

    return record._replace(sources=[punctual(source) for source in record.sources])


def hindsight_span(
    calendar: Calendar, first_day: int, last_day: int, lookback_days: int
) -> TimeSpan:
    """Make a span with a moment at the start of each of these days, and one as the last ends."""
    start_s, stop_s = calendar.start_s(first_day), calendar.start_s(last_day + 1) - 1
    return TimeSpan(first_day - lookback_days - 1, start_s, stop_s, continuous=True, hindsight=True)
