"""Put a date that is split over several columns back together."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from warnd.core.times import date_of
from warnd.ingest.tables.cells import NO_VALUE, Column, key, plain
from warnd.ingest.tables.dates import SPREADSHEET_EPOCH_DAYS
from warnd.ingest.tables.table import Table

PARTS = {
    "year": re.compile("year|yr|yyyy|ano|anno|annee|jahr|tahun"),
    "month": re.compile("month|mon?|mes|mese|mois|monat|bulan"),
    "day": re.compile("day|dd|dy|dia|giorno|jour|tag|hari"),
    "day of year": re.compile("doy|dayofyear|julianday|jday"),
    "hour": re.compile(
        "(time|hour|hr|hh|hhmm|hora|ora|heure|uhrzeit|zeit|stunde|masa|jam)"
        r"(ofday|local|lst|hhmm|hhmmss|ending|(utc|gmt)\d*)?"
    ),
    "minute": re.compile("minute|min|minuto"),
}


def find_part(table: Table, part: str) -> str | None:
    """Find the column that holds one of the `PARTS` of a date, such as "year"."""
    return next((name for name in table.header if PARTS[part].fullmatch(key(name))), None)


def split_date(table: Table) -> list[str]:
    """Find the columns of the year, month and day, or of the year and its day, if any."""
    for parts in (("year", "month", "day"), ("year", "day of year")):
        names = [name for part in parts if (name := find_part(table, part))]
        if len(names) == len(parts):
            return names
    return []


def whole(cell: str) -> str:
    """Drop the ".0" that a spreadsheet adds to a whole number."""
    return cell.removesuffix(".0")


def stamp_column(table: Table, names: list[str]) -> Column:
    """Join the named columns into one column of stamps.

    They are a date, or a year, month and day; then perhaps a time, or an hour and a minute.
    """
    columns = [table.column(name) for name in names]
    if len(columns) == 1:
        return columns[0]
    if sorted(names[:3]) == sorted(ordered := split_date(table)):
        columns[:3] = map(table.column, ordered)
    dates, *rest = columns
    if names[1] == find_part(table, "day of year"):
        dates = dates.rewritten(whole).joined("-", rest.pop(0).rewritten(whole))
        dates = dates.rewritten(_date_from_day_of_year)
    elif len(rest) >= 2 and _holds_years(dates):
        month, day, *rest = (column.rewritten(whole) for column in rest)
        dates = dates.rewritten(whole).joined("-", month).joined("-", day)
    if not rest:
        return dates
    return dates.rewritten(_date_alone).joined(" ", clock_column(rest)).trimmed()


def _holds_years(column: Column) -> bool:
    return 2 * sum(len(whole(cell)) <= 4 for cell in column.distinct) > len(column.distinct)


def _date_from_day_of_year(cell: str) -> str:
    with suppress(ValueError):
        day = datetime.strptime(cell, "%Y-%j").replace(tzinfo=UTC).date()
        return day.isoformat() if cell.startswith(str(day.year)) else cell
    return cell


def _date_alone(cell: str) -> str:
    """Reduce a cell to its date.

    A spreadsheet may write a date as its count of days, or add a midnight to it.
    """
    if re.fullmatch(r"[1-6]\d{4}", whole(cell)):
        return date_of(int(whole(cell)) - SPREADSHEET_EPOCH_DAYS).isoformat()
    return re.sub("[ T]00:00(:00)?$", "", cell)


def clock_column(columns: list[Column]) -> Column:
    """Join an hour and a minute, or tidy a time of day, into one column such as "14:30"."""
    clocks, *finer = (column.rewritten(whole) for column in columns)
    for column in finer:
        clocks = clocks.joined(":", column.rewritten(lambda cell: cell.zfill(2)))
    as_hhmm = any(re.fullmatch(r"\d{3,4}", cell) for cell in clocks.distinct)

    def clock(cell: str) -> str:
        if NO_VALUE.fullmatch(cell):
            return ""
        if cell.isdecimal():
            return cell.zfill(4) if as_hhmm else f"{cell:0>2}:00"
        if re.fullmatch(r"0[.,](\d|\d{3,20})", cell):  # a spreadsheet's fraction of a day
            return "{:02}:{:02}".format(*divmod(round(float(cell.replace(",", ".")) * 1440), 60))
        return re.sub(r"^\d{4}-\d\d-\d\d[ T]", "", plain(cell))

    return clocks.rewritten(clock)
