"""Hot loops, compiled by numba and cached on disk.

numba's cache overlooks a change to a function or constant in another file, and it runs damaged
machine code without a check. So each function is cached in a folder of its own, which is named
after a digest of its sources and is used only while it matches its checksum. A function that
cannot be cached is compiled afresh by each process.
"""

import re
import shutil
import sys
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, wraps
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import overload, register_jitable

from warnd.core.caches import cache_roots, installed_version
from warnd.core.files import replacing
from warnd.core.progress import note_compiling

Function = TypeVar("Function", bound=Callable[..., Any])
Array = TypeVar("Array", bound=np.ndarray)

_IMPORT = re.compile(r"^(?:from|import) ([\w.]+)(.*\([^)]*|.*)", re.MULTILINE)
_OPENING = Lock()


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Compile a function when it is first called, with these options of `numba.njit`.

    It releases the GIL, and may be called from Python or from other compiled code.
    """

    def decorate(function: Function) -> Function:
        loop = _CachedLoop(function, {"nogil": True, **options})

        @wraps(function)
        def call(*args: Any, **named: Any) -> Any:
            return loop.run(args, named)

        # Where compiled code names `call`, numba is to compile the function itself.
        register = overload(call, jit_options=cast(Any, options), strict=False)
        register(lambda *args, **named: function)
        return cast(Function, call)

    return decorate


def inner_loop(function: Function) -> Function:
    """Mark a function that only compiled code calls, and that is to be inlined there."""
    return cast(Function, register_jitable(forceinline=True, error_model="numpy")(function))


@register_jitable(forceinline=True, locals={"address": numba.types.voidptr})
def borrowed(array: Array) -> Array:
    """In compiled code, view a contiguous array without counting references to it.

    Where small functions pass many arrays about, counting takes several times as long as the work.
    Borrow only the arguments that Python passed in, which outlive the call, and return no view.
    """
    address: Any = np.uintp(array.ctypes.data)  # a cast of `ctypes` itself would leak the array
    return numba.carray(address, array.shape, array.dtype)  # type: ignore[return-value]


def load_numba_without_blas() -> None:
    """Spare a command the import of scipy.linalg, which is a tenth of its start and of its memory.

    numba imports it to choose how to compile `np.convolve` and `np.correlate`, which no loop here
    uses. Call this before other threads start, as they could not import it meanwhile.
    """
    blas, modules = "scipy.linalg.cython_blas", cast(dict[str, Any], sys.modules)
    if blas not in modules:
        modules[blas] = None
        try:
            with suppress(ImportError):
                import_module("numba.np.arraymath")
        finally:
            del modules[blas]


class _CompileListener(event.Listener):
    """Hears of each function that is compiled, and of none that is loaded from the cache."""

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("warnd."):
            note_compiling()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileListener())


class _CachedLoop:
    """A function's machine code, and the folder that keeps it between processes."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        # Read on import: by the first call, an upgrade may have replaced the files.
        self._digest = _source_digest(function.__module__)
        self._dispatcher: Any = None
        self._folder: Path | None = None
        self._sealed_signatures = 0

    def run(self, args: tuple[Any, ...], named: dict[str, Any]) -> Any:
        """Call the function, and take a new checksum if that may have added to the cache."""
        if self._dispatcher is None:
            with _OPENING:
                self._dispatcher = self._dispatcher or self._cached() or self._uncached()
        try:
            result = self._dispatcher(*args, **named)
        except OSError:  # from the cache, as on a full disk: the loops themselves open no file
            self._dispatcher, self._folder = self._uncached(), None
            return self._dispatcher(*args, **named)
        folder, signatures = self._folder, len(self._dispatcher.overloads)
        if folder and signatures != self._sealed_signatures:
            self._sealed_signatures = signatures
            with suppress(OSError), replacing(folder / "checksum") as draft:
                draft.write_bytes(_checksum(folder))
        return result

    def _uncached(self) -> Any:
        return numba.njit(**self._options)(self._function)

    def _cached(self) -> Any:
        """Cache the function in the first place that can be written. None if there is none."""
        source = Path(self._function.__code__.co_filename)
        # Several installs may share a user's cache, and must not prune each other's code.
        name = f"{source.stem}.{self._function.__name__}-{zlib.crc32(bytes(source)):x}"
        for root in cache_roots(source):
            folder = root / name / self._digest
            with suppress(OSError, RuntimeError):
                _discard_unsound(folder)
                dispatcher = _caching_in(folder, self._function, self._options)
                # Where it cannot write, numba turns to a folder that nothing here checks.
                if Path(dispatcher.stats.cache_path).is_relative_to(folder):
                    self._folder = folder
                    return dispatcher
        return None


def _caching_in(folder: Path, function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Give one function its own cache folder, and leave other libraries' caches where they are."""
    settings: Any = numba.config
    usual, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
    try:
        return numba.njit(cache=True, **options)(function)
    finally:
        settings.CACHE_DIR = usual


def _discard_unsound(folder: Path) -> None:
    """Delete a function's code from other sources, and this folder too if it is damaged."""
    for other in set(folder.parent.glob("*")) - {folder}:
        shutil.rmtree(other, ignore_errors=True)
    with suppress(OSError):
        if (folder / "checksum").read_bytes() == _checksum(folder):
            return
    if folder.exists():
        shutil.rmtree(folder)


def _checksum(folder: Path) -> bytes:
    return _digest(path.read_bytes() for path in sorted(folder.glob("*/*.nb[ic]"))).encode()


@cache
def _source_digest(module: str) -> str:
    """Digest warnd's version, a module, and all of its package that it imports at any remove."""
    modules = [module]
    for name in modules:
        modules += [imported for imported in _own_imports(name) if imported not in modules]
    return _digest(text.encode() for text in [installed_version(), *map(_source, sorted(modules))])


@cache
def _own_imports(module: str) -> set[str]:
    package = module.partition(".")[0]
    names = set()
    for origin, members in _IMPORT.findall(_source(module)):
        if origin.partition(".")[0] == package:
            names |= {origin, *(f"{origin}.{member}" for member in re.findall(r"\w+", members))}
    return names & sys.modules.keys()


@cache
def _source(module: str) -> str:
    return Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")


def _digest(parts: Iterable[bytes]) -> str:
    return sha256(b"\0".join(parts)).hexdigest()[:32]
