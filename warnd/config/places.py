"""Settings of the gauges, sites and zones."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from warnd.config.address_times import check_times, has_times
from warnd.config.feeds import PositiveSeconds, WebAddress, check_patience
from warnd.config.fields import Many, RelativePath, Seconds, Secret, Section
from warnd.config.gauge_format import GaugeFormat
from warnd.config.maps import ReachSettings, SusceptibilitySettings
from warnd.core.text import folded, one_line
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S

MAX_SOURCES = 15
NEARBY = "nearby"  # in a site's rain: interpolated from the gauges that have a position


def _plain_id(text: str) -> str:
    if not text or text.startswith(".") or not text.isprintable() or {"/", "\\"} & set(text):
        raise ValueError("an id cannot be empty, start with a dot or hold a slash. Rename it")
    return text


Id = Annotated[str, Field(max_length=100), AfterValidator(_plain_id)]
Name = Annotated[str, Field(max_length=200), AfterValidator(one_line)]
Sources = Annotated[Many[str], Field(min_length=1, max_length=MAX_SOURCES)]
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
Attributes = dict[str, float | str]
# One geometry, in degrees of WGS 84. It is too bulky for the stored copy of the settings.
GeoJson = Annotated[str | None, Field(pattern=r'^\{"type":', exclude=True)]


class GaugeSettings(GaugeFormat):
    """A `[gauges.ID]` table: where a gauge's files are, and when its readings are due."""

    path: RelativePath | None = None  # may be a glob
    url: WebAddress | None = None
    every: PositiveSeconds = 5 * MINUTE_S  # how often a url is fetched
    window: Seconds = 3 * DAY_S  # from a url's {start} to its {end}
    headers: dict[HeaderName, Secret] = {}  # sent to the url's own host, and no other
    delay: Seconds | None = None
    stale_after: Seconds | None = None
    lat: float | None = Field(None, ge=-90, le=90)
    lon: float | None = Field(None, ge=-180, le=180)
    positions: RelativePath | None = None  # of the gauges in its `gauge_column`: id, lat, lon

    @model_validator(mode="after")
    def _one_position_each(self) -> Self:
        if (self.lat is None) != (self.lon is None):
            raise ValueError("give both lat and lon")
        if self.gauge_column and self.lat is not None:
            raise ValueError("it holds many gauges. Give positions, a table of id, lat and lon")
        if self.positions and not self.gauge_column:
            raise ValueError("positions is for many gauges. Set gauge_column, or give lat and lon")
        return self

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.path is None) == (self.url is None):
            raise ValueError("give either a path or a url")
        check_patience(self.delay, self.stale_after)
        return self

    @model_validator(mode="after")
    def _request_makes_sense(self) -> Self:
        check_times(self.url or "")
        if self.headers and not self.url:
            raise ValueError("headers go with a url. Remove them")
        if "window" in self.model_fields_set and not has_times(self.url or ""):
            raise ValueError("window goes with a url that holds {start} or {end}. Add them")
        if self.window < 2 * HOUR_S:
            raise ValueError('window is under two hours. Lengthen it, as in "1d"')
        return self


class Site(Section):
    """A slope or a stretch of road, with its sources of rain, its rules and its recipients."""

    name: Name = ""
    lat: float | None = Field(None, ge=-90, le=90)
    lon: float | None = Field(None, ge=-180, le=180)
    rain: Sources
    rules: str
    notify: Many[str] = ()
    geometry: RelativePath | None = None
    susceptibility: SusceptibilitySettings | None = None
    reach: ReachSettings | None = None
    attributes: Attributes = {}  # the other columns of its row, as the file spells them
    shape: GeoJson = None  # its line or polygon in a layer; lat and lon lie on it
    length_m: float | None = Field(None, ge=0)  # of a road

    def attribute(self, column: str) -> float | str | None:
        """Look up an attribute, without regard to the case of its name."""
        wanted = folded(column)
        return next((v for name, v in self.attributes.items() if folded(name) == wanted), None)

    @model_validator(mode="before")
    @classmethod
    def _no_default_rules(cls, table: object) -> object:
        if isinstance(table, dict) and not table.get("rules"):
            raise ValueError(
                "no rules are named, and there is no default: thresholds from elsewhere miss most "
                'landslides. Set rules to a pack that is valid here, or run "warnd calibrate"'
            )
        return table

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if (self.lat is None) != (self.lon is None):
            raise ValueError("give both lat and lon")
        if len(set(self.rain)) < len(self.rain):
            raise ValueError("rain names a source twice. Remove one")
        return self


class SiteDefaults(Section):
    """`[site_defaults]`: the keys that a site takes if it does not give its own."""

    rain: Sources | None = None
    rules: str | None = None
    notify: Many[str] = ()
    susceptibility: SusceptibilitySettings | None = None
    reach: ReachSettings | None = None


class Zone(Section):
    """A group of sites, which takes the level that `min_sites` of them reach."""

    name: Name = ""
    sites: Many[str] = ()  # besides those that its polygon or the `zone` column gives it
    min_sites: int = Field(1, ge=1)
    notify: Many[str] = ()
    geometry: RelativePath | None = None
    susceptibility: SusceptibilitySettings | None = None
    attributes: Attributes = {}
    shape: GeoJson = None  # its polygon in `zones_file`

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        if len(set(self.sites)) < len(self.sites):
            raise ValueError("sites names a site twice. Remove one")
        if self.min_sites > len(self.sites) > 0:
            raise ValueError(f"min_sites is more than its {len(self.sites)} sites. Lower it")
        return self
