"""Loading the settings together with their table of sites."""

from collections.abc import Iterable
from pathlib import Path

from warnd.config.fields import validate
from warnd.config.loading import LoadedSettings, SiteRow, find_settings, read_settings, with_sites
from warnd.config.settings import Settings


def load_settings(given: Path | None) -> LoadedSettings:
    """Find, read and check the settings, with the sites of `sites_file` among their own."""
    path = find_settings(given).absolute()
    settings = read_settings(path)
    return with_sites(settings, path, _site_rows(settings))


def _site_rows(settings: Settings) -> Iterable[tuple[str, SiteRow]]:
    if (path := settings.sites_file) is None:
        return
    from warnd.ingest.tables.sites import read_sites

    defaults = {key: value for key, value in settings.site_defaults if value}
    for line, row in read_sites(path):
        where = f"{path}, line {line}"
        yield where, validate(SiteRow, defaults | row, where, path.parent)
