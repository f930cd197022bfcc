"""The messages that would have gone out: planned by the alert policy, and worded on demand."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.alerts.briefing import Region
from warnd.alerts.drafts import draft_news
from warnd.alerts.notices import notices_of
from warnd.alerts.policy.state import PlaceStatus
from warnd.alerts.policy.timelines import Instants, MessagePlan, PlaceTimeline, plan_messages
from warnd.alerts.policy.worsening import describe_growth, merged
from warnd.alerts.policy.zones import is_behind, joins_warning, zone_status
from warnd.alerts.report import PlaceReport, Worsening
from warnd.alerts.wording import Writer
from warnd.analysis.replay.backtest import Backtest
from warnd.analysis.replay.history import PlaceHistory
from warnd.core.levels import Level
from warnd.core.messages import Kind, Message
from warnd.service.sites.evaluations import evaluate_as_known
from warnd.service.sites.reports import charts_at, report_places
from warnd.service.sites.storm_history import comparer_at


class Mail(NamedTuple):
    """One recipient's messages in order, digests aside."""

    recipient: str
    messages: NDArray[np.void]  # the `at_s`, `kind`, `level` and number of `places` of each
    plan: MessagePlan | None  # None for the messages on record
    undelivered_alerts: int = 0  # of those, how many reached no address


def plan_mail(backtest: Backtest) -> Iterator[Mail]:
    """Work out which messages each recipient would have had, without wording any."""
    timelines = [_timeline(backtest, place) for place in backtest.places]
    remind_every_s = backtest.records.watchlist.settings.messages.remind_every
    for recipient, plan in plan_messages(timelines, backtest.audience, remind_every_s):
        yield Mail(recipient, plan.messages, plan)


def word(backtest: Backtest, writer: Writer, mail: Mail, index: int, in_full: bool) -> Message:
    """Word one message, from the readings as they were known when it would have gone."""
    assert mail.plan
    at_s, ids = int(mail.messages["at_s"][index]), backtest.audience.ids
    events = mail.plan.events_of(index)
    reports = _reports_at(backtest, [ids[number] for number in events["place"]], at_s)
    notices = notices_of(events, ids, reports, _changes_told(backtest, mail.plan, at_s))
    chart_of = charts_at(backtest.records, at_s) if in_full else lambda site: None
    kind, compare = Kind(events["kind"][0]), comparer_at(backtest.records, at_s)
    survey = backtest.records.survey
    region = Region.of(survey.settings, survey.consequence.exposed)
    draft = draft_news(
        mail.recipient, kind, at_s, notices, chart_of, compare=compare, region=region
    )
    return writer.write(draft._replace(text_only=not in_full))


def _timeline(backtest: Backtest, place: PlaceHistory) -> PlaceTimeline:
    sites = _sites_of(backtest, place)
    worse_s = [site.growth["at_s"] for site in sites]
    worse_s += [_joins_s(site) for site in sites if site is not place]
    start_s, end_s, _ = place.episodes(Level.WARNING)
    distinct_s = np.unique(np.concatenate(worse_s))
    return PlaceTimeline(place.start_s, place.events, start_s, end_s, distinct_s)


def _reports_at(backtest: Backtest, ids: list[str], at_s: int) -> dict[str, PlaceReport]:
    """Present some places as they stood at an instant, and the sites of any that are zones."""
    settings, places = backtest.records.watchlist.settings, backtest.places
    zones = {place: settings.zones[place] for place in ids if place in settings.zones}
    all_ids = set(ids).union(*(zone.sites for zone in zones.values()))
    steps = {place: places[backtest.audience.numbers[place]].steps for place in all_ids}
    in_force = {site: Level(int(steps[site].at(at_s))) for site in sorted(all_ids - zones.keys())}
    evaluations = list(evaluate_as_known(backtest.records, in_force, at_s))
    statuses = {site.id: PlaceStatus(site.level, site.data) for site in evaluations}
    statuses |= {zone_id: zone_status(zone, statuses) for zone_id, zone in zones.items()}
    dated = {p: status._replace(since_s=steps[p].since_s(at_s)) for p, status in statuses.items()}
    return report_places(backtest.records.survey, evaluations, dated)


def _changes_told(backtest: Backtest, plan: MessagePlan, at_s: int) -> dict[str, list[Worsening]]:
    """Describe, by place, the changes for the worse that a message at an instant tells."""
    changes = defaultdict(list)
    for told in plan.worse_at(at_s):
        place = backtest.places[told.place]
        for found_s, site in product(told.found_s, _sites_of(backtest, place)):
            if site is not place and found_s in _joins_s(site):
                changes[place.id].append(Worsening(site.id, site.name))
            pack = backtest.records.watchlist.sites[site.id].pack
            growth = site.growth[site.growth["at_s"] == found_s]
            changes[place.id] += describe_growth(pack, site.id, site.name, growth)
    return {place: merged(own) for place, own in changes.items()}


def _sites_of(backtest: Backtest, place: PlaceHistory) -> list[PlaceHistory]:
    """Return a zone's sites, or a site itself."""
    zone = backtest.records.watchlist.settings.zones.get(place.id)
    numbers = backtest.audience.numbers
    return [backtest.sites[numbers[site]] for site in zone.sites] if zone else [place]


def _joins_s(site: PlaceHistory) -> Instants:
    """Return when a site would have joined its zone's warning, if one stood."""
    steps = site.steps
    return steps.at_s[joins_warning(steps.level, is_behind(steps.previous, Level.WARNING))]
