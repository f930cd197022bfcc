import h5py
import numpy as np
import pytest

from warnd.core.times import utc_seconds
from warnd.core.units import HOUR_S
from warnd.ingest.feeds.cells import soil_sources

KANSAS = {"farm": (38.1095, -100.706)}
DAY = "2026-06-01", "2026-06-02"


def test_a_day_is_eight_periods_though_the_catalogue_lists_nine(bench):
    bench.world.soil = lambda layer, lat, lon, _: lat / 100 if layer == "root" else -lon / 1000
    feed = bench.smap(KANSAS, levels="l4")
    kept = bench.pull(feed, *DAY)
    sources = soil_sources(feed.settings, *KANSAS["farm"])
    assert sources == {"surface": "smap/surface/310,849", "root": "smap/root/310,849"}
    hours = (kept[sources["root"]]["start_s"] - utc_seconds(DAY[0])) / HOUR_S
    assert hours.tolist() == [0, 3, 6, 9, 12, 15, 18, 21]
    # The cell's centre is at 38.0969, -100.6898.
    assert set(kept[sources["root"]]["value"]) == {380_969}
    assert set(kept[sources["surface"]]["value"]) == {100_690}
    assert kept.origins[0] == "SMAP_L4_SM_gph_20260601T223000_Vv8013_001.h5"


def test_a_day_between_swaths_gives_nothing_and_is_not_fetched_again(bench):
    feed = bench.smap(KANSAS, levels="l3")
    kept = bench.pull(feed, "2026-06-01", "2026-06-05")
    assert kept["smap/l3/310,849"]["value"].tolist() == [200_000, 200_000]
    assert kept.problems == []
    assert not bench.earthdata.archive.requests
    bench.pull(feed, "2026-06-01", "2026-06-05")
    assert not bench.earthdata.opendap.requests


def test_a_reprocessed_granule_is_fetched_again(bench):
    feed = bench.smap(KANSAS, levels="l3")
    before = bench.pull(feed).origins
    bench.earthdata.products["SPL3SMP_E"].revision = "R19240_002"
    assert before
    assert bench.pull(feed).origins == [name.replace("_001", "_002") for name in before]


def test_a_probe_names_a_site_on_water(bench):
    bench.world.soil = lambda layer, lat, lon, _: np.where(lon < -130, np.nan, 0.3)
    feed = bench.smap(KANSAS | {"pier": (30.0, -140.0), "pole": (89.0, 0.0)}, levels="l4")
    assert feed.probe(bench.now_s)[-1].endswith("it has no value at pier, pole")


@pytest.mark.parametrize(("flag", "count"), [(0, 1), (8, 1), (1, 0), (7, 0), (65534, 0)])
def test_only_recommended_retrievals_count(bench, flag, count):
    path = bench.folder / "SMAP_L3_SM_P_E_20261112_R19240_001.h5"
    with h5py.File(path, "w") as file:
        group = file.create_group("Soil_Moisture_Retrieval_Data_AM")
        for name, kind, value in ("soil_moisture", "f4", 0.31), ("retrieval_qual_flag", "u2", flag):
            group.create_dataset(name, (1624, 3856), kind, chunks=True)[310, 849] = value
    readings = bench.pull(bench.smap(KANSAS, path=path))["smap/l3/310,849"]
    assert readings[["start_s", "value"]].tolist() == [(utc_seconds("2026-11-12"), 310_000)] * count


def test_l3_is_only_sampled_where_it_is_never_recommended_and_caught_up_once_it_is(bench):
    bench.world.l3_flag, feed = 1, bench.smap(KANSAS, levels="l3", first_pull="31d")
    (text,) = bench.pull(feed).problems
    assert len(bench.earthdata.opendap.requests) == 16 + 2  # and two Thursdays of 13 days
    assert "mountains or dense forest" in text
    assert "mountains or dense forest" in feed.probe(bench.now_s)[-1]
    bench.world.l3_flag, bench.now_s = 0, bench.now_s + 14 * 24 * HOUR_S
    bench.pull(feed)
    kept = bench.pull(feed)
    assert kept.problems == []
    assert len(kept["smap/l3/310,849"]) >= 12
