"""Tables that hold several gauges: one to a column, or mixed in the rows with no word of it."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np
from numpy.typing import NDArray

from warnd.config.gauge_format import GaugeFormat
from warnd.core.errors import InputError
from warnd.ingest.gauges import columns, steps
from warnd.ingest.tables.cells import Column, key, quoted
from warnd.ingest.tables.clocks import Seconds
from warnd.ingest.tables.date_columns import PARTS
from warnd.ingest.tables.table import Table

_NUMERIC = re.compile(r"[-+]?[.,]?\d")
_LABEL = "(id|no|nr|number|name|nome?|nombre|code?|codigo|codice|reference)"
_STATION = "(gauge|gage|stations?|stn|site|estacao|estacion|stazione|posto|stasiun|pluviometro)"
_NAMES_GAUGES = re.compile(f"{_LABEL}?(de|da)?{_STATION}{_LABEL}?")
_MAY_NAME_GAUGES = re.compile(
    f"{_LABEL}.*|.*{_LABEL}|.*({_STATION}|sensor|device|logger|locat|place).*|lat(itude?)?"
)


def one_gauge_a_row(table: Table, settings: GaugeFormat) -> tuple[Table, GaugeFormat]:
    """Stack the columns that a `gauge_column` such as "*" matches, and say how to read the result.

    Any other table comes back as it is.
    """
    pattern = (settings.gauge_column or "").casefold()
    if "*" not in pattern or settings.gauge_column in table.header:
        return table, settings
    times = columns.time_columns(table, settings)
    names = [
        name
        for name, column in zip(table.header, table.columns, strict=True)
        if name and name not in times and fnmatchcase(name.casefold(), pattern)
        if any(map(_NUMERIC.match, column.distinct)) and not _is_part_of_a_date(name)
    ]
    if not names:
        cause = f"no column of numbers matches {quoted(pattern)}"
        raise InputError(table.name, cause, f"Mend gauge_column. {table.list_columns()}")
    units = {columns.unit_in(name) or columns.unit_in(table.units.get(name, "")) for name in names}
    if len(units - {None}) > 1:
        cure = 'Narrow gauge_column to those of one unit, as in "* (mm)".'
        raise InputError(table.name, "its columns are in different units", cure)
    rain = f"rain ({unit})" if len(units) == 1 and (unit := units.pop()) else "rain"
    rows = np.tile(np.arange(len(table)), len(names))
    stacked = {name: table.column(name).take(rows) for name in times}
    stacked["gauge"] = Column(np.repeat(np.arange(len(names), dtype=np.int32), len(table)), names)
    stacked[rain] = Column.concatenate([table.column(name) for name in names])
    long = replace(table, header=[*stacked], columns=[*stacked.values()], lines=table.lines[rows])
    settled = {"time_columns": tuple(times), "rain_column": rain, "gauge_column": "gauge"}
    return long, settings.model_copy(update=settled)


def _is_part_of_a_date(name: str) -> bool:
    return any(part.fullmatch(key(name)) for part in PARTS.values())


def doubt_of_one_gauge(
    table: Table, unused: list[str], at_s: Seconds, rain_um: NDArray[np.float64]
) -> InputError | None:
    """Look among the `unused` columns for one that tells two gauges' rows apart.

    Their rows run side by side in time. A station that was renamed, or a flag, does not do that.
    """
    gaps_s = np.diff(at_s)
    one_series = (gaps_s > 0).all() or (gaps_s < 0).all()
    suspects = [
        (name, column)
        for name, column in zip(table.header, table.columns, strict=True)
        if name in unused and 2 <= len(column.distinct) <= len(table) / 2
        if not one_series or _MAY_NAME_GAUGES.fullmatch(key(name))
    ]
    for name, column in sorted(suspects, key=lambda s: not _NAMES_GAUGES.fullmatch(key(s[0]))):
        counts = np.bincount(column.codes) * np.array(list(map(bool, column.distinct)))
        if np.count_nonzero(counts) < 2:
            continue
        ours, theirs = (column.codes == code for code in np.argsort(-counts, kind="stable")[:2])
        if _NAMES_GAUGES.fullmatch(key(name)):
            mixed = max(at_s[ours].min(), at_s[theirs].min()) <= min(
                at_s[ours].max(), at_s[theirs].max()
            )
        else:
            copies = np.array_equal(at_s[ours], at_s[theirs]) and np.array_equal(
                rain_um[ours], rain_um[theirs], equal_nan=True
            )
            mixed = not copies and _side_by_side(at_s[ours], at_s[theirs])
        if mixed:
            cause = f"{quoted(name)} seems to name {np.count_nonzero(counts)} gauges"
            cure = f'Set gauge_column = "{name}". If all rows are of one gauge, set it to "".'
            return InputError(table.name, cause, cure)
    return None


def labels_in_last_row(table: Table, unused: list[str]) -> dict[str, str]:
    """Give the last cell of each `unused` column that may name a gauge. A row's number does not."""
    columns = {name: table.column(name) for name in unused if _MAY_NAME_GAUGES.fullmatch(key(name))}
    return {name: c.cell(-1) for name, c in columns.items() if len(c.distinct) <= len(table) / 2}


def _side_by_side(ours_s: Seconds, theirs_s: Seconds) -> bool:
    """Say whether two sets of times are each regular, and take turns."""
    if theirs_s.size < 4:
        return False
    for times_s in (ours_s, theirs_s):
        gaps_s = steps.gaps_between(times_s)
        if not gaps_s.size or (gaps_s == steps.commonest(gaps_s)).sum() < 0.6 * times_s.size:
            return False
    turns = np.unique(np.searchsorted(np.sort(ours_s), theirs_s)).size
    return turns >= 0.75 * theirs_s.size
