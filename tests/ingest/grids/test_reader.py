"""Grid files of each format, read at a place by `warnd read`."""

import csv
import gzip

import numpy as np
import pytest

from tests.support.commands import warnd
from tests.support.data import reference
from tests.support.grids import frames, write_geotiff, write_grib, write_netcdf
from warnd.config.grids import parse_rain_unit

BOM, AT_BOM = "grids/66_20201031_05{}000.prcp-c10.nc", "-28.3831,153.1915"
OPERA = "grids/T_PAAH22_C_EUOC_20241126010000.hdf"


def run(path, at="4.59,101.35", expect=0, **keys):
    return warnd(
        "read", path, "--at", at, *(f"--set={k}={v}" for k, v in keys.items()), expect=expect
    )


def read(*words, **keys):
    """Each period's start and end, from the day of the month to the minute, and its rain."""
    _, *rows = csv.reader(run(*words, **keys).out.splitlines())
    return [(start[8:16], end[8:16], float(mm) if mm else None) for start, end, mm in rows]


def refusal(path, **keys):
    said = run(path, expect=2, **keys).err
    assert path.name in said
    return said


def test_real_files_give_the_values_that_their_source_lists():
    found = [row for n in range(3) for row in read(reference(BOM.format(n)), AT_BOM)]
    assert found[0] == ("31T04:50", "31T05:00", 15.1)
    assert [mm for *_, mm in found] == [15.1, 8.45, 1.45]
    [(start, end, mm)] = read(reference(OPERA), "50.5313,1.0235", step="15m")
    assert (start, end, mm) == ("26T00:45", "26T01:00", pytest.approx(205.05 / 4, abs=0.001))
    mrms = reference("grids/PrecipRate_00.00_20190610-005800.grib2")
    assert read(mrms, "28.585,-81.235", step="2m") == [("10T00:56", "10T00:58", 5.077)]  # 152.3/30
    chirps = reference("grids/valparaiso/CHIRPS5km.tif")
    days = [
        mm for *_, mm in read(chirps, "-33.02,-71.02", unit="mm", start="1983-01-01", step="1d")
    ]
    assert (round(sum(days), 1), round(days[233], 1)) == (278.1, 38.8)


def test_odim_tells_dry_from_no_cover():
    madrid, atlantic, antipode = "40.4,-3.7", "45,-15", "-55,-170"
    found = [read(reference(OPERA), at, step="15m")[0][2] for at in (madrid, atlantic, antipode)]
    assert found == [0, None, None]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("kg m-2 s-1", (1, 1)),
        ("kg/(m^2*s)", (1, 1)),
        ("kg m**-2", (1, None)),
        ("mm h-1", (1, 3600)),
        ("mm/day", (1, 86_400)),
        ("m", (1000, None)),
        ("0.1 mm", (0.1, None)),
    ],
)
def test_units_as_their_makers_spell_them(text, meaning):
    assert parse_rain_unit(text) == meaning


def test_netcdf_periods_come_from_bounds_or_spacing_and_a_doubtful_stamp_is_asked_for(tmp_path):
    path, expected = tmp_path / "a.nc", [("01T00:00", "01T01:00", 3.6), ("01T01:00", "01T02:00", 0)]
    write_netcdf(path, frames(0.001, 0), [0.5, 1.5], "kg m-2 s-1", bounds=[[0, 1], [1, 2]])
    assert read(path) == expected
    write_netcdf(path, frames(0.0036, -1e-12), [9, 10], "m", units="hours since 2024-03-01 0:00 +8")
    assert "Set stamp" in refusal(path)
    assert read(path, stamp="end") == expected
    write_netcdf(path, frames(7, -3), [0, 24], "mm/day", lon=(279.5, 280.5, 281.5))
    assert read(path, "4.1,-79.1") == [("01T00:00", "02T00:00", 7), ("02T00:00", "03T00:00", None)]
    assert read(path, "3.9,-79.1")[0][2] is None
    assert '"K", is not one of rain' in refusal(path, variable="t2m")
    assert "one of t2m, tp" in refusal(path, variable="rain")
    assert "real calendar" in refusal(write_netcdf(path, frames(1, 1), [0, 24], calendar="360_day"))
    assert "daily or finer" in refusal(write_netcdf(path, frames(1), [0], bounds=[[0, 744]]))


@pytest.mark.parametrize("parameter", [8, 52])  # an amount, and a rate that has been added up
def test_a_models_running_totals_become_the_rain_of_each_period(tmp_path, parameter):
    path = write_grib(tmp_path / "run.grib2", frames(2, 12, 12), [1, 3, 6], parameter)
    expected = [
        ("01T00:00", "01T01:00", 2),
        ("01T01:00", "01T03:00", 10),
        ("01T03:00", "01T06:00", 0),
    ]
    assert read(path) == expected
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert read(path) == expected


def test_running_totals_with_no_bounds_are_asked_about_and_real_rain_is_not(tmp_path):
    path, rain_mm, hours = tmp_path / "a.nc", [0, 2, 3, 0, 0, 9, 1, 0], range(20, 28)
    write_netcdf(path, frames(*np.cumsum(rain_mm)), hours)
    assert "Set totals_since" in refusal(path, stamp="end")
    assert [mm for *_, mm in read(path, totals_since="first")] == rain_mm[1:]
    assert read(path, stamp="end", totals_since="previous")[-1][2] == 15
    write_netcdf(path, frames(0, 2, 5, 5, 5, 9, 10, 10), hours)  # starting again after midnight
    found = read(path, totals_since="midnight")
    assert [mm for *_, mm in found] == rain_mm
    assert (found[0][:2], found[5][:2]) == (("01T00:00", "01T20:00"), ("02T00:00", "02T01:00"))
    for real_mm in rain_mm, [0, 0, 1, 2, 4, 8, 16, 32], [0, 5, 5, 5, 5, 5, 5, 5]:
        found = read(write_netcdf(path, frames(*real_mm), hours), stamp="end")
        assert [mm for *_, mm in found] == real_mm


def test_a_geotiff_is_dated_by_its_name_and_nothing_is_guessed(tmp_path):
    def named(name, *values, **options):
        return write_geotiff(tmp_path / name, frames(*values or [8]), **options)

    assert read(named("chirps-v2.0.2024.03.01.tif")) == [("01T00:00", "02T00:00", 8)]
    assert read(named("2024-03-31.tif"), timezone="Europe/Rome") == [("30T23:00", "31T22:00", 8)]
    timed = named("r_202403010510.tif")
    assert "Set step" in refusal(timed)
    assert "Set stamp" in refusal(timed, step="10m")
    assert read(timed, step="30m", unit="mm/h") == [("01T04:40", "01T05:10", 4)]
    odd = named("3IMERG.20240301-S053000-E055959.tif")
    assert "Set date_format" in refusal(odd)
    keys = {"date_format": "%Y%m%d-S%H%M", "step": "30m", "stamp": "start", "unit": "0.1mm"}
    assert read(odd, **keys) == [("01T05:30", "01T06:00", 0.8)]
    assert "set unit" in refusal(named("20240301.tif", unit=""))
    assert "Set crs" in refusal(named("20240301.tif", crs=None))
    assert "Set start and step" in refusal(named("20240301.tif", 1, 2))
    assert read(named("20240301.tif", nodata=8))[0][2] is None
    assert read(named("20240301.tif"), missing=8)[0][2] is None


def test_a_file_cut_off_anywhere_is_refused_or_right_and_never_dry(tmp_path):
    paths = [
        write_geotiff(tmp_path / "20240301.tif", frames(8)),
        write_netcdf(tmp_path / "a.nc", frames(8), [1], bounds=[[0, 1]]),
        write_grib(tmp_path / "a.grib2", frames(8), [1]),
    ]
    for path in paths:
        whole = path.read_bytes()
        for size in np.linspace(0, len(whole) - 9, 6, dtype=int):
            path.write_bytes(whole[:size])
            refusal(path)
