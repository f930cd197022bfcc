"""Forecast rain from tables that a national service drops in a folder."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from warnd.config.feeds import Forecast
from warnd.core.errors import InputError
from warnd.core.forecasts import OLDEST_FORECAST_S
from warnd.core.readings import ends_s, usable
from warnd.core.text import first_few, first_sentences, folded
from warnd.core.times import span, wall_clock
from warnd.ingest.feeds.cells import table_forecast_source
from warnd.ingest.feeds.contract import Batch, Problem, PullContext
from warnd.ingest.feeds.ensemble_table import ISSUED, MEMBER, EnsembleTable
from warnd.ingest.feeds.folders import matching_files
from warnd.ingest.feeds.new_files import FeedFolder, probe_folder, pull_folder
from warnd.ingest.gauges.reader import parse_gauge
from warnd.ingest.tables.table import read_table

_MOST_NOTES = 3
_MOST_NAMED = 10


class ForecastTableFeed:
    """The feed of forecasts that arrive as tables, laid out as a gauge's are."""

    name = "forecast"

    def __init__(self, settings: Forecast, site_zones: Mapping[str, str]) -> None:
        """`site_zones` gives each site's time zone, in which its dates are read."""
        self.settings, self.every_s, self._site_zones = settings, settings.every, site_zones
        self._remarks: list[Problem] | None = None  # on the rows of the last file read
        self._folder = FeedFolder(settings.path)

    def pull(self, context: PullContext) -> Iterator[Batch | Problem]:
        """Read each new forecast, and report if none has come lately.

        There is no history to fetch: a forecast counts from its arrival, unless it is dated.
        """
        if context.period_s is None:
            reading = self.settings.model_dump_json() + repr(sorted(self._site_zones.items()))
            yield from pull_folder(
                self._folder, context, str(zlib.crc32(reading.encode())), self._read
            )
            if self._remarks is None:  # they stand through a restart
                self.review_newest()
            yield from self._remarks or ()
            written_s = [file.st_mtime for file in islice(reversed(self._folder.files.values()), 1)]
            if written_s and context.now_s - max(written_s) > OLDEST_FORECAST_S:
                text = f"no forecast has come for {span(context.now_s - max(written_s))}."
                yield Problem(str(self.settings.path), text, serious=False)

    def probe(self, now_s: int) -> list[str | Problem]:
        """Read every forecast in the folder, and say how that went."""
        return probe_folder(self.settings.path, self, now_s)

    def review_newest(self) -> list[Problem]:
        """List what is wrong with the newest forecast, or with the folder."""
        faults: list[InputError] = []
        self._remarks = []
        for name in list(matching_files(self.settings.path, faults.append))[-1:]:
            try:
                self._read(Path(name), wall_clock())
            except Exception as error:
                return [*map(Problem.of, faults), Problem.of_crash(name, error)]
        return [*map(Problem.of, faults), *self._remarks]

    def _read(self, path: Path, now_s: int) -> Batch:
        self._remarks = []
        table = read_table(path, encoding=self.settings.encoding, sheet=self.settings.sheet)
        site_column = self.settings.gauge_column or table.find("site", "site_id")
        settings = self.settings.model_copy(update={"gauge_column": site_column})
        if len(table) and (MEMBER in table or ISSUED in table):
            return self._read_ensemble(path, EnsembleTable(table, settings, now_s))

        content = path.read_bytes()
        by_zone = {
            zone: parse_gauge(content, str(path), settings, zone)
            for zone in set(self._site_zones.values())
        }
        self._remark(path, [note for read in by_zone.values() for note in read.notes])
        names = [name for read in by_zone.values() for name in read.readings]
        found = {
            table_forecast_source(site): readings[usable(readings)]
            for site, name in self._match_sites(path, names).items()
            if (readings := by_zone[self._site_zones[site]].readings.get(name)) is not None
        }
        if not any(map(len, found.values())):
            raise InputError(path, "it holds no amount of rain", "Ask for the forecast again.")
        ahead = {source: own[ends_s(own) > now_s] for source, own in found.items()}
        return Batch(path.name, {source: own for source, own in ahead.items() if len(own)})

    def _read_ensemble(self, path: Path, table: EnsembleTable) -> Batch:
        issues = cache(table.issues)  # a table without sites is the same for them all
        found = {
            table_forecast_source(site): issues(name, self._site_zones[site])
            for site, name in self._match_sites(path, table.rows).items()
        }
        self._remark(path, table.notes.texts())
        if all(np.isnan(rows.rain_um).all() for rows in table.rows.values()):
            raise InputError(path, "it holds no amount of rain", "Ask for the forecast again.")
        return Batch(path.name, forecasts=found)

    def _remark(self, path: Path, notes: list[str]) -> None:
        if notes:
            text = " ".join(first_sentences(list(dict.fromkeys(notes)), _MOST_NOTES))
            self._add_remark(Problem(str(path), text.replace(f"{path}, ", ""), serious=False))

    def _add_remark(self, remark: Problem) -> None:
        self._remarks = [*(self._remarks or ()), remark]

    def _match_sites(self, path: Path, in_table: Iterable[str]) -> dict[str, str]:
        """Find each site's name among those in a table. The name "" stands for every site."""
        names = {folded(name): name for name in in_table}
        if "" in names:
            return dict.fromkeys(self._site_zones, "")
        found = {site: names[folded(site)] for site in self._site_zones if folded(site) in names}
        sites = set(map(folded, self._site_zones))
        unknown = [name for key, name in names.items() if key not in sites]
        lacking = [site for site in self._site_zones if site not in found]
        cause = f"it has rows for {first_few(unknown, _MOST_NAMED)}, which no site has as its id"
        cause += f", and none for {first_few(lacking, _MOST_NAMED)}" if lacking else ""
        cure = "Give each site the same id in the table as in the settings."
        if not found:
            raise InputError(path, cause if unknown else "it names none of the sites", cure)
        if unknown:
            # A national table may rightly hold more places than are watched.
            self._add_remark(Problem(f"{path}, sites", f"{cause}. {cure}", bool(lacking)))
        return found
