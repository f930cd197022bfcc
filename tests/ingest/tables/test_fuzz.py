"""Whatever a file holds, it gives sound readings or an InputError."""

from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.gauges import read
from warnd.core.errors import InputError
from warnd.core.readings import ends_s
from warnd.ingest.gauges.daily_totals import daily_totals
from warnd.ingest.inventory import read_inventory
from warnd.ingest.layers.sites import read_sites
from warnd.ingest.tables.clocks import to_local, to_utc

QUICK = settings(max_examples=200, deadline=None, derandomize=True)
ODD = st.text(max_size=5) | st.sampled_from(
    ["", '"', "T", "-9999", "1e308", "-1", "1,5", "²", "٣", "Total", "#", "mm", "24:00", "Feb",
     "0000-00-00", "1700-01-01", "2199-12-31 23:59", "01/02/03", "45000", "1700000000", "0.5"]
)  # fmt: skip
DAYS = st.sampled_from(["2024-03-30", "2024-03-31", "2024-10-26", "2024-10-27", "2024-10-28"])
CLOCKS = st.sampled_from(["00:00", "01:00", "02:00", "02:30", "03:00", "02:00:07", "09:00+05:30"])
NUMBERS = st.integers(0, 31).map(str) | st.sampled_from(["0", "0.2", "127", "900", ""])
CELLS = {
    "date": DAYS,
    "time": CLOCKS,
    "timestamp": st.tuples(DAYS, CLOCKS).map(" ".join),
    "year": st.just("2024"),
    "gauge": st.sampled_from("ab"),
}
HEADERS = [
    "date,rain_mm", "timestamp,rain_mm", "timestamp,tips", "gauge,date,time,rain_mm",
    "year,month,day,hour,minute,rain_mm", "date,rain_mm,period days", "day,jan-24,feb-24",
    "id,date,time,lat,lon", "year,month," + ",".join(map(str, range(1, 32))),
]  # fmt: skip
KEYS = st.tuples(
    st.fixed_dictionaries(
        {},
        optional={
            "timezone": st.sampled_from(["Europe/Rome", "Pacific/Apia", "Australia/Lord_Howe"]),
            "read_at": st.just("02:30"),
            "stamp": st.sampled_from(["start", "end"]),
            "step": st.sampled_from(["10m", "1h", "1d"]),
            "unit": st.just("mm"),
        },
    ),
    st.sampled_from(
        [{}, {}, {"kind": "events"}, {"kind": "counter"}, {"gauge_column": "gauge"},
         {"kind": "counter", "mm_per_tip": 0.2}, {"kind": "counter", "resets_at": "02:00"}]
    ),
).map(lambda parts: parts[0] | parts[1])  # fmt: skip


@st.composite
def tables(draw):
    names = draw(st.sampled_from(HEADERS)).split(",")
    row = st.tuples(*(CELLS.get(name, NUMBERS) for name in names)).map(list)
    rows = [names, *draw(st.lists(row, max_size=2 if len(names) > 9 else 12))]
    for cell in draw(st.lists(ODD, max_size=3)):
        rows[draw(st.integers(0, len(rows) - 1))][draw(st.integers(0, len(names) - 1))] = cell
    return "\n".join(map(draw(st.sampled_from(",;\t ")).join, rows)).encode()


JUNK = st.tuples(
    st.sampled_from(
        [b"", b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"USW00003870200901PRCP    0"]
    ),
    st.binary(max_size=60) | st.text(max_size=60).map(str.encode),
).map(b"".join)


@QUICK
@given(st.one_of(tables(), tables(), tables(), JUNK), KEYS)
def test_gauge_files(content, keys):
    with suppress(InputError):
        for readings in read(content, **keys).readings.values():
            assert (readings["length_s"] > 0).all()
            assert (ends_s(readings)[:-1] <= readings["start_s"][1:]).all()
            assert not (readings["start_s"] % 60).any() and not (readings["length_s"] % 60).any()
            assert daily_totals(readings, "UTC", 0).dates.size


@QUICK
@given(content=tables() | JUNK)
def test_sites_and_inventories(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    path.write_bytes(content)
    with suppress(InputError):
        assert all(site.keys["id"] for site in read_sites(path))
    with suppress(InputError):
        inventory = read_inventory(path, timezone="Europe/Rome")
        assert (inventory["date"].notna() | (inventory["left_out"] != "")).all()


@pytest.mark.parametrize("zone", ["America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia"])
def test_clocks_agree_with_the_standard_library(zone):
    utc_s = np.arange(1_310_000_000, 1_340_000_000, 1800)
    shown = [datetime.fromtimestamp(s, ZoneInfo(zone)) for s in utc_s.tolist()]
    local_s = utc_s + [int(at.utcoffset().total_seconds()) for at in shown]
    assert (to_local(utc_s, zone) == local_s).all()
    second_pass = [at.fold for at in shown]
    assert (
        np.where(second_pass, to_utc(local_s, zone, True), to_utc(local_s, zone)) == utc_s
    ).all()
