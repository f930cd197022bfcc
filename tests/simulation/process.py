"""The real service in a process of its own, which takes one order at a time."""

import multiprocessing
import os
import resource
import signal
import sqlite3
import sys
import threading
import time
import traceback
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import structlog

from tests.simulation.readers import OUTAGE_TOLD_AFTER_S
from warnd.core.errors import InputError
from warnd.ingest.settings import load_settings
from warnd.service.feeds import file_dates
from warnd.service.health.alarm import Alarm
from warnd.service.health.lock import sole_instance
from warnd.service.runner import Service, load_checked
from warnd.store import database

PATIENCE_S = 300
HALTED = "halted"
_WARM = "tests.support.warm"
_CONTEXT = multiprocessing.get_context("forkserver")


class Trap(NamedTuple):
    """The Nth call or return in the files that `area` names, in whichever thread."""

    area: str
    count: int
    halts: bool = False  # the thread stops there and says so, instead of dying


class Order(NamedTuple):
    clock_s: int
    uptime_s: int  # the true time, which moves the monotonic clock
    feeds: list[str]  # to pull besides the gauge files
    troubled: bool = False  # the database may be locked, or the disk full, throughout
    trap: Trap | None = None


class Usage(NamedTuple):
    memory_kb: int
    files: int
    threads: int


class Outcome(NamedTuple):
    pulled: bool
    scored: bool
    idle: bool
    errors: list[str]
    usage: Usage


class Process:
    def __init__(self, config):
        _CONTEXT.set_forkserver_preload([_WARM])
        self._pipe, far_end = _CONTEXT.Pipe()
        self._child = _CONTEXT.Process(target=serve, args=(config, far_end), daemon=True)
        self._child.start()
        far_end.close()
        _, self.cpu_s = self._pipe.recv()  # it has the instance lock, which needs a byte of disk

    def ask(self, order):
        """An Order gives an Outcome, HALTED, or None if the process died; "reload", any refusal."""
        try:
            self._pipe.send(order)
            assert self._pipe.poll(PATIENCE_S), "the service hangs"
            answer, self.cpu_s = self._pipe.recv()
        except (EOFError, ConnectionError):
            self._child.join()
            assert self._child.exitcode == -signal.SIGKILL, "the service ended by itself"
            return None
        return answer

    def limit_files(self, size):
        """Any write beyond this many bytes of a file fails; None lifts the limit."""
        limit = resource.RLIM_INFINITY if size is None else size
        resource.prlimit(self._child.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))

    def shoot(self):
        self._child.kill()

    def kill(self):
        self.shoot()
        self._child.join()


def serve(config, pipe):
    import_module(_WARM)  # if the fork server did not, later imports would look like a leak
    runner = Runner(config, lambda answer: pipe.send((answer, time.process_time())))
    with sole_instance(config.parent / "state"):
        runner.answer("ready")
        while True:
            order = pipe.recv()
            runner.answer(runner.reload() if order == "reload" else runner.obey(order))


class Runner:
    """Takes the daemon's place, so that a day can pass in an instant."""

    def __init__(self, config, answer):
        self.config, self.answer, self.service, self.alarm = config, answer, None, None
        self.order, self.errors, self.sent = None, [], threading.Event()
        self.lock_wait_s, monotonic = database.LOCK_WAIT_S, time.monotonic
        time.monotonic = lambda: monotonic() + self.order.uptime_s
        file_dates.uptime_s = time.monotonic
        structlog.configure(processors=[self._note_log])

    def _note_log(self, logger, method, entry):
        if entry["event"] == "message sent":
            self.sent.set()
        if entry.get("exc_info"):
            self._note_error(sys.exc_info()[1])
        raise structlog.DropEvent

    def _note_error(self, error):
        if not (self.order.troubled and isinstance(error, sqlite3.OperationalError | InputError)):
            self.errors.append("".join(traceback.format_exception(error)))

    def reload(self):
        try:
            watchlist = load_checked(self.config)
            if self.service:  # a full disk may have kept it from starting
                self.service.configure(watchlist)
        except InputError as error:
            return str(error)
        return ""

    def obey(self, order):
        if self.service and not order.troubled:
            self._wait_for_courier(troubled=False)
        self.order, done = order, []
        database.LOCK_WAIT_S = 0.005 if order.troubled else self.lock_wait_s
        self._set_trap(order.trap)
        try:
            self._cycle(done)
        except Exception as error:
            self._note_error(error)
            self.alarm.note_failure(error)
        idle = self.service is None or self._wait_for_courier(order.troubled)
        self._set_trap(None)
        self.alarm.finish_telling()
        if "scored" not in done:
            self.order = order._replace(clock_s=order.clock_s + OUTAGE_TOLD_AFTER_S)
            self.alarm.finish_telling()
        errors, self.errors = self.errors, []
        return Outcome("pulled" in done, "scored" in done, idle, errors, usage())

    def _cycle(self, done):
        if self.alarm is None:
            self.alarm = Alarm(load_settings(self.config), lambda: self.order.clock_s)
            self.alarm.note_start()
        if self.service is None:
            self.service = Service(load_checked(self.config), self.alarm.clock, self.alarm)
        service = self.service
        try:
            due = {service.files.name, *self.order.feeds, *service.task_faults}
            for task in [task for task in service.tasks if task.name in due]:
                service.pull(task)
        except Exception:
            with service.store() as store:  # the daemon goes on trying to send
                service.courier.dispatch(store)
            raise
        done.append("pulled")
        service.score_and_send()
        done.append("scored")

    def _wait_for_courier(self, troubled):
        """A courier that cannot record an answer waits until it can, which may be days."""
        courier = self.service.courier
        while troubled and not self.sent.is_set() and not courier.wait(0.01):
            pass
        if idle := courier.wait(0.1 if troubled else PATIENCE_S):
            self.sent.clear()
        return idle

    def _set_trap(self, trap):
        def count(frame, event, argument):
            nonlocal left
            if event in ("call", "return") and trap.area in frame.f_code.co_filename:
                left -= 1
                if left == 0 and trap.halts:
                    self.answer(HALTED)
                    threading.Event().wait()
                if left == 0:
                    os.kill(os.getpid(), signal.SIGKILL)

        left = trap and trap.count
        threading.setprofile(count if trap else None)
        sys.setprofile(count if trap else None)


def usage():
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    files = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
    return Usage(int(status["RssAnon"].split()[0]), files, int(status["Threads"]))
