"""Inventories, a site table and a reply in agencies' layouts, through the commands."""

import shutil

import pytest

from tests.support.commands import warnd
from tests.support.data import reference
from tests.support.station import read_rows
from warnd.ingest.settings import load_settings

SLIDE = ("2024-05-15", "", "ridge")
FAR = ("2024-04-20", "", ""), ("2024-04-25", "", "")


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    for name in "warnd.toml", "rain.csv":
        shutil.copyfile(reference(f"../cases/{name}"), folder / name)
    warnd("ingest", "--config", folder / "warnd.toml")
    return folder / "warnd.toml"
