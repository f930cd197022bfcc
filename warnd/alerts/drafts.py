"""The facts of each message, gathered and ranked for the templates."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from warnd.alerts.notices import Notice
from warnd.alerts.report import PlaceReport, SourceReport
from warnd.alerts.wording import Draft
from warnd.charts.site import Chart
from warnd.core.levels import DataState, Level
from warnd.core.messages import SOURCE_KINDS, Kind, Message

IN_FULL = 3  # places; the rest get a line each
MOST_LINES = 2_000
ACKNOWLEDGED_KINDS = (Kind.ALERT, Kind.ESCALATION, Kind.RESUMED, Kind.REMINDER)
_CALMING_KINDS = (Kind.STAND_DOWN, Kind.RESUMED)


class SourceNotice(NamedTuple):
    """What a message tells of one source, however many sites share it."""

    source: SourceReport
    sites: list[PlaceReport]  # worst first


def unacknowledged(kind: Kind, notices: Sequence[Notice]) -> list[PlaceReport]:
    """List the places whose alerts a message asks to have acknowledged."""
    places = (notice.place for notice in notices if kind in ACKNOWLEDGED_KINDS)
    return [p for p in places if p.level in ("watch", "warning") and not p.acknowledged]


def draft_news(
    recipient: str,
    kind: Kind,
    at_s: int,
    notices: list[Notice],
    chart: Callable[[str], Chart | None],
    newly_blind: Collection[str] = (),
    compare: Callable[[PlaceReport], PlaceReport] = lambda place: place,
) -> Draft:
    """Draft one message from notices of one kind, worst first.

    Its subject owns up to blind places, but for those `newly_blind`, which have their own message.
    `compare` adds what a site's record says of its storm, for the places that are told in full.
    """
    if kind in SOURCE_KINDS:
        return _draft_sources(recipient, kind, at_s, notices)
    worst = notices[0]
    to_acknowledge = unacknowledged(kind, notices)
    charted = (worst.sites or [worst.place])[0]
    facts = {
        "level": worst.level,
        "notices": notices,
        "in_full": [_compared(notice, compare) for notice in notices[:IN_FULL]],
        "in_brief": notices[IN_FULL:MOST_LINES],
        "left_out": max(len(notices) - MOST_LINES, 0),
        "counts": Counter(notice.level for notice in notices),
        "charted": charted,
        "blind_count": _blind_count(notices, newly_blind) if kind in _CALMING_KINDS else 0,
        "to_acknowledge": to_acknowledge,
        "ack_command": ack_command([place.id for place in to_acknowledge]),
    }
    places = [report.id for notice in notices for report in [notice.place, *notice.sites]]
    image = None if charted.sites or charted.date is None else chart(charted.id)
    return Draft(at_s, recipient, str(kind), Level.named(worst.level), facts, tuple(places), image)


def _compared(notice: Notice, compare: Callable[[PlaceReport], PlaceReport]) -> Notice:
    """Of a zone's sites, only the first is compared."""
    sites = [*map(compare, notice.sites[:1]), *notice.sites[1:]]
    return notice._replace(place=compare(notice.place), sites=sites)


def _blind_count(notices: Sequence[Notice], left_out: Collection[str]) -> int:
    places = [n.place for n in notices if n.place.is_unseen and n.place.id not in left_out]
    return len({name for place in places for name in place.blind_sites or [place.name]})


def _draft_sources(recipient: str, kind: Kind, at_s: int, notices: list[Notice]) -> Draft:
    by_name: dict[str, SourceNotice] = {}
    for notice in notices:
        assert notice.source
        of_source = by_name.setdefault(notice.source.name, SourceNotice(notice.source, []))
        of_source.sites.append(notice.place)
    sources = [by_name[name] for name in sorted(by_name)]
    level, places = notices[0].level, tuple(notice.place.id for notice in notices)
    facts = {"level": level, "sources": sources}
    return Draft(at_s, recipient, str(kind), Level.named(level), facts, places, layout="source")


def ack_command(places: Sequence[str], message_id: str = "") -> str:
    """Spell the command that acknowledges some places.

    With a message's id, it acknowledges no alert that began after that message.
    """
    option = ["--message", message_id] if message_id else []
    if len(places) > IN_FULL:
        return shlex.join(["warnd", "ack", "--all", *option])
    if any(place.startswith("-") for place in places):
        return shlex.join(["warnd", "ack", *option, "--", *places])
    return shlex.join(["warnd", "ack", *places, *option])


def acknowledging_as(original: Message, draft: Draft) -> Draft:
    """Give a draft the link or command of the message whose place it takes."""
    found = re.search(r"warnd ack .*?--message (\w+)", original.text)
    places = [place.id for place in draft.facts["to_acknowledge"]]
    command = ack_command(places, found[1] if found else "")
    return draft._replace(link=original.link, facts={**draft.facts, "ack_command": command})


def draft_digest(
    recipient: str, at_s: int, places: list[PlaceReport], **health: Sequence[Any]
) -> Draft:
    """Draft a daily digest.

    `health` holds the lists `changes`, `crossings`, `problems` and `undelivered`.
    """
    ranked = sorted(places, key=lambda r: (r.badness[0], r.is_unseen, r.badness), reverse=True)
    sites = [report for report in ranked if not report.sites]
    notable = [report for report in ranked if _is_notable(report)]
    facts = {
        "level": ranked[0].level,
        "site_count": len(sites),
        "counts": Counter(report.shown_level for report in sites),
        "blind_count": sum(report.data == str(DataState.BLIND) for report in sites),
        "places": (notable + [r for r in sites[: 5 * IN_FULL] if r not in notable])[:MOST_LINES],
        **{key: entries[:MOST_LINES] for key, entries in health.items()},
    }
    return Draft(at_s, recipient, str(Kind.DIGEST), Level.named(ranked[0].level), facts)


def _is_notable(report: PlaceReport) -> bool:
    quiet = (report.level, report.data) == (str(Level.NORMAL), str(DataState.OK))
    return not quiet or any([report.outlook, report.silence, report.override, report.overridden])


def draft_removal(recipient: str, at_s: int, places: list[PlaceReport]) -> Draft:
    """Draft the notice that places have left the settings while under alert."""
    ranked = sorted(places, key=lambda report: report.badness, reverse=True)[:MOST_LINES]
    return Draft(at_s, recipient, "removed", ranked[0].badness[0], {"places": ranked})


def draft_drill(recipient: str, at_s: int, place_count: int) -> Draft:
    """Draft the test message of `warnd drill`."""
    return Draft(at_s, recipient, "drill", Level.NORMAL, {"place_count": place_count})
