"""`warnd run` as a process of its own, with the test standing in for systemd."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from queue import Queue

from tests.support.station import daily_csv
from warnd.core.threads import repeating


def until_today(rain_mm):
    return daily_csv(rain_mm, 1 - len(rain_mm), datetime.now(UTC).date())


@contextmanager
def running(station):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        address = f"warnd-test-{os.getpid()}-{station.folder.name}"
        systemd.bind(f"\0{address}")
        systemd.settimeout(0.1)
        environment = os.environ | {"NOTIFY_SOCKET": f"@{address}", "WATCHDOG_USEC": "3000000"}
        words = [sys.executable, "-m", "warnd", "run", "--config", station.config]
        with (station.folder / "log").open("w") as log:
            daemon = subprocess.Popen(words, env=environment, stderr=log)

        heard = Queue()

        def listen():
            """All the time, as the kernel holds only ten notices and drops the rest."""
            with suppress(TimeoutError):
                while True:
                    heard.put(systemd.recv(4096).decode())

        def hear(state):
            while state not in heard.get(timeout=90).split("\n"):
                pass

        try:
            with repeating(listen, 0):
                hear("READY=1")
                yield daemon, hear
        finally:
            daemon.kill()
            daemon.wait()
