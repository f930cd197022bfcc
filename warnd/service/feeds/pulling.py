"""Pulling a feed into the store."""

import sqlite3
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple, TypeVar

import structlog

from warnd.core.text import counted
from warnd.core.times import Clock
from warnd.ingest.feeds.contract import Batch, Feed, Problem, PullContext
from warnd.ingest.feeds.gauges.edits import SETUPS, GaugeEdit
from warnd.service.feeds.file_dates import DatesAhead
from warnd.service.feeds.gauge_edits import arrival_of, store_edit
from warnd.store import feeds
from warnd.store.database import Store
from warnd.store.feeds import mark_watched
from warnd.store.forecasts import add_forecasts
from warnd.store.readings import add_readings, sources_of_gauge

log = structlog.get_logger()

Item = TypeVar("Item")

_SOURCES_PER_TRANSACTION = 100  # so that a vast file does not keep others from the database


class Outcome(NamedTuple):
    """What came of one pull of a feed, or one run of a background job."""

    readings: int
    problems: list[Problem]
    summary: str


class ProblemList:
    """The problems met in one pull of a feed, or one run of a background job."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.by_subject: dict[str, Problem] = {}

    def take_from(
        self, work: Callable[[], Iterable[Item | Problem]]
    ) -> Generator[Item, None, None]:
        """Note the problems among the items that some work yields, and pass on the rest.

        A crash ends the work and counts as a problem. A failure of the database is raised.
        """
        try:
            for item in work():
                if isinstance(item, Problem):
                    self.add(item)
                else:
                    yield item
        except Exception as error:
            self.add(Problem.of_crash(self.name, error))

    def add(self, problem: Problem) -> None:
        """Note a problem, or raise its cause if that is a failure of the database."""
        if isinstance(problem.crash, sqlite3.Error):
            raise problem.crash
        self.by_subject[problem.subject] = problem

    def save(self, store: Store, now_s: int, live: bool) -> None:
        """Store these in place of the last run's problems, and log those that are new."""
        texts = {subject: problem.text for subject, problem in self.by_subject.items()}
        for subject in feeds.replace_problems(store, self.name, texts, now_s):
            problem = self.by_subject[subject]
            if live or problem.crash:
                log.warning(
                    "feed problem", feed=self.name, problem=str(problem), exc_info=problem.crash
                )


class _Receipts(Mapping[str, str]):
    """A feed's receipts, which are loaded only if it asks for one. With nothing new, few do."""

    def __init__(self, store: Store, feed: str) -> None:
        self._store, self._feed = store, feed

    @cached_property
    def _loaded(self) -> dict[str, str]:
        return feeds.receipts_of(self._store, self._feed)

    def reload(self) -> None:
        """Take in what has been stored since they were loaded."""
        self._loaded = feeds.receipts_of(self._store, self._feed)

    def __getitem__(self, key: str) -> str:
        return self._loaded[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaded)

    def __len__(self) -> int:
        return len(self._loaded)


def pull(
    store: Store,
    feed: Feed,
    clock: Clock,
    *,
    live: bool = True,
    period_s: tuple[int, int] | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    on_readings: Callable[[], None] = lambda: None,
    unread_gauges: Callable[[], Collection[str]] = tuple,
    dates_ahead: DatesAhead | None = None,
) -> Outcome:
    """Pull a feed, and store each batch as it comes. With `period_s`, it is a load of history.

    Any failure becomes one of the feed's problems, except that of the database, which is raised.
    The `unread_gauges` may still be on their first load, all of which is history.
    """
    receipts = _Receipts(store, feed.name)
    setup_of, sources_of = partial(feeds.receipt, store, SETUPS), partial(sources_of_gauge, store)
    context = PullContext(
        clock(), receipts, period_s, progress, setup_of=setup_of, sources_of=sources_of
    )
    added, problems = 0, ProblemList(feed.name)
    batch: Batch
    with closing(problems.take_from(lambda: feed.pull(context))) as batches:
        for batch in batches:
            try:
                if isinstance(batch, GaugeEdit):
                    count = store_edit(store, feed.name, batch, clock())
                    receipts.reload()
                else:
                    count = _store(store, feed.name, batch, clock, batch.history or bool(period_s))
            except Exception as error:
                problems.add(Problem.of_crash(batch.origin, error))
                continue
            if count:
                added += count
                if dates_ahead:
                    dates_ahead.note(batch.written_s, clock())
                on_readings()
    if live:
        mark_watched(store, feed.name, clock(), unread_gauges())
    if period_s is None:
        problems.save(store, clock(), live)
    if added and live:
        log.info("readings stored", feed=feed.name, count=added)
    return Outcome(added, list(problems.by_subject.values()), counted(added, "new reading"))


def _store(store: Store, feed: str, batch: Batch, clock: Clock, history: bool) -> int:
    """Store a batch, and count its new readings.

    The receipts go last, so that after a crash the batch is offered again.
    """
    added, sources = 0, iter(batch.readings.items())
    while True:
        part = dict(islice(sources, _SOURCES_PER_TRANSACTION))
        with store.transaction():
            added += add_readings(store, arrival_of(feed, batch, clock(), history), part)
            if len(part) < _SOURCES_PER_TRANSACTION:
                added += add_forecasts(store, batch.forecasts)
                feeds.save_receipts(store, feed, batch.receipts)
                return added
