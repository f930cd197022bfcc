"""The shipped Swiss law on six debris flows near Santiago, mapped by Jason Goetz and others.

Their sources are points with no size, so each is given the size of a source from a map. A flow's
toe is the lowest point of its outline. Nothing in warnd was chosen on these flows.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import shapely

from tests.support.data import reference
from warnd.config.maps import ReachSettings
from warnd.maps.runout.prone_ground import USUAL_AREA_M2
from warnd.maps.runout.survey import ReachEstimator
from warnd.maps.terrain.grid import WGS84, reproject_points
from warnd.maps.terrain.raster import read_grid, sample_layer
from warnd.maps.terrain.vectors import read_vectors

FOLDER = reference("spatial/runout_chile")
DEM, SOURCES = FOLDER / "elev_12_5m.tif", FOLDER / "dflow_source_pnt.shp"


def toe_of(track, crs):
    corners = shapely.get_coordinates(track.segmentize(10))
    return shapely.Point(corners[np.nanargmin(sample_layer(DEM, *corners.T, crs))])


def follow(number, toe, crs):
    """Work out one source's reach, with a building standing at the flow's toe."""
    with tempfile.TemporaryDirectory() as folder:
        building = Path(folder, "toe.geojson")
        lon_lat = list(map(float, reproject_points(crs, WGS84, toe.x, toe.y)))
        building.write_text(json.dumps({"type": "Point", "coordinates": lon_lat}))
        files = {"dem": DEM, "source": SOURCES, "buildings": building}
        estimator = ReachEstimator(ReachSettings.model_construct(**files, area_m2=USUAL_AREA_M2))
    return estimator.follow(estimator.sources()[number])


def main():
    crs = read_grid(DEM).crs
    tracks = read_vectors(FOLDER / "dflow_runout_ply.shp", crs).shapes
    print("flow | to the toe | estimate | by | steep for | toe listed | path in the mapped track")
    for number, source in enumerate(read_vectors(SOURCES, crs).shapes):
        track = min(tracks, key=source.distance)
        toe = toe_of(track, crs)
        found, straight_m = follow(number, toe, crs), source.distance(toe)
        along_m = np.linspace(0, min(straight_m, found.track.line.length), 200)
        path = shapely.points(found.source.frame.to_grid(found.track.points(along_m)))
        reach, on_track = found.reach, shapely.intersects(track, path).mean()
        print(
            f"{number + 1} | {straight_m:,.0f} m | {reach.distances} | {reach.method} | "
            f"{reach.steep_for_m or 0:,.0f} m | {bool(reach.in_the_way)} | "
            f"{on_track:.0%} of {along_m[-1]:,.0f} m"
        )


if __name__ == "__main__":
    main()
