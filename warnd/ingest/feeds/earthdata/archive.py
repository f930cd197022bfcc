"""Fetch the cells of one granule: windows through OPeNDAP, or failing that the whole file."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from urllib.parse import quote

from warnd.config.feeds import EarthdataSettings
from warnd.core.errors import InputError
from warnd.core.readings import ends_s
from warnd.core.units import MINUTE_S
from warnd.ingest.feeds.cells import Cell
from warnd.ingest.feeds.earthdata.cmr import Granule
from warnd.ingest.feeds.earthdata.hdf import OLD_NETCDF_SIGNATURE, SIGNATURE, read_granule
from warnd.ingest.feeds.earthdata.login import Login
from warnd.ingest.feeds.earthdata.products import Collection, Extract, Reader, Window, cover
from warnd.ingest.feeds.http import Client, TransferError, origin_of

WINDOW_DEADLINE_S = 2 * MINUTE_S
MAX_WINDOW_BYTES = 16 * 2**20
MAX_OPENDAP_FAILURES = 3  # in a row, after which the pull stops trying it
_REQUEST_MB = 1  # a request takes about as long as fetching this much


class AllowanceSpent(InputError):
    """The pull has fetched as many whole files as it may."""


@dataclass
class Archive:
    """Fetches granules for one pull, counting its failures and its allowance of downloads."""

    settings: EarthdataSettings
    client: Client
    login: Login
    cache: Path
    read: Reader
    allowance_mb: float = math.inf
    opendap_fault: InputError | None = None
    _opendap_failures: int = 0
    _usual_axes: dict[Collection, bool] = field(default_factory=dict)  # as seen in a whole file

    def fetch(self, collection: Collection, granule: Granule, cells: Sequence[Cell]) -> Extract:
        """Fetch a granule's readings at `cells`, by windows if that works and is quicker."""
        windows = cover(cells)
        worthwhile = len(windows) <= max(granule.size_mb / _REQUEST_MB, 1)
        working = self.settings.opendap and self._opendap_failures < MAX_OPENDAP_FAILURES
        # With its axes the other way round, a window would hold the rain of another place.
        safe = self._usual_axes.get(collection, collection.known_layout)
        if granule.opendap_url and worthwhile and working and safe:
            try:
                parts = [self._window(collection, granule, window) for window in windows]
            except InputError as error:
                if isinstance(error, TransferError) and error.status == 429:
                    raise
                self.opendap_fault = error
                self._opendap_failures += 1
            else:
                self._opendap_failures = 0
                readings = {key: value for part in parts for key, value in part.readings.items()}
                return Extract(granule.name, granule.span[0], cells, readings)
        extract = self._whole(granule, cells)
        self._usual_axes[collection] = not extract.transposed
        return extract

    def _window(self, collection: Collection, granule: Granule, window: Window) -> Extract:
        constraint = quote(collection.constraint(window), safe="")
        url = f"{granule.opendap_url}.dap.nc4?dap4.ce={constraint}"
        file = io.BytesIO()
        deadline_s = min(WINDOW_DEADLINE_S, self.settings.deadline)
        self._download(url, granule, file, deadline_s, MAX_WINDOW_BYTES)
        extract = self._extract(file, granule, window.cells)
        if extract.transposed:
            raise InputError(granule.name, "its axes are not in the order that was asked for")
        return extract

    def _whole(self, granule: Granule, cells: Sequence[Cell]) -> Extract:
        if granule.file_url is None:
            raise InputError(granule.name, "the catalogue gives no address for it")
        if self.allowance_mb <= 0:
            cause = "this pull has fetched its allowance of whole granules"
            raise AllowanceSpent("max_pull_mb", cause, "The next pull goes on from here.")
        max_bytes = self.settings.max_granule_mb * 2**20
        try:
            self.cache.mkdir(parents=True, exist_ok=True)
            # A file with no name cannot outlive a crash, or be taken for a whole one.
            with TemporaryFile(dir=self.cache) as file:
                self._download(granule.file_url, granule, file, self.settings.deadline, max_bytes)
                self.allowance_mb -= file.seek(0, io.SEEK_END) / 2**20
                return self._extract(file, granule, cells)
        except OSError as error:
            cure = "Check the folder's permissions and free space."
            raise InputError(self.cache, str(error.strerror), cure) from None

    def _download(
        self, url: str, granule: Granule, file: IO[bytes], deadline_s: int, max_bytes: int
    ) -> None:
        try:
            reply = self.client.get(
                url,
                headers=self.login.headers(url),
                logins=self.login.passwords,
                deadline_s=deadline_s,
                max_bytes=max_bytes,
                into=file,
            )
        except TransferError as error:
            raise self.login.explain(error) from None
        file.seek(0)
        start = file.read(4096)
        if start.startswith((SIGNATURE, OLD_NETCDF_SIGNATURE)):
            return
        if b"Earthdata Login" in start or reply.origin == self.login.origin != origin_of(url):
            raise self.login.rejected()
        cure = "It may not be published yet, and is tried again on the next pull."
        raise InputError(
            granule.name, "the archive sent a web page or other text in its place", cure
        )

    def _extract(self, file: IO[bytes], granule: Granule, cells: Sequence[Cell]) -> Extract:
        extract = read_granule(file, granule.name, cells, self.read)
        if extract.start_s != granule.span[0] or len(extract.inside) != len(cells):
            raise InputError(granule.name, "the archive sent another time or place than was asked")
        if any(ends_s(one)[0] != granule.span[1] for one in extract.readings.values()):
            cure = "Check the product's short_name."
            raise InputError(granule.name, "its period is not that of the product asked for", cure)
        return extract
