"""The settings that say how a gauge's files are to be read."""

import io
from datetime import time
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from warnd.config.fields import ClockTime, Seconds, Section, ZoneName
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S

UM_PER_UNIT = {"mm": 1_000, "cm": 10_000, "in": 25_400, "0.1mm": 100, "0.01in": 254}
UNIT_SPELLINGS = {
    "mm": ("mm", "millimetre", "millimetres", "millimeter", "millimeters"),
    "cm": ("cm", "centimetres", "centimeters"),
    "in": ("in", "inch", "inches"),
    "0.1mm": ("0.1mm", "tenths", "tenths_mm"),
    "0.01in": ("0.01in", "hundredths"),
}
TOTAL_KINDS = ("counter", "rolling", "hourly_total")  # whose rows must not be added up


def clock_s(clock: time) -> int:
    """Convert a time of day to seconds after midnight."""
    return clock.hour * HOUR_S + clock.minute * MINUTE_S


def _unit(text: Any) -> str:
    for unit, spellings in UNIT_SPELLINGS.items():
        if str(text).lower().replace(" ", "") in spellings:
            return unit
    raise ValueError(f'unknown unit "{text}". Use one of {", ".join(UM_PER_UNIT)}')


def _texts(value: Any) -> list[str]:
    """Read a list, or one string with commas, as `--set` gives it."""
    items = value if isinstance(value, list | tuple) else str(value).split(",")
    return [str(item).strip() for item in items]


def _encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError):
        raise ValueError(f'unknown encoding "{name}". Try "cp1252" or "utf-16"') from None
    return name


def _step(step_s: int) -> int:
    if step_s < MINUTE_S or step_s % MINUTE_S or DAY_S % step_s:
        raise ValueError('give whole minutes that divide a day, such as "15m", "1h" or "1d"')
    return step_s


Name = Annotated[str, BeforeValidator(str)]
Encoding = Annotated[str, AfterValidator(_encoding)]
Texts = Annotated[tuple[str, ...], BeforeValidator(_texts)]
Step = Annotated[Seconds, AfterValidator(_step)]
Positive = Annotated[float, Field(gt=0, lt=1e12)]


class GaugeFormat(Section):
    """How a gauge's files are laid out, and what their values mean.

    Whatever is left unset is taken from the file, or asked for if the file does not show it.
    """

    time_columns: Annotated[Texts, Field(max_length=6)] = ()
    rain_column: Name | None = None
    gauge_column: Name | None = None
    days_column: Name | None = None
    total_column: Name | None = None
    unit: Annotated[str, BeforeValidator(_unit)] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    timezone: ZoneName | None = None
    read_at: ClockTime | None = None
    stamp: Literal["start", "end"] | None = None
    step: Step | None = None
    kind: Literal["amount", "counter", "events", "rolling", "hourly_total"] | None = None
    rolling_hours: Annotated[float, Field(ge=0.1, le=8_784)] = 24
    mm_per_tip: Annotated[float, Field(ge=0.001, le=100)] | None = None
    resets_at: ClockTime | None = None
    wraps_at: Positive | None = None
    noise_mm: Annotated[float, Field(ge=0, le=20)] | None = None
    missing: Texts = ()
    dry: Texts = ()
    encoding: Encoding = "utf-8-sig"
    sheet: Name | None = None
    rows_at: Name | None = None  # the path of a list in JSON

    @model_validator(mode="after")
    def _keys_need_their_kind(self) -> Self:
        if self.kind != "counter" and (self.resets_at is not None or self.wraps_at):
            raise ValueError('resets_at and wraps_at describe a counter. Add kind = "counter"')
        if self.kind != "counter" and self.noise_mm:
            raise ValueError('noise_mm describes a weighing gauge. Add kind = "counter"')
        if self.kind != "rolling" and self.rolling_hours != 24:
            raise ValueError('rolling_hours describes a rolling sum. Add kind = "rolling"')
        return self

    @property
    def day_offset_s(self) -> int:
        """How long after its date's local midnight a gauge's day starts.

        A gauge that is read at 08:00 gives -16 hours: its day began at 08:00 the day before.
        """
        if self.read_at is None:
            return 0
        return clock_s(self.read_at) - (0 if self.stamp == "start" else DAY_S)
