"""Wording an alert, an update or a cancellation, and putting it in the feed."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from uuid import uuid4

from warnd.alerts.report import PlaceReport
from warnd.alerts.wording import Draft, Writer
from warnd.config.loading import LoadedSettings
from warnd.core.languages import in_language, translated
from warnd.core.levels import Level
from warnd.core.text import one_line
from warnd.notify.cap.document import CapArea, Guidance, alert_document
from warnd.notify.cap.feed import public_folder, require_cap
from warnd.store import cap as stored
from warnd.store.cap import PublishedAlert
from warnd.store.database import Store

_HEADLINE_CHARACTERS = 139
_ALL_CLEAR = Guidance("AllClear", "Past", "Minor", "Unlikely")
_NOTHING_KNOWN = Guidance("None", "Unknown", "Unknown", "Unknown")

Thread = Sequence[PublishedAlert]  # an Alert and its Updates, as far as they have not expired


class Words(NamedTuple):
    """The text of a public alert."""

    headline: str
    description: str


class Publisher:
    """Words public alerts, and stores them so that they appear in the feed."""

    def __init__(self, settings: LoadedSettings, writer: Writer | None = None) -> None:
        self.settings, self.cap = settings, require_cap(settings)
        self.writer = writer or Writer(settings, lambda fault: None)
        self.status = self.cap.status.title()
        self.places = dict.fromkeys(self.cap.places or settings.sites)

    def public_level(self, report: PlaceReport) -> Level:
        """Return the level of a place that the public should hear of, or normal."""
        level = Level.named(report.level)
        told = report.id in self.places and level >= self.cap.lowest_level
        return level if told else Level.NORMAL

    def is_own(self, thread: Thread) -> bool:
        """Say whether a thread has the present sender and status, and so may go on.

        Otherwise a test could become an actual alert.
        """
        return (thread[-1].sender, thread[-1].status) == (self.cap.sender, self.status)

    def words(self, report: PlaceReport, level: Level) -> Words:
        """Word the alert of a place at a level."""
        explained = report.level == str(level) and report.met_on and not report.override
        place = report if explained else None
        return self._words("in force", self.status, report.name, level, report.at_s, place)

    def instruction(self, level: Level) -> str:
        """Give what the public is told to do at a level, in its language."""
        with in_language(self.cap.language):
            return translated(self.cap.meaning(level).instruction)

    def publish(
        self, store: Store, report: PlaceReport, level: Level, thread: Thread, now_s: int
    ) -> PublishedAlert:
        """Publish a place's level: as an Alert, or as an Update if it has a thread."""
        sites = [self.settings.sites.get(site) for site in report.sites or [report.id]]
        points = [(s.lat, s.lon) for s in sites if s and s.lat is not None and s.lon is not None]
        area = CapArea(name=report.name, points=points)
        alert = self._next(thread, report.id, area, level, self.words(report, level), now_s)
        return self._add(store, alert, thread, Guidance(**dict(self.cap.meaning(level))))

    def cancel(self, store: Store, thread: Thread, level_now: Level, now_s: int) -> None:
        """End a thread with a Cancel. Only a place known to be normal gets an all-clear."""
        last = thread[-1]
        stage = "ended" if Level.NORMAL <= level_now < last.level else "withdrawn"
        area = CapArea.model_validate_json(last.area)
        words = self._words(stage, last.status, area.name, Level(last.level), now_s)
        alert = self._next(thread, last.place, area, Level.NORMAL, words, now_s)
        alert = alert._replace(msg_type="Cancel", sender=last.sender, status=last.status)
        self._add(store, alert, thread, _ALL_CLEAR if level_now == Level.NORMAL else _NOTHING_KNOWN)

    def drill(self, store: Store, now_s: int) -> PublishedAlert:
        """Publish an alert with the status Test, for no place."""
        words = self._words("drill", "Test", "", Level.NORMAL, now_s)
        alert = self._next((), "", CapArea(name=self.cap.sender_name), Level.NORMAL, words, now_s)
        return self._add(store, alert._replace(status="Test"), (), _NOTHING_KNOWN)

    def try_templates(self) -> None:
        """Word a sample of each stage, so that a faulty template shows."""
        for stage in ("in force", "ended", "withdrawn", "drill"):
            self._words(stage, self.status, "Sample slope", Level.WARNING, 0)

    def _words(
        self,
        stage: str,
        status: str,
        name: str,
        level: Level,
        at_s: int,
        place: PlaceReport | None = None,
    ) -> Words:
        facts = {"stage": stage, "status": status, "name": name, "level": str(level)}
        draft = Draft(at_s, "", "cap", level, {**facts, "place": place}, text_only=True)
        message = self.writer.write(draft._replace(language=self.cap.language))
        return Words(message.subject[:_HEADLINE_CHARACTERS], one_line(message.text))

    def _next(
        self, thread: Thread, place: str, area: CapArea, level: Level, words: Words, now_s: int
    ) -> PublishedAlert:
        """Make a thread's next alert.

        It is later than all that it refers to, and outlasts them, whatever the clock does.
        """
        identifier = str(uuid4())
        sent_s = max([now_s, *(alert.sent_s + 1 for alert in thread)])
        return PublishedAlert(
            identifier=identifier,
            thread=thread[0].thread if thread else identifier,
            place=place,
            area=area.model_dump_json(),
            level=level,
            sender=self.cap.sender,
            status=self.status,
            msg_type="Update" if thread else "Alert",
            sent_s=sent_s,
            expires_s=max([sent_s + self.cap.valid_for, *(alert.expires_s for alert in thread)]),
            **words._asdict(),
        )

    def _add(
        self, store: Store, alert: PublishedAlert, thread: Thread, guidance: Guidance
    ) -> PublishedAlert:
        folder = public_folder(self.settings)
        web = self.cap.web or (folder and f"{folder}{alert.identifier}.xml")
        with in_language(self.cap.language):
            document = alert_document(alert, thread, guidance, self.cap, web)
        stored.add_alert(store, alert, document)
        return alert


def open_threads(store: Store, now_s: int) -> dict[str, Thread]:
    """Return the published threads that have neither expired nor been cancelled, by place."""
    threads = defaultdict(list)
    for alert in stored.unexpired(store, now_s):
        threads[alert.thread].append(alert)
    return {
        thread[-1].place: thread for thread in threads.values() if thread[-1].level > Level.NORMAL
    }
