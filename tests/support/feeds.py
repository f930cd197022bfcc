"""Run feeds against the stand-ins, keeping what the store would keep."""

from collections import defaultdict

import numpy as np

from tests.support.faults import inject
from warnd.cli.demo.standins import StandIns
from warnd.config.feeds import Imerg, Network, OpenMeteo, Smap
from warnd.config.fields import validate
from warnd.core.readings import READING
from warnd.core.times import utc_seconds
from warnd.ingest.feeds.contract import Problem, PullContext
from warnd.ingest.feeds.imerg import ImergFeed
from warnd.ingest.feeds.open_meteo.feed import OpenMeteoFeed
from warnd.ingest.feeds.smap import SmapFeed

PERAK = {"km43": (4.59, 101.35)}


class Keeper:
    """`batches` and `problems` are those of the last pull."""

    def __init__(self):
        self.receipts, self._readings = {}, defaultdict(list)
        self.batches, self.problems = [], []

    def take(self, outcomes):
        self.batches, self.problems = [], []
        for outcome in outcomes:
            if isinstance(outcome, Problem):
                self.problems.append(str(outcome))
                continue
            self.batches += [outcome] if outcome.readings or outcome.forecasts else []
            for source, readings in outcome.readings.items():
                self._readings[source] += list(readings)
            receipts = self.receipts | dict(outcome.receipts)
            self.receipts = {key: text for key, text in receipts.items() if text is not None}
        return self

    def __getitem__(self, source):
        return np.sort(np.array(self._readings[source], READING), order=["start_s", "rank"])

    @property
    def origins(self):
        return [batch.origin for batch in self.batches]


class Bench(StandIns):
    """Stand-ins with a clock to set. It rains 1 mm an hour, and the soil is the same all over."""

    def __init__(self, folder):
        self.now_s, self.folder, self.kept = utc_seconds("2026-11-15T06:00"), folder, Keeper()
        moisture = {"surface": 0.3, "root": 0.25, "l3": 0.2}
        super().__init__(
            lambda: self.now_s, lambda *_: 1.0, lambda layer, *_: moisture[layer], folder
        )

    def _settings(self, kind, feed, changes):
        return validate(kind, self.settings[feed] | {"first_pull": "2d"} | changes, "test")

    def imerg(self, places=PERAK, **changes):
        settings = self._settings(Imerg, "imerg", changes)
        return ImergFeed(settings, Network(), places, self.folder / "cache")

    def smap(self, places=PERAK, **changes):
        settings = self._settings(Smap, "smap", {"first_pull": "4d"} | changes)
        return SmapFeed(settings, Network(), places, self.folder / "cache")

    def weather(self, places=PERAK, rain_places=PERAK, **changes):
        settings = self._settings(OpenMeteo, "open_meteo", changes)
        return OpenMeteoFeed(settings, Network(), places, rain_places, self.folder)

    def ask(self, *days, **more):
        period_s = tuple(map(utc_seconds, days)) or None
        return PullContext(self.now_s, self.kept.receipts, period_s, **more)

    def pull(self, feed, *days, **more):
        for server in self.servers:
            server.requests.clear()
        return self.kept.take(feed.pull(self.ask(*days, **more)))

    def pull_with(self, server, fault, feed, *days):
        mend = inject(server, fault)
        try:
            return self.pull(feed, *days)
        finally:
            mend()
