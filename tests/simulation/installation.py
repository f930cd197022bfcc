"""The service's folder, as an operator meets it: settings, commands and the database file."""

import json
import shutil
import sqlite3
from datetime import datetime
from pathlib import Path
from string import Template
from unittest.mock import patch

from tests.simulation.gauges import GAUGES
from tests.simulation.judge import Claim
from tests.simulation.postbox import LEVELS
from tests.support.commands import warnd

_HERE = Path(__file__).parent


class Installation:
    def __init__(self, folder, services, mail_port, digest, bridge_rain):
        self.folder, self.config, self.state = folder, folder / "warnd.toml", folder / "state"
        self.digest, self._lock = digest, None
        self.names = {gauge: gauge for gauge in GAUGES}  # in the settings
        self.keys = dict.fromkeys(GAUGES, "")  # a line that changes nothing about its files
        self.bridge_rain, self.last_action = bridge_rain, None
        self._values = {
            "port": mail_port,
            "edition": 0,
            "digest": json.dumps(digest),
            "usgs": services.usgs.url,
            "cmr": services.earthdata.catalogue.url,
            "login": services.earthdata.login.url,
            "weather": services.open_meteo.url,
        }
        self.write_settings()

    def write_settings(self):
        """Sound ones, which differ each time."""
        self._values["edition"] += 1
        edited = {f"{gauge}_key": line for gauge, line in self.keys.items()}
        edited["bridge_rain"] = json.dumps([self.names[gauge] for gauge in self.bridge_rain])
        template = Template((_HERE / "settings.template").read_text())
        self.config.write_text(template.substitute(self._values | self.names | edited))
        for pack in ("rules.toml", "bursts.toml"):
            shutil.copyfile(_HERE / pack, self.folder / pack)

    def spoil(self, name, sound, spoilt):
        (self.folder / name).write_text((self.folder / name).read_text().replace(sound, spoilt))

    def lock(self):
        lock = sqlite3.connect(self.state / "warnd.db", 60, check_same_thread=False)
        lock.execute("BEGIN IMMEDIATE")
        self._lock = lock

    def unlock(self):
        lock, self._lock = self._lock, None
        if lock:
            lock.close()

    def back_up(self):
        self._command("backup", self.folder / "backup.db")

    def restore(self):
        shutil.rmtree(self.state)
        self.state.mkdir()
        (self.folder / "backup.db").rename(self.state / "warnd.db")

    def scored_s(self):
        return datetime.fromisoformat(self._status()["scored_at"]).timestamp()

    def claims(self):
        status = self._status()
        return {place["id"]: _claim_of(place) for place in status["sites"] + status["zones"]}

    def undelivered(self):
        return {item["address"] for item in self._status()["undelivered"]}

    def act(self, clock_s, command, *words):
        self.last_action = (command, *words)
        with patch("warnd.cli.acting.wall_clock", lambda: clock_s):
            return self._command(command, *words, "--who", "ana", "--why", "inspected")

    def _status(self):
        return json.loads(self._command("status", "--json"))

    def _command(self, name, *words):
        return warnd(name, "--config", self.config, *words).out


def _claim_of(place):
    level, rule_level = LEVELS[place["level"]], LEVELS[place.get("rule_level") or place["level"]]
    orders = frozenset(filter(place.get, ["acknowledged", "silence", "override"]))
    return Claim(level, rule_level, place["data"] == "blind", place.get("alert_s"), orders)
