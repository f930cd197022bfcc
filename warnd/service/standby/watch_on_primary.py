"""The standby's job: calling the primary, taking over from it, and handing back."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import structlog

from warnd.core import times
from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.messages import Kind
from warnd.core.units import DAY_S, MINUTE_S
from warnd.ingest.feeds.contract import Problem
from warnd.service.jobs.job import Job, JobContext
from warnd.service.sites.watchlist import Watchlist
from warnd.service.standby import setups
from warnd.service.standby.calling import ask_primary
from warnd.service.standby.doubts import (
    SAME_MESSAGE_WITHIN_S,
    Comparison,
    Doubt,
    doubt_of_gauges,
    is_mostly_blind,
)
from warnd.service.standby.following import Follower
from warnd.service.standby.higher_levels import keep_levels, note_levels, under_alert
from warnd.service.standby.notices import Notices
from warnd.service.standby.protocol import Answer, Call
from warnd.service.standby.state import JOB_NAME, KnownPrimary, PrimaryAlerts, recall, remember
from warnd.service.standby.timing import DoubtTimer, call_every_s
from warnd.store import decisions, outbox, standby
from warnd.store.actions import add_action
from warnd.store.database import Store
from warnd.store.inquiry import decisions_on
from warnd.store.marks import Marks
from warnd.store.standby import HeldMessage, PlaceView

log = structlog.get_logger()

CLOCKS_AGREE_WITHIN_S = 2 * MINUTE_S
Route = tuple[str, str]


class WatchOnPrimary(Job):
    """Calls the primary, and decides to which addresses the standby sends."""

    name = JOB_NAME

    def __init__(self, watchlist: Watchlist) -> None:
        assert watchlist.settings.standby
        self.watchlist, self.settings = watchlist, watchlist.settings
        self.limit_s = watchlist.settings.standby.take_over_after
        self.every_s, self.setup = call_every_s(self.limit_s), setups.setup_of(watchlist)
        self._setup_checksum = setups.setup_checksum(self.setup)

    def run(self, store: Store, context: JobContext) -> Iterator[Problem]:
        """Make one call and act on it. Whatever goes wrong with the call is a doubt."""
        comparison, doubt = None, None
        try:
            with store.transaction(writing=False):
                held = [_dated(store, message) for message in standby.held_messages(store)]
                own = standby.place_views(store, {key for one in held for key in one.places})
                call = self._call(store, own, held, context.clock())
            answer = ask_primary(self.settings, call)
            if not (doubt := self.doubt_of_identity(answer)):
                comparison = Comparison(self.settings, own, held, answer, context.clock())
                doubt = comparison.doubt() or doubt_of_gauges(standby.gauge_feeds(store), answer)
                self._learn(store, comparison, primary_is_sound=not doubt)
        except InputError as error:
            doubt = Doubt(N_("The primary does not answer.") + f" {error}")
        except Exception as error:  # the standby must not stay silent for a fault of its own
            log.exception("the primary could not be judged")
            cause = N_("It meets an unexpected %(fault)s. See the service's log.")
            comparison, doubt = None, Doubt(cause % {"fault": type(error).__name__})
        with store.transaction():
            known = self._act(store, comparison, doubt, context.clock())
        if doubt:
            yield Problem(N_("the primary"), doubt.cause)
        if known.differences:
            yield Problem(N_("the standby's settings"), " ".join(known.differences))

    def doubt_of_identity(self, answer: Answer) -> Doubt | None:
        """Say so, if what answered is some other installation of warnd."""
        if answer.setup is None or not setups.is_other_installation(self.setup, answer.setup):
            return None
        return Doubt(N_("What answers for the primary has other sites or other recipients."))

    def differences(self, answer: Answer, now_s: int) -> list[str]:
        """List what differs between the two machines, and should not."""
        found = list(setups.differences(self.setup, answer.setup)) if answer.setup else []
        if abs(answer.now_s - now_s) > CLOCKS_AGREE_WITHIN_S:
            found.append(N_("The clocks of the two machines differ by over two minutes."))
        return found

    def _call(
        self, store: Store, own: Mapping[str, PlaceView], held: Sequence[HeldMessage], now_s: int
    ) -> Call:
        known, scored_s = recall(store, KnownPrimary), decisions.last_cycle_s(store)
        times_s = [one.told.at_s for one in held] + [c.at_s for one in held for c in one.changes]
        return Call(
            is_trial=scored_s is None,
            take_over_after_s=self.limit_s,
            can_score=not self._is_stalled(store, now_s),
            is_blind=is_mostly_blind(self.settings.sites, own),
            can_send=outbox.trouble(store, now_s).addresses < max(len(self.settings.routes), 1),
            is_sending=bool(standby.standing_in_for(store)),
            setup=self._setup_checksum,
            differences=known.differences,
            places=list(own),
            recipients=sorted({one.told.recipient for one in held}),
            look_back_s=now_s - min([now_s, *times_s]) + SAME_MESSAGE_WITHIN_S,
            follows_actions=scored_s is not None,  # until then, there is no rain to correct
            last_action=known.last_action,
            pending=recall(store, PrimaryAlerts).pending,
        )

    def _is_stalled(self, store: Store, now_s: int) -> bool:
        is_overdue = decisions.is_overdue(decisions.last_cycle_s(store), now_s)
        return is_overdue or bool(Marks(self.settings.state_dir).fault())

    def _learn(self, store: Store, comparison: Comparison, primary_is_sound: bool) -> None:
        """Settle what the primary has told, follow its actions, and note how it stands."""
        answer, now_s = comparison.answer, comparison.now_s
        with store.transaction():
            for message in comparison.untold_earthquakes(self.limit_s):
                standby.release_message(store, message)
            standby.leave_to_primary(store, comparison.left_to_primary(primary_is_sound), now_s)
            known, alerts = recall(store, KnownPrimary), recall(store, PrimaryAlerts)
            follower = Follower(store, self.watchlist, answer, now_s)
            fetched = [action for action in answer.actions if action.id not in alerts.pending]
            alerts.pending = [one.id for one in answer.actions if not follower.follow(one)]
            if fetched:
                known.last_action = fetched[-1].id, fetched[-1].key
            known.differences, known.heartbeat = self.differences(answer, now_s), answer.heartbeat
            remember(store, alerts)
            remember(store, known)

    def _act(
        self, store: Store, comparison: Comparison | None, doubt: Doubt | None, now_s: int
    ) -> KnownPrimary:
        """Move the timers on, and take over or hand back: in whole, or for some addresses."""
        known, before = recall(store, KnownPrimary), standby.standing_in_for(store)
        was_passive = standby.is_passive(store)
        answer = comparison.answer if comparison else None
        self._advance_timers(known, answer, doubt, now_s)
        remember(store, known)
        note_levels(store, self.settings, answer, now_s)

        # Nothing is handed back while the primary would not stand down what the standby has told.
        may_hand_back = comparison is not None and not doubt and comparison.would_stand_down()
        has_taken_over = known.timer.has_run_out or not (was_passive or may_hand_back)
        routes = {route for route, timer in known.unsent if timer.has_run_out}
        if has_taken_over:
            routes = self.settings.routes
        elif comparison and may_hand_back:
            routes |= before.keys() & self._owed_more(store, comparison)
        else:
            routes |= before.keys()
        routes &= self.settings.routes
        cause = known.cause if has_taken_over else N_("The primary cannot get messages to you.")
        self._switch(store, before, routes, has_taken_over, cause, now_s)
        if has_taken_over == was_passive:
            _record_switch(store, has_taken_over, cause, now_s)
        return known

    def _advance_timers(
        self, known: KnownPrimary, answer: Answer | None, doubt: Doubt | None, now_s: int
    ) -> None:
        """Time the doubt of the primary as a whole, and of each address that it leaves waiting."""
        elapsed_s = 0 if known.called_s is None else now_s - known.called_s
        known.called_s, known.cause = now_s, doubt.cause if doubt else known.cause
        already_s = doubt.already_s if doubt else 0
        known.timer = known.timer.advanced(bool(doubt), elapsed_s, self.limit_s, already_s)
        timers, known.unsent = dict(known.unsent), []
        unsent = set(answer.unsent) if answer else {one for one in timers if timers[one].in_doubt}
        for route in sorted(unsent | timers.keys()):
            timer = timers.get(route, DoubtTimer())
            timer = timer.advanced(route in unsent, elapsed_s, self.limit_s)
            if timer.in_doubt or timer.doubt_s or timer.has_run_out:
                known.unsent.append((route, timer))

    def _owed_more(self, store: Store, comparison: Comparison) -> set[Route]:
        """Return the addresses whose next stand-down must still come from the standby."""
        names, recipients = comparison.escalated_only_here(), self.settings.recipients
        escalated = {
            one for name in names & recipients.keys() for one in recipients[name].addresses
        }
        return escalated.union(outbox.waiting_routes(store))

    def _switch(
        self,
        store: Store,
        before: Mapping[Route, int],
        routes: set[Route],
        has_taken_over: bool,
        cause: str,
        now_s: int,
    ) -> None:
        """Send to these addresses from now on, and tell each for which that is a change."""
        begun, ended = routes - before.keys(), before.keys() - routes
        # While both send, the primary may merely be a little the sooner to rise, or later to fall.
        lasted_s = 0 if begun else self.limit_s
        higher = keep_levels(store, self.settings, lasted_s, now_s) if routes else {}
        just_told: dict[str, set[str]] = defaultdict(set)
        for message in standby.held_messages(store) if begun else ():
            if message.told.kind == str(Kind.ALERT) and begun.intersection(message.deliveries):
                just_told[message.told.recipient] |= message.places
        standby.stand_in_for(store, routes, has_taken_over, now_s)
        if not (begun or ended):
            return
        log.warning("the standby's addresses changed", sends_to=len(routes), before=len(before))
        notices, primary = Notices(store, self.settings, now_s), recall(store, PrimaryAlerts).levels
        views = standby.place_views(store)
        own, unseen = under_alert(views), {key for key in views if views[key].is_blind}
        if self._is_stalled(store, now_s):
            unseen = set(self.settings.sites)
        try:
            if begun:
                notices.of_takeover(begun, cause, own, higher, unseen)
                # A reminder of a lower level would read as a stand-down.
                highest = {key: level for key, level in own.items() if level >= higher.get(key, 0)}
                notices.of_alerts(begun, highest, just_told)
            if ended:
                since_s = min(before[route] for route in ended) - self.limit_s
                notices.of_hand_back(ended, primary, standby.count_own_actions(store, since_s))
        except Exception:  # the alerts themselves must go, whatever becomes of the notice
            log.exception("the standby's notice could not be written")


def _dated(store: Store, message: HeldMessage) -> HeldMessage:
    """Date a message's crossings by their start, as the primary may have told of them then."""
    if message.told.kind != str(Kind.CROSSING):
        return message
    changes = []
    for change in message.changes:
        starts_s = [change.at_s]
        for decision in decisions_on(store, change.place, change.at_s, change.at_s):
            report = decision.parsed().report
            if report.crossing_s:
                starts_s.append(report.crossing_s[0])
            elif report.crossing:
                starts_s.append((times.day_number(report.crossing[0]) - 1) * DAY_S)  # in any zone
        changes.append(change._replace(at_s=min(starts_s)))
    return message._replace(changes=changes)


def _record_switch(store: Store, has_taken_over: bool, cause: str, now_s: int) -> None:
    """Log a takeover or a hand-back among the actions, which also starts a cycle."""
    kind, sentence, why = "take over", N_("The standby has taken over."), cause
    if not has_taken_over:
        kind, sentence = "hand back", N_("The standby has handed back.")
        why = N_("The primary is working again.")
    log.warning(sentence, why=why)
    add_action(store, now_s, kind, "", "warnd", why, {"sentence": sentence})
