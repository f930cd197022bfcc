"""The susceptibility study's report."""

from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from warnd.analysis.reports import Headline, Report, figures
from warnd.analysis.reports.maps import add_map
from warnd.analysis.scores import Cutoffs
from warnd.maps.terrain import styles
from warnd.maps.terrain.dem import Dem
from warnd.maps.terrain.mapping import CLASSES_FILE, INDEX_FILE, OUTSIDE_FILE
from warnd.research.effects import draw_swarm, draw_waterfall
from warnd.research.result import StudyResult
from warnd.research.single_variable import add_baselines
from warnd.research.susceptibility import methods, validation
from warnd.research.susceptibility.results import StudyMaps, results_of, tables_of
from warnd.research.susceptibility.robustness import HISTOGRAM_EDGES, MODELS, Robustness
from warnd.research.susceptibility.study import SusceptibilityStudy

Results = dict[str, Any]
_RASTERS = (INDEX_FILE, CLASSES_FILE, OUTSIDE_FILE)
_MAP_FILES = [Path(name).with_suffix(kind) for name in _RASTERS for kind in (".tif", ".qml")]
_DEPARTURES = (
    "The headline and the choice of method rest on spatial blocks. The paper splits cells at "
    "random, which puts parts of one landslide on both sides.",
    "Natural breaks and frequency ratios are found inside each fold, from its training cells.",
    "Unbinned factors, attributes at several scales, the mix of categories around a cell, "
    "boosting and an ensemble compete with the paper's methods.",
    f"For speed, the paper's forest has {methods.QUICK_TREES} trees and not 500, and its MLP and "
    f"SVM learn from at most {2 * methods.QUICK_CELLS_OF_A_KIND:,} cells.",
    "The model is trained on all the samples, not on 70% of them.",
)
_METHOD_COLUMNS = {
    "label": "Method",
    "in_paper": "In the paper",
    "block_auc": "Blocks",
    "block_auc_sd": "SD of folds",
    "region_auc": "Regions",
    "random_auc": "Random split",
    "in_sample_auc": "In sample",
}
_FILTERS = {
    "mean": "The low-pass filter is a 3 x 3 mean. The paper writes a one-dimensional formula, but "
    "ran the raster filter of a GIS; --filter recursive runs the formula along each row.",
    "recursive": "The low-pass filter is Y(n) = a X(n) + (1 - a) Y(n - 1), along each row from the "
    "west. The paper gives neither a direction nor a; here a is 0.5.",
}


def study_result(study: SusceptibilityStudy, maps: StudyMaps | None = None) -> StudyResult:
    """Present a finished study: its results, tables, summary and report."""
    results = results_of(study, maps.summary if maps else None)
    return StudyResult(
        study.model,
        results,
        tables_of(results),
        [*_summary(results), study.baseline.sentence],
        partial(_build_report, study, results, maps),
        cautions=results["cautions"],
        files=[maps.folder / name for name in _MAP_FILES] if maps else [],
    )


def _summary(results: Results) -> list[str]:
    lines = [f"{'AUC':46}     blocks    regions     random  in sample"]
    for name, row in results["methods"].items():
        aucs = [row[f"{test}_auc"] for test in ("block", "region", "random", "in_sample")]
        label = f"{'*' if name == results['chosen'] else ' '} {row['label']}"
        lines.append(f"{label:46}" + "".join(f"{a:11.3f}" if a else f"{'-':>11}" for a in aucs))
    auc = results["block_auc"]
    return [*lines, "", f"* Chosen. Expect an AUC of {auc:.3f} on unseen slopes of this area."]


def _build_report(study: SusceptibilityStudy, results: Results, maps: StudyMaps | None) -> Report:
    report = Report(
        "Landslide susceptibility",
        f"{Path(study.samples.origin).name}: {results['landslide_cells']:,} landslide cells and "
        f"{results['other_cells']:,} others",
    )
    _add_summary(report, study, results)
    if maps and maps.dem:
        _add_maps(report, study, maps.folder, maps.dem)
    _add_classes(report, results)
    _add_methods(report, study, results)
    _add_shap(report, study)
    _add_ratios(report, study, results)
    if study.robustness:
        _add_robustness(report, study.robustness, study.settings.as_published)
    report.departures(_DEPARTURES, study.settings.as_published)
    return report


def _add_summary(report: Report, study: SusceptibilityStudy, results: Results) -> None:
    folds = np.concatenate(study.fold_aucs)
    spread = f"{len(folds)} folds, from {folds.min():.2f} to {folds.max():.2f}"
    headlines = [
        Headline(f"{study.block_auc:.3f}", "AUC on spatial blocks", spread),
        Headline(f"{results['random_auc']:.3f}", "AUC on a random split", "the paper's measure"),
    ]
    if study.settings.as_published:
        headlines.reverse()
    elif paper := study.paper_method:
        label = "The paper's best, on the same blocks"
        detail = methods.METHODS[paper].label
        headlines.append(Headline(f"{results['paper_block_auc']:.3f}", label, detail))
    report.headlines(*headlines)
    report.text(
        f"The chosen method is: {methods.METHODS[study.chosen].label}. AUC is the chance that a "
        "landslide cell scores above another cell: 0.5 is guessing and 1 is perfect. The index "
        "ranks places from 0 to 1. It is not the probability of a landslide."
    )
    for caution in results["cautions"]:
        report.warning(caution)


def _add_maps(report: Report, study: SusceptibilityStudy, out: Path, dem: Dem) -> None:
    report.heading("Maps")
    x, y = np.unique(study.samples.coordinates[study.samples.labels == 1], axis=0).T
    add_map(report, f"The index ({INDEX_FILE}).", out / INDEX_FILE, styles.SUSCEPTIBILITY, dem)
    caption = f"The classes ({CLASSES_FILE}), and the landslides that the model learned from."
    add_map(report, caption, out / CLASSES_FILE, styles.CLASSES, dem, (x, y))


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"


def _add_classes(report: Report, results: Results) -> None:
    report.heading("Classes")
    shares = ("map_share", "held_out_landslide_share", "held_out_other_share")
    report.table(
        ["Class", "Index", "Of the map", "Of landslide cells", "Of other cells"],
        [
            [
                f"{row['name'].capitalize()} ({row['class']})",
                f"{row['from']:.2f} to {row['to']:.2f}",
                *(_percent(row[share]) for share in shares),
            ]
            for row in results["classes"]
        ],
        "Natural breaks of the index. The last two columns class each sampled cell by a model "
        "that had not seen its block.",
    )


def _add_methods(report: Report, study: SusceptibilityStudy, results: Results) -> None:
    report.heading("Methods compared")
    side, repeats = validation.BLOCKS_A_SIDE, len(study.fold_aucs)
    report.text(
        f"The area is cut into {side} x {side} blocks, dealt at random to {validation.FOLDS} folds "
        f"({'once' if repeats == 1 else f'{repeats} times over'}); a landslide stays whole. Each "
        "fold is scored by models fitted without it. The random split holds out 30% of the cells, "
        "and flatters any method that can recognise a neighbouring cell."
    )
    if not study.settings.as_published:
        report.text(
            "The headline scores each fold with the method that won on the other folds, so it can "
            "be a little below the winner's own mean."
        )
    tried = results["methods"]
    report.fields(
        _METHOD_COLUMNS,
        tried.values(),
        "AUC, with the chosen method in bold. Regions holds out a whole fifth of the area at once "
        "(by k-means), which is nearer to using the model somewhere else.",
        [list(tried).index(study.chosen)],
    )
    add_baselines(report, [study.baseline])
    _draw_roc(report, study)
    with report.details(f"The model's {len(study.model.features)} features"):
        report.text(", ".join(study.model.features))


def _draw_roc(report: Report, study: SusceptibilityStudy) -> None:
    caption = "Landslide cells caught against other cells flagged, on held-out blocks."
    with figures.chart(report, caption) as axes:
        for name in dict.fromkeys(filter(None, (study.chosen, study.paper_method))):
            scores = study.validation.block_scores[:, study.validation.methods.index(name)]
            tested = ~np.isnan(scores)
            curve = Cutoffs.of(study.samples.labels[tested], scores[tested])
            label = methods.METHODS[name].label
            axes.plot(*curve.roc, label=label)
        figures.diagonal(axes)
        axes.set(xlabel="Share of other cells", ylabel="Share of landslide cells")
        axes.legend(loc="lower right")


def _add_shap(report: Report, study: SusceptibilityStudy) -> None:
    report.heading("What the model goes by")
    shapley, names, values = study.explanation
    height = 1.6 + 0.24 * len(shapley.shown)
    coloured = "frequency ratio" if methods.METHODS[study.chosen].in_paper else "value"
    caption = (
        f"SHAP: how far each factor, at all its scales, moves the index of {len(values)} cells. "
        f"Colour is the factor's {coloured}; grey has no order."
    )
    with figures.chart(report, caption, height=height, raster=True) as axes:
        draw_swarm(axes, shapley, names, values)
    with figures.chart(report, "The most susceptible of those cells.", height=height) as axes:
        draw_waterfall(axes, shapley, names, int(shapley.values.sum(axis=1).argmax()))


def _add_ratios(report: Report, study: SusceptibilityStudy, results: Results) -> None:
    report.heading("Frequency ratios")
    report.text(
        "A ratio is a class's share of the landslide cells over its share of the area: above 1, it "
        "has more than its share. A measurement is cut into eight classes by natural breaks."
    )
    if low_pass := next((f.low_pass for f in study.samples.factors if f.low_pass), None):
        report.note(f"{_FILTERS[low_pass]} Categories and aspect are not filtered.")
    else:
        report.note(
            "A table has no neighbouring cells, so no low-pass filter was tried. Its rows without "
            "a landslide stand for the area."
        )
    for name, records in results["frequency_ratios"].items():
        with report.details(name):
            rows = [
                [r["class"], _percent(r["landslide_share"]), _percent(r["area_share"]), r["ratio"]]
                for r in records
            ]
            report.table(["Class", "Of landslide cells", "Of the area", "Ratio"], rows)


def _add_robustness(report: Report, found: Robustness, as_published: bool) -> None:
    report.heading("Errors in the factors")
    report.text(
        "Each measurement is multiplied by a random number within the stated percentage of 1, and "
        f"the breaks, ratios and models are found again. Figures are means over the repeats "
        f"({found.repeats}), each with fresh errors, a fresh random split and the next fold of "
        "blocks."
    )
    _add_aucs(report, found)
    _add_distributions(report, found)
    _add_contributions(report, found)
    _add_sensitivity(report, found, "a random split" if as_published else "spatial blocks")
    with report.details("Frequency ratios under each condition"):
        for name, by_condition in found.frequency_ratios.items():
            rows = enumerate(zip_longest(*by_condition.values()), start=1)
            report.table(["Class", *by_condition], [[n, *ratios] for n, ratios in rows], name)


def _rows_of(found: Robustness, model: str) -> list[dict]:
    return [row for row in found.scores if row["model"] == model]


def _add_aucs(report: Report, found: Robustness) -> None:
    panels = {"block_auc": "Spatial blocks", "random_auc": "Random split"}
    with figures.chart(report, "AUC under each condition.", columns=2, sharey=True) as axes:
        for panel, (key, title) in zip(axes, panels.items(), strict=True):
            for model in MODELS.values():
                rows = _rows_of(found, model)
                labels = [row["condition"].replace(" ", "\n") for row in rows]
                panel.plot(labels, [row[key] for row in rows], "o-", label=model)
            panel.set(title=title, xlabel="Factors")
        axes[0].set_ylabel("AUC")
        axes[1].legend()
    columns = {
        "model": "Model",
        "condition": "Factors",
        **panels,
        "index_mean": "Mean index",
        "index_sd": "Its SD",
        "kendall_tau": "Kendall's tau",
        "wilcoxon_p": "Wilcoxon p",
    }
    report.fields(
        columns,
        found.scores,
        "The last two columns compare each cell's index with its index from the original factors.",
    )


def _add_distributions(report: Report, found: Robustness) -> None:
    report.heading("The distribution of the index", level=3)
    with figures.chart(report, "The index over the area.", columns=3, sharey=True) as axes:
        for panel, model in zip(axes, MODELS.values(), strict=True):
            for row in _rows_of(found, model):
                panel.stairs(row["histogram"], HISTOGRAM_EDGES, label=row["condition"])
            panel.set(title=model, xlabel="Index")
        axes[0].set_ylabel("Share of the area")
        axes[0].legend()
    report.table(
        ["Model", "Kendall's W", "p", "Differs at 0.01"],
        [list(row.values()) for row in found.kendall],
        "Kendall's test of whether the conditions give different indices. Neighbouring cells are "
        "not independent, so p is smaller than it should be; W is the size of the effect.",
    )


def _add_contributions(report: Report, found: Robustness) -> None:
    report.heading("Contributions of the factors", level=3)
    _share_table(
        report,
        found.weighted_contributions,
        "Each factor's share of the held-out AUC that is lost by shuffling it, averaged over the "
        "three models with their AUCs as weights.",
    )
    with report.details("For each model"):
        for model in MODELS.values():
            shares = {row["condition"]: row["contributions"] for row in _rows_of(found, model)}
            _share_table(report, shares, model)


def _share_table(report: Report, by_condition: dict[str, dict[str, float]], caption: str) -> None:
    original = next(iter(by_condition.values()))
    rows = [
        [name, *(f"{shares[name]:.1%}" for shares in by_condition.values())]
        for name in sorted(original, key=original.__getitem__, reverse=True)
    ]
    report.table(["Factor", *by_condition], rows, caption)


def _add_sensitivity(report: Report, found: Robustness, held_out: str) -> None:
    report.heading("What matters more", level=3)
    rows = [
        [
            label,
            found.sensitivity[key]["coefficient"],
            "; ".join(f"{k} {r:+.2f}" for k, r in found.sensitivity[key]["correlations"].items()),
        ]
        for key, label in (("model", "The model"), ("errors", "The errors"))
    ]
    caption = f"The mean size of the correlations of each choice with the AUC on {held_out}."
    report.table(["Choice", "Sensitivity", "Correlations"], rows, caption)
