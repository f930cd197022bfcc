"""However many addresses wait, the threads are few, and those that hang keep no other waiting."""

import threading
from queue import Queue

import pytest

from warnd.notify import senders
from warnd.notify.senders import Senders
from warnd.store.outbox import Route


class Addresses:
    """Those whose names begin with "dead" hang until they are let go."""

    def __init__(self, channel):
        self.channel, self.served, self.let_go = channel, Queue(), threading.Event()
        self.senders = Senders(self.serve, lambda: None)
        self.senders.channels, self.threads = {channel: None}, set()

    def serve(self, route, session):
        self.threads.add(threading.get_ident())
        if route.address.startswith("dead"):
            self.let_go.wait(60)
        else:
            self.served.put(route.address)
        return True

    def send(self, dead, good):
        """Send to both, the dead first, and wait until all the good have been served."""
        names = [f"dead{n}" for n in range(dead)] + [f"good{n}" for n in range(good)]
        self.senders.add((Route(self.channel, name), False) for name in names)
        assert {self.served.get(timeout=20) for _ in range(good)} == set(names[dead:])

    def time_out(self):
        self.let_go.set()
        assert self.senders.wait(20)
        self.let_go.clear()


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(senders, "PATIENCE_S", 0.05)
    monkeypatch.setattr(senders, "_TICK_S", 0.01)


def test_2000_webhooks_pass_100_that_hang_on_at_most_128_threads():
    addresses = Addresses("webhook")
    addresses.send(dead=100, good=2_000)
    assert 100 < len(addresses.threads) <= 128
    addresses.time_out()


def test_addresses_that_have_hung_before_leave_half_the_threads_to_the_others():
    addresses = Addresses("email")
    addresses.send(dead=senders.MOST_THREADS - 1, good=1)
    threading.Event().wait(2 * senders.PATIENCE_S)
    addresses.time_out()
    addresses.send(dead=senders.MOST_THREADS + 8, good=5)  # or they would take every thread
    addresses.time_out()
