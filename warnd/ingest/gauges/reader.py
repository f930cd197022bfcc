"""Read a gauge file, in whatever form it was published, into readings."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.config.gauge_format import TOTAL_KINDS, GaugeFormat
from warnd.core.errors import InputError
from warnd.core.readings import READING, Quality, Readings
from warnd.core.text import folded
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S
from warnd.core.workers import Workers
from warnd.ingest.gauges import doubts, monthly_layouts, overlapping_sums, steps
from warnd.ingest.gauges.columns import expected_names, with_distinct_names
from warnd.ingest.gauges.counters import rain_from_counter
from warnd.ingest.gauges.date_outliers import note_misdated_last_row, without_date_outliers
from warnd.ingest.gauges.intervals import RainIntervals, as_readings
from warnd.ingest.gauges.periods import Periods
from warnd.ingest.gauges.rows import NO_EARLIER_ROWS, EarlierRows, RowParser, Rows
from warnd.ingest.gauges.several_gauges import one_gauge_a_row
from warnd.ingest.gauges.tips import EVENT_STEP_S, LONGEST_SILENCE_S, on_periods, with_dry_silences
from warnd.ingest.tables.cells import key, quoted
from warnd.ingest.tables.contents import read_content, unpacked
from warnd.ingest.tables.notes import Notes
from warnd.ingest.tables.table import Table, parse_table

MAX_ADDED_PERIODS = 20_000_000  # the dry ones between tips, over all the gauges of a file
_LARGEST_TIP_UM = 1_020
_ROWS_WORTH_THREADS = 30_000  # of one gauge; with fewer, threads mostly wait for each other
_THREADS = 2  # no more, as each may hold millions of periods before the limit on them is met


class GaugeTable(NamedTuple):
    """The readings of one file, and the notes on its doubtful rows."""

    readings: dict[str, Readings]  # by the id in `gauge_column`, or "" without one
    notes: list[str]
    stated_offset_s: int | None = None  # from UTC, if the stamps state one
    doubt: InputError | None = None  # that would have refused it, but for a gauge in service
    noted: Collection[str] = ()  # the gauges that have a note, a doubt or a fault


class ParsedRows(NamedTuple):
    """A table whose cells have been parsed, and whose rows have yet to be given their periods."""

    table: Table  # before any columns were stacked
    parser: RowParser
    notes: Notes  # on the rows that were set aside
    mixed: InputError | None  # the doubt that they are all of one gauge


class _Converted(NamedTuple):
    """What came of one gauge's rows."""

    gauge: str
    lines: NDArray[np.int32]
    readings: Readings
    doubt: InputError | None  # of what their values mean
    fault: InputError | None  # why they cannot be understood, and so give no readings
    notes: Notes


def read_gauge_file(path: Path, settings: GaugeFormat, default_timezone: str = "UTC") -> GaugeTable:
    """Read the gauge file at `path`."""
    # The file's bytes are let go before its readings are made, which take as much room again.
    return read_rows(parse_content(read_content(path), str(path), settings), default_timezone)


def parse_gauge(
    content: bytes,
    name: str,
    settings: GaugeFormat,
    default_timezone: str,
    usual_step_s: int | None = None,
    in_service: Collection[str] = (),
) -> GaugeTable:
    """Turn the bytes of the gauge file `name` into readings by gauge. See `read_rows`."""
    parsed = parse_content(content, name, settings)
    return read_rows(parsed, default_timezone, usual_step_s, in_service)


def read_gauge_table(table: Table, settings: GaugeFormat, default_timezone: str) -> GaugeTable:
    """Turn a table of text into readings by gauge."""
    return read_rows(parse_rows(table, settings), default_timezone)


def parse_content(content: bytes, name: str, settings: GaugeFormat) -> ParsedRows | None:
    """Parse the bytes of the gauge file `name`, or return None if it has no rows."""
    content = unpacked(content, name)
    if monthly_layouts.is_ghcn_daily(content):
        table, settings = monthly_layouts.ghcn_daily(content, name, settings)
    else:
        expected = expected_names(settings)
        table = parse_table(
            content, name, settings.encoding, settings.sheet, expected, settings.rows_at
        )
    return parse_rows(table, settings, unfinished=content[-1:].isdigit())


def parse_rows(
    table: Table,
    settings: GaugeFormat,
    unfinished: bool = False,
    earlier: EarlierRows = NO_EARLIER_ROWS,
) -> ParsedRows | None:
    """Parse a table's cells, or return None if it has no rows.

    `unfinished` says that the last row may have been cut short as it was written.
    """
    long = table = replace(table, date_order=settings.date_order)
    if len(table):
        by_day, settings = monthly_layouts.one_day_a_row(table, settings)
        table = with_distinct_names(table if by_day is table else replace(by_day, separator=""))
        long, settings = one_gauge_a_row(table, settings)
    if not len(long):
        _refuse_error_page(long, settings)
        return None
    notes = Notes(table.name)
    parser = RowParser(long, settings, notes, unfinished, earlier)
    return ParsedRows(table, parser, notes, parser.doubt_of_one_gauge())


def read_rows(
    parsed: ParsedRows | None,
    default_timezone: str,
    usual_step_s: int | None = None,
    in_service: Collection[str] = (),
    gauges: Iterable[tuple[str, Rows]] | None = None,
    keep: Callable[[str, Readings], Readings] = lambda gauge, readings: readings,
) -> GaugeTable:
    """Turn parsed rows into readings by gauge.

    `gauges` takes the place of the parser's own, and `keep` picks from each one's readings.
    `usual_step_s` is the step of earlier files, for one too short to show its own. The gauges
    `in_service`, by their folded ids, are read in spite of a doubt about what their values mean.
    A gauge whose rows cannot be understood is set aside with a note, unless most of them are.
    """
    if parsed is None:
        return GaugeTable({}, [])
    name, parser, mixed = parsed.table.name, parsed.parser, parsed.mixed
    notes = Notes(name, *parsed.notes.contents())
    periods = periods_of(parser, parser.settings, default_timezone, notes)
    if parser.settings.gauge_column and not usual_step_s:
        usual_step_s = parser.common_step_s()
    readings, faults, added_periods, doubted, noted = {}, {}, 0, None, set()
    if mixed and not in_service:
        raise mixed
    is_long = parser.rows_a_gauge >= _ROWS_WORTH_THREADS
    workers = Workers(tasks_a_thread=int(is_long), threads=_THREADS)
    convert = partial(_converted, periods, parser, usual_step_s)
    for gauge, lines, some, doubt, fault, own_notes in workers.results(
        convert, parser if gauges is None else gauges
    ):
        notes.extend(own_notes)
        doubt = mixed or doubt
        if fault := fault or (None if folded(gauge) in in_service else doubt):
            faults[gauge] = fault
            text = f"gauge {quoted(gauge)} is set aside: {fault.cause}. {fault.cure}"
            notes.add("gauges set aside", lines[0], text)
        else:
            if doubt:
                wet = (some["value"] > 0) & (some["quality"] == Quality.GOOD)
                some["quality"][wet] = Quality.DOUBTFUL
                where = f"{name}, gauge {quoted(gauge)}" if gauge else name
                doubted = InputError(where, doubt.cause, doubt.cure)
            readings[gauge] = keep(gauge, some)
            added_periods += some.size - lines.size
        if fault or doubt or own_notes.count:
            noted.add(gauge)
        if added_periods > MAX_ADDED_PERIODS:
            cause = f"its logs together span more than the limit of {MAX_ADDED_PERIODS:,} periods"
            raise InputError(name, cause, "Split it into several files, or set a longer step.")
    if len(faults) > len(readings):
        raise next(iter(faults.values()))
    found = {gauge: some for gauge, some in readings.items() if some.size}
    return GaugeTable(found, notes.texts(), parser.usual_offset_s(), doubted, noted)


def periods_of(
    parser: RowParser, settings: GaugeFormat, default_timezone: str, notes: Notes
) -> Periods:
    """Settle a table's time zone, and which end of a period its stamps mark."""
    stamp = settings.stamp or ("end" if settings.read_at or parser.stamps_mark_ends() else "start")
    return Periods(settings, settings.timezone or default_timezone, stamp == "end", notes)


def _refuse_error_page(table: Table, settings: GaugeFormat) -> None:
    """Refuse a file that holds only a server's error message."""
    text = ",".join(table.header)
    named = any(map(expected_names(settings), map(key, table.header)))
    if text.startswith(("{", "[", "<")) or (len(text) > len("timestamp") and not named):
        cause = f"no table of rain was found, only {quoted(text)}"
        raise InputError(table.name, cause, "Check what writes this file.")


def _converted(
    periods: Periods, parser: RowParser, usual_step_s: int | None, named: tuple[str, Rows]
) -> _Converted:
    """Convert one gauge's rows, touching nothing that the others share."""
    (gauge, rows), notes = named, Notes(periods.notes.name)
    try:
        readings, doubt = _readings(rows, periods._replace(notes=notes), parser, usual_step_s)
    except InputError as fault:
        return _Converted(gauge, rows.lines, np.empty(0, READING), None, fault, notes)
    return _Converted(gauge, rows.lines, readings, doubt, None, notes)


def _readings(
    rows: Rows, periods: Periods, parser: RowParser, usual_step_s: int | None
) -> tuple[Readings, InputError | None]:
    """Convert one gauge's amounts, tips or totals, and give any doubt about what they are."""
    settings, notes = periods.settings, periods.notes
    rows = without_date_outliers(rows, notes)
    step = step_of(rows, settings, usual_step_s, notes.name)
    note_misdated_last_row(rows, notes)
    if settings.kind == "counter":
        rises = _from_counter(rows, periods, parser.unit_um, step)
        plain = settings.noise_mm is None and step.length_s < DAY_S
        doubt = doubts.about_counter(rows, rises, parser.rain_name, notes.name) if plain else None
        return as_readings(rises, notes), doubt
    if settings.kind in TOTAL_KINDS:
        return as_readings(_from_overlapping_sums(rows, periods), notes), None
    if step.length_s < DAY_S and _is_log_of_tips(rows, settings, step):
        sudden, step_s = np.ones(rows.lines.size, bool), settings.step or EVENT_STEP_S
        return as_readings(on_periods(periods.tips(rows), sudden, step_s, notes.name), notes), None
    if step.length_s == DAY_S:
        intervals = periods.daily(rows)
    else:
        intervals = periods.sub_daily(rows, step.length_s)
        intervals = with_dry_silences(intervals, step.length_s, periods.stamps_end)
    doubt = doubts.about_codes(rows, parser.unit_um, notes.name)
    if not (settings.kind or doubt):
        doubt = doubts.about_amounts(rows, step, parser.rain_name, notes.name)
        if not doubt and (text := doubts.note_on_name(rows, step, parser.rain_name)):
            notes.add("gauges that need kind", rows.lines[0], text)
    if step.regular or step.length_s > MINUTE_S:
        return as_readings(intervals, notes, step.length_s), doubt
    # With no step to go by, heavy rain may have taken all the time since the last row.
    since_last_s = np.diff(intervals.end_s, prepend=intervals.end_s[0] - HOUR_S)
    return as_readings(intervals, notes, since_last_s), doubt


def step_of(rows: Rows, settings: GaugeFormat, usual_step_s: int | None, name: str) -> steps.Step:
    """Find how long a period each of a gauge's rows covers."""
    if not rows.timed and settings.step in (None, DAY_S):
        return steps.Step(DAY_S, True)
    if settings.kind == "events":
        return steps.Step(EVENT_STEP_S, False)
    if step := steps.find_step(rows.written_s, settings.step, usual_step_s):
        is_free = not settings.step and settings.kind not in TOTAL_KINDS
        return steps.step_when_wet(rows.written_s, rows.rain_um, step) if is_free else step
    if settings.read_at is not None or settings.kind in TOTAL_KINDS:
        return steps.Step(DAY_S, True)
    cause = "one time alone does not show how long a period it covers"
    raise InputError(f"{name}, line {rows.lines[0]}", cause, 'Set step, as in step = "1h".')


def _is_log_of_tips(rows: Rows, settings: GaugeFormat, step: steps.Step) -> bool:
    """Say whether the rows are a log of tips.

    It is declared so, or its times are irregular and every amount is the same small one.
    """
    if settings.kind or settings.step or step.regular or step.length_s > MINUTE_S:
        return settings.kind == "events"
    tips_um = rows.rain_um[rows.rain_um > 0]
    if tips_um.size < max(2, rows.rain_um.size / 2):
        return False
    return bool(tips_um.min() == tips_um.max() <= _LARGEST_TIP_UM)


def _from_counter(rows: Rows, periods: Periods, unit_um: float, step: steps.Step) -> RainIntervals:
    """The rain between a counter's values, by day or on regular periods."""
    settings, notes = periods.settings, periods.notes
    daily = step.length_s == DAY_S and (step.regular or not settings.mm_per_tip)
    totals = periods.daily(rows) if daily else periods.counter_totals(rows, step)
    rises = rain_from_counter(totals, periods, unit_um, step.length_s if step.regular else None)
    sudden = (rises.rain_um == 0) | ((rises.rain_um <= _LARGEST_TIP_UM) & (not step.regular))
    kept = (sudden & (not daily)) | (rises.end_s - rises.start_s <= LONGEST_SILENCE_S)
    text = "the reading before is over a year old; counting starts afresh."
    notes.add_each("rows after a long silence", rises.lines, np.flatnonzero(~kept), lambda _: text)
    rises, sudden = rises.take(kept), sudden[kept]
    if daily or not kept.any():
        return rises
    step_s = step.length_s if step.regular else settings.step or EVENT_STEP_S
    phase_s = steps.commonest(rises.end_s % step_s) if step.regular else 0
    return on_periods(rises, sudden, step_s, notes.name, phase_s)


def _from_overlapping_sums(rows: Rows, periods: Periods) -> RainIntervals:
    """The rain between rolling sums, or between totals that start afresh each hour."""
    settings = periods.settings
    totals = periods.totals_by_minute(rows) if rows.timed else periods.daily(rows)
    if settings.kind == "hourly_total":
        return overlapping_sums.rain_from_hourly_totals(totals)
    window_s = round(settings.rolling_hours * HOUR_S)
    return overlapping_sums.rain_from_rolling_sums(totals, window_s, periods.notes)
