"""How well `warnd calibrate` does on three real records, for docs/validation/calibration.md.

Refitting the paper's forest for each water year takes most of the time; --no-forest skips it.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_predict

from tests.support.climates import fit_one, stored_history, write_settings
from tests.support.commands import warnd
from tests.support.data import ROOT
from warnd.analysis.intervals import percentiles, resamples
from warnd.analysis.landslides import Landslide
from warnd.analysis.scores import Cutoffs, pr_auc
from warnd.research.thresholds.days import FEATURES
from warnd.training.splits import leave_one_group_out, water_years


class Place(NamedTuple):
    name: str
    first: str  # the days to score
    last: str
    first_month: int  # of the water year


PLACES = (
    Place("cubatao", "2000-01-01", "2015-08-31", 7),
    Place("seattle", "1948-10-01", "2002-01-31", 10),
    Place("liguria", "2004-10-01", "2014-11-30", 8),
)


def forest_scores(rows, labels, folds):
    """The held-out scores of the paper's forest."""
    forest = RandomForestClassifier(300, max_depth=5, class_weight="balanced", random_state=0)
    pairs = [(fold.train, fold.test) for fold in folds]
    return cross_val_predict(forest, rows, labels, cv=pairs, method="predict_proba")[:, 1]


def daily_rain_mm(place):
    """Liguria's is the mean, by UTC day, of the gauges that have 22 hours or more."""
    rain = pd.read_csv(next((ROOT / "rain" / place.name).glob("rain.csv*")))
    if "date" in rain:
        return rain.set_index("date")["rain_mm"]
    days = rain.groupby([rain["time"].str[:10].rename("date"), "gauge"])["rain_mm"]
    return days.sum()[days.count() >= 22].groupby("date").mean().round(3)


def inventory_of(place):
    return ROOT / "rain" / place.name / "landslides.csv"


def install(place, folder, rain_mm):
    rain_mm.dropna().to_csv(folder / "rain.csv")
    config = write_settings(folder)
    warnd("ingest", "--config", config)
    return config


def held_out_days(place, history, rain_mm, with_forest):
    """A row for each scored day; each score was calibrated without that day's water year."""
    dates = history.dates
    values = {name: history.indicator(name) for name in ("cr18", *FEATURES)}
    landslides = pd.read_csv(inventory_of(place))["date"].to_numpy("datetime64[D]")
    year = water_years(dates, place.first_month)
    days = pd.DataFrame({"year": year, "landslide": np.isin(dates, landslides)}, dates)
    scored = rain_mm.reindex(dates.astype(str)).rolling(30).count().to_numpy() == 30
    scored &= (days.index >= place.first) & (days.index <= place.last)
    if place.name == "seattle":
        scored &= days.index.day_of_year != 1

    scores = {
        "watch": (values["cr14"] >= 130) | (values["cr1"] >= 60),
        "warning": (values["cr14"] >= 203) | (values["cr1"] >= 60),
        "usgs": values["cr3"] > np.maximum(88.9 - 0.67 * (values["cr18"] - values["cr3"]), 0),
    }
    for name, score in scores.items():
        days[name], days[f"{name} issued"] = score, np.roll(score, 1)
    for left_out in np.unique(year[scored]):
        test, others = year == left_out, water_years(landslides, place.first_month) != left_out
        for name, known in {"general": landslides[:0], "local": landslides[others]}.items():
            own = [Landslide(None, day, None) for day in known.astype(int).tolist()]
            hazard = history.score(fit_one(history.only(~test), own)[1])
            days.loc[test, name] = hazard[test]
            days.loc[test, f"{name} issued"] = np.roll(hazard, 1)[test]
    days = days[scored].copy()
    if with_forest:
        rows = np.column_stack([values[name] for name in FEATURES])[scored]
        labels, folds = days["landslide"].to_numpy(), leave_one_group_out(days["year"])
        days["forest"] = forest_scores(rows, labels, folds)
    return days


def gain(days, score, rules):
    """The rules' false-alarm days over the score's, where it catches as many as each rule."""
    happened = days["landslide"]
    curve = Cutoffs.of(happened, days[score])
    hits = [np.sum(days[rule] & happened) for rule in rules]
    theirs = sum(np.sum(days[rule] & ~happened) for rule in rules)
    return theirs / max(curve.false_alarms[np.searchsorted(curve.hits, hits)].sum(), 1)


def show(label, tables, statistic):
    """The geometric mean over the places, with 90% of it when whole water years are redrawn."""
    each = [statistic(days) for days in tables]
    redrawn = [
        resamples(lambda rows, days=days: statistic(days.iloc[rows]), days["year"], 500, seed)
        for seed, days in enumerate(tables)
    ]
    mean = percentiles(np.exp(np.log(each).mean()), np.exp(np.log(redrawn).mean(axis=0)), 0.9)
    print(f"{label}: {mean.estimate:.3f} ({mean.low:.2f} to {mean.high:.2f})", np.round(each, 2))


def show_skill(tables):
    for timing in ("", " issued"):
        ft185, usgs = [f"watch{timing}", f"warning{timing}"], [f"usgs{timing}"]
        for score in (f"general{timing}", f"local{timing}"):
            show(f"Gain over FT185, {score}", tables, lambda d, s=score, r=ft185: gain(d, s, r))
            show(f"Gain over USGS, {score}", tables[1:2], lambda d, s=score, r=usgs: gain(d, s, r))

    def over_forest(days):
        return pr_auc(days["landslide"], days["local"]) / pr_auc(days["landslide"], days["forest"])

    for score in [name for name in ("general", "local", "forest") if name in tables[0]]:
        print(f"PR-AUC, {score}:", np.round([pr_auc(d["landslide"], d[score]) for d in tables], 3))
    if "forest" in tables[0]:
        show("PR-AUC over the forest's, local", tables, over_forest)


def show_second_half(place, config, first, last):
    """Calibrate on the first half of these days and replay the second, by the command line."""
    middle = pd.Timestamp(first) + (pd.Timestamp(last) - pd.Timestamp(first)) / 2
    until, since = middle.date(), (middle + pd.Timedelta(days=1)).date()
    out, landslides = config.parent / "out", pd.read_csv(inventory_of(place))["date"]
    print(f"{place.name}, calibrated until {until}, replayed to {last}")
    choices = {"general": [], "local": ["--landslides", inventory_of(place)], "ft185": None}
    for name, words in choices.items():
        if words is not None:
            warnd("calibrate", "--config", config, "--until", until, "--out", out, *words)
            region = json.loads((out / "results.json").read_text())["region"]
            _, low, high = region["levels"]["watch"]["outcome"]["days_a_year"].values()
            print(f"  {name}: the report expects {low:.0f} to {high:.0f} days at watch or above")
        rules = name if words is None else out / "rules"
        period = ["--from", since, "--to", last]
        warnd("replay", "--config", config, "--rules", rules, *period, "--days", "--out", out)
        days = pd.read_csv(out / "days.csv")
        happened = days["date"].isin(landslides)
        for budget, levels in ((18, ["watch", "warning"]), (4, ["warning"])):
            held, issued = days["level"].isin(levels), days["level_issued"].isin(levels)
            print(
                f"  {name}, {levels[0]}: {held.mean() * 365.25:.1f} days a year, "
                f"{held.mean() * 365.25 / budget:.3f} of the budget; catches "
                f"{held[happened].sum()} of {happened.sum()}; as issued "
                f"{issued.mean() * 365.25:.1f} days and {issued[happened].sum()}"
            )


def main():
    tables = []
    for place in PLACES:
        with TemporaryDirectory() as folder:
            rain_mm = daily_rain_mm(place)
            config = install(place, Path(folder), rain_mm)
            for period in ((place.first, place.last), rain_mm.index[[0, -1]]):
                show_second_half(place, config, *period)
            history = stored_history(config)
        tables.append(held_out_days(place, history, rain_mm, "--no-forest" not in sys.argv))
    show_skill(tables)


if __name__ == "__main__":
    main()
