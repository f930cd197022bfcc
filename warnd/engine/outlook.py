"""The same rules, over observed rain followed by forecast rain."""

from datetime import date
from typing import NamedTuple

from warnd.core.levels import Level
from warnd.core.readings import ends_s
from warnd.core.times import date_of
from warnd.core.units import DAY_S, UM_PER_MM
from warnd.engine.evaluate import EvaluationInput, SiteLevels
from warnd.engine.series.record import SiteRecord, SourceRecord, TimeSpan

HORIZON_DAYS = 7
OLDEST_FORECAST_S = 2 * DAY_S  # since its issue


class Outlook(NamedTuple):
    """A level that forecast rain would reach. It is not in force."""

    level: Level
    date: date  # the first on which it is reached
    forecast_mm: float  # from today through that date
    issued_s: int
    source: str


def forecast_to_evaluate(
    record: SiteRecord, forecast: SourceRecord, first_day: int, now_s: int
) -> EvaluationInput | None:
    """Add the forecast to a record as known now, as its last source. None if it is stale."""
    ahead = (forecast.known_s <= now_s) & (ends_s(forecast.readings) > now_s - DAY_S)
    if not ahead.any() or forecast.known_s[ahead].max() < now_s - OLDEST_FORECAST_S:
        return None

    end_s = record.calendar.start_s(record.calendar.day_at(now_s) + HORIZON_DAYS + 1) - 1
    # Seen from the horizon every gauge is overdue, and the forecast would replace its last hours.
    observed = (
        source.only(source.known_s <= now_s)._replace(
            stale_after_s=source.stale_after_s + end_s - now_s
        )
        for source in record.sources
    )
    sources = [*observed, forecast.only(ahead)._replace(is_forecast=True)]
    # Forecast periods have not ended on arrival, yet are whole: they are not totals so far.
    readings = sources[-1].readings
    readings["arrived_s"] = ends_s(readings)
    return EvaluationInput(record._replace(sources=sources), TimeSpan(first_day, end_s, end_s))


def outlook_of(site_levels: SiteLevels, above: Level) -> Outlook | None:
    """Give the highest level that an evaluated forecast reaches, if that is over `above`."""
    coming = site_levels.daily_rule_levels[-HORIZON_DAYS - 1 :]
    ahead = int(coming.argmax())
    if coming[ahead] <= max(above, Level.NORMAL):
        return None
    today = len(site_levels.series.days) - len(coming)
    rain_um = site_levels.series.days["rain_um"][today : today + ahead + 1].sum()
    return Outlook(
        Level(coming[ahead]),
        date_of(site_levels.series.first_day + today + ahead),
        float(rain_um / UM_PER_MM),
        int(site_levels.record.sources[-1].known_s.max()),
        site_levels.record.sources[-1].name,
    )
