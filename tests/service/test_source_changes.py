"""A site whose sources change keeps the past of the old ones."""

from unittest.mock import patch

import pytest

from tests.engine.test_evidence import level_at
from tests.support.station import DRY_MONTH, ONE_SITE, at, daily_csv, hourly_csv

GAUGES = '[gauges.other]\npath = "other.csv"\n[gauges.third]\npath = "third.csv"\n'
WET_DAYS = [0] * 24 * 20 + [2] * 24 * 5  # 240 mm, up to the start of day 0


def use(station, *sources, rules="ft185", top=""):
    rain = str(list(sources)).replace("'", '"')
    station.configure(ONE_SITE.replace('["main"]', rain).replace("ft185", rules) + GAUGES, top)


def cr14_at(station, day, hour):
    station.run_at(at(day, hour))
    return station.site()["level"], station.site()["indicators"]["cr14"]


@pytest.mark.parametrize("sources", [["other"], ["other", "main"]])
@pytest.mark.parametrize("dry_days_before", [0, 25])
def test_the_old_gauges_rain_counts_until_it_has_left_the_window(station, sources, dry_days_before):
    use(station, "main")
    station.write("main.csv", hourly_csv(WET_DAYS, -25))
    assert cr14_at(station, 0, 0.5) == ("warning", 240)
    use(station, *sources)
    found = {}
    for day in (0, 8, 10, 12, 13):
        hours = 24 * (dry_days_before + day) + 2
        station.write("other.csv", hourly_csv([0] * hours, -dry_days_before))
        found[day] = cr14_at(station, day, 2.5)
        station.restart()
    # Each hour from the 9th day drops 2 mm, and a level is held for 24 hours.
    assert found == {
        0: ("warning", 240),
        8: ("warning", 240),
        10: ("warning", 188),
        12: ("watch", 92),
        13: ("normal", 44),
    }
    assert [row["cr14"] for row in station.replay() if row["date"] == "2024-03-05"] == ["240"]


def test_the_rain_before_and_after_the_change_adds_up_on_its_day(station):
    use(station, "main")
    station.write("main.csv", hourly_csv([0] * 24 * 20 + [40, 0], -20))
    assert cr14_at(station, 0, 2.2) == ("normal", 40)
    use(station, "other")
    station.write("other.csv", hourly_csv([None, None, 0, 25]))
    assert cr14_at(station, 0, 4.2) == ("warning", 65)


def test_a_window_that_rolls_keeps_the_evening_of_the_day_that_it_is_leaving(station):
    station.write("own.toml", '[levels]\nwarning = "cr14 >= 203"')
    use(station, "main", rules="own.toml")
    station.write("main.csv", hourly_csv([0] * (24 * 6 + 20) + [40] + [0] * (24 * 13 + 5), -20))
    assert cr14_at(station, 0, 2.2) == ("normal", 40)
    use(station, "other", rules="own.toml")
    station.write("other.csv", hourly_csv([0] * (24 * 20 + 3), -20))
    assert cr14_at(station, 0, 3.2) == ("normal", 40)


def test_after_an_edit_a_day_with_hours_missing_lowers_no_level(station):
    use(station, "main")
    station.write("main.csv", hourly_csv([0] * 24 * 20 + [35, 35], -20))
    assert cr14_at(station, 0, 2.2) == ("warning", 70)
    use(station, "other")
    station.cycle(0, 2.5)
    hours_mm = [0] * 24 + [None] * 4 + [0] * 44  # day 1 lacks a sixth, and day 2 is whole
    station.write("other.csv", hourly_csv(hours_mm[:71]))
    assert cr14_at(station, 2, 23.3)[0] == "warning"
    station.write("other.csv", hourly_csv(hours_mm))
    assert cr14_at(station, 3, 0.3)[0] == "normal"


def test_after_an_edit_one_observed_day_is_enough_though_it_has_only_23_readings(station):
    station.write("own.toml", 'hold_hours = 24\n[levels]\nwarning = "rain1h >= 30"')
    use(station, "main", rules="own.toml")
    station.write("main.csv", hourly_csv([0] * 24 * 20 + [0, 35], -20))
    assert level_at(station, 0, 2.2) == "warning"
    use(station, "other", rules="own.toml")
    station.cycle(0, 2.5)
    hours_mm = [0] * 30 + [None] + [0] * 17
    station.write("other.csv", hourly_csv(hours_mm[:47]))
    assert level_at(station, 1, 23.3) == "warning"
    station.write("other.csv", hourly_csv(hours_mm))
    assert level_at(station, 2, 0.3) == "normal"


def test_the_day_of_an_edit_is_not_kept_if_the_new_sources_have_all_of_it(station):
    """Kept, day 2 would cut the five days that `other` lacks to one, as wet as day 0: 240 mm."""
    storm_mm = [0] * 24 * 20 + [5] * 24
    use(station, "third", "main")
    station.rain([0, 0])
    station.write("other.csv", hourly_csv(storm_mm, -20))
    station.write("third.csv", hourly_csv([0] * (24 * 22 + 9), -20))
    station.cycle(2, 9.2)
    use(station, "other", "third")
    assert cr14_at(station, 2, 9.3) == ("warning", 120)
    station.rain([0, 0, 0])
    station.write("other.csv", hourly_csv(storm_mm + [None] * 24 * 5 + [0] * 24, -20))
    station.write("third.csv", hourly_csv([0] * 24 * 27, -20))
    assert cr14_at(station, 7, 0.3) == ("normal", 120)


def test_the_past_of_a_wrong_dry_gauge_hides_no_rain_of_the_right_one(station):
    use(station, "main")
    station.rain([0, 0])
    station.rain([110, 110], "other.csv")
    assert cr14_at(station, 2, 8) == ("normal", 0)
    use(station, "other")
    assert cr14_at(station, 2, 9) == ("warning", 220)


def test_a_removed_fallback_leaves_what_it_filled_and_nothing_else(station):
    use(station, "main", "other")
    station.rain([10, None, 10])
    station.rain([55, 50, 55], "other.csv")
    assert cr14_at(station, 3, 8) == ("normal", 70)
    use(station, "third")
    station.write("third.csv", daily_csv([0], 3))
    assert cr14_at(station, 4, 8) == ("normal", 70)


def test_an_old_gauges_peak_is_kept_too(station):
    use(station, "main", rules="sitka")
    station.write("main.csv", hourly_csv([0] * 30 + [35, 0]))
    station.write("other.csv", hourly_csv([0] * 32))
    station.cycle(1, 8.5)
    use(station, "other", rules="sitka")
    station.cycle(1, 8.6)
    assert (station.site()["level"], station.site()["indicators"]["peak3h"]) == ("warning", 35)


def test_moving_midnight_into_a_storm_does_not_end_its_warning(station):
    def log(hours):
        rows = hourly_csv(([0] * 24 * 20 + [0] * 15 + [35, 35] + [0] * 99)[: 24 * 20 + hours], -20)
        station.write("main.csv", rows.replace(":00,", ":00Z,"))

    use(station, "main")
    log(18)
    assert cr14_at(station, 0, 18.5) == ("warning", 70)
    use(station, "main", top='timezone = "Asia/Kuala_Lumpur"')  # its day begins at 16:00 UTC
    assert cr14_at(station, 0, 18.6) == ("warning", 70)
    log(48)
    assert cr14_at(station, 2, 0.5) == ("warning", 70)
    log(64)
    assert cr14_at(station, 2, 16.5) == ("normal", 70)


TWO_SITES = """
[gauges.{a}]
path = "a.csv"
[gauges.b]
path = "b.csv"
[sites.other]
rain = ["{a}", "b"]
rules = "ft185"
notify = ["duty"]
[sites.slope]
rain = {rain}
rules = "ft185"
notify = ["duty"]
"""


def slope(station):
    return next(site for site in station.status()["sites"] if site["id"] == "slope")


def test_renaming_a_former_source_keeps_the_past(station):
    station.write("a.csv", daily_csv([*DRY_MONTH, 55, 55, 55, 55], -30))
    station.write("b.csv", daily_csv([*DRY_MONTH, 1, 1, 1, 1], -30))
    station.configure(TWO_SITES.format(a="a", rain=["a"]))
    station.cycle(4)
    station.configure(TWO_SITES.format(a="a", rain=["b"]))
    station.cycle(4, 9)
    station.configure(TWO_SITES.format(a="a2", rain=["b"]))
    station.write("b.csv", daily_csv([*DRY_MONTH, 1, 1, 1, 1, 1, 1], -30))
    station.cycle(6)
    assert (slope(station)["level"], slope(station)["indicators"]["cr14"]) == ("warning", 222)


def test_a_rename_holds_no_level(station):
    station.write("a.csv", daily_csv([*DRY_MONTH, 70], -30))
    station.write("b.csv", daily_csv([*DRY_MONTH, 1], -30))
    station.configure(TWO_SITES.format(a="a", rain=["a"]))
    station.cycle(1)
    station.configure(TWO_SITES.format(a="a2", rain=["a2"]))
    station.write("a.csv", daily_csv([*DRY_MONTH, 70, 0], -30))
    station.cycle(2)
    assert slope(station)["level"] == "normal"


def test_a_dead_new_source_is_not_alive_by_the_rain_that_it_inherits(station):
    station.write("a.csv", daily_csv([*DRY_MONTH, 1, 1, 1, 1, 1], -30))
    station.write("b.csv", daily_csv(DRY_MONTH, -30))
    station.configure(TWO_SITES.format(a="a", rain=["b", "a"]))
    station.cycle(5)
    station.configure(TWO_SITES.format(a="a", rain=["b"]))
    subjects = station.cycle(5, 9)
    assert (slope(station)["data"], subjects) == ("blind", ["Blind, no rain data: slope"])


def test_an_edit_that_shrinks_the_rain_ends_no_warning_until_a_later_day_is_observed(station):
    def write(*rain):
        station.write("main.csv", daily_csv([*DRY_MONTH, *rain], -30).replace("rain_mm", "rain"))

    station.configure(ONE_SITE.replace("[sites", 'unit = "mm"\n[sites'))
    write(70)
    assert cr14_at(station, 1, 8) == ("warning", 70)
    station.configure(ONE_SITE.replace("[sites", 'unit = "0.1mm"\n[sites'))
    assert cr14_at(station, 1, 9) == ("warning", 7)
    write(70, 0, 0)
    assert cr14_at(station, 3, 8) == ("normal", 7)


TWO_GAUGES = """
[gauges.a]
path = "a.csv"
[gauges.b]
path = "b.csv"
[sites.slope]
rain = {rain}
rules = "ft185"
notify = ["duty"]
"""
OTHER = '[sites.other]\nrain = ["b"]\nrules = "ft185"\nnotify = ["duty"]\n[sites.slope]'


def test_a_daily_source_keeps_the_wetter_days_of_an_hourly_one(station):
    station.write("a.csv", hourly_csv([0] * 24 * 30 + ([55] + [0] * 23) * 4, -30))
    station.write("b.csv", daily_csv([*DRY_MONTH, 1, 1, 1, 1], -30))
    station.configure(TWO_GAUGES.format(rain=["a"]))
    station.cycle(4, 1)
    station.configure(TWO_GAUGES.format(rain=["b"]))
    station.cycle(4, 2)
    assert station.site()["indicators"]["cr14"] == 220


def test_the_last_day_of_last_months_file_can_be_corrected(station):
    station.write("main-02.csv", daily_csv([*DRY_MONTH[1:], 162], -30))
    station.cycle(0)
    station.write("main-03.csv", daily_csv([0]))
    station.cycle(1)
    station.write("main-02.csv", daily_csv([*DRY_MONTH[1:], 16.2], -30))
    station.cycle(1, 9)
    assert station.site()["indicators"]["cr14"] == 16.2


def test_the_old_sources_total_hides_no_rain_that_falls_after_the_edit(station):
    station.write("a.csv", hourly_csv([0] * (24 * 30 + 12), -30))
    station.write("b.csv", daily_csv(DRY_MONTH, -30))
    station.configure(TWO_GAUGES.format(rain=["b"]))
    station.cycle(0, 12.2)
    station.configure(TWO_GAUGES.replace("[sites.slope]", OTHER).format(rain=["a"]))
    station.cycle(0, 12.5)
    station.write("a.csv", hourly_csv([0] * (24 * 30 + 22) + [80] + [0] * 9, -30))
    station.write("b.csv", daily_csv([*DRY_MONTH, 5], -30))
    station.cycle(1, 8.2)
    slope = next(site for site in station.status()["sites"] if site["id"] == "slope")
    assert (slope["level"], slope["indicators"]["cr14"]) == ("warning", 80)


def test_undoing_an_entry_gives_a_kept_day_back(station):
    station.write("a.csv", daily_csv([*DRY_MONTH, 55, 55, 55, 55], -30))
    station.write("b.csv", daily_csv([*DRY_MONTH, 1, 1, 1, 1], -30))
    station.configure(TWO_GAUGES.format(rain=["a", "b"]))
    station.cycle(4, 1)
    station.configure(TWO_GAUGES.format(rain=["b"]))
    station.cycle(4, 2)
    with patch("warnd.cli.acting.wall_clock", lambda: at(4, 3)):
        station.command("correct", "b", "2024-03-02", "5", "--why", "x", "--yes")
        station.command("correct", "--undo", "1", "--why", "x")
    station.cycle(4, 4)
    assert station.site()["indicators"]["cr14"] == 220


def test_a_clock_set_back_does_not_end_the_wait_after_an_edit(station):
    station.write("main.csv", hourly_csv([0] * 720 + [70] + [0] * 35, -30))
    station.write("new.csv", hourly_csv([0] * (720 + 36), -30))
    station.cycle(1, 12.5)
    station.configure('[gauges.new]\npath = "new.csv"' + ONE_SITE.replace('["main"]', '["new"]'))
    station.cycle(1, 12.6)
    station.write("new.csv", hourly_csv([0] * (720 + 50), -30))
    station.cycle(2, 2.5)
    assert station.site()["level"] == "warning"
    station.cycle(0, 3)
    assert station.site()["level"] == "warning"


def test_a_fallbacks_total_for_the_day_of_the_change_hides_none_of_the_old_hours(station):
    use(station, "main")
    station.write("main.csv", hourly_csv([0] * 24 * 20 + [50, 0], -20))
    assert cr14_at(station, 0, 2.2) == ("normal", 50)
    use(station, "other", "third")
    station.cycle(0, 2.3)
    station.write("other.csv", hourly_csv([0] * 20 + [55, 0, 0, 0]))
    station.write("third.csv", daily_csv([55]))
    assert cr14_at(station, 1, 8) == ("warning", 105)


def test_a_new_best_gauges_dry_total_for_the_day_of_the_change_hides_no_old_hours(station):
    use(station, "main")
    station.write("main.csv", hourly_csv([0] * 24 * 20 + [50, 0], -20))
    assert cr14_at(station, 0, 2.2) == ("normal", 50)
    use(station, "other", "main")
    station.cycle(0, 2.3)
    station.write("other.csv", daily_csv([0]))
    assert cr14_at(station, 1, 8) == ("normal", 50)


def test_a_harmless_edit_under_a_fast_clock_holds_no_level_when_its_date_comes(station):
    for name in "main.csv", "other.csv":
        station.rain([0], name)
    for day, source, digest_h in (1, "main", 6), (9, "main", 7), (2, "other", 7):
        use(station, source, top=f'[messages]\ndigest_at = "0{digest_h}:00"')
        station.cycle(day)
    station.rain([0] * 7 + [70], "other.csv")
    station.cycle(8)
    assert station.site()["level"] == "warning"
    station.rain([0] * 7 + [70, 0], "other.csv")
    station.cycle(9, 9)
    assert station.site()["level"] == "normal"


def test_an_edit_raises_nothing_by_a_day_that_has_left_the_window(station):
    station.write("short.toml", '[levels]\nwarning = "cr3 >= 100"')
    station.rain([80, 0, 0])
    station.rain([0, 0, 50], "other.csv")
    use(station, "main", rules="short.toml")
    station.cycle(3)
    use(station, "other", rules="short.toml")
    assert station.cycle(3, 9) == []


def by_days(rain_mm):
    return daily_csv([*DRY_MONTH, *rain_mm], -30)


def by_hours(rain_mm):
    """Each day's rain falls evenly, and a day with no row has no hours."""
    return hourly_csv([mm and mm / 24 for mm in [*DRY_MONTH, *rain_mm] for _ in range(24)], -30)


@pytest.mark.parametrize("best", [by_days, by_hours])
@pytest.mark.parametrize("fallback", [by_days, by_hours])
def test_a_removed_fallback_that_was_dry_closes_no_gap(station, best, fallback):
    def level_after(days):
        station.write("main.csv", best([72, None, 72, *[0] * days][:days]))
        station.write("other.csv", fallback([0] * days))
        return cr14_at(station, days, 8)

    # The missing day may have had 72 mm as well, and 216 mm is a warning.
    use(station, "main", "other")
    assert level_after(1) == ("warning", 72)
    assert level_after(6) == ("warning", 144)
    use(station, "main")
    assert level_after(6) == level_after(10) == ("warning", 144)
    assert level_after(18) == ("normal", 0)


@pytest.mark.parametrize("table", [by_days, by_hours])
@pytest.mark.parametrize("rain_mm", [(12, 48), (48, 12)])
def test_the_wetter_of_two_former_sources_is_kept(station, table, rain_mm):
    for day, (name, mm) in enumerate(zip(["main", "other", "third"], [*rain_mm, 0], strict=True)):
        station.write(f"{name}.csv", table([mm, *[0] * day]))
        use(station, name)
        station.cycle(1 + day)
    assert station.site()["indicators"]["cr14"] == 48


@pytest.mark.parametrize("later_mm", [30, 50])
def test_more_rain_after_the_old_gauge_died_takes_none_of_its_rain_away(station, later_mm):
    use(station, "main")
    station.write("main.csv", hourly_csv([0] * 24 * 20 + [40, 0], -20))
    station.write("other.csv", hourly_csv([0] * (24 * 20 + 5) + [later_mm, 0], -20))
    assert cr14_at(station, 0, 7.2) == ("normal", 40)
    use(station, "other")
    assert cr14_at(station, 0, 7.3) == cr14_at(station, 0, 7.4) == ("warning", 40 + later_mm)


def test_the_shape_of_a_total_that_is_not_kept_hides_no_rain(station):
    use(station, "main", "third")
    station.rain([])
    station.write("third.csv", hourly_csv([0] * 24 * 20 + [5] + [0] * 23, -20))
    station.cycle(0, 11)
    use(station, "other")
    station.cycle(0, 12)
    station.rain([30])
    station.write("other.csv", hourly_csv([0] * 24 * 20 + [20] + [0] * 22 + [15], -20))
    assert cr14_at(station, 1, 1) == ("normal", 35)


def test_a_former_fallbacks_total_leaves_the_hours_that_the_old_gauge_measured(station):
    station.write("own.toml", 'hold_hours = 48\n[levels]\nwarning = "rain3h >= 35"')
    history = [0] * 24 * 20
    station.write("main.csv", hourly_csv([*history, 40, *[0] * 9, *[None] * 4, *[0] * 16], -20))
    station.write("third.csv", by_days([46]))
    station.write("other.csv", hourly_csv([*history, *[0] * 11, 30, *[0] * 18], -20))
    use(station, "main", "third", rules="own.toml")
    station.cycle(1, 6.3)
    use(station, "other", rules="own.toml")
    station.cycle(1, 6.4)
    # With the new gauge's 30 mm in the shape of the total, it would be 46 * 40 / 70 mm.
    assert [reason["value"] for reason in station.site()["reasons"]] == [40]


def test_a_crossing_that_a_former_source_reveals_late_is_told(station):
    station.write("a.csv", by_days([0, 0, 0, 0]))
    station.write("b.csv", by_days([1, 0, 0, 0]))
    station.configure(TWO_GAUGES.format(rain=["b"]))
    station.cycle(4)
    station.configure(TWO_GAUGES.replace("[sites.slope]", OTHER).format(rain=["a"]))
    station.cycle(4, 9)
    station.write("b.csv", by_days([70, 0, 0, 0]))
    assert station.cycle(4, 10) == ["Seen late, warning level on 1 Mar 2024: other and slope"]
    assert station.cycle(4, 11) == []


def late_warnings(subjects):
    return sum(subject.startswith("Seen late, warning") for subject in subjects)


@pytest.mark.parametrize("table", [by_days, by_hours])
@pytest.mark.parametrize(("old_mm", "is_history"), [(72, False), (24, False), (72, True)])
def test_a_storm_that_both_gauges_report_late_is_told_once(station, table, old_mm, is_history):
    use(station, "main")
    if not is_history:
        station.write("main.csv", table([]))
        station.cycle(0)
    station.write("main.csv", table([old_mm, 0, 0, 0]))
    subjects = station.cycle(4)
    station.write("other.csv", table([0, 0, 0, 0]))
    use(station, "other")
    subjects += station.cycle(4, 9)
    station.write("other.csv", table([96, 0, 0, 0]))
    assert late_warnings(subjects + station.cycle(4, 10)) == 1


def test_a_crossing_during_downtime_after_an_edit_is_told(station):
    station.write("own.toml", '[levels]\nwarning = "ar1 >= 60 or cr14 >= 900"')
    for name, hour in ("main", 8), ("other", 9):
        station.write(f"{name}.csv", by_days([]))
        use(station, name, rules="own.toml")
        station.cycle(0, hour)
    station.write("other.csv", by_days([70]))
    station.cycle(0, 15)
    station.write("other.csv", by_days([70, 0, 0, 0, 0]))
    assert late_warnings(station.cycle(5)) == 1


def test_a_former_total_that_is_no_wetter_closes_no_gap_in_the_new_gauge(station):
    def level_after(days):
        station.write("main.csv", by_days([72, *[0] * days][:days]))
        hours_mm = [0] * 7 + [72, None] + [0] * (24 * days - 9)
        station.write("other.csv", hourly_csv([0] * 24 * 30 + hours_mm, -30))
        return cr14_at(station, days, 0.5)

    use(station, "main", "other")
    assert level_after(1) == ("warning", 72)
    use(station, "other", "main")
    level_after(1)
    # The missing hour may have had 72 mm as well, and 144 mm is a watch.
    assert level_after(5) == ("watch", 72)


def test_a_storm_that_only_the_new_gauge_saw_is_told_although_a_later_one_was(station):
    use(station, "main")
    station.write("main.csv", by_days([]))
    station.cycle(0)
    station.write("main.csv", by_days([0, 0, 72, 0, 0]))
    assert late_warnings(station.cycle(5)) == 1
    station.write("other.csv", by_days([0, 0, 0, 0, 0]))
    use(station, "other")
    station.cycle(5, 9)
    station.write("other.csv", by_days([96, 0, 0, 0, 0]))
    assert "Seen late, warning level on 1 Mar 2024: The Slope" in station.cycle(5, 10)


def test_a_warning_for_a_later_storm_hides_no_crossing_that_was_loaded_as_history(station):
    use(station, "main")
    station.write("main.csv", by_days([72, 0, 0]))
    station.cycle(3)
    for days in (4, 5):
        station.write("main.csv", by_days([72, 0, 0, 65, 0][:days]))
        station.cycle(days)
    station.write("other.csv", by_days([0, 0, 0, 65, 0]))
    use(station, "other")
    station.cycle(5, 9)
    station.write("other.csv", by_days([96, 0, 0, 65, 0]))
    assert "Seen late, warning level on 1 Mar 2024: The Slope" in station.cycle(5, 10)
