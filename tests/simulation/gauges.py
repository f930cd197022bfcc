"""The gauges: what they measure, when they write it, and the files that they write."""

import os
from collections import deque
from functools import lru_cache
from typing import NamedTuple

from tests.simulation.days import DAY_S, HOUR_S, MINUTE_S, date_of, day_at, hours_s, local, start_s

HISTORY_DAYS = 16
GAUGES = ("hand", "logger", "lone")
STORM_UM = 40_000  # in a day
_SHORT_FILE_S = 2 * DAY_S
_LOGIN_PAGE = "<html>Session expired</html>\n"
_SHOWERS = 4  # a day's rain is real; its hours are made up


class Row(NamedTuple):
    written_s: int
    start_s: int
    rain_um: int


class Death(NamedTuple):
    gauge: str
    first_s: int
    stop_s: int
    has_backlog: bool  # it went on measuring, and sends it all when it is back


def draw_rows(chance, rain_um, days):
    """All that each gauge would write. `lone` is further off, and sees less or more."""
    rows = {gauge: [] for gauge in GAUGES}
    for day in range(days.start - HISTORY_DAYS, days.stop + 1):
        rows["hand"] += _hand_rows(chance, day, rain_um(day), punctual=day < days.start)
        for gauge, share in [("logger", 1), ("lone", chance.choice([0.3, 0.6, 1, 1.3]))]:
            rows[gauge] += _hourly_rows(chance, day, round(share * rain_um(day)))
    return rows


def _hourly_rows(chance, day, rain_um):
    hours = hours_s(day)
    first = chance.randrange(len(hours) - _SHOWERS + 1)
    wet_s = chance.choice([hours[first : first + _SHOWERS], chance.sample(hours, _SHOWERS)])
    showers_um = {s: (rain_um // 100 + n) // _SHOWERS * 100 for n, s in enumerate(wet_s)}
    written_after_s = HOUR_S + chance.randrange(14 * MINUTE_S)
    return [Row(hour_s + written_after_s, hour_s, showers_um.get(hour_s, 0)) for hour_s in hours]


def _hand_rows(chance, day, rain_um, punctual):
    """Most days are entered next morning. Some, storms most of all, come late, wrong or never."""
    due_s = start_s(day + 1) + chance.randrange(HOUR_S, 9 * HOUR_S)
    later_s = due_s + chance.choice([1, 1, 2, 3, 5, 9, 12]) * DAY_S
    row = Row(due_s, start_s(day), rain_um)
    fate = 1 if punctual else chance.random() / (3 if rain_um >= STORM_UM else 1)
    if fate < 0.02:
        return []
    if fate < 0.10:
        return [row._replace(written_s=later_s)]
    if fate < 0.20 and rain_um >= 1_000:
        mistaken_um = min(int(rain_um * chance.choice([0.1, 0.5, 3])) // 100 * 100, 250_000)
        return [row._replace(rain_um=mistaken_um), row._replace(written_s=later_s)]
    return [row]


def survivors(rows, death):
    """The rows that are written in spite of a death, some of them late."""
    for row in rows:
        if not death.first_s <= row.written_s < death.stop_s:
            yield row
        elif death.has_backlog:
            yield row._replace(written_s=death.stop_s)


@lru_cache(maxsize=5_000)
def _line(period_s, rain_um, daily):
    stamp = f"{local(period_s):%Y-%m-%d}" if daily else f"{local(period_s):%Y-%m-%d %H:%M}"
    return f"{stamp},{rain_um / 1000}\n"


class Gauge:
    """Writes a file a month or, if `is_short`, one file that holds only its last two days."""

    def __init__(self, folder, name, rows, is_short):
        self.folder, self.name, self.is_short = folder, name, is_short
        self._unwritten = deque(sorted(rows, key=lambda row: row.written_s))
        self._tables, self._files = {}, {}  # by name: its rows; its text and time
        self._copies, self._on_disk = deque(maxlen=5), {}

    def advance(self, now_s, mishaps, may_forget):
        """Write what is due. Returns the rain that the files hold, unless they are spoilt.

        The judge must know what was stored before a short file `may_forget` any of it.
        """
        if mishaps.get("older copy") == self.name and self._copies:
            files, rows_um = self._copies[0]
            self._put(files)
            return rows_um
        times_s = {}
        while self._unwritten and self._unwritten[0].written_s <= now_s:
            row = self._unwritten.popleft()
            month = "now" if self.is_short else f"{date_of(day_at(row.start_s)):%Y-%m}"
            self._tables.setdefault(name := f"{self.name}-{month}.csv", {})[row.start_s] = row
            times_s[name] = row.written_s
        for name, written_s in times_s.items():
            table = self._tables[name]
            if self.is_short and may_forget:
                oldest_s = max(table) - _SHORT_FILE_S
                table = self._tables[name] = {s: row for s, row in table.items() if s > oldest_s}
            self._files[name] = self._text(table), written_s
        if mishaps.get("garbled file") == self.name:
            changed = [
                name for name, file in self._files.items() if file != self._on_disk.get(name)
            ]
            self._put(dict.fromkeys(changed, (_LOGIN_PAGE, now_s)))
            return {}
        self._put(self._files)
        recent = sorted(self._tables)[-3:]
        rows_um = {s: row.rain_um for name in recent for s, row in self._tables[name].items()}
        self._copies.append((dict(self._files), rows_um))
        return rows_um

    def _text(self, table):
        daily = self.name == "hand"
        lines = (_line(period_s, row.rain_um, daily) for period_s, row in sorted(table.items()))
        return "".join(["date,rain_mm\n" if daily else "time,rain_mm\n", *lines])

    def _put(self, files):
        for name, (text, written_s) in files.items():
            if self._on_disk.get(name) != (text, written_s):
                (self.folder / name).write_text(text)
                os.utime(self.folder / name, (written_s, written_s))
                self._on_disk[name] = text, written_s
