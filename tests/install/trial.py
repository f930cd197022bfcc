"""Install the last commit in each documented way, and use it. It needs a package index.

    python -m tests.install.trial /tmp/trial --python /usr/bin/python3

Run as root, it uses each installation as `nobody`, who can write neither there nor in a home.
"""

import argparse
import os
import resource
import shlex
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path

from tests.install.tour import NEEDING_EXTRAS, take_tour, write_inputs

CHECKOUT = Path(__file__).parents[2]
AS_ROOT = os.getuid() == 0
NOBODY = 65_534
NOISE = (
    "Traceback",
    "Warning: /",
    "UserWarning",
    "DeprecationWarning",
    "RuntimeWarning",
    "Matplotlib",
)


def run(*words, code=0, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == code, f"{words}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def install(python, environment, *what):
    run(python, "-m", "venv", environment)
    run(environment / "bin/pip", "install", *what)


def call_warnd(environment, desk, words, code):
    settings = {"HOME": "/nonexistent", "TMPDIR": str(desk), "OPENBLAS_NUM_THREADS": "1"}
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if AS_ROOT else {}
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    printed = run(environment / "bin/warnd", *words, code=code, cwd=desk, env=settings, **user)
    assert not any(noise in printed for noise in NOISE), printed
    if "--help" not in words:
        cpu_s = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
        print(f"{environment.name}: {cpu_s:4.1f} s of CPU for {' '.join(words)}", flush=True)
    return printed


def use(environment):
    desk = environment.with_name(f"{environment.name} desk")
    desk.mkdir()
    write_inputs(desk)
    if AS_ROOT:
        os.chown(desk, NOBODY, NOBODY)
    call = partial(call_warnd, environment, desk)
    take_tour(call)
    assert "report.html" in call(["demo"], 0)
    if AS_ROOT:
        start_in_closed_folder(environment, desk / "closed")
    return call


def start_in_closed_folder(environment, folder):
    """As `sudo -u warnd` does in the home of root. The search must go on to /etc/warnd."""
    folder.mkdir(mode=0o700)
    assert "/etc/warnd" in call_warnd(environment, folder, ["status"], 2)


def add_extra_as_told(call):
    words = NEEDING_EXTRAS[0].split()
    run(*shlex.split(call(words, 2).partition("run: ")[2]), cwd="/")
    assert "pip install" not in call(words, 2)


def build_wheel(python, folder):
    """By way of the source distribution, so that this is tried too."""
    run("git", "archive", "--prefix=source/", "--output", folder / "head.tar", "HEAD", cwd=CHECKOUT)
    run("tar", "xf", "head.tar", cwd=folder)
    install(python, folder / "builder", "build")
    run(folder / "builder/bin/python", "-m", "build", "--outdir", folder, folder / "source")
    shutil.rmtree(folder / "source")
    return next(folder.glob("*.whl"))


def make_demo(python, clone):
    """Time the silences through a pipe, where no progress bar can fill them."""
    run("git", "clone", CHECKOUT, clone)
    words, silences = ["make", "demo", f"PYTHON={python}"], []
    piped = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(words, cwd=clone, **piped) as make:
        heard_s, last_line = time.monotonic(), "the start"
        for line in make.stdout:
            silences.append((time.monotonic() - heard_s, last_line))
            heard_s, last_line = time.monotonic(), line.strip()
    assert make.returncode == 0 and "report.html" in last_line, last_line
    print(f"make demo took {sum(silence_s for silence_s, _ in silences):.0f} s.")
    for silence_s, line in sorted(silences, reverse=True)[:4]:
        print(f"{silence_s:4.0f} s of silence after: {line[:70]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder, outside the checkout")
    parser.add_argument("--python", default="/usr/bin/python3", help="one that nobody can run")
    asked = parser.parse_args()
    folder, python = asked.folder.absolute(), asked.python
    folder.mkdir()

    pins = CHECKOUT / "deploy/constraints.txt"
    install(python, folder / "wheel", "--constraint", pins, build_wheel(python, folder))
    add_extra_as_told(use(folder / "wheel"))

    install(python, folder / "git", f"git+{CHECKOUT.as_uri()}")  # with the newest of everything
    use(folder / "git")

    make_demo(python, folder / "clone")
    print("Every installation works.")


if __name__ == "__main__":
    main()
