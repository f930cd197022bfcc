"""Ask Open-Meteo for rain, within its rate limit, and turn its replies into readings."""

import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from warnd.config.feeds import Network, OpenMeteo
from warnd.core.errors import InputError
from warnd.core.forecasts import ForecastRain
from warnd.core.readings import Readings, ends_s, usable
from warnd.core.times import utc_text
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S
from warnd.ingest.feeds.cells import TENTH_DEGREE, Cell, Place, cell_source
from warnd.ingest.feeds.contract import Batch, Problem, PullContext
from warnd.ingest.feeds.http import Client, TransferError
from warnd.ingest.feeds.ledger import Cohort, open_ledger
from warnd.ingest.feeds.rain import rain_readings
from warnd.ingest.feeds.spans import Span, gaps, newest_first

Parsed = TypeVar("Parsed")

MAX_PLACES = 100  # in one request, to keep its address short
RECENT_DAYS = 7  # the reanalysis lags five days; until it comes, the forecast model stands in
RECENT_RANK, ARCHIVE_RANK = 1, 2
_FORTNIGHT_DAYS, _MEMBERS_A_CALL = 14, 10
_LARGEST_ENSEMBLE = 51  # assumed, until a reply shows the model's own
_FORTNIGHTS_A_YEAR = 26


class OpenMeteoClient:
    """Requests hourly rain for many cells at once, within the service's rate limit."""

    def __init__(self, settings: OpenMeteo, network: Network) -> None:
        self._settings, self._client = settings, Client(network, patience_s=MINUTE_S)
        self._next_call_s = 0.0

    def slice_s(self, places: int) -> int:
        """Give the length of history to fetch at a time for so many places.

        It takes a minute's calls at most, so that a halted backfill loses little.
        """
        fortnights = min(max(self._settings.calls_per_minute // places, 1), _FORTNIGHTS_A_YEAR)
        return (fortnights * _FORTNIGHT_DAYS - 1) * DAY_S

    def groups(self, cells: Sequence[Cell], days: int, members: int = 1) -> list[Sequence[Cell]]:
        """Divide cells into groups that are small enough for one request of `days`."""
        weight = max(calls_a_place(days, members), days / _FORTNIGHT_DAYS)
        size = int(min(max(self._settings.calls_per_minute / weight, 1), MAX_PLACES))
        return [cells[first : first + size] for first in range(0, len(cells), size)]

    def rain(
        self, url: str, cells: Sequence[Cell], days: int, query: Mapping[str, Any]
    ) -> dict[Cell, Readings]:
        """Fetch the hourly rain at the centre of each cell. Null hours are left out."""
        return self.fetch(url, cells, calls_a_place(days), query, parse_place)

    def fetch(
        self,
        url: str,
        cells: Sequence[Cell],
        calls: float,
        query: Mapping[str, Any],
        parse: Callable[[Mapping[str, Any]], Parsed],
    ) -> dict[Cell, Parsed]:
        """Ask for the rain of some cells, each of which counts as `calls`, and parse the reply."""
        lats, lons = zip(*(TENTH_DEGREE.centre(*cell) for cell in cells), strict=True)
        params = {
            "latitude": ",".join(map(str, lats)),
            "longitude": ",".join(map(str, lons)),
            "hourly": "precipitation",
            "timezone": "GMT",
            **{name: value for name, value in query.items() if value is not None},
        }
        if self._settings.api_key:
            params["apikey"] = self._settings.api_key.reveal()
        self._pace(len(cells) * calls)
        try:
            reply = self._client.get(url, params=params, deadline_s=2 * MINUTE_S)
        except TransferError as error:
            if error.status == 400:
                error.cure = "Check the models, the key and the dates asked for."
            raise
        try:
            places = reply.json()
            places = places if isinstance(places, list) else [places]
            return {cell: parse(place) for cell, place in zip(cells, places, strict=True)}
        except (LookupError, TypeError, ValueError):
            cure = "Check forecast_url, ensemble_url and archive_url."
            raise InputError(reply.origin, "its reply is not the rain asked for", cure) from None

    def _pace(self, calls: float) -> None:
        """Allow a minute's calls at once, and then the settings' rate."""
        now = time.monotonic()
        cost_s = calls / self._settings.calls_per_minute * MINUTE_S
        self._next_call_s = max(self._next_call_s, now - MINUTE_S) + cost_s
        time.sleep(max(self._next_call_s - now, 0))


def calls_a_place(days: int, members: int = 1) -> float:
    """Give the calls that the service counts for one place: one for ten members and a fortnight.

    Source: `calculateQueryWeight`, in the service's own code.
    """
    return max(members / _MEMBERS_A_CALL * max(days / _FORTNIGHT_DAYS, 1), 1)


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


class OpenMeteoFeed:
    """The feed of past and forecast rain from Open-Meteo's weather models."""

    name = "open_meteo"

    def __init__(
        self,
        settings: OpenMeteo,
        network: Network,
        places: Mapping[str, Place],
        rain_places: Mapping[str, Place],
    ) -> None:
        """`places` get a forecast, and `rain_places` past rain."""
        self.settings, self.every_s = settings, settings.every
        self._service = OpenMeteoClient(settings, network)
        self._forecast_cells = _cells(places) if settings.forecast else set()
        self._rain_cells = _cells(rain_places)
        self._archive_key = f"archive {settings.archive_model or ''}".rstrip()
        self._members = _LARGEST_ENSEMBLE

    def pull(self, context: PullContext) -> Iterator[Batch | Problem]:
        """Fetch the forecast, recent rain and the ensemble, and then older rain."""
        cohorts, opening = open_ledger(context, self._rain_cells)
        yield from opening
        # The services fail apart, so no one's fault may hold up another.
        parts = {
            "forecast": self._pull_latest(context, cohorts),
            "ensemble": self._pull_ensemble(context),
            "archive": self._pull_archive(context, cohorts),
        }
        for service, part in parts.items():
            try:
                yield from part
            except InputError as error:
                yield Problem.of(error, f"Open-Meteo {service}")

    def probe(self, now_s: int) -> list[str | Problem]:
        """Try each service that is in use for one cell, and say how that went."""
        if not self._forecast_cells | self._rain_cells:
            return ["no site uses it"]
        cell = min(self._forecast_cells | self._rain_cells)
        day = _archive_end_s(now_s) - DAY_S, _archive_end_s(now_s)
        trials = {"forecast": lambda: len(self._latest([cell], past_days=0)[cell])}
        if self.settings.ensemble and self._forecast_cells:
            trials["ensemble"] = lambda: sum(
                len(one.start_s) for one in self._ensemble([cell], now_s).values()
            )
        if self._rain_cells:
            trials["archive"] = lambda: len(self._archived([cell], day)[cell])
        findings: list[str | Problem] = []
        for service, trial in trials.items():
            try:
                hours = trial()
            except InputError as error:
                findings.append(Problem.of(error, f"Open-Meteo {service}"))
                continue
            works = f"the {service} gave {hours} hours of rain"
            findings.append(works if hours else _all_null(service, [cell]))
        return findings

    def _latest(self, cells: Sequence[Cell], past_days: int) -> dict[Cell, Readings]:
        days = self.settings.forecast_days
        query = {"past_days": past_days, "forecast_days": days, "models": self.settings.model}
        return self._service.rain(self.settings.forecast_url, cells, past_days + days, query)

    def _ensemble(self, cells: Sequence[Cell], now_s: int) -> dict[Cell, ForecastRain]:
        days = self.settings.forecast_days
        query = {"forecast_days": days, "models": self.settings.ensemble}
        calls, parse = calls_a_place(days, self._members), partial(parse_ensemble, now_s=now_s)
        replies = self._service.fetch(self.settings.ensemble_url, cells, calls, query, parse)
        found = {cell: one for cell, one in replies.items() if one}
        self._members = max((len(one.rain_um) for one in found.values()), default=self._members)
        return found

    def _archived(self, cells: Sequence[Cell], span: Span) -> dict[Cell, Readings]:
        # The span's last hour is stamped with the next day's date.
        query = {
            "start_date": utc_text(span[0]),
            "end_date": utc_text(span[1]),
            "models": self.settings.archive_model,
        }
        found = self._service.rain(self.settings.archive_url, cells, _days(span), query)
        return {cell: _within(readings, span, ARCHIVE_RANK) for cell, readings in found.items()}

    def _pull_latest(
        self, context: PullContext, cohorts: Sequence[Cohort]
    ) -> Iterator[Batch | Problem]:
        first_s, last_s = context.period_s or (0, context.now_s)
        past = max(first_s, _archive_end_s(context.now_s)), min(last_s, context.now_s)
        rain_cells = self._rain_cells if past[0] < past[1] else set()
        forecast_cells = set() if context.period_s else self._forecast_cells
        new_cohorts = [one for one in cohorts if context.period_s or one.began_s == context.now_s]
        newcomers = {cell for cohort in new_cohorts for cell in cohort.cells}
        past_days = RECENT_DAYS if rain_cells else 0
        days = past_days + self.settings.forecast_days
        empty = []
        for group in self._service.groups(sorted(rain_cells | forecast_cells), days):
            found = self._latest(group, past_days)
            ahead = {
                cell: found[cell][ends_s(found[cell]) > context.now_s]
                for cell in forecast_cells.intersection(group)
            }
            behind = {
                cell: _within(found[cell], past, RECENT_RANK)
                for cell in rain_cells.intersection(group)
            }
            empty += [cell for cell in group if not len(ahead.get(cell, found[cell]))]
            yield from _batch("Open-Meteo forecast", "forecast", ahead, history=False)
            for history in (True, False):
                part = {cell: behind[cell] for cell in behind if (cell in newcomers) == history}
                yield from _batch("Open-Meteo recent rain", "open_meteo", part, history)
        if empty:
            yield _all_null("forecast", empty)

    def _pull_ensemble(self, context: PullContext) -> Iterator[Batch | Problem]:
        """Fetch the ensemble if it is due, or if the model or the cells have changed."""
        if context.period_s or not self.settings.ensemble:
            return
        cells = sorted(self._forecast_cells)
        asked = zlib.crc32(repr((self.settings.ensemble, cells)).encode())
        receipt = f"{context.now_s // self.settings.ensemble_every} {asked}"
        if context.receipts.get("ensemble") != receipt:
            empty = []
            for group in self._service.groups(cells, self.settings.forecast_days, self._members):
                found = self._ensemble(group, context.now_s)
                empty += [cell for cell in group if cell not in found]
                issues = {cell_source("ensemble", cell): [one] for cell, one in found.items()}
                yield Batch("Open-Meteo ensemble", forecasts=issues)
            if empty:
                yield _all_null("ensemble", empty)
            else:
                yield Batch("Open-Meteo ensemble", receipts={"ensemble": receipt})

    def _pull_archive(
        self, context: PullContext, cohorts: Sequence[Cohort]
    ) -> Iterator[Batch | Problem]:
        work = []
        for cohort in cohorts:
            start_s, end_s = cohort.period(context, self.settings.first_pull)
            wanted = start_s, min(end_s, _archive_end_s(context.now_s))
            slice_s = self._service.slice_s(len(cohort.cells))
            for hole in reversed(gaps(wanted, cohort.covered(self._archive_key))):
                work += [(cohort, span) for span in newest_first(hole, slice_s)]
        for done, (cohort, span) in enumerate(work, 1):
            was_published = span[1] <= _archive_end_s(cohort.began_s or 0)
            yield from self._fill(cohort, span, history=bool(context.period_s) or was_published)
            context.progress(done, len(work))

    def _fill(self, cohort: Cohort, span: Span, history: bool) -> Iterator[Batch | Problem]:
        origin = f"Open-Meteo {self._archive_key}, {utc_text(span[0])} to {utc_text(span[1] - 1)}"
        reached_s, empty = span[1], []
        for group in self._service.groups(cohort.cells, _days(span)):
            found = self._archived(group, span)
            empty += [cell for cell in group if not len(found[cell])]
            reached_s = min(reached_s, *(int(ends_s(one).max(initial=0)) for one in found.values()))
            yield from _batch(origin, "open_meteo", found, history)
        reached_s -= reached_s % DAY_S
        if reached_s > span[0]:
            receipts = cohort.record(self._archive_key, "", (span[0], reached_s))
            yield Batch(origin, receipts=receipts, history=history)
        if empty:
            yield _all_null("archive", empty)


def _cells(places: Mapping[str, Place]) -> set[Cell]:
    return {TENTH_DEGREE.cell(*place) for place in places.values()}


def _archive_end_s(now_s: int) -> int:
    return (now_s // DAY_S - RECENT_DAYS + 1) * DAY_S


def _days(span: Span) -> int:
    return (span[1] - span[0]) // DAY_S + 1


def _within(readings: Readings, span: Span, rank: int) -> Readings:
    part = readings[(readings["start_s"] >= span[0]) & (ends_s(readings) <= span[1])]
    part["rank"] = rank
    return part


def _batch(origin: str, prefix: str, found: Mapping[Cell, Readings], history: bool) -> list[Batch]:
    readings = {cell_source(prefix, cell): one for cell, one in found.items() if len(one)}
    return [Batch(origin, readings, history=history)] if readings else []


def _all_null(service: str, cells: Sequence[Cell]) -> Problem:
    lat, lon = TENTH_DEGREE.centre(*cells[0])
    others = f" and {len(cells) - 1} more places" if cells[1:] else ""
    cause = f"every value for {lat}, {lon}{others} was null, so nothing was stored"
    cure = "If this lasts, check that the model covers them."
    return Problem.of(InputError(f"Open-Meteo {service}", cause, cure))
