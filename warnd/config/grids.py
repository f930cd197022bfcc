"""Settings of a folder of gridded rain: radar, a weather model or a satellite product."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, FiniteFloat, model_validator

from warnd.config.feeds import PositiveSeconds, check_patience
from warnd.config.fields import Many, RelativePath, Seconds, Section, ZoneName
from warnd.config.gauge_format import UM_PER_UNIT, UNIT_SPELLINGS, Name, Step
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S, UM_PER_MM

CLOCK_KEYS = ("step", "stamp", "start", "date_format", "timezone")  # which say when rain fell

_DEPTHS_MM = {
    **{word: UM_PER_UNIT[unit] / UM_PER_MM for unit, ws in UNIT_SPELLINGS.items() for word in ws},
    **dict.fromkeys(("kgm-2", "kg/m2", "l/m2"), 1.0),  # of water
    **dict.fromkeys(("m", "metres", "meters"), 1_000.0),
}
TIME_UNITS_S = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("min", "minute"), MINUTE_S),
    **dict.fromkeys(("h", "hr", "hour"), HOUR_S),
    **dict.fromkeys(("d", "day"), DAY_S),
}
_UNIT = re.compile(
    rf"({'|'.join(map(re.escape, _DEPTHS_MM))})"
    rf"(?:(?:/|per|(?<=/m2))({'|'.join(TIME_UNITS_S)})|\.?({'|'.join(TIME_UNITS_S)})-1)?"
)


def parse_rain_unit(text: str) -> tuple[float, int | None]:
    """Give the millimetres in a unit of rain and, if it is a rate, the seconds that it is per.

    "kg m-2 s-1" gives (1, 1), and "in" gives (25.4, None).
    """
    found = _UNIT.fullmatch(re.sub(r"[\s*^()\[\]]|(?<=kg)\.", "", text.lower()))
    if not found:
        raise ValueError(f'"{text}" is not a unit of rain. Use one such as "mm", "0.1mm" or "mm/h"')
    return _DEPTHS_MM[found[1]], TIME_UNITS_S.get(found[2] or found[3])


def _unit(text: str) -> str:
    parse_rain_unit(text)
    return text


def _start(value: Any) -> datetime:
    try:
        return datetime.fromisoformat(str(value))
    except ValueError:
        raise ValueError('not a date. Write it as in "1983-01-01" or "1983-01-01 06:00"') from None


def _date_format(text: str) -> str:
    codes = re.findall("%(.?)", text)
    whole = {"Y", "y"} & set(codes) and ({"m", "d"} <= set(codes) or "j" in codes)
    if not whole or not set(codes) <= set("YymdjHMS") or len(set(codes)) < len(codes):
        raise ValueError('write a whole date with %Y, %m, %d, %H, %M and %S, as in "%d%m%Y_%H%M"')
    return text


class GridFormat(Section):
    """What the values and times in a grid's files mean.

    Whatever is left unset is taken from the file, or asked for if the file does not show it.
    """

    variable: Name | None = None
    unit: Annotated[str, AfterValidator(_unit)] | None = None
    missing: Many[FiniteFloat] = ()
    crs: str | None = None
    step: Step | None = None
    stamp: Literal["start", "middle", "end"] | None = None
    totals_since: Literal["previous", "midnight", "first"] | None = None
    start: Annotated[datetime, BeforeValidator(_start)] | None = None
    date_format: Annotated[str, AfterValidator(_date_format)] | None = None
    timezone: ZoneName = "UTC"


class GridSettings(GridFormat):
    """A `[grids.NAME]` table: where the files are, and when they are due."""

    path: RelativePath  # a file, a folder or a glob
    every: PositiveSeconds = 30
    delay: Seconds | None = None
    stale_after: Seconds | None = None

    @model_validator(mode="after")
    def _overdue_after_due(self) -> Self:
        check_patience(self.delay, self.stale_after)
        return self
