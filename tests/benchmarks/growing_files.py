"""One new row in a synthetic gauge file of 200 MB, as `warnd run --once` takes it.

It uses only the command line, so PYTHONPATH may name another version of warnd.
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.benchmarks.timing import WARND, process_cost

SETTINGS = """
[maildir]
path = "mail"
[recipients.duty]
email = ["duty@example.org"]
[gauges.net]
path = "rain.csv"
{keys}
[sites.slope]
rain = ["{source}"]
rules = "ft185"
notify = ["duty"]
"""


def stamps(count, step_s):
    """Stamps that end a few steps before now."""
    last_s = (int(time.time()) // step_s - 1) * step_s
    times = (last_s - step_s * np.arange(count)[::-1]).astype("datetime64[s]")
    return np.datetime_as_string(times, "m").tolist()


def rain_mm(count, random):
    return (random.gamma(0.5, 1, count) * (random.random(count) < 0.08)).round(1).tolist()


def network(random, share):
    """1,000 hourly gauges in one table. A step is a row for each."""
    gauges = [f"g{number:03}" for number in range(1000)]
    steps = (
        [f"{gauge},{at},{mm}\n" for gauge, mm in zip(gauges, rain_mm(1000, random), strict=True)]
        for at in stamps(int(7_700 * share), 3600)
    )
    return "gauge,time,rain_mm\n", steps, 'gauge_column = "gauge"', "net/g000"


def logger(random, share):
    """Ten years of one five-minute logger, with 28 other columns."""
    count, others = int(1_051_200 * share), ",12.34" * 28
    rows = zip(stamps(count, 300), rain_mm(count, random), strict=True)
    header = "time,rain_mm" + "".join(f",sensor{number}" for number in range(28))
    return f"{header}\n", ([f"{at},{mm}{others}\n"] for at, mm in rows), "", "net"


def measure(layout, share):
    header, steps, keys, source = layout(np.random.default_rng(0), share)
    with TemporaryDirectory() as folder:
        config, path = Path(folder, "warnd.toml"), Path(folder, "rain.csv")
        config.write_text(SETTINGS.format(keys=keys, source=source))

        def run(what):
            time.sleep(2)  # until the file has settled
            began_s = sum(os.times()[2:4])
            cost = process_cost([*WARND, "run", "--once", "--config", config], 1)
            cpu_s = sum(os.times()[2:4]) - began_s
            print(f"  {what}: {cpu_s:.1f} s of CPU, {cost.peak_mb:.0f} MB", flush=True)

        with path.open("w") as file:
            last = [header]
            for step in steps:
                file.writelines(last)
                last = step
            file.flush()
            print(f"{layout.__doc__.split('.')[0]}, {path.stat().st_size / 1e6:.0f} MB")
            run("the first load")
            run("nothing new")
            for what, rows in {"one new row": last[:1], "a row for each gauge": last[1:]}.items():
                file.writelines(rows)
                file.flush()
                if rows:
                    run(what)
        kept_bytes = sum(kept.stat().st_size for kept in Path(folder).glob("state/checkpoints/*"))
        print(f"  its checkpoint: {kept_bytes / 1e6:.1f} MB")


if __name__ == "__main__":
    for layout in network, logger:
        measure(layout, float(sys.argv[1]) if sys.argv[1:] else 1)
