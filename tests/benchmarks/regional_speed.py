"""Calibrating 200 and 5,000 sites on 200 synthetic hourly gauges, and a cycle under that pack.

Every site takes "nearby" rain. An optional argument names a folder in which to keep the readings.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.benchmarks.nearby_cycle import GAUGES, PLACES, write_hours, write_points
from tests.benchmarks.network import SETTINGS
from tests.benchmarks.timing import WARND, process_cost

DAYS, LANDSLIDES = 3 * 365, 150


def write_landslides(path, random):
    dates = np.datetime64("today") - random.integers(2, DAYS, LANDSLIDES)
    rows = zip(dates, random.uniform((44, 8), (44.6, 9.6), (LANDSLIDES, 2)), strict=True)
    path.write_text("date,lat,lon\n" + "".join(f"{day},{a},{b}\n" for day, (a, b) in rows))


def measure(folder):
    random, config = np.random.default_rng(0), folder / "warnd.toml"

    def cost(*words):
        """The processor time, which other work on the machine hardly changes, and the memory."""
        before = os.times()
        _, peak_mb = process_cost([*WARND, *words, "--config", config], repeats=1)
        after = os.times()
        seconds = after.children_user + after.children_system
        return seconds - before.children_user - before.children_system, peak_mb

    (folder / "rain").mkdir(parents=True, exist_ok=True)
    config.write_text(SETTINGS + PLACES.replace("pack.toml", "ft185"))
    if not (folder / "state").exists():
        write_points(folder / "stations.csv", "g", GAUGES, random)
        write_points(folder / "sites.csv", "s", 5_000, random)
        write_hours(folder / "rain" / "history.csv", 24 * DAYS, 2, random)
        write_landslides(folder / "landslides.csv", random)
        cost("ingest")
        (folder / "rain" / "history.csv").unlink()
    for sites in (200, 5_000):
        write_points(folder / "sites.csv", "s", sites, random)
        taken = cost(
            "calibrate", "--landslides", folder / "landslides.csv", "--out", folder / "out"
        )
        print(f"calibration of {sites:,} sites: %.0f s, %.0f MB" % taken, flush=True)
    config.write_text(SETTINGS + PLACES.replace("pack.toml", "out/rules"))
    for ago in (2, 1):
        write_hours(folder / "rain" / f"{ago}.csv", ago, ago - 1, random)
        seconds, peak_mb = cost("run", "--once")
        print(f"a cycle under that pack: {seconds:.0f} s, {peak_mb:.0f} MB")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        measure(Path(sys.argv[1] if sys.argv[1:] else name))
