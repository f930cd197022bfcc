"""The live estimate, by the best method that works: a notice must go out whatever is broken."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import structlog

from warnd.config.feeds import EarthquakeSettings
from warnd.core.earthquakes import Place, ShakenSite
from warnd.core.errors import InputError, require_extra
from warnd.core.hazard_bands import SHAKING
from warnd.core.languages import N_, in_language
from warnd.core.text import first_few
from warnd.ingest.feeds.shakemap import ShakeMap
from warnd.maps.shaking.figure import draw_map
from warnd.maps.shaking.ranking import box_around, rank
from warnd.maps.shaking.wetness import RAIN_DAYS, is_wetness

if TYPE_CHECKING:  # they need the optional GIS packages, and shaking alone does not
    from warnd.maps.shaking.hazard import Hazard
    from warnd.maps.shaking.methods import HazardMethod

log = structlog.get_logger()

# Gives these variables at a place, with the soil moisture this many days old.
Wetness = Callable[[Place, Collection[str], int], Mapping[str, float]]
NO_TERRAIN = N_("No terrain is set, so shaking alone is judged. Set feeds.earthquakes.dem.")
_TRAINED, _PUBLISHED = N_("The trained model"), N_("The published model")
FRESH_SOIL = (
    "The model learned from fresher soil moisture than SMAP can give on the day. "
    "Train it again on values five days old, with --soil-lag 5."
)


class _Rejected(Exception):
    """The trained model is not to be run, as its own study rejected it."""


@dataclass(frozen=True)
class HazardEstimate:
    """The sites that an earthquake shook, worst first, and how they were judged."""

    shakemap: ShakeMap
    sites: list[ShakenSite]
    notes: list[str] = field(default_factory=list)
    hazard: "Hazard | None" = None
    model: str = ""  # the name of each model that judged a site

    def map_of(self, sites: Sequence[ShakenSite], language: str | None = None) -> bytes | None:
        """Draw the map around some of the sites; None if that fails."""
        box = box_around([site.place for site in sites])
        scored = self.hazard if any(site.scale is not SHAKING for site in sites) else None
        try:
            with in_language(language):
                return draw_map(self.shakemap, box, scored.overlay(box) if scored else None, sites)
        except Exception:
            log.exception("the notice goes without its map", earthquake=self.shakemap.quake.id)
            return None


def survey(
    shakemap: ShakeMap, pgv: dict[Place, float], settings: EarthquakeSettings, wetness: Wetness
) -> HazardEstimate:
    """Rank the shaken sites by each model that works, or else by their shaking alone."""
    notes = [] if settings.dem or settings.layers else [NO_TERRAIN]
    hazards: dict[str, Hazard] = {}
    for label, make in _methods(settings, list(pgv), wetness) if pgv else ():
        try:
            hazards[label] = _mapped(make(), shakemap, list(pgv))
        except _Rejected as verdict:
            notes.append(str(verdict))
        except Exception as error:
            cause = str(error) or type(error).__name__
            notes.append(N_("%(model)s could not be used.", model=label) + f" {cause}")
            log.error("a model could not be used", problem=notes[-1])
    if not hazards:
        return HazardEstimate(shakemap, rank(shakemap.quake, pgv), notes)
    from warnd.maps.shaking.hazard import floored, rank_sites

    published, trained = hazards.get(_PUBLISHED), hazards.get(_TRAINED)
    sites = rank_sites(shakemap.quake, pgv, published, trained, settings.site_radius_m)
    scales = {site.scale for site in sites}
    methods = [h.method for h in hazards.values() if h is trained or h.method.scale in scales]
    notes += [note for method in methods for note in method.notes()]
    shown = floored(trained, published) if trained else published
    return HazardEstimate(
        shakemap, sites, notes, shown, " or ".join(method.name for method in methods)
    )


def faults_of(
    settings: EarthquakeSettings, places: Sequence[Place], has_soil: bool
) -> Iterator[tuple[str, bool]]:
    """List what stands in the way of the best method, each with whether it is serious."""
    if not (settings.dem or settings.layers):
        yield NO_TERRAIN, settings.model is not None
        return

    def obtainable(place: Place, names: Collection[str], lag_days: int) -> dict[str, float]:
        return {name: 0 if has_soil or name in RAIN_DAYS else np.nan for name in names}

    try:
        methods = []
        for _, make in _methods(settings, places[:1], obtainable):
            with suppress(_Rejected):
                methods.append(make())
        best = methods[0]
        grid = best.grid()
    except InputError as error:
        yield str(error), True
        return
    from warnd.maps.shaking.land import places_on
    from warnd.maps.shaking.methods import TrainedModel

    if isinstance(best, TrainedModel) and best.expects_fresh_soil:
        yield FRESH_SOIL, False
    inside = places_on(grid, places)
    if off := [place.id for place, covered in zip(places, inside, strict=True) if not covered]:
        yield f"Sites that lie off it, so only shaking counts: {first_few(off, 3)}.", False


def verdict_of(settings: EarthquakeSettings) -> str | None:
    """Give the verdict on the trained model; None if there is none, or it cannot be read."""
    if settings.model:
        with suppress(InputError):
            require_extra("research", "rasterio", "pyflwdir")
            from warnd.maps.shaking.methods import verdict_note
            from warnd.models import load_model

            return verdict_note(load_model(settings.model))
    return None


def _methods(
    settings: EarthquakeSettings, places: Sequence[Place], wetness: Wetness
) -> Iterator[tuple[str, Callable[[], "HazardMethod"]]]:
    """The methods that the settings allow, best first, each with the function that opens it."""
    if settings.model:
        yield _TRAINED, partial(_trained, settings, places, wetness)
    if settings.dem or settings.layers:
        yield _PUBLISHED, partial(_published, settings)


def _published(settings: EarthquakeSettings) -> "HazardMethod":
    require_extra("research", "rasterio", "pyflwdir")
    from warnd.maps.shaking.land import Land
    from warnd.maps.shaking.methods import PublishedModel

    land = Land.open(settings.dem, settings.layers, settings.values, settings.elevation_unit)
    return PublishedModel(land, fill_gaps=True)


def _trained(
    settings: EarthquakeSettings, places: Sequence[Place], wetness: Wetness
) -> "HazardMethod":
    assert settings.model
    land = _published(settings).land
    from warnd.maps.shaking.methods import Stations, TrainedModel, verdict_note
    from warnd.models import load_model

    model = load_model(settings.model)
    if model.verdict.rejected and model.notes.get("study") == "seismic":
        raise _Rejected(verdict_note(model))
    names = [name for name in model.features if is_wetness(name) and not land.gives(name)]
    found = [wetness(place, names, model.notes.get("soil_lag_days", 0)) for place in places]
    values = {name: np.array([each[name] for each in found]) for name in names}
    for name, at_places in values.items():
        for index in np.flatnonzero(np.isnan(at_places))[:1]:
            cure = 'Turn its feed on, and fetch a year of history with "warnd ingest --from".'
            raise InputError(places[index].name, f"{name} is unavailable", cure)
    lon, lat = np.reshape([(place.lon, place.lat) for place in places], (-1, 2)).T
    return TrainedModel(land, model, settings.model.name, Stations(lon, lat, values))


def _mapped(method: "HazardMethod", shakemap: ShakeMap, places: Sequence[Place]) -> "Hazard":
    from warnd.maps.shaking.hazard import map_hazard

    hazard = map_hazard(method, shakemap, places)
    if hazard is None or np.isnan(hazard.scores).all():
        raise InputError("The terrain", "it covers none of the shaken sites")
    return hazard
