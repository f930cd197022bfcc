"""The settings that say how a layer is read, and which of its columns holds what.

A key that is not set is looked for under its own name. One that is set to "" is not read.
"""

from pydantic import Field

from warnd.config.fields import Many, Section
from warnd.config.gauge_format import Encoding, Name


class LayerFormat(Section):
    """How a table of places, or a GIS layer, is read."""

    lat_column: Name | None = None
    lon_column: Name | None = None
    point_column: Name | None = None  # a latitude and a longitude in one cell
    crs: str | None = None  # if the file states none
    encoding: Encoding = "utf-8-sig"  # if the file is not UTF-8
    sheet: Name | None = None  # of a workbook, or a layer of a GeoPackage
    rows_at: Name | None = None  # the path of a list in JSON


class SiteColumns(Section):
    """`[site_columns]`: the columns of `sites_file`."""

    id: str | None = None
    name: str | None = None
    lat: str | None = None
    lon: str | None = None
    point: str | None = None  # both in one cell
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
