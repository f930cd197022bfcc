"""The caches of compiled code and fonts: where they lie, and doing without a damaged one."""

import os
import stat
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType

SERVICE_CACHE = Path("/var/cache/warnd")


def provide_caches() -> None:
    """Choose a folder for the caches, where the libraries' own choice would not do."""
    with suppress(OSError):
        if folder := _cache_folder():
            os.environ.setdefault("NUMBA_CACHE_DIR", str(folder))
            os.environ.setdefault("MPLCONFIGDIR", str(folder))


def _cache_folder() -> Path | None:
    # The service's user shares its cache, so that `warnd check` compiles ahead of a start.
    if os.access(SERVICE_CACHE, os.W_OK) and SERVICE_CACHE.stat().st_uid == os.getuid():
        return SERVICE_CACHE
    if os.access(os.path.expanduser("~"), os.W_OK):  # noqa: PTH111, as Path.home() may raise
        return None
    import tempfile

    # With no writable home, every command would compile afresh, and matplotlib would complain.
    folder = Path(tempfile.gettempdir(), f"warnd-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder if is_private(folder) else None


def cache_roots(source: Path) -> list[Path]:
    """List the places for a module's cache, best first, as numba itself would choose them."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    users = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    usual = [source.parent / "__pycache__", Path(users, "warnd")]
    return [Path(chosen, "warnd"), *usual] if chosen else usual


def installed_version() -> str:
    """Give warnd's version, so that no other version uses what this one has cached."""
    from importlib import metadata

    try:
        return metadata.version("warnd")
    except metadata.PackageNotFoundError:  # a checkout that was never installed
        return ""


def is_private(folder: Path) -> bool:
    """Whether only this user can have made a folder, or can add to it, so it may be trusted."""
    found = folder.lstat()
    return found.st_uid == os.getuid() and stat.S_ISDIR(found.st_mode) and not found.st_mode & 0o077


def overlook_damaged_bytecode() -> None:
    """Make Python compile a module afresh if its .pyc file is damaged.

    By itself it does so if the file's header is wrong, but stops if the rest is.
    """
    from_cache = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        try:
            return from_cache(self, fullname)
        except (EOFError, ImportError, SystemError, TypeError, ValueError):
            return self.source_to_code(self.get_data(self.path), self.path)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
