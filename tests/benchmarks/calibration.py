"""The speed of `warnd calibrate`, on synthetic records: one of 50 years, and 1,000 of 10."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from tests.benchmarks.calibration_targets import forest_scores
from tests.benchmarks.timing import WARND, compare, process_cost
from tests.support.climates import history_of, landslides_after, synthetic_rain_mm, write_settings
from warnd.research.thresholds.days import FEATURES
from warnd.training.splits import group_k_fold

FOLDS = 5
SITES = 1_000


def calibration_cost(config, *words, repeats):
    process_cost([*WARND, "ingest", "--config", config], 1)
    command = [*WARND, "calibrate", "--config", config, "--out", config.parent / "out", *words]
    return process_cost(command, repeats)


def one_long_record(folder):
    rain_mm = synthetic_rain_mm(50)
    history = history_of(rain_mm)
    happened = landslides_after(np.sqrt(history.indicator("decay10")), 300)
    dates = history.dates - 20 * 365  # so that they end in the past
    days = pd.DataFrame({"date": dates, "rain_mm": rain_mm})
    days.to_csv(folder / "rain.csv", index=False)
    days["date"][happened].to_csv(folder / "landslides.csv", index=False)
    inventory = ["--landslides", folder / "landslides.csv"]
    ours = calibration_cost(write_settings(folder), *inventory, repeats=3)

    rows = np.column_stack([history.indicator(name) for name in FEATURES])
    start = time.perf_counter()
    forest_scores(rows, happened, group_k_fold(history.water_year, FOLDS))
    forest_s = time.perf_counter() - start
    compare(f"The whole command, against {FOLDS} folds of the forest", ours.seconds, forest_s)
    compare("Against a fold a water year, scaled from those", ours.seconds, forest_s * 50 / FOLDS)


def many_sites(folder):
    dates = history_of(synthetic_rain_mm(10)).dates
    gauges = [
        pd.DataFrame({"gauge": f"g{n}", "date": dates, "rain_mm": synthetic_rain_mm(10, n)})
        for n in range(SITES)
    ]
    pd.concat(gauges).to_csv(folder / "rain.csv", index=False)
    places = '[gauges.all]\npath = "rain.csv"\ngauge_column = "gauge"\n[sites]\n' + "".join(
        f's{n} = {{ rain = "all/g{n}", rules = "ft185", notify = "duty" }}\n' for n in range(SITES)
    )
    seconds, peak_mb = calibration_cost(write_settings(folder, places), repeats=1)
    sites = len(pd.read_csv(folder / "out" / "rules" / "sites.csv"))
    print(f"{sites:,} sites, each with its own gauge: {seconds:.0f} s, {peak_mb:.0f} MB")


if __name__ == "__main__":
    for benchmark in (one_long_record, many_sites):
        with TemporaryDirectory() as folder:
            benchmark(Path(folder))
