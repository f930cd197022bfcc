"""How well a site's rating finds the sites with landslides, on maps that never saw them.

Each area is cut in two. Each half is mapped by a model of the other, and synthetic sites are
scattered over it. It takes a few minutes. Pass a folder to keep the maps.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import shapely
from sklearn.metrics import roc_auc_score

from tests.benchmarks.timing import WARND
from tests.support.data import ROOT
from warnd.config.maps import SusceptibilitySettings
from warnd.maps.terrain.grid import WGS84
from warnd.maps.terrain.raster import read_grid, read_layer
from warnd.maps.terrain.sampling import sample_map
from warnd.maps.terrain.vectors import read_vectors, reprojected

SITES_A_HALF, STRUCK_WITHIN_M = 1_000, 50


def as_geojson(shapes, crs):
    return shapely.to_geojson(reprojected(np.array(shapes), crs, WGS84, "synthetic")).tolist()


def held_out_maps(area, out, crs, slides):
    """Yield each half of an area, and a map of it by a model trained on the other half."""
    dem, mask = area / "dem.tif", area / "study_mask.geojson"
    whole = shapely.box(*read_grid(dem).bounds)
    if mask.exists():
        whole = shapely.union_all(read_vectors(mask, crs).shapes)
    west, south, east, north = whole.bounds
    middle = np.median(shapely.get_x(shapely.centroid(slides)))
    halves = [whole & shapely.box(edge, south, middle, north) for edge in (west, east)]
    for number, (trained, tested) in enumerate([halves, halves[::-1]]):
        folder = out / f"{area.name}-{number}"
        if not (folder / "susceptibility.tif").exists():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "half.geojson").write_text(as_geojson([trained], crs)[0])
            study = [
                *("research", "susceptibility", "--methods", "boosting", "--repeats", "1"),
                *("--landslides", area / "landslides.geojson", "--mask", folder / "half.geojson"),
            ]
            for words, to in (study, "study"), (["map", folder / "study/model.h5"], ""):
                command = [*WARND, *words, "--dem", dem, "--out", folder / to]
                subprocess.run(command, check=True, capture_output=True)
        yield tested, folder / "susceptibility.tif"


def synthetic_sites(half, random):
    """Points, straight sections of 500 m and squares of 200 m, at random within an area."""
    xy = random.uniform(half.bounds[:2], half.bounds[2:], (40 * SITES_A_HALF, 2))
    turn = random.uniform(0, np.pi, len(xy))
    arm = 250 * np.column_stack([np.cos(turn), np.sin(turn)])
    kinds = {
        "points": shapely.points(xy),
        "sections": shapely.linestrings(np.stack([xy - arm, xy + arm], axis=1)),
        "squares": shapely.box(*(xy - 100).T, *(xy + 100).T),
    }
    inner = half.buffer(-STRUCK_WITHIN_M)
    return {kind: shapes[inner.contains(shapes)][:SITES_A_HALF] for kind, shapes in kinds.items()}


def rated_sites(area, out):
    grid, rows, random = read_grid(area / "dem.tif"), [], np.random.default_rng(0)
    slides = read_vectors(area / "landslides.geojson", grid.crs).shapes
    for half, path in held_out_maps(area, out, grid.crs, slides):
        inside = shapely.contains_xy(half, *grid.xy(*np.indices(grid.shape)))
        classes = read_layer(path.with_name("classes.tif"), grid, "nearest")[inside]
        print(f"{path.parent.name}: {np.mean(classes == 5):.0%} of the tested half is very high")
        for kind, shapes in synthetic_sites(half, random).items():
            outlines = as_geojson(shapes, grid.crs)
            plain = sample_map(SusceptibilitySettings(map=path), outlines)
            above = sample_map(SusceptibilitySettings(map=path, dem=area / "dem.tif"), outlines)
            struck = shapely.STRtree(slides).query(shapes, "dwithin", STRUCK_WITHIN_M)[0]
            rows += [
                {
                    "kind": kind,
                    "struck": number in struck,
                    "susceptibility": one.spots[0].index,
                    "susceptibility_class": one.spots[0].class_number,
                    "high_share": one.high_share,
                    "site_index": one.index,
                    "site_class": one.class_number,
                    "site_index_dem": other.index,
                }
                for number, (one, other) in enumerate(zip(plain, above, strict=True))
                if not isinstance(one, str)
            ]
    return pd.DataFrame(rows)


def main(out):
    for name in ("ecuador_rbsf", "pakistan_balakot"):
        for kind, sites in rated_sites(ROOT / "spatial" / name, Path(out)).groupby("kind"):
            struck = sites["struck"]
            print(f"{name}, {len(sites)} {kind}, {struck.sum()} with a landslide")
            aucs = (f"{key} {roc_auc_score(struck, sites[key]):.2f}" for key in sites.columns[2:])
            print("  AUC:", ", ".join(aucs))
            for rule in (
                *(f"susceptibility_class >= {least}" for least in (3, 5)),
                *(f"site_class >= {least}" for least in (3, 4, 5)),
            ):
                met = sites.eval(rule)
                print(f"  {rule:26}{met.mean():4.0%} of all, {met[struck].mean():4.0%} of those")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(sys.argv[1] if len(sys.argv) > 1 else scratch)
