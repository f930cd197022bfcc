"""Find the rows of a table in JSON, however deeply a service has nested them.

Rows are the items of a list, the members of an object that is keyed by times or numbers, or lists
that run beside a list of times. Each row also has the fields of whatever encloses it, such as its
station. A field's path is its keys joined with dots, as in "features.properties.time".
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from warnd.core.errors import InputError
from warnd.ingest.tables.cells import Column, key, quoted
from warnd.ingest.tables.dates import looks_like_date
from warnd.ingest.tables.header import Expected

MAX_JSON_BYTES = 64 * 2**20
MAX_JSON_CELLS = 50_000_000
_SPACE = re.compile(r"\s*")
_TIME = re.compile(r"1\d{9}(\d{3})?|\d\d?:\d\d(:\d\d)?")  # Unix time, or a time of day
_ROW_KEY = re.compile(r"\d{4}")
_TOP = "top"  # the path of the outermost list or object


class JsonColumns(NamedTuple):
    """The fields of a JSON list, as columns of text."""

    paths: dict[str, str]  # by each column's name, which is as much of its path's end as is needed
    columns: list[Column]


class _Row(NamedTuple):
    path: str  # of its list
    fields: dict[str, str]
    outer: "_Row | None"


def read_json(text: str, name: str, expected: Expected, rows_at: str | None) -> JsonColumns:
    """Read the list at `rows_at`, or else the one list that has the `expected` names."""
    if len(text) > MAX_JSON_BYTES:
        cause = f"holds more than the limit of {MAX_JSON_BYTES >> 20} MiB of JSON"
        raise InputError(name, cause, "Split it, or ask for a shorter period.")
    lists = _Lists()
    try:
        lists.add_items(list(_documents(text)), _TOP, None)
    except json.JSONDecodeError as error:
        cure = "If it was cut short, copy it again."
        raise InputError(f"{name}, line {error.lineno}", f"not JSON: {error.msg}", cure) from None
    except RecursionError:
        raise InputError(name, "its JSON is too deeply nested", "Check what writes it.") from None
    rows = lists.named(rows_at, name) if rows_at else lists.likeliest(expected, name)
    return _columns(rows, name)


def _documents(text: str) -> Iterator[Any]:
    """Parse one document, or several in a row, such as pages. Numbers stay as they are written."""
    decoder, at = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str), 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        document, at = decoder.raw_decode(text, space.end())
        yield document


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict | list)


def _is_time(value: Any) -> bool:
    return isinstance(value, str) and bool(_TIME.fullmatch(value) or looks_like_date(value))


def _text(value: Any) -> str:
    return "" if value is None else str(value)


def _list_fields(path: str, values: list[Any]) -> dict[str, str]:
    """Make a field of a list of words, or one of each of a few numbers, as in [0.5, 0]."""
    if 1 < len(values) <= 4 and not any(re.search("[a-zA-Z]", _text(one)) for one in values):
        return {f"{path}.{place}": _text(one) for place, one in enumerate(values, 1)}
    return {path: "|".join(map(_text, values))}


def _within(path: str, name: str) -> str:
    return name if path == _TOP else f"{path}.{name}"


def _endings(path: str) -> list[str]:
    """List the ways to name a path, shortest first: "time", "properties.time" and so on."""
    parts = path.split(".")
    starts = (at for at in reversed(range(len(parts))) if not (at and parts[at].isdigit()))
    return [".".join(parts[at:]) for at in starts]


class _Lists:
    """The rows of every list in a document, by the list's path."""

    def __init__(self) -> None:
        self.rows: dict[str, list[_Row]] = defaultdict(list)
        self.empty: set[str] = set()

    def add_items(self, items: list[Any], path: str, outer: _Row | None) -> None:
        if not items:
            self.empty.add(path)
        for item in items:
            if isinstance(item, list) and (not item or _is_nested(item[0])):
                self.add_items(item, path, outer)
            elif isinstance(item, list):  # bare values, which are named by their places
                self._add_row({f"item{n}": one for n, one in enumerate(item, 1)}, path, outer)
            elif isinstance(item, dict):
                self._add_row(item, path, outer)

    def _add_row(self, members: dict[str, Any], path: str, outer: _Row | None) -> None:
        self.rows[path].append(row := _Row(path, {}, outer))
        self._add_fields(members, path, row)

    def _add_fields(self, members: dict[str, Any], path: str, row: _Row) -> None:
        if members and all(map(_ROW_KEY.match, members)):
            for name, value in members.items():
                fields = value if isinstance(value, dict) else {"value": value}
                self._add_row({"key": name} | fields, _within(path, "*"), row)
            return
        prefix, beside = _within(path, ""), {}
        for name, value in members.items():
            if isinstance(value, str):
                row.fields[prefix + name] = value
            elif isinstance(value, dict):
                self._add_fields(value, prefix + name, row)
            elif not isinstance(value, list):
                row.fields[prefix + name] = _text(value)
            elif not value or any(map(_is_nested, value)):
                self.add_items(value, prefix + name, row)
            else:
                beside[prefix + name] = value
        if beside:
            self._add_lists(beside, row)

    def _add_lists(self, beside: dict[str, list[Any]], row: _Row) -> None:
        """Make rows of the lists that run beside a list of times, and fields of any others."""
        times = next((own for own, values in beside.items() if _is_time(values[0])), "")
        series = {
            own: beside[own] for own in beside if len(beside[own]) == len(beside.get(times, ()))
        }
        for own in (own for own in beside if own not in series):
            row.fields.update(_list_fields(own, beside[own]))
        for values in zip(*series.values(), strict=True):
            fields = dict(zip(series, map(_text, values), strict=True))
            self.rows[times].append(_Row(times, fields, row))

    def named(self, rows_at: str, name: str) -> list[_Row]:
        """Give the rows of the list at this path."""
        if rows_at in self.rows:
            return self.rows[rows_at]
        if any(f"{rows_at}.".startswith(_within(path, "")) for path in self.empty):
            return []
        raise InputError(name, f"there is no list at {quoted(rows_at)}", _cure(list(self.rows)))

    def likeliest(self, expected: Expected, name: str) -> list[_Row]:
        """Give the rows of the innermost list that has times and expected names."""

        def known(row: _Row) -> int:
            return sum(any(expected(key(end)) for end in _endings(own)) for own in row.fields)

        firsts = {path: rows[0] for path, rows in self.rows.items()}
        likely = {path: row for path, row in firsts.items() if known(row) or _has_time(row)}
        for path, row in list(likely.items()):
            for outer in _outward(row.outer):
                count = len(self.rows[outer.path])
                is_rival = count > 1 and _has_time(outer) and _has_time(row)
                if count <= len(self.rows[path]) and not is_rival:
                    likely.pop(outer.path, None)
        merits = {
            path: (min(known(row), 2), any(map(_has_time, _outward(row))), len(self.rows[path]) > 1)
            for path, row in (likely or firsts).items()
        }
        most = max(merits.values(), default=None)
        best = [path for path in merits if merits[path] == most]
        if not best or (self.empty and most and most[0] < 2 and not most[2]):
            return []  # a reply with no readings, but only its heading
        if len(best) > 1:
            raise InputError(name, "several of its lists could hold the rows", _cure(best))
        return self.rows[best[0]]


def _cure(paths: list[str]) -> str:
    return f"Set rows_at to one of {', '.join(map(quoted, paths[:12]))}."


def _has_time(row: _Row) -> bool:
    return any(map(_is_time, row.fields.values()))


def _outward(row: _Row | None) -> Iterator[_Row]:
    while row:
        yield row
        row = row.outer


def _columns(rows: list[_Row], name: str) -> JsonColumns:
    """Make a column of each field of the rows, and then of each that encloses them."""
    paths, columns, count = dict[str, str](), list[Column](), len(rows)
    is_dated, is_outer = bool(rows) and _has_time(rows[0]), False
    while rows:
        fields = list(dict.fromkeys(own for row in rows for own in row.fields))
        if count * (len(columns) + len(fields)) > MAX_JSON_CELLS:
            cause = f"has more than the limit of {MAX_JSON_CELLS:,} cells of JSON"
            raise InputError(name, cause, "Split it, or ask for a shorter period.")
        uses = Counter(end for own in fields for end in _endings(own))
        for own in fields:
            column = Column.of([row.fields.get(own, "") for row in rows]).trimmed()
            # When a reply was made must never pass for the time of its rows.
            if not (is_outer and is_dated and _is_time(column.distinct[0])):
                free = (end for end in _endings(own) if uses[end] == 1 and end not in paths)
                paths[next(free, own if own not in paths else f"{_TOP}.{own}")] = own
                columns.append(column)
        rows, is_outer = [row.outer for row in rows if row.outer], True
    return JsonColumns(paths, columns)
