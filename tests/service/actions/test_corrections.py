import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.duty import act, desk_at
from tests.support.station import ONE_SITE, Station, at, daily_csv, hourly_csv
from warnd.service.actions.corrections import enter, propose_reading
from warnd.service.actions.undoing import undo

WARNING, NORMAL = "Landslide WARNING: The Slope", "Stand-down to normal: The Slope"
PEAKS = '[levels]\nwatch = "cr1 >= 50"\nwarning = "peak1h >= 30 or cr1 >= 100"\n'


def correct(station, *words, **options):
    return act(station, "correct", *words, "--yes", **options)


def rain_of(station, name="cr1"):
    return station.site()["indicators"][name]


@pytest.fixture
def hourly(station):
    station.write("peaks.toml", PEAKS)
    station.configure(ONE_SITE.replace('"ft185"', '"peaks.toml"'))
    return station


def hours(station, rain_mm):
    """Three dry days, and then these hours from the start of day 0."""
    station.write("main.csv", hourly_csv([0] * 72 + rain_mm, -3))


def test_a_correction_is_rescored_and_survives_the_next_ingest(station):
    station.rain([62])
    assert station.cycle(1) == [WARNING]
    shown = correct(station, "main", "2024-03-01", "6.2").out
    assert "2024-03-01  62 mm  6.2 mm" in shown
    assert "The Slope: the rules would go from warning to normal." in shown
    assert station.cycle(1, 9) == [NORMAL]
    station.rain([63, 1])
    assert station.cycle(2) == []
    assert rain_of(station, "cr14") == 7.2


def test_nothing_counts_until_it_is_confirmed(station):
    station.rain([0])
    station.cycle(1)
    outcome = act(station, "correct", "main", "2024-03-01", "70", expect=1)
    assert "from normal to warning" in outcome.out and "--yes" in outcome.err
    assert station.cycle(1, 9) == []
    assert act(station, "correct", "--list").out == ""


def test_a_typed_reading_raises_the_alert_when_no_file_has_ever_come(station):
    station.cycle(1)
    correct(station, "main", "2024-03-01", "70,5")
    assert WARNING in station.cycle(1, 9)
    assert rain_of(station) == 70.5


def test_a_struck_out_day_is_missing_and_not_zero(station):
    station.rain([62, 0])
    station.cycle(2)
    assert "62 mm  missing" in correct(station, "main", "2024-03-01", "--strike").out
    station.rain([62, 0, 0])
    station.cycle(3)
    assert rain_of(station, "cr14") == 0
    assert station.site()["gaps"] == [["2024-03-01", "2024-03-01"]]


def test_undoing_gives_the_day_back_to_the_gauge(station):
    station.rain([62])
    station.cycle(1)
    correct(station, "main", "2024-03-01", "6.2")
    correct(station, "main", "2024-03-01", "7")
    station.rain([64])
    assert station.cycle(1, 9) == [NORMAL]
    act(station, "correct", "--undo", 2)
    station.cycle(1, 10)
    assert rain_of(station) == 6.2
    act(station, "correct", "--undo", 1)
    assert station.cycle(1, 11) == [WARNING]
    assert rain_of(station) == 64
    station.rain([62])
    station.cycle(1, 12)
    assert rain_of(station) == 62
    assert "already been undone" in act(station, "correct", "--undo", 1, expect=2).err


def test_replay_knows_a_correction_only_from_when_it_was_made(station):
    station.rain([62])
    station.cycle(1)
    station.rain([62, 0, 0])
    station.cycle(3)
    correct(station, "main", "2024-03-01", "6.2")
    days = {row["date"]: row for row in station.replay()}
    assert (days["2024-03-01"]["cr1"], days["2024-03-01"]["rule_level"]) == ("6.2", "normal")
    assert days["2024-03-02"]["level_issued"] == "warning"


def test_a_total_so_far_gives_way_to_the_gauge(station):
    station.rain([0])
    station.cycle(1, 15)
    assert "not over" in correct(station, "main", "2024-03-02", "40").out
    station.cycle(1, 16)
    assert rain_of(station) == 40
    station.rain([0, 90])
    assert station.cycle(2) == [WARNING]


def test_one_hour_of_an_hourly_gauge(hourly):
    hours(hourly, [1, 45, 2])
    assert hourly.cycle(0, 3.5) == [WARNING]
    shown = correct(hourly, "main", "2024-03-01 01:20", "4.5").out
    assert "main, 2024-03-01 01:00 to 02:00 UTC: 4.5 mm." in shown
    hours(hourly, [1, 45, 2, 3])
    assert hourly.cycle(0, 4.5) == [NORMAL]
    assert (rain_of(hourly), rain_of(hourly, "peak1h")) == (10.5, 4.5)


@pytest.mark.parametrize(
    ("words", "cr1", "peak1h"),
    [(["20"], "20", ""), (["92"], "92", "90"), (["--strike"], "0", "0")],  # 92 keeps the shape
)
def test_a_whole_day_of_an_hourly_gauge(hourly, words, cr1, peak1h):
    hours(hourly, [1, 45] + [0] * 46)
    hourly.cycle(2, 1)
    correct(hourly, "main", "2024-03-01", *words)

    def day():
        [row] = [row for row in hourly.replay() if row["date"] == "2024-03-01"]
        return [row[name].removesuffix(".0") for name in ("cr1", "peak1h")]

    assert day() == [cr1, peak1h]
    act(hourly, "correct", "--undo", 1)
    assert day() == ["46", "45"]


def test_correcting_today_does_not_hide_the_rain_still_to_come(hourly):
    hours(hourly, [0] * 10)
    hourly.cycle(0, 10.2)
    correct(hourly, "main", "2024-03-01", "20")
    hours(hourly, [0] * 10 + [25] * 4 + [0] * 12)
    assert hourly.cycle(1, 2) == [WARNING]
    assert rain_of(hourly) == 116  # the first two hours of the entry are now a day old


def test_a_gauge_read_each_morning_keeps_its_own_days(station):
    gauge = 'path = "main*.csv"\nread_at = "08:00"\ntimezone = "Asia/Kuala_Lumpur"'
    station.configure(ONE_SITE.replace('path = "main*.csv"', gauge))
    station.rain([62])
    assert station.cycle(0, 1) == [WARNING]
    shown = correct(station, "main", "2024-03-01", "6").out
    assert "2024-02-29 08:00 to 2024-03-01 08:00 +08" in shown and "62 mm  6 mm" in shown
    assert station.cycle(0, 2) == [NORMAL]


def test_a_sheet_is_shown_as_understood_and_its_blanks_change_nothing(station):
    station.rain([5, 6])
    station.cycle(4)
    station.write("by hand.csv", daily_csv([5, "", 30, 70, None, None, 9]))
    shown = correct(station, "main", "--sheet", station.folder / "by hand.csv").out
    assert "2 readings from by hand.csv" in shown
    assert "2024-03-04  missing  70 mm" in shown
    assert "future are left out: 1." in shown and "already stored: 1." in shown
    assert WARNING in station.cycle(4, 9)
    assert rain_of(station, "cr14") == 111
    again = correct(station, "main", "--sheet", station.folder / "by hand.csv", expect=2)
    assert "no new reading" in again.err


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["mian", "2024-03-01", "1"], 'Did you mean "main"?'),
        (["slope", "2024-03-01", "1"], 'Did you mean "main"?'),
        (["main", "01/03/2024", "1"], "not a date"),
        (["main", "0001-01-01", "1"], "not a date"),
        (["main", "2024-03-09", "1"], "future"),
        (["main", "2024-03-01", "nan"], "not an amount"),
        (["main", "2024-03-01", "1,200"], "not an amount"),
        (["main", "2024-03-01", "5000"], "more rain than has ever"),
        (["main", "2024-03-01 10:00", "1"], "give the date alone"),
        (["main", "2024-03-01", "1", "--for", "3h"], "not whole days"),
        (["main", "2024-03-02", "--strike"], "rain still to come"),
        (["main", "2024-03-01"], "Give GAUGE WHEN RAIN_MM"),
        (["--undo", "9" * 30], "no reading or landslide"),
    ],
)
def test_bad_entries_are_refused(station, words, complaint):
    station.now_s = at(1)
    assert complaint in correct(station, *words, expect=2).err


def test_an_entry_needs_a_reason(station):
    assert "Say why" in correct(station, "main", "2024-02-01", "1", why=" ", expect=2).err


ENTRY = st.tuples(
    st.sampled_from(["2024-03-01", "2024-03-02", "2024-03-01 05:00", "2024-03-01 22:00"]),
    st.sampled_from([None, "3", "55"]),
    st.booleans(),  # longer than one period
    st.booleans(),  # to be undone
)


@given(st.lists(ENTRY, min_size=2, max_size=4, unique_by=lambda entry: entry[:3]))
@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_an_undone_entry_leaves_no_trace_in_the_rain(tmp_path_factory, mail, entries):
    def rain_after(chosen):
        station = Station(tmp_path_factory.mktemp("station"), mail)
        hours(station, [1] * 72)
        station.cycle(3, 1)
        with desk_at(station) as desk:
            for when, rain_mm, longer, _ in chosen:
                length = ("4h" if " " in when else "2d") * longer
                enter(desk, propose_reading(desk, "main", when, rain_mm, length), "why")
            for number, (*_, undone) in enumerate(chosen, 1):
                if undone:
                    undo(desk, number, "why")
            return [
                row.before for row in propose_reading(desk, "main", "2024-03-01", "1", "3d").rows
            ]

    assert rain_after(entries) == rain_after([entry for entry in entries if not entry[-1]])
