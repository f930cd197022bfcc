"""The rain between the readings of a running total, through its resets, wraps and glitches."""

from collections import Counter
from math import ceil
from typing import NamedTuple

import numpy as np

from warnd.config.gauge_format import clock_s
from warnd.core.rain_limits import judge_rain
from warnd.core.readings import Quality
from warnd.core.times import LONG_AGO_S
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S, UM_PER_MM
from warnd.ingest.gauges.intervals import RainIntervals, millimetres
from warnd.ingest.gauges.periods import Periods
from warnd.ingest.gauges.weighing import rain_above_noise
from warnd.ingest.tables.clocks import to_local

GLITCH_ROWS = 6
LARGEST_SLIP_UM = 2_600  # a drop of no more hides no rain
_RESET_SLACK_S = HOUR_S + 10 * MINUTE_S  # summer time, and a clock that drifts
_LONGEST_FLAT_GLITCH_ROWS = 2_000
_USUAL_WRAPS = (128, 256, 1_000, 1_024, 4_096, 10_000, 65_536)
_LARGEST_GUESSED_WRAP_UM = 2_600
_RESETS_THAT_SHOW_A_SCHEDULE = 3


class CounterStep(NamedTuple):
    """What one suspicious row of a counter is taken to mean."""

    row: int  # the next reading to believe
    rain_um: float  # since the last one believed
    note: str = ""
    doubtful: bool = False
    was_reset: bool = False


def rain_from_counter(
    totals: RainIntervals, periods: Periods, unit_um: float, step_s: int | None
) -> RainIntervals:
    """Turn running totals, in order of time, into the rain between the believable ones.

    `step_s` is the time between rows, if they are regular.
    """
    totals = totals.take(totals.rain_um >= 0)
    counter = _Counter(totals, periods, unit_um)
    rain_um = np.diff(totals.rain_um, prepend=0)
    believed, doubtful = np.ones(rain_um.size, bool), totals.doubtful
    settled, reset_s = 0, np.full(rain_um.size, LONG_AGO_S)
    for row in counter.rows_to_examine():
        if row > settled:
            step = counter.examine(row)
            settled = step.row
            believed[row:settled] = False
            rain_um[settled] = step.rain_um
            doubtful[settled] |= step.doubtful
            if step.was_reset and step_s:
                reset_s[row] = counter.counting_since_s(row, step_s)
            if step.note:
                periods.notes.add("faults of the counter", totals.lines[row], step.note)
    intervals = totals._replace(rain_um=rain_um).take(believed)
    start_s = np.maximum(intervals.end_s[:-1], reset_s[believed][1:])
    if counter.noise_um and start_s.size:
        known = ~np.isnan(intervals.rain_um)
        level_um = np.nancumsum(intervals.rain_um)
        above_um = rain_above_noise(intervals.end_s, level_um, counter.noise_um)
        intervals.rain_um[known] = above_um[known]
    return intervals.take(slice(1, None))._replace(start_s=start_s)


class _Counter:
    """Tells a counter's resets and wraps from its spikes and dips."""

    def __init__(self, totals: RainIntervals, periods: Periods, unit_um: float) -> None:
        self.at_s, self.total_um = totals.end_s, totals.rain_um
        self.settings, self.unit_um = periods.settings, unit_um
        self.local_s = to_local(self.at_s, periods.zone)
        self.noise_um = (self.settings.noise_mm or 0) * UM_PER_MM
        self.drops = np.flatnonzero(np.diff(self.total_um) < -self.noise_um) + 1
        self.reset_time_s = self._find_reset_time_s()
        self.moved = self._find_moved_resets()

    def _find_reset_time_s(self) -> int | None:
        """The time of day at which the counter is known, or is seen, to be reset."""
        if self.settings.resets_at is not None:
            return clock_s(self.settings.resets_at)
        deep = self.drops[2 * self.total_um[self.drops] <= self.total_um[self.drops - 1]]
        deep = deep[self.at_s[deep] - self.at_s[deep - 1] <= 3 * HOUR_S]
        hours = Counter((self.local_s[deep] % DAY_S // HOUR_S).tolist()).most_common(1)
        if not hours or hours[0][1] < max(_RESETS_THAT_SHOW_A_SCHEDULE, deep.size / 2):
            return None
        return hours[0][0] * HOUR_S

    def rows_to_examine(self) -> list[int]:
        """Each drop; the row before it, which may be a spike; and the first after a set reset."""
        before = self.drops[self.drops > 1] - 1
        return sorted({*self.drops.tolist(), *before.tolist(), *self._rows_after_set_resets()})

    def _rows_after_set_resets(self) -> list[int]:
        if self.settings.resets_at is None:
            return []
        days = (self.local_s - 1 - clock_s(self.settings.resets_at)) // DAY_S
        return (np.flatnonzero(np.diff(days)) + 1).tolist()

    def _find_moved_resets(self) -> dict[int, bool]:
        """Say which rows follow a reset, where it came a little before or after `resets_at`.

        Taken at its set time as well, it would count the same rain twice.
        """
        moved: dict[int, bool] = {}
        was_late, total_um = False, self.total_um
        for row in self._rows_after_set_resets():
            if (
                total_um[row] < total_um[row - 1]
                or self.at_s[row] - self.at_s[row - 1] > 3 * HOUR_S
            ):
                was_late = False
                continue
            due_s = self.at_s[row] - (self.local_s[row] - 1 - (self.reset_time_s or 0)) % DAY_S - 1
            first, last = np.searchsorted(
                self.at_s, [due_s - _RESET_SLACK_S, due_s + _RESET_SLACK_S]
            )
            near = self.drops[slice(*np.searchsorted(self.drops, [first, last + 1]))].tolist()
            near = [drop for drop in near if not self._comes_back(drop)]
            if near and self.at_s[near[0]] - due_s <= 3 * HOUR_S:
                moved |= {row: False, near[0]: True}
                was_late = near[0] > row
            elif last == total_um.size and total_um[row - 1] > 0:
                # The drop may be yet to come, and yesterday's total must not pass for a cloudburst.
                unchanged = total_um[row] == total_um[row - 1]
                if unchanged or was_late or not self._plausible(row, total_um[row]):
                    moved[row] = False
        return moved

    def _comes_back(self, drop: int) -> bool:
        return bool(self.total_um[drop - 1] in self.total_um[drop + 1 : drop + 2])

    def examine(self, row: int) -> CounterStep:
        """Decide what a row means, and which row is the next to believe."""
        before_um, now_um = self.total_um[row - 1 : row + 1]
        if self._was_reset_as_declared(row):
            return CounterStep(row, now_um, was_reset=True)
        if now_um >= before_um - self.noise_um:
            return self._spike(row) or CounterStep(row, now_um - before_um)
        return self._dip(row) or self._wrap(row) or self._reset(row)

    def counting_since_s(self, row: int, step_s: int) -> int:
        """When the count began that a row shows after a reset.

        If rows were skipped, the reset wiped the rain before it, and that time is a gap.
        """
        steps = round((self.at_s[row] - self.at_s[row - 1]) / step_s)
        if steps <= 1:
            return int(self.at_s[row - 1])
        if self.reset_time_s is not None and self._on_schedule(row):
            # An undeclared reset is seen in the first row after the reset, up to an hour late.
            slack_s = 0 if self.settings.resets_at is not None else HOUR_S
            counted_s = (self.local_s[row] - 1 - self.reset_time_s) % DAY_S + 1 + slack_s
        else:
            # Nothing shows when it was reset. Rain put into one step would make a false peak.
            counted_s = steps * step_s // 2 if self.total_um[row] > 0 else step_s
        return int(self.at_s[row] - ceil(counted_s / step_s) * step_s)

    def _passes(self, row: int, time_s: int) -> bool:
        """Whether this time of day falls between a row and the one before, or on either."""
        before_s, now_s = self.local_s[row - 1 : row + 1] - time_s
        return bool((before_s - 1) // DAY_S != now_s // DAY_S)

    def _on_schedule(self, row: int) -> bool:
        due = self.reset_time_s is not None and self._passes(row, self.reset_time_s)
        return self.moved.get(row, due)

    def _was_reset_as_declared(self, row: int) -> bool:
        """Say whether the reset at `resets_at` came just before a row.

        A row on the very minute may hold the old total or the new: a drop shows which.
        """
        if self.settings.resets_at is None or not self._on_schedule(row):
            return False
        reset_s = clock_s(self.settings.resets_at)
        before_s, now_s = (self.local_s[row - 1 : row + 1] - reset_s) % DAY_S
        dropped = self.total_um[row] < self.total_um[row - 1]
        daily = self.at_s[row] - self.at_s[row - 1] > DAY_S // 2
        already = before_s == 0 and row > 1 and self.total_um[row - 1] < self.total_um[row - 2]
        return bool(dropped or daily or not (now_s == 0 or already))

    def _plausible(self, row: int, rain_um: float) -> bool:
        length_s = max(self.at_s[row] - self.at_s[row - 1], MINUTE_S)
        return bool(judge_rain(length_s, rain_um) == Quality.GOOD)

    def _spike(self, row: int) -> CounterStep | None:
        """One high value, after which the counter carries on from where it was."""
        if row + 1 == self.total_um.size:
            return None
        before_um, now_um, after_um = self.total_um[row - 1 : row + 2]
        if not before_um <= after_um + self.noise_um < now_um:
            return None
        if self._on_schedule(row + 1) or after_um == 0:
            # A cloudburst and then a reset look the same, unless no rain could be so heavy.
            length_s = self.at_s[row] - self.at_s[row - 1]
            if judge_rain(length_s, now_um - before_um) != Quality.IMPOSSIBLE:
                return None
        elif 2 * after_um <= now_um and self._plausible(row, now_um - before_um):
            return None
        note = f"the counter leapt to {millimetres(now_um)} and fell back; set aside."
        return CounterStep(row + 1, after_um - before_um, note)

    def _dip(self, row: int) -> CounterStep | None:
        """Try a drop as a dip: low values, after which the counter is back or beyond."""
        before_um, now_um = self.total_um[row - 1 : row + 1]
        ahead_um = self.total_um[row : row + _LONGEST_FLAT_GLITCH_ROWS]
        length = int(np.argmax(ahead_um >= before_um - self.noise_um))
        if not length:
            return None
        back, low_um, back_um = row + length, ahead_um[length - 1], ahead_um[length]
        brief, flat = length <= GLITCH_ROWS, (ahead_um[:length] == now_um).all()
        if not self._plausible(back, back_um - low_um):
            is_glitch = brief or flat
        elif self._on_schedule(row):
            is_glitch = False
        elif 2 * now_um > before_um:
            is_glitch = brief or flat
        elif self._passes(row, self.settings.day_offset_s):
            is_glitch = brief and flat and back_um == before_um
        else:
            is_glitch = flat and (brief or back_um <= 1.1 * before_um)
        note = f"the counter dipped to {millimetres(now_um)} and came back; set aside."
        return CounterStep(back, back_um - before_um, note) if is_glitch else None

    def _wrap(self, row: int) -> CounterStep | None:
        """Try a drop as a wrap, in which the counter ran out of digits.

        Unless `wraps_at` says where, little rain is assumed.
        """
        before_um, now_um = self.total_um[row - 1 : row + 1]
        if self._on_schedule(row) or self.noise_um or 2 * now_um > before_um:
            return None
        for count in [self.settings.wraps_at] if self.settings.wraps_at else _USUAL_WRAPS:
            left_um = round(count * self.unit_um) - before_um
            if self.settings.wraps_at:
                fits = 0 <= left_um < before_um and self._plausible(row, left_um + now_um)
            else:
                binary_mm = count % 1_000 and not self.settings.mm_per_tip
                fits = 0 < left_um <= _LARGEST_GUESSED_WRAP_UM and not binary_mm
            if fits:
                return CounterStep(row, left_um + now_um, f"the counter wrapped at {count:.10g}.")
        return None

    def _reset(self, row: int) -> CounterStep:
        """Take a drop as a reset. What the counter shows after a reset has fallen since."""
        before_um, now_um = self.total_um[row - 1 : row + 1]
        if self._on_schedule(row):
            return CounterStep(row, now_um, was_reset=True)
        change = f"the counter went from {millimetres(before_um)} to {millimetres(now_um)}"
        if self.noise_um:  # what is left in an emptied bucket is not rain
            return CounterStep(row, 0, f"{change}; taken as emptied.")
        if 2 * now_um > before_um or not self._plausible(row, now_um):
            slight = before_um - now_um <= LARGEST_SLIP_UM
            note = f"{change}; counting goes on from there."
            return CounterStep(row, 0 if slight else np.nan, note)
        unconfirmed = bool(row + 1 == self.total_um.size and now_um > 0)
        note = f"{change}; taken as a reset. If it is regular, set resets_at or wraps_at."
        return CounterStep(row, now_um, note, unconfirmed, was_reset=True)
