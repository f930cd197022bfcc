"""Leave each real gauge out, and estimate its daily rain from the others. Arguments: regions.

The estimate is the service's own: the checks, the interpolation and the site's days. It is scored
beside the nearest gauge that observed the day, on the days that the left-out gauge observed.
"""

import sys
from collections import Counter

import numpy as np
import pandas as pd

from tests.support.data import reference
from warnd.core.calendar import Calendar
from warnd.core.neighbours import find_neighbours
from warnd.core.readings import ends_s, make_readings
from warnd.core.times import NEVER_S
from warnd.core.units import DAY_S, HOUR_S
from warnd.engine.series.gauge_checks import CHECKING_GAUGES, checked, latest_finding
from warnd.engine.series.gauge_versions import totals_um, versions_of
from warnd.engine.series.nearby import Gauge, interpolate
from warnd.engine.series.record import SeriesNeeds, SiteRecord, SourceRecord, TimeSpan, build_series

SCORED = ("campania", "marche", "rio")
HEAVY_MM = 60
UTC = Calendar("UTC")


def load(region):
    """The gauges' positions, their rain in a column each by the start of its period, the step."""
    folder = f"{'hourly' if region == 'rio' else 'regions'}/{region}"
    places = pd.read_csv(reference(f"{folder}/gauges.csv"), dtype={"id": str}, index_col="id")
    if region == "rio":
        rain = pd.read_csv(reference(f"{folder}/rain_wide.csv.gz"), index_col="time")
        rain.index = pd.to_datetime(rain.index).tz_localize(None) - pd.Timedelta(hours=1)
    else:
        rows = pd.read_csv(reference(f"{folder}/rain.csv.gz"), dtype={"gauge": str})
        rain = rows.set_index([pd.to_datetime(rows.date), "gauge"]).rain_mm.unstack()
    step_s = HOUR_S if region == "rio" else DAY_S
    return places.loc[rain.columns, ["lat", "lon"]].to_numpy(), rain, step_s


def record_of(rain_mm, step_s):
    rain_mm = rain_mm.dropna()
    starts_s = rain_mm.index.to_numpy("datetime64[s]").astype(int)
    readings = make_readings(starts_s, step_s, np.rint(rain_mm * 1_000))
    readings["arrived_s"] = ends_s(readings)
    return SourceRecord(rain_mm.name, readings, ends_s(readings), step_s, 0, DAY_S)


def near(point, points, among, most=8):
    found = find_neighbours(point, points[among], most)
    kept = found.weight[0] > 0
    return np.array(among)[found.gauge[0][kept]], found.weight[0][kept], found.km[0][kept]


def one_year(points, rain, step_s, states):
    """Yield each gauge's true days, their estimates, and those of the nearest gauge."""
    first_day, last_day = rain.index[[0, -1]].to_numpy("datetime64[D]").astype(int).tolist()
    starts_s = UTC.starts_s(first_day, last_day)
    records = [record_of(rain[name], step_s) for name in rain]
    versions = [versions_of(record) for record in records]
    days = starts_s[:-1], starts_s[1:], np.full(len(starts_s) - 1, NEVER_S)
    true_um = np.array([totals_um(own, *days) for own in versions])

    def checkers(gauge, others):
        others = [n for n in others if n != gauge]
        return [versions[n] for n in near(points[gauge], points, others, CHECKING_GAUGES)[0]]

    for out in np.flatnonzero(np.isfinite(true_um).any(axis=1)):
        others = [n for n in range(len(points)) if n != out]
        finding = latest_finding(versions[out], checkers(out, others), starts_s)
        states[finding.fault if finding else "ok"] += 1
        used, *weights = near(points[out], points, others)
        if len(used):
            gauges = [
                Gauge(records[n], checked(versions[n], checkers(n, others), starts_s)) for n in used
            ]
            record = SiteRecord(UTC, interpolate(gauges, *weights, NEVER_S))
            span = TimeSpan(first_day, starts_s[-1], starts_s[-1])
            estimate_um = build_series(record, span, SeriesNeeds()).days["rain_um"][:-1]
            nearest_um = pd.DataFrame(true_um[used]).bfill().iloc[0]
            yield np.column_stack([true_um[out], estimate_um, nearest_um]) / 1_000


def score(region):
    (points, rain, step_s), states = load(region), Counter()
    years = (one_year(points, own, step_s, states) for _, own in rain.groupby(rain.index.year))
    table = np.concatenate([part for year in years for part in year])
    true, *estimates = table[np.isfinite(table).all(axis=1)].T
    errors = np.array(estimates) - true
    mean, rms, heavy = (
        np.abs(errors).mean(axis=1),
        np.sqrt((errors**2).mean(axis=1)),
        true >= HEAVY_MM,
    )
    print(f"{region}: {len(points)} gauges, {len(true):,} days, {heavy.sum():,} of {HEAVY_MM} mm")
    for name, (ours, nearest) in ("mean absolute", mean), ("root mean square", rms):
        print(f"  {name} error {ours:.2f} mm against {nearest:.2f}: {ours / nearest:.3f}")
    for name, mm in zip(("nearby", "nearest"), estimates, strict=True):
        print(
            f"  {name}: missed {np.mean(mm[heavy] < HEAVY_MM):.0%}, "
            f"gave {mm[heavy].sum() / true[heavy].sum():.0%} of their rain, "
            f"and {np.mean(~heavy[mm >= HEAVY_MM]):.0%} of its own such days were false"
        )
    print(f"  states at the end of each gauge's years: {dict(states)}")


if __name__ == "__main__":
    for name in sys.argv[1:] or SCORED:
        score(name)
