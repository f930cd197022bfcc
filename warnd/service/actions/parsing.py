"""Times and amounts, as an officer types them."""

import re
from datetime import date, datetime
from zoneinfo import ZoneInfo

from warnd.config.fields import parse_duration_s
from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.text import one_line
from warnd.core.units import DAY_S, MINUTE_S, UM_PER_MM

_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_WITH_SECONDS = re.compile(r".{11}\d\d:?\d\d:?\d\d", re.ASCII)
_MILLIMETRES = re.compile(r"(\d{1,6}(?:\.\d{1,3}|,\d{1,2})?) *(?:mm)?", re.ASCII)
_YEARS = range(1900, 2200)
_LONGEST_TEXT = 60


def parse_when(text: str, timezone: str) -> date | int:
    """Read a date alone, or an instant. A time with no offset is on the clock of `timezone`."""
    text = text.strip()
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if moment is None or moment.year not in _YEARS or not _DATE.match(text):
        cure = 'Write it as in "2024-03-05" or "2024-03-05 14:30".'
        raise InputError(_quoted(text), N_("not a date or a time"), cure)
    if _DATE.fullmatch(text):
        return moment.date()
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=ZoneInfo(timezone))
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            cure = f'Add its offset from UTC, as in "{moment.isoformat(" ", "minutes")}".'
            raise InputError(_quoted(text), "the clocks changed at that time", cure)
    return int(moment.timestamp())


def parse_instant(text: str, timezone: str) -> int:
    """Read an instant. A date, or a time with no seconds, stands for its last second."""
    when = parse_when(text, timezone)
    if not isinstance(when, int):
        return parse_instant(f"{when} 23:59:59", timezone)
    return when if _WITH_SECONDS.match(text.strip()) else when + MINUTE_S - 1


def parse_length_s(text: str, longest_days: int) -> int:
    """Read a length of time such as "6h", of at least a minute and at most `longest_days`."""
    try:
        length_s = parse_duration_s(text if len(text) <= _LONGEST_TEXT else "")
    except ValueError as error:
        raise InputError(_quoted(text), str(error)) from None
    if not MINUTE_S <= length_s <= longest_days * DAY_S:
        cure = N_("Give between a minute and %(longest_days)s days.", longest_days=longest_days)
        raise InputError(_quoted(text), N_("too short or too long"), cure)
    return length_s


def parse_rain_um(text: str) -> int:
    """Read an amount of rain typed in millimetres, and return it in micrometres."""
    if not (match := _MILLIMETRES.fullmatch(text.strip())):
        raise InputError(
            _quoted(text), N_("not an amount of rain"), N_('Give millimetres, as in "12.5".')
        )
    return round(float(match[1].replace(",", ".")) * UM_PER_MM)


def _quoted(text: str) -> str:
    return f'"{one_line(text[:_LONGEST_TEXT])}"'
