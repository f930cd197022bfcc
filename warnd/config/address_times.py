"""The `{start}` and `{end}` in a gauge's `url`, which stand for the period that is asked for."""

import re
from datetime import UTC, datetime
from urllib.parse import quote
from zoneinfo import ZoneInfo

_TIME = re.compile(r"\{(start|end)(?::([^{}]+))?\}")
_ISO_UTC = "%Y-%m-%dT%H:%M:%SZ"


def has_times(url: str) -> bool:
    """Tell whether an address asks for a period."""
    return bool(_TIME.search(url))


def check_times(url: str) -> None:
    """Refuse a word in braces that is not understood. It is not quoted, as it may be a key."""
    if re.search(r"\{\w+(:%[^{}]*)?\}", _TIME.sub("", url)):
        raise ValueError("only {start} and {end} are filled in a url. Mend the word in braces")


def with_times(url: str, start_s: int, end_s: int, timezone: str) -> str:
    """Fill in the times. A format gives the time in `timezone`, unless it ends in Z for UTC."""

    def written(found: re.Match[str]) -> str:
        at_s, form = start_s if found[1] == "start" else end_s, found[2] or _ISO_UTC
        zone = UTC if re.search("(?<!%)Z$", form) else ZoneInfo(timezone)
        text = datetime.fromtimestamp(at_s, zone).strftime(form.replace("%s", str(at_s)))
        return quote(text, safe=":/")

    return _TIME.sub(written, url)
