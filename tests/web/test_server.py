import time

from waitress.trigger import trigger

from tests.support.mailserver import free_port
from tests.support.station import ONE_SITE
from warnd.service.runner import load_checked
from warnd.web.server import serving


def test_the_console_stops_cleanly_when_a_last_answer_wakes_it_first(station, monkeypatch):
    wake = trigger._physical_pull

    def wake_after_another_thread(self):
        wake(self)
        time.sleep(0.1)
        wake(self)

    monkeypatch.setattr(trigger, "_physical_pull", wake_after_another_thread)
    station.configure(ONE_SITE, top=f'[web]\nlisten = "127.0.0.1:{free_port()}"')
    watchlist = load_checked(station.config)
    for _ in range(2):  # the second start shows that the port was given back
        with serving(watchlist) as thread:
            assert thread.is_alive()
        assert not thread.is_alive()
