"""One day's level in every cell of a susceptibility map, by the daemon's own rules."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from warnd.core.errors import InputError
from warnd.core.levels import Level
from warnd.core.times import day_number
from warnd.core.units import UM_PER_MM
from warnd.core.workers import Workers
from warnd.engine.indicators.susceptibility import verdict_on_map
from warnd.engine.revisions import Revisions, Values
from warnd.engine.rules.pack import Pack
from warnd.engine.rules.scoring import IndicatorValues
from warnd.maps.terrain import styles
from warnd.maps.terrain.grid import RasterGrid
from warnd.maps.terrain.gridded_rain import GriddedRain
from warnd.maps.terrain.raster import TILE_CELLS, Layer, read_layer
from warnd.maps.terrain.susceptibility_map import SusceptibilityMap
from warnd.maps.terrain.writing import raster_writer

_CELL_DAYS_AT_ONCE = 2_000_000


def days_needed(pack: Pack, day: date) -> list[date]:
    """List the days of rain that a pack needs for one day's map, oldest first."""
    if day.year < 1900:
        raise InputError("--date", f"{day} is before 1900", "Check the year.")
    for indicator in pack.inputs_needing("sub-daily rain"):
        cause = f"{indicator.name} needs sub-daily rain, and a map is made from daily rain"
        raise InputError(pack.path, cause, "Choose another pack with --rules.")
    back = max([0, *(indicator.lookback_days for indicator in pack.inputs_needing("daily rain"))])
    return [day - timedelta(ago) for ago in range(back, -1, -1)]


@dataclass(frozen=True)
class HazardMap:
    """A pack, a susceptibility map and one day's rain indicators, ready to give levels."""

    pack: Pack
    ground: SusceptibilityMap
    rain_grid: RasterGrid
    day: date
    indicators: Mapping[str, Values]  # of rain, for each of its cells
    has_gap: np.ndarray
    ari95_mm: float | Path | None

    @classmethod
    def of(
        cls, pack: Pack, ground: SusceptibilityMap, rain: GriddedRain, ari95_mm: float | Path | None
    ) -> "HazardMap":
        """Compute the pack's rain indicators on the last day of `rain`, for each of its cells."""
        depth_mm = rain.depth_mm.reshape(len(rain.days), -1).T
        if np.isnan(depth_mm).all():
            cause = f"there is no rain data over {ground.path.name} for this day or those before"
            cure = " ".join(rain.problems[:3]) or 'Check the date. For gauges, run "warnd ingest".'
            raise InputError(str(rain.days[-1]), cause, cure)
        has_gap = np.isnan(depth_mm.sum(axis=1)) | rain.partial.any(axis=0).ravel()
        indicators = _last_day(pack, depth_mm, rain.days[0])
        return cls(pack, ground, rain.grid, rain.days[-1], indicators, has_gap, ari95_mm)

    def write(self, path: Path, workers: Workers) -> dict[Level, int]:
        """Write the map, and return the number of cells at each level."""
        tiles = self.ground.grid.tiles(TILE_CELLS)
        counts = dict.fromkeys(Level, 0)
        tags = {"date": str(self.day), "rules": self.pack.name, **self.ground.verdict.entries}
        with raster_writer(path, self.ground.grid, styles.HAZARD, tags) as write:
            mapped = workers.map(self.levels, tiles, "Mapping")
            for levels, window in zip(mapped, tiles, strict=True):
                write(np.where(levels == Level.UNKNOWN, np.nan, levels), window)
                counts = {level: n + int(np.sum(levels == level)) for level, n in counts.items()}
        return counts

    def levels(self, window: Window) -> Layer:
        """Give the level of each cell of a tile.

        Missing rain counts as dry towards an alert, but leaves any other cell unknown.
        """
        tile = self.ground.grid.window(window)
        index, classes = self.ground.read(tile)
        mapped = ~np.isnan(index)
        rows, columns, has_rain = self.rain_grid.locate(tile.crs, *tile.xy(*mapped.nonzero()))
        cell = rows * self.rain_grid.width + columns
        given = {"susceptibility": index[mapped].round(6), "susceptibility_class": classes[mapped]}
        # On a map, each cell is a site of its own.
        given |= {"site_index": given["susceptibility"], "site_class": classes[mapped]}
        if isinstance(self.ari95_mm, Path):
            given["ari95"] = _ari95_mm(self.ari95_mm, tile, mapped)
        elif self.ari95_mm:
            given["ari95"] = np.full(len(cell), self.ari95_mm)
        today = Revisions.of(
            np.zeros((len(cell), 1)),
            day_number(self.day),
            {name: values[:, None] for name, values in given.items()},
        )
        indicators = IndicatorValues(self.pack, today)
        indicators.update({name: values[cell] for name, values in self.indicators.items()})
        found = indicators.levels()
        unknown = ~has_rain | (self.has_gap[cell] & (found == Level.NORMAL))
        levels = np.full(tile.shape, np.nan, np.float32)
        levels[mapped] = np.where(unknown, Level.UNKNOWN, found)
        return levels


def _ari95_mm(path: Path, tile: RasterGrid, mapped: np.ndarray) -> Layer:
    """Read `ari95` from a raster. A gap is refused, as the pack would use another climate's."""
    ari95_mm = read_layer(path, tile, "nearest")[mapped]
    for value in ari95_mm[~(ari95_mm > 0)][:1]:
        held = "no value" if np.isnan(value) else f"{value:g}"
        cure = "Give millimetres above 0 over the whole map, or one number."
        raise InputError(path, f"it holds {held} under part of the susceptibility map", cure)
    return ari95_mm


def _last_day(pack: Pack, depth_mm: Layer, first_day: date) -> dict[str, Values]:
    """The pack's rain indicators, from cells x days."""
    cells, days = depth_mm.shape
    found = {indicator.name: np.empty(cells) for indicator in pack.inputs_needing("daily rain")}
    step = _CELL_DAYS_AT_ONCE // days
    for first in range(0, cells, step):
        rain_um = np.rint(np.nan_to_num(depth_mm[first : first + step]).astype(float) * UM_PER_MM)
        indicators = IndicatorValues(pack, Revisions.of(rain_um, day_number(first_day)))
        for name, values in found.items():
            values[first : first + step] = indicators[name][days - 1 :: days]
    return found


def cautions(
    pack: Pack, ground: SusceptibilityMap, rain: GriddedRain, ari95_mm: float | Path | None
) -> list[str]:
    """List the reasons to doubt a day's map."""
    lines = [*rain.problems, *pack.remarks]
    if ground.verdict.rejected:
        lines.append(verdict_on_map(ground.verdict))
    if pack.site_table:
        lines.append("These rules differ by site. The map uses the climate that warns soonest.")
    if "ari95" in pack.inputs and not ari95_mm:
        lines.append("The pack's own line for wet ground is used. Give yours with --ari95.")
    pairs = zip(rain.days, rain.depth_mm, strict=True)
    gaps = sorted({*rain.unfinished, *(day for day, depth in pairs if np.isnan(depth).any())})
    if gaps:
        days = ", ".join(map(str, gaps)) if len(gaps) <= 4 else f"{len(gaps)} days from {gaps[0]}"
        lines.append(
            f"Rain is missing, in part or whole, on {days}. A level may be too low, and cells "
            "that would be normal are left blank."
        )
    if absent := pack.inputs_needing("soil moisture", "earthquakes"):
        names = ", ".join(indicator.name for indicator in absent)
        lines.append(f"A map has no soil moisture or shaking, so it does without {names}.")
    return lines
