"""Officers' actions: describing each on the primary, and repeating it once on the standby.

The two machines date the same alert differently. So an order carries the facts of the alert that
its officer knew of, and applies to the standby's alert only if that is no newer and no worse.
"""

from contextlib import suppress
from typing import Any, get_args

import numpy as np

from warnd.core.errors import InputError
from warnd.core.levels import Level
from warnd.core.orders import Order, OrderKind
from warnd.core.readings import make_readings
from warnd.service.actions.corrections import origin_of
from warnd.service.actions.gauges import correctable_gauges, find_gauge
from warnd.service.actions.officer import Officer
from warnd.service.actions.undoing import restore_readings
from warnd.service.sites.watchlist import Watchlist
from warnd.service.standby.protocol import AlertFacts, Answer, PrimaryAction
from warnd.service.standby.setups import checksum
from warnd.store import cap, standby
from warnd.store.actions import Action, add_action, find_action
from warnd.store.database import Store
from warnd.store.decisions import PlaceState, find_report, find_state
from warnd.store.inquiry import decision_at
from warnd.store.orders import find_order, order_in_force, save_order
from warnd.store.readings import Arrival, add_by_hand, arrivals_from

ENTRIES = ("correction", "sheet")
_ORDERS: dict[str, OrderKind] = {kind: kind for kind in get_args(OrderKind)}
_ENDINGS: dict[str, OrderKind] = {"end silence": "silence", "end override": "override"}
_DECISIONS: dict[str, Any] = {"approve": "approved", "reject": "rejected", "withdraw": "withdrawn"}
_WORSE_BY = 1.5
_SAME_CLOCK_WITHIN_S = 60


def key_of(action: Action) -> str:
    """Name an action so that no other has the name, even after a database has been restored."""
    return action.detail.get("followed") or f"{action.id}-{checksum(*action[1:6])}"


def described(store: Store, watchlist: Watchlist, action: Action) -> PrimaryAction:
    """Describe one of the primary's actions for the standby."""
    found, state = PrimaryAction(key=key_of(action), **action._asdict()), None
    if action.kind in _ORDERS or action.kind in _DECISIONS:
        state = find_state(store, action.subject)
    if action.kind in _ORDERS:
        order = find_order(store, action.subject, _ORDERS[action.kind])
        found.order = order if order and order.action == action.id else None
        if found.order and state and found.order.alert_s == _alert_s(state, action.kind):
            found.alert = _alert_facts(store, state, action.kind)
    elif state and (proposal := _proposal_at(store, state.id)):
        if proposal.state == _DECISIONS[action.kind] and proposal.proposed_s <= action.at_s:
            found.decides = _DECISIONS[action.kind]
            found.alert = _alert_facts(store, state, action.kind)
    elif action.kind in ENTRIES:
        with suppress(InputError):  # the gauge has left the settings
            stored = find_gauge(store, watchlist, action.subject).readings
            own = stored[np.isin(stored["arrival"], arrivals_from(store, origin_of(action.id)))]
            found.readings = own[["start_s", "length_s", "value", "rank", "quality"]].tolist()
    elif action.kind == "undo" and (undone := find_action(store, action.detail["action"])):
        found.undoes = key_of(undone)
    return found


def _alert_s(state: PlaceState, kind: str) -> int:
    """Return the start of the alert that an action is about. An override's is the rules' own."""
    return state.rule_since_s if kind == "override" else state.since_s


def _alert_facts(store: Store, state: PlaceState, kind: str) -> AlertFacts | None:
    at_s = _alert_s(state, kind)
    if not (decision := decision_at(store, state.id, at_s)):
        return None
    report = decision.parsed().report
    behind = (decision_at(store, site, at_s) for site in report.behind)
    sites = [one.parsed().report for one in behind if one] or [report]
    return AlertFacts(
        state.rule_level if kind == "override" else state.level,
        bool(report.worse),
        {site.id: (site.until_s or 0, min(site.threshold_ratio, 1e9)) for site in sites},
    )


def _proposal_at(store: Store, place: str) -> cap.CapProposal | None:
    return next((one for one in cap.current_proposals(store) if one.place == place), None)


def is_given_here(store: Store, order: Order) -> bool:
    """Say whether an order was given on this machine, and not followed from the primary."""
    action = find_action(store, order.action)
    return action is not None and "followed" not in action.detail


class Follower:
    """Repeats the actions in one answer. Use it within a transaction."""

    def __init__(self, store: Store, watchlist: Watchlist, answer: Answer, now_s: int) -> None:
        self.store, self.watchlist, self.answer, self.now_s = store, watchlist, answer, now_s
        ahead_s = answer.now_s - now_s
        self._ahead_s = ahead_s if abs(ahead_s) > _SAME_CLOCK_WITHIN_S else 0

    def follow(self, action: PrimaryAction) -> bool:
        """Log an action and carry it out. Returns False if the rest of it must wait."""
        number = self._number_of(action.key)
        if is_new := number is None:
            if not self._can_log(action):
                return False
            number = self._log(action)
            self._carry_out(action, number)
        assert number is not None
        if action.order:
            return self._give(action, action.order._replace(action=number), is_new)
        return self._decide(action) if action.decides else True

    def _number_of(self, key: str) -> int | None:
        """Find an action in this log. One that began as a copy of the primary's has it already."""
        same = find_action(self.store, int(key.partition("-")[0]))
        return same.id if same and key_of(same) == key else standby.followed_as(self.store, key)

    def _can_log(self, action: PrimaryAction) -> bool:
        if action.undoes:
            return self._number_of(action.undoes) is not None
        return not action.readings or action.subject in correctable_gauges(self.watchlist)

    def _log(self, action: PrimaryAction) -> int:
        detail: dict[str, Any] = action.detail | {"followed": action.key}
        if "until_s" in detail:
            detail["until_s"] -= self._ahead_s
        if action.undoes:
            detail["action"] = self._number_of(action.undoes)
        at_s = min(action.at_s - self._ahead_s, self.now_s)
        words = action.kind, action.subject, action.who, action.why
        number = add_action(self.store, at_s, *words, detail)
        standby.note_followed(self.store, action.key, number)
        return number

    def _carry_out(self, action: PrimaryAction, number: int) -> None:
        store, origin = self.store, origin_of(number)
        if action.readings:
            gauge = find_gauge(store, self.watchlist, action.subject)
            readings = make_readings(*np.array(action.readings).T)
            add_by_hand(store, Arrival(gauge.feed, origin, self.now_s), gauge.name, readings)
        elif action.undoes:
            undone = find_action(store, self._number_of(action.undoes) or 0)
            if undone and arrivals_from(store, origin_of(undone.id)):
                with suppress(InputError):  # the gauge has left the settings
                    officer = Officer(store, self.watchlist, action.who, self.now_s)
                    restore_readings(officer, undone, origin)
        elif kind := _ENDINGS.get(action.kind):
            order = order_in_force(store, action.subject, kind, self.now_s)
            if order and not is_given_here(store, order):
                save_order(store, order._replace(until_s=self.now_s))

    def _give(self, action: PrimaryAction, order: Order, is_new: bool) -> bool:
        """Store an order: for the same alert if there is one, and meanwhile for none."""
        order = order._replace(until_s=order.until_s and order.until_s - self._ahead_s)
        if (order.until_s and order.until_s <= self.now_s) or self._yields(action, order):
            return True
        state = find_state(self.store, order.place)
        if state and self._is_same_alert(action, state):
            save_order(self.store, order._replace(alert_s=_alert_s(state, order.kind)))
            return True
        if is_new and order.kind != "ack":
            # An order for no alert gives way to any warning.
            save_order(self.store, order._replace(alert_s=None))
        return action.alert is None

    def _yields(self, action: PrimaryAction, order: Order) -> bool:
        """Say whether an order given on the standby is later, or sets a higher level."""
        other = order_in_force(self.store, order.place, order.kind, self.now_s)
        if other is None or not is_given_here(self.store, other):
            return False
        return other.at_s > action.at_s - self._ahead_s or other.level > order.level

    def _decide(self, action: PrimaryAction) -> bool:
        """Give the standby's public alert the approval or refusal that the primary's has."""
        assert action.decides
        store, public = self.store, self.watchlist.settings.cap
        state, report = find_state(store, action.subject), find_report(store, action.subject)
        if not (public and state and report and self._is_same_alert(action, state)):
            return public is None
        if proposal := _proposal_at(store, state.id):
            cap.settle(store, proposal.number, action.decides)
        else:
            alert = state.id, state.level, report.since_s or 0, public.status.title()
            cap.propose(store, *alert, self.now_s, action.decides)
        return True

    def _is_same_alert(self, action: PrimaryAction, state: PlaceState) -> bool:
        """Say whether the standby's alert rests on nothing that the primary has not scored."""
        known = action.alert
        own = _alert_facts(self.store, state, action.kind) if known else None
        if not (known and own and own.level == known.level >= Level.WATCH):
            return False
        return own.is_worse <= known.is_worse and all(
            site in known.sites
            and until_s <= self.answer.view_of(site).until_s
            and ratio <= known.sites[site][1] * _WORSE_BY
            for site, (until_s, ratio) in own.sites.items()
        )
