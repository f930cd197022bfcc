"""The settings that say which column of `sites_file` or `zones_file` holds what.

A key that is not set is looked for under its own name. One that is set to "" is not read.
"""

from pydantic import Field

from warnd.config.fields import Many, Section


class SiteColumns(Section):
    """`[site_columns]`: the columns of `sites_file`."""

    id: str | None = None
    name: str | None = None
    lat: str | None = None
    lon: str | None = None
    rain: str | None = None
    rules: str | None = None
    notify: str | None = None
    geometry: str | None = None
    zone: str | None = None
    start_km: str | None = None  # of a road, where its line begins


class ZoneColumns(Section):
    """`[zone_columns]`: the columns of `zones_file`."""

    id: str | None = None
    name: str | None = None
    notify: str | None = None
    min_sites: str | None = None


class ZoneDefaults(Section):
    """`[zone_defaults]`: the keys that a zone of a layer or a column takes if it gives none."""

    notify: Many[str] = ()
    min_sites: int = Field(default=1, ge=1)
