"""Work out over which period the rain of each frame fell, or say which setting would tell."""

import re
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from warnd.config.grids import GridFormat
from warnd.core.times import span
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S
from warnd.ingest.grids.contents import Contents, Doubt, Floats, Integers

DATE_IN_NAME = r"(?<!\d)((?:19|20)\d\d)[-_.]?(0[1-9]|1[0-2])[-_.]?([0-3]\d)"
_DATE = re.compile(
    f"{DATE_IN_NAME}"
    r"(?:[-_.T ]?([01]\d|2[0-3])(?:[-_.:h]?([0-5]\d)(?:[-_.:]?[0-5]\d)?)?(?![hH]))?(?!\d)"
)
_SHARE_BEFORE_STAMP = {"start": 0, "middle": 0.5, "end": 1}
_LONGEST_S = DAY_S + HOUR_S  # the day on which the clocks go back
_YEARS_S = (
    datetime(1700, 1, 1, tzinfo=UTC).timestamp(),
    datetime(2200, 1, 1, tzinfo=UTC).timestamp(),
)
_SET_STEP = 'Set step to the time that each one stands for, as in step = "10m" or "1d".'
_SET_TOTALS_SINCE = (
    'Set totals_since to "midnight" if they start again each day (ERA5-Land), "first" if they run '
    'through the file (WRF), or "previous" if each is the rain of its own step (ERA5).'
)
_SET_FORMAT = 'Set date_format to the way in which its name shows it, as in "%d%m%Y_%H%M".'


def periods_s(
    contents: Contents, name: str, form: GridFormat, is_rate: bool
) -> tuple[Integers, Integers]:
    """Give the start and end of each frame, to the minute. `name` is the file's."""
    times_s, starts_s = contents.times_s, contents.starts_s
    if times_s is not None and not ((_YEARS_S[0] < times_s) & (times_s < _YEARS_S[1])).all():
        raise ValueError("times that have not been written")
    if starts_s is not None and times_s is not None and (starts_s != times_s).any():
        return _to_minute(starts_s), _to_minute(times_s)
    if not (form.totals_since or is_rate) and contents.may_be_running():
        raise Doubt("its values may be running totals", _SET_TOTALS_SINCE)
    if running := form.totals_since in ("midnight", "first"):
        form = form.model_copy(update={"stamp": "end"})
    if form.start:
        starts_s, times_s = _from_start(form.start, contents.frame_count, form)
    else:
        starts_s, times_s = _around_stamps(contents, name, form, is_rate)
    if running:
        starts_s = _running_since_s(_to_minute(times_s), form)
    return _to_minute(starts_s), _to_minute(times_s)


def _running_since_s(ends_s: Integers, form: GridFormat) -> Floats:
    """Give the instant from which each running total counts."""
    if len(ends_s) < 2:
        raise Doubt("it holds a running total at one time only", "Join a run's files into one.")
    if form.totals_since == "first":
        return np.full(len(ends_s), float(ends_s.min()))
    zone = ZoneInfo(form.timezone)
    days = (datetime.fromtimestamp(end_s - 1, zone) for end_s in ends_s.tolist())
    return np.array([datetime.combine(day, time(), zone).timestamp() for day in days])


def in_turn(starts_s: Integers, ends_s: Integers) -> tuple[Integers, Integers]:
    """Cut totals that run from one start, as a model's do, into periods that follow each other.

    Returns the new starts, and for each frame the one to take from it, or -1.
    """
    order = np.lexsort((ends_s, starts_s))
    before = np.full(len(order), -1)
    runs_on = starts_s[order[1:]] == starts_s[order[:-1]]
    before[order[1:][runs_on]] = order[:-1][runs_on]
    starts_s = np.where(before < 0, starts_s, ends_s[before])
    if (np.diff(ends_s[order]) == 0).any() or (starts_s[order[1:]] < ends_s[order[:-1]]).any():
        cause = "it holds more than one value for the same time"
        raise Doubt(cause, "Check step, or save one member, level and length of period.")
    if (longest_s := (ends_s - starts_s).max()) > _LONGEST_S:
        raise Doubt(f"it holds the rain of {span(longest_s)} at once", "Use daily or finer files.")
    return starts_s, before


def _to_minute(instants_s: Floats) -> Integers:
    return np.floor(instants_s / MINUTE_S + 0.5).astype(np.int64) * MINUTE_S


def _from_start(start: datetime, count: int, form: GridFormat) -> tuple[Floats, Floats]:
    if not form.step:
        raise Doubt("it does not say how long each of its frames lasts", _SET_STEP)
    start = start.replace(tzinfo=start.tzinfo or ZoneInfo(form.timezone))
    # Days follow the wall clock; shorter steps go on evenly when it changes.
    start = start if form.step == DAY_S else start.astimezone(UTC)
    step = timedelta(seconds=form.step)
    edges_s = np.array([(start + n * step).timestamp() for n in range(count + 1)])
    return edges_s[:-1], edges_s[1:]


def _around_stamps(
    contents: Contents, name: str, form: GridFormat, is_rate: bool
) -> tuple[Floats, Floats]:
    """The periods of frames that have one time each."""
    zone = ZoneInfo(form.timezone)
    if contents.times_s is None:
        written = _written_times(contents, name, form)
        dates_only = not any(has_clock for _, has_clock in written)
        stamps = [stamp.replace(tzinfo=zone) for stamp, _ in written]
        if dates_only and form.step not in (None, DAY_S):
            raise Doubt("its name shows a date, but no time of day", _SET_FORMAT)
        step_s = form.step or (DAY_S if dates_only and len(stamps) == 1 else _even_step_s(stamps))
    else:
        stamps = [datetime.fromtimestamp(s, UTC) for s in _to_minute(contents.times_s).tolist()]
        step_s = form.step or _even_step_s(stamps)
        at_midnight = all(stamp.time() == time() for stamp in stamps)
        if dates_only := step_s == DAY_S and at_midnight and not contents.stamp:
            stamps = [stamp.replace(tzinfo=zone) for stamp in stamps]

    is_snapshot = is_rate and step_s < DAY_S
    usual = "start" if dates_only else "end" if is_snapshot else contents.stamp
    if (marks := form.stamp or usual) is None:
        cause = f"it does not say whether {stamps[0]:%Y-%m-%d %H:%M} starts or ends its period"
        raise Doubt(cause, 'Set stamp = "start", "middle" or "end", as its maker says.')
    step = timedelta(seconds=step_s)
    stamps = stamps if step_s == DAY_S else [stamp.astimezone(UTC) for stamp in stamps]
    starts = [stamp - step * _SHARE_BEFORE_STAMP[marks] for stamp in stamps]
    starts_s, ends_s = np.array([(s.timestamp(), (s + step).timestamp()) for s in starts]).T
    return starts_s, ends_s


def _even_step_s(stamps: list[datetime]) -> int:
    clock = np.sort(np.array([stamp.replace(tzinfo=None) for stamp in stamps], "datetime64[s]"))
    steps_s = set(np.diff(clock).astype(int).tolist())
    if len(steps_s) != 1:
        raise Doubt("it does not say how long a time its rain stands for", _SET_STEP)
    return steps_s.pop()


def _written_times(contents: Contents, name: str, form: GridFormat) -> list[tuple[datetime, bool]]:
    """The times in the bands' labels or the file's name, and whether each has a time of day."""
    labelled = [_time_in(label, form) for label in contents.labels if contents.frame_count > 1]
    if labelled and all(labelled):
        return [written for written in labelled if written]
    if contents.frame_count > 1:
        cause = f"it does not say when the first of its {contents.frame_count:,} bands begins"
        raise Doubt(cause, 'Set start and step, as in start = "1983-01-01" and step = "1d".')
    if written := _time_in(name, form):
        return [written]
    raise Doubt("neither it nor its name shows clearly when its rain fell", _SET_FORMAT)


def _time_in(text: str, form: GridFormat) -> tuple[datetime, bool] | None:
    try:
        if form.date_format:
            digits = {"%Y": r"\d{4}", "%j": r"\d{3}"}
            pattern = re.sub("%.", lambda m: digits.get(m[0], r"\d\d"), re.escape(form.date_format))
            found = re.findall(pattern, text)[0]
            return datetime.strptime(found, form.date_format), "%H" in form.date_format  # noqa: DTZ007
        [date] = _DATE.finditer(text)
        year, month, day, hour, minute = (int(part or 0) for part in date.groups())
        if not date[4] and re.search(r"\d{4}", text[date.end() :]):  # which may be a time of day
            return None
        return datetime(year, month, day, hour, minute), bool(date[4])  # noqa: DTZ001
    except (IndexError, ValueError):
        return None
