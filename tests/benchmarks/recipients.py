"""The threads of the running service while it tells 2,000 webhooks, of which some hang.

First it sends a warning, and then the notice that it cannot score. It reads Linux's /proc.
"""

import sys
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import TemporaryDirectory
from threading import Event, Thread

from tests.benchmarks.timing import WARND
from tests.support.daemon import until_today
from tests.support.station import DRY_MONTH

ANSWER_S, LONGEST_S = 0.02, 150
SITE = """
[gauges.main]
path = "main.csv"
[sites.slope]
rain = ["main"]
rules = "ft185"
notify = {names}
"""
RECIPIENT = """
[recipients.{name}]
webhook = "{name}"
digest = false
[webhooks.{name}]
url = {{ file = "{name}" }}
"""
OUTAGE = """
import pathlib, sys, time
from warnd.core.errors import InputError
from warnd.ingest.settings import load_settings
from warnd.service.health.alarm import Alarm
alarm = Alarm(load_settings(pathlib.Path(sys.argv[1])), lambda: int(time.time()))
alarm.note_failure(InputError("state", "its disk is full", "Free some space."))
alarm.tick(at_once=True)
time.sleep(600)
"""


@contextmanager
def receiver(told):
    over = Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            if not over.wait(LONGEST_S if "dead" in self.path else ANSWER_S):
                self.send_response(204)
                self.end_headers()
                told.setdefault(self.path, time.monotonic())

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 4096

    with Server(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            over.set()
            server.shutdown()


def measure(what, words, good, dead):
    names, told = [f"dead{n}" for n in range(dead)] + [f"good{n}" for n in range(good)], {}
    with TemporaryDirectory() as folder, receiver(told) as url:
        config = Path(folder, "warnd.toml")
        recipients = "".join(RECIPIENT.format(name=name) for name in names)
        config.write_text(SITE.format(names=names) + recipients)
        Path(folder, "main.csv").write_text(until_today([*DRY_MONTH, 70, None]))
        Path(folder, "state").mkdir()
        for name in names:
            Path(folder, name).write_text(f"{url}/{name}")
        threads, started = 0, time.monotonic()
        with Popen([*words, config], stdout=DEVNULL, stderr=DEVNULL) as process:
            while len(told) < good and time.monotonic() < started + LONGEST_S:
                threads = max(threads, len(list(Path(f"/proc/{process.pid}/task").iterdir())))
                time.sleep(0.1)
            process.kill()
    took_s = max(told.values(), default=started) - started
    print(
        f"{what}, behind {dead} that hang: {len(told):,} told in {took_s:.0f} s, {threads} threads"
    )


if __name__ == "__main__":
    measure("a warning", [*WARND, "run", "--config"], 1_900, 100)
    measure("an outage", [sys.executable, "-c", OUTAGE], 1_900, 100)
