"""Loading the settings together with the sites and zones of their layers."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from warnd.config.fields import validate
from warnd.config.loading import (
    LoadedSettings,
    SiteRow,
    ZoneRow,
    find_settings,
    read_settings,
    with_sites,
)
from warnd.config.settings import Settings
from warnd.ingest.positions import with_positions

if TYPE_CHECKING:
    from warnd.ingest.layers.rows import Row


def load_settings(given: Path | None) -> LoadedSettings:
    """Find, read and check the settings, with their files' sites and zones among their own."""
    path = find_settings(given).absolute()
    settings = read_settings(path)
    if not (settings.sites_file or settings.zones_file):
        return with_positions(with_sites(settings, path))
    from warnd.ingest.layers.sites import read_sites
    from warnd.ingest.layers.zones import make_zones

    rows = read_sites(settings.sites_file, settings) if settings.sites_file else []
    sites = list(_valid_sites(rows, settings))  # before the zones, which go by their positions
    zones = [(where, validate(ZoneRow, keys, where)) for where, keys in make_zones(settings, rows)]
    return with_positions(with_sites(settings, path, sites, zones))


def _valid_sites(rows: "list[Row]", settings: Settings) -> Iterator[tuple[str, SiteRow]]:
    defaults = {key: value for key, value in settings.site_defaults if value}
    folder = (settings.sites_file or Path()).parent
    for where, keys, _ in rows:
        own = {key: value for key, value in keys.items() if key != "zone"}
        yield where, validate(SiteRow, defaults | own, where, folder)
