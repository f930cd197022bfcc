"""Replay's tables, and the CSV files that hold them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from warnd.analysis.landslides import NO_DAY, Inventory
from warnd.analysis.replay.backtest import Backtest, SiteRun
from warnd.analysis.replay.mail import Mail
from warnd.analysis.replay.period import Period
from warnd.analysis.replay.verification import ScoredDays, is_regional, lead_time, levels_met
from warnd.core.csv_output import write_columns, write_csv
from warnd.core.errors import InputError
from warnd.core.levels import ALERT_LEVELS, DataState, Level, Named
from warnd.core.messages import Kind
from warnd.core.times import date_of, local
from warnd.core.units import HOUR_S
from warnd.service.sites.watchlist import Watchlist

Columns = dict[str, NDArray]  # not a DataFrame, as importing pandas would slow every replay

_LANDSLIDE_COLUMNS = {
    "date": "M8[D]",
    "time": "O",
    "site": "O",
    "level": "O",
    "lead_hours": "f8",
    "left_out": "O",
}
_DAY_COLUMNS = ["hit_days", "missed_days", "false_alarm_days", "calm_days"]
_STATES: dict[str, type[Named]] = {
    "rule_level": Level,
    "level": Level,
    "level_issued": Level,
    "data": DataState,
}


def days_table(run: SiteRun, period: Period, indicators: Sequence[str]) -> Columns:
    """Tabulate one site's levels, data state and indicators, with a row for each day."""
    daily = run.history.daily
    states = {column: _names(daily[column], kind) for column, kind in _STATES.items()}
    known = daily["level"] != Level.UNKNOWN
    values = {
        name: np.where(known, run.indicators.get(name, np.nan), np.nan) for name in indicators
    }
    site = np.full(period.day_count, run.history.id, object)
    return {"site": site, "date": period.dates, **states, **values}


def episodes_table(backtest: Backtest) -> Columns:
    """Tabulate every place's unbroken stretches at watch or above."""
    place_numbers, (start_s, end_s, highest) = backtest.episodes()
    return {
        "place": np.array([place.id for place in backtest.places], object)[place_numbers],
        "start": start_s.astype("M8[s]"),
        "end": end_s.astype("M8[s]"),
        "hours": np.round((end_s - start_s) / HOUR_S, 1),
        "highest": _names(highest, Level),
        "kind": np.array(["zone", "site"], object).take(place_numbers < len(backtest.sites)),
    }


def landslides_table(backtest: Backtest, inventory: Inventory) -> Columns:
    """Tabulate every landslide with the level that it met, or why it is left out."""
    sites, period, rows = backtest.sites, backtest.period, []
    timezone = backtest.records.watchlist.settings.timezone
    met = iter(levels_met(sites, inventory.landslides, "issued", period))
    for slide in inventory.rows:
        level, lead_h = None, np.nan
        if not slide.left_out:
            _, number, in_force = next(met)
            level = str(Level(in_force))
            if in_force >= Level.WATCH:
                lead_h = lead_time(sites[number], slide, Level.WATCH, "issued", period).least_h
        time = None if slide.at_s is None else local(slide.at_s, timezone).time()
        date = None if slide.date == NO_DAY else date_of(slide.date)
        rows.append((date, time, slide.site, level, lead_h, slide.left_out or None))
    table = np.array(rows, list(_LANDSLIDE_COLUMNS.items()))
    return {name: table[name] for name in _LANDSLIDE_COLUMNS}


def totals_table(backtest: Backtest, inventory: Inventory) -> Columns:
    """Tabulate each site's part in the headline figures, with a row for each level.

    If no landslide has a place, the days of all the sites together are in rows with no site.
    """
    sites, period, landslides = backtest.sites, backtest.period, inventory.landslides
    rows: dict[tuple[str | None, Level], dict[str, float]] = {
        (site.id, level): {
            "hours_scored": site.seconds_known / HOUR_S,
            "hours": site.seconds_at(level) / HOUR_S,
            "episodes": site.episode_count(level),
        }
        for site in sites
        for level in ALERT_LEVELS
    }
    if landslides:
        met = levels_met(sites, landslides, "issued", period)
        days = ScoredDays.of(sites, met, "issued", period)
        ids = [None] if is_regional(landslides) and len(sites) > 1 else [s.id for s in sites]
        for (row, site), level in product(enumerate(ids), ALERT_LEVELS):
            counts = zip(_DAY_COLUMNS, days.counts(level, row), strict=True)
            rows.setdefault((site, level), {}).update(counts)
    names = dict.fromkeys(name for own in rows.values() for name in own)
    return {
        "site": np.array([site for site, _ in rows], object),
        "level": np.array([str(level) for _, level in rows], object),
        **{name: np.array([own.get(name, np.nan) for own in rows.values()]) for name in names},
    }


def indicator_names(watchlist: Watchlist) -> list[str]:
    """List the indicators that `days.csv` has a column for."""
    return list(dict.fromkeys(name for pack in watchlist.packs for name in pack.names))


@contextmanager
def days_file(
    folder: Path, period: Period, names: Sequence[str]
) -> Iterator[Callable[[SiteRun], None]]:
    """Open `days.csv`, and give a function that adds one site's days: it may have millions."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "days.csv").open("w", encoding="utf-8") as stream:
        write_csv(stream, ["site", "date", *_STATES, *names], [])
        yield lambda run: write_columns(stream, days_table(run, period, names), header=False)


def refuse_to_overwrite_inventory(folder: Path) -> None:
    """Refuse a folder with a `landslides.csv` that is not a replay's."""
    path, header = folder / "landslides.csv", ",".join(_LANDSLIDE_COLUMNS).encode()
    if path.is_file() and path.read_bytes().splitlines()[:1] != [header]:
        cause = "replay writes a file of this name, and this one is not a replay's"
        raise InputError(path, cause, "Write the replay to another folder.")


def write_tables(
    folder: Path, backtest: Backtest, inventory: Inventory, all_mail: Iterable[Mail]
) -> None:
    """Write the episodes, the landslides, each site's totals and the messages."""
    refuse_to_overwrite_inventory(folder)
    tables = {
        "episodes": episodes_table(backtest),
        "landslides": landslides_table(backtest, inventory),
        "totals": totals_table(backtest, inventory),
    }
    for name, table in tables.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8") as stream:
            write_columns(stream, table)
    with (folder / "messages.csv").open("w", encoding="utf-8") as stream:
        _write_messages(stream, all_mail)


def _write_messages(stream: TextIO, all_mail: Iterable[Mail]) -> None:
    write_csv(stream, ["time", "recipient", "kind", "level", "places"], [])
    for name, plan, *_ in all_mail:
        columns = {
            "time": plan["at_s"].astype("M8[s]"),
            "recipient": np.full(len(plan), name, object),
            "kind": _names(plan["kind"], Kind),
            "level": _names(plan["level"], Level),
            "places": plan["places"],
        }
        write_columns(stream, columns, header=False)


def _names(states: NDArray, kind: type[Named]) -> NDArray[np.object_]:
    return np.array([str(state) for state in kind], object)[states - min(kind)]
