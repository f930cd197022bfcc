"""Daily scores in ten regions that had no part in the general score's design.

It prints the figures of docs/validation/calibration.md. Each gauge is scored on its own.
"""

import numpy as np
import pandas as pd

from tests.benchmarks.calibration_targets import gain
from tests.support.climates import cutoffs_at, history_of
from tests.support.data import ROOT
from warnd.analysis.calibration.audit import reported_days
from warnd.analysis.calibration.hazard_scores import general_score
from warnd.analysis.calibration.selection import choose
from warnd.core.geography import distance_km

# The first year that is scored, the first of the second half, and the last.
REGIONS = {
    "campania": (2002, 2010, 2019),
    "marche": (2002, 2013, 2020),
    "veneto": (2002, 2007, 2017),
    "trentino": (2003, 2008, 2019),
    "abruzzo": (2002, 2006, 2019),
    "south_tyrol": (2000, 2009, 2020),
    "nepal_chirps": (2014, 2016, 2017),
    "medellin": (1990, 2002, 2022),
    "recife": (2015, 2017, 2019),
    "illgraben": (2000, 2009, 2017),
}
REACH_KM = 25
RECIFE_GAUGES, RECIFE_CALLS = ["30", "265"], 10


def read_region(name):
    """Give the daily rain, with a column for each gauge, and each gauge's landslide dates."""
    folder = ROOT / "regions" / name
    rain = pd.read_csv(next(folder.glob("rain.csv*")), dtype={"gauge": str}, parse_dates=["date"])
    rain_mm = rain.pivot(index="date", columns="gauge", values="rain_mm").asfreq("D")
    slides = pd.read_csv(folder / "landslides.csv", parse_dates=["date"])
    if name == "recife":
        calls = slides["date"].value_counts()
        return rain_mm[RECIFE_GAUGES].mean(axis=1).to_frame(), {
            0: calls.index[calls >= RECIFE_CALLS]
        }
    if name == "illgraben":
        return rain_mm, dict.fromkeys(rain_mm, slides["date"])
    gauges = pd.read_csv(folder / "gauges.csv", dtype={"id": str}, index_col="id").loc[
        list(rain_mm)
    ]
    lon, lat = slides[["lon", "lat"]].to_numpy().T[..., None]
    km = distance_km(lon, lat, gauges["lon"].to_numpy(), gauges["lat"].to_numpy())
    km = np.where(rain_mm.reindex(slides["date"]).notna(), km, np.inf)
    nearest = np.where(km.min(axis=1) <= REACH_KM, km.argmin(axis=1), -1)
    return rain_mm, {gauge: slides["date"][nearest == n] for n, gauge in enumerate(rain_mm)}


def scored_days(rain_mm, dates, years):
    """Give a row for each scored day of one gauge. "chosen" has seen only the first half."""
    first, middle, last = years
    history, year = history_of(rain_mm.to_numpy(), rain_mm.index[0].date()), rain_mm.index.year
    landslide = rain_mm.index.isin(dates)
    known = (first <= year) & (year < middle) & reported_days(history, history.dates)
    general = history.score(general_score(history))
    chosen = history.score(choose(history, np.roll(landslide & known, -1), known).formulas)
    cr1, cr14 = history.indicator("cr1"), history.indicator("cr14")
    scores = {"general": general, "chosen": chosen}
    scores |= {"watch": (cr14 >= 130) | (cr1 >= 60), "warning": (cr14 >= 203) | (cr1 >= 60)}
    for name in ("general", "chosen"):
        scores[f"{name} watch"] = scores[name] >= cutoffs_at([18], scores[name], history)[0]
    issued = {f"{name} issued": np.roll(score, 1) for name, score in scores.items()}
    days = pd.DataFrame({"landslide": landslide, "later": year >= middle, **scores, **issued})
    return days[
        (rain_mm.rolling(30, 1).count() >= 28).to_numpy() & (first <= year) & (year <= last)
    ]


def main():
    gains = {}
    for name, years in REGIONS.items():
        rain_mm, dates = read_region(name)
        days = pd.concat(scored_days(rain_mm[gauge], dates[gauge], years) for gauge in rain_mm)
        later, row = days[days["later"]], {"landslide days": days["landslide"].sum()}
        if name == "illgraben":  # FT185 catches none there, so there is no gain to give
            flows = later[later["landslide"]]
            print(f"Of the Illgraben's {len(flows)} later flows, a watch catches")
            print(flows.filter(regex="(general|chosen) watch").sum().to_string())
            continue
        for timing in ("", " issued"):
            ft185, general = [f"watch{timing}", f"warning{timing}"], [f"general watch{timing}"]
            row[f"over FT185{timing}"] = gain(days, f"general{timing}", ft185)
            new, old = (gain(later, f"{score}{timing}", general) for score in ("chosen", "general"))
            row[f"inventory{timing}"] = new / old
        gains[name] = row
    table = pd.DataFrame(gains).T
    table.loc["geometric mean"] = np.exp(np.log(table.iloc[:, 1:]).mean())
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
