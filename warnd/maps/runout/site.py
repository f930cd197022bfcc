"""Sites' reaches for the daemon: each worked out once, then read from a small file."""

from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from warnd.config.maps import ReachSettings
from warnd.config.places import Site
from warnd.config.settings import Settings
from warnd.core.errors import InputError, require_extra
from warnd.core.file_cache import cached
from warnd.core.languages import N_
from warnd.core.text import first_few
from warnd.maps.runout.result import Reach
from warnd.maps.survey import outline_of
from warnd.maps.terrain import GIS_PACKAGES

if TYPE_CHECKING:
    from warnd.maps.runout.survey import ReachEstimator

# Raise it when the method or the shipped law changes, so that what was kept is worked out again.
VERSION = 4
MOST_FOLLOWED = 8  # of the sources that a map gives for one site
_KEPT: TypeAdapter[Reach | None] = TypeAdapter(Reach | None)


class SiteReaches:
    """One pass over the sites, in which those with the same files share one reading of them."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self._open = settings, lru_cache(maxsize=4)(_open)

    def of(self, site: Site) -> Reach | None:
        """Give a site's reach, or None if its map has no source for it.

        It is worked out again only when a setting or a file changes.
        """
        own = site.reach
        assert own
        if not (own.source or own.area_m2 or own.susceptibility):
            if not (path := self.settings.susceptibility.overridden_by(site.susceptibility).map):
                cure = "Name a map under [susceptibility], or give the reach a source or area_m2."
                raise InputError("reach", "it has no source of debris", cure)
            own = own.model_copy(update={"susceptibility": path})
        point = () if site.lat is None or site.lon is None else (site.lat, site.lon)
        outline = outline_of(site) if own.susceptibility else None
        if not (own.source or outline or point):
            cure = "Give the site lat and lon, or its reach a source."
            raise InputError("reach", "the source has no place", cure)
        facts, folder = [VERSION, point, outline, dict(own)], self.settings.state_dir / "reach"
        return cached(_KEPT, folder, facts, partial(self._estimate, own, point, outline))

    def _estimate(
        self, own: ReachSettings, point: tuple[float, ...], outline: Path | str | None
    ) -> Reach | None:
        estimator = self._open(own)
        if outline:
            return _from_map(estimator, outline)
        source, *others = estimator.sources(*point)
        if others:
            cause = f"it has {len(others) + 1} features, and a site has one source"
            raise InputError(str(own.source), cause, "Keep one, or make a site for each.")
        return estimator.follow(source).reach


def _open(settings: ReachSettings) -> "ReachEstimator":
    require_extra("research", *GIS_PACKAGES)
    from warnd.maps.runout.survey import ReachEstimator

    return ReachEstimator(settings)


def _from_map(estimator: "ReachEstimator", outline: Path | str) -> Reach | None:
    """Follow the sources that most overlook a site, and give the longest of those that meet it."""
    from warnd.maps.terrain.vectors import read_outlines

    [site] = read_outlines([outline], estimator.dem.grid.crs)
    sources = estimator.prone_ground.above(site)
    findings, faults = estimator.follow_each(sources[:MOST_FOLLOWED])
    if faults and not findings:
        raise faults[0]
    if not findings:
        return None
    worst = max(findings, key=lambda each: (each.meets(site), each.reach.distances.upper_m))
    notes = [worst.reach.origin]
    if len(sources) > 1:
        one = N_("The map gives 1 other source for this site.")
        many = N_("The map gives %(count)s other sources for this site.", count=len(sources) - 1)
        notes.append(many if len(sources) > 2 else one)
    roads = (a.name for each in findings for a in each.reach.in_the_way if a.kind == "road")
    listed = {"", *(asset.name for asset in worst.reach.in_the_way)}
    if others := [name for name in dict.fromkeys(roads) if name not in listed]:
        notes.append(N_("Debris from there could also reach %(roads)s.", roads=first_few(others)))
    return replace(worst.reach, origin=" ".join(notes))
