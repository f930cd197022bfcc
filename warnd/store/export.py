"""The tables of `warnd export`."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any

import numpy as np

from warnd.core.levels import Level
from warnd.core.readings import Quality, ends_s
from warnd.store import packed
from warnd.store.database import Store
from warnd.store.readings import StoredSource, all_sources

_READING_COLUMNS = ["source", "start", "end", "value", "unit", "quality", "arrived", "origin"]
_QUALITIES = {quality.value: quality.name.lower() for quality in Quality}


def table_rows(
    store: Store, table: str, first_s: int, stop_s: int
) -> tuple[list[str], Iterable[Iterable[Any]]]:
    """Give a table's header, and its rows within a period, in the order that they were stored."""
    if table == "readings":
        each = [_readings(store, one, first_s, stop_s) for one in all_sources(store).values()]
        merged = heapq.merge(*each, key=lambda item: item[:2])
        return _READING_COLUMNS, (row for _, _, row in merged if row)
    rows = store.execute(_QUERIES[table], first_s, stop_s)
    return [column[0] for column in rows.description], rows


def _readings(
    store: Store, source: StoredSource, first_s: int, stop_s: int
) -> Iterator[tuple[int, int, tuple[Any, ...]]]:
    """Yield a source's rows, each after its arrival's number and its position in that arrival."""
    per_unit, unit = (1e6, "m3/m3") if source.feed == "smap" else (1e3, "mm")
    for pack_id in packed.pack_ids(store, source.id, first_s):
        if not (pack := packed.sound_copy(store, pack_id)):
            raise packed.loss(store, source.id)
        if pack.first_start_s >= stop_s:
            continue
        yield pack.first_arrival, -1, ()  # so that it is not unpacked before its turn
        content = packed.Unpacked([pack])
        rows = content.readings
        rows = rows[(rows["start_s"] >= first_s) & (rows["start_s"] < stop_s)]
        origins = content.origins.of_arrivals(rows["arrival"])
        start, end, arrived = (
            np.datetime_as_string(at_s.astype("datetime64[s]"), timezone="UTC").tolist()
            for at_s in (rows["start_s"], ends_s(rows), rows["arrived_s"])
        )
        values = np.where(rows["quality"] == Quality.MISSING, np.nan, rows["value"] / per_unit)
        qualities = map(_QUALITIES.get, rows["quality"].tolist())
        cells = repeat(source.name), start, end, values.tolist(), repeat(unit), qualities, arrived
        table = zip(*cells, origins.name, strict=False)
        yield from zip(rows["arrival"].tolist(), origins.position.tolist(), table, strict=True)


def _time(column: str) -> str:
    return f"strftime('%Y-%m-%dT%H:%M:%SZ', {column}, 'unixepoch')"


def _level(column: str) -> str:
    cases = " ".join(f"WHEN {level.value} THEN '{level.name.lower()}'" for level in Level)
    return f"CASE {column} {cases} END"


_QUERIES = {
    "decisions": f"""
        SELECT {_time("at_s")} AS time, place, json_extract(report, '$.name') AS name, kind,
            {_level("level")} AS level, {_level("previous")} AS previous,
            json_extract(report, '$.data') AS data, json_extract(report, '$.rules') AS rules,
            json_extract(report, '$.condition') AS condition,
            json_extract(report, '$.indicators') AS indicators
        FROM decisions WHERE at_s >= ? AND at_s < ? ORDER BY id""",
    "messages": f"""
        SELECT {_time("at_s")} AS time, recipient, kind, subject, channel, address, state,
            attempts, {_time("settled_s")} AS settled, answer
        FROM deliveries JOIN messages ON messages.id = message
        WHERE at_s >= ? AND at_s < ? ORDER BY deliveries.id""",
}
