"""One step of the alert policy: (state, evaluations, orders, now) -> (state, events)."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from warnd.alerts.audience import Audience, RecipientEvents
from warnd.alerts.evaluation import Evaluation
from warnd.alerts.events import Events, joined, level_events, make_events
from warnd.alerts.policy.escalation import Escalation
from warnd.alerts.policy.orders import (
    PlaceOrders,
    ack_in_force,
    by_place,
    just_ended,
    override_in_force,
    unexpired,
)
from warnd.alerts.policy.outages import follow_outages
from warnd.alerts.policy.state import PlaceStatus, PolicyState
from warnd.alerts.policy.timetable import reminder_is_due
from warnd.alerts.policy.worsening import merged, next_baseline, take_due
from warnd.alerts.policy.zones import joins_warning, zone_status
from warnd.alerts.report import Worsening
from warnd.config.places import Zone
from warnd.config.settings import Settings
from warnd.core.levels import DataState, Level
from warnd.core.messages import Kind
from warnd.core.orders import Order


class PolicyEvents(NamedTuple):
    """What one step of the policy has decided."""

    recorded: Events  # to be kept as decisions, including those that a silence holds back
    told: Mapping[str, RecipientEvents]  # by recipient
    worse: Mapping[str, Mapping[str, list[Worsening]]]  # what has grown, by recipient and place
    removed: Mapping[str, list[str]]  # by recipient, places that left the settings under alert
    finished_orders: list[Order]
    overtaken_orders: list[Order]  # of those, the overrides that a new or worse warning ended


def apply_policy(
    previous: PolicyState,
    evaluations: Iterable[Evaluation],
    orders: Sequence[Order],
    now_s: int,
    settings: Settings,
    audience: Audience,
) -> tuple[PolicyState, PolicyEvents]:
    """Work out every place's level in force, and who is to be told what.

    A site without an evaluation keeps its status, so leave out only those whose evaluation is as
    it was and that are `at_rest`. Zones follow from their sites. The function is pure: it reads
    nothing but its arguments, and changes none of them.
    """
    step = _PolicyStep(previous, by_place(orders), now_s, settings, audience)
    for evaluation in evaluations:
        step.follow_site(evaluation)
    for zone_id, zone in settings.zones.items():
        step.follow_zone(zone_id, zone)
    state = PolicyState(now_s, step.places, step.told_worse_s)

    finished = [order for order in orders if _is_finished(order, previous, state)]
    overtaken = [
        order
        for order in finished
        if order.kind == "override" and order.place in state.places and unexpired(order, now_s)
    ]
    told_only_to = {name: joined(events) for name, events in step.told_only_to.items()}
    told = dict(audience.route(joined(step.told), told_only_to))
    removed = _removed_under_alert(previous, state, audience)
    recorded = joined(step.recorded)
    return state, PolicyEvents(recorded, told, step.worse, removed, finished, overtaken)


def at_rest(earlier: PlaceStatus, status: PlaceStatus, evaluation: Evaluation) -> bool:
    """Whether the policy has nothing to do at a site until it gets a new evaluation or order.

    Its last step, from `earlier` to `status`, must have changed nothing, and it must have nothing
    that runs by the clock: no warning, order, outlook or source that is lately back.
    """
    outages = status.outages.blindness, *status.outages.sources.values()
    return (
        status == earlier
        and status.level < Level.WARNING
        and not (any(status.orders) or status.waiting or evaluation.outlook)
        and all(outage.back_s is None for outage in outages)
    )


class _PolicyStep:
    """The working of one call of `apply_policy`, which gathers statuses and events place by place.

    In each method `earlier` is a place's status after the last cycle, and `status` its new one.
    """

    def __init__(
        self,
        previous: PolicyState,
        orders: Mapping[str, PlaceOrders],
        now_s: int,
        settings: Settings,
        audience: Audience,
    ) -> None:
        self.previous, self.now_s = previous, now_s
        self.settings, self.audience = settings, audience
        self.orders = defaultdict(PlaceOrders, orders)
        self.places = {p: status for p, status in previous.places.items() if p in audience.numbers}
        self.told_worse_s = dict(previous.told_worse_s)
        self.recorded: list[Events] = []
        self.told: list[Events] = []  # to each place's own recipients
        self.told_only_to: dict[str, list[Events]] = defaultdict(list)
        self.worse: dict[str, dict[str, list[Worsening]]] = defaultdict(dict)
        self.growth: dict[str, Sequence[Worsening]] = {}  # at each site with a warning in force

    def follow_site(self, evaluation: Evaluation) -> None:
        """Settle a site's level in force, and tell of it, its data, crossings and outlook."""
        site, earlier = evaluation.id, self.previous.of(evaluation.id)
        status = self._site_status(evaluation, earlier)
        self.growth[site] = evaluation.growth.changes if status.level == Level.WARNING else ()
        status = self._follow_alert(site, earlier, status, self.growth[site])
        status = self._follow_data(evaluation, earlier, status)
        self._tell_crossings(evaluation, status)
        self.places[site] = self._follow_outlook(evaluation, status)

    def follow_zone(self, zone_id: str, zone: Zone) -> None:
        """Settle a zone's level. Its warning is worse when a site joins it, or a value grows."""
        earlier, changes = self.previous.of(zone_id), []
        status = zone_status(zone, self.places, earlier)._replace(orders=PlaceOrders())
        if status.level == earlier.level == Level.WARNING:
            for site in sorted(set(zone.sites)):
                if joins_warning(self.places[site].level, site in earlier.behind):
                    changes.append(Worsening(site, self.settings.sites[site].name or site))
            changes += [change for site in sorted(status.behind) for change in self.growth[site]]
        status = self._follow_alert(zone_id, earlier, status, changes)
        self.places[zone_id] = status._replace(rule_level=status.level, rule_since_s=status.alert_s)

    def _site_status(self, evaluation: Evaluation, earlier: PlaceStatus) -> PlaceStatus:
        """Take a site's level from its rules, or from an override that is still in force."""
        if evaluation.growth.changes:
            rule_since_s = self._new_alert_s(earlier.rule_since_s)
        elif evaluation.level == earlier.rule_level:
            rule_since_s = earlier.rule_since_s
        else:
            rule_since_s = self.now_s
        order = self.orders[evaluation.id].override
        override = override_in_force(order, evaluation, rule_since_s, self.now_s)
        level = Level(override.level) if override else evaluation.level
        # A site does not go blind for want of a feed that has yet to be fetched.
        may_yet_report = evaluation.data == DataState.BLIND > earlier.data and evaluation.unfetched
        return earlier._replace(
            level=level,
            data=DataState.DEGRADED if may_yet_report else evaluation.data,
            rule_level=evaluation.level,
            rule_since_s=rule_since_s,
            rules_digest=evaluation.rules_digest,
            baseline=next_baseline(evaluation, earlier, level),
            orders=PlaceOrders(override=override),
        )

    def _follow_alert(
        self, place: str, earlier: PlaceStatus, status: PlaceStatus, changes: Sequence[Worsening]
    ) -> PlaceStatus:
        """Do what sites and zones share, given a new level and any `changes` for the worse."""
        status = self._follow_worsening(place, earlier, status, changes)
        status = self._date_alert(earlier, status)
        status = self._follow_orders(place, status)
        self._tell_level(place, earlier, status)
        return status._replace(
            addresses_told=self._tell_newcomers(place, earlier, status),
            escalation=self._escalate(place, earlier, status),
        )

    def _follow_worsening(
        self, place: str, earlier: PlaceStatus, status: PlaceStatus, changes: Sequence[Worsening]
    ) -> PlaceStatus:
        """Tell changes for the worse to those whose hour is up. A rise to warning never waits."""
        if not (changes or earlier.waiting):
            return status._replace(worse=())
        listeners, waiting = self._listeners(place, earlier), earlier.waiting
        if earlier.level < Level.WARNING:
            due = {name: list(changes) for name in listeners}
        else:
            # Whoever is new to the place is sent its alert whole.
            listeners -= set(self.audience.notify[place]).difference(earlier.addresses_told)
            ended = status.level != Level.WARNING
            taken, first_told, waiting = take_due(
                waiting, changes, listeners, self.previous.told_worse_s, self.now_s, ended
            )
            due, changes = {name: merged(own) for name, own in taken.items()}, merged(first_told)
            if not ended:
                self.told_worse_s |= dict.fromkeys(due, self.now_s)
        for name, own in due.items():
            self.worse[name][place] = own
        if status.level == earlier.level:  # otherwise they go with the change of level
            alert = self._event(place, Kind.ALERT, status.level, status.level)
            self._tell_only(due, alert)
            if changes:
                self.recorded.append(alert)
        return status._replace(waiting=waiting, worse=tuple(changes))

    def _date_alert(self, earlier: PlaceStatus, status: PlaceStatus) -> PlaceStatus:
        """Start a new alert at a change of level, and when a warning is told as worse."""
        is_new_place = earlier.since_s is None
        if is_new_place or status.level != earlier.level:
            new_rules = not is_new_place and status.rules_digest != earlier.rules_digest
            return status._replace(since_s=self.now_s, alert_s=self.now_s, new_rules=new_rules)
        alert_s = self._new_alert_s(earlier.alert_s) if status.worse else earlier.alert_s
        return status._replace(alert_s=alert_s, new_rules=False)

    def _follow_orders(self, place: str, status: PlaceStatus) -> PlaceStatus:
        """Keep a silence until it runs out, and an acknowledgement while its alert lasts."""
        given = self.orders[place]
        ack = ack_in_force(given.ack, status.level, status.alert_s)
        in_force = PlaceOrders(ack, unexpired(given.silence, self.now_s), status.orders.override)
        return status._replace(orders=in_force, ended=just_ended(given, in_force))

    def _tell_level(self, place: str, earlier: PlaceStatus, status: PlaceStatus) -> None:
        """Tell one thing at most: a change of level, else an order's end, else a reminder.

        A silence holds back all but the start and the end of a warning.
        """
        level, change = status.level, self._level_change(place, earlier.level, status.level)
        if change is not None:
            self.recorded.append(change)
        held_back = status.is_silenced and Level.WARNING not in (level, earlier.level)
        if change is not None and not held_back:
            event = change
        elif status.ended and not status.is_silenced:
            event = self._event(place, Kind.RESUMED, level, level)
        elif self._needs_reminder(status):
            event = self._event(place, Kind.REMINDER, level, level)
        else:
            return
        self.told.append(event)
        escalated_to = self._listeners(place, earlier).difference(self.audience.notify[place])
        self._tell_only(escalated_to, event)

    def _level_change(self, place: str, previous: Level, level: Level) -> Events | None:
        """Return the rise or the stand-down, if there is one."""
        if level == previous:
            return None
        at_s, levels = np.array([self.now_s]), np.array([level], np.int8)
        change = level_events(self.audience.numbers[place], at_s, levels, int(previous))
        return change if len(change) else None

    def _needs_reminder(self, status: PlaceStatus) -> bool:
        last_s, every_s = self.previous.at_s, self.settings.messages.remind_every
        if last_s is None or status.level != Level.WARNING or status.is_answered or status.worse:
            return False
        return reminder_is_due(status.alert_s, last_s, self.now_s, every_s)

    def _tell_newcomers(
        self, place: str, earlier: PlaceStatus, status: PlaceStatus
    ) -> dict[str, int]:
        """Tell an alert to anyone who is new to a place or has a new address, unless it rose.

        Returns the addresses that have now been told.
        """
        notify, addresses = self.audience.notify[place], self.audience.address_checksums
        if Level.WATCH <= status.level <= earlier.level:
            for name in notify:
                if earlier.addresses_told.get(name) != addresses[name]:
                    alert = self._event(place, Kind.ALERT, status.level, Level.UNKNOWN)
                    self._tell_only([name], alert)
        return {name: addresses[name] for name in sorted(notify)}

    def _escalate(self, place: str, earlier: PlaceStatus, status: PlaceStatus) -> Escalation | None:
        """Pass an unanswered warning on to whoever is due, and return how far it has gone."""
        notify, recipients = self.audience.notify[place], self.audience.recipients
        if status.level != Level.WARNING:
            return None
        if not (earlier.escalation or any(recipients[name].escalate_to for name in notify)):
            return None
        before = earlier.escalation or Escalation(None, {})
        # One that is under way goes on, so that getting worse never puts it off.
        if status.worse and self.orders[place].answered(earlier.alert_s):
            before = before.afresh()
        if status.is_answered:
            return before.paused()
        after = before.advanced(notify, recipients, self.now_s)
        if newly_reached := after.reached.keys() - before.reached.keys():
            event = self._event(place, Kind.ESCALATION, Level.WARNING, Level.WARNING)
            self._tell_only(newly_reached, event)
        return after

    def _follow_data(
        self, evaluation: Evaluation, earlier: PlaceStatus, status: PlaceStatus
    ) -> PlaceStatus:
        """Record going blind and recovering. Outages are told once any silence is over."""
        site, level, blind = evaluation.id, status.level, status.data == DataState.BLIND
        if blind != (earlier.data == DataState.BLIND):
            kind = Kind.BLIND if blind else Kind.RECOVERED
            self.recorded.append(self._event(site, kind, level, level))
        if status.is_silenced:
            return status
        outages, turns = follow_outages(earlier.outages, blind, evaluation.overdue, self.now_s)
        self.told += [self._event(site, kind, level, level, source) for kind, source in turns]
        return status._replace(outages=outages)

    def _tell_crossings(self, evaluation: Evaluation, status: PlaceStatus) -> None:
        """Tell the crossings that late readings reveal. A silence leaves a watch to the digest."""
        if not len(evaluation.crossings):
            return
        crossings = evaluation.crossings.copy()
        crossings["place"], crossings["at_s"] = self.audience.numbers[evaluation.id], self.now_s
        if status.is_silenced:
            crossings["kind"][crossings["level"] < Level.WARNING] = Kind.OLD_CROSSING
        self.recorded.append(crossings)
        self.told.append(crossings)

    def _follow_outlook(self, evaluation: Evaluation, status: PlaceStatus) -> PlaceStatus:
        """Tell an outlook. Forecasts waver, so only if higher, surer, or the last one is past."""
        outlook = evaluation.outlook_under(status.orders.override)
        if outlook is None or status.is_silenced:
            return status
        level = Level.named(outlook.level)
        is_worse = (level, outlook.is_likely) > (status.outlook_level, status.outlook_likely)
        if not is_worse and self.now_s < status.outlook_until_s:
            return status
        event = self._event(evaluation.id, Kind.OUTLOOK, level, status.level)
        self.recorded.append(event)
        self.told.append(event)
        return status._replace(
            outlook_level=level,
            outlook_likely=outlook.is_likely,
            outlook_until_s=evaluation.outlook_until_s,
        )

    def _listeners(self, place: str, earlier: PlaceStatus) -> set[str]:
        """Return a place's recipients, and those to whom its warning has escalated."""
        names = [*self.audience.notify[place], *earlier.escalated_to]
        return {name for name in names if name in self.audience.recipients}

    def _new_alert_s(self, last_alert_s: int) -> int:
        """Return now, but later than the last alert began, as orders know an alert by its start."""
        return max(self.now_s, last_alert_s + 1)

    def _event(self, place: str, kind: Kind, level: int, previous: int, source: int = 0) -> Events:
        return make_events(self.audience.numbers[place], self.now_s, kind, level, previous, source)

    def _tell_only(self, recipients: Iterable[str], events: Events) -> None:
        for name in recipients:
            self.told_only_to[name].append(events)


def _is_finished(order: Order, previous: PolicyState, state: PolicyState) -> bool:
    """Whether an order is over. One for a place never yet scored may be waiting for a reload."""
    is_known = order.place in state.places or order.place in previous.places
    return is_known and order not in state.of(order.place).orders


def _removed_under_alert(
    previous: PolicyState, state: PolicyState, audience: Audience
) -> dict[str, list[str]]:
    """List, for each recipient, the places whose alert will now never be stood down."""
    removed = defaultdict(list)
    for place, earlier in previous.places.items():
        if place not in state.places and earlier.level >= Level.WATCH:
            for name in dict.fromkeys([*earlier.addresses_told, *earlier.escalated_to]):
                recipient = audience.recipients.get(name)
                if recipient and recipient.lowest_level <= earlier.level:
                    removed[name].append(place)
    return removed
