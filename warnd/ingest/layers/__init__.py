"""Sites and zones from users' GIS layers and tables.

`reader` gives any such file as a table with a shape for each row. `shapes` is the geometry.
`sites` and `zones` make rows for the settings to validate, and `sections` cuts up long roads.

GeoJSON is read without shapely or GDAL, so that the service needs no extra for it.
"""
