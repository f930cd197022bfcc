"""Find the files that a path or a glob names."""

import fnmatch
import os
import re
import stat
import time
from bisect import bisect_left
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from warnd.core.errors import InputError
from warnd.core.text import storable

# Files that an editor or a transfer has not finished with.
_UNFINISHED_SUFFIXES = (".part", ".partial", ".filepart", ".tmp", ".crdownload", "~")
_CURE = "Check its permissions and, if it is a link, where it leads. Or remove it."
_LARGE_FOLDER_BYTES = 2**16  # that its own entries take: about 2,000 files

OnFault = Callable[[InputError], None]

# pathlib would be slower over thousands of gauges.
# ruff: noqa: PTH112, PTH114, PTH116, PTH118, PTH208


def _ignore(*_: object) -> None:
    pass


def matching_files(pattern: Path, on_fault: OnFault = _ignore) -> dict[str, os.stat_result]:
    """List the files that a path, folder or glob names, each with its status, oldest first.

    A name that cannot be followed, or a folder that cannot be listed, goes to `on_fault`.
    """
    found = ((name, file_status(name, on_fault)) for name in matching_names(pattern, on_fault))
    return oldest_first({name: status for name, status in found if status})


def oldest_first(files: Mapping[str, os.stat_result]) -> dict[str, os.stat_result]:
    """Put files in the order in which they are read, so that the newest has the last word."""
    return dict(sorted(files.items(), key=lambda file: (file[1].st_mtime_ns, file[0])))


def file_status(name: str, on_fault: OnFault = _ignore) -> os.stat_result | None:
    """Give the status of a plain file, or None if the name is of anything else."""
    status = _status(name, on_fault)
    if status is None or stat.S_ISREG(status.st_mode):
        return status
    if not stat.S_ISDIR(status.st_mode):
        cause = "this is a pipe or a device, not a file"
        on_fault(InputError(storable(name), cause, "Remove it, or narrow the path."))
    return None


def matching_names(
    pattern: Path,
    on_fault: OnFault,
    on_folder: Callable[[str, os.stat_result | None], None] = _ignore,
    known_files: Container[str] = (),
) -> Iterator[str]:
    """Yield the names that a path, folder or glob matches, without looking at what they name.

    `on_folder` is told of each folder before it is listed, and of each that is missing. Unlike
    `glob`, it tells of closed folders, and does not follow links round in a circle.
    """

    def expand(path: str, wildcards: Sequence[str], searched: set[object]) -> Iterator[str]:
        if not wildcards:
            yield path
            return
        part, rest = wildcards[0], wildcards[1:]
        if not {"*", "?", "["} & set(part):
            yield from expand(os.path.join(path, part), rest, searched)
            return
        if path in known_files:
            return
        status = _status(path, on_fault)
        if status and not stat.S_ISDIR(status.st_mode):
            return
        on_folder(path, status)
        if not status or (search := (status.st_dev, status.st_ino, len(wildcards))) in searched:
            return
        searched.add(search)
        try:
            names = _names_in(path, status, part)
        except OSError as error:
            on_fault(InputError(storable(path), str(error.strerror), _CURE))
            return
        if part == "**":
            yield from expand(path, rest or ("*",), searched if rest else set())
            rest = wildcards
        folder = os.path.join(path, "")
        for name in names:
            if part[0] == "." or name[0] != ".":
                yield from expand(folder + name, rest, searched) if rest else [folder + name]

    # Brackets in the name of a real folder are not wildcards.
    existing = next(path for path in (pattern, *pattern.parents) if os.path.lexists(path))
    wildcards = pattern.relative_to(existing).parts or (("*",) if os.path.isdir(pattern) else ())
    for name in expand(str(existing), wildcards, set()):
        if not (name.endswith(_UNFINISHED_SUFFIXES) or f"{os.sep}~$" in name):
            yield name


def _names_in(folder: str, status: os.stat_result, wildcard: str) -> list[str]:
    """List the names in a folder that match, in order. Many gauges may share one large folder."""
    if status.st_size < _LARGE_FOLDER_BYTES:
        return sorted(fnmatch.filter(os.listdir(folder), wildcard))
    names = _listing(folder, (status.st_mtime_ns, status.st_ctime_ns, int(time.monotonic())))
    start = re.split(r"[*?[]", wildcard)[0]
    alike = names[bisect_left(names, start) : bisect_left(names, start + "\U0010ffff")]
    return fnmatch.filter(alike, wildcard)


@lru_cache(maxsize=2)
def _listing(folder: str, as_of: object) -> list[str]:
    return sorted(os.listdir(folder))


def _status(name: str, on_fault: OnFault) -> os.stat_result | None:
    try:
        return os.stat(name)
    except OSError as error:
        absent = isinstance(error, FileNotFoundError | NotADirectoryError)
        if not absent or os.path.islink(name):
            on_fault(InputError(storable(name), str(error.strerror), _CURE))
        return None
