"""Upgrading a database of format 1, and checking and mending the result. Its rain is synthetic."""

import resource
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.timing import process_cost
from warnd.store.database import Store
from warnd.store.repair import find_damage, repair
from warnd.store.schema import MIGRATIONS

GAUGES, READINGS = 200, 2_000_000
OPEN = "import sys, pathlib, warnd.store.database as d; d.Store(pathlib.Path(sys.argv[1]))"
# Five-minute gauges, each with a file of its own, so that every reading is an arrival.
FILL = f"""
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {READINGS})
INSERT INTO arrivals SELECT i, 1700000100 + i / {GAUGES} * 300 + i % {GAUGES} / 4,
    '/srv/warnd/incoming/g' || (i % {GAUGES}) || '.csv', NULL FROM n;
UPDATE arrivals SET written_s = at_s - abs(random() % 5000000000) / 1e9;
INSERT INTO readings SELECT 1 + id % {GAUGES}, at_s / 300 * 300 - 300, at_s, 300,
    200 * max(0, abs(random() % 50) - 44), id, 0, 0, 0 FROM arrivals;
INSERT INTO sources SELECT source, 'g' || source, 'gauge files', 300, min(start_s),
    max(start_s) + 300, max(arrival), 0, NULL, 0 FROM readings GROUP BY source;
INSERT INTO packed_readings SELECT NULL, source, 0, 1, zeroblob(8000) FROM readings
    WHERE rowid % 250 = 0;
PRAGMA user_version = 1;
"""

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        path = Path(folder, "warnd.db")
        with closing(sqlite3.connect(path)) as old:
            old.executescript(f"PRAGMA page_size = 16384; {MIGRATIONS[0]} {FILL}")
            old.execute("PRAGMA journal_mode = WAL")
        before = path.stat().st_size / READINGS
        cost = process_cost([sys.executable, "-c", OPEN, folder], 1)
        cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        print(f"{READINGS:,} readings: {cost.seconds:.1f} s, of which {cpu_s:.1f} s of CPU")
        print(f"{cost.peak_mb:.0f} MB of memory")
        print(f"from {before:.0f} to {path.stat().st_size / READINGS:.1f} bytes a reading")
        with Store(Path(folder)) as store:
            for work in (find_damage, repair):
                started = time.process_time()
                found = work(store)
                print(f"{work.__name__}: {time.process_time() - started:.2f} s of CPU, {found}")
                store.execute("DELETE FROM packs")
