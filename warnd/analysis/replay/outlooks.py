"""Scoring the forecasts that were kept against the levels that followed them."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from warnd.analysis.records import final_days
from warnd.analysis.replay.backtest import Backtest
from warnd.analysis.replay.history import PlaceHistory
from warnd.analysis.replay.period import Period, record_for
from warnd.analysis.replay.verification import scores_of
from warnd.analysis.scores import Counts, brier
from warnd.core.forecasts import ForecastRain
from warnd.core.levels import ALERT_LEVELS, Level
from warnd.core.readings import ends_s
from warnd.engine.evaluate import series_needs
from warnd.engine.outlook import futures_of
from warnd.engine.series.record import TimeSpan, build_series
from warnd.service.sites.assessment import context_days
from warnd.service.sites.outlooks import forecast_sources, forecasts_over_time
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.watchlist import WatchedSite

# One forecast of one day: the share of members at each alert level or above, and what followed.
CASE = np.dtype([("days_ahead", "i1"), ("chances", "f8", len(ALERT_LEVELS)), ("level", "i1")])


def score_outlooks(backtest: Backtest) -> list[dict[str, Any]]:
    """Score each day's last forecast, as issued, against the level that the rules then gave.

    There is a row for each level and number of days ahead; none where no forecasts were kept.
    """
    records, watchlist = backtest.records, backtest.records.watchlist
    if not isinstance(records, SiteRecords):
        return []
    sites = zip(watchlist.sites.values(), backtest.sites, strict=True)
    each = (case for pair in sites for case in _cases(records, *pair, backtest.period))
    cases, least = np.fromiter(each, CASE), watchlist.settings.messages.outlook_chance
    rows = []
    for column, level in enumerate(ALERT_LEVELS):
        for ahead in np.unique(cases["days_ahead"]).tolist():
            own = cases[cases["days_ahead"] == ahead]
            happened, chances = own["level"] >= level, own["chances"][:, column]
            scores = scores_of(Counts.of(happened, chances >= least)) | {
                "brier": brier(happened, chances),
                "brier_without_forecast": brier(happened, happened.mean()),
            }
            rows.append({"level": str(level), "days_ahead": ahead, "days": len(own), **scores})
    return rows


def _cases(
    records: SiteRecords, site: WatchedSite, history: PlaceHistory, period: Period
) -> Iterator[tuple[int, Any, int]]:
    """Yield a case for each forecast and each day that it speaks of, if that day was observed."""
    calendar, needs, record = site.calendar, series_needs(site.pack), None
    for day, forecast in _last_of_each_day(records, site, period):
        if record is None:
            record, _ = record_for(records, site, period)
            observed = final_days(record, period.first_day, period.last_day, needs).observed
            followed = np.where(observed, history.daily["rule_level"], Level.UNKNOWN)
        span = TimeSpan(day - context_days(site) - 1, forecast.known_s, forecast.known_s)
        first_s = calendar.start_s(span.first_day - 1)
        sources = [
            source.only((ends_s(source.readings) > first_s) & (source.known_s <= span.stop_s))
            for source in record.sources
        ]
        series = build_series(record._replace(sources=sources), span, needs)
        futures = futures_of(site.pack, record, series, forecast)
        chances = (futures.daily_levels()[..., None] >= ALERT_LEVELS).mean(axis=0)
        for ahead, level in enumerate(followed[day - period.first_day :][: len(chances)]):
            if level != Level.UNKNOWN and day + ahead in futures.forecast_days:
                yield ahead, chances[ahead], level


def _last_of_each_day(
    records: SiteRecords, site: WatchedSite, period: Period
) -> Iterator[tuple[int, ForecastRain]]:
    """Yield each day on which a forecast came, with the last one from the best source."""
    since_s, taken = site.calendar.start_s(period.first_day - 1), set()
    for source in forecast_sources(records, site):
        forecasts = forecasts_over_time(records, source, since_s)
        for day, own in groupby(forecasts, lambda one: site.calendar.day_at(one.known_s)):
            if day > period.last_day:
                break
            *_, last = own
            if day >= period.first_day and day not in taken:
                taken.add(day)
                yield day, last
