"""Comparing the settings of the two machines, by checksums that give nothing away."""

from collections.abc import Iterator
from hashlib import sha256
from typing import TYPE_CHECKING

from warnd.config.settings import Settings
from warnd.core.languages import N_
from warnd.core.text import first_few

if TYPE_CHECKING:  # it is slow to import, and `warnd status` must not wait
    from warnd.service.sites.watchlist import Watchlist

Setup = dict[str, dict[str, str]]  # for each part of the settings, a checksum of each entry
_DIFFERENCES = {
    "sites": N_("These sites differ between the two machines: %(names)s."),
    "rules": N_("The rules of these sites differ between the two machines: %(names)s."),
    "zones": N_("These zones differ between the two machines: %(names)s."),
    "recipients": N_("These recipients differ between the two machines: %(names)s."),
}


def checksum(*values: object) -> str:
    """Give a short checksum of some plain values."""
    return sha256(repr(values).encode()).hexdigest()[:16]


def setup_of(watchlist: "Watchlist") -> Setup:
    """Sum up what decides who is told what. Paths and servers may differ, and are left out."""
    settings, sites = watchlist.settings, watchlist.sites
    return {
        "sites": {
            key: checksum(site.name, site.point, site.settings.rain, sorted(site.settings.notify))
            for key, site in sites.items()
        },
        "rules": {key: checksum(site.pack.digest) for key, site in sites.items()},
        "zones": {key: checksum(zone.model_dump_json()) for key, zone in settings.zones.items()},
        "recipients": {
            key: checksum(one.addresses, one.min_level, one.escalate_to)
            for key, one in settings.recipients.items()
        },
        "addresses": dict.fromkeys(address_checksums(settings), ""),
    }


def address_checksums(settings: Settings) -> set[str]:
    """Give a checksum of each address. Mail that only goes to a folder does not reach the same."""
    return {checksum(route, settings.maildir is None) for route in settings.routes}


def setup_checksum(setup: Setup) -> str:
    """Give one checksum for a whole setup, so that it travels only when it differs."""
    return checksum([(part, sorted(entries.items())) for part, entries in sorted(setup.items())])


def is_other_installation(own: Setup, other: Setup) -> bool:
    """Say whether two machines have no site in common, or no address."""
    parts = ("sites", "addresses")
    return any(own[part] and own[part].keys().isdisjoint(other.get(part, {})) for part in parts)


def differences(own: Setup, other: Setup) -> Iterator[str]:
    """Yield a sentence for each part of the settings that differs."""
    for part, sentence in _DIFFERENCES.items():
        here, there = own[part], other.get(part, {})
        names = {name for name, _ in here.items() ^ there.items()}
        if part == "rules":  # a site that one machine lacks is named once
            names &= here.keys() & there.keys()
        if names:
            yield sentence % {"names": first_few(sorted(names))}
