from datetime import date

import numpy as np
import pytest

from tests.support.commands import warnd
from tests.support.data import reference
from tests.support.terrain import NORTH, WEST, read_tif, write_tif
from warnd.core.shipped import RULE_PACKS
from warnd.engine.pack_checks import check_pack
from warnd.engine.rules.pack import load_pack
from warnd.maps.terrain.gridded_rain import read_rain_files
from warnd.maps.terrain.raster import read_grid

CLASSES = [1, 2, 3, 4, 5]


@pytest.fixture
def ground(tmp_path):
    """Two rows of the five classes. The edge between two cells of IMERG runs between them."""
    classes = np.array([CLASSES, CLASSES], "uint8")
    return write_tif(tmp_path / "classes.tif", classes, 1_000, corner=(WEST + 500, NORTH - 4_940))


@pytest.fixture
def rain(tmp_path):
    """Writes the days up to 7 March; each has a depth for the north and one for the south."""
    (tmp_path / "rain").mkdir()

    def write(*days):
        for day, depths in enumerate(days, start=8 - len(days)):
            path = tmp_path / f"rain/chirps-v2.0.2024.03.{day:02}.tif"
            write_tif(path, np.array(depths, float)[:, None], 0.1, "EPSG:4326", (15, 45.2))
        return tmp_path / "rain"

    return write


def hazard(ground, rain, *words, expect=0):
    words = ("--date", "2024-03-07", "--susceptibility", ground, "--rain", rain, *words)
    said = warnd("map", *words, "--out", ground.parent, expect=expect)
    return said.err if expect else (read_tif(ground.parent / "hazard-2024-03-07.tif"), said.err)


def test_the_lhasa_pack_passes_its_checks():
    pack = load_pack(RULE_PACKS / "lhasa.toml")
    check_pack(pack)
    assert len(pack.file.scenarios) >= 3


def test_wet_ground_is_crossed_with_class(ground, rain):
    # LHASA's weights are 0.6615 and 0.1654: the north has 20.2 mm and the south 19.8.
    week = rain(*[(0, 0)] * 5, (42, 40), (20, 20))
    levels, cautions = hazard(ground, week, "--ari95", 20)
    assert levels.tolist() == [[0, 0, 1, 1, 2], [0, 0, 0, 0, 0]]
    assert not cautions


def test_without_out_the_map_goes_to_a_folder_of_maps(ground, rain, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    warnd("map", "--date", "2024-03-07", "--susceptibility", ground, "--rain", rain((90, 90)))
    assert read_tif(tmp_path / "maps/hazard-2024-03-07.tif")[0, 4] == 2


def test_each_cell_may_have_its_own_wet_line(ground, rain, tmp_path):
    lines = write_tif(tmp_path / "lines.tif", [[30.0], [8.0]], 0.1, "EPSG:4326", (15, 45.2))
    levels, _ = hazard(ground, rain(*[(10, 10)] * 7), "--ari95", lines)
    assert levels[:, 4].tolist() == [0, 2]


@pytest.mark.parametrize(("south", "held"), [(np.nan, "no value"), (-1.0, "-1")])
def test_a_gap_in_the_wet_lines_is_not_filled_by_the_packs_own(ground, rain, tmp_path, south, held):
    lines = write_tif(tmp_path / "lines.tif", [[30.0], [south]], 0.1, "EPSG:4326", (15, 45.2))
    refusal = hazard(ground, rain((10, 10)), "--ari95", lines, expect=2)
    assert f"lines.tif: it holds {held} under part" in refusal


def test_missing_rain_can_raise_a_level_but_never_shows_as_normal(ground, rain):
    levels, cautions = hazard(ground, rain(*[(0, 0)] * 5, (90, 0)))
    np.testing.assert_equal(levels, [[np.nan, np.nan, 1, 1, 2], [np.nan] * 5])
    assert "on 2024-03-01" in cautions


def test_any_pack_of_daily_rain_serves(ground, rain):
    levels, _ = hazard(ground, rain(*[(29, 19)] * 7), "--rules", "ft185")
    assert levels[:, 0].tolist() == [2, 1]
    assert "sub-daily" in hazard(ground, rain((1, 1)), "--rules", "sitka", expect=2)


def test_faulty_rain_is_refused(ground, rain, tmp_path):
    assert "no rain data" in hazard(ground, tmp_path / "nothing/*", expect=2)
    assert "it holds -99," in hazard(ground, rain((-99, 0)), expect=2)
    assert "neither a file nor a depth" in hazard(ground, rain((1, 1)), "--ari95", "x", expect=2)


def test_a_real_imerg_granule_is_read_the_right_way_round(tmp_path):
    granule = reference("feeds/imerg/hhr_v06_opendap_subset.nc4")
    area = read_grid(
        write_tif(tmp_path / "a.tif", np.ones((2, 2)), 0.01, "EPSG:4326", (-29.76, 35.06))
    )
    found = read_rain_files(granule, area, [date(2020, 1, 1)])
    assert found.depth_mm.ravel() == pytest.approx([11.148554 / 2], abs=0.001)
    assert found.unfinished == [date(2020, 1, 1)]


def test_the_settings_supply_the_map_and_the_imerg_service(ground, tmp_path):
    from warnd.cli.demo.standins import StandIns

    def rain_mm_h(lat, lon, start_s, end_s):
        return np.where(lat > 45.1, 1.0, 0.5)

    with StandIns(lambda: 1_730_000_000, rain_mm_h, lambda *_: 0.3, tmp_path) as nasa:
        (tmp_path / "warnd.toml").write_text(f"""
            susceptibility = {{ map = "{ground.name}", ari95_mm = 20 }}
            sites.a = {{ lat = 45.1, lon = 15, rain = "imerg", rules = "lhasa" }}
            {nasa.feeds_toml()}
        """)
        warnd("map", "--date", "2024-03-07", "--config", tmp_path / "warnd.toml", "--out", tmp_path)
    assert read_tif(tmp_path / "hazard-2024-03-07.tif").tolist() == [[0, 0, 1, 1, 2], [0] * 5]


def mapped_from(ground, tables, rain, *words):
    config = ground.with_name("warnd.toml")
    site = f'sites.a = {{ lat = 45.1, lon = 15, rain = "{rain}", rules = "lhasa" }}'
    config.write_text(f'{site}\n{tables}\n[susceptibility]\nmap = "{ground.name}"\nari95_mm = 20')
    said = warnd("map", "--date", "2024-03-07", "--config", config, "--out", ground.parent, *words)
    return read_tif(ground.with_name("hazard-2024-03-07.tif")).tolist(), said.err


def test_a_grid_of_the_settings_is_added_up_by_day(ground, tmp_path):
    for day, hour in np.ndindex(7, 2):  # 24 mm a day in the north, and 12 in the south
        path = tmp_path / f"r_202403{day + 1:02}{hour * 12:02}00.tif"
        write_tif(path, [[1.0], [0.5]], 0.1, "EPSG:4326", (15, 45.2))
    grid = '[grids.radar]\npath = "r_*"\nunit = "mm/h"\nstep = "12h"\nstamp = "start"'
    assert mapped_from(ground, grid, "radar") == ([[0, 0, 1, 1, 2], [0] * 5], "")
    path.write_text("")
    levels, cautions = mapped_from(ground, grid, "radar", "--rain", "radar")
    assert np.isnan(levels[1]).all()
    assert "cut off" in cautions and "on 2024-03-07" in cautions


def test_gauges_are_interpolated_and_a_dead_one_is_not_dry(ground, tmp_path):
    lons, lats = read_grid(ground).lonlat([0, 1, 1], [4, 4, 3])
    tables = ""
    for n, mm in enumerate([25, 15, ""]):
        days = "".join(f"2024-03-0{day},{mm}\n" for day in range(1, 8))
        (tmp_path / f"{n}.csv").write_text(f"date,rain_mm\n2024-02-29,0\n{days}")
        tables += f'[gauges.g{n}]\npath = "{n}.csv"\nlat = {lats[n]}\nlon = {lons[n]}\n'
    levels, cautions = mapped_from(ground, tables, "nearby")
    assert ([row[4] for row in levels], levels[0][3], cautions) == ([2, 0], 1, "")
