"""Every site's position and level, in arrays, so that a page is quick even for ten thousand."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import ceil
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.config.fields import read_text
from warnd.config.layers import LayerFormat
from warnd.config.settings import Settings
from warnd.core.errors import InputError
from warnd.core.levels import DataState, Level
from warnd.core.text import searchable
from warnd.ingest.layers.reader import read_layer
from warnd.ingest.layers.shapes import Kind, Shape
from warnd.store import ranking
from warnd.store.database import Store
from warnd.web.map_frame import Lines, Mask

_MOST_WORDS = 10


class SiteStates(NamedTuple):
    """Each site's level and data state, in the order of the index."""

    levels: NDArray[np.int8]
    data: NDArray[np.int8]

    def unseen(self, numbers: Any = slice(None)) -> Mask:
        """Mark the sites that are blind or have no level yet, among all or those numbered."""
        return (self.data[numbers] == int(DataState.BLIND)) | (
            self.levels[numbers] < int(Level.NORMAL)
        )

    def groups_shown(self) -> dict[str, Mask]:
        """Group as `groups` does, but count a site that cannot be judged as blind, never normal."""
        groups, unseen = self.groups(), self.unseen()
        seen = {name: groups[name] & ~unseen for name in ("normal", "ok", "degraded")}
        return groups | seen | {"blind": unseen}

    def groups(self) -> dict[str, Mask]:
        """Mark the sites at each level and in each data state, by its name."""
        by_level = {str(level): self.levels == int(level) for level in Level}
        return by_level | {str(data): self.data == int(data) for data in DataState}


class SiteIndex:
    """The sites' names, positions and zones. A site's *number* is its place in each array."""

    def __init__(self, settings: Settings) -> None:
        sites = settings.sites
        self.ids = list(sites)
        self.numbers = {site_id: number for number, site_id in enumerate(sites)}
        self.names = [site.name or site_id for site_id, site in sites.items()]
        places = sites | settings.zones
        self.shapes = {
            key: _read_lines(drawn)
            for key, one in places.items()
            if (drawn := one.geometry or one.shape)
        }
        points = np.array([(site.lon, site.lat) for site in sites.values()], float)  # or NaN
        for site_id, lines in self.shapes.items():
            if lines and site_id in sites and sites[site_id].lat is None:
                points[self.numbers[site_id]] = _middle_of(lines[0])
        lon, self.lat = points.T.copy()
        self.lon = _side_by_side(lon)
        self.zones = {
            zone_id: np.array([self.numbers[site_id] for site_id in zone.sites])
            for zone_id, zone in settings.zones.items()
        }
        self.site_lines = Lines.of([self.shapes.get(site_id, ()) for site_id in sites])
        self.zone_lines = Lines.of([self.shapes.get(zone_id, ()) for zone_id in self.zones])
        self._settings = settings
        self._states = SiteStates(
            np.full(len(sites), Level.UNKNOWN, np.int8),
            np.full(len(sites), DataState.BLIND, np.int8),
        )
        self._seen: int | None = None
        self._lock = Lock()

    def states(self, store: Store) -> SiteStates:
        """Give every site's level and data state now.

        Every change of either is a decision, so only the decisions since the last call are read.
        """
        newest = ranking.last_decision(store)
        with self._lock:
            if self._seen is None or newest > self._seen:
                levels, data = self._states.levels.copy(), self._states.data.copy()
                for site_id, level, state in ranking.changed_sites(store, self._seen):
                    if (number := self.numbers.get(site_id)) is not None:
                        levels[number], data[number] = level, state
                self._states, self._seen = SiteStates(levels, data), newest
            return self._states

    def point_of(self, site_id: str) -> tuple[float, float] | None:
        """Give a site's longitude, from -180 to 180, and its latitude, if it has them."""
        lon, lat = (float(axis[self.numbers[site_id]]) for axis in (self.lon, self.lat))
        return None if np.isnan(lat) else (round(lon - 360 * (lon > 180), 7), round(lat, 7))

    def in_zone(self, zone_id: str) -> Mask:
        """Mark the sites of a zone."""
        return np.isin(np.arange(len(self.ids)), self.zones[zone_id])

    def encloses(self, place_id: str, points: NDArray[np.float64]) -> Mask:
        """Mark the points within a place's outline. Rows are longitude and ascending latitude."""
        lines = self.shapes.get(place_id, ())
        rings = [line for line in lines if (line[0] == line[-1]).all()]
        return Shape(Kind.Polygon, [rings] if rings else []).holds(points)

    def places_named(self, words: Sequence[str]) -> list[str]:
        """List the sites and zones whose id or name has all of some `search_words`."""
        return [key for key, text in self._searched.items() if all(one in text for one in words)]

    @cached_property
    def _searched(self) -> dict[str, str]:
        name_of, ids = self._settings.name_of, (*self.ids, *self.zones)
        return {key: f"{searchable(key)} {searchable(name_of(key))}" for key in ids}


def search_words(typed: str) -> list[str]:
    """Split what was typed in a search into words, without case, accents or punctuation."""
    return list(filter(None, map(searchable, typed.split())))[:_MOST_WORDS]


def _side_by_side(lon: NDArray[np.float64]) -> NDArray[np.float64]:
    """Let longitudes run on past 180 where sites lie either side of it, as in Fiji."""
    known = lon[~np.isnan(lon)]
    return lon % 360 if len(known) and np.ptp(known % 360) < np.ptp(known) - 1 else lon


_MOST_LINES, _MOST_POINTS = 100, 1_000


def _read_lines(drawn: Path | str) -> list[NDArray[np.float64]]:
    """Read the lines of a layer or of GeoJSON, longest first, as rows of longitude and latitude.

    One that cannot be read gives none.
    """
    try:
        if isinstance(drawn, Path) and drawn.suffix.lower() not in (".geojson", ".json"):
            lines = read_layer_lines(drawn)
        else:
            text = read_text(drawn) if isinstance(drawn, Path) else drawn
            lines = [np.array(line, float)[:, :2] for line in _lines(json.loads(text))]
    except (InputError, ValueError, TypeError, IndexError, RecursionError):
        return []
    in_degrees = [line for line in lines if line.shape[1] == 2 and (abs(line) <= (180, 90)).all()]
    longest = sorted(in_degrees, key=len, reverse=True)[:_MOST_LINES]
    return [np.vstack([line[:: ceil(len(line) / _MOST_POINTS)], line[-1]]) for line in longest]


def read_layer_lines(path: Path) -> list[NDArray[np.float64]]:
    """Read every line and ring of a vector layer, as rows of longitude and latitude."""
    return [run for shape in read_layer(path, LayerFormat()).shapes if shape for run in shape.runs]


def _middle_of(line: NDArray[np.float64]) -> NDArray[np.float64]:
    """Give the centre of a ring, or the middle point of an open line."""
    is_ring = (line[0] == line[-1]).all()
    return (line.min(axis=0) + line.max(axis=0)) / 2 if is_ring else line[(len(line) - 1) // 2]


def _lines(part: Any) -> Iterator[list]:
    if isinstance(part, dict) and part.get("type") in ("Point", "MultiPoint"):
        yield from ([point] for point in np.atleast_2d(part.get("coordinates", [])).tolist())
    elif isinstance(part, dict):
        for key in ("features", "geometry", "geometries", "coordinates"):
            yield from _lines(part.get(key))
    elif isinstance(part, list) and part:
        if isinstance(part[0], list) and part[0] and isinstance(part[0][0], int | float):
            yield part
        else:
            for inner in part:
                yield from _lines(inner)
