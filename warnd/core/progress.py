"""Signs of progress, on standard error: bars on a terminal, and word of a wait for the compiler."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")

_while_compiling: list[Callable[[], None]] = []


@contextmanager
def while_compiling(*calls: Callable[[], None]) -> Iterator[None]:
    """Within the block, make these calls whenever a function begins to be compiled."""
    _while_compiling.extend(calls)
    try:
        yield
    finally:
        del _while_compiling[len(_while_compiling) - len(calls) :]


def note_compiling() -> None:
    """Make the calls of `while_compiling`."""
    for call in _while_compiling:
        call()


@cache
def say_compiling() -> None:
    """Say why there is a wait, once in each process."""
    print("Compiling for this machine. Only the first run has to wait for this.", file=sys.stderr)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Show a progress bar, and give a function to call with the steps done and in all."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def tracked(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Yield the items, with a progress bar."""
    with progress_bar(label) as show:
        for done, item in enumerate(items):
            show(done, total)
            yield item
