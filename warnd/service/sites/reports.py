"""The reports and charts of places, as the service's messages and replay's both show them."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from warnd.alerts.evaluation import Evaluation
from warnd.alerts.policy.state import PlaceStatus
from warnd.alerts.presentation import site_report, zone_report
from warnd.alerts.report import PlaceReport
from warnd.charts.site import CHART_DAYS, Chart, chart_of, hourly_chart_of
from warnd.core.levels import Level
from warnd.maps.survey import Survey
from warnd.service.sites.assessment import PreviousCycle, evaluate_sites
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.susceptibility import zone_remarks

_ALERTS = (str(Level.WATCH), str(Level.WARNING))


def report_places(
    survey: Survey, evaluations: Iterable[Evaluation], statuses: Mapping[str, PlaceStatus]
) -> dict[str, PlaceReport]:
    """Present each evaluated site, ranked if it is under alert, and each zone that has a status."""
    reports = {one.id: _weighted(site_report(one, statuses[one.id]), survey) for one in evaluations}
    listed = filter(None, map(reports.get, survey.settings.sites))  # whose order settles a tie
    alerted = [report for report in listed if report.level in _ALERTS]
    for rank, report in enumerate(sorted(alerted, key=lambda one: one.badness, reverse=True), 1):
        reports[report.id] = report.model_copy(update={"rank": rank})
    for zone_id, zone in survey.settings.zones.items():
        if status := statuses.get(zone_id):
            ranked = sorted(zone.sites, key=lambda site: reports[site].badness, reverse=True)
            ranked.sort(key=lambda site: reports[site].rank or len(reports) + 1)
            under_alert = [site for site in ranked if reports[site].rank]
            remarks = zone_remarks(survey, zone_id, under_alert) if status.behind else []
            report = zone_report(zone_id, zone.name, status, [reports[s] for s in ranked], remarks)
            sums = {
                "exposed": survey.consequence.exposed(under_alert) if under_alert else {},
                "exposed_in_all": survey.consequence.exposed(ranked),
            }
            reports[zone_id] = report.model_copy(update=sums)
    return reports


def _weighted(report: PlaceReport, survey: Survey) -> PlaceReport:
    """Weigh a site's rain by its susceptibility and, under alert, by what is at stake there."""
    facts: dict[str, object] = {}
    weight, ratio = 1.0, report.threshold_ratio
    if ground := survey.susceptibility.get(report.id):
        facts["susceptibility"] = ground.class_name
        weight *= 0.5 + ground.index
    if report.level in _ALERTS:
        ratio = max(ratio, 1)  # an alert that is held, or set by hand, is still an alert
        facts["consequence"] = survey.consequence.at(report.id)
        facts["exposed"] = survey.consequence.exposed([report.id])
        weight *= survey.consequence.weight(report.id)
    return report.model_copy(update=facts | {"severity": ratio * weight})


def charts_at(
    records: SiteRecords, now_s: int, before: PreviousCycle | None = None
) -> Callable[[str], Chart]:
    """Return a function that charts a site as it stood at an instant."""

    @lru_cache(maxsize=64)
    def chart(site_id: str) -> Chart:
        site = records.watchlist.sites[site_id]
        [site_levels] = evaluate_sites(records, [site], now_s, before, spare_days=CHART_DAYS)
        return (hourly_chart_of if site_levels.series.rolls else chart_of)(site_levels)

    return chart
