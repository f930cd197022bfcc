"""`warnd replay`, report included, beside a plain pandas script.

Arguments: sites, years and, if the sites share them, gauges. The script works out each gauge.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.network import lay_out, write_rain
from tests.benchmarks.timing import WARND, compare, process_cost


def measure(folder, sites, years, gauges=None):
    config, rain = lay_out(folder, sites, gauges), folder / "rain" / "all.csv"
    write_rain(rain, gauges or sites, round(years * 365.25))
    ingest = process_cost([*WARND, "ingest", "--config", config], repeats=1)
    ours = process_cost([*WARND, "replay", "--config", config, "--out", folder / "out"])
    script = Path(__file__).with_name("pandas_replay.py")
    theirs = process_cost([sys.executable, script, rain, folder / "episodes.csv"])
    what = f"replay of {sites:,} sites x {years} years" + (
        f" on {gauges:,} gauges" if gauges else ""
    )
    compare(what, ours.seconds, theirs.seconds)
    compare(what, ours.peak_mb, theirs.peak_mb, "MB")
    print(f"  the ingest before it: {ingest.seconds:.1f} s, {ingest.peak_mb:.0f} MB")


if __name__ == "__main__":
    for size in [map(int, sys.argv[1:])] if sys.argv[1:] else [(1, 30), (1_000, 30)]:
        with TemporaryDirectory() as folder:
            measure(Path(folder), *size)
