import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    [wheel] = WheelBuilder(str(CHECKOUT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def files_in(folder):
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in found if "__pycache__" not in path.parts}


def test_the_wheel_holds_every_file_of_the_package_and_those_that_travel_with_it(unpacked):
    wanted = files_in(CHECKOUT / "warnd")
    for name in "config", "deploy", "rules":
        wanted |= {"data" / Path(name) / path for path in files_in(CHECKOUT / name)}
    assert files_in(unpacked / "warnd") == wanted


def python(folder, path, *words):
    env = os.environ | {"PYTHONPATH": str(path)}
    done = subprocess.run(
        [sys.executable, *words], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_it_finds_the_files_that_travel_with_it(unpacked, tmp_path):
    # Scoring would compile every loop again, so `tests.install.trial` does that from a wheel.
    code = "from warnd.core.shipped import RULE_PACKS; print(RULE_PACKS)"
    assert Path(python(tmp_path, unpacked, "-c", code).strip()) == unpacked / "warnd/data/rules"
    assert "Wrote" in python(tmp_path, unpacked, "-m", "warnd", "init", ".")


def test_the_core_commands_run_without_extras_and_the_rest_ask_for_them(tmp_path):
    python(tmp_path, CHECKOUT, "-m", "tests.install.without_extras")
    assert (tmp_path / "replay/report.html").exists()
