"""A stand-in for Open-Meteo's forecast, ensemble and archive."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from warnd.cli.demo.standins.server import HttpRequest, HttpResponse, as_json
from warnd.cli.demo.standins.world import World
from warnd.core.times import utc_seconds
from warnd.core.units import DAY_S, HOUR_S

ARCHIVE_LAG_S = 5 * DAY_S


def answer(world: World, request: HttpRequest) -> HttpResponse:
    """Answer a request for the hourly rain of some places, past or forecast."""
    query, archive = request.query, request.path == "/v1/archive"
    factors = world.member_factors if request.path == "/v1/ensemble" else (1,)
    try:
        places = list(zip(query["latitude"].split(","), query["longitude"].split(","), strict=True))
        if archive:
            first_s, last_s = utc_seconds(query["start_date"]), utc_seconds(query["end_date"])
        else:
            today = world.now_s() // DAY_S
            first_s = (today - int(query.get("past_days", 0))) * DAY_S
            last_s = (today + int(query.get("forecast_days", 7)) - 1) * DAY_S
    except (KeyError, ValueError) as error:
        return as_json({"error": True, "reason": f"Invalid parameter {error}"}, 400)
    ends_s = np.arange(first_s, last_s + DAY_S, HOUR_S)
    replies = [
        _place(world, float(lat), float(lon), ends_s, archive, factors) for lat, lon in places
    ]
    for number, reply in enumerate(replies[1:], 1):
        reply["location_id"] = number
    return as_json(replies if replies[1:] else replies[0])


def _place(
    world: World,
    lat: float,
    lon: float,
    ends_s: np.ndarray,
    archive: bool,
    factors: Sequence[float],
) -> dict[str, Any]:
    """Each hour is stamped with its end."""
    hours = lat, lon, ends_s - HOUR_S, ends_s
    last_past_s = world.now_s() - (ARCHIVE_LAG_S if archive else 0)
    later_mm = np.nan if archive else world.forecast_mm_h(*hours)
    past_mm, members = world.rain_mm_h(*hours), {}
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
