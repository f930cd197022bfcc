"""What the console charts of a site: its last hours and weeks, its forecast and its soil."""

from typing import NamedTuple

import numpy as np

from warnd.charts.site import Chart, Panel, chart_of, hourly_chart_of, only_measured, with_forecast
from warnd.core.languages import N_
from warnd.core.times import day_number
from warnd.core.units import DAY_S
from warnd.engine.evaluate import evaluate
from warnd.engine.outlook import HORIZON_DAYS, forecast_to_evaluate
from warnd.service.sites.assessment import evaluate_sites
from warnd.service.sites.outlooks import forecast_at
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.watchlist import WatchedSite

PAST_DAYS = 28
_MOST_PANELS = 8
_SOIL = {"soil_root": N_("root-zone soil moisture"), "soil_surface": N_("surface soil moisture")}


class SiteCharts(NamedTuple):
    """What a site's page draws."""

    chart: Chart | None = None  # by day
    hourly_chart: Chart | None = None  # if the site rolls
    forecast_source: str | None = None  # if there is a fresh forecast


def chart_site(records: SiteRecords, site: WatchedSite, now_s: int) -> SiteCharts:
    """Chart a site by day, with any forecast, and by hour if it has sub-daily rain."""
    [site_levels] = evaluate_sites(records, [site], now_s, spare_days=PAST_DAYS)
    chart = only_measured(chart_of(site_levels, PAST_DAYS, _MOST_PANELS))
    chart = _with_soil(chart, records, site, now_s)
    hourly = hourly_chart_of(site_levels) if site_levels.series.rolls else None
    if not (forecast := forecast_at(records, site, now_s)):
        return SiteCharts(chart, hourly)
    case = forecast_to_evaluate(site_levels.record, forecast, site_levels.series.first_day, now_s)
    [ahead] = evaluate(site.pack, [case])
    chart = with_forecast(chart, chart_of(ahead, HORIZON_DAYS + 1, _MOST_PANELS))
    return SiteCharts(chart, hourly, forecast.feed)


def _with_soil(chart: Chart, records: SiteRecords, site: WatchedSite, now_s: int) -> Chart:
    """Add a panel of soil moisture, if the site has any and its rules do not already show it."""
    soil = records.soil(site)
    name = next((name for name in _SOIL if soil and name in soil.names), None)
    if soil is None or name is None or any(panel.name == name for panel in chart.panels):
        return chart
    ends_s = np.array([site.calendar.start_s(day_number(day) + 1) for day in chart.dates])
    values, newest = soil.values(name, ends_s, np.array(now_s)), soil.describe(name, now_s)
    if newest:
        values[ends_s >= newest[1] + DAY_S] = np.nan  # an old reading is not drawn as today's
    return chart._replace(panels=[*chart.panels, Panel(name, _SOIL[name], "m³/m³", values, {})])
