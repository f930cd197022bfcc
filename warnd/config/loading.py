"""Finding the settings, reading them, and checking that their names refer to each other."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from pydantic import Field

from warnd.config.delivery import Recipient
from warnd.config.fields import parse_toml, read_text, suggest, validate
from warnd.config.places import NEARBY, Id, Site, Zone
from warnd.config.settings import RAIN_FEEDS, Feeds, Settings
from warnd.core.errors import InputError
from warnd.core.text import folded

SYSTEM_SETTINGS = Path("/etc/warnd/warnd.toml")
SYSTEM_STATE = "/var/lib/warnd"


class SiteRow(Site):
    """A site as a row of `sites_file` gives it, with its id."""

    id: Id = Field(exclude=True)


class ZoneRow(Zone):
    """A zone as `zones_file` or the `zone` column gives it, with its id."""

    id: Id = Field(exclude=True)


class LoadedSettings(Settings):
    """Settings that have passed every check, with their files' sites and zones among their own."""

    path: Path
    empty_zones: tuple[str, ...] = ()  # of `zones_file`: they hold no site, and are left out
    unzoned_sites: tuple[str, ...] = ()  # in no zone, where a layer or a column makes the zones
    positions: dict[str, tuple[float, float]] = {}  # each gauge's lat and lon, by its name in rain
    # By site, the gauges that stand in its rain in the place of "nearby": their km and weights.
    nearby: dict[str, dict[str, tuple[float, float]]] = {}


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
    settings: Settings,
    path: Path,
    rows: Sequence[tuple[str, SiteRow]] = (),
    zone_rows: Sequence[tuple[str, ZoneRow]] = (),
) -> LoadedSettings:
    """Add the files' sites and zones, each with its place in its file, and check every name."""
    zones = _zones(settings, path, zone_rows)
    tables = [(f"{path}, sites.{key}", site) for key, site in settings.sites.items()]
    settings = _with_addressees(settings, [*tables, *rows, *zones.values()])
    _check_sections(settings, path)
    _check_escalation(settings, path)
    sites = dict(settings.sites)
    for where, site in tables:
        _check_site(site, settings, where)
    for where, row in rows:
        if row.id in sites:
            raise InputError(where, f'there is already a site "{row.id}"', "Give it its own id.")
        _check_site(row, settings, where)
        sites[row.id] = row
    if not sites:
        raise InputError(path, "there are no sites", "Add a [sites.ID] table or a sites_file.")
    for zone_id, (where, zone) in zones.items():
        if zone_id in sites:
            cure = 'Give the zone its own or, for a layer, set id = "name" under [zone_columns].'
            raise InputError(where, f'a site has this id too: "{zone_id}"', cure)
        _require_known(zone.sites, sites, "site", where)
        _require_known(zone.notify, settings.recipients, "recipient", where)
    zoned = {site for _, zone in zones.values() for site in zone.sites}
    loaded = {
        "path": path,
        "sites": _spelt_alike(sites),
        "zones": {key: zone for key, (_, zone) in zones.items() if zone.sites},
        "empty_zones": tuple(key for key, (_, zone) in zones.items() if not zone.sites),
        "unzoned_sites": tuple(key for key in sites if zone_rows and key not in zoned),
    }
    return LoadedSettings.model_construct(None, **(dict(settings) | loaded))


def _zones(
    settings: Settings, path: Path, rows: Sequence[tuple[str, ZoneRow]]
) -> dict[str, tuple[str, Zone]]:
    """Give each zone by its id, with its place. A `[zones.ID]` table adds to the row of that id."""
    zones: dict[str, tuple[str, Zone]] = {}
    for where, row in rows:
        table = settings.zones.get(row.id) or Zone.model_construct()
        keys = dict(settings.zone_defaults) | _given(row) | _given(table)
        keys["sites"] = tuple(dict.fromkeys(row.sites + table.sites))
        keys["notify"] = tuple(dict.fromkeys(row.notify + table.notify)) or keys["notify"]
        keys["min_sites"] = min(keys["min_sites"], len(keys["sites"]))  # or it could never warn
        zones[row.id] = where, row.model_copy(update=keys)
    for zone_id, table in settings.zones.items():
        where = f"{path}, zones.{zone_id}"
        if not (table.sites or zone_id in zones):
            cause = "it has no sites, and no layer or column has a zone of this id"
            raise InputError(where, cause, suggest(zone_id, zones).strip() or "List its sites.")
        zones.setdefault(zone_id, (where, table))
    return zones


def _given(zone: Zone) -> dict[str, Any]:
    return {key: getattr(zone, key) for key in zone.model_fields_set}


def _with_addressees(settings: Settings, places: Iterable[tuple[str, Site | Zone]]) -> Settings:
    """Make a recipient of each email address that stands in a `notify`."""
    recipients = dict(settings.recipients)
    for where, place in places:
        for name in place.notify:
            if "@" in name and name not in recipients:
                recipients[name] = validate(Recipient, {"email": name}, where)
    return settings.model_copy(update={"recipients": recipients})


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
    for name in settings.grids.keys() & {*settings.gauges, *Feeds.model_fields, NEARBY}:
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
        is_nearby = source == NEARBY and NEARBY not in settings.gauges
        if is_nearby and not any(
            g.positions or g.lat is not None for g in settings.gauges.values()
        ):
            cure = "Give each [gauges.ID] its lat and lon or, if it holds many gauges, positions."
            raise InputError(where, "nearby needs gauges that have a position", cure)
        if is_nearby or source in RAIN_FEEDS or source in settings.grids:
            if source in RAIN_FEEDS and getattr(settings.feeds, source) is None:
                raise InputError(where, f"the feed {source} is off", f"Add [feeds.{source}].")
            if site.lat is None:
                raise InputError(where, f"{source} needs to know where it is", "Give lat and lon.")
            continue
        gauge_id, slash, _ = source.partition("/")
        if gauge_id not in settings.gauges:  # a slip in a grid's name is pointed out too
            name = source if gauge_id in settings.grids else gauge_id
            _require_known([name], [*settings.gauges, *settings.grids, NEARBY], "gauge", where)
        holds_many = bool(settings.gauges[gauge_id].gauge_column)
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
