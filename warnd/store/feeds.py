"""Receipts and problems: what each feed or job remembers, and what stands in its way.

Both are filed under a "feed" name, which other parts of the service also use for their own notes.
"""

import json
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from warnd.store.database import Store

_PROVEN_DATES = "file dates"


class OpenProblem(NamedTuple):
    """A problem that has not yet been mended: a row of `problems`."""

    feed: str
    subject: str
    text: str
    since_s: int


def receipts_of(store: Store, feed: str) -> dict[str, str]:
    """Return all of a feed's receipts, by key."""
    return dict(store.execute("SELECT key, value FROM receipts WHERE feed = ?", feed).fetchall())


def receipt(store: Store, feed: str, key: str) -> str | None:
    """Return one of a feed's receipts, or None."""
    return store.value("SELECT value FROM receipts WHERE feed = ? AND key = ?", feed, key)


def gauge_receipts(store: Store) -> dict[str, str]:
    """Return the receipts of the gauge files and of every gauge at a URL, by key."""
    sql = "SELECT key, value FROM receipts WHERE feed GLOB 'gauge *'"
    return dict(store.execute(sql).fetchall())


def last_settings(store: Store) -> dict[str, Any]:
    """Return the settings under which the last cycle ran; empty before any."""
    sql = "SELECT content FROM documents WHERE digest = (SELECT settings FROM uptime ORDER BY -id)"
    return json.loads(store.value(sql) or "{}")


def save_receipts(store: Store, feed: str, receipts: Mapping[str, str | None]) -> None:
    """Store some of a feed's receipts. A value of None deletes one."""
    for key, value in receipts.items():
        if value is None:
            store.execute("DELETE FROM receipts WHERE feed = ? AND key = ?", feed, key)
        else:
            sql = "INSERT INTO receipts VALUES (?1, ?2, ?3) ON CONFLICT (feed, key) DO UPDATE"
            store.execute(f"{sql} SET value = ?3", feed, key, value)


def save_changed_receipts(store: Store, feed: str, receipts: Mapping[str, str | None]) -> None:
    """Store those of some receipts that differ, so that no page is written in vain."""
    changed = {key: text for key, text in receipts.items() if text != receipt(store, feed, key)}
    save_receipts(store, feed, changed)


def proven_dates_s(store: Store) -> list[int]:
    """List the dates of the files that were ahead only because this machine's clock was slow."""
    return sorted(map(int, receipts_of(store, _PROVEN_DATES)))


def change_proven_dates(store: Store, added_s: Collection[int], removed_s: Collection[int]) -> None:
    """Add some dates to `proven_dates_s`, and take others out."""
    save_receipts(store, _PROVEN_DATES, dict.fromkeys(map(str, added_s), ""))
    save_receipts(store, _PROVEN_DATES, dict.fromkeys(map(str, removed_s)))


def mark_watched(store: Store, feed: str, now_s: int, except_gauges: Collection[str] = ()) -> None:
    """Note when the service first pulled each of a feed's sources. Until then, all is history."""
    store.execute(
        """UPDATE sources SET watched_since_s = ? WHERE feed = ? AND watched_since_s IS NULL
        AND substr(name, 1, instr(name || '/', '/') - 1) NOT IN (SELECT value FROM json_each(?))""",
        now_s,
        feed,
        json.dumps([*except_gauges]),
    )


def open_problems(store: Store) -> list[OpenProblem]:
    """List every problem, newest first."""
    return store.all(OpenProblem, "SELECT * FROM problems ORDER BY since_s DESC, feed, subject")


def replace_problems(store: Store, feed: str, problems: Mapping[str, str], now_s: int) -> list[str]:
    """Make these a feed's only problems, and return the subjects that are new or changed."""
    rows = store.execute("SELECT subject, text FROM problems WHERE feed = ?", feed)
    before = dict(rows.fetchall())
    changed = [subject for subject, text in problems.items() if before.get(subject) != text]
    if before != problems:
        with store.transaction():
            gone = [(feed, subject) for subject in before.keys() - problems.keys()]
            store.execute_many("DELETE FROM problems WHERE feed = ? AND subject = ?", gone)
            store.execute_many(
                "INSERT INTO problems VALUES (?, ?, ?, ?) "
                "ON CONFLICT (feed, subject) DO UPDATE SET text = excluded.text",
                [(feed, subject, problems[subject], now_s) for subject in changed],
            )
    return changed


def forget_problems_except(store: Store, feeds: Collection[str]) -> None:
    """Delete the problems of every feed but these."""
    gone = {(problem.feed,) for problem in open_problems(store) if problem.feed not in feeds}
    store.execute_many("DELETE FROM problems WHERE feed = ?", gone)
