"""Rain from a folder of radar, model or satellite grids."""

import os
import re
import time
import zlib
from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from warnd.config.grids import GridFormat, GridSettings
from warnd.core.errors import InputError, require_extra
from warnd.core.readings import Readings
from warnd.core.text import counted, first_few, storable
from warnd.core.times import NEVER_S, period, stamp
from warnd.core.units import MINUTE_S, MOST_AHEAD_S
from warnd.ingest.feeds.cells import Place
from warnd.ingest.feeds.contract import Batch, Problem, PullContext
from warnd.ingest.feeds.new_files import FeedFolder
from warnd.ingest.feeds.rain import rain_readings
from warnd.ingest.grids.contents import Places
from warnd.ingest.grids.reader import SIDECAR_SUFFIXES, GridRain, read_grid_file

_EARLY_S = 15 * MINUTE_S  # clocks differ
_ROLLING_S = 15 * MINUTE_S  # the shortest period that is issued as a rolling total
_RETRY_S = 60 * MINUTE_S  # for a refused file that has not changed
# Files are stored together, as each batch costs time for every site. But new rain must not wait.
_BATCH_VALUES, _BATCH_S = 2_000_000, 20


class _Setback(NamedTuple):
    """Why a file, as it stood at `receipt`, is not done with, and when to read it again."""

    receipt: str
    again_s: int
    text: str
    serious: bool = True


class GridFeed:
    """The feed of one `[grids.NAME]`.

    Each file's receipt tells its size and date, the settings, and the places at which it was read.
    So an edit, or a new site, has the folder read again. A file of one period has that added.
    """

    def __init__(
        self, name: str, settings: GridSettings, sites: Mapping[str, tuple[str, Place]]
    ) -> None:
        """`sites` gives the name of each site's source, and where it is."""
        require_extra("research", "rasterio")
        self.name, self.settings, self.every_s = name, settings, settings.every
        places = dict(sites.values())
        self._sources, self._users = sorted(places), sites
        self._places = Places(*np.transpose([places[source] for source in self._sources]))
        form = settings.model_dump_json(include=set(GridFormat.model_fields), exclude_defaults=True)
        self._form, self._sites = (zlib.crc32(repr(x).encode()) for x in (form, self._sources))
        self._folder = FeedFolder(settings.path, SIDECAR_SUFFIXES)
        self._setbacks: dict[str, _Setback] = {}
        self._periods: set[tuple[int, int]] = set()  # that count: each one's start and length
        self._newest: tuple[int, list[Problem]] | None = None  # its end, and who had no cover

    def pull(self, context: PullContext) -> Iterator[Batch | Problem]:
        """Read new files, oldest first, and then any that must be read again."""
        folder = self._folder
        folder.look()
        if folder.is_covered() and all(context.now_s < s.again_s for s in self._setbacks.values()):
            yield from (*folder.problems(), *self._problems())
            return
        receipts, done = dict(context.receipts), 0
        while True:
            files = folder.files
            if self.settings.start and len(files) > 1:
                cause = f"start would give the same dates to all its {len(files):,} files"
                yield Problem(str(self.settings.path), f"{cause}. Name one, or remove start.")
                return
            if not (waiting := self._waiting(files, receipts, context.now_s)):
                break
            read = yield from self._read_some(waiting, receipts, context.now_s)
            done += read
            context.progress(done, done + len(waiting) - read)
            if read == len(waiting):
                break
            folder.look()
        if not done:
            folder.note_covered()
        yield from folder.problems()
        yield from folder.removal(receipts)
        self._setbacks = {name: s for name, s in self._setbacks.items() if name in files}
        yield from self._problems()

    def probe(self, now_s: int, most: int | None = None) -> list[str | Problem]:
        """Read every file, or only the newest `most`, and say what they hold."""
        self._folder = FeedFolder(self.settings.path, SIDECAR_SUFFIXES)
        self._folder.look()
        files = self._folder.files
        skipped = list(files.items())[: -most if most else 0]
        receipts = {storable(name): self._receipt(status) for name, status in skipped}
        problems, edges_s, count = [], [], 0
        for outcome in self.pull(PullContext(now_s, receipts)):
            if isinstance(outcome, Problem):
                problems.append(outcome)
                continue
            count += len(outcome.receipts)
            for readings in outcome.readings.values():
                edges_s += [
                    readings["start_s"][0],
                    readings["start_s"][-1] + readings["length_s"][-1],
                ]
        if not edges_s:
            return [*problems]
        held = period(min(edges_s), max(edges_s), self.settings.timezone)
        return [f"read {count:,} of {counted(len(files), 'file')}, with rain of {held}", *problems]

    def _receipt(self, status: os.stat_result) -> str:
        return (
            f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}/{self._form}/{self._sites}"
        )

    def _waiting(
        self, files: Mapping[str, os.stat_result], receipts: Mapping[str, str], now_s: int
    ) -> dict[str, os.stat_result]:
        """The files to be read. A long reading of old ones must not hold up those that are new."""
        new: dict[str, os.stat_result] = {}
        again: dict[str, os.stat_result] = {}
        for name, status in files.items():
            receipt, kept = self._receipt(status), receipts.get(storable(name), "")
            setback = self._setbacks.get(name)
            rests = setback and setback.receipt == receipt and now_s < setback.again_s
            if kept.partition("@")[0] != receipt and not rests:
                (again if kept.split("/")[0] == receipt.split("/")[0] else new)[name] = status
        return new | again

    def _read_some(
        self, waiting: Mapping[str, os.stat_result], receipts: dict[str, str], now_s: int
    ) -> Generator[Batch, None, int]:
        """Read as many files as make one batch, and return how many that was."""
        for text in () if self._periods else receipts.values():
            if noted := re.search(rf"/{self._form}/\d+@(-?\d+) (\d+)", text):
                self._periods.add((int(noted[1]), int(noted[2])))
        found: dict[str, GridRain] = {}
        began_s, values, count = time.monotonic(), 0, 0
        for name, status in waiting.items():
            count += 1
            if rain := self._read(name, status, now_s):
                found[name] = rain
                values += rain.depth_mm.size
            if values > _BATCH_VALUES or time.monotonic() - began_s > _BATCH_S:
                break
        if not found:
            return count
        names = [storable(Path(name).name) for name in found]
        origin = names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}"
        # The file written last has the last word, unless edited settings give it a new meaning.
        forms = {receipts.get(storable(name), f"/{self._form}").split("/")[1] for name in found}
        written_s = max(waiting[n].st_mtime for n in found) if forms == {str(self._form)} else None
        for readings in self._by_source(list(found.values())):
            yield Batch(origin, readings, written_s=written_s)
        whole = {
            storable(name): self._receipt(waiting[name]) + _only_period(rain)
            for name, rain in found.items()
            if name not in self._setbacks
        }
        receipts.update(whole)
        yield Batch(origin, receipts=whole)
        return count

    def _read(self, name: str, status: os.stat_result, now_s: int) -> GridRain | None:
        """Read the periods of a file that have ended, and note any reason to come back to it."""
        self._setbacks.pop(name, None)
        try:
            rain = read_grid_file(Path(name), self.settings, self._places)
        except InputError as error:
            text = Problem.of(error).text
            self._setbacks[name] = _Setback(self._receipt(status), now_s + _RETRY_S, text)
            return None
        # A model's forecast is not rain that fell, and must not hide that its files have stopped.
        trusted = rain.ends_s <= status.st_mtime + MOST_AHEAD_S
        ended = trusted & (rain.ends_s <= now_s + _EARLY_S)
        again_s = int(rain.ends_s[trusted & ~ended].min(initial=NEVER_S)) - _EARLY_S
        if (trusted & ~ended).any() or (len(ended) and not ended.any()):
            text = "its times lie ahead, so its rain does not count yet. Unless it is a forecast, "
            text += "check timezone, stamp and this machine's clock."
            self._setbacks[name] = _Setback(self._receipt(status), again_s, text, not ended.any())
        if not ended.any():
            return None if len(ended) else rain
        self._note_cover(rain := rain if ended.all() else rain.only(ended))
        return rain.only(slice(0)) if self._repeats(rain) else rain

    def _repeats(self, rain: GridRain) -> bool:
        """Whether a file is a rolling total that overlaps one which counts. If not, it now counts.

        An hour's total that is issued every five minutes would add the same rain many times.
        """
        start_s, length_s = int(rain.starts_s[0]), int(rain.ends_s[0] - rain.starts_s[0])
        if len(rain.ends_s) > 1 or length_s < _ROLLING_S or (start_s, length_s) in self._periods:
            return False
        reach_s = length_s - 2 * MINUTE_S  # stamps may wander by a minute
        near = range(start_s - reach_s, start_s + reach_s + 1, MINUTE_S)
        if any((other_s, length_s) in self._periods for other_s in near):
            return True
        self._periods.add((start_s, length_s))
        return False

    def _by_source(self, files: list[GridRain]) -> Iterator[dict[str, Readings]]:
        """Turn the files' rain into readings, for as many sources at a time as make a batch."""
        starts_s, ends_s, depth_mm = (
            files[0] if len(files) == 1 else map(np.concatenate, zip(*files, strict=True))
        )
        order = np.lexsort((starts_s, ends_s))  # of files with one period, the later stays later
        starts_s, lengths_s = starts_s[order], (ends_s - starts_s)[order]
        step = max(_BATCH_VALUES // max(len(order), 1), 1)
        for first in range(0, len(self._sources), step):
            by_source = {}
            for source, mm in zip(
                self._sources[first : first + step], depth_mm.T[first:], strict=False
            ):
                readings, valid = rain_readings(starts_s, lengths_s, mm[order].astype(float))
                if len(readings := readings[valid]):
                    periods = readings[["start_s", "length_s"]]
                    by_source[source] = readings[np.append(periods[1:] != periods[:-1], True)]
            yield by_source

    def _note_cover(self, rain: GridRain) -> None:
        """Remember which sites the newest file leaves out."""
        if self._newest and self._newest[0] > rain.ends_s[-1]:
            return
        bare = {self._sources[n] for n in np.flatnonzero(np.isnan(rain.depth_mm).all(axis=0))}
        sites = [site for site, (source, _) in self._users.items() if source in bare]
        text = f"at {stamp(rain.ends_s[-1], self.settings.timezone)} it had no cover at "
        text += (
            f"{first_few(sites)}. If that lasts, check each one's lat and lon, and the grid's crs."
        )
        self._newest = rain.ends_s[-1], [Problem(self.name, text, serious=False)] if sites else []

    def _problems(self) -> Iterator[Problem]:
        """One problem for each cause, as a wrong setting is a fault of every file."""
        by_cause = defaultdict(list)
        for name, setback in self._setbacks.items():
            by_cause[setback.text, setback.serious].append(name)
        for (text, serious), (first, *others) in by_cause.items():
            alike = f" So too: {first_few([Path(n).name for n in others])}." if others else ""
            yield Problem(first, text + alike, serious)
        yield from self._newest[1] if self._newest else ()


def _only_period(rain: GridRain) -> str:
    """What a file's receipt says of its period, if it has just one."""
    lengths_s = rain.ends_s - rain.starts_s
    return f"@{rain.starts_s[0]} {lengths_s[0]}" if len(lengths_s) == 1 else ""
