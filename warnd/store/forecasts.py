"""Ensembles and archives of forecasts: one compressed row for each issue at each place.

As readings, one issue of 51 members would be 8,000 rows. A plain forecast is kept as readings.
"""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import structlog

from warnd.core.forecasts import ForecastRain
from warnd.store.database import Store

log = structlog.get_logger()


class StoredIssue(NamedTuple):
    """An issue's number, and when it became known."""

    id: int = 0
    known_s: int = 0


def add_forecasts(store: Store, by_source: Mapping[str, Sequence[ForecastRain]]) -> int:
    """Store whichever issues are new, and return how many amounts those hold."""
    added = 0
    for source, issues in by_source.items():
        for issue in issues:
            periods_s = np.stack([issue.start_s, issue.end_s]) - issue.issued_s
            packed = zlib.compress(np.vstack([periods_s, issue.rain_um]).astype("<i4").tobytes())
            row = source, int(issue.end_s[-1]), issue.issued_s, len(issue.start_s), packed
            sql = """INSERT INTO forecasts SELECT NULL, ?1, ?2, ?3, ?6, ?4, ?5 WHERE NOT EXISTS (
                SELECT 1 FROM forecasts
                WHERE source = ?1 AND last_end_s = ?2 AND issued_s = ?3 AND amounts = ?5)"""
            added += store.execute(sql, *row, issue.known_s).rowcount * issue.rain_um.size
    return added


def last_forecast(store: Store) -> StoredIssue:
    """Return the issue that was stored last. Its number is 0 if there is none."""
    sql = "SELECT id, known_s FROM forecasts ORDER BY id DESC LIMIT 1"
    return store.one(StoredIssue, sql) or StoredIssue()


def load_forecasts(store: Store, source: str, since_s: int) -> Iterator[ForecastRain]:
    """Yield a source's issues that reach beyond `since_s`, in the order that they became known."""
    sql = """SELECT issued_s, known_s, periods, amounts FROM forecasts
        WHERE source = ? AND last_end_s > ? ORDER BY known_s, id"""
    for issued_s, known_s, periods, packed in store.execute(sql, source, since_s).fetchall():
        try:
            rows = np.frombuffer(zlib.decompress(packed), "<i4").reshape(-1, periods)
        except (zlib.error, TypeError, ValueError):
            log.warning("a damaged forecast is left out", source=source, issued_s=issued_s)
            continue
        start_s, end_s = rows[:2].astype(np.int64) + issued_s
        yield ForecastRain(issued_s, known_s, start_s, end_s, rows[2:])
