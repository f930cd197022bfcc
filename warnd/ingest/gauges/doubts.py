"""Signs that a gauge's values do not mean what its settings say.

Each check gives an InputError that names the setting to try, or None. It is not raised here, as
a gauge in service is read on meanwhile.
"""

import re
from math import ceil

import numpy as np
from numpy.typing import NDArray

from warnd.core.errors import InputError
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S, UM_PER_MM
from warnd.ingest.gauges import overlapping_sums
from warnd.ingest.gauges.counters import LARGEST_SLIP_UM
from warnd.ingest.gauges.intervals import RainIntervals
from warnd.ingest.gauges.rows import Rows
from warnd.ingest.gauges.steps import Step, commonest
from warnd.ingest.gauges.weighing import rain_above_noise
from warnd.ingest.tables.cells import quoted
from warnd.ingest.tables.clocks import Seconds

Amounts = NDArray[np.float64]

_ROWS_THAT_SHOW_A_COUNTER = 24
_HOLD_ROWS, _HOLD_S = 8, 3 * HOUR_S
_NEARLY_ALL = 0.9
_MOST_ROWS_UNROLLED = 3_000
_NAMES_A_TOTAL = re.compile(r"daily|today|since|cumulative|diari|giornal|journali|tages", re.I)
_NAMES_HOURS = re.compile(r"(?<![\d.,])(\d{1,3})[ _-]?h(?:rs?|ours?|oras?)?(?![a-z])", re.I)
_OR_AMOUNTS = 'If each is the rain of its own period, set kind = "amount".'


def about_amounts(rows: Rows, step: Step, column: str, name: str) -> InputError | None:
    """Doubt amounts that look like totals. Added up, they would raise a warning that never ends."""
    at_s, values = _known(rows)
    if np.count_nonzero(values) < 3:
        return None
    sub_daily = step.length_s < DAY_S
    if sub_daily and (doubt := _rolling(at_s, values, column, name)):
        return doubt
    if step.length_s <= HOUR_S and _restarts_hourly(at_s, values, step):
        cause = "its values climb within each hour, as an airport's extra reports do"
        return InputError(name, cause, f'Set kind = "hourly_total". {_OR_AMOUNTS}')
    named_so = bool(_NAMES_A_TOTAL.search(column))
    if _only_climbs(values, step) or (sub_daily and _stays_high(at_s, values)):
        cure = 'Set kind = "counter".'
    elif sub_daily and (_resets_daily(at_s, values) or _climbs_and_holds(at_s, values, named_so)):
        cure = 'Set kind = "counter" and, if it starts afresh each day, resets_at to that time.'
    else:
        return None
    cause = "its values hold steady or climb, as a running total does"
    return InputError(name, cause, f"{cure} {_OR_AMOUNTS}")


def note_on_name(rows: Rows, step: Step, column: str) -> str:
    """Warn of a column that is named as a total, while there is too little rain to show it."""
    hours = _hours_in(column)
    named_so = _NAMES_A_TOTAL.search(column) or HOUR_S * max(hours, default=0) > step.length_s
    if (
        not named_so
        or step.length_s >= DAY_S
        or (rows.rain_um > 0).sum() >= _ROWS_THAT_SHOW_A_COUNTER
    ):
        return ""
    return (
        f"{quoted(column)} sounds like a total, but its rows will be added up. "
        'Set kind to "counter" or "rolling" or, if that is right, to "amount".'
    )


def about_counter(rows: Rows, found: RainIntervals, column: str, name: str) -> InputError | None:
    """Doubt a counter that falls as a rolling sum does, or whose noise has been `found` as rain."""
    at_s, totals = _known(rows)
    changes = np.diff(totals)
    falls_by_little = ((changes < 0) & (totals[1:] > -changes)).sum() >= 3
    rolling = _rolling(at_s, totals, column, name) if falls_by_little else None
    return rolling or _noisy(at_s, totals, found, name)


def about_codes(rows: Rows, unit_um: float, name: str) -> InputError | None:
    """Doubt a gauge that is never dry, but gives one value below zero for much of the time."""
    negative = rows.rain_um[rows.rain_um < 0]
    if negative.size < max(3, rows.lines.size / 3) or np.ptp(negative) or 0 in rows.rain_um:
        return None
    code = f"{negative[0] / unit_um:g}"
    cure = f'Set dry = "{code}" if that means no rain. If it means no value, list it in missing.'
    return InputError(name, f"{negative.size:,} rows give {code}, and none gives 0", cure)


def _hours_in(column: str) -> list[int]:
    return [int(hours) for hours in _NAMES_HOURS.findall(column)[:1]]


def _known(rows: Rows) -> tuple[Seconds, Amounts]:
    """The times by the file's own clock, each once and in order, and their values."""
    known = rows.rain_um >= 0
    at_s, values = rows.written_s[known], rows.rain_um[known]
    if (at_s[1:] > at_s[:-1]).all():
        return at_s, values
    at_s, firsts = np.unique(at_s, return_index=True)
    return at_s, values[firsts]


def _changes_at_any_row(at_s: Seconds, values: Amounts) -> bool:
    """Say whether values change freely, unlike those of longer periods shared out evenly."""
    changed_s = at_s[1:][np.diff(values) != 0]
    return bool(np.gcd.reduce(np.diff(changed_s)) < 2 * np.median(np.diff(at_s)))


def _only_climbs(values: Amounts, step: Step) -> bool:
    wet = values[values > 0]
    if wet.size < max(_ROWS_THAT_SHOW_A_COUNTER, 0.7 * values.size):
        return False
    changes = np.diff(wet)
    rises, drops = (changes > 0).sum(), (changes < 0).sum()
    return bool(rises >= 5 * (drops + 1) and ((changes == 0).mean() >= 0.3 or not step.regular))


def _stays_high(at_s: Seconds, values: Amounts) -> bool:
    """Say whether values wander for a day and more, but by little beside their size."""
    if not values.all():
        return False
    changes = np.abs(np.diff(values))
    lasting = np.ptp(at_s) >= DAY_S and np.count_nonzero(changes) >= _ROWS_THAT_SHOW_A_COUNTER
    return bool(lasting and values.min() > 20 * changes.mean())


def _climbs_and_holds(at_s: Seconds, values: Amounts, named_so: bool) -> bool:
    """Say whether much of the sum lies in values that were climbed to, and then held for hours.

    If the column's name speaks of a total, it is enough that it never falls by a little.
    """
    changes = np.diff(values, prepend=values[0])
    rises, drops = changes > 0, changes < 0
    if named_so and not (drops & (2 * values > values - changes)).any():
        return bool(((changes >= 0) & (values > changes)).sum() >= 5 * (drops.sum() + 1))
    firsts = np.flatnonzero(np.concatenate(([True], changes[1:] != 0)))  # of each run of one value
    lasts = np.append(firsts[1:], values.size) - 1
    rises, drops, sums = rises[firsts], drops[firsts], values[firsts] * (lasts - firsts + 1)
    stretch = np.cumsum(drops)
    rise_count = np.cumsum(rises, dtype=np.int64)
    risen = rise_count - np.maximum.accumulate(rise_count * drops)  # since the last drop
    held = (lasts - firsts >= _HOLD_ROWS - 1) & (at_s[lasts] - at_s[firsts] >= _HOLD_S)
    holding = stretch[held & (risen >= 4)]
    share = sums[np.isin(stretch, holding)].sum() / sums.sum()
    return bool(share > 1 / 3) and _changes_at_any_row(at_s, values)


def _resets_daily(at_s: Seconds, values: Amounts) -> bool:
    """Say whether values often hold steady, and nearly always drop at one hour of the day."""
    changes = np.diff(values)
    hours = at_s[1:][changes < 0] % DAY_S // HOUR_S
    wet = values[:-1] > 0
    if hours.size < 3 or (changes[wet] == 0).mean() < 0.3 or (changes[wet] > 0).sum() < 3:
        return False
    # Summer time may move it by an hour.
    near = ((hours - commonest(hours) + 1) % 24 <= 2).mean() >= _NEARLY_ALL
    return bool(near) and _changes_at_any_row(at_s, values)


def _restarts_hourly(at_s: Seconds, values: Amounts, step: Step) -> bool:
    """Say whether values climb up to each hour's routine row, and fall only after it."""
    gaps_s = np.diff(at_s)
    if (gaps_s // HOUR_S * HOUR_S == gaps_s).all():  # every row is routine
        return False
    after_s = (at_s - overlapping_sums.routine_minute_s(at_s, values)) % HOUR_S
    if (after_s == 0).sum() < 0.5 * (1 + np.count_nonzero(np.diff(at_s // HOUR_S))):
        return False
    extra = (after_s > overlapping_sums.LATEST_ROUTINE_S) & (values > 0)
    within = extra[:-1] & (gaps_s <= HOUR_S - after_s[:-1])
    changes = np.diff(values)
    rises, drops = (changes[within] > 0).sum(), (changes[within] < 0).sum()
    if np.gcd.reduce(after_s) < 5 * MINUTE_S and np.median(gaps_s) >= 10 * MINUTE_S:
        return bool(within.sum() >= 2 and rises and 10 * drops <= rises)  # extra rows at odd times
    restarts = (changes[after_s[:-1] == 0] < 0).sum()
    return bool(restarts >= 4 and rises >= 8 and 20 * drops <= restarts)


def _rolling(at_s: Seconds, values: Amounts, column: str, name: str) -> InputError | None:
    """Doubt values whose every fall is the rain of an hour or a day before, leaving a window."""
    first = max(int(np.argmax(values > 0)) - 1, 0) if values.size else 0
    tried = slice(first, first + _MOST_ROWS_UNROLLED)
    at_s, values = at_s[tried], values[tried]
    if np.count_nonzero(values) < 3:
        return None
    named = _hours_in(column)
    for hours in named or (24, 1):
        window_s = hours * HOUR_S
        if window_s >= 3 * np.median(np.diff(at_s)) and _rolls(at_s, values, window_s, bool(named)):
            cause = f"its values rise and fall as the sum of the last {hours} h does"
            cure = f'Set kind = "rolling" and rolling_hours = {hours}. {_OR_AMOUNTS}'
            return InputError(name, cause, cure)
    return None


def _rolls(at_s: Seconds, values: Amounts, window_s: int, named_so: bool) -> bool:
    changes = np.diff(values, prepend=values[0])
    drops = changes < 0
    # Once wet, a rolling sum stays so for its whole window. That rules out most files cheaply.
    dry = np.flatnonzero(values == 0)
    spells_s = np.diff(at_s[dry])[np.diff(dry) > 1]
    if 10 * (spells_s < window_s).sum() > spells_s.size:
        return False
    if named_so:  # then it need only not fall as a counter does, all at once
        return bool(2 * (drops & (values == 0)).sum() <= drops.sum() != 1)
    drops &= at_s > at_s[0] + window_s * (values[0] > 0)
    varied = np.unique(np.abs(changes[values > 0])).size >= 3
    if drops.sum() < 12 or not (varied and _changes_at_any_row(at_s, values)):
        return False
    _, left_over = overlapping_sums.unroll(at_s, values, window_s)
    return bool((np.abs(left_over[drops]) <= -changes[drops] / 2).mean() >= _NEARLY_ALL)


def _noisy(at_s: Seconds, totals: Amounts, found: RainIntervals, name: str) -> InputError | None:
    changes = np.diff(totals, prepend=totals[:1])
    slips = (changes < 0) & (-changes <= np.minimum(LARGEST_SLIP_UM, totals))
    if slips.sum() < max(12, totals.size / 50):
        return None
    level_um = np.cumsum(np.where(slips | (changes > 0), changes, 0))
    days = np.split(level_um, np.flatnonzero(np.diff(at_s // DAY_S)) + 1)
    two_days = map(np.concatenate, zip(days, [*days[1:], level_um[:0]], strict=True))
    falls_um = [(np.maximum.accumulate(some) - some).max() for some in two_days]
    noise_mm = ceil(2 * np.quantile(falls_um, _NEARLY_ALL) / UM_PER_MM) / 2
    rain_um = rain_above_noise(at_s, level_um, noise_mm * UM_PER_MM).sum()
    if np.nansum(found.rain_um) <= 1.05 * rain_um + noise_mm * UM_PER_MM:
        return None
    cause = "its total wanders up and down, as a weighing gauge's does, and that would be rain"
    return InputError(name, cause, f"Set noise_mm = {noise_mm:g}, the most that it wanders by.")
