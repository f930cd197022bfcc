"""How the database grows, and what is written to the disk. All the rain here is synthetic.

It runs on format 1 too, for comparison: put that version's checkout first on PYTHONPATH.
"""

import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from warnd.core.forecasts import ForecastRain
from warnd.core.logs import configure_logs
from warnd.core.readings import make_readings
from warnd.core.units import DAY_S, HOUR_S
from warnd.service.runner import Service, load_checked
from warnd.store import packed
from warnd.store.database import Store
from warnd.store.forecasts import add_forecasts
from warnd.store.readings import Arrival, add_readings

START_S, STEP_S = 1_709_251_200, 300
MAIL = '[maildir]\npath = "mail"\n'
DUTY = '[recipients.duty]\nemail = "duty@example.org"\n'
rng = np.random.default_rng(0)


def rain_um(shape, wet_share=0.1):
    """Tips of 0.2 mm, with no storms: independent values are the hardest to compress."""
    return (rng.geometric(0.3, shape) * 200 * (rng.random(shape) < wet_share)).astype(np.int32)


def size(folder):
    """The bytes of the database that are in use. Its free pages are used again."""
    with closing(sqlite3.connect(folder / "warnd.db")) as database:
        pragmas = "page_count", "freelist_count", "page_size"
        pages, free, page = (database.execute(f"PRAGMA {name}").fetchone()[0] for name in pragmas)
    return (pages - free) * page


def written():
    """The bytes that this process has sent to the disk."""
    return int(Path("/proc/self/io").read_text().split("\nwrite_bytes: ")[1].split()[0])


def live_readings(folder, name_of, gauges=20, days=7):
    """Each reading arrives alone, within a minute, from a file that is dated to the nanosecond."""
    with Store(folder, durable=False) as store:
        before, started = size(folder), time.process_time()
        for end_s in range(START_S, START_S + days * DAY_S, STEP_S):
            for gauge in rng.permutation(gauges):
                written_s = end_s + 60 * rng.random()
                origin, at_s = name_of(gauge, end_s), int(written_s + 5 * rng.random())
                arrival = Arrival("gauge files", origin, at_s, written_s=written_s, copied=True)
                new = make_readings([end_s - STEP_S], STEP_S, rain_um(1))
                add_readings(store, arrival, {f"g{gauge}": new})
                # As if 49 other gauges had reported meanwhile.
                with suppress(sqlite3.OperationalError):
                    store.execute(
                        "UPDATE last_arrival SET number = number + ?", random.randrange(99)
                    )
        count = gauges * days * DAY_S // STEP_S
        each_ms = (time.process_time() - started) / count * 1e3
        started = time.process_time()
        for source in range(gauges):
            packed.load(store, source + 1)
        load_ns = (time.process_time() - started) / count * 1e9
    each = (size(folder) - before) / count
    return f"{each:.1f} bytes; {each_ms:.2f} ms to store, {load_ns:.0f} ns to load"


def one_file_each(folder):
    return live_readings(folder, lambda gauge, _: f"/srv/warnd/incoming/g{gauge}.csv")


def a_file_for_every_reading(folder):
    return live_readings(folder, lambda gauge, at_s: f"/srv/in/g{gauge}_{stamp(at_s)}.csv")


def history(folder, gauges=20, hours=87_600):
    starts_s = START_S + np.arange(hours) * HOUR_S
    offered = {f"g{n}": make_readings(starts_s, HOUR_S, rain_um(hours)) for n in range(gauges)}
    with Store(folder, durable=False) as store:
        times = [time.process_time()]
        count = add_readings(store, Arrival("gauge files", "a.csv", 2 * START_S), offered)
        times.append(time.process_time())
        for source in range(gauges):
            packed.load(store, source + 1)
    store_ns, load_ns = np.diff([*times, time.process_time()]) / count * 1e9
    return f"{size(folder) / count:.1f} bytes; {store_ns:.0f} ns to store, {load_ns:.0f} ns to load"


def stamp(at_s):
    return f"{datetime.fromtimestamp(at_s, UTC):%Y-%m-%dT%H:%M}"


def service_in(folder, settings, clock):
    (folder / "warnd.toml").write_text(MAIL + settings)
    return Service(load_checked(folder / "warnd.toml"), lambda: clock[0])


def site(name, gauge, notify='"duty"'):
    rules = 'rules = "ft185"\nlat = 44.4\nlon = 8.9'
    return f'[sites.{name}]\nrain = "{gauge}"\n{rules}\nnotify = {notify}\n'


def new_rows(folder, gauges, rounds, flushed=True):
    """The whole service, with a connection held open as the daemon holds one."""
    clock = [START_S]
    tables = (f'[gauges.g{n}]\npath = "g{n}.csv"\n{site(f"s{n}", f"g{n}")}' for n in range(gauges))
    for n in range(gauges):
        past = range(START_S - 2 * DAY_S, START_S, STEP_S)
        rows = "".join(f"{stamp(at_s)},0\n" for at_s in past)
        (folder / f"g{n}.csv").write_text(f"time,rain_mm\n{rows}")
        os.utime(folder / f"g{n}.csv", (START_S, START_S))
    service, costs = service_in(folder, DUTY + "".join(tables), clock), np.zeros(3)
    with service.store() as held:
        service.run_once()
        held.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        for _ in range(rounds):
            clock[0] += STEP_S
            service.look_at_clock()
            for n in range(gauges):
                with (folder / f"g{n}.csv").open("a") as table:
                    table.write(f"{stamp(clock[0] - STEP_S)},{rain_um(1, 0.02)[0] / 1000}\n")
                os.utime(folder / f"g{n}.csv", (clock[0] - rng.random(),) * 2)
            marks = [written()]
            service.pull(service.files)
            marks.append(written())
            service.score_and_send()
            costs[:2] += np.diff([*marks, written()])
            if flushed:  # as five minutes would; a page that is still dirty is not counted again
                subprocess.run(["sync", *(folder / "state").glob("warnd.db*")], check=True)
        before = written()
        held.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        costs[2] = written() - before
    storing, scoring, checkpoint = costs / (gauges * rounds * 1000)
    parts = f"{storing:.1f} to store, {scoring:.1f} to score, {checkpoint:.1f} to empty the log"
    return f"{storing + scoring + checkpoint:.1f} kB a row ({parts})"


def one_row_alone(folder):
    return new_rows(folder, gauges=1, rounds=300, flushed=False)


def one_row_and_a_flush(folder):
    return new_rows(folder, gauges=1, rounds=100)


def rounds_of_200_gauges(folder):
    return new_rows(folder, gauges=200, rounds=6)


def forecasts(folder, days=20):
    """Seven days of hours: 51 members every six hours, or one member every hour."""
    feed = '[feeds.forecast]\npath = "f.csv"\n[gauges.g]\npath = "g.csv"\n'
    results = []
    for members, every_s in (51, 6 * HOUR_S), (1, HOUR_S):
        (own := folder / str(members)).mkdir()
        service = service_in(own, DUTY + feed + site("s", "g"), [START_S + (days + 8) * DAY_S])
        before = size(own / "state")
        with service.store(durable=False) as store:
            for at_s in range(START_S, START_S + days * DAY_S, every_s):
                start_s = at_s + np.arange(168) * HOUR_S
                amounts = rain_um((members, 168), 0.3) // 2
                if members > 1:
                    issue = ForecastRain(at_s, at_s, start_s, start_s + HOUR_S, amounts)
                    add_forecasts(store, {"forecast/site/s": [issue]})
                else:
                    new = {"forecast/site/s": make_readings(start_s, HOUR_S, amounts[0])}
                    add_readings(store, Arrival("forecast", "f.csv", at_s), new)
        fresh = size(own / "state") - before
        with suppress(ImportError):  # format 1 thinned nothing
            from warnd.service.feeds.old_forecasts import thin_forecasts_if_due

            thin_forecasts_if_due(service.watchlist, service.clock())
        fresh_kb, old_kb = np.array([fresh, size(own / "state") - before]) / days / 1000
        results.append(f"{members} members, {fresh_kb:.1f} kB a day, and {old_kb:.1f} once old")
    return "; ".join(results)


def a_warning_to_200(folder, count=200):
    names = [f"r{n}" for n in range(count)]
    people = "".join(f'[recipients.{name}]\nemail = "{name}@example.org"\n' for name in names)
    web = '[web]\npublic_url = "https://warnd.example.org"\n[gauges.g]\npath = "g.csv"\n'
    clock = [START_S + 9 * HOUR_S]
    service = service_in(folder, people + web + site("s", "g", repr(names)), clock)
    days = "date,rain_mm\n" + "".join(f"2024-02-{day:02},3\n" for day in range(1, 30))
    (folder / "g.csv").write_text(days)
    service.run_once()
    before = size(folder / "state")
    (folder / "g.csv").write_text(f"{days}2024-03-01,90\n")
    clock[0] += HOUR_S
    service.run_once()
    return f"{(size(folder / 'state') - before) / count / 1000:.1f} kB for each recipient"


CASES = [
    *(one_file_each, a_file_for_every_reading, history),
    *(one_row_alone, one_row_and_a_flush, rounds_of_200_gauges, forecasts, a_warning_to_200),
]

if __name__ == "__main__":
    configure_logs()
    for case in CASES:
        if case.__name__ in sys.argv[1:] or not sys.argv[1:]:
            # Not in /tmp, which may be in memory, where no write is counted.
            with TemporaryDirectory(dir="/var/tmp") as folder:
                print(f"{case.__name__.replace('_', ' ')}: {case(Path(folder))}", flush=True)
