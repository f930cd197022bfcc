"""The service's steps under one set of settings: pull, score and send."""

import sqlite3
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from importlib import import_module
from itertools import count
from pathlib import Path
from threading import BoundedSemaphore, Event, RLock

from warnd.alerts.samples import check_templates
from warnd.config.loading import LoadedSettings
from warnd.core.threads import BackgroundTasks, repeating, share_one_heap
from warnd.core.times import Clock, wall_clock
from warnd.core.units import HOUR_S, MINUTE_S
from warnd.ingest.feeds.contract import Feed
from warnd.ingest.feeds.gauges.turns import Turns
from warnd.ingest.settings import load_settings
from warnd.notify.cap.feed import keep_folder
from warnd.notify.courier import Courier
from warnd.service.cycle import Scorer
from warnd.service.feeds import pulling
from warnd.service.feeds.file_dates import DatesAhead
from warnd.service.feeds.gauge_renames import follow_renames
from warnd.service.feeds.registry import gauge_files, other_feeds
from warnd.service.health.alarm import LONGEST_STEP_S, Alarm
from warnd.service.health.database import UPKEEP, Upkeep
from warnd.service.health.disk import note_free_space
from warnd.service.health.startup import remember_contacts
from warnd.service.jobs.job import Job, JobContext, run_job
from warnd.service.jobs.registry import background_jobs
from warnd.service.sites.source_problems import SOURCES
from warnd.service.sites.validation import check_watchlist
from warnd.service.sites.watchlist import Watchlist, build_watchlist, feed_of_gauge
from warnd.service.standby.role import take_role
from warnd.service.standby.watch_on_primary import WatchOnPrimary
from warnd.service.standby.watch_on_standby import WatchOnStandby
from warnd.store import decisions, feeds, outbox
from warnd.store.database import FILE_NAME, DiskFull, Store, StoreError, lack_of_space

_USED_BY_THREADS = ("sqlite_utils", "warnd.ingest.feeds.http", "warnd.ingest.gauges.reader")
_FEEDS_AT_ONCE = 64
_FEED_GRACE_S = 5  # how long one cycle waits for feeds before it scores without them
_FEED_LIMIT_S = HOUR_S
_OVERTAKE_TICK_S = 0.1
_DELIVERY_LIMIT_S = 600


def load_checked(config: Path | None) -> Watchlist:
    """Load the settings, and return their watchlist if the service may run on it."""
    return checked(load_settings(config))


def checked(settings: LoadedSettings) -> Watchlist:
    """Build the watchlist, or raise InputError if the service may not run on it."""
    watchlist = build_watchlist(settings)
    proven: set[str] = set()
    if (settings.state_dir / FILE_NAME).exists():
        with Store(settings.state_dir) as store, suppress(sqlite3.Error):  # it only saves time
            proven = decisions.kept_digests(store)
    check_watchlist(watchlist, proven)
    check_templates(settings)
    return watchlist


class Service:
    """Pulls the feeds, runs the background jobs, scores the sites and sends the messages.

    It has no schedule of its own: the daemon calls its steps, or `run_once` calls each in turn.
    A *task* is a feed or a background job.
    """

    def __init__(
        self, watchlist: Watchlist, clock: Clock = wall_clock, alarm: Alarm | None = None
    ) -> None:
        """Make the service. The `alarm` is told how each cycle went."""
        # Two threads that are both first to import a package can leave it half made.
        for module in _USED_BY_THREADS:
            import_module(module)
        share_one_heap()
        self.clock, self.alarm = clock, alarm
        self._running, self._publishing = BackgroundTasks(), BackgroundTasks()
        self.courier = Courier(watchlist.settings, clock)
        self.upkeep = Upkeep(watchlist.settings.state_dir, clock)
        self.request_cycle: Callable[[], None] = lambda: None
        self.catching_up: set[str] = set()  # tasks that may have data which is not yet stored
        self.task_faults: dict[str, Exception] = {}  # what kept each task's data from being stored
        self.fresh_starts = 0  # how often every feed has had to be looked at again
        self._awake_s, self._files_read_s, self._looking = clock(), 0, RLock()
        self._turns = BoundedSemaphore(_FEEDS_AT_ONCE)
        self._gauge_turns, self._file_pulls, self._files_brought_rain = Turns(), count(), Event()
        self._dates_ahead = DatesAhead()
        self.upkeep.start()
        self.configure(watchlist)

    def configure(self, watchlist: Watchlist) -> None:
        """Take new settings: all of them or, if this raises, none."""
        files, scorer = gauge_files(watchlist, self._gauge_turns), Scorer(watchlist)
        tasks: list[Feed | Job] = [files, *other_feeds(watchlist), *background_jobs(watchlist)]
        if watchlist.settings.is_standby:
            tasks.append(WatchOnPrimary(watchlist))
        elif watchlist.settings.web:
            tasks.append(WatchOnStandby(watchlist.settings))

        def record() -> None:
            with Store(watchlist.settings.state_dir) as store:
                follow_renames(store, watchlist)
                scorer.keep_documents(store)
                take_role(store, watchlist.settings, self.clock())
                outbox.give_up_on_others(store, watchlist.settings.routes, self.clock())
                listed = [UPKEEP, SOURCES, *(task.name for task in tasks)]
                feeds.forget_problems_except(store, listed)

        self.upkeep.repairing(record)
        with self._looking:
            self.watchlist, self.files, self.tasks, self.scorer = watchlist, files, tasks, scorer
            self.task_faults = {}
            self._start_afresh()
        self.courier.configure(watchlist.settings)
        if self.alarm:
            self.alarm.configure(watchlist.settings)
            remember_contacts(watchlist.settings, self.clock())

    @property
    def is_failing(self) -> bool:
        """Whether new data is being missed, although cycles may commit."""
        return bool(self.task_faults or (self.alarm and self.alarm.marks.fault()))

    @property
    def head_starts_s(self) -> dict[str, int]:
        """The longest that a first cycle waits for each background job, by its name."""
        return {task.name: task.head_start_s for task in self.tasks if isinstance(task, Job)}

    def store(self, durable: bool = True) -> Store:
        """Open a connection to the database for the calling thread."""
        return Store(self.watchlist.settings.state_dir, durable=durable)

    def look_at_clock(self) -> int:
        """Return the time, and take any jump since the last call for a freeze or a clock change.

        Anything may have arrived in between, so every feed must then be pulled before it is judged.
        """
        with self._looking:
            earlier_s, self._awake_s = self._awake_s, self.clock()
            if abs(self._awake_s - earlier_s) > LONGEST_STEP_S:
                self._start_afresh()
            return self._awake_s

    def _start_afresh(self) -> None:
        self.catching_up = {task.name for task in self.tasks}
        self._gauge_turns.start_afresh(gauge.id for gauge in self.files.gauges)
        self.fresh_starts += 1

    def start_pull(self, task: Feed | Job) -> None:
        """Start a task's pull, or run, in the background, unless its last run is still going."""
        is_files = task.name == self.files.name
        pull = partial(self._pull_files, self.pull) if is_files else partial(self.pull, task)
        self._running.start(task.name, pull)

    def _pull_files(self, pull: Callable[[Feed], None]) -> None:
        """Pull the gauge files, and leave each gauge that is slow to finish in the background."""
        while True:
            key = f"{self.files.name}, pull {next(self._file_pulls)}"
            self._running.start(key, partial(pull, self.files), kind=self.files.name)
            while not self._gauge_turns.overtake():
                if self._running.wait(_OVERTAKE_TICK_S, only=key):
                    return

    def catch_up(self) -> None:
        """Start each task that is behind, without waiting for its turn."""
        for task in self.tasks:
            if task.name in self.catching_up:
                self.start_pull(task)

    def pull(self, task: Feed | Job) -> None:
        """Pull a feed or run a background job, and ask for a cycle if one is now due."""
        is_files = task.name == self.files.name
        # Files that land together are scored together; a slow feed is scored as it goes.
        on_readings = self._files_brought_rain.set if is_files else self.request_cycle

        def work() -> pulling.Outcome:
            is_job = isinstance(task, Job)  # its messages, unlike readings, cannot be read again
            turn = nullcontext() if is_files or is_job else self._turns  # no feed delays a takeover
            with turn, self.store(durable=is_job) as store:
                if isinstance(task, Job):
                    return run_job(store, task, JobContext(self.clock))
                return pulling.pull(
                    store,
                    task,
                    self.clock,
                    on_readings=on_readings,
                    unread_gauges=self._gauge_turns.unread,
                    dates_ahead=self._dates_ahead,
                )

        self.look_at_clock()
        fresh_starts, readings, fault = self.fresh_starts, 0, None
        try:
            readings = self.upkeep.repairing(work).readings
        except Exception as error:
            # Any other feed that breaks down has been looked at, and its sites will go blind.
            if is_files or isinstance(error, sqlite3.Error | StoreError):
                fault = error
            raise
        finally:
            is_news = self._note_run(task, fresh_starts, fault) or readings > 0
            if is_files and self._files_brought_rain.is_set():  # perhaps in a pull now overtaken
                self._files_brought_rain.clear()
                is_news = True
            if is_news:
                self.request_cycle()

    def _note_run(self, task: Feed | Job, fresh_starts: int, fault: Exception | None) -> bool:
        """Note how a run ended, and say whether the task has just caught up, or begun to fail.

        A run begun before a freeze does not count as catching up.
        """
        with self._looking:
            now_s = self.look_at_clock()
            if fault and task in self.tasks:
                was_sound = task.name not in self.task_faults
                self.task_faults[task.name] = fault
                self.catching_up.add(task.name)
                return was_sound
            if fault or fresh_starts != self.fresh_starts:
                return False
            if task is self.files:
                if task.name in self.task_faults and self._gauge_turns.awaited():
                    return False  # the gauge that was passed over may be the one that fails
                if len(self._gauge_turns.unread()) < max(len(self.files.gauges), 1):
                    self._files_read_s = now_s
            self.task_faults.pop(task.name, None)
            was_behind = task.name in self.catching_up
            self.catching_up.discard(task.name)
            return was_behind

    def _behind(self) -> set[str]:
        """Name the tasks that are catching up, and the gauges whose files are still being read."""
        gauges = self._gauge_turns.awaited()
        if self.files.name in self.catching_up:
            gauges = [gauge.id for gauge in self.files.gauges]
        return self.catching_up | set(map(feed_of_gauge, gauges))

    def score_and_send(self) -> None:
        """Run one cycle on what is stored, and start sending its messages in the background."""
        with self._looking:
            now_s, behind = self.look_at_clock(), self._behind()
            fault = next(iter(self.task_faults.values()), None)
            files_are_read = now_s - self._files_read_s <= MINUTE_S

        def score() -> None:
            with self.store() as store:
                try:
                    self._dates_ahead.settle(store, now_s)
                    self.scorer.score(store, now_s, behind)
                finally:
                    self.courier.dispatch(store)
                note_free_space(store, now_s)

        try:
            self.upkeep.repairing(score)
            # An idle cycle writes so little that it can still commit on a full disk.
            space = lack_of_space(self.watchlist.settings.state_dir)
            fault = space if isinstance(space, DiskFull) else fault
        except Exception as error:
            fault = error
            raise
        finally:
            if self.alarm and fault:
                self.alarm.note_failure(fault)
        if self.alarm and files_are_read and not fault:
            self.alarm.note_success()
        if (settings := self.watchlist.settings).cap:
            self._publishing.start("public alerts", partial(keep_folder, settings, self.clock()))

    def run_once(self) -> None:
        """Pull every task, run a cycle, and wait for its messages: `warnd run --once`.

        What the gauge files show goes out even while another feed hangs.
        """
        self.look_at_clock()
        with repeating(self.look_at_clock, 1):
            try:
                self._pull_and_score()
            except Exception:
                self.courier.wait(_FEED_GRACE_S)
                raise
        self._finish_sending()
        if fault := self.task_faults.get(self.files.name):
            raise fault

    def _pull_and_score(self) -> None:
        fresh_starts = self.fresh_starts
        for task in self.tasks:
            if task is not self.files:
                self.start_pull(task)
        self._pull_files(self._pull_quietly)
        for name, head_start_s in self.head_starts_s.items():
            self._running.wait(head_start_s, only=name)
        if not self._running.wait(_FEED_GRACE_S):
            for _ in range(_FEED_LIMIT_S // MINUTE_S):
                self.score_and_send()
                if self._running.wait(MINUTE_S):
                    break
                self._pull_files(self._pull_quietly)
            self._finish_sending()
            self._pull_files(self._pull_quietly)
        if fresh_starts != self.fresh_starts:
            self.catch_up()
            self._running.wait(MINUTE_S)
        if self._gauge_turns.awaited():  # those that waited for a slow share
            self._pull_files(self._pull_quietly)
        self.score_and_send()

    def _pull_quietly(self, feed: Feed) -> None:
        with suppress(Exception):  # it is in `task_faults`, and what is stored can still be scored
            self.pull(feed)

    def _finish_sending(self) -> None:
        self.courier.wait(_DELIVERY_LIMIT_S)
        self._publishing.wait(_DELIVERY_LIMIT_S)
