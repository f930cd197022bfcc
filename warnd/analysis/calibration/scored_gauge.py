"""Applying the chosen score to one gauge's history, and keeping only what the fit still needs."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from warnd.analysis.calibration.alert_days import RankedDays
from warnd.analysis.calibration.audit import reported_days
from warnd.analysis.calibration.budget import lowest_cutoffs
from warnd.analysis.calibration.factors import exposure
from warnd.analysis.calibration.formulas import Formulas, as_formulas
from warnd.analysis.calibration.hazard_scores import Climate
from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.calibration.outcomes import Tally
from warnd.analysis.calibration.past_storms import ScoredDays
from warnd.analysis.calibration.selection import ChosenScore
from warnd.analysis.calibration.timing import LandslideSteps, highest_issued, issued_by_day
from warnd.analysis.landslides import Landslide
from warnd.analysis.placeholders import Dates
from warnd.core.levels import ALERT_LEVELS, Level
from warnd.engine.revisions import Values
from warnd.engine.rules.expressions import Truth
from warnd.engine.rules.scoring import Levels


class Gauge(NamedTuple):
    """One history of rain, with the sites that it stands for and their landslides."""

    name: str
    sites: list[str]
    rolls: bool  # it has sub-daily rain
    landslides: Sequence[Landslide]
    load: Callable[[], GaugeHistory]  # raises InputError if there is too little of it
    # Each site's level at each step under the rules now in use; as issued if the flag is set.
    current: Callable[[GaugeHistory, bool], Mapping[str, Levels]] | None = None

    def loaded(self) -> "LoadedGauge":
        """Load all that scoring it needs, which can then be sent to another machine."""
        history, current = self.load(), {}
        if self.current:
            current = {flag: self.current(history, flag) for flag in {True, history.rolls}}
        return LoadedGauge(GaugeSites(self.name, self.sites, self.landslides), history, current)


class GaugeSites(NamedTuple):
    """A gauge's name, its sites and their landslides."""

    name: str
    sites: list[str]
    landslides: Sequence[Landslide]


class LoadedGauge(NamedTuple):
    """A gauge with its history, and its sites' levels under the rules now in use."""

    gauge: GaugeSites
    history: GaugeHistory
    current: dict[bool, Mapping[str, Levels]]  # by whether they are as issued; empty with no rules


class LandslideDay(NamedTuple):
    """A day on which a site had a landslide."""

    site: str | None  # None if it may have been any of the gauge's
    water_year: int
    score: float  # as it was held, by a fit that had not seen that water year


class ScoredGauge(NamedTuple):
    """A gauge's history in brief."""

    gauge: GaugeSites
    climate: Climate
    years: float
    period: tuple[date, date]
    fallback_share: float
    ranked: RankedDays
    days: ScoredDays
    lowest_cutoffs: Values
    exposure: float
    landslides: list[LandslideDay]
    current: dict[Level, Tally]  # of the rules now in use
    # The same as issued. None with sub-daily rain, where it is so already.
    issued: "ScoredGauge | None" = None


def score_gauge(
    general: Formulas, choice: ChosenScore, inventory: Dates, task: tuple[LoadedGauge, Climate]
) -> ScoredGauge:
    """Score a gauge's history in its climate. `inventory` has the dates of the whole list."""
    (gauge, history, current_levels), climate = task
    own = as_formulas(climate)
    score = history.score(choice.formulas | own)
    reported = history.usable & reported_days(history, inventory)
    ranked = RankedDays.of(history, score, reported)
    marks = _landslide_steps(gauge, history, general | own, reported)
    happened = np.isin(np.arange(len(score)), [step for _, step, _ in marks])

    unseen = score.copy()
    for year in choice.without_year.keys() & history.water_year[happened].tolist():
        steps = history.water_year == year
        unseen[steps] = history.score(choice.without_year[year] | own, steps)
    held = history.held(unseen)

    def current(days: RankedDays, as_issued: bool) -> dict[Level, Tally]:
        """Tally the rules now in use."""
        if not current_levels:
            return {}
        now = current_levels[history.rolls or as_issued]
        if as_issued:
            daily = [issued_by_day(history, levels) for levels in now.values()]
        else:
            daily = [history.highest_by_day(levels) for levels in now.values()]
        met = np.array(
            [
                max(
                    highest_issued(history, levels, spans_s).max() if as_issued else levels[step]
                    for levels in ([now[site]] if site else now.values())
                )
                for site, step, spans_s in marks
            ]
        )
        return {
            level: days.tally(
                np.sum(np.array(daily) >= level, 0)[days.index], len(now), met >= level
            )
            for level in ALERT_LEVELS
        }

    by_day = history.highest_by_day
    days = ScoredDays(by_day(history.dates), by_day(score), by_day(happened), by_day(reported))
    scored = ScoredGauge(
        gauge=gauge,
        climate=climate,
        years=history.years,
        period=tuple(history.dates[history.usable][[0, -1]].tolist()),
        fallback_share=history.fallback_share,
        ranked=ranked,
        days=days,
        lowest_cutoffs=lowest_cutoffs(choice.formulas | own, history.rolls),
        exposure=exposure(days.highest[days.reported]),
        landslides=[LandslideDay(s, int(history.water_year[n]), held[n]) for s, n, _ in marks],
        current=current(ranked, as_issued=False),
    )
    if history.rolls:
        return scored
    issued_days = ranked.reranked(issued_by_day(history, score))
    issued_landslides = [
        day._replace(score=highest_issued(history, unseen, spans_s).max())
        for day, (*_, spans_s) in zip(scored.landslides, marks, strict=True)
    ]
    issued = scored._replace(
        ranked=issued_days, landslides=issued_landslides, current=current(issued_days, True)
    )
    return scored._replace(issued=issued)


def _landslide_steps(
    gauge: GaugeSites, history: GaugeHistory, general: Formulas, reported: Truth
) -> list[tuple[str | None, int, list[tuple[int, int]]]]:
    """List each landslide day whose rain is known: its site, its step and its landslides' spans."""
    if not gauge.landslides:
        return []
    by_site, spans_s, score = defaultdict(list), defaultdict(list), history.score(general)
    for slide in gauge.landslides:
        by_site[slide.site].append(slide)
        spans_s[slide.site, slide.day].append(slide.span_s)
    return [
        (site, int(step), spans_s[site, int(history.revisions.day[step])])
        for site, own in by_site.items()
        for step in np.flatnonzero(LandslideSteps.of(own, history, score).scored & reported)
    ]
