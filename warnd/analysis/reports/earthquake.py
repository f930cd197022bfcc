"""`warnd quake`: the maps, the ranking and the report of one ShakeMap."""

from pathlib import Path

import numpy as np

from warnd.analysis.reports import Headline, Report, number
from warnd.charts.colours import BAND_COLOURS, WHITE
from warnd.config.feeds import SITE_RADIUS_M
from warnd.config.fields import suggest
from warnd.core.csv_output import write_csv
from warnd.core.earthquakes import Place, ShakenSite
from warnd.core.errors import InputError
from warnd.core.hazard_bands import BANDS, HazardBands
from warnd.ingest.feeds.shakemap import ShakeMap, read_shakemap
from warnd.ingest.layers.sites import read_sites
from warnd.maps.shaking import jessee
from warnd.maps.shaking.figure import draw_map
from warnd.maps.shaking.hazard import Hazard, floored, map_hazard, rank_sites
from warnd.maps.shaking.land import SLOPE_LAYER, Land, lonlat_box
from warnd.maps.shaking.methods import HazardMethod, PublishedModel, PublishedSpread, TrainedModel
from warnd.maps.shaking.ranking import shaking_at
from warnd.maps.terrain.styles import Style
from warnd.maps.terrain.writing import write_raster
from warnd.models import load_model

SITE_COLUMNS = ("rank", "site", "name", "distance_km", "pgv", "measure", "score", "hazard")


def read_places(path: Path) -> list[Place]:
    """Read the names and positions in a table or a layer of sites."""
    return [
        Place(site["id"], site.get("name") or site["id"], site["lon"], site["lat"])
        for _, site, _ in read_sites(path)
    ]


def write_maps(
    grid: Path,
    land: Land,
    model: Path | None,
    uncertainty: Path | None,
    places: list[Place],
    out: Path,
) -> list[str]:
    """Write an earthquake's rasters, ranking and report to `out`, and give a short summary."""
    shakemap = read_shakemap(grid)
    methods = _methods(land, model, uncertainty, shakemap)
    hazards = {name: _mapped(method, shakemap, grid) for name, method in methods.items()}
    published, trained = hazards["coverage"], hazards.get("probability")
    sites = rank_sites(
        shakemap.quake, shaking_at(shakemap, places), published, trained, SITE_RADIUS_M
    )
    if trained:
        hazards["probability"] = floored(trained, published)
    for name, hazard in hazards.items():
        tags = {"earthquake": shakemap.quake.id, "model": hazard.method.name}
        if isinstance(hazard.method, TrainedModel):
            tags |= hazard.method.model.verdict.entries
        write_raster(
            out / f"{name}.tif", hazard.scores, hazard.grid, _style(hazard.method.scale), tags
        )

    shown = {name: hazard for name, hazard in hazards.items() if name != "coverage_sd"}
    rows = [_site_row(order, site) for order, site in enumerate(sites, 1)]
    if places:
        write_csv(out / "sites.csv", SITE_COLUMNS, rows)

    totals = _totals(published)
    notes = [note for hazard in shown.values() for note in hazard.method.notes()]
    if beyond := len(places) - len(sites):
        notes.append(f"Sites beyond the ShakeMap, and so not ranked: {beyond}.")
    if not shakemap.actual:
        notes.insert(0, "This ShakeMap is a scenario or a test, not a real earthquake.")
    results = {
        "earthquake": shakemap.quake,
        "actual": shakemap.actual,
        **totals,
        "assumed": PublishedModel(land).assumed(),
        "notes": notes,
        "sites": [dict(zip(SITE_COLUMNS, row, strict=True)) for row in rows],
    }
    page = _report(shakemap, list(shown.values()), sites, totals, notes).write(out, results)
    return [
        shakemap.quake.title,
        f"About {number(totals['sliding_km2'], 2)} km2 of {totals['mapped_km2']:,.0f} km2 is "
        f"expected to slide; at worst {totals['highest_coverage']:.1%} of a cell.",
        *notes,
        f"Wrote {', '.join(f'{name}.tif' for name in hazards)} and {page}",
    ]


def _methods(
    land: Land, model: Path | None, uncertainty: Path | None, shakemap: ShakeMap
) -> dict[str, HazardMethod]:
    methods: dict[str, HazardMethod] = {"coverage": PublishedModel(land)}
    usable = {SLOPE_LAYER, *jessee.ASSUMED}
    if model:
        methods["probability"] = trained = TrainedModel(land, load_model(model), model.name)
        usable |= {*trained.model.features}
    if uncertainty:
        spread = read_shakemap(uncertainty, needs="stdpgv")
        if spread.quake.id != shakemap.quake.id:
            raise InputError(uncertainty, f"it is of {spread.quake.id}, not {shakemap.quake.id}")
        methods["coverage_sd"] = PublishedSpread(land, uncertainty=spread)
        usable.add("logit_stddev")
    for name in land.constants.keys() - usable:
        cure = suggest(name, usable).strip() or f"The names are {', '.join(sorted(usable))}."
        raise InputError(f"--set {name}", "no model uses this", cure)
    return methods


def _mapped(method: HazardMethod, shakemap: ShakeMap, where: Path) -> Hazard:
    hazard = map_hazard(method, shakemap)
    if hazard is None or np.isnan(hazard.scores).all():
        raise InputError(
            where,
            f"it covers no ground for which {method.name} has all of its inputs",
            "Check that the DEM and the layers are of the shaken area.",
        )
    return hazard


def _style(scale: HazardBands) -> Style:
    return Style(scale.title, (0, *scale.starts), (WHITE, *BAND_COLOURS))


def _totals(coverage: Hazard) -> dict[str, float]:
    shares, cell_km2 = coverage.scores, coverage.grid.cell_area_m2.ravel() / 1e6
    return {
        "mapped_km2": np.isfinite(shares).sum(axis=1) @ cell_km2,
        "sliding_km2": np.nansum(shares, axis=1, dtype=float) @ cell_km2,
        "highest_coverage": float(np.nanmax(shares)),
    }


def _site_row(order: int, site: ShakenSite) -> list[object]:
    figures = round(site.distance_km, 1), round(site.pgv_cm_s, 1)
    judged = site.scale.name, round(site.score, 5), BANDS[site.band]
    return [order, site.place.id, site.place.name, *figures, *judged]


def _report(
    shakemap: ShakeMap,
    hazards: list[Hazard],
    sites: list[ShakenSite],
    totals: dict[str, float],
    notes: list[str],
) -> Report:
    report = Report(shakemap.quake.title, "Landslides to expect: a model's estimate, not a survey")
    report.headlines(
        Headline(
            f"{number(totals['sliding_km2'], 2)} km²",
            "expected to slide",
            f"of {totals['mapped_km2']:,.0f} km² mapped",
        ),
        Headline(f"{totals['highest_coverage']:.1%}", "of the worst cell"),
        Headline(f"{shakemap.fields['pgv'].max():.0f} cm/s", "the strongest shaking"),
    )
    for note in notes:
        report.note(note)
    for hazard in hazards:
        box = lonlat_box(hazard.grid)
        picture = draw_map(shakemap, box, hazard.overlay(box), sites)
        report.image(picture, "image/png", f"By {hazard.method.name}.")
    if sites:
        report.heading("The sites, worst first")
        report.table(
            ["", "Site", "Hazard", f"Worst within {SITE_RADIUS_M:.0f} m", "PGV, cm/s", "km away"],
            [
                [n, s.place.name, BANDS[s.band], s.scale.show(s.score), s.pgv_cm_s, s.distance_km]
                for n, s in enumerate(sites, 1)
            ],
        )
    return report
