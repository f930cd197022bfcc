import gzip
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.support.commands import warnd
from tests.support.gauges import amounts, periods, read, refusal
from warnd.config.gauge_format import GaugeFormat
from warnd.core.rain_limits import judge_rain
from warnd.core.readings import Quality

GOOD, DOUBTFUL, IMPOSSIBLE, MISSING = map(Quality, range(4))


def daily(*cells, header="date,rain_mm"):
    first = date(2024, 3, 1)
    return "\n".join([header, *(f"{first + timedelta(i)},{c}" for i, c in enumerate(cells))])


def at_times(*times):
    return "time,rain_mm\n" + "".join(f"2024-03-01 {time},1\n" for time in times)


@pytest.mark.parametrize(
    "text",
    [
        "date,rain_mm\n2024-03-13,1.5\n2024-03-14,0\n",
        "\ufeff Date ;RAIN (mm)\r\n13.03.2024;1,5\r\n\r\n14.03.2024;Trace\r\n",
        "Station,KM43\nYear,2024\n\nDate,Rain,Tmax\n,mm,°C\n3/13/24,1.5,30\n3/14/24,T,31\nTotal,1.5,",
        "gauge\ttimestamp\train_mm\nA\t2024-03-14T00:00:00\t0\nA\t2024-03-13T00:00:00\t1.5\n",
        "Day,Month,Year,Precipitation (0.1 mm)\n13,Mar,2024,15\n14,Mar,2024,0\nSource: us\n",
        "date   rain\n20240313   1.5mm\n20240314   0mm\n",
        "date,Rainfall in mm\n13 March 2024,1.5\n14 March 2024,nil\n",
        "Year,DOY,Measured rain mm\n2024,73,1.5\n2024,74,0\n",
        "Rainfall in millimetres\ndate,rain,terrain\n2024-03-13,1.5,9\n2024-03-14,0,9\n",
        "date,rain_mm\n45364,1.5\n45365,0\n",
    ],
)
def test_ordinary_daily_files_need_no_settings(text):
    assert periods(text) == [("03-13 00:00", 24, 1.5), ("03-14 00:00", 24, 0)]


def test_inches_are_exact():
    table = read(daily("0.01", "2.6", header="date,rain (in)"))
    assert table.readings[""]["value"].tolist() == [254, 66_040]


@pytest.mark.parametrize("text", ["", "\n", "date,rain_mm\n", "date,ra", "dat"])
def test_a_file_without_rows_has_no_readings(text):
    assert read(text).readings == {}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (daily(1, header="date,rain"), "unit"),
        (daily("1,2", header="date,rain_1h_mm,rain_24h_mm"), "rain_column"),
        (daily(1, header="date,rain_rate_mm_h"), "rain_column"),
        ("date,rain_mm\n01/02/2024,1\n02/02/2024,1", "date_order"),
        ("from,to,rain_mm\n2024-03-01,2024-03-02,1", "time_columns"),
        ("gauge,date,rain_mm\na,2024-03-01,1\nb,2024-03-01,2", "gauge_column"),
        (at_times("10:00"), "step"),
        ("date,rain_mm\n" + "".join(f"2024-0{m}-01,90\n" for m in range(1, 7)), "a month"),
        (daily(*(100 + 3 * (i // 3) for i in range(30))), "kind"),
        (daily(0, "1,5", 0, "12,5", 0, 0, "3,2"), "more cells than the header"),
        (daily("wet", "wet", "damp", 0), "line 2"),
        ("2024-03-01,5\n2024-03-02,6", "no names"),
        (daily(1, header="date,rain_in_24h"), "unit"),
        ("date,rain_mm\nyesterday,wet", "not a date"),
        ("Service unavailable", "no table"),
        (daily(1, header="date,précip_mm").encode("latin-1"), "encoding"),
        (gzip.compress(daily(1).encode())[:-9], "gzip"),
    ],
)
def test_a_doubt_is_refused_with_its_cure(text, named):
    assert named in refusal(text)


def test_blanks_and_codes_are_missing_and_not_zero():
    table = read(daily("", "NA", "-9999", "999.9", "88.80", "ERR", 3), missing="88.8,err")
    assert table.readings[""]["quality"].tolist() == [MISSING] * 6 + [GOOD]
    assert table.notes == []


def test_impossible_rain_is_set_aside_and_a_downpour_is_doubted():
    table = read(daily(-3, 2500, 700, 300, "1e300"))
    qualities = table.readings[""]["quality"].tolist()
    assert qualities == [IMPOSSIBLE, IMPOSSIBLE, DOUBTFUL, GOOD, IMPOSSIBLE]
    assert table.notes[0] == "rain.csv, line 2: -3 mm in a day is below zero; set aside."


@pytest.mark.parametrize(("hours", "mm"), [(1, 305), (12, 1144), (24, 1825), (96, 4936)])
def test_world_records_are_possible(hours, mm):
    assert judge_rain(hours * 3600, mm * 1000) == DOUBTFUL
    assert judge_rain(hours * 3600, mm * 1500) == IMPOSSIBLE


@pytest.mark.parametrize("cell", ["1o.2", '"4', "4,5", "\0\0#"])
def test_one_bad_cell_does_not_hide_the_storm(cell):
    table = read(daily(0, cell, 140, 60))
    assert {140_000, 60_000} <= set(table.readings[""]["value"])
    assert cell == '"4' or "line 3" in table.notes[0]


@pytest.mark.parametrize("stub", ["2024-0", "2024-02-1"])
def test_a_half_written_last_row_harms_no_other(stub):
    assert amounts(f"{daily(140, 60)}\n{stub}") == [140, 60]


def test_one_bad_gauge_does_not_hide_the_others():
    months = "".join(f"b,2024-0{m}-01,90\n" for m in range(1, 7))
    table = read(f"gauge,date,rain_mm\n007,2024-03-01,140\n{months}", gauge_column="Gauge")
    assert list(table.readings) == ["007"]
    assert 'gauge "b" is set aside' in table.notes[0]


def test_of_conflicting_rows_the_larger_stands_in_doubt():
    rows = ["01,5", "01,5", "02,8", "02,80", "03,", "03,2", "04,4000", "04,4"]
    table = read("date,rain_mm\n" + "".join(f"2024-03-{row}\n" for row in rows))
    assert table.readings[""][["value", "quality"]].tolist() == [
        (5000, GOOD), (80_000, DOUBTFUL), (2000, GOOD), (4000, DOUBTFUL),
    ]  # fmt: skip
    assert "line 4: 8 mm, but line 5 gives 80 mm" in table.notes[0]


def test_days_follow_the_clock_changes():
    text = "date,rain_mm\n2024-03-31,1\n2024-10-27,2"
    assert periods(text, timezone="Europe/Rome") == [("03-30 23:00", 23, 1), ("10-26 22:00", 25, 2)]


@pytest.mark.parametrize(
    ("stamp", "start", "offset_h"), [(None, "02-29 01:00", -15), ("start", "03-01 01:00", 9)]
)
def test_a_gauge_read_in_the_morning(stamp, start, offset_h):
    keys = {"read_at": "09:00", "stamp": stamp, "timezone": "Asia/Kuala_Lumpur"}
    assert periods(daily(4), **keys) == [(start, 24, 4)]
    assert GaugeFormat(**keys).day_offset_s == offset_h * 3600


def test_an_observer_need_not_be_punctual():
    text = "time,rain_mm\n2024-03-01 08:00,1\n2024-03-02 08:40,2\n2024-03-03 08:00,3"
    assert [start for start, _, _ in periods(text)] == ["02-29 08:00", "03-01 08:00", "03-02 08:00"]


def test_a_total_is_one_reading_over_its_days():
    text = daily("1,1", ",", ",", "30,3", "2,2", header="date,rain_mm,Period (days)")
    assert periods(text) == [
        ("03-01 00:00", 24, 1),
        ("03-02 00:00", 72, 30),
        ("03-05 00:00", 24, 2),
    ]


def test_an_absent_row_is_a_gap():
    text = at_times("05:00", "07:00", "09:00", "22:00")
    assert [hours for _, hours, _ in periods(text)] == [1, 1, 1, 1]
    assert periods(text, stamp="end")[0] == ("03-01 04:00", 1, 1)


@pytest.mark.parametrize("minutes", [1, 2, 5, 6, 10, 15, 20, 30, 60, 180, 360, 720])
def test_every_customary_step_is_found(minutes):
    first = datetime(2024, 3, 1, tzinfo=UTC)
    rows = "".join(f"{first + timedelta(minutes=minutes * n)},1\n" for n in (0, 1, 2, 5, 9))
    assert set(read(f"time,rain_mm\n{rows}").readings[""]["length_s"]) == {60 * minutes}


def test_a_stray_row_leaves_the_step_alone():
    text = at_times("10:00", "11:00", "11:07", "12:00", "13:00")
    assert [round(60 * hours) for _, hours, _ in periods(text)] == [60, 7, 53, 60, 60]


def test_a_short_file_takes_the_usual_step():
    assert periods(at_times("05:00", "17:00"), usual_step_s=900)[0] == ("03-01 05:00", 0.25, 1)
    assert periods(at_times("05:00"), step="30m") == [("03-01 05:00", 0.5, 1)]


def test_a_wandering_clock_is_put_back_on_the_hour():
    text = at_times("04:59:58", "06:00:03", "07:01:00")
    assert periods(text) == [(f"03-01 0{hour}:00", 1, 1) for hour in (5, 6, 7)]


def test_rows_seconds_apart_are_added_up_by_minute():
    text = at_times(*(f"05:0{m}:{s}0" for m in (0, 1) for s in (0, 2, 4)))
    assert amounts(text.replace(",1", ",2")) == [6, 6]


def test_a_logger_made_faster_keeps_its_earlier_hours():
    minutes = [*range(0, 60 * 60, 60), *range(60 * 60, 70 * 60, 10)]
    first = datetime(2024, 3, 1, tzinfo=UTC)
    text = "time,rain_mm\n" + "".join(f"{first + timedelta(minutes=m)},1\n" for m in minutes)
    for stamp, hourly in (("end", 61), ("start", 60)):
        lengths = read(text, stamp=stamp).readings[""]["length_s"].tolist()
        assert lengths == [3600] * hourly + [600] * (120 - hourly)


def test_hours_numbered_to_24_end_their_periods():
    text = "date,hour,rain_mm\n2024-03-01,23,1\n2024-03-01,24,2\n2024-03-02,1,3"
    assert periods(text)[1] == ("03-01 23:00", 1, 2)


@pytest.mark.parametrize("direction", [1, -1])
def test_the_repeated_hour_is_two_hours(direction):
    rows = [f"2024-10-27 0{hour}:00,{mm}" for hour, mm in [(1, 1), (2, 2), (2, 3), (3, 4)]]
    found = periods("\n".join(["time,rain_mm", *rows[::direction]]), timezone="Europe/Rome")
    assert found == [
        ("10-26 23:00", 1, 1), ("10-27 00:00", 1, 2), ("10-27 01:00", 1, 3), ("10-27 02:00", 1, 4),
    ]  # fmt: skip


def test_a_stated_offset_outranks_the_time_zone():
    text = at_times("05:00+05:30", "06:00+05:30")
    assert periods(text, timezone="Europe/Rome")[0] == ("02-29 23:30", 1, 1)


@pytest.mark.parametrize(
    "text",
    [
        "Rain (mm), 2023\nDay,Jan,Feb\n28,,5\n29,,\n30,,\n31,7,\nTotal,7,5",
        "Rain in mm\nyear,day,Jan,Feb\n2023,28,,5\n2023,31,7,",
        "Rain in mm\nDay,2023-01-01,2023-02-01\n28,,5\n31,7,",
        "Rain in mm\nYear,Month," + ",".join(map(str, range(1, 32))) + "\n"
        f"2023,1{',' * 31}7\n2023,Feb{',' * 28}5,-9999,,",
    ],
)
def test_month_wide_layouts(text):
    assert [p for p in periods(text) if p[2]] == [("01-31 00:00", 24, 7), ("02-28 00:00", 24, 5)]


def test_read_prints_days_and_notes_apart(tmp_path):
    path = tmp_path / "rain.csv"
    path.write_text("id,date,rain\n=a,2024-03-01,1\n=a,2024-03-03,0.01\nb,2024-03-01,-1\n")
    outcome = warnd("read", path, "--set", "unit=inches", "--set", "gauge_column=id")
    assert outcome.out.splitlines() == [
        "gauge,date,rain_mm",
        "'=a,2024-03-01,25.4",
        "'=a,2024-03-02,",
        "'=a,2024-03-03,0.254",
        "b,2024-03-01,",
    ]
    assert "line 4" in outcome.err
    assert 'Did you mean "unit"' in warnd("read", path, "--set", "units=in", expect=2).err


@pytest.mark.parametrize("rows_worth_threads", [1, 1_000])
def test_notes_are_counted_over_all_the_gauges_on_any_number_of_threads(
    monkeypatch, rows_worth_threads
):
    """Each of 8 gauges has 3 impossible days. The first 10 are listed, from each gauge's last."""
    monkeypatch.setattr("warnd.ingest.gauges.reader._ROWS_WORTH_THREADS", rows_worth_threads)
    days = enumerate([1, 5000, 5000, 5000, 2], 1)
    rows = [f"2024-03-0{day},{mm}" for day, mm in days]
    text = "gauge,date,rain_mm\n" + "".join(f"g{n},{row}\n" for n in range(8) for row in rows)
    table = read(text, gauge_column="gauge")
    assert list(table.readings) == [f"g{n}" for n in range(8)]
    *listed, rest = table.notes
    lines = [int(note.split("line ")[1].split(":")[0]) for note in listed]
    assert lines == [3, 4, 5, 8, 9, 10, 13, 14, 15, 20]
    assert rest.endswith(": 14 more impossible values.")
