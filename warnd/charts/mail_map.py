"""A map of a message's sites, as a PNG for a phone."""

import io
import json
import re
from collections.abc import Sequence
from functools import lru_cache
from math import cos, floor, log10, radians
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from warnd.charts.colours import FAINT, INK, LEVEL_COLOURS, LEVEL_FILLS, MUTED, RAIN, WASH, WHITE
from warnd.charts.fonts import font_for
from warnd.core.geography import KM_PER_DEGREE
from warnd.core.levels import Level

# In pixels. It is drawn at twice the size and then halved, which smooths the edges.
_WIDTH, _LEAST_HEIGHT, _MOST_HEIGHT, _MARGIN, _LEGEND_ROW = 1440, 520, 960, 110, 70
_TEXT, _ROW = 42, 50
_MOST_NAMED, _NAME_CHARACTERS = 8, 24
_LEAST_SPAN_KM = 0.5
_FILLS = LEVEL_COLOURS | {"watch": LEVEL_FILLS["watch"]}
_LINE = re.compile(r"\[(?:\s*\[[^\[\]]+\]\s*,?)+\s*\]")  # in GeoJSON, a list of positions
_Label = tuple[float, float, float]  # the x and y of its middle, and half its width


class MapSite(NamedTuple):
    """A site as a map shows it."""

    lon: float
    lat: float
    name: str
    level: str
    is_blind: bool
    may_rise: bool
    number: int | None  # among the places to go first


class MailMap(NamedTuple):
    """The sites of a message, and what surrounds them."""

    sites: Sequence[MapSite]
    others: Sequence[tuple[Any, Any]]  # the longitude and latitude of every site
    shapes: Sequence[str]  # zones and roads, as GeoJSON


class _Frame:
    """Places degrees on the picture, with north up and the same scale each way."""

    def __init__(self, sites: Sequence[MapSite]) -> None:
        self.origin = np.array(sites[0][:2])
        self.km_per_degree = KM_PER_DEGREE * np.array([cos(radians(sites[0].lat)), -1])
        km = self._km([site[:2] for site in sites])
        self.middle_km = (km.min(axis=0) + km.max(axis=0)) / 2
        span_km = np.maximum(np.ptp(km, axis=0), _LEAST_SPAN_KM)
        self.per_km = min((np.array([_WIDTH, _MOST_HEIGHT]) - 2 * _MARGIN) / span_km)
        self.height = max(int(span_km[1] * self.per_km) + 2 * _MARGIN, _LEAST_HEIGHT)

    def _km(self, degrees: ArrayLike) -> NDArray[np.float64]:
        offsets = np.reshape(degrees, (-1, 2)) - self.origin
        return ((offsets + 180) % 360 - 180) * self.km_per_degree  # across the date line too

    def pixels(self, degrees: ArrayLike) -> NDArray[np.float64]:
        return (self._km(degrees) - self.middle_km) * self.per_km + (_WIDTH / 2, self.height / 2)


def draw_map(site_map: MailMap, words: Any) -> bytes:
    """Draw the sites in the colours of their levels. `words.map_key` words the legend."""
    sites = sorted(site_map.sites, key=lambda site: Level.named(site.level))  # the worst on top
    frame = _Frame(sites)
    image = Image.new("RGB", (_WIDTH, frame.height + 3 * _LEGEND_ROW), WASH)
    pen = ImageDraw.Draw(image)
    for shape in site_map.shapes:
        for line in _lines(shape):
            pen.line(frame.pixels(line).ravel().tolist(), FAINT, 3)
    for x, y in frame.pixels(site_map.others).tolist():
        pen.circle((x, y), 4, FAINT)
    radius = int(np.clip(240 / len(sites) ** 0.5, 7, 20))
    placed = list(zip(sites, frame.pixels([site[:2] for site in sites]).tolist(), strict=True))
    for site, (x, y) in placed:
        _draw_site(pen, x, y, radius, site.level, site.is_blind, site.may_rise)
    numbered = sorted((site.number, x, y) for site, (x, y) in placed if site.number)
    taken = [*_draw_numbers(pen, numbered), _draw_scale(pen, frame)]
    if len(placed) <= _MOST_NAMED:
        _draw_names(pen, [(site.name, x, y) for site, (x, y) in reversed(placed)], taken)

    pen.rectangle((0, frame.height, *image.size), WHITE)
    bottom = min(_draw_legend(pen, frame.height, sites, words), image.height)
    png = io.BytesIO()
    image.reduce(2, (0, 0, _WIDTH, bottom)).save(png, "PNG", compress_level=3)
    return png.getvalue()


@lru_cache(maxsize=20_000)
def _lines(geojson: str) -> list[NDArray[np.float64]]:
    return [np.array(json.loads(line))[:, :2] for line in _LINE.findall(geojson)]


def _draw_site(
    pen: ImageDraw.ImageDraw, x: float, y: float, radius: int, level: str, blind: bool, rise: bool
) -> None:
    if rise:
        pen.circle((x, y), radius * 1.5, None, RAIN, radius // 3)
    pen.circle((x, y), radius, _FILLS[level], WHITE, 2)
    if blind:
        pen.circle((x, y), radius / 2, WHITE)


def _draw_names(
    pen: ImageDraw.ImageDraw, named: list[tuple[str, float, float]], taken: list[_Label]
) -> None:
    """Write each name under its site, or else over it, unless it would cover another label."""
    for name, x, y in named:
        name = name if len(name) <= _NAME_CHARACTERS else name[: _NAME_CHARACTERS - 1] + "…"
        font = font_for(name, _TEXT)
        half = font.getlength(name) / 2 + 10
        x = min(max(x, half), _WIDTH - half)
        beside = [y0 for x0, y0, half0 in taken if abs(x - x0) <= half + half0]
        for row in (y + _ROW, y - _ROW):
            if all(abs(row - y0) >= _ROW for y0 in beside):
                pen.text((x, row), name, INK, font, "mm", stroke_width=4, stroke_fill=WASH)
                taken.append((x, row, half))
                break


def _draw_numbers(
    pen: ImageDraw.ImageDraw, numbered: list[tuple[int, float, float]]
) -> list[_Label]:
    """Put each number near its site, as far as can be from the other numbers and their sites."""
    angles = np.radians(np.arange(-90, 270, 30))
    taken = [complex(x, y) for _, x, y in numbered]
    for _, x, y in numbered:
        around = complex(x, y) + 72 * np.exp(1j * angles)
        best = around[np.abs(around[:, None] - taken).min(axis=1).round().argmax()]
        pen.line([(x, y), (best.real, best.imag)], INK, 4)
        taken.append(best)
    for (number, *_), at in zip(numbered, taken[len(numbered) :], strict=True):
        pen.circle((at.real, at.imag), 32, INK, WHITE, 3)
        pen.text((at.real, at.imag), str(number), WHITE, font_for("", _TEXT), "mm")
    return [(at.real, at.imag, 32) for at in taken[len(numbered) :]]


def _draw_scale(pen: ImageDraw.ImageDraw, frame: _Frame) -> _Label:
    most_km = _WIDTH / 4 / frame.per_km
    unit = 10 ** floor(log10(most_km))
    km = max(step * unit for step in (1, 2, 5) if step * unit <= most_km)
    right, y = 30 + km * frame.per_km, frame.height - 36
    pen.line([(30, y - 12), (30, y), (right, y), (right, y - 12)], MUTED, 4)
    label = f"{km:g} km" if km >= 1 else f"{km * 1000:g} m"
    font = font_for(label, _TEXT)
    pen.text((right + 16, y + 4), label, MUTED, font, "ls")
    half = (right + 16 + font.getlength(label)) / 2
    return half, y - 12, half


def _draw_legend(pen: ImageDraw.ImageDraw, top: int, sites: Sequence[MapSite], words: Any) -> int:
    """Explain the signs that the map uses, and return the foot of the legend."""
    keys = [level for level in dict.fromkeys(s.level for s in sites[::-1]) if level != "unknown"]
    keys += ["blind"] * any(site.is_blind or site.level == "unknown" for site in sites)
    keys += ["forecast"] * any(site.may_rise for site in sites)
    x, y = 30.0, top + _LEGEND_ROW // 2 + 6
    for key in keys:
        label = str(words.map_key(key))
        font = font_for(label, _TEXT)
        if x + 40 + font.getlength(label) > _WIDTH:
            x, y = 30, y + _LEGEND_ROW
        level = key if key in _FILLS else "unknown"
        _draw_site(pen, x, y, 18, level, key == "blind", key == "forecast")
        pen.text((x + 40, y), label, INK, font, "lm")
        x += 110 + font.getlength(label)
    return y + _LEGEND_ROW // 2
