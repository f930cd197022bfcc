"""Run tasks on this machine's cores, or on a Dask cluster, with the same results."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from warnd.core.errors import InputError, require_extra
from warnd.core.progress import tracked
from warnd.core.training_threads import steady_warnings

Item = TypeVar("Item")
Result = TypeVar("Result")
PATIENCE_S = 30
_TASKS_A_THREAD = 4


@dataclass(frozen=True)
class Workers:
    """Where tasks run: on the cluster of a Dask `client` or, without one, on this machine."""

    client: Any = None
    # How many tasks may wait for each of this machine's threads. With 0, it starts no thread.
    tasks_a_thread: int = _TASKS_A_THREAD
    threads: int | None = None  # by default, one for each core

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], label: str
    ) -> Iterator[Result]:
        """Yield each item's result in order, with a progress bar."""
        return tracked(self.results(function, items), label, len(items))

    def results(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """Yield each item's result in order. The calling thread draws the items, a few ahead."""
        if self.client:
            return self._on_cluster(function, items)
        return self._on_cores(function, items) if self.tasks_a_thread else map(function, items)

    def _on_cores(self, function: Callable, items: Iterable) -> Iterator:
        pool = ThreadPoolExecutor(threads := self.threads or _core_count())
        tasks = (pool.submit(function, item) for item in items)
        try:
            yield from map(Future.result, _ahead(tasks, self.tasks_a_thread * threads))
        finally:
            pool.shutdown(cancel_futures=True)

    def _on_cluster(self, function: Callable, items: Iterable) -> Iterator:
        # Sent once. Unlike scattered data, a task's result is made again if its worker dies.
        shared = self.client.submit(_Parcel(function).open, pure=False)
        tasks = (self.client.submit(_apply, shared, _Parcel(item), pure=False) for item in items)
        threads = max(1, sum(self.client.nthreads().values()))
        return map(self._result, _ahead(tasks, _TASKS_A_THREAD * threads))

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        address = self.client.scheduler.address
        while True:
            try:
                return future.result(timeout=PATIENCE_S)
            except TimeoutError:
                _require_a_worker(self.client, address)
            except (KilledWorker, CancelledError, ConnectionError):
                raise InputError(
                    address,
                    "the cluster lost its scheduler, or a task kept killing its workers",
                    "See the cluster's logs, and check the workers' memory.",
                ) from None


THIS_MACHINE = Workers()


class _Parcel:
    """Keeps Dask from searching a value for tasks."""

    def __init__(self, content: Any) -> None:
        self._content = content

    def open(self) -> Any:
        return self._content


def _core_count() -> int:
    from joblib import cpu_count  # which heeds a container's limit

    return cpu_count()


def _apply(function: Callable, item: _Parcel) -> Any:
    return function(item.open())


def _ahead(tasks: Iterable[Item], count: int) -> Iterator[Item]:
    """Yield some tasks in order, having begun as many as `count` of those that follow."""
    pending: deque[Item] = deque()
    for task in tasks:
        pending.append(task)
        if len(pending) > count:
            yield pending.popleft()
    while pending:
        yield pending.popleft()


def _require_a_worker(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE_S)
    except TimeoutError:
        cure = f"Start some with: dask worker {address}"
        raise InputError(address, "this scheduler has no workers", cure) from None


@contextmanager
def open_workers(scheduler: str | None) -> Iterator[Workers]:
    """Connect to the cluster at `scheduler` or, without one, use this machine."""
    if scheduler is None:
        with steady_warnings():
            yield THIS_MACHINE
        return
    require_extra("cluster", "distributed")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=PATIENCE_S / 3, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            scheduler,
            "no Dask scheduler answers here",
            "Give the address that `dask scheduler` prints, as in tcp://HOST:8786.",
        ) from None
    with client:
        _require_a_worker(client, scheduler)
        yield Workers(client)
