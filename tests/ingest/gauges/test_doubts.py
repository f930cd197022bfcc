"""Files whose values are not plain amounts of one gauge. All the rain here is synthetic."""

import re
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from tests.support.data import reference
from tests.support.gauges import amounts, periods, read, refusal
from tests.support.station import hourly_csv
from tests.support.stored import problems, set_gauge, wet_mm, write_at
from warnd.config.gauge_format import GaugeFormat
from warnd.core.errors import InputError
from warnd.core.readings import Quality, ends_s
from warnd.ingest.gauges.daily_totals import daily_rows

MARCH = datetime(2024, 3, 1, tzinfo=UTC)


def log(values, minutes=60, column="rain_mm"):
    at = range(0, minutes * len(values), minutes) if isinstance(minutes, int) else minutes
    rows = zip(at, values, strict=True)
    return f"time,{column}\n" + "".join(f"{MARCH + timedelta(minutes=m)},{v}\n" for m, v in rows)


def wet_days_once_cured(content, **keys):
    """Each gauge's wet days, with the first setting that each refusal offers applied in turn."""
    for _ in range(3):
        try:
            days = daily_rows(read(content, **keys), GaugeFormat(**keys))
            return [mm for _, _, mm in days if mm != 0]
        except InputError as error:
            offered = re.findall(r'(\w+) = (?:"([^"]*)"|([\d.]*\d))', error.cure.split(". If")[0])
            keys |= {key: text or number for key, text, number in offered}
    raise AssertionError(f"still refused with {keys}")


MM, MIDNIGHT = {"unit": "mm"}, {"kind": "counter", "resets_at": "00:00"}
STORM_DAYS = [12.5, 31]


@pytest.mark.parametrize(
    ("case", "keys", "wet_days"),
    [
        ("code-means-dry/input.csv", MM | {"rain_column": "RN"}, [12, 30]),
        ("daily-running-total/input.csv", {}, [12, 30]),
        ("daily-running-total/one-day.csv", {}, [12]),
        ("header-taken-from-data/input.csv", MM | {"rain_column": "Valor"}, [*STORM_DAYS, 4.2]),
        ("hourly-when-dry/input.csv", {}, [9.6, 9.6, 72, None, None, None, 9.6]),
        ("repeated-column-names/input.csv", {"encoding": "cp932"}, [*STORM_DAYS, 4.5]),
        ("reset-an-hour-late/input.csv", MIDNIGHT, [12, 30]),
        ("reset-an-hour-late/five-minutes-late.csv", MIDNIGHT, [12, 30]),
        ("rolling-24h/input.csv", {}, [12, 30]),
        ("rolling-24h/input.csv", {"kind": "counter"}, [12, 30]),
        ("several-gauges-merged/input.csv", MM | {"rain_column": "valorMedida"}, [40, 32]),
        ("since-last-hour-specials/input.csv", {"rain_column": "p01i", "unit": "in"}, [40.64]),
        ("space-aligned-columns/input.txt", MM, [12]),
        (
            "weighing-gauge-jitter/input.csv",
            {"rain_column": "bucket"},
            [pytest.approx(20, abs=0.2)],
        ),
    ],
)
def test_each_agencys_layout_reads_true_or_names_the_setting_that_does(case, keys, wet_days):
    assert wet_days_once_cured(reference(f"../cases/{case}").read_bytes(), **keys) == wet_days


@pytest.mark.parametrize("column", ["01 h", "04 h", "24 h", "96 h"])
def test_rios_rolling_sums_give_the_total_of_its_amounts(column):
    path = reference("gauge-files/alertario_15min.csv")
    total_mm = pd.to_numeric(pd.read_csv(path)["15 min"], errors="coerce").sum()
    days = wet_days_once_cured(path.read_bytes(), rain_column=column, unit="mm")
    assert sum(filter(None, days)) == pytest.approx(total_mm)


@pytest.mark.parametrize(
    "values",
    [
        pytest.param([0.2] * 100, id="steady drizzle"),
        pytest.param([0, *[0.2] * 9, *[0.4] * 30, 0], id="drizzle that thickens"),
        pytest.param([0, 0, 1, 2, 4, 7, 11, 16, 22, 30], id="a rising storm"),
        pytest.param([0, *range(1, 7), *range(6, 0, -1), 0] * 3, id="storms that peak"),
        pytest.param(np.repeat([0, 1, 2, 3, 5, 2, 0], 24).tolist(), id="days shared out evenly"),
        pytest.param([1, 2, 3], id="a short file"),
    ],
)
@pytest.mark.parametrize("minutes", [10, 60])
def test_sound_amounts_are_not_doubted_as_their_file_grows(values, minutes):
    for count in range(len(values), 1, -7):
        assert amounts(log(values[:count], minutes)) == values[:count]


def test_a_dry_file_is_read_with_a_note_if_its_name_speaks_of_a_total():
    assert "Set kind" in read(log([0] * 9, 5, "Daily Rain (mm)")).notes[0]
    assert read(log([0] * 9, 60, "rain_1h_mm")).notes == []


def test_a_gauge_in_service_is_read_on_in_doubt_until_its_kind_is_set(station):
    totals = [0] * 48 + [10, 20, 30, 40]
    write_at(station, hourly_csv(totals[:48]), 2, 0)
    station.cycle(2, 0.5)
    write_at(station, hourly_csv(totals + [40] * 9), 2, 13)
    assert station.cycle(2, 13.5) == ["Landslide WARNING: The Slope"]
    assert wet_mm(station)[60] == 40
    assert 'Set kind = "counter"' in problems(station)
    set_gauge(station, 'kind = "counter"')
    station.restart()
    station.cycle(2, 13.6)
    assert sum(wet_mm(station).values()) == 40
    assert "Set kind" not in problems(station)


@pytest.mark.parametrize("seed", range(5))
def test_rolling_sums_give_back_their_rain_and_never_more(seed):
    random = np.random.default_rng(seed)
    rain = pd.Series(random.integers(1, 9, 200) * (random.random(200) < 0.3))
    sums = rain.rolling(6).sum().tolist()[5:]
    found = read(log(sums), kind="rolling", rolling_hours=6).readings[""]
    true_um, sure = rain.to_numpy()[6:] * 1000, found["quality"] == Quality.GOOD
    assert sure[-20:].all()
    assert (found["value"] == true_um)[sure].all()
    assert (found["value"] <= true_um).all()


def test_a_glitch_in_a_rolling_sum_is_no_rain():
    assert sum(amounts(log([0, 9, 9, 0, 9, 9]), kind="rolling")) == 9


def test_a_short_window_of_rolling_sums_takes_no_stored_rain_back(station):
    set_gauge(station, 'kind = "rolling"\nrolling_hours = 3')
    header, *rows = hourly_csv([0, 5, 10, 15, 18]).splitlines(keepends=True)
    for hour, first in ((5, 0), (6, 2)):
        write_at(station, header + "".join(rows[first:]), 0, hour)
        station.cycle(0, hour)
    assert wet_mm(station) == {0: 5, 1: 5, 2: 5, 3: 8}


def test_hourly_totals_with_extra_rows_and_a_late_routine_one():
    text = log([0, 0, 2, 2, 5, 1, 4, 3], [53, 113, 131, 150, 173, 200, 236, 293])
    assert "hourly_total" in refusal(text)
    assert amounts(text, kind="hourly_total") == [0, 0, 2, 0, 3, 1, 3, 3]


@pytest.mark.parametrize("late_minutes", [-60, 5, 60])
def test_a_reset_off_its_time_counts_nothing_twice_as_the_file_grows(late_minutes):
    minutes = range(21 * 60, 27 * 60, 5)
    reset = minutes.index(24 * 60 + late_minutes) + 1
    totals = [*range(100, 100 + reset), *range(1, len(minutes) - reset + 1)]
    for count in range(20, len(minutes), 3):
        assert amounts(log(totals[:count], minutes[:count]), **MIDNIGHT) == [1] * (count - 1)


def test_a_weighing_gauge_keeps_drizzle_through_evaporation_and_emptying():
    drying = np.linspace(300, 294, 144)
    levels = np.concatenate((drying, 294 + 0.1 * np.arange(100), [40] * 9, [45, 50, 50]))
    noisy = (levels + np.resize([0.2, -0.2, 0], levels.size)).round(1).tolist()
    rain = amounts(log(noisy), kind="counter", noise_mm=1)
    assert not any(rain[:143])
    assert sum(rain) == pytest.approx(10 + 10, abs=1)


@pytest.mark.parametrize("stamp", ["start", "end"])
def test_a_logger_that_is_quicker_in_rain_leaves_only_its_outage_as_a_gap(stamp):
    minutes = [*range(0, 6060, 60), 6010, 6020, 6030, 6060, 6120, 6360, 6420]
    text = log([0] * 101 + [1, 2, 3] + [0] * 4, minutes)
    found = periods(text, stamp=stamp)
    assert [(round(60 * hours), mm) for _, hours, mm in found if mm] == [(10, 1), (10, 2), (10, 3)]
    readings = read(text, stamp=stamp).readings[""]
    gaps_s = readings["start_s"][1:] - ends_s(readings)[:-1]
    assert gaps_s[gaps_s != 0].tolist() == [230 * 60]


def rows_of(labels, minutes=30):
    cells = [f"{n % 3},{label}" for n, label in enumerate(labels)]
    return lambda name: log(cells, minutes, f"rain_mm,{name}")


def test_two_gauges_that_take_turns_are_not_merged():
    text = rows_of("AB" * 10)("sensor")
    assert 'gauge_column = "sensor"' in refusal(text)
    assert len(amounts(text, gauge_column="")) == 20


@pytest.mark.parametrize(
    ("name", "labels"), [("nomeEstacao", "A" * 9 + "B" * 9), ("code", "GGYGGGYYGGGGGYGGGGYG")]
)
def test_a_renamed_station_or_a_flag_is_no_second_gauge(name, labels):
    assert len(amounts(rows_of(labels)(name))) == len(labels)


def test_a_column_for_each_gauge():
    text = "date,North (mm),South (mm),remarks\n2024-03-13,1,,wet\n2024-03-14,2,5,\n"
    assert 'gauge_column = "*"' in refusal(text)
    found = read(text, gauge_column="*").readings
    assert {name: some["value"].tolist() for name, some in found.items()} == {
        "North (mm)": [1000, 2000], "South (mm)": [0, 5000],
    }  # fmt: skip
    assert found["South (mm)"]["quality"][0] == Quality.MISSING
    assert list(read(text, gauge_column="s*").readings) == ["South (mm)"]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("date,rain_mm,rain_mm\n2024-03-13,8,1.5\n2024-03-14,8,0", {"rain_column": "rain_mm #2"}),
        ("date,rain_mm\n2024-03-13,1.5\n2024-03-14,-1.0", {"dry": "-1"}),
        ("what,Fecha,u,v\nrain,2024-03-13,mm,1.5\nrain,2024-03-14,mm,0", MM | {"rain_column": "v"}),
        ("Date          Rain (mm)\n-----\n2024-03-13    1.5\n2024-03-14    0.0", {}),
        (
            "Date    Out Set D-D Rain\n13/3/24  18   1   2  1.5\n14/3/24       1   2  0.0",
            MM,
        ),
    ],
)
def test_awkward_columns(text, keys):
    assert periods(text, **keys) == [("03-13 00:00", 24, 1.5), ("03-14 00:00", 24, 0)]
