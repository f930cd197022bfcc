"""Real replies and granules, against the values recorded by those who supplied them."""

import gzip
import json

import pytest

from tests.support import faults
from tests.support.data import reference
from warnd.cli.demo.standins.server import HttpResponse
from warnd.config.feeds import Network
from warnd.core.times import utc_seconds
from warnd.ingest.feeds.cells import EASE_9KM, TENTH_DEGREE, imerg_source
from warnd.ingest.feeds.earthdata.cmr import GranuleCatalogue
from warnd.ingest.feeds.http import Client
from warnd.ingest.feeds.open_meteo.client import parse_place

FIELDS = ["start_s", "length_s", "value", "rank"]


def recorded(name, status=200):
    return faults.answer(HttpResponse(reference(f"feeds/{name}").read_bytes(), status))


@pytest.mark.parametrize(
    ("place", "cell", "centre"),
    [
        ((38.1095, -100.706), (310, 849), (38.0969, -100.6898)),
        ((44.40, -79.78), (243, 1073), (44.3537, -79.7770)),
        ((-19.03, -47.92), (1076, 1414), (-19.0148, -47.9409)),
        ((-19.75, -47.93), (1086, 1414), (-19.7623, -47.9409)),
    ],
)
def test_ease_cells_read_from_real_granules(place, cell, centre):
    assert EASE_9KM.cell(*place) == cell
    assert EASE_9KM.centre(*cell) == pytest.approx(centre, abs=6e-5)


def test_the_imerg_cell_of_champaign():
    assert TENTH_DEGREE.cell(40.048, -88.33) == (916, 1300)
    assert TENTH_DEGREE.centre(916, 1300) == (40.05, -88.35)


@pytest.mark.parametrize("version", ["V06B", "V07A"])
def test_both_epochs_give_the_same_instant(bench, version):
    path = reference(
        f"feeds/imerg/3B-HHR.MS.MRG.3IMERG.20000601-S000000-E002959.0000.{version}.HDF5"
    )
    feed = bench.imerg({j: (j / 10 - 89.95, -179.95) for j in range(10)}, path=path)
    extract = feed.read_file(path)
    assert (extract.start_s, len(extract.inside)) == (utc_seconds("2000-06-01"), 10)
    if version == "V07A":
        values = {cell[1]: one["value"][0] for (_, cell), one in extract.readings.items()}
        assert values == dict.fromkeys(range(3, 10), 0)


def test_a_real_opendap_window_is_read_the_right_way_round(bench):
    wet, transposed = (35.05, -29.75), (30.25, -24.95)
    path = reference("feeds/imerg/hhr_v06_opendap_subset.nc4")
    kept = bench.pull(bench.imerg({"wet": wet, "transposed": transposed}, path=path))
    # Half an hour at 11.148554 mm/h.
    assert kept[imerg_source(*wet)][FIELDS].tolist() == [
        (utc_seconds("2020-01-01T12:00"), 1800, 5574, 3)
    ]
    assert kept[imerg_source(*transposed)]["value"].tolist() == [0]
    assert kept.origins[0].endswith("V06B.HDF5")


def test_a_real_l4_window(bench):
    path = bench.folder / "renamed.h5"
    path.write_bytes(
        gzip.decompress(reference("feeds/smap/l4_aup_v4_north_america.h5.gz").read_bytes())
    )
    places = {"seattle": (47.6, -122.3), "asheville": (35.6, -82.55), "sea": (30, -140)}
    (batch,) = bench.pull(bench.smap(places, path=path)).batches
    start_s = utc_seconds("2020-01-28T13:30")
    assert {source: one[FIELDS].tolist() for source, one in batch.readings.items()} == {
        "smap/surface/211,618": [(start_s, 10_800, 348_108, 0)],
        "smap/surface/338,1043": [(start_s, 10_800, 378_254, 0)],
    }


def test_a_real_window_without_moisture_says_so(bench):
    path = reference("feeds/smap/l3_36km_opendap_subset.nc4")
    assert "no SMAP soil moisture" in bench.pull(bench.smap(path=path)).problems[0]


def test_both_kinds_of_giovanni_series(bench):
    pacific, gulf = (0.0, -150.0), (29.0, -90.0)
    kept = bench.pull(bench.imerg({"a": pacific, "b": gulf}, path=reference("feeds/giovanni")))
    days, half_hours = kept[imerg_source(*pacific)], kept[imerg_source(*gulf)]
    assert (len(days), len(half_hours)) == (30, 5)
    assert days[FIELDS][days["value"].argmax()].tolist() == (
        utc_seconds("2026-09-09"),
        86_400,
        13_520,
        5,
    )
    assert half_hours[FIELDS][0].tolist() == (utc_seconds("2021-08-29T07:30"), 1800, 231, 3)


def test_real_catalogue_replies(bench):
    feed, day = (
        bench.imerg(runs="half_hourly"),
        (utc_seconds("2019-02-20"), utc_seconds("2019-02-21")),
    )
    catalogue = GranuleCatalogue(feed.settings, Client(Network()))
    faults.inject(bench.earthdata.catalogue, recorded("cmr/imerg_hh_v06.granules.json"))
    (granule,) = catalogue.granules(feed.chains[0][0], day)
    assert (granule.span, granule.revision) == ((day[0], day[0] + 1800), "V06B")
    assert granule.file_url.endswith(f"/data/GPM_L3/GPM_3IMERGHH.06/2019/051/{granule.name}")
    assert granule.opendap_url.endswith(f"/opendap/GPM_L3/GPM_3IMERGHH.06/2019/051/{granule.name}")
    faults.inject(bench.earthdata.catalogue, recorded("cmr/no_hits.granules.json"))
    assert catalogue.granules(feed.chains[0][0], day) == []


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("401_body.json", 401, "not accepted"),
        ("403_eula_body.json", 403, "approve_app?client_id=e2WVk8Pw6weeLUKZYOxvTQ"),
    ],
)
def test_real_refusals(bench, name, status, words):
    fault = recorded(f"earthdata-login/{name}", status)
    assert (
        words
        in bench.pull_with(bench.earthdata.archive, fault, bench.imerg(opendap=False)).problems[0]
    )


def test_a_real_forecast_keeps_its_local_days():
    readings = parse_place(
        json.loads(reference("feeds/open-meteo/forecast_precipitation_sum.json").read_text())
    )
    assert (len(readings), readings["value"].sum()) == (7, 2800)
    assert readings["start_s"][0] == utc_seconds("2026-03-31T00:00+08:00")


@pytest.mark.parametrize("name", ["forecast_all_null.json", "archive_daily.json"])
def test_real_replies_without_rain_store_nothing(bench, name):
    kept = bench.pull_with(bench.open_meteo, recorded(f"open-meteo/{name}"), bench.weather())
    assert kept.batches == []
    assert "not the rain asked for" in kept.problems[0]
