"""`warnd ingest` and `warnd replay` on Liguria's hourly gauges, beside a plain pandas script.

The rain is one long table. Arguments: gauges, years.
"""

import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from tests.benchmarks.network import lay_out
from tests.benchmarks.timing import WARND, Cost, compare, process_cost
from tests.support.data import ROOT

SOURCE = ROOT / "hourly/liguria/rain_wide.csv.gz"
LAST_YEAR = 2011


def write_network(folder, gauges, years):
    """Lay out the gauges that have the most readings in the last years, each with a site."""
    config = lay_out(folder, gauges)
    config.write_text(config.read_text() + 'stamp = "start"\n')
    wide = pd.read_csv(SOURCE, index_col="time").loc[str(LAST_YEAR + 1 - years) :]
    with (folder / "rain" / "all.csv").open("w") as stream:
        stream.write("gauge,time,rain_mm\n")
        for number, gauge in enumerate(wide.count().nlargest(gauges).index):
            rain_mm = wide[gauge].dropna()
            readings = zip(rain_mm.index.tolist(), rain_mm.tolist(), strict=True)
            stream.writelines(f"g{number},{time},{mm:g}\n" for time, mm in readings)
    return config


def measure(folder, gauges, years, repeats=3):
    with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts from its parent's
        config = apart.submit(write_network, folder, gauges, years).result()

    def first_ingest():
        shutil.rmtree(folder / "state", ignore_errors=True)
        return process_cost([*WARND, "ingest", "--config", config], repeats=1)

    ingest = min(first_ingest() for _ in range(repeats))
    replay = process_cost([*WARND, "replay", "--config", config, "--out", folder / "out"], repeats)
    script = [sys.executable, Path(__file__).with_name("pandas_hourly_replay.py")]
    theirs = process_cost([*script, folder / "rain" / "all.csv", folder / "episodes.csv"], repeats)
    both = Cost(ingest.seconds + replay.seconds, max(ingest.peak_mb, replay.peak_mb))
    for job, ours in {"ingest": ingest, "replay": replay, "ingest and replay": both}.items():
        what = f"{job} of {gauges} gauges x {years} years"
        compare(what, ours.seconds, theirs.seconds)
        compare(what, ours.peak_mb, theirs.peak_mb, "MB")


if __name__ == "__main__":
    if not SOURCE.exists():
        print(f"Skipped: {SOURCE} is absent. See WARND_REFERENCE_DATA.")
        sys.exit()
    for size in [map(int, sys.argv[1:])] if sys.argv[1:] else [(10, 1), (104, 10)]:
        with TemporaryDirectory() as folder:
            measure(Path(folder), *size)
