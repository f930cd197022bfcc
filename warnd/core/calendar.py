"""Where a site's days begin and end."""

from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from warnd.core.times import date_of, day_number, local


class Calendar(NamedTuple):
    """A site's days. Day D starts `offset_s` on the wall clock after date D's midnight."""

    timezone: str
    offset_s: int = 0

    def start_s(self, day: int) -> int:
        """Give the instant at which a day starts."""
        return _start_s(self, int(day))

    def starts_s(self, first_day: int, last_day: int) -> NDArray[np.int64]:
        """Give the start of each of these days, and then the end of the last."""
        return _starts_s(self, first_day, last_day)

    def day_at(self, instant_s: int) -> int:
        """Find the day that holds an instant."""
        return _day_at(self, int(instant_s))


# Thousands of sites share a few calendars, and ask them the same things.
@lru_cache(maxsize=32_768)
def _start_s(calendar: Calendar, day: int) -> int:
    on = date_of(day)
    midnight = datetime(on.year, on.month, on.day, tzinfo=ZoneInfo(calendar.timezone))
    return int((midnight + timedelta(seconds=calendar.offset_s)).timestamp())


@lru_cache(maxsize=256)
def _starts_s(calendar: Calendar, first_day: int, last_day: int) -> NDArray[np.int64]:
    return np.array([_start_s(calendar, day) for day in range(first_day, last_day + 2)], np.int64)


@lru_cache(maxsize=4096)
def _day_at(calendar: Calendar, instant_s: int) -> int:
    day = day_number(local(instant_s, calendar.timezone).date()) + 1
    while calendar.start_s(day) > instant_s:
        day -= 1
    return day
