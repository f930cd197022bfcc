"""Synthetic rain, and synthetic landslides that follow a known law."""

from datetime import date

import numpy as np

from warnd.analysis.calibration.alert_days import RankedDays
from warnd.analysis.calibration.budget import Budget, cutoffs_for
from warnd.analysis.calibration.fitting import fit_region
from warnd.analysis.calibration.formulas import as_formulas
from warnd.analysis.calibration.gauges import group_by_gauge, load_history
from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.calibration.scored_gauge import Gauge
from warnd.analysis.replay.period import choose_period
from warnd.core.times import day_number, wall_clock
from warnd.engine.revisions import Revisions
from warnd.ingest.settings import load_settings
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.watchlist import build_watchlist
from warnd.store.database import Store

FIRST = date(1990, 1, 1)


def synthetic_rain_mm(years, seed=0, wet_share=0.4, mean_mm=12, swing=0.6):
    """Daily rain from `FIRST` on, wettest in January."""
    random = np.random.default_rng(seed)
    days = np.arange(round(years * 365.25))
    wet = random.random(len(days)) < wet_share * (1 + swing * np.cos(2 * np.pi * days / 365.25))
    return np.round(wet * random.gamma(0.7, mean_mm / 0.7, len(days)), 1)


def in_hours(daily_mm):
    """Let each day's rain fall in 1, 6 or 24 hours, from any hour of the day."""
    random = np.random.default_rng(0)
    length = random.choice([1, 6, 24], (len(daily_mm), 1))
    since = (np.arange(24) - random.integers(0, 24, length.shape)) % 24
    return ((since < length) * daily_mm[:, None] / length).round(2).ravel()


def history_of(rain_mm, first=FIRST, **given):
    """NaN is a day that was not observed."""
    revisions = Revisions.of(np.rint(np.nan_to_num(rain_mm) * 1000), day_number(first), given)
    return GaugeHistory.of(revisions, ~np.isnan(rain_mm))


def landslides_after(cause, count, seed=0):
    """`count` landslide days, drawn mostly from the days on which `cause` is highest."""
    chance = np.maximum(np.nan_to_num(cause), 0) ** 6
    days = np.random.default_rng(seed).choice(len(cause), count, False, chance / chance.sum())
    return np.isin(np.arange(len(cause)), days)


def cutoffs_at(days_a_year, hazard, history):
    """The cut-offs of one site's hazard that are in force on so many days a year."""
    return cutoffs_for(days_a_year, [RankedDays.of(history, hazard, history.usable)], [np.ones(1)])


def fit_one(history, landslides=()):
    """The calibration of one site, and the formulas of its hazard."""
    dates = np.array([slide.day for slide in landslides], "datetime64[D]")
    gauge = Gauge("gauge", ["site"], history.rolls, landslides, lambda: history)
    fit = fit_region([gauge], dates, Budget(), {})
    return fit, as_formulas(fit.safest_climate) | fit.formulas


ONE_SITE = """
[gauges.main]
path = "rain.csv"

[sites.slope]
rain = ["main"]
rules = "ft185"
notify = ["duty"]
"""


def write_settings(folder, places=ONE_SITE):
    config = folder / "warnd.toml"
    mail = '[maildir]\npath = "mail"\n[recipients.duty]\nemail = ["duty@example.org"]\n'
    config.write_text(mail + places)
    return config


def stored_history(config):
    """That of the first gauge, as `warnd calibrate` loads it."""
    watchlist = build_watchlist(load_settings(config))
    with Store(watchlist.settings.state_dir, read_only=True) as store:
        records = SiteRecords(store, watchlist)
        period = choose_period(records, None, None, wall_clock())
        return load_history(records, group_by_gauge(records)[0], period, with_soil=True)
