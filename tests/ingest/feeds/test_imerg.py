from itertools import islice

import h5py
import numpy as np
import pytest

from tests.support import faults
from tests.support.feeds import PERAK
from warnd.cli.demo.standins.server import HttpResponse
from warnd.core.times import utc_seconds
from warnd.core.units import DAY_S, HOUR_S
from warnd.ingest.feeds.cells import imerg_source

SOURCE = "imerg/2813,945"
JUNE = "2026-06-01", "2026-06-04"
JUNE_FIRST = "2026-06-01", "2026-06-02"


def test_a_first_pull_takes_the_best_run_of_each_day_as_history(bench):
    kept = bench.pull(bench.imerg(page_size=3))
    readings = kept[SOURCE]
    assert kept.problems == []
    assert readings["start_s"][0] == utc_seconds("2026-11-13")
    # Late, Early, and the four half-hours that are four hours old by 06:00.
    assert readings["rank"].tolist() == [5, 4, 1, 1, 1, 1]
    assert readings["value"].tolist() == [24_000, 24_000, 500, 500, 500, 500]
    assert all(batch.history for batch in kept.batches)
    assert "3B-DAY-L.MS.MRG.3IMERG.20261113-S000000-E235959.V07C.nc4" in kept.origins
    assert any("CMR-Search-After" in one.headers for one in bench.earthdata.catalogue.requests)
    assert not bench.earthdata.archive.requests


def test_later_runs_arrive_as_news_and_nothing_is_fetched_twice(bench):
    bench.earthdata.products["GPM_3IMERGDL"].rain_factor = 1.5
    bench.earthdata.products["GPM_3IMERGDF"].latency_s = 3 * DAY_S
    feed = bench.imerg(runs=["early", "late", "final"])
    bench.pull(feed)
    assert bench.pull(feed).batches == []
    assert not bench.earthdata.opendap.requests
    for step_s in 12 * HOUR_S, 3 * DAY_S:
        bench.now_s += step_s
        assert not any(batch.history for batch in bench.pull(feed).batches)
    readings = bench.kept[SOURCE]
    day = readings[readings["start_s"] == utc_seconds("2026-11-14")]
    assert day[["rank", "value"]].tolist() == [(4, 24_000), (5, 36_000), (6, 24_000)]


def test_downtime_longer_than_the_first_pull_is_made_up(bench):
    feed = bench.imerg(runs="late")
    bench.pull(feed)
    size = len(str(bench.kept.receipts))
    bench.now_s += 20 * DAY_S
    assert set(np.diff(bench.pull(feed)[SOURCE]["start_s"])) == {DAY_S}
    assert len(str(bench.kept.receipts)) == size


def test_a_site_added_later_gets_its_own_history(bench):
    bench.pull(bench.imerg(runs="late"))
    kept = bench.pull(bench.imerg(PERAK | {"sitka": (57.05, -135.33)}, runs="late"))
    assert [(list(one.readings), one.history) for one in kept.batches] == [
        (["imerg/446,1470"], True)
    ]


def test_a_backfill_resumes_and_shows_its_progress(bench):
    feed, shown = bench.imerg(), []
    bench.kept.take(islice(feed.pull(bench.ask(*JUNE)), 2))
    kept = bench.pull(feed, *JUNE, progress=lambda *step: shown.append(step))
    assert len(bench.earthdata.opendap.requests) == 2
    assert kept[SOURCE]["rank"].tolist() == [6, 6, 6]
    assert shown == [(48, 72), (72, 72)]


def test_requests_follow_the_area_and_each_site_gets_its_own_cell(bench):
    bench.world.rain_mm_h = lambda lat, lon, *_: (lat + 90 + (lon + 180) / 10) / 24
    random = np.random.default_rng(1)
    centres = np.repeat([(5.0, 100.0), (47.0, -122.0), (-17.0, 180.0)], 300, axis=0)
    points = centres + random.uniform(-3, 3, centres.shape)
    points[:, 1] = (points[:, 1] + 180) % 360 - 180
    kept = bench.pull(bench.imerg(dict(enumerate(points.tolist()))), *JUNE_FIRST)
    assert len(bench.earthdata.opendap.requests) == 4  # the antimeridian splits one cluster
    for lat, lon in points:
        expected_mm = lat + 90 + (lon + 180) / 10
        assert kept[imerg_source(lat, lon)]["value"] / 1000 == pytest.approx(
            [expected_mm], abs=0.056
        )


def test_a_fill_value_is_no_reading(bench):
    bench.world.rain_mm_h = lambda lat, *_: np.where(lat > 4.6, 0.0, np.nan)
    kept = bench.pull(bench.imerg(PERAK | {"north": (4.7, 101.35)}), *JUNE_FIRST)
    assert len(kept[SOURCE]) == 0
    assert kept["imerg/2813,947"]["value"].tolist() == [0]


def test_a_day_that_is_listed_but_not_served_falls_to_the_next_run(bench):
    for server in bench.earthdata.opendap, bench.earthdata.archive:
        faults.inject(server, faults.unpublished, lambda request: "IMERGDF" in request.path)
    kept = bench.pull(bench.imerg(), *JUNE)
    assert kept[SOURCE]["rank"].tolist() == [5, 5, 5]
    assert len(kept.problems) == 1
    assert "not be published yet" in kept.problems[0]


def test_a_retired_version_that_was_chosen_is_named_with_its_successor(bench):
    bench.earthdata.products["GPM_3IMERGDL"].version = "08"
    feed = bench.imerg(runs="late", first_pull="5d", version="07")
    (text,) = bench.pull(feed).problems
    assert "feeds.imerg.version" in text
    assert "also lists version 08" in text
    assert "version 08" in feed.probe(bench.now_s)[-1].text
    assert bench.pull(bench.imerg(runs="late", version="08")).batches


def test_a_backfill_before_the_record_says_so(bench):
    (text,) = bench.pull(bench.imerg(), "1990-01-01", "1991-01-01").problems
    assert "from 1990-01-01 to 1990-12-31" in text


def test_a_probe_reads_each_run(bench):
    findings = bench.imerg().probe(bench.now_s)
    assert "token is valid until 2046" in findings[0]
    assert sum("read 3B-" in finding for finding in findings) == 4


def test_the_late_run_alone_is_due_later(bench):
    assert bench.imerg().settings.delay == 6 * HOUR_S
    assert bench.imerg(runs=["late", "final"]).settings.delay == 18 * HOUR_S


def test_a_service_left_alone_follows_a_new_version_in_another_layout(bench):
    bench.world.rain_mm_h = lambda lat, *_: np.where(lat > 4.6, 6.0, 2.0)
    feed = bench.imerg(
        {"a": (4.59, 11.35), "b": (4.69, 11.45)}, runs="half_hourly", first_pull="1h"
    )
    bench.pull(feed)
    product = bench.earthdata.products["GPM_3IMERGHHE"]
    product.version, product.revision, product.group = "08", "V08A", "/"
    product.latitude_first = True
    bench.now_s += HOUR_S
    kept = bench.pull(feed)
    assert ["V08A" in origin for origin in kept.origins] == [True, True]
    assert set(kept["imerg/1913,945"]["value"]) == {1000}
    assert set(kept["imerg/1914,946"]["value"]) == {3000}
    (text,) = kept.problems
    assert "version 08 is now read" in text


def test_a_new_version_that_cannot_be_read_is_said_so(bench):
    bench.earthdata.products["GPM_3IMERGDL"].version = "08"
    netcdf3 = faults.answer(HttpResponse(b"CDF\x01" + bytes(99)))
    feed = bench.imerg(runs="late", first_pull="9d")
    kept = bench.pull_with(bench.earthdata.storage, netcdf3, feed)
    assert (kept.batches, len(bench.earthdata.storage.requests)) == ([], 3)
    assert "layout that warnd knows" in kept.problems[0]


HALF_HOUR = "3B-HHR-E.MS.MRG.3IMERG.20261113-S000000-E002959.0000.V07C.HDF5.nc4"


def saved_without_a_group(path, unit="mm/hr", start_h=0, end_h=None):
    """A window of two by two cells, latitude first and packed. The site's cell holds 8."""
    with h5py.File(path, "w") as file:
        file["lon"], file["lat"], file["time"] = [101.25, 101.35], [4.55, 4.65], [start_h]
        file["time"].attrs["units"] = "hours since 2026-11-13 00:00:00"
        if end_h:
            file["time_bnds"] = [[start_h, end_h]]
        rain = file.create_dataset("precipitation", data=[[[0, 80], [0, 0]]], dtype="u2")
        rain.attrs.update(units=unit, scale_factor=0.1)
        file["lon"].make_scale()
        rain.dims[2].attach_scale(file["lon"])
    return path


@pytest.mark.parametrize(
    ("name", "contents", "expected"),
    [
        (HALF_HOUR, {}, (1800, 4000)),
        ("renamed.nc4", {"end_h": 0.5}, (1800, 4000)),
        ("renamed.nc4", {"start_h": 12}, (1800, 4000)),
        ("renamed.nc4", {"unit": "mm/day"}, (DAY_S, 8000)),
        ("renamed.nc4", {}, "how long its period is"),
        ("renamed.nc4", {"end_h": 720}, "do not agree"),
        (HALF_HOUR, {"end_h": 24}, "do not agree"),
        (HALF_HOUR, {"unit": "mm/day"}, "not that of half-hourly"),
    ],
)
def test_the_period_and_the_unit_come_from_the_file(bench, name, contents, expected):
    kept = bench.pull(bench.imerg(path=saved_without_a_group(bench.folder / name, **contents)))
    if isinstance(expected, str):
        assert expected in kept.problems[0] and not kept.batches
    else:
        assert kept[SOURCE][["length_s", "value"]].tolist() == [expected]
