"""What recipients are told as the standby takes over, hands back, goes missing and returns."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from warnd.alerts.audience import Audience
from warnd.alerts.briefing import Region
from warnd.alerts.drafts import as_they_stand, draft_news, unacknowledged
from warnd.alerts.notices import Notice
from warnd.alerts.wording import Draft, Writer
from warnd.config.loading import LoadedSettings
from warnd.core.levels import Level
from warnd.core.messages import Kind
from warnd.notify.courier import log_template_fault
from warnd.service.links import Links
from warnd.store import outbox, standby
from warnd.store.database import Store
from warnd.store.decisions import find_report
from warnd.store.standby import Change, HeldMessage

Routes = Collection[tuple[str, str]]
Levels = Mapping[str, int]  # by place


class Notices:
    """Queues the notices of one instant. Use it within a transaction."""

    def __init__(self, store: Store, settings: LoadedSettings, now_s: int) -> None:
        self.store, self.settings, self.now_s = store, settings, now_s
        self.audience, self.writer = Audience(settings), Writer(settings, log_template_fault)

    def of_takeover(
        self, routes: Routes, cause: str, own: Levels, primary: Levels, unseen: set[str]
    ) -> None:
        """Say that the standby is sending, what is in force, and whether any place is `unseen`.

        A place that is kept at the level of the `primary` is listed at that level.
        """
        higher = {key: level for key, level in primary.items() if level > own.get(key, 0)}
        own = {key: level for key, level in own.items() if key not in higher}
        for name, addresses in self._readers(routes):
            lists = {"in_force": self._listed(name, own), "higher": self._listed(name, higher)}
            is_blind = not unseen.isdisjoint(self.audience.places_of(name))
            self._queue(name, addresses, "takeover", cause=cause, is_blind=is_blind, **lists)

    def of_alerts(self, routes: Routes, levels: Levels, just_told: Mapping[str, set[str]]) -> None:
        """Send each alert in force in full, as a reminder, with a link that the standby accepts."""
        links, region, messages = Links(self.settings), Region.of(self.settings), []
        reports = {place: find_report(self.store, place) for place in levels}
        for name, addresses in self._readers(routes):
            own = (self.audience.ids[number] for number in self.audience.own[name])
            lowest, told = self.settings.recipients[name].lowest_level, just_told.get(name, ())
            due = (reports[key] for key in own if levels.get(key, 0) >= lowest and key not in told)
            heard = [report for report in due if report and not report.silence]
            notices = [
                notice._replace(
                    sites=[site for key in notice.place.behind if (site := reports.get(key))]
                )
                for notice in as_they_stand(heard)
            ]
            if notices:
                kind = Kind.REMINDER
                draft = draft_news(name, kind, self.now_s, notices, lambda _: None, region=region)
                if waiting := unacknowledged(kind, notices):
                    draft = links.added_to(draft, waiting)
                messages.append(self.writer.write(draft))
                outbox.enqueue(self.store, messages[-1], addresses)
        links.save(self.store, messages, self.now_s)

    def of_stand_downs(self, held: HeldMessage, falls: Sequence[Change]) -> None:
        """Write a held stand-down anew, for those of some places that are still lower."""
        notices = []
        for fall in falls:
            report = find_report(self.store, fall.place)
            if report and Level.named(report.level) < fall.previous:
                sites = [site for key in report.behind if (site := find_report(self.store, key))]
                notices.append(Notice(report, report.level, str(Level(fall.previous)), sites))
        if notices:
            notices.sort(key=lambda notice: notice.place.badness, reverse=True)
            about, region = (held.told.recipient, Kind.STAND_DOWN), Region.of(self.settings)
            draft = draft_news(*about, self.now_s, notices, lambda _: None, region=region)
            outbox.enqueue(self.store, self.writer.write(draft), held.deliveries, is_news=False)

    def of_hand_back(self, routes: Routes, primary: Levels, own_actions: int) -> None:
        """Say that the standby has stopped sending, and what the primary has in force."""
        for name, addresses in self._readers(routes):
            in_force = self._listed(name, primary)
            self._queue(name, addresses, "hand_back", in_force=in_force, own_actions=own_actions)

    def of_standby(self, cause: str) -> None:
        """Tell, from the primary, why its standby is not working. With no cause, that it is."""
        for name, addresses in self._readers(self.settings.routes):
            self._queue(name, addresses, "standby_lost" if cause else "standby_back", cause=cause)

    def _readers(self, routes: Routes) -> Iterator[tuple[str, Routes]]:
        for name, recipient in self.settings.recipients.items():
            if addresses := [route for route in recipient.addresses if route in routes]:
                yield name, addresses

    def _listed(self, name: str, levels: Levels) -> list[tuple[str, str]]:
        """List the name and level of those of some places that concern a recipient, worst first."""
        lowest = self.settings.recipients[name].lowest_level
        places = [key for key in self.audience.places_of(name) if levels.get(key, 0) >= lowest]
        places.sort(key=lambda key: (-levels[key], key not in self.settings.zones))
        return [(self.settings.name_of(key), str(Level(levels[key]))) for key in places]

    def _queue(self, name: str, addresses: Routes, kind: str, **facts: Any) -> None:
        facts = {"cause": "", "higher": [], "in_force": [], "own_actions": 0, **facts}
        listed = [*facts["higher"], *facts["in_force"]]
        sheets = {"sites": [{"name": place, "level": level} for place, level in listed]}
        draft = Draft(self.now_s, name, kind, Level.UNKNOWN, facts, layout="standby", sheets=sheets)
        message = outbox.enqueue(self.store, self.writer.write(draft), addresses, is_news=False)
        standby.release_message(self.store, message)
