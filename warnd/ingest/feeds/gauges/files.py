"""The feed of the gauges whose tables are in files. Each file is read when it has changed."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from warnd.core.errors import InputError
from warnd.core.text import storable
from warnd.core.times import NEVER_S, span
from warnd.core.units import DAY_S
from warnd.ingest.feeds.contract import Batch, Problem, PullContext
from warnd.ingest.feeds.folder_watch import FolderWatch, is_settled
from warnd.ingest.feeds.gauges.batches import (
    Checkpoint,
    FileReceipt,
    GaugeReader,
    MustReadWhole,
    TableCopy,
)
from warnd.ingest.feeds.gauges.checkpoints import Checkpoints, read_after
from warnd.ingest.feeds.gauges.feed import WatchedGauge
from warnd.ingest.feeds.gauges.turns import HUNG_AFTER_S, Turn, Turns
from warnd.ingest.feeds.shares import share_of
from warnd.ingest.tables.contents import read_content

_LIVE_S = 7 * DAY_S  # a file with a row this recent is looked at in every pull
_HUNG = (
    f"its files have not answered for {span(HUNG_AFTER_S)}, so it gives no rain. Check the disk "
    "or the network share that they are on. The other gauges are read as usual."
)


class GaugeFiles:
    """The feed of every gauge that has a path."""

    every_s = 5

    def __init__(
        self,
        name: str,
        gauges: Iterable[WatchedGauge],
        turns: Turns | None = None,
        checkpoints: Checkpoints | None = None,
    ) -> None:
        """`turns` are shared with the feed of earlier settings, whose pulls may still be going."""
        self.name, self.gauges = name, list(gauges)
        self._turns, self._checkpoints = turns or Turns(), checkpoints
        self._folders = sorted(map(_GaugeFolder, self.gauges), key=lambda one: bool(one.share))
        self._removals: int | None = None  # when the receipts were last tidied

    def pull(self, context: PullContext) -> Iterator[Batch | Problem]:
        """Read each gauge's new and changed files, and forget those that have gone."""
        turn = self._turns.begin()
        try:
            for done, folder in enumerate(self._folders, 1):
                gauge = folder.gauge.id
                ahead = None if turn.overtaken else self._turns.enter(turn, gauge, folder.share)
                if ahead or turn.overtaken:
                    yield from folder.problems
                    if ahead and ahead.is_hung:
                        yield Problem(f"gauge {gauge}", _HUNG)
                    continue
                if not folder.is_as_before(context.now_s):
                    yield from folder.pull(context, turn)
                self._turns.leave(turn)
                yield from folder.problems
                context.progress(done, len(self._folders))
            if not (turn.overtaken or turn.passes_over):
                yield from self._forget_removed(context)
        finally:
            self._turns.end(turn)

    def _forget_removed(self, context: PullContext) -> Iterator[Batch]:
        removals = sum(folder.watch.removals for folder in self._folders)
        if removals == self._removals or any(folder.has_crashed for folder in self._folders):
            return
        kept = {key for folder in self._folders for key in folder.receipt_keys()}
        if self._checkpoints:
            self._checkpoints.keep_only(kept)
        if gone := context.receipts.keys() - kept:
            yield Batch("files removed", receipts=dict.fromkeys(gone))
        self._removals = removals


class _StoredFile(NamedTuple):
    """A file that the stored receipts have been seen to account for."""

    status: os.stat_result
    problems: tuple[Problem, ...]
    until_s: int  # when its notes lapse, or it is to be read again
    reached_s: int


class _GaugeFolder:
    """One gauge's files. While none changes, a pull costs only a look at their times."""

    def __init__(self, gauge: WatchedGauge) -> None:
        assert gauge.settings.path
        self.gauge, self.watch = gauge, FolderWatch(gauge.settings.path)
        self.share, self.has_crashed = share_of(gauge.settings.path), False
        self.problems: list[Problem] = []
        self._stored: dict[str, _StoredFile] = {}
        self._live: list[str] = []
        self._form, self._version, self._until_s = "", -1, 0
        self._fault: Exception | None = None

    def receipt_keys(self) -> list[str]:
        """List the keys of the receipts that are still wanted."""
        return [self.gauge.id, *(self.gauge.reader.key(storable(n)) for n in self.watch.files)]

    def is_as_before(self, now_s: int) -> bool:
        """Look at the files, and say whether all is as it was when none had to be read."""
        try:
            self.watch.look(self._live)
        except Exception as error:
            self._fault = error
            return False
        return self.watch.version == self._version and now_s < self._until_s

    def pull(self, context: PullContext, turn: Turn) -> Iterator[Batch]:
        """Read the files that have changed, and note the gauge's `problems`."""
        problems, fault, self._fault, self._until_s = [], self._fault, None, 0
        try:
            if fault:
                raise fault
            for item in self._read_changed(context):
                if isinstance(item, Problem):
                    problems.append(item)
                else:
                    yield item
                    turn.progressed_at = time.monotonic()
            self.has_crashed = False
        except Exception as error:  # no gauge may stop another
            self.has_crashed = True
            problems.append(Problem.of_crash(f"gauge {self.gauge.id}", error))
        self.problems = problems

    def _read_changed(self, context: PullContext) -> Iterator[Batch | Problem]:
        gauge, files, now_s = self.gauge, self.watch.files, context.now_s
        yield from map(Problem.of, self.watch.faults)
        if not (files or self.watch.faults):
            cause = f"no file of gauge {gauge.id} matches this path yet."
            yield Problem(str(gauge.settings.path), cause, serious=False)
        reader = yield from gauge.take_edit(context, self.watch.version, lambda: _copies(files))
        earlier, stored = self._stored if reader.form == self._form else {}, {}
        for name, status in files.items():
            file = earlier.get(name)
            if file and file.status is status and now_s < file.until_s:
                stored[name] = file
                yield from file.problems
                continue
            try:
                origin = storable(name)
                receipt = FileReceipt.of(context, reader.key(origin))
                if (receipt.stamp, receipt.form) == (_stamp(status), reader.form):
                    stored[name] = _stored_file(origin, status, receipt, now_s)
                else:  # whether it is then stored, only the next pull's receipts show
                    batch, receipt = _read_file(context, reader, name, status, receipt)
                    yield batch
                yield from receipt.problems(origin, now_s)
            except Exception as error:
                yield Problem.of_crash(name, error)
        yield from gauge.problems(context)
        self._stored, self._form, self._version = stored, reader.form, self.watch.version
        self._live = [name for name, file in stored.items() if file.reached_s > now_s - _LIVE_S]
        if len(stored) == len(files):
            notice_until_s = gauge.stored_setup(context).notice_until_s
            until_s = min((file.until_s for file in stored.values()), default=NEVER_S)
            self._until_s = min(until_s, notice_until_s) if notice_until_s > now_s else until_s


def _stored_file(
    origin: str, status: os.stat_result, receipt: FileReceipt, now_s: int
) -> _StoredFile:
    problems = tuple(receipt.problems(origin, now_s))
    lapses_s = receipt.trouble_until_s if problems else None
    until_s = min(lapses_s or NEVER_S, receipt.read_again_s or NEVER_S)
    return _StoredFile(status, problems, until_s, receipt.reached_s)


def _read_file(
    context: PullContext,
    reader: GaugeReader,
    name: str,
    status: os.stat_result,
    before: FileReceipt,
) -> tuple[Batch, FileReceipt]:
    """Read a file from its checkpoint if it has only grown since, and otherwise whole."""
    copy = _unread_copy(name, status)
    if before.checkpoint and before.form == reader.form:
        size, digest, _ = Checkpoint(*before.checkpoint)
        if found := read_after(Path(name), size, digest):
            with suppress(MustReadWhole):
                return reader.read(context, copy._replace(skipped=found[0], content=found[1]))
    return reader.read(context, copy._replace(content=read_content(Path(name))))


def _unread_copy(name: str, status: os.stat_result) -> TableCopy:
    stamp = _stamp(status) if is_settled(status) else ""
    return TableCopy(storable(name), b"", stamp, status.st_mtime)


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _copies(files: Mapping[str, os.stat_result]) -> Iterator[TableCopy]:
    for name, status in files.items():
        with suppress(InputError):  # it is reported when its turn comes
            yield _unread_copy(name, status)._replace(content=read_content(Path(name)))
