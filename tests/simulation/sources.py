"""What each source of rain has told the service, by the manual. It shares no code with warnd."""

from bisect import bisect
from math import inf
from typing import NamedTuple

from tests.simulation.days import DAY_S, HOUR_S, LOCAL, MINUTE_S, day_at, hours_s, start_s

TAKEOVER_S = 72 * HOUR_S
_MOST_AHEAD_S = 14 * HOUR_S


class Entry(NamedTuple):
    """An officer's correction."""

    start_s: int
    rain_um: int | None  # None strikes the period out
    is_final: bool  # the gauge had reported the period; otherwise this is the least that fell
    is_running: bool  # the period was not over


class Source:
    """A gauge or the satellite. Periods go by their start."""

    def __init__(self, name, step_s, zone=LOCAL, delay_s=0):
        self.name, self.step_s, self.zone, self.delay_s = name, step_s, zone, delay_s
        self.is_hourly = step_s == HOUR_S
        self.reported_um, self.entries, self.last_entry_s = {}, {}, 0
        self._early, self._doubted = set(), set()

    def end_s(self, period_s):
        if self.is_hourly:
            return period_s + HOUR_S
        return start_s(day_at(period_s, self.zone) + 1, self.zone)

    def read(self, rows_um, clock_s):
        """Take the rows on offer, but for any that start over 14 hours ahead of the clock."""
        slow = bool(rows_um) and self.end_s(max(rows_um)) > clock_s
        if not slow:
            self._doubted -= rows_um.keys()
        for period_s, rain_um in rows_um.items():
            if period_s > clock_s + _MOST_AHEAD_S or self.reported_um.get(period_s) == rain_um:
                continue
            self.reported_um[period_s] = rain_um
            if self.end_s(period_s) > clock_s:
                self._early.add(period_s)
            if slow and not rain_um:
                self._doubted.add(period_s)

    def enter(self, number, period_s, rain_um, clock_s):
        running = clock_s < self.end_s(period_s)
        final = period_s in self.reported_um and not running
        self.entries[number] = Entry(period_s, rain_um, final, running)
        self.last_entry_s = clock_s

    def record(self, trusting=True, before_s=None):
        """Unless `trusting`, what came ahead of the clock is no sign that its period is over,
        and its zeros may have been filled in beforehand."""
        rain_um = dict(self.reported_um)
        for period_s in () if trusting else self._doubted:
            del rain_um[period_s]
        unfinished = set() if trusting else set(self._early)
        for entry in {entry.start_s: entry for entry in self.entries.values()}.values():
            if entry.is_running and entry.start_s not in rain_um:
                unfinished.add(entry.start_s)
            if entry.rain_um is None:
                rain_um.pop(entry.start_s, None)
            else:
                least_um = 0 if entry.is_final else rain_um.get(entry.start_s, 0)
                rain_um[entry.start_s] = max(entry.rain_um, least_um)
        if before_s:
            rain_um = {period_s: um for period_s, um in rain_um.items() if period_s < before_s}
        return Record(self, rain_um, unfinished, bool(self._doubted))


class Record:
    """One source's readings at one instant."""

    def __init__(self, source, rain_um, unfinished, has_doubts):
        self.source, self.rain_um, self._periods_s = source, rain_um, sorted(rain_um)
        self.newest_end_s = source.end_s(self._periods_s[-1])
        finished_s = next(s for s in reversed(self._periods_s) if s not in unfinished)
        self.reported_to_s = source.end_s(finished_s)
        self.is_open = has_doubts or self.reported_to_s < self.newest_end_s

    def is_overdue(self, now_s):
        source = self.source
        patience_s = 3 * HOUR_S if source.is_hourly else DAY_S
        return now_s >= self.newest_end_s + source.step_s + source.delay_s + patience_s

    def has_given_way_to(self, other, now_s):
        """Whether it has been silent for 72 hours, while the other sent all that was due."""
        takeover_s = self.newest_end_s + self.source.delay_s + TAKEOVER_S
        next_due_s = other.newest_end_s + other.source.step_s + other.source.delay_s
        return takeover_s <= min(now_s, next_due_s)

    def has_total(self, day):
        return not self.source.is_hourly and start_s(day, self.source.zone) in self.rain_um

    def rate_at(self, hour_s):
        """Micrometres in an hour, a day's being spread evenly. None if it has no reading."""
        if self.source.is_hourly:
            return self.rain_um.get(hour_s)
        hours = hours_s(day_at(hour_s, self.source.zone), self.source.zone)
        return self.rain_um[hours.start] / 24 if hours.start in self.rain_um else None

    def silence(self, instant_s):
        """From the reading before a missing period to the one after, or else without end."""
        after = bisect(self._periods_s, instant_s)
        first_s = self.source.end_s(self._periods_s[after - 1]) if after else -inf
        return first_s, self._periods_s[after] if after < len(self._periods_s) else inf

    def gap_at(self, period_s):
        """The wetter of the readings either side of a missing period, and the gap's length.

        Before the first reading and after the last there is no gap.
        """
        after = bisect(self._periods_s, period_s)
        if after in (0, len(self._periods_s)):
            return 0, 0
        before_s, after_s = self._periods_s[after - 1 : after + 1]
        wetter_um = max(self.rain_um[before_s], self.rain_um[after_s])
        return wetter_um, after_s - self.source.end_s(before_s)


def make_sources():
    hourly = [Source(name, HOUR_S, delay_s=15 * MINUTE_S) for name in ("logger", "lone")]
    daily = [Source("hand", DAY_S), Source("imerg", DAY_S, "UTC", 6 * HOUR_S)]
    return {source.name: source for source in hourly + daily}
