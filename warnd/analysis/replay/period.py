"""The days to replay, and the two ways of following a site through them."""

from typing import NamedTuple

import numpy as np

from warnd.analysis.records import PastRecords
from warnd.core.errors import InputError
from warnd.core.times import LONG_AGO_S, date_of
from warnd.core.units import DAY_S
from warnd.engine.evaluate import EvaluationInput
from warnd.engine.series.availability import hindsight_span, with_hindsight
from warnd.engine.series.gaps import MAX_AGE_DAYS
from warnd.engine.series.record import SiteRecord, TimeSpan
from warnd.service.sites.assessment import context_days
from warnd.service.sites.watchlist import WatchedSite
from warnd.store.database import FILE_NAME

_LATEST_ARRIVAL_S = 7 * DAY_S  # how long after the last day its readings are waited for


class Period(NamedTuple):
    """The days of a replay, numbered from 1970."""

    first_day: int
    last_day: int
    now_s: int
    open_ended: bool = False  # it runs on until the last day's readings have arrived
    until_s: int = LONG_AGO_S  # levels are followed at least this far, readings or none

    def through(self, day: int, instant_s: int) -> "Period":
        """Lengthen the period, if need be, to hold this day and this instant."""
        return self._replace(last_day=max(self.last_day, day), until_s=max(self.until_s, instant_s))

    @property
    def day_count(self) -> int:
        """How many days it has, both ends included."""
        return self.last_day - self.first_day + 1

    @property
    def dates(self) -> np.ndarray:
        """The date of each of its days."""
        return np.arange(self.first_day, self.last_day + 1).astype("datetime64[D]")


def choose_period(
    records: PastRecords, first_day: int | None, last_day: int | None, now_s: int
) -> Period:
    """Choose the days to replay: those asked for, as far as there are readings to start from."""
    extents = [
        (site.calendar.day_at(extent[0] + DAY_S // 24), site.calendar.day_at(extent[1] - 1), site)
        for site in records.watchlist.sites.values()
        if (extent := records.extent_s(site))
    ]
    if not extents:
        database = records.watchlist.settings.state_dir / FILE_NAME
        raise InputError(database, "no site has any readings", 'Run "warnd ingest".')
    first, last = min(extent[0] for extent in extents), max(extent[1] for extent in extents)
    if (first_day is not None and first_day > last) or (last_day is not None and last_day < first):
        cause = f"the readings run from {date_of(first)} to {date_of(last)}, outside this period"
        raise InputError("--from and --to", cause, "Choose other dates, or ingest more.")
    today = extents[0][2].calendar.day_at(now_s)
    first = first if first_day is None else max(first, first_day)
    return Period(
        first, last if last_day is None else min(last_day, today), now_s, last_day is None
    )


def record_for(records: PastRecords, site: WatchedSite, period: Period) -> tuple[SiteRecord, int]:
    """Load a site's record, and choose the day from which to follow it.

    That is up to a year before the period, so that a level held into it is the true one.
    """
    extent = records.extent_s(site)
    begins = site.calendar.day_at(extent[0]) if extent else period.first_day
    start_day = min(max(begins, period.first_day - MAX_AGE_DAYS), period.first_day)
    last_day = period.last_day + _LATEST_ARRIVAL_S // DAY_S + 1
    return records.record(site, start_day - lead_in_days(site), last_day), start_day


def issued_input(
    record: SiteRecord, start_day: int, lead_in: int, period: Period
) -> EvaluationInput:
    """Prepare a site for evaluation with only what had arrived at each moment."""
    stop_s = record.calendar.start_s(period.last_day + 1) - 1
    known = [source.known_s for source in record.sources if len(source.known_s)]
    if period.open_ended and known:
        last_arrival_s = max(int(known_s.max()) for known_s in known)
        last_morning_s = record.calendar.start_s(period.last_day)
        stop_s = min(max(last_arrival_s, last_morning_s), stop_s + _LATEST_ARRIVAL_S)
    stop_s = min(max(stop_s, period.until_s), period.now_s)
    start_s = min(record.calendar.start_s(start_day), stop_s)
    return EvaluationInput(record, TimeSpan(start_day - lead_in, start_s, stop_s, continuous=True))


def hindsight_input(
    record: SiteRecord, start_day: int, lead_in: int, period: Period
) -> EvaluationInput:
    """Prepare a site for evaluation with each day's final rain known from its start."""
    span = hindsight_span(record.calendar, start_day, period.last_day, lead_in)
    return EvaluationInput(with_hindsight(record, span.first_day, period.last_day), span)


def lead_in_days(site: WatchedSite) -> int:
    """Say how many days before the first that is followed can bear on its level."""
    return context_days(site) + site.pack.longest_hold_days
