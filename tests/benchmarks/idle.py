"""What the real service costs in a minute with no news, and for one new row. Argument: sites.

Each site has a synthetic daily gauge with a year of readings. It reads Linux's /proc.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.benchmarks.network import lay_out, write_rain
from tests.benchmarks.timing import WARND, process_cost
from warnd.core.levels import Level
from warnd.store import decisions
from warnd.store.database import Store

MINUTES = 5  # long enough to hold an inspection of a small database


class Usage(NamedTuple):
    cpu_s: float
    written_kb: float  # handed to the kernel
    dirtied_kb: float  # in whole pages of its cache, on their way to the disk

    def since(self, earlier, parts=1):
        cpu_s, written_kb, dirtied_kb = (
            (a - b) / parts for a, b in zip(self, earlier, strict=True)
        )
        return f"{cpu_s:.2f} s of CPU, {written_kb:.0f} kB written, {dirtied_kb:.0f} kB to the disk"


def usage_of(pid):
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    io = dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines())
    cpu_s = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return Usage(cpu_s, int(io["wchar"]) / 1_000, int(io["write_bytes"]) / 1_000)


def wait_until(is_done):
    start = time.monotonic()
    while not is_done():
        assert time.monotonic() < start + 300
        time.sleep(0.05)
    return time.monotonic() - start


def measure(folder, sites):
    config = lay_out(folder, sites)
    write_rain(folder / "rain" / "history.csv", sites, 365)
    process_cost([*WARND, "ingest", "--config", config], repeats=1)
    (folder / "rain" / "history.csv").unlink()
    for _ in range(2):  # the first finds every level, and sends its alerts
        cost = process_cost([*WARND, "run", "--once", "--config", config], repeats=1)
    print(f"{sites:,} sites, all scored by run --once: %.1f s, %.0f MB" % cost)

    def read(query, *arguments):
        with Store(folder / "state", read_only=True) as store:
            return query(store, *arguments)

    def add_row(site, rain_mm):
        old, before = read(decisions.find_state, site), usage_of(service.pid)
        yesterday = time.strftime("%F", time.gmtime(time.time() - 86_400))
        row = f"gauge,date,rain_mm\ng{site[1:]},{yesterday},{rain_mm}\n"
        (folder / "rain" / f"{site}.csv").write_text(row)
        waited_s = wait_until(lambda: read(decisions.find_state, site) != old)
        time.sleep(2)
        return f"{usage_of(service.pid).since(before)}, scored after {waited_s:.1f} s"

    service = subprocess.Popen([*WARND, "run", "--config", config], stdout=DEVNULL, stderr=DEVNULL)
    try:
        started_s = time.time()
        wait_until(lambda: read(decisions.last_cycle_s) > started_s + 45)
        time.sleep(15)
        before = usage_of(service.pid)
        time.sleep(60 * MINUTES)
        print("an idle minute:", usage_of(service.pid).since(before, MINUTES))

        states = read(decisions.place_states).values()
        first, second, third, *_ = (state.id for state in states if state.level == Level.NORMAL)
        add_row(first, 0.01)  # the reader of files is imported
        print("a new row:", add_row(second, 0.01))
        print("a new row that brings a warning:", add_row(third, 200))
    finally:
        service.terminate()
        service.wait()


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or [200, 10_000]):
        with TemporaryDirectory() as name:
            measure(Path(name), count)
