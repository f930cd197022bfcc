"""The sites that a request asks for: one page of the table, and all of them on the map."""

from collections.abc import Iterator
from itertools import islice
from math import ceil
from typing import NamedTuple

import numpy as np
from flask import abort, request

from warnd.alerts.report import PlaceReport, Reason
from warnd.core.languages import _
from warnd.core.levels import Level
from warnd.store import ranking
from warnd.web.context import console, report_on, request_store
from warnd.web.map_frame import MapArea, Mask
from warnd.web.signs import site_states
from warnd.web.site_index import search_words
from warnd.web.site_map import SiteMap, draw_map

ROWS = 25


class SiteListing(NamedTuple):
    """One page of the table of sites, with the counts above it and the map beside it."""

    counts: dict[str, int]  # by level and by state of data, before any choice
    total: int
    chosen: int
    page: int
    pages: int
    rows: list[PlaceReport]
    map: SiteMap | None
    zones_found: list[tuple[str, Level]]


def list_sites(zone_id: str | None = None) -> SiteListing:
    """List the sites, of one zone or of all, that match the request's filters."""
    index, states = console.index, site_states()
    among = index.in_zone(zone_id) if zone_id else np.ones(len(index.ids), bool)
    groups = states.groups_shown()
    chosen = among & groups.get(request.args.get("only", ""), True)
    found, zone_ids = _search(among)
    chosen &= found
    if is_zoomed := bool(request.args.get("area")):
        chosen &= requested_area().holds(index.lon, index.lat)

    count = int(np.count_nonzero(chosen))
    pages = max(ceil(count / ROWS), 1)
    page = min(page_number(), pages)
    ids = islice(_worst_first(chosen), (page - 1) * ROWS, min(page * ROWS, count))
    return SiteListing(
        {name: int(np.count_nonzero(group & among)) for name, group in groups.items()},
        int(np.count_nonzero(among)),
        count,
        page,
        pages,
        [report_on(site_id) for site_id in ids],
        draw_map(chosen, whole=not is_zoomed),
        [zone for zone in ranking.worst_first(request_store(), zones=True) if zone[0] in zone_ids]
        if zone_ids
        else [],
    )


def _search(among: Mask) -> tuple[Mask, set[str]]:
    """Find the sites and zones that are searched for. If it finds only zones, take their sites."""
    index, words = console.index, search_words(request.args.get("q", ""))
    if not words:
        return among, set()
    named, found = index.places_named(words), np.zeros_like(among)
    found[[index.numbers[place] for place in named if place in index.numbers]] = True
    zones = {place for place in named if place in index.zones and among[index.zones[place]].any()}
    if not (found & among).any():
        for zone_id in zones:
            found[index.zones[zone_id]] = True
    return found, zones


def sites_in(group: Mask, most: int) -> list[PlaceReport]:
    """Give the reports of the worst sites in a group."""
    count = min(most, int(np.count_nonzero(group)))
    return [report_on(site_id) for site_id in islice(_worst_first(group), count)]


def furthest_past(reasons: list[Reason]) -> Reason | None:
    """Find the threshold that is most exceeded, which is the one by which a site is ranked."""
    ratios = [
        (reason.value / reason.threshold, reason)
        for reason in reasons
        if reason.sign.startswith(">") and reason.value and reason.threshold
    ]
    return max(ratios, key=lambda pair: pair[0])[1] if ratios else None


def page_number() -> int:
    """Read which page of a long list is asked for, counting from 1."""
    return min(max(request.args.get("page", 1, type=int), 1), 10**6)


def _worst_first(chosen: Mask) -> Iterator[str]:
    index, left = console.index, chosen.copy()
    for site_id, _level in ranking.worst_first(request_store()):
        number = index.numbers.get(site_id)
        if number is not None and left[number]:
            left[number] = False
            yield site_id
    yield from (index.ids[number] for number in np.flatnonzero(left))  # those yet to be scored


def requested_area() -> MapArea:
    """Read which area of the map is asked for."""
    area = MapArea.parse(request.args.get("area", ""))
    return area or abort(400, _("An area is four numbers: west, south, east and north."))
