"""Finding the settings, reading them, and checking that their names refer to each other."""

import os
import re
from collections.abc import Collection, Iterable
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from pydantic import Field

from warnd.config.fields import parse_toml, read_text, suggest, validate
from warnd.config.places import Id, Site
from warnd.config.settings import RAIN_FEEDS, Feeds, Settings
from warnd.core.errors import InputError
from warnd.core.text import folded

SYSTEM_SETTINGS = Path("/etc/warnd/warnd.toml")
SYSTEM_STATE = "/var/lib/warnd"


class SiteRow(Site):
    """A site as a row of `sites_file` gives it, with its id."""

    id: Id = Field(exclude=True)


class LoadedSettings(Settings):
    """Settings that have passed every check, with the sites of `sites_file` among their own."""

    path: Path


def find_settings(given: Path | None) -> Path:
    """Find the settings file: `given`, $WARND_CONFIG, ./warnd.toml or the system's."""
    if given or os.environ.get("WARND_CONFIG"):
        return given or Path(os.environ["WARND_CONFIG"])
    for path in (Path("warnd.toml"), SYSTEM_SETTINGS):
        if os.access(path, os.F_OK):  # under sudo, the present folder may be closed to us
            return path
    raise InputError(
        "warnd.toml",
        "there are no settings here or in /etc/warnd",
        'Name them with --config, or make some with "warnd init DIR".',
    )


def load_top_keys(given: Path | None) -> Settings:
    """Read only the keys above the first table.

    They are enough to find the state folder, whatever is wrong below them.
    """
    path = find_settings(given).absolute()
    return _parsed(re.split(r"(?m)^[ \t]*\[", read_text(path), maxsplit=1)[0], path)


def _parsed(text: str, path: Path) -> Settings:
    table = parse_toml(text, path)
    if path.parent == SYSTEM_SETTINGS.parent:
        table.setdefault("state_dir", SYSTEM_STATE)
    return validate(Settings, table, path, path.parent)


def read_settings(path: Path) -> Settings:
    """Read a settings file, and validate each of its tables."""
    return _parsed(read_text(path), path)


def with_sites(
    settings: Settings, path: Path, rows: Iterable[tuple[str, SiteRow]]
) -> LoadedSettings:
    """Add the rows of `sites_file`, each with its place in that file, and check every name."""
    _check_sections(settings, path)
    _check_escalation(settings, path)
    sites = dict(settings.sites)
    for site_id, site in sites.items():
        _check_site(site, settings, f"{path}, sites.{site_id}")
    for where, row in rows:
        if row.id in sites:
            raise InputError(where, f'there is already a site "{row.id}"', "Give it its own id.")
        _check_site(row, settings, where)
        sites[row.id] = row
    if not sites:
        raise InputError(path, "there are no sites", "Add a [sites.ID] table or a sites_file.")
    for zone_id, zone in settings.zones.items():
        where = f"{path}, zones.{zone_id}"
        if zone_id in sites:
            raise InputError(where, "a site has this id too", "Give the zone its own.")
        _require_known(zone.sites, sites, "site", where)
        _require_known(zone.notify, settings.recipients, "recipient", where)
    sites = _spelt_alike(sites)
    return LoadedSettings.model_construct(None, **(dict(settings) | {"sites": sites, "path": path}))


def _spelt_alike(sites: dict[str, Site]) -> dict[str, Site]:
    """Give all sites one spelling of each gauge.

    A gauge in a `gauge_column` is one source, however its case and spacing vary among sites.
    """
    spellings: dict[tuple[str, str], str] = {}

    def first_spelling(source: str) -> str:
        gauge_id, _, name = source.partition("/")
        return spellings.setdefault((gauge_id, folded(name)), source)

    rain = {key: tuple(dict.fromkeys(map(first_spelling, s.rain))) for key, s in sites.items()}
    return {
        key: site if rain[key] == site.rain else site.model_copy(update={"rain": rain[key]})
        for key, site in sites.items()
    }


def _check_sections(settings: Settings, path: Path) -> None:
    if settings.smtp and settings.maildir:
        raise InputError(path, "both [smtp] and [maildir] are set", "Keep one of them.")
    for gauge_id in settings.gauges.keys() & Feeds.model_fields.keys():
        raise InputError(f"{path}, gauges.{gauge_id}", "this is a feed's name", "Rename the gauge.")
    for name in settings.grids.keys() & {*settings.gauges, *Feeds.model_fields, "nearby"}:
        cause = "a gauge or a feed has this name"
        raise InputError(f"{path}, grids.{name}", cause, "Rename the grid.")


def _check_escalation(settings: Settings, path: Path) -> None:
    chains = {name: recipient.escalate_to for name, recipient in settings.recipients.items()}
    for name, next_names in chains.items():
        where = f"{path}, recipients.{name}.escalate_to"
        _require_known(next_names, chains, "recipient", where)
        for next_name in next_names:
            if not settings.recipients[next_name].addresses:
                raise InputError(where, f'"{next_name}" has no address', "Give it one.")
    try:
        TopologicalSorter(chains).prepare()
    except CycleError as error:
        circle = error.args[1][::-1]
        where = f"{path}, recipients.{circle[-2]}.escalate_to"
        cause = f"escalation goes round in a circle: {' to '.join(circle)}"
        raise InputError(where, cause, "End the chain at someone.") from None


def _check_site(site: Site, settings: Settings, where: str) -> None:
    _require_known(site.notify, settings.recipients, "recipient", where)
    for source in site.rain:
        if source in RAIN_FEEDS or source in settings.grids:
            if source in RAIN_FEEDS and getattr(settings.feeds, source) is None:
                raise InputError(where, f"the feed {source} is off", f"Add [feeds.{source}].")
            if site.lat is None:
                raise InputError(where, f"{source} needs to know where it is", "Give lat and lon.")
            continue
        gauge_id, slash, _ = source.partition("/")
        if gauge_id not in settings.gauges:  # a slip in a grid's name is pointed out too
            name = source if gauge_id in settings.grids else gauge_id
            _require_known([name], [*settings.gauges, *settings.grids], "gauge", where)
        holds_many = settings.gauges[gauge_id].gauge_column is not None
        if holds_many and not slash:
            raise InputError(where, f"{gauge_id} holds many gauges", f'Name one: "{gauge_id}/ID".')
        if slash and not holds_many:
            cure = f'Name it "{gauge_id}", or set its gauge_column.'
            raise InputError(where, f"{gauge_id} holds only one gauge", cure)


def _require_known(names: Iterable[str], known: Collection[str], what: str, where: str) -> None:
    for name in names:
        if name not in known:
            cure = suggest(name, known).strip() or f"Add [{what}s.{name}]."
            raise InputError(where, f'there is no {what} "{name}"', cure)
