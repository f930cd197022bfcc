"""Days and hours by the calendar. It shares no code with warnd."""

from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

MINUTE_S, HOUR_S, DAY_S = 60, 3_600, 86_400
LOCAL = "America/Sao_Paulo"  # whose clocks changed at midnight
_EPOCH = date(1970, 1, 1)


def date_of(day):
    return _EPOCH + timedelta(day)


def short_date(day):
    """As messages write it."""
    return f"{date_of(day).day} {date_of(day):%b}"


def local(instant_s, zone=LOCAL):
    return datetime.fromtimestamp(instant_s, ZoneInfo(zone))


@lru_cache(maxsize=50_000)
def day_at(instant_s, zone=LOCAL):
    return (local(instant_s, zone).date() - _EPOCH).days


@cache
def start_s(day, zone=LOCAL):
    return int(datetime(*date_of(day).timetuple()[:3], tzinfo=ZoneInfo(zone)).timestamp())


@cache
def hours_s(day, zone=LOCAL):
    """The start of each of a day's 23 to 25 hours."""
    return range(start_s(day, zone), start_s(day + 1, zone), HOUR_S)
