import numpy as np
import pytest
import shapely
from pyproj import Geod

from warnd.ingest.layers.shapes import Shape


@pytest.mark.parametrize("seed", range(20))
def test_shapes_agree_with_shapely_and_proj(seed):
    random = np.random.default_rng(seed)
    centre = random.uniform([-170, -70], [170, 70])
    walk = centre + np.cumsum(random.normal(0, 0.01, (30, 2)), axis=0)
    road = shapely.LineString(walk)
    district = road.buffer(0.003) | shapely.Point(centre + 0.2).buffer(0.02)  # holes and an island
    points = np.vstack(
        [walk + random.normal(0, 0.004, (30, 2)) for _ in range(10)] + [centre + 0.2]
    )
    points = points[np.argsort(points[:, 1])]

    polygon, line = Shape.of(district.__geo_interface__), Shape.of(road.__geo_interface__)
    assert polygon.holds(points).tolist() == shapely.contains_xy(district, points).tolist()
    assert shapely.contains_xy(district, *polygon.middle())
    assert shapely.from_geojson(polygon.as_geojson()).equals_exact(district, 1e-7)
    assert line.length_m == pytest.approx(Geod(ellps="WGS84").geometry_length(road), abs=0.01)
    assert road.distance(shapely.Point(line.middle())) < 1e-7
