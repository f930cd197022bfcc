"""Ask Open-Meteo for rain, and turn its replies into readings."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from warnd.config.feeds import Network, OpenMeteo
from warnd.core.errors import InputError
from warnd.core.forecasts import ForecastRain
from warnd.core.readings import Readings, ends_s, make_readings, usable
from warnd.core.text import one_line
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S
from warnd.ingest.feeds.cells import TENTH_DEGREE, Cell
from warnd.ingest.feeds.http import Client, TransferError
from warnd.ingest.feeds.open_meteo.quota import Quota
from warnd.ingest.feeds.rain import rain_readings

Parsed = TypeVar("Parsed")

MAX_PLACES = 100  # in one request, to keep its address short
_MAX_REASON = 200  # characters
_LONG_LIMIT = re.compile(rb"(Hourly|Daily|Monthly) API request limit")


class Question(NamedTuple):
    """What is asked about each cell, and what that costs."""

    url: str
    query: Mapping[str, Any]
    calls: float  # for one cell
    history: bool  # it gives way to live pulls


class OpenMeteoClient:
    """Requests hourly rain for many cells at once, as the quota allows."""

    def __init__(self, settings: OpenMeteo, network: Network, quota: Quota) -> None:
        self._settings, self._quota = settings, quota
        self._client = Client(network, patience_s=MINUTE_S, final=_LONG_LIMIT)
        self._outside: set[tuple[str | None, Cell]] = set()  # of a model, when last asked

    def groups(self, cells: Sequence[Cell], calls: float = 1) -> list[Sequence[Cell]]:
        """Divide cells, each of which counts as `calls`, into groups for one request each."""
        size = int(min(max(self._quota.largest_request / calls, 1), MAX_PLACES))
        return [cells[first : first + size] for first in range(0, len(cells), size)]

    def rain(self, question: Question, cells: Sequence[Cell]) -> dict[Cell, Readings]:
        """Fetch the hourly rain at the centre of each cell. Null hours are left out."""
        nothing = dict.fromkeys(cells, make_readings([], [], []))
        return nothing | self.fetch(question, cells, parse_place)

    def fetch(
        self,
        question: Question,
        cells: Sequence[Cell],
        parse: Callable[[Mapping[str, Any]], Parsed],
    ) -> dict[Cell, Parsed]:
        """Ask about some cells, and parse the answer for each that the model covers.

        One place outside a regional model fails a whole request. It is found by halving the
        request, and is asked about on its own from then on.
        """
        model = question.query["models"]
        found: dict[Cell, Parsed] = {}
        waiting = [[cell] for cell in cells if (model, cell) in self._outside]
        waiting.append([cell for cell in cells if (model, cell) not in self._outside])
        while waiting:
            part = waiting.pop()
            try:
                found |= self._request(question, part, parse) if part else {}
            except TransferError as error:
                if error.status != 400 or b"for this location" not in error.body:
                    raise self._with_reason(error) from None
                if part[1:]:
                    waiting += [part[: len(part) // 2], part[len(part) // 2 :]]
                else:
                    self._outside.add((model, part[0]))
        self._outside -= {(model, cell) for cell in found}
        return found

    def _request(
        self,
        question: Question,
        cells: Sequence[Cell],
        parse: Callable[[Mapping[str, Any]], Parsed],
    ) -> dict[Cell, Parsed]:
        lats, lons = zip(*(TENTH_DEGREE.centre(*cell) for cell in cells), strict=True)
        params = {
            "latitude": ",".join(map(str, lats)),
            "longitude": ",".join(map(str, lons)),
            "hourly": "precipitation",
            "timezone": "GMT",
            **{name: value for name, value in question.query.items() if value is not None},
        }
        if self._settings.api_key:
            params["apikey"] = self._settings.api_key.reveal()
        self._quota.spend(len(cells) * question.calls, question.history)
        reply = self._client.get(question.url, params=params, deadline_s=2 * MINUTE_S)
        try:
            # Some models give a place outside them as nan, which is not JSON.
            places = replace(reply, body=reply.body.replace(b'":nan', b'":null')).json()
            pairs = zip(cells, places if isinstance(places, list) else [places], strict=True)
            return {cell: parse(place) for cell, place in pairs if _is_covered(place)}
        except (LookupError, TypeError, ValueError, AttributeError):
            cure = "Check forecast_url, ensemble_url and archive_url."
            raise InputError(reply.origin, "its reply is not the rain asked for", cure) from None

    def _with_reason(self, error: TransferError) -> InputError:
        """Add the service's own reason to a refusal, without the key, which it may quote."""
        cause, cure = error.cause, error.cure
        with suppress(LookupError, TypeError, ValueError):
            reason = str(json.loads(error.body)["reason"])
            if self._settings.api_key:
                reason = reason.replace(self._settings.api_key.reveal(), "…")
            cause = f'{cause.partition(" and asks")[0]}, saying "{one_line(reason)[:_MAX_REASON]}"'
        if error.status == 400:
            cure = "Check the models, the key and the dates asked for."
        elif error.status == 429:
            cure += " If others share this address, lower calls_per_minute, _hour or _day."
        return InputError(error.where, cause, cure)


def _is_covered(place: Mapping[str, Any]) -> bool:
    unit = place.get("hourly_units", {}).get("precipitation")
    return place.get("latitude", 0) is not None and unit != "undefined"


def parse_place(place: Mapping[str, Any]) -> Readings:
    """Turn one place's part of a reply into readings."""
    readings, valid = _column(place, "precipitation" if "hourly" in place else "precipitation_sum")
    return readings[valid]


def parse_ensemble(place: Mapping[str, Any], now_s: int) -> ForecastRain | None:
    """Turn one place's part of an ensemble's reply into a forecast; None if it is all null.

    The control run is "precipitation", and the others are "precipitation_member01" onward.
    """
    names = [name for name in place["hourly"] if name.startswith("precipitation")]
    members = [_column(place, name) for name in names]
    rain_um = [np.where(valid & usable(one), one["value"], np.nan) for one, valid in members]
    hours = members[0][0]
    return ForecastRain.of_members(now_s, now_s, hours["start_s"], ends_s(hours), np.array(rain_um))


def _column(place: Mapping[str, Any], column: str) -> tuple[Readings, NDArray[np.bool_]]:
    """Read one column of a reply, and mark the readings that are not null.

    The service stamps an hour's rain with its end, and a day's with its start.
    """
    hourly = "hourly" in place
    table = "hourly" if hourly else "daily"
    if place[f"{table}_units"][column] != "mm":
        raise ValueError("not in millimetres")
    stamps = np.array(place[table]["time"], "datetime64[s]")
    if np.isnat(stamps).any():
        raise ValueError("a value without a time")
    starts_s = stamps.astype(np.int64) - place["utc_offset_seconds"] - (HOUR_S if hourly else 0)
    depth_mm = np.array(place[table][column], float)
    return rain_readings(starts_s, HOUR_S if hourly else DAY_S, depth_mm)
