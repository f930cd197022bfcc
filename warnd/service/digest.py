"""The daily digest, which proves that the service is alive."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache

from warnd.alerts.audience import Audience
from warnd.alerts.briefing import Region
from warnd.alerts.drafts import draft_digest
from warnd.alerts.notices import Notice
from warnd.alerts.policy.timetable import digest_calendar
from warnd.alerts.report import PlaceReport
from warnd.alerts.wording import Draft
from warnd.config.loading import LoadedSettings
from warnd.core.messages import Kind
from warnd.core.units import DAY_S
from warnd.service.health.disk import disk_space
from warnd.service.sites.source_problems import SOURCES
from warnd.service.sites.watchlist import GAUGE_FILES
from warnd.service.standby.state import read_pair
from warnd.store import decisions, feeds, outbox
from warnd.store.database import Store
from warnd.store.decisions import Decision
from warnd.store.marks import Marks

_LONGEST_REVIEW_S = 30 * DAY_S
_CHANGES = (str(Kind.ALERT), str(Kind.STAND_DOWN))


def digest_is_due(
    settings: LoadedSettings, last_cycle_s: int, now_s: int, catching_up: Collection[object]
) -> bool:
    """Whether the digest's hour has come since the last cycle.

    None goes while no reading can be stored, as it would say that all is well.
    """
    calendar = digest_calendar(settings)
    if calendar.day_at(now_s) <= calendar.day_at(last_cycle_s):
        return False
    return not (GAUGE_FILES in catching_up and Marks(settings.state_dir).fault())


def draft_digests(
    store: Store,
    settings: LoadedSettings,
    audience: Audience,
    region: Region,
    reports: Mapping[str, PlaceReport],
    fresh: Sequence[Decision],
    of_sources: Mapping[str, str],
    last_cycle_s: int,
    now_s: int,
) -> Iterator[Draft]:
    """Draft each recipient's digest, which covers the time since their last.

    This cycle's `fresh` decisions and its problems `of_sources` are not yet in the store.
    """
    # Decisions are taken by number, as their times are only as good as the clock was.
    oldest_s = last_cycle_s - _LONGEST_REVIEW_S

    @cache
    def decided_after(last_decision: int) -> dict[str, list[Decision]]:
        by_place = defaultdict(list)
        for decision in [*decisions.decisions_after(store, last_decision, oldest_s), *fresh]:
            by_place[decision.place].append(decision)
        return by_place

    stored = feeds.open_problems(store)
    since_s = {problem.subject: problem.since_s for problem in stored if problem.feed == SOURCES}
    problems = [problem for problem in stored if problem.feed != SOURCES] + [
        feeds.OpenProblem(SOURCES, subject, text, since_s.get(subject, now_s))
        for subject, text in of_sources.items()
    ]
    pair = read_pair(store, settings, now_s)
    disk = disk_space(store.path.parent, store).text
    for name, recipient in audience.recipients.items():
        places = audience.places_of(name)
        if not (recipient.digest and places):
            continue
        last_s, last_decision = outbox.last_digest(store, name)
        own = [
            decision for place in places for decision in decided_after(last_decision).get(place, ())
        ]
        own.sort(key=lambda decision: decision.at_s)
        draft = draft_digest(
            name,
            now_s,
            [reports[place] for place in places],
            region,
            changes=[_notice(d) for d in own if d.kind in _CHANGES],
            crossings=[_notice(d) for d in own if d.kind == str(Kind.OLD_CROSSING)],
            problems=problems,
            undelivered=outbox.undelivered(store, max(min(last_s, last_cycle_s), oldest_s)),
        )
        yield draft._replace(
            facts=draft.facts | {"disk": disk, "standby": pair.sentence if pair else ""}
        )


def _notice(decision: Decision) -> Notice:
    _, _, level, previous, report = decision.parsed()
    return Notice(
        report, level, previous, [], report.crossing, report.worse, times_s=report.crossing_s
    )
