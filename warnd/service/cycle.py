"""One cycle: evaluate the sites, apply the alert policy, and commit the result with its messages.

`Scorer.score` is the whole of it. The engine finds the levels, `alerts.policy` decides who is told
what, and `alerts.wording` finds the words. This module only joins them to the store.
`situation` keeps what was found from one cycle to the next, so that only changes cost anything.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

import structlog

from warnd.alerts.audience import Audience
from warnd.alerts.briefing import Region
from warnd.alerts.drafts import draft_news, draft_removal, unacknowledged
from warnd.alerts.notices import notices_of
from warnd.alerts.policy.apply import PolicyEvents
from warnd.alerts.policy.state import PlaceStatus, PolicyState
from warnd.alerts.report import PlaceReport
from warnd.alerts.wording import Draft, Writer
from warnd.charts.site import Chart
from warnd.core.errors import InputError
from warnd.core.levels import DataState, Level
from warnd.core.messages import Kind
from warnd.notify.cap.following import follow_levels
from warnd.service.digest import digest_is_due, draft_digests
from warnd.service.links import Links
from warnd.service.policy_state import save_policy_state
from warnd.service.sites.assessment import PreviousCycle
from warnd.service.sites.records import CycleCache, SiteRecords
from warnd.service.sites.reports import charts_at
from warnd.service.sites.source_problems import SOURCES
from warnd.service.sites.storm_history import comparer_at
from warnd.service.sites.watchlist import Watchlist, packs_key
from warnd.service.situation import Situation
from warnd.store import decisions, feeds, outbox, readings
from warnd.store.actions import add_action
from warnd.store.database import Store
from warnd.store.decisions import Decision
from warnd.store.gauges import save_gauge_states
from warnd.store.orders import all_orders, remove_orders

log = structlog.get_logger()

TEMPLATES = "templates"  # the feed name under which their faults are listed
_QUIET_CHANGE = "change"  # the kind of a decision that nobody is told of


class Scorer:
    """Runs the cycles for one version of the settings."""

    def __init__(self, watchlist: Watchlist) -> None:
        self.watchlist = watchlist
        self.audience = Audience(watchlist.settings)
        self.cache = CycleCache()
        self._situation: Situation | None = None  # as the last cycle left it, if that committed
        self._faults: list[InputError] = []  # in the operator's templates, during this cycle
        self.writer = Writer(watchlist.settings, self._faults.append)

    def score(self, store: Store, now_s: int, catching_up: Collection[object] = ()) -> int:
        """Run one cycle, and return the number of messages that it queued.

        No site falls or goes blind for want of a feed that is `catching_up`.
        """
        self._faults.clear()
        watchlist, settings, audience = self.watchlist, self.watchlist.settings, self.audience
        links, survey = Links(settings), watchlist.survey.so_far()
        with store.transaction(writing=False):
            # 1. Load what the last cycle left, and the officers' orders.
            last_arrival, last = readings.last_arrival(store), decisions.last_uptime(store)
            records = SiteRecords(store, watchlist, self.cache)
            records.survey = survey
            situation, self._situation = self._situation, None
            if situation is None or not situation.follows(last, now_s):
                situation = Situation(records, last)
            previous, orders = situation.state, all_orders(store)
            levels = {place: status.rule_level for place, status in previous.places.items()}
            last_cycle = (last.last_s, last.last_arrival) if last else (now_s, 0)
            before = PreviousCycle(*last_cycle, levels, catching_up)

            # 2. Evaluate the sites that may have changed, and let the policy decide who is told.
            events, changes = situation.advance(records, audience, orders, before, now_s)
            state, reports, problems = situation.state, situation.reports, situation.problems

            # 3. Put the events into words.
            decided = list(self._decisions(previous, state, events, reports, changes.places, now_s))
            chart_of = _unfailing(charts_at(records, now_s, before))
            region, compare = (
                Region.of(settings, survey.consequence.exposed),
                comparer_at(records, now_s),
            )
            drafts = [
                *self._drafts(events, reports, chart_of, compare, region, links, now_s),
                *_removal_drafts(store, events, now_s),
            ]
            if last and digest_is_due(settings, last.last_s, now_s, catching_up):
                period_s = last.last_s, now_s
                drafts += draft_digests(
                    store, settings, audience, region, reports, decided, problems, *period_s
                )
            messages = [self.writer.write(draft) for draft in drafts]

        # 4. Commit the state and its messages together, so that no alert is lost or sent twice.
        with store.transaction():
            save_policy_state(store, previous, state, [reports.kept[p] for p in changes.places])
            decisions.save_ranking(store, list(reports.ranks))
            decisions.add_decisions(store, decided)
            _end_orders(store, events, now_s)
            links.save(store, messages, now_s)
            for message in messages:
                outbox.enqueue(store, message, settings.recipients[message.recipient].addresses)
            follow_levels(store, settings, self.writer, reports, now_s)
            feeds.replace_problems(store, SOURCES, problems, now_s)
            save_gauge_states(store, changes.gauges, are_all=situation.saved_in is None)
            readings.mark_scored(store, last_arrival)
            decisions.note_cycle(store, now_s, watchlist.digest, last_arrival)
            situation.saved_in = decisions.last_uptime(store)
            if self._faults:
                faults = {fault.where: f"{fault.cause}. {fault.cure}" for fault in self._faults}
                feeds.replace_problems(store, TEMPLATES, faults, now_s)
        self._situation = situation

        if self._faults:
            log.error("the shipped templates were used instead", problem=str(self._faults[0]))
        for decision in decided:
            if decision.kind != _QUIET_CHANGE:
                key = "level_forecast" if decision.kind == str(Kind.OUTLOOK) else "level_now"
                level = {key: str(Level(decision.level))}
                log.info("decision", place=decision.place, kind=decision.kind, **level)
        return len(messages)

    def keep_documents(self, store: Store) -> None:
        """Keep the settings, packs and models, so that any decision can be explained later."""
        watchlist = self.watchlist
        documents = [(watchlist.digest, str(watchlist.settings.path), watchlist.snapshot)]
        packs = {site.id: site.pack.digest for site in watchlist.sites.values()}
        documents.append((packs_key(watchlist.digest), "packs", json.dumps(packs).encode()))
        for pack in watchlist.packs:
            for path, content in pack.documents.items():
                documents.append((pack.document_key(path), str(path), content))
        decisions.keep_documents(store, documents)

    def _decisions(
        self,
        previous: PolicyState,
        state: PolicyState,
        events: PolicyEvents,
        reports: Mapping[str, PlaceReport],
        places: Iterable[str],
        now_s: int,
    ) -> Iterator[Decision]:
        """Make a decision of each event, and of any other change of level or data at `places`."""

        def decision(report: PlaceReport, kind: str, level: int, before: int) -> Decision:
            digest, text = self.watchlist.digest, report.model_dump_json()
            return Decision(now_s, report.id, kind, level, before, digest, text)

        recorded = set()
        for event in events.recorded.reshape(-1, 1):
            [notice] = notices_of(event, self.audience.ids, reports)
            kind, level, before = event[["kind", "level", "previous"]].item()
            crossed = {"crossing": notice.dates, "crossing_s": notice.times_s}
            report = notice.place.model_copy(update=crossed)
            yield decision(report, str(Kind(kind)), level, before)
            recorded.add(report.id)
        for place in places:
            earlier, status = previous.of(place), state.of(place)
            changed = place not in previous.places or _gist(earlier) != _gist(status)
            if changed and place not in recorded:
                yield decision(reports[place], _QUIET_CHANGE, status.level, earlier.level)

    def _drafts(
        self,
        events: PolicyEvents,
        reports: Mapping[str, PlaceReport],
        chart_of: Callable[[str], Chart | None],
        compare: Callable[[PlaceReport], PlaceReport],
        region: Region,
        links: Links,
        now_s: int,
    ) -> Iterator[Draft]:
        """Draft one message for each recipient and kind of event."""
        ids = self.audience.ids
        for recipient, told in events.told.items():
            newly_blind = {ids[n] for n in told.events["place"][told.events["kind"] == Kind.BLIND]}
            for of_one_kind in told.messages():
                kind = Kind(of_one_kind["kind"][0])
                if kind != Kind.OLD_CROSSING:  # those wait for the digest
                    notices = notices_of(of_one_kind, ids, reports, events.worse.get(recipient))
                    draft = draft_news(
                        recipient, kind, now_s, notices, chart_of, newly_blind, compare, region
                    )
                    to_acknowledge = unacknowledged(kind, notices)
                    yield links.added_to(draft, to_acknowledge) if to_acknowledge else draft


def _gist(status: PlaceStatus) -> tuple[Level, Level, DataState]:
    return status.level, status.rule_level, status.data


def _unfailing(chart_of: Callable[[str], Chart]) -> Callable[[str], Chart | None]:
    """Wrap a maker of charts, so that a message goes out even if its chart fails."""

    def chart(site: str) -> Chart | None:
        try:
            return chart_of(site)
        except Exception:
            log.exception("a chart could not be worked out", site=site)
            return None

    return chart


def _removal_drafts(store: Store, events: PolicyEvents, now_s: int) -> Iterator[Draft]:
    """Tell of the places that left the settings under alert, as they were last reported."""
    for recipient, places in events.removed.items():
        reports = [report for place in places if (report := decisions.find_report(store, place))]
        yield draft_removal(recipient, now_s, reports)


def _end_orders(store: Store, events: PolicyEvents, now_s: int) -> None:
    """Remove the orders that are over, and log each override that a warning ended."""
    remove_orders(store, events.finished_orders)
    for order in events.overtaken_orders:
        detail = {"sentence": f"The override of entry {order.action} is ended."}
        why = "the rules give a new or a worse warning"
        add_action(store, now_s, "end override", order.place, "warnd", why, detail)
