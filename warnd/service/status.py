"""How things stood at the last cycle. It only reads what was stored, and so is quick."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field

from warnd.config.settings import Settings
from warnd.core import times
from warnd.core.levels import DataState, Level
from warnd.core.units import DAY_S, HOUR_S
from warnd.service.health.disk import DiskSpace, disk_space
from warnd.service.standby.state import Pair, read_pair
from warnd.store import actions, decisions, feeds, outbox
from warnd.store.database import FILE_NAME, DiskFull, Store, explained, lack_of_space
from warnd.store.decisions import PlaceState
from warnd.store.gauges import GaugeState, load_gauge_states
from warnd.store.marks import Marks

_REFUSALS_SHOWN_S = 7 * DAY_S


@dataclass
class Status:
    """What `warnd status` shows: the places' states, the problems and the undelivered mail."""

    settings: Settings
    now_s: int
    scored_s: int | None = None
    states: dict[str, PlaceState] = field(default_factory=dict)
    problems: list[feeds.OpenProblem] = field(default_factory=list)
    undelivered: list[outbox.Undelivered] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)  # actions since the last cycle
    gauges: list[GaugeState] = field(default_factory=list)
    fault: str = ""  # why the service cannot score or store readings
    disk: DiskSpace | None = None
    pair: Pair | None = None

    @property
    def stalled(self) -> bool:
        """Whether the levels may be out of date."""
        return decisions.is_overdue(self.scored_s, self.now_s) or bool(self.fault)

    def reports(self, zones: bool) -> list[str]:
        """List the report of each site, or of each zone, as JSON, worst first."""
        states = [state for state in self.states.values() if state.is_zone == zones]
        if self.scored_s is not None:
            return [state.report for state in sorted(states, key=_worst_first)]
        unscored = {"level": str(Level.UNKNOWN), "data": str(DataState.BLIND), "indicators": {}}
        return [
            json.dumps({"id": place_id, "name": place.name or place_id, **unscored})
            for place_id, place in (self.settings.zones if zones else self.settings.sites).items()
        ]

    def as_json(self) -> str:
        """Write it for programs. The stored reports are joined without being parsed."""
        health = {
            "scored_at": self.scored_s and times.iso(self.scored_s),
            "stalled": self.stalled,
            "fault": self.fault or None,
            "standby": self.pair and self.pair._asdict(),
            "disk": self.disk and self.disk._asdict() | {"days_left": self.disk.days_left},
            "pending": self.pending,
            "gauges": [gauge._asdict() for gauge in self.gauges],
            "problems": [problem._asdict() for problem in self.problems],
            "undelivered": [delivery._asdict() for delivery in self.undelivered],
        }
        sites, zones = (", ".join(self.reports(zones)) for zones in (False, True))
        return f'{{"sites": [{sites}], "zones": [{zones}], {json.dumps(health)[1:]}'

    def as_lines(self) -> Iterator[str]:
        """Write it for the terminal."""
        if self.fault:
            yield f"THE SERVICE IS NOT WORKING. {self.fault}"
        elif self.scored_s is None:
            yield 'No cycle has run yet. Start one with "warnd run".'
        elif self.stalled:
            yield "THE SERVICE IS NOT RUNNING, or has hung."
        old = self.stalled and self.scored_s is not None
        is_standby = self.pair is not None and self.pair.role == "standby"
        if self.scored_s is not None:
            when = times.stamp(self.scored_s, self.settings.timezone)
            age = times.span(self.now_s - self.scored_s)
            cost = "it cannot take over" if is_standby else "nobody is being alerted"
            caveat = f" The levels may have changed since, and {cost}." * old
            yield f"As of {when}, {age} ago.{caveat}"
        if self.pair and not (self.stalled and is_standby):
            yield self.pair.sentence
        places = json.loads(f"[{','.join(self.reports(True) + self.reports(False))}]")
        width = max(len(place["name"]) for place in places)
        heading = "level        data      then" if old else "level    data      now"
        yield f"\n{'place':{width}}  {heading}"
        for place in places:
            states = f"{place['level']:9}{place['data']:10}"
            if old:
                states = f"was {place['level']:9}{'stale':10}"
            yield f"{place['name']:{width}}  {states}{_now(place)}".rstrip()
            lines = [
                *_where_first(place),
                *_fell(place, self.settings.timezone),
                *_why_held(place),
                *_orders(place, self.settings.timezone),
            ]
            yield from (f"    {line}" for line in lines)
        yield from self._gauge_lines()
        if self.disk:
            yield f"\n{self.disk.text}"
        for sentence in self.pending:
            yield f"\nNot yet in effect: {sentence}"
        for problem in self.problems:
            yield f"\nProblem: {problem.subject}: {problem.text}"
        for item in self.undelivered:
            yield f'\nMessage {item.state}: "{item.subject}" to {item.address}. {item.answer}'

    def _gauge_lines(self) -> Iterator[str]:
        if self.gauges:
            width = max(len("gauge"), *(len(gauge.name) for gauge in self.gauges))
            yield f"\n{'gauge':{width}}  {'was' if self.stalled else 'state':13}reaches to"
        for gauge in self.gauges:
            newest = times.stamp(gauge.newest_s, self.settings.timezone) if gauge.newest_s else ""
            yield f"{gauge.name:{width}}  {gauge.state:13}{newest}".rstrip()


def read_status(settings: Settings, now_s: int) -> Status:
    """Read the status from the database and the marks, whether or not the service runs."""
    state_dir = settings.state_dir
    try:
        status = _stored(settings, now_s) if (state_dir / FILE_NAME).exists() else None
    except sqlite3.Error as error:
        raise explained(error, state_dir / FILE_NAME) from None
    status = status or Status(settings, now_s, disk=disk_space(state_dir, None))
    status.fault = Marks(state_dir).fault()
    if status.stalled and isinstance(space := lack_of_space(state_dir), DiskFull):
        status.fault = str(space)
    return status


def _stored(settings: Settings, now_s: int) -> Status:
    with Store(settings.state_dir, read_only=True) as store, store.transaction(writing=False):
        last = decisions.last_uptime(store)
        since = actions.newest_actions(store, since_s=last.last_s + 1 if last else 0, limit=20)
        return Status(
            settings,
            now_s,
            last.last_s if last else None,
            decisions.place_states(store),
            feeds.open_problems(store),
            outbox.undelivered(store, now_s - _REFUSALS_SHOWN_S),
            [action.detail["sentence"] for action in since[::-1] if action.kind != "landslide"],
            load_gauge_states(store),
            disk=disk_space(settings.state_dir, store),
            pair=read_pair(store, settings, now_s),
        )


def _worst_first(state: PlaceState) -> tuple[int, int, int]:
    rank = json.loads(state.report).get("rank") if state.level >= Level.WATCH else None
    return -state.level, rank or 0, -state.data


def _where_first(place: dict) -> Iterator[str]:
    """A site's rank and the reasons for it, or how much of a zone is under alert."""
    if rank := place.get("rank"):
        reasons = [f"{place['threshold_ratio']:.1f} times the threshold"]
        reasons += [f"{place['susceptibility']} susceptibility"] * bool(place["susceptibility"])
        for name, value in place["consequence"].items():
            reasons.append(f"{name} {'not known' if value is None else f'{value:,.9g}'}")
        yield f"rank {rank}: {', '.join(reasons)}"
    elif totals := place.get("exposed_in_all"):
        sums = (f"{place['exposed'].get(k, 0):,.9g} of {n:,.9g} {k}" for k, n in totals.items())
        yield f"under alert: {', '.join(sums).replace('road_km', 'km of road')}"


def _fell(place: dict, timezone: str) -> Iterator[str]:
    """The rain behind a site's level."""
    if storm := place.get("storm"):
        totals = (f"{t['mm']:.4g} mm in {times.span(t['hours'] * HOUR_S)}" for t in storm["totals"])
        until_s = min(place["met_until_s"], place["at_s"])
        yield f"{', '.join(totals)}, up to {times.stamp(until_s, timezone)}"


def _why_held(place: dict) -> Iterator[str]:
    """What keeps a site's level up, where its values do not show it."""
    if place.get("sites") or place.get("override") or place["level"] not in ("watch", "warning"):
        return
    if place.get("awaiting"):
        yield f"cannot fall while {place['awaiting']} is silent"
    elif place.get("gaps") and not place.get("met_on"):
        yield "held by a gap: the missing rain could be enough to meet the rule"


def _orders(place: dict, timezone: str) -> Iterator[str]:
    verbs = {"override": "overridden", "silence": "silenced", "acknowledged": "acknowledged"}
    for key, verb in verbs.items():
        if mark := place.get(key):
            word, at_s = ("until", mark["until_s"]) if mark["until_s"] else ("on", mark["at_s"])
            rules = f" (the rules give {place['rule_level']})" if key == "override" else ""
            why = f": {mark['why']}" if mark["why"] else ""
            yield f"{verb} by {mark['who']} {word} {times.stamp(at_s, timezone)}{rules}{why}"
    if place.get("escalated_to"):
        yield f"escalated to {', '.join(place['escalated_to'])}"
    if place.get("overridden"):
        yield f"counts the overrides of {', '.join(place['overridden'])}"


def _now(place: dict) -> str:
    if place.get("sites"):
        return f"a zone of {len(place['sites'])} sites"
    values = list(place["indicators"].items())[:3]
    parts = [
        f"{name} {'unavailable' if value is None else f'{value:.4g}'}" for name, value in values
    ]
    if place.get("gaps"):
        parts.append(f"no rain data for {place['gaps'][-1][1]}")
    if place.get("mm_to_next") is not None:
        within = " within an hour" if place.get("rolls") else ""
        parts.append(f"{place['mm_to_next']:g} mm to {place['next_level']}{within}")
    if outlook := place.get("outlook"):
        reaching, members = outlook.get("members_reaching"), outlook.get("members", 1)
        likely = f"forecast by {reaching} of {members} members" if members > 1 else "likely"
        parts.append(f"{outlook['level']} {likely} on {outlook['date']}")
    return ", ".join(parts)
