"""Settings of a pair of machines: a primary, and a standby that sends if the primary cannot."""

from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from warnd.config.delivery import encrypted
from warnd.config.fields import Seconds, Secret, Section
from warnd.config.web import base_address, is_loopback
from warnd.core.units import DAY_S, MINUTE_S

TAKE_OVER_AFTER_S = 10 * MINUTE_S


class Standby(Section):
    """The `[standby]` table. With `primary_url` this machine is the standby, else the primary."""

    primary_url: Annotated[str, AfterValidator(base_address), AfterValidator(encrypted)] = ""
    take_over_after: Annotated[Seconds, Field(ge=1, le=DAY_S)] = TAKE_OVER_AFTER_S
    secret: Secret | None = None  # the same on both; needless only through a tunnel to loopback

    @model_validator(mode="after")
    def _has_a_role(self) -> Self:
        if not (self.primary_url or self.secret):
            raise ValueError("give primary_url on the standby, and secret on both machines")
        if not (self.secret or is_loopback(urlsplit(self.primary_url).hostname)):
            raise ValueError(
                "the primary would refuse every call, as there is no secret. Make one with "
                '"openssl rand -base64 32", and add secret = { file = "PATH" } under [standby] '
                "on both machines"
            )
        return self
