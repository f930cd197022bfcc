"""The map of the sites, with their roads, zones, gauges and rain. Positions are in per cent."""

from collections.abc import Callable
from functools import lru_cache
from math import cos, radians
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from warnd.charts.colours import MUTED, rgb
from warnd.charts.scales import ticks_between
from warnd.core.languages import N_, _, decimal
from warnd.core.levels import Level
from warnd.service.sites.records import SiteRecords
from warnd.store.gauges import GaugeState, load_gauge_states
from warnd.web.context import console, request_store
from warnd.web.map_frame import ASPECT, FRAMES_KEPT, MapArea, MapFrame, Mask, Numbers
from warnd.web.map_labels import LabelSpace
from warnd.web.recent_rain import as_data_url, draw_rain, rain_at_gauge, rain_class
from warnd.web.signs import is_stalled, site_states
from warnd.web.site_index import SiteIndex

SIGNS = ("normal", "blind", "watch", "warning")  # the least urgent first
_SPACING = 8.5  # between markers, so that a finger can tell them apart
_COLUMNS = 14
_ROUNDING_DEG = 2e-7  # added around an area, as it is rounded in a page's address
_DOTS_WIDTH = 400
_NEIGHBOURS = 3
_MOST_LABELS, _MOST_OUTLINES, _MOST_GAUGES = 12, 20, 300
_ZONE_REACH = 14  # from its middle to its name, if it has no border
_GAUGE_REACH_DEG = 0.1  # how far beyond the sites a whole map goes to take in a gauge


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


class MapGauge(NamedTuple):
    """A gauge on the map."""

    x: float
    y: float
    gauge: GaugeState
    rain_mm: float | None
    rain_class: int
    label_side: str  # blank if there is no room for its rain


class MapZone(NamedTuple):
    """The name of a zone on the map."""

    x: float
    y: float
    id: str
    label: str


class SiteMap(NamedTuple):
    """All that the template needs to draw a map."""

    area: MapArea
    markers: list[MapMarker]  # the worst last, and so on top
    gauges: list[MapGauge]
    gauges_left_out: int
    zones: list[MapZone]
    outlines: list[str]  # around the sites of each zone that has no border, as SVG points
    borders: str  # zones' own lines, as an SVG path
    roads: dict[str, str]  # sites' own lines, by their sign
    rain: str  # around every site, as an image
    dots: str  # every site where it really is, as an image
    meridians: list[tuple[float, str]]
    parallels: list[tuple[float, str]]
    scale: tuple[float, str]
    unplaced: int


def draw_map(chosen: Mask, whole: bool = False) -> SiteMap | None:
    """Map the chosen sites, or give None if none of them has a position.

    A `whole` map also takes in the ends of their roads, and the gauges near them.
    """
    index, states = console.index, site_states()
    numbers = np.flatnonzero(chosen & ~np.isnan(index.lat))
    if not len(numbers):
        return None
    signs = np.where(states.levels > int(Level.NORMAL), states.levels + 1, states.unseen())
    gauges = [gauge for gauge in load_gauge_states(request_store()) if gauge.lat is not None]
    frame = MapFrame.around(index.lon[numbers], index.lat[numbers])
    if whole:
        frame = _widened(frame, chosen, [gauge for gauge in gauges if gauge.sites])
    markers = _markers(index, numbers, signs[numbers], frame)
    space = LabelSpace([(marker.x, marker.y) for marker in markers])
    shown_gauges, gauges_left_out = _gauges(frame, gauges, space)
    if len(markers) <= _MOST_LABELS:
        markers = [_labelled(marker, space) for marker in markers]
    west, south, east, north = frame.area
    pointed = numbers[~np.isin(numbers, index.site_lines.owner[index.site_lines.is_first])]
    return SiteMap(
        frame.area,
        markers[::-1],
        shown_gauges,
        gauges_left_out,
        _zone_names(index, frame, space),
        _outlines(index, frame) if len(index.zones) <= _MOST_OUTLINES else [],
        _borders(index, frame),
        _roads(index, frame, signs.astype(np.int8).tobytes()),
        draw_rain(frame),
        _dots(frame, index.lon[pointed], index.lat[pointed]) if len(markers) < len(numbers) else "",
        _graticule(west, east, frame.x, N_("%(degrees)s°W"), N_("%(degrees)s°E")),
        _graticule(south, north, frame.y, N_("%(degrees)s°S"), N_("%(degrees)s°N")),
        frame.scale(),
        int(np.count_nonzero(chosen)) - len(numbers),
    )


def draw_surroundings(site_id: str) -> SiteMap | None:
    """Map a site and its nearest neighbours, or give None if it has no position."""
    index = console.index
    number = index.numbers[site_id]
    if np.isnan(index.lat[number]):
        return None
    east = (index.lon - index.lon[number]) * cos(radians(index.lat[number]))
    distances = np.hypot(east, index.lat - index.lat[number])
    nearest = np.sort(distances[~np.isnan(distances)])[:_NEIGHBOURS]
    return draw_map(distances <= nearest[-1])


def _widened(frame: MapFrame, chosen: Mask, gauges: list[GaugeState]) -> MapFrame:
    index = console.index
    lines, placed = index.site_lines.of_owners(chosen), chosen & ~np.isnan(index.lat)
    lon, lat = _positions(frame, gauges)
    near = MapArea(*frame.area + np.array([-1, -1, 1, 1]) * _GAUGE_REACH_DEG).holds(lon, lat)
    return MapFrame.around(
        np.concatenate([index.lon[placed], frame.beside(lines.lon), lon[near]]),
        np.concatenate([index.lat[placed], lines.lat, lat[near]]),
    )


def _positions(frame: MapFrame, gauges: list[GaugeState]) -> tuple[Numbers, Numbers]:
    lon, lat = np.array([(gauge.lon, gauge.lat) for gauge in gauges], float).reshape(-1, 2).T
    return frame.beside(lon), lat


def _gauges(
    frame: MapFrame, gauges: list[GaugeState], space: LabelSpace
) -> tuple[list[MapGauge], int]:
    """Place the gauges in view, and count any that are too many. The wettest are labelled."""
    lon, lat = _positions(frame, gauges)
    in_view = np.flatnonzero(frame.area.holds(lon, lat))
    if not len(in_view):
        return [], 0
    records = SiteRecords(request_store(), console.watchlist, console.cache)
    rain_mm = {
        n: rain_at_gauge(records, gauges[n]) if _is_measuring(gauges[n]) else None
        for n in in_view[:_MOST_GAUGES].tolist()
    }
    placed, x, y = list[MapGauge](), frame.x(lon).round(1).tolist(), frame.y(lat).round(1).tolist()
    for n, mm in sorted(rain_mm.items(), key=lambda pair: -(pair[1] or 0)):
        is_labelled = mm is not None and len(placed) < _MOST_LABELS
        side = space.beside_gauge(x[n], y[n], f"{mm:.1f}") if is_labelled else ""
        placed.append(MapGauge(x[n], y[n], gauges[n], mm, int(rain_class(mm or 0)), side))
    return placed[::-1], len(in_view) - len(placed)


def _is_measuring(gauge: GaugeState) -> bool:
    """Say whether its rain may be shown. A blocked gauge's would make a storm look dry."""
    return gauge.state in ("ok", "doubtful") and not is_stalled()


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
    image = Image.frombytes("P", (width, height), pixels.tobytes())
    image.putpalette(rgb(MUTED) * 2)
    return as_data_url(image)


def _labelled(marker: MapMarker, space: LabelSpace) -> MapMarker:
    """Name a lone site, if there is room."""
    label = space.shortened(marker.name)
    side = space.beside_marker(marker.x, marker.y, label) if marker.sites == 1 else ""
    return marker._replace(label=label, label_side=side) if side else marker


def _zone_names(index: SiteIndex, frame: MapFrame, space: LabelSpace) -> list[MapZone]:
    """Name each zone where there is room, if few enough are in view."""
    named = []
    for zone_id, spots in _zone_spots(index, frame).items():
        label = space.shortened(console.settings.name_of(zone_id))
        if at := space.first_free(spots, label):
            named.append(MapZone(*at, zone_id, label))
    return named


@lru_cache(maxsize=FRAMES_KEPT)
def _zone_spots(index: SiteIndex, frame: MapFrame) -> dict[str, list[tuple[int, int]]]:
    """List where each zone's name could go, the nearest to the middle of its sites first."""
    in_view = frame.area.holds(index.lon, index.lat)
    shown = {key: own for key, sites in index.zones.items() if len(own := sites[in_view[sites]])}
    if len(shown) > _MOST_OUTLINES:
        return {}
    y, x = (axis.ravel() for axis in np.mgrid[88:8:-4, 8:96:4])
    west, south, east, north = frame.area
    points = np.column_stack([west + (east - west) * x / 100, north - (north - south) * y / 100])
    spots = {}
    for zone_id, own in shown.items():
        away = np.hypot(x - frame.x(index.lon[own]).mean(), y - frame.y(index.lat[own]).mean())
        within = (
            index.encloses(zone_id, points) if index.shapes.get(zone_id) else away < _ZONE_REACH
        )
        spots[zone_id] = [(int(x[n]), int(y[n])) for n in away.argsort() if within[n]]
    return spots


def _outlines(index: SiteIndex, frame: MapFrame) -> list[str]:
    corners = (_corners(index, zone_id) for zone_id in index.zones if not index.shapes.get(zone_id))
    points = (zip(frame.x(index.lon[n]), frame.y(index.lat[n]), strict=True) for n in corners)
    return [" ".join(f"{x:.1f},{y:.1f}" for x, y in own) for own in points]


@lru_cache(maxsize=FRAMES_KEPT)
def _borders(index: SiteIndex, frame: MapFrame) -> str:
    return frame.path(index.zone_lines)


@lru_cache(maxsize=FRAMES_KEPT)
def _roads(index: SiteIndex, frame: MapFrame, signs: bytes) -> dict[str, str]:
    """Draw the sites' own lines, given the number of each site's sign in a byte."""
    numbers = np.frombuffer(signs, np.int8)
    paths = (frame.path(index.site_lines.of_owners(numbers == n)) for n in range(len(SIGNS)))
    return {sign: path for sign, path in zip(SIGNS, paths, strict=True) if path}


@lru_cache(maxsize=_MOST_OUTLINES)
def _corners(index: SiteIndex, zone_id: str) -> list[int]:
    """List the sites that lie furthest out in each direction, in order around the zone."""
    numbers = index.zones[zone_id][~np.isnan(index.lat[index.zones[zone_id]])]
    angles = np.linspace(0, 2 * np.pi, 72)[:, None]
    distances = np.cos(angles) * index.lon[numbers] + np.sin(angles) * index.lat[numbers]
    return list(dict.fromkeys(numbers[distances.argmax(axis=1)].tolist())) if len(numbers) else []


def _graticule(low: float, high: float, place: Callable, *sides: str) -> list[tuple[float, str]]:
    lines = []
    for tick in ticks_between(low, high):
        position, degrees = float(place(tick)), round((tick + 180) % 360 - 180, 6)
        if 10 < position < 88:
            name = _(sides[degrees >= 0]) % {"degrees": decimal(f"{abs(degrees):g}")}
            lines.append((round(position, 1), name))
    return lines
