"""Settings of a place's maps: its susceptibility, the reach of its debris, and what is at stake."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from warnd.config.fields import RelativePath, Section


class ReachSettings(Section):
    """A site's source of debris, for the line about reach in its alerts."""

    model: RelativePath | None = None  # without it, the shipped Swiss law
    dem: RelativePath
    source: RelativePath | None = None
    # A map to take sources from. With no source and no area_m2, the site's own map is used.
    susceptibility: RelativePath | None = None
    area_m2: float | None = Field(None, gt=0, allow_inf_nan=False)
    volume_m3: float | None = Field(None, gt=0, allow_inf_nan=False)
    trigger: str = ""
    roads: RelativePath | None = None
    buildings: RelativePath | None = None
    elevation_unit: Literal["m", "ft"] | None = None

    @model_validator(mode="after")
    def _one_kind_of_source(self) -> Self:
        if self.source and self.susceptibility:
            raise ValueError("give either source or susceptibility")
        return self


class SusceptibilitySettings(Section):
    """Where a place's susceptibility comes from.

    `[susceptibility]` holds for every place; a site's or zone's own table overrides its keys.
    """

    map: RelativePath | None = None  # an index from 0 to 1, or whole classes from 1 to 5
    # A road's own cells are flat: what threatens it is the slope beside it.
    buffer_m: Annotated[float, Field(ge=0, le=5_000)] = 50
    dem: RelativePath | None = None  # with it, steep ground above a place counts too
    elevation_unit: Literal["m", "ft"] | None = None
    # The 95th percentile of the local antecedent rain index, which the lhasa pack calls wet.
    ari95_mm: Annotated[float, Field(gt=0, le=1_000)] | None = None

    def overridden_by(self, own: Self | None) -> Self:
        """Give these settings with the keys that a place sets for itself."""
        return self.model_copy(update=own.model_dump(exclude_unset=True)) if own else self


class ConsequenceSettings(Section):
    """What a landslide at a site would harm, by which the sites under alert are ranked."""

    column: str | None = None  # of the sites, such as traffic
    buildings: RelativePath | None = None  # a layer
    people: RelativePath | None = None  # a raster of the people in each cell, or a layer
    people_column: str = "people"  # of such a layer
    roads: RelativePath | None = None  # a layer; without it, the sites that are lines
    within_m: Annotated[float, Field(gt=0, le=2_000)] = 100
