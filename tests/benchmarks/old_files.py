"""What a look at synthetic gauge files costs when nothing is new, and when one file is."""

import os
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import structlog

from warnd.service.runner import Service, load_checked

HEAD = '[maildir]\npath = "mail"\n[recipients.duty]\nemail = ["duty@example.org"]\n'
GAUGE = '[gauges.g{number}]\npath = "rain/{name}"\nstep = "1h"\n'
SITE = '[sites.slope]\nrain = ["g0"]\nrules = "ft185"\nnotify = ["duty"]\n'
LOOKS = 6  # five seconds apart, as in the service


def write(folder, name, days_ago):
    at_s, path = time.time() - 86_400 * days_ago - 7_200, folder / "rain" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"time,rain_mm\n{time.strftime('%F %H:00', time.gmtime(at_s))},0.2\n")
    os.utime(path, (at_s, at_s))


def measure(folder, what, gauge_count, file_count, pattern):
    """Each gauge has a file for each day, whose number takes the place of the pattern's star."""
    names = [pattern.format(number) for number in range(gauge_count)]
    for name, day in product(names, range(file_count)):
        write(folder, name.replace("*", str(day)), day)
    gauges = "".join(GAUGE.format(number=number, name=name) for number, name in enumerate(names))
    (folder / "warnd.toml").write_text(HEAD + gauges + SITE)
    service = Service(load_checked(folder / "warnd.toml"))

    def look(after_s):
        time.sleep(after_s)
        began_s = time.process_time()
        service.pull(service.files)
        return time.process_time() - began_s

    for _ in range(2):
        look(2)
    idle_s = sum(look(5) for _ in range(LOOKS)) * 12 / LOOKS
    write(folder, names[0].replace("*", "new"), -1 / 24)
    print(f"{what}: {idle_s:.2f} s of CPU in an idle minute, {look(2):.2f} s for a new file")


if __name__ == "__main__":
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    for case in (
        ("one gauge with 50,000 files", 1, 50_000, "*.csv"),
        ("200 gauges with 250 files each, in a folder each", 200, 250, "{}/*.csv"),
        ("the same in one folder", 200, 250, "{}-*.csv"),
        ("10,000 gauges with a file each", 10_000, 1, "{}.csv"),
    ):
        with TemporaryDirectory() as name:
            measure(Path(name), *case)
