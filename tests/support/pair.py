"""A primary and its standby, on clocks that the test sets, with a line between that can be cut."""

from contextlib import contextmanager

from tests.support.receiver import Receiver
from tests.support.station import ONE_SITE, Station, at
from warnd.web.app import create_app

SECRET = "what only the two machines know"
SHARED = '[standby]\nsecret = { file = "secret" }\n'
TAKEN_OVER = "[Standby] The standby has taken over the landslide alerts"
HANDED_BACK = "[Standby] The standby has handed back to the primary"
STOOD_DOWN = "Stand-down to normal: The Slope"


def marked(*subjects):
    return [f"[Standby] {subject}" for subject in subjects]


def machine(folder, mail):
    folder.mkdir()
    station = Station(folder, mail)
    station.write("secret", SECRET)
    station.rain([0])
    station.now_s = at(1)
    return station


class Pair:
    """`line.answer` is what the standby's calls meet: at first, the primary's console."""

    def __init__(self, folder, mail, line):
        self.primary, self.standby = (machine(folder / name, mail) for name in ("one", "two"))
        self.mail, self.line, self.is_dead = mail, line, False
        self.configure()
        self.mend()

    def configure(self, places=ONE_SITE, top="", on_standby=None):
        self.primary.configure(f"{places}[web]\n{SHARED}", top)
        own = f'{on_standby or places}{SHARED}primary_url = "{self.line.url}"\n'
        self.standby.configure(own, top)
        self._console = None

    def forward(self, post):
        primary = self.primary
        self._console = self._console or create_app(
            primary.service.watchlist, lambda: primary.now_s
        )
        reply = self._console.test_client().post(post.path, data=post.body, headers=post.headers)
        return reply.status_code, reply.data, dict(reply.headers)

    def mend(self):
        self.is_dead, self.line.answer = False, self.forward

    def cut(self):
        self.line.answers(502, b"<h1>Bad Gateway</h1>")

    def kill(self):
        self.cut()
        self.is_dead = True
        self.primary.restart()

    def rain(self, rain_mm):
        self.primary.rain(rain_mm)
        self.standby.rain(rain_mm)

    def run(self, *steps_min, standby=True):
        """Let each stretch of minutes pass, with a cycle on each machine after it."""
        for minutes in steps_min:
            self.primary.now_s += minutes * 60
            self.standby.now_s += minutes * 60
            for station, runs in (self.primary, not self.is_dead), (self.standby, standby):
                if runs:
                    station.run_at(station.now_s)

    def heard(self, *steps_min, standby=True):
        self.run(*steps_min, standby=standby)
        return self.mail.subjects()


@contextmanager
def started_pair(folder, mail):
    with Receiver() as line:
        pair = Pair(folder, mail, line)
        pair.run(0, 1)
        yield pair
