"""A region calibrated together, on synthetic data: its factors, its one budget and its pack."""

import re

import numpy as np
import pytest

from tests.analysis.calibration.test_command import Office, days_a_year
from tests.support.climates import (
    FIRST,
    history_of,
    in_hours,
    landslides_after,
    synthetic_rain_mm,
    write_settings,
)
from tests.support.station import read_rows
from warnd.analysis.calibration import gauges, pooling, run
from warnd.analysis.calibration.budget import Budget
from warnd.analysis.calibration.factors import fit_factors
from warnd.analysis.calibration.fitting import fit_region
from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.calibration.scored_gauge import Gauge
from warnd.analysis.landslides import Landslide
from warnd.core.levels import Level
from warnd.engine.pack_checks import check_pack
from warnd.engine.revisions import Revisions
from warnd.engine.rules.pack import parse_pack

RAIN_MM = synthetic_rain_mm(6)
HISTORY = history_of(RAIN_MM)
PLACES = """
[gauges.main]
path = "rain.csv"
[site_defaults]
rain = "main"
rules = "ft185"
notify = "duty"
[sites]
slides = { attributes = { susceptibility = "Moderate" } }
steep = { attributes = { susceptibility = "very high" } }
plain = { attributes = { susceptibility = "moderate" }, rules = "seattle" }
flat = { attributes = { susceptibility = "very low" } }
"""


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    office = Office(tmp_path_factory.mktemp("region"), RAIN_MM, PLACES)
    dates = HISTORY.dates[landslides_after(HISTORY.indicator("swi"), 8)]
    rows = [f"{date},slides" for date in dates] + [f"{date},steep" for date in dates[:3]]
    office.calibrate(landslides=rows, header="date,site")
    return office


def fit_to(histories, landslides=None):
    """A site for each history."""
    own = landslides or [[]] * len(histories)
    dates = np.array([slide.day for slides in own for slide in slides], "datetime64[D]")
    region = [
        Gauge(f"g{n}", [f"s{n}"], history.rolls, own[n], lambda history=history: history)
        for n, history in enumerate(histories)
    ]
    return fit_region(region, dates, Budget(), {})


def test_fragile_sites_warn_sooner_within_one_budget_and_the_worst_storm_warns_everywhere(office):
    rows = office.replay()
    assert days_a_year(rows, "watch", "warning") == pytest.approx(18, abs=0.5)
    by_site = {site: [r for r in rows if r["site"] == site] for site in office.results["sites"]}
    days = {site: days_a_year(own, "watch", "warning") for site, own in by_site.items()}
    assert days["slides"] > days["steep"] > days["plain"] >= days["flat"]
    assert all(days_a_year(own, "warning") > 0 for own in by_site.values())


def test_one_line_adopts_the_one_pack_and_each_site_keeps_its_advice(office):
    assert {path.name for path in (office.out / "rules").iterdir()} == {"region.toml", "sites.csv"}
    write_settings(office.folder, re.sub("ft185|seattle", "out/rules", PLACES))
    office.run("check")
    assert "Patrol the route" in office.pack().advice_at("flat").warning
    assert "Patrol the route" not in office.pack().advice_at("plain").warning
    assert read_rows(office.out / "rules" / "sites.csv")[0]["landslide_days"] == "8"


@pytest.mark.parametrize(("times", "passes"), [(0.5, True), (2, True), (10, False)])
def test_a_cutoff_is_one_edit_and_only_a_slip_breaks_a_scenario(office, times, passes):
    pack = office.pack()
    assert "days a year" not in pack.text
    text = re.sub(r"(?<=hazard >= )[\d.]+", lambda old: f"{float(old[0]) * times}", pack.text)
    if passes:
        check_pack(parse_pack(text, pack.path))
    else:
        with pytest.raises(Exception, match="an extreme storm"):
            check_pack(parse_pack(text, pack.path))


def test_with_no_landslides_the_factor_follows_the_rank_of_susceptibility():
    # Ranks of -1/3, 0 and 1/3 give rates of 0.513, 1 and 1.948, and the mean of all is 1.115.
    fitted = fit_factors(np.zeros(4), np.ones(4), np.array([0.1, 0.2, 90, np.nan]))
    assert fitted.factor == pytest.approx([0.733, 0.957, 1.250, 0.957], abs=0.001)


def test_planted_rates_are_recovered_and_luck_is_shrunk_away():
    random, unknown = np.random.default_rng(0), np.full(400, np.nan)
    alike = fit_factors(random.poisson(5, 400).astype(float), np.ones(400), unknown)
    assert alike.factor == pytest.approx(1, abs=0.15)
    counts = random.poisson(np.repeat([25, 75], 200)).astype(float)
    factors = fit_factors(counts, np.ones(400), unknown).factor.reshape(2, -1).mean(axis=1)
    assert factors == pytest.approx(np.array([0.5, 1.5]) ** 0.4, rel=0.03)


def test_a_map_that_the_landslides_contradict_counts_for_nothing():
    counts = np.linspace(20, 0, 50).round()
    assert fit_factors(counts, np.ones(50), np.arange(50.0)).susceptibility_ratio == 1


def test_gauges_with_few_landslides_each_learn_a_local_score_from_a_sample(monkeypatch):
    monkeypatch.setattr(pooling, "MOST_STEPS", 6_000)
    histories = [history_of(synthetic_rain_mm(6, seed, swing=0)) for seed in range(8)]
    days = [h.revisions.day[landslides_after(h.indicator("cr30"), 8)] for h in histories]
    fit = fit_to(
        histories, [[Landslide(f"s{n}", d, None) for d in own] for n, own in enumerate(days)]
    )
    assert "local" in fit.score
    assert "season" not in fit.formulas["hazard"]


def test_daily_and_hourly_gauges_of_unlike_climates_each_spend_about_the_budget():
    hours = Revisions.of(np.rint(in_hours(3 * RAIN_MM) * 1000), step_s=3_600)
    fit = fit_to([HISTORY, GaugeHistory.of(hours, np.ones(len(hours), bool))])
    for gauge in fit.gauges:
        assert gauge.fit.levels[Level.WATCH].outcome.days_a_year.estimate == pytest.approx(
            18, abs=5
        )


def test_a_large_region_is_fitted_on_a_few_histories_and_every_site_gets_a_row(
    tmp_path, monkeypatch
):
    for module in (gauges, run):
        monkeypatch.setattr(module, "MOST_HISTORIES", 2)
    dates = np.datetime64(FIRST) + np.arange(800)
    rain = [
        f"{g},{d},{k * mm}"
        for g, k in (("a", 1), ("b", 3))
        for d, mm in zip(dates, RAIN_MM, strict=False)
    ]
    places = PLACES.replace('rain = "main"', 'rain = "nearby"').partition("slides")[0]
    places = places.replace('"rain.csv"', '"rain.csv"\ngauge_column = "id"\npositions = "at.csv"')
    for n, lon in enumerate([0.01, 0.19, 0.02, 0.18, 0.03]):
        places += f"s{n} = {{ lat = 0, lon = {lon} }}\n"
    files = {
        "rain": "\n".join(["id,date,rain_mm", *rain[400:]]),
        "at": "id,lat,lon\na,0,0\nb,0,0.2",
    }
    office = Office(tmp_path, places=places, **files)
    assert "fallback" not in office.calibrate().err
    scales = [office.pack().values_at(f"s{n}").numbers["scale"] for n in range(5)]
    assert scales[0] == scales[2] == scales[4] < scales[1] == scales[3]
    assert "2 sites taken at random" in office.report
