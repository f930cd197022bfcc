"""Reading grids at sites beside xarray and rasterio, and what a folder costs the service."""

import shutil
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import h5py
import numpy as np
import rasterio
import xarray
from rasterio import warp

from tests.benchmarks.timing import best_seconds, compare
from tests.support.data import ROOT
from warnd.config.grids import GridFormat, GridSettings
from warnd.ingest.feeds.grids import GridFeed
from warnd.ingest.grids.contents import Places
from warnd.ingest.grids.reader import read_grid_file
from warnd.service.feeds.pulling import pull
from warnd.store.database import Store

BOM = ROOT / "grids/66_20201031_050000.prcp-c10.nc"
CHIRPS = ROOT / "grids/valparaiso/CHIRPS5km.tif"
MRMS = ROOT / "grids/PrecipRate_00.00_20190610-005800.grib2"
random = np.random.default_rng(0)


def around(lat, lon, count):
    return Places(*(centre + random.uniform(-0.4, 0.4, count) for centre in (lat, lon)))


def beside_xarray(count):
    places = around(-27.7, 153.2, count)
    with rasterio.open(BOM) as file:
        x, y = (xarray.DataArray(km) for km in np.divide(places.projected(file.crs), 1_000))

    def theirs():
        with xarray.open_dataset(BOM) as file:
            return file.precipitation.sel(x=x, y=y, method="nearest").to_numpy()

    def ours():
        return read_grid_file(BOM, GridFormat(), places).depth_mm[0]

    np.testing.assert_allclose(ours(), theirs(), atol=1e-4)
    compare(f"NetCDF radar, {count:,} sites", best_seconds(ours), best_seconds(theirs))


def beside_rasterio(title, path, places, per_hour=1, **keys):
    def theirs():
        with rasterio.open(path) as file:
            points = zip(
                *warp.transform("EPSG:4326", file.crs, places.lon, places.lat), strict=True
            )
            return np.array(list(file.sample(points))).T

    def ours():
        return read_grid_file(path, GridFormat(**keys), places).depth_mm

    expected = theirs()
    np.testing.assert_allclose(ours() * per_hour, np.where(expected < 0, np.nan, expected), 1e-5)
    compare(title, best_seconds(ours), best_seconds(theirs))


def folder(sites, files):
    """Copies of one real radar file, ten minutes apart."""
    places = around(-27.7, 153.2, sites)
    points = enumerate(zip(places.lat, places.lon, strict=True))
    first_s = int(datetime(2020, 1, 1, tzinfo=UTC).timestamp())
    with tempfile.TemporaryDirectory() as name, Store(Path(name), durable=False) as store:
        (radar := Path(name, "radar")).mkdir()
        feed = GridFeed("grid", GridSettings(path=radar), {str(n): (str(n), p) for n, p in points})
        for title, added in ("first", range(files)), ("one more", [files]), ("idle", []):
            for n in added:
                with h5py.File(shutil.copyfile(BOM, radar / f"{n}.nc"), "r+") as file:
                    file["start_time"][()] = first_s + 600 * n
                    file["valid_time"][()] = first_s + 600 * (n + 1)
            began = time.process_time()
            outcome = pull(store, feed, lambda: int(time.time()), live=False)
            took = time.process_time() - began
            print(f"{files:,} files, {sites:,} sites, {title}: {took:.3f} s, {outcome.summary}")


if __name__ == "__main__":
    for count in 1, 5_000:
        beside_xarray(count)
    days = {"unit": "mm", "start": "1983-01-01", "step": "1d"}
    beside_rasterio("GeoTIFF of 243 days, 200 sites", CHIRPS, around(-33, -71, 200), **days)
    beside_rasterio("GRIB2 radar, 200 sites", MRMS, around(28.6, -81.2, 200), 30, step="2m")
    folder(200, 2_000)
    folder(5_000, 144)
