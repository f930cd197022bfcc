"""Finding the pack that a site's `rules` names: a shipped one, a file, or a folder of them."""

import os
from functools import cache
from pathlib import Path

from warnd.config.fields import path_from
from warnd.core.errors import InputError
from warnd.engine.rules.pack import REGION_PACK, Pack, load_pack, locate_pack, shipped_packs


class PackFinder:
    """Finds packs by paths from one folder, and loads each only once."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._load = folder, cache(load_pack)
        self._named, self._packs_in = cache(self._find_named), cache(self._list_packs)

    def find(self, rules: str, site_id: str) -> Pack:
        """Give a site's pack. In a folder, that is `SITE.toml` if there is one, or the region's."""
        files = self._packs_in(rules)
        if own := files.get(f"{site_id}.toml"):
            return self._load(own)
        if files and REGION_PACK not in files:
            cure = 'Run "warnd calibrate" again, or name other rules for this site.'
            raise InputError(path_from(self._folder, rules), "it has no pack for this site", cure)
        return self._named(rules)

    def _list_packs(self, rules: str) -> dict[str, Path]:
        """List the packs of a folder by name; none if `rules` names no folder."""
        path = path_from(self._folder, rules)
        if rules in shipped_packs() or not os.path.isdir(path):  # noqa: PTH112, as in locate_pack
            return {}
        return {file.name: file for file in path.glob("*.toml")}

    def _find_named(self, rules: str) -> Pack:
        """Load a pack. The region's answers for `SITE.toml`, if its table has that site."""
        try:
            path = locate_pack(rules, self._folder)
        except InputError:
            named = path_from(self._folder, rules)
            region = named.parent / REGION_PACK
            if region.is_file() and self._load(region).has_row_for(named.stem):
                return self._load(region)
            raise
        return self._load(path)
