"""The period that each row of a gauge file covers."""

from typing import NamedTuple

import numpy as np

from warnd.config.gauge_format import GaugeFormat
from warnd.core.errors import InputError
from warnd.core.times import NEVER_S
from warnd.core.units import DAY_S, MINUTE_S
from warnd.ingest.gauges import steps
from warnd.ingest.gauges.intervals import RainIntervals, summed_by_end, without_repeats
from warnd.ingest.gauges.rows import Rows
from warnd.ingest.gauges.tips import outages
from warnd.ingest.tables.clocks import Seconds, logged_to_utc, to_utc
from warnd.ingest.tables.dates import NO_OFFSET
from warnd.ingest.tables.notes import Notes

_ROWS_OF_AN_EARLIER_STEP = 48


class Periods(NamedTuple):
    """Gives the rows of one file their periods, by its settings and its clock."""

    settings: GaugeFormat
    zone: str
    stamps_end: bool  # a stamp marks the end of its period, not the start
    notes: Notes

    def daily(self, rows: Rows) -> RainIntervals:
        """Give each row its day, from 23 to 25 hours long, or all the days of its total."""
        self._refuse_months(rows)
        opens_s = self._day_openings_s(rows)
        closes_s = opens_s + DAY_S
        if rows.days is not None:
            opens_s = np.where(np.isnan(rows.rain_um), opens_s, closes_s - rows.days * DAY_S)
        start_s, end_s = to_utc(opens_s, self.zone), to_utc(closes_s, self.zone)
        stated = rows.offset_s != NO_OFFSET
        if self.settings.read_at is None and stated.any():
            foreign = stated & (to_utc(rows.written_s, self.zone) != rows.written_s - rows.offset_s)
            if foreign.any():
                start_s = np.where(stated, opens_s - rows.offset_s, start_s)
                end_s = np.where(stated, closes_s - rows.offset_s, end_s)
        days = rows.over(start_s, end_s).take(end_s > start_s)
        days = without_repeats(days, self.notes, self.settings.kind == "counter")
        return _without_overlaps(days) if rows.days is not None or stated.any() else days

    def sub_daily(self, rows: Rows, step_s: int) -> RainIntervals:
        """Give each row one step of time, cut short where it would overlap its neighbour's."""
        # Rows seconds apart are separate amounts, to be added up within their minute.
        written_s = rows.written_s if step_s == MINUTE_S else steps.snapped(rows.written_s, step_s)
        at_s = self._instants_s(rows, written_s)
        intervals = without_repeats(rows.over(at_s - step_s, at_s), self.notes)
        if step_s == MINUTE_S:
            minutes_s = _minute_of(intervals.end_s, self.stamps_end)
            intervals = summed_by_end(intervals._replace(end_s=minutes_s))
        at_s = intervals.end_s
        gaps_s = np.diff(at_s)
        length_s = _steps_of_rows_s(gaps_s, step_s)
        if self.stamps_end:
            length_s[1:] = np.minimum(length_s[1:], gaps_s)
            return intervals._replace(start_s=at_s - length_s)
        length_s[:-1] = np.minimum(length_s[:-1], gaps_s)
        return intervals._replace(start_s=at_s, end_s=at_s + length_s)

    def tips(self, rows: Rows) -> RainIntervals:
        """Put tips in order, each lasting from the one before unless the logger was down."""
        at_s = self._instants_s(rows, rows.written_s, repeats=True)
        tips = rows.over(at_s, at_s).take(np.argsort(at_s, kind="stable"))
        tips.start_s[1:] = np.where(outages(tips), tips.end_s[1:], tips.end_s[:-1])
        return tips

    def counter_totals(self, rows: Rows, step: steps.Step) -> RainIntervals:
        """Put a counter's values in order. A log of tips may hold several for one instant."""
        if step.regular:
            at_s = self._instants_s(rows, steps.snapped(rows.written_s, step.length_s))
            return without_repeats(rows.over(at_s, at_s), self.notes, counter=True)
        at_s = self._instants_s(rows, rows.written_s, repeats=True)
        return rows.over(at_s, at_s).take(np.lexsort((rows.rain_um, at_s)))

    def totals_by_minute(self, rows: Rows) -> RainIntervals:
        """Put totals in order, each at the nearest minute to its stamp."""
        at_s = self._instants_s(rows, steps.nearest_minute(rows.written_s))
        return without_repeats(rows.over(at_s, at_s), self.notes, counter=True)

    def _instants_s(self, rows: Rows, written_s: Seconds, repeats: bool = False) -> Seconds:
        """Convert clock times to instants, by the rows' own offsets or else by the time zone."""
        local = rows.offset_s == NO_OFFSET
        utc_s = written_s - rows.offset_s
        if local.any():
            utc_s[local] = logged_to_utc(written_s[local], self.zone, repeats)
        return utc_s

    def _day_openings_s(self, rows: Rows) -> Seconds:
        """When each row's day began, on the clock."""
        if self.settings.read_at is not None or not rows.timed:
            return rows.written_s // DAY_S * DAY_S + self.settings.day_offset_s
        hour_s = steps.commonest(steps.snapped(rows.written_s, DAY_S) % DAY_S)
        stamps_s = (rows.written_s - hour_s + DAY_S // 2) // DAY_S * DAY_S + hour_s
        late = (rows.written_s % DAY_S >= DAY_S - MINUTE_S).all()  # "23:59" closes its day
        taken_as_end = self.settings.stamp is None and (hour_s or late)
        if taken_as_end and hour_s:
            at = "{:02}:{:02}".format(*divmod(hour_s // MINUTE_S, 60))
            cure = f'Set read_at = "{at}" to keep their dates as written.'
            text = f"rows are taken to end at {at}. {cure}"
            self.notes.add("gauges that need read_at", rows.lines[0], text)
        return stamps_s - DAY_S if self.stamps_end or taken_as_end else stamps_s

    def _refuse_months(self, rows: Rows) -> None:
        if self.settings.step or not 4 <= rows.written_s.size <= 5000:
            return
        days = steps.gaps_between(rows.written_s) // DAY_S
        lengths = (28, 29, 30, 31, 365, 366)
        if days.size >= 3 and days.min() >= 28 and np.isin(days, lengths).mean() > 0.7:
            cure = 'Check date_order. If each row really is one day\'s rain, set step = "1d".'
            raise InputError(self.notes.name, "its rows are a month or a year apart", cure)


def _without_overlaps(days: RainIntervals) -> RainIntervals:
    """Trim or drop days so that none overlap.

    A total takes the place of the blank days that it covers, and stops at a day with a value.
    """
    known = ~np.isnan(days.rain_um)
    start_s = days.start_s.copy()
    at = np.flatnonzero(known)
    start_s[at[1:]] = np.maximum(start_s[at[1:]], days.end_s[at[:-1]])
    next_start_s = np.append(start_s[at], NEVER_S)[np.cumsum(known)]
    days = days._replace(start_s=start_s).take(known | (days.end_s <= next_start_s))
    days.start_s[1:] = np.maximum(days.start_s[1:], days.end_s[:-1])
    return days


def _minute_of(at_s: Seconds, ends: bool) -> Seconds:
    if at_s.size > 1 and np.median(np.diff(at_s)) < 0.75 * MINUTE_S:
        return at_s + -at_s % MINUTE_S if ends else at_s - at_s % MINUTE_S
    return steps.nearest_minute(at_s)


def _steps_of_rows_s(gaps_s: Seconds, step_s: int) -> Seconds:
    """Give each row the length of its period.

    A logger that is made to report more often does not shorten the rows that it wrote before.
    """
    length_s = np.full(gaps_s.size + 1, step_s)
    earlier = int(np.argmax(gaps_s <= step_s)) if gaps_s.size else 0
    if earlier >= _ROWS_OF_AN_EARLIER_STEP:
        earlier_s = steps.commonest(gaps_s[:earlier])
        if earlier_s < DAY_S and (gaps_s[:earlier] == earlier_s).mean() > 0.9:
            length_s[: earlier + 1] = earlier_s
    return length_s
