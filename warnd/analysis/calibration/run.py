"""A whole calibration, from past rain to a folder of packs and their report."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from warnd.analysis.calibration.budget import Budget
from warnd.analysis.calibration.findings import Calibration, GaugeResult, summarise_backtest
from warnd.analysis.calibration.fitting import fit_gauge
from warnd.analysis.calibration.gauges import (
    HOW_TO_FETCH,
    GaugeGroup,
    group_by_gauge,
    load_history,
    require_enough,
)
from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.calibration.landslides import UsableLandslides
from warnd.analysis.calibration.packs import CurrentRules, pack_path, site_pack
from warnd.analysis.calibration.report import build_report
from warnd.analysis.landslides import InventorySource, known_landslides
from warnd.analysis.records import PastRecords, RecordArchive, open_archive
from warnd.analysis.replay.backtest import Backtest, run_backtest
from warnd.analysis.replay.period import Period, choose_period
from warnd.config.loading import LoadedSettings
from warnd.core.errors import InputError
from warnd.core.progress import tracked
from warnd.core.times import date_of, wall_clock
from warnd.engine.rules.scoring import Levels
from warnd.service.sites.watchlist import build_watchlist
from warnd.store.database import FILE_NAME


class CalibrationRequest(NamedTuple):
    """The options of `warnd calibrate`."""

    out: Path
    landslides: Path | None = None
    last_day: int | None = None  # nothing later is learned from
    budget: Budget = Budget()


def calibrate(settings: LoadedSettings, request: CalibrationRequest) -> Calibration:
    """Calibrate on the stored readings, and write the packs and the report."""
    if not (settings.state_dir / FILE_NAME).exists():
        raise InputError(settings.state_dir, "no rain has been stored yet", HOW_TO_FETCH)
    out, inventory, last_day, budget = request
    current = CurrentRules.of(settings, out)
    with open_archive(settings) as archive:
        calibration = fit_sites(archive, current, inventory, last_day, budget)
    write_calibration(calibration, out)
    return calibration


def write_calibration(calibration: Calibration, out: Path) -> Path:
    """Write `rules/<site>.toml`, `results.json` and the report, and return the report's path."""
    (out / "rules").mkdir(parents=True, exist_ok=True)
    paths = {site: pack_path(out, site) for site in calibration.packs}
    for site, pack in calibration.packs.items():
        paths[site].write_text(pack.text, encoding="utf-8")
    return build_report(calibration, paths).write(out, vars(calibration) | {"packs": paths})


def fit_sites(
    archive: RecordArchive,
    current: CurrentRules,
    inventory: "InventorySource | None",
    last_day: int | None,
    budget: Budget,
) -> Calibration:
    """Fit each gauge, make a pack for each of its sites, and backtest the old and new rules."""
    watchlist, records = current.watchlist, archive.records(current.watchlist)
    period = _period(records, last_day)
    known = known_landslides(inventory, watchlist, archive)
    landslides = UsableLandslides.of(known, period)
    scoring = inventory is not None or len(landslides.dates) > 0
    comparable = current.exist and not current.unloadable
    before = run_backtest("Current rules", records, period, True) if comparable else None

    results, refusals = [], []
    gauges = group_by_gauge(records)
    for gauge in tracked(gauges, "Calibrating", len(gauges)):
        site_ids = [site.id for site in gauge.sites]
        own = landslides.at_sites(site_ids)
        history = load_history(records, gauge, period, with_soil=len(own) > 0)
        try:
            require_enough(history, gauge)
        except InputError as refusal:
            if current.unloadable.keys() & site_ids:
                raise  # those sites would be left with no rules at all
            refusals.append(refusal)
            continue
        fit = fit_gauge(history, own, landslides.dates, budget, _levels(before, gauge, history))
        results.append(GaugeResult(gauge.name, site_ids, fit))
    if not results:
        raise refusals[0]

    packs = {
        site: site_pack(watchlist.sites[site], name, fit)
        for name, sites, fit in results
        for site in sites
    }
    kept = {site.id: site.pack for site in watchlist.sites.values()}
    calibrated = archive.records(build_watchlist(watchlist.settings, kept | packs))
    scored = landslides.at_sites(packs)
    after = summarise_backtest(run_backtest("New rules", calibrated, period, True), packs, scored)
    return Calibration(
        budget,
        packs,
        results,
        len(scored) if scoring else None,
        after,
        summarise_backtest(before, packs, scored) if before else None,
        [f"No pack was written from {refusal}" for refusal in refusals]
        + current.warnings(packs.keys())
        + ([] if all(gauge.fit.rolls for gauge in results) else after.too_late())
        + (landslides.warnings(results) if scoring else [])
        + [f"Gauge {name}: {warning}" for name, _, fit in results for warning in fit.warnings],
    )


def _period(records: PastRecords, last_day: int | None) -> Period:
    if not any(map(records.extent_s, records.watchlist.sites.values())):
        database = records.watchlist.settings.state_dir / FILE_NAME
        raise InputError(database, "no site has any rain history", HOW_TO_FETCH)
    whole = choose_period(records, None, None, wall_clock())
    if last_day is not None and last_day < whole.first_day:
        cause = f"the rain history only begins on {date_of(whole.first_day)}"
        raise InputError("--until", cause, HOW_TO_FETCH)
    last_day = whole.last_day if last_day is None else min(last_day, whole.last_day)
    return choose_period(records, None, last_day, whole.now_s)


def _levels(backtest: Backtest | None, gauge: GaugeGroup, history: GaugeHistory) -> Levels | None:
    """The highest level among a gauge's sites at each step of its history."""
    if backtest is None:
        return None
    sites = [backtest.sites[backtest.audience.numbers[site.id]] for site in gauge.sites]
    if history.rolls:
        return np.max([site.steps.at(history.known_s) for site in sites], axis=0)
    return np.max([site.daily["level"] for site in sites], axis=0)
