"""Alerts that wait for an officer's approval."""

from collections.abc import Mapping
from typing import NamedTuple

from warnd.alerts.report import PlaceReport
from warnd.alerts.wording import Draft
from warnd.config.loading import LoadedSettings
from warnd.core.levels import Level
from warnd.core.messages import Message
from warnd.notify.cap.publisher import Publisher
from warnd.store import cap as stored
from warnd.store import outbox
from warnd.store.actions import Action, newest_actions
from warnd.store.cap import CapProposal
from warnd.store.database import Store
from warnd.store.decisions import find_report

_MOST_IN_A_MESSAGE = 50


class WordedProposal(NamedTuple):
    """A proposal, in the words in which it would be published."""

    number: int
    place: str
    name: str
    level: str
    proposed_s: int
    status: str
    headline: str
    description: str
    instruction: str
    rejected: bool  # or withdrawn
    refusal: Action | None = None  # who turned it down or withdrew it, and why


def still_holds(publisher: Publisher, proposal: CapProposal, report: PlaceReport) -> bool:
    """Whether the place has been at the proposed level ever since."""
    now = publisher.public_level(report), report.since_s, publisher.status, None
    return now == (proposal.level, proposal.since_s, proposal.status, proposal.lapsed_s)


def report_behind(store: Store, publisher: Publisher, proposal: CapProposal) -> PlaceReport | None:
    """Return the place's report from the last cycle, unless the proposal is stale."""
    report = find_report(store, proposal.place)
    return report if report and still_holds(publisher, proposal, report) else None


def awaiting(store: Store, settings: LoadedSettings) -> list[WordedProposal]:
    """List the proposals that are not approved: worst first, and rejected ones last."""
    if not settings.cap:
        return []
    publisher = Publisher(settings)
    states = ("pending", "rejected", "withdrawn") if settings.cap.approval else ("withdrawn",)
    with store.transaction(writing=False):
        undecided = [p for p in stored.current_proposals(store) if p.state in states]
        undecided.sort(key=lambda p: (p.state != "pending", -p.level, p.number))
        return [
            _worded(publisher, proposal, report)._replace(refusal=_refusal(store, proposal))
            for proposal in undecided
            if (report := report_behind(store, publisher, proposal))
        ]


def _refusal(store: Store, proposal: CapProposal) -> Action | None:
    kind = {"rejected": "reject", "withdrawn": "withdraw"}.get(proposal.state)
    actions = newest_actions(store, [proposal.place], proposal.proposed_s) if kind else []
    return next((action for action in actions if action.kind == kind), None)


def ask_for_approval(
    store: Store, publisher: Publisher, reports: Mapping[str, PlaceReport], now_s: int
) -> None:
    """Queue one message that lists all pending proposals, if one is new or a reminder due."""
    settings = publisher.settings
    pending = [p for p in stored.current_proposals(store) if p.state == "pending"]
    if all(now_s - p.asked_s < settings.messages.remind_every for p in pending):
        return
    pending.sort(key=lambda p: (-p.level, p.asked_s, p.number))
    listed = [_worded(publisher, p, reports[p.place]) for p in pending[:_MOST_IN_A_MESSAGE]]
    places = tuple(proposal.place for proposal in pending)
    for name in dict.fromkeys(publisher.cap.notify):
        message = request_to(name, publisher, listed, places, now_s)
        outbox.enqueue(store, message, settings.recipients[name].addresses)
    stored.note_asked(store, now_s)


def request_to(
    recipient: str,
    publisher: Publisher,
    listed: list[WordedProposal],
    places: tuple[str, ...],
    at_s: int,
) -> Message:
    """Write the message that asks a recipient to approve some proposals."""
    console = publisher.settings.public_url
    link = console and f"{console}/approvals"
    facts = {"waiting": listed, "count": len(places)}
    level = Level.named(listed[0].level)
    draft = Draft(at_s, recipient, outbox.APPROVAL, level, facts, places, link=link)
    return publisher.writer.write(draft)


def _worded(publisher: Publisher, proposal: CapProposal, report: PlaceReport) -> WordedProposal:
    level = Level(proposal.level)
    return WordedProposal(
        proposal.number,
        report.id,
        report.name,
        str(level),
        proposal.proposed_s,
        proposal.status,
        *publisher.words(report, level),
        publisher.instruction(level),
        proposal.state in ("rejected", "withdrawn"),
    )
