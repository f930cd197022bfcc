"""Which columns of a gauge table hold what, and in which unit. A doubt is an error."""

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache

from warnd.config.gauge_format import UM_PER_UNIT, UNIT_SPELLINGS, GaugeFormat
from warnd.core.errors import InputError
from warnd.core.units import UM_PER_MM
from warnd.ingest.tables.cells import key, plain, quoted
from warnd.ingest.tables.date_columns import PARTS, find_part, split_date
from warnd.ingest.tables.dates import looks_like_date
from warnd.ingest.tables.header import Expected
from warnd.ingest.tables.table import Table

_DATE = re.compile(r"date.*|timestamp.*|data|datahora|fecha.*|datum|tarikh|tanggal|日付|日期")
_RAIN = re.compile(
    r".*(rain|precip|prcp|chuva|lluvia|pluie|pioggia|hujan|niederschlag|雨|降水).*"
    r"|(rr|ppt|p)?mm|rr|ppt"
)
_NOT_AN_AMOUNT = re.compile(
    r"flag|status|qualit|attribut|period|rate(?!d)|intensi|duration|gaugeid|gauge$|mm(per)?hr?$"
    r"|terrain|^(d|g|s?t)rain"
)
_TIPS = re.compile("tip|event|count|pulse")
_GAUGE = re.compile(r"(rain)?(gauge|gage|station|site|estacao|estacion)(id|name|no|code|codigo)?")
_DAYS = re.compile(r"period.*days|days(accumulated|covered)?|(n|numberof|accumulated)days")


def expected_names(settings: GaugeFormat) -> Expected:
    """Make the test for the names that a gauge table's header is likely to hold."""
    given = {key(name) for name in (*settings.time_columns, settings.rain_column or "")}
    return lambda name: name in given or _is_usual_name(name)


@lru_cache(maxsize=4096)
def _is_usual_name(name: str) -> bool:
    if name == "datalogger" or len(name) > 60:
        return False
    return any(pattern.fullmatch(name) for pattern in (_DATE, _RAIN, _GAUGE, *PARTS.values()))


def with_distinct_names(table: Table) -> Table:
    """Number the columns that share a name, as in "Rain #1" and "Rain #2", so one can be named."""
    counts, seen, header = Counter(map(str.casefold, table.header)), Counter[str](), []
    for name in table.header:
        seen[alike := name.casefold()] += 1
        header.append(f"{name} #{seen[alike]}".strip() if counts[alike] > 1 else name)
    return replace(table, header=header)


def named(table: Table, setting: str, name: str) -> str:
    """Find the column that a setting names, in full or by a beginning that no other shares."""
    if found := table.find(name):
        return found
    begun = [own for own in table.header if key(name) and key(own).startswith(key(name))]
    if len(begun) > 1:
        cause = f"{quoted(name)} could be {' or '.join(map(quoted, begun[:6]))}"
        raise InputError(table.name, cause, f'Name one in full, as in {setting} = "{begun[0]}".')
    if not begun:
        cause = f"there is no column {quoted(name)}"
        raise InputError(table.name, cause, f"Mend {setting}. {table.list_columns()}")
    return begun[0]


def _matching(table: Table, pattern: re.Pattern[str]) -> list[str]:
    return [name for name in table.header if pattern.fullmatch(key(name))]


def _the_one(table: Table, found: list[str], what: str, setting: str) -> str:
    if len(found) == 1:
        return found[0]
    wide = ' If each column is a gauge, set gauge_column = "*".' * (what == "rain")
    if found:
        cause = f"the {what} could be in {' or '.join(map(quoted, found[:6]))}"
        cure = f'Name the right one, as in {setting} = "{found[0]}".{wide}'
        raise InputError(table.name, cause, cure)
    cause = f"no column is plainly the {what}"
    raise InputError(table.name, cause, f"Set {setting}. {table.list_columns()}{wide}")


def time_columns(table: Table, settings: GaugeFormat) -> list[str]:
    """Find the columns that together give each row's date and time."""
    if settings.time_columns:
        # `--set` splits at commas, even those within one name.
        whole = table.find(",".join(settings.time_columns))
        return (
            [whole] if whole else [named(table, "time_columns", n) for n in settings.time_columns]
        )
    dated = [
        name
        for name, column in zip(table.header, table.columns, strict=True)
        if any(map(looks_like_date, column.distinct[:5]))
    ]
    by_name = _matching(table, _DATE)
    names = [] if set(dated) & set(by_name) else split_date(table)
    clock = find_part(table, "hour")
    if not names:
        likely = [name for name in dated if name in by_name] or dated or by_name
        names = [_the_one(table, likely or ([clock] if clock else []), "date", "time_columns")]
    if clock is None or clock in names:
        return names
    if len(names) == 1 and any(map(_has_time_of_day, table.column(names[0]).distinct[:5])):
        return names
    minute = find_part(table, "minute")
    return [*names, clock, minute] if minute else [*names, clock]


def _has_time_of_day(cell: str) -> bool:
    return ":" in cell and not re.search("[ T]00:00(:00)?$", cell)


def rain_column(table: Table, settings: GaugeFormat, times: list[str]) -> str | None:
    """Find the column of rain, or return None for a log whose every row is one tip."""
    if settings.rain_column:
        return named(table, "rain_column", settings.rain_column)
    if found := table.find("rain_mm"):
        return found
    taken = {*times, *_matching(table, _GAUGE), table.find(settings.gauge_column or "")}
    others = [name for name in table.header if name not in taken]
    amounts = [name for name in others if not _NOT_AN_AMOUNT.search(key(name))]
    likely = [name for name in amounts if _RAIN.fullmatch(key(name))]
    if settings.mm_per_tip:
        likely = [name for name in amounts if _TIPS.search(key(name))] or likely
        if not others and settings.kind == "events":
            return None
    only = amounts if len(others) == 1 and (settings.unit or settings.mm_per_tip) else []
    return _the_one(table, likely or only, "rain", "rain_column")


def gauge_column(table: Table, settings: GaugeFormat) -> str | None:
    """Find the column that names each row's gauge, or return None if there is one gauge."""
    if settings.gauge_column:
        return named(table, "gauge_column", settings.gauge_column)
    for name in _matching(table, _GAUGE) if settings.gauge_column is None else ():
        column = table.column(name)
        if len(ids := set(map(str.casefold, filter(None, column.distinct)))) > 1:
            cause = f"{quoted(name)} names {len(ids)} gauges"
            raise InputError(table.name, cause, f'Set gauge_column = "{name}".')
    return None


def days_column(table: Table, settings: GaugeFormat) -> str | None:
    """Find the column that says how many days each amount covers, if there is one."""
    if settings.days_column:
        return named(table, "days_column", settings.days_column)
    found = _matching(table, _DAYS)
    if settings.total_column or key(settings.rain_column or "") == "mdpr":
        return table.find("DAPR") or _the_one(table, found, "count of days", "days_column")
    return found[0] if found else None


@lru_cache(maxsize=1024)
def unit_in(label: str) -> str | None:
    """Give the one unit that a name such as "Rain_mm_Tot" or "Precip (0.1 mm)" states, if any."""
    words = re.sub("(?<=[a-z])(?=[A-Z])", " ", plain(label)).lower()
    words = re.sub(r"(0[.,]1|1/10|tenths)[ _]*(of[ _])?(a )?mm", " tenths ", words)
    words = re.sub(r"(0[.,]01|1/100|hundredths)[ _]*(of[ _])?(an )?in\w*", " hundredths ", words)
    words = re.sub(
        r"in(?=[ _]+(?!tot|sum)[\w(]|\d)|(?<=rain)(?=mm)|(?<=rainfall)(?=mm)", " ", words
    )
    found = set(re.findall("[a-z]+", words))
    units = [unit for unit, spellings in UNIT_SPELLINGS.items() if found & set(spellings)]
    return units[0] if len(units) == 1 else None


def unit_in_titles(table: Table) -> str | None:
    """Give the one unit of rain that the lines above the header state, if any."""
    about_rain = (t for t in table.titles if key(t).startswith("unit") or _RAIN.fullmatch(key(t)))
    units = set(map(unit_in, about_rain)) - {None}
    return units.pop() if len(units) == 1 else None


def um_per_unit(table: Table, settings: GaugeFormat, rain: str, unit_in_cells: str | None) -> float:
    """Give the micrometres that a 1 in the column of rain stands for."""
    stated = unit_in(rain) or unit_in(table.units.get(rain, "")) or unit_in_cells
    if settings.mm_per_tip and settings.unit in (None, "mm") and not stated:
        return settings.mm_per_tip * UM_PER_MM
    if settings.mm_per_tip:
        unit = settings.unit or stated
        cause = f"{quoted(rain)} is in {unit}, but mm_per_tip makes it a count of tips"
        raise InputError(table.name, cause, "Remove mm_per_tip, or else unit.")
    if (unit := settings.unit or stated or unit_in_titles(table)) is None:
        cure = 'Set unit to "mm", "in", "cm" or "0.1mm" or, for a count of tips, set mm_per_tip.'
        raise InputError(table.name, f"the unit of {quoted(rain)} is not stated", cure)
    return UM_PER_UNIT[unit]
