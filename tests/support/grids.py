"""Synthetic grid files of 2 x 3 cells of a degree, from 4 to 6 north and 100 to 103 east."""

import numpy as np
import rasterio
import rasterio.shutil
from affine import Affine
from scipy.io import netcdf_file

CORNER = Affine(1, 0, 100, 0, -1, 6)


def frames(*values):
    """Each value falls in the cell of 4.59, 101.35. The cell east of it has half as much."""
    stack = np.zeros((len(values), 2, 3), np.float32)
    stack[:, 1, 1], stack[:, 1, 2] = values, np.divide(values, 2)
    return stack


def write_geotiff(path, stack, unit="mm", **options):
    path.parent.mkdir(exist_ok=True)
    profile = {"crs": "EPSG:4326", "transform": CORNER, "dtype": stack.dtype} | options
    with rasterio.open(path, "w", "GTiff", 3, 2, len(stack), **profile) as file:
        file.write(stack)
        file.units = [unit] * len(stack)
    return path


def write_netcdf(path, stack, hours, unit="mm", bounds=None, lon=(100.5, 101.5, 102.5), **time):
    """Times are in hours from 1 March 2024. Latitude rises, and is the last axis."""
    path.parent.mkdir(exist_ok=True)
    with netcdf_file(path, "w") as file:

        def add(name, dimensions, values, **attributes):
            for dimension, size in zip(dimensions, np.shape(values), strict=True):
                if dimension not in file.dimensions:
                    file.createDimension(dimension, size)
            variable = file.createVariable(name, "d", dimensions)
            variable[:] = values
            for key, text in attributes.items():
                setattr(variable, key, text)

        time = {"units": "hours since 2024-3-1 0:0:0", "bounds": "time_bnds"} | time
        add("time", ["time"], hours, **time)
        add("lat", ["lat"], [4.5, 5.5])
        add("lon", ["lon"], lon)
        add("t2m", ["time", "lon", "lat"], np.ones((len(stack), 3, 2)), units="K")
        add("tp", ["time", "lon", "lat"], stack[:, ::-1].transpose(0, 2, 1), units=unit)
        if bounds:
            add("time_bnds", ["time", "two"], bounds)
    return path


def write_grib(path, stack, hours, parameter=8):
    """Totals since the start of 1 March 2024, up to each of `hours`, by the WMO's template 4.8."""
    options = {"DISCIPLINE": 0, "IDS": "CENTER=7 REF_TIME=2024-03-01T00:00:00Z", "PDS_PDTN": 8}
    for band, hour in enumerate(hours, 1):
        options[f"BAND_{band}_PDS_TEMPLATE_ASSEMBLED_VALUES"] = (
            f"1 {parameter} 2 0 96 0 0 1 0 1 0 0 255 0 0 2024 3 1 {hour} 0 0 1 0 1 2 1 {hour} 255 0"
        )
    tiff = write_geotiff(path.with_suffix(".tif"), stack)
    rasterio.shutil.copy(tiff, path, "GRIB", **options)
    tiff.unlink()
    return path
