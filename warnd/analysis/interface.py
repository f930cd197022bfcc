"""The Python interface to indicators, backtests and calibration: DataFrames in and out.

Each gauge of a table of rain stands for one site. The settings that a file would give such sites
are made in memory, and from there on the code is that of the commands.
"""

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from warnd.analysis.calibration.budget import Budget
from warnd.analysis.calibration.current_rules import CurrentRules
from warnd.analysis.calibration.findings import Calibration
from warnd.analysis.calibration.formulas import pack_asking_for
from warnd.analysis.calibration.gauges import HOW_MUCH_RAIN, HOW_TO_FETCH
from warnd.analysis.calibration.packs import standalone_text
from warnd.analysis.calibration.run import fit_sites, write_calibration
from warnd.analysis.landslides import read_positions
from warnd.analysis.records import RecordArchive, TableRecords, final_steps
from warnd.analysis.replay import files
from warnd.analysis.replay.backtest import SiteRun
from warnd.analysis.replay.period import choose_period, record_for
from warnd.analysis.replay.run import Replay, watchlists_for
from warnd.config.fields import suggest, validate
from warnd.config.gauge_format import GaugeFormat
from warnd.config.inventory import InventoryFile
from warnd.config.loading import LoadedSettings
from warnd.config.places import GaugeSettings
from warnd.core.errors import InputError
from warnd.core.numbers import plain
from warnd.core.readings import usable, usual_length_s
from warnd.core.times import day_number, wall_clock
from warnd.core.units import SHORTEST_DAY_S
from warnd.core.workers import open_workers
from warnd.engine.evaluate import series_needs
from warnd.engine.indicators import catalogue
from warnd.engine.pack_checks import check_pack
from warnd.ingest.gauges.frames import readings_from_frame, timezone_of, warn_of
from warnd.service.sites.watchlist import Watchlist, build_watchlist

_ONLY_SITE = "site"  # the id of the site, where the rain has no `gauge` column
_KEYWORDS = {"--from": "since", "--to": "until"}
_OUTCOME_COLUMNS = ["caught", "alert_days_a_year", "false_alarm_days_a_year"]
_COUNT_COLUMNS = ["timing", "level", "hits", "misses", "false_alarms"]


class BacktestResult:
    """What a set of rules would have done, as `backtest` returns it."""

    def __init__(self, replay: Replay, site_runs: list[SiteRun]) -> None:
        self._replay, self._site_runs = replay, site_runs
        [self._backtest] = replay.backtests
        self._watchlist = self._backtest.records.watchlist

    @cached_property
    def days(self) -> pd.DataFrame:
        """A row for each site and day, with its levels and indicators, as in ``days.csv``."""
        period, names = self._replay.period, files.indicator_names(self._watchlist)
        tables = [_frame(files.days_table(run, period, names)) for run in self._site_runs]
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """A row for each unbroken stretch at watch or above, as in ``episodes.csv``."""
        return _frame(files.episodes_table(self._backtest))

    @cached_property
    def landslides(self) -> pd.DataFrame:
        """A row for each landslide: `date`, `time`, `site`, `level`, `lead_hours` and `left_out`.

        It is ``landslides.csv``. `level` is that which would have been in force at its time or, if
        it has none, the highest of its date. `lead_hours` is how long a watch or above would have
        stood by that time, or by the start of that date; it is NaN for a miss. Both are missing if
        `left_out` gives a reason.
        """
        return _frame(files.landslides_table(self._backtest, self._replay.inventories[0]))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The counts and scores by day, for each `timing` and `level`; empty without landslides.

        `timing` is "issued" for the levels from only the readings that had arrived, "hindsight"
        for those from each day's final rain, and "rule" for the conditions alone, with no level
        held. The "watch" rows count watch or above. `results` has the scores by episode too.
        """
        rows = [
            {"timing": score["timing"], "level": score["level"], **score["by_day"]}
            for score in self._replay.summaries[0].get("scores", ())
        ]
        return pd.DataFrame(rows, columns=None if rows else _COUNT_COLUMNS)

    @cached_property
    def results(self) -> dict[str, Any]:
        """Every figure, as in ``results.json``."""
        return plain(self._replay.results)

    def write(self, folder: str | Path) -> Path:
        """Write the folder of ``warnd replay --days``, and return the path of its report."""
        names = files.indicator_names(self._watchlist)
        with files.days_file(Path(folder), self._replay.period, names) as add_days:
            for run in self._site_runs:
                add_days(run)
        return self._replay.write(Path(folder))


class CalibrationResult:
    """Local levels for each site, as `calibrate` returns them. `backtest` takes it as `rules`."""

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration

    @cached_property
    def cutoffs(self) -> pd.DataFrame:
        """What each of a range of cut-offs would have cost and caught, by site.

        A cut-off is a threshold on the hazard: the one indicator that the fitted pack goes by.
        `level` is missing except at the two that were chosen. `days_a_year` is the budget, over all
        the rain. The rest are of the inventory's years: `landslide_days`, and `caught`,
        `alert_days_a_year` and `false_alarm_days_a_year`. With daily rain, those three are with
        hindsight. Each is given again with `_as_issued`, from only the readings that had arrived.
        """
        return pd.DataFrame(
            {
                "site": site,
                "level": {own.cutoff: str(n) for n, own in fit.levels.items()}.get(cutoff),
                "cutoff": cutoff,
                "days_a_year": outcome.days_a_year.estimate,
                "landslide_days": fit.landslide_days,
                **{name: getattr(outcome, name) for name in _OUTCOME_COLUMNS},
                **{f"{name}_as_issued": getattr(issued, name) for name in _OUTCOME_COLUMNS},
            }
            for _, [site], _, fit, as_issued in self._calibration.fit.gauges
            for (cutoff, outcome), (_, issued) in zip(fit.options, as_issued.options, strict=True)
        )

    @property
    def levels(self) -> pd.DataFrame:
        """The rows of `cutoffs` that were chosen: each site's watch and warning."""
        return self.cutoffs.dropna(subset="level").reset_index(drop=True)

    @property
    def packs(self) -> dict[str, str]:
        """The text of a pack for each site alone. A site with too little rain history has none."""
        pack = self._calibration.pack
        return {site: standalone_text(pack, site) for site in self._calibration.fit.sites}

    @property
    def warnings(self) -> list[str]:
        """What to know before trusting these levels."""
        return list(map(_reworded, self._calibration.warnings))

    @cached_property
    def results(self) -> dict[str, Any]:
        """Every figure, as in ``results.json``, less the paths of the packs."""
        return plain(self._calibration.results)

    def write(self, folder: str | Path) -> Path:
        """Write the folder of ``warnd calibrate``, and return the path of its report."""
        return write_calibration(self._calibration, Path(folder))


def compute_indicators(
    rain: pd.DataFrame, names: str | Sequence[str], **settings: Any
) -> pd.DataFrame:
    """Compute indicators for each day of a rain record, as a rule pack would see them.

    With sub-daily rain the windows roll, and a day shows its highest. A gap counts as dry, as do
    the days before the record begins.

    Parameters
    ----------
    rain
        The columns of a clean gauge file: `date` or `time`, `rain_mm` and, for several gauges,
        `gauge`.
    names
        Indicators of the catalogue, such as ``"cr14"`` or ``"peak6h"``. One that needs what
        `rain` lacks, such as hourly readings or soil moisture, is NaN.
    **settings
        A gauge's keys, such as `timezone` or `read_at`, which say where its days begin.

    Returns
    -------
    pandas.DataFrame
        `gauge` if `rain` has it, `date`, and a column for each name.

    Examples
    --------
    >>> import pandas as pd, warnd
    >>> rain = pd.DataFrame({"date": pd.date_range("2024-03-01", periods=3), "rain_mm": [5, 40, 0]})
    >>> warnd.compute_indicators(rain, ["cr2", "ar1"])
            date   cr2   ar1
    0 2024-03-01   5.0   0.0
    1 2024-03-02  45.0   5.0
    2 2024-03-03  40.0  40.0
    """
    _require_keywords(compute_indicators, settings)
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        _require_indicator(name)
    pack, sites = pack_asking_for(*names), _TableSites.of(rain, None, settings)
    watchlist = build_watchlist(sites.settings, dict.fromkeys(sites.settings.sites, pack))
    records, tables = sites.archive.records(watchlist), []
    period = choose_period(records, None, None, wall_clock())
    for site in watchlist.sites.values():
        record, _ = record_for(records, site, period)
        series = final_steps(record, period.first_day, period.last_day, series_needs(pack))
        columns = {n: series.highest_by_day(catalogue.compute(n, series.raising)) for n in names}
        days = series.first_day + np.arange(len(series.days))
        table = pd.DataFrame({"gauge": site.id, "date": days.astype("M8[D]"), **columns})
        start_s, end_s = records.extent_s(site) or (0, 0)
        first_day, last_day = site.calendar.day_at(start_s), site.calendar.day_at(end_s - 1)
        tables.append(table[(first_day <= days) & (days <= last_day)])
    table = pd.concat(tables, ignore_index=True)
    return table if sites.archive.sites_are_named else table.drop(columns="gauge")


def backtest(
    rain: pd.DataFrame,
    *,
    rules: str | Path | CalibrationResult,
    landslides: pd.DataFrame | str | Path | InventoryFile | None = None,
    positions: pd.DataFrame | str | Path | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> BacktestResult:
    """Show what some rules would have done over a rain record, as ``warnd replay`` does.

    Parameters
    ----------
    rain
        The columns of a clean gauge file: `date` or `time`, `rain_mm` and, for several gauges,
        `gauge`. Each gauge is a site of the same name. Without `gauge`, the site is "site".
    rules
        A shipped pack's name, the path of a pack or of a folder of ``SITE.toml`` packs, or the
        result of `calibrate`.
    landslides
        An inventory to score against: `date` and, optionally, `time`, `site`, `lat` and `lon`.
    positions
        The `gauge`, `lat` and `lon` of each gauge, so that a landslide can go to the nearest.
    since, until
        The first and last dates. By default, those of the record.
    scheduler
        The address of a Dask cluster to work on. The results are the same.
    **settings
        A gauge's keys, such as `timezone`, `read_at` or `delay`.

    Returns
    -------
    BacktestResult
        Its `days`, `episodes`, `landslides` and `scores` are DataFrames.

    Examples
    --------
    >>> import pandas as pd, warnd
    >>> rain = pd.DataFrame({"date": pd.date_range("2024-03-01", periods=30), "rain_mm": 0.0})
    >>> rain.loc[10, "rain_mm"] = 80
    >>> slides = pd.DataFrame({"date": ["2024-03-12"], "time": ["06:00"]})
    >>> result = warnd.backtest(rain, rules="ft185", landslides=slides)
    >>> result.landslides[["level", "lead_hours"]]
         level  lead_hours
    0  warning         6.0
    """
    _require_keywords(backtest, settings)
    with in_python_words():
        sites, site_runs = _TableSites.of(rain, positions, settings), list[SiteRun]()
        name, watchlist = sites.under(rules)
        days = day_range(since, until)
        replay = Replay(sites.archive, watchlist, *days, landslides)
        with open_workers(scheduler) as workers:
            replay.try_rules(name, watchlist, site_runs.append, workers)
    result = BacktestResult(replay, site_runs)
    warn_of(list(replay.inventory.notes))
    if landslides is not None and result.scores.empty:
        warn_of(["landslides: none could be scored. See left_out in the result's landslides."])
    return result


def calibrate(
    rain: pd.DataFrame,
    *,
    landslides: pd.DataFrame | str | Path | InventoryFile | None = None,
    positions: pd.DataFrame | str | Path | None = None,
    rules: str | Path | CalibrationResult | None = None,
    until: str | date | None = None,
    watch_days: float = Budget.watch,
    warning_days: float = Budget.warning,
    scheduler: str | None = None,
    **settings: Any,
) -> CalibrationResult:
    """Fit local levels to a rain record and any landslides, as ``warnd calibrate`` does.

    Parameters
    ----------
    rain, landslides, positions, scheduler, **settings
        As for `backtest`. The rain must cover two years, and 15 or more are better.
    rules
        The rules now in use, if any, to compare with. Their advice is kept.
    until
        Learn from nothing after this date, so that later years can test the result.
    watch_days, warning_days
        The budget: how many days a year may be at watch or above, and at warning.

    Returns
    -------
    CalibrationResult
        Its `levels` and `cutoffs` are DataFrames, and `write` saves the packs and the report.

    Examples
    --------
    >>> import numpy as np, pandas as pd, warnd
    >>> dates = pd.date_range("2000-01-01", "2019-12-31")
    >>> rain_mm = np.random.default_rng(0).gamma(0.3, 20, len(dates)).round(1)
    >>> rain = pd.DataFrame({"date": dates, "rain_mm": rain_mm})
    >>> calibration = warnd.calibrate(rain, until="2014-12-31", watch_days=12)
    >>> calibration.levels[["level", "days_a_year"]].round()
         level  days_a_year
    0  warning          4.0
    1    watch         12.0
    >>> later = warnd.backtest(rain, rules=calibration, since="2015-01-01")
    """
    _require_keywords(calibrate, settings)
    with in_python_words():
        budget, sites = Budget(watch_days, warning_days), _TableSites.of(rain, positions, settings)
        stand_ins = dict.fromkeys(sites.settings.sites, pack_asking_for())
        watchlist = sites.under(rules)[1] if rules else build_watchlist(sites.settings, stand_ins)
        current = CurrentRules(watchlist, {}, set(), exist=bool(rules))
        _, last_day = day_range(None, until)
        with open_workers(scheduler) as workers:
            found = fit_sites(sites.archive, current, landslides, last_day, budget, workers)
    return CalibrationResult(found)


class _TableSites(NamedTuple):
    """A site for each gauge of a table of rain."""

    settings: LoadedSettings
    archive: RecordArchive
    has_daily_gauge: bool

    @classmethod
    def of(
        cls, rain: pd.DataFrame, positions: pd.DataFrame | str | Path | None, keys: dict[str, Any]
    ) -> "_TableSites":
        format_keys = {key: keys[key] for key in keys.keys() & GaugeFormat.model_fields.keys()}
        by_gauge = readings_from_frame(rain, **format_keys)
        if not any(usable(own).any() for own in by_gauge.values()):
            raise InputError("rain", "every value is missing", "Give some amounts in rain_mm.")
        readings = {gauge or _ONLY_SITE: own for gauge, own in by_gauge.items()}
        points = {} if positions is None else read_positions(positions, readings)
        sites = {}
        for gauge, site in zip(by_gauge, readings, strict=True):
            lat, lon = points.get(site, (None, None))
            source = f"gauge/{gauge}" if gauge else "gauge"
            sites[site] = {"rain": [source], "rules": "current", "lat": lat, "lon": lon}
        table = {
            "path": "warnd.toml",  # never read; packs are looked for beside it
            "timezone": keys.get("timezone") or timezone_of(rain),
            "gauges": {"gauge": keys | {"path": "rain"}},
            "sites": sites,
        }
        settings = validate(LoadedSettings, table, "rain")
        archive = RecordArchive(partial(TableRecords, readings), (), "" not in by_gauge)
        longest_s = max(usual_length_s(own) for own in readings.values())
        return cls(settings, archive, longest_s >= SHORTEST_DAY_S)

    def under(self, rules: str | Path | CalibrationResult) -> tuple[str, Watchlist]:
        """Give the sites some rules. Return the rules' name for reports, and the sites."""
        if not isinstance(rules, str | PathLike | CalibrationResult):
            cure = "Give one pack's name or path, or the result of warnd.calibrate."
            raise InputError("rules", f"a {type(rules).__name__} is not a rule pack", cure)
        if not isinstance(rules, CalibrationResult):
            [(name, watchlist)] = watchlists_for(self.settings, [str(rules)]).items()
            warn_of(self._cautions(watchlist))
            return name, watchlist
        packs = dict.fromkeys(rules._calibration.fit.sites, rules._calibration.pack)
        for site in sorted(self.settings.sites.keys() - packs.keys()):
            cure = f"Give only the rain of those that it has: {', '.join(packs)}."
            raise InputError("rules", f'the calibration has no levels for "{site}"', cure)
        return "calibrated", build_watchlist(self.settings, packs)

    def _cautions(self, watchlist: Watchlist) -> Iterator[str]:
        """Say why a pack cannot be tried fairly on this rain, or could not go into service."""
        for pack in watchlist.packs:
            lacking = {"soil moisture", "susceptibility"}
            lacking |= {"sub-daily rain"} if self.has_daily_gauge else set()
            for needs in sorted(lacking & pack.needs):
                yield (
                    f"rules: {pack.name} needs {needs}, which is not there. The terms that use it "
                    "cannot be met, so the levels may be too low."
                )
            try:
                check_pack(pack)
            except InputError as error:
                yield f"rules: the service would refuse this pack. {error}"


def _frame(columns: files.Columns) -> pd.DataFrame:
    """Make a DataFrame of one of replay's tables, whose instants are in UTC."""
    instants = [name for name, column in columns.items() if column.dtype == "M8[s]"]
    return pd.DataFrame(columns | {n: pd.to_datetime(columns[n], utc=True) for n in instants})


def _require_keywords(function: Callable[..., object], settings: dict[str, Any]) -> None:
    """Refuse a keyword that is neither the function's own nor a gauge's setting."""
    own = [name for name in inspect.signature(function).parameters if name != "settings"]
    for key in sorted(settings.keys() - GaugeSettings.model_fields.keys()):
        hint = suggest(key, [*own, *GaugeSettings.model_fields])
        cure = f"It takes {', '.join(own)} and a gauge's settings.{hint}"
        raise InputError(function.__name__, f'unknown keyword "{key}"', cure)


def _require_indicator(name: str) -> None:
    if not isinstance(name, str):
        raise InputError("names", f"{name!r} is not a name", 'Give names such as "cr14".')
    try:
        found = catalogue.find(name)
    except ValueError as error:
        raise InputError("names", str(error), "Choose a number in that range.") from None
    if found is None:
        hint = suggest(name, catalogue.FAMILIES).strip()
        cure = hint or f"Choose from {', '.join(catalogue.FAMILIES)}, with a number for N."
        raise InputError("names", f'there is no indicator "{name}"', cure)


def day_range(since: str | date | None, until: str | date | None) -> tuple[int | None, int | None]:
    """Number a first and a last date as days since 1970, and refuse any that make no period."""

    def number(keyword: str, day: str | date | None) -> int | None:
        try:
            return None if day is None else day_number(date.fromisoformat(str(day)[:10]))
        except ValueError:
            raise InputError(
                keyword, f"{day!r} is not a date", 'Write it as "2024-01-31".'
            ) from None

    first_day, last_day = number("since", since), number("until", until)
    if first_day is not None and last_day is not None and last_day < first_day:
        raise InputError("until", "it is before since", "Swap them.")
    return first_day, last_day


@contextmanager
def in_python_words() -> Iterator[None]:
    """Reword an `InputError`, so that it names keywords and not the command's options."""
    try:
        yield
    except InputError as error:
        raise InputError(*map(_reworded, (error.where, error.cause, error.cure))) from None


def _reworded(text: str) -> str:
    def keyword(option: re.Match[str]) -> str:
        return _KEYWORDS.get(option[0], option[1].replace("-", "_"))

    text = text.replace(HOW_TO_FETCH, f"{HOW_MUCH_RAIN} Give a longer record.")
    text = re.sub('[`"]warnd read[`"]', "warnd.read_gauge", text)
    text = text.replace("Choose other dates, or ingest more.", "Choose other dates.")
    text = re.sub("^Gauge gauge: ", "", text)  # the only gauge has no name of its own
    return re.sub(r"(?<!\S)--([a-z][a-z-]*)", keyword, text)
