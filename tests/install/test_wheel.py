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


def test_the_core_commands_run_from_it_without_extras_and_the_rest_ask_for_them(unpacked, tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "tests.install.without_extras"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": f"{unpacked}{os.pathsep}{CHECKOUT}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert Path(done.stdout.strip()).is_relative_to(unpacked)
