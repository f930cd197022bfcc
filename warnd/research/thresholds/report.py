"""The findings, for people."""

import calendar
from collections.abc import Mapping

from warnd.analysis.intervals import Interval
from warnd.analysis.reports import Headline, Report, interval, number
from warnd.core.units import YEAR_DAYS
from warnd.engine.rules.pack import Pack
from warnd.research.single_variable import add_baselines
from warnd.research.thresholds import charts
from warnd.research.thresholds.boundary import CONTOURS
from warnd.research.thresholds.days import WINDOWS
from warnd.research.thresholds.duration import FEWEST_TRIGGERS
from warnd.research.thresholds.results import DEPARTURES, SHARES_BELOW
from warnd.research.thresholds.study import ThresholdStudy, lead_forest

MOST_LANDSLIDES_LISTED = 500
RULES = {"two_tier": "Two tiers", "event_duration": "Rain and duration", "ft185": "FT185's own"}
METHODS = {
    "bootstrap": "Bootstrap of days, by class (95%)",
    "jackknife": "Leaving one landslide day out (range)",
    "hanley_mcneil": "Hanley and McNeil (95%)",
    "group_bootstrap": "Bootstrap of whole sites or years (95%)",
}


def build_report(study: ThresholdStudy, packs: Mapping[str, Pack], warnings: list[str]) -> Report:
    """Lay out the headlines, the rules, and a section for each method."""
    days = study.days
    report = Report(
        "Rainfall thresholds",
        f"{days.landslide.sum():,} landslide days among {len(days.scored):,}, from "
        f"{days.period[0]} to {days.period[1]}; {days.validation}.",
    )
    _headlines(report, study)
    for warning in warnings:
        report.warning(warning)
    _rules(report, study, packs)
    for section in (_data, _classifiers, _floors, _boundary, _saturation, _duration):
        section(report, study)
    report.departures(DEPARTURES, study.options.as_published)
    return report


def _headlines(report: Report, study: ThresholdStudy) -> None:
    name = lead_forest(study.options)
    by_method = study.uncertainty[name]
    areas = by_method.get("group_bootstrap", by_method["bootstrap"])
    report.headlines(
        *(
            Headline(f"{area.estimate:.2f}", f"{label}, {name.lower()}", f"95%: {_ends(area, 2)}")
            for label, area in zip(("ROC-AUC", "PR-AUC"), areas.values(), strict=True)
        ),
        *(
            Headline(
                f"{counts.hits} of {counts.hits + counts.misses}",
                f"landslide days at {level}" + " or above" * (level == "watch"),
                f"for {counts.alert_share:.0%} of all days under alert",
            )
            for level, counts in study.rules["two_tier"].items()
        ),
    )


def _rules(report: Report, study: ThresholdStudy, packs: Mapping[str, Pack]) -> None:
    report.heading("The rules")
    for rule, pack in packs.items():
        report.heading(f"{RULES[rule]}: {pack.path.name}", level=3)
        report.code("\n".join(f"{k}: {text}" for k, text in pack.file.levels if text is not None))
    rows = [
        {
            "Rule": RULES[rule],
            "At or above": level,
            "Caught": counts.hits,
            "Missed": counts.misses,
            "False alarm days": counts.false_alarms,
            "False alarm ratio": _percent(counts.false_alarm_ratio),
            "Alert days a year": round(counts.alert_share * YEAR_DAYS),
        }
        for rule, levels in study.rules.items()
        for level, counts in levels.items()
    ]
    report.records(
        rows,
        "Each day is judged on its final daily total, under thresholds derived without its "
        f"{study.days.grouping}. Terms for peaks within a day are not counted, and can only add "
        "alerts. FT185's own are the paper's, without its forest.",
    )
    report.text(
        'To use a pack, copy it with its model file and name it in a site\'s "rules". '
        "`warnd replay --rules` shows what it would have issued, given feed delays and holding."
    )


def _data(report: Report, study: ThresholdStudy) -> None:
    days = study.days
    report.heading("Rain and landslides")
    report.text(
        "crN is the rain of the N days ending with this one; imax3 is the wettest of three days; "
        "wet_days7 counts the days of 1 mm or more in seven. "
        f"The water year starts in {calendar.month_name[days.first_month]}."
    )
    charts.records(report, study)
    charts.rain_character(report, study)
    columns = (days.site, days.dates, days.matrix(WINDOWS).round().astype(int))
    rows = zip(*(c[days.landslide][:MOST_LANDSLIDES_LISTED] for c in columns), strict=True)
    with report.details("The rain on the landslide days"):
        report.table(
            ["Site", "Date", *WINDOWS],
            [[days.gauges[site].name, date, *rain_mm] for site, date, rain_mm in rows],
            "In mm. days.csv has every day.",
        )


def _classifiers(report: Report, study: ThresholdStudy) -> None:
    report.heading("Classifiers")
    rows = [
        {
            "Classifier": name,
            "ROC-AUC": skill.roc_auc,
            "PR-AUC": skill.pr_auc,
            "Cut-off": skill.youden_cutoff,
            "Youden's J": skill.youden_j,
            "F2": skill.counts.f_beta(2),
            "Caught": skill.counts.hits,
            "Missed": skill.counts.misses,
            "False alarms": skill.counts.false_alarms,
            "Rightly quiet": skill.counts.quiet,
        }
        for name, skill in study.skills.items()
    ]
    report.records(
        rows,
        f"Pooled held-out scores. With no skill, PR-AUC is {study.days.landslide.mean():.2g}. "
        "As in the paper, each cut-off is chosen on these same scores, which flatters its counts.",
        highlight=[list(study.skills).index(lead_forest(study.options))],
    )
    add_baselines(report, study.baselines)
    charts.curves(report, study)
    report.heading("How sure the scores are", level=3)
    report.table(
        ["Forest", "Method", "ROC-AUC", "PR-AUC"],
        [
            [name, METHODS[method], _ends(areas["roc_auc"]), _ends(areas.get("pr_auc"))]
            for name, by_method in study.uncertainty.items()
            for method, areas in by_method.items()
        ],
        "Methods that take each day as independent give intervals that are too narrow.",
    )
    charts.forest(report, study)


def _floors(report: Report, study: ThresholdStudy) -> None:
    report.heading("Minimum observed rain")
    report.table(
        [
            "Window",
            "Least at a landslide (mm)",
            "Days flagged",
            "False alarms",
            "False alarm ratio",
            "PR-AUC",
        ],
        [
            [name, *floor[:3], _percent(floor[3]), study.window_skills[name]]
            for name, floor in study.floors.items()
        ],
        "The cost of alerting whenever a window holds what it did on the driest landslide day. "
        f"PR-AUC weighs every cut-off. The two tiers use {study.tiers.window}.",
    )


def _boundary(report: Report, study: ThresholdStudy) -> None:
    line = study.boundary
    report.heading("Logistic boundary")
    report.code(f"logit(score) = {line.logit}")
    charts.boundary(report, study)
    report.table(
        ["Contour", "AR14 on a dry day (mm)", "R after 14 dry days (mm)"],
        [[str(p), line.ar14_on_a_dry_day_mm(p), line.rain_on_dry_ground_mm(p)] for p in CONTOURS],
    )
    report.table(
        ["Method", "AR14 at the 0.5 contour on a dry day (mm)"],
        [[METHODS[method], _ends(ends)] for method, ends in study.boundary_intervals.items()],
        '"inf" means that more rain did not raise the score.',
    )


def _saturation(report: Report, study: ThresholdStudy) -> None:
    report.heading("Saturation")
    report.text(
        "Beyond these totals, more rain adds little to the forest's score. The three most "
        f"important windows are shown, and {study.tiers.window}, which sets the warning."
    )
    charts.responses(report, study)


def _duration(report: Report, study: ThresholdStudy) -> None:
    threshold = study.duration
    events = threshold.event_count
    first, last = (calendar.month_name[threshold.warm_months[end]] for end in (0, -1))
    report.heading("Rain and duration")
    report.text(
        f"The {'hourly' if threshold.hourly else 'daily'} record holds {events:,} rain events, "
        f"each ended by two dry days from {first} to {last} (see --warm-months), or else four. "
        f"Triggering rain was found for {len(threshold.conditions):,} landslides, and not for "
        f"{threshold.unexplained:,}. Landslides of the same time and place count once."
    )
    if not threshold.fitted:
        report.note(f"A line needs {FEWEST_TRIGGERS} triggers, not all of one duration.")
        return
    charts.duration(report, study)
    gamma = number(threshold.law.gamma)
    report.table(
        ["Triggers below the line", "Threshold"],
        [[f"{s:.0%}", f"E = {number(threshold.law.alpha(s))} D^{gamma}"] for s in SHARES_BELOW],
        f"E is in mm and D in hours. By bootstrap (95%), the 5% line's factor is "
        f"{_ends(threshold.alpha)} and the exponent {_ends(threshold.gamma)}. "
        "The shares are not chances of a landslide, and say nothing of false alarms.",
    )
    if threshold.law.indicator is None:
        report.note("No pack was written, as the exponent is not between 0 and 1.")


def _ends(ends: Interval | None, figures: int = 3) -> str | None:
    return interval(ends.low, ends.high, figures) if ends else None


def _percent(share: float) -> str:
    return number(100 * share) + "%" * (share >= 0)
