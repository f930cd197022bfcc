"""The paper's derivations, on the figures that it prints."""

import numpy as np
from pytest import approx

from warnd.models import Model
from warnd.models.kinds.compose import Chain, on
from warnd.models.kinds.elementwise import Clip, Scale
from warnd.research.thresholds.boundary import Boundary
from warnd.research.thresholds.days import FEATURES
from warnd.research.thresholds.options import ThresholdOptions
from warnd.research.thresholds.tiers import NEVER, derive, minimum_observed, response

CR1, CR14 = FEATURES.index("cr1"), FEATURES.index("cr14")
OURS, PUBLISHED = ThresholdOptions(), ThresholdOptions(as_published=True)


def ramp(low, high):
    """A score that rises evenly as the fortnight's rain goes from 100 to 200 mm."""
    slope = (high - low) / 100
    return Model(FEATURES, on([CR14], Chain((Clip(100, 200), Scale(slope, low - 100 * slope)))))


RAMP = ramp(0.02, 0.22)


def table(rain_mm, fortnight_mm):
    rows = np.zeros((len(rain_mm), len(FEATURES)))
    rows[:, CR1], rows[:, CR14] = rain_mm, fortnight_mm
    return rows


def test_the_papers_five_failures_give_its_tiers():
    rows = table([3, 39, 0, 16, 60, 0, 0], [212, 249, 203, 132, 217, 10, 140])
    landslide, scores = np.arange(7) < 5, np.array([0.3, 0.4, 0.2, 0.055, 0.5, 0, 0.01])
    for options in (OURS, PUBLISHED):
        tiers = derive(rows, landslide, RAMP, scores, "cr14", 203, options)
        assert tiers == ("cr14", 130, 0.055, 203, 60)
    assert minimum_observed(rows, landslide)["cr14"] == approx((132, 6, 1, 1 / 6))


def test_a_misdated_landslide_does_not_put_every_day_on_watch():
    rows = table([0] + [30] * 11 + [0], [0] + [150] * 11 + [0])
    landslide = np.arange(13) < 12
    assert derive(rows, landslide, RAMP, rows[:, CR14], "cr14", 203, OURS).watch_mm == 150
    assert derive(rows, landslide, RAMP, rows[:, CR14], "cr14", 203, PUBLISHED).watch_mm == NEVER


def test_the_forests_cutoff_lies_above_its_score_for_a_dry_month():
    rows, landslide = table([5, 0], [50, 0]), np.array([True, False])
    tiers = derive(rows, landslide, RAMP, np.array([0.01, 0]), "cr14", 203, OURS)
    assert tiers.watch_forest == 0.021


def test_saturation_is_nine_tenths_of_the_rise_or_of_the_maximum():
    rows = table(np.zeros(101), np.linspace(0, 300, 101))  # a grid in steps of 3 mm
    assert response(RAMP, rows, "cr14", OURS).saturation_mm == approx(192)  # the first past 190
    assert response(ramp(0.4, 0.5), rows, "cr14", PUBLISHED).saturation_mm == approx(150, abs=3)
    assert response(RAMP, rows, "cr30", OURS).saturation_mm == NEVER


def test_a_response_among_the_wettest_hundredth_of_days_is_found():
    rows = table(np.zeros(1000), [50] * 995 + [295] * 5)  # beyond 50 mm, in steps of 5
    assert response(RAMP, rows, "cr14", OURS).saturation_mm == approx(190, abs=5)


def test_equation_8_meets_the_axes_where_the_paper_says():
    line = Boundary(-3.483, 0.0178, 0.0400)
    assert line.rain_on_dry_ground_mm() == approx(87, abs=1)
    assert [line.ar14_on_a_dry_day_mm(p) for p in (0.5, 0.3)] == approx([195, 148], abs=1)


def test_a_planted_boundary_is_recovered():
    random = np.random.default_rng(0)
    rows = random.exponential([100, 10], (20_000, 2))
    line = Boundary.fit(rows, rows @ [0.02, 0.05] + random.logistic(size=len(rows)) > 7)
    assert (line.ar14, line.rain) == approx((0.02, 0.05), rel=0.12)
