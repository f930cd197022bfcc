"""The checkpoints of large files that grow, kept in the state folder so as to outlast a restart.

They only save time: if one is missing, damaged or out of date, the whole file is read.
"""

import hashlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar
from zipfile import ZIP_DEFLATED, ZipFile

import structlog

from warnd.core.files import replacing
from warnd.ingest.tables.contents import MAX_BYTES

if TYPE_CHECKING:
    from hashlib import _Hash

log = structlog.get_logger()

Result = TypeVar("Result")

SMALLEST_BYTES = 2**20  # a smaller file is read whole in a few hundredths of a second
MOST_GROWTH = 1 / 32  # of its size, after which it is read whole and gets a new checkpoint
OVERLAP_BYTES = 256
_BLOCK_BYTES = 2**20


class Skipped(NamedTuple):
    """The start of a file, which is as it was at its checkpoint and has not been loaded."""

    digest: "_Hash"  # of all but its last `OVERLAP_BYTES`, which are loaded with the rest

    def digest_with(self, rest: bytes) -> str:
        """Give the digest of the whole file."""
        whole = self.digest.copy()
        whole.update(rest)
        return whole.hexdigest()


def read_after(path: Path, size: int, digest: str) -> tuple[Skipped, bytes] | None:
    """Read the end of a file, if its first `size` bytes still have this digest.

    Every byte is checked, as a correction may lie anywhere and change no length.
    """
    most, so_far = min(int(size * MOST_GROWTH), MAX_BYTES - size), hashlib.sha256()
    with suppress(OSError), path.open("rb") as file:
        for left in range(size - OVERLAP_BYTES, 0, -_BLOCK_BYTES):
            so_far.update(file.read(min(left, _BLOCK_BYTES)))
        skipped, rest = Skipped(so_far), file.read(OVERLAP_BYTES + most + 1)
        if (
            len(rest) <= OVERLAP_BYTES + most
            and skipped.digest_with(rest[:OVERLAP_BYTES]) == digest
        ):
            return skipped, rest
    return None


class Checkpoints:
    """A folder with one checkpoint for each file, by the key of its receipt."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save(self, key: str, digest: str, write: Callable[[ZipFile], bool]) -> bool:
        """Replace a file's checkpoint with what `write` gives, and say whether there is one."""
        with _sparing_the_file(key):
            self._folder.mkdir(parents=True, exist_ok=True)
            with (
                replacing(self._path(key)) as draft,
                ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive,
            ):
                archive.comment = _label(digest)
                return write(archive)
        return False

    def use(self, key: str, digest: str, read: Callable[[ZipFile], Result]) -> Result | None:
        """Give what `read` makes of the checkpoint of this content, or None if there is none."""
        with _sparing_the_file(key), ZipFile(self._path(key)) as archive:
            return read(archive) if archive.comment == _label(digest) else None
        return None

    def keep_only(self, keys: Collection[str]) -> None:
        """Delete the checkpoints of all other files."""
        with suppress(OSError):
            found = set(self._folder.glob("*.zip"))
            for path in found and found - set(map(self._path, keys)):
                path.unlink()

    def _path(self, key: str) -> Path:
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.zip"


@contextmanager
def _sparing_the_file(key: str) -> Iterator[None]:
    """Let no failure of a checkpoint, whether damage or a full disk, cost a file its rain."""
    try:
        yield
    except Exception as error:
        log.info("a checkpoint could not be used", file=key, problem=repr(error))


def _label(digest: str) -> bytes:
    return f"{digest} {_release()}".encode()


@cache
def _release() -> str:
    """Another release may parse the same rows otherwise."""
    with suppress(PackageNotFoundError):
        return version("warnd")
    return ""
