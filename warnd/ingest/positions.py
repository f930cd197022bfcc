"""Where the gauges stand, and which of them "nearby" means at each site."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from warnd.config.layers import LayerFormat
from warnd.config.loading import LoadedSettings
from warnd.config.places import MAX_SOURCES, NEARBY
from warnd.core.errors import InputError
from warnd.core.neighbours import FARTHEST_KM, MOST_GAUGES, find_neighbours
from warnd.core.text import folded

Point = tuple[float, float]  # latitude and longitude

_ID_COLUMNS = ("id", "gauge", "gauge id", "station", "station id", "code", "name")


def with_positions(settings: LoadedSettings) -> LoadedSettings:
    """Add the gauges' positions, and put the nearest gauges in the place of each "nearby"."""
    positions, sites, nearby = dict(_positions(settings)), dict(settings.sites), {}
    by_rain = defaultdict(list)
    for site_id, site in sites.items():
        if NEARBY in site.rain and NEARBY not in settings.gauges:
            by_rain[site.rain].append(site_id)
    for rain, site_ids in by_rain.items():
        names, at = [name for name in positions if name not in rain], rain.index(NEARBY)
        points = [(sites[site_id].lat, sites[site_id].lon) for site_id in site_ids]
        most = min(MOST_GAUGES, MAX_SOURCES + 1 - len(rain))
        found = find_neighbours(np.array(points), [positions[name] for name in names], most)
        for site_id, *columns in zip(site_ids, *(rows.tolist() for rows in found), strict=True):
            # Rounded, so that another machine's arithmetic does not look like an edit.
            own = nearby[site_id] = {
                names[gauge]: (round(km, 2), float(f"{weight:.4g}"))
                for gauge, km, weight in zip(*columns, strict=True)
                if weight > 0
            }
            if not own and len(rain) == 1:
                raise InputError(
                    f"{settings.path}, site {site_id}",
                    f"no gauge is within {FARTHEST_KM} km: the nearest, {names[columns[0][0]]}, is "
                    f"{columns[1][0]:,.0f} km away",
                    "Check that lat and lon are not swapped, or add another source to its rain.",
                )
            sources = (*rain[:at], *own, *rain[at + 1 :])
            sites[site_id] = sites[site_id].model_copy(update={"rain": sources})
    return settings.model_copy(update={"positions": positions, "nearby": nearby, "sites": sites})


def _positions(settings: LoadedSettings) -> Iterator[tuple[str, Point]]:
    """Yield each position that is given, by the gauge's name as the sites spell it."""
    named = {source for site in settings.sites.values() for source in site.rain}
    for gauge_id, gauge in settings.gauges.items():
        if gauge.lat is not None and gauge.lon is not None:
            yield gauge_id, (gauge.lat, gauge.lon)
        if gauge.positions:
            spellings = {folded(name): name for name in named if name.startswith(f"{gauge_id}/")}
            points = read_positions(gauge.positions, gauge.gauge_column, settings.layer_format)
            for station, point in points.items():
                name = f"{gauge_id}/{station}"
                yield spellings.get(folded(name), name), point


def read_positions(
    path: Path, gauge_column: str | None = None, form: LayerFormat | None = None
) -> dict[str, Point]:
    """Read a table or a layer of gauges' ids and positions. A row may have none."""
    from warnd.ingest.layers.reader import read_layer
    from warnd.ingest.tables import coordinates

    form, names = form or LayerFormat(), coordinates.SettingNames(crs="layer_crs")
    id_names = (gauge_column, *_ID_COLUMNS) if gauge_column else _ID_COLUMNS
    table, shapes = read_layer(path, form, (*id_names, *coordinates.EXPECTED))
    id_column = table.find(*id_names) or table.require("id")
    found = coordinates.read_degrees(table, form, names)
    coordinates.refuse_unusable(table, found, names)
    points = np.column_stack([found.y, found.x])
    for row, shape in enumerate(shapes):
        if shape:
            points[row] = shape.middle()[::-1]
    given = ~np.isnan(points[:, 0])
    ids = table.texts(id_column)
    table.refuse(id_column, given & (ids == ""), "an id", "Name the gauge as its readings do.")

    first_rows: dict[str, int] = {}
    for row in np.flatnonzero(given).tolist():
        first = first_rows.setdefault(folded(ids[row]), row)
        if (points[first] != points[row]).any():
            cause = f'"{ids[row]}" has another position on line {table.lines[first]}'
            raise InputError(table.where(row), cause, "Keep one row for each gauge.")
    if not first_rows:
        cure = "Give each gauge's id, lat and lon or, for x and y, set layer_crs."
        raise InputError(path, "it gives no position", cure)
    return {ids[row]: tuple(points[row].tolist()) for row in first_rows.values()}
