"""Settings of the network, and of the satellite, forecast and earthquake feeds."""

from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    Field,
    FiniteFloat,
    PlainSerializer,
    SerializationInfo,
    model_validator,
)

from warnd.config.fields import Many, RelativePath, Seconds, Secret, Section
from warnd.config.gauge_format import GaugeFormat
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError('not a web address. Write it as in "https://host.example.org"')
    if "@" in parts.netloc:
        raise ValueError("a user name or password does not belong in an address. Remove it")
    return url


def host_of(url: str) -> str:
    """Give the host of an address, which is all of it that may be shown or stored.

    Its path and query may hold a key.
    """
    return urlsplit(url).netloc


def _dumped_address(url: str, info: SerializationInfo) -> str:
    """Give only the host, unless the address is to be read again as a setting."""
    return url if info.round_trip else host_of(url)


def check_patience(delay_s: int | None, stale_after_s: int | None) -> None:
    """Refuse a source whose readings would be overdue before they were due."""
    if stale_after_s is not None and stale_after_s < (delay_s or 0):
        raise ValueError("stale_after is shorter than delay, but includes it. Lengthen it")


WebAddress = Annotated[
    str, AfterValidator(_web_address), PlainSerializer(_dumped_address, when_used="json")
]
PositiveSeconds = Annotated[Seconds, Field(gt=0)]
ImergRun = Literal["half_hourly", "early", "late", "final"]
SmapLevel = Literal["l4", "l3"]
L3_IS_OFTEN_EMPTY = (
    "NASA recommends no SMAP L3 value in mountains or dense forest, so it is empty at most slopes. "
    'L4 has values there: to use it alone, set feeds.smap.levels = ["l4"]'
)


class Network(Section):
    """The `[network]` table: the proxy and certificates for web requests."""

    proxy: WebAddress | None = None
    proxy_user: str | None = None
    proxy_password: Secret | None = None
    no_proxy: Many[str] = ()  # hosts and domains that are reached directly
    ca_file: RelativePath | None = None  # trusted as well as the public authorities

    @model_validator(mode="after")
    def _whole_login(self) -> Self:
        if (self.proxy_user is None) != (self.proxy_password is None):
            raise ValueError("give both proxy_user and proxy_password, or neither")
        return self


class ProductSettings(Section):
    """A collection in NASA's catalogue."""

    short_name: str
    version: str | None = None  # None for the feed's


def _product(short_name: str, **keys: str) -> Any:
    """Make a default that is built only when it is needed, so that commands start fast."""
    return Field(default_factory=lambda: ProductSettings(short_name=short_name, **keys))


class EarthdataSettings(Section):
    """The settings that NASA's feeds share."""

    path: RelativePath | None = None  # local files, instead of the service
    cmr_url: WebAddress = "https://cmr.earthdata.nasa.gov"
    login_url: WebAddress = "https://urs.earthdata.nasa.gov"
    token: Secret | None = None
    netrc: RelativePath | None = None  # used without a token; $NETRC or ~/.netrc by default
    # The catalogue names the hosts to fetch from. Only these, and its own, are shown the token.
    token_domains: Many[str] = ("earthdata.nasa.gov", "earthdatacloud.nasa.gov", "eosdis.nasa.gov")
    opendap: bool = True
    first_pull: PositiveSeconds = 30 * DAY_S
    deadline: PositiveSeconds = 15 * MINUTE_S  # for a whole granule
    max_granule_mb: int = Field(1000, gt=0)
    max_pull_mb: int = Field(2000, gt=0)  # of whole granules, in a pull that is not a backfill
    every: PositiveSeconds = 30 * MINUTE_S
    page_size: int = Field(2000, gt=0, le=2000)


class Imerg(EarthdataSettings):
    """The `[feeds.imerg]` table: rain measured by satellite."""

    version: str = "07"
    runs: Annotated[Many[ImergRun], Field(min_length=1)] = ("half_hourly", "early", "late", "final")
    half_hourly: ProductSettings = _product("GPM_3IMERGHHE")
    early: ProductSettings = _product("GPM_3IMERGDE")
    late: ProductSettings = _product("GPM_3IMERGDL")
    final: ProductSettings = _product("GPM_3IMERGDF")
    delay: Seconds = 6 * HOUR_S
    stale_after: Seconds | None = None

    @model_validator(mode="before")
    @classmethod
    def _late_run_comes_later(cls, table: object) -> object:
        runs = str(table.get("runs", "early")) if isinstance(table, dict) else "early"
        if isinstance(table, dict) and "early" not in runs and "half_hourly" not in runs:
            return {"delay": "18h", **table}
        return table


class Smap(EarthdataSettings):
    """The `[feeds.smap]` table: soil moisture measured by satellite."""

    levels: Annotated[Many[SmapLevel], Field(min_length=1)] = ("l4", "l3")
    l4: ProductSettings = _product("SPL4SMGP", version="008")
    l3: ProductSettings = _product("SPL3SMP_E", version="006")
    every: PositiveSeconds = 6 * HOUR_S
    delay: Seconds = 3 * DAY_S
    stale_after: PositiveSeconds = 7 * DAY_S  # the age at which soil indicators are unavailable

    @model_validator(mode="after")
    def _versions_named(self) -> Self:
        if self.l4.version is None or self.l3.version is None:
            raise ValueError('give the product a version, as in version = "008"')
        return self


class OpenMeteo(Section):
    """The `[feeds.open_meteo]` table: past and forecast rain from weather models."""

    forecast_url: WebAddress = "https://api.open-meteo.com/v1/forecast"
    archive_url: WebAddress = "https://archive-api.open-meteo.com/v1/archive"
    ensemble_url: WebAddress = "https://ensemble-api.open-meteo.com/v1/ensemble"
    api_key: Secret | None = None
    forecast: bool = True
    forecast_days: int = Field(7, ge=1, le=16)
    model: str | None = None
    archive_model: str | None = None
    ensemble: Annotated[str, Field(pattern=r"^\w+$")] | None = None  # one model's name
    ensemble_every: PositiveSeconds = 6 * HOUR_S
    first_pull: PositiveSeconds = 30 * DAY_S
    calls_per_minute: int = Field(500, gt=0)  # as the service counts them
    calls_per_hour: int = Field(4800, ge=0)  # 0 for no limit
    calls_per_day: int = Field(9800, ge=0)
    every: PositiveSeconds = HOUR_S
    delay: Seconds = 2 * HOUR_S
    stale_after: Seconds | None = None

    @model_validator(mode="before")
    @classmethod
    def _subscription_lifts_limits(cls, table: object) -> object:
        if isinstance(table, dict) and table.get("api_key"):
            return {"calls_per_hour": 0, "calls_per_day": 0, **table}
        return table


class Forecast(GaugeFormat):
    """A table of forecast rain that another service drops in a folder, laid out as a gauge's."""

    path: RelativePath
    every: PositiveSeconds = 10 * MINUTE_S


SITE_RADIUS_M = 300.0  # the worst slope this near speaks for a site


class EarthquakeSettings(Section):
    """The `[feeds.earthquakes]` table: which earthquakes to follow, and how to score them."""

    base_url: WebAddress = "https://earthquake.usgs.gov"
    every: PositiveSeconds = 2 * MINUTE_S
    min_magnitude: float = Field(4.5, ge=0, le=10)
    min_pgv: float = Field(5.0, gt=0, le=200)  # cm/s; a site shaken less is in no notice
    notify_within: PositiveSeconds = 7 * DAY_S  # an earthquake first seen later alerts nobody
    follow: PositiveSeconds = 30 * DAY_S  # for revisions and deletions
    site_radius_m: float = Field(SITE_RADIUS_M, ge=0, le=5000)
    dem: RelativePath | None = None
    elevation_unit: Literal["m", "ft"] | None = None
    layers: RelativePath | None = None
    model: RelativePath | None = None
    values: dict[str, FiniteFloat] = Field({})  # one value for a layer or a variable
