"""The inquiry after an event: what was known, in force, decided and sent at some time."""

import json
from dataclasses import dataclass, fields
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from warnd.alerts.report import PlaceReport
from warnd.alerts.wording import SHIPPED_TEMPLATES, add_filters
from warnd.core import times
from warnd.core.errors import InputError
from warnd.core.languages import translated
from warnd.core.levels import Level
from warnd.core.units import DAY_S, MINUTE_S
from warnd.service.actions.inquiry.evidence import Evidence, gather_evidence
from warnd.service.actions.inquiry.in_force import InForce, in_force_at
from warnd.service.actions.inquiry.timeline import Timeline, gather_timeline, orders_at
from warnd.service.actions.log import LogEntry
from warnd.service.actions.officer import name_of
from warnd.service.sites.watchlist import Watchlist
from warnd.store.database import Store
from warnd.store.inquiry import decision_at

DAYS_EITHER_SIDE = 3


@dataclass(frozen=True)
class Inquiry:
    """All that `warnd explain` and the console's inquiry page show of a place at one time."""

    place: str
    name: str
    at_s: int
    timezone: str
    level: str
    service_running: bool
    decision: PlaceReport | None  # the last before that time, as it was recorded
    orders: list[LogEntry]  # the silence and the override then standing
    in_force: InForce | None
    evidence: Evidence | None  # a zone has none of its own
    timeline: Timeline

    def as_json(self) -> str:
        """Write it for programs, with every reading."""
        found = {field.name: getattr(self, field.name) for field in fields(self)}
        return json.dumps(_plain(found), indent=2, default=date.isoformat)

    def as_text(self) -> str:
        """Write it for the terminal."""
        return self._render(html=False)

    def as_html(self) -> Markup:
        """Write the same words for the console."""
        return Markup(self._render(html=True))

    def _render(self, html: bool) -> str:
        environment = _environment(self.timezone, html)
        show = environment.get_template("show.html" if html else "show.txt").module
        return environment.get_template("inquiry.txt").render(vars(self), show=show).strip()


def inquire(store: Store, watchlist: Watchlist, place: str, at_s: int, now_s: int) -> Inquiry:
    """Gather what was known, in force, decided and sent for a place at an instant.

    A time later in the present day stands for now.
    """
    settings = watchlist.settings
    name = name_of(settings, place)
    if times.local(at_s, settings.timezone).date() > times.local(now_s, settings.timezone).date():
        raise InputError(times.stamp(at_s, settings.timezone), "this lies in the future")
    at_s = min(at_s, now_s)
    with store.transaction(writing=False):
        decision = decision_at(store, place, at_s)
        report = decision.parsed().report if decision else None
        in_force, evidence = in_force_at(store, place, at_s), None
        first_s = at_s - DAYS_EITHER_SIDE * DAY_S
        if report and report.level in ("watch", "warning"):
            first_s = min(first_s, report.since_s or first_s)
        last_s = min(at_s + DAYS_EITHER_SIDE * DAY_S, now_s)
        timeline = gather_timeline(store, settings, place, first_s, last_s)
        orders = orders_at(store, place, at_s)
        running = in_force is not None and not any(gap.covers(at_s) for gap in timeline.downtime)
        if place in watchlist.sites:
            held = (report.rule_level or report.level) if report and running else None
            known_s = _as_told_s(timeline, at_s)
            evidence = gather_evidence(store, watchlist, place, in_force, held, known_s, now_s)
    level = report.level if report else str(Level.UNKNOWN)
    about = place, name, at_s, settings.timezone, level, running
    return Inquiry(*about, report, orders, in_force, evidence, timeline)


@cache
def _environment(timezone: str, html: bool) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([Path(__file__).parent, SHIPPED_TEMPLATES]),
        autoescape=html,
        extensions=["jinja2.ext.do"],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    add_filters(environment, timezone)
    environment.filters["stamp"] = partial(times.stamp, timezone=timezone)
    environment.filters["json"] = partial(json.dumps, ensure_ascii=False)
    environment.globals["period"] = lambda start_s, end_s: translated(
        times.period(start_s, end_s, timezone)
    )
    return environment


def _as_told_s(timeline: Timeline, at_s: int) -> int:
    """Take the end of a minute back to its last message, so as to give that message's figures."""
    minute = range(at_s + 1 - MINUTE_S, at_s + 1) if (at_s + 1) % MINUTE_S == 0 else range(0)
    return max((told.at_s for told in timeline.messages if told.at_s in minute), default=at_s)


def _plain(value: Any) -> Any:
    """Turn a value into plain lists and dicts for JSON.

    An instant `x_s` becomes `x`, in ISO 8601.
    """
    if isinstance(value, PlaceReport):
        value = value.model_dump()
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    plain = {}
    for key, item in value.items():
        if isinstance(item, bytes):
            continue  # a kept file
        if key.endswith("_s") and isinstance(item, int | None):
            plain[key.removesuffix("_s")] = None if item is None else times.iso(item)
        else:
            plain[key] = item if key in ("settings", "indicators") else _plain(item)
    return plain
