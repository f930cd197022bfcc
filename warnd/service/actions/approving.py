"""An officer's word on what the public is told."""

from warnd.alerts.report import PlaceReport
from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.levels import Level
from warnd.core.times import span
from warnd.core.units import HOUR_S
from warnd.notify.cap.proposals import report_behind
from warnd.notify.cap.publisher import Publisher, open_threads
from warnd.service.actions.officer import Officer
from warnd.store import cap as stored
from warnd.store.cap import CapProposal
from warnd.store.decisions import find_report, last_uptime

OLDEST_LEVEL_S = HOUR_S  # a level worked out longer ago may have ended unseen


def approve(officer: Officer, number: int, why: str) -> str:
    """Publish a proposed alert, or one that was rejected, if its level still stands."""
    store, publisher = officer.store, Publisher(officer.settings)
    with store.transaction():
        proposal, report = _undecided(officer, publisher, number)
        last = last_uptime(store)
        if last and (age_s := officer.now_s - last.last_s) > OLDEST_LEVEL_S:
            cause = N_(
                "it may be stale, as the level was last worked out %(span)s ago", span=span(age_s)
            )
            raise InputError(f"public alert {number}", cause, "Start the service, and try again.")
        thread = open_threads(store, officer.now_s).get(proposal.place, ())
        alert = publisher.publish(
            store, report, publisher.public_level(report), thread, officer.now_s
        )
        stored.settle(store, number, "approved")
        sentence = N_(
            "Published the %(level)s for %(name)s as %(status)s.",
            level=report.level,
            name=report.name,
            status=alert.status,
        )
        officer.record(
            "approve", report.id, why, sentence, number=number, identifier=alert.identifier
        )
    return sentence


def reject(officer: Officer, number: int, why: str) -> str:
    """Keep a level from the public for as long as it lasts. A further rise is proposed anew."""
    with officer.store.transaction():
        proposal, report = _undecided(officer, Publisher(officer.settings), number)
        if proposal.state != "pending":
            raise InputError(f"public alert {number}", N_("it has already been rejected"))
        stored.settle(officer.store, number, "rejected")
        sentence = N_(
            "Kept the %(level)s for %(name)s from the public.", level=report.level, name=report.name
        )
        officer.record("reject", report.id, why, sentence, number=number)
    return sentence


def withdraw(officer: Officer, place: str, why: str) -> str:
    """Take back a place's public alert without saying that the danger has passed.

    Its level stays as it is. The public hear again only if that rises, or a warning gets worse.
    """
    store, publisher, name = officer.store, Publisher(officer.settings), officer.name_of(place)
    with store.transaction():
        if not (thread := open_threads(store, officer.now_s).get(place)):
            raise InputError(name, N_("no public alert is in force there"))
        publisher.cancel(store, thread, Level.UNKNOWN, officer.now_s)
        report = find_report(store, place)
        # A higher level that waits for approval goes on waiting.
        if report and (level := publisher.public_level(report)) == thread[-1].level:
            own = [one.number for one in stored.current_proposals(store) if one.place == place]
            stored.lapse(store, own, officer.now_s)
            spell = level, report.since_s or 0, publisher.status
            stored.propose(store, place, *spell, officer.now_s, "withdrawn")
        sentence = N_("Withdrew the public alert for %(name)s, with no all-clear.", name=name)
        officer.record("withdraw", place, why, sentence, identifier=thread[-1].identifier)
    return sentence


def publish_drill(officer: Officer, why: str) -> str:
    """Publish a public alert with the status Test."""
    with officer.store.transaction():
        alert = Publisher(officer.settings).drill(officer.store, officer.now_s)
        sentence = N_("Published a Test alert, %(identifier)s.", identifier=alert.identifier)
        officer.record("cap drill", "cap", why, sentence, identifier=alert.identifier)
    return sentence


def _undecided(
    officer: Officer, publisher: Publisher, number: int
) -> tuple[CapProposal, PlaceReport]:
    where, cure = f"public alert {number}", N_("Look again at the list of those that wait.")
    if (proposal := stored.proposal(officer.store, number)) is None:
        raise InputError(where, "there is none with this number", cure)
    if proposal.state == "approved":
        cure = N_("It ends with its level, unless you withdraw it.")
        raise InputError(where, N_("it has already been published"), cure)
    if (report := report_behind(officer.store, publisher, proposal)) is None:
        raise InputError(
            where, N_("it is stale: the level or the settings have changed since"), cure
        )
    return proposal, report
