"""A message as an email."""

from datetime import UTC, datetime
from email.header import Header
from email.headerregistry import HeaderRegistry
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, parseaddr
from functools import cache

from warnd.core.levels import Level
from warnd.core.messages import Kind, Message


class _Headers(HeaderRegistry):
    """Makes the class of each header once, where the library makes it anew for every message."""

    __getitem__ = cache(HeaderRegistry.__getitem__)


_SEVEN_BIT = SMTP.clone(cte_type="7bit", refold_source="none", header_factory=_Headers())


def as_email(message: Message, sender: str, address: str, token: str) -> EmailMessage:
    """Make the email that carries a message to an address.

    The same arguments give the same Message-ID, so that a repeat is known for one.
    """
    domain = parseaddr(sender)[1].rpartition("@")[2]
    email = EmailMessage(_SEVEN_BIT)
    email["From"], email["To"] = sender, address
    email.set_raw("Subject", _encoded(message.subject))
    email["Date"] = format_datetime(datetime.fromtimestamp(message.at_s, UTC))
    email["Message-ID"] = f"<{token}@{domain}>"
    email["Auto-Submitted"] = "auto-generated"
    email["X-Warnd-Kind"], email["X-Warnd-Level"] = message.kind, str(Level(message.level))
    if message.kind in (str(Kind.ALERT), str(Kind.ESCALATION)) and message.level == Level.WARNING:
        email["Importance"] = "high"
    email.set_content(message.text)
    email.add_alternative(message.html.replace('"cid:image"', '"cid:image@warnd"'), subtype="html")
    if message.image is not None:
        *_, html = email.iter_parts()
        html.add_related(
            message.image,
            "image",
            "png",
            cid="<image@warnd>",
            filename="chart.png",
            disposition="inline",
        )
    for name, content in message.attachments:
        if name.endswith(".csv"):
            email.add_attachment(content, "text", "csv", filename=name, params={"charset": "utf-8"})
        else:
            email.add_attachment(content, "application", "zip", filename=name)
    return email


def _encoded(subject: str) -> str:
    """Encode and fold a subject line.

    The newer header classes lose spaces as they fold, and decode "=?…?=" in a site's name.
    """
    plain = subject.isascii() and "=?" not in subject
    return Header(subject, "ascii" if plain else "utf-8", header_name="Subject").encode()
