"""The run-out study's report."""

import math
from collections.abc import Mapping
from typing import Any

from warnd.analysis.reports import Headline, Report, number
from warnd.research.runout import charts
from warnd.research.runout.diagnosis import CONTRIBUTORS
from warnd.research.runout.learners import BASE, REPRESENTATIVE
from warnd.research.runout.metrics import LONG_RUNOUTS_M
from warnd.research.runout.study import RunoutStudy, select
from warnd.research.runout.trials import (
    CQR,
    EVERY_GROUP,
    MODEL_FILE,
    OWN,
    POOLED,
    UNTREATED,
    WITHOUT_H,
    ResultRow,
)
from warnd.research.single_variable import add_baselines

DEPARTURES = (
    "The conformal correction takes the rank that guarantees 90% for a finite sample, where the "
    "paper takes the plain 90th percentile.",
)
NO_VOLUMES = "Too few slides have a volume, V_m3, so the study and its model do without volumes."
WHERE = {"setting": "Setting", "tested_on": "Tested on"}
POINT = {
    "r2": "R²",
    "rmse_m": "RMSE (m)",
    "mae_m": "MAE (m)",
    "rmsle": "RMSLE",
    "bias_m": "Bias (m)",
}
INTERVAL = {"picp": "Coverage", "mpiw_m": "Width (m)", "interval_score_m": "Interval score (m)"}
FIT = {"r2": "R²", "rmse_log": "RMSE of ln L"}
CLEANING = {
    "inventory": "Inventory",
    "rows": "Rows",
    "missing": "A value missing",
    "not_positive": "Zero or negative",
    "impossible": "Impossible",
    "group_too_small": "Group too small",
    "kept": "Kept",
}


def build_report(study: RunoutStudy) -> Report:
    """Lay out the whole report, with the model's own scores first."""
    slides, results = study.slides, study.results
    report = Report(
        "How far landslides run",
        f"{len(slides):,} slides of {', '.join(slides.names)}; {results['splits']} splits of 80:20",
    )
    if study.model.synthetic:
        report.warning("These slides are synthetic, and the model is not for real use.")
    verdict = study.model.verdict
    (report.text if verdict.accepted else report.warning)(verdict.sentence())
    if not slides.has_volumes:
        report.note(NO_VOLUMES)
    _the_model(report, results)
    _the_slides(report, study)
    _scaling(report, results)
    _predictions(report, results)
    _intervals(report, results)
    _diagnosis(report, study)
    report.departures(DEPARTURES, results["as_published"])
    return report


def summary(study: RunoutStudy) -> list[str]:
    """Word what the command prints: the rows kept, each group's law, and the verdict."""
    lines = [] if study.slides.has_volumes else [NO_VOLUMES]
    for counts in study.results["cleaning"]:
        dropped = [f"{counts[why]:,} {why}" for why in list(CLEANING)[2:-1] if counts[why]]
        reasons = f" ({', '.join(dropped).replace('_', ' ')})" if dropped else ""
        lines.append(
            f"{counts['inventory']}: kept {counts['kept']:,} of {counts['rows']:,}{reasons}."
        )
    for law in study.results["group_laws"]:
        held_out = study.model.held_out[law["group"]]
        lines.append(
            f"{law['group']}: log-linear R2 {law['r2']:.3f}; the 90% interval held "
            f"{held_out['coverage']:.1%} of held-out slides, and "
            f"{held_out['coverage_without_H']:.1%} without H."
        )
    lines += [baseline.sentence for baseline in study.results["best_single_variable"]]
    return [*lines, study.model.verdict.sentence()]


def cleaning_table(report: Report, cleaning: list[ResultRow]) -> None:
    """Add the table of rows that were dropped from each inventory."""
    impossible = "a slope of 90° or more, a travel angle over 85°, or a source deeper than wide"
    _table(
        report, cleaning, CLEANING, f"Rows dropped, by the first reason. Impossible: {impossible}."
    )


def _the_model(report: Report, results: dict[str, Any]) -> None:
    of_model = select(results["intervals"], method=MODEL_FILE)
    report.headlines(
        *(
            Headline(
                f"{own['picp']:.0%}",
                f"of held-out slides of {own['tested_on']} fell in the 90% interval",
                f"{without_drop['picp']:.0%} when H is not known",
            )
            for own, without_drop in zip(
                select(of_model, setting=OWN), select(of_model, setting=WITHOUT_H), strict=True
            )
        )
    )
    report.heading("The model")
    report.text(
        "model.h5 holds a log-linear law for each group, with an interval calibrated on that "
        "group alone. The drop H is known only after a slide, so the rows without H are those "
        "that bear on a forecast. A row with an arrow shows what it costs to use one group's law "
        "on another: where coverage falls short of 90%, the interval cannot be trusted there."
    )
    _table(report, of_model, WHERE | INTERVAL | {"rmsle": "RMSLE"}, "Held-out, over the splits.")
    add_baselines(report, results["best_single_variable"])


def _the_slides(report: Report, study: RunoutStudy) -> None:
    results = study.results
    report.heading("The slides")
    cleaning_table(report, results["cleaning"])
    long = {f"over_{limit}_m": f"Share over {limit} m" for limit in LONG_RUNOUTS_M}
    _table(report, results["groups"], {"group": "Group", "slides": "Slides"} | long)
    charts.distributions(report, study.slides)
    with report.details("Medians and 95th percentiles"):
        columns = {"quantity": "Quantity", "group": "Group", "median": "Median", "q95": "95th"}
        ratios = {"median_ratio": "Ratio of medians", "q95_ratio": "Ratio of 95ths"}
        _table(report, results["summaries"], columns | ratios, "Ratios are to the first group.")
    if results["mobility_tests"]:
        columns = {"indicator": "Indicator", "first": "First group", "second": "Second group"}
        tests = {"p": "Mann-Whitney p", "cliffs_delta": "Cliff's delta"}
        caption = "Mobility. Delta runs from -1 to 1, and is positive if the second runs larger."
        _table(report, results["mobility_tests"], columns | tests, caption)
    charts.tails_and_scaling(report, study.slides)
    charts.feature_space(report, study.slides, study.components)
    loadings = [[f"PC{n}", *row] for n, row in enumerate(study.components.loadings, 1)]
    report.table(["Loadings", *CONTRIBUTORS[:-1]], loadings)


def _scaling(report: Report, results: dict[str, Any]) -> None:
    report.heading("Scaling laws")
    caption = "All slides, in sample. The lowest AIC is the best supported."
    _table(report, results["scaling_laws"], {"law": "Law"} | FIT | {"aic": "AIC"}, caption)
    terms = {"intercept": "Intercept", "ln_H": "ln H", "ln_A": "ln A", "ln_V": "ln V"}
    columns = {"group": "Group"} | terms | {"slope_deg": "Slope (deg)"} | FIT
    _table(report, results["group_laws"], columns, "ln L in each group, in sample.")
    columns = {"law": "The paper's law", "group": "Group", "bias_log": "Bias in ln L"}
    columns |= {"rmse_log": "RMSE of ln L", "picp": "Coverage of its 90% band"}
    caption = "The paper's own laws on these slides. They are no part of model.h5."
    if results["published_laws"]:
        _table(report, results["published_laws"], columns, caption)


def _predictions(report: Report, results: dict[str, Any]) -> None:
    records = _paper_settings(select(results["predictions"], treatment=UNTREATED))
    report.heading("Learners and transfer")
    report.text(
        "An arrow runs from the group trained on to the group tested. T is the group's indicator, "
        "and Int its products with the four predictors. Within one group T never varies, so the "
        "three sets of features differ only in the pooled settings."
    )
    charts.learners(report, records)
    representative = select(records, learner=REPRESENTATIVE)
    _table(report, representative, {"setting": "Setting"} | POINT, f"{REPRESENTATIVE}.")
    with report.details("Every learner, setting and group"):
        everything = select(results["predictions"], treatment=UNTREATED)
        _table(report, everything, WHERE | {"learner": "Learner"} | POINT)
    if treated := select(results["predictions"], setting=POOLED[BASE]):
        report.heading("Unequal groups", level=3)
        report.text(
            "Balanced cuts every group down to the smallest; weighted makes each count alike."
        )
        columns = {"tested_on": "Tested on", "treatment": "Treatment"}
        treated.sort(key=lambda record: record["tested_on"])
        _table(
            report,
            select(treated, learner=REPRESENTATIVE),
            columns | POINT,
            f"Pooled {REPRESENTATIVE}.",
        )
        with report.details("Every learner"):
            _table(report, treated, columns | {"learner": "Learner"} | POINT)
    _tails(report, representative)


def _tails(report: Report, records: list[ResultRow]) -> None:
    report.heading("Long run-outs", level=3)
    scores = ("slides", "recall", "precision", "f1", "false_negative_rate")
    report.table(
        ["Over", "Setting", "Such slides a split", "Recall", "Precision", "F1", "Missed (FNR)"],
        [
            [f"{limit} m", record["setting"], *(record[f"{score}_{limit}"] for score in scores)]
            for limit in LONG_RUNOUTS_M
            for record in records
            if record[f"slides_{limit}"]
        ],
        f"{REPRESENTATIVE}. High recall can come from overprediction; few slides prove little.",
    )


def _intervals(report: Report, results: dict[str, Any]) -> None:
    records = select(results["intervals"], method=CQR)
    report.heading("Conformalised quantile intervals")
    report.text(
        f"{REPRESENTATIVE} fits the 5% and 95% quantiles on three quarters of the training slides, "
        "and the last quarter corrects them. A pooled interval can hold 90% of all slides and "
        "still fail a small group."
    )
    charts.coverage(report, _paper_settings(records))
    _table(report, records, WHERE | INTERVAL)


def _diagnosis(report: Report, study: RunoutStudy) -> None:
    report.heading("Residuals and SHAP")
    report.text(
        f"{REPRESENTATIVE} in the first split. A residual is predicted less observed ln(1 + L)."
    )
    columns = {"setting": "Setting", "mean": "Mean residual", "sd": "Standard deviation"}
    _table(report, study.results["residuals"], columns | {"share_overpredicted": "Share too far"})
    charts.residuals(report, study.diagnosis, study.components)
    caption = "Mean absolute SHAP values, each interaction folded into its variable."
    columns = {"group": "Group"} | {name: name for name in CONTRIBUTORS}
    _table(report, study.results["shap"], columns, caption)
    charts.swarms(report, study.diagnosis)
    charts.dependence(report, study.diagnosis)
    report.note("H is measured to where the debris stopped, so its lead is partly hindsight.")


def _paper_settings(records: list[ResultRow]) -> list[ResultRow]:
    """Leave out the pooled models' scores on single groups."""
    return [
        record
        for record in records
        if record["setting"] not in POOLED.values() or record["tested_on"] == EVERY_GROUP
    ]


def _table(
    report: Report, records: list[ResultRow], columns: Mapping[str, str], caption: str = ""
) -> None:
    rows = ({key: _with_spread(record, key) for key in columns} for record in records)
    report.fields(columns, rows, caption)


def _with_spread(record: ResultRow, key: str) -> Any:
    value, spread = record[key], record.get(f"{key}_sd", math.nan)
    if key == "picp":
        return f"{value:.1%}" + ("" if math.isnan(spread) else f" ± {100 * spread:.1f}")
    return value if math.isnan(spread) else f"{number(value)} ± {number(spread, 2)}"
