"""A site's chart as a PNG for a phone. Pillow draws it, as a storm may need a thousand a minute."""

import io
from itertools import pairwise
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from warnd.charts.colours import FALLBACK_RAIN, GAP, INK, LEVEL_COLOURS, LINE, MUTED, RAIN, WHITE
from warnd.charts.fonts import font_for
from warnd.charts.layout import PanelFrame, PanelLayout, lay_out
from warnd.charts.scales import Axis
from warnd.charts.site import Chart
from warnd.core.languages import decimal
from warnd.core.levels import Level

# In pixels. It is drawn at twice the size and then halved, which smooths the lines.
_WIDTH, _PANEL_HEIGHT, _FOOT = 1440, 500, 130
_LEFT, _RIGHT, _HEAD, _BAR_MARGIN, _HOUR_BAR_MARGIN = 150, 1400, 140, 6, 2
_FILLS = {"rain": RAIN, "fallback": FALLBACK_RAIN, "gap": GAP}


def draw_chart(chart: Chart, words: Any) -> bytes:
    """Draw a chart as a PNG, with its dates and legend under the last panel.

    `words` is the module of wording macros, so that charts are translated with the rest.
    """
    foot = _PANEL_HEIGHT * len(chart.panels)
    image = Image.new("RGB", (_WIDTH, foot + _FOOT), WHITE)
    pen = ImageDraw.Draw(image)
    bar_margin = _HOUR_BAR_MARGIN if chart.hourly else _BAR_MARGIN
    for top, panel in zip(range(0, foot, _PANEL_HEIGHT), chart.panels, strict=True):
        frame = PanelFrame(_LEFT, top + _HEAD, _RIGHT, top + _PANEL_HEIGHT, bar_margin)
        layout = lay_out(chart, panel, frame, Axis.from_zero)
        _write(pen, (20, frame.top - 36), words.axis(panel), INK, "ls", size=48)
        _draw_panel(pen, layout, frame, words)
    label = words.hour if chart.hourly else words.short_date
    for day, x in reversed(layout.dates):
        _write(pen, (min(x, _WIDTH - 90), foot + 14), label(day), MUTED, "ma")
    left = _LEFT
    for kind, days in (("fallback", chart.fallbacks), ("gap", chart.gaps)):
        if days.any():
            pen.rectangle((left, foot + 82, left + 36, foot + 118), _FILLS[kind])
            left += 120 + _write(pen, (left + 50, foot + 100), words.legend(kind), MUTED, "lm")
    png = io.BytesIO()
    image.reduce(2).save(png, "PNG", compress_level=3)
    return png.getvalue()


def _draw_panel(
    pen: ImageDraw.ImageDraw, layout: PanelLayout, frame: PanelFrame, words: Any
) -> None:
    for gap in layout.gaps:
        pen.rectangle((gap.left, frame.top, gap.right, frame.bottom), GAP)
    for tick, y in layout.ticks:
        pen.line([(_LEFT, y), (_RIGHT, y)], LINE, 2)
        _write(pen, (_LEFT - 14, y), decimal(f"{tick:g}"), MUTED, "rm")
    for bar in layout.bars:
        pen.rectangle((bar.left, bar.top, bar.right, bar.bottom), _FILLS[bar.kind])
    _draw_line(pen, layout.line, RAIN, 8)
    for level, points, label_y, value, alone in layout.thresholds:
        colour, known = LEVEL_COLOURS[str(level)], np.isfinite(points[:, 1])
        _draw_line(pen, points, colour, 6, dashed=level == Level.WATCH)
        if known[0]:
            # The labels start at different places, so that close lines do not hide each other's.
            corner = (_LEFT + 30 + (level == Level.WARNING) * 440, label_y - 12)
            label = words.threshold(str(level), value if known.all() else None, alone)
            _write(pen, corner, label, colour, "ls", halo=5)


def _write(
    pen: ImageDraw.ImageDraw,
    at: tuple[float, float],
    text: str,
    colour: str,
    anchor: str,
    size: int = 42,
    halo: int = 0,
) -> int:
    """Write a text, and return its width."""
    font = font_for(text, size)
    pen.text(at, text, colour, font, anchor, stroke_width=halo, stroke_fill=WHITE)
    return int(font.getlength(text))


def _draw_line(
    pen: ImageDraw.ImageDraw, points: np.ndarray, colour: str, width: int, dashed: bool = False
) -> None:
    for (x0, y0), (x1, y1) in pairwise(points.tolist()):
        if np.isfinite(y0 + y1):
            end = ((x0 + 2 * x1) / 3, (y0 + 2 * y1) / 3) if dashed else (x1, y1)
            pen.line([(x0, y0), end], colour, width)
