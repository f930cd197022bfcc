"""Promise 2 at sites with sub-daily rain, held against sums that are worked out plainly."""

from pathlib import Path

import numpy as np
import pytest

from warnd.core.calendar import Calendar
from warnd.core.errors import InputError
from warnd.core.readings import make_readings
from warnd.core.shipped import RULE_PACKS
from warnd.engine.evaluate import EvaluationInput, evaluate
from warnd.engine.indicators import catalogue
from warnd.engine.indicators.shaking import Shaking
from warnd.engine.margin import margins
from warnd.engine.pack_checks import check_pack
from warnd.engine.revisions import Revisions
from warnd.engine.rules.pack import load_pack, parse_pack
from warnd.engine.series.record import SiteRecord, SourceRecord, TimeSpan

HOUR_S, DAY_S, DELAY_S = 3_600, 86_400, 900
NORMAL, WATCH, WARNING = range(3)
SHIPPED = sorted(RULE_PACKS.glob("*.toml"))


def pack_of(warning, hold_hours=3, more=""):
    return parse_pack(
        f'hold_hours = {hold_hours}\n[levels]\nwarning = "{warning}"\n{more}', Path("p")
    )


def source(rain_mm, step_s=HOUR_S, start_s=0, known_s=None):
    """A punctual gauge, unless `known_s` is given. NaN is a missing reading."""
    rain_mm = np.asarray(rain_mm, float)
    kept = np.flatnonzero(~np.isnan(rain_mm))
    readings = make_readings(start_s + kept * step_s, step_s, np.rint(rain_mm[kept] * 1000))
    due_s = readings["start_s"] + step_s + DELAY_S
    readings["arrived_s"] = due_s if known_s is None else np.asarray(known_s)[kept]
    known_s = readings["arrived_s"].copy()
    return SourceRecord("", readings, known_s, step_s, DELAY_S, DELAY_S + 3 * HOUR_S, False)


class SteepGround(Shaking):
    """The ground of every shipped pack: no earthquake, and a very susceptible slope."""

    names = ("susceptibility_class",)

    def values(self, name, step_end_s, known_s):
        return np.full(len(step_end_s), 5.0)


def follow(pack, *sources, days=6, timezone="UTC"):
    record = SiteRecord(Calendar(timezone), sources, [SteepGround()])
    return evaluate(pack, [EvaluationInput(record, TimeSpan(-2, 0, days * DAY_S, True))])[0]


def changes(site, shift_s=0):
    """Each change of level, at the hour at which the reading that made it ended."""
    where = np.flatnonzero(np.diff(np.maximum(site.levels, 0), prepend=0))
    hours = (site.series.moments["at_s"][where] - DELAY_S - shift_s) / HOUR_S
    return list(zip(hours.tolist(), site.levels[where].tolist(), strict=True))


def storms(seed, days=40):
    random, rain_mm = np.random.default_rng(seed), np.zeros(24 * days)
    for first in random.integers(24, 24 * (days - 18), 7):
        hours = random.integers(1, 20)
        rain_mm[first : first + hours] = random.exponential(random.choice([4, 16]), hours).round(1)
    return rain_mm


def assert_shifts_change_nothing_else(pack, seed):
    random, rain_mm = np.random.default_rng(seed), storms(seed)
    for first in random.choice(np.flatnonzero(rain_mm), 3):
        rain_mm[first : first + random.choice([1, 5, 30])] = np.nan
    expected = changes(follow(pack, source(rain_mm), days=42))
    assert expected
    for shift_s in random.integers(1, 24, 3) * HOUR_S:
        shifted = follow(pack, source(rain_mm, start_s=shift_s), days=42, timezone="Asia/Kathmandu")
        assert changes(shifted, shift_s) == expected


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
@pytest.mark.parametrize("seed", range(4))
def test_shifting_the_record_shifts_the_alerts_and_changes_nothing_else(path, seed):
    assert_shifts_change_nothing_else(load_pack(path), seed)


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
@pytest.mark.parametrize("seed", range(4))
def test_more_rain_never_gives_a_lower_level(path, seed):
    pack, rain_mm = load_pack(path), storms(seed)
    wetter_mm = rain_mm + 9 * (np.random.default_rng(seed).random(len(rain_mm)) < 0.02)
    drier, wetter = (follow(pack, source(mm), days=40).levels for mm in (rain_mm, wetter_mm))
    assert (wetter >= drier).all()


@pytest.mark.parametrize("hold_hours", [0, 1, 3, 24])
@pytest.mark.parametrize("seed", range(3))
def test_a_level_falls_when_its_condition_has_not_held_for_the_hold(seed, hold_hours):
    rain_mm = storms(seed)
    met = np.convolve(rain_mm, np.ones(6))[: len(rain_mm)].round(1) >= 30
    in_force = np.convolve(met, np.ones(max(hold_hours, 1)))[: len(met)] > 0
    hours = np.flatnonzero(np.diff(in_force, prepend=False))
    site = follow(pack_of("rain6h >= 30", hold_hours), source(rain_mm), days=41)
    assert changes(site) == [(hour + 1, WARNING * in_force[hour]) for hour in hours]


def test_a_storm_across_midnight_warns_under_ft185():
    rain_mm = np.zeros(6 * 24)
    rain_mm[21:27] = 110 / 6
    # Four hours give 73 mm. The last 24 hours have 60 mm until 23:00 next day; the hold is a day.
    assert changes(follow(load_pack(RULE_PACKS / "ft185.toml"), source(rain_mm))) == [
        (25, WARNING),
        (47 + 24, NORMAL),
    ]


@pytest.mark.parametrize(
    "name", ["cr1", "cr14", "ar3", "imax5", "wet_days7", "decay3", "ari", "ed400", "rain48h"]
)
@pytest.mark.parametrize("step_s", [HOUR_S, 900])
def test_at_midnight_a_rolling_indicator_has_its_daily_value(name, step_s):
    rain_um = np.rint(storms(1) * 1000).repeat(HOUR_S // step_s).reshape(40, -1)
    rolling = catalogue.compute(name, Revisions.of(rain_um.ravel(), step_s=step_s))
    daily = catalogue.compute(name, Revisions.of(rain_um.sum(axis=1)))
    assert rolling.reshape(40, -1)[:, -1].tolist() == daily.tolist()


@pytest.mark.parametrize(
    ("name", "expected_mm"),
    [
        ("rain3h", [8, 8, 12, 4, 4, 0]),
        ("decay1h", [8, 4, 6, 3, 1.5, 0.75]),
        ("peak3h", [8, 8, 12, 12, 12, 12]),
    ],
)
def test_the_indicators_of_hours(name, expected_mm):
    hours = Revisions.of([8_000, 0, 4_000, 0, 0, 0], step_s=HOUR_S)
    assert catalogue.compute(name, hours).tolist() == expected_mm
    assert np.isnan(catalogue.compute(name, Revisions.of([12_000]))).all()


def test_a_day_and_a_half_of_daily_rain_has_half_of_the_day_before():
    assert catalogue.compute("rain36h", Revisions.of([10_000, 4_000])).tolist() == [10, 9]


@pytest.mark.parametrize("name", ["swi", "decay3h", "rain2h", "peak2h"])
@pytest.mark.parametrize("parts", [2, 4, 12, 60])
def test_a_shorter_step_changes_no_value_of_the_same_rain(name, parts):
    rain_um = np.rint(storms(2)[:400] * 10) * 60
    hourly = catalogue.compute(name, Revisions.of(rain_um, step_s=HOUR_S))
    finer = Revisions.of((rain_um / parts).repeat(parts), step_s=HOUR_S // parts)
    assert catalogue.compute(name, finer)[parts - 1 :: parts] == pytest.approx(hourly, abs=0.001)


@pytest.mark.parametrize("seed", range(4))
def test_an_idle_fallback_with_a_shorter_step_changes_no_alert(seed):
    pack, gauge = pack_of("swi + decay3h >= 70"), source(storms(seed))
    with_fallback = follow(pack, gauge, source(np.zeros(39 * 48), 1_800), days=39)
    assert changes(with_fallback) == changes(follow(pack, gauge, days=39))


@pytest.mark.parametrize(
    ("shape_mm", "expected_mm"),
    [
        ({3: 10, 5: 20}, {3: 20, 4: 0, 5: 40}),
        ({}, {3: 2.5, 4: 2.5}),  # no shape: evenly
        ({3: 1.2}, {3: 14, 4: 2}),  # drizzle is stretched ten times, and the other 48 mm spread
        ({3: 23, 4: np.nan}, {3: 57.5, 4: 2.5, 5: 0}),  # a gap has the mean of the rest
    ],
)
def test_a_daily_total_takes_the_shape_of_the_sub_daily_source(shape_mm, expected_mm):
    hours_mm = [shape_mm.get(hour, 0) for hour in range(48)]
    site = follow(pack_of("cr1 >= 500"), source([60, 0], DAY_S), source(hours_mm))
    rain_mm = site.series.steps["rain_um"][48:] / 1000
    assert {hour: rain_mm[hour] for hour in expected_mm} == expected_mm
    assert rain_mm.sum() == pytest.approx(60)


@pytest.mark.parametrize(
    ("hours_mm", "days_mm", "highest_mm"),
    [
        ([0] * 26 + [30] + [0] * 7, [30, 70, 0], 30 + 70 * 16 / 23),  # it dies after the 30 mm
        ([0] * 24 + [np.nan] * 24 + [0, 0, 50] + [0] * 50, [0, 50, 0], 50),  # it is back for the 50
    ],
)
def test_a_gauge_read_at_nine_adds_only_what_was_missed_from_nine_to_nine(
    hours_mm, days_mm, highest_mm
):
    site = follow(pack_of("cr1 >= 60"), source(hours_mm), source(days_mm, DAY_S, 9 * HOUR_S))
    assert site.series.steps["rain_um"].sum() == 1000 * sum(days_mm)
    assert site.by_step("cr1").max() == pytest.approx(highest_mm, abs=0.01)


@pytest.mark.parametrize("seed", range(12))
def test_the_steps_of_any_sources_hold_all_the_rain_of_their_days(seed):
    random = np.random.default_rng(seed)

    def patchy(step_s, start_s=0):
        rain_mm = random.exponential(step_s / HOUR_S, 8 * DAY_S // step_s).round(1)
        for first in random.integers(len(rain_mm), size=3):
            rain_mm[first : first + random.integers(1, len(rain_mm) // 4)] = np.nan
        return source(rain_mm, step_s, start_s)

    sources = [patchy(HOUR_S), patchy(1_800), patchy(DAY_S, random.integers(-11, 12) * HOUR_S)]
    sources = [sources[n] for n in random.permutation(3)]
    site = follow(pack_of("cr1 >= 30"), *sources, days=10)
    assert site.series.steps["rain_um"].sum() == site.series.days["rain_um"].sum()
    # A cycle, which starts from nothing, finds the steps that replay has kept up to date.
    for index in range(seed, len(site.levels), 37):
        moment = site.series.moments[index]
        span = TimeSpan(-2, moment["at_s"], moment["at_s"])
        [afresh] = evaluate(site.pack, [EvaluationInput(site.record, span)])
        assert (
            afresh.series.moments[-1][["first_judged", "first_recent", "last_step"]]
            == (moment[["first_judged", "first_recent", "last_step"]])
        )
        for revisions, name in (
            (site.series.raising, "rain_um"),
            (site.series.lowering, "lowering_um"),
        ):
            kept, known = np.zeros(len(afresh.series.steps)), slice(moment["revision_count"])
            kept[revisions.position[known]] = revisions.rain_um[known]
            assert kept.tolist() == afresh.series.steps[name].tolist()


def test_a_gap_is_no_part_of_the_hold():
    rain_mm = [0, 40, 0, np.nan, np.nan, 0, 0, 0]
    assert changes(follow(pack_of("rain1h >= 30"), source(rain_mm))) == [(2, WARNING), (7, NORMAL)]


@pytest.mark.parametrize("fallbacks", [[], [source([0] * 102)]], ids=["alone", "dry fallback"])
def test_a_long_gap_that_begins_in_a_lull_is_as_wet_as_the_day_before(fallbacks):
    rain_mm = [0] * 24 + [4] * 23 + [0] + [np.nan] * 24 + [0] * 30
    # The gap counts as 3.83 mm an hour, so 16 of its hours keep 60 mm in the last 24.
    site = follow(pack_of("cr1 >= 60"), source(rain_mm), *fallbacks)
    assert changes(site) == [(39, WARNING), (83, NORMAL)]


def test_a_dead_gauges_site_goes_on_with_daily_rain():
    pack = pack_of("burst >= 30", more='[indicators]\nburst = "first(rain3h, cr1 / 3)"')
    site = follow(pack, source([0] * 24), source([0, 0, 0, 0, 0, 90, 0, 0], DAY_S), days=9)
    assert changes(site) == [(6 * 24, WARNING), (7 * 24, NORMAL)]


def test_bursts_that_come_late_are_one_crossing_unless_the_hold_parts_them():
    rain_mm = [0, 0, 40, 0, 0, 40] + [0] * 5 + [40] + [0] * 12
    known_s = [HOUR_S + DELAY_S] + [24 * HOUR_S + DELAY_S] * 23
    site = follow(pack_of("rain1h >= 30"), source(rain_mm, known_s=known_s))
    assert (site.crossings[["first", "last"]].tolist(), changes(site)) == ([(50, 53), (59, 59)], [])


@pytest.mark.parametrize("step_s", [HOUR_S, 300])
def test_the_margin_is_the_rain_of_the_next_hour(step_s):
    rain_mm = np.repeat([0, 12, 6, 3], HOUR_S // step_s) * step_s / HOUR_S
    site = follow(pack_of("rain3h >= 30"), source(rain_mm, step_s))
    assert margins([site], [WARNING]) == [(21, WARNING)]  # the 12 mm will have dropped out


def test_a_day_shows_its_highest():
    site = follow(pack_of("cr1 >= 60"), source([0] * 22 + [20] * 4 + [0] * 46), days=4)
    assert site.daily("cr1")[2:5].tolist() == [40, 80, 20]
    assert site.daily_rule_levels[2:5].tolist() == [NORMAL, WARNING, NORMAL]


def test_a_scenario_may_give_hours():
    scenario = '[[scenarios]]\nname = "s"\nstep = "1h"\nrain_mm = [20, 10, 0, 0, 0]\nlevels = {}'
    levels = ["normal", "warning", "warning", "normal", "normal"]
    check_pack(pack_of("rain2h >= 30", 2, scenario.format(levels)))
    with pytest.raises(InputError, match="hour 4 is at warning, not normal"):
        check_pack(pack_of("rain2h >= 30", 3, scenario.format(levels)))
