"""Give each landslide of an inventory its site and its day."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from warnd.analysis.placeholders import find_placeholders
from warnd.analysis.records import RecordArchive
from warnd.config.fields import suggest
from warnd.config.inventory import InventoryFile, InventorySource
from warnd.core.calendar import Calendar
from warnd.core.errors import InputError
from warnd.core.geography import distance_km
from warnd.core.times import day_number
from warnd.core.units import DAY_S
from warnd.service.sites.watchlist import Watchlist

if TYPE_CHECKING:
    import pandas as pd

NEAREST_SITE_KM = 25.0
NO_DAY = -(2**31)  # of a landslide that is left out for want of a date
_OUTSIDE = "outside the period"
_UNWATCHED = "recorded at a site that is no longer watched"


class Landslide(NamedTuple):
    """One landslide, placed at a site and on one of that site's days."""

    site: str | None  # None if the inventory does not say where
    day: int  # of its site, whose days may begin at 08:00: that of its time, or else of noon
    at_s: int | None  # None if only its date is known
    point: tuple[float, float] | None = None  # latitude and longitude, if they chose its site
    left_out: str = ""  # why it is not scored
    dated: tuple[int, int, int] | None = None  # its date, and that date's first and last instants
    is_entry: bool = False  # an officer recorded it

    @classmethod
    def on(
        cls, date: int, at_s: int | None, timezone: str, site: str | None, calendar: Calendar
    ) -> "Landslide":
        """Put a landslide, which is dated in `timezone`, on a day of its site's `calendar`."""
        first_s, end_s = (Calendar(timezone).start_s(date + days) for days in (0, 1))
        day = calendar.day_at(first_s + DAY_S // 2 if at_s is None else at_s)
        return cls(site, day, at_s, dated=(date, first_s, end_s - 1))

    @property
    def date(self) -> int:
        """Its date as people give it, in days since 1970."""
        return self.dated[0] if self.dated else self.day

    @property
    def span_s(self) -> tuple[int, int]:
        """The first and last instants at which it may have happened."""
        if self.at_s is not None:
            return self.at_s, self.at_s
        return self.dated[1:] if self.dated else (self.day * DAY_S, (self.day + 1) * DAY_S - 1)

    @property
    def is_surely_dated(self) -> bool:
        """Whether an officer, or a time other than midnight, vouches for its date."""
        return self.is_entry or bool(self.dated and self.at_s not in (None, self.dated[1]))


class Inventory(NamedTuple):
    """Every known landslide, those that cannot be scored too."""

    rows: list[Landslide]
    notes: Sequence[str] = ()  # on what its file holds that was not read

    @property
    def landslides(self) -> list[Landslide]:
        """The landslides that can be scored."""
        return [slide for slide in self.rows if not slide.left_out]

    @property
    def left_out(self) -> Counter[str]:
        """How many landslides are left out, by reason."""
        reasons = [slide.left_out for slide in self.rows if slide.left_out]
        return Counter(sorted(reasons, key=lambda reason: reason == _OUTSIDE))

    @property
    def remarks(self) -> list[str]:
        """A sentence for each reason for which landslides are left out, and then the notes."""
        counts = [f"Landslides left out, {why}: {n:,}." for why, n in self.left_out.items()]
        return [*counts, *self.notes]

    def within(self, first_day: int, last_day: int, last_date: int | None = None) -> "Inventory":
        """Leave out the landslides outside these days, bar later ones dated up to `last_date`."""

        def is_outside(slide: Landslide) -> bool:
            is_late = slide.day > last_day and (last_date is None or slide.date > last_date)
            return slide.day < first_day or is_late

        return self.leaving_out(map(is_outside, self.landslides), _OUTSIDE)

    def without_placeholders(self) -> "Inventory":
        """Leave out the landslides whose date, such as 1 January, is too common to be true."""
        inventory = self
        for kind in find_placeholders(self._dates):
            pairs = zip(kind.matches(inventory._dates), inventory.landslides, strict=True)
            doubtful = [matches and not slide.is_surely_dated for matches, slide in pairs]
            why = f"dated {kind.label}, which here seems a placeholder for an unknown day"
            inventory = inventory.leaving_out(doubtful, why)
        return inventory

    def leaving_out(self, which: Iterable[bool], why: str) -> "Inventory":
        """Leave out more landslides. `which` has a value for each of `landslides`."""
        marks = iter(which)
        rows = [
            s._replace(left_out=why) if not s.left_out and next(marks) else s for s in self.rows
        ]
        return self._replace(rows=rows)

    @property
    def _dates(self) -> np.ndarray:
        return np.array([slide.date for slide in self.landslides], "datetime64[D]")


class CandidateSite(NamedTuple):
    """A site or a gauge to which landslides may be given."""

    id: str
    name: str
    calendar: Calendar
    point: tuple[float, float] | None


def inventory_name(source: InventorySource) -> str:
    """Name an inventory for an error message."""
    return str(InventoryFile.of(source))


def read_positions(
    source: "pd.DataFrame | str | Path", gauges: Iterable[str]
) -> dict[str, tuple[float, float]]:
    """Look up these gauges' latitudes and longitudes in a table of gauge, lat and lon."""
    from warnd.ingest.tables.table import (
        degrees,  # brings in pandas
        read_table,  # brings in pandas
    )

    table = read_table(source, name="positions", expect=("gauge", "lat", "lon"))
    names = table.texts(table.require("gauge", "id", "site", "name"))
    rows = zip(names, degrees(table, "lat").tolist(), degrees(table, "lon").tolist(), strict=True)
    points = {name: (lat, lon) for name, lat, lon in rows if not np.isnan(lat + lon)}
    for gauge in gauges:
        if gauge not in points:
            raise InputError(table.name, f'no row gives a lat and lon for "{gauge}"', "Add one.")
    return points


def place_landslides(
    table: "pd.DataFrame",
    sites: Sequence[CandidateSite],
    timezone: str,
    reach_km: float,
    on_unknown_site: Callable[[int, str], None],
) -> list[Landslide]:
    """Give each row of `read_inventory` to the site that it names, or else to the nearest.

    One that lies beyond `reach_km` of every site is left out. `on_unknown_site` is given the line
    and the name of a row that cannot be placed by its name. Unless it raises, that has no site.
    """
    by_name = {site.name.casefold(): site for site in sites}
    by_name |= {site.id.casefold(): site for site in sites}
    by_id = {site.id: site for site in sites}
    located = [site for site in sites if site.point]
    lats, lons = np.reshape([site.point for site in sites if site.point], (-1, 2)).T
    landslides = []
    for row, is_timed, is_dated in zip(
        table.itertuples(), table["time"].notna(), table["date"].notna(), strict=True
    ):
        site, left_out = by_id.get(row.site) or by_name.get(row.site.casefold()), row.left_out
        if not is_dated:
            landslides.append(Landslide(site.id if site else None, NO_DAY, None, left_out=left_out))
            continue
        point = None if site or np.isnan(row.lat) else (row.lat, row.lon)
        if point and located:
            distances_km = distance_km(row.lon, row.lat, lons, lats)
            if distances_km.min() > reach_km:
                left_out = f"more than {reach_km:g} km from any site"
            else:
                site = located[int(distances_km.argmin())]
        elif site is None and row.site:
            on_unknown_site(row.line, row.site)
        day, at_s = day_number(row.date), None
        if is_timed:
            at_s = Calendar(timezone, int(row.time.total_seconds())).start_s(day)
        slide = Landslide.on(
            day, at_s, timezone, site.id if site else None, (site or sites[0]).calendar
        )
        landslides.append(slide._replace(point=point, left_out=left_out))
    return landslides


def known_landslides(
    source: "InventorySource | None",
    watchlist: Watchlist,
    archive: RecordArchive,
    reach_km: float = NEAREST_SITE_KM,
) -> Inventory:
    """List an inventory's landslides, and then those that officers have recorded.

    One that is in both counts once.
    """
    listed, notes = Inventory([]) if source is None else _read(source, watchlist, archive, reach_km)
    timezone, entered = watchlist.settings.timezone, []
    for action in archive.recorded_landslides:
        dated, at_s = day_number(date.fromisoformat(action.detail["date"])), action.detail["at_s"]
        if action.subject not in watchlist.sites:
            entered.append(Landslide(action.subject, dated, at_s, left_out=_UNWATCHED))
            continue
        here = (s for s in listed if s.site in (action.subject, None) and not s.left_out)
        twins = [s for s in here if s.date == dated]
        if twins:
            twin = min(twins, key=lambda slide: (slide.site is None, slide.at_s != at_s))
            listed.remove(twin)
            at_s = twin.at_s if at_s is None else at_s
        calendar = watchlist.sites[action.subject].calendar
        slide = Landslide.on(dated, at_s, timezone, action.subject, calendar)
        entered.append(slide._replace(is_entry=True))
    return Inventory(listed + entered, notes)


def _read(
    source: InventorySource, watchlist: Watchlist, archive: RecordArchive, reach_km: float
) -> Inventory:
    from warnd.ingest.inventory import read_inventory  # brings in pandas

    def refuse(line: int, name: str) -> None:
        if archive.sites_are_named:
            cure = suggest(name, watchlist.sites).strip() or "Name a site, or give lat and lon."
            where = f"{inventory_name(source)}, line {line}"
            raise InputError(where, f'there is no site "{name}"', cure)

    timezone = watchlist.settings.timezone
    sites = [CandidateSite(s.id, s.name, s.calendar, s.point) for s in watchlist.sites.values()]
    table = read_inventory(source, timezone=timezone)
    return Inventory(
        place_landslides(table, sites, timezone, reach_km, refuse), table.attrs["notes"]
    )
