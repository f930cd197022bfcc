"""The notices about messages that did not get through."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from warnd.alerts.wording import Draft
from warnd.core.levels import Level
from warnd.core.messages import UNREACHED, Message

MISSED, DELAYED = "missed", "delayed"
KINDS = (UNREACHED, MISSED, DELAYED)
_MOST_ADDRESSES = 200


class Unreached(NamedTuple):
    """A warning that is not reaching an address."""

    address: str
    recipient: str
    subject: str
    at_s: int
    answer: str


class Missed(NamedTuple):
    """A message that was withdrawn unsent. They sort with the gravest last."""

    level: int
    at_s: int
    subject: str
    recipient: str


def draft_unreached(recipient: str, warnings: Sequence[Unreached], at_s: int) -> Draft:
    """Draft the notice that warnings are not reaching some addresses."""
    facts = {"warnings": warnings[:_MOST_ADDRESSES], "count": len(warnings)}
    sheets = {"undelivered": [warning._asdict() for warning in warnings]}
    return Draft(at_s, recipient, UNREACHED, Level.UNKNOWN, facts, sheets=sheets)


def draft_missed(count: int, listed: Sequence[Missed], at_s: int) -> Draft:
    """Draft the list of messages that were withdrawn while an address did not work."""
    missed = sorted(listed, key=lambda one: one.at_s)
    facts = {"missed": missed, "gravest": sorted(listed, reverse=True), "count": count}
    sheets = {"missed": [{"at_s": one.at_s, "subject": one.subject} for one in missed]}
    return Draft(at_s, listed[-1].recipient, MISSED, Level.UNKNOWN, facts, sheets=sheets)


def draft_delayed(message: Message, at_s: int) -> Draft:
    """Mark a message that a later one has overtaken, so that it is not taken for the latest."""
    facts = {"original": message}
    draft = Draft(at_s, message.recipient, DELAYED, message.level, facts, link=message.link)
    return draft._replace(attachments=message.attachments)


def sample_drafts(recipient: str) -> Iterator[Draft]:
    """Make up a notice of each kind, on which an operator's templates are tried."""
    at_s, subject = 1_700_000_000, "Landslide WARNING: Sample slope"
    yield draft_unreached(recipient, [Unreached("a@example.org", "a", subject, at_s, "550")], at_s)
    yield draft_missed(2, [Missed(Level.WARNING, at_s, subject, recipient)], at_s)
    yield draft_delayed(Message(at_s, recipient, "blind", Level.NORMAL, subject, "", ""), at_s)
