"""The feed of past and forecast rain from Open-Meteo: what to ask for, and in which order."""

import json
import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from warnd.config.feeds import Network, OpenMeteo
from warnd.core.errors import InputError
from warnd.core.forecasts import ForecastRain
from warnd.core.readings import Readings, ends_s
from warnd.core.times import utc_seconds, utc_text
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S
from warnd.ingest.feeds.cells import TENTH_DEGREE, Cell, Place, cell_source
from warnd.ingest.feeds.contract import Batch, Problem, PullContext
from warnd.ingest.feeds.ledger import Cohort, open_ledger
from warnd.ingest.feeds.open_meteo.client import OpenMeteoClient, Question, parse_ensemble
from warnd.ingest.feeds.open_meteo.quota import DAYS_A_CALL, Quota, calls_a_place
from warnd.ingest.feeds.open_meteo.scaling import Scale
from warnd.ingest.feeds.spans import Span, gaps, merged, newest_first

RECENT_DAYS = 7  # the reanalysis lags five days; until it comes, the forecast model stands in
RECENT_RANK, ARCHIVE_RANK = 1, 2
MAX_PAST_DAYS = 92  # of the forecast model
ARCHIVE_MODEL = "era5"
# Left to choose, as it was by warnd 0.1.0, the archive changes model at this instant.
_MODEL_CHANGE_S = utc_seconds("2017-01-01")
_SLICE_S = (DAYS_A_CALL - 1) * DAY_S  # its last hour is stamped with one more date
_LARGEST_ENSEMBLE = 51  # assumed, until a reply shows the model's own


class OpenMeteoFeed:
    """The feed of past and forecast rain from Open-Meteo's weather models."""

    name = "open_meteo"

    def __init__(
        self,
        settings: OpenMeteo,
        network: Network,
        places: Mapping[str, Place],
        rain_places: Mapping[str, Place],
        state_dir: Path,
    ) -> None:
        """`places` get a forecast, and `rain_places` past rain."""
        self.settings, self._network = settings, network
        self._quota = Quota(settings, state_dir / "open-meteo-calls.json")
        self._service = OpenMeteoClient(settings, network, self._quota)
        self._forecast_cells = _cells(places) if settings.forecast else set()
        self._rain_cells = _cells(rain_places)
        self._members = _LARGEST_ENSEMBLE
        self.every_s = self._affordable_every_s()

    def pull(self, context: PullContext) -> Iterator[Batch | Problem]:
        """Fetch the forecast, recent rain and the ensemble, and then older rain."""
        self._quota.begin(context.now_s, self._live_calls(self.every_s))
        cohorts, opening = open_ledger(context, self._rain_cells)
        yield from opening
        scales = {
            cell: Scale.of(context.receipts.get(cell_source("scale", cell)))
            for cell in self._rain_cells
        }
        # Where no level rests on the recent rain yet, all of it can take a new scale.
        new = [one for one in cohorts if one.began_s in (None, context.now_s)]
        old = [one for one in cohorts if one not in new]
        # The services fail apart, so no one's fault may hold up another.
        parts = [
            ("scaling", self._fit_scales(context, new, scales, from_s=0)),
            ("forecast", self._pull_latest(context, cohorts, scales)),
            ("ensemble", self._pull_ensemble(context)),
            ("scaling", self._fit_scales(context, old, scales, from_s=context.now_s)),
            ("archive", self._pull_archive(context, cohorts)),
        ]
        for service, part in parts:
            try:
                yield from part
            except InputError as error:
                yield Problem.of(error, f"Open-Meteo {service}")
        yield from self._slowed()
        yield from self._mixed_models(context, cohorts)

    def probe(self, now_s: int) -> list[str | Problem]:
        """Try each service that is in use for one cell, and say how that went."""
        if not self._forecast_cells | self._rain_cells:
            return ["no site uses it"]
        quota = Quota(self.settings, None)  # a check leaves no file behind
        quota.begin(now_s, {})
        client = OpenMeteoClient(self.settings, self._network, quota)
        cell = min(self._forecast_cells | self._rain_cells)
        day = _archive_end_s(now_s) - DAY_S, _archive_end_s(now_s)
        trials = {"forecast": lambda: len(client.rain(self._latest(0), [cell])[cell])}
        if self.settings.ensemble and self._forecast_cells:
            trials["ensemble"] = lambda: sum(
                len(one.start_s) for one in self._ensemble(client, [cell], now_s).values()
            )
        if self._rain_cells:
            question = self._archive(self.settings.archive_model or ARCHIVE_MODEL, day)
            trials["archive"] = lambda: len(_within(client.rain(question, [cell])[cell], day))
        findings: list[str | Problem] = []
        for service, trial in trials.items():
            try:
                hours = trial()
            except InputError as error:
                findings.append(Problem.of(error, f"Open-Meteo {service}"))
                continue
            works = f"the {service} gave {hours} hours of rain"
            findings.append(works if hours else _all_null(service, [cell]))
        return [*findings, *self._slowed()]

    def _live_calls(self, every_s: int) -> dict[str, tuple[int, float]]:
        """Give the interval and the calls of each kind of live pull."""
        calls = {"forecast": (every_s, float(len(self._forecast_cells | self._rain_cells)))}
        if self.settings.ensemble:
            each = calls_a_place(self.settings.forecast_days, self._members)
            calls["ensemble"] = self.settings.ensemble_every, each * len(self._forecast_cells)
        return calls

    def _affordable_every_s(self) -> int:
        """Lengthen `every` if the quota would run out, so that no part of the day is left blind."""
        live, every_s = self._live_calls(self.settings.every), self.settings.every
        _, calls = live.pop("forecast")
        for window_s in HOUR_S, DAY_S:
            limit = self._quota.limits[window_s]
            others = sum((window_s // each_s + 1) * count for each_s, count in live.values())
            # Each day, the archive takes a call for every cell, and two more to fit its scale.
            others += 3 * len(self._rain_cells) * (window_s == DAY_S)
            # An ensemble that is too large runs out by itself, and leaves the forecast its half.
            pulls = max(limit - others, limit / 2) / max(calls, 1) - 1
            every_s = max(every_s, math.ceil(window_s / max(pulls, 1) / MINUTE_S) * MINUTE_S)
        return every_s

    def _slowed(self) -> Iterator[Problem]:
        if self.every_s > max(self.settings.every, MINUTE_S):
            text = f"to keep within the quota, it is pulled every {self.every_s // MINUTE_S} min. "
            text += "Lengthen every to match, or subscribe and set api_key. With your own server, "
            text += "set calls_per_hour and calls_per_day to 0."
            yield Problem("feeds.open_meteo.every", text, serious=False)

    def _mixed_models(self, context: PullContext, cohorts: Sequence[Cohort]) -> Iterator[Problem]:
        kept = [one for one in cohorts if self._archive_model(context, one) is None]
        starts_s = [span[0] for one in kept for span in one.covered(_key(None))]
        if (first_s := min(starts_s, default=_MODEL_CHANGE_S)) < _MODEL_CHANGE_S:
            text = "it was loaded by warnd 0.1.0, and changes model in 2017, which skews a "
            text += f'calibration. Run "warnd ingest --from {utc_text(first_s)}" to have '
            text += "one model throughout, and then calibrate again."
            yield Problem("Open-Meteo's past rain", text, serious=False)

    def _archive_model(self, context: PullContext, cohort: Cohort) -> str | None:
        """Choose a cohort's model, or None to leave that to the service.

        Levels may rest on a record that warnd 0.1.0 began in that way. It carries on unchanged,
        until history is loaded from before the change of model.
        """
        goes_on = _key(None) in cohort.fetched and _key(ARCHIVE_MODEL) not in cohort.fetched
        if context.period_s and context.period_s[0] < _MODEL_CHANGE_S:
            goes_on = False
        return self.settings.archive_model or (None if goes_on else ARCHIVE_MODEL)

    def _latest(self, past_days: int, history: bool = False) -> Question:
        days = 1 if history else self.settings.forecast_days
        query = {"past_days": past_days, "forecast_days": days, "models": self.settings.model}
        return Question(self.settings.forecast_url, query, calls_a_place(past_days + days), history)

    def _archive(self, model: str | None, span: Span) -> Question:
        # The span's last hour is stamped with the next day's date.
        query = {"start_date": utc_text(span[0]), "end_date": utc_text(span[1]), "models": model}
        calls = calls_a_place((span[1] - span[0]) // DAY_S + 1)
        return Question(self.settings.archive_url, query, calls, history=True)

    def _ensemble(
        self, client: OpenMeteoClient, cells: Sequence[Cell], now_s: int
    ) -> dict[Cell, ForecastRain]:
        days = self.settings.forecast_days
        query = {"forecast_days": days, "models": self.settings.ensemble}
        calls = calls_a_place(days, self._members)
        question = Question(self.settings.ensemble_url, query, calls, history=False)
        replies = client.fetch(question, cells, partial(parse_ensemble, now_s=now_s))
        found = {cell: one for cell, one in replies.items() if one}
        self._members = max((len(one.rain_um) for one in found.values()), default=self._members)
        return found

    def _fit_scales(
        self,
        context: PullContext,
        cohorts: Sequence[Cohort],
        scales: dict[Cell, Scale],
        from_s: int,
    ) -> Iterator[Batch]:
        """Fit again those of `scales` that are due, on the months that both models still have."""
        end_s = _archive_end_s(context.now_s)
        span = (context.now_s // DAY_S - MAX_PAST_DAYS) * DAY_S, end_s
        for cohort in cohorts if _recent_span(context) else ():
            model = self._archive_model(context, cohort)
            models = f"{model} {self.settings.model}"
            due = [cell for cell in cohort.cells if model and scales[cell].is_due(models, end_s)]
            for group in self._service.groups(due):
                archive = self._service.rain(self._archive(model, span), group)
                recent = self._service.rain(self._latest(MAX_PAST_DAYS, history=True), group)
                for cell in group:
                    fitted = models, archive[cell], recent[cell], end_s, from_s
                    scales[cell] = scales[cell].refitted(*fitted)
                receipts = {cell_source("scale", cell): json.dumps(scales[cell]) for cell in group}
                yield Batch("Open-Meteo scales", receipts=receipts, history=True)

    def _pull_latest(
        self, context: PullContext, cohorts: Sequence[Cohort], scales: Mapping[Cell, Scale]
    ) -> Iterator[Batch | Problem]:
        past = _recent_span(context)
        rain_cells = self._rain_cells if past else set()
        forecast_cells = set() if context.period_s else self._forecast_cells
        new_cohorts = [one for one in cohorts if context.period_s or one.began_s == context.now_s]
        newcomers = {cell for cohort in new_cohorts for cell in cohort.cells}
        question = self._latest(RECENT_DAYS if rain_cells else 0, history=bool(context.period_s))
        empty = []
        for group in self._service.groups(sorted(rain_cells | forecast_cells)):
            found = self._service.rain(question, group)
            ahead = {
                cell: found[cell][ends_s(found[cell]) > context.now_s]
                for cell in forecast_cells.intersection(group)
            }
            behind = {
                cell: _within(scales[cell].applied(found[cell]), past, RECENT_RANK)
                for cell in rain_cells.intersection(group)
                if past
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
            empty, calls = [], calls_a_place(self.settings.forecast_days, self._members)
            for group in self._service.groups(cells, calls):
                found = self._ensemble(self._service, group, context.now_s)
                empty += [cell for cell in group if cell not in found]
                issues = {cell_source("ensemble", cell): [one] for cell, one in found.items()}
                yield Batch("Open-Meteo ensemble", forecasts=issues)
            if len(empty) < len(cells):
                receipts = {"ensemble": receipt, "outside the ensemble": json.dumps(empty)}
                yield Batch("Open-Meteo ensemble", receipts=receipts)
        else:
            empty = json.loads(context.receipts.get("outside the ensemble", "[]"))
        if empty:
            yield _all_null("ensemble", empty)

    def _pull_archive(
        self, context: PullContext, cohorts: Sequence[Cohort]
    ) -> Iterator[Batch | Problem]:
        work = []
        for cohort in cohorts:
            model = self._archive_model(context, cohort)
            start_s, end_s = cohort.period(context, self.settings.first_pull)
            wanted = [(start_s, min(end_s, _archive_end_s(context.now_s)))]
            if context.period_s:  # it replaces all of any other model, so that no step is left
                wanted += cohort.covered(*cohort.fetched)
            fetched = cohort.covered(_key(model))
            for hole in reversed(merged(hole for one in wanted for hole in gaps(one, fetched))):
                work += [(cohort, model, span) for span in newest_first(hole, _SLICE_S)]
        for done, (cohort, model, span) in enumerate(work, 1):
            was_published = span[1] <= _archive_end_s(cohort.began_s or 0)
            yield from self._fill(cohort, model, span, bool(context.period_s) or was_published)
            context.progress(done, len(work))

    def _fill(
        self, cohort: Cohort, model: str | None, span: Span, history: bool
    ) -> Iterator[Batch | Problem]:
        origin = f"Open-Meteo {_key(model)}, {utc_text(span[0])} to {utc_text(span[1] - 1)}"
        question, lasts_s, empty = self._archive(model, span), [], []
        self._quota.require(len(cohort.cells) * question.calls)  # part of a slice would be wasted
        for group in self._service.groups(cohort.cells, question.calls):
            replies = self._service.rain(question, group).items()
            found = {cell: _within(readings, span, ARCHIVE_RANK) for cell, readings in replies}
            empty += [cell for cell in group if not len(found[cell])]
            lasts_s += [int(ends_s(one).max()) for one in found.values() if len(one)]
            yield from _batch(origin, "open_meteo", found, history)
        # A cell that the model does not cover must not have the others fetched again for ever.
        reached_s = min(lasts_s, default=0) // DAY_S * DAY_S
        if reached_s > span[0]:
            receipts = cohort.record(_key(model), "", (span[0], reached_s))
            yield Batch(origin, receipts=receipts, history=history)
        if empty:
            yield _all_null("archive", empty)


def _cells(places: Mapping[str, Place]) -> set[Cell]:
    return {TENTH_DEGREE.cell(*place) for place in places.values()}


def _key(model: str | None) -> str:
    """Name a model's archive in the ledger."""
    return f"archive {model or ''}".rstrip()


def _archive_end_s(now_s: int) -> int:
    return (now_s // DAY_S - RECENT_DAYS + 1) * DAY_S


def _recent_span(context: PullContext) -> Span | None:
    """Give the part of a pull's period that is too recent for the archive, if there is one."""
    first_s, last_s = context.period_s or (0, context.now_s)
    span = max(first_s, _archive_end_s(context.now_s)), min(last_s, context.now_s)
    return span if span[0] < span[1] else None


def _within(readings: Readings, span: Span, rank: int = 0) -> Readings:
    part = readings[(readings["start_s"] >= span[0]) & (ends_s(readings) <= span[1])]
    part["rank"] = rank
    return part


def _batch(origin: str, prefix: str, found: Mapping[Cell, Readings], history: bool) -> list[Batch]:
    readings = {cell_source(prefix, cell): one for cell, one in found.items() if len(one)}
    return [Batch(origin, readings, history=history)] if readings else []


def _all_null(service: str, cells: Sequence[Cell]) -> Problem:
    lat, lon = TENTH_DEGREE.centre(*cells[0])
    others = f" and {len(cells) - 1} more places" if cells[1:] else ""
    cause = f"it gave no data, or only nulls, for {lat}, {lon}{others}"
    cure = "If this lasts, choose a model that covers every site."
    return Problem.of(InputError(f"Open-Meteo {service}", cause, cure))
