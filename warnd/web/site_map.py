"""A map drawn from the sites' own coordinates. Positions are in per cent of its sides."""

from base64 import b64encode
from collections.abc import Callable
from functools import lru_cache
from io import BytesIO
from math import cos, radians
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from warnd.charts.colours import MUTED, rgb, shade
from warnd.charts.scales import round_step, ticks_between
from warnd.core.geography import KM_PER_DEGREE
from warnd.core.levels import Level
from warnd.web.site_index import MapArea, Mask, SiteIndex, SiteStates

ASPECT = 4 / 3  # as in the style sheet
SIGNS = ("normal", "blind", "watch", "warning")  # the least urgent first
_SPACING = 8.5  # between markers, so that a finger can tell them apart
_COLUMNS = 14
_MARGIN = 1.25
_SMALLEST_DEG = 0.004
_DOTS_WIDTH = 400
_NEIGHBOURS = 3
_MOST_LABELS, _MOST_OUTLINES = 12, 20
_LABEL_LETTERS, _LETTER_WIDTH = 22, 1.9
_ROUNDING_DEG = 2e-7  # added around an area, as it is rounded in a page's address

Numbers = NDArray[np.float64]


class MapMarker(NamedTuple):
    """The sign on the map for one site, or for several that lie too near to draw apart."""

    x: float
    y: float
    sign: str
    sites: int
    at_sign: int  # how many of them have that sign, which is the worst among them
    site_id: str  # of any one of its sites
    name: str
    area: MapArea
    label: str = ""
    label_side: str = ""


class SiteMap(NamedTuple):
    """All that the template needs to draw a map."""

    markers: list[MapMarker]  # the worst last, and so on top
    outlines: list[str]  # around the sites of each zone, as SVG points
    borders: list[str]  # zones' own lines
    shapes: list[str]  # sites' own lines
    dots: str  # every site where it really is, as an image
    meridians: list[tuple[float, str]]
    parallels: list[tuple[float, str]]
    scale: tuple[float, str]
    unplaced: int


class MapFrame(NamedTuple):
    """The area that a map shows, and where its points fall on the drawing."""

    area: MapArea

    @classmethod
    def around(cls, lon: Numbers, lat: Numbers) -> "MapFrame":
        """Frame some points with a margin, in the map's proportions."""
        middle_lon, middle_lat = (lon.min() + lon.max()) / 2, (lat.min() + lat.max()) / 2
        narrowing = max(cos(radians(middle_lat)), 0.05)
        height = max(np.ptp(lat), np.ptp(lon) * narrowing / ASPECT, _SMALLEST_DEG) * _MARGIN
        half_lon, half_lat = height * ASPECT / narrowing / 2, height / 2
        west, south = middle_lon - half_lon, middle_lat - half_lat
        return cls(MapArea(west, south, middle_lon + half_lon, middle_lat + half_lat))

    def x(self, lon: Numbers) -> Numbers:
        """Place longitudes, in per cent from the left."""
        return (lon - self.area.west) * (100 / (self.area.east - self.area.west))

    def y(self, lat: Numbers) -> Numbers:
        """Place latitudes, in per cent from the top."""
        return (self.area.north - lat) * (100 / (self.area.north - self.area.south))

    def points(self, lon: Numbers, lat: Numbers) -> str:
        """Write a line as the `points` of an SVG shape."""
        middle = (self.area.west + self.area.east) / 2
        nearest_lon = (lon - middle + 180) % 360 - 180 + middle
        pairs = zip(self.x(nearest_lon).tolist(), self.y(lat).tolist(), strict=True)
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in pairs)

    def scale(self) -> tuple[float, str]:
        """Give the scale bar's length in per cent, and its label."""
        width_km = (self.area.north - self.area.south) * ASPECT * KM_PER_DEGREE
        bar_km = round_step(width_km / 8)
        words = f"{bar_km:,g} km" if bar_km >= 1 else f"{bar_km * 1000:g} m"
        return round(100 * bar_km / width_km, 1), words


def draw_map(index: SiteIndex, states: SiteStates, chosen: Mask) -> SiteMap | None:
    """Map the chosen sites, or give None if none of them has a position."""
    numbers = np.flatnonzero(chosen & ~np.isnan(index.lat))
    if not len(numbers):
        return None
    levels = states.levels[numbers]
    signs = np.where(levels > int(Level.NORMAL), levels + 1, states.unseen(numbers))
    frame = MapFrame.around(index.lon[numbers], index.lat[numbers])
    markers = _markers(index, numbers, signs, frame)
    west, south, east, north = frame.area
    return SiteMap(
        (_labelled(markers) if len(markers) <= _MOST_LABELS else markers)[::-1],
        _outlines(index, frame) if len(index.zones) <= _MOST_OUTLINES else [],
        _lines(index, frame, list(index.zones)),
        _lines(index, frame, [index.ids[n] for n in np.flatnonzero(chosen)[: _MOST_OUTLINES + 1]]),
        _dots(frame, index.lon[numbers], index.lat[numbers]) if len(markers) < len(numbers) else "",
        _graticule(west, east, frame.x, "WE"),
        _graticule(south, north, frame.y, "SN"),
        frame.scale(),
        int(np.count_nonzero(chosen)) - len(numbers),
    )


def draw_surroundings(index: SiteIndex, states: SiteStates, site_id: str) -> SiteMap | None:
    """Map a site and its nearest neighbours, or give None if it has no position."""
    number = index.numbers[site_id]
    if np.isnan(index.lat[number]):
        return None
    east = (index.lon - index.lon[number]) * cos(radians(index.lat[number]))
    distances = np.hypot(east, index.lat - index.lat[number])
    nearest = np.sort(distances[~np.isnan(distances)])[:_NEIGHBOURS]
    return draw_map(index, states, distances <= nearest[-1])


def _markers(
    index: SiteIndex, numbers: NDArray, signs: NDArray, frame: MapFrame
) -> list[MapMarker]:
    """Give a marker to each cluster of sites, the worst first."""
    lon, lat = index.lon[numbers], index.lat[numbers]
    x, y = frame.x(lon), frame.y(lat)
    marker_of, marker_x, marker_y = _cluster(x, y / ASPECT, signs)
    count = len(marker_x)
    tally = np.bincount(marker_of * len(SIGNS) + signs, minlength=count * len(SIGNS))
    edges = np.full((4, count), np.inf)
    for edge, values in zip(edges, (lon, lat, -lon, -lat), strict=True):
        np.minimum.at(edge, marker_of, values)
    areas = ((edges - _ROUNDING_DEG).T * [1, 1, -1, -1]).tolist()
    member = np.empty(count, int)
    member[marker_of] = numbers

    markers = []
    for n, by_sign in enumerate(tally.reshape(count, -1).tolist()):
        worst = max(sign for sign, sites in enumerate(by_sign) if sites)
        at = round(marker_x[n], 1), round(marker_y[n] * ASPECT, 1)
        site = index.ids[member[n]], index.names[member[n]]
        markers.append(
            MapMarker(*at, SIGNS[worst], sum(by_sign), by_sign[worst], *site, MapArea(*areas[n]))
        )
    return markers


def _cluster(x: Numbers, y: Numbers, signs: NDArray) -> tuple[NDArray, list[float], list[float]]:
    """Give each site's cluster, and the x and y of each cluster.

    Sites fall into the cells of a grid. Each cell, worst first, then takes in those near it.
    """
    cells = (y * (_COLUMNS / 100)).astype(int) * _COLUMNS + (x * (_COLUMNS / 100)).astype(int)
    sizes = np.bincount(cells)
    filled = np.flatnonzero(sizes)
    centres = (np.bincount(cells, x) + 1j * np.bincount(cells, y))[filled] / sizes[filled]
    worst = np.zeros(len(sizes), int)
    np.maximum.at(worst, cells, signs.astype(int))
    near = np.abs(centres[:, None] - centres) < _SPACING
    taken_by, leaders = np.full(len(filled), -1), list[int]()
    for cell in np.argsort(-worst[filled], kind="stable").tolist():
        if taken_by[cell] < 0:
            taken_by[near[cell] & (taken_by < 0)] = len(leaders)
            leaders.append(cell)
    by_cell = np.zeros(len(sizes), int)
    by_cell[filled] = taken_by
    return by_cell[cells], centres[leaders].real.tolist(), centres[leaders].imag.tolist()


def _dots(frame: MapFrame, lon: Numbers, lat: Numbers) -> str:
    """Draw every site as a dot in one image, which is as small for ten thousand as for ten."""
    width, height = _DOTS_WIDTH, round(_DOTS_WIDTH / ASPECT)
    pixels = np.zeros(height * width, np.uint8)
    rows, columns = frame.y(lat) * (height / 100), frame.x(lon) * (width / 100)
    at = rows.astype(int) * width + columns.astype(int)
    pixels[at] = 1
    for neighbour in (-width, -1, 1, width):
        pixels[at + neighbour] = 1
    image, png = Image.frombytes("P", (width, height), pixels.tobytes()), BytesIO()
    image.putpalette(rgb(shade(MUTED, 0.6)) * 2)
    image.save(png, "PNG", bits=1, transparency=0, compress_level=3)
    return f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"


def _labelled(markers: list[MapMarker]) -> list[MapMarker]:
    """Name each lone site on a side where the name hides nothing."""
    taken = [(m.x - 3, m.y - 4, m.x + 3, m.y + 4) for m in markers]
    labelled = []
    for marker in markers:
        text = marker.name if marker.sites == 1 else ""
        text = text if len(text) <= _LABEL_LETTERS else text[: _LABEL_LETTERS - 1] + "…"
        width = len(text) * _LETTER_WIDTH
        corners = {
            "above": (marker.x - width / 2, marker.y - 11),
            "below": (marker.x - width / 2, marker.y + 6),
            "right": (marker.x + 4, marker.y - 2.5),
            "left": (marker.x - 4 - width, marker.y - 2.5),
        }
        for side, (left, top) in corners.items():
            right, bottom = left + width, top + 5
            hides = any(left < r and right > x and top < b and bottom > y for x, y, r, b in taken)
            if text and min(left, top) > 0 and max(right, bottom) < 100 and not hides:
                taken.append((left, top, right, bottom))
                marker = marker._replace(label=text, label_side=side)
                break
        labelled.append(marker)
    return labelled


def _outlines(index: SiteIndex, frame: MapFrame) -> list[str]:
    corners = (_corners(index, zone_id) for zone_id in index.zones if not index.shapes.get(zone_id))
    return [frame.points(index.lon[numbers], index.lat[numbers]) for numbers in corners]


def _lines(index: SiteIndex, frame: MapFrame, places: list[str]) -> list[str]:
    """Give the lines of some places, if they are few enough to make out."""
    shown = places if len(places) <= _MOST_OUTLINES else []
    return [frame.points(*line.T) for place in shown for line in index.shapes.get(place, ())]


@lru_cache(maxsize=_MOST_OUTLINES)
def _corners(index: SiteIndex, zone_id: str) -> list[int]:
    """List the sites that lie furthest out in each direction, in order around the zone."""
    numbers = index.zones[zone_id][~np.isnan(index.lat[index.zones[zone_id]])]
    angles = np.linspace(0, 2 * np.pi, 72)[:, None]
    distances = np.cos(angles) * index.lon[numbers] + np.sin(angles) * index.lat[numbers]
    return list(dict.fromkeys(numbers[distances.argmax(axis=1)].tolist())) if len(numbers) else []


def _graticule(low: float, high: float, place: Callable, sides: str) -> list[tuple[float, str]]:
    lines = []
    for tick in ticks_between(low, high):
        position, degrees = float(place(tick)), round((tick + 180) % 360 - 180, 6)
        if 10 < position < 88:
            lines.append((round(position, 1), f"{abs(degrees):g}°{sides[degrees >= 0]}"))
    return lines
