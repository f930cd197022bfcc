"""`warnd reach`: a page with each source's reach, in plan and in profile."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from warnd.analysis.reports import Report
from warnd.analysis.reports.figures import chart, literal
from warnd.charts.colours import INK, REACH_COLOURS, SERIES
from warnd.core.errors import InputError
from warnd.core.text import counted
from warnd.maps.runout.geojson import summary
from warnd.maps.runout.result import CAVEAT, SWISS_LABEL
from warnd.maps.runout.survey import ReachFinding

MOST_DRAWN = 12


def build_report(findings: Sequence[ReachFinding], faults: Sequence[InputError]) -> Report:
    """Report how far each source's debris could travel, and which could not be worked out."""
    report = Report("How far debris could travel", "Horizontal distances from the source's crown")
    report.warning(CAVEAT)
    if findings[0].reach.by_swiss_law:
        report.warning(f"These distances are {SWISS_LABEL}.")
    if findings[0].source.mapped:
        report.bullets(overview(findings))
    for fault in faults:
        report.warning(f"Not worked out: {fault}")
    report.table(
        ["Source", "Median and 90% range", "Estimated by"],
        [[each.source.name, each.reach.line, each.reach.method] for each in findings],
    )
    for finding in findings[:MOST_DRAWN]:
        _section(report, finding)
    if len(findings) > MOST_DRAWN:
        report.note(f"Only the first {MOST_DRAWN} sources are drawn. All are in reach.geojson.")
    return report


def overview(findings: Sequence[ReachFinding]) -> list[str]:
    """Say how a map's sources were chosen, and from how many of them each road could be reached."""
    first = findings[0].source
    assert first.mapped
    roads = Counter(
        name or "A road with no name"
        for each in findings
        for name in sorted({name for kind, name, _ in each.reach.in_the_way if kind == "road"})
    )
    return [
        f"The map gave {counted(len(findings), 'source')} of {first.area_m2:,.0f} m², one for each "
        f"{first.mapped.square_m:.0f} m square of prone ground. Other ground can fail too.",
        *(
            f"{name} could be reached from {count:,} of them."
            for name, count in roads.most_common()
        ),
    ]


def results(findings: Sequence[ReachFinding], faults: Sequence[InputError]) -> dict[str, Any]:
    """Gather the same findings for `results.json`."""
    return {
        "sources": [
            summary(each) | {"estimates": each.estimates, "in_the_way": each.reach.in_the_way}
            for each in findings
        ],
        "not_worked_out": list(map(str, faults)),
    }


def _section(report: Report, finding: ReachFinding) -> None:
    source = finding.source
    volume = "not given" if math.isnan(source.volume_m3) else f"{source.volume_m3:,.0f} m³"
    report.heading(source.name)
    report.text(
        f"Area {source.area_m2:,.0f} m², slope {finding.scar.slope_deg:.0f}°, volume {volume}. "
        f"{source.origin}"
    )
    for caution in finding.reach.cautions:
        report.note(caution)
    caption = "The corridor in plan, and the ground along the path with the 90% range shaded."
    with chart(report, caption, columns=2, height=3.8) as (plan, side):
        _plan(plan, finding)
        _side(side, finding)
    if finding.hits:
        rows = [[kind, name, round(metres)] for kind, name, metres in finding.reach.in_the_way]
        report.table(["In the way", "Name", "From the crown (m)"], rows)


def _plan(axes: Any, finding: ReachFinding) -> None:
    shapes = finding.corridors() | {"source": finding.source.outline}
    for kind, shape in shapes.items():
        for number, polygon in enumerate(shapely.get_parts(shape)):
            label = kind if number == 0 else None
            axes.fill(*polygon.exterior.xy, color=REACH_COLOURS[kind], lw=0, label=label)
    for asset, part in finding.hits:
        for piece in shapely.get_parts(part):
            marker = "s" if isinstance(piece, shapely.Point) else ""
            axes.plot(*shapely.get_coordinates(piece).T, color=SERIES[0], marker=marker, ms=4)
        if asset.kind == "road":
            east_end = max(shapely.get_coordinates(part), key=lambda point: point[0])
            axes.annotate(literal(asset.name), east_end, (4, 2), textcoords="offset points")
    axes.set(xlabel="east (m)", ylabel="north (m)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.legend()


def _side(axes: Any, finding: ReachFinding) -> None:
    median_m, lower_m, upper_m = finding.reach.distances
    shown = np.array(finding.profile)[
        :, finding.profile.distances_m <= 1.4 * finding.reach.longest_m
    ]
    axes.plot(shown[0], -shown[1], color=INK)
    axes.axvspan(lower_m, upper_m, color=REACH_COLOURS["upper"], alpha=0.35, lw=0)
    axes.axvline(median_m, color=REACH_COLOURS["median"])
    reached_m = [asset.distance_m for asset in finding.reach.in_the_way]
    axes.plot(reached_m, -np.interp(reached_m, *finding.profile), "s", color=SERIES[0], ms=5)
    axes.set(xlabel="along the path (m)", ylabel="height above the crown (m)")
