"""A map whose model was rejected clears no ground."""

import numpy as np
import pytest
import rasterio
from shapely import box

from tests.support.commands import warnd
from tests.support.mailserver import text_of
from tests.support.station import ONE_SITE, at
from tests.support.terrain import hills, read_tif, write_geojson, write_tif
from warnd.core.verdicts import StudyVerdict
from warnd.models import Model, save_model
from warnd.models.kinds.linear import Linear

BREAKS = [0.15, 0.3, 0.5, 0.7]


def make_map(folder, **facts):
    """Very low everywhere."""
    notes = {"class_breaks": BREAKS, "cell_m": 10, **facts.pop("notes", {})}
    save_model(Model(("slope",), Linear([[0]], [0.1]), notes=notes, **facts), folder / "model.h5")
    write_tif(folder / "dem.tif", hills((20, 20)))
    warnd("map", folder / "model.h5", "--dem", folder / "dem.tif", "--out", folder)


def storm(station):
    write_geojson(station.folder / "slope.geojson", box(50, 50, 100, 100))
    site = ONE_SITE.replace('rules = "ft185"', 'rules = "lhasa"\ngeometry = "slope.geojson"')
    station.configure(site, top='[susceptibility]\nmap = "susceptibility.tif"\n')
    station.rain([40])
    station.run_at(at(1))
    return station.site()["level"]


def test_a_rejected_map_leaves_rain_alone_to_decide(station):
    make_map(station.folder, notes=StudyVerdict("rejected", "it failed").entries)
    (station.folder / "model.h5").unlink()
    assert storm(station) == "warning"
    [message] = station.mail.take()
    for said in (text_of(message), station.command("check").out):
        assert "rejected by its own study: it failed" in said and "worst spot is at" not in said


def test_an_accepted_map_is_believed(station):
    make_map(station.folder, notes=StudyVerdict("accepted", "it won").entries)
    assert storm(station) == "normal"
    assert "accepted by its study: it won" in station.command("check").out


@pytest.mark.parametrize(
    ("breaks", "level"), [(BREAKS, "warning"), ([0.2, 0.3, 0.5, 0.7], "normal")]
)
def test_a_map_of_the_first_release_takes_the_verdict_of_its_own_model(station, breaks, level):
    make_map(station.folder, held_out={"block_auc": 0.51})
    path = write_tif(station.folder / "susceptibility.tif", np.full((20, 20), 0.1))
    with rasterio.open(path, "r+") as file:
        file.update_tags(class_breaks=",".join(map(repr, breaks)))
    assert storm(station) == level


def test_a_days_hazard_carries_the_verdict(tmp_path):
    make_map(tmp_path, notes=StudyVerdict("rejected", "it failed").entries)
    (tmp_path / "rain").mkdir()
    for day in range(1, 8):
        write_tif(tmp_path / f"rain/2024-03-0{day}.tif", np.full((20, 20), 40.0))
    options = "--susceptibility", tmp_path / "susceptibility.tif", "--rain", tmp_path / "rain"
    assert "it failed" in warnd("map", "--date", "2024-03-07", *options, "--out", tmp_path).err
    assert (read_tif(tmp_path / "hazard-2024-03-07.tif") == 2).all()
    with rasterio.open(tmp_path / "hazard-2024-03-07.tif") as file:
        assert file.tags()["verdict"] == "rejected"
