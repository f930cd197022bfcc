"""Calling an outside monitor, which raises the alarm when the calls stop."""

import time

import structlog

from warnd.config.settings import Settings
from warnd.core.errors import InputError
from warnd.ingest.feeds.http import Client
from warnd.service.standby.state import shares_monitor
from warnd.store import outbox
from warnd.store.database import Store

log = structlog.get_logger()

_SHORTEST_GAP_S = 30


class Heartbeat:
    """Calls the settings' `heartbeat_url`, at most twice a minute."""

    def __init__(self) -> None:
        self._next_at = 0.0

    def beat(self, settings: Settings, now_s: int) -> None:
        """Call the monitor after a cycle, unless messages are not reaching some address."""
        if settings.heartbeat_url is None or time.monotonic() < self._next_at:
            return
        with Store(settings.state_dir) as store:
            if outbox.trouble(store, now_s).addresses or shares_monitor(store, settings):
                return
        self._next_at = time.monotonic() + _SHORTEST_GAP_S
        try:
            Client(settings.network, patience_s=0).get(settings.heartbeat_url, deadline_s=10)
        except InputError as error:
            log.warning("the heartbeat failed", problem=str(error))
