"""What happened at a place over some days: decisions, messages, public alerts and actions."""

from itertools import pairwise
from math import inf
from typing import NamedTuple

from warnd.alerts.drafts import ACKNOWLEDGED_KINDS
from warnd.config.loading import LoadedSettings
from warnd.core.levels import Level
from warnd.core.units import MINUTE_S
from warnd.service.actions.log import LogEntry, entry_of
from warnd.service.actions.officer import zones_of
from warnd.store import inquiry
from warnd.store.actions import Action, newest_actions
from warnd.store.cap import PublishedAlert, published_on
from warnd.store.database import Store
from warnd.store.decisions import LONGEST_PAUSE_S, ParsedDecision
from warnd.store.inquiry import Attempt, Sent


class TimelineMessage(NamedTuple):
    """A message, with its deliveries and any acknowledgement."""

    at_s: int
    recipient: str
    kind: str
    subject: str
    deliveries: list[Attempt]
    asks_acknowledgement: bool
    acknowledgement: LogEntry | None  # of the alert that it told of, by anyone


class PublicAlert(NamedTuple):
    """A CAP message that was published for the place, or for a zone of it."""

    at_s: int
    place: str
    msg_type: str  # Alert, Update or Cancel
    status: str
    level: str
    headline: str
    expires_s: int
    identifier: str


Happening = LogEntry | ParsedDecision | TimelineMessage | PublicAlert


class Downtime(NamedTuple):
    """A stretch of time in which no cycle ran."""

    from_s: int
    until_s: int | None  # None if no cycle has run since

    def covers(self, at_s: int) -> bool:
        """Say whether an instant lies within it, and not in the minute of the last cycle."""
        return self.from_s + MINUTE_S <= at_s < (self.until_s or inf)


class Timeline(NamedTuple):
    """Everything that happened at a place within a period."""

    from_s: int
    until_s: int
    decisions: list[ParsedDecision]
    messages: list[TimelineMessage]
    public_alerts: list[PublicAlert]
    actions: list[LogEntry]
    downtime: list[Downtime]

    def main_downtime(self, at_s: int, most: int) -> list[Downtime]:
        """Pick at most `most` downtimes: any that covers an instant, and the longest others."""
        gaps = self.downtime
        ranked = sorted(gaps, key=lambda gap: (gap.covers(at_s), (gap.until_s or inf) - gap.from_s))
        return sorted(ranked[-most:], key=lambda gap: gap.from_s)

    def in_order(self) -> list[tuple[str, Happening]]:
        """List all that happened by time. Within one second, a cause comes before its effects."""
        happenings: list[tuple[str, Happening]] = [
            *(("action", action) for action in self.actions),
            *(("decision", decision) for decision in self.decisions),
            *(("message", message) for message in self.messages),
            *(("public", alert) for alert in self.public_alerts),
        ]
        return sorted(happenings, key=lambda pair: pair[1].at_s)


def gather_timeline(
    store: Store, settings: LoadedSettings, place: str, first_s: int, last_s: int
) -> Timeline:
    """Gather a period's decisions, messages, public alerts, actions and downtime for a place.

    Corrections and landslides are listed however long afterwards they were entered.
    """
    places = [place, *zones_of(settings, place)]
    gauges = settings.sites[place].rain if place in settings.sites else ()
    actions = newest_actions(store, [*places, *gauges], first_s)[::-1]
    decisions = [made.parsed() for made in inquiry.decisions_on(store, place, first_s, last_s)]
    acks = [action for action in newest_actions(store, places)[::-1] if action.kind == "ack"]
    messages = [
        _told(store, sent, acks) for sent in inquiry.messages_on(store, places, first_s, last_s)
    ]
    entries = [
        entry_of(action)
        for action in actions
        if action.at_s <= last_s or first_s <= action.detail.get("about_s", 0) <= last_s
    ]
    public = [_public(alert) for alert in published_on(store, places, first_s, last_s)]
    downtime = _downtime(store, first_s, last_s)
    return Timeline(first_s, last_s, decisions, messages, public, entries, downtime)


def orders_at(store: Store, place: str, at_s: int) -> list[LogEntry]:
    """List the override and the silence that stood at a place at an instant."""
    earlier = [action for action in newest_actions(store, [place]) if action.at_s <= at_s]
    in_force = []
    for kind in ("override", "silence"):
        last = next((action for action in earlier if action.kind in (kind, f"end {kind}")), None)
        if last and last.kind == kind and at_s < last.detail["until_s"]:
            in_force.append(entry_of(last))
    return in_force


def _told(store: Store, sent: Sent, acks: list[Action]) -> TimelineMessage:
    alerts = set()
    for place in sent.places if sent.kind in map(str, ACKNOWLEDGED_KINDS) else ():
        if decision := inquiry.decision_at(store, place, sent.at_s):
            report = decision.parsed().report
            if report.level in ("watch", "warning"):
                alerts.add((place, report.alert_s or report.since_s))
    answers = (entry_of(ack) for ack in acks if (ack.subject, ack.detail["alert_s"]) in alerts)
    about = sent.at_s, sent.recipient, sent.kind, sent.subject, sent.deliveries
    return TimelineMessage(*about, bool(alerts), next(answers, None))


def _public(alert: PublishedAlert) -> PublicAlert:
    about = alert.sent_s, alert.place, alert.msg_type, alert.status, str(Level(alert.level))
    return PublicAlert(*about, alert.headline, alert.expires_s, alert.identifier)


def _downtime(store: Store, first_s: int, last_s: int) -> list[Downtime]:
    uptimes = inquiry.uptimes(store, first_s, last_s)
    gaps = [
        Downtime(before.last_s, after.first_s)
        for before, after in pairwise(uptimes)
        if after.first_s - before.last_s > LONGEST_PAUSE_S
    ]
    if uptimes and last_s - uptimes[-1].last_s > LONGEST_PAUSE_S:
        gaps.append(Downtime(uptimes[-1].last_s, None))
    return gaps
