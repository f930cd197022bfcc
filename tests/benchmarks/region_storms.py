"""Two real networks, each set up as a region by the manual and stepped through a real storm.

The rain and landslides are real. The layers are synthetic: a slope beside each gauge, roads that
join the gauges, and districts in strips. The levels are fitted only to what came before the storm.
Arguments: the regions, and --keep FOLDER to look at the mail and the console afterwards.
"""

import json
import logging
import mailbox
import time
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import click
import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyproj import Transformer
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree, distance_matrix

from tests.support.commands import warnd
from tests.support.data import reference
from warnd.core.logs import configure_logs
from warnd.service.runner import Service, load_checked

CRS, DISTRICTS, SECTION_M = "EPSG:32632", 6, 2_000
TO_METRES = Transformer.from_crs("EPSG:4326", CRS, always_xy=True).transform


class Storm(NamedTuple):
    folder: str
    first: str
    last: str
    step: str
    timezone: str


STORMS = {  # around the date with the most landslides in each inventory
    "liguria": Storm("hourly/liguria", "2010-10-03 18:00", "2010-10-06 00:00", "1h", "UTC"),
    "campania": Storm("regions/campania", "2011-02-27", "2011-03-13", "1D", "Europe/Rome"),
}


def read_rain(storm):
    """Each reading as a row of a gauge file, indexed by the start of its period."""
    if storm.step == "1D":
        rain = pd.read_csv(reference(storm.folder) / "rain.csv.gz")
        return rain.set_index(pd.to_datetime(rain["date"]).rename(None))
    wide = pd.read_csv(reference(storm.folder) / "rain_wide.csv.gz", dtype={"time": "category"})
    wide.index = pd.to_datetime(wide["time"].astype(str)).dt.tz_localize(None).rename(None)
    rain = wide.melt("time", var_name="gauge", value_name="rain_mm", ignore_index=False)
    return rain.dropna()


def write_layers(folder, gauges):
    points = np.column_stack(TO_METRES(gauges["lon"], gauges["lat"]))
    links = np.transpose(minimum_spanning_tree(distance_matrix(points, points)).nonzero())
    shapes = [*shapely.points(points + 700), *shapely.linestrings(points[links])]
    codes = [f"F{n}" for n in range(len(points))] + [f"SP{n}" for n in range(len(links))]
    traffic = np.random.default_rng(1).integers(100, 20_000, len(codes))
    write_layer(folder / "slopes.gpkg", shapes, CODICE=codes, traffic=traffic)
    (west, south), (east, north) = points.min(axis=0) - 1_000, points.max(axis=0) + 1_000
    edges = np.linspace(west, east, DISTRICTS + 1)
    names = [f"District {letter}" for letter in "ABCDEF"]
    emails = [f"{name[-1].lower()}@example.org" for name in names]
    strips = shapely.box(edges[:-1], south, edges[1:], north)
    write_layer(folder / "districts.shp", strips, NOME=names, EMAIL=emails)


def write_layer(path, shapes, **columns):
    values = [np.array(c, object if isinstance(c, list) else None) for c in columns.values()]
    kind = "Polygon" if path.suffix == ".shp" else "Unknown"
    pyogrio.raw.write(path, shapely.to_wkb(shapes), values, [*columns], crs=CRS, geometry_type=kind)


def set_up(folder, storm, rain, slides):
    """Follow docs/guides/region.md, on the day before the storm."""
    first, positions = pd.Timestamp(storm.first), reference(storm.folder) / "gauges.csv"
    (folder / "incoming").mkdir(parents=True)
    write_layers(folder, pd.read_csv(positions))
    rain[rain.index < first].to_csv(folder / "incoming" / "history.csv", index=False)
    past = slides[slides["at"] < first]
    past[["date", "lat", "lon"]].to_csv(folder / "landslides.csv", index=False)
    options = {
        "timezone": storm.timezone,
        "sites": folder / "slopes.gpkg",
        "site-column": "id=CODICE",
        "section-length": SECTION_M,
        "zones": folder / "districts.shp",
        "gauges": folder / "incoming",
        "positions": positions,
        "landslides": folder / "landslides.csv",
    }
    words = [f"--{key}={value}" for key, value in options.items()]
    started = time.perf_counter()
    with patch("time.time", lambda: first.timestamp() + 1_200):
        said = warnd(
            "init", folder, *words, "--zone-column=name=NOME", "--zone-column=notify=EMAIL"
        )
        print(f"{said.out}{said.err}init took {time.perf_counter() - started:.0f} s")
        warnd("check", "--config", folder / "warnd.toml")


def step_through(folder, storm, rain):
    """Deliver each period's readings 20 minutes after its end, and give the levels after each."""
    step, levels, seconds = pd.Timedelta(storm.step), {}, []
    now = pd.Timestamp(storm.first)
    service = Service(load_checked(folder / "warnd.toml"), lambda: int(now.timestamp()))
    for end in pd.date_range(storm.first, storm.last, freq=step):
        now, start = end + pd.Timedelta("20min"), end - step
        rain[rain.index == start].to_csv(folder / "incoming" / "latest.csv", index=False)
        started = time.perf_counter()
        service.run_once()
        seconds.append(time.perf_counter() - started)
        status = json.loads(warnd("status", "--json", "--config", folder / "warnd.toml").out)
        levels[now] = {place["id"]: place["level"] for place in status["sites"] + status["zones"]}
    print(f"a cycle took {np.median(seconds):.1f} s, and at most {max(seconds):.1f} s")
    return service.watchlist, pd.DataFrame(levels).T


def report(folder, watchlist, levels, slides):
    points = watchlist.points()
    warned = levels[[*points]] == "warning"
    print(f"{warned.any().sum()} of {len(points)} sites reached warning;", end=" ")
    print(f"{warned.sum(axis=1).max()} at once, and {warned.iloc[-1].sum()} at the end")
    for zone in watchlist.settings.zones:
        firsts = {level: (levels[zone] == level) for level in ("watch", "warning")}
        print(
            zone, {level: f"{at.idxmax():%d %b %H:%M}" for level, at in firsts.items() if at.any()}
        )
    slides = slides[slides["at"].between(levels.index[0], levels.index[-1])]
    lat, lon = np.transpose([*points.values()])
    sites = KDTree(np.column_stack(TO_METRES(lon, lat)))
    nearest = sites.query(np.column_stack(TO_METRES(slides["lon"], slides["lat"])))[1]
    rows = levels.index.searchsorted(slides["at"], "right") - 1
    by_site = levels[[*points]].to_numpy()
    print(f"{len(slides)} landslides. The nearest site's level")
    print("  at the time:", dict(Counter(by_site[rows, nearest])))
    print("  at the next reading:", dict(Counter(by_site[rows + 1, nearest])))
    mail = Counter((m["To"], m["X-Warnd-Kind"]) for m in mailbox.Maildir(folder / "mail"))
    print(pd.Series(mail).unstack(fill_value=0).to_string())


@click.command()
@click.argument("regions", nargs=-1, type=click.Choice([*STORMS]))
@click.option("--keep", type=click.Path(path_type=Path))
def main(regions, keep):
    for region in regions or STORMS:
        print(f"\n{region}")
        storm = STORMS[region]
        rain, slides = read_rain(storm), pd.read_csv(reference(storm.folder) / "landslides.csv")
        slides["at"] = pd.to_datetime(slides["time_utc"]).dt.tz_localize(None)
        with nullcontext(keep) if keep else TemporaryDirectory() as parent:
            folder = Path(parent, region).absolute()
            set_up(folder, storm, rain, slides)
            configure_logs(logging.ERROR)
            report(folder, *step_through(folder, storm, rain), slides)


if __name__ == "__main__":
    main()
