"""Checking one machine of a pair: its settings, what it knows of the other, and a trial call."""

from collections.abc import Iterator

from warnd.core.errors import InputError
from warnd.core.times import wall_clock
from warnd.service.check.finding import CheckFinding
from warnd.service.sites.watchlist import Watchlist
from warnd.service.standby.calling import CallRefused, ask_primary
from warnd.service.standby.doubts import doubt_of_scoring
from warnd.service.standby.protocol import Call, signature
from warnd.service.standby.setups import checksum
from warnd.service.standby.state import KnownStandby, read_pair, recall
from warnd.service.standby.watch_on_primary import WatchOnPrimary
from warnd.store.database import FILE_NAME, Store


def review_standby(watchlist: Watchlist, must_answer: bool) -> Iterator[CheckFinding]:
    """Check a primary or a standby. A primary that is down is a fault only if it `must_answer`."""
    settings = watchlist.settings
    if (settings.state_dir / FILE_NAME).exists():
        with Store(settings.state_dir, read_only=True) as store:
            pair, known = read_pair(store, settings, wall_clock()), recall(store, KnownStandby)
        if pair:
            yield CheckFinding("ok" if pair.state == "ready" else "note", pair.sentence)
        yield from (CheckFinding("note", difference) for difference in known.differences)
    if not settings.standby:
        return
    try:
        signature(settings, b"", "call")
    except InputError as error:
        yield CheckFinding("fault", str(error))
        return
    if not settings.is_standby:
        if not settings.web:
            yield CheckFinding("fault", "standby: it calls the console, which is off. Add [web].")
        return
    if settings.public_url == settings.standby.primary_url:
        cure = "Give this machine's own address, or its links will not work."
        yield CheckFinding("fault", f"web.public_url: it is the primary's. {cure}")
    yield from _try_primary(watchlist, must_answer)


def _try_primary(watchlist: Watchlist, must_answer: bool) -> Iterator[CheckFinding]:
    settings, watch = watchlist.settings, WatchOnPrimary(watchlist)
    try:
        answer = ask_primary(settings, Call(is_trial=True))
    except InputError as error:
        text = f"the primary: {error} Until it answers, the standby takes over."
        is_fault = must_answer or isinstance(error, CallRefused)
        yield CheckFinding("fault" if is_fault else "note", text)
        return
    if doubt := watch.doubt_of_identity(answer) or doubt_of_scoring(answer):
        yield CheckFinding("fault" if must_answer else "note", doubt.cause)
    else:
        yield CheckFinding("ok", "The primary answers, and is scoring.")
    yield from (CheckFinding("note", text) for text in watch.differences(answer, wall_clock()))
    if settings.heartbeat_url and answer.heartbeat == checksum(settings.heartbeat_url):
        cause = "it is the primary's, so it is not called. Give the standby a monitor of its own."
        yield CheckFinding("note", f"heartbeat_url: {cause}")
