"""The paper's figures."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.ticker import MaxNLocator

from warnd.analysis.reports import Report
from warnd.analysis.reports.figures import chart, diagonal, legend_above, literal, panels
from warnd.analysis.scores import Cutoffs, reliability
from warnd.charts.colours import BAND_COLOURS, INK, LINE, SERIES
from warnd.core.hazard_bands import PROBABILITY
from warnd.research.seismic.evaluation import FOREST, PUBLISHED, WITHOUT_SOIL, SeismicTrial
from warnd.research.seismic.samples import LABEL, SeismicSamples
from warnd.research.seismic.study import SeismicStudy

MODEL_LABELS = {FOREST: "Forest", WITHOUT_SOIL: "Without soil moisture", PUBLISHED: "USGS model"}
MOST_PANELS = 12
_UNITS = {"pgv": "cm/s", "slope": "°", "elevation": "m", "vs30": "m/s"}
_STABLE, _SLID = SERIES[2], SERIES[1]
_ROC = "ROC: landslides caught against the false alarm rate; the diagonal is no skill."
_RELIABILITY = "Reliability: the share that slid against the score; the diagonal is perfect."


def event_curves(report: Report, trials: list[SeismicTrial]) -> None:
    """Draw a ROC curve, and then a reliability curve, for each earthquake left out."""
    for caption, draw in ((_ROC, _roc), (_RELIABILITY, _reliability)):
        with _panels(report, caption, [trial.name for trial in trials]) as grid:
            for axes, trial in zip(grid, trials, strict=False):
                draw(axes, trial)
            _finish_squares(grid)


def split_curves(report: Report, split: SeismicTrial) -> None:
    """Draw the ROC and reliability curves of the random split, side by side."""
    with panels(report, f"{_ROC} {_RELIABILITY}", ["ROC", "Reliability"], 2, 3.1) as grid:
        _roc(grid[0], split)
        _reliability(grid[1], split)
        _finish_squares(grid)


def _panels(report: Report, caption: str, titles: Sequence[str], **options: Any) -> Any:
    return panels(report, caption, titles[:MOST_PANELS], **options)


def _roc(axes: Any, trial: SeismicTrial) -> None:
    axes.set(xlabel="False alarm rate", ylabel="Share caught")
    for model_name, labels, chances in _known_chances(trial):
        curve = Cutoffs.of(labels, chances)
        if curve.defined:
            axes.plot(*curve.roc, **_style(model_name))


def _reliability(axes: Any, trial: SeismicTrial) -> None:
    axes.set(xlabel="Score", ylabel="Share that slid")
    for model_name, labels, chances in _known_chances(trial):
        axes.plot(*reliability(labels, chances)[:2], marker=".", **_style(model_name))


def held_out_maps(report: Report, trials: list[SeismicTrial]) -> None:
    """Map each earthquake's points, coloured by a forest that never saw them."""
    caption = (
        "Each earthquake's points, scored by a forest that never saw it: grey below 0.2, then from "
        "yellow to dark red by steps of 0.2. Landslides are triangles."
    )
    colours = ListedColormap([LINE, *BAND_COLOURS])
    norm = BoundaryNorm([0, PROBABILITY.least, *PROBABILITY.edges, 1.001], colours.N)
    with _panels(report, caption, [trial.name for trial in trials], raster=True) as grid:
        for axes, trial in zip(grid, trials, strict=False):
            points = trial.test.frame.assign(score=trial.chances[FOREST])
            for label, marker in enumerate(".^"):
                lon, lat, score = points[points[LABEL] == label][["lon", "lat", "score"]].T.values
                axes.scatter(lon, lat, 12, score, marker=marker, cmap=colours, norm=norm, lw=0)
            axes.set(xlabel="Longitude (°)", ylabel="Latitude (°)")
            axes.locator_params(nbins=3)
            axes.ticklabel_format(useOffset=False)


def importance(report: Report, study: SeismicStudy) -> None:
    """Draw the drop in AUC when each variable is shuffled."""
    auc_drops = study.importance
    caption = "The fall in AUC on the 30% held out when one variable is shuffled."
    with chart(report, caption, height=1.1 + 0.3 * len(auc_drops)) as axes:
        soil = study.design.samples.soil
        axes.barh(
            [literal(name) for name in auc_drops],
            [each.mean() for each in auc_drops.values()],
            xerr=[each.std() for each in auc_drops.values()],
            color=[SERIES[2] if name in soil else SERIES[0] for name in auc_drops],
        )
        axes.set(xlabel="Fall in AUC", ylabel="Variable")
        axes.invert_yaxis()


def dependence(report: Report, study: SeismicStudy) -> None:
    """Draw the forest's partial dependence on each variable."""
    caption = "The mean score with one variable set to each value and the others left as they are."
    with _panels(report, caption, list(study.dependence), sharey=True) as grid:
        for axes, (name, curve) in zip(grid, study.dependence.items(), strict=False):
            axes.plot(*curve, "o" if name in study.design.samples.classes else "-")
            axes.set(xlabel=_with_unit(name), ylabel="Mean score")


def histograms(report: Report, samples: SeismicSamples, names: list[str]) -> None:
    """Draw each variable's histogram by label, with the share that slid."""
    caption = "Stable points (green) and landslides (orange); the dots are the share that slid."
    with _panels(report, caption, names) as grid:
        for axes, name in zip(grid, names, strict=False):
            groups = _by_label(samples, name)
            (stable, slid), edges, _ = axes.hist(groups, 10, color=[_STABLE, _SLID])
            share = np.divide(slid, stable + slid, out=slid * np.nan, where=stable + slid > 0)
            axes.set(xlabel=_with_unit(name), ylabel="Points")
            twin = axes.twinx()
            twin.plot((edges[1:] + edges[:-1]) / 2, share, ".--", color=INK, linewidth=0.8)
            twin.set(ylabel="Share that slid", ylim=(0, 1), yticks=[0, 0.5, 1])
            twin.grid(False)


def violins(report: Report, samples: SeismicSamples, names: list[str]) -> None:
    """Draw each variable's spread among stable points and among landslides."""
    with _panels(report, "The spread of each variable, with its median.", names) as grid:
        for axes, name in zip(grid, names, strict=False):
            if all(len(group) for group in _by_label(samples, name)):
                axes.violinplot(_by_label(samples, name), showmedians=True, showextrema=False)
            axes.set_xticks([1, 2], ["stable", "slid"])
            axes.set(xlabel="Kind of point", ylabel=_with_unit(name))


def interactions(report: Report, samples: SeismicSamples, first: str, others: list[str]) -> None:
    """Draw the share that slid, by fifths of `first` and of each other variable."""
    caption = (
        f"The share of points that slid, from none (pale) to all (dark), by fifths of {first} "
        "(upwards) and of another variable (rightwards)."
    )
    with _panels(report, caption, others) as grid:
        for axes, name in zip(grid, others, strict=False):
            fifths = [np.ceil(5 * samples.frame[each].rank(pct=True)) for each in (first, name)]
            shares = pd.crosstab(*fifths, samples.frame[LABEL], aggfunc="mean")
            shares = shares.reindex(index=range(1, 6), columns=range(1, 6))
            axes.pcolormesh(shares.columns, shares.index, shares, cmap="YlOrRd", vmin=0, vmax=1)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.set(xlabel=literal(f"Fifth of {name}"), ylabel=literal(f"Fifth of {first}"))
            axes.grid(False)


def _with_unit(name: str) -> str:
    return f"{name} ({_UNITS[name]})" if name in _UNITS else literal(name)


def _by_label(samples: SeismicSamples, name: str) -> list[np.ndarray]:
    return [samples.frame[name][samples.labels == label].dropna().to_numpy() for label in (0, 1)]


def _known_chances(trial: SeismicTrial) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    for model_name, chances in trial.chances.items():
        if (known := ~np.isnan(chances)).any():
            yield model_name, trial.test.labels[known], chances[known]


def _style(model_name: str) -> dict[str, str]:
    return {
        "label": MODEL_LABELS[model_name],
        "color": SERIES[list(MODEL_LABELS).index(model_name)],
    }


def _finish_squares(grid: list[Any]) -> None:
    for axes in grid:
        diagonal(axes)
        axes.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    legend_above(grid[0])
