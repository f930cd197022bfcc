"""Two real services and a real mail server, with a line between the two that is cut."""

import signal
from contextlib import suppress
from http.client import HTTPConnection

from tests.support.daemon import running, until_today
from tests.support.duty import WARNING
from tests.support.mailserver import free_port, wait_until
from tests.support.pair import HANDED_BACK, SHARED, TAKEN_OVER, machine
from tests.support.receiver import Receiver
from tests.support.station import ONE_SITE


def test_both_send_across_a_cut_and_the_standby_alone_once_the_primary_is_killed(tmp_path, mail):
    primary, standby = machine(tmp_path / "one", mail), machine(tmp_path / "two", mail)
    port, heard = free_port(), []

    def hear(*subjects):
        wait_until(lambda: heard.extend(mail.subjects()) or set(subjects) <= set(heard))

    def relay(post):
        with suppress(OSError):
            far = HTTPConnection("127.0.0.1", port)
            far.request("POST", post.path, post.body, post.headers)
            with far.getresponse() as reply:
                return reply.status, reply.read(), dict(reply.headers)
        return 502, b"", {}

    with Receiver() as line:
        line.answer, shared = relay, f'{ONE_SITE}{SHARED}take_over_after = "2s"\n'
        primary.configure(f'{shared}[web]\nlisten = "127.0.0.1:{port}"\n')
        standby.configure(f'{shared}primary_url = "{line.url}"\n')
        for station in primary, standby:
            station.write("main.csv", until_today([0] * 29 + [70]))
        with running(primary) as (first, _):
            hear(WARNING)
            wait_until(lambda: "console started" in (primary.folder / "log").read_text())
            with running(standby) as (second, _):
                wait_until(lambda: "is ready" in primary.command("status").out)
                assert mail.subjects() == []

                line.answers(502)
                hear(TAKEN_OVER, "warnd's standby is missing or not working")
                line.answer = relay
                hear(HANDED_BACK, "warnd's standby is back")

                first.kill()
                standby.write("main.csv", until_today([0] * 29 + [7]))
                second.send_signal(signal.SIGHUP)  # so that the file is read at once
                hear("[Standby] Stand-down to normal: The Slope")
    assert f"[Standby] {WARNING}" not in heard
