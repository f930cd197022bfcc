"""What the satellite feeds share: pulling from the service or a folder, and trying them out."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from warnd.config.feeds import EarthdataSettings, Network
from warnd.core.errors import InputError
from warnd.core.readings import ends_s
from warnd.core.text import first_few
from warnd.core.times import utc_text
from warnd.ingest.feeds.cells import Place, ProductGrid, cell_source
from warnd.ingest.feeds.contract import Batch, Problem, PullContext
from warnd.ingest.feeds.earthdata.archive import Archive
from warnd.ingest.feeds.earthdata.cmr import GranuleCatalogue
from warnd.ingest.feeds.earthdata.hdf import read_granule
from warnd.ingest.feeds.earthdata.login import Login, LoginError
from warnd.ingest.feeds.earthdata.products import Extract, Reader
from warnd.ingest.feeds.earthdata.pull import Chain, Pull, absence
from warnd.ingest.feeds.http import Client
from warnd.ingest.feeds.ledger import open_ledger
from warnd.ingest.feeds.new_files import FeedFolder, probe_folder, pull_folder

Settings = TypeVar("Settings", bound=EarthdataSettings)


class GranuleFeed(ABC, Generic[Settings]):
    """A feed of NASA granules. A subclass gives its grid, its reader and its collections."""

    name: str
    grid: ProductGrid
    read: Reader

    def __init__(
        self, settings: Settings, network: Network, places: Mapping[str, Place], cache: Path
    ) -> None:
        self.settings, self.cache = settings, cache
        self.every_s = settings.every
        self._site_cells = {site: self.grid.cell(*place) for site, place in places.items()}
        on_grid = range(self.grid.shape[0])
        self.cells = sorted({cell for cell in self._site_cells.values() if cell[0] in on_grid})
        self._client = Client(network)
        self._folder = FeedFolder(settings.path) if settings.path else None
        self._catalogue = GranuleCatalogue(settings, self._client)

    @property
    @abstractmethod
    def chains(self) -> Sequence[Chain]:
        """The collections to fetch."""

    def pull(self, context: PullContext) -> Iterator[Batch | Problem]:
        """Read new granules from the folder if a `path` is set, and otherwise from NASA."""
        if self.cells and self._folder:
            digest = str(zlib.crc32(repr(self.cells).encode()))
            yield from pull_folder(self._folder, context, digest, self._read_local, by_name=True)
        elif self.cells:
            try:
                yield from self._pull_service(context)
            except InputError as error:
                yield Problem.of(error)

    def probe(self, now_s: int) -> list[str | Problem]:
        """Fetch the newest granule of each collection, and say what works and what does not."""
        if not self.cells:
            return ["no site uses it"]
        if self.settings.path:
            return probe_folder(self.settings.path, self, now_s)
        findings: list[str | Problem] = []
        try:
            archive = self._archive()
            expires_s = archive.login.expires_s()
            findings += archive.login.warnings(now_s)
            if expires_s and not findings:
                findings.append(f"the token is valid until {utc_text(expires_s)}")
            findings += archive.login.restart_needed()
            for collection in [collection for chain in self.chains for collection in chain]:
                versions = self._catalogue.with_successors(collection)
                findings += self._probe_product(archive, versions, now_s)
        except InputError as error:
            findings.append(Problem.of(error))
        return findings

    def read_file(self, path: Path) -> Extract:
        """Read the sites' cells from a local granule."""
        return read_granule(path, path.name, self.cells, self.read)

    def _archive(self) -> Archive:
        return Archive(self.settings, self._client, Login(self.settings), self.cache, self.read)

    def _pull_service(self, context: PullContext) -> Iterator[Batch | Problem]:
        archive = self._archive()
        if context.period_s is None:
            archive.allowance_mb = self.settings.max_pull_mb
        yield from archive.login.warnings(context.now_s)
        cohorts, opening = open_ledger(context, self.cells)
        yield from opening
        chains = [
            [version for one in chain for version in self._catalogue.with_successors(one)]
            for chain in self.chains
        ]
        yield from Pull(context, chains, cohorts, self._catalogue, archive).run()

    def _read_local(self, path: Path, now_s: int) -> Batch:
        extract = self.read_file(path)
        if not extract.inside:
            raise InputError(path, "it covers none of the sites", "Move it out of the folder.")
        readings = {cell_source(*key): found for key, found in extract.readings.items()}
        end_s = max((np.max(ends_s(found)) for found in readings.values()), default=0)
        return Batch(extract.name, readings, history=bool(end_s < now_s - self.settings.first_pull))

    def _probe_product(
        self, archive: Archive, versions: Chain, now_s: int
    ) -> Iterator[str | Problem]:
        """Try the newest granule among the versions of a product."""
        newest = {found: one for one in versions if (found := self._catalogue.newest(one, now_s))}
        if not newest:
            yield Problem.of(absence(self._catalogue, versions[0], "at all"))
            return
        granule = max(newest, key=lambda each: each.span)
        collection, overdue_s = newest[granule], versions[-1].overdue_s
        last_day = utc_text(granule.span[1] - 1)
        if overdue_s and now_s - granule.span[1] > overdue_s:
            yield Problem.of(absence(self._catalogue, collection, f"after {last_day}"))
        archive.opendap_fault = None
        try:
            extract = archive.fetch(collection, granule, self.cells)
        except LoginError:
            raise
        except InputError as error:
            yield Problem.of(error, collection.short_name)
            return
        if archive.opendap_fault:
            doing = f"{collection.short_name} is fetched in whole files, as OPeNDAP failed"
            yield Problem.of(archive.opendap_fault, doing, serious=False)
        valued = {cell for _, cell in extract.readings}
        empty = [site for site, cell in self._site_cells.items() if cell not in valued]
        note = f"; it has no value at {first_few(empty)}" if empty else ""
        if empty and collection.why_empty:
            note += f". {collection.why_empty}"
        yield f"{collection}: read {granule.name}, of {last_day}{note}"
