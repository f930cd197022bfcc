"""Where each bar, line, threshold and tick of a site's chart goes.

Positions are in the units of the frame that is given: pixels for the mail, and per cent for the
console. x runs to the right, and y downwards.
"""

from collections.abc import Callable
from datetime import date, datetime
from typing import NamedTuple

import numpy as np

from warnd.charts.scales import Axis
from warnd.charts.site import Chart, Panel
from warnd.core.levels import Level

_DAYS_BETWEEN_LABELS = 7
_HOURS_BETWEEN_LABELS, _LAST_HOURS_UNLABELLED = 12, 3


class PanelFrame(NamedTuple):
    """The rectangle that a panel fills, and the room left on either side of a bar."""

    left: float
    top: float
    right: float
    bottom: float
    bar_margin: float


class DayBar(NamedTuple):
    """A rectangle that stands for the rain of one day or hour."""

    kind: str  # "rain", "fallback", "forecast" or "gap"
    left: float
    top: float
    right: float
    bottom: float


class ThresholdLine(NamedTuple):
    """The line of one level's threshold."""

    level: Level
    points: np.ndarray
    label_y: float  # where the line begins
    value: float | None  # if it is the same on every day on which it is known
    alone: bool


class PanelLayout(NamedTuple):
    """All that there is to draw in a panel. A line is rows of x and y, and breaks at a NaN."""

    ticks: list[tuple[float, float]]  # each one's value and y
    dates: list[tuple[date, float]]  # those to label, with their x
    forecast_x: float  # where today ends
    thresholds: list[ThresholdLine]
    gaps: list[DayBar]  # each a whole day wide, and as tall as the rain that is known
    bars: list[DayBar]  # the daily rain has these, and the other panels have the lines
    line: np.ndarray = np.empty((0, 2))
    forecast_line: np.ndarray = np.empty((0, 2))


def lay_out(
    chart: Chart, panel: Panel, frame: PanelFrame, choose_axis: Callable[[np.ndarray], Axis]
) -> PanelLayout:
    """Place one panel of a chart in a frame. `choose_axis` is given every value to be drawn."""
    lines = [threshold.values for threshold in panel.thresholds.values()]
    axis = choose_axis(np.concatenate([panel.values, panel.forecast, *lines]))
    edges = np.linspace(frame.left, frame.right, len(chart.all_dates) + 1)
    middles, today = (edges[:-1] + edges[1:]) / 2, len(chart.dates) - 1
    measured = np.nan_to_num(panel.values)

    def y(values: float | np.ndarray) -> float:
        return axis.y(values, frame.top, frame.bottom)

    def points(values: np.ndarray, first_day: int = 0) -> np.ndarray:
        return np.column_stack([middles[first_day : first_day + len(values)], y(values)])

    def bar(kind: str, day: int, low: float, high: float) -> DayBar:
        margin = 0 if kind == "gap" else frame.bar_margin
        return DayBar(kind, edges[day] + margin, y(high), edges[day + 1] - margin, y(low))

    thresholds = []
    for level, (values, alone) in panel.thresholds.items():
        if len(known := values[np.isfinite(values)]):
            steady = known[0] if np.ptp(known) == 0 else None
            thresholds.append(ThresholdLine(level, points(values), y(known[0]), steady, alone))
    layout = PanelLayout(
        ticks=[(tick, y(tick)) for tick in axis.ticks],
        dates=[
            (day, (edges if chart.hourly else middles)[position])
            for position, day in enumerate(chart.all_dates)
            if _is_labelled(day, today - position)
        ],
        forecast_x=edges[today + 1],
        thresholds=thresholds,
        gaps=[bar("gap", day, 0, measured[day]) for day in np.flatnonzero(chart.gaps).tolist()],
        bars=[],
    )
    if panel is not chart.panels[0]:
        # The forecast joins on at today, or at yesterday if today has no value yet.
        join = today if np.isfinite(panel.values[today]) else max(today - 1, 0)
        ahead = np.append(panel.values[join], panel.forecast[join + 1 - today :])
        return layout._replace(line=points(panel.values), forecast_line=points(ahead, join))

    for day in np.flatnonzero(measured > 0).tolist():
        kind = "fallback" if chart.fallbacks[day] else "rain"
        layout.bars.append(bar(kind, day, 0, measured[day]))
    for day, to_come_mm in enumerate(chart.rain_to_come_mm, today):
        if to_come_mm:
            fallen_mm = measured[today] if day == today else 0
            layout.bars.append(bar("forecast", day, fallen_mm, fallen_mm + to_come_mm))
    return layout


def _is_labelled(day: date, ago: int) -> bool:
    """`ago` counts days or hours. A label at the very edge would be pushed into its neighbour."""
    if isinstance(day, datetime):
        return day.hour % _HOURS_BETWEEN_LABELS == 0 and ago >= _LAST_HOURS_UNLABELLED
    return ago % _DAYS_BETWEEN_LABELS == 0
