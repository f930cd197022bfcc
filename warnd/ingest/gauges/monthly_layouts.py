"""Layouts with a month to a row, or a month to a column, turned into a day to a row."""

import calendar
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from warnd.config.gauge_format import GaugeFormat
from warnd.core.errors import InputError
from warnd.ingest.gauges import columns as gauge_columns
from warnd.ingest.tables.cells import Column, key, quoted
from warnd.ingest.tables.date_columns import find_part, whole
from warnd.ingest.tables.dates import full_year, looks_like_date, month_number, parse_stamps
from warnd.ingest.tables.table import Table

Month = tuple[int, int]
Cell = tuple[int, Month | None, str, str]  # its row, month, day and text

_GHCN_LINE = re.compile(rb"[A-Z]{2}\w{9}\d{6}[A-Z][\w*]{3}[ \d-]{4}\d")
_MONTH_NAME = re.compile(r"([^\W\d_]{3,9})\.?(?:[-/ ]?(\d\d|\d{4}))?")


def one_day_a_row(table: Table, settings: GaugeFormat) -> tuple[Table, GaugeFormat]:
    """Reshape a monthly layout, and give the settings by which to read the result.

    Any other layout comes back as it is.
    """
    if len(table.header) > 28 and (days := _day_columns(table, settings)):
        label, cells = days[1], _from_month_rows(table, settings, days)
    elif not settings.rain_column and (months := _month_columns(table)):
        label, cells = "", _from_month_columns(table, months)
    else:
        return table, settings
    rain = f"rain ({unit})" if (unit := gauge_columns.unit_in(label)) else "rain"
    gauge = gauge_columns.gauge_column(table, settings)
    settled = {"time_columns": ("date",), "rain_column": rain, "gauge_column": gauge and "gauge"}
    return _long_table(table, cells, rain, gauge), settings.model_copy(update=settled)


def _long_table(table: Table, cells: Iterable[Cell], rain: str, gauge: str | None) -> Table:
    rows, dates, texts = [], [], []
    for row, month, day, text in cells:
        exists = month and day.isdecimal() and int(day[:3]) <= calendar.monthrange(*month)[1]
        # Rain on 30 February stays, to be noted as a date that cannot be read.
        if exists or re.match(r"[0.,]*[1-9]", text):
            rows.append(row)
            dates.append(f"{month[0]}-{month[1]:02}-{day:0>2}" if month else f"day {day}")
            texts.append(text)
    columns = {"date": Column.of(dates), rain: Column.of(texts)}
    if gauge:
        columns["gauge"] = table.column(gauge).take(np.array(rows, int))
    return replace(table, header=[*columns], columns=[*columns.values()], lines=table.lines[rows])


def _day_columns(table: Table, settings: GaugeFormat) -> dict[int, str]:
    """A run of columns such as Chuva01 to Chuva31; of several, the bare or the rainy one."""
    runs: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for name in table.header:
        if found := re.fullmatch(r"(\D*)(\d\d?)(\D*)", key(name)):
            runs[found[1], found[3]][int(found[2])] = name
    full = {stem: run for stem, run in runs.items() if set(run) == set(range(1, 32))}
    wanted = key(settings.rain_column or "").rstrip("0123456789")
    stems = [stem for stem in full if stem[0].startswith(wanted)]
    stems = [stem for stem in stems if not stem[1]] or stems
    stems = [s for s in stems if not re.search("flag|status|qual", "".join(s))] or stems
    if len(stems) > 1:
        choices = " or ".join(quoted("".join(stem)) for stem in stems)
        cure = "Set rain_column to the beginning of the right ones."
        raise InputError(table.name, f"the days' rain could be in {choices}", cure)
    return full[stems[0]] if stems else {}


def _from_month_rows(table: Table, settings: GaugeFormat, days: dict[int, str]) -> Iterator[Cell]:
    columns = {str(day): table.texts(name) for day, name in sorted(days.items())}
    for row, month in enumerate(_months_of_rows(table, settings)):
        yield from ((row, month, day, texts[row]) for day, texts in columns.items())


def _months_of_rows(table: Table, settings: GaugeFormat) -> list[Month | None]:
    year, month = find_part(table, "year"), find_part(table, "month")
    if settings.time_columns or not month:
        names = gauge_columns.time_columns(table, settings)[:2]
    else:
        names = [year, month] if year else [month]
    parts = zip(*(map(whole, table.texts(name)) for name in names), strict=True)
    return [_month(" ".join(cells), _year_in_titles(table)) for cells in parts]


def _month_columns(table: Table) -> dict[int, str]:
    if not (find_part(table, "day") or table.header[0] == ""):
        return {}
    if any(map(looks_like_date, table.columns[0].distinct[:5])):
        return {}  # its rows have dates of their own, and "Out" is outdoors, not outubro
    months = {i: name for i, name in enumerate(table.header) if _month(name, 2000)}
    return months if len(months) > 1 or len(table.header) == 2 else {}


def _from_month_columns(table: Table, months: dict[int, str]) -> Iterator[Cell]:
    day_name = find_part(table, "day") or ""
    days = table.columns[table.header.index(day_name)].rewritten(whole).texts()
    year_name = find_part(table, "year")
    years = list(map(whole, table.texts(year_name))) if year_name else [""] * len(table)
    title_year = _year_in_titles(table)
    for index, name in months.items():
        month_in = {year: _month(f"{year} {name}".strip(), title_year) for year in set(years)}
        if not any(month_in.values()):
            cause = f"nothing gives the year of {quoted(name)}"
            raise InputError(table.name, cause, 'Add a "year" column, or write it as "Jan 2024".')
        for row, text in enumerate(table.columns[index].texts()):
            if days[row].isdecimal():
                yield row, month_in[years[row]], days[row], text


def _year_in_titles(table: Table) -> int | None:
    years = set(re.findall(r"\b(?:19|20)\d\d\b", " ".join(table.titles)))
    return int(years.pop()) if len(years) == 1 else None


def _month(text: str, year: int | None) -> Month | None:
    """Read a month from "fev-00", "2000 Feb", "2000-02", "02/2000", its first day or its name."""
    if found := _MONTH_NAME.fullmatch(text):
        text = f"{full_year(found[2]) if found[2] else year} {month_number(found[1])}"
    text = re.sub(r"^(\d\d?)[-/.](\d{4})$", r"\2 \1", text)
    if found := re.fullmatch(r"(\d{4})[-/. ]?(\w{1,9})", text):
        text = f"{found[1]}-{found[2]}-01"
    for order in ("dmy", "mdy"):
        stamps = parse_stamps([text], order)
        day = stamps.written_s.astype("datetime64[s]")[0].item()
        if stamps.readable[0] and day.day == 1 and not text.isdecimal():
            return day.year, day.month
    return None


def is_ghcn_daily(content: bytes) -> bool:
    """Tell whether a file begins as NOAA's GHCN-Daily .dly files do."""
    return _GHCN_LINE.match(content) is not None


def ghcn_daily(content: bytes, name: str, settings: GaugeFormat) -> tuple[Table, GaugeFormat]:
    """Read a GHCN-Daily file as a day to a row, and give the settings by which to read that.

    The file has a fixed-width line for each month and element, in tenths of a millimetre.
    """
    text = content.decode("ascii", "replace").split("\n")
    lines = [(n, line) for n, line in enumerate(text, 1) if line[17:21] == "PRCP"]
    stations = Column.of([line[:11] for _, line in lines])
    table = Table(name, ["gauge"], [stations], np.array([n for n, _ in lines], np.int32))
    months = [_month(line[11:17], None) for _, line in lines]
    cells = (
        (row, months[row], str(day), line[13 + 8 * day : 18 + 8 * day].strip())
        for row, (_, line) in enumerate(lines)
        for day in range(1, 32)
    )
    settled = {"time_columns": (), "rain_column": "PRCP", "unit": "0.1mm", "mm_per_tip": None}
    settled |= {"gauge_column": settings.gauge_column and "gauge"}
    return _long_table(table, cells, "PRCP", "gauge"), settings.model_copy(update=settled)
