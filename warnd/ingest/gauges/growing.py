"""Read a file that has only grown, without parsing its older lines again.

Much of what a row means is inferred from all its gauge's rows: the step, a counter's resets, the
doubts. So a *checkpoint* keeps every parsed row, compressed. A gauge with new rows is worked out
from all of them, by the same code as in a whole reading, and the other gauges are left alone.

Only the parsing of the new lines is done apart. Wherever they could be parsed otherwise among the
old ones, or could change what the old ones mean, `resume` declines, and the whole file is read.
"""

import io
import json
import re
import zlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, NamedTuple
from zipfile import ZipFile

import numpy as np

from warnd.config.gauge_format import GaugeFormat
from warnd.core.errors import InputError
from warnd.core.readings import Readings, usual_length_s
from warnd.core.text import folded
from warnd.ingest.gauges.columns import expected_names
from warnd.ingest.gauges.reader import GaugeTable, ParsedRows, parse_rows, read_rows
from warnd.ingest.gauges.rows import EarlierRows, RowParser, Rows
from warnd.ingest.gauges.several_gauges import labels_in_last_row
from warnd.ingest.tables.delimited import MAX_LINES_IN_CELL
from warnd.ingest.tables.notes import Notes
from warnd.ingest.tables.table import parse_table

OPEN_READINGS = 50  # of each gauge: the last few, which later rows may still change
_MOST_SHAPES = 500
_INDEX = "index.json"
_AS_ZEROS = str.maketrans("123456789", "0" * 9)


class _Gauge(NamedTuple):
    """What a checkpoint knows of one gauge, apart from its rows."""

    timed: bool
    settled: int  # how many of its readings are not open
    checksum: int  # of those
    step_s: int | None
    is_plain: bool  # it is long and has no notes, so that only rows of its own can affect it


class _Index(NamedTuple):
    """All that new lines must agree with, and all that the old ones showed."""

    head: str  # the bytes above the first row, as Latin-1
    line_count: int
    layout: list[Any]
    time_columns: list[str]
    date_order: str | None
    stamps_mark_ends: bool
    stamp_shapes: list[str]
    amounts: dict[str, str]  # a cell of each shape: they show the decimal mark and the unit
    labels: dict[str, str]  # by column, where another value might be of a second gauge
    last_written_s: int
    notes: Any  # on the rows that were set aside
    gauges: dict[str, Any]


class Resumed(NamedTuple):
    """The gauges that new lines may have changed, each with its readings that are not settled."""

    table: GaugeTable
    other_steps_s: list[int]  # of the gauges that are left alone


def write_checkpoint(
    content: bytes, parsed: ParsedRows, table: GaugeTable, archive: ZipFile
) -> bool:
    """Save what reading a whole file showed, unless it is of a kind that cannot be resumed."""
    if not _can_grow(content, parsed):
        return False
    parser, gauges = parsed.parser, {}
    stamp_shapes, amounts = _stamp_shapes(parser), _amount_shapes(parser)
    if max(len(stamp_shapes), len(amounts)) > _MOST_SHAPES:
        return False
    for number, (gauge, rows) in enumerate(parser):
        archive.writestr(str(number), _packed(rows))
        readings = table.readings.get(gauge)
        settled = 0 if readings is None else max(len(readings) - OPEN_READINGS, 0)
        gauges[gauge] = _Gauge(
            rows.timed,
            settled,
            _checksum(readings, settled),
            None if readings is None else usual_length_s(readings),
            rows.lines.size > OPEN_READINGS and gauge not in table.noted,
        )
    head = io.BytesIO(content)
    index = _Index(
        b"".join(head.readline() for _ in range(1, parsed.table.lines[0])).decode("latin-1"),
        int(parsed.table.lines[-1]),
        _layout(parsed),
        parser.time_names,
        parser.stamps.order,
        parser.stamps_mark_ends(),
        sorted(stamp_shapes),
        amounts,
        labels_in_last_row(parsed.table, parser.other_names()),
        int(parser.stamps.written_s[parser.times.codes[-1]]),
        parsed.notes.contents(),
        gauges,
    )
    archive.writestr(_INDEX, json.dumps(index))
    return True


def resume(
    added: bytes,
    name: str,
    settings: GaugeFormat,
    default_timezone: str,
    usual_step_s: int,
    in_service: Collection[str],
    archive: ZipFile,
) -> Resumed | None:
    """Read the lines `added` since a checkpoint, or return None if the whole file must be read."""
    index = _Index(*json.loads(archive.read(_INDEX)))
    gauges = {gauge: _Gauge(*facts) for gauge, facts in index.gauges.items()}
    try:
        parsed = _parse_added(index, added, name, settings)
        if parsed is None or not _is_like_before(parsed, index):
            return None
        new = {folded(gauge): rows for gauge, rows in parsed.parser}
        if not new.keys() <= set(map(folded, gauges)):
            return None
        due = {name for name, gauge in gauges.items() if folded(name) in new or not gauge.is_plain}

        def all_rows() -> Iterator[tuple[str, Rows]]:
            for number, (gauge, facts) in enumerate(gauges.items()):
                if gauge in due:
                    old = _unpacked(archive.read(str(number)), facts.timed)
                    yield gauge, _joined(old, new.get(folded(gauge)))

        def unsettled(gauge: str, readings: Readings) -> Readings:
            settled = gauges[gauge].settled
            if _checksum(readings, settled) == gauges[gauge].checksum:
                as_before.add(gauge)
            # The store doubts the first period that it is offered, so that is a settled one.
            return readings[max(settled - 1, 0) :].copy()

        as_before = {gauge for gauge in due if not gauges[gauge].settled}
        parsed = parsed._replace(notes=Notes(name, *index.notes))
        table = read_rows(parsed, default_timezone, usual_step_s, in_service, all_rows(), unsettled)
    except InputError:  # the whole file says it best, and may not be at fault
        return None
    if as_before != due:
        return None
    other_steps_s = [gauge.step_s for g, gauge in gauges.items() if gauge.step_s and g not in due]
    return Resumed(table, other_steps_s)


def _can_grow(content: bytes, parsed: ParsedRows) -> bool:
    """Say whether a file is plain lines of text, and ends with a whole row that is no footer."""
    table, last_lines = parsed.table, content[-(2**20) :].rsplit(b"\n", MAX_LINES_IN_CELL + 1)[1:]
    return (
        bool(table.separator.strip(" "))  # in lined-up text, a short row goes by the one above
        and content.endswith(b"\n")
        and b"\0" not in content[:1_000]  # UTF-16, or gzip
        and _has_plain_breaks(content)
        and table.lines[-1] == content.count(b"\n")
        and not any(line.count(b'"') % 2 for line in last_lines)  # a later line could close it
        and parsed.parser.has_plain_amounts
        and not parsed.mixed
    )


def _has_plain_breaks(content: bytes) -> bool:
    return b"\r" not in content or content.count(b"\r") == content.count(b"\r\n")


def _parse_added(
    index: _Index, added: bytes, name: str, settings: GaugeFormat
) -> ParsedRows | None:
    """Parse new lines under the file's own header, and give them their true numbers."""
    head, expected = index.head.encode("latin-1"), expected_names(settings)
    table = parse_table(head + added, name, settings.encoding, None, expected)
    table = replace(table, lines=table.lines + (index.line_count - head.count(b"\n")))
    shown: dict[str, Any] = {"time_columns": index.time_columns, "date_order": index.date_order}
    earlier = EarlierRows([*index.amounts.values()], index.stamps_mark_ends)
    return parse_rows(table, settings.model_copy(update=shown), added[-1:].isdigit(), earlier)


def _is_like_before(parsed: ParsedRows, index: _Index) -> bool:
    """Say whether new rows are sound, and show nothing of the file that the old ones did not."""
    parser, table = parsed.parser, parsed.table
    if not (
        _layout(parsed) == index.layout
        and parser.is_sound
        and not parsed.mixed
        and table.lines[0] > index.line_count
        and parser.stamps_mark_ends() == index.stamps_mark_ends
        and _stamp_shapes(parser) <= set(index.stamp_shapes)
        and _amount_shapes(parser).keys() <= index.amounts.keys()
    ):
        return False
    if not parser.other_names():
        return True
    # A second gauge would show in a label, or in times that do not follow on.
    written_s = parser.stamps.written_s[parser.times.codes]
    return bool((np.diff(written_s, prepend=index.last_written_s) > 0).all()) and all(
        table.column(name).distinct == [label] for name, label in index.labels.items()
    )


def _layout(parsed: ParsedRows) -> list[Any]:
    table, parser = parsed.table, parsed.parser
    names = [table.header, table.titles, table.units, parser.time_names, parser.rain_name]
    return [table.separator, *names, parser.unit_um]


def _stamp_shapes(parser: RowParser) -> set[str]:
    """The forms of the stamps, such as "00/00/0000 0:00"."""
    return set("\n".join(parser.times.distinct).translate(_AS_ZEROS).split("\n"))


def _amount_shapes(parser: RowParser) -> dict[str, str]:
    """One amount of each form. A leading zero is a part of it, as 0,125 is never 125."""
    settings = parser.settings
    codes = {code.casefold() for code in (*settings.missing, *settings.dry)}
    cells = (cell for cell in parser.rain.distinct if cell.casefold() not in codes)
    return {re.sub(r"(?<=[\d.,])\d|[1-9]", "1", cell): cell for cell in cells}


def _checksum(readings: Readings | None, count: int) -> int:
    return 0 if readings is None else zlib.crc32(readings[:count].view(np.uint8).data)


def _packed(rows: Rows) -> bytes:
    """Write rows, with lines and times as differences, in the fewest bytes that lose nothing."""
    firsts, parts = [], []
    for values in (rows.lines, rows.written_s, rows.offset_s):
        steps = np.diff(values, prepend=values[0])
        firsts.append(int(values[0]))
        parts.append(steps.astype(np.min_scalar_type(-1 - int(abs(steps).max()))))
    short = rows.rain_um.astype(np.float32)
    parts.append(short if np.array_equal(short, rows.rain_um, equal_nan=True) else rows.rain_um)
    head = json.dumps([rows.lines.size, firsts, [part.dtype.str for part in parts]])
    return b"".join([f"{head}\n".encode(), *(part.tobytes() for part in parts)])


def _unpacked(packed: bytes, timed: bool) -> Rows:
    stream = io.BytesIO(packed)
    count, firsts, types = json.loads(stream.readline())
    *steps, rain_um = (np.frombuffer(stream.read(count * np.dtype(t).itemsize), t) for t in types)
    lines, written_s, offset_s = (
        first + part.cumsum(dtype=np.int64) for first, part in zip(firsts, steps, strict=True)
    )
    return Rows(lines.astype(np.int32), written_s, offset_s, rain_um.astype(float), None, timed)


def _joined(old: Rows, new: Rows | None) -> Rows:
    if new is None:
        return old
    parts = ("lines", "written_s", "offset_s", "rain_um")
    joined = {part: np.concatenate((getattr(old, part), getattr(new, part))) for part in parts}
    return Rows(**joined, days=None, timed=old.timed or new.timed)
