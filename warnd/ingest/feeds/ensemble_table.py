"""Read a forecast table that has a `member` column, an `issued` column, or both."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from warnd.config.gauge_format import GaugeFormat
from warnd.core.errors import InputError
from warnd.core.forecasts import OLDEST_FORECAST_S, ForecastRain
from warnd.core.readings import usable
from warnd.core.text import folded
from warnd.core.units import DAY_S
from warnd.ingest.gauges.intervals import RainIntervals, as_readings
from warnd.ingest.gauges.reader import periods_of, step_of
from warnd.ingest.gauges.rows import RowParser, Rows
from warnd.ingest.tables.clocks import Seconds, to_utc
from warnd.ingest.tables.dates import NO_OFFSET
from warnd.ingest.tables.notes import Notes
from warnd.ingest.tables.table import DATE_CURE, Table

MEMBER, ISSUED = "member", "issued"
MAX_MEMBERS = 200
_FURTHEST_S = 16 * DAY_S  # after the issue


class EnsembleTable:
    """The forecasts in one table, by the name in its column of sites, or "" without one."""

    def __init__(self, table: Table, settings: GaugeFormat, now_s: int) -> None:
        if settings.kind not in (None, "amount"):
            cause = f'a table with "{MEMBER}" or "{ISSUED}" cannot be of kind "{settings.kind}"'
            raise InputError(table.name, cause, "Give the rain of each period, and remove kind.")
        self._table = table = replace(table, date_order=settings.date_order)
        self._settings, self._now_s, self.notes = settings, now_s, Notes(table.name)
        self._members = _members(table)
        self._issue_written_s, self._issue_offset_s = self._issue_stamps()
        labels = table.find(MEMBER), table.find(ISSUED)
        own = [n for n, name in enumerate(table.header) if name not in labels]
        header, columns = [table.header[n] for n in own], [table.columns[n] for n in own]
        rest = replace(table, header=header, columns=columns)
        self._parser = RowParser(rest, settings, self.notes, unfinished=False)
        self.rows = dict(self._parser)

    def issues(self, name: str, zone: str) -> list[ForecastRain]:
        """Give the forecasts for one of the table's sites, reading its times in a time zone."""
        zone = self._settings.timezone or zone
        intervals = self._intervals(self.rows[name], zone)
        intervals.rain_um[~usable(as_readings(intervals, self.notes))] = np.nan
        row = np.searchsorted(self._table.lines, intervals.lines)
        written_s, offset_s = self._issue_written_s[row], self._issue_offset_s[row]
        issued_s = np.where(offset_s == NO_OFFSET, to_utc(written_s, zone), written_s - offset_s)
        found = []
        for at_s, own in _groups(issued_s):
            own = own[intervals.start_s[own] < at_s + _FURTHEST_S]
            found.append(self._issue(at_s, intervals.take(own), self._members[row[own]]))
        return [issue for issue in found if issue]

    def _issue_stamps(self) -> tuple[Seconds, Seconds]:
        """Each row's time of issue as written, and its offset from UTC. By default, now."""
        if ISSUED not in self._table:
            return np.full(len(self._table), self._now_s), np.zeros(len(self._table), np.int64)
        column = self._table.column(ISSUED)
        stamps = self._table.stamps(column)
        self._table.refuse(ISSUED, ~stamps.readable[column.codes], "a time", DATE_CURE)
        return stamps.written_s[column.codes], stamps.offset_s[column.codes]

    def _intervals(self, rows: Rows, zone: str) -> RainIntervals:
        """Give each row its period. Members repeat the stamps, so each is worked out once."""
        stamps = rows.written_s - np.where(rows.offset_s == NO_OFFSET, 0, rows.offset_s)
        _, first, stamp = np.unique(stamps, return_index=True, return_inverse=True)
        lines = rows.lines[first]
        once = rows.take(np.isin(rows.lines, lines))._replace(rain_um=np.zeros(len(first)))
        step_s = step_of(once, self._settings, None, self._table.name).length_s
        clock = periods_of(self._parser, self._settings, zone, self.notes)
        periods = clock.daily(once) if step_s == DAY_S else clock.sub_daily(once, step_s)
        # A stamp that the clock skipped has no period of its own.
        _, has_period, its_period = np.intersect1d(lines, periods.lines, return_indices=True)
        period = np.full(len(first), -1)
        period[has_period] = its_period
        own = period[stamp]
        return rows.over(periods.start_s[own], periods.end_s[own]).take(own >= 0)

    def _issue(
        self, issued_s: int, intervals: RainIntervals, members: NDArray[np.int32]
    ) -> ForecastRain | None:
        start_s, first, period = np.unique(intervals.start_s, True, True)
        names, member = np.unique(members, return_inverse=True)
        rain_um = np.full((len(names), len(start_s)), np.nan)
        np.fmax.at(rain_um, (member, period), intervals.rain_um)
        # One that is too old to give an outlook is history, and is known from its issue.
        known_s = issued_s if issued_s < self._now_s - OLDEST_FORECAST_S else self._now_s
        issued_s = min(issued_s, known_s)
        return ForecastRain.of_members(issued_s, known_s, start_s, intervals.end_s[first], rain_um)


def _members(table: Table) -> NDArray[np.int32]:
    """Number each row's member, whatever the case and spacing of its name."""
    if MEMBER not in table:
        return np.zeros(len(table), np.int32)
    members = table.column(MEMBER).rewritten(folded)
    if len(members.distinct) > MAX_MEMBERS:
        cause = f"it names more than the limit of {MAX_MEMBERS} members"
        raise InputError(table.name, cause, f'Check the column "{MEMBER}", or keep fewer.')
    return members.codes


def _groups(values: Seconds) -> Iterator[tuple[int, NDArray[np.intp]]]:
    """Yield each distinct value, smallest first, with the positions that hold it."""
    order = values.argsort(kind="stable")
    distinct, firsts = np.unique(values[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False)
