"""The rain for a day's hazard map, from one of the sources that the settings name."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from warnd.analysis.records import final_days
from warnd.config.loading import LoadedSettings
from warnd.config.places import NEARBY
from warnd.core.errors import InputError
from warnd.core.times import day_number, wall_clock
from warnd.core.units import UM_PER_MM
from warnd.engine.series.record import SeriesNeeds, SiteRecord
from warnd.maps.terrain import gridded_rain
from warnd.maps.terrain.grid import RasterGrid
from warnd.maps.terrain.gridded_rain import GriddedRain
from warnd.service.feeds.pulling import pull
from warnd.service.feeds.registry import gauge_files
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.watchlist import RainSource, Watchlist, build_watchlist
from warnd.store.database import FILE_NAME, Store


def mappable_sources(settings: LoadedSettings) -> list[str]:
    """List the sources that give rain over an area, with the one that most sites prefer first."""
    names = [*["imerg"] * bool(settings.feeds.imerg), *settings.grids]
    names += [NEARBY] * bool(settings.positions)
    kinds = {name: name for name in names} | dict.fromkeys(settings.positions, NEARBY)
    sites = settings.sites.values()
    preferred = Counter(next(filter(None, map(kinds.get, site.rain)), "") for site in sites)
    return sorted(names, key=lambda name: -preferred[name])


def read_source_rain(
    settings: LoadedSettings, name: str | None, area: RasterGrid, days: Sequence[date]
) -> GriddedRain:
    """Read the rain of some days over an area: from a named source, or else the preferred one."""
    names = mappable_sources(settings)
    if not names:
        cause = "it has no grid, no gauge with a position, and the IMERG feed is off"
        raise InputError(settings.path, cause, "Give --rain FILES, or add one of those.")
    if (name := name or names[0]) not in names:
        cure = f"Give files that exist, or one of {', '.join(names)}."
        raise InputError("--rain", f'"{name}" is not a source of rain over an area', cure)
    if name in settings.grids:
        return gridded_rain.read_grid_rain(settings.grids[name], area, days)
    if name == NEARBY:
        return _read_gauges(build_watchlist(settings), area, days)
    assert settings.feeds.imerg
    return gridded_rain.read_imerg_rain(settings.feeds.imerg, settings.network, area, days)


def _read_gauges(watchlist: Watchlist, area: RasterGrid, days: Sequence[date]) -> GriddedRain:
    """Add up each gauge by the days of the first site that uses one, and interpolate."""
    positions, sites = watchlist.settings.positions, list(watchlist.sites.values())
    site = next((site for site in sites if site.settings.rain[0] in positions), sites[0])
    first_day, last_day = day_number(days[0]), day_number(days[-1])
    depth_mm, observed = np.zeros((2, len(days), len(positions)))
    with _gauge_store(watchlist) as store:
        records = SiteRecords(store, watchlist)
        for column, name in enumerate(positions):
            source = records.source(RainSource(name, name, "", True, 0, None), site, first_day)
            record = SiteRecord(site.calendar, [source])
            found = final_days(record, first_day, last_day, SeriesNeeds())
            depth_mm[:, column] = found.revisions.rain_um / UM_PER_MM
            observed[:, column] = found.observed
    return gridded_rain.interpolate_gauges(list(positions.values()), depth_mm, observed, area, days)


@contextmanager
def _gauge_store(watchlist: Watchlist) -> Iterator[Store]:
    """The service's database, with the officers' corrections; until there is one, the files."""
    if (watchlist.settings.state_dir / FILE_NAME).exists():
        with Store(watchlist.settings.state_dir, read_only=True) as store:
            yield store
        return
    with TemporaryDirectory() as folder, Store(Path(folder), durable=False) as store:
        pull(store, gauge_files(watchlist), wall_clock, live=False)
        yield store
