"""The transfer study's report."""

import math
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap

from warnd.analysis.reports import Headline, Report
from warnd.analysis.reports.figures import chart, literal
from warnd.charts.colours import HEAT, INK, MUTED, SERIES
from warnd.core.verdicts import StudyVerdict
from warnd.engine.indicators.susceptibility import CLASS_NAMES
from warnd.maps.terrain.classes import class_breaks, classify
from warnd.maps.terrain.styles import CLASSES
from warnd.research.single_variable import add_baselines
from warnd.research.transfer.area import RELATED_FROM
from warnd.research.transfer.strategies import SINGLE_BENCHMARK, SINGLE_DA
from warnd.research.transfer.study import StrategyComparison, TransferStudy

DEPARTURES = (
    "The recommended model blends four learners, unless one is clearly better on the sources, and "
    "weighs all the related sources. The paper's choice is the GAM of the most similar source.",
    "A landslide smaller than a cell is given one cell. The paper leaves it out.",
    "Classes are natural breaks, as in warnd's rasters and alerts. The paper's are percentiles.",
)
MOST_MAPS = 12

Results = dict[str, Any]


def summary(results: Results) -> list[str]:
    """Word what the command prints: each source's similarity, the choice, and the verdict."""
    lines = [
        f"{each['source']}: similarity {each['similarity']['overall']:.3f}, "
        + ("related" if each["related"] else "not related")
        + _on_target("; its GAM has", each["auc"], results)
        for each in results["sources"]
    ]
    chosen = results["recommended"]
    lines.append(
        f"Recommended: {chosen['learner']} from {', '.join(chosen['sources'])}"
        + _on_target("; it has", chosen["auc"], results)
    )
    lines += [baseline.sentence for baseline in results["best_single_variable"]]
    verdict = StudyVerdict.read(results)
    return lines + [verdict.sentence()] * verdict.accepted + cautions(results)


def cautions(results: Results) -> list[str]:
    """List the reasons to doubt the recommended model."""
    chosen, verdict = results["recommended"], StudyVerdict.read(results)
    lines = [] if verdict.accepted else [verdict.sentence()]
    if not results["related"]:
        lines.append(
            f"No source is related to {results['target']}: none reaches {RELATED_FROM}. "
            f"The model comes from the nearest, {chosen['sources'][0]}, and may be no better than "
            "chance. Find a closer source, or map some landslides to check it."
        )
    if any(area["rocks"] is None for area in results["areas"]):
        lines.append("Geology was not compared where --attributes gives no rock types.")
    if chosen["share_outside"] > 0.05:
        lines.append(
            f"{chosen['share_outside']:.0%} of the target lies beyond the values seen in training."
        )
    return lines + [
        f"{area['area']}: {area['incomplete_rows']:,} rows lack a feature, and were left out."
        for area in results["areas"]
        if area["incomplete_rows"]
    ]


def build_report(study: TransferStudy) -> Report:
    """Lay out the whole report, with its cautions first."""
    results, chosen = study.results, study.results["recommended"]
    report = Report(f"Susceptibility transferred to {results['target']}", study.model.title)
    nearest = max(results["sources"], key=lambda each: each["similarity"]["overall"])
    figures = [
        Headline(f"{len(results['related'])} of {len(results['sources'])}", "sources are related"),
        Headline(
            f"{nearest['similarity']['overall']:.2f}", "highest similarity", nearest["source"]
        ),
    ]
    if study.main.target.has_labels:
        detail = "on target landslides that it never saw"
        figures.append(Headline(f"{chosen['auc']:.3f}", "AUC of the recommended model", detail))
    report.headlines(*figures)
    for caution in cautions(results):
        report.warning(caution)
    _similarity(report, results)
    _recommendation(report, chosen)
    _strategies(report, study.main, results)
    _landmarks(report, results)
    _experiment(report, "Each source in turn as the target", results["in_turn"])
    _experiment(report, "Across cell sizes", results["cell_sizes"])
    report.departures(DEPARTURES, results["as_published"])
    report.note(
        "In either mode the GAM's curves are quadratic B-splines, where the paper has mgcv's "
        "thin-plate splines of the same size, and a DEM is resampled bilinearly, not by B-splines."
    )
    return report


def _on_target(words: str, auc: float, results: Results) -> str:
    return "." if math.isnan(auc) else f"{words} AUC {auc:.3f} on {results['target']}."


def _similarity(report: Report, results: Results) -> None:
    report.heading("Similarity")
    report.text(f"A source is related if the least of its similarities is {RELATED_FROM} or more.")
    similarities = ["Overall", "Geology", "Cell size", "Relief", "Mean slope", "Sd of slope"]
    rows = [[s["source"], *s["similarity"].values(), s["related"]] for s in results["sources"]]
    report.table(["Source", *similarities, "Related"], rows)
    measures = ("area", "mean_slope_deg", "slope_sd_deg", "relief_m", "cell_m", "landslide_points")
    report.table(
        ["Area", "Mean slope (°)", "Sd (°)", "Relief (m)", "Cell (m)", "Landslide points", "Rocks"],
        [
            [*(area[key] for key in measures), ", ".join(area["rocks"] or []) or None]
            for area in results["areas"]
        ],
    )


def _recommendation(report: Report, chosen: Results) -> None:
    report.heading("The recommended model")
    report.text(
        f"Learner: {chosen['learner']}, chosen on {chosen['judged_on']}. The target's landslides "
        "played no part. The blend is kept unless one learner beats it clearly, in every trial. "
        "The score ranks places, and is not the chance of a landslide."
    )
    if trials := chosen["trial_auc"]:
        best = [list(trials).index(chosen["learner"])]
        report.table(["Learner", "Held-out AUC in the sources"], trials.items(), highlight=best)


def _strategies(report: Report, main: StrategyComparison, results: Results) -> None:
    report.heading("Strategies")
    report.text(
        "CBR (case-based reasoning) keeps the related sources and weights them by similarity. DA "
        "(domain adaptation) trains on landmarks alone. A benchmark does neither. The target "
        "benchmark is trained and tested on the target, so it flatters."
    )
    if not main.target.has_labels:
        report.note("The target has no landslides to score against, so these cannot be ranked.")
    rows = [[s["strategy"], ", ".join(s["sources"]), s["auc"]] for s in results["strategies"]]
    report.table(["Strategy", "Sources", "AUC on the target"], rows, highlight=[0])
    add_baselines(report, results["best_single_variable"])
    if main.target.ground.coordinates is not None:
        _maps(report, main, main.target.ground.coordinates)


def _maps(report: Report, main: StrategyComparison, coordinates: np.ndarray) -> None:
    """Map the strategies' scores. With many sources, the single-source ones are left out first."""
    single = (SINGLE_BENCHMARK, SINGLE_DA)
    shown = sorted(main.strategies, key=lambda strategy: strategy.name in single)[:MOST_MAPS]
    features, rows = main.target.ground.matrix(main.design.features), math.ceil(len(shown) / 4)
    caption = "The target's points, in the classes that each strategy's map would have."
    with chart(report, caption, 4, rows, 0.8 + 2.6 * rows, raster=True, squeeze=False) as axes:
        for spare in axes.flat[len(shown) :]:
            spare.set_axis_off()
        for panel, strategy in zip(axes.flat, shown, strict=False):
            scores = strategy.scorer.apply(features)[:, 0]
            classes = classify(scores, class_breaks(scores))
            size = min(20_000 / len(scores), 12)
            dots = panel.scatter(*coordinates.T, size, classes, cmap=ListedColormap(HEAT), lw=0)
            dots.set_clim(0.5, 5.5)
            panel.set_title(literal(strategy.label).replace(": ", ":\n"), fontsize=8)
            panel.set_aspect("equal", adjustable="datalim")
            panel.set(xlabel="x (east)", ylabel="y (north)")
            panel.locator_params(nbins=2)
            panel.ticklabel_format(style="plain", useOffset=False)
            panel.tick_params(labelsize=7)
            panel.tick_params("y", labelrotation=90)
        bar = dots.figure.colorbar(dots, ax=axes, location="bottom", shrink=0.6, aspect=40)
        bar.set_ticks(CLASSES.values, labels=CLASS_NAMES)


def _landmarks(report: Report, results: Results) -> None:
    report.heading("Landmarks")
    report.text(
        "Landmarks are the source points that together look most like the target, judged on "
        f"{', '.join(results['kernel_features'])}. The published kernel takes these unscaled, so "
        "the largest swamps the rest and most points are kept. The scaled one is a departure: it "
        "standardises them and selects far more strictly. It is used with --scaled-kernel, and "
        "where the published one is too dense to hold."
    )
    headings = {"source": "Source", "kernel": "Kernel", "points": "Points"}
    aucs = {"auc": "AUC on all points", "auc_with_landmarks": "AUC on landmarks"}
    report.fields(headings | {"landmarks": "Landmarks"} | aucs, results["sources"])


def _experiment(report: Report, title: str, comparisons: list[Results]) -> None:
    if not comparisons:
        return
    report.heading(title)
    pairs = [
        (
            one["target"],
            each["source"],
            each["similarity"]["overall"],
            each["auc"],
            each["auc_with_landmarks"],
        )
        for one in comparisons
        for each in one["sources"]
    ]
    report.table(["Target", "Source", "Similarity", "AUC", "AUC on landmarks"], pairs)
    similarity, plain, adapted = np.array([pair[2:] for pair in pairs], float).T
    if np.isnan(plain).all():
        return
    with chart(report, "Each pair of a source and a target.", columns=2, sharex=True) as axes:
        for panel, values in zip(axes, (plain, adapted - plain), strict=True):
            panel.plot(similarity, values, "o", color=SERIES[0])
            panel.axvline(RELATED_FROM, color=MUTED, lw=1, ls="--")
            panel.set(xlabel="similarity", xlim=(0, 1.02))
        axes[0].set_ylabel("AUC")
        axes[1].set_ylabel("AUC gained by landmarks")
        axes[1].axhline(0, color=INK, lw=0.8)
    by_target = [{s["strategy"]: s["auc"] for s in one["strategies"]} for one in comparisons]
    names = dict.fromkeys(name for found in by_target for name in found)
    report.table(
        ["AUC", *(one["target"] for one in comparisons)],
        [
            [name, *(found.get(name) for found in by_target)]
            for name in names
            if name not in (SINGLE_BENCHMARK, SINGLE_DA)
        ],
    )
