import pytest

from tests.support.commands import warnd
from tests.support.earthquakes import planted_table, write_hillside
from tests.support.studies import labelled_axes
from tests.support.usgs import Usgs


@pytest.fixture
def usgs():
    with Usgs() as server:
        yield server


@pytest.fixture(scope="session")
def hillside(tmp_path_factory):
    return write_hillside(tmp_path_factory.mktemp("terrain") / "dem.tif")


@pytest.fixture(scope="session")
def planted_study(tmp_path_factory):
    """The folder of a study of synthetic events in which wet soil slides more."""
    folder = tmp_path_factory.mktemp("study")
    table = planted_table(folder / "table.csv", soil_effect=1)
    options = "--table", table, "--soil-lag", 5, "--synthetic", "--out", folder
    with labelled_axes():
        warnd("research", "seismic", *options)
    return folder
