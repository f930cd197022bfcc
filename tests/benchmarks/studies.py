"""The Python interface, the studies, `map`, `quake` and `reach`, each at two sizes.

All data are synthetic. Times are of the processor. Commands are whole processes; the functions are
called as in a notebook, once their modules are loaded. Arguments: the jobs to run, if not all.
"""

import os
import sys
import time
import timeit
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import shapely
from scipy.signal import lfilter

import warnd
from tests.benchmarks.timing import WARND, compare, process_cost
from tests.support.climates import FIRST, in_hours, landslides_after, synthetic_rain_mm
from tests.support.earthquakes import BOUNDS, grid_xml, planted_table, write_layer
from tests.support.runout import two_triggers
from tests.support.terrain import hills, write_geojson, write_tif


def rain_table(gauges, years, hourly=False):
    def one(seed):
        rain_mm = synthetic_rain_mm(years, seed)
        rain_mm = in_hours(rain_mm) if hourly else rain_mm
        stamps = pd.date_range(FIRST, periods=len(rain_mm), freq="h" if hourly else "D")
        column = "time" if hourly else "date"
        return pd.DataFrame({"gauge": f"g{seed}", column: stamps, "rain_mm": rain_mm})

    return pd.concat(map(one, range(gauges)), ignore_index=True)


def sums_by_pandas(rain, rows_a_day):
    by_gauge = rain.groupby("gauge", sort=False)["rain_mm"]
    return [by_gauge.rolling(days * rows_a_day, min_periods=1).sum() for days in (1, 14)]


def levels_by_pandas(rain, rows_a_day):
    """FT185's rule, held for a day."""
    cr1, cr14 = sums_by_pandas(rain, rows_a_day)
    warning = (cr14 >= 203) | (cr1 >= 60)
    rule = (warning | (cr14 >= 130)).astype("int8") + warning.astype("int8")
    return rule.groupby(level=0).rolling(rows_a_day + 1, min_periods=1).max()


def call_seconds(work):
    return min(timeit.repeat(work, timer=time.process_time, repeat=2, number=1))


def python_interface(folder, gauges, years, hourly):
    rain, path, rows_a_day = (
        rain_table(gauges, years, hourly),
        folder / "r.csv",
        24 if hourly else 1,
    )
    rain.to_csv(path, index=False)
    calls = {
        "read_gauge": (
            lambda: warnd.read_gauge(path, gauge_column="gauge"),
            lambda: pd.read_csv(path, parse_dates=[1]),
        ),
        "compute_indicators": (
            lambda: warnd.compute_indicators(rain, ["cr1", "cr14"]),
            lambda: sums_by_pandas(rain, rows_a_day),
        ),
        "backtest": (
            lambda: warnd.backtest(rain, rules="ft185").episodes,
            lambda: levels_by_pandas(rain, rows_a_day),
        ),
        "calibrate": (lambda: warnd.calibrate(rain).levels, None),
    }
    for name, (ours, theirs) in calls.items():
        what = f"{name}, {gauges} {'hourly' if hourly else 'daily'} gauges x {years} years"
        seconds = call_seconds(ours)
        if theirs:
            compare(what, seconds, call_seconds(theirs))
        else:
            print(f"{what}: {seconds:.3g} s")


def write_area(folder, name, side, seed=0):
    """A DEM of 10 m, with a landslide for each 600 cells, mostly where it is steep."""
    heights_m = hills((side, side), seed)
    write_tif(folder / f"{name}.tif", heights_m)
    slid = landslides_after(np.hypot(*np.gradient(heights_m)).ravel(), side**2 // 600)
    south, east = np.nonzero(slid.reshape(side, side))
    points = shapely.points(10 * east + 5, 10 * south + 5)
    write_geojson(folder / f"{name}.geojson", points)
    return points


def thresholds(folder, gauges):
    rain = rain_table(gauges, 30)
    rain.to_csv(folder / "rain.csv", index=False)
    wetness = lfilter([1], [1, -0.7], rain["rain_mm"])
    slides = rain.loc[landslides_after(wetness, 60 * gauges), ["date", "gauge"]]
    slides.to_csv(folder / "slides.csv", index=False)
    inputs = "--rain rain.csv --set gauge_column=gauge --landslides slides.csv"
    return f"{gauges} gauges x 30 years", f"research thresholds {inputs}"


def susceptibility(folder, side):
    write_area(folder, "area", side)
    return f"{side**2:,} cells", "research susceptibility --dem area.tif --landslides area.geojson"


def transfer(folder, side):
    for seed, name in enumerate(["hills", "town"]):
        write_area(folder, name, side, seed)
    inputs = "--source hills=hills.tif --landslides hills=hills.geojson --target town=town.tif"
    return f"two areas of {side**2:,} cells", f"research transfer {inputs}"


def seismic(folder, points):
    planted_table(folder / "samples.csv", 1, points=points)
    return f"5 earthquakes x {points:,} samples", "research seismic --table samples.csv"


def runout(folder, slides):
    two_triggers(slides, slides // 5).to_csv(folder / "slides.csv", index=False)
    return (
        f"{slides * 6 // 5:,} slides, 3 splits",
        "research runout --inventory a=slides.csv --splits 3",
    )


def terrain_map(folder, side):
    """`maps.py` has the baseline for factors that are ready. These come from a DEM."""
    write_area(folder, "trained", 200)
    write_tif(folder / "area.tif", hills((side, side), 1))
    study = "--dem trained.tif --landslides trained.geojson --methods boosting --repeats 1"
    process_cost([*WARND, "research", "susceptibility", *study.split(), "--out", "study"], 1)
    return f"{side**2:,} cells", "map study/model.h5 --dem area.tif"


def quake(folder, side):
    west, south, east, north = BOUNDS

    def pgv(lon, lat):
        return 80 * np.exp(-4 * np.hypot(lon - (west + east) / 2, lat - (south + north) / 2))

    (folder / "grid.xml").write_bytes(grid_xml(pgv, nodes=side // 10))
    write_layer(folder / "dem.tif", 3 * hills((side, side)), west, north, (east - west) / side)
    return f"a DEM of {side**2:,} cells", "quake grid.xml --dem dem.tif"


def reach(folder, side):
    points, inner = write_area(folder, "area", side), shapely.box(50, 50, *[10 * side - 50] * 2)
    sources = shapely.buffer(points[inner.contains(points)], 15)
    write_geojson(folder / "sources.geojson", sources)
    return f"{len(sources):,} sources", "reach --dem area.tif --source sources.geojson"


COMMANDS = {
    "thresholds": (thresholds, 1, 10),
    "susceptibility": (susceptibility, 200, 600),
    "transfer": (transfer, 200, 600),
    "seismic": (seismic, 200, 2_000),
    "runout": (runout, 200, 2_000),
    "map": (terrain_map, 500, 2_000),
    "quake": (quake, 600, 3_000),
    "reach": (reach, 100, 1_000),
}


def children_seconds():
    return sum(os.times()[2:4])


def command(folder, name, lay_out, size):
    with chdir(folder):
        with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts from its parent's
            what, words = apart.submit(lay_out, folder, size).result()
        began_s = children_seconds()
        cost = process_cost([*WARND, *words.split(), "--out", "out"], 1)
    print(f"{name}, {what}: {children_seconds() - began_s:.1f} s, {cost.peak_mb:.0f} MB")


if __name__ == "__main__":
    jobs = sys.argv[1:] or [*COMMANDS, "python"]
    for name in filter(COMMANDS.__contains__, jobs):
        lay_out, *sizes = COMMANDS[name]
        for size in sizes:
            with TemporaryDirectory() as scratch:
                command(Path(scratch), name, lay_out, size)
    if "python" in jobs:
        warnings.simplefilter("ignore")
        for size in (1, 30, False), (100, 30, False), (10, 10, True):
            with TemporaryDirectory() as scratch:
                python_interface(Path(scratch), *size)
