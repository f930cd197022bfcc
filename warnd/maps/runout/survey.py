"""From a source, a DEM and a model to the debris' reach."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from warnd.config.maps import ReachSettings
from warnd.core.errors import InputError
from warnd.core.progress import tracked
from warnd.core.verdicts import StudyVerdict
from warnd.maps.runout.assets import AssetHit, AssetLayer
from warnd.maps.runout.estimates import (
    Slide,
    by_plain_rule_m,
    load_laws,
    swiss_laws,
    why_not_the_profile,
)
from warnd.maps.runout.ground import DemParts, LocalDem
from warnd.maps.runout.path import Track, trace
from warnd.maps.runout.prone_ground import ProneGround
from warnd.maps.runout.result import BY_PROFILE, BY_SIZE, DistanceRange, Reach, rounded_up_m
from warnd.maps.runout.source import (
    MOST_SOURCES,
    DebrisSource,
    Scar,
    measure,
    read_shapes,
    read_sources,
    source_at,
)
from warnd.maps.terrain.dem import Dem
from warnd.maps.terrain.grid import WGS84, reproject_points

# The path is followed for this many times the upper estimate by size, within these limits.
FOLLOWED_TIMES, FOLLOWED_M = 5, (2_000, 30_000)
_PROFILE_POINTS = 8_000


class Profile(NamedTuple):
    """The fall of the ground along a path."""

    distances_m: np.ndarray
    drops_m: np.ndarray  # below the crown


@dataclass(frozen=True)
class ReachFinding:
    """A source's reach, with the measurements behind it, for maps and reports."""

    source: DebrisSource
    scar: Scar
    track: Track
    profile: Profile
    estimates: dict[str, DistanceRange]
    hits: list[AssetHit]
    reach: Reach

    def corridors(self) -> dict[str, shapely.Geometry]:
        """Give each corridor, the longest first, so that the shorter are drawn over it."""
        lengths_m = self.reach.lengths_m
        return {kind: self.track.corridor(m, self.scar.width_m) for kind, m in lengths_m.items()}

    def meets(self, shape: shapely.Geometry) -> bool:
        """Whether the corridor up to the upper distance meets a shape in the DEM's coordinates."""
        corridor = self.track.corridor(self.reach.distances.upper_m, self.scar.width_m)
        return corridor.intersects(shapely.transform(shape, self.source.frame.from_grid))


class ReachEstimator:
    """Works out the reach of any number of sources, from files that it opens once."""

    def __init__(self, settings: ReachSettings) -> None:
        self.settings = settings
        self.model, self.laws = load_laws(settings.model) if settings.model else swiss_laws()
        self.dem = Dem.open(settings.dem, settings.elevation_unit)
        self._parts = DemParts(self.dem)
        layers = {"road": settings.roads, "building": settings.buildings}
        self.layers = [
            AssetLayer(kind, path, self.dem.grid) for kind, path in layers.items() if path
        ]

    @cached_property
    def prone_ground(self) -> ProneGround:
        """The sources that the settings' susceptibility map gives."""
        own = self.settings
        assert own.susceptibility
        return ProneGround(own.susceptibility, self.dem, own.area_m2, own.volume_m3)

    def sources(self, *lat_lon: float) -> list[DebrisSource | InputError]:
        """List the sources of the settings' file; or of their map; or a round one at a place.

        A map gives those above the place or, with no place, those of its whole area.
        """
        area_m2, volume_m3 = self.settings.area_m2, self.settings.volume_m3
        if self.settings.source:
            return list(read_sources(self.dem, self.settings.source, area_m2, volume_m3))
        if not lat_lon:
            return list(self.prone_ground.everywhere())
        lat, lon = lat_lon
        if self.settings.susceptibility:
            x, y = reproject_points(WGS84, self.dem.grid.crs, lon, lat)
            return list(self.prone_ground.above(shapely.Point(x, y)))
        return [source_at(self.dem, lat, lon, area_m2 or math.nan, volume_m3)]

    def sources_above(self, sites: Path) -> list[DebrisSource | InputError]:
        """List the map's sources for every feature of a layer, and the faults of any features."""
        found: dict[str, DebrisSource | InputError] = {}
        ground = self.prone_ground
        for number, (name, shape) in enumerate(read_shapes(self.dem, sites, "site")[1]):
            try:
                if isinstance(shape, InputError):
                    found[str(number)] = shape
                else:
                    found |= {source.name: source for source in ground.above(shape)}
            except InputError as fault:
                found[str(number)] = InputError(f"{sites}, {name}", str(fault), "")
            if len(found) > MOST_SOURCES:
                cause = f"its sites have more than the limit of {MOST_SOURCES:,} sources"
                raise InputError(sites, cause, "Split the file.")
        return list(found.values())

    def follow_each(
        self, sources: Sequence[DebrisSource | InputError]
    ) -> tuple[list[ReachFinding], list[InputError]]:
        """Work out the reach of each source that allows it, and give the faults of the rest."""
        found: list[DebrisSource | ReachFinding | InputError] = list(sources)
        sound = {n: source for n, source in enumerate(sources) if isinstance(source, DebrisSource)}
        by_tile = sorted(sound.items(), key=lambda pair: self._parts.tile_of(pair[1].frame))
        for n, source in tracked(by_tile, "Sources", len(sound)):
            try:
                found[n] = self.follow(source)
            except InputError as fault:
                found[n] = fault
            except (ValueError, IndexError, shapely.errors.GEOSException) as error:
                cause = f"its path could not be traced ({error})"
                found[n] = InputError(source.where, cause, "Check its outline and the DEM.")
        findings = [one for one in found if isinstance(one, ReachFinding)]
        return findings, [one for one in found if isinstance(one, InputError)]

    def follow(self, source: DebrisSource | InputError) -> ReachFinding:
        """Work out the reach of one of `sources`, or raise its fault."""
        if isinstance(source, InputError):
            raise source
        radius_m = 2 * shapely.minimum_bounding_radius(source.outline)
        scar = measure(source, self._parts.around(source.frame, radius_m))
        sizes = source.area_m2, source.volume_m3, scar.slope_deg
        slide = Slide.of(self.model, self.laws, *sizes, self.settings.trigger)
        by_size = slide.by_size(scar.length_m)

        longest_m = float(np.clip(FOLLOWED_TIMES * by_size.upper_m, *FOLLOWED_M))
        ground = self._parts.around(source.frame, longest_m + radius_m)
        track = trace(ground, scar.crown, scar.centre, longest_m)
        profile = _profile(ground, track)
        beyond = profile.distances_m >= scar.length_m
        below = Profile(profile.distances_m[beyond], profile.drops_m[beyond])
        by_profile = slide.by_profile(*below)

        objection = why_not_the_profile(by_profile, by_size)
        distances = by_size if objection else by_profile
        drop_m = math.nan if objection else float(np.interp(distances.median_m, *profile))
        unfamiliar = slide.unfamiliar(drop_m)
        # Roads are sought as far as any estimate that has to be reckoned with lets debris go.
        verdict = self.model.verdict
        plain_m = 0 if verdict.accepted else by_plain_rule_m(*below)
        furthest_m = max(
            distances.upper_m, min(max(by_profile.upper_m, plain_m), track.line.length)
        )
        sought_m = rounded_up_m(furthest_m)
        hits = self._hits(source, track, track.corridor(sought_m, scar.width_m))
        furthest_m = max([furthest_m, *(hit.asset.distance_m for hit in hits)])
        cut_short = track.leaves_dem and track.line.length < distances.upper_m
        far_hits = any(hit.asset.distance_m > distances.upper_m for hit in hits)
        goes_further = furthest_m > distances.upper_m and (far_hits or verdict.rejected)
        steep_for_m = min(by_profile.median_m, track.line.length)
        reach = Reach(
            distances=distances,
            method=BY_SIZE if objection else BY_PROFILE,
            in_the_way=tuple(hit.asset for hit in hits),
            leaves_dem_m=track.line.length if cut_short else None,
            extrapolated=bool(unfamiliar),
            cautions=_cautions(track, objection, unfamiliar, by_profile, verdict),
            synthetic=self.model.synthetic,
            steep_for_m=steep_for_m if steep_for_m > distances.upper_m else None,
            further_m=furthest_m if goes_further else None,
            verdict=verdict,
            by_swiss_law=not self.settings.model,
            origin=source.origin,
        )
        estimates = {BY_SIZE: by_size, BY_PROFILE: by_profile}
        return ReachFinding(source, scar, track, profile, estimates, hits, reach)

    def _hits(
        self, source: DebrisSource, track: Track, corridor: shapely.Geometry
    ) -> list[AssetHit]:
        hits = (layer.within(corridor, track.line, source.frame) for layer in self.layers)
        return sorted((hit for some in hits for hit in some), key=lambda hit: hit.asset.distance_m)


def _cautions(
    track: Track,
    objection: str,
    unfamiliar: list[str],
    by_profile: DistanceRange,
    verdict: StudyVerdict,
) -> tuple[str, ...]:
    cautions = []
    if objection:
        cautions.append(
            f"The debris' reach comes from the source's size and slope alone, as {objection}. "
            "On a long, steep slope it can go much further."
        )
    if math.isinf(by_profile.upper_m):
        ending = "leaves the DEM after" if track.leaves_dem else "was followed for"
        cautions.append(
            f"The path {ending} {track.line.length:,.0f} m, and nothing beyond that was looked at."
        )
    if unfamiliar:
        cautions.append(f"An extrapolation: the model has seen no such {' or '.join(unfamiliar)}.")
    if not verdict.rejected:  # the line itself gives a rejection
        cautions.append(verdict.sentence("The run-out model"))
    return tuple(cautions)


def _profile(ground: LocalDem, track: Track) -> Profile:
    distances_m = np.linspace(0, track.line.length, _PROFILE_POINTS)
    heights_m = ground.elevation_m(track.points(distances_m))
    known = np.isfinite(heights_m)
    return Profile(distances_m[known], heights_m[known][0] - heights_m[known])
