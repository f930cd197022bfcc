"""The rules that the sites have now, and what would be lost by replacing them."""

from collections.abc import Set
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from warnd.analysis.calibration.formulas import pack_asking_for
from warnd.analysis.calibration.packs import RULES
from warnd.config.fields import path_from
from warnd.config.loading import LoadedSettings
from warnd.core.errors import InputError
from warnd.core.text import first_few
from warnd.engine.rules.lookup import PackFinder
from warnd.engine.rules.pack import REGION_PACK
from warnd.engine.rules.pack_file import Advice
from warnd.service.sites.watchlist import Watchlist, build_watchlist

NEVER_CALIBRATED = ("earthquakes", "susceptibility")


class CurrentRules(NamedTuple):
    """The rules that the sites have now."""

    watchlist: Watchlist  # with a stand-in for each pack that does not load
    unloadable: dict[str, InputError | None]  # by site; None if it awaits its first pack
    in_output: set[str]  # the sites whose rules are in the folder that calibration writes
    exist: bool = True  # False if only rain was given, and every pack is a stand-in
    regional: Set[str] = frozenset()  # the sites that name that folder, or its region's pack

    @classmethod
    def of(cls, settings: LoadedSettings, out: Path) -> Self:
        """Load each site's pack, and note those that do not load or that lie in `out`."""
        folder, finder = (out / RULES).resolve(), PackFinder(settings.path.parent)
        resolved = cache(lambda rules: path_from(settings.path.parent, rules).resolve())
        packs, unloadable, in_output, regional = {}, {}, set(), set()
        for site_id, site in settings.sites.items():
            named, own = resolved(site.rules), folder / f"{site_id}.toml"
            if named in (folder, folder / REGION_PACK):
                regional.add(site_id)
            if site_id in regional or named == own:
                in_output.add(site_id)
            try:
                packs[site_id] = finder.find(site.rules, site_id)
            except InputError as error:
                written = own.exists() or (site_id in regional and (folder / REGION_PACK).exists())
                awaited = site_id in in_output and not written
                packs[site_id], unloadable[site_id] = pack_asking_for(), None if awaited else error
        return cls(build_watchlist(settings, packs), unloadable, in_output, regional=regional)

    @property
    def advice(self) -> dict[str, Advice]:
        """The advice of each site whose rules load."""
        sites = self.watchlist.sites.values()
        return {s.id: s.pack.advice_at(s.id) for s in sites if s.id not in self.unloadable}

    def warnings(self, calibrated: Set[str]) -> list[str]:
        """Say what would be lost by replacing the rules of the `calibrated` sites."""
        old = {site: self.watchlist.sites[site].pack for site in calibrated - set(self.unloadable)}
        warnings = []
        if error := next(filter(None, self.unloadable.values()), None):
            warnings.append(f"The current rules are not compared. {error}")
        if live := self.in_output & set(old):
            warnings.append(
                f"The rules in use at {first_few(sorted(live), 1)} were overwritten, and only "
                "their advice was kept. The service takes the new ones when it next starts or "
                "reloads."
            )
        for need in NEVER_CALIBRATED:
            if sites := [site for site, pack in old.items() if need in pack.needs]:
                warnings.append(
                    f"The current rules at {first_few(sorted(sites), 1)} have terms for {need}, "
                    "and the new ones do not. Add any that you need before you use them."
                )
        return warnings
