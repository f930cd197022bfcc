"""A site's chart as a PNG for a phone. Pillow draws it, as a storm may need a thousand a minute."""

import io
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from warnd.charts.colours import FALLBACK_RAIN, GAP, INK, LEVEL_COLOURS, LINE, MUTED, RAIN, WHITE
from warnd.charts.layout import PanelFrame, PanelLayout, lay_out
from warnd.charts.scales import Axis
from warnd.charts.site import Chart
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
        pen.text((20, frame.top - 36), words.axis(panel), INK, _font(48), "ls")
        _draw_panel(pen, layout, frame, words)
    label = words.hour if chart.hourly else words.short_date
    for day, x in reversed(layout.dates):
        pen.text((min(x, _WIDTH - 90), foot + 14), label(day), MUTED, _font(), "ma")
    left = _LEFT
    for kind, days in (("fallback", chart.fallbacks), ("gap", chart.gaps)):
        if days.any():
            pen.rectangle((left, foot + 82, left + 36, foot + 118), _FILLS[kind])
            pen.text((left + 50, foot + 100), words.legend(kind), MUTED, _font(), "lm")
            left += 120 + int(_font().getlength(words.legend(kind)))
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
        pen.text((_LEFT - 14, y), f"{tick:g}", MUTED, _font(), "rm")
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
            pen.text(corner, label, colour, _font(), "ls", stroke_width=5, stroke_fill=WHITE)


def _draw_line(
    pen: ImageDraw.ImageDraw, points: np.ndarray, colour: str, width: int, dashed: bool = False
) -> None:
    for (x0, y0), (x1, y1) in pairwise(points.tolist()):
        if np.isfinite(y0 + y1):
            end = ((x0 + 2 * x1) / 3, (y0 + 2 * y1) / 3) if dashed else (x1, y1)
            pen.line([(x0, y0), end], colour, width)


@cache
def _font(size: int = 42) -> ImageFont.FreeTypeFont:
    # matplotlib's font covers many scripts; importing matplotlib itself would take a second.
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    path = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf"
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
