"""Real files, as their agencies publish them, against totals worked out apart from warnd."""

import csv
import json
from decimal import Decimal

import numpy as np
import pytest

from tests.support.commands import warnd
from tests.support.data import reference
from warnd.config.gauge_format import GaugeFormat
from warnd.ingest.gauges.reader import parse_gauge
from warnd.ingest.inventory import read_inventory

SETTINGS = {
    "bom_idcjac0009.csv": [],
    "noaa_cdo_daily.csv": ["unit=in"],
    "ghcnd_USW00003870.dly": [],
    "ana_hidroweb.csv": ["encoding=latin-1", "unit=mm"],
    "inmet_hourly.csv": ["encoding=latin-1"],
    "alertario_15min.csv": ["rain_column=15 min", "unit=mm"],
    "campbell_toa5_hourly.dat": [],
    "hobo_event_24h.csv": ["kind=counter", "mm_per_tip=0.254"],
    "wide_day_by_month_pt.csv": ["unit=mm"],
}
SPELLED_OUT = [
    (
        "bom_idcjac0009.csv",
        ["time_columns=Year,Month,Day", "read_at=09:00", "timezone=Australia/Sydney"],
    ),
    ("noaa_cdo_daily.csv", ["time_columns=DATE", "rain_column=PRCP", "date_order=mdy"]),
    ("ghcnd_USW00003870.dly", ["rain_column=PRCP", "unit=0.1mm"]),
    ("ana_hidroweb.csv", ["time_columns=Data", "rain_column=Chuva", "date_order=dmy"]),
    ("inmet_hourly.csv", ["time_columns=Data,Hora UTC", "timezone=UTC", "stamp=start"]),
    ("alertario_15min.csv", ["time_columns=Dia,Hora", "timezone=America/Sao_Paulo"]),
    (
        "campbell_toa5_hourly.dat",
        ["rain_column=Rain_mm_Tot", "stamp=end", "time_columns=TIMESTAMP"],
    ),
    (
        "hobo_event_24h.csv",
        ["time_columns=Date Time, GMT-06:00", "rain_column=Event", "timezone=Etc/GMT+6"],
    ),
    ("wide_day_by_month_pt.csv", ["time_columns=Dia", "date_order=dmy"]),
]


def days_of(name, *more):
    words = [word for setting in (*SETTINGS[name], *more) for word in ("--set", setting)]
    out = warnd("read", reference(f"gauge-files/{name}"), *words).out
    rows = csv.DictReader(out.splitlines())
    return {row["date"]: Decimal(row["rain_mm"]) if row["rain_mm"] else None for row in rows}


@pytest.mark.parametrize(("name", "more"), [(name, []) for name in SETTINGS] + SPELLED_OUT)
def test_a_published_file_reads_to_its_true_values(name, more):
    true = json.loads(reference("gauge-files/expected.json").read_text(), parse_float=Decimal)[name]
    days = days_of(name, *more)
    known = {day: mm for day, mm in days.items() if mm is not None}
    assert (min(days), max(days)) == (true["first_day"], true["last_day"])
    assert sum(known.values()) == true["total_mm"]
    assert max(known, key=known.get) == true["wettest_day"]
    assert known[true["wettest_day"]] == true["wettest_day_mm"]
    assert len(days) - len(known) == (true["days_without_any_value"] or 0)


def test_hours_in_utc_add_up_to_local_days():
    days = days_of("inmet_hourly.csv", "timezone=America/Recife", "stamp=end")
    assert days["2021-05-13"] == Decimal("154.4") == max(filter(None, days.values()))


def test_totals_in_a_column_of_their_own_can_be_counted():
    days = days_of("noaa_cdo_daily.csv", "total_column=MDPR")
    assert sum(filter(None, days.values())) == Decimal("4647.946") + Decimal("272.288")


def test_both_passes_of_the_repeated_hour_in_rio_are_kept():
    form = GaugeFormat(rain_column="15 min", unit="mm")
    content = reference("gauge-files/alertario_15min.csv").read_bytes()
    readings = parse_gauge(content, "rio", form, "America/Sao_Paulo").readings[""]
    assert readings.size == 2692
    assert (np.diff(readings["start_s"]) == 900).all()


def test_absent_hours_in_liguria_are_gaps():
    content = reference("rain/liguria/rain.csv.gz").read_bytes()
    table = parse_gauge(content, "liguria", GaugeFormat(gauge_column="gauge"), "Europe/Rome")
    assert len(table.readings) == 4
    readings = np.concatenate(list(table.readings.values()))
    assert readings.size == 472_112
    assert set(readings["length_s"]) == {3600}


def test_the_ligurian_inventory_has_times_and_places():
    inventory = read_inventory(reference("rain/liguria/landslides.csv"))
    assert len(inventory) == 152
    assert str(inventory["date"][0] + inventory["time"][0]) == "2005-10-23 21:59:00"
    assert (inventory["lat"][0], inventory["lon"][0]) == (44.27, 9.479)
