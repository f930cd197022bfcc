"""Where water goes. This needs the whole DEM at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from warnd.core.compiled import compiled, inner_loop
from warnd.maps.terrain.grid import Floats, RasterGrid
from warnd.maps.terrain.windows import NEIGHBOURS

STREAM_AREA_M2 = 250_000
OUTLET = -1
_FREEMAN_EXPONENT = 1.1
# The D8 codes of NEIGHBOURS, in their order.
_D8_CODES = (32, 64, 128, 16, 1, 8, 4, 2)


@dataclass(frozen=True)
class Drainage:
    """A DEM with its depressions filled. Cells are numbered row by row, as `ravel` has them."""

    grid: RasterGrid
    filled_m: Floats
    # The cell that steepest descent leads to, crossing flats to their spill point; or OUTLET.
    downstream: NDArray[np.int32]

    @cached_property
    def order(self) -> NDArray[np.int32]:
        """The cells with data, each before every cell that it drains to."""
        return _upstream_first(self.filled_m, self.downstream)

    def accumulate(self, load: Floats, spread: bool = True) -> Floats:
        """Sum `load` over each cell and all that drain through it.

        Flow spreads over every lower neighbour (Freeman, 1991), or else follows `downstream`.
        """
        total = np.where(np.isnan(self.filled_m), np.nan, load).astype(np.float64, copy=False)
        _pass_down(
            total.ravel(), self.filled_m, *self.grid.spacing_m, self.downstream, self.order, spread
        )
        return total

    @cached_property
    def upslope_area_m2(self) -> Floats:
        """The area that drains through each cell, its own included."""
        return self.accumulate(self.grid.cell_area_m2).astype(np.float32)

    def upslope_mean(self, values: Floats) -> Floats:
        """Average `values` over the area that drains through each cell."""
        return self.accumulate(values * self.grid.cell_area_m2) / self.upslope_area_m2

    def streams(self, area_m2: float = STREAM_AREA_M2) -> NDArray[np.bool_]:
        """Mark the cells that drain `area_m2`; on a DEM too small for that, its main channel."""
        drained_m2 = self.accumulate(self.grid.cell_area_m2, spread=False)
        return drained_m2 >= min(area_m2, np.fmax.reduce(drained_m2, axis=None) / 2)

    @cached_property
    def stream_distance_m(self) -> Floats:
        """The straight distance from each cell to the nearest stream."""
        rows, columns = ndimage.distance_transform_edt(
            ~self.streams(), self.grid.middle_spacing_m[::-1], False, True
        )
        east_m, north_m = (side[:, None].astype(np.float32) for side in self.grid.spacing_m)
        down = (rows - np.arange(self.grid.height)[:, None]).astype(np.float32)
        across = (columns - np.arange(self.grid.width)).astype(np.float32)
        return np.where(np.isnan(self.filled_m), np.nan, np.hypot(down * north_m, across * east_m))

    @property
    def height_above_stream_m(self) -> Floats:
        """The drop along the flow path to the first stream, or to the edge of the data."""
        base_m = self.filled_m.flatten()
        _pass_up(base_m, self.streams().ravel(), self.downstream, self.order)
        return self.filled_m - base_m.reshape(self.grid.shape)


def route(elevation_m: Floats, grid: RasterGrid) -> Drainage:
    """Fill depressions (Wang and Liu, 2006), and find where each cell drains.

    Water leaves at the edges and into no-data.
    """
    from pyflwdir.dem import fill_depressions

    # Single-precision heights in double-precision sums make each filled lake exactly level.
    heights_m = elevation_m.astype(np.float32).astype(np.float64)
    filled_m, flood_codes = fill_depressions(heights_m, nodata=np.nan)
    filled_m = filled_m.astype(np.float32)
    downstream = _steepest_descent(filled_m, flood_codes, *grid.spacing_m)
    return Drainage(grid, filled_m, downstream)


@inner_loop
def _gradients_down(
    filled_m: Floats, row: int, column: int, dx: float, dy: float, out: Floats
) -> None:
    """The gradient down to each neighbour; 0 where it is not lower."""
    height, width = filled_m.shape
    for index, (down, right) in enumerate(NEIGHBOURS):
        out[index] = 0
        if 0 <= row + down < height and 0 <= column + right < width:
            drop_m = filled_m[row, column] - filled_m[row + down, column + right]
            if drop_m > 0:
                out[index] = drop_m / np.sqrt((right * dx) ** 2 + (down * dy) ** 2)


@compiled()
def _steepest_descent(
    filled_m: Floats, flood_codes: NDArray, east_m: Floats, north_m: Floats
) -> NDArray[np.int32]:
    height, width = filled_m.shape
    downstream = np.empty(filled_m.size, np.int32)
    gradients = np.empty(8)
    for row in range(height):
        for column in range(width):
            _gradients_down(filled_m, row, column, east_m[row], north_m[row], gradients)
            cell, way, steepest = row * width + column, -1, 0.0
            for index in range(8):
                across_flat = steepest == 0 and flood_codes[row, column] == _D8_CODES[index]
                if gradients[index] > steepest or across_flat:
                    way, steepest = index, gradients[index]
            down, right = NEIGHBOURS[way]
            downstream[cell] = cell + down * width + right if way >= 0 else OUTLET
    return downstream


def _upstream_first(filled_m: Floats, downstream: NDArray[np.int32]) -> NDArray[np.int32]:
    """Highest first; within a flat, along the flow."""
    along_flow = np.empty(downstream.size, np.int32)
    _order_along_flow(downstream, np.zeros(downstream.size, np.int8), along_flow)
    highest_first = np.argsort(-filled_m.ravel()[along_flow], kind="stable")
    return along_flow[highest_first[: np.count_nonzero(~np.isnan(filled_m))]]


@compiled()
def _order_along_flow(downstream: NDArray, inflows: NDArray, order: NDArray) -> None:
    for below in downstream:
        if below != OUTLET:
            inflows[below] += 1
    placed = 0
    for start in range(downstream.size):
        cell = start
        while cell != OUTLET and inflows[cell] == 0:
            order[placed], inflows[cell] = cell, -1
            placed += 1
            cell = downstream[cell]
            if cell != OUTLET:
                inflows[cell] -= 1


@compiled()
def _pass_down(
    total: Floats,
    filled_m: Floats,
    east_m: Floats,
    north_m: Floats,
    downstream: NDArray,
    order: NDArray,
    spread: bool,
) -> None:
    """Add each cell's total to the cells below it, from the top down."""
    width = filled_m.shape[1]
    shares = np.zeros(8)
    for cell in order:
        whole = 0.0
        if spread:
            row = cell // width
            _gradients_down(filled_m, row, cell % width, east_m[row], north_m[row], shares)
            for index in range(8):
                if shares[index] > 0:
                    shares[index] **= _FREEMAN_EXPONENT
                    whole += shares[index]
        if whole > 0:
            for index, (down, right) in enumerate(NEIGHBOURS):
                if shares[index] > 0:
                    total[cell + down * width + right] += total[cell] * shares[index] / whole
        elif downstream[cell] != OUTLET:
            total[downstream[cell]] += total[cell]


@compiled()
def _pass_up(values: Floats, keeps_own: NDArray, downstream: NDArray, order: NDArray) -> None:
    """Give each cell the value of the first cell downstream that `keeps_own`."""
    for cell in order[::-1]:
        if not keeps_own[cell] and downstream[cell] != OUTLET:
            values[cell] = values[downstream[cell]]
