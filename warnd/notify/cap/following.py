"""Keeping what the public has been told in step with the levels."""

from collections.abc import Mapping

from warnd.alerts.report import PlaceReport
from warnd.alerts.wording import Writer
from warnd.config.loading import LoadedSettings
from warnd.core.levels import Level
from warnd.notify.cap.proposals import ask_for_approval, still_holds
from warnd.notify.cap.publisher import Publisher, Thread, open_threads
from warnd.store import cap as stored
from warnd.store import standby
from warnd.store.cap import CapProposal
from warnd.store.database import Store


def follow_levels(
    store: Store,
    settings: LoadedSettings,
    writer: Writer,
    reports: Mapping[str, PlaceReport],
    now_s: int,
) -> None:
    """Publish, update, cancel or propose public alerts to match a cycle's levels.

    Call in the transaction that stores the reports. A rise may wait for approval; nothing else
    does, since an alert that is no longer true must not stand for want of an officer.
    """
    if settings.cap is None:
        return
    publisher = Publisher(settings, writer)
    threads = _cancel_ended(store, publisher, reports, now_s)
    proposals = _lapse_stale(store, publisher, reports, now_s)
    # A standby starts no alert while its primary works, but sees its own to their end.
    for place in threads if standby.is_passive(store) else publisher.places:
        report, thread = reports[place], threads.get(place, ())
        level, told = publisher.public_level(report), _level_of(thread)
        must_wait = settings.cap.approval or place in proposals  # as one that was withdrawn does
        if level > told and must_wait and not _is_approved(proposals.get(place)):
            if place not in proposals:
                stored.propose(store, place, level, report.since_s or 0, publisher.status, now_s)
            level = told
        half_spent = thread and thread[-1].expires_s - now_s <= settings.cap.valid_for / 2
        if level != told or half_spent:
            publisher.publish(store, report, level, thread, now_s)
    ask_for_approval(store, publisher, reports, now_s)


def _cancel_ended(
    store: Store, publisher: Publisher, reports: Mapping[str, PlaceReport], now_s: int
) -> dict[str, Thread]:
    """Cancel the threads whose alert is over, and return those that go on."""
    going_on = {}
    for place, thread in open_threads(store, now_s).items():
        report = reports.get(place)
        if report and publisher.public_level(report) and publisher.is_own(thread):
            going_on[place] = thread
        else:
            level = Level.named(report.level) if report else Level.UNKNOWN
            publisher.cancel(store, thread, level, now_s)
    return going_on


def _lapse_stale(
    store: Store, publisher: Publisher, reports: Mapping[str, PlaceReport], now_s: int
) -> dict[str, CapProposal]:
    """Mark the stale proposals as lapsed, and return, by place, those that still hold."""
    _follow_withdrawals_down(store, publisher, reports)
    current = stored.current_proposals(store)
    holding = {
        p.place: p
        for p in current
        if p.place in reports
        and still_holds(publisher, p, reports[p.place])
        and (not reports[p.place].worse if p.state == "withdrawn" else publisher.cap.approval)
    }
    stored.lapse(store, [p.number for p in current if p.place not in holding], now_s)
    return holding


def _follow_withdrawals_down(
    store: Store, publisher: Publisher, reports: Mapping[str, PlaceReport]
) -> None:
    """Keep a withdrawn warning from coming back as a watch, which would end in an all-clear."""
    for proposal in stored.current_proposals(store):
        if proposal.state != "withdrawn" or not (report := reports.get(proposal.place)):
            continue
        if Level.NORMAL < (level := publisher.public_level(report)) < proposal.level:
            stored.lower(store, proposal.number, level, report.since_s)


def _level_of(thread: Thread) -> Level:
    return Level(thread[-1].level) if thread else Level.NORMAL


def _is_approved(proposal: CapProposal | None) -> bool:
    return proposal is not None and proposal.state == "approved"
