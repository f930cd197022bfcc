import json

import pytest

from tests.support.data import reference
from warnd import InputError, read_gauge

DAYS, MM = ["2024-03-01", "2024-03-02"], [1.5, 0.5]
ROWS = [{"date": day, "value": mm} for day, mm in zip(DAYS, MM, strict=True)]
NAMED = {"rain_column": "value", "unit": "mm"}


@pytest.fixture
def rain_mm(tmp_path):
    def read(reply, **settings):
        text = reply if isinstance(reply, str) else json.dumps(reply)
        (tmp_path / "reply.json").write_text(text)
        return read_gauge(tmp_path / "reply.json", **NAMED | settings)["rain_mm"].tolist()

    return read


@pytest.mark.parametrize(
    ("reply", "settings"),
    [
        (ROWS, {}),
        ("\n".join(map(json.dumps, ROWS)), {}),
        ({"timeStamp": "2024-03-09T12:00Z", "links": [{"rel": "self"}], "items": ROWS}, {}),
        ({"series": [{"site": [{"value": 7}], "values": [{"value": ROWS}]}]}, {}),
        ([{"date": row["date"], "readings": [{"value": row["value"]}]} for row in ROWS], {}),
        ({"daily": {"time": DAYS, "value": MM}}, {}),
        (dict(zip(DAYS, MM, strict=True)), {}),
        ({"data": list(zip(DAYS, MM, strict=True))}, {"rain_column": "item2"}),
        ([row | {"value": [row["value"], 8]} for row in ROWS], {"rain_column": "value.1"}),
        (
            [
                row | {"value": None, "wind": {"value": 9}, "sum": {"value": row["value"]}}
                for row in ROWS
            ],
            {"rain_column": "sum.value"},
        ),
    ],
)
def test_rows_are_found_however_they_are_nested(rain_mm, reply, settings):
    assert rain_mm(reply, **settings) == MM


def test_two_likely_lists_need_a_choice(rain_mm):
    reply = {"forecast": [row | {"value": 9} for row in ROWS], "observed": ROWS}
    with pytest.raises(InputError, match='Set rows_at to one of "forecast", "observed"'):
        rain_mm(reply)
    assert rain_mm(reply, rows_at="observed") == MM


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (json.dumps(ROWS)[:-9], "line 1: not JSON"),
        ("[" * 100_000, "too deeply nested"),
        ({"error": "no such station"}, 'Its fields are "error"'),
    ],
    ids=["cut", "deep", "error"],
)
def test_a_faulty_reply_is_refused(rain_mm, reply, message):
    with pytest.raises(InputError, match=message):
        rain_mm(reply)


@pytest.mark.parametrize(
    ("name", "settings", "first", "values"),
    [
        ("ncei/daily_summaries_one_record", {}, "2025-01-01", [0]),
        # These two are discharge and stage, as no reply of a rain gauge could be had.
        ("usgs-water/daily_items", {"time_columns": "time"}, "2025-12-26", [20.2, 27.1]),
        (
            "usgs-water/continuous_items",
            {"time_columns": "properties.time"},
            "2025-01-01",
            [1.76, 1.76],
        ),
    ],
)
def test_real_replies(name, settings, first, values):
    settings = settings and settings | NAMED
    rain = read_gauge(reference(f"feeds/{name}.json"), **{"unit": "mm"} | settings)
    assert (str(rain.iloc[0, 0])[:10], rain["rain_mm"].dropna().tolist()) == (first, values)
