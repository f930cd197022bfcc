"""Charts as SVG for web pages: a site's panels in the console, and the seasons of a replay.

All is placed in per cent, so that text keeps its size on any screen. A page that shows these needs
`colours.style_sheet`.
"""

from collections.abc import Sequence
from datetime import date
from functools import cache
from math import isfinite
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from warnd.charts.layout import PanelFrame, lay_out
from warnd.charts.scales import Axis
from warnd.charts.site import Chart, Panel
from warnd.core.languages import _, decimal
from warnd.core.template_cache import TemplateCache

_LEAST_TOP_MM = 9  # so that a dry month's drizzle does not fill its panel
_BAR_MARGIN = 0.14  # of a day's width


class LevelBand(NamedTuple):
    """The shares of some sites, from 0 to 1, at watch or above and at warning on each day."""

    label: str
    watch: np.ndarray
    warning: np.ndarray


def draw_panel(chart: Chart, panel: Panel, words: Any) -> Markup:
    """Draw one panel of a site's chart. `words` is the module of the mail's wording macros."""

    def choose_axis(values: np.ndarray) -> Axis:
        if panel.unit != "mm" and np.isfinite(values).any():
            return Axis.around(values)
        return Axis.from_zero(np.append(values, _LEAST_TOP_MM))

    frame = PanelFrame(0, 0, 100, 100, _BAR_MARGIN * 100 / len(chart.all_dates))
    layout = lay_out(chart, panel, frame, choose_axis)
    today = None if chart.hourly else chart.dates[-1]
    label = words.hour if chart.hourly else words.short_date
    labels = [(_("Today") if day == today else label(day), x) for day, x in layout.dates]
    return _macros().panel(layout, labels, panel is chart.panels[0], words.axis(panel), words)


def draw_season(
    dates: Sequence[date],
    rain_mm: np.ndarray,
    bands: Sequence[LevelBand],
    landslide_days: np.ndarray,
    top_mm: float,
    width_days: int,
) -> Markup:
    """Draw a season's daily rain and landslides, with bands of levels beneath.

    `landslide_days` are positions among the dates. Seasons that are given the same `top_mm` and
    `width_days` can be compared by eye.
    """
    day_width = 100 / width_days
    return _macros().season(
        dates,
        total_mm=np.nansum(rain_mm),
        rain=rain_mm / top_mm,
        ticks=[(0, 100), (top_mm, 0)],
        months=[(f"{day:%b}", n * day_width) for n, day in enumerate(dates) if day.day == 1],
        landslides=(landslide_days + 0.5) * day_width,
        bands=bands,
        width_days=width_days,
    )


def _line_path(points: np.ndarray) -> str:
    """Join the points, lifting the pen at a NaN. "h0" leaves a dot where a point stands alone."""
    steps, command = [], "M"
    for x, y in points.tolist():
        if isfinite(y):
            steps.append(f"{command}{x:.1f},{y:.1f}h0")
        command = "L" if isfinite(y) else "M"
    return "".join(steps)


def _bars_path(shares: np.ndarray, step: int = 1) -> str:
    """Outline bars one unit wide and up to 100 tall, in one path, as a replay has thousands.

    Heights are rounded up to a whole `step`, so that the least share can be seen.
    """
    heights = np.append(np.ceil(np.nan_to_num(shares) * 100 / step) * step, 0)
    changes = np.flatnonzero(np.diff(heights, prepend=0))
    corners = zip(changes.tolist(), heights[changes].tolist(), strict=True)
    return "M0 100" + "".join(f"H{x}V{100 - height:g}" for x, height in corners) + "Z"


@cache
def _macros() -> Any:
    environment = Environment(
        loader=PackageLoader("warnd.charts"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=TemplateCache(__file__),
    )
    environment.globals.update(_=_, decimal=decimal)
    environment.filters.update(line_path=_line_path, bars_path=_bars_path, pc="{:.2f}%".format)
    return environment.get_template("svg.html").module
