"""Rain events and the E-D threshold, by hand and against CTRL-T's own output."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tests.support.data import reference
from warnd.config.gauge_format import GaugeFormat
from warnd.research.thresholds import inputs
from warnd.research.thresholds.duration import PowerLaw, fit_threshold
from warnd.research.thresholds.events import RainSteps, separate, trigger
from warnd.research.thresholds.landslides import read_landslides
from warnd.research.thresholds.options import ThresholdOptions

JANUARY_S, JULY_S, HOUR_S = 0, 181 * 86_400, 3_600


def events(rain_mm, start_s=JULY_S, step_s=HOUR_S):
    rain_mm = np.array(rain_mm, float)
    rain_um = np.nan_to_num(rain_mm * 1000).round().astype(int)
    return separate(RainSteps(start_s, step_s, rain_um, ~np.isnan(rain_mm)))


@pytest.mark.parametrize(
    ("start_s", "dry_hours", "durations_h"),
    [(JULY_S, 47, [49]), (JULY_S, 48, [1, 1]), (JANUARY_S, 95, [97]), (JANUARY_S, 96, [1, 1])],
)
def test_two_dry_days_end_an_event_in_summer_and_four_in_winter(start_s, dry_hours, durations_h):
    assert events([5, *[0] * dry_hours, 5], start_s).duration_h.tolist() == durations_h


def test_drizzle_does_not_join_two_storms():
    assert events([5, *[0] * 30, 0.5, 0.5, *[0] * 30, 7]).rain_mm.tolist() == [5, 7]


def test_a_daily_record_has_events_of_whole_days():
    found = events([0, 10, 0, 20, 0, 0, 5], step_s=24 * HOUR_S)
    assert (found.duration_h.tolist(), found.rain_mm.tolist()) == ([72, 24], [30, 5])


def test_a_trigger_stops_at_the_failure_and_discounts_older_days():
    found = events([100, 100, 50], step_s=24 * HOUR_S)
    assert trigger(found, JULY_S + 30 * HOUR_S) == approx((48, 184))


@pytest.mark.parametrize("rain_mm", [[0] * 9, [4, 0], [30, np.nan, 30], [30, *[0] * 49]])
def test_slight_old_or_broken_rain_is_no_trigger(rain_mm):
    assert trigger(events(rain_mm), JULY_S + len(rain_mm) * HOUR_S) is None


def test_a_planted_power_law_is_recovered():
    random = np.random.default_rng(0)
    duration_h = 10 ** random.uniform(0, 2.5, 4000)
    rain_mm = 12 * duration_h**0.4 * 10 ** random.normal(0, 0.2, 4000)
    law = PowerLaw.fit(duration_h, rain_mm)
    assert (law.alpha(0.5), law.gamma) == approx((12, 0.4), rel=0.03)
    assert np.mean(rain_mm < law.alpha(0.05) * duration_h**law.gamma) == approx(0.05, abs=0.01)


def test_a_falling_line_makes_no_rule_unless_it_is_held_level():
    duration_h = np.arange(1, 11)
    assert PowerLaw.fit(duration_h, 100 / duration_h).indicator is None
    assert PowerLaw.fit(duration_h, 100 / duration_h, for_rule=True).indicator == "ed1"


def oracle(name):
    return pd.read_csv(
        reference(f"oracles/ctrl_t/{name}.csv"), sep=";", dtype={"ID_rain_gauge": str}
    )


def liguria(stamp):
    form = GaugeFormat(gauge_column="gauge", stamp=stamp)
    gauges, _ = inputs.from_files([reference("rain/liguria/rain.csv.gz")], form)
    return inputs.located(gauges, reference("rain/liguria/gauges.csv"))


def test_all_of_ctrl_ts_events_are_found():
    found = {gauge.name: separate(gauge.hours) for gauge in liguria("start")}
    ours = {
        (name, *event)
        for name, own in found.items()
        for event in zip(own.starts.tolist(), own.duration_h, own.rain_mm.round(1), strict=True)
    }
    theirs = oracle("rainfall_events")
    starts = pd.to_datetime(theirs.RE_start_date)
    assert len(ours) == 1457
    assert ours == set(zip(theirs.ID_rain_gauge, starts, theirs.D_E, theirs.E_E, strict=True))


def test_ctrl_ts_conditions_give_its_threshold():
    conditions = oracle("MPRC")
    law = PowerLaw.fit(conditions.D_L, conditions.E_L)
    assert (round(law.alpha(0.05), 2), round(law.gamma, 3)) == (4.10, 0.486)


def test_the_raw_files_give_ctrl_ts_threshold():
    gauges, path = liguria("end"), reference("rain/liguria/landslides.csv")
    found = fit_threshold(
        gauges, read_landslides(path, gauges, 16)[0], ThresholdOptions(resamples=10)
    )
    assert len(found.conditions) == len(oracle("MPRC"))
    assert (found.alpha.estimate, found.gamma.estimate) == approx((4.10, 0.486), rel=0.002)
