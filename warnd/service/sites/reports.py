"""The reports and charts of places, as the service's messages and replay's both show them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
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


class PlaceReports(Mapping[str, PlaceReport]):
    """Every place's report at one instant, by id. Each is built again only when it may change.

    `kept` has them as they were built: with no rank, and with the time of their evaluation.
    """

    def __init__(self) -> None:
        self.kept: dict[str, PlaceReport] = {}
        self.ranks: dict[str, int] = {}  # of the sites under alert, worst first
        self._zones: dict[str, object] = {}  # what each was built from, besides its sites
        self._at_s = 0

    def __getitem__(self, place: str) -> PlaceReport:
        report = self.kept[place]
        at_s, rank = max(report.at_s, self._at_s), self.ranks.get(place)
        is_current = at_s == report.at_s and not rank
        return report if is_current else report.model_copy(update={"at_s": at_s, "rank": rank})

    def __iter__(self) -> Iterator[str]:
        return iter(self.kept)

    def __len__(self) -> int:
        return len(self.kept)

    def update(
        self,
        survey: Survey,
        evaluations: Iterable[Evaluation],
        statuses: Mapping[str, PlaceStatus],
        at_s: int,
    ) -> list[str]:
        """Move on to an instant, and return the places whose reports were built again.

        Those are the evaluated sites, and the zones that have changed.
        """
        self._at_s, built, changed = at_s, [], set()
        for one in evaluations:
            weighed = _weighed(one, statuses[one.id].level, survey)
            report = site_report(one, statuses[one.id], at_s=max(one.at_s, at_s), **weighed)
            if one.id not in self.kept or _timeless(self.kept[one.id]) != _timeless(report):
                changed.add(one.id)
            self.kept[one.id] = report
            built.append(one.id)
        if any(site in self.ranks or self.kept[site].level in _ALERTS for site in changed):
            listed = filter(None, map(self.kept.get, survey.settings.sites))  # which settles a tie
            alerted = [report for report in listed if report.level in _ALERTS]
            alerted.sort(key=lambda report: report.badness, reverse=True)
            self.ranks = {report.id: rank for rank, report in enumerate(alerted, 1)}
        for zone_id, zone in survey.settings.zones.items():
            status = statuses.get(zone_id)
            facts = status, survey.susceptibility.get(zone_id), survey.consequence
            if status and (facts != self._zones.get(zone_id) or changed.intersection(zone.sites)):
                self.kept[zone_id] = self._zone(zone_id, status, survey)
                self._zones[zone_id] = facts
                built.append(zone_id)
        return built

    def _zone(self, zone_id: str, status: PlaceStatus, survey: Survey) -> PlaceReport:
        zone, kept = survey.settings.zones[zone_id], self.kept
        ranked = sorted(zone.sites, key=lambda site: kept[site].badness, reverse=True)
        ranked.sort(key=lambda site: self.ranks.get(site, len(kept) + 1))
        under_alert = [site for site in ranked if site in self.ranks]
        remarks = zone_remarks(survey, zone_id, under_alert) if status.behind else []
        report = zone_report(zone_id, zone.name, status, [kept[s] for s in ranked], remarks)
        facts = {
            "at_s": max(report.at_s, self._at_s),
            "exposed": survey.consequence.exposed(under_alert) if under_alert else {},
            "exposed_in_all": survey.consequence.exposed(ranked),
        }
        return report.model_copy(update=facts)


def report_places(
    survey: Survey, evaluations: Iterable[Evaluation], statuses: Mapping[str, PlaceStatus]
) -> dict[str, PlaceReport]:
    """Present each evaluated site, ranked if it is under alert, and each zone that has a status."""
    reports = PlaceReports()
    reports.update(survey, evaluations, statuses, 0)
    return dict(reports)


def _timeless(report: PlaceReport) -> PlaceReport:
    return report.model_copy(update={"at_s": 0})


def _weighed(site: Evaluation, level: Level, survey: Survey) -> dict[str, object]:
    """Weigh a site's rain by its susceptibility and, under alert, by what is at stake there."""
    facts: dict[str, object] = {}
    weight, ratio = 1.0, site.severity
    if ground := survey.susceptibility.get(site.id):
        facts["susceptibility"] = ground.class_name
        weight *= 0.5 + ground.index
    if level >= Level.WATCH:
        ratio = max(ratio, 1)  # an alert that is held, or set by hand, is still an alert
        facts["consequence"] = survey.consequence.at(site.id)
        facts["exposed"] = survey.consequence.exposed([site.id])
        weight *= survey.consequence.weight(site.id)
    return facts | {"severity": ratio * weight}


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
