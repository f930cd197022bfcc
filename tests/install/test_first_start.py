"""The first start compiles, which a slow server may take longer over than systemd allows."""

import socket

import numba
import pytest

from warnd.core import compiled
from warnd.core.times import wall_clock
from warnd.service.health.startup import guarded


def loop_of(module):
    def loop():
        return 0

    loop.__module__ = module
    return numba.njit(loop)


def test_systemd_is_asked_to_wait_only_while_our_own_loops_are_compiled(station, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as systemd:
        systemd.bind("")
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{systemd.getsockname()[1:].decode()}")
        with guarded(station.config, True, wall_clock):
            loop_of("numpy")()
            with pytest.raises(BlockingIOError):
                systemd.recv(999)
            loop_of(compiled.__name__)()
            assert systemd.recv(999) == b"EXTEND_TIMEOUT_USEC=300000000"
