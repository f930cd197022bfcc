"""Ensembles and archives of forecasts: one compressed row for each issue at each place.

As readings, one issue of 51 members would be 8,000 rows. A plain forecast is kept as readings.
"""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import structlog
from numpy.typing import NDArray

from warnd.core.forecasts import ForecastRain
from warnd.store.connection import Connection

log = structlog.get_logger()

ISSUE_COLUMNS = "issued_s, known_s, periods, amounts"


class StoredIssue(NamedTuple):
    """An issue's number, and when it became known."""

    id: int = 0
    known_s: int = 0


def add_forecasts(store: Connection, by_source: Mapping[str, Sequence[ForecastRain]]) -> int:
    """Store whichever issues are new, and return how many amounts those hold."""
    return sum(
        add_issue(store, source, issue) * issue.rain_um.size
        for source, issues in by_source.items()
        for issue in issues
    )


def add_issue(
    store: Connection, source: str, issue: ForecastRain, number: int | None = None
) -> bool:
    """Store an issue, under the next number or this one, unless it is stored already."""
    periods_s = np.stack([issue.start_s, issue.end_s]) - issue.issued_s
    amounts = encode_amounts(np.vstack([periods_s, issue.rain_um]))
    row = source, int(issue.end_s[-1]), issue.issued_s, len(issue.start_s), amounts
    sql = """INSERT INTO forecasts SELECT ?7, ?1, ?2, ?3, ?6, ?4, ?5 WHERE NOT EXISTS (
        SELECT 1 FROM forecasts
        WHERE source = ?1 AND last_end_s = ?2 AND issued_s = ?3 AND amounts = ?5)"""
    return bool(store.execute(sql, *row, issue.known_s, number).rowcount)


def last_forecast(store: Connection) -> StoredIssue:
    """Return the issue that was stored last. Its number is 0 if there is none."""
    sql = "SELECT id, known_s FROM forecasts ORDER BY id DESC LIMIT 1"
    return store.one(StoredIssue, sql) or StoredIssue()


def load_forecasts(store: Connection, source: str, since_s: int) -> Iterator[ForecastRain]:
    """Yield a source's issues that reach beyond `since_s`, in the order that they became known."""
    sql = f"SELECT {ISSUE_COLUMNS} FROM forecasts WHERE source = ? AND last_end_s > ?"
    for row in store.execute(f"{sql} ORDER BY known_s, id", source, since_s).fetchall():
        if issue := decode_issue(*row):
            yield issue
        else:
            log.warning("a damaged forecast is left out", source=source, issued_s=row["issued_s"])


def encode_amounts(rows: NDArray[np.integer]) -> bytes:
    """Compress two rows of the periods' starts and ends, followed by a row for each member.

    Rain is counted in the largest unit that loses nothing, often 0.1 mm, which is stored first.
    With the low bytes of all the numbers together, that halves what zlib makes of them.
    """
    unit_um = max(int(np.gcd.reduce(rows[2:], axis=None)), 1)
    numbers = np.concatenate([[unit_um], rows[:2].ravel(), rows[2:].ravel() // unit_um])
    return zlib.compress(numbers.astype("<i4").view(np.uint8).reshape(-1, 4).T.tobytes())


def decode_issue(issued_s: int, known_s: int, periods: int, amounts: bytes) -> ForecastRain | None:
    """Read a stored issue, or give None if it is damaged."""
    try:
        planes = np.frombuffer(zlib.decompress(amounts), np.uint8).reshape(4, -1)
        numbers = np.stack(list(planes), axis=1).view("<i4").ravel()
        rows = numbers[1:].reshape(-1, periods)
    except (zlib.error, TypeError, ValueError):
        return None
    start_s, end_s = rows[:2].astype(np.int64) + issued_s
    return ForecastRain(issued_s, known_s, start_s, end_s, rows[2:] * numbers[0])
