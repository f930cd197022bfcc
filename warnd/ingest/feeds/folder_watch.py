"""Keep up with the files that a path names, without looking at every one of them every time.

A folder is listed again when its own times change, as they do when a file is added, renamed or
removed. The newest files are looked at each time, and the others in rotation. That needs nothing
but `stat`, so it works on a network share too, where the kernel is told of no change.
"""

import math
import os
import time
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from pathlib import Path

from warnd.core.errors import InputError
from warnd.core.units import MINUTE_S
from warnd.ingest.feeds.folders import file_status, matching_names, oldest_first
from warnd.ingest.feeds.shares import share_of

NEWEST_FILES = 2  # however old, as a logger that comes back is likeliest to write to these
_MOST_FRESH_FILES = 1_000
_MOST_LISTED_ON_SHARE = 1_000  # at every look
ROUND_S = 5 * MINUTE_S  # within which every file is looked at, and every folder listed
TIMESTAMP_GRAIN_S = 2

Stamp = tuple[int, int, int]
_UNSETTLED = (-1, -1, -1)

# ruff: noqa: PTH116


def age_s(file_time_s: float) -> float:
    """Give how far a file's time is from this machine's clock, in either direction."""
    return abs(time.time() - file_time_s)


def is_settled(status: os.stat_result) -> bool:
    """Say whether a file is old enough that any further change would change its times."""
    return age_s(status.st_ctime) >= TIMESTAMP_GRAIN_S


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _stamp_at(path: str) -> Stamp | None:
    try:
        return _stamp(os.stat(path))
    except OSError:
        return None


class FolderWatch:
    """The files that a path, folder or glob names, as of the last `look`."""

    def __init__(self, pattern: Path, ignored_suffixes: tuple[str, ...] = ()) -> None:
        self.pattern, self._ignored = pattern, ignored_suffixes
        self.files: dict[str, os.stat_result] = {}  # oldest first; a status stays until it changes
        self.faults: list[InputError] = []
        self.version = 0  # goes up with each change
        self.removals = 0  # how many files have gone
        self._folders: dict[str, Stamp | None] = {}  # and any other path where files may appear
        self._newest: dict[str, Stamp] = {}
        self._older: deque[str] = deque()  # those that have waited longest for a look come first
        self._list_at = self._looked_at = -math.inf

    def look(self, live: Collection[str] = ()) -> None:
        """Bring `files` and `faults` up to date. Files that are `live` count among the newest."""
        now = time.monotonic()
        changed = [name for name, stamp in self._newest.items() if _stamp_at(name) != stamp]
        if self._older:
            for name in {*self._next_older(now), *live}.difference(self._newest):
                if name in self.files and _stamp_at(name) != _stamp(self.files[name]):
                    changed.append(name)
        self._looked_at = now
        moved = self._folders and any(_stamp_at(p) != was for p, was in self._folders.items())
        if moved or now >= self._list_at:
            self._list(now, changed)
        elif changed:
            statuses = {name: file_status(name) for name in changed}
            if found := {name: status for name, status in statuses.items() if status}:
                self._take(self.files | found)
            if len(found) < len(statuses):
                self._list(now, changed)

    def _next_older(self, now: float) -> list[str]:
        """Take enough of the older files for a round to end within `ROUND_S`."""
        count = math.ceil(len(self.files) * min(now - self._looked_at, ROUND_S) / ROUND_S)
        due = list(islice(self._older, count))
        self._older.rotate(-len(due))
        return due

    def _list(self, now: float, changed: Collection[str]) -> None:
        """List the folders, and look at the files that are new or have `changed`."""
        faults: list[InputError] = []
        folders: dict[str, Stamp | None] = {}

        def note(path: str, status: os.stat_result | None) -> None:
            folders[path] = status and (_stamp(status) if is_settled(status) else _UNSETTLED)

        files, known = {}, self.files.keys() - changed
        for name in matching_names(self.pattern, faults.append, note, known):
            if name.endswith(self._ignored):
                continue
            if status := self.files[name] if name in known else file_status(name, faults.append):
                files[name] = status
            else:
                note(name, None)
                with suppress(OSError):
                    note(name, os.stat(name))
        if files != self.files or changed or [*map(str, faults)] != [*map(str, self.faults)]:
            self.removals += len(self.files.keys() - files.keys())
            self._take(files)
        elif len(self._newest) > NEWEST_FILES:
            self._divide()
        self.faults, self._folders, self._list_at = faults, folders, now + ROUND_S
        # Some servers do not keep a folder's times, so a small one is not trusted to.
        is_small = len(files) <= _MOST_LISTED_ON_SHARE
        if faults or not files or (folders and is_small and share_of(self.pattern)):
            self._list_at = now
        elif not folders:  # the path names one file
            self._list_at = math.inf

    def _take(self, files: dict[str, os.stat_result]) -> None:
        self.files, self.version = oldest_first(files), self.version + 1
        self._divide()

    def _divide(self) -> None:
        """Tell the newest files, and those written in the last round, from the older."""
        files, names = self.files, list(self.files)
        fresh = (
            name for name in names[-_MOST_FRESH_FILES:] if age_s(files[name].st_mtime) < ROUND_S
        )
        newest = dict.fromkeys([*fresh, *names[-NEWEST_FILES:]])
        older = dict.fromkeys(name for name in names if name not in newest)
        self._older = deque(dict.fromkeys(filter(older.__contains__, self._older)) | older)
        self._newest = {name: _stamp(files[name]) for name in newest}
