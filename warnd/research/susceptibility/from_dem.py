"""Draw the study's samples from a DEM, an inventory and other layers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import shapely
from rasterio.windows import Window

from warnd.config.inventory import InventoryFile
from warnd.core.errors import InputError
from warnd.core.workers import Workers
from warnd.maps.terrain.factors import Factor, LowPass
from warnd.maps.terrain.layers import layer_factors
from warnd.maps.terrain.mapping import count_lacking
from warnd.maps.terrain.raster import TILE_CELLS
from warnd.maps.terrain.stack import FactorStack
from warnd.maps.terrain.vectors import burn, read_vectors_on
from warnd.research.susceptibility import factor_sets
from warnd.research.susceptibility.samples import (
    MOST_OF_A_KIND,
    SusceptibilitySamples,
    require_enough,
)

AREA_CELLS = 40_000
# With few landslides, more other cells than that steady the fit and its scores.
LEAST_OTHER_CELLS = 2_000
_CELL = np.dtype([("random_key", float), ("row", int), ("column", int), ("landslide", int)])


class _TileSample(NamedTuple):
    slides: np.ndarray
    area: np.ndarray
    rasterised: np.ndarray  # the numbers of the tile's landslides
    mapped: np.ndarray  # and of those among them that have a wanted cell


@dataclass(frozen=True)
class SampledCells:
    """Cells of a DEM drawn at random: some of landslides, and some of the whole area."""

    inventory: InventoryFile
    slides: np.ndarray
    area: np.ndarray
    left_out: int  # landslides with no cell that has an elevation and is inside the mask
    unplaced: int  # and those with no usable position

    @classmethod
    def of(cls, stack: FactorStack, landslides: InventoryFile, seed: int, workers: Workers) -> Self:
        """Draw the cells tile by tile, so that the DEM need not fit in memory.

        Each cell gets a random key, and those with the smallest keys are kept.
        """
        # A feature of many parts, as a GIS's "dissolve" makes, cannot go whole to one block.
        layer = read_vectors_on(landslides, stack.grid)
        shapes = shapely.get_parts(layer.shapes)
        off_grid = ~shapely.intersects(shapes, shapely.box(*stack.grid.bounds))
        rasterised, mapped = np.zeros((2, len(shapes)), bool)
        slides = area = np.empty(0, _CELL)
        draw = partial(_draw, stack, shapes, seed)
        for sample in workers.map(draw, stack.tiles, "Drawing cells"):
            slides = _at_random(np.concatenate([slides, sample.slides]), MOST_OF_A_KIND)
            area = _at_random(np.concatenate([area, sample.area]), AREA_CELLS)
            rasterised[sample.rasterised], mapped[sample.mapped] = True, True
        if not len(area):
            cure = "Check the file, and any --mask."
            raise InputError(stack.grid.name, "it has no elevations in the study area", cure)
        left_out = int(np.sum((off_grid | rasterised) & ~mapped))
        return cls(landslides, slides, area, left_out, layer.unplaced)

    def factors(
        self,
        stack: FactorStack,
        categories: Sequence[str],
        without: Sequence[str],
        low_pass: LowPass,
        workers: Workers,
    ) -> list[Factor]:
        """List every factor to measure: of the terrain, of the user's layers, and filtered."""
        cell_m = stack.grid.cell_m
        layers = layer_factors(stack.sources, categories)
        factors = factor_sets.terrain_factors(cell_m, stack.sources, without) + layers
        for factor in layers:
            if factor.measure == "category":
                codes = _read_cells(replace(stack, factors=[factor]), self.area, workers)
                factors += factor_sets.share_factors(factor.name, codes, cell_m)
        if not factor_sets.columns_for("paper", factors):
            raise InputError("--without", "it leaves too few factors", "Keep slope, at least.")
        return factor_sets.with_filtered(factors, low_pass)

    def samples(self, stack: FactorStack, workers: Workers) -> SusceptibilitySamples:
        """Measure the stack's factors at the cells, and keep those that have them all."""
        cells = np.concatenate([self.slides, self.area])
        rows = _read_cells(stack, cells, workers)
        lacking, complete = count_lacking(stack, rows)
        for name in (name for name, count in lacking.items() if count == len(rows)):
            where = stack.sources[name].path
            raise InputError(where, "it has no value in the study area", "Check that it covers it.")
        is_area = np.arange(len(cells)) >= len(self.slides)
        slides, area = np.flatnonzero(complete & ~is_area), np.flatnonzero(complete & is_area)
        others = area[cells["landslide"][area] < 0][: max(len(slides), LEAST_OTHER_CELLS)]
        used = len(np.unique(cells["landslide"][slides]))
        require_enough(str(self.inventory), used, len(others))

        coordinates = np.column_stack(stack.grid.xy(cells["row"], cells["column"]))
        coordinates[slides] = _centroids(coordinates[slides], cells["landslide"][slides])
        cautions = [
            f"{name} has no value at {count / len(rows):.1%} of the cells, which are left out."
            for name, count in lacking.items()
        ] + self._cautions(stack, coordinates[slides], coordinates[area])
        kept = np.concatenate([slides, others])
        words = {name: source.words for name, source in stack.sources.items() if source.words}
        return SusceptibilitySamples(
            str(self.inventory), stack.factors, rows[kept], (~is_area[kept]).astype(int),
            coordinates[kept], rows[area], coordinates[area], words, cautions,
        )  # fmt: skip

    def _cautions(self, stack: FactorStack, slides: np.ndarray, area: np.ndarray) -> list[str]:
        lines = []
        if self.left_out:
            lines.append(
                f"{self.left_out:,} of the landslides lie outside the area or where the DEM has no "
                "data, and are left out."
            )
        if self.unplaced:
            lines.append(f"Landslides left out, with no usable position: {self.unplaced:,}.")
        hull = shapely.multipoints(slides).convex_hull
        if not stack.mask and (share := shapely.contains_xy(hull, *area.T).mean()) < 0.6:
            lines.append(
                f"The landslides span only {share:.0%} of the DEM. If the rest was not searched, "
                "give the searched area as --mask: otherwise it is taken to be stable."
            )
        return lines


def _at_random(cells: np.ndarray, count: int) -> np.ndarray:
    return cells[np.argsort(cells["random_key"])[:count]]


def _draw(stack: FactorStack, shapes: np.ndarray, seed: int, window: Window) -> _TileSample:
    wanted = stack.wanted(window)
    rows, columns = np.nonzero(wanted)
    cells = np.empty(len(rows), _CELL)
    cells["row"], cells["column"] = rows + window.row_off, columns + window.col_off
    landslide = burn(shapes, stack.grid.window(window))
    cells["landslide"] = landslide[wanted]
    cells["random_key"] = np.random.default_rng([seed, window.row_off, window.col_off]).random(
        len(cells)
    )
    slides = cells[cells["landslide"] >= 0]
    return _TileSample(
        _at_random(slides, MOST_OF_A_KIND),
        _at_random(cells, AREA_CELLS),
        np.unique(landslide[landslide >= 0]),
        np.unique(slides["landslide"]),
    )


def _read_cells(stack: FactorStack, cells: np.ndarray, workers: Workers) -> np.ndarray:
    across = -(-stack.grid.width // TILE_CELLS)
    tile = cells["row"] // TILE_CELLS * across + cells["column"] // TILE_CELLS
    windows, numbers = stack.tiles, np.unique(tile)
    tasks = [(windows[number], cells[tile == number]) for number in numbers]
    rows = np.empty((len(cells), len(stack.factors)), np.float32)
    parts = workers.map(partial(_read_tile, stack), tasks, "Measuring factors")
    for part, number in zip(parts, numbers, strict=True):
        rows[tile == number] = part
    return rows


def _read_tile(stack: FactorStack, task: tuple[Window, np.ndarray]) -> np.ndarray:
    window, cells = task
    return stack.read(window, (cells["row"] - window.row_off, cells["column"] - window.col_off))


def _centroids(coordinates: np.ndarray, landslides: np.ndarray) -> np.ndarray:
    """The mean place of each cell's landslide, so that no landslide is cut by a block's edge."""
    counts = np.bincount(landslides)[landslides]
    return np.column_stack(
        [np.bincount(landslides, axis)[landslides] / counts for axis in coordinates.T]
    )
