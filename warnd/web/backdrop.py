"""What lies under the map: relief from the settings' DEMs, and their layers of roads.

Each is an image with its own address, so that no page waits for it or fails with it.
"""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from io import BytesIO
from pathlib import Path

import numpy as np
import structlog
from numpy.typing import NDArray
from PIL import Image

from warnd.charts.colours import MAP_ROAD
from warnd.config.settings import Settings
from warnd.config.web import Web
from warnd.core.errors import InputError, require_extra
from warnd.web.map_frame import ASPECT, Lines, MapFrame
from warnd.web.site_index import read_layer_lines

log = structlog.get_logger()

_WIDTH = 800
_HEIGHT = round(_WIDTH / ASPECT)
_GENTLEST_SLOPE = 0.15  # to take the full shade, so that a plain is not drawn as hills
_MOST_ROAD_SEGMENTS = 30_000
_IMAGES_KEPT = 64


class Backdrop:
    """Draws the relief and the roads of any frame, and keeps the last few."""

    def __init__(self, settings: Settings) -> None:
        sites = settings.sites.values()
        tables = [
            settings.susceptibility,
            *(zone.susceptibility for zone in settings.zones.values()),
        ]
        tables += [site.susceptibility for site in sites]
        reaches = [site.reach for site in sites if site.reach]
        dems = [table.dem for table in (*tables, *reaches) if table]
        roads = [settings.consequence.roads, *(reach.roads for reach in reaches)]
        web = settings.web or Web()
        self.dems = _named(web.dem) or _named(*dems)
        self.road_layers = _named(web.roads) or _named(*roads)
        self.relief = lru_cache(_IMAGES_KEPT)(self._relief)
        self.roads = lru_cache(_IMAGES_KEPT)(self._roads)

    def faults(self) -> Iterator[InputError]:
        """Say why any of its files cannot be drawn."""
        for paths, read in (self.dems, _check_dem), (self.road_layers, read_layer_lines):
            for path in paths:
                try:
                    read(path)
                except InputError as fault:
                    yield fault

    def _relief(self, frame: MapFrame) -> bytes:
        """Give a JPEG lit from the north-west. Flat ground, and ground with no DEM, is mid-grey."""
        fall = np.full((_HEIGHT, _WIDTH), np.nan)  # of the ground, towards the light
        for path in self.dems:
            try:
                rise_south, rise_east = np.gradient(_heights(path, frame), _pixel_m(frame))
                fall = np.where(np.isnan(fall), (rise_south + rise_east) / 2**0.5, fall)
            except InputError as fault:
                log.warning("the map lacks some relief", problem=str(fault))
        fall = np.nan_to_num(fall)
        steep = np.percentile(np.abs(fall[fall != 0]), 95) if fall.any() else 0
        grey = 128 + 127 * np.tanh(fall / max(steep, _GENTLEST_SLOPE))
        Image.fromarray(grey.astype(np.uint8)).save(jpeg := BytesIO(), "JPEG", quality=70)
        return jpeg.getvalue()

    def _roads(self, frame: MapFrame) -> str:
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100" '
            f'preserveAspectRatio="none"><path fill="none" stroke="{MAP_ROAD}" stroke-width=".25" '
            f'd="{frame.path(self._road_lines, _MOST_ROAD_SEGMENTS)}"/></svg>'
        )

    @cached_property
    def _road_lines(self) -> Lines:
        layers = []
        for path in self.road_layers:
            try:
                layers.append(read_layer_lines(path))
            except InputError as fault:
                log.warning("the map lacks some roads", problem=str(fault))
        return Lines.of(layers)


def _named(*paths: Path | None) -> list[Path]:
    return list(dict.fromkeys(filter(None, paths)))


def _pixel_m(frame: MapFrame) -> float:
    return frame.width_km * 1000 / _WIDTH


def _check_dem(path: Path) -> None:
    require_extra("research", "rasterio")
    from warnd.maps.terrain.raster import read_grid

    read_grid(path)


def _heights(path: Path, frame: MapFrame) -> NDArray[np.float32]:
    """Read a DEM onto the pixels of a frame, in its own unit of height."""
    require_extra("research", "rasterio")
    from rasterio import Affine

    from warnd.maps.terrain import raster
    from warnd.maps.terrain.grid import WGS84, RasterGrid

    west, south, east, north = frame.area
    steps = Affine((east - west) / _WIDTH, 0, west, 0, (south - north) / _HEIGHT, north)
    pixels = RasterGrid(WGS84, steps, _HEIGHT, _WIDTH)
    is_enlarged = raster.read_grid(path).cell_m > _pixel_m(frame)
    return raster.read_layer(path, pixels, "cubic_spline" if is_enlarged else "bilinear")
