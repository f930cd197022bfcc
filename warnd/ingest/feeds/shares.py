"""Tell which network share a path is on, without touching the share, as that may hang."""

import os
import re
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from warnd.core.units import MINUTE_S

_MOUNTS = Path("/proc/self/mounts")
_REMOTE = re.compile(r"nfs4?|cifs|smb\w*|9p|afs|ceph|lustre|autofs|virtiofs|vboxsf|fuse(\..*)?")
_MOST_LINKS = 40


def share_of(path: Path) -> str:
    """Give the place where a path's share is mounted, or a blank if it is on a local disk."""
    shares = _shares(int(time.monotonic() // MINUTE_S))
    left, reached, links = [*path.absolute().parts[1:]] if shares else [], Path("/"), 0
    while left and links < _MOST_LINKS:
        name = left.pop(0)
        reached = reached.parent if name == ".." else reached / name
        if str(reached) in shares:
            return str(reached)
        with suppress(OSError):  # it is no link
            left[:0], reached, links = reached.readlink().parts, reached.parent, links + 1
    return ""


@lru_cache(maxsize=1)
def _shares(minute: int) -> frozenset[str]:
    """The mount points of other machines' folders. They are looked up once in each `minute`."""
    with suppress(OSError):
        mounts = (line.split() for line in os.fsdecode(_MOUNTS.read_bytes()).splitlines())
        return frozenset(m[1].replace(r"\040", " ") for m in mounts if _REMOTE.fullmatch(m[2]))
    return frozenset()
