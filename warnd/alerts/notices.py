"""Notices: each event joined to the report of its place, as the templates see it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from warnd.alerts.events import Events
from warnd.alerts.report import Dates, PlaceReport, SourceReport, Worsening
from warnd.core.levels import Level
from warnd.core.messages import SOURCE_KINDS, Kind
from warnd.core.times import date_of
from warnd.core.units import MINUTE_S


class Notice(NamedTuple):
    """What a message tells of one place."""

    place: PlaceReport
    level: str  # the level that the event is of
    previous: str
    sites: list[PlaceReport]  # behind a zone, worst first
    dates: Dates | None = None  # of a crossing
    worse: Sequence[Worsening] = ()  # since this recipient was last told
    source: SourceReport | None = None  # that is silent or back
    is_outlook: bool = False
    times_s: tuple[int, int] | None = None  # of a crossing, if the site rolls
    members: Sequence[PlaceReport] = ()  # all of a zone's sites

    @property
    def shown_level(self) -> str:
        """The level for a label: never a forecast one, nor "normal" for a place that is blind."""
        in_force = self.is_outlook or self.level == self.place.level
        return self.place.shown_level if in_force else self.level

    @property
    def is_repeat(self) -> bool:
        """Whether it tells again of a warning that has got worse."""
        return bool(self.worse) and self.level == self.previous


def notices_of(
    events: Events,
    ids: Sequence[str],
    reports: Mapping[str, PlaceReport],
    worse: Mapping[str, list[Worsening]] | None = None,
) -> list[Notice]:
    """Make a notice of each event, worst first.

    A new warning goes before one that is worse, and a zone before its sites. `worse` holds, by
    place, the changes that an alert or a stand-down has to tell.
    """
    notices = []
    for _, place, first_day, last_day, *minutes, kind, level, previous, source in events.tolist():
        report = reports[ids[place]]
        crossing = kind in (Kind.CROSSING, Kind.OLD_CROSSING)
        dates = (date_of(first_day), date_of(last_day)) if crossing else None
        sites = [reports[site] for site in report.behind]
        notice = Notice(report, str(Level(level)), str(Level(previous)), sites, dates)
        notice = notice._replace(members=[reports[site] for site in report.sites])
        if any(minutes):
            notice = notice._replace(times_s=(minutes[0] * MINUTE_S, minutes[1] * MINUTE_S))
        elif kind in SOURCE_KINDS:
            notice = notice._replace(source=report.sources[source])
        elif kind == Kind.OUTLOOK:
            notice = notice._replace(is_outlook=True)
        elif kind in (Kind.ALERT, Kind.STAND_DOWN) and worse and report.id in worse:
            changed = {change.site for change in worse[report.id]}
            sites.sort(key=lambda site: site.id not in changed)
            notice = notice._replace(worse=worse[report.id])
        notices.append(notice)
    return sorted(
        notices,
        key=lambda n: (Level.named(n.level), not n.is_repeat, bool(n.place.sites), n.place.badness),
        reverse=True,
    )
