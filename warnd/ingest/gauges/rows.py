"""Parse a gauge table's cells into stamps and amounts, setting aside the rows that have faults."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.config.gauge_format import GaugeFormat
from warnd.core.errors import InputError
from warnd.core.text import folded
from warnd.ingest.gauges import columns, several_gauges
from warnd.ingest.gauges.columns import unit_in
from warnd.ingest.gauges.intervals import RainIntervals
from warnd.ingest.gauges.steps import find_step
from warnd.ingest.tables.cells import Column, key, plain, quoted
from warnd.ingest.tables.date_columns import stamp_column
from warnd.ingest.tables.dates import NO_OFFSET, offset_in_header
from warnd.ingest.tables.notes import Notes
from warnd.ingest.tables.numbers import Numbers, parse_numbers
from warnd.ingest.tables.table import DATE_CURE, OVERFULL, OVERFULL_CURE, Table

MAX_GAUGES = 100_000
MAX_DAYS_IN_TOTAL = 366
_LARGEST_UM = 1e15
_ORDER_CURE = 'Set date_order to "dmy" or "mdy".'
_TIME_CURE = f"{DATE_CURE} Or check the settings time_columns and date_order."
_RAIN_CURE = "Write a number such as 12.5, list the code in missing, or check rain_column."
_TRACE = re.compile(r"t|tr\.?|trace|tra[cç]os?|traza|ip|nil|dry|< ?0?[.,]\d+", re.I)
_WITH_UNIT = re.compile(r"(.*\d) ?(mm|cm|in|inch|inches)", re.I)
_NINES = (99, 99.9, 99.99, 999, 999.9, 999.99, 6999, 7999, 9999, 9999.9, 99999, 999999)
# 99.9 mm falls often enough to be taken at its word.
_CODES = frozenset((*(-code for code in _NINES), 999, 999.9, 999.99, 9999, 9999.9, 99999, 999999))


def parse_amounts(
    cells: list[str], settings: GaugeFormat, comma_is_usual: bool
) -> tuple[Numbers, str | None]:
    """Read a column of rain, and give any unit that is written in its cells.

    A trace is zero. Runs of nines are codes for no value, unless a counter may be passing through
    them.
    """
    missing, dry, counter = settings.missing, settings.dry, settings.kind == "counter"
    coded = {code.casefold(): "" for code in missing} | {code.casefold(): "0" for code in dry}
    if coded:
        cells = [coded.get(cell.casefold(), cell) for cell in cells]
    values, unreadable = parse_numbers(cells, comma_is_usual)
    unit = None
    if unreadable.any():
        cells, unit = _without_words(cells)
        values, unreadable = parse_numbers(cells, comma_is_usual)
    if dry:
        values[np.isin(values, parse_numbers(list(dry)).values)] = 0
    codes = {code for code in _CODES if code < 0 or not counter}
    if missing:
        codes |= set(parse_numbers(list(missing)).values.tolist())
    values[np.fromiter(map(codes.__contains__, values.tolist()), bool, values.size)] = np.nan
    return Numbers(values, unreadable), unit


def _without_words(cells: list[str]) -> tuple[list[str], str | None]:
    matches = [_WITH_UNIT.fullmatch(plain(cell)) for cell in cells]
    units = {unit_in(match[2]) for match in matches if match}
    unit = units.pop() if len(units) == 1 else None
    bare = (match[1] if match and unit else c for c, match in zip(cells, matches, strict=True))
    return ["0" if _TRACE.fullmatch(cell) else cell for cell in bare], unit


def _gauge_ids(table: Table, name: str) -> Column:
    """The column of gauges, each spelled as it first is, whatever its case and spacing."""
    gauges = table.column(name)
    if len(gauges.distinct) > MAX_GAUGES:
        cause = f"names more than the limit of {MAX_GAUGES:,} gauges"
        raise InputError(table.name, cause, "Check gauge_column, or split the file.")
    spellings: dict[str, str] = {}
    return gauges.rewritten(lambda gauge: spellings.setdefault(folded(gauge), gauge))


class Rows(NamedTuple):
    """One gauge's rows, in the order of the file."""

    lines: NDArray[np.int32]
    written_s: NDArray[np.int64]  # what the clock showed, in seconds from 1970
    offset_s: NDArray[np.int64]  # ahead of UTC, or NO_OFFSET
    rain_um: NDArray[np.float64]  # whole numbers, or NaN
    days: NDArray[np.int64] | None  # that each amount covers
    timed: bool  # the stamps have a time of day

    def take(self, kept: NDArray[np.bool_]) -> "Rows":
        """Keep only the marked rows."""
        return Rows._make(part[kept] if isinstance(part, np.ndarray) else part for part in self)

    def over(self, start_s: NDArray[np.int64], end_s: NDArray[np.int64]) -> RainIntervals:
        """Give each row's amount a period."""
        return RainIntervals(start_s, end_s, self.rain_um, self.lines, np.zeros(end_s.size, bool))


class EarlierRows(NamedTuple):
    """What the rows above showed, for a table that is only the end of a file."""

    amounts: Sequence[str] = ()  # cells that show the decimal mark and the unit
    stamps_mark_ends: bool = False


NO_EARLIER_ROWS = EarlierRows()


class RowParser:
    """Parses each distinct cell once, and then yields each gauge's id and rows."""

    def __init__(
        self,
        table: Table,
        settings: GaugeFormat,
        notes: Notes,
        unfinished: bool,
        earlier: EarlierRows = NO_EARLIER_ROWS,
    ) -> None:
        """`unfinished` says that the last line may have been cut short as it was written."""
        self._earlier = earlier
        self._table, self.settings, self._notes = table, settings, notes
        self.time_names = columns.time_columns(table, settings)
        rain_name = columns.rain_column(table, settings, self.time_names)
        gauge_name = columns.gauge_column(table, settings)
        self._gauges = _gauge_ids(table, gauge_name) if gauge_name else None
        self.times = stamp_column(table, self.time_names)
        self.stamps = table.stamps(self.times, _ORDER_CURE)
        self._add_header_offset()
        self.rain, self._days = self._rain_and_days(rain_name)
        cells = [*self.rain.distinct, *earlier.amounts]
        amounts, unit = parse_amounts(cells, settings, table.comma_is_usual)
        self._kept = self._placed_rows(amounts.values, amounts.unreadable)
        # Cut off in its date, a row would pass for the blank of some other day.
        self._row_count = len(table) - (unfinished and not self.rain.cell(-1))
        self.rain_name = rain_name or "tips"
        self.unit_um = columns.um_per_unit(table, settings, self.rain_name, unit)
        self._rain_um = np.rint(amounts.values.clip(-_LARGEST_UM, _LARGEST_UM) * self.unit_um)

    @property
    def is_sound(self) -> bool:
        """Whether no row is set aside or passed over."""
        return not self._notes.count and (self._kept is None or bool(self._kept.all()))

    @property
    def rows_a_gauge(self) -> int:
        """How many rows each gauge of `gauge_column` has on average; 0 without that column."""
        return len(self._table) // len(self._gauges.distinct) if self._gauges else 0

    @property
    def has_plain_amounts(self) -> bool:
        """Whether the table has no totals of several days."""
        return self._days is None and "MDPR" not in self._table.header

    def other_names(self) -> list[str]:
        """List the unused columns, if no setting says that they tell no gauges apart."""
        used = [*self.time_names, self.rain_name]
        unused = [name for name in self._table.header if name not in used]
        return unused if self.settings.gauge_column is None else []

    def stamps_mark_ends(self) -> bool:
        """Tell whether the file shows that each row is stamped at the end of its period."""
        return (
            self._earlier.stamps_mark_ends
            or any(title.startswith("TOA5") for title in self._table.titles)
            or any(re.search(r"^end|end(ing|utc)?$", key(name)) for name in self.time_names)
            or re.search("[ T]24:?00", "\n".join(self.times.distinct)) is not None
        )

    def doubt_of_one_gauge(self) -> InputError | None:
        """Say so if the rows seem to be of several gauges, and no setting speaks of that."""
        table, unused = self._table, self.other_names()
        if not unused:
            return None
        at_s, rain_um = self.stamps.written_s[self.times.codes], self._rain_um[self.rain.codes]
        if self._kept is not None:
            table, at_s, rain_um = table.take(self._kept), at_s[self._kept], rain_um[self._kept]
        return several_gauges.doubt_of_one_gauge(table, unused, at_s, rain_um)

    def common_step_s(self) -> int | None:
        """Find the step of the gauge with most rows, for those with too few to show theirs."""
        if self._gauges is None or not self.stamps.timed.any():
            return None
        at = self.times.codes[max(self._gauges.groups(), key=len)]
        step = find_step(self.stamps.written_s[at[self.stamps.readable[at]]], None, None)
        return step.length_s if step else None

    def usual_offset_s(self) -> int | None:
        """Give the median offset from UTC that the stamps state, if any do."""
        offsets_s = self.stamps.offset_s[self.stamps.offset_s != NO_OFFSET]
        return int(np.sort(offsets_s)[offsets_s.size // 2]) if offsets_s.size else None

    def __iter__(self) -> Iterator[tuple[str, Rows]]:
        for gauge, rows in self._groups():
            if self._row_count < len(self._table):
                rows = rows[rows < self._row_count]
            if self._kept is not None:
                rows = rows[self._kept[rows]]
            if rows.size:
                yield gauge, self._rows(rows)

    def _rows(self, rows: NDArray[np.intp]) -> Rows:
        at = self.times.codes[rows].astype(np.intp)
        return Rows(
            self._table.lines[rows],
            self.stamps.written_s[at],
            self.stamps.offset_s[at],
            self._rain_um.take(self.rain.codes[rows]),
            None if self._days is None else self._days[rows],
            bool(self.stamps.timed[at].any()),
        )

    def _groups(self) -> Iterator[tuple[str, NDArray[np.intp]]]:
        if self._gauges is None:
            return iter([("", np.arange(len(self._table)))])
        return zip(self._gauges.distinct, self._gauges.groups(), strict=True)

    def _add_header_offset(self) -> None:
        labels = [f"{name} {self._table.units.get(name, '')}" for name in self.time_names]
        unstated = self.stamps.timed & (self.stamps.offset_s == NO_OFFSET)
        self.stamps.offset_s[unstated] = offset_in_header(" ".join(labels))

    def _rain_and_days(self, name: str | None) -> tuple[Column, NDArray[np.int64] | None]:
        table, settings = self._table, self.settings
        rain = table.column(name) if name else Column(np.zeros(len(table), np.int32), ["1"])
        days_name = columns.days_column(table, settings)
        if days_name is None:
            if "MDPR" in table.header and (held := table.column("MDPR").where(bool)).any():
                text = f"{held.sum()} multi-day totals in MDPR are left out. To count them, set "
                self._notes.add("", table.lines[held.argmax()], text + 'total_column = "MDPR".')
            return rain, None
        column = table.column(days_name)
        counts = np.nan_to_num(parse_numbers(column.distinct).values, nan=1)
        days = counts.clip(1, MAX_DAYS_IN_TOTAL).astype(np.int64)[column.codes]
        if settings.total_column:
            totals = table.column(columns.named(table, "total_column", settings.total_column))
            held = totals.where(re.compile(r"[\d.,]").match)
            rain = Column.of(np.where(held, totals.texts(), rain.texts()).tolist())
            days[~held] = 1
        return rain, days

    def _placed_rows(
        self, values: NDArray[np.float64], unreadable: NDArray[np.bool_]
    ) -> NDArray[np.bool_] | None:
        """Marks the rows that have a time and a gauge, or is None if all have."""
        table, rain, times = self._table, self.rain, self.times
        unnamed = self._gauges is not None and "" in self._gauges.distinct
        if self.stamps.readable.all() and not (unreadable.any() or table.overfull or unnamed):
            return None
        timed, valued = self.stamps.readable[times.codes], ~np.isnan(values)[rain.codes]
        # A row with neither a time nor an amount is a label, such as a logger's line of units.
        untimed = ~timed & (valued | times.where(re.compile(r"\d" if timed.any() else ".").match))
        shifted = np.isin(table.lines, table.overfull) & timed
        garbled = unreadable[rain.codes] & timed
        wet = int((values > 0)[rain.codes][~shifted].sum())
        # Faults that strike only wet rows, as a misread decimal mark does, would hide every storm.
        numeric = garbled & rain.where(re.compile(r"\d").search)
        self._set_aside(untimed, timed.sum(), times, "is not a date", _TIME_CURE)
        self._set_aside(numeric, wet, rain, "is not an amount of rain", _RAIN_CURE, valued.any())
        self._set_aside(
            garbled & ~numeric, valued.sum(), rain, "is not an amount of rain", _RAIN_CURE
        )
        self._set_aside(shifted, wet, None, OVERFULL, OVERFULL_CURE, (valued & ~shifted).any())
        kept = timed & ~shifted
        if self._gauges is not None:
            nameless = self._gauges.where("".__eq__) & kept
            cure = "Fill in the gauge on every row."
            self._set_aside(nameless, (kept & ~nameless).sum(), None, "no gauge is named", cure)
            kept &= ~nameless
        return kept

    def _set_aside(
        self,
        faulty: NDArray[np.bool_],
        sound_count: int,
        column: Column | None,
        fault: str,
        cure: str,
        understood: bool | np.bool_ = False,
    ) -> None:
        """Note the faulty rows or, if they show that the file is misunderstood, stop."""

        def cause(row: int) -> str:
            return f"{quoted(column.cell(row))} {fault}" if column else fault

        rows = np.flatnonzero(faulty)
        if rows.size > (max(sound_count, 2) if sound_count or understood else 0):
            raise InputError(self._table.where(rows[0]), cause(rows[0]), cure)
        self._notes.add_each(
            "rows set aside", self._table.lines, rows, lambda r: f"{cause(r)}; set aside. {cure}"
        )
