"""The state of each site and zone, every decision, and the settings and packs that made them."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from warnd.alerts.report import PlaceReport
from warnd.core.levels import Level
from warnd.core.units import MINUTE_S
from warnd.store import feeds
from warnd.store.database import Store

LONGEST_PAUSE_S = 5 * MINUTE_S  # between cycles; a longer one is downtime
_RANKING = "ranking", "sites under alert"  # the feed and key of a receipt
_AT = re.compile(r'(?<=,"at_s":)\d+')  # the first is a report's own
_RANK = ',"rank":%s,"consequence":{'  # an indicator may be called "rank" too


class PlaceState(NamedTuple):
    """What the last cycle left of a site or zone: a row of `places`."""

    id: str
    is_zone: bool
    level: int
    data: int
    since_s: int  # when its alert began: with its level, or as its warning last got worse
    audience: str
    outlook_level: int
    outlook_until_s: int
    report: str
    rule_level: int = Level.UNKNOWN
    rule_since_s: int = 0
    told_blind: bool = False
    escalation: str = ""


class ParsedDecision(NamedTuple):
    """A decision with its levels named and its report parsed, ready to be shown."""

    at_s: int
    kind: str
    level: str
    previous: str
    report: PlaceReport


class Decision(NamedTuple):
    """An event or other change at a place, as it is kept for good: a row of `decisions`."""

    at_s: int
    place: str
    kind: str
    level: int
    previous: int
    settings: str
    report: str

    def parsed(self) -> ParsedDecision:
        """Name its levels, and parse its report."""
        level, previous = str(Level(self.level)), str(Level(self.previous))
        report = PlaceReport.model_validate_json(self.report)
        return ParsedDecision(self.at_s, self.kind, level, previous, report)


SELECT_DECISIONS = f"SELECT {', '.join(Decision._fields)} FROM decisions"


class Uptime(NamedTuple):
    """A stretch of time in which cycles followed each other under the same settings."""

    id: int
    first_s: int
    last_s: int
    settings: str
    last_arrival: int


def stored_states(store: Store) -> Iterator[PlaceState]:
    """Yield every place's state, with its report as it was last written."""
    return (PlaceState(*row) for row in store.execute("SELECT * FROM places"))


def place_states(store: Store) -> dict[str, PlaceState]:
    """Return every place's state and report as of the last cycle, by id."""
    with store.transaction(writing=False):
        scored_s, ranks = last_cycle_s(store), site_ranks(store)
        return {
            row.id: row._replace(report=_brought_up(row.report, scored_s, ranks.get(row.id)))
            for row in stored_states(store)
        }


def find_state(store: Store, place: str) -> PlaceState | None:
    """Return one place's state, with its report as last written, or None if it was never scored."""
    return store.one(PlaceState, "SELECT * FROM places WHERE id = ?", place)


def report_json(store: Store, place: str) -> str | None:
    """Return one place's report as of the last cycle, or None if no cycle has scored it."""
    with store.transaction(writing=False):
        if (state := find_state(store, place)) is None:
            return None
        rank = site_ranks(store).get(place) if state.level >= Level.WATCH else None
        return _brought_up(state.report, last_cycle_s(store), rank)


def find_report(store: Store, place: str) -> PlaceReport | None:
    """Return one place's report as of the last cycle, parsed, or None."""
    text = report_json(store, place)
    return PlaceReport.model_validate_json(text) if text else None


def _brought_up(report: str, scored_s: int | None, rank: int | None) -> str:
    """Give a stored report the time of the last cycle, and its rank then.

    A report is written only when something else in it changes, so the rest still held at that time.
    """
    report = _AT.sub(lambda at: str(max(int(at[0]), scored_s or 0)), report, 1)
    return report.replace(_RANK % "null", _RANK % rank) if rank else report


def site_ranks(store: Store) -> Mapping[str, int]:
    """Return the rank of each site that was under alert at the last cycle, in order, from 1."""
    return _ranks_in(feeds.receipt(store, *_RANKING) or "[]")


@lru_cache(maxsize=1)
def _ranks_in(ranking: str) -> Mapping[str, int]:
    return {site: rank for rank, site in enumerate(json.loads(ranking), 1)}


def save_ranking(store: Store, sites: Sequence[str]) -> None:
    """Store the order of the sites under alert. In their rows, one rise would rewrite them all."""
    text = json.dumps(sites, separators=(",", ":"))
    feeds.save_changed_receipts(store, _RANKING[0], {_RANKING[1]: text})


def save_places(
    store: Store, states: Iterable[PlaceState], removed: Collection[str], now_s: int
) -> None:
    """Store those states that differ by more than a later time, and delete removed places."""
    columns = ", ".join(PlaceState._fields[1:])
    marks = ", ".join("?" * len(PlaceState._fields[1:]))
    for state in states:
        if (stored := find_state(store, state.id)) is None:
            store.execute(f"INSERT INTO places VALUES (?, {marks})", *state)
        elif stored._replace(report=_brought_up(stored.report, now_s, None)) != state:
            sql = f"UPDATE places SET ({columns}) = ({marks}) WHERE id = ?"
            store.execute(sql, *state[1:], state.id)
    store.execute_many("DELETE FROM places WHERE id = ?", [(place,) for place in removed])


def add_decisions(store: Store, decisions: Iterable[Decision]) -> None:
    """Add decisions to the record."""
    store.tables.table("decisions").insert_all(decision._asdict() for decision in decisions)


def decisions_after(store: Store, decision_id: int, oldest_s: int) -> list[Decision]:
    """List the decisions after a given one, none older than `oldest_s`, oldest first."""
    sql = f"{SELECT_DECISIONS} WHERE id > ? AND at_s >= ? ORDER BY id"
    return store.all(Decision, sql, decision_id, oldest_s)


def kept_digests(store: Store) -> set[str]:
    """Return the digests of the settings, packs and models that have been kept."""
    return set(store.column("SELECT digest FROM documents"))


def keep_documents(store: Store, documents: Iterable[tuple[str, str, bytes]]) -> None:
    """Keep each digest, name and content for good."""
    with store.transaction():
        store.execute_many("INSERT OR IGNORE INTO documents VALUES (?, ?, ?)", documents)


def last_uptime(store: Store) -> Uptime | None:
    """Return the stretch of uptime that holds the last cycle, or None before any."""
    return store.one(Uptime, "SELECT * FROM uptime ORDER BY id DESC LIMIT 1")


def last_cycle_s(store: Store) -> int | None:
    """Return when the last cycle ran, or None before any."""
    last = last_uptime(store)
    return last.last_s if last else None


def is_overdue(scored_s: int | None, now_s: int) -> bool:
    """Say whether no cycle has ever run, or the last, at `scored_s`, was too long ago."""
    return scored_s is None or now_s - scored_s > LONGEST_PAUSE_S


def note_cycle(store: Store, now_s: int, settings: str, last_arrival: int) -> None:
    """Record that a cycle has run, by extending the last stretch of uptime or starting one."""
    last = last_uptime(store)
    if last and last.settings == settings and 0 <= now_s - last.last_s <= LONGEST_PAUSE_S:
        sql = "UPDATE uptime SET last_s = ?, last_arrival = ? WHERE id = ?"
        store.execute(sql, now_s, last_arrival, last.id)
    else:
        sql = "INSERT INTO uptime VALUES (NULL, ?, ?, ?, ?)"
        store.execute(sql, now_s, now_s, settings, last_arrival)


def close_pauses(store: Store) -> None:
    """Erase all downtime, for the demo, whose few cycles stand for an unbroken service."""
    store.execute(
        "UPDATE uptime SET last_s = later.first_s "
        "FROM uptime AS later WHERE later.id = uptime.id + 1"
    )
