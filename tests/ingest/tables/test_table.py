import csv
import gzip
import io
from datetime import date, time

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.support.gauges import periods, refusal
from warnd.core.csv_output import write_columns, write_csv
from warnd.core.errors import InputError
from warnd.ingest.inventory import read_inventory
from warnd.ingest.layers.sites import read_sites
from warnd.ingest.tables import contents, delimited
from warnd.ingest.tables.dates import parse_stamps
from warnd.ingest.tables.numbers import parse_numbers
from warnd.ingest.tables.table import read_table


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "site,slope\nA,1.5\nB,20\n",
        "sep=;\nSite ; SLOPE\n A ; 1,5\n;\nB;20;\n",
        'Slopes, as surveyed\n\n"site","slope"\n,(deg)\n"A","1.5"\n# checked\nB,20\nTotal,21.5\n',
        "site|slope\n---|---\nA|1.5\nsite|slope\nB|20\n\nSource: our survey\n",
        gzip.compress(b"site\tslope\r\nA\t1.5\r\nB\t20"),
        workbook(
            notes=[["Read me"]],
            data=[["Slopes"], [], [None, "Site", "Slope"], [None, "A", 1.5], [None, "B", 20]],
        ),
    ],
)
def test_a_table_is_found_however_it_is_dressed(saved, content):
    table = read_table(saved(content))
    assert table.texts("site").tolist() == ["A", "B"]
    assert table.numbers("slope").tolist() == [1.5, 20]


def test_an_error_names_the_line_the_value_and_the_cure(saved):
    table = read_table(saved('Title\n\nnote,slope\n"two\nlines",1\n\nx,steep\n'))
    with pytest.raises(InputError, match=r'table.csv, line 7: slope is "steep".*plain number'):
        table.numbers("slope")
    with pytest.raises(InputError, match='Did you mean "slope"'):
        table.numbers("slopes")


@pytest.mark.parametrize("fault", ["", "\n", 'x,"3\n', "x\n"])
def test_a_long_file_is_split_as_a_short_one_is(saved, monkeypatch, fault):
    rows = 'NA, 1\n"a,b",007\n' * 40
    path = saved(f"name,n\n{rows}{fault}{rows}")
    short = read_table(path)
    monkeypatch.setattr(delimited, "HEAD_CHARS", 10)
    monkeypatch.setattr(delimited, "block_chars", lambda width: 10)
    long = read_table(path)
    assert short.texts("name")[:2].tolist() == ["NA", "a,b"]
    assert long.lines.tolist() == short.lines.tolist()
    assert all((long.texts(name) == short.texts(name)).all() for name in ("name", "n"))


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_every_cell_of_many_comes_back_as_the_csv_module_wrote_it(
    saved, monkeypatch, separator, quoting
):
    """The cells grow in number and in length, and many differ only in their last character."""
    random, odd = np.random.default_rng(0), ["", "é", "雨", 'a"b', "a,b", "a\tb", '"']
    rows = [
        (f"{'g' * (n // 150)}{pick % 7}", f"{pick:08}", f"{odd[pick % 7]}{pick % 3 or ''}")
        for n, pick in enumerate(random.integers(1, np.arange(2, 12_002)).tolist())
    ]
    rows[5_000] = ("two\nlines", "0", "")
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("a", "b", "c"), *rows])
    monkeypatch.setattr(delimited, "HEAD_CHARS", 10)
    monkeypatch.setattr(delimited, "block_chars", lambda width: 50_000)
    table = read_table(saved(text.getvalue()), expect="abc")
    for name, cells in zip("abc", zip(*rows, strict=True), strict=True):
        assert table.texts(name).tolist() == list(cells)
        assert table.column(name).distinct == list(dict.fromkeys(cells))
    assert table.lines.tolist() == [*range(2, 5_003), *range(5_004, 12_003)]


def test_lines_are_counted_through_a_long_file(saved):
    table = read_table(saved("n,note\n" + '1,"a\nb"\n' * 20_000 + "x,c\n"))
    assert (len(table), table.lines[-1]) == (20_001, 40_002)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "0,5", ",2"], [1.234, 0.5, 0.2]),
        (["1,234", "2,000.5"], [1234, 2000.5]),
        (["1.234", "2.000,5", "3 000,5"], [1234, 2000.5, 3000.5]),
        (["\u22123", "1e3", "", "n/a"], [-3, 1000, np.nan, np.nan]),
    ],
)
def test_a_column_shows_its_decimal_mark(cells, values):
    numbers = parse_numbers(cells)
    np.testing.assert_array_equal(numbers.values, values)
    assert not numbers.unreadable.any()


@pytest.mark.parametrize("cell", ["1,234", "inf", "1e999", "1_0", "1.2.3"])
def test_a_doubtful_number_is_not_guessed(cell):
    assert parse_numbers([cell, "5"]).unreadable.tolist() == [True, False]


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-13T14:30", "2024/3/13 14:30:00.000", "13.03.2024 14.30", "3/13/24 2:30 PM",
        "Wed, 13 Mar 2024 14:30:00 GMT", "March 13th, 2024 14:30", "13 de março de 2024 14h30",
        "202403131430", "2024年3月13日 14:30", "1710340200", "1710340200000", "45364.6041666667",
    ],
)  # fmt: skip
def test_ways_to_write_a_time(cell):
    assert parse_stamps([cell]).written_s.tolist() == [1_710_340_200]


def test_each_iso_time_keeps_its_own_offset():
    stamps = parse_stamps(["2024-03-13T14:30+01:00", "2024-03-13 14:30:00-03:30"])
    assert stamps.written_s.tolist() == [1_710_340_200] * 2
    assert stamps.offset_s.tolist() == [3_600, -12_600]


def test_a_frame_is_written_with_its_offsets_and_its_mixed_objects():
    times = pd.to_datetime(["2024-01-01 03:30Z", None, "2024-07-01 02:30Z", "2024-01-01 03:30Z"])
    frame = pd.DataFrame({"time": times.tz_convert("America/St_Johns"), "x": [1, True, [2], None]})
    winter, summer = "2024-01-01 00:00:00-03:30", "2024-07-01 00:00:00-02:30"
    assert read_table(frame).texts("time").tolist() == [winter, "", summer, winter]
    assert read_table(frame).texts("x").tolist() == ["1", "True", "[2]", ""]


def test_a_long_cell_is_read(saved):
    outline = "1 2 " * 50_000 + "3"
    assert read_table(saved(f"id,outline\nA,{outline}\n")).texts("outline").tolist() == [outline]


def test_a_frame_is_read_as_its_file_is(saved):
    frame = pd.DataFrame(
        {
            "site": ["A; the cutting", None],
            "date": pd.to_datetime(["2024-01-31 14:30", "2024-02-01 00:00"]),
            "volume": [0.1 + 0.2, np.nan],
        }
    )
    from_file = read_inventory(saved(frame.to_csv(index=False)))
    pd.testing.assert_frame_equal(read_inventory(frame), from_file)
    pd.testing.assert_frame_equal(read_inventory(frame.set_index("date")), from_file)
    with pytest.raises(InputError, match='landslides, line 2: "soon" is not a date'):
        read_inventory(frame.assign(date="soon"))


def test_columns_are_written_safely():
    columns = {
        "=id": np.array(["=1+1", "a,b"], object),
        "time": np.array(["2024-01-31T06:30", "NaT"], "datetime64[s]"),
        "mm": np.array([-1 / 3, np.nan]),
    }
    write_columns(stream := io.StringIO(), columns)
    assert stream.getvalue().splitlines() == [
        "'=id,time,mm",
        "'=1+1,2024-01-31T06:30:00Z,-0.3333333333",
        '"a,b",,',
    ]


def test_a_file_past_the_limit_is_refused_unopened(saved, monkeypatch):
    monkeypatch.setattr(contents, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_table(saved(gzip.compress(b"0\n" * 2**20)))


def test_a_far_cell_in_a_sheet_is_refused():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1000000"] = "x"
    book.save(stream)
    assert "stray cell" in refusal(stream.getvalue())


def test_a_gauge_in_a_workbook():
    rows = [["Date", "Time", "Rain (mm)"], *([date(2024, 3, 1), time(h), 0.1 + h] for h in (0, 1))]
    content = workbook(north=rows, south=rows[:2])
    assert "sheet" in refusal(content)
    assert "north, south" in refusal(content, sheet="east")
    assert periods(content, sheet="North") == [("03-01 00:00", 1, 0.1), ("03-01 01:00", 1, 1.1)]


def test_sites(saved):
    text = "ID;Name;Latitude;Lon;Rain;Min Level\n007;Cut;4,59;101,35;a | b;watch\nx;;1;2;a;\n"
    first = {"id": "007", "name": "Cut", "lat": 4.59, "lon": 101.35, "rain": ["a", "b"]}
    assert [site.keys for site in read_sites(saved(text))] == [
        first | {"attributes": {"Min Level": "watch"}},
        {"id": "x", "lat": 1, "lon": 2, "rain": ["a"]},
    ]


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_sites, "id,lat,lon\na,1,2\na,3,4", "line 3: .* already on line 2"),
        (read_sites, "id,lat,lon\na,101.3,4.5", "line 2: .* swapped"),
        (read_sites, "id,lat,lon\na,4,5,101,3", "line 2: .* more cells"),
        (read_sites, "id,lat,LAT\na,1,2", "2 columns are named"),
    ],
)
def test_faults_in_sites(saved, reader, text, message):
    with pytest.raises(InputError, match=message):
        reader(saved(text))


def test_written_text_stays_text_and_numbers_stay_numbers():
    stream = io.StringIO()
    write_csv(
        stream, ["@a"], [["=cmd", "-2+3", "-2.5", -2.5, np.float64(0.1), None, np.nan, "a\r=b"]]
    )
    assert stream.getvalue() == "'@a\n'=cmd,'-2+3,-2.5,-2.5,0.1,,,\"a\n=b\"\n"
