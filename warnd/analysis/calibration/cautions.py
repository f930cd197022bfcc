"""What to know before trusting a calibration's levels, in sentences."""

from collections.abc import Iterator, Sequence

from warnd.analysis.calibration.budget import Budget
from warnd.analysis.calibration.formulas import days_a_year
from warnd.analysis.calibration.outcomes import AlertOutcome, Evidence
from warnd.analysis.calibration.scored_gauge import ScoredGauge
from warnd.core.levels import Level

SHORT_YEARS = 15
MOST_FROM_FALLBACK = 0.25

UNRELATED = (
    "The landslide days are not clearly wetter than chance would make them, so this rain may be no "
    "guide to them. Check their dates, and that the gauges are near them."
)


def of_levels(evidence: Evidence, budget: Budget, equal: AlertOutcome | None) -> Iterator[str]:
    """`equal` is the outcome of the cut-off that catches as many as the current rules."""
    watch = evidence.levels[Level.WATCH].outcome
    days, low, high = watch.days_a_year
    if equal and watch.caught < (current := evidence.current[Level.WATCH]).caught:
        yield (
            f"This budget would have caught {watch.caught} landslide days, and the current rules "
            f"{current.caught} at a cost of {days_a_year(current.days_a_year.estimate)}; both with "
            "hindsight, where rain is daily. To catch as many, the new score needs "
            f"{days_a_year(equal.days_a_year.estimate)}; see --watch-days."
        )
    if days < 0.9 * budget.watch - 1:
        yield (
            "It is so dry here that the budget would be spent on drizzle. The levels are set "
            f"higher, and give {days_a_year(days)} at watch or above."
        )
    if evidence.years < SHORT_YEARS:
        likely = f" may average {low:.0f} to {high:.0f} days at watch or above, and" if days else ""
        yield (
            f"The record is short: {evidence.years:.1f} years. Later years{likely} can bring "
            "several times the budget if these were dry ones. Add older rain, or calibrate again "
            "each year."
        )


def of_gauges(gauges: Sequence[ScoredGauge]) -> Iterator[str]:
    """Say how many landslides had no rain to go with them, and which rain was not a gauge's own."""
    listed = sum(len({(slide.site, slide.day) for slide in one.gauge.landslides}) for one in gauges)
    if missing := listed - sum(len(one.landslides) for one in gauges):
        yield f"Landslide days left out, as too little of their rain is known: {missing:,}."
    for one in gauges:
        if one.fallback_share > MOST_FROM_FALLBACK:
            yield (
                f"Gauge {one.gauge.name}: On {one.fallback_share:.0%} of the days, the rain came "
                "from a fallback. If that reads lower or smoother, as satellites and models do, "
                "the levels will be reached more often than the budget allows, and otherwise "
                "less. Calibrate again as its own record grows."
            )
