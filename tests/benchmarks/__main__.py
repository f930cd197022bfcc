"""Every speed benchmark in turn: the figures of docs/validation/performance.md."""

import subprocess
import sys

NAMES = [
    *("replay", "cycle", "gauge_files", "granules", "soil", "calibration", "forest", "seismic"),
    *("maps", "landmarks", "runout", "console", "grids", "commands", "regional_speed"),
    *("growth", "upgrade", "growing_files", "old_files", "recipients", "idle", "liguria"),
    "studies",
]

for name in NAMES:
    print(f"\n{name}", flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], check=True)
