"""Applying the chosen score to one gauge's history, and keeping only what the fit still needs."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from warnd.analysis.calibration.alert_days import RankedDays
from warnd.analysis.calibration.audit import Dates, reported_days
from warnd.analysis.calibration.budget import lowest_cutoffs
from warnd.analysis.calibration.factors import exposure
from warnd.analysis.calibration.formulas import Formulas, as_formulas
from warnd.analysis.calibration.hazard_scores import Climate
from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.calibration.outcomes import Tally
from warnd.analysis.calibration.past_storms import ScoredDays
from warnd.analysis.calibration.selection import ChosenScore
from warnd.analysis.calibration.timing import LandslideSteps
from warnd.analysis.landslides import Landslide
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
    # Each site's level at each step, under the rules now in use.
    current: Callable[[GaugeHistory], Mapping[str, Levels]] | None = None


class LandslideDay(NamedTuple):
    """A day on which a site had a landslide."""

    site: str | None  # None if it may have been any of the gauge's
    water_year: int
    score: float  # as it was held, by a fit that had not seen that water year


class ScoredGauge(NamedTuple):
    """A gauge's history in brief."""

    gauge: Gauge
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


def score_gauge(
    gauge: Gauge, climate: Climate, general: Formulas, choice: ChosenScore, inventory: Dates
) -> ScoredGauge:
    """Load a gauge's history and score it. `inventory` has the dates of the whole list."""
    history, own = gauge.load(), as_formulas(climate)
    score = history.score(choice.formulas | own)
    reported = history.usable & reported_days(history, inventory)
    ranked = RankedDays.of(history, score, reported)
    marks = _landslide_steps(gauge, history, general | own, reported)
    happened = np.isin(np.arange(len(score)), [step for _, step in marks])

    unseen = score.copy()
    for year in choice.without_year.keys() & history.water_year[happened].tolist():
        steps = history.water_year == year
        unseen[steps] = history.score(choice.without_year[year] | own, steps)
    unseen = history.held(unseen)

    now, current = gauge.current(history) if gauge.current else {}, {}
    for level in ALERT_LEVELS if now else ():
        sites = sum(history.highest_by_day(at >= level).astype(int) for at in now.values())
        met = [
            now[site][step] if site else max(at[step] for at in now.values())
            for site, step in marks
        ]
        current[level] = ranked.tally(
            np.take(sites, ranked.index), len(now), np.array(met) >= level
        )

    by_day = history.highest_by_day
    days = ScoredDays(by_day(history.dates), by_day(score), by_day(happened), by_day(reported))
    return ScoredGauge(
        gauge=gauge,
        climate=climate,
        years=history.years,
        period=tuple(history.dates[history.usable][[0, -1]].tolist()),
        fallback_share=history.fallback_share,
        ranked=ranked,
        days=days,
        lowest_cutoffs=lowest_cutoffs(choice.formulas | own, history.rolls),
        exposure=exposure(days.highest[days.reported]),
        landslides=[LandslideDay(s, int(history.water_year[n]), unseen[n]) for s, n in marks],
        current=current,
    )


def _landslide_steps(
    gauge: Gauge, history: GaugeHistory, general: Formulas, reported: Truth
) -> list[tuple[str | None, int]]:
    """List the site and the step of each landslide day whose rain is known."""
    if not gauge.landslides:
        return []
    by_site, score = defaultdict(list), history.score(general)
    for slide in gauge.landslides:
        by_site[slide.site].append(slide)
    return [
        (site, int(step))
        for site, own in by_site.items()
        for step in np.flatnonzero(LandslideSteps.of(own, history, score).scored & reported)
    ]
