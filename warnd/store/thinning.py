"""Thinning out a source's old forecasts, so that only how they stood at some instants is kept.

`cuts_s` are those instants, in order. Of what came between two of them, only the amounts that had
not been replaced by the second are kept. Nothing outside the first and the last is touched.
"""

import json
from collections.abc import Collection, Sequence
from functools import reduce
from itertools import groupby

import numpy as np

from warnd.core.forecasts import ForecastRain
from warnd.core.messages import Kind
from warnd.store import packed
from warnd.store.database import Store
from warnd.store.forecasts import ISSUE_COLUMNS, add_issue, decode_issue
from warnd.store.novelty import period_keys
from warnd.store.readings import find_source


def outlook_times_s(store: Store, places: Collection[str], since_s: int) -> list[int]:
    """List when a decision on any of some places told of an outlook."""
    return store.column(
        "SELECT at_s FROM decisions WHERE place IN (SELECT value FROM json_each(?)) AND at_s >= ? "
        "AND (kind = ? OR json_extract(report, '$.outlook') IS NOT NULL)",
        *(json.dumps(list(places)), since_s, str(Kind.OUTLOOK)),
    )


def first_known_s(store: Store, source: str, after_issue: int) -> int | None:
    """Return the earliest time of a source's issues that were stored after a numbered one."""
    sql = "SELECT min(known_s) FROM forecasts WHERE source = ? AND id > ?"
    return store.value(sql, source, after_issue)


def first_arrived_s(store: Store, source: str) -> int | None:
    """Return when a source's first single forecast arrived."""
    stored = find_source(store, source)
    ids = packed.pack_ids(store, stored.id) if stored else []
    first = packed.sound_copy(store, ids[0]) if ids else None
    return int(packed.Unpacked([first]).readings["arrived_s"].min()) if first else None


def thin_issues(store: Store, source: str, cuts_s: Sequence[int]) -> None:
    """Join a source's ensembles, or dated forecasts, into one between each two cuts."""
    rows = store.execute(
        "SELECT id, known_s FROM forecasts WHERE source = ?1 AND last_end_s > ?2 "
        "AND known_s >= ?2 AND known_s < ?3 ORDER BY known_s, id",
        *(source, cuts_s[0], cuts_s[-1]),
    ).fetchall()
    sql, cuts = f"SELECT {ISSUE_COLUMNS} FROM forecasts WHERE id = ?", np.array(cuts_s)
    for _, between in groupby(rows, lambda row: cuts.searchsorted(row["known_s"], "right")):
        if len(ids := [row["id"] for row in between]) == 1:
            continue
        issues = [issue for n in ids if (issue := store.one(decode_issue, sql, n))]
        with store.transaction():
            store.execute_many("DELETE FROM forecasts WHERE id = ?", ([n] for n in ids))
            if issues:
                add_issue(store, source, reduce(ForecastRain.updated, issues), max(ids))


def thin_readings(store: Store, source: str, cuts_s: Sequence[int]) -> None:
    """Drop each amount of a single forecast that was replaced before the next cut."""
    with store.transaction():
        if (stored := find_source(store, source)) is None or stored.last_arrived_s < cuts_s[0]:
            return
        readings, origins = packed.take_out(store, stored.id, cuts_s[0])
        between = np.searchsorted(cuts_s, readings["arrived_s"], "right")
        versions = np.column_stack([between, period_keys(readings)])
        _, from_end = np.unique(versions[::-1], axis=0, return_index=True)
        kept = (between == 0) | (between == len(cuts_s))
        kept[len(readings) - 1 - from_end] = True
        packed.append(store, stored.id, readings[kept], origins)
