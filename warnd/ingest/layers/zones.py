"""The zones that the polygons of `zones_file`, or the sites' `zone` column, make."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from warnd.config.settings import Settings
from warnd.core.errors import InputError
from warnd.core.text import folded
from warnd.ingest.layers.reader import read_layer
from warnd.ingest.layers.rows import Row, as_id, read_rows
from warnd.ingest.layers.shapes import Kind, Points, Shape, distances_m, points_at

_PROBE_EVERY_M, _FEWEST_PROBES = 100, 5  # the points of a road that are looked for in each zone


def make_zones(settings: Settings, sites: list[Row]) -> list[tuple[str, dict[str, Any]]]:
    """Give each zone's place in its file, and its keys, with `sites`, which may be empty."""
    zones = _read_zones(settings.zones_file, settings) if settings.zones_file else {}
    tables = [Row("", {"id": key} | dict(site), None) for key, site in settings.sites.items()]
    members = dict(_select(zones, tables + sites))
    spellings = {folded(key): key for key in settings.zones}
    spellings |= {folded(as_id(zone.keys.get("name", key))): key for key, zone in zones.items()}
    spellings |= {folded(key): key for key in zones}
    for site in sites:
        for name in site.keys.get("zone", ()):
            key = spellings.setdefault(folded(as_id(name)), as_id(name))
            zones.setdefault(key, Row(site.where, {"id": key}, None))
            members.setdefault(key, []).append(site.keys["id"])
    return [
        (
            where,
            keys
            | {"sites": list(dict.fromkeys(members.get(key, ())))}
            | ({"shape": shape.as_geojson()} if shape else {}),
        )
        for key, (where, keys, shape) in zones.items()
    ]


def _read_zones(path: Path, settings: Settings) -> dict[str, Row]:
    """Read the zones by id. Rows that share one, such as a district's islands, are one zone."""
    columns = dict(settings.zone_columns)
    layer = read_layer(path, settings.layer_format, [name or key for key, name in columns.items()])
    if columns["id"] is None:
        columns["id"] = layer.table.find("id", "zone")
    zones: dict[str, Row] = {}
    for row in read_rows(layer, columns, "zone_columns"):
        if row.shape and row.shape.kind != Kind.Polygon:
            cure = "Draw it as one, or give the sites a zone column."
            raise InputError(row.where, "a zone is not a polygon", cure)
        zones[row.keys["id"]] = _merged(zones.get(row.keys["id"]), row)
    if not zones:
        raise InputError(path, "there are no zones", "Export it again, or remove zones_file.")
    return zones


def _merged(first: Row | None, second: Row) -> Row:
    if first is None:
        return second
    keys = second.keys | first.keys
    if "notify" in keys:
        both = first.keys.get("notify", []) + second.keys.get("notify", [])
        keys["notify"] = list(dict.fromkeys(both))
    parts = [part for row in (first, second) if row.shape for part in row.shape.parts]
    return Row(first.where, keys, Shape(Kind.Polygon, parts) if parts else None)


def _select(zones: dict[str, Row], sites: list[Row]) -> Iterator[tuple[str, list[str]]]:
    """Yield the sites in each polygon. A road that crosses a border is in both zones."""
    polygons = {key: zone.shape for key, zone in zones.items() if zone.shape}
    sites = [site for site in sites if None not in (site.keys.get("lat"), site.keys.get("lon"))]
    if not (polygons and sites):
        return
    probes = list(map(_probes, sites))
    points, owners = np.vstack(probes), np.repeat(range(len(sites)), list(map(len, probes)))
    order = np.argsort(points[:, 1])
    points, owners = points[order], owners[order]
    for key, polygon in polygons.items():
        yield key, [sites[n].keys["id"] for n in np.unique(owners[polygon.holds(points)])]


def _probes(site: Row) -> Points:
    if not (site.shape and site.shape.kind == Kind.LineString):
        return np.array([[site.keys["lon"], site.keys["lat"]]])
    probes = []
    for line in site.shape.runs:
        along_m = distances_m(line)
        count = max(round(along_m[-1] / _PROBE_EVERY_M), _FEWEST_PROBES)
        probes.append(points_at(line, along_m, (np.arange(count) + 0.5) / count * along_m[-1]))
    return np.vstack(probes)
