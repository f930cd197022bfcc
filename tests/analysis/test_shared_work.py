"""Sharing work among sites, and among machines, changes no result. The rain is synthetic."""

import pickle

import cloudpickle
import numpy as np
import pandas as pd
import pytest

import warnd
from tests.support.climates import FIRST, history_of, landslides_after, synthetic_rain_mm
from tests.support.station import daily_csv, hourly_csv, read_rows
from warnd.analysis.replay import backtest
from warnd.engine import evaluate
from warnd.engine.rules.pack import load_pack, shipped_packs

RULES = """
sites_file = "factors.csv"
[site_values]
factor = 1
[indicators]
score = "cr3 * factor"
[levels]
watch = "score >= 40"
warning = "score >= 80"
"""
# Each site's rain and factor. Those that share a gauge do not stand together.
SITES = {"a": (0, 1), "b": (1, 1), "c": (0, 2), "d": (0, 1), "e": (1, 0.5), "f": (0, 2)}
TABLES = ["days.csv", "episodes.csv", "totals.csv", "messages.csv", "results.json"]


def lay_out(station, rains, shared):
    station.write("own.toml", RULES)
    station.write("factors.csv", "site,factor\n" + "".join(f"{s},{SITES[s][1]}\n" for s in SITES))
    gauges, sites = {}, ""
    for site, (rain, _) in SITES.items():
        gauge = f"g{rain}" if shared else f"of_{site}"
        station.write(f"{gauge}.csv", rains[rain])
        gauges[gauge] = f'[gauges.{gauge}]\npath = "{gauge}.csv"\nstamp = "start"\n'
        sites += f'[sites.{site}]\nrain = "{gauge}"\nrules = "own.toml"\nnotify = "duty"\n'
    station.configure("".join(gauges.values()) + sites, top=f'state_dir = "state_{shared}"')
    station.command("ingest")


def written(station, name, *words):
    out = station.folder / "out"
    station.command(name, "--out", out, *words)
    return {str(path.relative_to(out)): path.read_bytes() for path in out.rglob("*.*")}


def with_gaps(rain_mm):
    return [None if n % 97 < 5 else mm for n, mm in enumerate(np.round(rain_mm, 1).tolist())]


def test_shared_rain_is_laid_out_once_and_gives_what_a_gauge_each_gives(station, monkeypatch):
    daily_mm, hourly_mm = np.random.default_rng(0).gamma([[0.4], [0.03]], 20, (2, 600))
    rains = hourly_csv(with_gaps(hourly_mm)), daily_csv(with_gaps(daily_mm), -500)
    lay_out(station, rains, shared=False)
    apart = written(station, "replay", "--days")
    hours = [row["hours"] for row in read_rows(station.folder / "out/totals.csv")[::2]]
    assert len(set(hours)) == len(set(SITES.values()))

    lay_out(station, rains, shared=True)
    spans, build_series = [], evaluate.build_series
    monkeypatch.setattr(
        evaluate, "build_series", lambda *given: spans.append(given[1]) or build_series(*given)
    )
    together = written(station, "replay", "--days")
    assert sum(span.continuous and not span.hindsight for span in spans) == len(rains)
    monkeypatch.setattr(backtest, "_SITES_WITH_DAYS", 4)
    in_turns = written(station, "replay", "--days")
    for name in TABLES:
        assert together[name] == in_turns[name] == apart[name]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its worker is in this process, to start quickly, but is sent everything through a socket."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=tmp_path_factory.mktemp("dask"),
    ) as running:
        yield running


def tasks_done(cluster):
    return cluster.workers[0].state.executed_count


@pytest.mark.parametrize("command", ["replay", "calibrate"])
def test_a_cluster_writes_the_same_files(station, cluster, command):
    rain_mm = synthetic_rain_mm(3)
    history = history_of(rain_mm)
    dates = history.dates[landslides_after(history.indicator("cr3"), 8)]
    station.write("slides.csv", "date,site\n" + "".join(f"{date},a\n" for date in dates))
    lay_out(station, [daily_csv(mm, origin=FIRST) for mm in (rain_mm, rain_mm[::-1])], shared=True)
    words = command, "--landslides", station.folder / "slides.csv"
    here, before = written(station, *words), tasks_done(cluster)
    assert written(station, *words, "--scheduler", cluster.scheduler_address) == here
    assert tasks_done(cluster) > before


def test_a_cluster_gives_the_same_tables_in_python(cluster):
    rain_mm, address = synthetic_rain_mm(3), cluster.scheduler_address
    rain = pd.DataFrame({"date": pd.date_range(FIRST, periods=len(rain_mm)), "rain_mm": rain_mm})
    counts = [tasks_done(cluster)]
    calibration = warnd.calibrate(rain, scheduler=address)
    counts.append(tasks_done(cluster))
    there = warnd.backtest(rain, rules=calibration, scheduler=address)
    assert counts[0] < counts[1] < tasks_done(cluster)
    assert calibration.results == warnd.calibrate(rain).results
    pd.testing.assert_frame_equal(there.days, warnd.backtest(rain, rules=calibration).days)


@pytest.mark.parametrize("name", sorted(shipped_packs()))
def test_every_shipped_pack_can_be_sent_to_a_cluster(name):
    pack = load_pack(shipped_packs()[name])
    assert pickle.loads(cloudpickle.dumps(pack)).names == pack.names
