"""A live cycle of many sites, on 200 synthetic hourly gauges. Arguments: sites, and a folder.

The rules look back a year, as calibrated ones do. One gauge in twenty stops for good, and every
gauge misses some hours.
"""

import os
import sys
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.benchmarks.network import SETTINGS
from tests.benchmarks.timing import WARND, process_cost

GAUGES, HOURS = 200, 420 * 24
PLACES = """positions = "stations.csv"
[site_defaults]
rain = ["nearby"]
rules = "pack.toml"
notify = ["duty"]
"""
PACK = """hold_hours = 3
[indicators]
wetness_mm = "0.25 * decay60 + 0.75 * 300 * (1 + 0.3 * season_cos + 0.1 * season_sin)"
hazard = "(swi + 2 * first(decay3h, 0)) * sqrt(wetness_mm) / 20"
[levels]
watch = "hazard >= 100"
warning = "hazard >= 160"
"""


def write_points(path, prefix, count, random):
    rows = enumerate(random.uniform((44, 8), (44.6, 9.6), (count, 2)).round(4))
    path.write_text("id,lat,lon\n" + "".join(f"{prefix}{n},{a},{b}\n" for n, (a, b) in rows))


def write_hours(path, first_ago, last_ago, random, more_mm=0):
    now = np.datetime64(datetime.now(UTC).replace(tzinfo=None), "h")
    stamps = np.datetime_as_string(now - np.arange(first_ago, last_ago, -1), "m")
    count = len(stamps)
    storms = random.gamma(0.7, 2, count) * (random.random(count) < 0.12).repeat(8)[:count]
    with path.open("w") as stream:
        stream.write("gauge,time,rain_mm\n")
        for gauge in range(GAUGES):
            kept = random.random(count) > 0.005
            kept &= gauge % 20 > 0 or np.arange(count) < count - HOURS // 2
            rain_mm = (storms * random.gamma(3, 1 / 3, count)).round(1) + more_mm
            rows = zip(stamps[kept].tolist(), rain_mm[kept].tolist(), strict=True)
            stream.writelines(f"g{gauge},{stamp},{mm}\n" for stamp, mm in rows)


def measure(folder, sites):
    random, config = np.random.default_rng(0), folder / "warnd.toml"
    (folder / "rain").mkdir(parents=True)
    config.write_text(SETTINGS + PLACES)
    (folder / "pack.toml").write_text(PACK)
    write_points(folder / "stations.csv", "g", GAUGES, random)
    write_points(folder / "sites.csv", "s", sites, random)
    write_hours(folder / "rain" / "history.csv", HOURS, 3, random)
    process_cost([*WARND, "ingest", "--config", config], repeats=1)
    (folder / "rain" / "history.csv").unlink()
    for ago, what in (3, "the first"), (2, "an ordinary hour"), (1, "a storm at every site"):
        write_hours(folder / "rain" / f"{ago}.csv", ago, ago - 1, random, 150 * (ago == 1))
        used_s = os.times().children_user + os.times().children_system
        cost = process_cost([*WARND, "run", "--once", "--config", config], repeats=1)
        used_s = os.times().children_user + os.times().children_system - used_s
        print(f"{what}: {cost.seconds:.0f} s, {used_s:.0f} s of CPU, {cost.peak_mb:.0f} MB")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        measure(Path(sys.argv[2] if sys.argv[2:] else name), int((sys.argv[1:] or [5_000])[0]))
