"""Brier scores of ten years of a real ensemble, by the command line; and the cost of 51 members."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from tests.benchmarks.timing import WARND, best_seconds, compare, process_cost
from tests.support.data import reference
from tests.support.forecasts import continued, synthetic_case
from warnd.core.units import HOUR_S
from warnd.engine.outlook import futures_of
from warnd.engine.rules.pack import parse_pack

SETTINGS = """
[maildir]
path = "mail"
[recipients.duty]
email = "duty@example.org"
[gauges.airport]
path = "rain.csv"
[feeds.forecast]
path = "forecast.csv"
[sites.frankfurt]
rain = "airport"
rules = "ten.toml"
notify = "duty"
"""


def score(days, members, folder):
    (folder / "warnd.toml").write_text(SETTINGS)
    (folder / "ten.toml").write_text('[levels]\nwatch = "cr1 >= 10"\n')
    days.rename(columns={"obs": "rain_mm"})[["date", "rain_mm"]].to_csv(
        folder / "rain.csv", index=False
    )
    table = days.melt("date", members, "member", "rain_mm")
    table["issued"] = table["date"] - pd.Timedelta(hours=12)
    table.to_csv(folder / "forecast.csv", index=False)
    config = "--config", folder / "warnd.toml"
    ingest = process_cost([*WARND, "ingest", *config], 1)
    replay = process_cost([*WARND, "replay", *config, "--out", folder / "out"], 1)
    rows = json.loads((folder / "out/results.json").read_text())["rules"][0]["outlooks"]
    [row] = [row for row in rows if (row["level"], row["days_ahead"]) == ("watch", 1)]
    by_hand = (((days[members] >= 10).mean(axis=1) - (days["obs"] >= 10)) ** 2).mean()
    print(f"{len(members)} members: {row}; from the file itself, {by_hand:.4f}")
    print(f"  ingest {ingest.seconds:.1f} s, replay {replay.seconds:.1f} s")


def time_members(step_s):
    pack = parse_pack('[levels]\nwatch = "decay10 + swi + decay3h + cr365 >= 900"', Path("a.toml"))
    now, forecast = synthetic_case(pack, 0, step_s, past_days=370, members=51)
    ours_s = best_seconds(lambda: futures_of(pack, now.record, now.series, forecast))
    apart_s = best_seconds(lambda: [continued(now, forecast, n) for n in range(51)], 1)
    what = f"51 members after a year of {step_s // 60}-minute rain, against 51 evaluations"
    compare(what, ours_s * 1000, apart_s * 1000, "ms")


if __name__ == "__main__":
    days = pd.read_csv(reference("grids/ensemble_frankfurt.csv.gz"), parse_dates=["date"])
    for members in (["HRES"], ["CTR", *(f"P{n}" for n in range(1, 51))]):
        with TemporaryDirectory() as folder:
            score(days, members, Path(folder))
    for step_s in (HOUR_S, HOUR_S // 12):
        time_members(step_s)
