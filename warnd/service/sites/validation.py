"""What must hold of the sites before the service may watch them, and what is worth a caution."""

from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches

from warnd.config.feeds import L3_IS_OFTEN_EMPTY
from warnd.config.loading import LoadedSettings
from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.text import counted, first_few
from warnd.core.units import DAY_S, SHORTEST_DAY_S
from warnd.engine.evaluate import needs_hours
from warnd.engine.indicators.catalogue import Needs
from warnd.engine.pack_checks import check_pack
from warnd.notify.cap.check import cap_cautions, check_cap
from warnd.notify.channels.registry import review_channels
from warnd.service.sites.susceptibility import map_faults
from warnd.service.sites.watchlist import WatchedSite, Watchlist

_ONLY_DAILY = (
    "Rain is read once a day, with no faster source behind it, so tonight's rain cannot raise an "
    "alert before the morning."
)


def check_watchlist(watchlist: Watchlist, proven_packs: Collection[str] = ()) -> None:
    """Raise InputError at the first fault. `proven_packs` are digests that need no new probe."""
    for pack in watchlist.packs:
        if pack.digest not in proven_packs:
            check_pack(pack)
    settings = watchlist.settings
    reachable = {name for name, recipient in settings.recipients.items() if recipient.addresses}
    in_told_zones = {
        site
        for zone in settings.zones.values()
        if reachable & set(zone.notify)
        for site in zone.sites
    }
    for site in watchlist.sites.values():
        _check_ground(watchlist, site)
    untold = [
        site
        for site in watchlist.sites.values()
        if not (reachable & set(site.settings.notify) or site.id in in_told_zones)
    ]
    if untold:
        cause = "its alerts would reach nobody"
        if untold[0].id in settings.unzoned_sites:
            cause += ", as it is in no zone"
        if others := [site.id for site in untold[1:]]:
            cause += f". Nor would those of {first_few(others)}"
        cure = "Name a recipient with an address in its notify, its zone's, or [site_defaults]."
        raise InputError(_where(watchlist, untold[0]), cause, cure)
    by_email = any(recipient.email for recipient in settings.recipients.values())
    if by_email and not (settings.smtp or settings.microsoft365 or settings.maildir):
        cause = "there is no way to send mail, so alerts would reach nobody"
        raise InputError(settings.path, cause, "Add [smtp] or, for a trial, [maildir].")
    check_cap(settings)


def check_steps(watchlist: Watchlist, steps_s: Mapping[str, int]) -> None:
    """Refuse rules that need sub-daily rain at a site whose sources are all known to be daily."""
    for site in watchlist.sites.values():
        if needs_hours(site.pack) and _is_daily(site, steps_s):
            name = site.pack.inputs_needing("sub-daily rain")[0].name
            raise InputError(
                _where(watchlist, site),
                f"{site.pack.name} uses {name}, which its daily sources can never supply",
                "Add a sub-daily source, or choose other rules.",
            )


def cautions(watchlist: Watchlist, steps_s: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    """Yield the subject and text of each thing that an operator should know, but stops nothing."""
    zones = watchlist.settings.zones.values()
    told_alone = {site for zone in zones if zone.min_sites == 1 for site in zone.sites}
    for site in watchlist.sites.values():
        if not (site.settings.notify or site.id in told_alone):
            yield site.id, "No one is told if it alone is at warning. Give it a notify of its own."
        if _is_daily(site, steps_s):
            yield site.id, _ONLY_DAILY
        for source in site.sources:
            if source.is_gauge and source.stored_as not in steps_s:
                yield site.id, f"No readings of {source.label} have been found yet."
        if "earthquakes" in site.pack.needs and not watchlist.settings.feeds.earthquakes:
            yield site.id, "Its rules use shaking, but [feeds.earthquakes] is off."
    if (smap := watchlist.settings.feeds.smap) and "l3" in smap.levels:
        yield "feeds.smap", f"{L3_IS_OFTEN_EMPTY}."
    yield from uncalibrated(watchlist)
    yield from _layer_cautions(watchlist.settings)
    yield from map_faults(watchlist.survey)
    yield from review_channels(watchlist.settings)
    yield from cap_cautions(watchlist.settings)


def uncalibrated(watchlist: Watchlist) -> Iterator[tuple[str, str]]:
    """Yield the subject and text of a problem, if some sites have no row in their pack's table."""
    tabled = (site for site in watchlist.sites.values() if site.pack.site_table)
    if sites := [site.id for site in tabled if not site.pack.has_row_for(site.id)]:
        yield (
            f"{counted(len(sites), 'site')} not calibrated",
            N_(
                "the rules' table has no row for %(sites)s, so the pack's [site_values] are used, "
                'which may alert too often. Run "warnd calibrate" again, or add the rows.',
                sites=first_few(sites),
            ),
        )


def unzoned(settings: LoadedSettings) -> Iterator[tuple[str, str]]:
    """Yield the subject and text of a problem, if some sites are in none of a region's zones."""
    if sites := settings.unzoned_sites:
        yield (
            f"{counted(len(sites), 'site')} in no zone",
            N_(
                "no zone's recipients hear of %(sites)s. Redraw a zone, or name one in the "
                "sites' zone column.",
                sites=first_few(sites),
            ),
        )


def _layer_cautions(settings: LoadedSettings) -> Iterator[tuple[str, str]]:
    yield from unzoned(settings)
    for zone_id in settings.empty_zones:
        yield zone_id, "No site lies in this zone, so it is left out."
    for zone_id, zone in settings.zones.items():
        if not zone.notify:
            yield zone_id, "No one is told of this zone's level. Give it a notify."
    for place, table in (settings.sites, "site_columns"), (settings.zones, "zone_columns"):
        keys = dict(getattr(settings, table))
        for column in sorted({name for one in place.values() for name in one.attributes}):
            for key in get_close_matches(column.lower(), keys, n=1, cutoff=0.8):
                if keys[key] is None:
                    said = f'It is only an attribute. If it is "{key}", say so in [{table}].'
                    yield f'the column "{column}"', said


def _is_daily(site: WatchedSite, steps_s: Mapping[str, int]) -> bool:
    known = [steps_s.get(s.stored_as, DAY_S if s.is_gauge else 0) for s in site.sources]
    return any(s.stored_as in steps_s for s in site.sources) and min(known) >= SHORTEST_DAY_S


def _check_ground(watchlist: Watchlist, site: WatchedSite) -> None:
    lacking: list[tuple[Needs, str]] = []
    if not (watchlist.settings.feeds.smap and site.point):
        lacking += [("soil moisture", "Add [feeds.smap], and give the site lat and lon.")]
    if "susceptibility" in site.pack.needs and site.id not in watchlist.survey.susceptibility:
        if fault := watchlist.survey.map_faults.get(site.id):
            raise InputError(_where(watchlist, site), fault)
        cure = "Name a map under [susceptibility], and give the site a geometry or lat and lon."
        lacking += [("susceptibility", cure)]
    for needs, cure in lacking:
        for indicator in site.pack.inputs_needing(needs):
            cause = f"{site.pack.name} uses {indicator.name}, which the site can never supply"
            raise InputError(_where(watchlist, site), cause, cure)


def _where(watchlist: Watchlist, site: WatchedSite) -> str:
    return f"{watchlist.settings.path}, site {site.id}"
