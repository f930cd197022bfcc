"""The ground that may fail: its outline, as given, and its measures, from the DEM."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.maps.runout.assets import names_of, texts_of
from warnd.maps.runout.ground import LocalDem, LocalFrame
from warnd.maps.terrain.dem import Dem
from warnd.maps.terrain.grid import WGS84, reproject_points
from warnd.maps.terrain.vectors import Vectors, read_as_written, reprojected

MOST_SOURCES = 2_000
LARGEST_AREA_M2 = 25e6
GENTLEST_SLOPE_DEG = 1.0
_SAMPLES_ACROSS = 25


class MapCell(NamedTuple):
    """What a susceptibility map says of a source that was picked from it."""

    ground: str  # as in "where the map gives high susceptibility"
    square_m: float  # the side of the square that the source stands for


@dataclass(frozen=True)
class DebrisSource:
    """An area of ground that may fail."""

    name: str
    where: str  # its name in errors
    frame: LocalFrame
    outline: shapely.Geometry  # in the frame's metres
    area_m2: float
    volume_m3: float  # NaN if nobody has said
    mapped: MapCell | None = None

    @property
    def origin(self) -> str:
        """Say how it was chosen, if it was taken from a map."""
        if not self.mapped:
            return ""
        origin = N_("That is for a slide of %(n)s m² at %(point)s.")
        return origin % {"n": f"{self.area_m2:,.0f}", "point": f"{self.name}, {self.mapped.ground}"}


class Scar(NamedTuple):
    """A source's shape on the DEM. Its crown and centre are in the frame's metres."""

    slope_deg: float
    crown: np.ndarray
    centre: np.ndarray
    length_m: float
    width_m: float


def source_at(
    dem: Dem, lat: float, lon: float, area_m2: float, volume_m3: float | None
) -> DebrisSource:
    """Make a round source of this area, at a latitude and longitude."""
    point = shapely.Point(*reproject_points(WGS84, dem.grid.crs, lon, lat))
    place = f"{lat:.5f}, {lon:.5f}"
    return _source(dem, place, f"the source at {place}", point, area_m2, volume_m3 or math.nan)


def source_on_map(
    dem: Dem, point: shapely.Point, area_m2: float, volume_m3: float, mapped: MapCell
) -> DebrisSource:
    """Make a round source at a point of the DEM that was picked from a susceptibility map."""
    lon, lat = reproject_points(dem.grid.crs, WGS84, point.x, point.y)
    return replace(source_at(dem, float(lat), float(lon), area_m2, volume_m3), mapped=mapped)


def read_shapes(
    dem: Dem, path: Path, noun: str
) -> tuple[Vectors, list[tuple[str, shapely.Geometry | InputError]]]:
    """Read a layer, and give each feature's name with its shape on the DEM or else its fault."""
    shapes, fields, crs = read_as_written(path, dem.grid.crs)
    if len(shapes) > MOST_SOURCES:
        cause = f"it has {len(shapes):,} {noun}s, and the limit is {MOST_SOURCES:,}"
        raise InputError(path, cause, "Split the file.")

    def placed(name: str, shape: shapely.Geometry | None) -> shapely.Geometry | InputError:
        if shape is None or shape.is_empty:
            return InputError(f"{path}, {name}", "it has no shape", "Draw it, or delete it.")
        try:
            return reprojected(np.array([shape]), crs, dem.grid.crs, f"{path}, {name}")[0]
        except InputError as fault:
            return fault

    layer = Vectors(path, shapes, fields)
    names = [name or f"{noun} {number}" for number, name in enumerate(names_of(layer), 1)]
    return layer, [(name, placed(name, shape)) for name, shape in zip(names, shapes, strict=True)]


def read_sources(
    dem: Dem, path: Path, area_m2: float | None, volume_m3: float | None
) -> Iterator[DebrisSource | InputError]:
    """Read each feature as a source, or else as its fault, so that the others still count.

    A feature's own A_m2 and V_m3 come before those given here. An outline has its own area.
    """
    layer, features = read_shapes(dem, path, "source")
    areas, volumes = texts_of(layer, "a_m2", "area_m2"), texts_of(layer, "v_m3", "volume_m3")
    for (name, shape), area, volume in zip(features, areas, volumes, strict=True):
        where = f"{path}, {name}"
        try:
            if isinstance(shape, InputError):
                raise shape
            sizes = (
                _amount(area or area_m2, "area", where),
                _amount(volume or volume_m3, "volume", where),
            )
            yield _source(dem, name, where, shape, *sizes)
        except InputError as fault:
            yield fault


def _amount(given: str | float | None, measure: str, where: str) -> float:
    try:
        amount = float(given or "nan")
    except ValueError:
        amount = 0
    if amount <= 0 or amount == math.inf:
        cause = f"its {measure} is not a number above zero"
        raise InputError(where, cause, "Mend it, or leave it blank.")
    return amount


def _source(
    dem: Dem, name: str, where: str, shape: shapely.Geometry, area_m2: float, volume_m3: float
) -> DebrisSource:
    if not (shape.area or isinstance(shape, shapely.Point)):
        raise InputError(where, "it is neither a polygon nor a point", "Draw the source's outline.")
    if not shapely.box(*dem.grid.bounds).contains(shape):
        cure = "Check its coordinates (latitude comes first), or use a DEM that covers it."
        raise InputError(where, f"it is not wholly on {dem.path}", cure)
    frame = LocalFrame.at(dem.grid, shape.centroid)
    outline = shapely.transform(shape, frame.from_grid)
    if outline.area:
        area_m2 = outline.area
    elif math.isnan(area_m2):
        raise InputError(where, "it is a point with no area", "Give its area in m², as A_m2.")
    else:
        outline = outline.buffer(math.sqrt(area_m2 / math.pi))
    if not 1 <= area_m2 <= LARGEST_AREA_M2:
        cause = f"its area is {area_m2:,.1f} m², and the limits are 1 and {LARGEST_AREA_M2:,.0f}"
        raise InputError(where, cause, "Outline only the ground that may fail.")
    return DebrisSource(name, where, frame, outline, area_m2, volume_m3)


def measure(source: DebrisSource, ground: LocalDem) -> Scar:
    """Measure a source: its length along the mean fall line from the crown, and its width."""
    centre = shapely.get_coordinates(_centre(source.outline))[0]
    gradients = ground.gradient(np.vstack([centre, _points_within(source.outline)]))
    if np.isnan(gradients).any():
        raise InputError(source.where, "the DEM has a gap or its edge there", "Use a fuller DEM.")
    rise = gradients.mean(axis=0)
    if np.hypot(*rise) < math.tan(math.radians(GENTLEST_SLOPE_DEG)):
        cure = "Check its place: outline the slope that may fail, not the road or a hilltop."
        raise InputError(source.where, "on the DEM it slopes in no direction", cure)
    uphill = rise / np.hypot(*rise)
    corners = shapely.get_coordinates(source.outline) - centre
    along, across = corners @ uphill, corners @ [uphill[1], -uphill[0]]
    # The corridors of neighbouring squares should leave no gap between them.
    least_width_m = 2 * source.mapped.square_m if source.mapped else 0
    return Scar(
        slope_deg=float(np.degrees(np.arctan(np.hypot(*gradients.T))).mean()),
        crown=centre + along.max() * uphill,
        centre=centre,
        length_m=float(np.ptp(along)),
        width_m=max(float(2 * np.abs(across).max()), least_width_m),
    )


def _centre(outline: shapely.Geometry) -> shapely.Point:
    return outline.centroid if outline.contains(outline.centroid) else outline.point_on_surface()


def _points_within(outline: shapely.Geometry) -> np.ndarray:
    west, south, east, north = outline.bounds
    shares = (np.arange(_SAMPLES_ACROSS) + 0.5) / _SAMPLES_ACROSS
    x, y = np.meshgrid(west + shares * (east - west), south + shares * (north - south))
    inside = shapely.contains_xy(outline, x, y)
    return np.column_stack([x[inside], y[inside]])
