"""Rasters and vector layers, the attributes of terrain, and maps made tile by tile.

Files: `grid`, `raster`, `vectors` and `dem` read them, and `writing` and `styles` write them.

Terrain: `attributes` names what `surface`, `flow`, `windows` and `proximity` measure.

Making a map: start at `mapping.make_map`. A model's `factors` are measured on the DEM and other
`layers` by a `stack`, and its scores are cut into `classes`. `exporting` writes the factors.

Using a map: `susceptibility_map` reads one, `sampling` rates a site on it, and `hazard` crosses it
with `gridded_rain`. `exposure` counts the road, buildings and people near a site.
"""

GIS_PACKAGES = ("rasterio", "shapely", "pyogrio", "pyflwdir")  # of the extra "research"
