"""How every place stands, kept in memory so that a cycle works only on what may have changed.

It is a copy, and can be dropped at any time. A new one reads the policy's state from the store and
scores every site, as happens after a start, a reload, a failed cycle, or the clock being set back.
"""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from warnd.alerts.audience import Audience
from warnd.alerts.evaluation import Evaluation
from warnd.alerts.policy.apply import PolicyEvents, apply_policy, at_rest
from warnd.core.orders import Order
from warnd.service.policy_state import load_policy_state
from warnd.service.sites.assessment import PreviousCycle
from warnd.service.sites.evaluations import evaluate_for_cycle
from warnd.service.sites.gauge_states import GaugeStates
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.reports import PlaceReports
from warnd.service.sites.schedule import ScoringSchedule
from warnd.service.sites.source_problems import SourceProblems
from warnd.store.decisions import Uptime
from warnd.store.gauges import GaugeState


class Changes(NamedTuple):
    """What may differ from the store after a cycle."""

    places: list[str]
    gauges: list[GaugeState]


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Look for garbage less often. At its usual pace that takes a sixth of a full cycle."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class Situation:
    """The policy's state, the reports and the sources' problems, as of the last cycle."""

    def __init__(self, records: SiteRecords, last: Uptime | None) -> None:
        watchlist = records.watchlist
        self.state = load_policy_state(records, last.last_s if last else None)
        self.reports = PlaceReports()
        self.problems: dict[str, str] = {}  # by subject
        self.saved_in: Uptime | None = None  # as its last cycle left that
        self._schedule = ScoringSchedule(watchlist)
        self._sources, self._gauges = SourceProblems(watchlist), GaugeStates(watchlist)
        self._restless: dict[str, Evaluation] = {}  # of the sites that the policy must follow

    def follows(self, last: Uptime | None, now_s: int) -> bool:
        """Whether the store's last cycle is its own, and time has gone forward since."""
        return last is not None and last == self.saved_in and last.last_s <= now_s

    @_collecting_rarely()
    def advance(
        self,
        records: SiteRecords,
        audience: Audience,
        orders: Sequence[Order],
        before: PreviousCycle,
        now_s: int,
    ) -> tuple[PolicyEvents, Changes]:
        """Score the sites that are due, apply the policy, and bring the reports up to date."""
        previous, settings = self.state, records.watchlist.settings
        due = self._schedule.take_due(records, orders, before.catching_up, now_s)
        fresh = evaluate_for_cycle(records, due.sites, now_s, before, previous, orders)
        scored = {evaluation.id: evaluation for evaluation in fresh}
        followed = sorted((self._restless | scored).values(), key=lambda e: audience.numbers[e.id])
        self.state, events = apply_policy(previous, followed, orders, now_s, settings, audience)

        self._restless, changed = {}, []
        for evaluation in followed:
            site = evaluation.id
            earlier, status = previous.of(site), self.state.of(site)
            if site in scored:
                self._schedule.note_scored(evaluation, now_s)
            self._schedule.note_status(site, earlier, status)
            if site in scored or status != earlier:
                changed.append(evaluation)
            if not at_rest(earlier, status, evaluation):
                self._restless[site] = evaluation

        places = self.reports.update(records.survey, changed, self.state.places, now_s)
        reports = self.reports.kept
        of_sites = (reports[evaluation.id] for evaluation in changed)
        problems = self._sources.update(records, of_sites, now_s, before.catching_up)
        gauges = self._gauges.update(records, due, reports, problems, now_s)
        self.problems = problems | {f"gauge {g}": why for g, why in self._gauges.causes.items()}
        return events, Changes(places, gauges)
