"""The charts of the run-out report."""

from typing import Any

import numpy as np
from matplotlib.ticker import PercentFormatter

from warnd.analysis.reports import Report
from warnd.analysis.reports.figures import chart, legend_above, literal, panels
from warnd.charts.colours import INK, SERIES
from warnd.research.effects import Shapley, draw_swarm
from warnd.research.runout.comparison import Components, known, measures, mobility
from warnd.research.runout.diagnosis import CONTRIBUTORS, Diagnosis
from warnd.research.runout.laws import MISS_RATE
from warnd.research.runout.slides import Slides
from warnd.research.runout.trials import ResultRow

LABELS = {
    "L_m": "run-out L (m)",
    "H_m": "drop H (m)",
    "A_m2": "source area A (m²)",
    "V_m3": "volume V (m³)",
    "slope_deg": "source slope (deg)",
}
_LINEAR_SCALE = ("slope_deg", "travel angle (deg)", "L/H", "V/A (m)")
_PERCENTS = np.linspace(0, 100, 201)
# Beyond these, a row of panels is too narrow to read.
_MOST_SETTINGS = 4


def distributions(report: Report, slides: Slides) -> None:
    """Draw the cumulative distribution of each measure and indicator of mobility, by group."""
    caption = "The share of each group's slides at or under each value."
    rows = 3 if slides.has_volumes else 2
    with chart(report, caption, 3, rows, height=2.2 * rows, sharey=True) as axes:
        for name, group in slides.groups():
            quantities = known(measures(group)) | mobility(group)
            for panel, (quantity, values) in zip(axes.flat, quantities.items(), strict=True):
                panel.plot(np.percentile(values, _PERCENTS), _PERCENTS / 100, label=literal(name))
                panel.set_xlabel(LABELS.get(quantity, quantity))
                panel.set_xscale("linear" if quantity in _LINEAR_SCALE else "log")
                panel.tick_params(which="minor", labelbottom=False)
        for panel in axes[:, 0]:
            panel.set_ylabel("share at or under")
        axes.flat[0].yaxis.set_major_formatter(PercentFormatter(1))
        axes.flat[0].legend()


def tails_and_scaling(report: Report, slides: Slides) -> None:
    """Draw the tail of the run-out distances, and distance against drop, area and volume."""
    caption = "The share of slides that run further than L, and L against the slide's size."
    with chart(report, caption, 2, 2, height=5.4, raster=True) as axes:
        tail, *others = axes.flat
        for name, group in slides.groups():
            longer = np.arange(len(group), 0, -1) / len(group)
            tail.loglog(np.sort(group.length_m), longer, label=literal(name))
        tail.set(xlabel=LABELS["L_m"], ylabel="share that run further")
        tail.legend()
        last = "V_m3" if slides.has_volumes else "slope_deg"
        for panel, quantity in zip(others, ("H_m", "A_m2", last), strict=True):
            _scatter(panel, measures(slides)[quantity], slides.length_m, slides)
            panel.set(xscale="log", yscale="log", xlabel=LABELS[quantity], ylabel=LABELS["L_m"])


def feature_space(report: Report, slides: Slides, components: Components) -> None:
    """Draw the slides on the two principal components, with each group's 95% ellipse."""
    caption = "Principal components of the four predictors, with each group's 95% ellipse."
    with chart(report, caption, raster=True, height=4) as axes:
        across, up = components.project(slides).T
        _scatter(axes, across, up, slides)
        turn = np.linspace(0, 2 * np.pi, 100)
        circle = np.sqrt(-2 * np.log(0.05)) * np.column_stack([np.cos(turn), np.sin(turn)])
        for group, name in enumerate(slides.names):
            scores = components.project(slides.of(group))
            variances, directions = np.linalg.eigh(np.cov(scores.T))
            outline = scores.mean(axis=0) + circle * np.sqrt(variances.clip(0)) @ directions.T
            axes.plot(*outline.T, color=SERIES[group], label=literal(name))
        first, second = components.explained
        axes.set(xlabel=f"PC1 ({first:.0%})", ylabel=f"PC2 ({second:.0%})")
        axes.legend()


def learners(report: Report, records: list[ResultRow]) -> None:
    """Draw each learner's R2 and RMSLE in each setting."""
    settings = list(dict.fromkeys(record["setting"] for record in records))
    names = list(dict.fromkeys(record["learner"] for record in records))
    caption = "Held-out scores: the mean and standard deviation over the splits."
    with chart(report, caption, 2, height=1.4 + 0.45 * len(settings), sharey=True) as axes:
        for position, learner in enumerate(names):
            its = [record for record in records if record["learner"] == learner]
            rows = np.arange(len(its)) + 0.17 * (position - 1.5)
            for panel, score in zip(axes, ("r2", "rmsle"), strict=True):
                means, spreads = ([each[key] for each in its] for key in (score, f"{score}_sd"))
                panel.errorbar(means, rows, xerr=spreads, fmt="o", ms=4, lw=1, label=learner)
        axes[0].set_yticks(range(len(settings)), map(literal, settings))
        axes[0].invert_yaxis()
        axes[1].locator_params(axis="x", nbins=5)
        axes[0].set(xlabel="R² (more is better)", ylabel="setting")
        axes[1].set_xlabel("RMSLE (less is better)")
        legend_above(axes[0])


def coverage(report: Report, records: list[ResultRow]) -> None:
    """Draw the coverage and the mean width of the intervals in each setting."""
    caption = "How often the 90% interval held the true distance, and how wide it was."
    with chart(report, caption, 2, height=1 + 0.32 * len(records), sharey=True) as axes:
        settings = [literal(record["setting"]) for record in records]
        axes[0].barh(settings, [record["picp"] for record in records], 0.6)
        axes[0].axvline(1 - MISS_RATE, color=INK, lw=1, ls="--")
        axes[0].set(xlim=(0, 1), xlabel="coverage (PICP)", ylabel="setting")
        axes[0].xaxis.set_major_formatter(PercentFormatter(1))
        axes[0].invert_yaxis()
        axes[1].barh(settings, [record["mpiw_m"] for record in records], 0.6)
        axes[1].set_xlabel("mean width (m)")


def residuals(report: Report, diagnosis: Diagnosis, components: Components) -> None:
    """Draw predicted against observed distance, and the residuals, for the first settings."""
    test, shown = diagnosis.test, list(diagnosis.residuals.items())[:_MOST_SETTINGS]
    size = "V_m3" if test.has_volumes else "A_m2"
    against = {
        LABELS["L_m"]: test.length_m,
        LABELS[size]: measures(test)[size],
        "PC1": components.project(test)[:, 0],
    }
    caption = "Predicted against observed distance; below, the residuals. Above zero is too far."
    layout: Any = {"squeeze": False, "sharex": "row", "sharey": "row", "raster": True}
    with chart(report, caption, len(shown), 4, 8, **layout) as axes:
        for (top, *others), (setting, (rows, errors)) in zip(axes.T, shown, strict=True):
            slides = test.take(rows)
            _scatter(top, slides.length_m, np.expm1(np.log1p(slides.length_m) + errors), slides)
            top.plot(*[[test.length_m.min(), test.length_m.max()]] * 2, color=INK, lw=0.8)
            top.set(xscale="log", yscale="log", xlabel="observed (m)")
            top.set_title(literal(setting).replace(" →", "\n→"))
            for panel, (label, values) in zip(others, against.items(), strict=True):
                _scatter(panel, values[rows], errors, slides)
                panel.axhline(0, color=INK, lw=0.8)
                panel.set(xlabel=label, xscale="linear" if label == "PC1" else "log")
        for panel, label in zip(axes[:, 0], ["predicted (m)", *["residual"] * 3], strict=True):
            panel.set_ylabel(label)


def dependence(report: Report, diagnosis: Diagnosis) -> None:
    """Draw each predictor's SHAP values against the predictor."""
    test = diagnosis.test
    caption = "Each test slide's SHAP value, in ln(1 + L), against the variable itself."
    shown = np.flatnonzero(~np.isnan(test.geometry[0]))
    with chart(report, caption, len(shown), height=2.8, raster=True, sharey=True) as axes:
        for panel, position in zip(axes, shown, strict=True):
            label = list(LABELS.values())[1 + position]
            _scatter(panel, test.geometry[:, position], diagnosis.contributions[:, position], test)
            panel.set(xlabel=label, xscale="linear" if CONTRIBUTORS[position] == "slope" else "log")
        axes[0].set_ylabel("SHAP value")
        axes[-1].legend([literal(name) for name in test.names], markerscale=2)


def swarms(report: Report, diagnosis: Diagnosis) -> None:
    """Draw a swarm of SHAP values for each group."""
    test = diagnosis.test
    values = np.column_stack([test.geometry, np.full(len(test), np.nan)])
    caption = "Each test slide's SHAP values, group by group."
    with panels(report, caption, test.names, 1, 2.1, sharex=True, raster=True) as axes:
        for group, panel in enumerate(axes):
            rows = test.group == group
            draw_swarm(panel, Shapley(0, diagnosis.contributions[rows]), CONTRIBUTORS, values[rows])


def _scatter(panel: Any, x: np.ndarray, y: np.ndarray, slides: Slides) -> None:
    for group in np.unique(slides.group):
        rows = slides.group == group
        panel.scatter(x[rows], y[rows], 7, SERIES[group], alpha=0.5, linewidths=0)
