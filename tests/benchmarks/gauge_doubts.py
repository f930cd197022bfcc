"""How often the gauge reader doubts real amounts of rain, and totals that are made from them.

Run it as `python -m tests.benchmarks.gauge_doubts [SEED]`. It needs the reference data.
"""

import sys
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from tests.support.data import ROOT
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S, UM_PER_MM
from warnd.ingest.gauges.doubts import about_amounts
from warnd.ingest.gauges.rows import Rows
from warnd.ingest.gauges.steps import Step

PIECE_ROWS = (6, 12, 24, 48, 168, 720)
PIECES = {"15-minute": 500, "hourly": 20, "daily": 5}  # of each length, from each gauge


def records() -> Iterator[tuple[str, pd.Series, int]]:
    """Each real gauge's rain in millimetres, with the kind of record and its step."""
    rio = pd.read_csv(ROOT / "gauge-files/alertario_15min.csv")
    rio.index = pd.to_datetime(rio["Dia"] + " " + rio["Hora"], dayfirst=True)
    rain = pd.to_numeric(rio["15 min"], errors="coerce")
    yield "15-minute", rain[~rain.index.duplicated()].sort_index(), 15 * MINUTE_S
    for path in sorted(ROOT.glob("hourly/*/rain_wide.csv.gz")):
        wide = pd.read_csv(path, index_col=0, parse_dates=True)
        yield from (("hourly", wide[name], HOUR_S) for name in wide)
    for path in sorted([*ROOT.glob("rain/*/rain.csv*"), *ROOT.glob("regions/*/rain.csv*")]):
        table = pd.read_csv(path, index_col=1, parse_dates=True)
        kind, step_s = ("daily", DAY_S) if table.index.name == "date" else ("hourly", HOUR_S)
        yield from ((kind, rows["rain_mm"], step_s) for _, rows in table.groupby("gauge"))


def is_doubted(rain_mm: pd.Series, step_s: int) -> bool:
    """Try the checks on values under a name that gives nothing away."""
    at_s = rain_mm.index.as_unit("s").asi8
    rain_um = np.rint(rain_mm.to_numpy() * UM_PER_MM)
    rows = Rows(np.arange(at_s.size), at_s, 0 * at_s, rain_um, None, step_s < DAY_S)
    return about_amounts(rows, Step(step_s, True), "rain_mm", "") is not None


def main(seed: int) -> None:
    """Print how many whole records, and pieces that end in rain, are doubted."""
    random, tried, doubted = np.random.default_rng(seed), Counter(), Counter()

    def judge(label: str, rain_mm: pd.Series, step_s: int) -> None:
        tried[label] += 1
        doubted[label] += is_doubted(rain_mm, step_s)

    for kind, record, step_s in records():
        record = record.dropna()
        if not (wet := np.flatnonzero(record > 0)).size:
            continue
        judge(f"{kind} amounts, whole", record, step_s)
        for size in PIECE_ROWS:
            for last in random.choice(wet, PIECES[kind]):
                piece = record.iloc[max(last + 1 - size, 0) : last + 1]
                judge(f"{kind} amounts, pieces", piece, step_s)
                if kind == "hourly" and size >= 168 and piece.sum() >= 10:
                    daily = piece.groupby(piece.index.floor("D")).cumsum()
                    judge(f"totals since midnight, {size} hours", daily, step_s)
                    judge(f"sums of 24 hours, {size} hours", piece.rolling("24h").sum(), step_s)
    for label in sorted(tried):
        print(f"{label}: {doubted[label]:,} of {tried[label]:,} doubted")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
