"""Settings of public alerts in the Common Alerting Protocol."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from warnd.config.feeds import WebAddress
from warnd.config.fields import Many, RelativePath, Seconds, Section
from warnd.config.places import Name
from warnd.core.languages import N_
from warnd.core.levels import Level
from warnd.core.units import DAY_S, HOUR_S


def _sender(text: str) -> str:
    if not (text.isprintable() and re.fullmatch(r"[^\s,<&]+", text)):
        raise ValueError('it cannot hold a space, comma, < or &. Write it as in "cap@example.org"')
    return text


def _uri(url: str) -> str:
    if not re.fullmatch(r"([\w.~:/?@!$&'()*+,;=-]|%[0-9A-Fa-f]{2})+", url, re.ASCII):
        raise ValueError("it holds a character that an address cannot. Copy it from a browser")
    return url


Uri = Annotated[WebAddress, AfterValidator(_uri)]
Urgency = Literal["Immediate", "Expected", "Future"]
Severity = Literal["Extreme", "Severe", "Moderate", "Minor"]
Certainty = Literal["Observed", "Likely", "Possible", "Unlikely"]
Response = Literal["Shelter", "Evacuate", "Prepare", "Execute", "Avoid", "Monitor", "None"]


class CapWatch(Section):
    """What a watch means to the public."""

    urgency: Urgency = "Future"
    severity: Severity = "Moderate"
    certainty: Certainty = "Possible"
    response: Response = "Prepare"
    instruction: str = N_("Take care near steep slopes, and follow the advice of the authorities.")


class CapWarning(CapWatch):
    """What a warning means to the public."""

    urgency: Urgency = "Expected"
    severity: Severity = "Severe"
    response: Response = "Avoid"
    instruction: str = N_("Keep away from steep slopes, and follow the advice of the authorities.")


class Cap(Section):
    """The `[cap]` table: which alerts are published, where, and in whose name."""

    sender: Annotated[str, AfterValidator(_sender)]
    sender_name: Annotated[Name, Field(min_length=1)]
    status: Literal["actual", "exercise", "test"] = "actual"
    places: Many[str] = ()  # sites and zones; by default, every site
    min_level: Literal["watch", "warning"] = "watch"
    approval: bool = False
    notify: Many[str] = ()  # who is asked to approve

    folder: RelativePath | None = None
    url: Uri | None = None  # where the public finds that folder
    valid_for: Seconds = Field(6 * HOUR_S, ge=HOUR_S, le=7 * DAY_S)
    radius_km: float = Field(1, ge=0.001, le=1_000)

    language: str = Field("en", pattern=r"^[A-Za-z]{1,8}(-[A-Za-z0-9]{1,8})*$")
    event: Name = N_("Landslide")
    web: Uri | None = None  # a page that tells the public more
    contact: Name = ""
    watch: CapWatch = Field(default_factory=CapWatch)
    warning: CapWarning = Field(default_factory=CapWarning)

    @model_validator(mode="after")
    def _someone_is_asked(self) -> Self:
        if self.approval and not self.notify:
            raise ValueError("alerts would wait for approval unseen. Name a recipient in notify")
        return self

    @property
    def lowest_level(self) -> Level:
        """The lowest level that is published."""
        return Level.named(self.min_level)

    def meaning(self, level: int) -> CapWatch:
        """Give what a watch or a warning means to the public."""
        return self.warning if level == Level.WARNING else self.watch
