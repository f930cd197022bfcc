"""The two ways to score shaken ground: the published model, or one that the operator trained."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from scipy.spatial import KDTree

from warnd.core.errors import InputError
from warnd.core.hazard_bands import COVERAGE, PROBABILITY, HazardBands
from warnd.core.languages import N_
from warnd.ingest.feeds.shakemap import ShakeMap
from warnd.maps.shaking import jessee
from warnd.maps.shaking.land import SLOPE_LAYER, Land, Patch
from warnd.maps.shaking.wetness import RAIN_DAYS
from warnd.maps.terrain.grid import Floats, RasterGrid, geocentric_m
from warnd.models import Model

LEAST_SMAP_DELAY_DAYS = 2
_ASSUMPTIONS = {
    "lithology_coef": N_("rock of middling strength"),
    "landcover_coef": N_("middling land cover"),
    "cti": N_("the wetness index of a hillside"),
}


class HazardMethod(Protocol):
    """A way to score shaken ground."""

    @property
    def land(self) -> Land:
        """The ground that it scores."""

    @property
    def name(self) -> str:
        """Its name in a notice."""

    @property
    def scale(self) -> HazardBands:
        """The bands of its scores."""

    def grid(self) -> RasterGrid:
        """Choose the grid on which to score."""

    def notes(self) -> list[str]:
        """List what a reader must know to judge the scores."""

    def score(self, patch: Patch, shakemap: ShakeMap) -> Floats:
        """Score each cell of a patch; NaN where an input is missing."""


@dataclass(frozen=True)
class PublishedModel:
    """Scores by the share of ground expected to slide (Nowicki Jessee and others, 2018)."""

    land: Land
    fill_gaps: bool = False  # assume a term where its layer has no data, as where it has no layer
    name = jessee.NAME
    scale = COVERAGE

    def grid(self) -> RasterGrid:
        """Choose the slope layer's grid, or the DEM's in cells of the published size."""
        return self.land.grid(jessee.CELL_M, prefer_layer=True)

    def assumed(self) -> dict[str, float]:
        """Give the value that stands in for each layer that is absent."""
        return {
            name: value
            for name, value in jessee.ASSUMED.items()
            if not self.land.gives(name) and not (name == "cti" and self.land.dem)
        }

    def notes(self) -> list[str]:
        """List what was assumed, and any mismatch in the size of the cells."""
        assumed = N_("Assumed, for want of %(layer)s.tif: %(ground)s (%(setting)s).")
        notes = [
            assumed
            % {"layer": name, "ground": _ASSUMPTIONS[name], "setting": f"{name} = {value:g}"}
            for name, value in self.assumed().items()
        ]
        cell_m = self.grid().cell_m
        if SLOPE_LAYER not in self.land.layers:
            notes.append(
                N_("Slopes are measured on the DEM over cells of %(n)s m.", n=round(cell_m))
            )
        if not 0.5 < cell_m / jessee.CELL_M < 2:
            mismatch = N_(
                "The model expects cells of about %(n)s m, not %(count)s m, "
                "so its figures are likely to be %(too_low)s."
            )
            error = N_("too low") if cell_m > jessee.CELL_M else N_("too high")
            notes.append(
                mismatch % {"n": round(jessee.CELL_M), "count": round(cell_m), "too_low": error}
            )
        return notes

    def score(self, patch: Patch, shakemap: ShakeMap) -> Floats:
        """Give the share of each cell that is expected to slide."""
        return jessee.coverage(*self.chance_and_slope(patch, shakemap))

    def chance_and_slope(self, patch: Patch, shakemap: ShakeMap) -> tuple[Floats, Floats]:
        """Give each cell's probability, and its slope in degrees."""
        from_layer = self.land.gives(SLOPE_LAYER)
        slope_deg = patch.layer_slope_deg() if from_layer else patch.derived("slope")
        terms = {name: self._term(patch, name) for name in jessee.ASSUMED}
        return jessee.probability(shakemap.at("pgv", *patch.lonlat), slope_deg, **terms), slope_deg

    def _term(self, patch: Patch, name: str) -> Floats | float:
        if name in self.assumed():
            return jessee.ASSUMED[name]
        if not self.land.gives(name):  # the published index counts upslope area in cells
            return patch.derived("twi") - np.log(patch.grid.cell_m)
        values = patch.given(name)
        return np.nan_to_num(values, nan=jessee.ASSUMED[name]) if self.fill_gaps else values


class PublishedChance(PublishedModel):
    """The published model's probability, which compares with that of a balanced sample."""

    def score(self, patch: Patch, shakemap: ShakeMap) -> Floats:
        """Give each cell's probability, from 0 to 1."""
        return self.chance_and_slope(patch, shakemap)[0]


@dataclass(frozen=True, kw_only=True)
class PublishedSpread(PublishedModel):
    """The standard deviation of the published model's coverage."""

    uncertainty: ShakeMap

    def score(self, patch: Patch, shakemap: ShakeMap) -> Floats:
        """Give the standard deviation of each cell's coverage."""
        has_layer = self.land.gives("logit_stddev")
        model_sd = patch.given("logit_stddev") if has_layer else jessee.MODEL_SD
        chance, slope_deg = self.chance_and_slope(patch, shakemap)
        log_pgv_sd = self.uncertainty.at("stdpgv", *patch.lonlat)
        return jessee.coverage_sd(chance, slope_deg, log_pgv_sd, model_sd)


@dataclass(frozen=True)
class Stations:
    """Variables known at a few places. Each cell takes those of the nearest."""

    lon: Floats = field(default_factory=lambda: np.empty(0))
    lat: Floats = field(default_factory=lambda: np.empty(0))
    values: Mapping[str, Floats] = field(default_factory=dict)

    def around(self, patch: Patch) -> dict[str, Floats]:
        """Give each variable on a patch, from the station nearest to each cell."""
        if not self.values:
            return {}
        _, nearest = KDTree(geocentric_m(self.lon, self.lat)).query(geocentric_m(*patch.lonlat))
        return {name: values[nearest] for name, values in self.values.items()}


def verdict_note(model: Model) -> str:
    """Say what its study found of a trained model, and what follows from that."""
    sentence = model.verdict.sentence(N_("The trained model"))
    if model.verdict.rejected:
        return f"{sentence} " + N_("Sites are judged without it.")
    if not model.verdict.accepted:
        return f"{sentence} " + N_("No site is put lower than the published model puts it.")
    return sentence


@dataclass(frozen=True)
class TrainedModel:
    """Scores from 0 to 1 by a model that the seismic study trained."""

    land: Land
    model: Model
    name: str
    wetness: Stations = field(default_factory=Stations)
    scale = PROBABILITY

    def __post_init__(self) -> None:
        if self.model.notes.get("study") != "seismic":
            cure = "Use the model.h5 that `warnd research seismic` writes."
            raise InputError(self.name, "not a model of landslides after earthquakes", cure)
        if worded := ", ".join(self.model.categories):
            cure = "Train it again on a table that has the layer's codes."
            raise InputError(self.name, f"it knows {worded} as words, and a layer has codes", cure)
        missing = [name for name in self.model.features if not self._has(name)]
        if missing:
            raise InputError(
                self.name,
                f"it needs {', '.join(missing)}",
                "Give a DEM for terrain, or else a layer NAME.tif or one value for each.",
            )

    @property
    def expects_fresh_soil(self) -> bool:
        """Whether it learned from fresher soil moisture than SMAP can give on the day."""
        from_smap = self.wetness.values.keys() - RAIN_DAYS.keys()
        return bool(from_smap) and self.model.notes.get("soil_lag_days", 0) < LEAST_SMAP_DELAY_DAYS

    def grid(self) -> RasterGrid:
        """Choose the DEM's grid, in cells no finer than those that the model learned from."""
        return self.land.grid(self.model.notes.get("cell_m"), prefer_layer=False)

    def notes(self) -> list[str]:
        """List its verdict, what was assumed, and how its training differs from this ground."""
        notes = [verdict_note(self.model)]
        notes += [N_("The score ranks slopes; it is not the chance that one has failed.")]
        notes += [
            N_("Assumed everywhere: %(setting)s.", setting=f"{name} = {value:g}")
            for name, value in self.land.constants.items()
            if name in self.model.features
        ]
        if pgv := self.model.ranges.get("pgv"):
            learned = N_("The model learned from shaking of %(least)s to %(most)s cm/s.")
            notes.append(learned % {"least": round(pgv[0]), "most": round(pgv[1])})
        trained_m, cell_m = self.model.notes.get("cell_m"), self.grid().cell_m
        if trained_m and cell_m > 1.5 * trained_m:
            coarser = N_(
                "The model learned from cells of %(n)s m, and these are %(count)s m: "
                "slopes look gentler than they are."
            )
            notes.append(coarser % {"n": round(trained_m), "count": round(cell_m)})
        if self.model.synthetic:
            notes.append(N_("The model was trained on synthetic data. Do not act on it."))
        return notes

    def score(self, patch: Patch, shakemap: ShakeMap) -> Floats:
        """Score each cell that has all the model's features."""
        wetness = self.wetness.around(patch)
        columns = [
            wetness[name] if name in wetness else self._variable(name, patch, shakemap)
            for name in self.model.features
        ]
        known = np.logical_and.reduce([np.isfinite(column) for column in columns])
        scores = np.full(known.shape, np.nan)
        if known.any():
            rows = np.column_stack([column[known] for column in columns])
            scores[known] = self.model.score(rows, threads=None)
        return scores

    def _has(self, name: str) -> bool:
        from_shakemap = name in ("pgv", "pga", "mmi", "vs30")
        on_land = self.land.gives(name) or self.land.derives(name)
        return from_shakemap or on_land or name in self.wetness.values

    def _variable(self, name: str, patch: Patch, shakemap: ShakeMap) -> Floats:
        if self.land.gives(name):
            return patch.given(name)
        if self.land.derives(name):
            return patch.derived(name)
        if name not in shakemap.fields:
            raise InputError(self.name, f"it needs {name}, which this ShakeMap does not give")
        return shakemap.at(name, *patch.lonlat)
