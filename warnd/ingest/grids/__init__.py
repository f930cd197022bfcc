"""Files of gridded rain: from radar, a weather model or a satellite to millimetres at some places.

Start with `reader`. Each of `netcdf`, `odim` and `rasters` (GeoTIFF and GRIB) opens its format and
gives the `contents` that all share, and `periods` works out when the rain fell. Watching a folder
of them is the job of `warnd.ingest.feeds.grids`.
"""
