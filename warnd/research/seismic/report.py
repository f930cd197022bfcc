"""The study's report."""

from collections.abc import Iterator

from warnd.analysis.reports import Headline, Report, interval, number
from warnd.research.seismic import charts
from warnd.research.seismic.charts import MODEL_LABELS
from warnd.research.seismic.evaluation import FOREST, SeismicTrial, mean_scores
from warnd.research.seismic.selection import COLLINEAR, LEAST_ASSOCIATION, MOST_VIF, PHYSICAL
from warnd.research.seismic.study import SeismicStudy
from warnd.research.single_variable import Baseline, add_baselines

SCORES = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "brier": "Brier",
    "ece": "ECE",
}
DEPARTURES = (
    "Variables are chosen anew from the training points of each test. The paper chooses once from "
    "all five earthquakes, so its left-out earthquake helps to pick the variables.",
    "PGV and slope are spared the first filter, so that a model always answers to the shaking.",
    "If no soil-moisture variable passes the first filter, the strongest is tested anyway.",
    "model.h5 uses soil moisture only if that helped on unseen earthquakes.",
    "From events, soil moisture is taken as it would be known on the day: some days old, and "
    "scaled by the year before, not by the calendar year with its months still to come.",
    "From events, shaking is interpolated between ShakeMap nodes, as it is live.",
)


def build_report(study: SeismicStudy) -> Report:
    """Lay out the whole report, with the test on unseen earthquakes first."""
    samples = study.design.samples
    report = Report(
        "Landslides after earthquakes",
        f"{len(study.left_out)} earthquakes, {len(samples.frame):,} points, half of them slides",
    )
    _summary(report, study)
    _unseen_earthquakes(report, study.left_out, study.baseline)
    _random_split(report, study.split)
    _variables(report, study)
    _data(report, study)
    report.departures(DEPARTURES, study.design.as_published)
    return report


def summary(study: SeismicStudy) -> list[str]:
    """Word what the command prints: the AUCs, the effect of soil moisture, and the verdict."""
    aucs = [
        f"{MODEL_LABELS[model_name]} {s['auc']:.3f}"
        for model_name, s in mean_scores(study.left_out).items()
    ]
    return [
        f"AUC on an unseen earthquake: {'; '.join(aucs)}.",
        f"For model.h5, which more shaking never lowers: {study.model.held_out['auc']:.3f}.",
        f"AUC on a random 70/30 split: {study.split.scores()[FOREST]['auc']:.3f}.",
        study.baseline.sentence,
        _soil_verdict(study),
        *study.design.samples.notes,
        *_cautions(study),
        *[study.model.verdict.sentence()] * study.model.verdict.accepted,
    ]


def _cautions(study: SeismicStudy) -> Iterator[str]:
    if study.model.synthetic:
        yield "The data are synthetic. The model is not for real use."
    verdict = study.model.verdict
    if verdict.rejected:
        yield f"{verdict.sentence()} Keep the published model for live use."
    elif not verdict.accepted:
        yield f"{verdict.sentence()} In live use it never gives less than the published model."


def _soil_verdict(study: SeismicStudy) -> str:
    effect = study.soil_effect
    if effect is None:
        return "Soil moisture was not tested: there is no such variable."
    outcome = "helped" if effect.found else "was not shown to help"
    return (
        f"Soil moisture {outcome} on unseen earthquakes. It changed the AUC by "
        f"{effect.gain.estimate:+.3f} (90%: {effect.gain.low:+.3f} to {effect.gain.high:+.3f}), "
        f"and shuffling it cost {effect.loss_when_shuffled.estimate:.3f} "
        f"({effect.loss_when_shuffled.low:.3f} to {effect.loss_when_shuffled.high:.3f})."
    )


def _summary(report: Report, study: SeismicStudy) -> None:
    means, model = mean_scores(study.left_out), study.model
    aucs = [trial.scores()[FOREST]["auc"] for trial in study.left_out]
    split_auc = study.split.scores()[FOREST]["auc"]
    report.headlines(
        Headline(
            f"{means[FOREST]['auc']:.2f}",
            "AUC, unseen earthquake",
            interval(min(aucs), max(aucs), 2),
        ),
        Headline(f"{split_auc:.2f}", "AUC, random 70/30 split", "flattered by neighbouring points"),
        *(
            Headline(
                f"{scores['auc']:.2f}", f"AUC, {MODEL_LABELS[model_name]}", "unseen earthquake"
            )
            for model_name, scores in means.items()
            if model_name != FOREST
        ),
    )
    for caution in _cautions(study):
        report.warning(caution)
    if model.verdict.accepted:
        report.text(model.verdict.sentence())
    report.text(_soil_verdict(study))
    report.text(
        f"model.h5 is fitted to all the points, with {', '.join(model.features)}. Unlike the "
        "paper's forest, which the rest of this report scores, it is bound never to fall as "
        f"shaking grows. Its own AUC on an unseen earthquake is {model.held_out['auc']:.3f}."
    )


def _score_rows(name: str, scores: dict[str, dict[str, float]]) -> list[list[object]]:
    return [
        [name, MODEL_LABELS[model_name], *map(each.get, SCORES)]
        for model_name, each in scores.items()
    ]


def _unseen_earthquakes(report: Report, trials: list[SeismicTrial], baseline: Baseline) -> None:
    report.heading("Leaving out one earthquake")
    means = _score_rows("Mean", mean_scores(trials))
    report.table(
        ["Left out", "Model", *SCORES.values()],
        [*means, *(row for trial in trials for row in _score_rows(trial.name, trial.scores()))],
        "A score of 0.5 or more counts as a landslide. Lower is better for Brier and ECE.",
        highlight=range(len(means)),
    )
    add_baselines(report, [baseline])
    charts.event_curves(report, trials)
    if {"lon", "lat"} <= {*trials[0].test.frame}:
        charts.held_out_maps(report, trials)
    with report.details("The forest's counts and variables in each test"):
        _counts(report, trials)


def _random_split(report: Report, split: SeismicTrial) -> None:
    report.heading("A random 70/30 split")
    report.text("Test points lie beside training points, so expect less of the next earthquake.")
    report.table(["Test", "Model", *SCORES.values()], _score_rows(split.name, split.scores()))
    _counts(report, [split])
    charts.split_curves(report, split)


def _counts(report: Report, trials: list[SeismicTrial]) -> None:
    report.table(
        ["Test", "Hits", "Misses", "False alarms", "Rightly stable", "Variables"],
        [
            [
                trial.name,
                *map(trial.scores()[FOREST].get, ("hits", "misses", "false_alarms", "quiet")),
                ", ".join(trial.models[FOREST].features),
            ]
            for trial in trials
        ],
    )


def _variables(report: Report, study: SeismicStudy) -> None:
    selection, measured = study.selection, study.associations
    report.heading("The variables")
    report.text(
        f"A variable is kept if its correlation with landslides (Cramer's V for classes) is beyond "
        f"{LEAST_ASSOCIATION} in two earthquakes, it is not collinear (beyond {COLLINEAR}) with "
        f"a better one, and its variance inflation factor (VIF) is {MOST_VIF} or less."
    )

    def row(name: str, outcome: str) -> list[object]:
        return [name, outcome, *(f"{value:.2f}" for value in measured.loc[name])]

    kept = [
        row(name, f"{'weak, but kept; ' * (name in selection.forced)}VIF {number(vif, 2)}")
        for name, vif in selection.vif.items()
    ]
    report.table(["Kept", "", *measured.columns], kept)
    if selection.dropped:
        with report.details(f"The {len(selection.dropped)} that were dropped"):
            dropped = [row(name, why) for name, why in selection.dropped.items()]
            report.table(["Dropped", "Why", *measured.columns], dropped)
    pairs = study.design.samples.frame[selection.kept].corr()
    with report.details("Correlations among those kept"):
        report.table(["", *pairs], [[name, *map("{:.2f}".format, pairs[name])] for name in pairs])
    charts.importance(report, study)
    charts.dependence(report, study)


def _data(report: Report, study: SeismicStudy) -> None:
    samples, names = study.design.samples, study.selection.kept
    report.heading("The data")
    used = len(samples.frame) // len(study.offered) // 2
    report.table(
        ["Earthquake", "Landslides", "Other points", "Used, of each"],
        [[name, slid, stable, used] for name, stable, slid in study.offered.itertuples()],
    )
    if samples.notes:
        report.bullets(samples.notes)
    charts.histograms(report, samples, names)
    charts.violins(report, samples, names)
    for position, first in enumerate(names):
        if first.lower() in PHYSICAL and names[position + 1 :]:
            charts.interactions(report, samples, first, names[position + 1 :])
