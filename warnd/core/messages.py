"""The kinds of event, and the message that tells of them."""

from typing import NamedTuple

from warnd.core.levels import Named


class Kind(Named):
    """What there is to tell, in the order in which it is sent."""

    ALERT = 0  # a rise, or a warning that has got worse
    ESCALATION = 1  # a warning that nobody has acknowledged, passed on
    CROSSING = 2  # a level that was reached and left before anyone could know
    STAND_DOWN = 3
    RESUMED = 4  # the level in force as a silence or an override ends
    BLIND = 5
    RECOVERED = 6
    SOURCE_SILENT = 7  # one of a site's several sources
    SOURCE_BACK = 8
    OUTLOOK = 9
    REMINDER = 10
    DIGEST = 11
    OLD_CROSSING = 12  # told only in the digest


SOURCE_KINDS = (Kind.SOURCE_SILENT, Kind.SOURCE_BACK)
# These say how things stand, so any later message makes them out of date.
PASSING_KINDS = (str(Kind.REMINDER), str(Kind.DIGEST))
UNREACHED = "unreached"  # the kind of a notice that a warning is not reaching some address


class Attachment(NamedTuple):
    """A file that goes with an email."""

    name: str
    content: bytes


class Message(NamedTuple):
    """A message to one recipient, worded and ready for any channel."""

    at_s: int
    recipient: str
    kind: str
    level: int
    subject: str
    text: str
    html: str
    image: bytes | None = None  # a PNG, which the HTML shows as "cid:image"
    link: str = ""  # by which it is acknowledged
    places: tuple[str, ...] = ()
    attachments: tuple[Attachment, ...] = ()
