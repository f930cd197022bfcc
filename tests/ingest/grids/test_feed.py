"""A folder of grids as a site's source, in the real service."""

import os

from tests.support.grids import frames, write_geotiff, write_netcdf
from tests.support.station import at

SITE = '[sites.{}]\nlat = 4.59\nlon = {}\nrain = {}\nrules = "ft185"\nnotify = ["duty"]\n'
RADAR = '[grids.radar]\npath = "radar"\n'
SLOPE = SITE.format("slope", 101.35, ["radar"])


def write_days(station, rain_mm, first_day, name="past.nc"):
    hours = [24 * day for day in range(first_day, first_day + len(rain_mm))]
    return write_netcdf(station.folder / "radar" / name, frames(*rain_mm), hours)


def replayed_mm(station, site="slope"):
    return sum(float(row["cr1"] or 0) for row in station.replay() if row["site"] == site)


def test_a_storm_warns_beside_a_broken_file_and_then_the_silence_is_named(station):
    station.configure(RADAR + SLOPE)
    write_days(station, [0] * 30, -30)
    assert station.cycle(0) == []
    storm = write_geotiff(station.folder / "radar" / "2024-03-01.tif", frames(200))
    broken = storm.with_name("2024-02-29.tif")
    broken.write_bytes(storm.read_bytes()[:100])
    [subject] = station.cycle(1, 0.5)
    assert "WARNING" in subject
    assert "2024-02-29.tif: it is cut off" in station.command("check", expect=2).err
    write_geotiff(station.folder / "whole.tif", frames(5)).replace(broken)
    station.cycle(4)
    assert station.state() == ("warning", "blind")
    [problem] = station.status()["problems"]
    assert "radar" in str(problem) and "silent since 2024-03-02" in str(problem)
    assert replayed_mm(station) == 205


def test_a_new_site_gets_its_past_and_an_edit_replaces_what_was_misread(station):
    station.configure(RADAR + SLOPE)
    write_days(station, [10, 20], -2)
    os.utime(write_days(station, [1, 1], -2, "superseded.nc"), (at(0), at(0)))
    assert "grid radar: 2 new readings" in station.command("ingest").out
    assert "grid radar: 0 new readings" in station.command("ingest").out
    others = SITE.format("east", 102.5, ["radar"]) + SITE.format("far", 10, ["radar"])
    station.configure(RADAR + SLOPE + others)
    ingested = station.command("ingest")
    assert "2 new readings" in ingested.out and "no cover at far" in ingested.err
    station.configure(RADAR + 'unit = "0.1mm"\n' + SLOPE + SITE.format("east", 102.5, ["radar"]))
    station.command("ingest")
    assert replayed_mm(station, "east") == 1.5
    station.configure(RADAR + 'stamp = "end"\n' + SLOPE)  # the same rain, a day sooner
    station.command("ingest")
    assert replayed_mm(station) == 30


def test_a_forecast_counts_only_once_its_time_has_come_and_not_for_long(station):
    station.configure(RADAR + SLOPE)
    path = write_days(station, [0] * 30 + [200, 300], -30)
    os.utime(path, (at(0, 12), at(0, 12)))
    assert station.cycle(0, 12) == []
    assert "WARNING" in station.cycle(1, 0)[0]
    station.cycle(2, 1)
    assert replayed_mm(station) == 200


def test_as_a_fallback_it_is_scaled_to_the_gauge(station):
    gauge = '[gauges.main]\npath = "main.csv"\n'
    station.configure(gauge + RADAR + SITE.format("slope", 101.35, ["main", "radar"]))
    station.rain([6] * 30)
    write_days(station, [3] * 30 + [0] * 10 + [7], 0)
    station.cycle(41)
    assert [float(row["cr1"]) for row in station.replay() if row["date"] == "2024-04-10"] == [14]


def test_rolling_totals_count_their_rain_once_through_restarts(station):
    station.configure(RADAR + 'step = "1h"\nstamp = "end"\n' + SLOPE)
    for clock, mm in ("0100", 0), ("0130", 30), ("0200", 30), ("0230", 0), ("0300", 0):
        write_geotiff(station.folder / "radar" / f"20240301_{clock}.tif", frames(mm))
        added = station.command("ingest").out
        assert f"grid radar: {int(clock.endswith('00'))} new reading" in added
