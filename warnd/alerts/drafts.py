"""The facts of each message, gathered and ranked for the templates."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from warnd.alerts.briefing import Briefing, Region
from warnd.alerts.budget import NAME_WORDS, shortened
from warnd.alerts.notices import Notice
from warnd.alerts.report import PlaceReport, SourceReport
from warnd.alerts.sheets import change_rows, place_rows, source_rows
from warnd.alerts.wording import Draft
from warnd.charts.site import Chart
from warnd.core.levels import DataState, Level
from warnd.core.messages import SOURCE_KINDS, Kind, Message

# Layouts from before the briefing tell so many places in full, and give so many a line each.
IN_FULL, MOST_LINES = 3, 2_000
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
    region: Region | None = None,
) -> Draft:
    """Draft one message from notices of one kind, worst first.

    Its subject owns up to blind places, but for those `newly_blind`, which have their own message.
    `compare` adds what a site's record says of its storm, for the places that are told in full.
    """
    if kind in SOURCE_KINDS:
        return _draft_sources(recipient, kind, at_s, notices)
    region = region or Region()
    reader = region.recipients.get(recipient)
    notices = _with_reports(notices, lambda place: _advised(place, reader.advice if reader else {}))
    sheets = {"sites": place_rows(Briefing(notices, region), kind)}
    notices = with_short_names(notices)
    briefing, worst = Briefing(notices, region, compare), notices[0]
    to_acknowledge = unacknowledged(kind, notices)
    charted = (worst.sites or [worst.place])[0]
    facts = {
        "level": worst.level,
        "notices": notices,
        "briefing": briefing,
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
    level = Level.named(worst.level)
    draft = Draft(at_s, recipient, str(kind), level, facts, tuple(places), image)
    return draft._replace(map=briefing.map, sheets=sheets)


def _with_reports(
    notices: Sequence[Notice], change: Callable[[PlaceReport], PlaceReport]
) -> list[Notice]:
    return [
        notice._replace(
            place=change(notice.place),
            sites=list(map(change, notice.sites)),
            members=list(map(change, notice.members)),
        )
        for notice in notices
    ]


def _advised(place: PlaceReport, advice: Mapping[Any, str]) -> PlaceReport:
    """Put a recipient's own advice for a level in the place of the pack's."""
    own = advice.get(place.level)
    return place.model_copy(update={"advice": own}) if own else place


def _short_named(place: PlaceReport) -> PlaceReport:
    """Cut the names of a place and its sources, if any is long."""
    names = [place.name, *(source.name for source in place.sources)]
    if all(name == _short(name) for name in names):
        return place
    update = {
        "name": _short(place.name),
        "sources": [replace(source, name=_short(source.name)) for source in place.sources],
        "awaiting": place.awaiting and _short(place.awaiting),
        "taken_over_by": place.taken_over_by and _short(place.taken_over_by),
    }
    return place.model_copy(update=update)


def _short(name: str) -> str:
    return shortened(name, NAME_WORDS)


def with_short_names(notices: Sequence[Notice]) -> list[Notice]:
    """Cut long names, lest they crowd out the level that follows them."""
    return [
        notice._replace(worse=[replace(w, site_name=_short(w.site_name)) for w in notice.worse])
        for notice in _with_reports(notices, _short_named)
    ]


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
        source = replace(notice.source, name=_short(notice.source.name))
        of_source = by_name.setdefault(notice.source.name, SourceNotice(source, []))
        of_source.sites.append(_short_named(notice.place))
    sources = [by_name[name] for name in sorted(by_name)]
    level, places = notices[0].level, tuple(notice.place.id for notice in notices)
    facts = {"level": level, "sources": sources}
    draft = Draft(at_s, recipient, str(kind), Level.named(level), facts, places, layout="source")
    return draft._replace(sheets={"sites": source_rows(notices)})


def ack_command(places: Sequence[str], message_id: str = "") -> str:
    """Spell the command that acknowledges some places.

    With a message's id, it acknowledges no alert that began after that message.
    """
    option = ["--message", message_id] if message_id else []
    if len(places) > IN_FULL or len(" ".join(places).split()) > NAME_WORDS:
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
    recipient: str,
    at_s: int,
    places: list[PlaceReport],
    region: Region | None = None,
    **health: Sequence[Any],
) -> Draft:
    """Draft a daily digest.

    `health` holds the lists `changes`, `crossings`, `problems` and `undelivered`.
    """
    region = region or Region()
    reader = region.recipients.get(recipient)
    notices = as_they_stand([_advised(place, reader.advice if reader else {}) for place in places])
    sheets = {
        "sites": place_rows(Briefing(notices, region), Kind.DIGEST),
        "changes": change_rows([*health["changes"], *health["crossings"]]),
        **{key: [one._asdict() for one in health[key]] for key in ("problems", "undelivered")},
    }
    health |= {key: with_short_names(health[key]) for key in ("changes", "crossings")}
    briefing = Briefing(with_short_names(notices), region)
    ranked = [notice.place for notice in briefing.notices]
    sites = [report for report in ranked if not report.sites]
    notable = [report for report in ranked if _is_notable(report)]
    facts = {
        "level": ranked[0].level,
        "briefing": briefing,
        "health": health,
        "site_count": len(sites),
        "counts": briefing.counts,
        "blind_count": sum(report.data == str(DataState.BLIND) for report in sites),
        "places": (notable + [r for r in sites[: 5 * IN_FULL] if not _is_notable(r)])[:MOST_LINES],
        **{key: entries[:MOST_LINES] for key, entries in health.items()},
    }
    level, site_map = Level.named(ranked[0].level), briefing.map if notable else None
    return Draft(at_s, recipient, str(Kind.DIGEST), level, facts, map=site_map, sheets=sheets)


def as_they_stand(places: Sequence[PlaceReport]) -> list[Notice]:
    """Make a notice, with no news, of each place. The worst come first."""
    ranked = sorted(places, key=lambda r: (r.badness[0], r.is_unseen, r.badness), reverse=True)
    return [Notice(place, place.level, place.level, []) for place in ranked]


def _is_notable(report: PlaceReport) -> bool:
    quiet = (report.level, report.data) == (str(Level.NORMAL), str(DataState.OK))
    return not quiet or any([report.outlook, report.silence, report.override, report.overridden])


def draft_removal(recipient: str, at_s: int, places: list[PlaceReport]) -> Draft:
    """Draft the notice that places have left the settings while under alert."""
    ranked = sorted(places, key=lambda report: report.badness, reverse=True)
    facts = {"places": list(map(_short_named, ranked))}
    sheets = {"sites": [{"id": one.id, "name": one.name, "level": one.level} for one in ranked]}
    return Draft(at_s, recipient, "removed", ranked[0].badness[0], facts, sheets=sheets)


def draft_drill(recipient: str, at_s: int, place_count: int) -> Draft:
    """Draft the test message of `warnd drill`."""
    return Draft(at_s, recipient, "drill", Level.NORMAL, {"place_count": place_count})
