"""Keeping what waits for an address true.

A message that is no longer true is withdrawn, and listed in one notice once the address works
again. One that is partly true is written anew for the places of which it still is.
"""

from collections.abc import Collection

import structlog

from warnd.alerts import undelivered
from warnd.alerts.briefing import Region
from warnd.alerts.drafts import acknowledging_as, draft_news
from warnd.alerts.notices import Notice
from warnd.alerts.report import PlaceReport
from warnd.alerts.undelivered import Missed
from warnd.alerts.wording import Draft, Writer
from warnd.config.settings import Settings
from warnd.core.levels import Level
from warnd.core.messages import UNREACHED, Kind
from warnd.core.times import Clock
from warnd.core.units import DAY_S
from warnd.store import backlog as stored
from warnd.store import decisions, outbox
from warnd.store.database import Store
from warnd.store.inquiry import decision_at
from warnd.store.outbox import SELF_REPLACING_KINDS, Route, Waiting

log = structlog.get_logger()

IN_ORDER_FOR_S = 2 * DAY_S  # a message that was only held up goes as written, with its sequel
LAPSES_AFTER_S = 7 * DAY_S  # of a kind that nothing later makes untrue
_MOST_LISTED = 50
_OF_LEVELS = (*outbox.WARNING_KINDS, str(Kind.STAND_DOWN))
_OF_BLINDNESS = (str(Kind.BLIND), str(Kind.RECOVERED))
# Notes on an address: the newest delivery that passed an older one, and what was withdrawn.
_OVERTAKEN, _MISSED = "overtaken", "missed"


class Backlog:
    """One address's waiting messages, for one round of attempts."""

    def __init__(self, store: Store, writer: Writer, route: Route, clock: Clock) -> None:
        self.store, self.writer, self.route, self.clock = store, writer, route, clock
        self._address_works = False

    def still_to_send(self) -> list[Waiting]:
        """List the messages to try, oldest first, having withdrawn or rewritten the outdated."""
        store, route = self.store, self.route
        overtaken_by = stored.note_on(store, route, _OVERTAKEN) or 0
        waiting, held = outbox.waiting_for(store, route), set()
        for entry in waiting:
            try:
                self._review(entry, entry.id < overtaken_by, has_sequel=entry is not waiting[-1])
            except Exception:  # it may be untrue, but must not stop the rest
                log.exception("a waiting message could not be reviewed", subject=entry.subject)
                held.add(entry.id)
        if self._address_works:
            self._tell_what_was_missed()
        return [entry for entry in outbox.waiting_for(store, route) if entry.id not in held]

    def note_sent(self, entry: Waiting, answer: str) -> None:
        """Record a delivery, and whether it passed an older message that still waits."""
        store, route = self.store, self.route
        with store.transaction():
            outbox.note_sent(store, entry.id, answer, self.clock())
            older = any(one.id < entry.id for one in outbox.waiting_for(store, route))
            if older and _tells_of_event(entry):
                newest = max(entry.id, stored.note_on(store, route, _OVERTAKEN) or 0)
                stored.save_note(store, route, _OVERTAKEN, newest)
        self._address_works = True

    def _review(self, entry: Waiting, overtaken: bool, has_sequel: bool) -> None:
        # An old stand-down is never sent in order, as the warning behind it might then fail.
        doubtful = entry.was_refused or overtaken or (has_sequel and _may_lower(entry))
        doubtful = doubtful or entry.kind == UNREACHED
        old = self.clock() - entry.at_s > IN_ORDER_FOR_S
        if (doubtful or old) and self._replacements(entry, overtaken) is not None:
            # Asked again under the lock, lest a cycle slip a stand-down in ahead of the new text.
            with self.store.transaction():
                if (drafts := self._replacements(entry, overtaken)) is not None:
                    self._replace(entry, drafts)

    def _replacements(self, entry: Waiting, overtaken: bool) -> list[Draft] | None:
        """Return what is to go instead of a message, or None if it may go as it is."""
        places, now_s = _told_places(self.store, self.writer.settings, entry), self.clock()
        true_of = _still_true_of(self.store, entry, self.route, places, now_s)
        if true_of == set() or (true_of is None and self._has_lapsed(entry, places)):
            return []
        if true_of and entry.kind in _OF_LEVELS:
            return None if true_of == places else self._restated(entry, true_of)
        if overtaken and _tells_of_event(entry):
            message = outbox.load_delivery(self.store, self.route, entry.id).message
            return [undelivered.draft_delayed(message, now_s)]
        return None

    def _has_lapsed(self, entry: Waiting, places: Collection[str]) -> bool:
        """Whether a message is too old to send. One of a silent source lasts while that does."""
        if self.clock() - entry.at_s <= LAPSES_AFTER_S:
            return False
        reports = self._reports(places) if entry.kind == str(Kind.SOURCE_SILENT) else []
        sources = (source for report in reports for source in report.sources)
        return not any(one.overdue and (one.newest_s or 0) <= entry.at_s for one in sources)

    def _restated(self, entry: Waiting, places: Collection[str]) -> list[Draft]:
        """Draft the same message for fewer places, as they stand now."""
        notices: dict[Kind, list[Notice]] = {Kind.ALERT: [], Kind.STAND_DOWN: []}
        for report in self._reports(places):
            level = Level.named(report.level)
            before = stored.level_before(self.store, entry, report.id)
            notice = Notice(report, report.level, str(before), self._reports(report.behind))
            notice = notice._replace(members=self._reports(report.sites))
            if _may_lower(entry) and before > level:
                notices[Kind.STAND_DOWN].append(notice)
            elif level >= Level.WATCH:
                notices[Kind.ALERT].append(self._with_growth(notice, entry))
        for own in notices.values():
            own.sort(key=lambda one: (Level.named(one.level), one.place.badness), reverse=True)
        original = outbox.load_delivery(self.store, self.route, entry.id).message
        region = Region.of(self.writer.settings)
        drafts = (
            draft_news(entry.recipient, kind, self.clock(), own, lambda _: None, region=region)
            for kind, own in notices.items()
            if own
        )
        return [acknowledging_as(original, draft) for draft in drafts]

    def _with_growth(self, notice: Notice, entry: Waiting) -> Notice:
        """Add what had grown, if the alert was of a warning that had got worse."""
        decision = decision_at(self.store, notice.place.id, entry.at_s)
        if decision is None or entry.kind != str(Kind.ALERT):
            return notice
        told = decision.parsed()
        worse = told.report.worse
        return notice._replace(worse=worse, previous=told.previous) if worse else notice

    def _reports(self, places: Collection[str]) -> list[PlaceReport]:
        return [report for place in places if (report := decisions.find_report(self.store, place))]

    def _replace(self, entry: Waiting, drafts: list[Draft]) -> None:
        store, route = self.store, self.route
        told_whole = any(draft.kind == undelivered.DELAYED for draft in drafts)
        missed = not told_whole and entry.kind not in SELF_REPLACING_KINDS
        given_up = missed and entry.was_refused and not drafts
        outbox.withdraw(store, entry.id, self.clock(), as_refused=given_up)
        for draft in drafts:
            outbox.enqueue(store, self.writer.write(draft), [route], is_news=False)
        if missed:
            count, listed = self._missed()
            listed.append(Missed(entry.level, entry.at_s, entry.subject, entry.recipient))
            stored.save_note(store, route, _MISSED, [count + 1, sorted(listed)[-_MOST_LISTED:]])
        event = "message written anew" if drafts else "message no longer true, and withdrawn"
        log.warning(event, to=route.address, subject=entry.subject)

    def _missed(self) -> tuple[int, list[Missed]]:
        count, listed = stored.note_on(self.store, self.route, _MISSED) or (0, [])
        return count, [Missed(*one) for one in listed]

    def _tell_what_was_missed(self) -> None:
        count, listed = self._missed()
        if count:
            message = self.writer.write(undelivered.draft_missed(count, listed, self.clock()))
            with self.store.transaction():
                outbox.enqueue(self.store, message, [self.route], is_news=False)
                stored.save_note(self.store, self.route, _MISSED, None)


def revive_dropped_alerts(store: Store, settings: Settings) -> None:
    """Queue again each alert that warnd 0.1.0 dropped at its first refusal, if it is still true."""
    routes = settings.routes
    for route, entry in stored.dropped_at_first_refusal(store):
        is_alert = entry.kind in outbox.WARNING_KINDS and entry.level >= Level.WATCH
        places = _told_places(store, settings, entry) if is_alert and route in routes else set()
        if places and places & stored.unchanged_places(store, entry):
            stored.revive(store, entry.id)


def _tells_of_event(entry: Waiting) -> bool:
    return entry.kind not in (*SELF_REPLACING_KINDS, *undelivered.KINDS)


def _may_lower(entry: Waiting) -> bool:
    return entry.kind in (str(Kind.STAND_DOWN), str(Kind.RESUMED))


def _told_places(store: Store, settings: Settings, entry: Waiting) -> set[str]:
    """Return the places that a message is about, without sites that it lists only behind a zone."""
    places = stored.places_of(store, entry.message)
    behind = {
        site for zone in places & settings.zones.keys() for site in settings.zones[zone].sites
    }
    return places - {site for site in behind if entry.recipient not in settings.sites[site].notify}


def _still_true_of(
    store: Store, entry: Waiting, route: Route, places: set[str], now_s: int
) -> set[str] | None:
    """Return the places of which a message is still true.

    It is None for a kind whose truth the record does not show, such as an earthquake notice.
    """
    if entry.kind in _OF_LEVELS:
        changed = places - stored.unchanged_places(store, entry)
        if changed and _may_lower(entry):
            # One who is not told of the next change must still hear that the warning ended.
            changed &= stored.places_told_again(store, entry, route, _OF_LEVELS)
        return places - changed
    if entry.kind in _OF_BLINDNESS:
        return places - stored.places_told_again(store, entry, route, _OF_BLINDNESS)
    if entry.kind == UNREACHED:
        # A mail server that is down holds up the warning and the notice of that alike.
        return None if outbox.is_a_warning_held_up(store) else set()
    if entry.kind == str(Kind.OUTLOOK):
        ahead = stored.places_with_outlook(store, entry.message, now_s)
        return ahead - stored.places_told_again(store, entry, route, [entry.kind])
    return None
