"""Install, upgrade and use warnd under a booted systemd, by the commands in its manual.

    python -m tests.install.booted /tmp/booted --old a52b0c4

It needs root on x86-64, Python 3.11 with the test extra, debootstrap, qemu-system-x86, a Debian
mirror, a package index and 6 GB. The rain is synthetic. If a step fails, the guest runs on, with
its process number in qemu.pid, and --steps can go on from there.
"""

import argparse
import json
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from io import BytesIO
from pathlib import Path

from openpyxl import Workbook

from tests.install.guest import Guest

CHECKOUT = Path(__file__).parents[2]
# Emulation is too slow for these lines of the manual, so they are run in the tree before it boots.
NATIVE = re.compile(r" -m venv |/pip install | demo ")
NEW = "new=/opt/warnd-new"
TRIAL = "/srv/trial"  # in the guest: the source of each version, and what is set aside
SITES = "Cutting", "Bridge", "Tunnel"
SETTINGS = """\
timezone = "UTC"
[smtp]
host = "127.0.0.1"
port = 2525
security = "none"
sender = "warnd@example.org"
username = "warnd"
password = { credential = "smtp" }
[recipients.duty]
email = ["duty@example.org"]
[web]
listen = "127.0.0.1:8470"
""" + "".join(
    f'[gauges.{name.lower()}]\npath = "/srv/gauges/{name}.csv"\n'
    f'[sites.{name.lower()}]\nname = "{name}"\nrain = ["{name.lower()}"]\n'
    'lat = 4.59\nlon = 101.35\nrules = "ft185"\nnotify = ["duty"]\n'
    for name in SITES
)
CAP = """\
[cap]
sender = "warnd@example.org"
sender_name = "A trial"
status = "exercise"
folder = "/srv/www/cap"
url = "https://example.org/cap"
"""
MAIL_UNIT = f"""\
[Unit]
Before=warnd.service
[Service]
ExecStart=/usr/bin/python3 {TRIAL}/new/tests/install/mail_server.py
[Install]
WantedBy=multi-user.target
"""


def manual(guest, page):
    """Give each block of shell commands on a page, as a list of lines."""
    text = guest.on_host(f"{TRIAL}/{page}").read_text()
    return [block.splitlines() for block in re.findall(r"(?s)```sh\n(.*?)```", text)]


def follow(guest, lines, version, native=False):
    """Run those of the manual's lines that belong in the tree, or else those for the guest."""
    chosen = [line for line in lines if bool(NATIVE.search(line)) == native]
    script = [f"cd {TRIAL}/{version}", NEW]
    script += [line for line in chosen if not line.startswith("new=")]
    (guest.natively if native else guest.run)("\n".join(script))


def storm(guest, site):
    guest.run(f"date -u -d yesterday +%F,90 >> /srv/gauges/{site}.csv")
    await_warning(guest, site)


def await_warning(guest, site):
    guest.wait_until(f"grep -s '^alert .*WARNING.*{site}' /srv/mail.log")


def await_cycle(guest):
    guest.wait_until("systemctl show warnd -p StatusText | grep Watching")


def await_log(guest, words):
    guest.wait_until(f"journalctl -u warnd -o cat | grep '{words}'")


def restarts(guest):
    return int(guest.run("systemctl show warnd -p NRestarts --value"))


def require_warnings(guest, *sites):
    """Require the console to show these sites at warning, and each to have been told once."""
    guest.wait_until("curl -fs http://127.0.0.1:8470/healthz")
    status = json.loads(guest.run("curl -fs http://127.0.0.1:8470/api/status.json"))
    assert {site["name"] for site in status["sites"] if site["level"] == "warning"} == set(sites)
    mail = guest.run("cat /srv/mail.log").splitlines()
    told = [line for line in mail if line.startswith(("alert ", "stand"))]
    assert len(told) == len(sites), told


def install_old(guest):
    """Unpack the older version. Its user and settings are made too, for what must be compiled."""
    guest.prepare()
    guest.add_unit("trial-mail", MAIL_UNIT)
    installing = manual(guest, "old/deploy/README.md")[0]
    guest.natively("\n".join([f"cd {TRIAL}/old", *installing]))
    guest.write("/etc/warnd/warnd.toml", SETTINGS)
    guest.write("/etc/warnd/credentials/smtp", "trial\n")
    for site in SITES:
        dry = 'for n in $(seq 40 -1 2); do date -u -d "$n days ago" +%F,0; done'
        guest.natively(f"mkdir -p /srv/gauges; (echo date,rain_mm; {dry}) > /srv/gauges/{site}.csv")
    guest.natively(
        "install -d -o warnd -g warnd /var/cache/warnd\n"
        "echo NUMBA_CACHE_DIR=/var/cache/warnd >> /etc/environment\n"
        "sudo -u warnd warnd demo --out /var/cache/warnd/old-demo\n"
        "sudo -u warnd warnd check"
    )


def install_new(guest):
    guest.natively("sed -i /NUMBA_CACHE_DIR/d /etc/environment")
    follow(guest, manual(guest, "new/docs/guides/install.md")[2], "new", native=True)


def boot(guest):
    guest.boot()
    guest.wait_until("curl -s --max-time 5 smtp://127.0.0.1:2525 -X NOOP")


def warn_with_old(guest):
    follow(guest, manual(guest, "old/deploy/README.md")[1], "old")
    storm(guest, "Cutting")
    guest.run("sudo -u warnd warnd ack cutting --who Before --why 'A patrol is out'")
    require_warnings(guest, "Cutting")


def upgrade(guest):
    preparing, changing_over = manual(guest, "new/docs/guides/install.md")[2:4]
    read_format = "od -An -tu1 -j63 -N1 /var/lib/warnd/{}.db".format
    follow(guest, preparing, "new")
    follow(guest, changing_over, "new")
    await_cycle(guest)
    assert "Before" in guest.run("sudo -u warnd warnd status")
    require_warnings(guest, "Cutting")
    guest.run("sudo -u warnd warnd backup /var/lib/warnd/backup.db")
    assert [int(guest.run(read_format(name))) for name in ("before-upgrade", "backup")] == [1, 2]


def warn_with_new(guest):
    storm(guest, "Bridge")
    guest.run("sudo -u warnd warnd ack bridge --who After")
    require_warnings(guest, "Cutting", "Bridge")
    assert "Bridge" in guest.run("curl -fs http://127.0.0.1:8470/ | grep -o Bridge")


def reload(guest):
    guest.run("echo 'no such thing' >> /etc/warnd/warnd.toml; systemctl reload warnd")
    await_log(guest, "settings were refused")
    guest.run("sed -i '$d; s/^name = .Tunnel/& mouth/' /etc/warnd/warnd.toml")
    guest.run("systemctl reload warnd")
    guest.wait_until("curl -fs http://127.0.0.1:8470/api/status.json | grep -o 'Tunnel mouth'")
    assert restarts(guest) == 0


def freeze(guest):
    """Rain falls while it is frozen. From here on, only systemd can read the password."""
    guest.run("chmod 600 /etc/warnd/credentials/smtp")
    guest.run("systemctl kill --kill-whom=main --signal=STOP warnd")
    storm(guest, "Tunnel")
    await_log(guest, "Watchdog timeout")
    assert restarts(guest) == 1
    require_warnings(guest, "Cutting", "Bridge", "Tunnel mouth")


def reboot(guest):
    guest.reboot()
    await_cycle(guest)
    require_warnings(guest, "Cutting", "Bridge", "Tunnel mouth")


def go_back(guest):
    """The backup knows of the first warning alone, so the later two are told again."""
    guest.run(": > /srv/mail.log")
    follow(guest, manual(guest, "new/docs/guides/install.md")[4], "new")
    await_warning(guest, "Bridge and Tunnel")
    assert "Before" in guest.run("sudo -u warnd warnd status")
    assert "Cutting" not in guest.run("grep '^alert ' /srv/mail.log")


def start_uncompiled(guest):
    """Emulated, the first cycle outlasts the watchdog, which must be put off meanwhile."""
    guest.run("systemctl stop warnd; rm -r /var/cache/warnd/warnd; systemctl start warnd")
    await_cycle(guest)
    await_log(guest, "compiling")
    assert restarts(guest) == 0


def install_afresh(guest):
    """Today's first install, with a workbook for a gauge and a folder of public alerts."""
    installing, starting, *_, publishing = manual(guest, "new/docs/guides/install.md")
    guest.run(
        "journalctl -u warnd -o short-iso --no-hostname\n"
        "systemctl disable --now warnd; userdel warnd; : > /srv/mail.log\n"
        f"mv /var/cache/warnd/warnd {TRIAL}/compiled; sed -i '$d' /srv/gauges/*.csv\n"
        "rm -r /etc/warnd /var/lib/warnd /var/cache/warnd /run/warnd /usr/local/bin/warnd\n"
        f"{NEW}; rm -r /opt/warnd; ln -s $new /opt/warnd"
    )
    follow(guest, installing, "new")
    guest.run(f"mv {TRIAL}/compiled /var/cache/warnd/warnd")
    guest.run("chown -R warnd: /var/cache/warnd/warnd")
    guest.put("/srv/gauges/Cutting.xlsx", stormy_workbook())
    guest.put("/etc/warnd/credentials/smtp", b"trial")
    settings = SETTINGS.replace("Cutting.csv", "Cutting.xlsx")
    guest.put("/etc/warnd/warnd.toml", settings.encode())
    follow(guest, starting, "new")
    await_cycle(guest)
    await_warning(guest, "Cutting")
    require_warnings(guest, "Cutting")
    guest.put("/etc/warnd/warnd.toml", (settings + CAP).encode())
    follow(guest, publishing, "new")
    guest.wait_until("sudo -u www-data grep -rl Cutting /srv/www/cap")


def stormy_workbook():
    book, today = Workbook(), datetime.now(UTC).date()
    book.active.append(["date", "rain_mm"])
    for days_ago in range(20, 0, -1):
        book.active.append([today - timedelta(days_ago), 90 * (days_ago == 1)])
    book.save(file := BytesIO())
    return file.getvalue()


def finish(guest):
    guest.run("systemctl stop warnd; journalctl -u warnd -o short-iso --no-hostname")
    guest.run("cat /srv/mail.log; systemd-analyze security warnd | tail -1")
    guest.soon("poweroff")


def fetch(guest, old, mirror):
    guest.bootstrap(mirror)
    for version, commit in ("old", old), ("new", "HEAD"):
        source = guest.on_host(f"{TRIAL}/{version}")
        source.mkdir(parents=True)
        archive = subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
        subprocess.run(["tar", "-xC", source], input=archive, check=True)
        wheels = ["--dest", guest.tree / "srv/wheels", "-c", source / "deploy/constraints.txt"]
        download = [sys.executable, "-m", "pip", "download", *wheels, "hatchling", source]
        subprocess.run(download, check=True)


STEPS = [install_old, install_new, boot, warn_with_old, upgrade, warn_with_new, reload, freeze]
STEPS += [reboot, go_back, install_afresh, start_uncompiled, finish]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder, outside the checkout")
    parser.add_argument("--old", default="a52b0c4", help="the commit of 0.1.0")
    parser.add_argument("--mirror", help="of Debian, if not that of debootstrap's choice")
    names = [step.__name__ for step in STEPS]
    parser.add_argument(
        "--steps", nargs="+", choices=names, help="only these, in an earlier folder"
    )
    asked = parser.parse_args()
    guest = Guest(asked.folder.absolute())
    if not asked.steps:
        guest.folder.mkdir()
        fetch(guest, asked.old, asked.mirror)
    for step in STEPS:
        if step.__name__ in (asked.steps or names):
            print(f"\n== {step.__name__}", flush=True)
            step(guest)
    print("Every step passed.")


if __name__ == "__main__":
    main()
