"""Group the sites by the gauge that they share, and load each gauge's history."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from warnd.analysis.calibration.formulas import pack_asking_for
from warnd.analysis.calibration.hazard_scores import SOIL
from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.records import PastRecords, fallback_days, final_days, final_steps
from warnd.analysis.replay.period import Period, record_for
from warnd.core.errors import InputError
from warnd.core.units import SHORTEST_DAY_S, UM_PER_MM
from warnd.engine.evaluate import series_needs
from warnd.engine.series.record import SeriesNeeds, SiteRecord
from warnd.service.sites.watchlist import WatchedSite, in_strips

LEAST_DAYS = 700  # two years, less the first weeks, whose wetness is unknown
LEAST_DAYS_A_MONTH = 20
LEAST_WET_DAYS = 10
# Neighbouring sites have nearly the same climate, so a region needs no more histories than this.
MOST_HISTORIES = 300
MOST_TRIED = 3  # of the different lists of fallbacks behind one gauge

HOW_MUCH_RAIN = (
    "Calibration needs 2 years of rain that cover every month, and 15 or more are better."
)
HOW_TO_FETCH = (
    f"{HOW_MUCH_RAIN} Put older files where the gauge's path finds them and run "
    '"warnd ingest". Or add "imerg" or "open_meteo" to the site\'s rain, and run '
    '"warnd ingest --from 2001-01-01".'
)


class GaugeGroup(NamedTuple):
    """Sites that are calibrated on one history of rain."""

    name: str
    sites: list[WatchedSite]
    rolls: bool  # they have sub-daily rain
    standing_for_all: list[WatchedSite]  # the history is that of the best-observed of these


def group_by_gauge(records: PastRecords) -> list[GaugeGroup]:
    """Group the sites by their first source, and by whether they have sub-daily rain.

    Interpolated or gridded rain differs at nearly every site. If that makes more than
    `MOST_HISTORIES` groups, neighbouring ones are merged.
    """
    groups: dict[tuple[object, bool], GaugeGroup] = {}
    for site in records.watchlist.sites.values():
        first = site.sources[0]
        rain = site.sources if first.weight else first.stored_as
        name = f"{'nearby' if first.weight else first.label} ({site.id})"
        name = name if _goes_by_position(site) else first.label
        rolls = any(stored.step_s < SHORTEST_DAY_S for stored in records.stored_for(site))
        if (rain, not rolls) in groups:
            name += f" ({'with' if rolls else 'without'} sub-daily rain)"
        group = groups.setdefault((rain, rolls), GaugeGroup(name, [], rolls, []))
        group.sites.append(site)
        tried = [one.sources for one in group.standing_for_all]
        if site.sources not in tried and len(tried) < MOST_TRIED:
            group.standing_for_all.append(site)

    kinds: dict[object, list[GaugeGroup]] = defaultdict(list)
    for group in groups.values():
        site, first = group.sites[0], group.sites[0].sources[0]
        kinds[_goes_by_position(site) and (bool(first.weight) or first.label, group.rolls)].append(
            group
        )
    of_gauges = kinds.pop(False, [])
    merged = [group for alike in kinds.values() for group in _merged(alike)]
    return of_gauges + sorted(merged, key=lambda group: in_strips(group.sites[0]))


def _goes_by_position(site: WatchedSite) -> bool:
    return bool(site.sources[0].weight) or not site.sources[0].is_gauge


def _merged(groups: list[GaugeGroup]) -> list[GaugeGroup]:
    """Cluster groups by position, and let the one nearest each cluster's centre stand for it."""
    if len(groups) <= MOST_HISTORIES:
        return groups
    from sklearn.cluster import KMeans

    lat, lon = np.radians([group.sites[0].point or (0, 0) for group in groups]).T
    points = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    clusters = KMeans(MOST_HISTORIES, random_state=0).fit(points)
    off_centre = np.linalg.norm(points - clusters.cluster_centers_[clusters.labels_], axis=1)
    merged: dict[int, GaugeGroup] = {}
    for n in np.argsort(off_centre):
        group = merged.setdefault(clusters.labels_[n], groups[n]._replace(sites=[]))
        group.sites.extend(groups[n].sites)
    return list(merged.values())


def load_history(
    records: PastRecords, gauge: GaugeGroup, period: Period, with_soil: bool
) -> GaugeHistory:
    """Load the final rain of the period. Raises InputError if there is too little to calibrate.

    `with_soil` adds soil moisture, if all of the sites have it.
    """
    has_soil = records.watchlist.settings.feeds.smap and all(site.point for site in gauge.sites)
    pack = pack_asking_for(*(SOIL if with_soil and has_soil else ()))

    def history_at(site: WatchedSite) -> GaugeHistory:
        record, _ = record_for(records, replace(site, pack=pack), period)
        return _final_history(record, period, series_needs(pack))

    history = max(map(history_at, gauge.standing_for_all), key=lambda history: history.years)
    _require_enough(history, gauge)
    return history


def _final_history(record: SiteRecord, period: Period, needs: SeriesNeeds) -> GaugeHistory:
    # The best sub-daily source sets the pace or, if there is none, the best source.
    delay_s = min(record.sources, key=lambda source: source.step_s >= SHORTEST_DAY_S).delay_s
    if not record.rolls:
        days = final_days(record, period.first_day, period.last_day, needs)
        return GaugeHistory.of(*days, record.calendar, delay_s)
    series = final_steps(record, period.first_day, period.last_day, needs)
    from_fallback = fallback_days(record, series)[series.raising.day - series.first_day]
    observed = series.steps["covered"]
    return GaugeHistory.of(series.raising, observed, from_fallback, record.calendar, delay_s)


def _require_enough(history: GaugeHistory, gauge: GaugeGroup) -> None:
    """Raise `InputError` if a history is too short, lacks a month, or has hardly any rain."""
    days, where = int(history.days_in(history.usable.sum())), f"the rain history of {gauge.name}"
    if days < LEAST_DAYS:
        cause = f"it has {days} usable days, and {LEAST_DAYS - days} more are needed"
        raise InputError(where, cause, HOW_TO_FETCH)
    if history.days_in(history.steps_by_month.min()) < LEAST_DAYS_A_MONTH:
        month = np.datetime64(int(history.steps_by_month.argmin()), "M").item()
        cause = f"it has under {LEAST_DAYS_A_MONTH} usable days in {month:%B}"
        raise InputError(where, cause, HOW_TO_FETCH)
    daily_um = np.bincount(history.day_index, history.revisions.rain_um * history.usable)
    if (wet := np.sum(daily_um >= UM_PER_MM)) < LEAST_WET_DAYS:
        cause = f"only {wet} of its {days} days had 1 mm or more, and {LEAST_WET_DAYS} are needed"
        raise InputError(where, cause, 'Check the gauge and its unit with "warnd read".')
