"""The table that the study learns from: a row for each day at each site."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from warnd.analysis.placeholders import NEW_YEAR, find_placeholders
from warnd.core.errors import InputError
from warnd.engine.indicators import catalogue
from warnd.engine.revisions import Revisions
from warnd.research.thresholds.gauges import StudyGauge, mean_gauge
from warnd.research.thresholds.landslides import StudyLandslide
from warnd.research.thresholds.options import ThresholdOptions
from warnd.training.splits import (
    Fold,
    first_month_of_water_year,
    group_k_fold,
    leave_one_group_out,
    water_years,
)

WINDOWS = ("cr1", "cr3", "cr5", "cr7", "cr14", "cr21", "cr30")
FEATURES = (*WINDOWS, "imax3", "wet_days7")
WINDOW_DAYS = 30
FEWEST_LANDSLIDE_DAYS = 3
MOST_FOLDS, DEALT_FOLDS = 20, 10


@dataclass(frozen=True)
class Days:
    """The days that are scored, with their landslides and their folds."""

    revisions: Revisions  # every day of every site, scored or not
    scored: np.ndarray  # the entries of the revisions that the other arrays describe
    gauges: Sequence[StudyGauge]
    site: np.ndarray  # a position among the gauges
    landslide: np.ndarray
    group: np.ndarray  # what is held out together
    grouping: str  # "site" or "water year"
    first_month: int
    folds: list[Fold]
    notes: list[str]

    @property
    def dates(self) -> np.ndarray:
        """Each scored day's date."""
        return self.revisions.day[self.scored].astype("datetime64[D]")

    @property
    def period(self) -> tuple[str, str]:
        """The first and last scored dates."""
        return str(self.dates.min()), str(self.dates.max())

    @property
    def validation(self) -> str:
        """How days were held out, in words."""
        groups = len(np.unique(self.group))
        if len(self.folds) == groups:
            return f"each of {groups} {self.grouping}s held out in turn"
        return f"{groups} {self.grouping}s held out in {len(self.folds)} folds"

    def indicator(self, name: str) -> np.ndarray:
        """Compute an indicator on each scored day."""
        return catalogue.compute(name, self.revisions)[self.scored]

    def matrix(self, names: Sequence[str] = FEATURES) -> np.ndarray:
        """Compute a column for each indicator, with a row for each scored day."""
        return np.column_stack([self.indicator(name) for name in names])


def tabulate(
    gauges: Sequence[StudyGauge], landslides: Sequence[StudyLandslide], options: ThresholdOptions
) -> Days:
    """Choose the sites and days to study, mark their landslides, and divide them into folds."""
    sites, notes = _sites(gauges, landslides)
    listed = np.array([slide.day for slide in landslides], "datetime64[D]")
    if NEW_YEAR in find_placeholders(listed[options.admits(listed)]):
        notes.append(
            "Many landslides are dated 1 January, which often stands for an unknown day of the "
            "year. To leave that day out, add --skip-new-year."
        )
    if not any(days for _, days in sites):
        raise _too_few(options, 0, notes)
    revisions = Revisions.joined(
        [Revisions.of(gauge.days.rain_um, gauge.first_day) for gauge, _ in sites]
    )
    table = pd.concat([_rows(index, *site, options) for index, site in enumerate(sites)])
    dates = revisions.day.astype("datetime64[D]")
    first_month = options.water_year_start or first_month_of_water_year(dates, table["rain_um"])
    years = water_years(dates, first_month)
    wanted = _in_period(dates, years, table["landslides"].to_numpy() > 0, options)
    scored = np.flatnonzero(wanted & table["complete"].to_numpy())

    site, counts = table[["site", "landslides"]].to_numpy()[scored].T
    if lost := sum(len(days) for _, days in sites) - counts.sum():
        notes.append(
            "Landslides left out as outside the period, or without rain data for each of the "
            f"{WINDOW_DAYS} days up to them: {lost:,}."
        )
    if np.count_nonzero(counts) < FEWEST_LANDSLIDE_DAYS:
        raise _too_few(options, int(np.count_nonzero(counts)), notes)
    if not catalogue.compute(WINDOWS[-1], revisions)[scored][counts > 0].any():
        cause = f"no rain was recorded in the {WINDOW_DAYS} days up to any of its landslides"
        raise InputError(options.inventory, cause, "Check the dates, and the rain's column.")
    # Sites that lived through the same storm would leak it into each other's training.
    apart = len(np.unique(dates[scored])) > 0.9 * len(scored)
    by_site = len(np.unique(site[counts > 0])) > 1 and (apart or options.as_published)
    group, grouping = (site, "site") if by_site else (years[scored], "water year")
    folds = _folds(group, counts > 0, options)
    gauges = [gauge for gauge, _ in sites]
    return Days(
        revisions, scored, gauges, site, counts > 0, group, grouping, first_month, folds, notes
    )


def _sites(
    gauges: Sequence[StudyGauge], landslides: Sequence[StudyLandslide]
) -> tuple[list[tuple[StudyGauge, list[int]]], list[str]]:
    """Each record to be studied with its landslides' days, and what to say of the choice."""
    near = [slide for slide in landslides if slide.distances_km != {}]
    notes = []
    if far := len(landslides) - len(near):
        notes.append(f"Landslides left out as too far from every gauge (see --radius-km): {far:,}.")
    if any(slide.gauge is None for slide in near):
        if len(gauges) > 1:
            notes.append(
                f"Not every landslide can be tied to a gauge, so the {len(gauges)} gauges are "
                "averaged into one daily record. To study them apart, give the landslides a "
                "site, or give coordinates to the landslides and the gauges."
            )
        return [(mean_gauge(gauges), [slide.day for slide in near])], notes
    days: dict[int, list[int]] = {}
    for slide in near:
        days.setdefault(slide.gauge or 0, []).append(slide.day)
    if idle := len(gauges) - len(days):
        notes.append(f"Rain records left out as having no landslide: {idle:,}.")
    return [(gauges[index], days[index]) for index in sorted(days)], notes


def _rows(
    site: int, gauge: StudyGauge, landslide_days: list[int], options: ThresholdOptions
) -> pd.DataFrame:
    rain_um = pd.Series(gauge.rain_um, gauge.first_day + np.arange(len(gauge.rain_um)))
    # The paper scores a record from its first day, as if the days before it were dry.
    window = rain_um.isna().rolling(WINDOW_DAYS, min_periods=1 if options.as_published else None)
    landslides = pd.Series(landslide_days).value_counts().reindex(rain_um.index, fill_value=0)
    columns = {"rain_um": rain_um, "complete": window.sum() == 0, "landslides": landslides}
    return pd.DataFrame(columns).assign(site=site)


def _in_period(
    dates: np.ndarray, years: np.ndarray, landslide: np.ndarray, options: ThresholdOptions
) -> np.ndarray:
    """By default, the water years from the first landslide's to the last one's."""
    wanted = options.admits(dates)
    if (reported := years[landslide & wanted]).size and not options.as_published:
        wanted &= (years >= reported.min()) | (options.first_day is not None)
        wanted &= (years <= reported.max()) | (options.last_day is not None)
    return wanted


def _folds(group: np.ndarray, landslide: np.ndarray, options: ThresholdOptions) -> list[Fold]:
    folds = leave_one_group_out(group)
    if len(folds) > MOST_FOLDS and not options.as_published:
        dealt = group_k_fold(group, DEALT_FOLDS, options.seed)
        folds = dealt if all(landslide[fold.train].any() for fold in dealt) else folds
    if not all(landslide[fold.train].any() for fold in folds):
        raise InputError(
            options.inventory,
            "all its landslides are in one water year, so none can be held out to test on",
            "Add landslides from another year or another site, or use `warnd calibrate`.",
        )
    if min(np.count_nonzero(~landslide[fold.train]) for fold in folds) < WINDOW_DAYS:
        cause = "too few days without a landslide remain to learn from"
        raise InputError(options.inventory, cause, "Give a longer rain record.")
    return folds


def _too_few(options: ThresholdOptions, count: int, notes: list[str]) -> InputError:
    cause = (
        f"the study needs {FEWEST_LANDSLIDE_DAYS} landslide days with rain data, and has {count}"
    )
    cure = "Check that the dates overlap the rain record. `warnd calibrate` needs no landslides."
    return InputError(options.inventory, cause, " ".join([*notes, cure]))
