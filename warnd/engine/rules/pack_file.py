"""The layout of a rule pack's TOML file."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    FiniteFloat,
    NonNegativeInt,
    PositiveInt,
    StringConstraints,
    field_validator,
    model_validator,
)

from warnd.config.fields import RelativePath, Section
from warnd.core.languages import N_

FORMAT = 1

OwnName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]
LevelName = Literal["normal", "watch", "warning"]


class LevelConditions(Section):
    """The condition for each level, as text."""

    watch: str | None = None
    warning: str | None = None


class Advice(Section):
    """What recipients should do at each level."""

    normal: str = N_("Check the slopes and drains before lifting any closure.")
    watch: str = N_("Review the rain data, inspect the slopes if it is safe, and have crews ready.")
    warning: str = N_(
        "Landslides may occur. Follow your emergency plan, and consider closing roads."
    )


class Fitted(Section):
    """The landslides that the rules have seen, so that replay can say when it scores them again."""

    landslides: bool = True  # False if it has seen none
    since: date = date.min
    until: date = date.max
    lat: float | None = Field(None, ge=-90, le=90)
    lon: float | None = Field(None, ge=-180, le=180)


class PastStorms(Section):
    """How many past storms of each strength brought landslides, for alerts to quote."""

    score: str  # the indicator by which a storm's strength is measured
    since: date
    until: date
    # A row has a value, the storms that reached it, and how many of those brought landslides.
    counts: list[tuple[float, PositiveInt, NonNegativeInt]] = Field(min_length=1, max_length=1_000)


class Scenario(Section):
    """Some days or hours of rain, and the level that the pack's author expects at each."""

    name: str
    step: Literal["1d", "1h"] = "1d"
    rain_mm: list[Annotated[float, Field(ge=0, le=5_000)]] = Field(min_length=1, max_length=1_000)
    levels: list[LevelName]
    given: dict[str, float | list[float]] = {}  # other indicators: one value, or one a step
    start: date = Field(date(2001, 1, 1), ge=date(1700, 1, 1), le=date(2199, 12, 31))

    @property
    def step_name(self) -> str:
        """What each value of `rain_mm` is the rain of."""
        return "day" if self.step == "1d" else "hour"

    @model_validator(mode="after")
    def _one_a_step(self) -> Self:
        for key, values in {"levels": self.levels, **self.given}.items():
            if isinstance(values, list) and len(values) != len(self.rain_mm):
                raise ValueError(
                    f"{key} has {len(values)} values for {len(self.rain_mm)} {self.step_name}s "
                    f"of rain_mm. Give one for each {self.step_name}"
                )
        return self


class PackFile(Section):
    """The keys of a rule pack's file."""

    format: int = FORMAT
    title: str = ""
    valid_for: str = ""
    notes: str = ""
    hold_days: int = Field(1, ge=1, le=60)
    hold_hours: int | None = Field(None, ge=0, le=24 * 60)
    fitted: Fitted | None = None
    past_storms: PastStorms | None = None
    models: dict[OwnName, RelativePath] = Field({}, max_length=20)
    sites_file: RelativePath | None = None  # a table with each site's own `site_values`
    site_values: dict[OwnName, FiniteFloat] = Field({}, max_length=50)
    indicators: dict[OwnName, str] = Field({}, max_length=100)
    levels: LevelConditions
    advice: Advice = Field(default_factory=Advice)
    scenarios: list[Scenario] = Field([], max_length=200)

    @field_validator("format")
    @classmethod
    def _known_format(cls, version: int) -> int:
        if version != FORMAT:
            raise ValueError(f"this warnd reads format {FORMAT}, not {version}. Upgrade warnd")
        return version

    @field_validator("levels")
    @classmethod
    def _some_level(cls, levels: LevelConditions) -> LevelConditions:
        if levels.watch is None and levels.warning is None:
            raise ValueError("give a condition for watch, for warning or for both")
        return levels
