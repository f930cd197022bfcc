"""The calibration report, for someone who must choose a cut-off and knows no statistics."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from warnd.analysis.calibration.alert_days import EXTREME_YEARS
from warnd.analysis.calibration.findings import Calibration, ReplayedRules
from warnd.analysis.calibration.fitting import GaugeResult, RegionFit
from warnd.analysis.calibration.outcomes import AlertOutcome, Evidence
from warnd.analysis.calibration.packs import TABLE
from warnd.analysis.reports import Headline, Report, figures, interval
from warnd.charts.colours import LEVEL_COLOURS
from warnd.core.levels import ALERT_LEVELS, Level
from warnd.core.text import counted

SITES_AT_EACH_END = 10
MOST_WARNINGS_OPEN = 5
LEVEL_NAMES = {Level.WATCH: "watch or above", Level.WARNING: "warning"}

Row = dict[str, str]


def build_report(calibration: Calibration, rules: Path) -> Report:
    """Lay out the headlines, the backtests, the choice of cut-offs and the sites' factors."""
    fit = calibration.fit
    sites, records = counted(len(fit.sites), "site"), counted(len(fit.gauges), "rain record")
    report = Report("Calibration", f"Local levels for {sites}, from {records}")
    report.headlines(*_headlines(calibration))
    _warnings(report, calibration.warnings)
    _replay(report, calibration)
    _recipients(report, calibration)
    _levels(report, calibration)
    _factors(report, fit)
    if len(fit.gauges) > 1:
        _every_gauge(report, fit.gauges)
    _next_steps(report, rules, calibration.pack.path.name)
    return report


def _headlines(calibration: Calibration) -> Iterator[Headline]:
    new, current = calibration.calibrated, calibration.current
    for level, name in LEVEL_NAMES.items():
        now = f"now {current.levels[level].days_a_year:.0f}" if current else ""
        yield Headline(
            f"{new.levels[level].days_a_year:.0f}", f"days a year would have been at {name}", now
        )
    if caught := calibration.headline:
        yield caught


def _warnings(report: Report, warnings: list[str]) -> None:
    for warning in warnings[:MOST_WARNINGS_OPEN]:
        report.warning(warning)
    if rest := warnings[MOST_WARNINGS_OPEN:]:
        with report.details(counted(len(rest), "more warning")):
            report.bullets(rest)


def _replayed_rules(calibration: Calibration) -> dict[str, ReplayedRules]:
    return {"New": calibration.calibrated} | (
        {"Current": calibration.current} if calibration.current else {}
    )


def _replay(report: Report, calibration: Calibration) -> None:
    report.heading("What would have happened")
    if calibration.sites_replayed < len(calibration.fit.sites):
        report.text(
            f"These figures, and those above, are of {calibration.sites_replayed} sites taken at "
            'random. For every site, and for the mail that each recipient would get, run "warnd '
            'replay".'
        )
    rows = []
    for level, level_name in LEVEL_NAMES.items():
        for name, replayed in _replayed_rules(calibration).items():
            days, hours, caught, as_issued = replayed.levels[level]
            row = {"Level": level_name, "Rules": name, "Days a year": f"{days:.1f}"}
            row["Hours a year, as issued"] = f"{hours:,.0f}"
            catches = {"Landslides caught as issued": as_issued, "With hindsight": caught}
            rows.append(row | catches if calibration.landslides else row)
    report.records(rows, "Days are those on which the average site was at the level at any hour.")
    if calibration.landslides:
        report.text(
            f"There are {counted(calibration.landslides, 'landslide')}. Nothing was sent: as "
            "issued means as it would have been, from the readings that had arrived. "
            "With hindsight, each day's rain is known as that day begins; "
            "the sooner a gauge reports, the closer the two come. A local score and the factors "
            "have seen these landslides, so judge them by the tables below, where they have not."
        )
    else:
        report.text(
            "Without landslides, nothing here shows how many these levels would catch. They mark "
            "the wettest spells of this climate."
            + " If you have a list, give it with --landslides."
            * (calibration.landslides is None)
        )


def _recipients(report: Report, calibration: Calibration) -> None:
    if not calibration.calibrated.recipients:
        return
    report.heading("Who would hear from it")
    rows = []
    for recipient in calibration.calibrated.recipients:
        row = {"Recipient": recipient}
        for name, replayed in _replayed_rules(calibration).items():
            days, messages = replayed.recipients[recipient]
            row |= {f"{name}: days a year": f"{days:.0f}", f"{name}: messages": f"{messages:.0f}"}
        rows.append(row)
    report.records(
        rows,
        "Days with an alert, a reminder or a stand-down, and such messages a year, over all of a "
        "recipient's sites and zones. Digests, outlooks and notices of lost data come on top.",
    )


def _factors(report: Report, fit: RegionFit) -> None:
    ranked = sorted(fit.sites.items(), key=lambda pair: -pair[1].factor)
    if ranked[0][1].factor == ranked[-1][1].factor:
        return
    report.heading("Which sites warn sooner")
    report.text(
        "A site's hazard is the score of its rain times its factor, so it warns sooner if that is "
        "over 1. The factor rises with its susceptibility, and with its own landslide days over "
        "those expected of an average site with the same rain. No factor is so low that the worst "
        f"storm of a typical {EXTREME_YEARS} years gives no warning."
    )
    if fit.susceptibility_ratio > 1:
        report.text(
            f"The most susceptible ground is taken to have {fit.susceptibility_ratio:.1f} times "
            "the landslides of the least. With few landslides, that is mostly an assumption."
        )
    shown = dict(ranked[:SITES_AT_EACH_END] + ranked[-SITES_AT_EACH_END:])
    report.records(
        (
            {
                "Site": site,
                "Factor": f"{factor:.2f}",
                "Landslide days": days,
                "Expected": f"{usual:.1f}",
            }
            for site, (factor, days, usual) in shown.items()
        ),
        f"The highest and the lowest. {TABLE} has every site.",
    )


def _every_gauge(report: Report, gauges: list[GaugeResult]) -> None:
    rows = []
    for name, sites, _, fit, issued in sorted(gauges, key=lambda gauge: -gauge.fit.landslide_days):
        row = {"Rain": name, "Sites": len(sites), "Years": f"{fit.years:.1f}"}
        for level, (_, outcome) in fit.levels.items():
            row[f"Days a year at {LEVEL_NAMES[level]}"] = f"{outcome.days_a_year.estimate:.1f}"
        caught = issued.levels[Level.WATCH].outcome.caught
        rows.append(row | {"Landslide days": fit.landslide_days, "Caught as issued": caught})
    with report.details("Every rain record"):
        report.records(rows, "Days are those of the average of its sites.")


def _levels(report: Report, calibration: Calibration) -> None:
    fit, evidence = calibration.fit, calibration.fit.evidence
    (first, last), typical = evidence.period, " at a typical gauge" * (len(fit.gauges) > 1)
    report.heading("The levels, and other choices")
    report.text(
        f"There are {evidence.years:.1f} years of rain{typical}, {first} to {last}. "
        + calibration.summary
    )
    _chart(report, fit.as_issued if evidence.landslide_days else evidence)
    _options(report, fit)
    for trial in fit.trials:
        change = f"{abs(trial.saving):.0%} {'fewer' if trial.saving > 0 else 'more'}"
        decision = "It was taken." if trial.taken else "That is no clear win, so it was not taken."
        report.text(
            f"As issued, on water years that it had not seen, {trial.title} needed {change} alert "
            f"days than {trial.rival} to catch a typical one of {trial.landslide_days} landslide "
            f"days. {decision}"
        )


def _options(report: Report, region: RegionFit) -> None:
    """Tabulate each cut-off's cost over all the rain, and its catch over the inventory's years."""
    fit = region.evidence
    chosen = {option.cutoff: f" ({level})" for level, option in fit.levels.items()}
    highlight = [place for place, option in enumerate(fit.options) if option.cutoff in chosen]

    def table(evidence: Evidence, cells: Callable[[AlertOutcome], Row], caption: str) -> None:
        rules = {f"hazard ≥ {cut:g}{chosen.get(cut, '')}": own for cut, own in evidence.options}
        rules |= {f"current {level}": own for level, own in reversed(evidence.current.items())}
        rows = [{"Alert when": rule, **cells(outcome)} for rule, outcome in rules.items()]
        report.records(rows, caption, highlight)

    if fit.landslide_days and fit.landslide_period:
        unit = "landslide site-day" if len(region.sites) > 1 else "landslide day"
        about = "Every column is of the inventory's years, {} to {}, ".format(*fit.landslide_period)
        about += f"which had {counted(fit.landslide_days, unit)}. Ranges are 90% intervals."
        about += " Catches are by fits that left their water year out." * bool(
            region.landslide_period
        )
        table(region.as_issued, _catch, f"As they would have been issued. {about}")
        if region.as_issued is not fit:
            table(
                fit,
                _catch,
                f"With hindsight, had daily totals been known as the day began. {about}",
            )
    table(
        fit,
        _cost,
        "The budget, over all the rain, {} to {}. ".format(*fit.period)
        + "The range is a 90% interval for the average of as many years again, if the climate "
        "holds. Single years vary far more.",
    )


def _catch(outcome: AlertOutcome) -> Row:
    share, low, high = outcome.share_caught
    return {
        "Alert days a year": f"{outcome.alert_days_a_year:.1f}",
        "False-alarm days a year": f"{outcome.false_alarm_days_a_year:.1f}",
        "Landslide days caught": f"{outcome.caught} ({share:.0%})",
        "Likely share": f"{low:.0%} to {high:.0%}",
    }


def _cost(outcome: AlertOutcome) -> Row:
    days, low, high = outcome.days_a_year
    return {"Days a year": f"{days:.1f}", "In later years": interval(low, high, 2)}


def _chart(report: Report, fit: Evidence) -> None:
    """Catches against cost or, with no landslides, cost against the cut-off."""

    def point(cutoff: float, outcome: AlertOutcome) -> tuple[float, ...]:
        if fit.landslide_days:
            return outcome.alert_days_a_year, *(100 * share for share in outcome.share_caught)
        return cutoff, *outcome.days_a_year

    x, y, low, high = np.array([point(*option) for option in fit.options]).T
    days_label = "Days a year under alert"
    caption = "What each cut-off would have " + (
        "caught and cost as issued" if fit.landslide_days else "cost"
    )
    with figures.chart(report, f"{caption}, with its 90% interval.") as axes:
        axes.fill_between(x, low, high, alpha=0.15, linewidth=0)
        axes.plot(x, y, marker=".", label="cut-offs of hazard")
        for level in ALERT_LEVELS:
            colour = LEVEL_COLOURS[str(level)]
            axes.plot(*point(*fit.levels[level])[:2], "o", c=colour, ms=9, label=f"new {level}")
            if level not in fit.current:
                continue
            now, style = fit.current[level], {"color": colour, "label": f"current {level}"}
            if fit.landslide_days:
                axes.plot(*point(0, now)[:2], "X", ms=9, clip_on=False, **style)
            else:
                axes.axhline(now.days_a_year.estimate, linestyle="--", **style)
        if fit.landslide_days:
            axes.set(xlabel=days_label, ylabel="Landslide days caught (%)", ylim=(0, 100))
            axes.set_xlim(left=0)
        else:
            axes.set(xlabel="Cut-off of hazard", ylabel=days_label)
            axes.set_ylim(bottom=0)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _next_steps(report: Report, rules: Path, pack_name: str) -> None:
    report.heading("What to do next")
    report.bullets(
        [
            f'To use these rules, write rules = "{rules.absolute().as_posix()}" under '
            '[site_defaults], or at a site. Then run "warnd check".',
            f"For another level, take a cut-off from a table above and write it under [levels] "
            f"in {pack_name}. Or calibrate again with --watch-days and --warning-days.",
            "Calibrate again when you add sites, when a gauge moves or a source changes, and after "
            "a few more years or landslides.",
        ]
    )
