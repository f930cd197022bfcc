"""Each site's stored forecasts, and the outlook that the best of them gives."""

import heapq
from collections import deque
from collections.abc import Iterator
from itertools import accumulate, takewhile

from warnd.core.forecasts import OLDEST_FORECAST_S, ForecastRain
from warnd.core.levels import Level
from warnd.core.units import DAY_S, HOUR_S
from warnd.engine.evaluate import SiteLevels
from warnd.engine.outlook import Outlook, futures_of
from warnd.ingest.feeds import cells
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.watchlist import WatchedSite
from warnd.store import packed
from warnd.store.forecasts import load_forecasts


def forecast_sources(records: SiteRecords, site: WatchedSite) -> dict[str, str]:
    """Name the stored sources of a site's forecasts, best first, each with its feed."""
    feeds, sources = records.watchlist.settings.feeds, {}
    if feeds.forecast:
        sources[cells.table_forecast_source(site.id)] = "forecast"
    if feeds.open_meteo and feeds.open_meteo.forecast and site.point:
        cell = cells.TENTH_DEGREE.cell(*site.point)
        for kind in ("ensemble", "forecast") if feeds.open_meteo.ensemble else ("forecast",):
            sources[cells.cell_source(kind, cell)] = "open_meteo"
    return sources


def forecasts_over_time(records: SiteRecords, source: str, since_s: int) -> Iterator[ForecastRain]:
    """Yield a source's forecast, for the time after `since_s`, as it stood after each arrival."""
    issues = [load_forecasts(records.store, source, since_s)] if records.last_forecast.id else []
    if stored := records.stored.get(source):
        issues.append(ForecastRain.of_readings(packed.load(records.store, stored.id, since_s)))
    return accumulate(heapq.merge(*issues, key=lambda one: one.known_s), ForecastRain.updated)


def forecast_at(records: SiteRecords, site: WatchedSite, now_s: int) -> ForecastRain | None:
    """Give the best of a site's forecasts that is fresh at an instant."""
    for source, feed in forecast_sources(records, site).items():
        if (forecast := _as_known(records, source, now_s)) and forecast.is_fresh(now_s):
            return forecast._replace(feed=feed)
    return None


def _as_known(records: SiteRecords, source: str, now_s: int) -> ForecastRain | None:
    def load() -> ForecastRain | None:
        # It may stand in for any rain that is missing since yesterday began.
        forecasts = forecasts_over_time(records, source, now_s - 2 * DAY_S)
        return next(iter(deque(takewhile(lambda one: one.known_s <= now_s, forecasts), 1)), None)

    stored, last = records.stored.get(source), records.last_forecast
    newest_s = max(last.known_s, stored.reached_s if stored else 0)
    version = last.id, stored and stored.last_arrival, min(now_s, newest_s)
    return records.remembered(("forecast", source), version, load)


def outlook_of(
    records: SiteRecords, site: WatchedSite, site_levels: SiteLevels
) -> tuple[Outlook, ForecastRain] | None:
    """Find a higher level that a site's forecast would reach, and give that forecast with it.

    The members are scored again only when the rain, the ground, the forecast or the step changes.
    """
    series, chance = site_levels.series, records.watchlist.settings.messages.outlook_chance
    now_s = int(series.moments["at_s"][-1])
    if site_levels.level == Level.WARNING or not (forecast := forecast_at(records, site, now_s)):
        return None

    def find() -> Outlook | None:
        futures = futures_of(site.pack, site_levels.record, series, forecast)
        return futures.outlook(now_s, site_levels.level, chance)

    ground = (values[-1:] for values in series.raising.given.values())
    facts = (series.steps["rain_um"], series.days["covered_s"], forecast.rain_um, *ground)
    step = _step_end_s(site, site_levels)
    hashes = (hash(values.tobytes()) for values in facts)
    version = step, site.pack.digest, site_levels.level, forecast.known_s, *hashes
    outlook = records.remembered((site.id, "outlook"), version, find)
    return (outlook, forecast) if outlook else None


def outlook_deadlines_s(
    records: SiteRecords, site: WatchedSite, site_levels: SiteLevels
) -> Iterator[int]:
    """Yield the instants, past or to come, at which time alone can change a site's outlook."""
    for source in forecast_sources(records, site):
        yield records.last_forecast.known_s
        if stored := records.stored.get(source):
            yield stored.reached_s
        if forecast := _as_known(records, source, int(site_levels.series.moments["at_s"][-1])):
            yield forecast.issued_s + OLDEST_FORECAST_S + 1
            yield int(forecast.end_s[-1]) + DAY_S
            yield _step_end_s(site, site_levels)


def _step_end_s(site: WatchedSite, site_levels: SiteLevels) -> int:
    """Return the end of the present day or, at a site that rolls, of its present hour."""
    series = site_levels.series
    now_s = int(series.moments["at_s"][-1])
    if series.rolls:
        return now_s + HOUR_S - (now_s - int(series.times.day_starts_s[0])) % HOUR_S
    return site.calendar.start_s(site.calendar.day_at(now_s) + 1)
