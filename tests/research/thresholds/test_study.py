"""The whole command, on synthetic sites laid out like the paper's, and on the real records."""

import doctest
import io
import json
from datetime import date

import numpy as np
import pandas as pd
import pytest

from tests.support.commands import warnd
from tests.support.data import reference
from tests.support.studies import check_report
from warnd.config.gauge_format import GaugeFormat
from warnd.core.times import date_of
from warnd.engine.indicators import catalogue
from warnd.engine.pack_checks import check_pack
from warnd.engine.revisions import Revisions
from warnd.engine.rules.pack import load_pack
from warnd.models import load_model
from warnd.research.thresholds import classifiers, inputs, run
from warnd.research.thresholds.days import tabulate
from warnd.research.thresholds.landslides import read_landslides
from warnd.research.thresholds.options import ThresholdOptions
from warnd.research.thresholds.run import study_thresholds
from warnd.research.thresholds.tiers import FT185, counts_by_level

SITES = ("<b>km27", "km31", "$km_^$")


@pytest.fixture(scope="module", autouse=True)
def small_forests():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(classifiers, "TREES", 20)
        yield


def write_sites(folder, years=(2019, 2020, 2021)):
    """150 days at each site, which fails when a fortnight brings 160 mm."""
    random, tables = np.random.default_rng(0), []
    for site, year in zip(SITES, years, strict=True):
        rain_mm = (random.exponential(25, 150) * (random.random(150) < 0.35)).round(1)
        dates = pd.date_range(f"{year}-03-01", periods=150)
        tables.append(pd.DataFrame({"site": site, "date": dates, "rain_mm": rain_mm}))
    slides = (table[table.rain_mm.rolling(14).sum() >= 160] for table in tables)
    pd.concat(tables).to_csv(folder / "rain.csv", index=False)
    pd.concat(slides)[["site", "date"]].to_csv(folder / "slides.csv", index=False)


def study(folder, *words, expect=0):
    files = "--rain", folder / "rain.csv", "--landslides", folder / "slides.csv"
    usual = "--set", "gauge_column=site", "--resamples", 20, "--out", folder / "out"
    return warnd("research", "thresholds", *files, *usual, *words, expect=expect)


def days_of(rain, slides, gauge_column, **options):
    gauges, _ = inputs.from_files([rain], GaugeFormat(gauge_column=gauge_column))
    return tabulate(gauges, read_landslides(slides, gauges, 16)[0], ThresholdOptions(**options))


@pytest.fixture(scope="module")
def out(tmp_path_factory, small_forests):
    folder = tmp_path_factory.mktemp("thresholds")
    write_sites(folder)
    study(folder)
    return folder / "out"


def test_the_report_can_be_checked_and_the_planted_window_does_best_alone(out):
    best, _ = check_report(out, "warnd research thresholds --rain ")
    assert best["variables"] == ["cr14"] and best["score"] > 0.95


def test_the_planted_window_is_found_on_held_out_sites(out):
    results = json.loads((out / "results.json").read_text())
    assert (results["data"]["held_out_by"], results["data"]["days"]) == ("site", 3 * 121)
    assert len(results["classifiers"]) == 7
    assert results["classifiers"]["Monotone forest"]["roc_auc"] > 0.85
    importances = results["importances"]["Random forest"]
    assert max(importances, key=importances.get) == "cr14" == results["tiers"]["window"]


def test_a_place_of_one_day_bursts_gets_tiers_of_one_day():
    random, dates = np.random.default_rng(0), pd.date_range("2019-01-01", "2021-12-31")
    rain = pd.DataFrame({"date": dates, "rain_mm": random.gamma(0.3, 20, len(dates)).round(1)})
    rain.loc[60::120, "rain_mm"] = np.arange(150, 240, 10)  # nine days: under a hundredth
    slides = rain.loc[60::120, ["date"]]
    results = study_thresholds(rain, slides, water_year_start=1, resamples=20).results
    assert (results["tiers"]["window"], results["tiers"]["watch_cr1_mm"]) == ("cr1", 150)
    assert results["saturation_mm"]["cr1"] <= 150
    assert results["rules"]["two_tier"]["warning"]["false_alarms"] == 0


def test_ingested_rain_is_the_same_as_the_files(tmp_path):
    write_sites(tmp_path)
    site = '[sites.{}]\nrain = ["road/km31"]\nrules = "ft185"\n'
    settings = '[gauges.road]\npath = "rain.csv"\ngauge_column = "site"\n'
    (tmp_path / "warnd.toml").write_text(settings + site.format("upper") + site.format("lower"))
    warnd("ingest", "--config", tmp_path / "warnd.toml")
    (tmp_path / "slides.csv").write_text("date\n2020-05-01\n")
    [shared], _, _ = inputs.from_store(tmp_path / "warnd.toml", tmp_path / "slides.csv", 16)
    assert (shared.names, date_of(shared.first_day)) == (("upper", "lower"), date(2020, 3, 1))
    written = pd.read_csv(tmp_path / "rain.csv").query("site == 'km31'").rain_mm
    np.testing.assert_allclose(shared.rain_um / 1000, written)


def test_ingested_rain_has_the_landslides_that_replay_has(tmp_path):
    write_sites(tmp_path, years=(2020, 2020, 2020))
    site = '[sites.{}]\nname = "{}"\nlat = {}\nlon = 101\nrain = ["road/{}"]\nrules = "ft185"\n'
    config = tmp_path / "warnd.toml"
    config.write_text(
        '[gauges.road]\npath = "rain.csv"\ngauge_column = "site"\n'
        + site.format("north", "The Gap", 5, "km31")
        + site.format("south", "The Ford", 4, "$km_^$")
    )
    warnd("ingest", "--config", config)
    warnd("landslide", "south", "2020-05-04", "--why", "debris", "--config", config)
    rows = "the gap,2020-05-01,,", ",2020-05-02,4.1,101", ",2020-05-03,4.2,101"  # 11 and 22 km off
    (tmp_path / "slides.csv").write_text("\n".join(["site,date,lat,lon", *rows]))
    _, landslides, _ = inputs.from_store(config, tmp_path / "slides.csv", 16)
    found = [(date_of(slide.day).day, slide.gauge) for slide in landslides]
    assert found == [(1, 0), (2, 1), (3, None), (4, 1)]


def test_python_gives_the_commands_tables_and_folder(out, tmp_path):
    rain = pd.read_csv(out.parent / "rain.csv").rename(columns={"site": "gauge"})
    result = study_thresholds(rain, pd.read_csv(out.parent / "slides.csv"), resamples=20)
    days = pd.read_csv(out / "days.csv", parse_dates=["date"])
    pd.testing.assert_frame_equal(result.tables["days"], days, check_dtype=False)
    assert result.results == json.loads((out / "results.json").read_text())
    result.write(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {path.name for path in out.iterdir()}


def test_the_example_in_the_docstring_runs():
    failed, attempted = doctest.testmod(run)
    assert attempted and not failed


def test_the_packs_pass_the_daemons_checks(out):
    for name in ("two_tier", "event_duration"):
        check_pack(load_pack(out / f"{name}.toml"))
    assert "forest >=" in load_pack(out / "two_tier.toml").file.levels.watch


def test_added_rain_never_lowers_the_forest(out):
    model, random = load_model(out / "model.h5"), np.random.default_rng(0)

    def score(rain_um):
        tape = Revisions.of(rain_um)
        return model.score({name: catalogue.compute(name, tape) for name in model.features})

    rain_um, more_um = random.exponential(25_000, (2, 5000)) * (random.random((2, 5000)) < 0.3)
    assert (score(rain_um + more_um // 9) >= score(rain_um)).all()


def test_the_model_scores_the_studys_own_table(out):
    printed = warnd("score", out / "model.h5", out / "days.csv", "--keep", "landslide").out
    quiet, slid = pd.read_csv(io.StringIO(printed)).groupby("landslide").score.mean()
    assert slid > 0.5 > quiet


def test_the_report_lists_our_departures_and_keeps_names_as_text(out):
    html = (out / "report.html").read_text()
    assert "Departures from the paper" in html
    assert "&lt;b&gt;km27" in html


def test_as_published_keeps_the_papers_forest_out_of_the_pack(tmp_path):
    write_sites(tmp_path)
    study(tmp_path, "--as-published")
    model = load_model(tmp_path / "out/model.h5")
    assert (model.notes["monotone"], model.notes["days"]) == (False, 3 * 150)
    assert load_pack(tmp_path / "out/two_tier.toml").models["forest"].notes["monotone"]
    assert "cr14 >=" in load_pack(tmp_path / "out/two_tier.toml").file.levels.watch
    assert "Departures" not in (tmp_path / "out/report.html").read_text()


def test_sites_that_share_their_storms_are_held_out_together(tmp_path):
    write_sites(tmp_path, years=(2019, 2019, 2021))
    days = days_of(tmp_path / "rain.csv", tmp_path / "slides.csv", "site")
    assert not any(set(days.dates[f.train]) & set(days.dates[f.test]) for f in days.folds)


@pytest.mark.parametrize(
    ("slides", "cause"),
    [
        ("site,date\n", "needs 3 landslide days"),
        ("site,date\nkm31,1990-05-01\nkm31,2020-05-01\n", "and has 1"),
        ("site,date\nkm31,2020-05-01\nkm31,2020-05-02\nkm31,2020-05-03\n", "one water year"),
        ("site,date\nkm32,2020-05-01\n", 'line 2: no rain record is named "km32"'),
    ],
)
def test_an_inventory_that_cannot_support_the_study_is_refused(tmp_path, slides, cause):
    write_sites(tmp_path)
    (tmp_path / "slides.csv").write_text(slides)
    assert cause in study(tmp_path, "--water-year-start", 1, expect=2).err


def test_a_gauge_that_never_read_any_rain_is_refused(tmp_path):
    write_sites(tmp_path)
    pd.read_csv(tmp_path / "rain.csv").assign(rain_mm=0).to_csv(tmp_path / "rain.csv", index=False)
    assert "no rain was recorded" in study(tmp_path, expect=2).err


@pytest.mark.parametrize(
    ("place", "since", "until", "expected"),
    [
        ("cubatao", "2000-01-01", "2015-08-31", (231, 154, 1407, 104, 613)),
        ("seattle", "1948-10-01", "2002-01-31", (330, 57, 441, 11, 20)),
        ("liguria", "2004-10-01", "2014-11-30", (86, 45, 320, 28, 99)),
    ],
)
def test_the_real_records_give_the_reference_counts(place, since, until, expected):
    folder = reference(f"rain/{place}")
    first_day, last_day = np.array([since, until], "datetime64[D]").astype(int)
    files = next(folder.glob("rain.csv*")), folder / "landslides.csv"
    days = days_of(
        *files, "gauge", skip_new_year=place == "seattle", first_day=first_day, last_day=last_day
    )
    levels = FT185.levels(days.matrix(), np.zeros(len(days.scored)))
    watch, warning = counts_by_level(days.landslide, levels).values()
    found = watch.hits, watch.false_alarms, warning.hits, warning.false_alarms
    assert (days.landslide.sum(), *found) == expected


def test_a_landslide_may_name_its_site_in_capitals(tmp_path):
    write_sites(tmp_path)
    (tmp_path / "slides.csv").write_text("site,date\nKM31,2020-05-01\n")
    gauges, _ = inputs.from_files([tmp_path / "rain.csv"], GaugeFormat(gauge_column="site"))
    [slide] = read_landslides(tmp_path / "slides.csv", gauges, 16)[0]
    assert gauges[slide.gauge].name == "km31"
