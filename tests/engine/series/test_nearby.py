"""The weights of the gauges near a point, and what neighbours show of a gauge."""

import numpy as np
import pytest

from warnd.core.neighbours import find_neighbours, shares_of
from warnd.core.readings import ends_s, make_readings
from warnd.core.units import DAY_S
from warnd.engine.series.gauge_checks import latest_finding
from warnd.engine.series.gauge_versions import versions_of
from warnd.engine.series.nearby import Gauge, interpolate
from warnd.engine.series.record import SourceRecord

KM = 1 / 111.195  # in degrees, along the equator
STORMS_MM = np.random.default_rng(0).gamma(0.3, 20, 90).round(1)  # synthetic


def east_of_the_point(*km):
    return find_neighbours([(0, 0)], [(0, east * KM) for east in km])


def daily(rain_mm, name=""):
    days = np.flatnonzero(np.isfinite(rain_mm))
    readings = make_readings(days * DAY_S, DAY_S, np.rint(np.take(rain_mm, days) * 1_000))
    readings["arrived_s"] = ends_s(readings)
    record = SourceRecord(name, readings, ends_s(readings), DAY_S, 0, DAY_S)
    return Gauge(record, versions_of(record))


def test_a_point_on_a_gauge_takes_its_rain_and_none_from_beyond_50_km():
    assert east_of_the_point(0, 5, 51).weight[0] == pytest.approx([1, 0, 0], abs=1e-4)
    assert not east_of_the_point(51).weight.any()


def test_gauges_that_stand_together_share_one_voice():
    # Kriging gives the lone gauge a half, and inverse distance a third.
    weight = east_of_the_point(-5, 5.001, 5.001).weight[0]
    assert weight[0] == pytest.approx(0.8 / 2 + 0.2 / 3, abs=0.01)


def test_a_gauge_behind_the_nearest_stands_in_for_it():
    _, [km], [weight] = east_of_the_point(1, 3, -15)
    shares = shares_of(weight, km, [False, True, True])
    assert weight[1] < 0.1 < 0.9 < shares[1]
    gauges = [daily([mm], name) for name, mm in zip("abc", [np.nan, 100, 20], strict=True)]
    [rain_um] = interpolate(gauges, weight, km)[1].readings["value"]
    assert rain_um == round(shares @ [0, 100_000, 20_000])


@pytest.mark.parametrize(
    ("own_mm", "fault"),
    [
        (STORMS_MM * 0.5, None),
        (np.roll(STORMS_MM, 1), "late"),
        (np.roll(STORMS_MM, -1), "early"),
        (np.append(STORMS_MM[:-3], [12.5] * 3), "repeating"),
        (np.append(STORMS_MM[:-25], [0] * 25), "stuck"),
        (np.append(STORMS_MM[:-25], STORMS_MM[-25:] / 20), "blocked"),
        (np.append(STORMS_MM[:-1], 40 + 12 * STORMS_MM[-1]), "lone"),
    ],
)
def test_neighbours_show_what_is_wrong_with_a_gauge(own_mm, fault):
    neighbours = [daily(STORMS_MM * factor).versions for factor in (0.8, 1, 1.2)]
    finding = latest_finding(daily(own_mm).versions, neighbours, np.arange(91) * DAY_S)
    assert (finding and finding.fault) == fault
