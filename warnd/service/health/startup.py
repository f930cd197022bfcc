"""Starting the service so that no failure, from reading the settings onwards, goes untold.

How to reach the recipients is kept apart, for a start at which the settings can no longer be read.
"""

import json
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import structlog

from warnd.config.fields import validate
from warnd.config.loading import SYSTEM_STATE, LoadedSettings, find_settings, load_top_keys
from warnd.config.settings import Settings
from warnd.core.errors import InputError
from warnd.core.progress import while_compiling
from warnd.core.threads import repeating
from warnd.core.times import Clock
from warnd.ingest.settings import load_settings
from warnd.notify.channels.registry import TABLE_CHANNELS
from warnd.service.health import systemd
from warnd.service.health.alarm import Alarm
from warnd.service.health.lock import AlreadyRunning, sole_instance
from warnd.store.database import FILE_NAME, Store, StoreError
from warnd.store.marks import Marks

log = structlog.get_logger()

_MORE_TIME = "EXTEND_TIMEOUT_USEC=300000000"
_CONTACTS = "contacts"
# Enough to reach the recipients. They say where secrets are kept, and hold none.
_CONTACT_KEYS = {"timezone", "messages", "recipients", "network", "smtp", "microsoft365", "maildir"}
_CONTACT_KEYS |= {"standby", *(channel.tables for channel in TABLE_CHANNELS.values())}


def remember_contacts(settings: LoadedSettings, now_s: int) -> None:
    """Keep, in a mark, those settings that say how to reach the recipients."""
    table = settings.model_dump(
        mode="json", include=_CONTACT_KEYS, exclude_unset=True, round_trip=True
    )
    marks, text = Marks(settings.state_dir), json.dumps({str(settings.path): table})
    if marks.text(_CONTACTS) != text:
        marks.set(_CONTACTS, now_s, text)


def remembered_contacts(path: Path) -> Settings | None:
    """Return the contacts as they stood when the service last ran on these settings."""
    state_dirs = [path.parent / "state", Path(SYSTEM_STATE)]
    with suppress(InputError):
        state_dirs = [load_top_keys(path).state_dir]
    for state_dir in state_dirs:
        with suppress(InputError, KeyError, ValueError):
            table = json.loads(Marks(state_dir).text(_CONTACTS))[str(path)]
            return validate(Settings, table | {"state_dir": str(state_dir)}, path, path.parent)
    return None


@contextmanager
def guarded(
    config: Path | None, once: bool, clock: Clock
) -> Iterator[tuple[LoadedSettings, Alarm]]:
    """Load the settings, lock the state folder, and keep an alarm watching over the block."""
    path = find_settings(config).absolute()
    try:
        settings = load_settings(path)
    except Exception as error:
        if last_good := remembered_contacts(path):
            with suppress(Exception), _watching(Alarm(last_good, clock), once):
                raise error from None
        raise
    alarm = Alarm(settings, clock)
    with _watching(alarm, once), while_compiling(_log_compiling, _ask_time_to_compile):
        _upgrade_database(settings.state_dir)
        yield settings, alarm


@cache
def _log_compiling() -> None:
    log.info("compiling for this machine")


def _ask_time_to_compile() -> None:
    """Put off systemd's timeout and watchdog, as a restart would only begin the work again."""
    systemd.notify(_MORE_TIME)


def _upgrade_database(state_dir: Path) -> None:
    """Upgrade a database of an older format, and have systemd wait for as long as that takes."""

    def still_opening() -> None:
        systemd.notify(_MORE_TIME, "STATUS=Upgrading the database. No site is being watched")

    if (state_dir / FILE_NAME).exists():
        with repeating(still_opening, 1), Store(state_dir) as store:
            store.compact()  # if an upgrade was cut short just before that step


@contextmanager
def _watching(alarm: Alarm, once: bool) -> Iterator[None]:
    """Hold the lock while the alarm ticks, and let it have its say however the block ends."""
    with ExitStack() as held:
        unlockable = None
        try:
            held.enter_context(sole_instance(alarm.settings.state_dir))
        except AlreadyRunning:
            alarm.note_other_instance()
            raise
        except OSError as error:
            unlockable = error
        alarm.note_start()
        held.callback(alarm.note_end)
        try:
            if unlockable:
                raise unlockable
            with repeating(alarm.tick, 1):
                yield
        except Exception as error:
            _tell_of_end(alarm, error, once)
            raise
        alarm.finish_telling()


def _tell_of_end(alarm: Alarm, error: Exception, once: bool) -> None:
    alarm.note_failure(error)
    in_store = isinstance(error, sqlite3.Error | StoreError)
    has_run = os.access(alarm.settings.state_dir / FILE_NAME, os.F_OK)
    being_set_up = not (has_run or in_store or isinstance(error, OSError))
    # Whoever started it at a terminal reads the error there.
    if not (being_set_up or sys.stderr.isatty()):
        # Unless systemd or cron starts it again, this is the last chance to say so.
        alarm.finish_telling(at_once=in_store and not (once or "NOTIFY_SOCKET" in os.environ))
