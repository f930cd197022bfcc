"""What the operator's maps and layers say of every place: worked out once, then kept on disk."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from threading import Event
from time import monotonic
from typing import Any

from pydantic import TypeAdapter

from warnd.config.maps import SusceptibilitySettings
from warnd.config.places import Site, Zone
from warnd.config.settings import Settings
from warnd.core.errors import InputError, require_extra
from warnd.core.file_cache import cached
from warnd.engine.indicators.susceptibility import Susceptibility
from warnd.maps.consequence import Consequence, Tally, column_values

# Raise it when a method changes, so that earlier results are passed over.
_VERSION = 3
_RATINGS, _TALLY = TypeAdapter(list[Susceptibility | str]), TypeAdapter(Tally)
_GIS = ("rasterio", "shapely", "pyogrio")
_PATIENCE_S = 3  # the longest that cycles wait for a survey, in all


class Survey:
    """The susceptibility of each place, and what is at stake there. Each is found on first use.

    A fault is noted, and spoils only what depends on the faulty file.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.map_faults: dict[str, str] = {}  # by place
        self.consequence_faults: dict[str, str] = {}  # by key of the settings
        self._finished = Event()

    @cached_property
    def susceptibility(self) -> Mapping[str, Susceptibility]:
        """The rating of each place that a map covers, by its id."""
        found = {}
        for (own, _), outlines in self._batches.items():
            facts = [_VERSION, own.model_dump(exclude={"ari95_mm"}), list(outlines.values())]
            work, folder = partial(_rate, own, outlines), self.settings.state_dir / "susceptibility"
            try:
                ratings = cached(_RATINGS, folder, facts, work)
            except InputError as error:
                ratings = [str(error)] * len(outlines)
            for place_id, rating in zip(outlines, ratings, strict=True):
                if isinstance(rating, str):
                    self.map_faults[place_id] = rating
                else:
                    found[place_id] = replace(rating, ari95_mm=own.ari95_mm)
        return found

    @cached_property
    def consequence(self) -> Consequence:
        """The road, buildings and people at each site, and the value of its chosen column."""
        own, sites = self.settings.consequence, self.settings.sites
        tallies, values = {}, None
        for name, key in ("road_km", "roads"), ("buildings", "buildings"), ("people", "people"):
            if getattr(own, key) or (key == "roads" and self._has_lines):
                tallies[name] = self._noting_faults(key, partial(self._tally, key))
        if not own.roads:
            tallies["road_km"] = (tallies.get("road_km") or Tally([], {})).with_lengths(sites)
        if own.column:
            values = self._noting_faults("column", partial(column_values, sites, own.column))
        known = {name: tally for name, tally in tallies.items() if tally and tally.parts_of}
        return Consequence(known, own.column or "", values or {})

    @property
    def is_slow(self) -> bool:
        """Whether it has any file to read, or any road to measure."""
        own = self.settings.consequence
        return bool(self._batches or self._has_lines or own.model_fields_set)

    def finish(self) -> None:
        """Work out everything now."""
        try:
            _ = self.susceptibility, self.consequence
        finally:
            self._finished.set()

    def so_far(self) -> "Survey":
        """Give what is known by now, for a cycle, while another thread runs `finish`."""
        if not self.is_slow:
            return self
        self._finished.wait(self._give_up_at - monotonic())
        known = Survey(self.settings)
        known.susceptibility = vars(self).get("susceptibility", {})
        known.consequence = vars(self).get("consequence") or Consequence({}, "", {})
        return known

    @cached_property
    def _give_up_at(self) -> float:
        return monotonic() + _PATIENCE_S

    @cached_property
    def _batches(self) -> dict[tuple[SusceptibilitySettings, Path | None], dict[str, Path | str]]:
        """The outlines that are rated together. One in a file of its own is rated alone."""
        batches: dict[Any, dict[str, Path | str]] = defaultdict(dict)
        for place_id, place in (self.settings.sites | self.settings.zones).items():
            own = self.settings.susceptibility.overridden_by(place.susceptibility)
            if own.map and (outline := outline_of(place)):
                batches[own, place.geometry][place_id] = outline
        return batches

    @cached_property
    def _has_lines(self) -> bool:
        """Whether some sites may be lines, and there are the means to find their overlaps."""
        sites = self.settings.sites.values()
        drawn = any(site.geometry or (site.shape and site.length_m) for site in sites)
        return drawn and all(map(find_spec, _GIS))

    def _tally(self, key: str) -> Tally:
        own = self.settings.consequence
        outlines = {
            site_id: outline
            for site_id, site in self.settings.sites.items()
            if (outline := outline_of(site)) and (isinstance(outline, str) or outline.is_file())
        }

        def count() -> Tally:
            require_extra("research", *_GIS)
            from warnd.maps.terrain.exposure import count_exposed

            return count_exposed(key, own, outlines)

        facts = [_VERSION, key, getattr(own, key), own.people_column, own.within_m, outlines]
        return cached(_TALLY, self.settings.state_dir / "consequence", facts, count)

    def _noting_faults(self, key: str, work: Callable[[], Any]) -> Any:
        try:
            return work()
        except InputError as error:
            self.consequence_faults[f"consequence.{key}"] = f"Sites are ranked without it. {error}"
            return None


def _rate(
    settings: SusceptibilitySettings, outlines: Mapping[str, Path | str]
) -> list[Susceptibility | str]:
    require_extra("research", *_GIS)
    from warnd.maps.terrain.sampling import sample_map

    return sample_map(settings, list(outlines.values()))


def outline_of(place: Site | Zone) -> Path | str | None:
    """A place's own file or, for a site, its shape or its point as GeoJSON."""
    if place.geometry or isinstance(place, Zone):
        return place.geometry
    if place.shape or place.lat is None:
        return place.shape
    return f'{{"type":"Point","coordinates":[{place.lon},{place.lat}]}}'
