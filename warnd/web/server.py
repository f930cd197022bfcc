"""Serving the console over HTTP."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

from waitress import create_server
from waitress.wasyncore import close_all

from warnd.core.errors import InputError
from warnd.core.times import Clock, wall_clock
from warnd.service.sites.watchlist import Watchlist
from warnd.web.app import MAX_REQUEST_BYTES, create_app

_THREADS = 8
_CONNECTIONS = 500
_IDLE_S = 30


@contextmanager
def serving(watchlist: Watchlist, clock: Clock = wall_clock) -> Iterator[Thread]:
    """Serve in the background while the block lasts."""
    web, sockets = watchlist.settings.web, dict[int, Any]()
    assert web is not None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it reports every busy moment
    app = create_app(watchlist, clock)
    try:
        server = create_server(
            app,
            sockets,
            listen=web.listen,
            url_prefix=urlsplit(watchlist.settings.public_url).path,
            ident="warnd",
            threads=_THREADS,
            connection_limit=_CONNECTIONS,
            channel_timeout=_IDLE_S,
            # Up to here, an upload that is too large is refused with an explanation.
            max_request_body_size=4 * MAX_REQUEST_BYTES,
            trusted_proxy=web.proxy,
            trusted_proxy_headers="x-forwarded-for",
            asyncore_use_poll=True,
        )
    except (OSError, ValueError) as error:
        cause = f"the console cannot listen on {web.listen}: {getattr(error, 'strerror', error)}"
        raise InputError("web.listen", cause, "Choose another address or port.") from None
    thread = Thread(target=server.run, name="console", daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        server.task_dispatcher.shutdown()
        _stop(thread, sockets)


def _stop(thread: Thread, sockets: dict[int, Any]) -> None:
    """The loop ends once it has no socket. They are closed after it, as one of them wakes it."""
    taken: dict[int, Any] = {}

    def take_sockets() -> None:
        taken.update(sockets)
        sockets.clear()

    waker = next(one for one in list(sockets.values()) if hasattr(one, "pull_trigger"))
    waker.pull_trigger(take_sockets)
    thread.join(_IDLE_S)
    close_all(taken)
