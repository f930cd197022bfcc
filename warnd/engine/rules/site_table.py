"""A pack's table of sites: the numbers that differ from one site to the next."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.core.csv_output import unescaped
from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.levels import Level
from warnd.engine.indicators.catalogue import Indicator
from warnd.engine.revisions import Revisions, Values

ID_COLUMN = "site"
FACTOR = "factor"  # the site value that alerts explain
NOTABLE_FACTOR = 1.1
_FACTOR_RANGE = 0.25, 5  # of the pack's own; a slipped decimal point puts a fitted one outside
ADVICE_COLUMNS = {
    str(level): f"advice_{level}" for level in (Level.NORMAL, Level.WATCH, Level.WARNING)
}


@dataclass(frozen=True)
class SiteValues:
    """One site's numbers, as ground conditions that never change."""

    numbers: Mapping[str, float]
    changes_s = np.empty(0, np.int64)

    def __hash__(self) -> int:
        return hash(frozenset(self.numbers.items()))

    @property
    def names(self) -> list[str]:
        """The indicators that it supplies."""
        return list(self.numbers)

    @property
    def remarks(self) -> list[str]:
        """What an alert says of the site's factor, if that is far enough from 1 to matter."""
        factor = self.numbers.get(FACTOR, 1)
        if 1 / NOTABLE_FACTOR < factor < NOTABLE_FACTOR:
            return []
        sooner = N_(
            "This site warns sooner than the region as a whole, as it is rated more prone to "
            "slide: its rain score is multiplied by %(n)s."
        )
        later = N_(
            "This site warns later than the region as a whole, as it is rated less prone to "
            "slide: its rain score is multiplied by %(n)s."
        )
        return [(sooner if factor > 1 else later) % {"n": f"{factor:g}"}]

    def values(self, name: str, end_s: NDArray[np.int64], known_s: NDArray[np.int64]) -> Values:
        """Give one of the numbers, which is the same at all times."""
        return np.full(np.broadcast(end_s, known_s).shape, self.numbers[name])

    def describe(self, name: str, known_s: int) -> None:
        """Give nothing, as a table has no age to report."""


class SiteTable(NamedTuple):
    """The table that a pack's `sites_file` names."""

    path: Path
    content: bytes
    numbers: dict[str, dict[str, float]]  # by site, and then by name
    advice: dict[str, dict[str, str]]  # by site, and then by level; only what the table gives


def site_value(name: str, default: float) -> Indicator:
    """Make the indicator of one of a pack's `site_values`. It is never unavailable."""

    def values(revisions: Revisions) -> Values:
        given = revisions.given.get(name, np.full(len(revisions), default))
        return np.where(np.isnan(given), default, given)

    return Indicator(name, name.replace("_", " "), "", 0, "site values", 0, values)


def read_site_table(path: Path, defaults: Mapping[str, float], content: bytes | None) -> SiteTable:
    """Read a column for each of `defaults`, which fill its blanks, and any columns of advice.

    `content` takes the place of the file's, if it is given.
    """
    from warnd.ingest.tables.contents import read_content  # most packs need no reader of tables
    from warnd.ingest.tables.table import read_table

    content = read_content(path) if content is None else content
    table = read_table(path, expect=[ID_COLUMN, *defaults], content=content)
    ids = [unescaped(text) for text in table.texts(table.require(ID_COLUMN, "id"))]
    columns = {}
    for name, default in defaults.items():
        values = table.numbers(name)
        columns[name] = np.where(np.isnan(values), default, values).tolist()
    if defaults.get(FACTOR, 0) > 0:
        low, high = (bound * defaults[FACTOR] for bound in _FACTOR_RANGE)
        factors, cure = np.array(columns[FACTOR]), "Check its decimal point."
        cure += " If the site differs so much, give it a pack of its own."
        table.refuse(FACTOR, (factors < low) | (factors > high), f"from {low:g} to {high:g}", cure)
    texts = {level: table.texts(name) for level, name in ADVICE_COLUMNS.items() if name in table}

    numbers, advice = {}, {}
    for row, site in enumerate(ids):
        if site in numbers or not site:
            cause = f'"{site}" has a row already' if site else "this row names no site"
            raise InputError(table.where(row), cause, "Give each site one row.")
        numbers[site] = {name: values[row] for name, values in columns.items()}
        advice[site] = {level: unescaped(own[row]) for level, own in texts.items() if own[row]}
    return SiteTable(path, content, numbers, advice)
