"""Findings as one GeoJSON layer, whose features are told apart by `kind`."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import shapely
from shapely.ops import substring

from warnd.charts.colours import REACH_COLOURS
from warnd.core.numbers import plain
from warnd.maps.runout.result import CAVEAT, SWISS_LABEL
from warnd.maps.runout.survey import ReachFinding

_DECIMALS = 7  # of a degree: about a centimetre


def write_geojson(path: Path, findings: Sequence[ReachFinding]) -> None:
    """Write each source with its path, its corridors and what lies in them."""
    features = [
        _feature(finding, kind, shape, properties)
        for finding in findings
        for kind, shape, properties in _parts(finding)
    ]
    layer = {"type": "FeatureCollection", "name": "reach", "features": features}
    path.write_text(json.dumps(plain(layer), ensure_ascii=False), encoding="utf-8")


def summary(finding: ReachFinding) -> dict[str, Any]:
    """Give a finding as one row of a table."""
    source, reach = finding.source, finding.reach
    return {
        "source": source.name,
        **reach.distances._asdict(),
        "method": reach.method,
        "A_m2": source.area_m2,
        "V_m3": source.volume_m3,
        "slope_deg": finding.scar.slope_deg,
        "leaves_dem": reach.leaves_dem_m is not None,
        "steep_for_m": reach.steep_for_m,
        "further_m": reach.further_m,
        **reach.verdict.entries,
        "extrapolated": reach.extrapolated,
        "summary": reach.line,
        "cautions": " ".join([*reach.cautions, CAVEAT]),
        "origin": reach.origin,
    }


def _parts(finding: ReachFinding) -> Iterator[tuple[str, shapely.Geometry, dict[str, Any]]]:
    distances = finding.reach.distances
    for kind, corridor in finding.corridors().items():
        yield kind, corridor, {"distance_m": finding.reach.lengths_m[kind]}
    yield "source", finding.source.outline, {}
    yield "path", substring(finding.track.line, 0, finding.reach.longest_m), summary(finding)
    for asset, part in finding.hits:
        within = {"within_median": asset.distance_m <= distances.median_m}
        yield asset.kind, part, {"name": asset.name, "distance_m": asset.distance_m} | within


def _feature(
    finding: ReachFinding, kind: str, shape: shapely.Geometry, properties: dict[str, Any]
) -> dict[str, Any]:
    in_degrees = shapely.orient_polygons(finding.source.frame.to_degrees(shape))
    rounded = shapely.transform(in_degrees, lambda points: points.round(_DECIMALS))
    # "fill" is the simplestyle name, which web viewers follow.
    style = {"fill": REACH_COLOURS[kind]} if kind in REACH_COLOURS else {}
    label = {"estimated": SWISS_LABEL} if finding.reach.by_swiss_law else {}
    return {
        "type": "Feature",
        "geometry": shapely.geometry.mapping(rounded),
        "properties": {"kind": kind, "source": finding.source.name} | properties | label | style,
    }
