"""`warnd calibrate` as an operator uses it, on synthetic records."""

import json
from datetime import date, timedelta

import numpy as np
import pytest

from tests.support.climates import (
    FIRST,
    ONE_SITE,
    history_of,
    in_hours,
    landslides_after,
    synthetic_rain_mm,
    write_settings,
)
from tests.support.commands import warnd
from tests.support.station import at, daily_csv, hourly_csv, read_rows
from warnd.core.readings import make_readings
from warnd.engine.pack_checks import check_pack
from warnd.engine.rules.lookup import PackFinder
from warnd.ingest.feeds.cells import soil_sources
from warnd.ingest.settings import load_settings
from warnd.store.database import Store
from warnd.store.readings import Arrival, add_readings

RAIN_MM = synthetic_rain_mm(12)
HISTORY = history_of(RAIN_MM)
SLOW_SLIDES = HISTORY.dates[landslides_after(HISTORY.indicator("cr30"), 60)]

THREE_SITES = """
[gauges.main]
path = "rain.csv"
[gauges.other]
path = "other.csv"
[recipients.chief]
email = ["chief@example.org"]
min_level = "warning"
[sites]
north = { rain = "main", rules = "ft185", notify = ["duty", "chief"], name = "<b>North</b>" }
south = { rain = "main", rules = "ft185", notify = ["duty"] }
far = { rain = "other", rules = "ft185", notify = ["duty"] }
"""


class Office:
    def __init__(self, folder, rain_mm=RAIN_MM, places=ONE_SITE, **files):
        folder.mkdir(exist_ok=True)
        self.folder, self.out = folder, folder / "out"
        for name, text in ({"rain": daily_csv(rain_mm, origin=FIRST)} | files).items():
            (folder / f"{name}.csv").write_text(text)
        self.config = write_settings(folder, places)
        self.run("ingest")

    def run(self, command, *words, expect=0):
        return warnd(command, "--config", self.config, *words, expect=expect)

    def calibrate(self, *words, landslides=None, header="date", expect=0):
        if landslides is not None:
            path = self.folder / "landslides.csv"
            path.write_text("\n".join([header, *map(str, landslides)]))
            words = (*words, "--landslides", path)
        return self.run("calibrate", "--out", self.out, *words, expect=expect)

    def replay(self):
        folder = self.folder / "replay"
        self.run("replay", "--rules", self.out / "rules", "--days", "--out", folder)
        return read_rows(folder / "days.csv")

    def pack(self, site="slope"):
        return PackFinder(self.out).find("rules", site)

    @property
    def results(self):
        return json.loads((self.out / "results.json").read_text())

    @property
    def report(self):
        return (self.out / "report.html").read_text()


def days_a_year(rows, *levels):
    return 365.25 * np.mean([row["level"] in levels for row in rows])


def test_the_service_spends_the_budget_that_was_asked_for(tmp_path):
    office = Office(tmp_path)
    said = office.calibrate("--watch-days", 30, "--warning-days", 6)
    rows = office.replay()
    assert days_a_year(rows, "watch", "warning") == pytest.approx(30, abs=0.5)
    assert days_a_year(rows, "warning") == pytest.approx(6, abs=0.3)
    assert max(float(row["hazard"]) for row in rows) > 100
    assert "general score" in said.out
    assert "The record is short: 12.0 years. Later years may average" in said.err


def test_it_writes_the_packs_that_the_settings_already_name(tmp_path):
    office = Office(tmp_path)
    write_settings(tmp_path, ONE_SITE.replace("ft185", "out/rules/slope.toml"))
    assert "current rules" not in office.calibrate(landslides=SLOW_SLIDES).err
    assert "general" in office.pack().formulas
    office.run("check")


def test_a_current_pack_that_does_not_load_is_named(tmp_path):
    office = Office(tmp_path, RAIN_MM[:800])
    write_settings(tmp_path, ONE_SITE.replace("ft185", "ft158"))
    assert 'there is no rule pack "ft158"' in office.calibrate().err


def test_nothing_after_the_last_date_has_any_part_in_the_pack(tmp_path):
    days = int(np.flatnonzero(np.datetime64("1998-06-30") == HISTORY.dates)[0]) + 1
    short = Office(tmp_path / "short", RAIN_MM[:days])
    short.calibrate(landslides=SLOW_SLIDES[HISTORY.dates[days] > SLOW_SLIDES])
    long = Office(tmp_path / "long", np.concatenate([RAIN_MM[:days], 3 * RAIN_MM[days:]]))
    long.calibrate("--until", "1998-06-30", landslides=[*SLOW_SLIDES, *["2000-01-01"] * 9])
    assert "general" in long.pack().formulas
    assert "to 1998-06-30," in long.pack().file.valid_for
    assert long.pack().text == short.pack().text


def test_the_report_counts_each_gauges_landslides_and_each_recipients_mail(tmp_path):
    other = daily_csv(synthetic_rain_mm(12, seed=5), origin=FIRST)
    office = Office(tmp_path, places=THREE_SITES, other=other)
    slides = [f"{day},{('north', 'south')[n % 2]}" for n, day in enumerate(SLOW_SLIDES)]
    office.calibrate(landslides=slides, header="date,site")
    fits = {gauge["name"]: gauge["fit"] for gauge in office.results["gauges"]}
    assert (fits["main"]["landslide_days"], fits["other"]["landslide_days"]) == (60, 0)
    assert office.pack("north").file.fitted.until.year >= SLOW_SLIDES[-1].item().year
    assert office.results["sites"]["far"]["factor"] < 1 < office.results["sites"]["north"]["factor"]

    heard = office.results["calibrated"]["recipients"]
    # The budget is the average site's, and the chief's site has the higher factor.
    average = office.results["calibrated"]["levels"]["warning"]["days_a_year"]
    assert average == pytest.approx(4, abs=1)
    assert average < heard["chief"]["days_a_year"] == pytest.approx(5, abs=1.5)
    assert 10 < heard["duty"]["days_a_year"] < 2 * 18
    assert "current warning" in office.report
    assert "<b>North" not in office.report


def test_it_warns_when_the_budget_catches_less_than_the_current_rules(tmp_path):
    office = Office(tmp_path)
    said = office.calibrate("--watch-days", 5, "--warning-days", 1, landslides=SLOW_SLIDES[::7])
    fit = office.results["gauges"][0]["fit"]
    now = fit["current"]["watch"]["caught"]
    assert f"and the current rules {now}" in said.err
    assert now in [option["outcome"]["caught"] for option in fit["options"]]


def test_a_short_list_keeps_the_general_score_and_its_doubts_are_told(tmp_path):
    office = Office(tmp_path)
    doubtful = [*["1995-01-01"] * 4, "1950-03-04", "1990-01-03"]
    said = office.calibrate(landslides=[*SLOW_SLIDES[:5], *doubtful])
    assert "too little of their rain is known: 1" in said.err
    assert "dated 1 January, which here seems a placeholder for an unknown day: 4" in said.err
    assert "outside the period: 1" in said.err
    assert "that takes 10 landslide days" in said.err
    assert office.results["gauges"][0]["fit"]["landslide_days"] == 5
    assert "general" not in office.pack().formulas


def test_a_record_that_is_only_partly_hourly_gives_a_pack_of_hours_that_keeps_its_budget(tmp_path):
    daily_mm = RAIN_MM[:1_100]
    old = daily_csv(daily_mm[:800], origin=date(2024, 3, 1) - timedelta(days=1_100))
    places = ONE_SITE.replace('["main"]', '["main", "old"]') + '[gauges.old]\npath = "old.csv"'
    office = Office(
        tmp_path, places=places, rain=hourly_csv(in_hours(daily_mm[800:]), -300), old=old
    )
    office.calibrate()
    assert office.pack().file.hold_hours == 4
    assert office.results["calibrated"]["levels"]["watch"]["days_a_year"] == pytest.approx(
        18, abs=4
    )
    office.run("check")


def test_soil_moisture_is_used_while_it_lasts_and_rain_alone_after(tmp_path):
    office = Office(tmp_path, RAIN_MM[:2_500])
    write_settings(tmp_path, f"{ONE_SITE}lat = 4.59\nlon = 101.35\n[feeds.smap]\npath = 'none/*'")
    settings = load_settings(office.config)
    moisture = np.random.default_rng(0).uniform(0.1, 0.4, 20).repeat(100)
    soil = make_readings(HISTORY.revisions.day[:2_000] * np.int64(86_400), 10_800, 1e6 * moisture)
    with Store(settings.state_dir) as store:
        sources = soil_sources(settings.feeds.smap, 4.59, 101.35).values()
        add_readings(store, Arrival("smap", "synthetic", at(0)), dict.fromkeys(sources, soil))
    cause = np.sqrt(HISTORY.indicator("swi")[:2_000]) * moisture
    office.calibrate(landslides=HISTORY.dates[:2_000][landslides_after(cause, 70)])
    assert "soil_root" in office.pack().inputs
    check_pack(office.pack())
    last_year = office.replay()[-365:]
    assert all(row["hazard"] and not row["soil_root"] for row in last_year)
    assert days_a_year(last_year, "watch", "warning") > 0


@pytest.mark.parametrize(("wet_share", "mean_mm"), [(0.03, 1.5), (0.1, 8), (0.6, 40)])
def test_the_pack_of_any_climate_passes_the_checks(tmp_path, wet_share, mean_mm):
    rain_mm = synthetic_rain_mm(4, 1, wet_share, mean_mm).astype(object)
    rain_mm[5::7] = None
    office = Office(tmp_path, rain_mm)
    said = office.calibrate()
    check_pack(office.pack())
    assert ("spent on drizzle" in said.err) == (mean_mm < 2)


@pytest.mark.parametrize(
    ("rain_mm", "words", "refusal"),
    [
        (RAIN_MM[:400], (), "it has 383 usable days, and 317 more are needed"),
        (RAIN_MM, ("--until", "1990-01-01"), "it has 0 usable days"),
        (RAIN_MM, ("--until", "1980-01-01"), "only begins on 1990-01-01"),
        (np.where(HISTORY.month == 6, None, RAIN_MM), (), "usable days in July"),
    ],
)
def test_too_little_history_is_refused_with_how_to_get_more(tmp_path, rain_mm, words, refusal):
    office = Office(tmp_path, rain_mm)
    said = office.calibrate(*words, expect=2).err
    assert refusal in said
    assert "needs 2 years" in said
    assert "warnd ingest --from" in said
    assert not office.out.exists()


def test_a_gauge_that_never_saw_rain_is_refused(tmp_path):
    assert "only 0 of its" in Office(tmp_path, [0] * 1000).calibrate(expect=2).err


def test_before_any_ingest_it_says_how_to_fetch_history(tmp_path):
    said = warnd("calibrate", "--config", write_settings(tmp_path), "--out", tmp_path, expect=2)
    assert "warnd ingest --from" in said.err


def test_one_new_gauge_does_not_stop_the_others(tmp_path):
    office = Office(tmp_path, places=THREE_SITES, other=daily_csv(RAIN_MM[:90], origin=FIRST))
    said = office.calibrate(landslides=SLOW_SLIDES[:3])
    assert "No levels were fitted to the rain history of other" in said.err
    assert sorted(office.results["packs"]) == ["north", "south"]


def test_landslides_that_owe_nothing_to_rain_are_pointed_out(tmp_path):
    office = Office(tmp_path, RAIN_MM[:1_500])
    assert "than chance would" in office.calibrate(landslides=HISTORY.dates[40:1_500:47]).err
    assert "general" not in office.pack().formulas


def test_it_says_how_few_landslides_a_daily_gauge_would_have_warned_of_in_time(tmp_path):
    rain_mm = [1] * 1_000
    rain_mm[100::200] = [90] * 5
    said = Office(tmp_path, rain_mm).calibrate(landslides=HISTORY.dates[100:1_000:200])
    assert "5 with hindsight, but 0 as issued" in said.err
    assert "0 of 5 landslides would have been under watch or above" in said.out


def test_a_history_that_is_mostly_a_fallbacks_is_pointed_out(tmp_path):
    own = daily_csv([None] * 768 + [*RAIN_MM[768:1_018]], origin=FIRST)
    places = ONE_SITE.replace('["main"]', '["main", "old"]') + '[gauges.old]\npath = "old.csv"'
    office = Office(tmp_path, places=places, rain=own, old=daily_csv(RAIN_MM[:768], origin=FIRST))
    assert "On 75% of the days, the rain came from a fallback" in office.calibrate().err


def test_a_new_site_costs_the_others_nothing_of_their_advice(tmp_path):
    office = Office(tmp_path, RAIN_MM[:800])
    office.calibrate()
    path = office.pack().path
    path.write_text(path.read_text().replace("Patrol the route", "Close the north gate"))
    new_site = '[sites.new]\nrain = "main"\nrules = "out/rules/new.toml"\nnotify = ["duty"]'
    write_settings(tmp_path, ONE_SITE.replace("ft185", "out/rules/slope.toml") + new_site)
    assert "The rules in use at slope were overwritten" in office.calibrate().err
    assert "Close the north gate" in office.pack().file.advice.warning
    assert (office.out / "replaced" / "slope.toml").exists()
    assert office.pack().name == "region"
    office.run("check")


def test_no_pack_is_written_if_a_site_would_be_left_without_one(tmp_path):
    places = THREE_SITES.replace('"other", rules = "ft185"', '"other", rules = "out/far.toml"')
    office = Office(tmp_path, RAIN_MM[:800], THREE_SITES, other=daily_csv([1], origin=FIRST))
    write_settings(tmp_path, places)
    assert "the rain history of other" in office.calibrate(expect=2).err
    assert not office.out.exists()


def test_it_says_when_the_new_packs_lose_the_allowance_for_earthquakes(tmp_path):
    office = Office(tmp_path, RAIN_MM[:800])
    shaken = ONE_SITE.replace("ft185", "ft185_after_shaking")
    write_settings(tmp_path, f"{shaken}lat = 4.59\nlon = 101.35\n[feeds.earthquakes]")
    assert "The current rules at slope have terms for earthquakes" in office.calibrate().err
