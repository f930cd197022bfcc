"""A stand-in for Open-Meteo's forecast, ensemble and archive."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from warnd.cli.demo.standins.server import HttpRequest, HttpResponse, as_json
from warnd.cli.demo.standins.world import World
from warnd.core.times import utc_seconds
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S

ARCHIVE_LAG_S = 5 * DAY_S
LIMITS = {MINUTE_S: ("Minutely", 600), HOUR_S: ("Hourly", 5000), DAY_S: ("Daily", 10_000)}
REGIONAL_MODELS = {"icon_d2": (43.18, 58.08, -3.94, 20.34)}  # south, north, west, east
_MODEL_CHANGE_S = utc_seconds("2017-01-01")  # unless one is named, ERA5 gives way to the IFS


class OpenMeteoStandIn:
    """Answers requests for hourly rain, and counts them against the free service's limits."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.calls: defaultdict[tuple[int, int], float] = defaultdict(float)  # by period

    def answer(self, request: HttpRequest) -> HttpResponse:
        """Answer a request for the hourly rain of some places, past or forecast."""
        world, query, archive = self.world, request.query, request.path == "/v1/archive"
        periods = [(length_s, world.now_s() // length_s) for length_s in LIMITS]
        for period, (name, most) in zip(periods, LIMITS.values(), strict=True):
            if self.calls[period] >= most:
                return _refusal(f"{name} API request limit exceeded.", 429)
        factors = world.member_factors if request.path == "/v1/ensemble" else (1,)
        try:
            lats, lons = (map(float, query[axis].split(",")) for axis in ("latitude", "longitude"))
            places, ends_s = list(zip(lats, lons, strict=True)), _hours(world, query, archive)
        except (KeyError, ValueError) as error:
            return _refusal(f"Invalid parameter {error}")
        south, north, west, east = REGIONAL_MODELS.get(
            query.get("models", ""), (-90, 90, -180, 180)
        )
        if not all(south <= lat <= north and west <= lon <= east for lat, lon in places):
            return _refusal("No data is available for this location")
        tens, fortnights = len(factors) / 10, len(ends_s) / 24 / 14
        for period in periods:
            self.calls[period] += len(places) * max(1, tens, tens * fortnights)
        is_era5 = query.get("models") == "era5" or (ends_s <= _MODEL_CHANGE_S)
        wetness = np.where(archive & is_era5, world.era5_factor, 1)
        replies = [_place(world, *place, ends_s, archive, wetness, factors) for place in places]
        for number, reply in enumerate(replies[1:], 1):
            reply["location_id"] = number
        return as_json(replies if replies[1:] else replies[0])


def _refusal(reason: str, status: int = 400) -> HttpResponse:
    return as_json({"error": True, "reason": reason}, status)


def _hours(world: World, query: dict[str, str], archive: bool) -> np.ndarray:
    if archive:
        first_s, last_s = utc_seconds(query["start_date"]), utc_seconds(query["end_date"])
    else:
        today = world.now_s() // DAY_S
        first_s = (today - int(query.get("past_days", 0))) * DAY_S
        last_s = (today + int(query.get("forecast_days", 7)) - 1) * DAY_S
    return np.arange(first_s, last_s + DAY_S, HOUR_S)


def _place(
    world: World,
    lat: float,
    lon: float,
    ends_s: np.ndarray,
    archive: bool,
    wetness: np.ndarray,
    factors: Sequence[float],
) -> dict[str, Any]:
    """Each hour is stamped with its end."""
    hours = lat, lon, ends_s - HOUR_S, ends_s
    last_past_s = world.now_s() - (ARCHIVE_LAG_S if archive else 0)
    later_mm = np.nan if archive else world.forecast_mm_h(*hours)
    past_mm, members = world.rain_mm_h(*hours) * wetness, {}
    for number, factor in enumerate(factors):
        rain_mm = np.where(ends_s <= last_past_s, past_mm, np.multiply(later_mm, factor)).round(1)
        name = f"precipitation_member{number:02}" if number else "precipitation"
        members[name] = [None if math.isnan(mm) else mm for mm in rain_mm.tolist()]
    return {
        "latitude": round(lat * 8) / 8,
        "longitude": round(lon * 8) / 8,
        "utc_offset_seconds": 0,
        "timezone": "GMT",
        "hourly_units": {"time": "iso8601", **dict.fromkeys(members, "mm")},
        "hourly": {
            "time": np.datetime_as_string(ends_s.astype("datetime64[s]"), "m").tolist(),
            **members,
        },
    }
