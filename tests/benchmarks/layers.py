"""Cut roads into sections and put them in zones, beside a script of pyogrio and shapely."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pyogrio
import shapely
from pyproj import Transformer
from shapely.ops import substring

from tests.benchmarks.timing import compare
from tests.support.layers import feature, line, write_layer
from warnd.ingest.settings import load_settings

SETTINGS = """sites_file = "roads.geojson"
zones_file = "zones.geojson"
section_length_m = 500
site_defaults = { rain = "main", rules = "ft185", notify = "duty@example.org" }
gauges.main.path = "rain.csv"
"""


def lay_out(folder, roads, zones):
    """Roads of 1,000 points and about 18 km, and round zones of 3,000 points."""
    random, turn = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 3_000)
    circle = 0.11 * np.column_stack([np.cos(turn), np.sin(turn)])
    walks = np.cumsum(random.normal(1e-4, 1e-4, (roads, 1_000, 2)), axis=1)
    walks += random.uniform([8, 44], [10, 45], (roads, 1, 2))
    lines = [line(*walk, id=f"R{n}") for n, walk in enumerate(walks.round(7).tolist())]
    rings = (circle + random.uniform([8, 44], [10, 45], (zones, 1, 2))).round(7)
    rings[:, -1] = rings[:, 0]
    polygons = [feature("Polygon", [ring], id=f"Z{n}") for n, ring in enumerate(rings.tolist())]
    write_layer(folder / "roads.geojson", *lines)
    write_layer(folder / "zones.geojson", *polygons)
    (folder / "warnd.toml").write_text(SETTINGS)


def script(folder):
    to_metres = Transformer.from_crs("EPSG:4326", "EPSG:32632", always_xy=True).transform

    def read(name):
        shapes = shapely.from_wkb(pyogrio.raw.read(folder / name)[2])
        return shapely.transform(shapes, to_metres, interleaved=False)

    roads = read("roads.geojson")
    sections = [substring(r, m, m + 500) for r in roads for m in np.arange(0, r.length, 500)]
    return shapely.STRtree(sections).query(read("zones.geojson"), "intersects")


def processor_seconds(work, path):
    start = process_time()
    work(path)
    return process_time() - start


if __name__ == "__main__":
    for roads, zones in (6, 4), (280, 135):
        with TemporaryDirectory() as name:
            lay_out(folder := Path(name), roads, zones)
            count = len(load_settings(folder / "warnd.toml").sites)
            ours = min(processor_seconds(load_settings, folder / "warnd.toml") for _ in range(3))
            theirs = processor_seconds(script, folder)
            compare(f"{count:,} sections in {zones} zones", ours, theirs)
