"""Settings of who is told, and how."""

import re
from datetime import time
from email.utils import parseaddr
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from warnd.config.feeds import PositiveSeconds, WebAddress
from warnd.config.fields import ClockTime, Many, RelativePath, Seconds, Secret, Section
from warnd.config.web import is_loopback
from warnd.core.levels import Level
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S

_ADDRESS = re.compile(r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~.-]+@[A-Za-z0-9.-]+")
_QUALIFIED_NAME = re.compile(r"([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z][a-z0-9-]*[a-z0-9]")
_USUAL_PORTS = {"starttls": 587, "tls": 465, "none": 25}


def _mailbox(text: str) -> str:
    if not (text.isprintable() and text.count("@") == 1 and _ADDRESS.fullmatch(parseaddr(text)[1])):
        raise ValueError(f'{text!r} is not one email address. Write it as in "duty@example.org"')
    return text


def is_qualified_name(name: str) -> bool:
    """Tell whether a name is a full host name, such as "warnd.example.org"."""
    return name.isascii() and len(name) <= 253 and bool(_QUALIFIED_NAME.fullmatch(name.lower()))


def _greeting_name(text: str) -> str:
    if not (is_qualified_name(text) or re.fullmatch(r"\[([0-9.]+|IPv6:[0-9a-fA-F:.]+)\]", text)):
        cure = 'Write it as in "warnd.example.org" or "[192.0.2.7]"'
        raise ValueError(f"{text!r} is neither a full host name nor an address in brackets. {cure}")
    return text


Mailbox = Annotated[str, AfterValidator(_mailbox)]  # may carry a name: "Alerts <a@example.org>"
Address = Annotated[Mailbox, AfterValidator(lambda text: parseaddr(text)[1])]


class Smtp(Section):
    """The `[smtp]` table: the mail server that sends email."""

    host: str
    port: int | None = Field(None, ge=1, le=65_535)
    security: Literal["starttls", "tls", "none"] = "starttls"
    sender: Mailbox
    username: str | None = None
    password: Secret | None = None
    greeting_name: Annotated[str, AfterValidator(_greeting_name)] | None = None
    ca_file: RelativePath | None = None
    timeout: Annotated[Seconds, Field(gt=0)] = 30

    @property
    def port_in_use(self) -> int:
        """The port that is set, or else the usual one for the kind of security."""
        return self.port or _USUAL_PORTS[self.security]

    @model_validator(mode="after")
    def _safe_login(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("give both username and password, or neither")
        is_local = self.host in ("localhost", "127.0.0.1")
        if self.password and self.security == "none" and not is_local:
            raise ValueError('the password would travel unencrypted. Set security = "starttls"')
        return self


class Maildir(Section):
    """The `[maildir]` table: a folder that takes the email, in place of a server."""

    path: RelativePath
    sender: Mailbox = "warnd@localhost"


class Recipient(Section):
    """A person or team that is told, with their addresses and what they want to hear."""

    email: Many[Address] = ()
    webhook: Many[str] = ()  # names of [webhooks.NAME] tables
    apprise: Many[str] = ()  # names of [apprise.NAME] tables
    min_level: Literal["watch", "warning"] = "watch"
    digest: bool = True
    advice: dict[Literal["normal", "watch", "warning"], str] = {}  # in place of the packs'
    language: str | None = Field(None, pattern=r"^[\w-]+$")  # shipped, or a folder of templates
    escalate_to: Many[str] = ()  # who is told of a warning that nobody has acknowledged
    escalate_after: Annotated[Seconds, Field(ge=1)] = 30 * MINUTE_S

    @model_validator(mode="after")
    def _someone_to_escalate_to(self) -> Self:
        if "escalate_after" in self.model_fields_set and not self.escalate_to:
            raise ValueError("escalate_after is set, but not who is next. Add escalate_to")
        return self

    @property
    def lowest_level(self) -> Level:
        """The lowest level of which this recipient is told."""
        return Level.named(self.min_level)

    @property
    def addresses(self) -> list[tuple[str, str]]:
        """Each channel and address at which this recipient is reached."""
        routes = [("email", address) for address in self.email]
        routes += [("webhook", f"webhooks.{name}") for name in self.webhook]
        routes += [("apprise", f"apprise.{name}") for name in self.apprise]
        return list(dict.fromkeys(routes))


class Messages(Section):
    """The `[messages]` table: templates, and when reminders, outlooks and the digest go out."""

    templates: RelativePath | None = None
    signature: str = ""  # ends every message
    remind_every: Annotated[Seconds, Field(ge=10 * MINUTE_S)] = 6 * HOUR_S
    link_lasts: Annotated[Seconds, Field(ge=10 * MINUTE_S, le=30 * DAY_S)] = 3 * DAY_S
    digest_at: ClockTime = time(7)
    outlook_chance: float = Field(default=0.3, gt=0, le=1)  # of an ensemble's members


def travels_in_clear(url: str) -> bool:
    """Tell whether a request to this address would leave the machine unencrypted."""
    parts = urlsplit(url)
    return parts.scheme != "https" and not is_loopback(parts.hostname)


def encrypted(url: str) -> str:
    """Refuse an address to which a secret would travel in clear."""
    if travels_in_clear(url):
        raise ValueError('a secret would travel unencrypted. Start the address with "https://"')
    return url.rstrip("/")


SafeAddress = Annotated[WebAddress, AfterValidator(encrypted)]


class Webhook(Section):
    """A `[webhooks.NAME]` table: a web address to which alerts are posted."""

    url: Secret
    signing_key: Secret | None = None
    token: Secret | None = None  # sent as a bearer token
    timeout: PositiveSeconds = 30


class Apprise(Section):
    """An `[apprise.NAME]` table: a chat or SMS service that is reached through Apprise."""

    url: Secret
    full_text: bool = False  # the email's text, in place of one fit for SMS
    timeout: PositiveSeconds = 60


class Microsoft365(Section):
    """The `[microsoft365]` table: email that is sent through Microsoft Graph."""

    tenant: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9.-]*$")
    client_id: str
    client_secret: Secret
    sender: Mailbox
    login_url: SafeAddress = "https://login.microsoftonline.com"
    graph_url: SafeAddress = "https://graph.microsoft.com"
    timeout: PositiveSeconds = 30
