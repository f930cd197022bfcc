"""The map of an earthquake: hazard in colour, shaking in contours and the sites by rank."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from warnd.charts.colours import BAND_COLOURS, MAP_EPICENTRE, MAP_INK, MAP_MUTED, MAP_NO_DATA, WHITE
from warnd.core.earthquakes import ShakenSite
from warnd.core.geography import KM_PER_DEGREE
from warnd.core.hazard_bands import SHAKING
from warnd.core.languages import _
from warnd.ingest.feeds.shakemap import Box, ShakeMap, near_longitude
from warnd.maps.shaking.ranking import Overlay

NUMBERED_SITES = 20
_CONTOURS_CM_S = (2, 5, 10, 20, 30, 40, 50, 60, 80, 120, 160)


def draw_map(
    shakemap: ShakeMap, box: Box, overlay: Overlay | None, sites: Sequence[ShakenSite]
) -> bytes:
    """Draw the map as a PNG. With no overlay, the colours are those of the shaking."""
    west, south, east, north = box
    lon, lat = np.meshgrid(np.linspace(west, east, 300), np.linspace(south, north, 300))
    shaking = Overlay(SHAKING, lon, lat, shakemap.at("pgv", lon, lat))
    narrowing = np.cos(np.radians((south + north) / 2))
    tallness = (north - south) / (east - west) / narrowing
    figure = Figure(figsize=(7, np.clip(6 * tallness, 2.5, 6.5) + 1.3), layout="constrained")
    axes = figure.subplots()
    middle = (west + east) / 2

    shown = overlay or shaking
    _paint(axes, shown._replace(lon=near_longitude(shown.lon, middle)))
    _contour(axes, shaking)
    _mark_sites(axes, sites, middle)
    epicentre = near_longitude(shakemap.quake.lon, middle), shakemap.quake.lat
    axes.plot(*epicentre, "*", markersize=16, color=MAP_EPICENTRE, markeredgecolor="white")
    axes.set(xlim=(west, east), ylim=(south, north), aspect=1 / narrowing, facecolor=MAP_NO_DATA)
    axes.ticklabel_format(useOffset=False)
    axes.locator_params(nbins=5)
    axes.tick_params(labelsize=8, colors=MAP_MUTED)
    width_km = (east - west) * narrowing * KM_PER_DEGREE
    key = _(
        "%(km)s km across. Lines: peak ground velocity in cm/s. Star: epicentre. Grey: no data."
    )
    axes.set_xlabel(key % {"km": round(width_km)}, fontsize=8)
    swatches = [Patch(facecolor=colour) for colour in BAND_COLOURS]
    style = {"title": _(shown.scale.title), "ncols": 4, "frameon": False, "fontsize": 8}
    figure.legend(swatches, shown.scale.legend(), loc="outside upper center", **style)
    content = BytesIO()
    figure.savefig(content, format="png", dpi=110, bbox_inches="tight")
    figure.clear()  # its parts refer to each other, and would wait for the garbage collector
    return content.getvalue()


def _paint(axes: Axes, overlay: Overlay) -> None:
    colours = ListedColormap([WHITE, *BAND_COLOURS])
    norm = BoundaryNorm([-1, overlay.scale.least, *overlay.scale.edges, 1e9], colours.N)
    axes.pcolormesh(overlay.lon, overlay.lat, overlay.scores, cmap=colours, norm=norm)


def _contour(axes: Axes, shaking: Overlay) -> None:
    lowest, highest = (extreme.reduce(shaking.scores, axis=None) for extreme in (np.fmin, np.fmax))
    if levels := [level for level in _CONTOURS_CM_S if lowest + 0.01 < level < highest]:
        lines = axes.contour(*shaking[1:], levels, colors=MAP_INK, linewidths=0.6)
        axes.clabel(lines, fmt="%g", fontsize=8)


def _mark_sites(axes: Axes, sites: Sequence[ShakenSite], middle: float) -> None:
    lon = near_longitude([site.place.lon for site in sites], middle)
    lat = [site.place.lat for site in sites]
    axes.scatter(lon, lat, s=14, color=MAP_INK, edgecolors="white", linewidths=0.5, zorder=3)
    badge = {"boxstyle": "circle,pad=0.25", "facecolor": "white", "edgecolor": MAP_INK}
    for index in reversed(range(min(len(sites), NUMBERED_SITES))):  # the worst on top
        at = lon[index], lat[index]
        axes.annotate(str(index + 1), at, ha="center", va="center", fontsize=8, bbox=badge)
