"""The gauges that speak for each landslide."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from warnd.analysis.landslides import (
    CandidateSite,
    Inventory,
    Landslide,
    inventory_name,
    place_landslides,
)
from warnd.config.fields import suggest
from warnd.config.inventory import InventorySource
from warnd.core.errors import InputError
from warnd.core.geography import distance_km
from warnd.ingest.inventory import read_inventory
from warnd.research.thresholds.gauges import StudyGauge

RADIUS_KM = 16.0
NEAREST_KM = 0.1  # so that a landslide at the gauge has a finite weight


class StudyLandslide(NamedTuple):
    """A landslide, with its distance from each gauge that may have recorded its rain."""

    day: int
    at_s: int  # the end of its day, where its time is not known
    place: Hashable  # the same for landslides that are said to be in the same place
    # The gauges within reach, by their position in the list; None if it cannot be placed.
    distances_km: dict[int, float] | None

    @property
    def gauge(self) -> int | None:
        """The position of the nearest gauge within reach, if there is one."""
        distances_km = self.distances_km or {}
        return min(distances_km, key=distances_km.__getitem__, default=None)


def read_landslides(
    source: InventorySource,
    gauges: Sequence[StudyGauge],
    radius_km: float,
    date_order: str | None = None,
) -> tuple[list[StudyLandslide], list[str]]:
    """Read an inventory whose sites are gauges' names, with remarks on what is left out.

    A lone gauge speaks for any site.
    """
    names, timezone = [gauge.name for gauge in gauges], gauges[0].calendar.timezone

    def refuse(line: int, name: str) -> None:
        if len(gauges) > 1:
            cure = f"Name one of {', '.join(names[:8])}, or leave it blank.{suggest(name, names)}"
            where = f"{inventory_name(source)}, line {line}"
            raise InputError(where, f'no rain record is named "{name}"', cure)

    table = read_inventory(source, timezone=timezone, date_order=date_order)
    sites = [CandidateSite(g.name, g.name, g.calendar, next(iter(g.places), None)) for g in gauges]
    known = Inventory(
        place_landslides(table, sites, timezone, np.inf, refuse), table.attrs["notes"]
    )
    placed, table = at_gauges(known.landslides, gauges, radius_km), table[table["left_out"] == ""]
    # The inventory's own words tell apart the landslides that share a gauge.
    written = table[["site", "lat", "lon"]].fillna(np.inf).itertuples(index=False)
    slides = [slide._replace(place=place) for slide, place in zip(placed, written, strict=True)]
    return slides, known.remarks


def at_gauges(
    landslides: Sequence[Landslide], gauges: Sequence[StudyGauge], radius_km: float
) -> list[StudyLandslide]:
    """Find the gauge of each landslide's site or, by its coordinates, all within `radius_km`."""
    by_site = {site: index for index, gauge in enumerate(gauges) for site in gauge.names}
    located, found = all(gauge.places for gauge in gauges), []
    for listed in landslides:
        site, at_s, point = listed.site, listed.at_s, listed.point
        day = listed.date if at_s is None else listed.day  # a study takes a bare date as written
        distances_km: dict[int, float] | None = None
        if point and located:
            distances_km = _within(radius_km, point, gauges)
        elif site and not point:
            distances_km = {by_site[site]: NEAREST_KM} if site in by_site else {}
        slide = StudyLandslide(day, 0, (site, point), distances_km)
        day_end_s = gauges[slide.gauge or 0].calendar.start_s(day + 1)
        found.append(slide._replace(at_s=day_end_s if at_s is None else at_s))
    return found


def _within(
    radius_km: float, place: tuple[float, float], gauges: Sequence[StudyGauge]
) -> dict[int, float]:
    nearest_km = {}
    for index, gauge in enumerate(gauges):
        lats, lons = np.transpose(gauge.places)
        nearest_km[index] = float(distance_km(place[1], place[0], lons, lats).min())
    return {index: max(km, NEAREST_KM) for index, km in nearest_km.items() if km <= radius_km}
