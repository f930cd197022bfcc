"""Small GIS layers, written as GeoJSON."""

import json


def feature(kind, coordinates, **properties):
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def point(lon, lat, **properties):
    return feature("Point", [lon, lat], **properties)


def line(*points, **properties):
    return feature("LineString", points, **properties)


def ring(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def box(west, south, east, north, **properties):
    return feature("Polygon", [ring(west, south, east, north)], **properties)


def write_layer(path, *features, crs=None):
    stated = {"crs": {"type": "name", "properties": {"name": crs}}} if crs else {}
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features} | stated))
    return path
