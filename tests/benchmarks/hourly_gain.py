"""What hours gain over calendar days on Liguria's network, for docs/validation/calibration.md.

Each site is calibrated with no inventory and then replayed, through the Python interface.
"""

import numpy as np
import pandas as pd

import warnd
from tests.support.climates import cutoffs_at, history_of
from tests.support.data import ROOT
from warnd.analysis.calibration.hazard_scores import general_score
from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.intervals import percentiles, resamples
from warnd.core.geography import distance_km
from warnd.core.levels import ALERT_LEVELS
from warnd.core.units import DAY_S, HOUR_S, UM_PER_MM
from warnd.engine.revisions import Revisions

FOLDER = ROOT / "hourly/liguria"
HOURS = pd.date_range("2006-01-01", "2011-12-31 23:00", freq="h", tz="UTC")
STARTS_S = HOURS.as_unit("s").asi8
DELAY_S = 15 * 60  # an hourly gauge's default
NOTICE_S = 3 * HOUR_S
REVERSED_WITHIN_S = 6 * HOUR_S
BASELINE_BUDGETS = np.geomspace(1, 200, 400)


def sites():
    """Give each site's hourly rain, and the instants of the landslides that are nearest to it."""
    rain_mm = pd.read_csv(FOLDER / "rain_wide.csv.gz", index_col="time", parse_dates=True)
    rain_mm = rain_mm.reindex(HOURS)
    gauges = pd.read_csv(FOLDER / "gauges.csv", dtype={"id": str}, index_col="id")
    gauges = gauges[rain_mm.notna().mean()[gauges.index] >= 0.9]
    slides = pd.read_csv(FOLDER / "landslides.csv").query("time_accuracy in ['T1', 'T2']")
    at_s = pd.DatetimeIndex(slides["time_utc"]).as_unit("s").asi8
    km = distance_km(*slides[["lon", "lat"]].to_numpy().T[..., None], *gauges.to_numpy().T[::-1])
    scored = (km.min(axis=1) <= 10) & (at_s >= STARTS_S[0])
    for number in np.unique(km.argmin(axis=1)[scored]):
        yield rain_mm[gauges.index[number]].to_numpy(), at_s[scored & (km.argmin(axis=1) == number)]


def calendar_day_budgets(rain_mm):
    """Give the smallest budget at which the first release is under alert after each hour's reading.

    It has the daily general score of the day's rain so far, and holds a level through the next day.
    """
    so_far_mm = np.nan_to_num(rain_mm).reshape(-1, 24).cumsum(axis=1)
    observed = np.isfinite(rain_mm).reshape(-1, 24).mean(axis=1) >= 0.9
    days = history_of(np.where(observed, so_far_mm[:, -1], np.nan), HOURS[0].date())
    formulas = general_score(days)
    cutoffs = cutoffs_at(BASELINE_BUDGETS, days.score(formulas), days)

    position, day = days.revisions.position.repeat(24), days.revisions.day.repeat(24)
    rain_um, never = np.rint(so_far_mm.ravel() * UM_PER_MM).astype(np.int32), position < 0
    so_far = GaugeHistory.of(Revisions(DAY_S, position, day, rain_um, never), ~never)
    hazard = so_far.score(formulas).reshape(-1, 24).copy()
    hazard[1:, :-1] = np.maximum(hazard[1:, :-1], hazard[:-1, -1:])
    first_met = np.searchsorted(-np.array(cutoffs), -hazard.ravel())
    return np.append(BASELINE_BUDGETS, np.inf)[first_met]


def issued(rain, calibration):
    """Replay a calibration, and give the site's history."""
    return warnd.backtest(rain, rules=calibration)._backtest.sites[0]


def measure(rain_mm, at_s):
    """Give a site's tables: a row for each observed hour, landslide and stand-down."""
    rain = pd.DataFrame({"time": HOURS, "rain_mm": rain_mm})
    calibration = warnd.calibrate(rain)
    days = rain.groupby(HOURS.date)["rain_mm"].sum(min_count=22).rename_axis("date").reset_index()
    ours = issued(rain, calibration)
    by_day = issued(days, calibration)  # the same pack, had the gauge given only daily totals
    baseline = calendar_day_budgets(rain_mm)

    def in_force(instants_s):
        hour = np.searchsorted(STARTS_S + HOUR_S + DELAY_S, instants_s, "right") - 1
        levels = {"ours": ours.steps.at(instants_s), "by_day": by_day.steps.at(instants_s)}
        return pd.DataFrame({"day": instants_s // DAY_S, "baseline": baseline[hour], **levels})

    stand_downs = [
        (level, next_s - end_s <= REVERSED_WITHIN_S)
        for level in ALERT_LEVELS
        for start_s, ends_s, _ in [ours.episodes(level)]
        for end_s, next_s in zip(ends_s, [*start_s[1:], np.inf], strict=True)
    ]
    hours = in_force(STARTS_S[np.isfinite(rain_mm)][2:] + HOUR_S // 2)
    return hours, in_force(at_s), in_force(at_s - NOTICE_S), pd.DataFrame(stand_downs)


def main():
    tables = [measure(*site) for site in sites()]
    hours, slides, early, stand_downs = map(pd.concat, zip(*tables, strict=True))
    baseline = np.sort(hours["baseline"])
    spent = {level: np.sum(hours["ours"] >= level) for level in ALERT_LEVELS}
    print(f"{len(tables)} sites, {len(slides)} landslides on {slides['day'].nunique()} days")

    def baseline_hours(slides, level):
        budget = np.sort(slides["baseline"])[np.sum(slides["ours"] >= level) - 1]
        return np.searchsorted(baseline, budget, "right")

    def gain(slides):
        gains = [baseline_hours(slides, level) / spent[level] for level in ALERT_LEVELS]
        return np.exp(np.log(gains).mean())

    site_years = len(hours) / 24 / 365.25
    for level in ALERT_LEVELS:
        reversed_share = stand_downs[stand_downs[0] == level][1].mean()
        print(f"{level}: {reversed_share:.1%} of stand-downs are reversed within six hours")
        for name in ("ours", "by_day"):
            per_year = np.sum(hours[name] >= level) / site_years
            print(f"  {name}: {per_year:.0f} hours a year catch {np.sum(slides[name] >= level)}")
        needed = baseline_hours(slides, level) / site_years
        print(f"  calendar days need {needed:.0f} hours a year to catch as many as ours")
    for name, table in {"Hourly gain": slides, "With three hours' notice": early}.items():
        redrawn = resamples(lambda rows, table=table: gain(table.iloc[rows]), table["day"], 500, 0)
        print("{}: {:.2f} ({:.2f} to {:.2f})".format(name, *percentiles(gain(table), redrawn, 0.9)))
    print(f"Reversed within six hours: {stand_downs[1].sum()} of {len(stand_downs)} stand-downs")


if __name__ == "__main__":
    main()
