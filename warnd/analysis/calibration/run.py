"""A whole calibration, from past rain to a folder of rules and their report."""

import random
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from warnd.analysis.calibration.budget import Budget
from warnd.analysis.calibration.current_rules import CurrentRules
from warnd.analysis.calibration.findings import Calibration, summarise_backtest
from warnd.analysis.calibration.fitting import fit_region
from warnd.analysis.calibration.gauges import (
    HOW_TO_FETCH,
    MOST_HISTORIES,
    group_by_gauge,
    load_history,
)
from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.calibration.landslides import UsableLandslides
from warnd.analysis.calibration.packs import RULES, region_pack, site_pack
from warnd.analysis.calibration.report import build_report
from warnd.analysis.calibration.scored_gauge import Gauge
from warnd.analysis.calibration.susceptibility import site_susceptibility
from warnd.analysis.landslides import Inventory, known_landslides
from warnd.analysis.records import PastRecords, RecordArchive, open_archive
from warnd.analysis.replay.backtest import Backtest, run_backtest
from warnd.analysis.replay.period import Period, choose_period
from warnd.analysis.replay.verification import without_unwatched
from warnd.config.inventory import InventorySource
from warnd.config.loading import LoadedSettings
from warnd.core.errors import InputError
from warnd.core.times import date_of, wall_clock
from warnd.core.workers import Workers, open_workers
from warnd.engine.rules.pack_file import Advice
from warnd.engine.rules.scoring import Levels
from warnd.service.sites.assessment import steps_a_day
from warnd.service.sites.watchlist import Watchlist, in_strips
from warnd.store.database import FILE_NAME

MOST_READINGS_REPLAYED, FEWEST_REPLAYED = 30_000_000, 20
REPLACED = "replaced"  # the folder of packs that the region's has taken over from


class CalibrationRequest(NamedTuple):
    """The options of `warnd calibrate`."""

    out: Path
    landslides: "InventorySource | None" = None
    last_day: int | None = None  # nothing later is learned from
    budget: Budget = Budget()
    scheduler: str | None = None


def calibrate(settings: LoadedSettings, request: CalibrationRequest) -> Calibration:
    """Calibrate on the stored readings, and write the rules and the report."""
    if not (settings.state_dir / FILE_NAME).exists():
        raise InputError(settings.state_dir, "no rain has been stored yet", HOW_TO_FETCH)
    out, inventory, last_day, budget, scheduler = request
    current = CurrentRules.of(settings, out)
    with open_archive(settings) as archive, open_workers(scheduler) as workers:
        calibration = fit_sites(archive, current, inventory, last_day, budget, workers)
    write_calibration(calibration, out)
    return calibration


def write_calibration(calibration: Calibration, out: Path) -> Path:
    """Write the rules, `results.json` and the report, and return the report's path."""
    pack, sites = calibration.pack, calibration.fit.sites
    (out / RULES).mkdir(parents=True, exist_ok=True)
    for path, content in pack.documents.items():
        (out / path).write_bytes(content)
    # A site's own pack comes before the region's, so an earlier calibration's must make way.
    for old in list((out / RULES).glob("*.toml")):
        if old.stem in sites and old.name != pack.path.name:
            (out / REPLACED).mkdir(exist_ok=True)
            old.replace(out / REPLACED / old.name)
    results = calibration.results | {"packs": dict.fromkeys(sites, out / pack.path)}
    return build_report(calibration, out / RULES).write(out, results)


def fit_sites(
    archive: RecordArchive,
    current: CurrentRules,
    inventory: "InventorySource | None",
    last_day: int | None,
    budget: Budget,
    workers: Workers,
) -> Calibration:
    """Fit the sites together, make their pack, and backtest the old and new rules."""
    watchlist, records = current.watchlist, archive.records(current.watchlist)
    period = _period(records, last_day)
    landslides = UsableLandslides.of(known_landslides(inventory, watchlist, archive), period)
    scoring = inventory is not None or len(landslides.dates) > 0
    replayed = _sites_to_replay(records, period)
    is_whole = len(replayed.sites) == len(watchlist.sites)
    before = None
    if current.exist and not current.unloadable:
        before = run_backtest(
            "Current rules", archive.records(replayed), period, True, None, workers
        )

    gauges = []
    for group in group_by_gauge(records):
        site_ids = [site.id for site in group.sites]
        load = partial(load_history, records, group, period, len(landslides.dates) > 0)
        levels = partial(_levels, before, site_ids) if before and is_whole else None
        own = landslides.at_sites(site_ids)
        gauges.append(Gauge(group.name, site_ids, group.rolls, own, load, levels))
    susceptibility, unread = site_susceptibility(watchlist)
    fit = fit_region(gauges, landslides.dates, budget, susceptibility, workers)
    for site in sorted(fit.refusals.keys() & current.unloadable.keys() - current.regional):
        raise fit.refusals[site]  # it would be left with no rules at all

    if len(watchlist.sites) == 1:
        [only] = watchlist.sites.values()
        pack = site_pack(fit, only, current.advice.get(only.id, Advice()))
    else:
        pack = region_pack(fit, current.advice)
    adopting = {n: replace(site, pack=pack) for n, site in replayed.sites.items() if n in fit.sites}
    adopted = archive.records(Watchlist(replayed.settings, replayed.sites | adopting))
    backtest = run_backtest("New rules", adopted, period, True, None, workers)
    sites = [site for site in backtest.sites if site.id in adopting]
    watched = without_unwatched(Inventory(landslides.at_sites(adopting)), sites, period)
    scored = watched.landslides
    after = summarise_backtest(backtest, adopting, scored, with_mail=is_whole)
    return Calibration(
        budget,
        pack,
        fit,
        len(adopting),
        len(scored) if scoring else None,
        after,
        summarise_backtest(before, adopting, scored, with_mail=is_whole) if before else None,
        [f"No levels were fitted to {refusal}" for refusal in dict.fromkeys(fit.refusals.values())]
        + current.warnings(fit.sites.keys())
        + unread
        + ([] if all(gauge.rolls for gauge in gauges) else after.too_late())
        + (landslides.warnings(len(fit.gauges), bool(fit.trials)) if scoring else [])
        + watched.remarks
        + fit.warnings,
    )


def _sites_to_replay(records: PastRecords, period: Period) -> Watchlist:
    """Give every site or, if replaying them all would be slow, a random sample with no zones."""
    settings, every = records.watchlist.settings, list(records.watchlist.sites.values())
    steps = steps_a_day(source.step_s for site in every for source in records.stored_for(site))
    readings = period.day_count * steps * max(len(site.sources) for site in every)
    most = int(np.clip(MOST_READINGS_REPLAYED // readings, FEWEST_REPLAYED, MOST_HISTORIES))
    zones = settings.zones
    if len(every) > most:
        every, zones = random.Random(0).sample(every, most), {}
    sites = {site.id: site for site in sorted(every, key=in_strips)}
    tables = {"sites": {site.id: site.settings for site in sites.values()}, "zones": zones}
    return Watchlist(settings.model_copy(update=tables), sites)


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


def _levels(
    backtest: Backtest, site_ids: list[str], history: GaugeHistory, as_issued: bool
) -> dict[str, Levels]:
    """Give each site's level at each step of its gauge's history."""
    sites = (backtest.sites[backtest.audience.numbers[site]] for site in site_ids)
    if as_issued:
        return {site.id: site.steps.at(history.known_s) for site in sites}
    return {site.id: site.daily["level"] for site in sites}
