"""The whole of warnd.toml."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from warnd.config.cap import Cap
from warnd.config.delivery import Apprise, Maildir, Messages, Microsoft365, Recipient, Smtp, Webhook
from warnd.config.feeds import (
    EarthquakeSettings,
    Forecast,
    Imerg,
    Network,
    OpenMeteo,
    Smap,
    WebAddress,
)
from warnd.config.fields import RelativePath, Section, ZoneName, suggest
from warnd.config.gauge_format import Encoding
from warnd.config.grids import GridSettings
from warnd.config.layers import LayerFormat, SiteColumns, ZoneColumns, ZoneDefaults
from warnd.config.maps import ConsequenceSettings, SusceptibilitySettings
from warnd.config.places import GaugeSettings, Id, Site, SiteDefaults, Zone
from warnd.config.standby import Standby
from warnd.config.web import Web

RAIN_FEEDS = ("imerg", "open_meteo")


class Feeds(Section):
    """The `[feeds]` tables. Each feed is off until it is named."""

    imerg: Imerg | None = None
    smap: Smap | None = None
    open_meteo: OpenMeteo | None = None
    forecast: Forecast | None = None
    earthquakes: EarthquakeSettings | None = None


class Settings(Section):
    """Every key and table of a settings file, each valid in itself.

    `loading.with_sites` checks the names by which the tables refer to each other.
    """

    state_dir: RelativePath = Field(Path("state"), validate_default=True)
    timezone: ZoneName = "UTC"
    sites_file: RelativePath | None = None
    zones_file: RelativePath | None = None
    layer_crs: str | None = None  # of a layer that states none
    layer_encoding: Encoding = "utf-8-sig"  # of a table of sites, zones or positions
    section_length_m: int | None = Field(None, ge=10, le=1_000_000)  # into which roads are cut
    heartbeat_url: WebAddress | None = None

    smtp: Smtp | None = None
    microsoft365: Microsoft365 | None = None
    maildir: Maildir | None = None
    webhooks: dict[Id, Webhook] = {}
    apprise: dict[Id, Apprise] = {}
    cap: Cap | None = None  # without it, nothing is published
    messages: Messages = Field(default_factory=Messages)
    recipients: dict[Id, Recipient] = {}
    web: Web | None = None  # without it, nothing listens
    standby: Standby | None = None

    network: Network = Field(default_factory=Network)
    gauges: dict[Id, GaugeSettings] = {}
    grids: dict[Id, GridSettings] = {}
    feeds: Feeds = Field(default_factory=Feeds)

    susceptibility: SusceptibilitySettings = Field(default_factory=SusceptibilitySettings)
    consequence: ConsequenceSettings = Field(default_factory=ConsequenceSettings)
    site_defaults: SiteDefaults = Field(default_factory=SiteDefaults, exclude=True)
    site_columns: SiteColumns = Field(default_factory=SiteColumns)
    zone_defaults: ZoneDefaults = Field(default_factory=ZoneDefaults)
    zone_columns: ZoneColumns = Field(default_factory=ZoneColumns)
    sites: dict[Id, Site] = {}
    zones: dict[Id, Zone] = {}

    @property
    def public_url(self) -> str:
        """The address at which people reach the console; blank if there is none."""
        return (self.web and self.web.public_url) or ""

    @property
    def is_standby(self) -> bool:
        """Whether this machine leaves the sending to a primary, for as long as that works."""
        return bool(self.standby and self.standby.primary_url)

    @property
    def routes(self) -> set[tuple[str, str]]:
        """The channel and address of every way to reach a recipient."""
        return {route for recipient in self.recipients.values() for route in recipient.addresses}

    @property
    def layer_format(self) -> LayerFormat:
        """How the files of sites, zones and gauges' positions are read."""
        return LayerFormat(crs=self.layer_crs, encoding=self.layer_encoding)

    def place(self, place_id: str) -> Site | Zone | None:
        """Look up a site or a zone by its id."""
        return self.sites.get(place_id) or self.zones.get(place_id)

    def name_of(self, place_id: str) -> str:
        """Return the name of a site or zone, or its id if it has none or is not in the settings."""
        place = self.place(place_id)
        return (place and place.name) or place_id

    @model_validator(mode="before")
    @classmethod
    def _with_site_defaults(cls, table: Any) -> Any:
        with suppress(AttributeError, KeyError, TypeError):  # validation names what is no table
            sites = {key: table["site_defaults"] | site for key, site in table["sites"].items()}
            return table | {"sites": sites}
        return table

    @model_validator(mode="after")
    def _channels_exist(self) -> Self:
        if self.microsoft365 and (self.smtp or self.maildir):
            raise ValueError("[microsoft365] is set as well as [smtp] or [maildir]. Keep one")
        for name, recipient in self.recipients.items():
            for table, named in ("webhooks", recipient.webhook), ("apprise", recipient.apprise):
                known = getattr(self, table)
                for unknown in set(named) - known.keys():
                    # It is not quoted, as it may be a URL that was put here by mistake.
                    hint = suggest(unknown, known) or " Put its URL in one, and give that name."
                    raise ValueError(f"recipients.{name} names no [{table}.NAME] table.{hint}")
        return self
