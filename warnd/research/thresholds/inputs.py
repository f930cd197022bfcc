"""What the study learns from: gauge files, a table, or the service's own rain and landslides."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from warnd.analysis.landslides import known_landslides, read_positions
from warnd.analysis.records import PastRecords, open_archive
from warnd.config.fields import validate
from warnd.config.gauge_format import GaugeFormat
from warnd.config.inventory import InventorySource
from warnd.core.calendar import Calendar
from warnd.core.errors import InputError
from warnd.core.readings import Readings, ends_s
from warnd.core.units import DAY_S
from warnd.engine.series.record import SiteRecord, SourceRecord
from warnd.ingest.gauges.frames import readings_from_frame, timezone_of
from warnd.ingest.gauges.reader import read_gauge_file
from warnd.ingest.settings import load_settings
from warnd.research.thresholds.gauges import StudyGauge, gauge_of
from warnd.research.thresholds.landslides import StudyLandslide, at_gauges
from warnd.service.sites.watchlist import RainSource, WatchedSite, build_watchlist


def from_files(paths: Sequence[Path], form: GaugeFormat) -> tuple[list[StudyGauge], list[str]]:
    """Read the gauges, named by their column or else their file, with the reader's remarks."""
    calendar = Calendar(form.timezone or "UTC", form.day_offset_s)
    parts: dict[str, list[Readings]] = {}
    notes = []
    for path in paths:
        table = read_gauge_file(path, form)
        notes += table.notes
        for name, readings in table.readings.items():
            parts.setdefault(name or Path(path.name.removesuffix(".gz")).stem, []).append(readings)
    readings_by_gauge = {name: np.concatenate(readings) for name, readings in parts.items()}
    return _from_readings(readings_by_gauge, calendar, paths[0]), notes


def from_frame(rain: pd.DataFrame, settings: Mapping[str, Any]) -> list[StudyGauge]:
    """Make the gauges of a table of rain, which `settings` describe as a gauge's keys would."""
    form = validate(GaugeFormat, settings, "rain")
    readings = readings_from_frame(rain, **settings)
    calendar = Calendar(form.timezone or timezone_of(rain), form.day_offset_s)
    return _from_readings({name or "site": own for name, own in readings.items()}, calendar, "rain")


def _from_readings(
    readings_by_gauge: Mapping[str, Readings], calendar: Calendar, where: str | Path
) -> list[StudyGauge]:
    def gauge(name: str, readings: Readings) -> StudyGauge | None:
        step_s = int(np.median(readings["length_s"])) if len(readings) else DAY_S
        source = SourceRecord(name, readings, ends_s(readings), step_s, 0, DAY_S)
        return gauge_of([name], SiteRecord(calendar, [source]))

    gauges = starmap(gauge, readings_by_gauge.items())
    return _some(gauges, where, "See what is read with `warnd read`.")


def from_store(
    config: Path | None, inventory: InventorySource, radius_km: float
) -> tuple[list[StudyGauge], list[StudyLandslide], list[str]]:
    """Load the sites' rain, and place the listed and the recorded landslides, with remarks."""
    settings = load_settings(config)
    with open_archive(settings) as archive:
        records = archive.records(build_watchlist(settings))
        cure = "Run `warnd ingest`, or name a file with --rain."
        gauges = _some(_stored_gauges(records), settings.state_dir, cure)
        known = known_landslides(inventory, records.watchlist, archive, reach_km=np.inf)
    return gauges, at_gauges(known.landslides, gauges, radius_km), known.remarks


def _stored_gauges(records: PastRecords) -> Iterator[StudyGauge | None]:
    """A gauge for each list of sources, with the fallbacks that its sites would use live."""
    sharing: dict[tuple[RainSource, ...], list[WatchedSite]] = {}
    for site in records.watchlist.sites.values():
        sharing.setdefault(site.sources, []).append(site)
    for sites in sharing.values():
        if extent_s := records.extent_s(sites[0]):
            record = records.record(sites[0], *map(sites[0].calendar.day_at, extent_s))
            places = [site.point for site in sites if site.point]
            yield gauge_of([site.id for site in sites], record, places)


def located(
    gauges: list[StudyGauge], positions: pd.DataFrame | str | Path | None
) -> list[StudyGauge]:
    """Give the gauges their places from a table of gauge, lat and lon, if there is one."""
    if positions is None:
        return gauges
    points = read_positions(positions, [gauge.name for gauge in gauges])
    return [gauge._replace(places=(points[gauge.name],)) for gauge in gauges]


def _some(gauges: Iterable[StudyGauge | None], where: str | Path, cure: str) -> list[StudyGauge]:
    if found := [gauge for gauge in gauges if gauge]:
        return found
    raise InputError(where, "there are no rain readings", cure)
