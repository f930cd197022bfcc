"""The charts of the report."""

from typing import Any

import numpy as np
from matplotlib.dates import ConciseDateFormatter

from warnd.analysis.reports import Report, figures
from warnd.analysis.reports.figures import literal
from warnd.analysis.scores import Cutoffs
from warnd.charts.colours import FAINT, INK, LEVEL_COLOURS, MUTED, SERIES
from warnd.research.thresholds.boundary import CONTOURS, INPUTS
from warnd.research.thresholds.days import FEATURES, WINDOWS
from warnd.research.thresholds.duration import SHARE_BELOW
from warnd.research.thresholds.results import correlations
from warnd.research.thresholds.study import ThresholdStudy, lead_forest

MOST_SITES = 6
QUIET: dict[str, Any] = {"color": FAINT, "s": 5, "linewidths": 0}
LANDSLIDE: dict[str, Any] = {"color": SERIES[1], "s": 20, "linewidths": 0.4, "edgecolors": "white"}


def records(report: Report, study: ThresholdStudy) -> None:
    """Draw each site's daily and 14-day rain, with its landslides."""
    days = study.days
    shown = days.gauges[:MOST_SITES]
    rain_mm, fortnight_mm = days.matrix(("cr1", "cr14")).T
    caption = "Daily rain (blue) and 14-day rain (grey), in mm. Dots mark the landslide days."
    caption += f" The first {MOST_SITES} sites are shown." * (len(shown) < len(days.gauges))
    height = 1.2 + 1.5 * len(shown)
    with figures.chart(report, caption, 1, len(shown), height, True, squeeze=False) as panels:
        for site, (gauge, axes) in enumerate(zip(shown, panels.flat, strict=True)):
            own = days.site == site
            dates, slid = days.dates[own], days.landslide[own]
            gaps = np.flatnonzero(np.diff(dates).astype(int) > 1) + 1
            line = np.insert(dates, gaps, dates[gaps]), np.insert(fortnight_mm[own], gaps, np.nan)
            axes.plot(*line, color=MUTED, linewidth=0.6)
            axes.vlines(dates, 0, rain_mm[own], color=SERIES[0], linewidth=0.7)
            axes.scatter(dates[slid], fortnight_mm[own][slid], zorder=3, **LANDSLIDE)
            axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
            axes.set(title=literal(gauge.name), xlabel="Date", ylabel="Rain (mm)", ylim=(0, None))


def rain_character(report: Report, study: ThresholdStudy) -> None:
    """Draw the spread of daily rain at each site, and how the windows correlate."""
    days, matrix = study.days, correlations(study)
    rain_mm, names = days.indicator("cr1"), [gauge.name for gauge in days.gauges[:MOST_SITES]]
    caption = "Daily rain, with the landslide days' in orange; and how the windows correlate."
    with figures.chart(report, caption, columns=2, raster=True) as (spread, grid):
        by_site = [rain_mm[days.site == site] for site in range(len(names))]
        dots = {"markersize": 2, "markeredgecolor": QUIET["color"]}
        spread.boxplot(by_site, flierprops=dots, medianprops={"color": INK})
        marked = days.landslide & (days.site < len(names))
        spread.scatter(days.site[marked] + 1.2, rain_mm[marked], **LANDSLIDE)
        spread.set_xticks(np.arange(len(names)) + 1, [literal(name[:16]) for name in names])
        spread.tick_params(axis="x", labelrotation=30 * (len(names) > 2))
        spread.set(xlabel="Site", ylabel="Daily rain (mm)")
        grid.imshow(matrix, cmap="Blues", vmin=0, vmax=1.7, aspect="auto")
        for (row, column), value in np.ndenumerate(matrix):
            grid.text(column, row, f"{value:.2f}", ha="center", va="center", fontsize=8)
        grid.set_xticks(range(len(WINDOWS)), WINDOWS)
        grid.set_yticks(range(len(WINDOWS)), WINDOWS)
        grid.set(xlabel="Rain window", ylabel="Rain window")
        grid.grid(False)


def curves(report: Report, study: ThresholdStudy) -> None:
    """Draw each classifier's ROC and precision-recall curves."""
    caption = "ROC and precision-recall curves of the held-out scores. Dotted: no skill."
    with figures.chart(report, caption, columns=2, height=3.9) as (roc, precision):
        for name, scores in study.scores.items():
            curve = Cutoffs.of(study.days.landslide, scores)
            width = 2.2 if name == lead_forest(study.options) else 1
            roc.plot(*curve.roc, label=name, linewidth=width)
            steps = np.append(0, curve.recall), np.append(curve.precision[0], curve.precision)
            precision.step(*steps, linewidth=width)
        figures.diagonal(roc)
        roc.set(xlabel="Share of other days under alert", ylabel="Share of landslide days caught")
        roc.legend(loc="lower right")
        precision.axhline(study.days.landslide.mean(), linestyle=":", color=MUTED, linewidth=1)
        precision.set(xlabel="Share of landslide days caught", ylabel="Share of alerts that hit")


def forest(report: Report, study: ThresholdStudy) -> None:
    """Draw the forest's held-out scores by kind of day, and each feature's importance."""
    name, landslide = lead_forest(study.options), study.days.landslide
    caption = f"{name}: held-out scores by kind of day. Right: Gini importance in both forests."
    with figures.chart(report, caption, columns=2) as (spread, bars):
        kinds = ((~landslide, "Other days", SERIES[0]), (landslide, "Landslide days", SERIES[1]))
        for kind, label, colour in kinds:
            shares = np.histogram(study.scores[name][kind], 25, (0, 1))[0] / kind.sum()
            edges = np.linspace(0, 1, 26)
            spread.stairs(shares, edges, label=label, color=colour, fill=True, alpha=0.55)
        cutoff = study.skills[name].youden_cutoff
        spread.axvline(cutoff, linestyle="--", color=INK, linewidth=1, label="Youden's cut-off")
        spread.set(xlabel="Score", ylabel="Share of days")
        spread.legend(frameon=True, edgecolor="white", framealpha=1)
        order = sorted(FEATURES, key=study.importances[name].__getitem__)
        for shift, (label, importance) in zip((0.2, -0.2), study.importances.items(), strict=True):
            bars.barh(
                np.arange(len(order)) + shift, [importance[f] for f in order], 0.4, label=label
            )
        bars.set_yticks(range(len(order)), order)
        bars.set(xlabel="Importance", ylabel="Feature")
        bars.legend(loc="lower right")


def boundary(report: Report, study: ThresholdStudy) -> None:
    """Draw every day by its antecedent rain and its own, under the logistic contours."""
    ar14, rain = study.days.matrix(INPUTS).T
    slid, line = study.days.landslide, study.boundary
    caption = "The logistic boundary. The contours are relative scores, not probabilities."
    with figures.chart(report, caption, height=4, raster=True) as axes:
        axes.scatter(ar14[~slid], rain[~slid], label="Other days", **QUIET)
        axes.scatter(ar14[slid], rain[slid], label="Landslide days", **LANDSLIDE)
        width_mm, height_mm = 1.03 * ar14.max() + 1, 1.03 * rain.max() + 1
        along_mm = np.array([0, width_mm])
        for score, style in zip(CONTOURS, (":", "-", "--"), strict=True):
            rain_mm = line.rain_mm(score, along_mm)
            axes.plot(along_mm, rain_mm, style, color=INK, linewidth=1.2, label=f"Score {score}")
        axes.set(xlim=(-width_mm / 80, width_mm), ylim=(-height_mm / 50, height_mm))
        axes.set(xlabel="AR14: rain of the 14 days before (mm)", ylabel="R: the day's rain (mm)")
        axes.legend(loc="upper right")


def responses(report: Report, study: ThresholdStudy) -> None:
    """Draw the forest's partial dependence on each window, with its saturation point."""
    caption = f"{lead_forest(study.options)}: partial dependence. Dashed: the saturation point."
    with figures.chart(report, caption, len(study.responses), height=2.8, sharey=True) as panels:
        for axes, (name, curve) in zip(panels, study.responses.items(), strict=True):
            axes.plot(curve.rain_mm, curve.score)
            axes.set(title=f"{name}: no response", xlabel="Rain (mm)")
            if np.isfinite(curve.saturation_mm):
                axes.axvline(curve.saturation_mm, linestyle="--", color=INK, linewidth=1)
                axes.set(title=f"{name}: {curve.saturation_mm:.0f} mm")
        panels[0].set(ylabel="Mean score")


def duration(report: Report, study: ThresholdStudy) -> None:
    """Draw each rain event and trigger by duration and rain, under the threshold lines."""
    threshold = study.duration
    events = [(own.duration_h, own.rain_mm) for own in threshold.events.values()]
    _, _, duration_h, rain_mm = zip(*threshold.conditions, strict=True)
    span_h = np.array([min(duration_h), max(duration_h)])
    caption = "Every rain event, and the rain that most likely triggered each landslide."
    with figures.chart(report, caption, height=4, raster=True) as axes:
        axes.scatter(*np.hstack(events), label="Rain events", **QUIET)
        axes.scatter(duration_h, rain_mm, label="Triggering rain", **LANDSLIDE)
        for level, share in SHARE_BELOW.items():
            line_mm = threshold.law.alpha(share) * span_h**threshold.law.gamma
            label = f"{share:.0%} line ({level})"
            axes.plot(span_h, line_mm, color=LEVEL_COLOURS[str(level)], label=label)
        axes.set(xscale="log", yscale="log", xlabel="Duration D (h)", ylabel="Rain E (mm)")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:g}")
        axes.legend(loc="lower right")
