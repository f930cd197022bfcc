"""Instants and day numbers, as dates and as text."""

import time
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from warnd.core.languages import N_
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S

Clock = Callable[[], int]

# Instants before and after any real one. Adding or subtracting two of them cannot overflow.
LONG_AGO_S = -(2**60)
NEVER_S = 2**60

_EPOCH = date(1970, 1, 1)


def wall_clock() -> int:
    """Give the present instant. Code that must be tested or replayed takes a `Clock` instead."""
    return int(time.time())


def day_number(day: date) -> int:
    """Convert a date to the days since 1970."""
    return day.toordinal() - _EPOCH.toordinal()


def date_of(day: int) -> date:
    """Convert the days since 1970 to a date."""
    return _EPOCH + timedelta(days=int(day))


def local(instant_s: int, timezone: str) -> datetime:
    """Give an instant as the wall clock of a time zone shows it."""
    return datetime.fromtimestamp(int(instant_s), ZoneInfo(timezone))


def iso(instant_s: int) -> str:
    """Write an instant in ISO 8601, as in "2024-01-31T09:00:00Z"."""
    return datetime.fromtimestamp(int(instant_s), UTC).isoformat().replace("+00:00", "Z")


def utc_text(instant_s: float, form: str = "%Y-%m-%d") -> str:
    """Write an instant in UTC, by default as its date."""
    return datetime.fromtimestamp(instant_s, UTC).strftime(form)


def utc_seconds(text: str) -> int:
    """Read an ISO 8601 date or time, taken as UTC unless it has an offset."""
    instant = datetime.fromisoformat(text.strip())
    return int(instant.replace(tzinfo=instant.tzinfo or UTC).timestamp())


def span(seconds: float) -> str:
    """Write a length of time to the precision that a reader cares for, as in "3 h"."""
    if seconds < 90 * MINUTE_S:
        return f"{max(seconds, 0) / MINUTE_S:.0f} min"
    if seconds < 2 * DAY_S:
        return f"{seconds / HOUR_S:.0f} h"
    return N_("%(count)s days", count=round(seconds / DAY_S))


def stamp(instant_s: int, timezone: str) -> str:
    """Write an instant in local time, as in "2024-01-31 10:00 CET"."""
    return f"{local(instant_s, timezone):%Y-%m-%d %H:%M %Z}"


def period(start_s: int, end_s: int, timezone: str) -> str:
    """Write a period in local time, as in "2024-01-31 09:00 to 10:00 CET"."""
    start, end = local(start_s, timezone), stamp(end_s, timezone)
    end = end.removeprefix(f"{start:%Y-%m-%d} ")
    return N_("%(start)s to %(end)s", start=f"{start:%Y-%m-%d %H:%M}", end=end)
