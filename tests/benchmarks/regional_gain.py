"""What a regional calibration gains over the first release's general score, on later years.

It prints the figures of docs/validation/calibration.md. Each region is calibrated on its first
half by `warnd.calibrate`, and its second half is scored by `warnd.backtest`. With --trial, only the
first halves are used, each halved again: try any change of design on those.
"""

import sys

import numpy as np
import pandas as pd

import warnd
from tests.benchmarks.daily_gain import REGIONS, read_region
from tests.support.climates import history_of
from tests.support.data import ROOT
from warnd.analysis.calibration.hazard_scores import general_score
from warnd.analysis.intervals import percentiles, resamples
from warnd.analysis.scores import Cutoffs

IN_THE_MEAN = list(REGIONS)[:7]
BUDGETS = (4, 12, 18)  # alert days a year


def calibrated_hazard(name, rain_mm, dates, first, middle):
    """Give each gauge's hazard on every day, having learned nothing from the year `middle` on."""
    rain = rain_mm.rename(columns=str).melt(
        value_name="rain_mm", var_name="gauge", ignore_index=False
    )
    rain = rain.dropna().rename_axis("date").reset_index()
    if len(dates) == 1:
        [own] = dates.values()
        landslides, positions = pd.DataFrame({"date": own, "site": rain["gauge"][0]}), None
    else:
        folder = ROOT / "regions" / name
        landslides = pd.read_csv(folder / "landslides.csv", usecols=["date", "lat", "lon"])
        positions = folder / "gauges.csv"
    landslides = landslides[pd.to_datetime(landslides["date"]).dt.year >= first]
    until = f"{middle - 1}-12-31"
    found = warnd.calibrate(rain, landslides=landslides, positions=positions, until=until)
    days = warnd.backtest(rain[rain["gauge"].isin(found.packs)], rules=found).days
    print(f"{name}: {found.results['score']}", file=sys.stderr)
    return days.pivot(index="date", columns="site", values="hazard").reindex(rain_mm.index)


def later_days(name, first, middle, last):
    """Give a row for each scored site-day of the later years."""
    rain_mm, dates = read_region(name)
    rain_mm = rain_mm[: str(last)]
    hazard, year, tables = (
        calibrated_hazard(name, rain_mm, dates, first, middle),
        rain_mm.index.year,
        [],
    )
    for gauge, own_mm in rain_mm.items():
        if str(gauge) in hazard:
            history = history_of(own_mm.to_numpy(), rain_mm.index[0].date())
            general = history.score(general_score(history.only(year < middle)))
            days = pd.DataFrame({"general": general, "regional": hazard[str(gauge)].fillna(0)})
            days = days.join(days.shift().add_suffix(" issued"))
            days["landslide"], days["year"] = days.index.isin(dates[gauge]), year
            tables.append(days[(own_mm.rolling(30, 1).count() >= 28) & (year >= middle)])
    return pd.concat(tables)


def gain(days, budget, timing="", hits_of="regional"):
    """The general score's false alarms over the calibration's, at the hits of `budget` days."""
    happened, setter = days["landslide"], days[hits_of + timing]
    hits = max(np.sum(happened & (setter >= setter.quantile(1 - budget / 365.25))), 1)
    curves = (Cutoffs.of(happened, days[score + timing]) for score in ("general", "regional"))
    theirs, ours = (c.false_alarms[np.searchsorted(c.hits, hits)] for c in curves)
    return max(theirs, 1) / max(ours, 1)


def main():
    rows, redrawn = {}, {}
    for name, (first, middle, last) in REGIONS.items():
        if "--trial" in sys.argv:
            if name not in IN_THE_MEAN:
                continue
            middle, last = max((first + middle + 1) // 2, 2015 * (first > 2010)), middle - 1
        days = later_days(name, first, middle, last)
        rows[name] = {f"{budget} days": gain(days, budget) for budget in BUDGETS}
        rows[name]["12, general's hits"] = gain(days, 12, hits_of="general")
        rows[name]["12, as issued"] = gain(days, 12, " issued")
        if "--trial" not in sys.argv:
            redrawn[name] = resamples(lambda n, d=days: gain(d.iloc[n], 12), days["year"], 200, 0)
            _, rows[name]["12, low"], rows[name]["12, high"] = percentiles(0, redrawn[name], 0.9)
    table = pd.DataFrame(rows).T
    table.loc["mean of seven"] = np.exp(np.log(table.loc[IN_THE_MEAN]).mean())
    if redrawn:
        means = np.exp(np.log([redrawn[name] for name in IN_THE_MEAN]).mean(axis=0))
        table.loc["mean of seven", ["12, low", "12, high"]] = percentiles(0, means, 0.9)[1:]
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
