import json

import numpy as np
import pytest

from warnd import InputError, InventoryFile
from warnd.ingest.inventory import UNDATED, UNPLACED, read_inventory
from warnd.ingest.layers.sites import read_sites
from warnd.ingest.positions import read_positions
from warnd.ingest.settings import load_settings

# 15 March 2024 at 03:00, at 45 N 9 E: on the central meridian of UTM zone 32.
SLIDE = ("2024-03-15", 3, 45, 9)
POINT = {"type": "Point", "coordinates": [9, 45]}


def layer(*features):
    rows = [{"type": "Feature", "geometry": shape, "properties": row} for shape, row in features]
    return json.dumps({"type": "FeatureCollection", "features": rows})


@pytest.fixture
def read(tmp_path):
    def read(text, timezone="UTC", **settings):
        path = tmp_path / ("slides.json" if text[0] in "{[" else "slides.csv")
        path.write_bytes(text.encode("cp1252"))
        return read_inventory(InventoryFile(path, **settings), timezone=timezone)

    return read


def hours(inventory):
    return [None if h != h else h for h in inventory["time"].dt.total_seconds() / 3600]


def first(inventory):
    row = inventory.iloc[0]
    return str(row["date"].date()), hours(inventory)[0], round(row.lat, 3), round(row.lon, 3)


@pytest.mark.parametrize(
    "text",
    [
        "fecha,hora,latitud,longitud\n15/03/2024,03:00,45,9",
        "id;lon;lat;day;month;year;local_time\nA;9;45;15;3;2024;03:00",
        "event_date,event_time,lat,lon\n3/15/2024 7:00:00 AM,03:00,45,9",
        "time,lat,lon\n2024-03-15T05:00+02:00,45,9",
        layer((POINT, {"date": 1710471600000})),
        '{"results": [{"date": "2024-03-15 03:00", "place": {"lat": 45, "lon": 9}}]}',
    ],
)
def test_usual_layouts_need_no_settings(read, text):
    assert first(read(text)) == SLIDE


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("date,lat,lon,lugar\n2024-03-15 03:00,45,9,Peñón", {"encoding": "cp1252"}),
        ("when,at,lat,lon\n2024-03-15,03:00,45,9", {"time_columns": "when,at"}),
        ("date,inicio,lat,lon\n2024-03-15,03:00,45,9", {"time_columns": "date,inicio"}),
        ("date;where\n2024-03-15 03:00;(45.0, 9.0)", {"point_column": "where"}),
        ("date,a,b\n2024-03-15 03:00,45.0000,9.0000", {"lat_column": "a", "lon_column": "b"}),
        ("date,x,y\n2024-03-15 03:00,500000,4982950", {"crs": "EPSG:32632"}),
        ("date,lon,lat\n2024-03-15 03:00,500000,4982950", {"crs": "EPSG:32632"}),
    ],
)
def test_a_refusal_names_the_setting_that_reads_the_file(read, text, settings):
    with pytest.raises(InputError, match=f"{next(iter(settings))}.* Give a setting as"):
        read(text)
    assert first(read(text, **settings)) == SLIDE


def test_the_order_of_a_date_is_never_guessed(read):
    with pytest.raises(InputError, match="Set date_order"):
        read("date\n03/04/2024")
    assert first(read("date\n03/04/2024", date_order="dmy"))[0] == "2024-04-03"
    with pytest.raises(InputError, match=r"line 3: .* in the order dmy"):
        read("date\n03/04/2024\n03/14/2024", date_order="dmy")


def test_degrees_may_have_minutes_and_seconds(read):
    text = "date;lat;lon\n2024-03-15;6°15'36\"S;75° 33' W"
    assert first(read(text, encoding="cp1252"))[2:] == (-6.26, -75.55)


def test_times_move_to_the_clock_of_the_sites(read):
    text = "Date,Time\n2024-03-01,20:00Z\n2024-03-01,20:00\n2024-03-01,\n"
    inventory = read(text, "Asia/Kuala_Lumpur")
    assert (inventory["date"].dt.day.tolist(), hours(inventory)) == ([2, 1, 1], [4, 20, None])
    assert hours(read("date,time_utc\n2024-03-01,20:00", "Asia/Kuala_Lumpur")) == [4]


@pytest.mark.parametrize(
    "cell", ["3/15/2024 0:00,", "2024-03-15T00:00Z,", "2024-03-15T05:00Z,", "2024-03-15,00:00"]
)
def test_a_placeholder_midnight_is_no_time_and_moves_no_date(read, cell):
    inventory = read(f"date,time\n{cell}", "America/Bogota")
    assert first(inventory)[:2] == ("2024-03-15", None)
    assert "00:00" in inventory.attrs["notes"][0]


def test_a_midnight_as_rare_as_other_times_is_a_time(read):
    assert hours(read("date,time\n2024-03-15,00:00\n2024-03-16,14:30")) == [0, 14.5]


def test_vague_rows_are_marked_and_the_rest_are_read(read):
    rows = "2024-03-15,03:00,45,9", "2024-03-16,night,45,9", "1998/7/0,,45,9", ",,45,9"
    places = "2024-03-15,,45,", "2024-03-15,,0,0", "2024-03-15,,near,town"
    inventory = read("\n".join(["date,time,lat,lon", *rows, *places]))
    assert inventory["left_out"].tolist() == ["", "", UNDATED, UNDATED, *[UNPLACED] * 3]
    assert hours(inventory)[:2] == [3, None]
    assert '"night"' in inventory.attrs["notes"][0]
    dated = {"date": "2024-03-15"}
    assert read(layer((POINT, dated), (None, dated)))["left_out"].tolist() == ["", UNPLACED]


def test_columns_that_may_hold_a_place_or_a_time_are_noted(read):
    notes = read("date,Municipio,time of failure\n2024-03-15,Envigado,dawn").attrs["notes"]
    assert '"time of failure"' in notes[0]
    assert '"Municipio"' in notes[1]
    inventory = read("date,Municipio,x\n2024-03-15,Envigado,3", site_column="Municipio")
    assert (inventory["site"][0], inventory.attrs["notes"]) == ("Envigado", [])
    assert np.isnan(read("date,x\n2024-03-15,3", lat_column="")["lat"][0])


def test_a_table_of_sites_takes_an_encoding_and_a_column_of_points(station):
    table = "id;name;geo\na;Peñón;45.0, 9.0"
    (station.folder / "sites.csv").write_bytes(table.encode("cp1252"))
    top = 'sites_file = "sites.csv"\n'
    rest = '[gauges.g]\npath = "g.csv"\n[site_defaults]\nrain = "g"\nrules = "ft185"\n'
    rest += 'notify = "duty"\n'
    for named, top_key, table_key in (
        ("layer_encoding", 'layer_encoding = "cp1252"', ""),
        (r"point under \[site_columns]", "", '[site_columns]\npoint = "geo"'),
    ):
        station.configure(rest, top)
        with pytest.raises(InputError, match=named):
            load_settings(station.config)
        top, rest = top + top_key, rest + table_key
    station.configure(rest, top)
    site = load_settings(station.config).sites["a"]
    assert (site.name, site.lat, site.lon) == ("Peñón", 45, 9)


def test_a_spanish_length_is_not_a_longitude(tmp_path):
    (tmp_path / "roads.csv").write_text("id,longitud\na,12")
    assert read_sites(tmp_path / "roads.csv")[0].keys == {"id": "a", "attributes": {"longitud": 12}}


def test_positions_may_be_a_layer(tmp_path):
    (tmp_path / "gauges.geojson").write_text(layer((POINT, {"station": "A"})))
    assert read_positions(tmp_path / "gauges.geojson") == {"A": (45, 9)}


@pytest.mark.parametrize("vague", [[None, None], ["", ""], [-9999, -9999]])
def test_a_feature_with_no_usable_point_is_left_out_unless_most_are_so(tmp_path, vague):
    path, row = tmp_path / "slides.geojson", {"date": "2024-03-15"}
    sound, faulty = (POINT, row), (POINT | {"coordinates": vague}, row)
    path.write_text(layer(sound, faulty))
    assert read_inventory(path)["left_out"].tolist() == ["", UNPLACED]
    path.write_text(layer(sound, faulty, faulty))
    with pytest.raises(InputError, match="feature 2"):
        read_inventory(path)
