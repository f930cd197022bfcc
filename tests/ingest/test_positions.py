"""Mistakes in the gauges' positions."""

import pytest

from warnd.core.errors import InputError
from warnd.ingest.settings import load_settings

SETTINGS = """
[gauges.net]
path = "*.csv"
gauge_column = "station"
{positions}
[sites.slope]
lat = 44
lon = 9
rain = ["nearby"]
rules = "ft185"
"""


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (None, "nearby needs gauges that have a position"),
        ("id,lat,lon\nA,9,44\n", "no gauge is within 50 km: the nearest, net/A"),
        ("id,lat,lon\nA,44,9\na,44.1,9\n", '"a" has another position on line 2'),
        ("id,lat,lon\nA,44,\n", "Give both lat and lon"),
        ("id,x,y\nA,500000,4900000\n", "set layer_crs"),
    ],
)
def test_a_mistake_is_named(tmp_path, table, cause):
    (tmp_path / "stations.txt").write_text(table or "")
    positions = 'positions = "stations.txt"' if table else ""
    (tmp_path / "warnd.toml").write_text(SETTINGS.format(positions=positions))
    with pytest.raises(InputError, match=cause):
        load_settings(tmp_path / "warnd.toml")
