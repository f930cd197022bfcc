"""Judging the primary's answer: whether it is working, and which held news it has told."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from warnd.alerts import earthquakes
from warnd.config.settings import Settings
from warnd.core.languages import N_
from warnd.core.levels import Level
from warnd.core.messages import SOURCE_KINDS, Kind
from warnd.core.text import first_few
from warnd.core.units import HOUR_S, MINUTE_S
from warnd.service.standby.protocol import Answer
from warnd.store.standby import Change, GaugeFeeds, HeldMessage, PlaceView

LATE_CYCLE_S = 3 * MINUTE_S  # one runs every minute
SAME_CHANGE_WITHIN_S = 15 * MINUTE_S  # the primary may get the same rain so much sooner
SAME_MESSAGE_WITHIN_S = HOUR_S  # as forecasts are fetched at each machine's own times
KEPT_FOR_S = HOUR_S  # a lesser message that a working primary has not sent by then, it never will
_ALERT, _CROSSING, _STAND_DOWN = map(str, (Kind.ALERT, Kind.CROSSING, Kind.STAND_DOWN))
# The kinds of message that make each other out of date. Any other is a topic by itself.
_TOPICS = {
    str(kind): str(kinds[0])
    for kinds in (
        (Kind.ALERT, Kind.ESCALATION, Kind.REMINDER, Kind.RESUMED, Kind.STAND_DOWN),
        (Kind.BLIND, Kind.RECOVERED, *SOURCE_KINDS),
    )
    for kind in kinds
}


class Doubt(NamedTuple):
    """Why the primary cannot be relied on."""

    cause: str  # in sentences
    already_s: int = 0  # how long that is known to have been so


def doubt_of_scoring(answer: Answer) -> Doubt | None:
    """Say why the primary is not scoring new readings, if it is not."""
    cause = N_("The primary answers, but cannot score or store readings.")
    if answer.scored_s is None or answer.scored_s > answer.now_s + LATE_CYCLE_S:
        return Doubt(cause)
    if (age_s := answer.now_s - answer.scored_s) > LATE_CYCLE_S:
        return Doubt(cause, age_s - MINUTE_S)
    return Doubt(cause) if answer.has_fault else None


def doubt_of_gauges(own: GaugeFeeds, answer: Answer) -> Doubt | None:
    """Say so, if a problem that the standby does not have is costing the primary new readings."""
    if answer.gauges.has_problem > own.has_problem and answer.gauges.reached_s < own.reached_s:
        return Doubt(N_("The primary cannot read its gauges, and the standby can."))
    return None


def is_mostly_blind(sites: Collection[str], views: Mapping[str, PlaceView]) -> bool:
    """Say whether a machine is blind at more than half of some sites."""
    return 2 * sum(site in views and views[site].is_blind for site in sites) > len(sites)


class Comparison:
    """The standby's places and held messages, beside one answer of the primary."""

    def __init__(
        self,
        settings: Settings,
        own: Mapping[str, PlaceView],
        held: Sequence[HeldMessage],
        answer: Answer,
        now_s: int,
    ) -> None:
        """In `held`, the time of a crossing is when it began, and not when it was found."""
        self.settings, self.own, self.held, self.answer = settings, own, held, answer
        self.now_s, ahead_s = now_s, answer.now_s - now_s
        self._changes: dict[str, list[Change]] = defaultdict(list)
        for change in answer.changes:
            self._changes[change.place].append(change._replace(at_s=change.at_s - ahead_s))
        self._told_s = {told[:3]: told.at_s - ahead_s for told in answer.told}

    def doubt(self) -> Doubt | None:
        """Say why the primary cannot be relied on, if it cannot."""
        if doubt := doubt_of_scoring(self.answer):
            return doubt
        # A standby whose own rain has stopped holds its levels, which is no fault of the primary.
        missed = {
            place
            for place in self._higher_here()
            if not self.own[place].is_zone and self._lead_s(place) >= 0
        }
        missed.update(place for message in self.held for place in self._missed_in(message))
        if missed:
            names = first_few(sorted(map(self.settings.name_of, missed)))
            return Doubt(N_("The primary lacks an alert at %(names)s.", names=names))
        seen = [site for site in self.settings.sites if not self._here(site).is_blind]
        if is_mostly_blind(seen, self.answer.places):
            return Doubt(N_("The primary has no rain data for most sites, and the standby has."))
        return None

    def would_stand_down(self) -> bool:
        """Say whether the primary has every alert of the standby, and tells the same people."""
        has_alerts = any(view.level >= Level.WATCH for view in self.own.values())
        return not (self._higher_here() or (has_alerts and self.answer.setup is not None))

    def _higher_here(self) -> list[str]:
        return [
            place
            for place, view in self.own.items()
            if view.level > max(self.answer.view_of(place).level, Level.NORMAL)
        ]

    def escalated_only_here(self) -> set[str]:
        """Return those to whom only the standby has passed a warning, and would stand it down."""
        return {
            name
            for place, view in self.own.items()
            for name in view.escalated_to
            if name not in self.answer.view_of(place).escalated_to
        }

    def left_to_primary(self, primary_is_sound: bool) -> Iterator[int]:
        """Yield the held deliveries that need never be sent.

        One stays while an earlier one on the same topic and place does, so that no warning is
        later sent without its stand-down.
        """
        unsent = set(self.answer.unsent)
        kept_on: dict[tuple[object, ...], set[str]] = defaultdict(set)
        for message in self.held:
            topic = _TOPICS.get(message.told.kind, message.told.kind)
            has_lapsed = primary_is_sound and abs(self.now_s - message.told.at_s) > KEPT_FOR_S
            is_needless = has_lapsed or self._was_told(message)
            for route, delivery in message.deliveries.items():
                kept = kept_on[route, topic]
                if is_needless and route not in unsent and kept.isdisjoint(message.places):
                    yield delivery
                else:
                    kept |= message.places

    def untold_earthquakes(self, patience_s: int) -> list[int]:
        """List the held notices of earthquakes that the primary has had time to send, and has not.

        No level rests on them, so nothing else would show that its catalogue is out of reach.
        """
        return [
            message.id
            for message in self.held
            if message.told.kind == earthquakes.KIND
            and abs(self.now_s - message.told.at_s) >= patience_s
            and not self._was_told(message)
        ]

    def _was_told(self, message: HeldMessage) -> bool:
        recipient, kind, subject, at_s = message.told
        if kind in (_ALERT, _CROSSING, _STAND_DOWN) and message.changes:
            return all(map(self._has_too, message.changes))
        told_s = self._told_s.get((recipient, kind, subject.partition("] ")[2]))
        return told_s is not None and told_s >= at_s - SAME_MESSAGE_WITHIN_S

    def _missed_in(self, message: HeldMessage) -> Collection[str]:
        """List the places at which a message tells of danger that the primary has not seen.

        With the same rain, it may rightly find a warning worse at another moment.
        """
        return [
            change.place
            for change in message.changes
            if change.kind in (_ALERT, _CROSSING)
            and not self._has_too(change)
            and (not _is_worsening(change) or self._lead_s(change.place) > 0)
        ]

    def _has_too(self, change: Change) -> bool:
        """Say whether the primary has made the same change of level, or has no need to."""
        there, since_s = self.answer.view_of(change.place), change.at_s - SAME_CHANGE_WITHIN_S
        if change.kind == _STAND_DOWN:
            return there.level <= change.level
        recent = [one for one in self._changes[change.place] if one.at_s >= since_s]
        if _is_worsening(change):
            return any(map(_is_worsening, recent))
        told = [one.level for one in recent if one.kind in (_ALERT, _CROSSING)]
        if max([there.level, there.rule_level, *told]) >= change.level:
            return True
        if change.kind == _CROSSING:
            return any(one.kind == _STAND_DOWN and one.previous >= change.level for one in recent)
        # An alert that a followed correction has since ended: the two now agree, on the same rain.
        return there.level >= self._here(change.place).level and self._lead_s(change.place) <= 0

    def _here(self, place: str) -> PlaceView:
        return self.own.get(place, PlaceView())

    def _lead_s(self, place: str) -> int:
        """Return how much further the standby's rain reaches than the primary's."""
        return self._here(place).until_s - self.answer.view_of(place).until_s


def _is_worsening(change: Change) -> bool:
    return change.kind == _ALERT and change.level == change.previous
