"""Areas from DEMs, with their attributes measured."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
import structlog

from warnd.config.inventory import InventoryFile
from warnd.core.errors import InputError
from warnd.maps.terrain.attributes import attribute, require_attribute
from warnd.maps.terrain.dem import Dem
from warnd.maps.terrain.grid import RasterGrid
from warnd.maps.terrain.layers import open_mask
from warnd.maps.terrain.vectors import burn, read_vectors_on
from warnd.research.transfer.area import AreaAttributes, Points, StudyArea, sample_positions
from warnd.research.transfer.strategies import TransferDesign

log = structlog.get_logger()


def dem_area(
    name: str,
    dem: Dem,
    landslides: InventoryFile | None,
    mask_file: Path | None,
    rocks: frozenset[str] | None,
    columns: Sequence[str],
    design: TransferDesign,
) -> StudyArea:
    """Measure a DEM's attributes, and sample its cells with the features in `columns`."""
    for column in columns:
        require_attribute(column, dem.path)
    surface, grid = dem.surface(), dem.grid
    layers = {column: attribute(surface, column).ravel() for column in columns}
    slope_deg, elevation_m = surface.slope_deg.ravel(), surface.elevation_m.ravel()
    usable = np.all([np.isfinite(layer) for layer in (slope_deg, *layers.values())], axis=0)
    if mask := open_mask(mask_file, grid):
        usable &= mask.covers(grid).ravel()
    cells = np.flatnonzero(usable)
    if not cells.size or not np.ptp(slope_deg[cells]):
        cure = "Check the DEM, its mask and the cell size."
        raise InputError(dem.path, f"it has no varied ground for {name}", cure)

    def points(chosen: np.ndarray) -> Points:
        values = pd.DataFrame({column: layer[chosen] for column, layer in layers.items()}, chosen)
        return Points(values, np.column_stack(grid.xy(*np.divmod(chosen, grid.width))))

    attributes = AreaAttributes(
        mean_slope_deg=float(slope_deg[cells].mean()),
        slope_sd_deg=float(slope_deg[cells].std()),
        relief_m=float(np.ptp(elevation_m[cells])),
        cell_m=grid.cell_m,
        rocks=rocks,
    )
    slides = others = cells[:0]
    seed = design.seed
    if landslides:
        slid = _slid(landslides, grid, design.as_published)[cells]
        slides, others = (
            each[sample_positions(len(each), seed + 1)] for each in (cells[slid], cells[~slid])
        )
    labelled = np.concatenate([slides, others])
    ground = points(cells[sample_positions(len(cells), seed)])
    return StudyArea(
        name, attributes, ground, points(labelled), np.arange(len(labelled)) < len(slides)
    )


def _slid(inventory: InventoryFile, grid: RasterGrid, as_published: bool) -> np.ndarray:
    layer = read_vectors_on(inventory, grid)
    if layer.unplaced:
        log.warning(
            "landslides left out, with no position", file=str(inventory), count=layer.unplaced
        )
    shapes = layer.shapes
    if as_published:
        areas = shapely.area(shapes)
        shapes = shapes[(areas == 0) | (areas >= abs(grid.transform.determinant))]
    return burn(shapes, grid).ravel() >= 0
