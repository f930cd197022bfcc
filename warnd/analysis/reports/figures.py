"""Charts for reports, drawn by matplotlib in one style and in the colours of `warnd.charts`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from math import ceil
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from warnd.analysis.reports.report import Report
from warnd.charts.colours import INK, LINE, MUTED, SERIES
from warnd.charts.fonts import matplotlib_families

WIDTH_INCHES = 8.4

STYLE: Any = {
    "font.family": matplotlib_families(),
    "font.size": 10,
    "text.color": INK,
    "axes.prop_cycle": cycler(color=SERIES),
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": LINE,
    "grid.linewidth": 0.5,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "lines.linewidth": 1.6,
    "svg.hashsalt": "warnd",  # the same chart gives the same bytes
}


@contextmanager
def chart(
    report: Report,
    caption: str,
    columns: int = 1,
    rows: int = 1,
    height: float = 3.4,
    raster: bool = False,
    **subplots: Any,
) -> Iterator[Any]:
    """Give axes to draw on, as `Figure.subplots` does, then add the chart to the report.

    `height` is the whole chart's, in inches. Take `raster` for maps and for very many points.
    """
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(WIDTH_INCHES, height), layout="constrained")
        yield figure.subplots(rows, columns, **subplots)
        content = BytesIO()
        if raster:
            figure.savefig(content, format="png", dpi=160)
        else:
            figure.savefig(content, format="svg", metadata={"Date": None})
    report.image(content.getvalue(), "image/png" if raster else "image/svg+xml", caption)


@contextmanager
def panels(
    report: Report,
    caption: str,
    titles: Sequence[str],
    columns: int = 3,
    row_height: float = 2.3,
    **options: Any,
) -> Iterator[list[Any]]:
    """Give a flat list of axes, one under each title, then add them to the report as one chart.

    `row_height` is in inches. The options are those of `chart`.
    """
    rows = ceil(len(titles) / columns)
    height = row_height * rows + 0.3
    with chart(report, caption, columns, rows, height, squeeze=False, **options) as grid:
        for spare in grid.flat[len(titles) :]:
            spare.remove()
        for axes, title in zip(grid.flat, titles, strict=False):
            axes.set_title(literal(title))
        yield list(grid.flat[: len(titles)])


def diagonal(axes: Any) -> None:
    """Draw the dotted line from (0, 0) to (1, 1), against which ROC and reliability are read."""
    axes.plot([0, 1], [0, 1], ":", color=MUTED, linewidth=1)


def legend_above(axes: Any) -> None:
    """Put the legend of these axes in one row above the whole chart."""
    handles, labels = axes.get_legend_handles_labels()
    axes.figure.legend(handles, labels, loc="outside upper center", ncols=max(len(labels), 1))


def literal(name: str) -> str:
    """Escape a user's name for a chart's label, where two dollar signs would start a formula."""
    return name.replace("$", r"\$")
