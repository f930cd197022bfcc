"""The long-running service: its schedule, its signals and its signs of life."""

import signal
import time
from datetime import UTC, datetime
from functools import partial
from threading import Event, Lock

import structlog
from apscheduler.schedulers.background import BackgroundScheduler

from warnd.core.errors import InputError
from warnd.core.threads import BackgroundTasks
from warnd.core.units import MINUTE_S
from warnd.service.feeds.old_forecasts import thin_forecasts_if_due
from warnd.service.health import systemd
from warnd.service.health.heartbeat import Heartbeat
from warnd.service.runner import Service, load_checked
from warnd.store import actions, feeds

log = structlog.get_logger()

SCORE_EVERY_S = MINUTE_S
RETRY_EVERY_S = 5
ACTIONS_EVERY_S = 1
_TICK_S = 0.25
_FIRST_FILES_WAIT_S = 45  # to score before the files are read would be to judge old data
_STOP_WAIT_S = 10
_SETTINGS = "settings"


class Daemon:
    """Runs a `Service` on a schedule until it is told to stop.

    The scheduler only starts background threads, so nothing that hangs can clog it.
    """

    def __init__(self, service: Service) -> None:
        self.service, self.background = service, BackgroundTasks()
        self.heartbeat = Heartbeat()
        self.scheduler = BackgroundScheduler(
            timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True}
        )
        self._cycle_wanted, self._scoring = Event(), Lock()
        self._stop_asked = False
        self._scheduled_s, self._fresh_starts = 0.0, 0
        self._last_action = 0
        service.request_cycle = self._cycle_wanted.set

    def run(self) -> None:
        """Run until SIGTERM or SIGINT, reloading the settings at each SIGHUP."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: setattr(self, "_stop_asked", True))
        # It is held back and looked for, so that it can end no child process either.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP})
        self.scheduler.start()
        self._schedule()
        systemd.notify("READY=1")
        log.info("started", sites=len(self.service.watchlist.sites))

        while not self._stop_asked:
            if signal.SIGHUP in signal.sigpending():
                signal.sigwait({signal.SIGHUP})
                self._reload()
            self.service.look_at_clock()
            if self.service.fresh_starts != self._fresh_starts:
                # The scheduler goes by the wall clock, and would sleep through a step back.
                log.warning("the clock jumped, or the service was frozen")
                self._schedule()
            if self.service.upkeep.is_busy:  # to be restarted would only begin the repair again
                systemd.notify("WATCHDOG=1")
            if self._cycle_wanted.is_set() and not self._awaiting_first_runs():
                self.background.start("cycle", self.cycle)
            time.sleep(_TICK_S)

        systemd.notify("STOPPING=1")
        self.scheduler.shutdown()
        self.background.wait(_STOP_WAIT_S)
        self.service.courier.stop(_STOP_WAIT_S)
        log.info("stopped")

    def _schedule(self) -> None:
        """Set up what runs when. This is the service's whole timetable."""
        service, start, watchdog_s = self.service, self.background.start, systemd.watchdog_s()
        service.look_at_clock()
        self._scheduled_s, self._fresh_starts = time.monotonic(), service.fresh_starts
        self.scheduler.remove_all_jobs()
        every = partial(self.scheduler.add_job, trigger="interval", next_run_time=datetime.now(UTC))
        for task in service.tasks:
            every(partial(service.start_pull, task), seconds=task.every_s)
        cycle_every_s = min(SCORE_EVERY_S, watchdog_s / 3) if watchdog_s else SCORE_EVERY_S
        every(self._cycle_wanted.set, seconds=cycle_every_s)
        every(partial(start, "retry", self._retry), seconds=RETRY_EVERY_S)
        every(partial(start, "actions", self._notice_actions), seconds=ACTIONS_EVERY_S)
        later = partial(self.scheduler.add_job, trigger="interval", seconds=MINUTE_S)
        later(service.catch_up)
        later(partial(start, "upkeep", service.upkeep.inspect_if_due))
        later(partial(start, "old forecasts", self._thin_forecasts))

    def _awaiting_first_runs(self) -> bool:
        """Say whether a first cycle should still wait for the gauge files or a background job."""
        service, waited_s = self.service, time.monotonic() - self._scheduled_s
        limits_s = {service.files.name: _FIRST_FILES_WAIT_S, **service.head_starts_s}
        awaited = service.catching_up.difference(service.task_faults)
        return any(name in awaited and waited_s < s for name, s in limits_s.items())

    def cycle(self) -> None:
        """Run one cycle and, once it is committed, give systemd and the monitor a sign of life."""
        with self._scoring:
            self._cycle_wanted.clear()
            self.service.score_and_send()
        systemd.notify("WATCHDOG=1", f"STATUS=Watching {len(self.service.watchlist.sites)} sites")
        if not self.service.is_failing:
            settings, now_s = self.service.watchlist.settings, self.service.clock()
            self.background.start("heartbeat", partial(self.heartbeat.beat, settings, now_s))

    def _thin_forecasts(self) -> None:
        thin_forecasts_if_due(self.service.watchlist, self.service.clock())

    def _retry(self) -> None:
        with self.service.store() as store:
            self.service.courier.dispatch(store)

    def _notice_actions(self) -> None:
        """Ask for a cycle if an officer has acted, which they do through the database."""
        with self.service.store() as store:
            seen, self._last_action = self._last_action, actions.last_action(store)
        if self._last_action != seen:
            self._cycle_wanted.set()

    def _reload(self) -> None:
        settings = self.service.watchlist.settings
        systemd.notify("RELOADING=1")
        try:
            watchlist = load_checked(settings.path)
            if watchlist.settings.state_dir != settings.state_dir:
                raise InputError(settings.path, "state_dir has changed", "Restart the service.")
            with self._scoring:
                self.service.configure(watchlist)
                self._schedule()
            log.info("settings reloaded", sites=len(watchlist.sites))
        except Exception as error:  # nothing in the new settings may stop the old ones
            log.error("the new settings were refused, and the old ones kept", problem=str(error))
            self.background.start(_SETTINGS, partial(self._note_refusal, str(error)))
        systemd.notify("READY=1")

    def _note_refusal(self, cause: str) -> None:
        problem = {_SETTINGS: f"the old ones are still in use. {cause}"}
        with self.service.store() as store:
            feeds.replace_problems(store, _SETTINGS, problem, self.service.clock())
