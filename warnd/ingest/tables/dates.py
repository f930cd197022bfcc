"""Dates and times as people and loggers write them. The order of day and month is never guessed."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.core.times import day_number
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S
from warnd.ingest.tables.cells import Column, key, plain

NO_OFFSET = -DAY_S
FIRST_YEAR, LAST_YEAR = 1700, 2199

# How the months begin in English, Portuguese, Spanish, French, Italian, German and Malay.
_MONTH_STARTS = (
    "jan ene gen", "feb fev", "mar mac mrz", "apr abr avr", "may mai mag mei", "jun juin giu",
    "jul juil lug", "aug ago aou ogo agu", "sep set", "oct out ott okt", "nov",
    "dec dez dic dis des",
)  # fmt: skip
_MONTHS = {start: n for n, starts in enumerate(_MONTH_STARTS, 1) for start in starts.split()}
_ZONE = r"(?P<utc>z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<zone_h>[01]?\d):?(?P<zone_m>[0-5]\d)?)?"
_CLOCK = (
    r"(?P<h>\d\d?)(?:[:.h]?(?P<m>[0-5]\d)(?:[:.]?(?P<s>[0-5]\d)(?:[.,]\d+)?)?)? ?"
    r"(?:h|hrs|(?P<half>[ap])\.?m\.?)? ?"
)
_WORD = r"[^\W\d_]{3,10}"
_GAP = r"(?: de |[-/., 年月]{1,2})"
_STAMP = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?:(?P<a>\d{{1,4}}|{_WORD})(?:st|nd|rd|th)?(?P<gap>{_GAP})"
    rf"(?P<b>\d\d?|{_WORD})(?:st|nd|rd|th)?{_GAP}(?P<c>\d{{4}}|\d\d?)日?"
    r"|(?P<compact>(?:1[89]|2[01])\d\d[01]\d[0-3]\d))"
    rf"(?:(?:[t_]|,? +|(?(compact)|(?!))){_CLOCK}{_ZONE})?"
)
_HEADER_ZONE = re.compile(rf"(?<![a-z])(?=utc|gmt){_ZONE}(?![a-z])")
_ISO = re.compile(r"(?:(?:1[7-9]|2[01])\d\d-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?\n)*+", re.ASCII)
_ISO_ZONE = re.compile(r"(?:(?P<utc>Z)|(?P<sign>[+-])(?P<zone_h>[01]\d):(?P<zone_m>[0-5]\d))\Z")
SPREADSHEET_EPOCH_DAYS = 25_569


class Stamps(NamedTuple):
    """The dates and times that were read from some cells, one for each cell."""

    written_s: NDArray[np.int64]  # what the clock showed, in seconds from 1970
    offset_s: NDArray[np.int64]  # ahead of UTC, or NO_OFFSET
    timed: NDArray[np.bool_]  # has a time of day
    readable: NDArray[np.bool_]
    order: str | None = None  # of day and month, if it was given or the cells prove it

    def take(self, cells: NDArray[np.int32]) -> "Stamps":
        """Give the stamps of these cells."""
        return Stamps._make(part[cells] if isinstance(part, np.ndarray) else part for part in self)


class AmbiguousOrder(Exception):
    """Raised when nothing shows whether the day or the month comes first.

    `args[0]` is the index of a cell that can be read both ways.
    """


def month_number(word: str) -> int:
    """Give the number of a month's name, from 1 to 12, or 0 if the word is not one."""
    word = key(word)
    return _MONTHS.get(word[:4], _MONTHS.get(word[:3], 0)) if word.isalpha() else 0


def full_year(digits: str) -> int:
    """Read a year. One of two digits is the latest that is not beyond next year."""
    if len(digits) > 2:
        return int(digits)
    next_year = datetime.now(UTC).year + 1
    return next_year - (next_year - int(digits)) % 100


def looks_like_date(cell: str) -> bool:
    """Tell whether a cell is a date, with either the day or the month first."""
    match = _match(cell)
    return bool(match and (_day(match, "dmy") is not None or _day(match, "mdy") is not None))


def offset_in_header(name: str) -> int:
    """Give the seconds ahead of UTC in a name like "Date Time, GMT-06:00", or NO_OFFSET."""
    found = _HEADER_ZONE.search(plain(name).lower())
    return _offset_s(found) if found else NO_OFFSET


def parse_stamps(cells: list[str], order: str | None = None) -> Stamps:
    """Read a column of dates and times.

    `order` is "dmy", "mdy" or "ymd". Without it, the cells must show it.
    """
    with suppress(ValueError):
        return _iso_stamps(cells)
    matches = list(map(_match, cells))
    order, proven = (order, True) if order else _order_shown(matches)
    parsed = [_stamp(m, order) or _counted_stamp(c) for c, m in zip(cells, matches, strict=True)]
    fields = np.array([p or (0, NO_OFFSET, False) for p in parsed], np.int64).reshape(-1, 3).T
    readable = np.array(list(map(bool, parsed)), bool)
    return Stamps(fields[0], fields[1], fields[2] > 0, readable, order if proven else None)


def _iso_stamps(cells: list[str]) -> Stamps:
    """Parse cells that are all in ISO 8601, the common case, at numpy's speed."""
    bare, offsets_s = _without_iso_zones(cells)
    text = "\n".join(bare) + "\n"
    if not _ISO.fullmatch(text) or text.count("\n") != len(cells):
        raise ValueError("not all ISO 8601")
    return Stamps(
        np.array(bare, "datetime64[s]").view(np.int64),
        offsets_s,
        np.fromiter(map(len, bare), int, len(bare)) > len("2024-01-31"),
        np.ones(len(cells), bool),
    )


def _without_iso_zones(cells: list[str]) -> tuple[list[str], NDArray[np.int64]]:
    """Take off each cell's "Z" or "+01:00", if the first has one, and give the offsets."""
    if not (cells and (first := _ISO_ZONE.search(cells[0]))):
        return cells, np.full(len(cells), NO_OFFSET)
    size = len(first[0])
    bare, zones = [cell[:-size] for cell in cells], Column.of([cell[-size:] for cell in cells])
    found = [zone for zone in map(_ISO_ZONE.fullmatch, zones.distinct) if zone]
    only_a_date = first["sign"] and min(map(len, bare)) <= len("2024-01-31")
    if len(found) < len(zones.distinct) or only_a_date:
        raise ValueError("not all with a time and a zone")
    return bare, np.array(list(map(_offset_s, found)))[zones.codes]


def _match(cell: str) -> re.Match[str] | None:
    return _STAMP.fullmatch(plain(cell).lower().strip()) if len(cell) < 64 else None


def _order_shown(matches: list[re.Match[str] | None]) -> tuple[str, bool]:
    """The order in which most dates exist, and whether fewer do in every other."""
    open_to_doubt = {
        m.group("a", "b", "c"): m
        for m in matches
        if m and m["a"] and len(m["a"]) <= 2 and m["b"].isdigit()
    }.values()
    orders = ["dmy", "mdy"]
    if any(m["gap"] == "-" and len(m["c"]) <= 2 for m in open_to_doubt):
        orders.append("ymd")
    days = {order: [_day(m, order) for m in open_to_doubt] for order in orders}
    best, *others = sorted(orders, key=lambda order: days[order].count(None))
    for other in others:
        if days[other].count(None) == days[best].count(None):
            for match, one, another in zip(open_to_doubt, days[best], days[other], strict=True):
                if one != another:
                    raise AmbiguousOrder(matches.index(match))
    return best, days[best].count(None) < days[others[0]].count(None)


def _day(match: re.Match[str], order: str) -> int | None:
    """Days from 1970, or None if there is no such date."""
    a, b, c = match.group("a", "b", "c")
    if digits := match["compact"]:
        year, month, day = digits[:4], digits[4:6], digits[6:]
    elif a.isdigit() and (len(a) == 4 or (order == "ymd" and len(c) <= 2)):
        year, month, day = a, b, c
    elif not a.isdigit() or (order == "mdy" and b.isdigit()):
        month, day, year = a, b, c
    else:
        day, month, year = a, b, c
    with suppress(ValueError):
        number = int(month) if month.isdigit() else month_number(month)
        found = date(full_year(year), number, int(day))
        if len(year) > 1 and FIRST_YEAR <= found.year <= LAST_YEAR:
            return day_number(found)
    return None


def _stamp(match: re.Match[str] | None, order: str) -> tuple[int, int, bool] | None:
    if match is None or (day := _day(match, order)) is None:
        return None
    hour = int(match["h"] or 0)
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * (match["half"] == "p")
    clock_s = hour * HOUR_S + int(match["m"] or 0) * MINUTE_S + int(match["s"] or 0)
    return None if clock_s > DAY_S else (day * DAY_S + clock_s, _offset_s(match), bool(match["h"]))


def _offset_s(match: re.Match[str]) -> int:
    if not match["sign"]:
        return 0 if match["utc"] else NO_OFFSET
    size_s = int(match["zone_h"]) * HOUR_S + int(match["zone_m"] or 0) * MINUTE_S
    return -size_s if match["sign"] == "-" else size_s


def _counted_stamp(cell: str) -> tuple[int, int, bool] | None:
    """A spreadsheet's count of days, or Unix time in seconds or milliseconds."""
    if re.fullmatch(r"[1-6]\d{4}([.,]\d{1,20})?", cell):
        written_s = round((float(cell.replace(",", ".")) - SPREADSHEET_EPOCH_DAYS) * DAY_S)
        return written_s, NO_OFFSET, written_s % DAY_S > 0
    if found := re.fullmatch(r"([6-9]\d{8}|[1-3]\d{9})(\d{3}|\.\d+)?", cell):
        return int(found[1]), 0, True
    return None
